"""Decimation's loop, which numba runs. A collapse moves all the vertices of one place onto those of a neighbour.

A corner is three times its face plus its turn. Each place has a linked list of its corners, and a face that is gone
has -1 for its vertices.
"""

import heapq

import numpy as np

from nerf_diffusion.imaging.compiling import compiled

_LEAST_COSINE = 0.3  # between a face before and after
_REFUSED = 1e30


@compiled
def _turned(corner: int, steps: int) -> int:
    return corner - corner % 3 + (corner + steps) % 3


@compiled
def _ring(place: int, vertices: np.ndarray, first: np.ndarray, following: np.ndarray, found: np.ndarray) -> np.ndarray:
    """The corners at a place, in the start of `found`. Those of faces that are gone leave its list."""
    count, corner = 0, first[place]
    first[place] = -1
    while corner >= 0:
        later = following[corner]
        if vertices[corner] >= 0:
            following[corner], first[place], found[count] = first[place], corner, corner
            count += 1
        corner = later
    return found[:count]


@compiled
def _partner(vertex: int, target: int, ring: np.ndarray, vertices: np.ndarray, places: np.ndarray) -> int:
    """The one vertex at `target` that shares a face with `vertex`, or -1. So a seam collapses only along itself."""
    partner = -1
    for corner in ring:
        for steps in (1, 2):
            other = vertices[_turned(corner, steps)]
            if vertices[corner] == vertex and places[other] == target:
                if partner not in (-1, other):
                    return -1
                partner = other
    return partner


@compiled
def _folds(points: np.ndarray, old: int, new: int, second: int, third: int) -> bool:
    """Whether moving a face's corner turns it over: on the head, or once its texture and movement count too."""
    ab = ae = be = aa = bb = ee = 0.0
    for axis in range(points.shape[1]):
        origin = points[second, axis]
        a, b, e = points[old, axis] - origin, points[new, axis] - origin, points[third, axis] - origin
        ab, ae, be, aa, bb, ee = ab + a * b, ae + a * e, be + b * e, aa + a * a, bb + b * b, ee + e * e
        if axis in (2, points.shape[1] - 1):
            before, after, both = aa * ee - ae * ae, bb * ee - be * be, ab * ee - ae * be
            if both < _LEAST_COSINE * max(before * after, 0) ** 0.5:
                return True
    return False


@compiled
def _pinches(ring: np.ndarray, other: np.ndarray, vertices: np.ndarray, places: np.ndarray) -> bool:
    """Whether joining two places would close a tube or remove a whole piece."""
    target, shared, common = places[vertices[other[0]]], 0, [-1]
    for corner in ring:
        for steps in (1, 2):
            neighbour = places[vertices[_turned(corner, steps)]]
            shared += neighbour == target
            for far in other:
                beside = places[vertices[_turned(far, 1)]], places[vertices[_turned(far, 2)]]
                if neighbour in beside and neighbour not in common:
                    common.append(neighbour)
    return len(common) - 1 > shared or len(ring) + len(other) == 2 * shared


@compiled
def collapse_edges(
    faces: np.ndarray, places: np.ndarray, points: np.ndarray, quadrics: np.ndarray, weights: np.ndarray, budget: int
) -> np.ndarray:
    """Make the cheapest collapses until `budget` faces remain, or none is allowed. Returns which faces remain.

    `points` are homogeneous. `faces`, `quadrics` and `weights` are changed in place.
    """
    vertices, count, axes = faces.reshape(-1), len(faces), points.shape[1]
    first, following = np.full(places.max() + 1, -1), np.full(len(vertices), -1)
    for corner, vertex in enumerate(vertices):
        following[corner], first[places[vertex]] = first[places[vertex]], corner
    own, others, partners = np.empty_like(following), np.empty_like(following), np.empty_like(following)
    versions, is_stale, stale = np.zeros_like(first), np.ones(len(first), np.bool_), list(range(len(first)))
    offers = [(_REFUSED, 0, 0, -1)]  # cost, place, target and the place's version

    while count > budget and (stale or offers):
        while stale:
            place = stale.pop()
            ring, best, chosen = _ring(place, vertices, first, following, own), _REFUSED, -1
            is_stale[place], versions[place] = False, versions[place] + 1
            for edge in range(2 * len(ring)):
                target = places[vertices[_turned(ring[edge // 2], 1 + edge % 2)]]
                error = weight = 0.0
                for index, corner in enumerate(ring):
                    vertex, earlier = vertices[corner], 0
                    while vertices[ring[earlier]] != vertex:
                        earlier += 1
                    if earlier < index:
                        partners[index] = partners[earlier]
                        continue
                    partner = partners[index] = _partner(vertex, target, ring, vertices, places)
                    if partner < 0:
                        error = _REFUSED
                        break
                    weight += weights[vertex]
                    for row in range(axes):
                        for column in range(axes):
                            error += quadrics[vertex, row, column] * points[partner, row] * points[partner, column]
                cost = error / weight if weight > 0 else error
                if cost >= best or target == chosen:
                    continue
                for index, corner in enumerate(ring):
                    second, third = vertices[_turned(corner, 1)], vertices[_turned(corner, 2)]
                    stays = target not in (places[second], places[third])
                    if stays and _folds(points, vertices[corner], partners[index], second, third):
                        break
                else:
                    if not _pinches(ring, _ring(target, vertices, first, following, others), vertices, places):
                        best, chosen = cost, target
            if chosen >= 0:
                heapq.heappush(offers, (best, place, chosen, versions[place]))

        _, place, target, version = heapq.heappop(offers)
        if version != versions[place]:
            continue
        ring = _ring(place, vertices, first, following, own)
        for index, corner in enumerate(ring):
            partners[index] = _partner(vertices[corner], target, ring, vertices, places)
        for around in (ring, _ring(target, vertices, first, following, others)):
            for edge in range(2 * len(around)):
                neighbour = places[vertices[_turned(around[edge // 2], 1 + edge % 2)]]
                if not is_stale[neighbour]:
                    is_stale[neighbour] = True
                    stale.append(neighbour)
        first[place] = -1
        for index, corner in enumerate(ring):
            vertex, partner = vertices[corner], partners[index]
            for row in range(axes):
                for column in range(axes):
                    quadrics[partner, row, column] += quadrics[vertex, row, column]
                    quadrics[vertex, row, column] = 0
            weights[partner], weights[vertex] = weights[partner] + weights[vertex], 0
            if target in (places[vertices[_turned(corner, 1)]], places[vertices[_turned(corner, 2)]]):
                faces[corner // 3], count = -1, count - 1
            else:
                vertices[corner], following[corner], first[target] = partner, first[target], corner
    return faces[:, 0] >= 0
