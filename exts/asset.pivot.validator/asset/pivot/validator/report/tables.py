"""JUnit XML and CSV, for pipelines."""

from __future__ import annotations

import csv
import io
import re
from collections.abc import Mapping
from typing import Any
from xml.etree import ElementTree

from ..model.asset_report import CHECK_WEIGHTS
from .entries import title

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def to_junit(report: Mapping[str, Any]) -> str:
    """A skip is a skip: doors and wheels rightly have their pivot elsewhere."""
    summary = report["summary"]
    totals = {"tests": summary["total"], "failures": 0, "errors": summary["error"], "skipped": summary["skipped"]}
    attributes = {"name": report["tool"]["name"], **{name: str(total) for name, total in totals.items()}}
    suites = ElementTree.Element("testsuites", attributes)
    suite = ElementTree.SubElement(suites, "testsuite", attributes)
    for entry in report["assets"]:
        case = ElementTree.SubElement(suite, "testcase", classname="pivot", name=title(entry))
        if entry["status"] != "pass":
            ElementTree.SubElement(case, entry["status"], type=entry["reason"], message=entry["message"])
        lines = [f"{name}: {check['message']}" for name, check in entry["checks"].items()]
        lines += [f"{found['severity']} {found['prim'] or ''}: {found['message']}" for found in entry["findings"]]
        ElementTree.SubElement(case, "system-out").text = "\n".join(lines)
    ElementTree.indent(suites)
    text = ElementTree.tostring(suites, encoding="unicode")
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + _NOT_XML.sub("\ufffd", text) + "\n"


def to_csv(report: Mapping[str, Any]) -> str:
    text = io.StringIO()
    writer = csv.writer(text)
    measures = [f"{name}_m" for name in (*CHECK_WEIGHTS, "size_x", "size_y", "size_z")]
    writer.writerow(
        ["path", "status", "reason", "score", *measures, "origin", "declared", "chain", "findings", "message"]
    )
    for entry in report["assets"]:
        box, origin = entry["bounds_m"], entry["origin"]
        row = [title(entry), entry["status"], entry["reason"], entry["score"]]
        row += [entry["checks"].get(name, {}).get("value_m") for name in CHECK_WEIGHTS]
        row += [round(box["max"][axis] - box["min"][axis], 9) if box else None for axis in range(3)]
        codes = " ".join(dict.fromkeys(finding["code"] for finding in entry["findings"]))
        writer.writerow(
            map(_inert, [*row, origin["kind"], origin["declared"], entry["chain"]["status"], codes, entry["message"]])
        )
    return text.getvalue()


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    return f"'{cell}" if isinstance(cell, str) and cell.startswith(("=", "+", "-", "@", "\t", "\r")) else cell
