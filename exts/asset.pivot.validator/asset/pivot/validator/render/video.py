"""Frames to an MP4 that browsers play."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Sequence
from contextlib import suppress

from ..core.errors import CaptureError
from ..core.files import PathLike, copy_file
from ..geometry.transforms import Array

_TIME_LIMIT_S = 120


def write_video(path: PathLike, frames: Sequence[Array], duration_s: float) -> None:
    """ffmpeg outlives a worker that is killed, so it never writes in the user's folder."""
    with tempfile.TemporaryDirectory() as folder:
        encoded = os.path.join(folder, "video.mp4")
        _encode(frames, duration_s, encoded)
        copy_file(encoded, path)


def _encode(frames: Sequence[Array], duration_s: float, path: str) -> None:
    height, width = frames[0].shape[:2]
    source = f"-f rawvideo -pix_fmt rgba -s {width}x{height} -r {len(frames) / duration_s:.4f} -i -"
    codec = "-c:v libx264 -preset superfast -crf 21 -pix_fmt yuv420p -sws_flags fast_bilinear -movflags +faststart"
    command = [_ffmpeg(), "-v", "error", "-y", *source.split(), *codec.split(), f"file:{path}"]
    hidden = getattr(subprocess, "CREATE_NO_WINDOW", 0)
    try:
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stderr=subprocess.PIPE, creationflags=hidden)
    except OSError as error:
        raise CaptureError(f"ffmpeg did not start: {error.strerror}.") from error
    assert process.stdin
    with suppress(OSError):  # ffmpeg has quit, and says why below
        for frame in frames:
            process.stdin.write(frame.data)
    try:
        complaint = process.communicate(timeout=_TIME_LIMIT_S)[1].decode(errors="replace").strip()
    except subprocess.TimeoutExpired as error:
        process.kill()
        raise CaptureError(f"ffmpeg did not finish in {_TIME_LIMIT_S} s.") from error
    if process.returncode or not (os.path.exists(path) and os.path.getsize(path)):
        raise CaptureError(f"ffmpeg failed: {complaint.replace(path, 'the video')[-300:] or 'no output'}.")


def _ffmpeg() -> str:
    try:
        import imageio_ffmpeg

        return imageio_ffmpeg.get_ffmpeg_exe()
    except (ImportError, RuntimeError) as error:
        raise CaptureError("ffmpeg was not found. Install imageio-ffmpeg, or set IMAGEIO_FFMPEG_EXE.") from error
