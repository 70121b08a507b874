"""The real omni.ui without a display, and a way to click it."""

import asyncio
import ctypes
import functools
import os
import subprocess
import sys
import tempfile
import time

import numpy as np
from PIL import Image

from needs import missing

_CUDA_FUNCTIONS = "Init DeviceGet CtxCreate_v2 CtxDestroy_v2 MemcpyDtoH_v2 ImportExternalMemory DestroyExternalMemory"
_CUDA_FUNCTIONS += " ExternalMemoryGetMappedBuffer"
_ENTER = 525  # ImGui's key code
SIZE = (900, 700)  # a panel of up to 500, and a viewport


@functools.cache
def cuda_placeholder():
    """ovui links NVIDIA's driver library but draws without it. This one answers "no device"."""
    folder = tempfile.TemporaryDirectory()
    source = "".join(f"int cu{name}(void) {{ return 100; }}\n" for name in _CUDA_FUNCTIONS.split())
    command = ["gcc", "-shared", "-fPIC", "-Wl,-soname,libcuda.so.1", "-xc", "-", "-o", f"{folder.name}/libcuda.so.1"]
    subprocess.run(command, input=source.encode(), check=True)
    return folder


@functools.cache
def load(size=SIZE):
    os.environ["OMNIUI_HEADLESS"] = "1"
    try:
        if sys.platform == "linux":
            ctypes.CDLL(f"{cuda_placeholder().name}/libcuda.so.1", ctypes.RTLD_GLOBAL)
        import omni.ui as ui
        import omni.ui.standalone
        import omni.ui.testing  # noqa: F401

        ui.standalone.init("tests", *size)
        ui.standalone.set_software_cursor(False)
    except (ImportError, OSError, RuntimeError) as error:
        missing(f"omni.ui did not load: {error}")
    return ui


class User:
    """Clicks in a panel, and drives the frames. As in Kit, the event loop advances only between frames."""

    def __init__(self):
        self.ui, self.panel, self.longest_stall_s = load(), None, 0.0
        self.loop, self.on_frame, self.draws = asyncio.new_event_loop(), [], True
        self._waiting = []
        asyncio.set_event_loop(self.loop)

    def close(self):
        self.frames(2)
        self.loop.run_until_complete(self.loop.shutdown_default_executor())
        left = asyncio.all_tasks(self.loop)
        self.loop.close()
        assert not left

    async def next_frame(self):
        self._waiting.append(self.loop.create_future())
        await self._waiting[-1]

    def frames(self, count=2):
        for _ in range(count):
            started = time.perf_counter()
            for listener in self.on_frame:
                listener()
            waiting, self._waiting = self._waiting, []
            for future in waiting:
                if not future.done():
                    future.set_result(None)
            self.loop.run_until_complete(asyncio.sleep(0))
            self.longest_stall_s = max(self.longest_stall_s, time.perf_counter() - started)
            self.loop.run_until_complete(self.ui.testing.next_frame() if self.draws else asyncio.sleep(0.001))

    def until(self, condition):
        deadline = time.monotonic() + 60
        while not condition():
            assert time.monotonic() < deadline, "gave up waiting"
            self.frames(1)

    def idle(self):
        self.frames(1)
        self.until(lambda: self.panel.is_settled or self.panel.session.question)
        self.frames(3)

    def click(self, identifier, across=0.5, down=0.5, wait=True):
        self.frames(3)
        widget = self.panel.controls[identifier]
        widget.scroll_here_y(0.5)
        self.frames(3)
        assert widget.visible and widget.enabled and widget.computed_width > 0, identifier
        x = widget.screen_position_x + widget.computed_width * across
        self.click_at(x, widget.screen_position_y + widget.computed_height * down, wait)

    def click_at(self, x, y, wait=True):
        self.loop.run_until_complete(self.ui.testing.mouse_click(x, y))
        if wait:
            self.idle()

    def choose(self, identifier, label):
        """In a drop-down."""
        self.frames(3)
        model = self.panel.controls[identifier].model
        labels = [model.get_item_value_model(item).as_string for item in model.get_item_children()]
        model.get_item_value_model().set_value(labels.index(label))
        self.idle()

    def answer(self, label):
        self.click(f"answer:{self.panel.session.question.choices.index(label)}")

    def resize(self, width, height):
        self.panel.window.width, self.panel.window.height = width, height
        self.frames(4)

    def type(self, identifier, text):
        self.frames(3)
        self.panel.controls[identifier].model.set_value("")
        self.click(identifier)
        self.loop.run_until_complete(self.ui.testing.type_text(text))
        self.loop.run_until_complete(self.ui.testing.press_key(_ENTER))
        self.idle()

    def open(self, path):
        self.click("open")
        self.choose_path(path)

    def choose_path(self, path):
        self.frames(3)
        self.panel.controls["path"].model.set_value(str(path))
        self.click("choose")

    def screenshot(self, path):
        self.frames(4)
        assert self.ui.testing.capture_screenshot(str(path))
        return np.asarray(Image.open(path)).astype(int)

    def widgets(self):
        """All that are shown in the panel."""
        found = [self.panel.window.frame]
        for widget in found:
            found += [child for child in self.ui.Inspector.get_children(widget) if child.visible]
        return found

    def texts(self):
        return [widget.text for widget in self.widgets() if isinstance(widget, self.ui.Label | self.ui.Button)]
