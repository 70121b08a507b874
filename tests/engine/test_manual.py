"""The manual's commands and examples run as they are written, and its links lead somewhere."""

import re
import shlex
import shutil
import subprocess
import sys

import pytest

from asset.pivot.validator import Settings
from builders import COMMAND, ROOT, SAMPLES, box, ops, write, xform

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(*languages):
    return [
        pytest.param(body, id=f"{page.stem}-{number}")
        for page in PAGES
        for number, (language, body) in enumerate(re.findall(r"```(\w*)\n(.*?)```", page.read_text("utf-8"), re.DOTALL))
        if language in languages
    ]


def commands(body):
    """Ours, less the synopses, whose arguments are in capitals or in brackets."""
    lines = re.findall(r"^(?:\$ )?(?:\.venv/bin/)?pivot-validator (.*)", body, re.MULTILINE)
    calls = [shlex.split(line, comments=True) for line in lines]
    return [call for call in calls if not any(re.match(r"\[|[A-Z]{3}", word) for word in call)]


@pytest.fixture
def folder(tmp_path):
    """With the files that the manual speaks of."""
    shutil.copytree(SAMPLES, tmp_path / "data" / "sample_assets")
    for name in ("chair.usd", "door.usd", "bowl.usd", "stool.usd", "props/chair.usd", "models/chair.usd"):
        (tmp_path / name).parent.mkdir(exist_ok=True)
        shutil.copy(SAMPLES / "chair_sunk.usda", tmp_path / name)
    chair = xform("Chair", ops(translate=(0, 0, 1)), meta="references = @./models/chair.usd@")
    scene = write(tmp_path / "s.usda", xform("World", box("Floor", (-5, -5, -1), (5, 5, 0)), chair), default="World")
    for name in ("warehouse.usd", "yard.usd"):
        shutil.copy(scene, tmp_path / name)
    return tmp_path


@pytest.mark.parametrize("body", [block for block in blocks("sh", "console") if commands(block.values[0])])
def test_a_command_runs_and_prints_what_is_shown(body, folder):
    said = ""
    for call in commands(body):
        result = subprocess.run([*COMMAND, *call], cwd=folder, capture_output=True, encoding="utf-8")
        assert result.returncode == 0, result.stderr
        said += result.stdout
    body, said = (re.sub(r"\S*/pivot-validator", "pivot-validator", text) for text in (body, said))
    shown = [
        line for line in body.splitlines() if body.startswith("$") and line and not line.startswith(("$", "  ..."))
    ]
    assert [line for line in shown if line not in said] == []


@pytest.mark.parametrize("body", [block for block in blocks("python") if "omni." not in block.values[0]])
def test_an_example_runs(body, folder):
    result = subprocess.run([sys.executable, "-c", body], cwd=folder, capture_output=True, text=True)
    assert (result.returncode, result.stderr) == (0, "")


@pytest.mark.parametrize("body", blocks("toml"))
def test_settings_load(body, tmp_path):
    (tmp_path / "s.toml").write_text(body)
    assert Settings.load(tmp_path / "s.toml").to_dict() != Settings().to_dict()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_to_a_file_and_a_heading(page):
    for file, anchor in re.findall(r'(?:\]\(|src=")([^)"#]*)#?([^)"]*)', page.read_text("utf-8")):
        if file.startswith("https://"):
            continue
        target = page.parent / file if file else page
        assert target.exists(), file
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text("utf-8"), re.MULTILINE)
            assert anchor in [re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings]
