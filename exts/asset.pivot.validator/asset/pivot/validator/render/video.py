"""Frames to an MP4 that browsers play."""

from __future__ import annotations

import subprocess
from collections.abc import Sequence
from contextlib import suppress

from ..core.errors import CaptureError
from ..core.files import PathLike, replacing
from ..geometry.transforms import Array

_TIME_LIMIT_S = 120


def write_video(path: PathLike, frames: Sequence[Array], duration_s: float) -> None:
    height, width = frames[0].shape[:2]
    source = f"-f rawvideo -pix_fmt rgba -s {width}x{height} -r {len(frames) / duration_s:.4f} -i -"
    codec = "-c:v libx264 -preset superfast -crf 21 -pix_fmt yuv420p -sws_flags fast_bilinear -movflags +faststart"
    with replacing(path) as temporary:
        command = [_ffmpeg(), "-v", "error", "-y", *source.split(), *codec.split(), f"file:{temporary}"]
        hidden = getattr(subprocess, "CREATE_NO_WINDOW", 0)
        try:
            process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, creationflags=hidden)
        except OSError as error:
            raise CaptureError(f"ffmpeg ({command[0]}) did not start: {error.strerror}.") from error
        assert process.stdin
        with suppress(OSError):  # ffmpeg has quit, and says why below
            for frame in frames:
                process.stdin.write(frame.data)
        try:
            complaint = process.communicate(timeout=_TIME_LIMIT_S)[1]
        except subprocess.TimeoutExpired as error:
            process.kill()
            raise CaptureError(f"ffmpeg did not finish in {_TIME_LIMIT_S} s.") from error
        if process.returncode or not temporary.stat().st_size:
            raise CaptureError(f"ffmpeg failed: {complaint.decode(errors='replace').strip()[-300:] or 'no output'}.")


def _ffmpeg() -> str:
    try:
        import imageio_ffmpeg

        return imageio_ffmpeg.get_ffmpeg_exe()
    except (ImportError, RuntimeError) as error:
        raise CaptureError("ffmpeg was not found. Install imageio-ffmpeg, or set IMAGEIO_FFMPEG_EXE.") from error
