"""Every colour and size of the panel, after Isaac Sim's dark theme. omni.ui packs colours as ABGR."""

from __future__ import annotations


def abgr(red: int, green: int, blue: int) -> int:
    return 0xFF000000 | blue << 16 | green << 8 | red


CARD_RGB = (35, 37, 38)
DIM_RGB = (158, 162, 166)
GOOD_RGB = (140, 205, 60)
WARN_RGB = (245, 168, 60)
WINDOW, FRAME, CARD, BUTTON = abgr(69, 69, 69), abgr(50, 52, 52), abgr(*CARD_RGB), abgr(41, 41, 41)
TEXT, DIM, GOOD, WARN = abgr(216, 216, 216), abgr(*DIM_RGB), abgr(*GOOD_RGB), abgr(*WARN_RGB)
BAD = abgr(255, 120, 110)
NOTE = abgr(111, 176, 255)
ACCENT = abgr(78, 122, 10)
HOVER = abgr(92, 92, 92)

WIDTH = 350
ROW = 24
GAP = 5
COLOURS = {"dim": DIM, "good": GOOD, "warn": WARN, "bad": BAD, "note": NOTE}  # by tone
TONES = {"pass": "good", "error": "bad", "warning": "warn", "warn": "warn", "info": "note"}  # of a chain or a finding

_FIELD = {"background_color": CARD, "color": TEXT, "border_radius": 3, "font_size": 14}
STYLE = {
    "ScrollingFrame": {"background_color": WINDOW, "secondary_color": HOVER, "scrollbar_size": 8},
    "ScrollingFrame::clear": {"background_color": 0},
    "Rectangle::window": {"background_color": WINDOW},
    "Label": {"color": TEXT, "font_size": 14},
    **{f"Label::{tone}": {"color": colour} for tone, colour in COLOURS.items()},
    "Rectangle::card": {"background_color": CARD, "border_radius": 4},
    "Button": {"background_color": BUTTON, "border_radius": 3, "margin": 0, "padding": 4},
    "Button:hovered": {"background_color": HOVER},
    "Button:checked": {"background_color": ACCENT},
    "Button.Label": {"color": TEXT, "font_size": 14},
    "Button.Label:disabled": {"color": abgr(110, 110, 110)},
    "Button::main": {"background_color": ACCENT},
    "Button::main:hovered": {"background_color": abgr(98, 152, 14)},
    "Button::main:disabled": {"background_color": BUTTON},
    "Button.Label::main": {"color": abgr(255, 255, 255), "font_size": 16},
    "Button::tab": {"background_color": FRAME},
    "Button::tab:checked": {"background_color": HOVER},
    "Button::cell": {"padding": 0},
    "Button.Label::cell": {"font_size": 8},
    "Rectangle::current": {"background_color": HOVER, "border_radius": 3},
    "Rectangle::row": {"background_color": 0, "border_radius": 3},
    "Rectangle::row:hovered": {"background_color": abgr(80, 80, 80)},
    "CollapsableFrame": {
        "background_color": FRAME,
        "secondary_color": FRAME,
        "color": TEXT,
        "border_radius": 4,
        "padding": 5,
    },
    "CollapsableFrame:hovered": {"secondary_color": abgr(58, 60, 60)},
    "Field": {**_FIELD, "border_width": 1, "border_color": WINDOW},
    "ComboBox": {**_FIELD, "secondary_color": BUTTON},
    "Slider": {**_FIELD, "secondary_color": HOVER},
    "Slider::scrub": {"color": 0},
    "ProgressBar": {"background_color": CARD, "color": ACCENT, "secondary_color": 0, "border_radius": 3},
    "CheckBox": {"background_color": DIM, "color": CARD, "border_radius": 2},
    "Tooltip": {"background_color": CARD, "color": TEXT},
}
