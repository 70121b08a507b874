"""Times one click of Validate Pivot on the real omni.ui: `panel.py standalone|kit-doubles FILE`.

A stall is the time that our code holds the UI thread between two frames. The doubles leave out Hydra and Fabric.
"""

import sys
import time
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from pxr import Usd

import kit_doubles
import omni_ui
from asset.pivot.validator import Settings


def standalone(path):
    user = omni_ui.User()
    from asset.pivot.validator.ui.file_host import FileHost
    from asset.pivot.validator.ui.panel import Panel
    from asset.pivot.validator.ui.state.session import Session

    user.panel = Panel(Session(FileHost(path, Settings(), user.next_frame)), position_x=0, position_y=0)
    return user


def in_kit_doubles(path):
    kit = kit_doubles.Kit()
    kit.context.replace_stage(Usd.Stage.Open(path))
    frames = np.random.default_rng(0).integers(0, 255, (3, 480, 640, 4), np.uint8)
    kit.replicator.draw = lambda *product: frames[kit.replicator.steps % 3]  # rendering is the GPU's time, not ours
    kit.enable()
    return kit.user


if __name__ == "__main__":
    user = (standalone if sys.argv[1] == "standalone" else in_kit_doubles)(sys.argv[2])
    from asset.pivot.validator.ui.state import editing

    session = user.panel.session
    user.frames(5)
    user.draws, user.longest_stall_s = False, 0.0  # drawing in software would take both cores
    started = time.perf_counter()
    session.start(session.validate())
    user.until(lambda: session.report)
    scored = time.perf_counter() - started
    user.until(lambda: session.clips or session.host.is_previewing)
    shown = time.perf_counter() - started
    user.idle()
    assert all(session.report.videos.values()), session.report.findings
    user.frames(20)
    user.loop.call_soon(session.host.end_preview)
    user.frames(2)
    stall_s = user.longest_stall_s
    user.longest_stall_s = 0.0
    session.start(editing.fix(session, "top"))
    user.idle()
    print(
        f"{scored:.2f} s | {shown:.2f} s | {stall_s * 1000:.0f} ms | {user.longest_stall_s * 1000:.0f} ms", flush=True
    )
    session.close()
