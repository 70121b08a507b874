"""Place Pivot: every way to say where the pivot goes, and how the asset is turned."""

from __future__ import annotations

from functools import partial
from typing import Any

import numpy as np
import omni.ui as ui

from ...core.errors import SettingsError
from ...core.phrases import length, plain_number
from ...geometry.picking import Snap
from ...geometry.transforms import unit
from ...model.measures import as_point
from ...model.reshape import Reshape, Turn
from ..state import editing
from ..state.draft import PICTURE_PX, Draft, Outlook
from ..state.placing import Placing
from .style import ROW
from .tab import Shell, Tab
from .widgets import Picture, column, elided, on_click, row, text

_LEVELS = ("bottom", "", "top")
_DEPTHS = ("back", "", "front")
_SIDES = ("left", "", "right")
_CELL_PX = 17
_LABEL_PX = 44
_ORBIT_DEG = 45
_DRAG_STEPS = 200  # across the asset


class PivotForm(Tab):
    def __init__(self, shell: Shell, placing: Placing) -> None:
        super().__init__(shell)
        self._placing = placing
        self._picture: Picture | None = None
        self._shown: Outlook | None = None
        self._targets: dict[str, str] = {}  # by button
        self._is_filling = False

    @property
    def _draft(self) -> Draft:
        assert self._placing.draft
        return self._placing.draft

    def build(self) -> None:
        self._shown = None
        self._targets = {}
        self._build_picture()

        self._build_places()
        self._build_fields()
        self._build_reshaping()

    def build_apply_bar(self) -> None:
        """It stays in view while the form scrolls."""
        with row():
            self.controls.add("outlook", elided("", "dim"))
            self.controls.button("reset", "Reset", self._reset, width=50)
            self.action("apply", "Apply", self._apply, name="main", width=64)

    def refresh(self) -> None:
        draft = self._placing.draft if self._placing.is_open else None
        if draft is None or self._picture is None:
            return
        controls, choice = self.controls, draft.choice
        self._picture.fit()
        for identifier, target in self._targets.items():
            controls[identifier].checked = target == choice.target
        controls["below"].checked = choice.is_from_below
        if "pick" in controls:
            controls["pick"].checked = self._placing.picks_in_viewport
        if draft.outlook is not self._shown and draft.outlook and draft.outlook.choice == choice:
            self._fill(draft.outlook)

    def _build_picture(self) -> None:
        controls, draft = self.controls, self._draft
        self._picture = Picture(aspect=PICTURE_PX[0] / PICTURE_PX[1])
        on_click(controls.add("picture", self._picture.image), self._pick)
        with row():
            labels = {snap.value: f"Click a {snap}" for snap in Snap}
            controls.choice("snap", labels, draft.snap, lambda value: setattr(draft, "snap", Snap(value)))
            for identifier, sign, degrees in (("orbit_left", "<", -_ORBIT_DEG), ("orbit_right", ">", _ORBIT_DEG)):
                controls.button(
                    identifier, sign, partial(self._orbit, degrees, False), width=22, tooltip="Look from the side"
                )
            controls.button("below", "Below", partial(self._orbit, 0, True), width=48, tooltip="Look from below")
        if not self.session.host.owns_stage:
            controls.button("pick", "Pick in the Viewport", self._toggle_picking)

    def _build_places(self) -> None:
        draft = self._draft
        with row():
            for name, _, distance_m in draft.result.report.origin.candidates[:3]:
                label = name.replace("bottom-", "") if len(name) > 12 else name
                self._target_button(f"candidate:{name}", label, name, tooltip=f"{name}, {length(distance_m)} away")
        with row():
            for level in _LEVELS:
                with column(spacing=2):
                    ui.Label(level or "middle", name="dim", alignment=ui.Alignment.CENTER, height=0)
                    for depth in _DEPTHS:
                        with ui.HStack(height=0, spacing=2):
                            for side in _SIDES:
                                name = "-".join(filter(None, (level, depth, side))) or "center"
                                name = "base" if name == "bottom" else name
                                self._target_button(
                                    f"box:{name}", " ", name, height=_CELL_PX, name="cell", tooltip=name
                                )
        with row():
            labels = {"": "A joint, the centre of mass...", **{label: label for label in draft.anchors}}
            self.controls.choice("anchor", labels, on_change=self._take_anchor)
        with row():
            tip = "The path of a prim. Leave it empty for the selected prim."
            path = self.controls.add("other_prim", ui.StringField(height=ROW, tooltip=tip)).model
            self.action(
                "take_origin", "Prim's Origin", lambda: self._placing.take_origin(path.as_string), width=96, tooltip=tip
            )

    def _build_fields(self) -> None:
        draft = self._draft
        assert draft.result.report.bounds_m
        step = max(draft.result.report.bounds_m.size) * np.abs(draft.to_stage_units).max() / _DRAG_STEPS
        with row():
            for axis in "XYZ":
                ui.Label(axis, name="dim", width=8)
                field = ui.FloatDrag(
                    step=float(step), precision=4, height=ROW, tooltip="From the present pivot, in stage units"
                )
                self.controls.add(f"at:{axis}", field).model.add_value_changed_fn(self._take_fields)

    def _build_reshaping(self) -> None:
        controls = self.controls
        with row():
            ui.Label("Turn", name="dim", width=_LABEL_PX)
            for number, axis in enumerate("XYZ"):
                for sign, degrees in (("+", 90), ("-", -90)):
                    turn = partial(self._turn, number, degrees)
                    controls.button(
                        f"turn:{axis}{sign}", f"{axis}{sign}", turn, tooltip=f"{degrees}° about the stage's {axis}"
                    )
        with row():
            ui.Label("Scale", name="dim", width=_LABEL_PX)
            controls.add("scale", ui.StringField(height=20, width=64)).model.add_end_edit_fn(self._take_scale)
            controls.tick("normalize", "Normalize", False, self._take_normalize)
        text("Normalize writes the file Z up, in metres, with a plain root.", "dim")

    def _fill(self, outlook: Outlook) -> None:
        controls, draft = self.controls, self._draft
        assert self._picture
        self._shown = outlook
        self._picture.show(outlook.pixels)
        controls["outlook"].text = f"Score {draft.result.report.score:.2f} -> {outlook.score:.2f}"
        self._is_filling = True
        for axis, value in zip("XYZ", outlook.point_m @ draft.to_stage_units):
            controls[f"at:{axis}"].model.set_value(float(value) + 0.0)
        controls["scale"].model.set_value(plain_number(outlook.choice.reshape.scale, 6))
        controls["normalize"].model.set_value(outlook.choice.reshape.normalize)
        self._is_filling = False

    def _target_button(self, identifier: str, label: str, target: str, **options: Any) -> None:
        self._targets[identifier] = target
        self.controls.button(identifier, label, partial(self._draft.choose, target), **options)

    async def _apply(self) -> None:
        await editing.fix(self.session, self._draft.target, self._draft.choice.reshape)

    def _reset(self) -> None:
        self._draft.choice = self._draft.first_choice

    def _pick(self, across: float, down: float) -> None:
        if sight := self._draft.sight_in_picture(across, down):
            self.session.start(self._placing.pick(sight))

    def _toggle_picking(self) -> None:
        self._placing.picks_in_viewport = not self._placing.picks_in_viewport

    def _orbit(self, degrees: float, flips: bool) -> None:
        choice = self._draft.choice
        self._draft.choice = choice._replace(
            heading_deg=choice.heading_deg + degrees, is_from_below=choice.is_from_below != flips
        )

    def _take_anchor(self, label: str) -> None:
        if label:
            self.session.start(self._placing.take_anchor(label))

    def _take_fields(self, _: object) -> None:
        if not self._is_filling:
            values = [self.controls[f"at:{axis}"].model.as_float for axis in "XYZ"]
            if np.isfinite(values).all():
                self._draft.choose(as_point(values @ np.linalg.inv(self._draft.to_stage_units)))

    def _turn(self, stage_axis: int, degrees: float) -> None:
        axis = unit(np.linalg.inv(self._draft.to_stage_units)[stage_axis])
        number = int(np.abs(axis).argmax())
        turn = Turn("xyz"[number], degrees * round(axis[number]))
        self._draft.reshape(self._draft.choice.reshape.then(Reshape(turns=(turn,))))

    def _take_scale(self, model: Any) -> None:
        try:
            scale = Reshape.parse(scale=float(model.as_string.replace(",", "."))).scale
        except (ValueError, SettingsError):
            self.session.say(f"A scale is a number above zero, not {model.as_string!r}.", is_bad=True)
            self._shown = None
        else:
            self._draft.reshape(self._draft.choice.reshape._replace(scale=scale))

    def _take_normalize(self, is_ticked: bool) -> None:
        if not self._is_filling:
            self._draft.reshape(self._draft.choice.reshape._replace(normalize=is_ticked))
