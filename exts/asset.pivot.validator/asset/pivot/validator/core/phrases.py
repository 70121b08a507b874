"""Numbers and commands as people read them."""

from __future__ import annotations

import math
import os
import re
import shlex
import sys
from collections.abc import Iterable, Sequence
from functools import cache

from .paths import shown_like

_PROGRAM = "pivot-validator"
_NOTHING_M = 5e-7
_ROUNDS_TO_ONE = 0.9995
_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069]")


def length(metres: float) -> str:
    """Three significant digits in the handiest unit: "1.5 cm"."""
    if abs(metres) < _NOTHING_M:
        return "0 m"
    if abs(metres) >= _ROUNDS_TO_ONE:
        return f"{_digits(metres)} m"
    if abs(metres) * 100 >= _ROUNDS_TO_ONE:
        return f"{_digits(metres * 100)} cm"
    return f"{_digits(metres * 1000)} mm"


def size(sides_m: Iterable[float]) -> str:
    return " x ".join(_digits(side) for side in sides_m) + " m"


def point(position_m: Iterable[float]) -> str:
    return "(" + ", ".join(plain_number(round(value, 6), 10) for value in position_m) + ") m"


def plain_number(value: float, digits: int = 3) -> str:
    """With that many significant digits, and never an exponent."""
    text = f"{value + 0.0:.{digits}g}"
    return f"{float(text):.12f}".rstrip("0").rstrip(".") if "e" in text else text


def in_stage_axes(vector: Sequence[float], up_axis: str) -> tuple[float, float, float]:
    """From the Z-up frame of every result."""
    x, y, z = vector
    return (x, z, -y) if up_axis == "Y" else (x, y, z)


def directions(vector_m: Sequence[float], up_axis: str) -> str:
    """Along a stage's own axes, without the steps that do not matter: "2 cm along +X and 1 m along -Z"."""
    least_m = math.hypot(*vector_m) / 100
    steps = zip("XYZ", in_stage_axes(vector_m, up_axis))
    moves = [
        f"{length(abs(step))} along {'+' if step > 0 else '-'}{axis}" for axis, step in steps if abs(step) > least_m
    ]
    return listed(moves)


def listed(items: Sequence[str]) -> str:
    """ "a, b and c"."""
    return f"{', '.join(items[:-1])} and {items[-1]}" if len(items) > 1 else "".join(items)


def count(number: int, noun: str, plural: str | None = None) -> str:
    return f"{number:,} {noun if number == 1 else plural or noun + 's'}"


def printable(line: str) -> str:
    """One line with its control characters spelled out, so that a file's name cannot drive the terminal."""
    return _CONTROL.sub(lambda match: match[0].encode("unicode_escape").decode(), line)


def command(*arguments: str) -> str:
    """A pivot-validator command line, quoted for this system's shell."""
    return " ".join(map(_quoted, [_program(os.getcwd()), *arguments]))


@cache
def _program(working_folder: str) -> str:
    """Its name where the shell finds it by that, and else its path, as in an environment that is not activated."""
    import shutil

    script = shutil.which(_PROGRAM, path=os.path.dirname(sys.executable))
    found = shutil.which(_PROGRAM)
    if script is None or (found and os.path.samefile(found, script)):
        return _PROGRAM
    path = shown_like(script, ".")
    return path if os.path.dirname(path) else os.path.join(".", path)


def quoted_for_windows(word: str) -> str:
    """Both shells read double quotes alike, but for % in cmd, and $ and ` in PowerShell, which is the usual one."""
    if re.fullmatch(r"[\w:\\/-][\w.:\\/-]*|\.[\\/][\w.\\/-]*", word, re.ASCII):
        return word
    if re.search('[$`"]', word):
        return "'" + re.sub("['\u2018-\u201b]", lambda quote: 2 * quote[0], word) + "'"
    return '"' + word + "\\" * (len(word) - len(word.rstrip("\\"))) + '"'  # a last backslash would escape the quote


def _quoted(word: str) -> str:
    if os.name == "nt":
        return quoted_for_windows(word)
    if _CONTROL.search(word):  # printed raw they would be escaped, and then name another file
        return "$'" + "".join(f"\\x{byte:02x}" for byte in os.fsencode(word)) + "'"
    return shlex.quote(word)


def _digits(value: float) -> str:
    return f"{value:.0f}" if abs(value) >= 999.5 else plain_number(round(value, 6))
