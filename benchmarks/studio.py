"""The server's CPU time for a new edit in the studio, side by side with another checkout of the project."""

import argparse
import json
import os
import statistics
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

_WARM_UPS = ("green hair, blush, sunglasses", "goatee")
_PROMPTS = ("pink hair", "lipstick", "glasses", "tanned", "freckles", "blonde hair, eyeshadow")
_PROMPTS += ("skull", "beard", "older")
_HERE = Path(__file__).parents[1]


def measure(studio: Any, seed: int) -> dict[str, tuple[float, int]]:
    """Seconds and bytes sent for each prompt, asked for one after another as the page does."""
    from nerf_diffusion.web.tab import Tab, Wish

    tab, figures = Tab(), {}
    held: dict[str, list[str]] = {}
    for prompt in ("", *_WARM_UPS, *_PROMPTS):
        start = time.process_time()
        result, sent = tab.make(studio, Wish.parse(json.dumps({"seed": seed, "prompt": prompt} | held).encode()))
        figures[prompt] = time.process_time() - start, len(sent)
        if "layers" in result:
            arrays = [result["others"], *(layer["arrays"] for layer in result["layers"])]
            held = {"held": [name for each in arrays for name in each.values()]}
    return {prompt: figures[prompt] for prompt in _PROMPTS}


def _measure_in_server(seed: int) -> None:
    """In a process that `serve` has set up, in place of its loop."""
    from nerf_diffusion.cli import main as command
    from nerf_diffusion.web import server

    server.run = lambda studio, _: print(json.dumps(measure(studio, seed)))
    sys.argv[1:] = ["serve", "--port=0", "--device=cpu"]
    command()


def _measured_in(checkout: Path, seed: int) -> dict[str, list[float]]:
    environment = os.environ | {"PYTHONPATH": str(checkout / "src"), "OMP_NUM_THREADS": "1"}
    command = [sys.executable, __file__, f"--seed={seed}"]
    printed = subprocess.run(command, env=environment, stdout=subprocess.PIPE, check=True).stdout
    return json.loads(printed.splitlines()[-1])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--against", type=Path, help="the other checkout; without it, this one's figures as JSON")
    parser.add_argument("--seed", type=int, default=11)
    options = parser.parse_args()
    if options.against is None:
        _measure_in_server(options.seed)
        return
    theirs, ours = (_measured_in(checkout, options.seed) for checkout in (options.against, _HERE))
    for prompt in _PROMPTS:
        (before, was_sent), (now, sent) = theirs[prompt], ours[prompt]
        sizes = f"{was_sent / 1e6:.1f} MB to {sent / 1e6:.1f} MB"
        print(f"{prompt:24} {before:.2f} s to {now:.2f} s ({now / before:.2f}), {sizes}")
    print(f"median ratio {statistics.median(ours[each][0] / theirs[each][0] for each in _PROMPTS):.2f}")


if __name__ == "__main__":
    main()
