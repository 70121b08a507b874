"""Putting a report on disk."""

from __future__ import annotations

import os
import shutil

from ..core.files import PathLike, copy_file, is_usd
from ..core.outputs import OutputGuard
from ..model.library_report import LibraryReport
from .html import to_html
from .json_file import Report, to_json


def report_files(out: PathLike, stem: str) -> list[str]:
    """The JSON and the page."""
    return [os.path.join(out, f"{stem}.json"), os.path.join(out, f"{stem}.html")]


def write_report(report: Report, out: PathLike, stem: str, guard: OutputGuard) -> None:
    json_path, page_path = report_files(out, stem)
    guard.write_report(json_path, to_json(report))
    guard.write_report(page_path, to_html(report, out))


def write_interim_page(report: LibraryReport, out: PathLike, guard: OutputGuard) -> None:
    """For use while the videos are still being made."""
    guard.write_report(report_files(out, "report")[1], to_html(report, out, is_running=True))


def write_export(report: Report, path: PathLike, media: PathLike | None, guard: OutputGuard) -> None:
    """Write the JSON at `path`. If its videos and pictures are in another folder, `media`, copy them along."""
    guard.check_report(path)
    folder = os.path.dirname(path)
    if media and os.path.realpath(media) != os.path.realpath(folder):
        for file in report.media:
            source = os.path.join(media, file)
            copy = os.path.join(folder, file)
            if is_usd(file):
                with guard.writing_usd(copy) as replacement:
                    shutil.copyfile(source, replacement.temporary)
            else:
                guard.check_report(copy)
                copy_file(source, copy)
    guard.write_report(path, to_json(report))
