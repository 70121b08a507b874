"""Where each file goes when assets are copied with all that they use."""

from __future__ import annotations

import os
import posixpath
from collections.abc import Iterable
from typing import NamedTuple

from ..core.paths import is_within

EXTERNAL_FOLDER = "_external"  # for files from outside the folder that is copied
UNMOVED_FOLDER = "_unmoved"  # for the originals of fixed files that other files place


class Gathering(NamedTuple):
    """Files keep their place below `base`. Names are relative to the copy's top, with forward slashes."""

    base: str
    external_folders: tuple[str, ...]
    unmoved: frozenset[str] = frozenset()

    @classmethod
    def of(cls, base: str, files: Iterable[str], unmoved: Iterable[str] = ()) -> Gathering:
        folders = {os.path.dirname(file) for file in files if not is_within(file, base)}
        tops = [folder for folder in folders if not any(is_within(folder, other) for other in folders)]
        return cls(base, tuple(sorted(tops)), frozenset(unmoved))

    def name_of(self, file: str) -> str | None:
        """None for a file that is neither below the base nor beside any that is copied."""
        if is_within(file, self.base):
            return os.path.relpath(file, self.base).replace(os.sep, "/")
        for number, folder in enumerate(self.external_folders):
            if is_within(file, folder):
                return posixpath.join(EXTERNAL_FOLDER, str(number), os.path.relpath(file, folder).replace(os.sep, "/"))
        return None

    def name_when_placed(self, file: str) -> str | None:
        """What a sublayer, a reference or a payload should name, so that its user stays as it is."""
        name = self.name_of(file)
        return posixpath.join(UNMOVED_FOLDER, name) if name and file in self.unmoved else name
