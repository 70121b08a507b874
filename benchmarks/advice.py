"""The advice against a labelled library, beside the rule "move whatever is below threshold". Prints Markdown.

The folder holds `labels.json`: for each file, its `action` (keep or move), and whether that label is `clear`.
"""

import argparse
import json
from collections import Counter
from pathlib import Path

from asset.pivot.validator import validate


def outcomes(folder):
    """For each clear label: the file, the label, our advice and the threshold rule's."""
    for name, label in json.loads((folder / "labels.json").read_text()).items():
        if label["clear"]:
            report = validate(folder / name)
            yield name, label, report, "move" if report.reason == "below_threshold" else "keep"


def table(rows):
    ours = Counter((label["action"], str(report.action)) for _, label, report, _ in rows)
    rule = Counter((label["action"], by_threshold) for _, label, _, by_threshold in rows)
    lines = ["| Method | Label | Keep | Move | Review |", "|---|---|---|---|---|"]
    for method, counts in (("Advice", ours), ("Threshold rule", rule)):
        for label in ("keep", "move"):
            cells = " | ".join(str(counts[label, action]) for action in ("keep", "move", "review"))
            lines.append(f"| {method} | {label} | {cells} |")
    return "\n".join(lines)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    rows = list(outcomes(parser.parse_args().folder))
    print(table(rows), end="\n\n")
    for name, label, report, _ in rows:
        if report.action != label["action"]:
            print(f"{name}, labelled {label['action']}: {report.message}")
