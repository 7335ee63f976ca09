"""A rigid motion gives no stress, whatever the shape of the cells."""

import pytest
from meshes import LINE, Mesh, lattice

TET10 = 11
STEEL = {"default": {"youngs_modulus": 210000, "poisson_ratio": 0.3}}
TURNS = {2: ["-0.001*y", "0.001*x"], 3: ["0.002*z", "-0.001*z", "0.001*y - 0.002*x"]}
BENDS = {2: ["x + 0.1*sin(3*y)", "y + 0.1*cos(2*x)"], 3: ["x + 0.1*sin(3*y)", "y + 0.1*cos(2*z)", "z + 0.1*sin(3*x)"]}


def bulging_tetrahedron(tessera):
    corners = [(0, 0, 0), (10, 0, 0), (0, 10, 0), (0, 0, 10)]
    middles = [(5, 0, 0), (5.5, 5.5, 0), (0, 5, 0), (0, 0, 5), (0, 5.5, 5.5), (5.5, 0, 5.5)]
    mesh = Mesh(dict(enumerate(corners + middles, 1)), [(TET10, 1, list(range(1, 11)))])
    (tessera.folder / "part.msh").write_text(mesh.text())
    return {
        "equation": "elasticity",
        "degree": 1,
        "mesh": {"file": "part.msh"},
        "materials": STEEL,
        "boundaries": {"base": {"where": "z < 0.001", "displacement": TURNS[3]}},
    }


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_cell_of_second_order_at_degree_1(tessera, ranks):
    """The probe lies on the bulge, which the straight cells cut off."""
    result = tessera.attempt(bulging_tetrahedron(tessera), "output.probes.bulge=[6.48, 4.48, 0]", ranks=ranks)
    assert result.status == 0, result.err
    assert result.summary["max_von_mises"]["value"] < 1e-4
    assert "shapes of degree 1, not 2" in result.out


def test_heat_keeps_the_curved_shape(tessera):
    curved = tessera.solve(bulging_tetrahedron(tessera), "degree=2")["volume"]
    heat = {"degree": 1, "quadrature": "gauss_extra", "mesh": {"file": "part.msh"}}
    assert tessera.solve({**heat, "boundaries": {"default": {"value": 1}}})["volume"] == pytest.approx(curved)


@pytest.mark.parametrize(
    ("dim", "degree", "shape", "quadrature"), [(2, 1, 4, "gauss_extra"), (2, 3, 8, "lobatto"), (3, 2, 3, "gauss")]
)
def test_a_bent_box_with_hanging_nodes(tessera, dim, degree, shape, quadrature):
    mesh = {
        "box": {"cells": [2] * dim},
        "transform": BENDS[dim],
        "geometry_degree": shape,
        "refine_where": {"where": "x + y + z < 0.3" if dim == 3 else "x + y < 0.3"},
    }
    problem = {"equation": "elasticity", "degree": degree, "quadrature": quadrature, "mesh": mesh, "materials": STEEL}
    problem["boundaries"] = {"xmin": {"displacement": TURNS[dim]}}
    summary = tessera.solve(problem, "solver.tolerance=1e-12", *["plane=stress"] * (dim == 2), ranks=2)
    assert summary["cells"] > 2**dim
    assert summary["max_von_mises"]["value"] < 1e-4


def test_a_support_inside_cells_of_a_lower_degree(tessera):
    mesh = lattice(2, 2)
    mesh.elements += [(LINE, 2, [mesh.node_at(0.5, y), mesh.node_at(0.5, y + 0.5)]) for y in (0, 0.5)]
    mesh.names[1, 2] = "rib"
    (tessera.folder / "part.msh").write_text(mesh.text())
    problem = {
        "equation": "elasticity",
        "plane": "stress",
        "degree": 3,
        "mesh": {"file": "part.msh", "transform": BENDS[2], "geometry_degree": 2, "refine_where": {"where": "x < 0.2"}},
        "materials": STEEL,
        "boundaries": {"rib": {"displacement": TURNS[2]}},
    }
    assert tessera.solve(problem, "solver.tolerance=1e-12")["max_von_mises"]["value"] < 1e-4
