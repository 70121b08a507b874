"""The base of every code, kind and status."""

from __future__ import annotations

from enum import Enum


class Word(str, Enum):
    """A member that compares, prints and serialises as its text, as StrEnum does from Python 3.11."""

    __str__ = str.__str__
    __hash__ = str.__hash__

    def __repr__(self) -> str:
        return repr(self.value)

    @property
    def spaced(self) -> str:
        """For people: "below threshold"."""
        return str(self).replace("_", " ")


class Intent(Word):
    """What an author can declare that an origin is for."""

    BASE = "base"
    FLOOR = "floor"
    HINGE = "hinge"
    AXLE = "axle"
    ATTACHMENT = "attachment"
    BODY = "body"
    KEEP = "keep"


INTENTS = tuple(intent.value for intent in Intent)
