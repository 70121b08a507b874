"""No command loses a file, leaves half of one, or gives away a path."""

import json
import os
import shutil
import signal
import subprocess
import sys
import time
import zipfile

import pytest
from pxr import Sdf, Usd

from asset.pivot.validator import (
    OutputError,
    declare_intent,
    export_report,
    fix,
    fix_folder,
    save_scratch_stage,
    validate,
)
from builders import COMMAND, box, ops, prim, run, selecting, snapshot, variants, write, write_asset, xform

posix_only = pytest.mark.skipif(os.name != "posix", reason="relies on POSIX modes, links or signals")
FLOATING = box("Box", (-0.5, -0.5, 2), (0.5, 0.5, 3))


@pytest.fixture
def library(tmp_path):
    """An asset whose other variant has a payload, which has a texture and a data file."""
    write_asset(tmp_path / "high.usda", FLOATING)
    inputs = "asset inputs:file = @./top.png@\nasset profile = @./data/report.json@"
    write_asset(tmp_path / "low.usda", FLOATING, prim("Shader", "S", inputs))
    choice = variants("lod", high="(payload = @./high.usda@) {}", low="(payload = @./low.usda@) {}")
    write_asset(tmp_path / "a.usda", choice, meta=selecting(lod="high"))
    (tmp_path / "data").mkdir()
    for name in ("top.png", "data/report.json", "locked.csv"):
        (tmp_path / name).write_text("mine")
    (tmp_path / "s.toml").write_text("")
    write_asset(tmp_path / "locked.usda", box())
    for name in ("locked.usda", "locked.csv"):
        (tmp_path / name).chmod(0o444)
    return tmp_path


REFUSED = {
    "validate --csv high.usda a.usda": "USD file's name",
    "validate a.usda --junit new.USD": "USD file's name",
    "validate a.usda --csv top.png": "used by an input",
    "validate a.usda --out data": "used by an input",
    "validate a.usda --settings s.toml --junit s.toml": "is an input",
    "validate a.usda --csv locked.csv": "read-only",
    "lineup a.usda --out .": "used by an input",
    "fix a.usda --out low.usda": "used by an input",
    "fix a.usda --out high.usda": "is an input",
    "fix a.usda --out locked.usda": "read-only",
    "fix locked.usda --to top --in-place": "read-only",
    "fix . --out .": "is an input",
    "declare a.usda keep --out low.usda": "used by an input",
    "declare locked.usda keep --in-place": "read-only",
}


@pytest.mark.parametrize(("command", "cause"), REFUSED.items(), ids=REFUSED)
def test_inputs_what_they_use_and_read_only_files_are_refused(command, cause, library):
    before = snapshot(library)
    assert cause in run(*command.split(), expect=2, cwd=library).stderr
    assert snapshot(library) == before


@posix_only
def test_another_name_for_an_input_is_refused_too(library):
    os.link(library / "low.usda", library / "hard.usda")
    (library / "soft.csv").symlink_to(library / "a.usda")
    assert "used by an input" in run("fix", "a.usda", "--out", "hard.usda", expect=2, cwd=library).stderr
    assert "USD file's name" in run("validate", "a.usda", "--csv", "soft.csv", expect=2, cwd=library).stderr


def test_the_api_has_the_same_guard(library):
    path = library / "a.usda"
    with pytest.raises(OutputError, match="USD file's name"):
        export_report([validate(path)], library / "high.usda")
    with pytest.raises(OutputError, match="used by an input"):
        export_report([validate(path)], library / "data" / "report.json")
    with pytest.raises(OutputError, match="used by an input"):
        save_scratch_stage(path, library / "low.usda")


@pytest.mark.parametrize(
    ("command", "output"),
    [
        *((f"fix a.usda --out out/b{suffix}", f"b{suffix}") for suffix in (".usda", ".usdc", ".usdz")),
        ("declare a.usda keep --out out/b.usda", "b.usda"),
        ("lineup a.usda --out out", "lineup.usda"),
        ("fix . --include a.usda --out out", "a.usda"),
    ],
)
def test_another_usd_file_is_kept_as_a_backup_and_a_repeat_makes_no_more(command, output, library):
    (library / "out").mkdir()
    if command.startswith("fix ."):
        (library / "out" / "pivot-fixes.json").write_text("{}")
    (library / "out" / output).write_text("someone's work")
    for _ in range(2):
        run(*command.split(), cwd=library)
    assert [path.read_text() for path in library.rglob("*.bak")] == ["someone's work"]


@posix_only
def test_owner_group_and_mode_are_kept(tmp_path):
    path = write_asset(tmp_path / "a.usda", FLOATING)
    path.chmod(0o640)
    if os.geteuid() == 0:
        os.chown(path, 1234, 5678)
    before = path.stat()
    result = fix(path, in_place=True)
    for after in (path.stat(), os.stat(result.backup)):
        assert (after.st_mode, after.st_uid, after.st_gid) == (before.st_mode, before.st_uid, before.st_gid)


@posix_only
@pytest.mark.parametrize("suffix", [".usdz", ".usda", ".usdc"])
def test_a_write_that_is_cut_short_leaves_nothing(suffix, tmp_path):
    import resource

    names = [f"{n}.png" for n in range(3)]
    for name in names:
        (tmp_path / name).write_bytes(os.urandom(40_000))
    note = "" if suffix == ".usdz" else f'string note = "{os.urandom(100_000).hex()}"'
    write_asset(tmp_path / "a.usda", FLOATING, note, f"asset[] maps = [{', '.join(f'@./{n}@' for n in names)}]")
    before = snapshot(tmp_path)

    def full_disk():
        resource.setrlimit(resource.RLIMIT_FSIZE, (60_000, 60_000))

    said = run("fix", "a.usda", "--out", f"b{suffix}", expect=2, cwd=tmp_path, preexec_fn=full_disk).stderr
    assert f"Cannot write b{suffix}" in said and snapshot(tmp_path) == before


STALL = "import os, time\nos.fsync = lambda file: time.sleep(600)"


@posix_only
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.parametrize("caller", ["file", "folder", "api"])
@pytest.mark.usefixtures("heeds_ctrl_c")
def test_an_interrupted_fix_leaves_no_temporary_files(caller, how, tmp_path):
    folder, temporary = tmp_path / "assets", tmp_path / "tmp"
    for name in "ab":
        write_asset(folder / f"{name}.usda", FLOATING)
    temporary.mkdir()
    (tmp_path / "sitecustomize.py").write_text(STALL)
    before = snapshot(folder)
    command = {
        "file": [*COMMAND, "fix", folder / "a.usda", "--in-place"],
        "folder": [*COMMAND, "fix", folder, "--in-place"],
        "api": [
            sys.executable,
            "-c",
            f"import asset.pivot.validator as v; v.fix_folder({str(folder)!r}, in_place=True)",
        ],
    }[caller]
    environment = {**os.environ, "PYTHONPATH": str(tmp_path), "TMPDIR": str(temporary)}
    process = subprocess.Popen(command, env=environment, stdout=subprocess.PIPE, stderr=subprocess.PIPE)
    deadline = time.monotonic() + 60
    while not list(folder.glob(".*")):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    process.send_signal(how)
    process.communicate(timeout=30)  # workers share its pipes, so this also waits for them
    assert snapshot(folder) == before and not list(temporary.iterdir())


def test_given_a_path_the_api_acts_on_the_disk_and_leaves_the_callers_stage_alone(tmp_path):
    part = write_asset(tmp_path / "part.usda", box())
    path = write_asset(tmp_path / "a.usda", meta="payload = @./part.usda@")
    held = Usd.Stage.Open(str(path))
    held.DefinePrim("/Asset/Unsaved", "Cube")
    write_asset(part, FLOATING)
    layers = [layer.ExportToString() for layer in held.GetUsedLayers()]

    assert validate(path).bounds_m == ((-0.5, -0.5, 2), (0.5, 0.5, 3))
    fix(path, in_place=True)
    declare_intent(path, "base", in_place=True)
    report = validate(path)
    assert (report.bounds_m.min[2], report.origin.declared, report.findings) == (0, "base", ())
    assert "@./part.usda@" in path.read_text() and "Unsaved" not in path.read_text()
    assert [layer.ExportToString() for layer in held.GetUsedLayers()] == layers


def test_unsaved_edits_to_a_layer_that_the_file_uses_do_not_count(tmp_path):
    part = Sdf.Layer.FindOrOpen(str(write_asset(tmp_path / "part.usda", box())))
    part.GetPrimAtPath("/Asset/Box").active = False
    assert validate(write_asset(tmp_path / "a.usda", meta="references = @./part.usda@")).status == "pass"


def test_every_kind_of_asset_path_keeps_its_meaning(tmp_path):
    body = [
        "asset[] maps = [@@, @./t.png@]",
        "asset frames.timeSamples = {0: @./t.png@}",
        "float plain = 1 (customData = {asset notes = @./t.txt@})",
        "asset address = @omniverse://server/t.png@",
    ]
    meta = 'assetInfo = {asset identifier = @./a.usda@\ntoken kind = "prop"}'
    fix(write_asset(tmp_path / "in" / "a.usda", FLOATING, *body, meta=meta), out=tmp_path / "out" / "a.usda")
    text = (tmp_path / "out" / "a.usda").read_text()
    expected = [
        "[@@, @../in/t.png@]",
        "0: @../in/t.png@",
        "@../in/t.txt@",
        "@omniverse://server/t.png@",
        "@../in/a.usda@",
    ]
    assert [part for part in [*expected, 'token kind = "prop"'] if part not in text] == []


@pytest.mark.skipif(not hasattr(Sdf, "VariableExpression"), reason="this OpenUSD has no expressions")
@pytest.mark.parametrize("suffix", [".usda", ".usdz"])
@pytest.mark.parametrize(
    "expression",
    ['"./${NAME}.usda"', '"${NAME}.usda"', "${FILE}", 'if(eq(${NAME}, "red"), "./red.usda", "./blue.usda")'],
)
def test_an_expression_stays_an_expression(expression, suffix, tmp_path):
    write_asset(tmp_path / "in" / "red.usda", FLOATING)
    header = 'expressionVariables = {string NAME = "red"\nstring FILE = "./red.usda"}'
    source = write_asset(tmp_path / "in" / "a.usda", meta=f"references = @`{expression}`@", header=header)
    out = tmp_path / "out" / f"a{suffix}"
    fix(source, out=out)
    assert (
        validate(out).status == "pass" and "${" in Sdf.Layer.OpenAsAnonymous(str(out)).ExportToString().split("def ")[1]
    )


@posix_only
def test_an_output_behind_a_link_works_by_both_names_or_is_refused(tmp_path):
    write_asset(tmp_path / "store" / "in" / "part.usda", FLOATING)
    write_asset(tmp_path / "store" / "in" / "a.usda", meta="references = @./part.usda@")
    (tmp_path / "store" / "deep" / "out").mkdir(parents=True)
    (tmp_path / "whole").symlink_to("store")
    (tmp_path / "out").symlink_to("store/deep/out")
    run("fix", "store/in/a.usda", "--out", "whole/b.usda", cwd=tmp_path)
    assert validate(tmp_path / "whole/b.usda").status == validate(tmp_path / "store/b.usda").status == "pass"
    said = run("fix", "store/in/a.usda", "--out", "out/b.usda", expect=2, cwd=tmp_path).stderr
    assert "Write to store/deep/out/b.usda instead" in said


def test_a_package_stands_alone_and_keeps_what_cannot_be_packed(tmp_path):
    (tmp_path / "shared").mkdir()
    for name in ("wood.1001.png", "wood.1002.png"):
        (tmp_path / "shared" / name).write_text(name)
    paths = {"mdl": "OmniPBR.mdl", "gone": "./gone.png", "tiles": "../../shared/wood.<UDIM>.png"}
    shader = prim("Shader", "S", *(f"asset inputs:{name} = @{path}@" for name, path in paths.items()))
    write_asset(tmp_path / "in" / "parts" / "part.usda", FLOATING, shader)
    meta = "references = @./parts/part.usda@\nassetInfo = {asset identifier = @./a.usda@}"
    fix(write_asset(tmp_path / "in" / "a.usda", meta=meta), out=tmp_path / "a.usdz")
    for folder in ("in", "shared"):
        shutil.rmtree(tmp_path / folder)
    with zipfile.ZipFile(tmp_path / "a.usdz") as package:
        assert package.namelist() == [
            "a.usda",
            "parts/part.usda",
            "_external/0/wood.1001.png",
            "_external/0/wood.1002.png",
        ]
        text = package.read("parts/part.usda").decode()
    assert all(path in text for path in ("@OmniPBR.mdl@", "@./gone.png@", "@../_external/0/wood.<UDIM>.png@"))
    assert validate(tmp_path / "a.usdz").status == "pass"
    assert os.fsencode(tmp_path) not in (tmp_path / "a.usdz").read_bytes()


def test_no_output_holds_a_path_that_the_user_did_not_give(tmp_path):
    work = tmp_path / "work"
    write_asset(tmp_path / "elsewhere" / "high.usda", FLOATING)
    write_asset(work / "in" / "a.usda", meta="references = @../../elsewhere/high.usda@")
    write_asset(work / "in" / "lacks.usda", box(), meta="references = [@./gone.usda@, @./a.usda@</Nothing>]")
    write_asset(work / "in" / "cycle.usda", box(), meta="references = @./cycle.usda@")
    (work / "in" / "cut.usda").write_text("#usda 1.0\ndef {")
    placed = xform("Copy", ops(translate=(0, 0, 0)), meta="references = @../../elsewhere/high.usda@")
    write(
        work / "in" / "scene.usda", xform("World", placed, xform("X", meta="payload = @./gone.usda@")), default="World"
    )
    said = ""
    for command, code in {
        "validate in --save-stage --csv out/t.csv --junit out/t.xml --out out": 2,
        "lineup in --out out": 2,
        "audit in/scene.usda --out out": 0,
        "fix in/a.usda --out out/b.usda": 0,
        "fix in --out out/copy": 2,
    }.items():
        result = run(*command.split(), expect=code, cwd=work)
        said += result.stdout + result.stderr
    assert str(tmp_path) not in said
    assert [name for name, content in snapshot(work / "out").items() if os.fsencode(tmp_path) in content] == []
    assert (
        json.loads((work / "out" / "audit.json").read_text())["faulty_assets"][0]["asset"] == "../elsewhere/high.usda"
    )


@posix_only
def test_control_characters_do_not_reach_the_terminal(tmp_path):
    name = "a\x1b[2J\x07\n\x9b.usda"
    write_asset(tmp_path / "in" / name, FLOATING, prim("Shader", "S", "asset inputs:a = @./gone.png@"))
    write_asset(tmp_path / "in" / "b.usda", box())
    path = f"in/{name}"
    for command in (["validate", path, "--verbose"], ["validate", "in"], ["fix", "in", "--dry-run"], ["audit", path]):
        result = run(*command, cwd=tmp_path)
        assert not set("\x1b\x07\x9b") & set(result.stdout + result.stderr), command
    assert "\x1b" not in run("validate", "in", "--\x1b", expect=2).stderr
    printed = (
        run("validate", path, "--no-video", cwd=tmp_path).stdout.partition("pivot-validator fix")[2].splitlines()[0]
    )
    subprocess.run(["bash", "-c", f"{' '.join(COMMAND)} fix {printed}"], cwd=tmp_path, check=True)
    assert len(list((tmp_path / "in").iterdir())) == 3


def test_a_fixed_folder_is_a_complete_copy_that_works_elsewhere(tmp_path):
    source = tmp_path / "here" / "assets"
    (tmp_path / "here").mkdir()
    (tmp_path / "here" / "wood.png").write_text("wood")
    write_asset(source / "chair" / "geometry.usda", FLOATING, prim("Shader", "S", "asset inputs:a = @../../wood.png@"))
    write_asset(source / "chair" / "chair.usda", meta="payload = @./geometry.usda@")
    write_asset(source / "good.usda", box())
    write_asset(source / "room.usda", xform("C", ops(translate=(0, 0, -2)), meta="references = @./chair/chair.usda@"))
    write(source / "solid.usda", prim("Cube", "Asset", ops(translate=(0, 0, 5))))
    (source / "LICENCE.txt").write_text("terms")
    results = fix_folder(source, out=tmp_path / "copy")
    shutil.rmtree(tmp_path / "here")
    copy = (tmp_path / "copy").rename(tmp_path / "there")

    manifest = {entry["path"]: entry for entry in json.loads((copy / "pivot-fixes.json").read_text())["assets"]}
    assert [entry["status"] for entry in manifest.values()] == [result.status for result in results]
    assert (manifest["chair/chair.usda"]["offset_m"], manifest["solid.usda"]["status"]) == ([0, 0, -2], "refused")
    for name in ("chair/chair.usda", "good.usda", "room.usda"):
        report = validate(copy / name)
        assert (report.bounds_m.min[2], report.findings) == (0, ()), name
    assert (copy / "LICENCE.txt").exists() and (copy / "solid.usda").exists()
    assert "4 assets" in run("validate", copy, "--no-video", "--out", tmp_path / "report").stdout


def test_a_copy_inside_the_folder_is_not_taken_for_more_assets(tmp_path):
    write_asset(tmp_path / "a.usda", FLOATING)
    run("fix", tmp_path, "--out", tmp_path / "fixed")
    first = snapshot(tmp_path)
    run("fix", tmp_path, "--out", tmp_path / "fixed")
    assert snapshot(tmp_path) == first
