"""The review page in real browsers, opened as a file."""

import os
import shutil
import subprocess
from dataclasses import replace

import pytest

import inputs
from asset.pivot.validator import Settings, validate
from asset.pivot.validator.core.outputs import OutputGuard
from asset.pivot.validator.model.library_report import LibraryReport
from asset.pivot.validator.report.json_file import load_report
from asset.pivot.validator.report.writing import write_report
from builders import CASES, SAMPLES, box, read_report, run, snapshot, write_asset

AWKWARD = "<img src=x onerror=document.title=1> #1 $(id) \"[a]*\" 'é'.usda"
LIBRARY = os.environ.get("PIVOT_LIBRARY", SAMPLES)
PLAIN_PATH = {**os.environ, "PATH": os.defpath}  # as after the README's install, which activates nothing


def paste(command, folder, expect=0):
    result = subprocess.run(command, shell=True, cwd=folder, env=PLAIN_PATH, capture_output=True, text=True)
    assert result.returncode == expect, result.stdout + result.stderr


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    folder = tmp_path_factory.mktemp("library")
    for name in ("chair.usda", "mug_floating.usda", "wheel_on_axle.usda", "table_y_up_cm.usda"):
        shutil.copy(SAMPLES / name, folder)
    shutil.copy(SAMPLES / "chair_sunk.usda", folder / AWKWARD)
    (folder / "<!--<script>.usda").write_text("</script>")
    (folder / "pivot-validator.toml").write_text(
        '# Ours.\ntilt_steps = 12\n\n[intents]\n"fan_*" = "attachment"  # hung\n'
    )
    run("validate", ".", expect=2, cwd=folder, env=PLAIN_PATH)
    return folder


@pytest.fixture
def folder(made, tmp_path_factory, browser):
    """A copy, so that each test has a page and decisions of its own."""
    folder = shutil.copytree(made, tmp_path_factory.mktemp("copy"), dirs_exist_ok=True)
    browser.open(folder / "pivot-report" / "report.html")
    return folder


def test_the_whole_loop_takes_a_library_from_red_to_green(browser, tmp_path):
    shutil.copytree(LIBRARY, tmp_path / "props")
    subprocess.run(["chmod", "-R", "u+w", tmp_path / "props"], check=True)
    run("validate", "props", "--pictures", "--strict", expect=1, cwd=tmp_path, env=PLAIN_PATH)
    total = read_report(tmp_path / "pivot-report")["summary"]["total"]
    page = tmp_path / "pivot-report" / "report.html"
    browser.open(page)
    browser.until(lambda: browser.script("document.images[0].naturalWidth") == 256)

    browser.click("undeclared", "#filters")
    browser.click("Keep", "#group")
    browser.open(page, "#advice=review")
    for _ in browser.names():
        browser.press("ARROW_RIGHT", "1")
    browser.open(page, "#show=to+look+at")
    browser.click("Mend findings")
    for code in browser.texts("select[aria-label=Waive] option")[1:]:
        if code not in ("needs_conversion", "not_upright", "implausible_units", "root_transform"):
            browser.choose("Waive", code)
    browser.driver.refresh()
    browser.download(tmp_path / "props" / "pivot-validator.toml")

    fix, gate = browser.texts("#next code")
    paste(fix, tmp_path)
    paste(gate, tmp_path)
    files = snapshot(tmp_path / "props")
    paste(fix, tmp_path)
    assert snapshot(tmp_path / "props") == files
    browser.open(page)
    assert browser.texts("#headline") == [f"{total} assets, and nothing needs attention."]
    assert not browser.all("#saving")[0].is_displayed()


def test_order_filters_search_and_the_address(folder, browser):
    everything = [
        "<!--<script>.usda",
        AWKWARD,
        "mug_floating.usda",
        "table_y_up_cm.usda",
        "wheel_on_axle.usda",
        "chair.usda",
    ]
    assert browser.names() == everything and browser.driver.title == "Pivot report"
    assert "1 could not be read" in browser.texts("#headline")[0]
    assert browser.texts(".card .good") == ["keep"], "only what needs nothing is green"
    browser.click("move 2")
    assert "floating 1" in browser.texts("#filters button")
    browser.click("floating 1")
    browser.all(".card")[0].click()
    browser.driver.refresh()
    assert (browser.names(), browser.texts("#name")) == (["mug_floating.usda"], ["move mug_floating.usda"])
    browser.driver.back()
    browser.driver.back()
    browser.until(lambda: browser.names() == everything[1:3] and not browser.texts("#name"))
    browser.click("move 2")
    browser.press("/", *"axle")
    assert browser.names() == ["wheel_on_axle.usda"]


def test_keys_decide_and_the_picture_shows_it(folder, browser):
    browser.press("ARROW_RIGHT", "ARROW_RIGHT", "2")
    assert browser.texts("dialog .spot.chosen") == ["2"]
    browser.press("t", "t")
    assert browser.texts("dialog .decision") == ["turn x-90, move to base"] and browser.all("dialog .turned")
    browser.press("ARROW_RIGHT", "k", "u", "ARROW_RIGHT", "w", "ARROW_RIGHT", "k", "ESCAPE")
    browser.until(lambda: not browser.texts("#name"))
    browser.download(folder / "pivot-validator.toml")

    settings = Settings.load(folder / "pivot-validator.toml")
    assert settings.tilt_steps == 12 and settings.intents == {"wheel_on_axle.usda": "axle", "fan_*": "attachment"}
    assert settings.waivers == {"table_y_up_cm.usda": ("needs_conversion",)}
    assert settings.fix_for(str(folder / AWKWARD)).turn == "x-90"
    assert settings.fix_for(str(folder / AWKWARD.replace("[a]*", "a"))) is None
    assert all(comment in (folder / "pivot-validator.toml").read_text() for comment in ("# Ours.", "# hung"))


def test_a_command_is_copied_without_the_clipboard_api_and_runs_as_pasted(folder, browser):
    browser.all(".card")[1].click()
    browser.until(lambda: browser.texts("dialog code"))
    browser.script("Object.defineProperty(navigator, 'clipboard', {value: undefined}) && 0")
    browser.click("Copy", "dialog")
    browser.until(lambda: "Copied" in browser.texts("dialog button"))
    paste(browser.script("getSelection().toString()"), folder)
    assert validate(folder / AWKWARD).action == "keep" and not list(folder.glob("*_fixed*"))


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_videos_play_and_missing_ones_say_so(folder, browser):
    browser.all(".card")[2].click()
    browser.until(
        lambda: browser.script("[...document.querySelectorAll('video')].filter(v => v.currentTime > 0.3).length") == 2
    )
    shutil.rmtree(next(folder.glob("pivot-report/videos/table*")))
    browser.press("ARROW_RIGHT")
    browser.until(lambda: sum("is missing" in text for text in browser.texts("dialog p")) >= 2)


@pytest.mark.parametrize("browser", ["chromium"], indirect=True)
def test_it_reads_at_390_px(folder, browser):
    metrics = {"width": 390, "height": 800, "deviceScaleFactor": 1, "mobile": True}
    browser.driver.execute_cdp_cmd("Emulation.setDeviceMetricsOverride", metrics)
    try:
        browser.press("ARROW_RIGHT", "ARROW_RIGHT")
        assert browser.script("document.documentElement.scrollWidth") <= 390
        assert browser.script("detail.scrollWidth <= detail.clientWidth")
        assert min(element.size["width"] for element in browser.all("dd")) > 300
    finally:
        browser.driver.execute_cdp_cmd("Emulation.clearDeviceMetricsOverride", {})


def test_ten_thousand_assets_are_drawn_a_batch_at_a_time(made, browser, tmp_path):
    report = load_report(made / "pivot-report" / "report.json").assets[-1].without_videos(keeps_pictures=False)
    reports = tuple(replace(report, path=f"prop{n}.usda", settings_file=None) for n in range(10_000))
    write_report(LibraryReport(reports, Settings()), tmp_path, "report", OutputGuard())
    browser.open(tmp_path / "report.html")
    browser.click("Show more")
    assert browser.texts("#count") == ["Showing 400 of 10000."]
    browser.open(tmp_path / "report.html", "#search=prop9876.")
    assert browser.names() == ["prop9876.usda"]


def test_parts_are_listed(browser, tmp_path):
    shutil.copy(CASES / "crate.usda", tmp_path / "geometry.usda")
    write_asset(tmp_path / "crate.usda", meta="payload = @./geometry.usda@")
    run("validate", ".", "--no-video", cwd=tmp_path)
    browser.open(tmp_path / "pivot-report" / "report.html", "#open=./crate.usda")
    assert browser.texts("#parts li") == ["./geometry.usda, judged within ./crate.usda"]
    assert "No videos were made of it in this run." in browser.texts("dialog p")


def test_an_audits_marks_and_rows_lead_to_each_other_and_a_waiver_passes_the_gate(browser, tmp_path):
    inputs.warehouse(tmp_path, 40)
    run("audit", "warehouse.usdc", "--out", ".", cwd=tmp_path, env=PLAIN_PATH)
    browser.open(tmp_path / "audit.html")
    number = browser.names().index("4 crate.usda, 2 copies")
    browser.click(browser.names()[number], "figcaption")
    browser.until(lambda: browser.texts("dialog dt")[:2] == ["/World/Hovering", "/World/HoveringOverDesk"])
    browser.until(lambda: browser.script("detail.querySelector('img').naturalWidth") == 384)
    browser.press("p")
    assert browser.script("document.activeElement.textContent") == "4"
    for code in browser.texts("select[aria-label=Waive] option")[1:]:
        browser.choose("Waive", code)
    browser.download(tmp_path / "pivot-validator.toml")
    paste(browser.texts("#next code")[0], tmp_path)


def test_a_line_up_counts_its_giant_and_links_labels_to_rows(browser, tmp_path):
    for name, side in (("椅子", 1), ("b", 1.2), ("c", 0.8), ("giant", 100)):
        write_asset(tmp_path / "in" / f"{name}.usda", box("B", (-side / 2, -side / 2, 0), (side / 2, side / 2, side)))
    run("lineup", "in", "--out", ".", cwd=tmp_path)
    browser.open(tmp_path / "lineup.html")
    assert browser.texts("#headline") == ["4 assets, 1 to look at."]
    assert browser.texts("figure:first-child figcaption p") == ["3 assets of 80 cm to 1.2 m"]
    assert read_report(tmp_path / "lineup.json")["assets"][2]["findings"][0]["code"] == "odd_size"
    browser.click("4 椅子.usda", "figcaption")
    browser.until(lambda: browser.texts("#name") == ["keep 椅子.usda"])
    browser.press("p")
    assert browser.script("document.activeElement.title") == "椅子.usda"
