"""Copies the enums into the JSON Schemas, and the catalogue of findings into the manual. A test checks the result."""

import json
import re
from pathlib import Path

from asset.pivot.validator.core.enums import Word
from asset.pivot.validator.model import asset_report, audit_report  # noqa: F401
from asset.pivot.validator.model.findings import Code

ROOT = Path(__file__).parents[1]
SCHEMAS = sorted((ROOT / "exts/asset.pivot.validator/asset/pivot/validator/report").glob("*.schema.json"))
MANUAL = ROOT / "docs" / "report-format.md"
TABLE_HEAD = "| Code | Severity | Meaning |\n|---|---|---|\n"
LINE_WIDTH = 120


def laid_out(value, indent=0, taken=0):
    """JSON with each value on one line, where that fits."""
    text = json.dumps(value)
    if indent + taken + len(text) < LINE_WIDTH or not isinstance(value, dict | list):
        return text
    if isinstance(value, list):
        items, brackets = [laid_out(item, indent + 2) for item in value], "[]"
    else:
        items, brackets = [f'"{key}": {laid_out(item, indent + 2, len(key) + 4)}' for key, item in value.items()], "{}"
    inner = ",\n".join(" " * (indent + 2) + item for item in items)
    return f"{brackets[0]}\n{inner}\n{' ' * indent}{brackets[1]}"


def wanted_texts():
    """What each file should hold. A definition that is named after an enum lists its values."""
    enums = {kind.__name__: kind for kind in Word.__subclasses__()}
    for path in SCHEMAS:
        schema = json.loads(path.read_text())
        for name in schema["$defs"].keys() & enums.keys():
            schema["$defs"][name] = {"enum": [member.value for member in enums[name]]}
        yield path, laid_out(schema) + "\n"
    rows = "".join(f"| `{code}` | {code.severity} | {code.meaning} |\n" for code in Code)
    table = re.compile(re.escape(TABLE_HEAD) + r"(\|.*\n)*")
    yield MANUAL, table.sub(lambda _: TABLE_HEAD + rows, MANUAL.read_text(encoding="utf-8"))


if __name__ == "__main__":
    for path, text in list(wanted_texts()):
        path.write_text(text, encoding="utf-8")
