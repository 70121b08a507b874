"""Every setting with its default, and the TOML file that overrides them."""

from __future__ import annotations

import json
import math
import os
import sys
import threading
from collections.abc import Iterable, Mapping
from dataclasses import asdict, dataclass, field, fields, replace
from functools import cached_property
from typing import Any, NamedTuple

from .decisions import SETTINGS_NAME, TABLES, DecidedFix
from .enums import INTENTS, Intent
from .errors import SettingsError, expect
from .files import PathLike, stamp
from .packages import TOMLKIT
from .paths import shown_like
from .patterns import PatternTable

# name: (type, lowest, highest)
RANGES: dict[str, tuple[type, float, float]] = {
    "base_tolerance": (float, 0, 1),
    "centered_tolerance": (float, 0, 1),
    "tilt_tolerance": (float, 0, 1),
    "spin_tolerance": (float, 0, 1),
    "pass_threshold": (float, 0.01, 1),
    "tilt_degrees": (float, 1, 90),
    "tilt_steps": (int, 2, 360),
    "spin_steps": (int, 3, 360),
    "capture_every": (int, 1, 360),
    "meters_per_unit": (float, 1e-9, 1e6),
    "time_limit_s": (float, 1, 86_400),
    "memory_limit_gb": (float, 0.25, 4096),
    "contact_tolerance_m": (float, 1e-5, 1),
    "robot_height_m": (float, 0.05, 100),
}
_NO_KEYS = ("file", "lookup")


class Lookup(NamedTuple):
    """A file that is found changes the `base`, and the `overrides`, such as flags, change both."""

    base: Settings
    overrides: Mapping[str, Any]


@dataclass(frozen=True)
class Zone:
    """A named rectangle of floor, in metres. `prims` are patterns for the objects that belong in it."""

    name: str
    min: tuple[float, float]
    max: tuple[float, float]
    prims: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for corner in ("min", "max"):
            value = getattr(self, corner)
            if not (isinstance(value, list | tuple) and len(value) == 2 and all(map(_is_number, value))):
                raise SettingsError(f"zone {self.name!r}: {corner} must be [x, y] in metres, not {value!r}")
            object.__setattr__(self, corner, tuple(value))
        if not (self.min[0] < self.max[0] and self.min[1] < self.max[1]):
            raise SettingsError(f"zone {self.name!r}: min must be less than max in both x and y")
        object.__setattr__(self, "name", str(self.name))
        object.__setattr__(self, "prims", _patterns(f"zone {self.name!r}: prims", self.prims))

    def contains(self, low_m: Any, high_m: Any = None, slack_m: float = 0.0) -> Any:
        """Whether a point, or the box between two corners, lies inside. Takes (3, n) arrays too."""
        high_m = low_m if high_m is None else high_m
        inside_x = (low_m[0] >= self.min[0] - slack_m) & (high_m[0] <= self.max[0] + slack_m)
        return inside_x & (low_m[1] >= self.min[1] - slack_m) & (high_m[1] <= self.max[1] + slack_m)

    def overlaps(self, other: Zone) -> bool:
        """Whether the two share floor. A common edge is not an overlap."""
        return all(self.min[axis] < other.max[axis] and other.min[axis] < self.max[axis] for axis in (0, 1))


@dataclass(frozen=True)
class Settings:
    """Tolerances are fractions of the asset's height (base, tilt) or width (centered, spin)."""

    base_tolerance: float = 0.10
    centered_tolerance: float = 0.10
    tilt_tolerance: float = 0.05
    spin_tolerance: float = 0.10
    pass_threshold: float = 0.70
    tilt_degrees: float = 45.0
    tilt_steps: int = 30
    spin_steps: int = 30
    capture_every: int = 3
    up_axis: str | None = None
    meters_per_unit: float | None = None
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    time_limit_s: float = 300.0
    memory_limit_gb: float = 8.0
    contact_tolerance_m: float = 0.01
    intents: Mapping[str, str] = field(default_factory=dict)
    zones: tuple[Zone, ...] = ()
    robot_height_m: float = 2.0
    fixes: Mapping[str, DecidedFix] = field(default_factory=dict)
    waivers: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    file: str | None = field(default=None, compare=False, repr=False)  # where they were loaded from
    lookup: Lookup | None = field(default=None, compare=False, repr=False)  # if each asset's nearest file counts

    def __post_init__(self) -> None:
        for name, (kind, lowest, highest) in RANGES.items():
            value = getattr(self, name)
            if value is None and name == "meters_per_unit":
                continue
            if not (_is_number(value) and lowest <= value <= highest and (kind is float or value == int(value))):
                noun = "a whole number" if kind is int else "a number"
                raise SettingsError(f"{name} must be {noun} from {lowest:g} to {highest:g}, not {value!r}")
            object.__setattr__(self, name, kind(value))
        if self.up_axis not in (None, "Y", "Z", "y", "z"):
            raise SettingsError(f'up_axis must be "Y" or "Z", not {self.up_axis!r}')
        object.__setattr__(self, "up_axis", self.up_axis and self.up_axis.upper())
        object.__setattr__(self, "include", _patterns("include", self.include))
        object.__setattr__(self, "exclude", _patterns("exclude", self.exclude))
        for name in TABLES:
            if not isinstance(getattr(self, name), Mapping):
                raise SettingsError(f'{name} must be a table, [{name}], with a line "pattern" = ... for each')
        fixes = {pattern: DecidedFix.of_entry(pattern, entry) for pattern, entry in self.fixes.items()}
        waivers = {pattern: _patterns(f"the waiver of {pattern!r}", codes) for pattern, codes in self.waivers.items()}
        object.__setattr__(self, "fixes", fixes)
        object.__setattr__(self, "waivers", waivers)
        for pattern, intent in self.intents.items():
            if intent not in INTENTS:
                raise SettingsError(f"the intent of {pattern!r} must be one of {', '.join(INTENTS)}, not {intent!r}")

    @classmethod
    def from_dict(cls, values: Mapping[str, Any]) -> Settings:
        _refuse_unknown("setting", values, cls)
        zones = values.get("zones", ())
        if not (isinstance(zones, list | tuple) and all(isinstance(zone, Mapping) for zone in zones)):
            raise SettingsError("each zone must be a [[zones]] table")
        for zone in zones:
            _refuse_unknown("zone key", zone, Zone)
            if missing := [key for key in ("name", "min", "max") if key not in zone]:
                raise SettingsError(f"zone {zone.get('name', '')!r} lacks {' and '.join(missing)}")
        return cls(**{**values, "zones": tuple(Zone(**zone) for zone in zones)})

    @classmethod
    def load(cls, path: PathLike, base: Settings | None = None) -> Settings:
        """Read a TOML settings file. What it leaves out is as in `base`."""
        try:
            with open(path, encoding="utf-8-sig") as file:
                settings = cls.from_dict((base.to_dict() if base else {}) | _parse_toml(file.read()))
            return replace(settings, file=os.fspath(path))
        except OSError as error:
            raise SettingsError(f"{path}: {error.strerror}") from error
        except UnicodeDecodeError as error:
            raise SettingsError(f"{path}: a TOML file must be saved as UTF-8") from error
        except (ValueError, SettingsError) as error:
            raise SettingsError(f"{path}: {error}") from error

    def to_dict(self) -> dict[str, Any]:
        """The keys of the TOML file, as JSON values."""
        values = {item.name: getattr(self, item.name) for item in fields(self) if item.name not in _NO_KEYS}
        values["zones"] = [asdict(zone) for zone in self.zones]
        values["fixes"] = {pattern: fix.to_dict() for pattern, fix in self.fixes.items()}
        return json.loads(json.dumps(values, default=dict))

    def looking_up(self, **overrides: Any) -> Settings:
        """These settings, wherever no pivot-validator.toml is found for an asset."""
        return replace(self, **overrides, lookup=Lookup(self, overrides))

    def for_path(self, path: PathLike) -> Settings:
        """For a file or a folder: with the nearest settings file, if these are looking one up."""
        if self.lookup is None:
            return self
        base, overrides = self.lookup
        file = nearest_settings_file(path)
        if file is None:
            return self if self.file is None else base.looking_up(**overrides)
        if _found.key != (key := (shown_like(file, path), stamp(file), self.lookup)):
            _found.settings = replace(Settings.load(key[0], base), **overrides, lookup=self.lookup)
            _found.key = key
        return _found.settings

    @property
    def files(self) -> list[str]:
        """The settings file, if there is one: an input that no output may replace."""
        return [self.file] if self.file else []

    def keys_for(self, table: str, path: str) -> list[str]:
        """The patterns of a table that match a file, or a prim's path."""
        return self._tables[table].matching(path) if getattr(self, table) else []

    def intent_for(self, path: str) -> Intent | None:
        """The first pattern that matches decides."""
        return next((Intent(self.intents[key]) for key in self.keys_for("intents", os.path.abspath(path))), None)

    def fix_for(self, path: str) -> DecidedFix | None:
        return next((self.fixes[key] for key in self.keys_for("fixes", os.path.abspath(path))), None)

    def waivers_for(self, path: str) -> set[str]:
        """Of every pattern that matches an absolute path or a prim's path."""
        return {code for key in self.keys_for("waivers", path) for code in self.waivers[key]}

    @cached_property
    def _tables(self) -> dict[str, PatternTable]:
        folder = self.file and os.path.dirname(os.path.abspath(self.file))
        return {name: PatternTable(getattr(self, name), folder) for name in TABLES}


class _LastFound(threading.local):
    """Most files of a run have the same settings file."""

    key: object = None
    settings: Settings


_found = _LastFound()


def settings_or_default(settings: Settings | None) -> Settings:
    expect("settings", settings, Settings | None, "a Settings or None")
    return settings or Settings().looking_up()


def nearest_settings_file(path: PathLike) -> str | None:
    """In a file's folder, or the nearest above it."""
    folder = os.path.abspath(path) if os.path.exists(path) else ""
    while folder:
        if os.path.isfile(file := os.path.join(folder, SETTINGS_NAME)):
            return file
        folder = "" if folder == os.path.dirname(folder) else os.path.dirname(folder)
    return None


def _parse_toml(text: str) -> dict[str, Any]:
    if sys.version_info >= (3, 11):
        import tomllib

        return tomllib.loads(text)
    if not TOMLKIT.is_present:
        raise SettingsError("reading it needs the package tomlkit, which is not installed")
    import tomlkit

    try:
        return tomlkit.loads(text).unwrap()
    except tomlkit.exceptions.TOMLKitError as error:
        raise SettingsError(str(error)) from error


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and math.isfinite(value)


def _patterns(name: str, value: object) -> tuple[str, ...]:
    patterns = [value] if isinstance(value, str) else value
    if not (isinstance(patterns, list | tuple) and all(isinstance(pattern, str) for pattern in patterns)):
        raise SettingsError(f"{name} must be a list, each item in quotes, not {value!r}")
    return tuple(patterns)


def _refuse_unknown(noun: str, keys: Iterable[str], owner: type) -> None:
    known = [item.name for item in fields(owner) if item.name not in _NO_KEYS]
    for key in keys:
        if key not in known:
            from difflib import get_close_matches

            near = get_close_matches(key, known, n=1)
            hint = f"did you mean {near[0]!r}?" if near else f"the known ones are {', '.join(known)}"
            raise SettingsError(f"unknown {noun} {key!r}; {hint}")
