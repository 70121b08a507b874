import os
import subprocess
import sys
import zipfile

import needs
from asset.pivot.validator import __version__
from builders import CASES, ROOT, read_report

EXTENSION = ROOT / "exts" / "asset.pivot.validator"


def test_the_wheel_works_outside_the_checkout(tmp_path):
    needs.module("hatchling")
    subprocess.run([sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path], cwd=ROOT, check=True)
    [wheel] = tmp_path.glob(f"*-{__version__}-*.whl")
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--target", tmp_path / "site", wheel], check=True
    )
    environment = {**os.environ, "PYTHONPATH": str(tmp_path / "site")}
    where = "import asset.pivot.validator as v; print(v.__file__)"
    assert str(tmp_path) in subprocess.check_output(
        [sys.executable, "-c", where], env=environment, text=True, cwd=tmp_path
    )
    subprocess.run(
        [tmp_path / "site/bin/pivot-validator", "validate", CASES / "crate.usda"],
        env=environment,
        cwd=tmp_path,
        check=True,
    )
    assert read_report(tmp_path / "pivot-report")["tool"]["version"] == __version__


def test_the_release_zip_holds_all_that_the_manifest_names(tmp_path):
    tomllib = needs.module("tomllib")
    subprocess.run([sys.executable, ROOT / "tools" / "package.py", tmp_path], check=True)
    names = set(zipfile.ZipFile(next(tmp_path.glob("*.zip"))).namelist())
    manifest = tomllib.loads((EXTENSION / "config" / "extension.toml").read_text())
    files = [manifest["package"][key] for key in ("readme", "changelog", "icon", "preview_image")]
    files += [module["name"].replace(".", "/") + "/__init__.py" for module in manifest["python"]["module"]]
    assert {f"asset.pivot.validator/{file}" for file in [*files, "config/extension.toml"]} <= names
    assert not [name for name in names if "__pycache__" in name]
    assert "pipapi" not in manifest["python"] and "omni.kit.pip_archive" in manifest["dependencies"]
    app = tomllib.loads(next((ROOT / "config").glob("*.kit")).read_text())
    assert "asset.pivot.validator" in app["dependencies"]
    assert app["settings"]["app"]["file"] == {"ignoreUnsavedStage": False, "ignoreUnsavedOnExit": False}
