"""report.html in a real browser, opened as a file."""

import shutil
from dataclasses import replace

import pytest

import inputs
import needs
from asset.pivot.validator import Settings
from asset.pivot.validator.core.outputs import OutputGuard
from asset.pivot.validator.model.library_report import LibraryReport
from asset.pivot.validator.report.json_file import load_report
from asset.pivot.validator.report.writing import write_report
from builders import SAMPLES, run

AWKWARD = "<img src=x onerror=alert(1)> #1 $(id).usda"


@pytest.fixture(scope="module")
def browser():
    program = shutil.which("chromium") or shutil.which("google-chrome") or needs.missing("no chromium on PATH")
    with needs.module("playwright.sync_api").sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@pytest.fixture
def page(browser):
    page, trouble = browser.new_page(), []
    page.on("pageerror", trouble.append)
    page.on("dialog", trouble.append)
    page.on("request", lambda request: request.url.startswith(("file:", "data:")) or trouble.append(request.url))
    yield page
    page.close()
    assert not trouble


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    for name in ("chair.usda", "mug_floating.usda"):
        shutil.copy(SAMPLES / name, folder)
    shutil.copy(SAMPLES / "cone_floating_y_up.usda", folder / AWKWARD)
    (folder / "<!--<script>.usda").write_text("</script>")
    run("validate", ".", expect=2, cwd=folder)
    return folder / "pivot-report"


def names(page):
    return [name.removeprefix("./") for name in page.locator(".what b").all_text_contents()]


def test_worst_first_filter_sort_and_search(page, out):
    page.goto((out / "report.html").as_uri())
    assert names(page) == ["<!--<script>.usda", AWKWARD, "mug_floating.usda", "chair.usda"]
    page.select_option("#sort", "best")
    assert names(page)[0] == "chair.usda"
    page.get_by_role("button", name="move 2").click()
    assert names(page) == ["mug_floating.usda", AWKWARD]
    page.fill("#search", "FLOATS 2.2")
    assert names(page) == ["mug_floating.usda"]


def test_a_row_plays_its_videos_and_gives_a_command_that_works(page, out):
    import subprocess
    import sys

    page.goto((out / "report.html").as_uri())
    page.locator("summary").nth(1).click()
    page.wait_for_function("[...document.querySelectorAll('video')].filter(v => v.currentTime > 0.3).length == 2")
    assert page.evaluate("[...document.images].map(image => image.naturalWidth)") == [192] * 3
    assert "limit 7 cm" in page.inner_text(".body")
    command = page.inner_text("code").replace("pivot-validator", f"{sys.executable} -m asset.pivot.validator", 1)
    subprocess.run(command, shell=True, check=True, cwd=out.parent)
    assert (out.parent / AWKWARD.replace(".usda", "_fixed.usda")).exists()


def test_ten_thousand_assets_are_drawn_a_batch_at_a_time(page, out, tmp_path):
    report = load_report(out / "report.json").assets[-1]
    reports = tuple(replace(report, path=f"prop{n}.usda", thumbnail=None) for n in range(10_000))
    write_report(LibraryReport(reports, Settings()), tmp_path, "report", OutputGuard())
    page.goto((tmp_path / "report.html").as_uri())
    page.click("#more")
    assert page.inner_text("#count") == "Showing 200 of 10000."
    page.fill("#search", "prop9876.")
    assert names(page) == ["prop9876.usda"]


def test_the_audit_page(page, tmp_path):
    planted = inputs.warehouse(tmp_path, 40)
    run("audit", tmp_path / "warehouse.usdc", "--out", tmp_path)
    page.goto((tmp_path / "audit.html").as_uri())
    assert set(names(page)) == {prim for _, prim in planted}
    assert page.evaluate("document.images[0].naturalWidth") > 600
