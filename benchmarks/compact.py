"""The built-in model's speed and memory, with one float32 step of stock Stable Diffusion from the same run.

Commands run as a user runs them, in new processes, after one run that fills the caches of downloads and compiled code.
Each figure is the median of `--repeats` runs, except the long runs, which are made once.
`--against` names a checkout of an earlier version, whose commands are then timed in turn with this one's.
"""

import argparse
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from itertools import cycle
from pathlib import Path
from statistics import median
from typing import Any

PROMPT = "glasses, tanned"
MORE_PROMPTS = ("green eyes, cap", "pink hair", "beard")  # by rules, by retouching, and by the portrait model
BATCH = 6
COMMAND = [sys.executable, "-m", "nerf_diffusion"]


def environment(source: Path | None) -> dict[str, str]:
    """For a command from this checkout, or else from the installed package. Either has bytecode, as after pip."""
    return {**os.environ, "PYTHONDONTWRITEBYTECODE": "", **({"PYTHONPATH": str(source / "src")} if source else {})}


def run(*arguments: object, status: int = 0, source: Path | None = None) -> dict[str, float]:
    """The seconds and peak memory of one command. A child's peak starts at its parent's, so call this while small."""
    began = time.perf_counter()
    quiet = subprocess.DEVNULL
    line, errors = [*COMMAND, *map(str, arguments)], quiet if status else None
    with subprocess.Popen(line, stdout=quiet, stderr=errors, env=environment(source)) as process:
        _, ended, usage = os.wait4(process.pid, 0)
    if os.waitstatus_to_exitcode(ended) != status:
        raise SystemExit(f"The command failed: {arguments}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return {"seconds": time.perf_counter() - began, "peak GB": peak / 1e9}


class Bench:
    def __init__(self, options: argparse.Namespace, folder: Path) -> None:
        self.options, self.folder = options, folder
        self.device = ["--device", options.device] if options.device else []
        self.generate("--seed=1", "--yaw=0", "--size=1024")
        self.photo = options.photo or (folder / "out/images/0000.png").rename(folder / "photo.png")

    def generate(self, *arguments: object, source: Path | None = None) -> dict[str, float]:
        out = self.folder / ("earlier" if source else "out")
        return run("generate", *arguments, *self.device, "--overwrite", "--out", out, source=source)

    def typical(self, measure: Callable[[], dict[str, float]]) -> dict[str, float]:
        runs = [measure() for _ in range(self.options.repeats)]
        return {key: median(each[key] for each in runs) for key in runs[0]}

    def seconds(self, job: Callable[[], object]) -> float:
        def timed() -> dict[str, float]:
            began = time.perf_counter()
            job()
            return {"seconds": time.perf_counter() - began}

        job()
        return self.typical(timed)["seconds"]

    def command(self) -> dict[str, Any]:
        edited_photo = ("--photo", self.photo, "--prompt", PROMPT)
        variations = {f"photo, {prompt}": ["--prompt", prompt] for prompt in MORE_PROMPTS} | {
            "edited photo, in the photo": ["--prompt", PROMPT, "--in-photo"],
            "idle, 1080x1920 on the photo": ["--motion=idle", "--size=1080x1920", "--background=photo"],
            "GIF, WebP, WebM and mesh": ["--gif", "--webp", "--webm", "--mesh"],
        }
        self.generate(*edited_photo, "--frames=1", "--expression=smile")
        return {
            "edited photo": self.typical(lambda: self.generate(*edited_photo)),
            **{
                name: self.typical(lambda flags=flags: self.generate("--photo", self.photo, *flags))
                for name, flags in variations.items()
            },
            "edited seed": self.typical(lambda: self.generate("--seed=7", "--prompt", PROMPT)),
            "seed": self.typical(lambda: self.generate("--seed=7")),
            "--help": self.typical(lambda: run("generate", "--help")),
            "edits": self.typical(lambda: run("edits")),
            "bad flag": self.typical(lambda: run("generate", "--nope", status=2)),
        }

    def scaling(self) -> dict[str, Any]:
        def figures(frames: int, size: int) -> dict[str, float]:
            return self.generate("--seed=7", f"--frames={frames}", f"--size={size}")

        one, usual, long, large = figures(1, 512), figures(48, 512), figures(480, 512), figures(48, 2048)
        return {
            "1 frame": one,
            "48 frames": usual,
            "480 frames": long,
            "48 frames of 2048 px": large,
            "frames a second, written as PNG and video": 479 / (long["seconds"] - one["seconds"]),
            "time for 10 times the frames": long["seconds"] / usual["seconds"],
            "memory for 10 times the frames": long["peak GB"] / usual["peak GB"],
            "time for 16 times the pixels": large["seconds"] / usual["seconds"],
        }

    def against(self) -> dict[str, Any]:
        """Each pair of figures is taken back to back, so that both meet the same machine."""

        def figures(source: Path | None) -> dict[str, float]:
            whole = self.generate("--photo", self.photo, "--prompt", PROMPT, source=source)["seconds"]
            one, long = (self.generate("--seed=7", f"--frames={count}", source=source)["seconds"] for count in (1, 480))
            return {"edited photo, seconds": whole, "frames a second, written": 479 / (long - one)}

        def both() -> dict[str, float]:
            earlier, now = figures(self.options.against), figures(None)
            sides = {"earlier": earlier, "now": now, "now over earlier": {key: now[key] / earlier[key] for key in now}}
            return {f"{key}, {side}": own[key] for key in now for side, own in sides.items()}

        for source in (self.options.against, None):
            self.generate("--photo", self.photo, "--frames=1", source=source)
        return self.typical(both)

    def batch(self) -> dict[str, float]:
        def seconds(count: int) -> float:
            with tempfile.TemporaryDirectory(dir=self.folder) as photos:
                for number in range(count):
                    shutil.copy(self.photo, Path(photos, f"{number}{self.photo.suffix}"))
                return run("batch", photos, "--prompt", PROMPT, *self.device, "--out", Path(photos, "out"))["seconds"]

        return self.typical(lambda: {"each further photo, seconds": (seconds(1 + BATCH) - seconds(1)) / BATCH})

    def dataset(self) -> dict[str, Any]:
        def figures(people: int) -> dict[str, float]:
            with tempfile.TemporaryDirectory(dir=self.folder) as out:
                measured = run("dataset", f"--identities={people}", f"--views={views}", *self.device, "--out", out)
                disk = sum(path.stat().st_size for path in Path(out).rglob("*"))
            return measured | {"people a minute": 60 * people / measured["seconds"], "MB each": disk / people / 1e6}

        most, views = self.options.people, self.options.views
        return {f"{people} people, {views} views": figures(people) for people in (max(1, most // 20), most)}

    def api(self) -> dict[str, float]:
        """Warm seconds."""
        from nerf_diffusion import Output, Studio

        studio = Studio(device=self.options.device)
        subject = studio.from_photo(self.photo)
        head, prompts = studio.edit(subject, PROMPT), cycle([*MORE_PROMPTS, PROMPT])

        def whole() -> None:
            with tempfile.TemporaryDirectory(dir=self.folder) as out:
                studio.edit(studio.from_photo(self.photo), PROMPT).save(out)

        return {
            "photo to files": self.seconds(whole),
            "from_seed": self.seconds(lambda: studio.from_seed(7)),
            "from_photo": self.seconds(lambda: studio.from_photo(self.photo)),
            "another edit": self.seconds(lambda: studio.edit(subject, next(prompts))),
            "picture": self.seconds(head.picture),
            "in_photo": self.seconds(head.in_photo),
            "glb": self.seconds(head.glb),
            "save": self.seconds(lambda: head.save(self.folder / "api", overwrite=True)),
            "frames a second": 48 / self.seconds(lambda: sum(1 for _ in head.frames(Output()))),
        }

    def baseline(self) -> dict[str, float]:
        import full_size

        options = argparse.Namespace(tiny=False, prior="compact", device=self.options.device, steps=2, timed_steps=2)
        return {"float32 step": full_size.Bench(options).stock_view("float32")["step"]}


PARTS = ("command", "scaling", "against", "batch", "dataset", "api", "baseline")  # those that load torch come last


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--photo", type=Path, help="the default is a rendered seed of 1024 px")
    parser.add_argument("--against", type=Path, metavar="CHECKOUT")
    parser.add_argument("--device")
    parser.add_argument("--repeats", type=int, default=3)
    parser.add_argument("--people", type=int, default=1000, help="in the larger dataset")
    parser.add_argument("--views", type=int, default=4, help="of each person")
    options = parser.parse_args()
    parts = [part for part in PARTS if part in options.only and (part != "against" or options.against)]
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(options, Path(folder))
        figures = {part: getattr(bench, part)() for part in parts}
    if {"command", "baseline"} <= set(figures):
        whole, step = figures["command"]["edited photo"]["seconds"], figures["baseline"]["float32 step"]
        figures["whole command, in baseline steps"] = whole / step
    if {"batch", "api"} <= set(figures):
        further, warm = figures["batch"]["each further photo, seconds"], figures["api"]["photo to files"]
        figures["a further photo of a batch, over the warm API"] = further / warm
    rounded = json.loads(json.dumps(figures), parse_float=lambda text: float(f"{float(text):.3g}"))
    print(json.dumps({"cores": os.cpu_count(), **rounded}, indent=2))


if __name__ == "__main__":
    main()
