"""JUnit XML, for pipelines."""

from __future__ import annotations

import re
from collections import Counter
from xml.etree import ElementTree

from ..model.asset_report import AssetReport, Status
from ..model.library_report import LibraryReport

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def render(report: LibraryReport) -> str:
    """What --strict counts is a failure. Any other skip is a skip: a wheel rightly has its pivot elsewhere."""
    outcomes = Counter(map(_outcome, report.assets))
    attributes = {
        "name": report.tool.name,
        "tests": str(len(report.assets)),
        "failures": str(outcomes["failure"]),
        "errors": str(outcomes["error"]),
        "skipped": str(outcomes["skipped"]),
    }
    suites = ElementTree.Element("testsuites", attributes)
    suite = ElementTree.SubElement(suites, "testsuite", attributes)
    for asset in report.assets:
        case = ElementTree.SubElement(suite, "testcase", classname="pivot", name=asset.title)
        if outcome := _outcome(asset):
            kind = asset.verdict if outcome == "failure" or asset.reason is None else asset.reason.value
            concerns = f" Also: {', '.join(asset.concerns)}." if asset.concerns else ""
            ElementTree.SubElement(case, outcome, type=kind, message=asset.message + concerns)
        lines = [asset.message]
        lines += [f"{name}: {check.message}" for name, check in asset.checks.items()]
        lines += [f"{finding.severity} {finding.prim or ''}: {finding.message}" for finding in asset.findings]
        ElementTree.SubElement(case, "system-out").text = "\n".join(lines)
    ElementTree.indent(suites)
    text = ElementTree.tostring(suites, encoding="unicode")
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + _NOT_XML.sub("\ufffd", text) + "\n"


def _outcome(asset: AssetReport) -> str | None:
    if asset.status == Status.ERROR:
        return "error"
    if asset.fails_gate:
        return "failure"
    return "skipped" if asset.status == Status.SKIPPED or asset.in_baseline else None
