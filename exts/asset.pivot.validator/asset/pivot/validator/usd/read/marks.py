"""Marks that make OpenUSD take a file for another layer than the one that it already holds."""

from __future__ import annotations

import itertools
import re

_MARK = re.compile(r":SDF_FORMAT_ARGS:pivotValidator=\d+")
_numbers = itertools.count()


def new_mark() -> str:
    """To append to a path. It is a file format argument that no format reads."""
    return f":SDF_FORMAT_ARGS:pivotValidator={next(_numbers)}"


def unmarked(text: str) -> str:
    return _MARK.sub("", text)
