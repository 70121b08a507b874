"""Small building blocks on omni.ui."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import Any

import numpy as np
import omni.ui as ui
from PIL import Image

from ...core.errors import describe
from ...geometry.transforms import Array
from .style import GAP, ROW

_NO_BAR = ui.ScrollBarPolicy.SCROLLBAR_ALWAYS_OFF


class Controls(dict[str, Any]):
    """Makes the widgets that take input, and keeps them by identifier."""

    def button(self, identifier: str, text: str, action: Callable[[], object], **options: Any) -> Any:
        self[identifier] = ui.Button(text, identifier=identifier, clicked_fn=action, **{"height": ROW, **options})
        return self[identifier]

    def choice(
        self,
        identifier: str,
        labels: Mapping[str, str],
        chosen: str | None = None,
        on_change: Callable[[str], object] | None = None,
    ) -> Callable[[], str]:
        """A drop-down with a label for each value; the result reads the value that is chosen."""
        values = list(labels)
        box = ui.ComboBox(values.index(chosen) if chosen else 0, *labels.values(), height=ROW)
        model = self.add(identifier, box).model.get_item_value_model()
        if on_change:
            model.add_value_changed_fn(lambda changed: on_change(values[changed.as_int]))
        return lambda: values[model.as_int]

    def tick(self, identifier: str, text: str, value: bool, on_change: Callable[[bool], object]) -> None:
        with ui.HStack(height=18, spacing=GAP):
            model = self.add(identifier, ui.CheckBox(width=16)).model
            model.set_value(value)
            model.add_value_changed_fn(lambda changed: on_change(changed.as_bool))
            if text:
                elided(text)

    @contextmanager
    def clickable(self, identifier: str, action: Callable[[], object], is_current: bool = False) -> Iterator[None]:
        """A block of text that acts when clicked."""
        with ui.ZStack(height=0):
            backing = self.add(identifier, ui.Rectangle(name="current" if is_current else "row"))
            on_click(backing, lambda x, y: action())
            with column(spacing=1):
                yield

    def add(self, identifier: str, widget: Any) -> Any:
        widget.identifier = identifier
        self[identifier] = widget
        return widget

    def enable(self, is_enabled: bool, *identifiers: str) -> None:
        for identifier in identifiers:
            if identifier in self:
                self[identifier].enabled = is_enabled


class Section:
    """Part of the panel, rebuilt when one of the things that it shows is replaced. A title makes it collapsible."""

    def __init__(self, shows: Callable[[], Sequence[object]], build: Callable[[], None], title: str = "") -> None:
        self._shows = shows
        self._build = build
        self._shown: Sequence[object] | None = None
        self.frame = ui.CollapsableFrame(title, height=0) if title else ui.Frame(height=0)

    def refresh(self) -> None:
        """The section is hidden while the first thing that it shows is missing."""
        now = self._shows()
        if self._shown is None or not all(map(operator.is_, now, self._shown)):
            self._shown = now
            self.frame.visible = bool(now[0])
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
        self._provider = ui.ByteImageProvider()
        self._pixels = None
        self._aspect = aspect if pixels is None else pixels.shape[1] / pixels.shape[0]
        self.frame = ui.Frame(height=280 / self._aspect, raster_policy=ui.RasterPolicy.NEVER)
        with self.frame:
            self.image = ui.ImageWithProvider(self._provider, fill_policy=ui.IwpFillPolicy.IWP_PRESERVE_ASPECT_FIT)
        self.show(pixels)

    def show(self, pixels: Any) -> None:
        self.frame.visible = pixels is not None
        if pixels is not None and pixels is not self._pixels:
            self._provider.set_data_array(np.array(pixels, order="C"), [pixels.shape[1], pixels.shape[0]])
        self._pixels = pixels

    def fit(self) -> None:
        if self.frame.computed_width > 0:
            self.frame.height = ui.Pixel(round(self.frame.computed_width / self._aspect))


class LongList:
    """Rows of one height, of which only those in view exist."""

    def __init__(self, row_px: int, build_row: Callable[[int], None]) -> None:
        self._row_px = row_px
        self._build_row = build_row
        self._shown: Sequence[object] = ()
        self.in_view = range(0)
        self.scroll = ui.ScrollingFrame(horizontal_scrollbar_policy=_NO_BAR)
        with self.scroll, ui.VStack(height=0):
            self._above = ui.Spacer(height=0)
            self._rows = ui.Frame(height=0)
            self._below = ui.Spacer(height=0)

    def refresh(self, total: int, shows: Sequence[object]) -> None:
        """It is rebuilt when it scrolls, or when one of the things that it shows is replaced."""
        fitting = int(self.scroll.computed_height // self._row_px) + 2
        first = max(min(int(self.scroll.scroll_y // self._row_px), total - fitting), 0)
        in_view = range(first, min(first + fitting, total))
        if in_view == self.in_view and len(shows) == len(self._shown) and all(map(operator.is_, shows, self._shown)):
            return
        self.in_view = in_view
        self._shown = shows
        self._above.height = ui.Pixel(first * self._row_px)
        self._below.height = ui.Pixel((total - in_view.stop) * self._row_px)
        with self._rows, ui.VStack(height=0):
            for number in in_view:
                with ui.Frame(height=self._row_px):
                    self._build_row(number)

    def scroll_to(self, number: int) -> None:
        if number not in self.in_view[1:-2]:
            self.scroll.scroll_y = max(number - 1, 0) * self._row_px


class CappedText:
    """Text that scrolls once it is taller than it may be."""

    def __init__(self, most_px: int) -> None:
        self._most_px = most_px
        self.frame = ui.ScrollingFrame(height=0, horizontal_scrollbar_policy=_NO_BAR, name="clear")
        with self.frame, column():
            self.label = text("")

    def show(self, content: str, tone: str) -> None:
        self.frame.visible = bool(content)
        self.label.text = content
        self.label.name = tone
        self.frame.height = ui.Pixel(min(self.label.computed_height + 4, self._most_px))


def read_pixels(file: str, most_px: int) -> Array:
    with Image.open(file) as image:
        image.thumbnail((most_px, most_px))
        return np.array(image.convert("RGBA"))


def on_click(widget: Any, action: Callable[[float, float], object]) -> None:
    """`action` is given the place, in shares of the widget's sides. A press that is released elsewhere is no click."""

    def released(x: float, y: float, button: int, modifiers: int) -> None:
        across = (x - widget.screen_position_x) / (widget.computed_width or 1)
        down = (y - widget.screen_position_y) / (widget.computed_height or 1)
        if button == 0 and 0 <= across <= 1 and 0 <= down <= 1:
            action(across, down)

    widget.set_mouse_released_fn(released)


def column(spacing: int = GAP) -> Any:
    return ui.VStack(height=0, spacing=spacing)


def row() -> Any:
    return ui.HStack(height=0, spacing=GAP)


def text(content: str, tone: str = "", **options: Any) -> Any:
    return ui.Label(content, name=tone, word_wrap=True, height=0, **options)


def elided(content: str, tone: str = "", **options: Any) -> Any:
    return ui.Label(content, name=tone, elided_text=True, tooltip=content, **options)


@contextmanager
def page() -> Iterator[None]:
    """A column that scrolls, and that nothing in it can widen."""
    with ui.ScrollingFrame(horizontal_scrollbar_policy=_NO_BAR), column():
        yield


@contextmanager
def card() -> Iterator[None]:
    with ui.ZStack(height=0):
        ui.Rectangle(name="card")
        with ui.VStack(height=0, name="inside", style={"VStack::inside": {"margin": 6}}, spacing=3):
            yield
