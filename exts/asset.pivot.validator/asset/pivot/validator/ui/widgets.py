"""Small building blocks on omni.ui."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import omni.ui as ui

from ..core.errors import describe
from ..geometry.transforms import Array
from .style import GAP, ROW


class Controls(dict[str, Any]):
    """Makes the widgets that take input, and keeps them by identifier."""

    def button(self, identifier: str, text: str, action: Callable[[], object], **options: Any) -> Any:
        self[identifier] = ui.Button(text, identifier=identifier, clicked_fn=action, **{"height": ROW, **options})
        return self[identifier]

    def choice(self, identifier: str, labels: Mapping[str, str], chosen: str | None = None) -> Callable[[], str]:
        """A drop-down with a label for each value; the result reads the value that is chosen."""
        values = list(labels)
        box = ui.ComboBox(values.index(chosen) if chosen else 0, *labels.values(), height=ROW)
        model = self.add(identifier, box).model.get_item_value_model()
        return lambda: values[model.as_int]

    def tick(self, identifier: str, text: str, value: bool, on_change: Callable[[bool], object]) -> None:
        with ui.HStack(height=18, spacing=GAP):
            model = self.add(identifier, ui.CheckBox(width=16)).model
            model.set_value(value)
            model.add_value_changed_fn(lambda changed: on_change(changed.as_bool))
            ui.Label(text)

    @contextmanager
    def clickable(self, identifier: str, action: Callable[[], object]) -> Iterator[None]:
        """A block of text that acts when clicked."""
        with ui.ZStack(height=0):
            backing = self.add(identifier, ui.Rectangle(name="row"))
            backing.set_mouse_released_fn(lambda x, y, button, modifiers: action() if button == 0 else None)
            with column(spacing=1):
                yield

    def add(self, identifier: str, widget: Any) -> Any:
        widget.identifier = identifier
        self[identifier] = widget
        return widget


class Section:
    """Part of the panel, rebuilt when one of the things that it shows is replaced. A title makes it collapsible."""

    def __init__(
        self, shows: Callable[[], Sequence[object]], build: Callable[[], None], title: str = "", collapsed: bool = False
    ) -> None:
        self._shows, self._build = shows, build
        self._shown: Sequence[object] | None = None
        self.frame = ui.CollapsableFrame(title, collapsed=collapsed, height=0) if title else ui.Frame(height=0)

    def refresh(self) -> None:
        """The section is hidden while the first thing that it shows is missing."""
        now = self._shows()
        if self._shown is None or not all(map(operator.is_, now, self._shown)):
            self._shown, self.frame.visible = now, bool(now[0])
            try:
                with self.frame, column():
                    if now[0]:
                        self._build()
            except Exception as error:  # it costs only this section
                with self.frame:
                    text(describe(error), "bad")


class Picture:
    """RGBA pixels that fill the panel's width."""

    def __init__(self, pixels: Array | None = None, aspect: float = 4 / 3) -> None:
        self._provider, self._pixels = ui.ByteImageProvider(), None
        self._aspect = aspect if pixels is None else pixels.shape[1] / pixels.shape[0]
        self.frame = ui.Frame(height=316 / self._aspect, raster_policy=ui.RasterPolicy.NEVER)
        with self.frame:
            ui.ImageWithProvider(self._provider, fill_policy=ui.IwpFillPolicy.IWP_PRESERVE_ASPECT_FIT)
        self.show(pixels)

    def show(self, pixels: Any) -> None:
        self.frame.visible = pixels is not None
        if pixels is not None and pixels is not self._pixels:
            self._provider.set_data_array(np.array(pixels, order="C"), [pixels.shape[1], pixels.shape[0]])
        self._pixels = pixels

    def fit(self) -> None:
        if self.frame.computed_width > 0:
            self.frame.height = ui.Pixel(round(self.frame.computed_width / self._aspect))


def column(spacing: int = GAP) -> Any:
    return ui.VStack(height=0, spacing=spacing)


def row() -> Any:
    return ui.HStack(height=0, spacing=GAP)


def text(content: str, tone: str = "", **options: Any) -> Any:
    return ui.Label(content, name=tone, word_wrap=True, height=0, **options)


def elided(content: str, tone: str = "", **options: Any) -> Any:
    return ui.Label(content, name=tone, elided_text=True, tooltip=content, **options)


@contextmanager
def card() -> Iterator[None]:
    with ui.ZStack(height=0):
        ui.Rectangle(name="card")
        with ui.VStack(height=0, name="inside", style={"VStack::inside": {"margin": 8}}, spacing=3):
            yield
