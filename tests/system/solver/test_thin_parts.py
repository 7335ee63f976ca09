"""Thin, layered and stretched parts take about as many iterations of multigrid as bulky ones."""

import random

import pytest
from meshes import into_tetrahedra, lattice, shuffled
from pytest import approx

MULTIGRID = {"solver": {"preconditioner": "multigrid"}, "output": {"field": False}}
STEEL = {"default": {"youngs_modulus": 210000, "poisson_ratio": 0.3}}
CLAMPED = {"displacement": [0, 0, 0]}
# In millimeters: two planes of copper in resin, with a chip on top.
LAYERS = [0, 0.2, 0.235, 1.365, 1.4, 1.6]
BOARD = {
    **MULTIGRID,
    "degree": 3,
    "define": {"thin": 1},
    "mesh": {
        "box": {"cells": [6, 4, 5], "upper": [30, 20, 5]},
        "transform": ["x", "y", f"thin * table(z, {', '.join(f'{k}, {z}' for k, z in enumerate(LAYERS))})"],
        "geometry_degree": 1,
    },
    "materials": {
        "default": {"conductivity": [0.8, 0.8, 0.3]},
        "copper": {"where": "abs(abs(z/thin - 0.8) - 0.5825) < 0.0175", "conductivity": 390},
    },
    "boundaries": {
        "chip": {"where": "z > 1.599*thin and x < 10 and y < 10", "power": 2},
        "default": {"convection": {"coefficient": 0.01, "ambient": 25}},
    },
}
SHEET = {
    **MULTIGRID,
    "equation": "elasticity",
    "degree": 3,
    "mesh": {"box": {"cells": [12, 12, 1], "upper": [75, 75, 1]}},
    "materials": STEEL,
    "boundaries": {
        "edge": {"where": "x < 1e-6 or y < 1e-6 or x > 74.999 or y > 74.999", **CLAMPED},
        "default": {"traction": [0, 0, -0.0005]},
    },
}


def from_file(tessera, mesh, elements="hexahedra"):
    (tessera.folder / "part.msh").write_text(shuffled(mesh, random.Random(1)).text())
    return f"mesh={{file: part.msh, elements: {elements}}}"


@pytest.mark.quick
@pytest.mark.parametrize(
    ("settings", "ranks"),
    [
        (["mesh.refine=1"], 4),
        (["define.thin=0.1", "mesh.refine=1"], 1),  # single precision is at its limit in these bricks
        (["define.thin=0.1", "degree=5"], 2),
        (["degree=2"], 3),
    ],
)
def test_a_circuit_board(tessera, settings, ranks):
    assert tessera.solve(BOARD, *settings, ranks=ranks)["iterations"] <= 15


@pytest.mark.unsanitized
def test_the_example_of_a_board(tessera):
    summary = tessera.solve(tessera.configs / "board.yaml")
    assert (summary["iterations"] <= 12, summary["probes"]["chip"]["value"]) == (True, approx(58.76, abs=0.05))


@pytest.mark.unsanitized
def test_a_circuit_board_from_a_shuffled_file(tessera):
    board = lattice(6, 4, 5, move=lambda x, y, z: (30 * x, 20 * y, LAYERS[round(5 * z)]))
    summary = tessera.solve(BOARD, from_file(tessera, board), ranks=3)
    assert summary["iterations"] <= 15
    assert summary["energy"] == approx(tessera.solve(BOARD)["energy"], rel=1e-6)


@pytest.mark.parametrize(
    ("settings", "ranks"),
    [
        (["mesh.box.upper=[100, 1, 1]"], 1),
        (["mesh.box.upper=[1, 100, 1]"], 2),
        (["mesh.box.upper=[100, 100, 1]"], 3),
        (["mesh.box.upper=[100, 1, 100]", "mesh.elements=tetrahedra", "degree=2"], 2),
        (["materials.default.conductivity=[1, 1e4, 1]"], 1),
        (["mesh.box={cells: [4, 4], upper: [100, 1]}", "mesh.refine_where={where: x < 30}"], 2),
    ],
)
def test_cells_that_are_stretched_a_hundredfold(tessera, settings, ranks):
    problem = {
        **MULTIGRID,
        "degree": 3,
        "mesh": {"box": {"cells": [4, 4, 4]}, "refine": 1},
        "materials": {"default": {"source": "1 + sin(x + y)"}},
        "boundaries": {"xmin": {"value": 0}},
    }
    assert tessera.solve(problem, *settings, ranks=ranks)["iterations"] <= 30


def test_lines_that_close_into_rings(tessera):
    settings = ["mesh={box: {cells: [4, 4, 4], upper: [1, 1, 0.05], periodic: [z]}, refine: 1}", "output.field=false"]
    problem = tessera.configs / "variable_coefficient.yaml"
    summary = tessera.solve(problem, *settings, "solver.preconditioner=multigrid", ranks=3)
    assert summary["energy"] == approx(tessera.solve(problem, *settings, "solver.preconditioner=direct")["energy"])
    assert summary["iterations"] <= 60


@pytest.mark.parametrize(
    ("settings", "ranks", "most"),
    [
        (["mesh.box.upper=[75, 75, 0.1]"], 2, 30),
        (["degree=4"], 1, 20),
        (["degree=2", "mesh.refine=1"], 4, 20),
        ([], 1, 20),
    ],
)
def test_a_sheet(tessera, settings, ranks, most):
    result = tessera.attempt(SHEET, *settings, ranks=ranks, petsc=["-ksp_view"])
    assert (result.status, "degree 1 with rotations" in result.out) == (0, True)
    assert result.summary["iterations"] <= most


@pytest.mark.unsanitized
@pytest.mark.parametrize("elements", ["hexahedra", "tetrahedra"])
def test_a_sheet_from_a_shuffled_file(tessera, elements):
    sheet = lattice(12, 12, 1, move=lambda x, y, z: (75 * x, 75 * y, z))
    mesh = from_file(tessera, into_tetrahedra(sheet) if elements == "tetrahedra" else sheet, elements)
    summary = tessera.solve(SHEET, mesh, ranks=3)
    assert summary["iterations"] <= 25
    assert summary["energy"] == approx(tessera.solve(SHEET, mesh, "solver.preconditioner=direct")["energy"], rel=1e-7)


def test_a_beam_in_the_plane(tessera):
    beam = {**SHEET, "plane": "stress", "mesh": {"box": {"cells": [100, 2], "upper": [400, 1]}}}
    beam["boundaries"] = {"xmin": {"displacement": [0, 0]}, "xmax": {"force": [0, -1]}}
    assert tessera.solve(beam, ranks=2)["iterations"] <= 25


@pytest.mark.parametrize("preconditioner", ["auto", "multigrid"])
def test_the_roof_of_scordelis_and_lo(tessera, preconditioner):
    summary = tessera.solve(tessera.configs / "roof.yaml", f"solver.preconditioner={preconditioner}", ranks=2)
    assert summary["probes"]["edge"]["value"][2] == approx(-0.30147, rel=0.005)
    assert summary["iterations"] <= 20


BLOCK = {
    "equation": "elasticity",
    "degree": 3,
    "mesh": {"box": {"cells": [4, 4, 4]}},
    "materials": STEEL,
    "boundaries": {"xmin": CLAMPED, "xmax": {"force": [0, 0, -1]}},
    "output": {"field": False},
}


@pytest.mark.unsanitized
def test_a_poisson_ratio_near_a_half(tessera):
    summary = tessera.solve(BLOCK, "materials.default.poisson_ratio=0.49", "solver.preconditioner=multigrid")
    assert summary["iterations"] <= 45


@pytest.mark.parametrize("cells", [[40, 1, 1], [200, 1, 1]])
def test_a_slender_rod_with_a_stiff_end(tessera, cells):
    """Single precision cannot hold its motion, so the direct solver takes over."""
    end = "materials.end={where: x > 190, youngs_modulus: 2.1e8, poisson_ratio: 0.3}"
    summary = tessera.solve(BLOCK, f"mesh.box={{cells: {cells}, upper: [200, 1, 1]}}", end)
    assert summary["iterations"] <= 60
    assert summary["energy"] == approx((200**3 - 10**3) * 4 / 210000, rel=0.01)


@pytest.mark.unsanitized
def test_a_jump_inside_the_cells(tessera):
    jump = "materials.default.conductivity=if(x + 0.3*y < 0.61 and z > 0.27, 1e4, 1)"
    summary = tessera.solve(tessera.configs / "variable_coefficient.yaml", jump, "mesh.refine=3", "output.field=false")
    assert summary["iterations"] <= 60
