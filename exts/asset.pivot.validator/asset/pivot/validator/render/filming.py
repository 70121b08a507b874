"""From any renderer's frames to checked, captioned videos and the report that names them."""

from __future__ import annotations

import os
from collections.abc import Awaitable, Callable, Iterator, Sequence
from dataclasses import replace

from PIL import Image

from ..core.errors import CaptureError, PivotError, describe
from ..core.files import PathLike
from ..geometry.assembly import Assembly
from ..geometry.transforms import Array
from ..model.asset_report import AssetReport, Reason, Status
from ..model.findings import Code
from .captions import captioned
from .frame_faults import capture_fault, is_blank, shows_asset
from .shots import Shot
from .video import Clip, write_videos

_TAKES = 3

Render = Callable[[Shot], Awaitable[Sequence[Array]]]  # the frames of a shot, from any renderer


class Filming:
    """The caller renders each shot that `takes` asks for, and hands the frames to `submit`."""

    def __init__(self, geometry: Assembly, report: AssetReport, shots: Sequence[Shot]) -> None:
        self.geometry = geometry
        self.report = report
        self.shots = shots
        self.clips: dict[str, Clip] = {}
        self.inset: Image.Image | None = None
        self._fault: str | None = None
        self._is_renderer_trusted = True

    @property
    def share_done(self) -> float:
        return len(self.clips) / len(self.shots)

    def takes(self, is_trusted: bool = True) -> Iterator[Shot]:
        """Each shot that is not yet filmed, again while its frames are bad.

        Only our own renderer is trusted to show that there is nothing to see. From any other that is a glitch.
        """
        self._is_renderer_trusted = is_trusted
        for shot in self.shots:
            for _ in range(_TAKES):
                if shot.name not in self.clips:
                    yield shot
            if shot.name not in self.clips:
                raise CaptureError(f"{self._fault}, {_TAKES} times running.")

    def submit(self, shot: Shot, frames: Sequence[Array]) -> None:
        self._fault = capture_fault(frames, shot, self.geometry)
        if not self._is_renderer_trusted:
            if not (any(map(is_blank, frames)) or all(map(shows_asset, frames))):
                self._fault = "the renderer returned frames without the asset"
        elif shot.name == "tilt" and not (is_blank(frames[0]) or shows_asset(frames[0])):
            message = "The first rendered frame shows none of the asset, so its pivot could not be watched."
            self.report = replace(self.report, status=Status.SKIPPED, reason=Reason.NOT_VISIBLE, message=message)
        if not self._fault or self.report.reason == Reason.NOT_VISIBLE:
            self.clips[shot.name] = Clip(shot, captioned(frames, shot, self.report, self.inset))

    def note_fallback(self, error: Exception) -> None:
        finding = Code.CPU_VIDEO.at(None, f"Filmed with the CPU renderer, because {describe(error)}")
        if finding not in self.report.findings:
            self.report = replace(self.report, findings=(*self.report.findings, finding))

    def give_up(self, error: Exception) -> None:
        """Keep the score, and say why there is no video."""
        self.report = self.report.with_no_video(describe(error))

    def save(self, out: PathLike, folder: str) -> AssetReport:
        """Write what was filmed under out/folder, and return the report with paths relative to `out`."""
        paths = {name: f"{folder}/{name}.mp4" for name in self.clips}
        try:
            if paths:
                write_videos({os.path.join(out, paths[name]): clip for name, clip in self.clips.items()})
        except PivotError as error:
            paths = {}
            self.give_up(error)
        report = self.report
        return replace(
            report,
            videos={name: paths.get(name, path) for name, path in report.videos.items()},
            origin=report.origin._replace(video=paths.get("axis", report.origin.video)),
            chain=report.chain._replace(video=paths.get("link", report.chain.video)),
        )
