"""Numbers and commands as people read them."""

from __future__ import annotations

import os
from collections.abc import Iterable


def length(metres: float) -> str:
    """Three significant digits in the handiest unit: "1.5 cm"."""
    size = abs(metres)
    if size < 5e-10:
        return "0 m"
    factor, unit = (1, "m") if size >= 0.9995 else (100, "cm") if size >= 0.009995 else (1000, "mm")
    return f"{_digits(metres * factor)} {unit}"


def size(sides_m: Iterable[float]) -> str:
    return " x ".join(_digits(side) for side in sides_m) + " m"


def point(position_m: Iterable[float]) -> str:
    return "(" + ", ".join(f"{round(value, 6) + 0.0:.10g}" for value in position_m) + ") m"


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}" + ("" if number == 1 else "s")


def command(*arguments: str) -> str:
    """A pivot-validator command line, quoted for this system's shell."""
    if os.name == "nt":
        words = [word if word.replace("-", "").isalnum() else f'"{word}"' for word in arguments]
        return " ".join(["pivot-validator", *words])
    import shlex

    return shlex.join(["pivot-validator", *arguments])


def _digits(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 999.5 else f"{round(value, 9) + 0.0:.3g}"
