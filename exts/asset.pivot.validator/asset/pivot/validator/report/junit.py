"""JUnit XML, for pipelines."""

from __future__ import annotations

import re
from xml.etree import ElementTree

from ..model.asset_report import Status
from ..model.library_report import LibraryReport

_NOT_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


def render(report: LibraryReport) -> str:
    """A skip is a skip: doors and wheels rightly have their pivot elsewhere."""
    attributes = {
        "name": report.tool.name,
        "tests": str(len(report.assets)),
        "failures": "0",
        "errors": str(report.count(Status.ERROR)),
        "skipped": str(report.count(Status.SKIPPED)),
    }
    suites = ElementTree.Element("testsuites", attributes)
    suite = ElementTree.SubElement(suites, "testsuite", attributes)
    for asset in report.assets:
        case = ElementTree.SubElement(suite, "testcase", classname="pivot", name=asset.title)
        if asset.reason:
            ElementTree.SubElement(case, asset.status.value, type=asset.reason.value, message=asset.message)
        lines = [asset.message]
        lines += [f"{name}: {check.message}" for name, check in asset.checks.items()]
        lines += [f"{finding.severity} {finding.prim or ''}: {finding.message}" for finding in asset.findings]
        ElementTree.SubElement(case, "system-out").text = "\n".join(lines)
    ElementTree.indent(suites)
    text = ElementTree.tostring(suites, encoding="unicode")
    return '<?xml version="1.0" encoding="UTF-8"?>\n' + _NOT_XML.sub("\ufffd", text) + "\n"
