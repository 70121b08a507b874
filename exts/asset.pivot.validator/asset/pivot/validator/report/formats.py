"""The formats that a run can write beside its JSON and its page. Each is a flag of `validate`."""

from __future__ import annotations

from importlib import import_module
from typing import NamedTuple

from ..model.library_report import LibraryReport


class Format(NamedTuple):
    flag: str
    title: str
    module: str  # in this package, with a function `render`; it is loaded only when used

    def render(self, report: LibraryReport) -> str:
        return import_module(f".{self.module}", __package__).render(report)


FORMATS = (
    Format("junit", "JUnit XML", "junit"),
    Format("csv", "CSV", "csv_table"),
)
