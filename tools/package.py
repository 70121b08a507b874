"""Builds the extension's release zip: `python tools/package.py [FOLDER]`. It needs only the standard library."""

import runpy
import sys
import zipfile
from pathlib import Path

ROOT = Path(__file__).parents[1]
EXTENSION = ROOT / "exts" / "asset.pivot.validator"

if __name__ == "__main__":
    version = runpy.run_path(str(EXTENSION / "asset/pivot/validator/core/version.py"))["VERSION"]
    path = Path(sys.argv[1] if sys.argv[1:] else ROOT / "dist", f"{EXTENSION.name}-{version}.zip")
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
        for file in sorted(EXTENSION.rglob("*")):
            if file.is_file() and "__pycache__" not in file.parts:
                archive.write(file, file.relative_to(EXTENSION.parent))
    print(path)
