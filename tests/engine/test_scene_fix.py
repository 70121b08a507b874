"""fix --scene: files are fixed, and nothing in the scenes that place them moves."""

import shutil

import numpy as np
import pytest
from pxr import Sdf, Usd

import oracle
from asset.pivot.validator import FixError, OutputError, SettingsError, fix, fix_folder, validate
from asset.pivot.validator.core import outputs
from asset.pivot.validator.usd.edit.copying import copy_in_parts, copy_of
from awkward import ASSETS, LOW, MASS, MATRIX, physics_points
from builders import (
    BODY,
    CASES,
    ROOT,
    box,
    instancer,
    ops,
    over,
    prim,
    run,
    selecting,
    snapshot,
    variants,
    write,
    write_asset,
    xform,
)

BOOK = "references = @./models/book.usda@"
INSTANCE = f"instanceable = true\n{BOOK}"
POSE = ops(translate=(5, 1, 0), rotateZ=40, scale=(2, 2, 2))
KEYED = ops(translate={0: (0, 0, 1), 10: (4, 0, 0)}, rotateZ={0: 0, 10: 200})
JOINT = "rel physics:body0 = </World/A>\npoint3f physics:localPos0 = (1, 0, 2)"
SCENES = {
    "posed": [prim("", "A", POSE, meta=BOOK)],
    "under an Xform": [xform("Holder", POSE, prim("", "A", meta=BOOK))],
    "by a matrix": [prim("", "A", MATRIX, meta=BOOK)],
    "payload": [prim("", "A", POSE, meta=BOOK.replace("references", "payload"))],
    "instances": [prim("", name, ops(translate=(x, 0, 0)), meta=INSTANCE) for x, name in enumerate("ABC")],
    "sliding": [prim("", "A", ops(translate={0: (0, 0, 1), 10: (4, 0, 0)}, rotateZ=30), meta=BOOK)],
    "turning": [prim("", "A", KEYED, meta=BOOK)],
    "hidden": [prim("", "A", POSE, 'uniform token purpose = "guide"', meta=BOOK), LOW],
    "instancer": [
        instancer(
            "I",
            [(1, 1, 1), (3, 0, 2)],
            "<P>",
            prim("", "P", meta=BOOK),
            "quath[] orientations = [(0, 1, 0, 0), (1, 0, 0, 0)]",
        )
    ],
    "with a child of the scene's": [prim("", "A", POSE, box("Cup", (0, 0, 1), (1, 1, 2), ops(rotateX=10)), meta=BOOK)],
    "one on another": [prim("", "A", POSE, prim("", "Upper", ops(translate=(0, 0, 1)), meta=BOOK), meta=BOOK)],
    "through a class": [
        prim("", "Kind", meta=BOOK).replace("def", "class", 1),
        prim("", "A", POSE, meta="instanceable = true\nreferences = </World/Kind>"),
    ],
    "with physics of the scene's": [
        prim("", "A", POSE, MASS, meta=f"{BOOK}\n{BODY}"),
        prim("PhysicsFixedJoint", "J", JOINT),
    ],
}
BOOKS = ["scopes only", "turned and scaled root", "root is the body", "mesh root with a child", "one body on the world"]
CHANGES = {"moved": {}, "reshaped": {"turn": "x90", "scale": 0.5, "normalize": True}}


def build(folder, scene, book=(xform("Asset", LOW),)):  # noqa: B008
    return write(folder / "models" / "book.usda", *book), write(
        folder / "scene.usda", xform("World", *scene), default="World"
    )


def state(path):
    stage = Usd.Stage.Open(str(path))
    stage.Reload()
    found = {
        (name, time): points
        for time in (0, 3, 10)
        for name, points in oracle.points_by_prim(stage, time, purposes=("default", "guide")).items()
    }
    instances = [str(prim.GetPath()) for prim in stage.Traverse() if prim.IsInstance()]
    return found | physics_points(stage), instances


def assert_same(now, before):
    assert (now[0].keys(), now[1]) == (before[0].keys(), before[1])
    for key, points in before[0].items():
        np.testing.assert_allclose(now[0][key], points, atol=1e-4, err_msg=str(key))


@pytest.mark.parametrize("change", CHANGES)
@pytest.mark.parametrize("book", BOOKS)
@pytest.mark.parametrize("scene", SCENES)
def test_every_placement_stays_where_it_is(scene, book, change, tmp_path):
    if book == "one body on the world" and scene in ("with physics of the scene's", "instances", "through a class"):
        book = "keyed"  # a body is not simulated inside another, nor inside an instance
    path, scene_path = build(tmp_path, SCENES[scene], ASSETS[book])
    before, original = state(scene_path), scene_path.read_bytes()
    result = fix(path, in_place=True, scenes=[scene_path], **CHANGES[change])
    assert result.status == "fixed" and validate(path).status == "pass"
    assert_same(state(scene_path), before)
    assert (tmp_path / "scene.usda.bak").read_bytes() == original


def test_a_plain_placement_keeps_its_ops_and_gets_the_new_pivot(tmp_path):
    path, scene_path = build(tmp_path, SCENES["posed"])
    run("fix", path, "--in-place", "--scene", scene_path)
    stage = Usd.Stage.Open(str(scene_path))
    order = stage.GetAttributeAtPath("/World/A.xformOpOrder").Get()
    assert list(order) == ["xformOp:translate", "xformOp:rotateZ", "xformOp:scale"]
    assert validate(stage, prim="/World/A").checks["base"].value_m == pytest.approx(0, abs=1e-6)


def test_an_override_of_a_parts_pose_is_kept(tmp_path):
    path, scene_path = build(tmp_path, [prim("", "A", POSE, over("Box", ops(translate=(0, 0, 3))), meta=BOOK)])
    before = state(scene_path)
    fix(path, in_place=True, scenes=[scene_path])
    assert_same(state(scene_path), before)


def test_a_folder_with_two_scenes_of_which_one_instances_the_other(tmp_path):
    _, shelf = build(tmp_path, SCENES["instances"])
    cup = write_asset(tmp_path / "models" / "cup.usda", box("Box", (-1, -1, 3), (1, 1, 4)))
    shelves = prim("", "Shelf", POSE, meta="instanceable = true\nreferences = @./scene.usda@")
    room = write_asset(tmp_path / "room.usda", shelves, prim("", "Cup", meta="references = @./models/cup.usda@"))
    before, files = [state(shelf), state(room)], snapshot(tmp_path)

    with pytest.raises(FixError, match=r"room\.usda: /Asset/Shelf could not be held"):
        fix_folder(tmp_path / "models", in_place=True, scenes=[room], jobs=0)
    assert snapshot(tmp_path) == files

    printed = run("fix", tmp_path, "--in-place", "--scene", room, "--scene", shelf).stdout
    assert "scene.usda: 3 placements kept in place" in printed
    assert validate(cup).action == validate(tmp_path / "models" / "book.usda").action == "keep"
    assert_same(state(shelf), before[0])
    assert_same(state(room), before[1])


@pytest.mark.parametrize(
    ("scene", "cause"),
    [
        ([variants("v", a=" ", b=f"\n{prim('', 'A', meta=BOOK)}"), prim("", "B", meta=BOOK)], "placed by a variant"),
        ([LOW], "does not use"),
    ],
)
def test_what_cannot_be_held_changes_nothing(scene, cause, tmp_path):
    path, _ = build(tmp_path, [])
    scene_path = write_asset(tmp_path / "scene.usda", *scene, meta=selecting(v="a"))
    files = snapshot(tmp_path)
    with pytest.raises(FixError, match=cause):
        fix(path, in_place=True, scenes=[scene_path])
    assert snapshot(tmp_path) == files


@pytest.mark.parametrize("trouble", ["read-only", "full disk"])
def test_it_is_all_or_nothing(trouble, tmp_path, monkeypatch):
    path, scene_path = build(tmp_path, SCENES["posed"])
    if trouble == "read-only":
        scene_path.chmod(0o444)
    else:
        copy = shutil.copyfile
        monkeypatch.setattr(outputs.shutil, "copyfile", lambda old, new: copy(old if "book" in old else tmp_path, new))
    files = snapshot(tmp_path)
    with pytest.raises(OutputError, match=r"scene\.usda"):
        fix(path, in_place=True, scenes=[scene_path])
    assert snapshot(tmp_path) == files


def test_a_dry_run_writes_nothing_and_out_is_refused(tmp_path):
    path, scene_path = build(tmp_path, SCENES["posed"])
    files = snapshot(tmp_path)
    assert fix(path, dry_run=True, scenes=[scene_path]).status == "dry_run"
    with pytest.raises(SettingsError, match="--in-place"):
        fix(path, out=tmp_path / "b.usda", scenes=[scene_path])
    assert snapshot(tmp_path) == files


def test_a_layer_that_is_copied_in_parts_is_the_same_layer():
    for file in [*sorted(CASES.glob("*.usda")), *sorted((ROOT / "tests" / "situations").rglob("*.usda"))]:
        layer = Sdf.Layer.OpenAsAnonymous(str(file))
        assert copy_in_parts(layer, lambda: None).ExportToString() == copy_of(layer).ExportToString(), file
