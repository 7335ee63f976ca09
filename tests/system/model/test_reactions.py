"""The flux, the force and the moment of each boundary, also where fixed boundaries meet."""

import random
from pathlib import Path

import pytest
from meshes import LINE, POINT, lattice, shuffled
from pytest import approx

TIGHT = {"solver": {"tolerance": 1e-12}, "output": {"field": False}}
SIDES = {f"{axis}{end}": (d, sign) for d, axis in enumerate("xyz") for end, sign in (("min", -1), ("max", 1))}
CORNER = [{"where": "x < 0.3 and y < 0.3 and z < 0.3"}]
# It bends the cells and their faces, but the body stays the unit cube.
BENT = ["x + 0.3*x*(1 - x)*y", "y + 0.2*y*(1 - y)*z", "z + 0.2*z*(1 - z)*x"]


def sides(dim):
    return {name: side for name, side in SIDES.items() if side[0] < dim}


def of_boundaries(summary, key):
    return {name: entry[key] for name, entry in summary["boundaries"].items()}


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [1, 3])
def test_shared_corner(tessera, ranks):
    boundaries = {"xmin": {"value": "y"}, "xmax": {"value": "y"}, "ymin": {"value": 0}, "ymax": {"value": 1}}
    summary = tessera.solve({"mesh": {"box": {"cells": [4, 4]}}, "boundaries": boundaries}, ranks=ranks)
    assert of_boundaries(summary, "flux") == approx({"xmin": 0, "xmax": 0, "ymin": -1, "ymax": 1}, abs=1e-7)


@pytest.mark.parametrize(
    ("degree", "mesh"),
    [
        (8, {"box": {"cells": [1, 1]}}),
        (1, {"box": {"cells": [2, 2, 2]}, "refine_where": CORNER}),
        (3, {"box": {"cells": [2, 2, 2]}, "refine_where": CORNER, "transform": BENT}),
    ],
)
def test_a_linear_temperature_has_exact_fluxes(tessera, degree, mesh):
    dim, slopes = len(mesh["box"]["cells"]), (1, 2, -3)
    value = "x + 2*y" + " - 3*z" * (dim == 3)
    boundaries = {name: {"value": value, "priority": k % 3} for k, name in enumerate(sides(dim))}
    problem = {"degree": degree, "mesh": mesh, "materials": {"default": {"conductivity": 5}}, "boundaries": boundaries}
    summary = tessera.solve({**problem, **TIGHT}, ranks=3)
    exact = {name: 5 * sign * slopes[d] for name, (d, sign) in sides(dim).items()}
    assert of_boundaries(summary, "flux") == approx(exact, abs=1e-8)


def test_entries_that_only_report_on_turned_cells(tessera):
    mesh = shuffled(lattice(2, 2, 2, move=lambda x, y, z: (x + 0.4 * x * (1 - x) * y, y, z)), random.Random(1))
    (tessera.folder / "part.msh").write_text(mesh.text())
    boundaries = {"default": {"value": "2*z + x"}, "top": {"where": "z > 0.99"}, "left": {"where": "x < 0.01"}}
    summary = tessera.solve({"mesh": {"file": "part.msh"}, "boundaries": boundaries, **TIGHT}, ranks=3)
    assert of_boundaries(summary, "flux") == approx({"default": 0, "top": 2, "left": -1}, abs=1e-9)


@pytest.mark.quick
def test_each_step_in_time_divides_the_reactions(tessera):
    """u = y + t, under a conductivity that grows."""
    problem = {
        "mesh": {"box": {"cells": [2, 2, 2]}, "refine_where": CORNER},
        "materials": {"default": {"conductivity": "1 + t", "capacity": 1, "source": 1}},
        "boundaries": {name: {"value": "y + t"} for name in SIDES},
        "time": {"end": 1, "step": 0.25, "initial": "y"},
    }
    tessera.solve({**problem, **TIGHT}, ranks=3)
    rows = [row for row in tessera.history() if float(row["time"]) > 0]
    assert len(rows) == 4
    for row in rows:
        exact = {name: sign * (d == 1) * (1 + float(row["time"])) for name, (d, sign) in SIDES.items()}
        assert {name: float(row[f"boundaries.{name}.flux"]) for name in SIDES} == approx(exact, abs=1e-8)


def test_a_uniform_stress_has_exact_forces_and_moments(tessera):
    """The stress is [[1, 3], [3, -5]]. One side is fixed in x only, and has loads on both components."""
    moved = ["2*x + 6*y", "-4*y"]
    material = {"youngs_modulus": 1, "poisson_ratio": 0, "thermal_expansion": 0.5, "temperature_change": 2}
    boundaries = {name: {"displacement": moved} for name in sides(2)}
    boundaries["xmax"] = {"displacement": [moved[0], "free"], "traction": [7, 3], "at": [0, 1]}
    problem = {
        "equation": "elasticity",
        "plane": "stress",
        "mesh": {"box": {"cells": [3, 3]}, "refine_where": [{"where": "x > 0.9 and y < 0.1"}]},
        "materials": {"default": material},
        "boundaries": boundaries,
    }
    result = tessera.attempt({**problem, **TIGHT}, ranks=3)
    forces = {"xmin": [-1, -3], "xmax": [1, 3], "ymin": [-3, 5], "ymax": [3, -5]}
    assert of_boundaries(result.summary, "force") == {name: approx(force) for name, force in forces.items()}
    assert of_boundaries(result.summary, "moment") == approx({"xmin": 0.5, "xmax": 3.5, "ymin": 2.5, "ymax": -5.5})
    assert "force (1, 3), moment 3.5\n" in result.out


@pytest.mark.parametrize("ranks", [1, 3])
def test_twisted_shaft(tessera, ranks):
    """The torque is G J times the twist for each length."""
    problem = {
        "equation": "elasticity",
        "materials": {"default": {"youngs_modulus": 210000, "poisson_ratio": 0.3}},
        "mesh": {"file": str(Path(__file__).parent / "twisted_shaft.msh")},
        "boundaries": {"fixed": {"displacement": [0, 0, 0]}, "turned": {"displacement": ["-0.001*y", "0.001*x", 0]}},
        "output": {"field": False},
    }
    moments = of_boundaries(tessera.solve(problem, ranks=ranks), "moment")
    assert moments == {"fixed": approx([0, 0, -25374], abs=25), "turned": approx([0, 0, 25374], abs=25)}


@pytest.mark.quick
def test_all_moments_balance(tessera):
    """A hinge and a foot win nodes of a sliding floor. The weight (1, 0, -2) acts at the center of the unit cube."""
    mesh = lattice(2, 2, 2)
    mesh.elements += [(LINE, 20, [mesh.node_at(0, y, 0), mesh.node_at(0, y + 0.5, 0)]) for y in (0, 0.5)]
    mesh.elements.append((POINT, 21, [mesh.node_at(1, 0, 0)]))
    mesh.names.update({(1, 20): "hinge", (0, 21): "foot"})
    (tessera.folder / "part.msh").write_text(mesh.text())
    problem = {
        "equation": "elasticity",
        "mesh": {"file": "part.msh", "refine_where": CORNER, "transform": BENT},
        "materials": {"default": {"youngs_modulus": 100, "poisson_ratio": 0.3, "body_force": [1, 0, -2]}},
        "boundaries": {
            "hinge": {"displacement": [0, 0, 0]},
            "foot": {"displacement": ["free", 0.01, 0]},
            "slide": {"where": "z < 0.01", "displacement": ["free", "free", 0]},
            "wall": {"where": "y > 0.99", "displacement": ["free", 0, 0], "traction": ["z", 0, 0]},
            "top": {"where": "z > 0.99", "pressure": "3*x"},
        },
    }
    summary = tessera.solve({**problem, **TIGHT}, ranks=3)
    forces, moments = of_boundaries(summary, "force"), of_boundaries(summary, "moment")
    assert [sum(parts) for parts in zip(*forces.values(), strict=True)] == approx([-1, 0, 2], abs=1e-8)
    assert [sum(parts) for parts in zip(*moments.values(), strict=True)] == approx([1, -1.5, 0.5], abs=1e-4)
    assert moments["top"] == approx([-0.75, 1, 0], abs=1e-4)
    assert moments["foot"] == approx([0, -forces["foot"][2], forces["foot"][1]], abs=1e-12)
    assert abs(forces["foot"][1]) > 0.01
    assert summary["balance"]["sources"] == approx([1, 0, -2], abs=1e-8)
    assert summary["balance"]["boundaries"] == approx([-1, 0, 2], abs=1e-8)
