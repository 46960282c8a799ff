"""The server's CPU time for a new edit in the studio, side by side with another checkout of the project."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path

_WARM_UP = "green hair, blush, sunglasses"
_PROMPTS = ("pink hair", "lipstick", "glasses", "tanned", "freckles", "blonde hair, eyeshadow", "skull")
_HERE = Path(__file__).parents[1]


def measure(seed: int) -> dict[str, tuple[float, int]]:
    """Seconds and bytes sent for each prompt, asked for one after another as the page does."""
    from nerf_diffusion import Studio
    from nerf_diffusion.web.tab import Tab, Wish

    studio, tab, figures = Studio(device="cpu"), Tab(), {}
    held: dict[str, list[str]] = {}
    for prompt in ("", _WARM_UP, *_PROMPTS):
        start = time.process_time()
        result, sent = tab.make(studio, Wish.parse(json.dumps({"seed": seed, "prompt": prompt} | held).encode()))
        figures[prompt] = time.process_time() - start, len(sent)
        if "layers" in result:
            arrays = [result["others"], *(layer["arrays"] for layer in result["layers"])]
            held = {"held": [name for each in arrays for name in each.values()]}
    return {prompt: figures[prompt] for prompt in _PROMPTS}


def _measured_in(checkout: Path, seed: int) -> dict[str, list[float]]:
    environment = os.environ | {"PYTHONPATH": str(checkout / "src"), "OMP_NUM_THREADS": "1"}
    command = [sys.executable, __file__, f"--seed={seed}"]
    return json.loads(subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="the other checkout; without it, this one's figures as JSON")
    parser.add_argument("--seed", type=int, default=11)
    options = parser.parse_args()
    if options.against is None:
        print(json.dumps(measure(options.seed)))
        return
    theirs, ours = (_measured_in(checkout, options.seed) for checkout in (options.against, _HERE))
    for prompt in _PROMPTS:
        (before, was_sent), (now, sent) = theirs[prompt], ours[prompt]
        print(f"{prompt:24} {before:.2f} s to {now:.2f} s, {was_sent / 1e6:.1f} MB to {sent / 1e6:.1f} MB")
    print(f"median ratio {statistics.median(ours[each][0] / theirs[each][0] for each in _PROMPTS):.2f}")


if __name__ == "__main__":
    main()
