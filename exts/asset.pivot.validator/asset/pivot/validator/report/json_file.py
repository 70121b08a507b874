"""report.json and audit.json: writing them, and loading those of any release."""

from __future__ import annotations

import json
from typing import Any, TypeVar

from ..core.errors import SettingsError
from ..core.files import PathLike
from ..model.audit_report import AuditReport
from ..model.library_report import SCHEMA_VERSION, LibraryReport
from ..model.plain import from_plain

Report = LibraryReport | AuditReport

R = TypeVar("R", LibraryReport, AuditReport)

_INDENTED_UP_TO = 50  # items; past that, one line each is easier to search and much quicker to write


def to_json(report: Report) -> str:
    document = report.to_dict()
    if all(len(value) <= _INDENTED_UP_TO for value in document.values() if isinstance(value, list)):
        return json.dumps(document, indent=2, allow_nan=False) + "\n"
    encode = json.JSONEncoder(allow_nan=False).encode

    def lines(value: Any) -> str:
        if isinstance(value, list) and value:
            return "[\n    " + ",\n    ".join(map(encode, value)) + "\n  ]"
        return encode(value)

    return "{\n" + ",\n".join(f'  "{key}": {lines(value)}' for key, value in document.items()) + "\n}\n"


def load_report(path: PathLike) -> Report:
    """Read a report.json, lineup.json or audit.json that this or an earlier release wrote."""
    try:
        with open(path, "rb") as file:
            document = json.load(file)
        if document["schema_version"] > SCHEMA_VERSION:
            raise SettingsError("it was written by a later release.")
        return LibraryReport.from_dict(document) if "assets" in document else from_plain(AuditReport, document)
    except OSError as error:
        raise SettingsError(f"{path}: {error.strerror}.") from error
    except SettingsError as error:
        raise SettingsError(f"{path}: {error}") from error
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise SettingsError(f"{path}: this is not a report that this release can read ({error!r}).") from error


def load_baseline(path: PathLike, kind: type[R]) -> R:
    report = load_report(path)
    if not isinstance(report, kind):
        wanted = "a report.json" if kind is LibraryReport else "an audit.json"
        raise SettingsError(f"{path}: the baseline of this command must be {wanted}.")
    return report
