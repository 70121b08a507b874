"""The offline review page: one file, put together from the sources in page/."""

from __future__ import annotations

import json
import os
import re
from functools import cache
from pathlib import Path

from ..core.files import PathLike
from ..model.library_report import LibraryReport
from ..model.plain import to_plain
from .json_file import Report

_SOURCES = Path(__file__).with_name("page")
_SCRIPTS = ("dom", "toml", "decisions", "address", "filters", "picture", "deciding", "detail", "sheet", "main")
_MODULE_SYNTAX = re.compile(r"^import [^;]*;\n|^export ", re.MULTILINE)  # a page opened as a file loads no modules
_NEAR_FOLDERS = 3


def to_html(report: Report, out: PathLike, is_running: bool = False) -> str:
    if isinstance(report, LibraryReport):
        from .library_page import library_page

        page = library_page(report, is_running)
    else:
        from .audit_page import audit_page

        page = audit_page(report)
    page = page._replace(command_folder=_working_folder(out))
    # Escaping "<" keeps any text inside the script element, and the page only ever sets textContent.
    data = json.dumps(to_plain(page), separators=(",", ":")).replace("<", "\\u003c")
    return _template().replace("__DATA__", data)


@cache
def _template() -> str:
    def read(name: str) -> str:
        return (_SOURCES / name).read_text(encoding="utf-8")

    script = "".join(_MODULE_SYNTAX.sub("", read(f"{name}.js")) for name in _SCRIPTS)
    page = read("index.html").replace(
        '<link rel="stylesheet" href="style.css">', f"<style>\n{read('style.css')}</style>"
    )
    return page.replace('<script type="module" src="main.js">', f'<script type="module">\n{script}')


def _working_folder(out: PathLike) -> str:
    """By its name, and by the way there if that is short. The page holds no path that the user did not give."""
    working, page_folder = Path.cwd(), Path(os.path.abspath(out))
    way = (
        f", which is {os.path.relpath(working, page_folder)} from this page"
        if working in page_folder.parents[:_NEAR_FOLDERS]
        else ""
    )
    return f"Run it in the folder where this report was made: “{working.name or working}”{way}."
