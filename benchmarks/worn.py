"""How far each worn thing moves a person's identity, and what it costs.

python benchmarks/worn.py [SUBJECT.safetensors ...]

With no files it takes seeds 0 to 7. It needs the eval extra.
"""

import sys
import time
from pathlib import Path

import numpy as np

from nerf_diffusion.api.subject import read_subject
from nerf_diffusion.editing.worn import dressed, left_out, without_removed
from nerf_diffusion.editing.worn.limits import SLOTS
from nerf_diffusion.head.parts import Person
from nerf_diffusion.metrics.identity import Embedder
from nerf_diffusion.priors.compact.prior import CompactPrior
from nerf_diffusion.prompts.look import KINDS, NONE, OWN, Edit, Look
from nerf_diffusion.rendering.raster import pictures

SIZE = 320
THINGS = [(slot, kind) for slot in SLOTS for kind in KINDS[slot] if kind not in (OWN, NONE)]


def main(paths: list[str]) -> None:
    prior, embedder = CompactPrior(), Embedder()
    people = [Person.from_code(read_subject(Path(path)).code) for path in paths] or list(map(prior.bare, range(8)))

    def embedding(person: Person) -> np.ndarray:
        picture = pictures(person.surface(), [prior.camera(0, 0)], SIZE)[0].permute(1, 2, 0)
        return embedder.sight((picture * 255).byte().numpy()).embedding

    originals = list(map(embedding, people))
    print("| Thing | People | dlib's distance, mean | Worst | CPU seconds, median | Triangles |\n" + "|---" * 6 + "|")
    for slot, kind in THINGS:
        look, rows = Look({slot: Edit(kind)}), []
        for person, original in zip(people, originals, strict=True):
            if not left_out(person, look):
                start = time.process_time()
                edited = dressed(without_removed(person, look), look)
                seconds, triangles = time.process_time() - start, sum(len(p.mesh.faces) for p in edited.worn.values())
                rows.append((np.linalg.norm(embedding(edited) - original), seconds, triangles))
        if rows:
            distances, costs, sizes = np.array(rows).T
            figures = f"{distances.mean():.2f} | {distances.max():.2f} | {np.median(costs):.2f} | {sizes.max():.0f}"
            print(f"| {slot}: {kind} | {len(rows)} | {figures} |")


if __name__ == "__main__":
    main(sys.argv[1:])
