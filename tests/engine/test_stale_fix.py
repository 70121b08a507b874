"""A fix overrides what a payload says, so a later delivery of that payload must not go unnoticed."""

import numpy as np
import pytest
from pxr import Usd

import oracle
from asset.pivot.validator import fix, validate, validate_library
from builders import BODY, box, codes, ops, prim, selecting, variants, write, write_asset, xform


def part(name, *body):
    return box(name, (-0.5, -0.5, 2), (0.5, 0.5, 3), *body)


def at(height):
    return ops(translate=(0, 0, height))


def points_of(path):
    """From a copy of the stage, so that no layer stays open."""
    stage = Usd.Stage.Open(str(path))
    stage.Reload()
    return oracle.points_by_prim(stage)


def stale_prims(path):
    return [finding.prim for finding in validate(path).findings if finding.code == "stale_fix"]


FIRST = [part("Body", at(0)), part("Lid", at(1)), part("Plain")]
WORLD_JOINT = prim("PhysicsFixedJoint", "Anchor", "rel physics:body1 = <../Body>")
DELIVERIES = {
    "a part is moved": ([part("Body", at(0)), part("Lid", at(0.5)), part("Plain")], "Lid"),
    "a part gains an op": ([*FIRST[:2], part("Plain", ops(rotateZ=45))], "Plain"),
    "a part loses its op": ([FIRST[0], part("Lid"), FIRST[2]], "Lid"),
    "a part is keyed": ([FIRST[0], part("Lid", ops(translate={0: (0, 0, 2), 9: (0, 0, 1)})), FIRST[2]], "Lid"),
    "a part is added": ([*FIRST, part("Handle", at(2))], "Handle"),
    "a part is added in a scope": ([*FIRST, prim("Scope", "More", part("Handle"))], "More/Handle"),
    "the bottom changes": ([part("Body", at(-0.7)), *FIRST[1:]], "Body"),
    "a joint is added": ([*FIRST, WORLD_JOINT], "Anchor"),
}


@pytest.mark.parametrize("arc", ["payload", "references", "subLayers"])
@pytest.mark.parametrize(("delivery", "changed"), DELIVERIES.values(), ids=DELIVERIES)
def test_a_change_under_a_fix_is_found_and_fixing_again_mends_it(delivery, changed, arc, tmp_path):
    payload = write_asset(tmp_path / "payload.usda", *FIRST)
    if arc == "subLayers":
        path = write(tmp_path / "a.usda", header='metersPerUnit = 1\nupAxis = "Z"\nsubLayers = [@./payload.usda@]')
    else:
        path = write_asset(tmp_path / "a.usda", part("Own", at(0.2)), meta=f"{arc} = @./payload.usda@")
    unfixed = path.with_name("unfixed.usda")
    unfixed.write_text(path.read_text())
    fix(path, "top", in_place=True)
    fix(path, in_place=True)
    assert not codes(validate(path))

    write_asset(payload, *delivery)
    assert stale_prims(path) == [f"/Asset/{changed}"]
    assert "Mended" in fix(path, in_place=True).message
    assert not stale_prims(path) and fix(path, dry_run=True).status == "unchanged"
    fix(unfixed, in_place=True)
    mended, expected = points_of(path), points_of(unfixed)
    assert mended.keys() == expected.keys()
    for name, points in expected.items():
        np.testing.assert_allclose(mended[name], points, atol=1e-6, err_msg=name)


def test_new_points_under_a_root_mesh_are_found(tmp_path):
    payload = write(tmp_path / "payload.usda", part("Asset"))
    path = write(tmp_path / "a.usda", prim("", "Asset", meta="payload = @./payload.usda@"))
    fix(path, in_place=True)
    write(payload, box("Asset", (0, 0, 5), (2, 2, 9)))
    assert stale_prims(path) == ["/Asset"]
    assert fix(path, in_place=True).after.bounds_m == ((-1, -1, 0), (1, 1, 4))


def test_a_change_that_the_fix_does_not_hide_is_no_finding(tmp_path):
    payload = write_asset(tmp_path / "payload.usda", xform("Body", at(1), part("Hull"), meta=BODY))
    path = write_asset(tmp_path / "a.usda", meta="payload = @./payload.usda@")
    fix(path, in_place=True)
    hull = box("Hull", (-1, -1, 2), (1, 1, 4), 'uniform token subdivisionScheme = "none"', part("Knob"))
    write_asset(payload, xform("Body", at(1), hull, prim("Scope", "Looks", prim("Material", "M")), meta=BODY))
    assert not codes(validate(path))


def test_an_override_that_was_edited_by_hand_is_its_authors(tmp_path):
    payload = write_asset(tmp_path / "payload.usda", *FIRST)
    path = write_asset(tmp_path / "a.usda", meta="payload = @./payload.usda@")
    fix(path, in_place=True)
    path.write_text(path.read_text().replace("(0, 0, -1)", "(0, 0, -1.25)"))
    write_asset(payload, *DELIVERIES["a part is moved"][0])
    assert not stale_prims(path)
    assert points_of(path)["/Asset/Lid"][:, 2].min() == 0.75


def test_a_change_in_a_variant_that_is_not_selected_is_mended_too(tmp_path):
    write_asset(tmp_path / "high.usda", *FIRST)
    low = write_asset(tmp_path / "low.usda", part("Body", at(0)), part("Lid", at(2)))
    choice = variants("lod", high="(payload = @./high.usda@) {}", low="(payload = @./low.usda@) {}")
    path = write_asset(tmp_path / "a.usda", choice, meta=selecting(lod="high"))
    fix(path, in_place=True)

    def stale_variants():
        entries = validate_library(path, variant_set="lod", jobs=0).result.assets
        return [entry.variants["lod"] for entry in entries if "stale_fix" in codes(entry)]

    assert stale_variants() == []
    write_asset(low, part("Body", at(0)), part("Lid", at(3)))
    assert stale_variants() == ["low"]
    fix(path, in_place=True)
    assert stale_variants() == []
    path.write_text(path.read_text().replace('string lod = "high"', 'string lod = "low"'))
    assert points_of(path)["/Asset/Lid"][:, 2].min() == 3


def test_a_fixed_copy_in_a_scene_is_mended_where_it_now_stands(tmp_path):
    payload = write_asset(tmp_path / "payload.usda", *FIRST)
    path = write_asset(tmp_path / "room.usda", xform("Copy", at(0), meta="payload = @./payload.usda@"))
    fix(path, in_place=True, prim="/Asset/Copy")
    path.write_text(path.read_text().replace("translate = (0, 0, 2)", "translate = (7, 0, 0)"))
    write_asset(payload, *DELIVERIES["a part is moved"][0])
    assert stale_prims(path) == ["/Asset/Copy/Lid"]
    fix(path, in_place=True, prim="/Asset/Copy")
    assert points_of(path)["/Asset/Copy/Lid"].min(axis=0).tolist() == [6.5, -0.5, 0.5]


def test_a_file_of_one_layer_gets_no_record(tmp_path):
    path = write_asset(tmp_path / "a.usda", *FIRST)
    fix(path, in_place=True)
    assert "pivotValidator" not in path.read_text()
