"""Rows against the bare prior, and against the orderings of the paper's Table 1."""

from itertools import combinations
from typing import Any

import numpy as np

from nerf_diffusion.metrics.intervals import interval

Rows = dict[str, dict[str, Any]]

PAPER = {
    "controlnet": {"tl1": 0.1875, "tl2": 0.1966, "tl4": 0.2160, "fi": 0.2852},
    "saturated": {"tl1": 0.1489, "tl2": 0.1717, "tl4": 0.2075, "fi": 0.0840},
    "identity": {"tl1": 0.1332, "tl2": 0.1545, "tl4": 0.1786, "fi": 0.1188},
}
"""Table 1 of Laria et al. (2024). Its camera path, flow and embedder differ, so only its orderings compare."""


def against_prior(row: dict[str, Any], prior: dict[str, Any]) -> dict[str, Any]:
    ratios = {f"{name}_ratio": row[name] / prior[name] if prior[name] else None for name in ("flow_tl1", "sharpness")}
    errors = np.abs(np.subtract(row["per_person"]["saturation"], prior["per_person"]["saturation"]))
    return {
        "excess_tl1": row["tl1"] - prior["tl1"],
        "saturation_error": float(errors.mean()),
        "per_person": row["per_person"] | {"saturation_error": errors.tolist()},
        **ratios,
    }


def orderings(rows: Rows) -> list[dict[str, Any]]:
    """Each "this row is lower than that" of the paper, tested on the differences person by person."""
    tests = []
    for metric in PAPER["identity"]:
        ranked = sorted(PAPER.keys() & rows.keys(), key=lambda name: PAPER[name][metric])
        tests += [_test(rows, metric, lower, higher) for lower, higher in combinations(ranked, 2)]
    # Section 3.3's claim, which Table 1 has no column for.
    if all("saturation_error" in rows.get(name, ()) for name in ("identity", "saturated")):
        tests.append(_test(rows, "saturation_error", "identity", "saturated"))
    return tests


def _test(rows: Rows, metric: str, lower: str, higher: str) -> dict[str, Any]:
    gaps = np.subtract(rows[higher]["per_person"][metric], rows[lower]["per_person"][metric])
    bounds, verdict = interval(gaps.tolist()), "unresolved"
    if bounds is not None and (bounds[0] > 0 or bounds[1] < 0):
        verdict = "holds" if bounds[0] > 0 else "reversed"
    test = {"metric": metric, "lower": lower, "higher": higher, "verdict": verdict}
    return test | {"difference": float(gaps.mean()), "interval": bounds}
