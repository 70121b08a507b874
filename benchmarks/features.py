"""Times one job through one interface: `features.py python|panel JOB INPUT OUT`. The result is the line with "= "."""

import sys
import time
from pathlib import Path

from asset.pivot.validator import audit, fix, fix_folder, validate
from asset.pivot.validator.geometry.picking import Snap
from asset.pivot.validator.model.reshape import Reshape
from panel import standalone


def in_python(job, path, out):
    calls = {
        "advise": lambda: validate(path),
        "normalise": lambda: fix(path, out=out / "fixed.usdc", normalize=True, turn="x90"),
        "copy": lambda: fix_folder(path, out=out, normalize=True),
        "map": lambda: audit(path, out=out),
        "repair": lambda: audit(path, out=out, repair=out / "repaired.usda"),
    }
    if job not in calls:
        return "-"
    started = time.perf_counter()
    calls[job]()
    return f"{time.perf_counter() - started:.2f}"


def in_panel(job, path, out):
    """The panel fixes a folder in place, so it has no copy to time."""
    if job == "copy":
        return "- | -"
    user = standalone(str(path))
    from asset.pivot.validator.ui.state import editing

    panel, session = user.panel, user.panel.session
    session.makes_videos = False
    user.frames(5)
    user.draws = False  # drawing in software would take both cores

    def run(action):
        session.start(action)
        user.idle()
        assert not session.is_notice_bad, session.notice

    if job in ("normalise", "pick"):
        run(session.validate())
    if job == "repair":
        run(panel.review.run_audit())
    if job == "pick":
        panel.placing.set_open(True)
        user.idle()
        panel.placing.draft.snap = Snap.FACE
    actions = {
        "advise": session.validate,
        "normalise": lambda: editing.fix(session, "base", Reshape.parse(normalize=True, turn="x90")),
        "pick": lambda: panel.placing.pick(panel.placing.draft.sight_in_picture(0.5, 0.3)),
        "map": panel.review.run_audit,
        "repair": panel.review.drop_all,
    }
    user.longest_stall_s, started = 0.0, time.perf_counter()
    run(actions[job]())
    return f"{time.perf_counter() - started:.2f} | {user.longest_stall_s * 1000:.0f} ms"


if __name__ == "__main__":
    interface, job, path, out = sys.argv[1:]
    print("=", {"python": in_python, "panel": in_panel}[interface](job, Path(path), Path(out)), flush=True)
