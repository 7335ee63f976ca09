"""The compact field and the surface, as VTK reads them."""

import math

import numpy as np
import pytest
from field import interpolate, read_field
from pytest import approx

POINTS = ([0.13, 0.31, 0.42], [0.6, 0.15, 0.2], [0.05, 0.2, 0.7])
# The two materials carry the same flux along x. So the flux along y jumps, by a factor of 3.
LAYERS = {
    "define": {"u": "if(x < 0.5, 3*x, 1 + x) + y^2 - z^2"},
    "mesh": {"box": {"cells": [2, 3, 2]}},
    "materials": {"default": {"conductivity": 1}, "right": {"where": "x > 0.5", "conductivity": 3}},
    "boundaries": {"default": {"value": "u"}},
    "solver": {"tolerance": 1e-13},
}
FLAT = ["mesh.box.cells=[2, 3]", "materials.default.source=-2", "materials.right.source=-6"]
MESHES = {
    "hexahedra": ["degree=2"],
    "quartic": ["degree=4", "mesh.transform=[x, 1 - y, z + y/4]"],
    "hanging": ["degree=3", "mesh.refine_where={where: x + y < 0.5}"],
    "quadrilaterals": ["degree=5", *FLAT],
    "triangles": ["degree=3", "mesh.elements=triangles", *FLAT],
    "tetrahedra": ["degree=3", "mesh.elements=tetrahedra"],
}


def array(grid, name):
    data = grid.GetPointData().GetArray(name)
    return np.array([data.GetTuple(point) for point in range(grid.GetNumberOfPoints())])


def field_of(tessera, problem, kind, *settings, ranks=1):
    summary = tessera.solve(problem, f"output.field={kind}", *settings, ranks=ranks)
    return summary, read_field(tessera.results / "solution.vtu")


@pytest.mark.quick
@pytest.mark.parametrize("kind", ["surface", "compact"])
@pytest.mark.parametrize("mesh", MESHES)
def test_values_inside_the_cells(tessera, mesh, kind):
    _, grid = field_of(tessera, LAYERS, kind, *MESHES[mesh], ranks=3)
    for index in range(grid.GetNumberOfCells()):
        conductivity = 1 + 2 * grid.GetCellData().GetArray("material").GetValue(index)
        for reference in POINTS:
            (x, y, z), u = interpolate(grid, index, reference, "u")
            assert u == approx(min(3 * x, 1 + x) + y**2 - z**2, abs=2e-5)
            flux = [interpolate(grid, index, reference, "heat_flux", c)[1] for c in range(3)]
            assert flux == approx([-3, -2 * y * conductivity, 2 * z * conductivity], abs=2e-5)


@pytest.mark.parametrize(("elements", "faces"), [("hexahedra", 32), ("tetrahedra", 64)])
def test_cells_share_their_points_within_a_material(tessera, elements, faces):
    summary, grid = field_of(tessera, LAYERS, "compact", f"mesh.elements={elements}")
    assert (grid.GetNumberOfCells(), grid.GetNumberOfPoints()) == (summary["cells"], 6 * 7 * 5)
    assert grid.GetPoints().GetData().GetDataTypeAsString() == "float"
    _, grid = field_of(tessera, LAYERS, "surface", f"mesh.elements={elements}")
    assert (grid.GetNumberOfCells(), grid.GetNumberOfPoints()) == (faces, 6 * 7 * 5 - 4 * 5 * 3)


@pytest.mark.parametrize("mirror", ["x", "1 - x"])
@pytest.mark.parametrize("elements", ["hexahedra", "tetrahedra"])
def test_the_surface_faces_outward(tessera, elements, mirror):
    _, grid = field_of(tessera, LAYERS, "surface", f"mesh.elements={elements}", f"mesh.transform=[{mirror}, y, z]")
    for index in range(grid.GetNumberOfCells()):
        a, b, c = (np.array(grid.GetPoint(grid.GetCell(index).GetPointId(k))) for k in range(3))
        assert np.cross(b - a, c - b) @ (a - 0.5) > 0


@pytest.mark.parametrize("cells", [1, 3])
def test_periodic_copies_keep_their_places(tessera, cells):
    problem = {**LAYERS, "define": {"u": "x"}, "materials": {"default": {}}}
    _, grid = field_of(tessera, problem, "compact", f"mesh.box={{cells: [2, {cells}, 2], periodic: [y]}}", ranks=2)
    for index in range(grid.GetNumberOfCells()):
        bounds = grid.GetCell(index).GetBounds()
        assert bounds[3] - bounds[2] == approx(1 / cells, abs=1e-6)
        (x, _, _), u = interpolate(grid, index, POINTS[0], "u")
        assert u == approx(x, abs=1e-6)


def test_a_part_far_from_the_origin_keeps_its_shape(tessera):
    settings = ["mesh.transform=[x, y, z + 1e6 + 1/7]", "define.u=x", "materials.right=null"]
    _, grid = field_of(tessera, LAYERS, "compact", *settings)
    assert grid.GetBounds()[4] == approx(1e6 + 1 / 7, abs=1e-8)


@pytest.mark.parametrize("kind", ["true", "Surface"])
def test_the_field_shows_the_peak_stress_of_the_summary(tessera, kind):
    summary, grid = field_of(tessera, tessera.configs / "cube.yaml", kind, "mesh.refine=0", "mesh.elements=tetrahedra")
    assert array(grid, "von_mises").max() == approx(summary["peak_stress"]["value"], rel=1e-6)
    assert np.linalg.norm(array(grid, "displacement"), axis=1).max() == approx(summary["max"]["value"], rel=1e-6)
    xx, yy, zz, xy, yz, xz = array(grid, "stress")[7]
    square = ((xx - yy) ** 2 + (yy - zz) ** 2 + (zz - xx) ** 2) / 2 + 3 * (xy**2 + yz**2 + xz**2)
    assert array(grid, "von_mises")[7] == approx(math.sqrt(square), rel=1e-5)


@pytest.mark.parametrize("kind", ["surface", "compact"])
def test_each_field_of_a_series_has_its_own_time(tessera, kind):
    """They are written while the next steps run."""
    problem = {
        "mesh": {"box": {"cells": [6, 6, 6]}},
        "materials": {"default": {"conductivity": 1, "capacity": 1, "source": 1}},
        "time": {"end": 7, "step": 1, "initial": 0, "checkpoint_every": 3},
        "output": {"every": 1},
    }
    tessera.solve(problem, f"output.field={kind}", ranks=2)
    assert (tessera.results / "solution.pvd").read_text().count("<DataSet") == 8
    for step in range(8):
        assert array(read_field(tessera.results / f"solution_{step:06}.vtu"), "u") == approx(step, abs=1e-5)
    assert not list(tessera.results.glob(".*"))


def test_a_run_that_fails_on_its_way_keeps_its_last_field(tessera):
    problem = {
        "mesh": {"box": {"cells": [6, 6, 6]}},
        "materials": {"default": {"conductivity": "2.5 - t", "capacity": 1, "source": 1}},
        "time": {"end": 7, "step": 1, "initial": 0},
        "output": {"every": 1, "field": "compact"},
    }
    assert tessera.attempt(problem, ranks=2).status == 1
    assert sorted(path.name for path in tessera.results.glob("*.vtu"))[-1] == "solution_000002.vtu"


def test_an_unknown_kind_is_refused(tessera):
    result = tessera.attempt(LAYERS, "output.field=compakt")
    assert result.status == 2
    assert "compact" in result.err
