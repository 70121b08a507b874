"""Small stages written as text, and the command run as users run it."""

import itertools
import json
import os
import subprocess
import sys
from pathlib import Path

import jsonschema
import numpy as np
import pytest

import asset.pivot.validator
from asset.pivot.validator import Settings, validate
from asset.pivot.validator.usd.read.opening import open_stage
from asset.pivot.validator.usd.read.reading import read_asset

ROOT = Path(__file__).parents[1]
CASES, SAMPLES = ROOT / "tests" / "cases", ROOT / "data" / "sample_assets"
REAL = os.environ.get("PIVOT_REAL_ASSETS")
COMMAND = [sys.executable, "-m", "asset.pivot.validator"]
_SCHEMAS = Path(asset.pivot.validator.__file__).parent / "report"
BODY = 'prepend apiSchemas = ["PhysicsRigidBodyAPI", "PhysicsMassAPI"]'
COLLIDER = 'prepend apiSchemas = ["PhysicsCollisionAPI"]'


def known_answers(only=lambda expected: True):
    """Our own cases, and the public assets if PIVOT_REAL_ASSETS names their folder."""
    return [
        pytest.param(folder / name, expected, id=Path(name).name)
        for folder in [CASES, *([Path(REAL)] if REAL else [])]
        for name, expected in json.loads((folder / "expected.json").read_text()).items()
        if only(expected)
    ]


def ops(**values):
    """ops(translate=(1, 2, 3), rotateZ=45), in that order. A dict gives time samples."""
    lines = []
    for name, value in values.items():
        kind = "double" if name in ("rotateX", "rotateY", "rotateZ") else "double3"
        lines.append(f"{kind} xformOp:{name}{'.timeSamples' * isinstance(value, dict)} = {value}")
    return "\n".join([*lines, f"uniform token[] xformOpOrder = {[f'xformOp:{name}' for name in values]}"]) + "\n"


def prim(kind, name, *body, meta=""):
    return f'def {kind} "{name}" (\n{meta}\n)\n{{\n' + "\n".join(body) + "\n}\n"


def xform(name, *body, meta=""):
    return prim("Xform", name, *body, meta=meta)


def box(name="Box", low=(-0.5, -0.5, 0), high=(0.5, 0.5, 1), *body, meta=""):
    points = [tuple(float((low, high)[n >> axis & 1][axis]) for axis in range(3)) for n in range(8)]
    indices = [0, 2, 3, 1, 4, 5, 7, 6, 0, 1, 5, 4, 2, 6, 7, 3, 0, 4, 6, 2, 1, 3, 7, 5]
    topology = f"int[] faceVertexCounts = {[4] * 6}\nint[] faceVertexIndices = {indices}"
    return prim("Mesh", name, f"point3f[] points = {points}", topology, *body, meta=meta)


def instancer(name, positions, prototypes, *body, indices=None):
    arrays = f"point3f[] positions = {positions}\nint[] protoIndices = {indices or [0] * len(positions)}"
    return prim("PointInstancer", name, arrays, f"rel prototypes = [{prototypes}]", *body)


def write(path, *prims, default="Asset", header='metersPerUnit = 1\nupAxis = "Z"'):
    path.parent.mkdir(parents=True, exist_ok=True)
    default_line = f'defaultPrim = "{default}"' if default else ""
    path.write_text(f"#usda 1.0\n(\n{default_line}\n{header}\n)\n" + "\n".join(prims), encoding="utf-8")
    return path


def write_asset(path, *body, meta="", **options):
    return write(path, xform("Asset", *body, meta=meta), **options)


def measure(path):
    """The asset as it is read, and its report."""
    return read_asset(open_stage(str(path)), None, Settings()).asset, validate(path)


def codes(report):
    return {finding.code for finding in report.findings}


def assert_box(report, low, high, tolerance=1e-5):
    assert report.bounds_m, report.message
    np.testing.assert_allclose(report.bounds_m, [low, high], atol=tolerance)


def run(*arguments, expect=0, **options):
    result = subprocess.run([*COMMAND, *map(str, arguments)], capture_output=True, text=True, timeout=120, **options)
    assert result.returncode == expect, result.stdout + result.stderr
    assert "Traceback" not in result.stderr
    return result


def read_report(path):
    """Every report that a test reads is held to the published schema, and to strict JSON."""
    text = (path / "report.json" if path.is_dir() else path).read_text()
    report = json.loads(text, parse_constant=pytest.fail)
    schema = _SCHEMAS / ("report.schema.json" if "assets" in report else "audit.schema.json")
    jsonschema.validate(report, json.loads(schema.read_text()))
    return report


def by_name(report):
    return {Path(entry["path"]).name: entry for entry in report["assets"]}


def video_frames(path):
    import imageio_ffmpeg

    reader = imageio_ffmpeg.read_frames(str(path))
    meta = next(reader)
    assert (meta["codec"], meta["pix_fmt"][:7], meta["size"]) == ("h264", "yuv420p", (640, 480))
    return np.array([np.frombuffer(frame, np.uint8).reshape(480, 640, 3) for frame in reader]).astype(int)


def orange(frame):
    return (frame[..., 0] > 120) & (frame[..., 1] > 0.35 * frame[..., 0]) & (frame[..., 2] < 0.3 * frame[..., 0])


def red(frame):
    return (frame[..., 0] > 120) & (frame[..., 1] < 0.35 * frame[..., 0])


def variants(name, **bodies):
    """A body is a variant's content, or starts with its metadata in brackets."""
    blocks = [f'"{key}" {body if body[0] == "(" else f"{{{body}}}"}\n' for key, body in bodies.items()]
    return f'variantSet "{name}" = {{\n{"".join(blocks)}}}\n'


def selecting(**choices):
    lines = "".join(f'string {name} = "{variant}"\n' for name, variant in choices.items())
    return f"variants = {{\n{lines}}}\nprepend variantSets = {list(choices)}"


def over(name, *body):
    return f'\nover "{name}" {{\n' + "\n".join(body) + "\n}\n"


def snapshot(folder):
    """Every file below a folder, hidden ones too, with its content."""
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def plate_with_holes(*holes, size=(0.4, 0.3), low=0.1, high=0.12):
    """Square holes, each (x, y, half side), in a plate from the origin to `size`. Every face has its own vertices."""
    xs = sorted({0, size[0], *(x + side * half for x, _, half in holes for side in (-1, 1))})
    ys = sorted({0, size[1], *(y + side * half for _, y, half in holes for side in (-1, 1))})
    quads = []
    for (x0, x1), (y0, y1) in itertools.product(itertools.pairwise(xs), itertools.pairwise(ys)):
        ring = [(x0, y0), (x1, y0), (x1, y1), (x0, y1)]
        if any(abs((x0 + x1) / 2 - x) < half and abs((y0 + y1) / 2 - y) < half for x, y, half in holes):
            quads += [[(*a, low), (*b, low), (*b, high), (*a, high)] for a, b in itertools.pairwise([*ring, ring[0]])]
        else:
            quads += [[(*corner, z) for corner in ring] for z in (low, high)]
    points = [tuple(map(float, point)) for quad in quads for point in quad]
    topology = f"int[] faceVertexCounts = {[4] * len(quads)}\nint[] faceVertexIndices = {list(range(len(points)))}"
    return prim("Mesh", "Plate", f"point3f[] points = {points}", topology)
