"""Whatever Replicator does, the verdict stands and there are videos."""

import asyncio
import sys

import numpy as np
import pytest
from pxr import Sdf, Tf, Usd, UsdGeom

from asset.pivot.validator import Settings
from builders import codes

QUICK = Settings(capture_every=15)


@pytest.mark.parametrize("fault", ["raises", "hangs"])
def test_a_step_that_fails_at_any_point_leaves_it_to_the_cpu(fault, kit, monkeypatch):
    capture = sys.modules["asset.pivot.validator.kit.capture"]
    monkeypatch.setattr(capture, "FIRST_STEP_TIME_LIMIT_S", 0.5)
    monkeypatch.setattr(capture, "STEP_TIME_LIMIT_S", 0.5)
    kit.user.draws, kit.session.settings, before = False, QUICK, kit.state()
    for failing in range(1, 9):

        def before_step(failing=failing):
            if kit.replicator.steps == failing:
                return asyncio.Event().wait() if fault == "hangs" else 1 / 0
            return None

        kit.replicator.steps, kit.replicator.before_step = 0, before_step
        kit.session.start(kit.session.validate())
        kit.settle()
        kit.session.host.end_preview()
        assert (kit.session.report.score, codes(kit.session.report)) == (0.3, {"cpu_video", "needs_conversion"})
        assert kit.state() == before
    assert all("ZeroDivisionError" in line and "Traceback" in line for line in kit.log)
    assert len(kit.log) == (8 if fault == "raises" else 0)
    kit.log.clear()


def frozen(kit):
    first = []
    draw = kit.replicator.draw
    kit.replicator.draw = lambda *product: (first or first.append(draw(*product)) or first)[0]


OBSTACLES = {
    "timeline is playing": lambda kit: kit.timeline.play(),
    "Replicator graph of its own": lambda kit: kit.context.stage.DefinePrim("/Replicator/Graph"),
    "already running": lambda kit: setattr(kit.replicator, "running", True),
    "no image": lambda kit: setattr(kit.replicator, "draw", lambda *product: None),
    "blank frames": lambda kit: setattr(kit.replicator, "draw", lambda *product: np.zeros((480, 640, 4), np.uint8)),
    "same frame": frozen,
    "without the asset": lambda kit: setattr(kit.replicator, "grey_steps", range(10_000)),
}


@pytest.mark.parametrize("reason", OBSTACLES)
def test_when_capture_is_not_possible_the_cpu_films_and_says_why(reason, kit):
    OBSTACLES[reason](kit)
    kit.user.draws, kit.session.settings, before = False, QUICK, kit.state()
    kit.session.start(kit.session.validate())
    kit.settle()
    kit.session.host.end_preview()
    report = kit.session.report
    assert (report.score, report.reason, codes(report)) == (0.3, "below_threshold", {"cpu_video", "needs_conversion"})
    assert reason in report.findings[-1].message and all(report.videos.values())
    assert kit.state() == before


def run(kit):
    kit.user.draws, kit.session.settings = False, QUICK
    kit.session.start(kit.session.validate())
    kit.settle()
    return kit.session.report


@pytest.mark.parametrize("grey_steps", [range(4, 6), range(4, 14), range(6, 9)], ids=str)
def test_grey_frames_are_waited_out(grey_steps, kit):
    kit.replicator.grey_steps = grey_steps
    report = run(kit)
    assert (report.reason, codes(report)) == ("below_threshold", {"needs_conversion"}) and all(report.videos.values())


def test_an_empty_writer_orchestrator_is_no_obstacle(kit):
    kit.context.stage.DefinePrim("/WriterOrchestrator")
    assert codes(run(kit)) == {"needs_conversion"} and kit.replicator.steps


def test_play_during_filming_goes_on_playing(kit):
    kit.user.draws, kit.session.settings = False, QUICK
    kit.session.start(kit.session.validate())
    kit.user.until(lambda: kit.replicator.steps > 4)
    kit.timeline.play()
    kit.settle()
    assert kit.timeline.playing and kit.settings["/omni/replicator/captureOnPlay"]
    assert "timeline started playing" in kit.session.report.findings[-1].message
    assert all(kit.session.report.videos.values())


def test_what_kit_authors_under_the_preview_goes_with_it(kit):
    root = kit.context.stage.GetRootLayer()
    before = root.ExportToString()
    run(kit)
    for layer in (root, kit.context.stage.GetSessionLayer()):
        Sdf.CreatePrimInLayer(layer, "/AssetPivotValidator/Camera")
    kit.session.host.end_preview()
    assert root.ExportToString() == before and not kit.context.stage.GetPrimAtPath("/AssetPivotValidator")


def test_kits_own_warnings_are_no_findings(kit, monkeypatch):
    monkeypatch.delattr(Tf, "DiagnosticTrap", raising=False)  # as in every Kit so far
    monkeypatch.setattr(sys.modules["asset.pivot.validator.ui.state.turns"], "_TURN_S", 0)
    kit.session.makes_videos = False

    def warn():
        Tf.Warn("A renderer has something to say about /Asset")
        UsdGeom.PointInstancer(other.GetPrimAtPath("/Other")).ComputeInstanceTransformsAtTime(0, 0)

    other = Usd.Stage.CreateInMemory()
    UsdGeom.PointInstancer.Define(other, "/Other").CreateProtoIndicesAttr([0])
    kit.user.on_frame.append(warn)
    assert codes(run(kit)) == {"needs_conversion"}
