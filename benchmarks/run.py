"""Generates inputs, and times whole processes beside the peers that are installed. Prints Markdown tables."""

import argparse
import json
import os
import shutil
import signal
import statistics
import subprocess
import sys
import tempfile
import time
from functools import partial
from pathlib import Path

HERE = Path(__file__).parent
OURS = str(Path(sys.executable).with_name("pivot-validator"))
LONG_RUN_S = 8  # a run that takes longer is not repeated

# name: (title, generator in inputs.py, its arguments, has videos, is compared with peers)
INPUTS = {
    "prop": ("prop, 1k triangles", "scan", [1000], True, True),
    "scan": ("scan, 1.2M triangles", "scan", [1_200_000, 1, -0.2], True, True),
    "large-scan": ("scan, 6M triangles", "scan", [6_000_000], True, True),
    "assembly": ("assembly, 6,000 meshes", "assembly", [6000], True, True),
    "instances": ("12,000 instances of 1k triangles", "instances", [12_000], True, True),
    "library": ("library, 1,000 props", "library", [1000], False, True),
    "million": ("1M instances of 1k triangles", "instances", [1_000_000], True, False),
    "quads": ("scan, 6M quads", "scan", [12_000_000, 2, 0.3, True], True, False),
    "native": ("12,000 native instances", "assembly", [12_000, True], True, False),
    "large-assembly": ("assembly, 60,000 meshes", "assembly", [60_000], True, False),
    "curves": ("100,000 curves", "curves", [100_000], True, False),
}
# generator: (title, its size)
LARGE_ASSETS = {
    "ngons": ("500,000 n-gons", 500_000),
    "skinned": ("skinned, 2M triangles", 2_000_000),
    "robot": ("robot, 500 links", 500),
}


def generated(work, name, generator, *arguments):
    """In a process of its own: a child's peak memory counts what its parent held."""
    path = work / (name if generator in ("library", "warehouse", "yard") else f"{name}.usdc")
    if not path.exists():
        subprocess.run(
            [sys.executable, "-c", f"import inputs; inputs.{generator}({str(path)!r}, *{arguments})"],
            cwd=HERE,
            check=True,
        )
    return path


def timed(command, out=None, runs=5):
    """Median seconds, and the peak megabytes of the largest process."""
    seconds, peak_mb = [], 0
    while len(seconds) < runs and sum(seconds[:1]) < LONG_RUN_S:
        if out:
            shutil.rmtree(out, ignore_errors=True)
        started = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
        _, status, usage = os.wait4(process.pid, 0)
        seconds.append(time.perf_counter() - started)
        peak_mb = max(peak_mb, usage.ru_maxrss / 1024)
        if status:
            raise SystemExit(f"{command} failed")
    return statistics.median(seconds), peak_mb


def cell(result, ours=None):
    if result is None:
        return "-"
    return f"{result[0]:.2f} ({result[1]:.0f})" + (f" **{result[0] / ours[0]:.1f}x**" if ours else "")


def usdrecord(program, path, out):
    """The same 20 poses, without our lights, floor and materials, which would slow it."""
    subprocess.run(
        [OURS, "validate", path, "--no-video", "--save-stage", "--out", out], stdout=subprocess.DEVNULL, check=True
    )
    stage = next(out.rglob("scratch.usda"))
    off = "".join(f'over "{name}" (active = false) {{}}\n' for name in ("Sun", "Sky", "Ground", "Pivot"))
    plain = stage.with_name("plain.usda")
    header = '#usda 1.0\n(\nupAxis = "Z"\ntimeCodesPerSecond = 12\nsubLayers = [@./scratch.usda@]\n)\n'
    plain.write_text(f'{header}over "World" {{\nover "Looks" (active = false) {{}}\nover "Scene" {{\n{off}}}\n}}\n')
    options = ["--camera", "/World/Camera", "--imageWidth", "640", "--frames", "0:57x3"]
    return timed(
        ["xvfb-run", "-a", Path(program).with_name("python"), program, *options, plain, out / "frame.###.png"], runs=3
    )


def validation(work, options):
    print("| Input | Floor | Score | NVIDIA's rule | With videos | usdrecord | Fix |\n|---|---|---|---|---|---|---|")
    out = work / "out"
    for name, (title, generator, arguments, has_videos, is_compared) in INPUTS.items():
        if options.only and name not in options.only:
            continue
        path = generated(work, name, generator, *arguments)
        floor = timed([sys.executable, HERE / "peers.py", "floor", path])
        score = timed([OURS, "validate", path, "--no-video", "--out", out], out)
        videos = timed([OURS, "validate", path, "--out", out], out) if has_videos else None
        fix = timed([OURS, "fix", path, "--to", "top", "--out", out / "fixed.usdc"], out, 3) if has_videos else None
        rule = record = None
        if is_compared and options.nvidia_python:
            rule = timed([options.nvidia_python, HERE / "peers.py", "nvidia", path], runs=3)
        if is_compared and has_videos and options.usdrecord:
            record = usdrecord(options.usdrecord, path, out)
        cells = [title, cell(floor), cell(score), cell(rule, score), cell(videos), cell(record, videos), cell(fix)]
        print(f"| {' | '.join(cells)} |", flush=True)


def scenes(work, options):
    out = work / "out"
    print("| Job | Seconds (MB) |\n|---|---|")
    warehouse = generated(work, "warehouse10000", "warehouse", 10_000) / "warehouse.usdc"
    audits = {
        "10,000 objects": [warehouse],
        "the same with --repair": [warehouse, "--repair", out / "repaired.usda"],
        "10,000 objects that all differ": [generated(work, "yard", "yard", 10_000) / "yard.usdc"],
        "100,000 objects": [generated(work, "warehouse100000", "warehouse", 100_000) / "warehouse.usdc"],
    }
    if folder := os.environ.get("PIVOT_SCENES"):
        audits |= {name: [Path(folder, name)] for name in json.loads(Path(folder, "expected.json").read_text())}
    for title, arguments in audits.items():
        print(f"| audit, {title} | {cell(timed([OURS, 'audit', *arguments, '--out', out], out, 3))} |", flush=True)
    library = generated(work, "library", "library", 1000)
    for title, path in (("100", library / "set0"), ("1,000", library)):
        print(f"| lineup, {title} props | {cell(timed([OURS, 'lineup', path, '--out', out], out, 3))} |", flush=True)


def real(work, options):
    """The library of real assets that PIVOT_LIBRARY names."""
    library, out = os.environ.get("PIVOT_LIBRARY"), work / "out"
    if not library:
        return
    print("| Job | Seconds (MB) |\n|---|---|")
    scores = timed([OURS, "validate", library, "--no-video", "--out", out], out)
    print(f"| Scores | {cell(scores)} |")
    if options.nvidia_python:
        rule = timed([options.nvidia_python, HERE / "peers.py", "nvidia", library], runs=3)
        print(f"| NVIDIA's rule | {cell(rule, scores)} |")
    jobs = {
        "With pictures": ["validate", library, "--pictures"],
        "With videos": ["validate", library],
        "Fixed and normalised into a copy": ["fix", library, "--normalize"],
    }
    for title, arguments in jobs.items():
        print(f"| {title} | {cell(timed([OURS, *arguments, '--out', out], out, 3))} |", flush=True)


def endurance(work, options):
    """10,000 assets, 100 of them broken, with a kill and a restart. Every entry is checked."""
    folder, out = generated(work, "library10000", "library", 10_000, 200), work / "out"
    for number in range(0, 10_000, 100):
        path = folder / f"set{number // 100}" / f"prop{number}.usdc"
        path.write_bytes([b"", b"not USD", path.read_bytes()[:300]][number % 3])
    command = [OURS, "validate", folder, "--no-video", "--out", out]
    shutil.rmtree(out, ignore_errors=True)
    killed = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    time.sleep(3)
    killed.send_signal(signal.SIGKILL)
    killed.wait()
    started, workers_mb = time.perf_counter(), []
    restarted = subprocess.Popen(command, stdout=subprocess.PIPE, text=True)
    while restarted.poll() is None:
        sizes = subprocess.run(["ps", "-o", "rss=", "--ppid", str(restarted.pid)], capture_output=True).stdout.split()
        workers_mb += [max(map(int, sizes)) // 1024] if sizes else []
        time.sleep(0.5)
    entries = json.loads((out / "report.json").read_text())["assets"]
    statuses = {int(Path(entry["path"]).stem[4:]): entry["status"] for entry in entries}
    expected = {n: "error" if n % 100 == 0 else "skipped" if n % 2 else "pass" for n in range(10_000)}
    print(f"{len(entries):,} entries, {sum(statuses.get(n) == status for n, status in expected.items()):,} right.")
    print(f"The restart took {time.perf_counter() - started:.1f} s. {restarted.communicate()[0].splitlines()[-2]}")
    print(f"Largest worker, every half second, in MB: {workers_mb}")


def features(work, options):
    """Advice, spawn checks, normalising, picking, copying and repair, on ten times the usual size."""
    out = work / "out"
    print("| Input | Job | Command | Python | Panel | Its longest stall |\n|---|---|---|---|---|---|")

    def row(title, job, path, command):
        cells = [title, job, cell(command and timed([OURS, *command], out, 3))]
        for interface in ("python", "panel"):
            shutil.rmtree(out, ignore_errors=True)
            script = [sys.executable, HERE / "features.py", interface, job, path, out]
            said = subprocess.run(script, capture_output=True, text=True)
            cells += [line.removeprefix("= ") for line in said.stdout.splitlines() if line.startswith("= ")] or [
                said.stderr[-300:]
            ]
        print(f"| {' | '.join(cells)} |", flush=True)

    for name, (title, size) in LARGE_ASSETS.items():
        path = generated(work, name, name, size)
        row(title, "advise", path, ["validate", path, "--no-video", "--out", out])
        row(title, "normalise", path, ["fix", path, "--normalize", "--turn", "x90", "--out", out / "fixed.usdc"])
        row(title, "pick", path, None)
    library = generated(work, "library", "library", 1000)
    row("1,000 props", "copy", library, ["fix", library, "--normalize", "--out", out])
    scene = generated(work, "warehouse100000", "warehouse", 100_000) / "warehouse.usdc"
    row("100,000 objects", "map", scene, ["audit", scene, "--out", out])
    row("100,000 objects", "repair", scene, ["audit", scene, "--out", out, "--repair", out / "repaired.usda"])


def api(work, options):
    paths = [generated(work, name, INPUTS[name][1], *INPUTS[name][2]) for name in ("prop", "scan", "assembly")]
    subprocess.run([sys.executable, HERE / "api.py", *paths], check=True)


def panel(work, options):
    print(
        "| Host | Input | Click to score | Click to first frame | Longest stall | In a fix |\n|---|---|---|---|---|---|"
    )
    rows = [(name, *INPUTS[name][:3]) for name in ("prop", "scan")]
    rows.append(("assembly10000", "assembly, 10,000 meshes", "assembly", [10_000]))
    rows.append(("warehouse10000", "scene, 10,000 references", "warehouse", [10_000]))
    for host in ("standalone", "kit-doubles"):
        for name, title, generator, arguments in rows:
            path = generated(work, name, generator, *arguments)
            command = [sys.executable, HERE / "panel.py", host, path / "warehouse.usdc" if path.is_dir() else path]
            said = subprocess.run(command, capture_output=True, text=True).stdout
            print(f"| {host} | {title} | {next(line for line in said.splitlines() if ' | ' in line)} |")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (validation, real, scenes, endurance, features, api, panel)}
    parser = argparse.ArgumentParser(description=__doc__)
    add = partial(parser.add_argument, metavar="PATH")
    add("--work", type=Path, help="keep the generated inputs here")
    add("--nvidia-python", help="a Python that has simready-foundation-tier-core")
    add("--usdrecord", default=shutil.which("usdrecord"), help="usdrecord from conda-forge's openusd")
    parser.add_argument("--parts", nargs="+", choices=parts, default=list(parts))
    parser.add_argument("--only", nargs="+", choices=INPUTS, help="validate only these inputs")
    options = parser.parse_args()
    subprocess.run([sys.executable, "-m", "compileall", "-q", HERE.parent / "exts"], check=True)
    with tempfile.TemporaryDirectory() as temporary:
        for part in options.parts:
            parts[part]((options.work or Path(temporary)).resolve(), options)
            print()
