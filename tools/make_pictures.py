"""Remakes the pictures in docs/images and the extension's icon and preview. Needs what the tests need."""

import shutil
import sys
import tempfile
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
sys.path.insert(0, str(Path(__file__).parents[1] / "benchmarks"))

import numpy as np
from PIL import Image
from playwright.sync_api import sync_playwright

import inputs
import omni_ui
from asset.pivot.validator import Settings, fix
from asset.pivot.validator.render.cpu import CpuRenderer
from asset.pivot.validator.render.drawing import mark_pivot
from asset.pivot.validator.render.filming import Filming
from asset.pivot.validator.render.shots import plan_shots
from builders import ROOT, SAMPLES, measure, run

IMAGES, DATA = ROOT / "docs" / "images", ROOT / "exts" / "asset.pivot.validator" / "data"
PANEL_PX = 350


def save(image, path):
    image.convert("RGB").save(path, optimize=True)


def filming_of(path):
    settings = Settings(capture_every=2)
    asset, report = measure(path)
    filming = Filming(asset.geometry, report, plan_shots(asset.geometry, report, settings))
    renderer = CpuRenderer(asset.geometry)
    for shot in filming.takes():
        filming.submit(shot, renderer.frames(shot))
    return filming


def sweeps(work):
    fix(SAMPLES / "chair_sunk.usda", out=work / "fixed.usda")
    before, after = filming_of(SAMPLES / "chair_sunk.usda"), filming_of(work / "fixed.usda")
    frames = [
        Image.fromarray(frame).convert("RGB") for f in (before, after) for c in f.clips.values() for frame in c.frames
    ]
    palette = Image.fromarray(np.vstack(frames[::10])).quantize(64, Image.Quantize.MAXCOVERAGE)
    frames = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    frames[0].save(IMAGES / "sweep.gif", save_all=True, append_images=frames[1:], duration=140, loop=0)
    save(Image.fromarray(np.hstack([f.clips["spin"].frames[0] for f in (before, after)])), DATA / "preview.png")
    shot = before.shots[0]
    icon = Image.fromarray(CpuRenderer(before.geometry).frames(shot)[6]).copy()
    mark_pivot(icon, shot.camera.project(np.zeros((1, 3)))[0, :2], 72)
    icon.crop((130, 40, 530, 440)).resize((256, 256), Image.Resampling.LANCZOS).save(DATA / "icon.png")


def panel(work):
    user = omni_ui.User()
    from asset.pivot.validator.ui.file_host import FileHost
    from asset.pivot.validator.ui.panel import Panel
    from asset.pivot.validator.ui.state.session import Session

    session = Session(FileHost(str(SAMPLES / "chair_sunk.usda"), Settings(), user.next_frame))
    user.panel = Panel(session, width=PANEL_PX, height=omni_ui.SIZE[1], position_x=0, position_y=0)
    for control, name in (("validate", "panel.png"), ("mode:place", "fix.png")):
        user.click(control)
        user.screenshot(work / name)
        save(Image.open(work / name).crop((0, 0, PANEL_PX, omni_ui.SIZE[1])), IMAGES / name)


def screenshot(page_file, height, name):
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=shutil.which("chromium")).new_page()
        page.set_viewport_size({"width": 1200, "height": height})
        page.goto(page_file.as_uri(), wait_until="networkidle")
        page.screenshot(path=IMAGES / name)


def reports(work):
    run("validate", SAMPLES.relative_to(ROOT), "--pictures", "--out", work, cwd=ROOT)
    screenshot(work / "report.html", 860, "report.png")
    run("lineup", SAMPLES, "--out", work)
    save(Image.open(work / "hero.png"), IMAGES / "lineup.png")
    inputs.warehouse(work, 200)
    shutil.copy(ROOT / "config" / "pivot-validator.toml", work)
    run("audit", "warehouse.usdc", "--out", ".", cwd=work)
    screenshot(work / "audit.html", 1000, "audit.png")
    save(Image.open(work / "occupancy.png"), IMAGES / "occupancy.png")


if __name__ == "__main__":
    IMAGES.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        for make in (sweeps, reports, panel):
            make(Path(folder))
