"""The formats that a run can write beside its JSON and its page. Each is a flag of `validate`."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

from ..model.library_report import LibraryReport
from .csv_table import to_csv
from .junit import to_junit


class Format(NamedTuple):
    flag: str
    title: str
    render: Callable[[LibraryReport], str]


FORMATS = (
    Format("junit", "JUnit XML", to_junit),
    Format("csv", "CSV", to_csv),
)
