"""pivot-validator.toml, the baseline and the gate."""

import shutil
from xml.etree import ElementTree

import pytest

from asset.pivot.validator import Settings, SettingsError, fix_folder, validate, validate_library
from asset.pivot.validator.core.patterns import own_keys
from asset.pivot.validator.core.settings_text import record_entries
from builders import ROOT, SAMPLES, assert_box, box, by_name, read_report, run, snapshot, write_asset

FLOATING = box("Box", (-0.1, -0.2, 1), (0.1, 0.2, 1.6))
Y_UP = 'metersPerUnit = 1\nupAxis = "Y"'


def settle(folder, text):
    folder.mkdir(exist_ok=True)
    (folder / "pivot-validator.toml").write_text(text, encoding="utf-8")


def gate(*arguments, expect=0, cwd):
    return run("validate", *arguments, "--no-video", "--strict", expect=expect, cwd=cwd)


def test_the_nearest_file_counts_for_each_asset_and_is_named(tmp_path):
    for name in ("lib/a", "lib/deep/b", "lib/own/c"):
        write_asset(tmp_path / f"{name}.usda", FLOATING)
    settle(tmp_path, '[intents]\n"*" = "keep"')
    settle(tmp_path / "lib" / "own", "pass_threshold = 0.5")
    printed = gate("lib", expect=1, cwd=tmp_path).stdout
    assert "Settings: pivot-validator.toml, lib/own/pivot-validator.toml" in printed.replace("\\", "/")
    actions = {
        name: entry["advice"]["action"] for name, entry in by_name(read_report(tmp_path / "pivot-report")).items()
    }
    assert actions == {"a.usda": "keep", "b.usda": "keep", "c.usda": "move"}
    assert validate(tmp_path / "lib/a.usda").settings_file == str(tmp_path / "pivot-validator.toml")
    assert validate(tmp_path / "lib/a.usda", Settings()).action == "move"
    gate("lib/a.usda", "--settings", "lib/own/pivot-validator.toml", expect=1, cwd=tmp_path)


def test_a_waived_finding_stays_as_info(tmp_path):
    write_asset(tmp_path / "a.usda", box("Box", (-1, 0, -1), (1, 1, 1)), header=Y_UP)
    gate(".", expect=1, cwd=tmp_path)
    settle(tmp_path, '[waivers]\n"a.usda" = ["needs_conversion"]')
    gate(".", cwd=tmp_path)
    [finding] = read_report(tmp_path / "pivot-report")["assets"][0]["findings"]
    assert (finding["code"], finding["severity"], finding["waived"]) == ("needs_conversion", "info", True)


def test_one_decision_redoes_one_asset(tmp_path):
    for name in "abc":
        write_asset(tmp_path / "lib" / f"{name}.usda", FLOATING)
    settle(tmp_path / "lib", "")
    for _ in range(2):  # files that were written a moment ago are not trusted the first time
        validate_library(tmp_path / "lib", out=tmp_path / "out", video=False)
    settle(tmp_path / "lib", '[intents]\n"b.usda" = "keep"')
    run = validate_library(tmp_path / "lib", out=tmp_path / "out", video=False)
    assert (run.reused, [report.action for report in run.result.assets]) == (2, ["move", "keep", "move"])


def test_a_decided_fix_is_made_once_and_a_changed_one_only_as_far_as_it_changed(tmp_path):
    path = write_asset(tmp_path / "lib" / "a.usda", FLOATING)
    settle(path.parent, '[fixes]\n"a.usda" = { to = "top", turn = "x90", scale = 2 }')
    fix_folder(path.parent, in_place=True)
    assert_box(validate(path), (-0.2, -0.6, -0.8), (0.2, 0.6, 0))
    gate("lib", cwd=tmp_path)
    files = snapshot(path.parent)
    assert [result.status for result in fix_folder(path.parent, in_place=True)] == ["left_alone"]
    assert snapshot(path.parent) == files

    settle(path.parent, '[fixes]\n"a.usda" = { to = "base", turn = "x90,z90", scale = 2 }')
    fix_folder(path.parent, in_place=True)
    assert_box(validate(path), (-0.6, -0.2, 0), (0.6, 0.2, 0.8))


def test_a_decided_point_is_gone_to_once(tmp_path):
    path = write_asset(tmp_path / "a.usda", FLOATING)
    settle(tmp_path, '[fixes]\n"a.usda" = { to = [0, 0, 1.5] }')
    for _ in range(2):
        fix_folder(tmp_path, in_place=True, jobs=0)
    assert_box(validate(path), (-0.1, -0.2, -0.5), (0.1, 0.2, 0.1))
    assert not validate(path).needs_attention


def test_a_declared_origin_is_not_moved_by_a_decision(tmp_path):
    path = write_asset(tmp_path / "a.usda", FLOATING)
    settle(tmp_path, '[intents]\n"a*" = "keep"\n[fixes]\n"*" = { to = "base" }')
    fix_folder(tmp_path, in_place=True, jobs=0)
    assert validate(path).bounds_m.min[2] == 1


@pytest.mark.parametrize("where", ["props", "."], ids=["in the folder", "above it"])
def test_the_file_travels_with_a_fixed_copy(where, tmp_path, tmp_path_factory):
    write_asset(tmp_path / "props" / "bowl.usda", FLOATING)
    shutil.copy(SAMPLES / "wheel_on_axle.usda", tmp_path / "props")
    text = '# Ours.\n[intents]\n"props/wheel*" = "axle"\n[fixes]\n"props/bowl.usda" = { turn = "x-90", scale = 0.5 }\n'
    settle(tmp_path / where, text)
    out = tmp_path_factory.mktemp("elsewhere")
    run("fix", "props", "--out", out / "once", cwd=tmp_path)
    assert "# Ours." in (out / "once" / "pivot-validator.toml").read_text()
    assert not gate("once", cwd=out).stderr
    run("fix", "once", "--out", "twice", cwd=out)
    assert_box(validate(out / "twice" / "bowl.usda"), (-0.05, -0.15, 0), (0.05, 0.15, 0.2))


def test_what_can_have_no_effect_is_reported(tmp_path):
    write_asset(tmp_path / "a" / "x.usda", box())
    write_asset(tmp_path / "b" / "y.usda", box())
    settle(
        tmp_path,
        '[intents]\n"y.usda" = "keep"\n"gone*" = "keep"\n'
        '[waivers]\n"x.usda" = ["colider_bottom"]\n"/World/A" = ["sunk"]',
    )
    for command in (["validate", "a", "--no-video"], ["fix", "a", "--dry-run"]):
        first, second = run(*command, cwd=tmp_path).stderr.splitlines()
        assert "'colider_bottom' in [waivers] is no finding's code. Did you mean 'collider_bottom'?" in first
        assert "pivot-validator.toml: 'gone*' in [intents] matches no file." in second


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[fixes]\n"a" = "base"', "must be a table"),
        ('[fixes]\n"a" = { too = "base" }', "known keys"),
        ('[fixes]\n"a" = { to = "bsae" }', "not a place"),
        ('[fixes]\n"a" = { turn = "90" }', "not a turn"),
        ('[fixes]\n"a" = { scale = true }', "must be a number"),
        ('[waivers]\n"a" = 3', "must be a list"),
        ("[fixes", "line 1"),
    ],
)
def test_a_wrong_file_is_named_with_its_cause(text, cause, tmp_path):
    write_asset(tmp_path / "a.usda", box())
    settle(tmp_path, text + "\n")
    with pytest.raises(SettingsError, match=f"pivot-validator.toml.*{cause}"):
        validate_library(tmp_path)


def test_each_file_gets_a_key_of_its_own(tmp_path):
    paths = [
        str(tmp_path / name) for name in ("a.usd", "sub/a.usd", "[a].usd", "sub/b.usd", "sub/B.usd", "x=y 'z'.usd")
    ]
    keys = own_keys(paths, str(tmp_path))
    assert keys[paths[1]] == "sub/a.usd"
    record_entries(str(tmp_path / "s.toml"), {"intents": dict.fromkeys(keys.values(), "keep")})
    settings = Settings.load(tmp_path / "s.toml")
    assert [settings.keys_for("intents", path) for path in paths] == [[keys[path]] for path in paths]


@pytest.mark.parametrize(
    "text",
    [
        '\ufeff# Ours.\r\ntilt_steps = 12\r\n[waivers]\r\n"a" = [\r\n  "sunk",  # why\r\n]\r\n'
        '[fixes]\r\nb = { to = "top" }',
        '# Ours.\ntilt_steps = 12\nwaivers = { a = ["sunk"] }\n[fixes.b]\nto = "top"\n',
        '# Ours.\ntilt_steps = 12\nwaivers.a = ["sunk"]\nfixes.b.to = "top"\n',
        '# Ours.\ntilt_steps = 12\n[ "fixes" ] # these\nb.to = "top"\n'
        '[[zones]]\nname = "z"\nmin = [0, 0]\nmax = [1, 1]\n[waivers]\na = "sunk"',
    ],
)
def test_recording_keeps_all_else_however_the_file_is_written(text, tmp_path):
    path = tmp_path / "s.toml"
    path.write_bytes(text.encode())
    before = Settings.load(path).to_dict()
    record_entries(str(path), {"intents": {"c": "hinge"}, "fixes": {"d": {"scale": 2}}, "waivers": {"e": ["sunk"]}})
    before["intents"]["c"], before["fixes"]["d"], before["waivers"]["e"] = "hinge", {"scale": 2}, ["sunk"]
    assert Settings.load(path).to_dict() == before and "# Ours." in path.read_text()


def test_a_baseline_counts_only_what_is_new_or_worse_and_junit_agrees(tmp_path):
    for name in ("same", "worse", "better", "warned"):
        write_asset(tmp_path / "lib" / f"{name}.usda", FLOATING)
    run("validate", tmp_path / "lib", "--no-video", "--out", tmp_path / "old")
    flags = ["lib", "--baseline", "old/report.json", "--junit", "junit.xml"]
    gate(*flags, cwd=tmp_path)
    assert ElementTree.parse(tmp_path / "junit.xml").getroot().get("failures") == "0"

    write_asset(tmp_path / "lib" / "worse.usda", box("Box", (-0.1, -0.2, 2), (0.1, 0.2, 2.6)))
    write_asset(tmp_path / "lib" / "better.usda", box("Box", (-0.1, -0.2, 0.5), (0.1, 0.2, 1.1)))
    write_asset(tmp_path / "lib" / "warned.usda", FLOATING, default=None)
    write_asset(tmp_path / "lib" / "new" / "same.usda", FLOATING)
    gate(*flags, expect=1, cwd=tmp_path)
    junit = ElementTree.parse(tmp_path / "junit.xml").getroot()
    failed = {
        case.get("name").replace("\\", "/") for case in junit.iter("testcase") if case.find("failure") is not None
    }
    assert failed == {"lib/worse.usda", "lib/warned.usda", "lib/new/same.usda"} and junit.get("failures") == "3"
    assert "is an input" in gate(*flags, "--out", "old", expect=2, cwd=tmp_path).stderr


def test_declare_takes_many_files(tmp_path):
    paths = [write_asset(tmp_path / f"{name}.usda", FLOATING) for name in "ab"]
    assert (
        "gone.usda" in run("declare", paths[0], tmp_path / "gone.usda", paths[1], "keep", "--in-place", expect=2).stderr
    )
    assert [validate(path).origin.declared for path in paths] == ["keep", "keep"]
    assert "one asset" in run("declare", *paths, "keep", "--out", tmp_path / "c.usda", expect=2).stderr


def test_pictures_without_videos(tmp_path):
    run("validate", SAMPLES / "chair.usda", "--pictures", "--out", tmp_path)
    assert {path.name for path in tmp_path.glob("videos/*/*")} == {"thumbnail.jpg", "turned.jpg"}


def test_the_page_is_there_before_the_filming_is_done(tmp_path):
    pages = []

    def look(phase, done, total):
        if phase == "Drawing" and not done:
            pages.append((tmp_path / "report.html").read_text(encoding="utf-8"))

    validate_library(SAMPLES, out=tmp_path, pictures=True, progress=look)
    assert "still being made" in pages[0] and "mug_floating" in pages[0]
    assert "still being made" not in (tmp_path / "report.html").read_text(encoding="utf-8")


def test_the_hook_fails_on_an_asset_that_needs_attention(tmp_path):
    [entry] = [line for line in (ROOT / ".pre-commit-hooks.yaml").read_text().splitlines() if "entry:" in line]
    for name, code in (("chair.usda", 0), ("chair_sunk.usda", 1)):
        run(*entry.split()[2:], SAMPLES / name, expect=code, cwd=tmp_path)
