import csv
import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path
from xml.etree import ElementTree

import pytest

import inputs
from asset.pivot.validator import Settings, export_report, validate, validate_library
from builders import CASES, COMMAND, ROOT, SAMPLES, box, by_name, ops, prim, read_report, run, write, write_asset, xform

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="relies on fork and on memory limits")
FLOATING = (0, 0, 1), (1, 1, 2)


def score(folder, *flags, **options):
    result = run("validate", folder, "--no-video", "--out", folder / "out", *flags, **options)
    return by_name(read_report(folder / "out")), result.stdout


def test_files_are_found_once_whatever_their_names(tmp_path):
    for name in ("a/crate.usda", "b/crate.usda", "b/deep/Größe 椅子.USDA", "old/x.usda", ".hidden/y.usda"):
        write_asset(tmp_path / name, box())
    (tmp_path / "b" / "loop").symlink_to(tmp_path)
    (tmp_path / "notes.txt").write_text("")
    for _ in range(2):  # the second run must not take the first one's scratch stages for assets
        run("validate", ".", "--exclude", "OLD", "--save-stage", cwd=tmp_path)
        entries = read_report(tmp_path / "pivot-report")["assets"]
        assert [entry["path"] for entry in entries] == ["./a/crate.usda", "./b/crate.usda", "./b/deep/Größe 椅子.USDA"]
    videos = {entry["videos"]["tilt"] for entry in entries}
    assert len(videos) == 3 and all((tmp_path / "pivot-report" / video).stat().st_size for video in videos)
    assert list(score(tmp_path, "--include", "deep/*")[0]) == ["Größe 椅子.USDA"]


def test_a_folder_without_assets_is_a_wrong_call(tmp_path):
    assert "No USD files" in run("validate", tmp_path, expect=2, cwd=tmp_path).stderr


def test_parts_are_not_reported_as_assets_unless_named(tmp_path):
    write_asset(tmp_path / "chair" / "geometry.usda", box("B", *FLOATING))
    write(tmp_path / "chair" / "contents.usda", header="subLayers = [@./geometry.usda@]")
    write_asset(tmp_path / "chair" / "chair.usda", meta="payload = @./contents.usda@")
    write(tmp_path / "looks.usda", prim("Scope", "Looks", prim("Material", "Wood")), default=None)
    write_asset(tmp_path / "room.usda", xform("Chair", meta="payload = @./chair/chair.usda@"))
    assert set(score(tmp_path)[0]) == {"chair.usda", "room.usda"}
    assert {Path(part["path"]).name for part in read_report(tmp_path / "out")["parts"]} == {
        "geometry.usda",
        "contents.usda",
        "looks.usda",
    }
    run("validate", tmp_path, tmp_path / "looks.usda", "--no-video", "--out", tmp_path / "out")
    assert by_name(read_report(tmp_path / "out"))["looks.usda"]["reason"] == "not_visible"


def test_every_variant_of_a_set(tmp_path):
    sizes = f'variantSet "size" = {{\n"good" {{\n{box()}}}\n"high" {{\n{box("B", *FLOATING)}}}\n}}'
    write_asset(tmp_path / "a.usda", sizes, meta='variants = {\nstring size = "good"\n}\nvariantSets = "size"')
    run("validate", tmp_path / "a.usda", "--variants", "size", "--out", tmp_path / "out")
    good, high = read_report(tmp_path / "out")["assets"]
    assert [(entry["variants"]["size"], entry["status"]) for entry in (good, high)] == [
        ("good", "pass"),
        ("high", "skipped"),
    ]
    assert good["videos"] != high["videos"]


def test_strict_counts_skips_and_warnings(tmp_path):
    for name, code in (("crate", 0), ("pivot_op_moves_nothing", 1), ("no_default_prim", 1)):
        run("validate", CASES / f"{name}.usda", "--no-video", "--strict", "--out", tmp_path, expect=code)
    run("validate", CASES / "floating.usda", "--no-video", "--out", tmp_path)


def test_a_second_run_redoes_only_what_changed(tmp_path):
    part = write_asset(tmp_path / "elsewhere" / "part.usda", box())
    folder = tmp_path / "library"
    write_asset(folder / "uses.usda", meta=f"references = @{part}@")
    write_asset(folder / "lacks.usda", box(), xform("Legs", meta="references = @../elsewhere/legs.usda@"))
    write_asset(folder / "plain.usda", box())
    first, _ = score(folder)
    assert (first, "Unchanged since the last run: 3.") == (lambda r: (r[0], r[1].splitlines()[-2]))(score(folder))

    before = part.stat()
    part.write_text(part.read_text().replace("0.0)", "0.5)"))
    os.utime(part, ns=(before.st_atime_ns, before.st_mtime_ns))
    write_asset(tmp_path / "elsewhere" / "legs.usda", box())
    assert part.stat().st_size == before.st_size
    entries, said = score(folder)
    assert [entry["status"] for entry in entries.values()] == ["pass", "pass", "skipped"] and "run: 1." in said
    entries, said = score(folder, "--meters-per-unit", 2)
    assert entries["plain.usda"]["bounds_m"]["max"][2] == 2 and "Unchanged" not in said

    journal = folder / "out" / ".results.jsonl"
    journal.write_text(journal.read_text()[:-50])
    assert "run: 2." in score(folder, "--meters-per-unit", 2)[1]
    journal.write_text("another release" + journal.read_text())
    assert "Unchanged" not in score(folder, "--meters-per-unit", 2)[1]


def test_a_part_that_is_repaired_is_noticed(tmp_path):
    part = tmp_path / "[parts]" / "legs.usd"
    part.parent.mkdir()
    write_asset(tmp_path / "library" / "a.usda", meta=f"references = @{part}@")
    for content, passes in ((None, False), (b"PXR-USDC", False), ((CASES / "crate.usda").read_bytes(), True)):
        if content:
            part.write_bytes(content)
        summary = validate_library(tmp_path / "library", out=tmp_path, video=False).report["summary"]
        assert summary["pass"] == passes


def test_a_deleted_video_is_made_again(tmp_path):
    run("validate", CASES / "thin_pole.usda", "--out", tmp_path)
    video = next(tmp_path.rglob("spin.mp4"))
    video.unlink()
    run("validate", CASES / "thin_pole.usda", "--out", tmp_path)
    assert video.exists()
    run("validate", CASES / "thin_pole.usda", "--out", tmp_path, "--no-video")
    assert read_report(tmp_path)["assets"][0]["videos"] == {"tilt": None, "spin": None}


# Stands in for files that bring OpenUSD down: the worker misbehaves on opening files with these names.
SABOTAGE = """
import os, pathlib, sys, time
def hook(event, arguments):
    if event == "import" and arguments[0].endswith("render.filming") and "film" in os.environ["SABOTAGE"]:
        os.abort()
sys.addaudithook(hook)
def stat(path, *arguments, real=os.stat, **options):
    name = os.path.basename(str(path)) if "pxr.Usd" in sys.modules else ""
    if name == "crash.usda": os.abort()
    if name == "hang.usda": time.sleep(600)
    if name == "greedy.usda": bytearray(3 << 30)
    return real(path, *arguments, **options)
os.stat = stat
"""


def sabotaged(tmp_path, what=""):
    (tmp_path / "hooks").mkdir()
    (tmp_path / "hooks" / "sitecustomize.py").write_text(SABOTAGE)
    return {**os.environ, "PYTHONPATH": str(tmp_path / "hooks"), "SABOTAGE": what}


@linux_only
@pytest.mark.parametrize("others", [2, 40], ids=["one process", "pool"])
def test_a_crash_a_hang_and_a_glutton_each_cost_one_asset(others, tmp_path):
    for name in ["crash", "hang", "greedy", *(f"{letter}{n}" for n in range(others // 2) for letter in "az")]:
        write_asset(tmp_path / f"{name}.usda", box())
    (tmp_path / "s.toml").write_text("time_limit_s = 2\nmemory_limit_gb = 2")
    entries, _ = score(tmp_path, "--settings", tmp_path / "s.toml", "--jobs", 2, expect=2, env=sabotaged(tmp_path))
    for name, cause in (("crash", "crashed"), ("hang", "limit of 2 s"), ("greedy", "memory")):
        assert cause in entries.pop(f"{name}.usda")["message"]
    assert [entry["status"] for entry in entries.values()] == ["pass"] * others


@linux_only
def test_other_commands_outlive_a_crash_too(tmp_path):
    path, environment = write_asset(tmp_path / "crash.usda", box()), sabotaged(tmp_path)
    for command in ("audit", "fix"):
        said = run(command, path, "--out", tmp_path / "out", expect=2, env=environment).stderr
        assert "crash.usda: the process that read it crashed" in said
    assert json.loads((tmp_path / "out" / "audit.json").read_text())["status"] == "error"


@linux_only
def test_a_crash_while_filming_keeps_the_score(tmp_path):
    run("validate", CASES / "crate.usda", "--out", tmp_path, env=sabotaged(tmp_path, "film"))
    [entry] = read_report(tmp_path)["assets"]
    assert (entry["score"], entry["findings"][0]["code"]) == (0.9, "no_video")


@linux_only
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGKILL] if sys.platform == "linux" else [])
@pytest.mark.usefixtures("heeds_ctrl_c")
def test_an_interrupted_run_keeps_its_results_and_leaves_no_workers(how, tmp_path):
    inputs.library(tmp_path / "assets", 60, 50)
    write_asset(tmp_path / "assets" / "set0" / "hang.usda", box())
    command = [
        *COMMAND,
        "validate",
        tmp_path / "assets",
        "--no-video",
        "--jobs",
        "2",
        "--out",
        tmp_path / "assets" / "out",
    ]
    process = subprocess.Popen(command, env=sabotaged(tmp_path), stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    journal, deadline = tmp_path / "assets" / "out" / ".results.jsonl", time.monotonic() + 60
    while not (journal.exists() and journal.read_bytes().count(b"\n") > 20) and time.monotonic() < deadline:
        time.sleep(0.05)
    process.send_signal(how)
    _, said = process.communicate(timeout=30)  # workers share its pipes, so this also waits for them
    if how == signal.SIGINT:
        assert process.returncode == 130 and b"Traceback" not in said
        assert read_report(tmp_path / "assets" / "out")["summary"]["complete"] is False
    entries, said = score(tmp_path / "assets")
    assert int(said.splitlines()[-2].split()[-1].strip(".")) >= 20
    assert [entries[f"prop{n}.usdc"]["status"] for n in range(60)] == ["pass", "skipped"] * 30


def test_the_api_gives_the_report_of_the_command_line(tmp_path):
    run("validate", SAMPLES, "--no-video", "--out", tmp_path)
    expected = read_report(tmp_path)
    assert validate_library(SAMPLES).report == validate_library([SAMPLES], jobs=0).report == expected
    export_report([validate(entry["path"]) for entry in expected["assets"]], tmp_path / "api.json")
    assert read_report(tmp_path / "api.json") == expected


def test_pipeline_formats_keep_text_as_text(tmp_path):
    awkward = "=1+1,<b>&\"'\x01.usda" if sys.platform != "win32" else "=1+1,&'.usda"
    shutil.copy(CASES / "floating.usda", tmp_path / awkward)
    files = [awkward, CASES / "crate.usda", "gone.usda"]
    result = run(
        "validate", *files, "--no-video", "--json", "--junit", "j.xml", "--csv", "c.csv", expect=2, cwd=tmp_path
    )
    assert json.loads(result.stdout) == read_report(tmp_path / "pivot-report")

    suite = ElementTree.parse(tmp_path / "j.xml").find("testsuite")
    assert [suite.get(name) for name in ("tests", "skipped", "errors", "failures")] == ["3", "0", "1", "1"]
    assert [case[0].tag for case in suite] == ["failure", "system-out", "error"]
    assert suite[0].get("name") == awkward.replace("\x01", "\ufffd")
    with open(tmp_path / "c.csv", newline="", encoding="utf-8") as file:
        row = next(csv.DictReader(file))
    assert (row["path"], row["base_m"], row["score"]) == ("'" + awkward, "-2.0", "0.3")


def test_the_example_settings_file_shows_the_defaults():
    example = Settings.load(ROOT / "config" / "pivot-validator.toml")
    assert example == Settings(exclude=example.exclude, intents=example.intents, zones=example.zones)
    assert Settings.from_dict(json.loads(json.dumps(example.to_dict()))) == example


def test_a_closed_pipe_does_not_turn_a_failure_into_success(tmp_path):
    command = [*COMMAND, "validate", CASES / "floating.usda", "--no-video", "--strict", "--out", tmp_path]
    process = subprocess.Popen(command, stdout=subprocess.PIPE, env={**os.environ, "PYTHONUNBUFFERED": ""})
    process.stdout.close()
    assert process.wait(60) == 1


def test_the_printed_fix_command_repeats_how_the_asset_was_measured(tmp_path):
    part = xform("Part", ops(translate=(5, 0, 0)), box("B", *FLOATING))
    write_asset(tmp_path / "a.usda", box(), part, header="")
    flags = ["--prim", "/Asset/Part", "--up-axis", "Z", "--meters-per-unit", "2"]
    said = run("validate", "a.usda", "--no-video", *flags, cwd=tmp_path).stdout
    run(*said.partition("pivot-validator ")[2].splitlines()[0].split(), cwd=tmp_path)
    fixed = validate(tmp_path / "a_fixed.usda", Settings(up_axis="Z", meters_per_unit=2), prim="/Asset/Part")
    assert fixed.bounds_m == ((-1, -1, 0), (1, 1, 2))
    assert "--meters-per-unit 2" in said
