"""A clear message that names the file and the cause, never a pass, always valid JSON."""

import os
import sys

import pytest
from pxr import Sdf, Vt

import inputs
from asset.pivot.validator import Settings, SettingsError, validate
from asset.pivot.validator.core import limits
from builders import CASES, box, by_name, instancer, ops, prim, read_report, run, write_asset, xform

LFS = b"version https://git-lfs.github.com/spec/v1\noid sha256:4d7a\nsize 12345\n"
BAD_BYTES = {
    "empty.usd": (b"", "empty"),
    "pointer.usdc": (LFS, "Git LFS pointer"),
    "picture.usdz": (b"\x89PNG\r\n" + bytes(range(256)), "not a .usd"),
    "model.obj": (b"v 0 0 0\n", "not a .usd"),
    "cut.usda": ((CASES / "crate.usda").read_bytes()[:200], "truncated or damaged"),
}
BAD_PRIMS = {
    "nan": (box().replace("(0.5, 0.5, 1.0)", "(nan, 0, 0)"), "/Asset/Box has points that are NaN"),
    "infinite": (prim("Points", "P", "point3f[] points = [(inf, 0, 0)]"), "/Asset/P has points that are NaN"),
    "index": (box("Good") + box().replace("1, 3, 7, 5]", "1, 3, 7, 8]"), "/Asset/Box has face indices out of range"),
    "negative": (box().replace("1, 3, 7, 5]", "1, 3, 7, -1]"), "out of range"),
    "counts": (box().replace("[4, 4,", "[4, 9,"), "do not add up"),
    "matrix": (xform("X", ops(scale=(1, 1, 1)).replace("(1,", "(nan,"), box()), "transform that is NaN"),
    "radius": (prim("Sphere", "S", "double radius = nan"), "size that is NaN"),
    "type": (prim("Points", "P", 'string points = "here"'), "wrong type"),
    "prototype": (instancer("I", [(0, 0, 0)], "<P>", box("P"), indices=[3]), "protoIndices out of range"),
    "arrays": (instancer("I", [(0, 0, 0)], "<P>", box("P"), indices=[0, 0]), "do not match"),
    "itself": (instancer("I", [(0, 0, 0)], "</Asset>"), "instances itself"),
    "huge": (box("B", (0, 0, 0), (1e30,) * 3), "reaches past the limit"),
}


def test_each_bad_file_is_one_error_that_names_its_cause(tmp_path):
    causes = {"gone.usda": "No such file", "cut.usdc": "truncated or damaged"}
    for name, (content, causes[name]) in BAD_BYTES.items():
        (tmp_path / name).write_bytes(content)
    for name, (body, cause) in BAD_PRIMS.items():
        causes[write_asset(tmp_path / f"{name}.usda", body).name] = cause
    causes[write_asset(tmp_path / "units.usda", box(), header="metersPerUnit = 0").name] = "metersPerUnit is 0"
    Sdf.Layer.FindOrOpen(str(CASES / "crate.usda")).Export(str(tmp_path / "whole.usdc"))
    (tmp_path / "cut.usdc").write_bytes((tmp_path / "whole.usdc").read_bytes()[:400])

    result = run("validate", *causes, "whole.usdc", "--no-video", expect=2, cwd=tmp_path)
    entries = by_name(read_report(tmp_path / "pivot-report"))
    assert entries.pop("whole.usdc")["status"] == "pass"
    for name, cause in causes.items():
        assert (entries[name]["status"], entries[name]["score"]) == ("error", None)
        assert entries[name]["message"].startswith(name) and cause in entries[name]["message"]
    assert result.stderr == ""


def test_a_reference_cycle_is_incomplete_and_both_files_are_reported(tmp_path):
    for name, other in ("ab", "ba"):
        write_asset(tmp_path / f"{name}.usda", box(), meta=f"references = @./{other}.usda@")
    run("validate", tmp_path, "--no-video", "--out", tmp_path / "out")
    entries = read_report(tmp_path / "out")["assets"]
    assert [entry["reason"] for entry in entries] == ["incomplete"] * 2
    assert "Cycle" in entries[0]["message"]


def test_a_part_that_is_an_lfs_pointer_is_named(tmp_path):
    (tmp_path / "legs.usd").write_bytes(LFS)
    report = validate(write_asset(tmp_path / "a.usda", box(), xform("Legs", meta="references = @./legs.usd@")))
    assert report.status != "pass"
    assert "legs.usd" in report.message and "Git LFS" in report.message


def test_broken_geometry_that_is_not_drawn_is_only_a_finding(tmp_path):
    proxy = box("Proxy", (0, 0, 0), (1, 1, 1), 'uniform token purpose = "proxy"').replace("7, 5]", "7, 99]")
    report = validate(write_asset(tmp_path / "a.usda", box(), proxy))
    assert (report.status, report.findings[0].code) == ("pass", "broken_geometry")


def test_an_output_folder_that_cannot_be_written(tmp_path):
    (tmp_path / "file").write_text("mine")
    result = run("validate", CASES / "crate.usda", "--out", tmp_path / "file" / "out", expect=2)
    assert "Cannot write" in result.stderr and "a file stands where a folder is needed" in result.stderr
    assert (tmp_path / "file").read_text() == "mine"


@pytest.mark.parametrize("ffmpeg", ["/nowhere/ffmpeg", "false"])
def test_without_ffmpeg_the_score_stands(ffmpeg, tmp_path):
    run("validate", CASES / "crate.usda", "--out", tmp_path, env={**os.environ, "IMAGEIO_FFMPEG_EXE": ffmpeg})
    [entry] = read_report(tmp_path)["assets"]
    assert (entry["score"], entry["videos"]) == (0.9, {"tilt": None, "spin": None})
    assert "ffmpeg" in entry["findings"][0]["message"]
    assert not list(tmp_path.rglob("*.mp4"))


def nested_instancers(path, levels):
    body = box("P")
    for _ in range(levels):
        body = instancer("P", [(n, n % 7, 0) for n in range(500)], "<P>", body)
    return write_asset(path, body)


def test_nested_instancers_are_not_multiplied_out_and_past_the_limit_are_refused(tmp_path):
    (tmp_path / "small.toml").write_text("memory_limit_gb = 1")
    files = nested_instancers(tmp_path / "many.usda", 3), nested_instancers(tmp_path / "absurd.usda", 6)
    run("validate", *files, "--no-video", "--settings", "small.toml", expect=2, cwd=tmp_path)
    many, absurd = read_report(tmp_path / "pivot-report")["assets"]
    assert many["bounds_m"]["max"] == [3 * 499 + 0.5, 18.5, 1]
    assert f"the limit is {limits.MAX_INSTANCES:,}" in absurd["message"]


@pytest.mark.parametrize(("limit", "cause"), [("MAX_POINTS", "points"), ("MAX_PRIM_DEPTH", "deep")])
def test_other_limits_are_named(limit, cause, monkeypatch):
    monkeypatch.setattr(limits, limit, 2)
    report = validate(CASES / "nested_arm.usda")
    assert report.status == "error" and cause in report.message


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("base_tolerence = 0.1", "did you mean 'base_tolerance'"),
        ("tilt_steps = 1", "tilt_steps must be a whole number from 2 to 360, not 1"),
        ("tilt_steps = true", "tilt_steps must be"),
        ("pass_threshold = nan", "pass_threshold must be"),
        ('base_tolerance = "10%"', "base_tolerance must be a number"),
        ('up_axis = "X"', "up_axis must be"),
        ("exclude = [1]", "exclude must be a list, each item in quotes"),
        ('[intents]\n"door*" = "swing"', "the intent of 'door*'"),
        ('[[zones]]\nname = "A"\nmin = [0, 0]', "zone 'A' lacks max"),
        ('[[zones]]\nname = "A"\nmin = [0, 0]\nmax = [0, 1]', "min must be less than max"),
        ("\n\nbase_tolerance = = 1", "line 3"),
    ],
)
def test_a_mistake_in_a_settings_file_is_named(text, cause, tmp_path):
    (tmp_path / "s.toml").write_text(text)
    with pytest.raises(SettingsError, match=r"s\.toml") as raised:
        Settings.load(tmp_path / "s.toml")
    assert cause in str(raised.value)


def test_a_settings_file_from_notepad(tmp_path):
    (tmp_path / "s.toml").write_bytes(b"\xef\xbb\xbfup_axis = \"y\"\r\nexclude = 'old\\*'\r\n")
    assert Settings.load(tmp_path / "s.toml") == Settings(up_axis="Y", exclude=("old\\*",))


@pytest.mark.parametrize(
    "flags", [("--capture-every", 0), ("--meters-per-unit", -1), ("--jobs", 0), ("--settings", "no")]
)
def test_a_nonsensical_flag_is_a_wrong_call(flags, tmp_path):
    assert run("validate", CASES / "crate.usda", *flags, expect=2, cwd=tmp_path).stderr
    assert not list(tmp_path.iterdir())


@pytest.mark.skipif(sys.platform != "linux", reason="relies on the memory limit")
def test_a_sound_file_that_unpacks_past_the_memory_limit_is_not_just_called_corrupt(tmp_path):
    stage = inputs.new_asset(tmp_path / "large.usdc")
    indices = Vt.IntArray(30_000_000)
    for number in range(10):
        inputs.add_rock(stage, f"/Asset/Scan{number}", 10).GetFaceVertexIndicesAttr().Set(indices)
    stage.Save()
    (tmp_path / "pivot-validator.toml").write_text("memory_limit_gb = 1")
    said = run("validate", "large.usdc", "--no-video", expect=2, cwd=tmp_path).stdout
    assert "needs more memory than the limit" in said and str(tmp_path) not in said
