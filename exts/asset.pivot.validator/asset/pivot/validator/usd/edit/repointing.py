"""Making a copy of a layer name the same files from another place."""

from __future__ import annotations

import os
import posixpath
import re
from collections.abc import Callable
from functools import cache

from pxr import Sdf

from ...core.errors import OutputError
from ...core.files import PathLike, is_address
from ...core.paths import portable_path
from ..read.asset_paths import (
    Rename,
    anchored,
    evaluated,
    is_expression,
    may_name_files,
    outer_file,
    rename_asset_paths,
)
from ..read.marks import unmarked

_STRING_LITERAL = re.compile(r"""(["'])(.*?)\1""")
_PROBE = "pivot-validator-probe"

# From a layer and a path as authored in it, to what its copy should say instead.
Repoint = Callable[[Sdf.Layer, str], str]


def repoint(copy: Sdf.Layer, source: Sdf.Layer, new_path: Repoint) -> None:
    """Expressions stay expressions, and addresses stay as they are."""

    def plain(path: str) -> str:
        is_file = path and not is_address(path) and not Sdf.Layer.IsAnonymousLayerIdentifier(path)
        return new_path(source, path) if is_file else path

    @cache
    def renamed(marked_path: str) -> str:
        path = unmarked(marked_path)
        return _repointed_expression(path, source, plain) if is_expression(path) else plain(path)

    if may_name_files(source):
        rename_asset_paths(copy, renamed)


def unchanged(layer: Sdf.Layer, path: str) -> str:
    return path


def seen_from(out: PathLike, may_be_absolute: bool) -> Repoint:
    """For a copy at `out` that uses the source's files where they are. Absolute and search paths need no change."""

    def new_path(layer: Sdf.Layer, path: str) -> str:
        found = anchored(layer, path)
        if os.path.isabs(path) or not os.path.isabs(found):
            return path
        file = outer_file(found)
        try:
            return portable_path(file, out) + found[len(file) :]
        except OutputError:
            if may_be_absolute:
                return found
            raise

    return new_path


def _repointed_expression(expression: str, source: Sdf.Layer, plain: Rename) -> str:
    """The way from the new place to the old goes in front of each relative path that the expression can give."""
    value = evaluated(expression, source)
    wanted = plain(value)
    if value and posixpath.normpath(wanted) == posixpath.normpath(value):
        return expression
    way_back = plain(f"./{_PROBE}").removesuffix(_PROBE)
    body = expression.strip("`").strip()
    if re.fullmatch(r"\$\{\w+\}", body):
        body = f'"{body}"'
    is_one_literal = bool(value) and _STRING_LITERAL.fullmatch(body) is not None

    def prefixed(literal: re.Match[str]) -> str:
        quote, text = literal.groups()
        is_path = is_one_literal or text.startswith(("./", "../"))
        return f"{quote}{way_back}{text.removeprefix('./')}{quote}" if is_path else literal[0]

    result = f"`{_STRING_LITERAL.sub(prefixed, body)}`"
    if value and posixpath.normpath(evaluated(result, source)) != posixpath.normpath(wanted):
        raise OutputError(f"the path {expression} cannot be made to work from another folder. Write beside the file.")
    return result
