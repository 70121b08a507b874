"""Names of files, for layers and for reports. Neither gets an absolute path that the user did not give."""

from __future__ import annotations

import os
import re
from pathlib import Path

from .errors import OutputError
from .files import PathLike


def is_within(path: str, folder: str) -> bool:
    """Both are absolute."""
    return path.startswith(os.path.join(folder, ""))


def relative_to(asset_path: PathLike, layer_path: PathLike) -> str:
    """How a layer should name a file, so that the two can be moved together. Absolute for an unsaved layer."""
    path = os.path.abspath(asset_path)
    if layer_path:
        path = _from_folder(path, os.path.dirname(os.path.abspath(layer_path)))
        if not os.path.isabs(path) and not path.startswith(".." + os.sep):
            path = os.path.join(".", path)
    return path.replace(os.sep, "/")


def portable_path(asset_path: str, layer_path: PathLike) -> str:
    """Like `relative_to`, for a layer that must work both by the name given and at its real place.

    OpenUSD takes ".." off the name that it was given, so the two differ when a folder on the way is a link.
    """
    folder = os.path.dirname(os.path.abspath(layer_path))
    real_folder = os.path.dirname(os.path.realpath(layer_path))
    real_file = os.path.realpath(asset_path)
    for path in (relative_to(asset_path, layer_path), relative_to(real_file, os.path.realpath(layer_path))):
        reached = {os.path.realpath(os.path.normpath(os.path.join(start, path))) for start in (folder, real_folder)}
        if reached == {real_file}:
            return path
    real_name = shown_like(os.path.realpath(layer_path), layer_path)
    raise OutputError(
        f"Cannot write {layer_path}: it is reached through a link, so no relative path finds "
        f"{os.path.basename(asset_path)} both from there and from its real place. Write to {real_name} instead."
    )


def best_relative_path(asset_path: str, layer_path: PathLike) -> str:
    """For a stage that is only looked at: where no path is portable, one that works by the name given."""
    try:
        return portable_path(asset_path, layer_path)
    except OutputError:
        return relative_to(asset_path, layer_path)


def shown_like(file: str, given: PathLike) -> str:
    """A file's name for a report: from the working folder, unless the user's own path was absolute."""
    if os.path.isabs(given) or not os.path.isabs(file):
        return file
    return _from_folder(file, os.getcwd())


def with_paths_like(text: str, given: PathLike) -> str:
    """Text from OpenUSD or the system, with the absolute paths in it as `shown_like` gives them."""
    if os.path.isabs(given) or "/" not in text.replace(os.sep, "/"):
        return text
    working = Path.cwd()
    folders = {working, *working.parents, *Path(os.path.abspath(given)).parents}
    names = {name for folder in folders if folder != folder.parent for name in (str(folder), folder.as_posix())}
    longest_first = sorted(names, key=len, reverse=True)
    pattern = rf"(?<![\w./:<-])({'|'.join(map(re.escape, longest_first))})[/\\]"

    def relative(match: re.Match[str]) -> str:
        folder = _from_folder(match[1], str(working))
        return "" if folder == "." else folder + "/"

    return re.sub(pattern, relative, text) if names else text


def _from_folder(path: str, folder: str) -> str:
    if is_within(path, folder):
        return path[len(os.path.join(folder, "")) :]
    is_same_drive = os.path.splitdrive(path)[0].lower() == os.path.splitdrive(folder)[0].lower()
    return os.path.relpath(path, folder) if is_same_drive else path
