"""The menu entry and the window. Shutdown undoes everything that start-up did."""

from __future__ import annotations

import omni.ext
import omni.kit.commands
import omni.ui as ui
from omni.kit.menu.utils import MenuHelperExtension

from ..ui.panel import TITLE, Panel
from ..ui.state.session import Session
from .commands import FixPivotCommand
from .installing import use_installed
from .kit_host import KitHost
from .kit_log import KitLog
from .validator_window import RuleRegistration


class PivotValidatorExtension(omni.ext.IExt, MenuHelperExtension):
    def on_startup(self, ext_id: str) -> None:
        self._log = KitLog()
        self._log.attach()
        omni.kit.commands.register(FixPivotCommand)
        use_installed()
        self._rule = RuleRegistration()
        self._host = KitHost()
        self._session = Session(self._host)
        self.panel = Panel(self._session)
        self.panel.window.deferred_dock_in("Property", ui.DockPolicy.DO_NOTHING)
        self.panel.window.set_visibility_changed_fn(self._visibility_changed)
        ui.Workspace.set_show_window_fn(TITLE, self._show)
        self.menu_startup(TITLE, TITLE, "Window")

    def on_shutdown(self) -> None:
        self._session.close()
        self._host.close()
        self._rule.close()
        self.menu_shutdown()
        ui.Workspace.set_show_window_fn(TITLE, None)
        self.panel.window.set_visibility_changed_fn(None)
        self.panel.destroy()
        omni.kit.commands.unregister(FixPivotCommand)
        self._log.detach()

    def _show(self, is_visible: bool) -> None:
        self.panel.window.visible = is_visible

    def _visibility_changed(self, is_visible: bool) -> None:
        if not is_visible:  # the way back to the user's scene is in the window
            self._session.cancel()
            self._host.end_preview()
        self.menu_refresh()
