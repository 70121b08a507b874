"""Typed results to the lists and dicts of JSON, and back. This is the only place where either happens."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from enum import Enum
from functools import cache
from types import NoneType, UnionType
from typing import Any, TypeVar, Union, get_args, get_origin, get_type_hints

T = TypeVar("T")

_JSON_TYPES = {str, float, int, bool, NoneType}


def to_plain(value: Any) -> Any:
    """A type with a `to_dict` of its own decides its form."""
    return _encoder(type(value))(value)  # type: ignore[arg-type]


def plain_fields(record: Any) -> dict[str, Any]:
    """The fields of a named tuple or a dataclass."""
    if isinstance(record, tuple):
        items = zip(record._fields, record)  # type: ignore[attr-defined]
    else:
        items = zip(record.__match_args__, vars(record).values())  # what a cached property adds comes last
    return {name: item if type(item) in _JSON_TYPES else to_plain(item) for name, item in items}


def from_plain(kind: type[T], data: Any) -> T:
    """Fields that a later release added are passed over, and those that an earlier one lacked take their defaults."""
    return _decoder(kind)(data)  # type: ignore[arg-type]


@cache
def _encoder(kind: Any) -> Callable[[Any], Any]:
    if kind in _JSON_TYPES:
        return lambda value: value
    if issubclass(kind, Enum):
        return str
    if hasattr(kind, "to_dict"):
        return kind.to_dict
    if hasattr(kind, "_fields") or is_dataclass(kind):
        return plain_fields
    if issubclass(kind, Mapping):
        return lambda table: {str(key): to_plain(item) for key, item in table.items()}
    return _plain_list


def _plain_list(items: Any) -> list[Any]:
    if _JSON_TYPES.issuperset(map(type, items)):
        return list(items)
    return list(map(to_plain, items))


@cache
def _decoder(kind: Any) -> Callable[[Any], Any]:
    arguments = get_args(kind)
    if kind in _JSON_TYPES or kind is Any:
        return lambda data: data
    if type(None) in arguments and get_origin(kind) in (UnionType, Union):
        present = _decoder(arguments[0])
        return lambda data: None if data is None else present(data)
    if get_origin(kind) is tuple:
        item = _decoder(arguments[0])
        return lambda data: tuple(map(item, data))
    if get_origin(kind) is Mapping:
        key, value = map(_decoder, arguments)
        return lambda data: {key(name): value(entry) for name, entry in data.items()}
    if issubclass(kind, Enum):
        return kind
    if hasattr(kind, "from_dict"):
        return kind.from_dict
    decoders = {name: _decoder(hint) for name, hint in get_type_hints(kind).items()}
    return lambda data: kind(**{name: decode(data[name]) for name, decode in decoders.items() if name in data})
