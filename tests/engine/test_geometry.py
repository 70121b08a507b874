"""The maths against brute force, on seeded random input."""

import numpy as np
import pytest
from pxr import Gf, Usd

import oracle
from asset.pivot.validator import validate
from asset.pivot.validator.geometry.assembly import Assembly
from asset.pivot.validator.geometry.atlas import Atlas
from asset.pivot.validator.geometry.camera import Camera
from asset.pivot.validator.geometry.shapes import Mesh, PointSet, settle
from asset.pivot.validator.geometry.surface import triangulate
from asset.pivot.validator.geometry.transforms import rotation
from asset.pivot.validator.scene.neighbours import neighbours
from asset.pivot.validator.scene.outlines import Band, outlines
from asset.pivot.validator.scene.probing import Prober
from asset.pivot.validator.scene.raster import Grid, grown
from builders import box, instancer, ops, prim, write, xform

SEEDS = range(12)


def random_matrices(rng, count):
    matrices = np.tile(np.eye(4), (count, 1, 1))
    matrices[:, :, :3] = rng.normal(size=(count, 4, 3))
    return matrices


def random_mesh(rng):
    points = rng.normal(size=(rng.integers(3, 9), 3))
    indices = np.stack([np.arange(len(points)), *rng.integers(0, len(points), (2, len(points)))], axis=1)
    mesh = Mesh(points, np.full(len(points), 3, np.int32), indices.ravel().astype(np.int32))
    settle([mesh])
    return mesh


@pytest.mark.parametrize("seed", SEEDS)
def test_the_surface_of_some_parts_is_each_of_their_triangles(seed):
    rng = np.random.default_rng(seed)
    meshes = [random_mesh(rng) for _ in range(12)]
    shapes, matrices = [meshes[number] for number in rng.integers(0, 12, 16)], random_matrices(rng, 16)
    parts = rng.permutation(16)[: rng.integers(1, 17)]
    wanted = [oracle.moved(shapes[n].points[shapes[n].indices], matrices[n]).reshape(-1, 9) for n in parts]
    found = Assembly.of(shapes, matrices).select(parts).surface().corners().reshape(-1, 9)
    np.testing.assert_allclose(sorted(found.round(9).tolist()), sorted(np.vstack(wanted).round(9).tolist()))


@pytest.mark.parametrize("seed", SEEDS)
def test_an_atlas_answers_as_each_shape_would_whichever_it_is_asked_about_first(seed):
    rng = np.random.default_rng(seed)
    sides = rng.uniform(0.1, 5, (9, 3))
    atlas = Atlas([Mesh.cuboid(each) for each in sides], np.stack([-sides / 2, sides / 2], axis=1))
    for count in (1, 3, 20):
        asked = rng.integers(0, 9, count)
        origins = np.dstack([rng.uniform(-2, 2, (count, 8, 2)), np.full((count, 8), 10)])
        is_over = (np.abs(origins[..., :2]) < sides[asked, None, :2] / 2).all(axis=2)
        wanted = np.where(is_over, 10 - sides[asked, 2:] / 2, np.inf)
        np.testing.assert_allclose(atlas.cast(asked, origins, np.array([[[0, 0, -1.0]]])), wanted, rtol=1e-4)


@pytest.mark.parametrize("seed", SEEDS)
def test_an_outline_marks_the_cells_that_edges_cross_within_its_band(seed):
    rng = np.random.default_rng(seed)
    mesh, matrices = random_mesh(rng), random_matrices(rng, 3)
    matrices[2] = matrices[1] @ rotation((0, 0, 1), rng.uniform(0, 360), about=(1, 2, 0))  # a copy, turned on the floor
    grid = Grid.over(np.full(2, -20.0), np.full(2, 20.0))
    marked = outlines(Prober(Assembly.of([mesh] * 3, matrices)), np.arange(3), grid, Band(-0.5, 0.8))

    triangles = np.vstack([oracle.moved(mesh.points[mesh.indices], matrix) for matrix in matrices]).reshape(-1, 3, 3)

    def cells_at(weights, slack_m):
        points = (weights @ triangles).reshape(-1, 3)
        points = points[(points[:, 2] > -0.5 - slack_m) & (points[:, 2] < 0.8 + slack_m)]
        cells = np.zeros(grid.shape, bool)
        cells[tuple(((points[:, :2] - grid.corner_m) // grid.cell_m).astype(int).T)] = True
        return cells

    share = np.linspace(0, 1, 400)
    on_edges = np.vstack([np.roll(np.stack([share, 1 - share, 0 * share], axis=1), n, axis=1) for n in range(3)])
    on_faces = np.vstack([on_edges, rng.dirichlet((1, 1, 1), 20_000)])
    assert not (cells_at(on_edges, 0) & ~grown(marked, 1)).any()
    assert not (marked & ~grown(cells_at(on_faces, 0.05), 2)).any()


@pytest.mark.parametrize("seed", SEEDS)
def test_reach_of_nested_assemblies_equals_that_of_every_point(seed):
    rng = np.random.default_rng(seed)
    points = rng.normal(size=(rng.integers(1, 30), 3))
    shape = PointSet(points)
    for count in rng.integers(1, 25, 3):
        matrices = random_matrices(rng, count)
        parts = np.array([oracle.moved(points, matrix) for matrix in matrices])
        shape, points = Assembly.of([shape] * count, matrices), parts.reshape(-1, 3)
    directions = rng.normal(size=(40, 3))
    np.testing.assert_allclose(shape.reach(directions), (points @ directions.T).max(axis=0))
    assert (shape.ceiling(directions) >= shape.reach(directions) - 1e-9).all()
    np.testing.assert_allclose(shape.part_boxes, np.stack([parts.min(axis=1), parts.max(axis=1)], axis=1))


@pytest.mark.parametrize("seed", SEEDS)
def test_reach_of_a_crowd_of_close_contenders(seed):
    rng = np.random.default_rng(seed)
    points, matrices, directions = rng.normal(size=(50, 3)), random_matrices(rng, 3000), rng.normal(size=(36, 3))
    matrices[:, :3, :3] = np.linalg.qr(matrices[:, :3, :3])[0]
    matrices[:, 3, :3] /= 100
    everything = np.vstack([oracle.moved(points, matrix) for matrix in matrices])
    reach = Assembly.of([PointSet(points)] * 3000, matrices).reach(directions)
    np.testing.assert_allclose(reach, (everything @ directions.T).max(axis=0))


@pytest.mark.parametrize("is_ordered", [True, False])
def test_skipping_blocks_of_a_large_set_loses_nothing(is_ordered):
    rng = np.random.default_rng(0)
    steps, directions = rng.normal(size=(100_001, 3)).astype(np.float32), rng.normal(size=(36, 3))
    points = steps.cumsum(axis=0) if is_ordered else steps
    np.testing.assert_allclose(PointSet(points).reach(directions), (points @ directions.T).max(axis=0), rtol=1e-12)


@pytest.mark.parametrize("seed", SEEDS)
def test_rotation_is_gfs(seed):
    axis, about, (degrees, *_) = np.random.default_rng(seed).uniform(-180, 180, (3, 3))
    turn = Gf.Matrix4d().SetRotate(Gf.Rotation(Gf.Vec3d(*axis), degrees))
    expected = Gf.Matrix4d().SetTranslate(Gf.Vec3d(*-about)) * turn * Gf.Matrix4d().SetTranslate(Gf.Vec3d(*about))
    np.testing.assert_allclose(rotation(axis, degrees, about), expected, atol=1e-9)


@pytest.mark.parametrize("seed", SEEDS)
def test_a_framing_camera_sees_every_point(seed):
    rng = np.random.default_rng(seed)
    points = (rng.normal(size=(20, 3)) * rng.uniform(0.01, 1, 3) + rng.normal(size=3)) * 10 ** rng.uniform(-3, 3)
    pixels = Camera.framing(points, rng.normal(size=3)).project(points)
    assert (pixels > (0, 40, 0)).all() and (pixels[:, :2] < (640, 440)).all()


@pytest.mark.parametrize("seed", SEEDS)
def test_neighbours_are_exactly_the_boxes_that_overlap(seed):
    rng = np.random.default_rng(seed)
    low = rng.uniform(0, 30, (300, 3))
    boxes = np.stack([low, low + rng.exponential(1, (300, 3)) ** 2], axis=1)
    boxes[0], boxes[1] = [(-1e5, -1e5, 0), (1e5, 1e5, 0)], boxes[1] + 1e4
    meets = (boxes[:, None, 0, :2] <= boxes[None, :, 1, :2]).all(axis=2)
    assert sorted(map(sorted, neighbours(boxes, 0).tolist())) == np.argwhere(np.triu(meets & meets.T, 1)).tolist()


def test_mixed_polygons_become_fans():
    assert triangulate(np.array([3, 5]), np.arange(8)).tolist() == [[0, 1, 2], [3, 4, 5], [3, 5, 6], [3, 6, 7]]


def random_prims(rng, depth, library):
    """Shapes, groups, native instances and instancers, inside each other."""

    def vector(low, high):
        return tuple(rng.uniform(low, high, 3).round(3).tolist())

    name = f"P{rng.integers(1e9)}"
    pose = ops(
        translate=vector(-2, 2),
        rotateXYZ=vector(0, 360),
        scale=tuple(v * int(rng.choice([1, -1])) for v in vector(0.5, 1.5)),
    )
    if depth == 0:
        kind = rng.choice(["Mesh", "Cube", "Sphere", "Cylinder", "Cone", "Capsule", "Points"])
        if kind == "Mesh":
            return box(name, vector(-1, 0), vector(0.1, 1), pose)
        detail = f"point3f[] points = {[vector(-1, 1) for _ in range(5)]}" if kind == "Points" else ""
        axis = f'uniform token axis = "{rng.choice(list("XYZ"))}"' if kind in ("Cylinder", "Cone", "Capsule") else ""
        return prim(kind, name, pose, detail, axis)
    inside = [random_prims(rng, depth - 1, library) for _ in range(2)]
    inside.append(
        box(
            "Hidden",
            (-50,) * 3,
            (50,) * 3,
            rng.choice(['token visibility = "invisible"', 'uniform token purpose = "guide"']),
        )
    )
    match rng.integers(3):
        case 0:
            return xform(name, pose, *inside)
        case 1:
            library.append(xform(f"Lib{name}", *inside).replace("def", "class", 1))
            arc = f"instanceable = true\nreferences = </Lib{name}>"
            return xform(name, pose, meta=arc) + xform(f"{name}b", ops(rotateY=70), meta=arc)
    arrays = f"float3[] scales = {[vector(0.5, 1.5) for _ in range(3)]}\nint64[] invisibleIds = [1]"
    turns = "quath[] orientations = [(0.5, 0.5, 0.5, 0.5), (1, 0, 0, 0), (0, 1, 0, 0)]"
    prototypes = f'over "Protos" {{\n{xform("A", ops(rotateZ=30, translate=(1, 0, 0)), *inside)}}}'
    return instancer(name, [vector(-3, 3), (90, 90, 90), vector(-3, 3)], "<Protos/A>", pose, arrays, turns, prototypes)


@pytest.mark.parametrize("seed", range(24))
def test_random_nested_stages_measure_as_their_points_do(seed, tmp_path):
    rng, library = np.random.default_rng(seed), []
    body = random_prims(rng, int(rng.integers(1, 4)), library)
    header = f'metersPerUnit = {rng.choice([1, 0.01])}\nupAxis = "{rng.choice(["Y", "Z"])}"'
    path = write(tmp_path / "a.usda", xform("Asset", ops(rotateX=10), body), *library, header=header)
    points, report = oracle.all_points(Usd.Stage.Open(str(path))), validate(path)
    tolerance = 5e-4 * np.ptp(points, axis=0).max()
    np.testing.assert_allclose(report.bounds_m, [points.min(axis=0), points.max(axis=0)], atol=tolerance)
    values = {name: check.value_m for name, check in report.checks.items()}
    assert values == pytest.approx(oracle.checks(points), abs=tolerance)
