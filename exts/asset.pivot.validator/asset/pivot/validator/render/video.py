"""Frames to MP4s that browsers play."""

from __future__ import annotations

import os
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

from ..core.errors import CaptureError
from ..core.files import copy_file
from ..core.programs import NO_WINDOW
from ..geometry.transforms import Array
from .shots import STEPS_PER_SECOND, Shot

_TIME_LIMIT_S = 120
# Otherwise glibc asks the system for each frame's memory anew, which is a tenth of ffmpeg's time.
_KEEP_MEMORY = {"MALLOC_MMAP_THRESHOLD_": "30000000", "MALLOC_TRIM_THRESHOLD_": "300000000", "MALLOC_ARENA_MAX": "1"}
_CODEC = "-c:v libx264 -preset ultrafast -tune zerolatency -threads 1 -qp 21 -movflags +faststart"


class Clip(NamedTuple):
    shot: Shot
    frames: list[Array]


def write_videos(clips: Mapping[str, Clip]) -> None:
    """By path. ffmpeg outlives a worker that is killed, so it never writes in the user's folder."""
    with tempfile.TemporaryDirectory() as folder:
        encoded = [os.path.join(folder, f"{number}.mp4") for number in range(len(clips))]
        _encode(list(clips.values()), encoded)
        for file, path in zip(encoded, clips):
            copy_file(file, path)


def _encode(clips: Sequence[Clip], files: Sequence[str]) -> None:
    """One process for all, since starting it takes as long as encoding a clip."""
    height, width = clips[0].frames[0].shape[:2]
    source = f"-v error -y -filter_complex_threads 1 -f rawvideo -pix_fmt rgba -s {width}x{height} -i -"
    command = [_ffmpeg(), *source.split(), "-filter_complex", _cutting(clips)]
    for number, (clip, file) in enumerate(zip(clips, files)):
        command += ["-map", f"[out{number}]", "-r", _rate(clip), *_CODEC.split(), f"file:{file}"]
    try:
        process = subprocess.Popen(
            command,
            stdin=subprocess.PIPE,
            stderr=subprocess.PIPE,
            env=_KEEP_MEMORY | os.environ,
            creationflags=NO_WINDOW,
        )
    except OSError as error:
        raise CaptureError(f"ffmpeg did not start: {error.strerror}.") from error
    assert process.stdin
    with suppress(OSError):  # ffmpeg has quit, and says why below
        for frame in (frame for clip in clips for frame in clip.frames):
            process.stdin.write(frame.data)
    try:
        complaint = process.communicate(timeout=_TIME_LIMIT_S)[1].decode(errors="replace").strip()
    except subprocess.TimeoutExpired as error:
        process.kill()
        raise CaptureError(f"ffmpeg did not finish in {_TIME_LIMIT_S} s.") from error
    if process.returncode or not all(os.path.exists(file) and os.path.getsize(file) for file in files):
        folder = os.path.join(os.path.dirname(files[0]), "")
        raise CaptureError(f"ffmpeg failed: {complaint.replace(folder, '')[-300:] or 'no output'}.")


def _cutting(clips: Sequence[Clip]) -> str:
    """The filter graph that cuts the stream into its clips. A swing is played back again, without its end frames."""
    outputs = "".join(f"[in{number}]" for number in range(len(clips)))
    graph = [f"sws_flags=fast_bilinear;[0]format=yuv420p,split={len(clips)}{outputs}"]
    start = 0
    for number, clip in enumerate(clips):
        total = len(clip.frames)
        chain = f"[in{number}]trim=start_frame={start}:end_frame={start + total}"
        if clip.shot.swings and total > 2:
            chain += f",split[there{number}][turn{number}];"
            chain += f"[turn{number}]reverse,trim=start_frame=1:end_frame={total - 1}[back{number}];"
            chain += f"[there{number}][back{number}]concat"
        graph.append(f"{chain},settb=1/({_rate(clip)}),setpts=N[out{number}]")
        start += total
    return ";".join(graph)


def _rate(clip: Clip) -> str:
    return f"{STEPS_PER_SECOND}/{clip.shot.capture_every}"


def _ffmpeg() -> str:
    try:
        import imageio_ffmpeg

        return imageio_ffmpeg.get_ffmpeg_exe()
    except (ImportError, RuntimeError) as error:
        raise CaptureError("ffmpeg was not found. Install imageio-ffmpeg, or set IMAGEIO_FFMPEG_EXE.") from error
