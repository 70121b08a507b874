"""Plays the sweeps: captured frames in the panel and, where the host has one, smooth motion in the viewport."""

from __future__ import annotations

from functools import partial

import omni.ui as ui

from ...render.shots import STEPS_PER_SECOND, Shot
from ..state.session import Session
from .widgets import Controls, Picture, row

_NEXT = {"tilt": "spin", "spin": "tilt"}


class Player:
    def __init__(self, session: Session, controls: Controls) -> None:
        self._session = session
        self._controls = controls
        self.name = "tilt"
        self.step = 0.0
        self.is_playing = True
        self._direction = 1
        self._takes_turns = True  # tilt and spin alternate until the user picks one
        self.picture: Picture | None = None
        self._is_moving_slider = False

    def build(self) -> None:
        session, controls = self._session, self._controls
        self.name = "tilt"
        self.step = 0.0
        self.is_playing = True
        self._takes_turns = True
        if session.shots[-1].name == "link":
            self._choose("link")
        self.picture = Picture()
        with row():
            for shot in session.shots:
                controls.button(f"shot:{shot.name}", shot.title[:8], partial(self._choose, shot.name))
            controls.button("mp4", "MP4", self._open_video, width=48, tooltip="Open this sweep's video")
        with row():
            controls.button("play", "Pause", self._toggle, width=56)
            slider = controls.add("scrub", ui.FloatSlider(min=0, max=1, height=22, name="scrub"))
            slider.model.add_value_changed_fn(self._scrub)

    def update(self, elapsed_s: float) -> None:
        session, controls = self._session, self._controls
        shot = self._shot()
        if shot is None or self.picture is None or session.result is None:
            return
        clip, steps = session.clips.get(shot.name), len(shot.angles_deg)
        if self.is_playing and (clip or session.host.is_previewing):
            self.step += elapsed_s * STEPS_PER_SECOND * self._direction
            if shot.swings and self.step >= steps - 1:
                self.step = steps - 1.0
                self._direction = -1
            elif not 0 <= self.step < steps:
                self.step = 0.0
                self._direction = 1
                self.name = _NEXT[self.name] if self._takes_turns else self.name
                return
        self.picture.show(clip.frames[int(self.step) // shot.capture_every] if clip else None)
        self.picture.fit()
        session.host.show_pose(shot, self.step)
        self._is_moving_slider = True
        controls["scrub"].model.set_value(min(self.step / (steps - 1), 1.0))
        self._is_moving_slider = False
        controls["play"].text = "Pause" if self.is_playing else "Play"
        controls["mp4"].enabled = session.video_path(shot.name) is not None
        for other in session.shots:
            controls[f"shot:{other.name}"].checked = other is shot

    def _shot(self) -> Shot | None:
        return next((shot for shot in self._session.shots if shot.name == self.name), None)

    def _choose(self, name: str) -> None:
        self.name = name
        self.step = 0.0
        self._direction = 1
        self._takes_turns = False

    def _toggle(self) -> None:
        self.is_playing = not self.is_playing

    def _scrub(self, model: ui.AbstractValueModel) -> None:
        shot = self._shot()
        if shot and not self._is_moving_slider:
            self.step = min(max(model.as_float, 0.0), 1.0) * (len(shot.angles_deg) - 1)
            self.is_playing = False

    def _open_video(self) -> None:
        self._session.show_video(self.name)
