"""The self test's checks, and the panel's buttons. These tests replace the open stage."""

from __future__ import annotations

from typing import Any

import omni.kit.test
import omni.kit.ui_test
from omni.kit.viewport.utility import get_active_viewport

from ..kit import self_test
from ..ui.panel import TITLE
from ..usd.read.watching import PREVIEW_ROOT


class TestInKit(self_test.InKitChecks, omni.kit.test.AsyncTestCase):
    async def test_the_panels_buttons_show_the_preview_and_return_to_the_scene(self) -> None:
        await _button("validate").click()
        await self._until(lambda: self.stage.GetPrimAtPath(f"{PREVIEW_ROOT}/Scene/Sweep/Frame/Asset"))
        await self._until(lambda: str(get_active_viewport().camera_path).startswith(PREVIEW_ROOT))
        await _button("viewport").click()
        await self._until(lambda: not self.stage.GetPrimAtPath(PREVIEW_ROOT))
        self.assertFalse(self.stage.GetRootLayer().dirty)


def _button(identifier: str) -> Any:
    return omni.kit.ui_test.find(f"{TITLE}//Frame/**/Button[*].identifier=='{identifier}'")
