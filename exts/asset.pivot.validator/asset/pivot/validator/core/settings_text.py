"""Changing the decisions in a settings file, with its comments and its other settings left as they are."""

from __future__ import annotations

import os
import re
from collections.abc import Collection, Mapping, Sequence
from typing import Any, NamedTuple

from .decisions import TABLES
from .errors import SettingsError
from .files import write_text
from .settings import Settings

Entries = Mapping[str, Mapping[str, Any]]  # by table and key; None removes an entry

_MARK = re.compile(r'"pivot-validator-entry-(\d+)"')
_HEADER = re.compile(rf"""\s*\[\s*["']?({"|".join(TABLES)})["']?\s*\]""")


class Line(NamedTuple):
    """The page's script edits these too."""

    text: str
    table: str | None = None  # for an entry, or for the header of its table
    key: str | None = None


def lines_of(settings: Settings, without: Collection[str] = ()) -> list[Line]:
    """Of the file that they came from, with every table of decisions. `without` names settings to leave out."""
    if settings.file is None:
        defaults = Settings().to_dict()
        changed = {key: value for key, value in settings.to_dict().items() if value != defaults[key]}
        if not changed:
            return [line for name in TABLES for line in (Line(""), Line(f"[{name}]", name))][1:]
    import tomlkit

    document = _read(settings.file) if settings.file else tomlkit.parse(tomlkit.dumps(changed))
    for name in without:
        document.pop(name, None)
    entries = []
    for name in TABLES:
        table = _as_plain_table(document, name)
        for key in list(table):
            entries.append(Line(table.item(key).as_string(), name, key))
            table[key] = f"pivot-validator-entry-{len(entries) - 1}"  # a value may span lines, and this does not
    lines = []
    for text in tomlkit.dumps(document).replace("\r\n", "\n").rstrip("\n").split("\n"):
        if mark := _MARK.search(text):
            entry = entries[int(mark[1])]
            lines.append(entry._replace(text=text.replace(mark[0], entry.text)))
        else:
            lines.append(Line(text, header[1] if (header := _HEADER.match(text)) else None))
    return lines


def with_entries(lines: Sequence[Line], entries: Entries) -> str:
    """New entries go to the top of their table, since the first pattern that matches decides."""
    import tomlkit

    texts = []
    for text, table, key in lines:
        changes = entries.get(table or "", {})
        if key not in changes:
            texts.append(text)
        if table and key is None:
            kept = {key: value for key, value in changes.items() if value is not None}
            texts += [
                f"{tomlkit.string(key).as_string()} = {_inline(value).as_string()}" for key, value in kept.items()
            ]
    return "\n".join(texts) + "\n"


def record_entries(path: str, entries: Entries) -> None:
    """In the settings file at `path`, which need not exist yet."""
    settings = Settings.load(path) if os.path.exists(path) else Settings()
    write_text(path, with_entries(lines_of(settings), entries))


def _read(path: str) -> Any:
    import tomlkit

    try:
        with open(path, encoding="utf-8-sig") as file:
            return tomlkit.load(file)
    except (OSError, ValueError, tomlkit.exceptions.TOMLKitError) as error:
        raise SettingsError(f"{path}: {error}") from error


def _as_plain_table(document: Any, name: str) -> Any:
    """With a header of its own and a line for each entry. TOML has other ways to write a table."""
    import tomlkit
    from tomlkit.items import Table

    table = document.get(name)
    is_plain = isinstance(table, Table) and not table.is_super_table()
    if not is_plain or any(isinstance(table.item(key), Table) for key in table):
        values = document.unwrap().get(name, {})
        document.pop(name, None)
        table = tomlkit.table()
        table.update({key: _inline(value) for key, value in values.items()})
        document.append(name, table)
    return table


def _inline(value: Any) -> Any:
    import tomlkit

    if not isinstance(value, Mapping):
        return tomlkit.item(list(value) if isinstance(value, tuple) else value)
    table = tomlkit.inline_table()
    table.update(value)
    return table
