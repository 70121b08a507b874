"""Times calls in a warm process, on the files given and on PIVOT_REAL_ASSETS, and the review page in Chromium."""

import json
import os
import shutil
import sys
import tempfile
import timeit
from dataclasses import replace
from pathlib import Path

from asset.pivot.validator import Settings, fix, validate
from asset.pivot.validator.checks.chain import check_chain
from asset.pivot.validator.checks.judging import judge
from asset.pivot.validator.core.outputs import OutputGuard
from asset.pivot.validator.model.library_report import LibraryReport
from asset.pivot.validator.report.writing import write_report
from asset.pivot.validator.usd.read.opening import open_stage
from asset.pivot.validator.usd.read.reading import read_asset


def milliseconds(call):
    return 1000 * min(timeit.repeat(call, number=1, repeat=3))


def analyses(path):
    asset = read_asset(open_stage(str(path)), None, Settings()).asset
    origin = milliseconds(lambda: judge(asset, str(path), Settings()))
    return origin, milliseconds(lambda: check_chain(asset.joints, asset.nodes, asset.geometry))


def calls(path, out):
    fixing = milliseconds(lambda: fix(path, "top", out=out / path.name))
    return milliseconds(lambda: validate(path)), *analyses(path), fixing


def page(path, out):
    from playwright.sync_api import sync_playwright

    report = validate(path)
    reports = tuple(replace(report, path=f"prop{n}.usda") for n in range(10_000))
    write_report(LibraryReport(reports, Settings()), out, "report", OutputGuard())
    with sync_playwright() as playwright:
        tab = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        load = milliseconds(lambda: tab.goto((out / "report.html").as_uri()))
        search = milliseconds(lambda: [tab.fill("#search", text) for text in ("prop9", "prop12")]) / 2
    print(f"\nreport.html with 10,000 assets: opens in {load:.0f} ms, searches in {search:.0f} ms.")


if __name__ == "__main__":
    groups = {Path(path).stem: [Path(path)] for path in sys.argv[1:]}
    if real := os.environ.get("PIVOT_REAL_ASSETS"):
        names = json.loads(Path(real, "expected.json").read_text())
        groups[f"{len(names)} public assets, together"] = [Path(real, name) for name in names]
    print(
        "| Milliseconds | `validate` | of which judging | of which chain | `fix`, with writing |\n|---|---|---|---|---|"
    )
    with tempfile.TemporaryDirectory() as folder:
        for title, paths in groups.items():
            totals = map(sum, zip(*(calls(path, Path(folder)) for path in paths)))
            print(f"| {title} | " + " | ".join(f"{total:.1f}" for total in totals) + " |")
        if shutil.which("chromium"):
            page(sys.argv[1], Path(folder))
