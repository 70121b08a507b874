"""The panel in a window of its own, on the ovui build of omni.ui."""

from __future__ import annotations

import os
import sys
from typing import Any

from ..core.errors import PivotError
from ..core.settings import Settings

_SIZE = (400, 940)


def run_panel(path: str | None, settings: Settings) -> None:
    ui = _load_omni_ui()
    from .file_host import FileHost
    from .panel import TITLE, Panel
    from .state.session import Session

    session = Session(FileHost(path, settings, ui.standalone.next_frame))

    async def fill_window() -> None:
        fixed = ui.WINDOW_FLAGS_NO_TITLE_BAR | ui.WINDOW_FLAGS_NO_RESIZE | ui.WINDOW_FLAGS_NO_MOVE
        window = Panel(session, flags=fixed, position_x=0, position_y=0).window
        while True:
            width, height = ui.standalone.get_window_size()
            window.width, window.height = (width, height) if width else _SIZE
            await ui.standalone.next_frame()

    try:
        ui.standalone.init(TITLE, *_SIZE, max_fps=30)
    except RuntimeError as error:
        raise PivotError(f"The panel cannot open a window ({error}). It needs a display with OpenGL.") from error
    try:
        ui.run(fill_window())
    finally:
        session.close()
    if session.host.has_edits:
        print(f"{session.host.stage_name()} was not saved, and is unchanged on disk.", file=sys.stderr)


def _load_omni_ui() -> Any:
    has_display = sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "OMNIUI_HEADLESS")))
    try:
        import omni.ui.standalone
    except ModuleNotFoundError as error:
        python = "" if sys.version_info >= (3, 12) else ", on Python 3.12 or later"
        raise PivotError(f"The panel needs omni.ui: install this package with its [panel] extra{python}.") from error
    except (ImportError, OSError) as error:
        hint = "ovui needs NVIDIA's driver for libcuda.so.1, and on Debian libvulkan1 and libgl1."
        raise PivotError(f"omni.ui did not load: {error}. {hint}") from error
    if not has_display:
        raise PivotError("The panel needs a display, and DISPLAY is not set.")
    return omni.ui
