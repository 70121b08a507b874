"""How often each method's verdict matches the known answer. Prints a Markdown table."""

import argparse
import json
import subprocess
import sys
from pathlib import Path

from asset.pivot.validator import validate

HERE = Path(__file__).parent
CASES = HERE.parent / "tests" / "cases"

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--nvidia-python", help="a Python that has simready-foundation-tier-core")
    nvidia_python = parser.parse_args().nvidia_python
    truth = {name: case["status"] == "pass" for name, case in json.loads((CASES / "expected.json").read_text()).items()}
    verdicts = {"Asset Pivot Validator": {name: validate(CASES / name).status == "pass" for name in truth}}
    for title, python, method in (("Bounding box", sys.executable, "bbox"), ("NVIDIA's rule", nvidia_python, "nvidia")):
        if python:
            output = subprocess.run([python, HERE / "peers.py", method, CASES], capture_output=True, check=True).stdout
            verdicts[title] = json.loads(output.splitlines()[-1])
    print("| Method | Agrees | Passes what should not pass | Rejects what should pass |\n|---|---|---|---|")
    for title, verdict in verdicts.items():
        wrong = [[name[:-5] for name in truth if verdict[name] == passed != truth[name]] for passed in (True, False)]
        agrees = len(truth) - sum(map(len, wrong))
        print(
            f"| {title} | {agrees} of {len(truth)} | "
            + " | ".join(", ".join(names) or "none" for names in wrong)
            + " |"
        )
