"""Run the examples in the docs. CONTRIBUTING.md says how to write one."""

import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from nerf_diffusion.cli import app

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CONTRIBUTING.md", *sorted(ROOT.glob("docs/*.md"))]

LANGUAGES = ("sh", "python", "text", "json", "bibtex", "js", "csharp")
BLOCK = re.compile(r"^(?P<not_run><!-- not run: .+ -->\n+)?```(?P<language>\w*)\n(?P<code>[\s\S]*?)^```$", re.MULTILINE)
COMMAND = re.compile(
    r"(?:\w+=\S* +)*(?:nerf-diffusion|(?P<launcher>python|torchrun)\b.*? -m nerf_diffusion)\b(?P<rest>.*)"
)
SET_UP = re.compile(
    r"(\w+=\S* +)*(pip|git|cd|source|\.|pytest|ruff|mypy|lint-imports|tensorboard|python3?|\.ci/run)( |$)"
)


def shell_lines(code):
    lines = (line.strip() for line in code.replace("\\\n", " ").splitlines())
    return [line for line in lines if line and not line.startswith("#")]


def run_line(line, really, command):
    found = COMMAND.fullmatch(line)
    if found is None:
        assert not really or SET_UP.match(line), f"This test cannot run: {line}"
        for script in re.findall(r"(?:^|\s)((?:benchmarks|recipes|tests)/\S+\.py)", line):
            assert (ROOT / script).exists(), line
        return
    arguments = shlex.split(found["rest"], comments=True)
    if not really or arguments[0] == "serve":  # which never ends; tests/install_check.py starts it
        app.parse_args(arguments, print_error=False, exit_on_error=False)
    elif found["launcher"] == "torchrun":
        launch = shlex.split(line[found.end("launcher") :], comments=True)
        subprocess.run([sys.executable, "-m", "torch.distributed.run", *launch], check=True)
    else:
        result = command(*arguments)
        assert result.status == 0, f"{line}\n{result.err}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_examples(page, command, request):
    names = {"__name__": "__main__"}
    Path("miniature").symlink_to(ROOT / "miniature")
    for block in BLOCK.finditer(page.read_text(encoding="utf-8")):
        code, really = block["code"], not block["not_run"]
        assert block["language"] in LANGUAGES, f"Name the language of:\n{code}"
        for name, fixture in (("me.jpg", "portrait"), ("group.jpg", "group")):
            if really and name in code:
                request.getfixturevalue(fixture).save(name, quality=95)
        if block["language"] == "python":
            compiled = compile(code, page.name, "exec")
            if really:
                exec(compiled, names)
        elif block["language"] == "sh":
            for line in shell_lines(code):
                run_line(line, really, command)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target in re.findall(r"\]\((?!https?:|#)([^)#]+)", page.read_text(encoding="utf-8")):
        assert (page.parent / target).exists(), target


@pytest.mark.parametrize("name", ["generate", "batch", "dataset", "serve"])
def test_every_flag_is_in_the_docs(name):
    flags = {flag for argument in app[name].assemble_argument_collection() if argument.show for flag in argument.names}
    text = "".join(page.read_text(encoding="utf-8") for page in PAGES)
    assert len(flags) > 5 and not flags - {"FOLDER", *re.findall(r"--[\w-]+", text)}
