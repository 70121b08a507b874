import subprocess
import sys

import numpy as np
import pytest
from pxr import Usd

from asset.pivot.validator import Settings, validate
from builders import CASES, SAMPLES, known_answers


@pytest.mark.parametrize(("path", "expected"), known_answers())
def test_agrees_with_the_known_answer(path, expected, capfd):
    entry = validate(path).to_dict()
    for key in expected.keys() & {"status", "reason", "score"}:
        assert entry[key] == expected[key]
    for key in expected.keys() & {"origin", "chain"}:
        assert expected[key].items() <= entry[key].items()
    if "bounds_m" in expected:
        box = np.array([expected["bounds_m"]["min"], expected["bounds_m"]["max"]])
        tolerance = 0.002 * np.ptp(box, axis=0).max()
        np.testing.assert_allclose([entry["bounds_m"]["min"], entry["bounds_m"]["max"]], box, atol=tolerance)
        for name, check in expected["checks"].items():
            assert {key: entry["checks"][name][key] for key in check} == pytest.approx(check, abs=tolerance)
    assert capfd.readouterr().err == ""


def test_messages_use_real_units_and_say_what_to_do():
    report = validate(SAMPLES / "mug_floating.usda")
    assert report.message == "Move the pivot to the centre of its foot, 2.2 cm along +Z: the asset floats 2.2 cm."
    assert report.checks["base"].message == "The asset floats 2.2 cm above the ground, 22% of its height."


def test_an_unavoidable_dip_is_put_down_to_the_shape():
    perfect, sunk = (validate(CASES / name).checks["tilt"] for name in ("base_centre.usda", "midpoint.usda"))
    assert perfect.unavoidable_m == sunk.unavoidable_m == pytest.approx(0.5**1.5)
    assert "the shape, not the pivot" in perfect.message
    assert "the shape" not in sunk.message


def test_simready_metrics():
    assert validate(CASES / "midpoint.usda").metrics == {
        "pivot_score": 0.2,
        "pivot_pivot_height_pct": 50.0,
        "pivot_pivot_at_base": 0,
        "pivot_pivot_centered_xy": 1,
        "pivot_ground_penetration": 1,
        "pivot_orbital_motion": 0,
        "pivot_passed": 0,
    }


def test_settings_move_the_limits():
    assert validate(CASES / "sunk_11_percent.usda", Settings(base_tolerance=0.12)).status == "pass"
    assert validate(CASES / "off_centre.usda", Settings(pass_threshold=0.8)).reason == "below_threshold"
    assert len(validate(CASES / "crate.usda", Settings(tilt_steps=7)).checks["tilt"].depths_m) == 7


def test_an_open_stage_is_measured_with_its_edits_and_left_as_it_was():
    stage = Usd.Stage.Open(str(CASES / "midpoint.usda"))
    stage.SetEditTarget(stage.GetSessionLayer())
    stage.GetPrimAtPath("/Asset/Box").SetActive(False)
    before = stage.GetSessionLayer().ExportToString()
    assert validate(stage).reason == "not_visible"
    assert stage.GetSessionLayer().ExportToString() == before
    assert not stage.GetRootLayer().dirty


def test_scoring_loads_nothing_that_it_does_not_need():
    code = (
        "import sys, asset.pivot.validator.cli.main, asset.pivot.validator.workflows.library\n"
        "assert not {'numpy', 'pxr'} & set(sys.modules)\n"
        f"asset.pivot.validator.validate({str(CASES / 'crate.usda')!r})\n"
        "print(sorted({'omni', 'carb', 'PIL', 'embreex', 'pebble'} & set(sys.modules)))"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True).stdout == "[]\n"
