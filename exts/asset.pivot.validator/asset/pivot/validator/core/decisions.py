"""What a library's owner has decided about its assets, as a settings file holds it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from .errors import SettingsError

SETTINGS_NAME = "pivot-validator.toml"
TABLES = ("intents", "fixes", "waivers")

_FIX_VALUES: dict[str, tuple[Any, str]] = {
    "to": (str, 'a target in quotes, such as "base"'),
    "turn": (str, 'a turn in quotes, such as "x90"'),
    "scale": (int | float, "a number"),
    "normalize": (bool, "true or false"),
}


class DecidedFix(NamedTuple):
    """An entry of [fixes], as it is written. An asset stores the one that it has had."""

    to: str | None = None
    turn: str | None = None
    scale: float | None = None
    normalize: bool = False

    @classmethod
    def of_entry(cls, pattern: str, entry: object) -> DecidedFix:
        if isinstance(entry, DecidedFix):
            return entry
        if not isinstance(entry, Mapping):
            raise SettingsError(f'the fix of {pattern!r} must be a table such as {{ to = "base" }}, not {entry!r}')
        values = dict(entry)
        if isinstance(values.get("to"), list):
            values["to"] = ",".join(map(str, values["to"]))
        for key, value in values.items():
            if key not in _FIX_VALUES:
                raise SettingsError(f"the fix of {pattern!r} has {key!r}; the known keys are {', '.join(_FIX_VALUES)}")
            kind, wanted = _FIX_VALUES[key]
            if not isinstance(value, kind) or (isinstance(value, bool) and kind is not bool):
                raise SettingsError(f"{key} in the fix of {pattern!r} must be {wanted}, not {value!r}")
        return cls(**values)

    def to_dict(self) -> dict[str, Any]:
        return {key: value for key, value in self._asdict().items() if value is not None and value is not False}
