"""Stiff parts beside soft ones, and the balance of a steady solve."""

import random

import pytest
from pytest import approx

STIFF_PART = """
equation: elasticity
plane: strain
mesh: {box: {cells: [4, 4]}, refine: 2}
materials:
  default: {youngs_modulus: 1e5, poisson_ratio: 0}
  steel: {where: x > 0.5, youngs_modulus: 2e11}
boundaries: {xmin: {displacement: [0, 0]}, xmax: {displacement: [0.01, 0]}}
output: {field: false}
"""
GOOD_CONDUCTOR = """
mesh: {box: {cells: [20, 4], upper: [0.1, 0.1]}, refine: 1}
materials: {default: {conductivity: 0.03}, plate: {where: x > 0.095, conductivity: 1e9}}
boundaries: {xmin: {value: 293}, xmax: {value: 303}}
output: {field: false}
"""
HEATED_STEEL = [
    "boundaries.xmax.displacement=[0, free]",
    "materials.steel.thermal_expansion=1e-4",
    "materials.steel.temperature_change=100",
]


def doubts(result):
    assert result.status == 0, result.err
    return {kind: text for kind, text in result.warnings.items() if kind in ("imbalance", "rounding")}


@pytest.mark.parametrize(
    ("ranks", "settings"),
    [
        (1, ["solver.preconditioner=jacobi"]),
        (1, ["solver.preconditioner=chebyshev", "mesh.refine_where=[{where: x + y > 1.5}]"]),
        (1, ["materials.steel.where=abs(x - 0.5) < 0.25"]),
        (1, ["solver.tolerance=1e-4"]),
        (1, ["mesh.refine=4"]),
        (3, ["mesh.refine=4"]),
    ],
)
def test_stiff_part(tessera, ranks, settings):
    result = tessera.attempt(STIFF_PART, *settings, ranks=ranks)
    assert doubts(result) == {}
    assert [m["max_von_mises"]["value"] for m in result.summary["materials"].values()] == approx([2000, 2000], rel=1e-3)
    assert result.summary["boundaries"]["xmax"]["force"] == approx([2000, 0], abs=0.1)


def test_a_heated_stiff_part_pushes_a_soft_one(tessera):
    """The steel expands freely, so the soft part feels the same as beside a steel that is a thousand times softer."""
    moderate = tessera.solve(STIFF_PART, *HEATED_STEEL, "materials.steel.youngs_modulus=1e10", "solver.tolerance=1e-13")
    result = tessera.attempt(STIFF_PART, *HEATED_STEEL, "materials.steel.youngs_modulus=1e13")
    assert doubts(result) == {}
    assert result.summary["boundaries"]["xmax"]["force"] == approx(moderate["boundaries"]["xmax"]["force"], rel=1e-4)


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [1, 3])
def test_good_conductor(tessera, ranks):
    """The totals are right, but one rounding of 303 is a percent of the flux within the plate."""
    result = tessera.attempt(GOOD_CONDUCTOR, ranks=ranks)
    fluxes = {name: entry["flux"] for name, entry in result.summary["boundaries"].items()}
    assert fluxes == approx({"xmin": -0.3157895, "xmax": 0.3157895}, rel=1e-5)
    assert list(doubts(result)) == ["rounding"]
    assert 'in material "plate"' in doubts(result)["rounding"]


@pytest.mark.parametrize("where", ["abs(x - 0.05) > 0.045", "abs(x - 0.05) < 0.01"])
def test_fluxes_that_rounding_drowns_are_not_passed(tessera, where):
    result = tessera.attempt(GOOD_CONDUCTOR, f"materials.plate={{where: {where}, conductivity: 1e12}}")
    assert result.status == 3 or "double precision cannot hold the heat" in doubts(result)["rounding"]


def test_a_loose_tolerance_is_honored_and_its_imbalance_reported(tessera):
    problem = {
        "mesh": {"box": {"cells": [16, 16]}},
        "boundaries": {"xmin": {"value": 0}, "xmax": {"flux": 1}},
        "solver": {"tolerance": 0.2, "preconditioner": "jacobi"},
    }
    result = tessera.attempt(problem)
    assert result.summary["residual"] > 0.02
    assert "lower solver.tolerance" in doubts(result)["imbalance"]
    balance = result.summary["balance"]
    assert balance["error"] == approx(1 + result.summary["boundaries"]["xmin"]["flux"])


@pytest.mark.quick
def test_the_balance_has_every_term(tessera):
    problem = {
        "mesh": {"box": {"cells": [3, 3]}, "refine_where": [{"where": "x + y < 0.2"}]},
        "materials": {"default": {"source": "6*x", "reaction": -0.5}},
        "boundaries": {
            "xmin": {"value": 1},
            "xmax": {"convection": {"coefficient": "2 + y", "ambient": 5}},
            "ymax": {"flux": 0.7},
        },
        "solver": {"tolerance": 1e-12},
    }
    summary = tessera.solve(problem, ranks=3)
    inflow = sum(entry["flux"] for entry in summary["boundaries"].values())
    expected = {"sources": 3 + 0.5 * summary["integral"], "boundaries": inflow, "stored": 0, "error": 0}
    assert summary["balance"] == approx(expected, abs=1e-9)


def sound_problem(seed):
    """Everyday materials in any units. The first two carry nothing at all."""
    pick = random.Random(seed)
    size, unit, contrast = 10.0 ** pick.randint(-9, 9), 10.0 ** pick.randint(-9, 9), 10 ** pick.uniform(1, 5)
    mesh = {"box": {"cells": [4, 4]}, "refine": 1, "scale": size}
    problem = {"degree": pick.randint(1, 3), "mesh": mesh, "output": {"field": False}}
    insert = {"where": f"x > {size / 2}"}
    if seed % 2:
        materials = {"default": {"conductivity": unit}, "insert": {**insert, "conductivity": unit * contrast}}
        air = {"convection": {"coefficient": 10 * unit / size, "ambient": 300 if seed == 1 else 290}}
        return {**problem, "materials": materials, "boundaries": {"xmin": air, "xmax": {"value": 300}}}
    heated = {"youngs_modulus": unit, "poisson_ratio": 0.3, "thermal_expansion": 1e-5, "temperature_change": 50}
    materials = {"default": heated, "insert": {**insert, "youngs_modulus": unit * contrast}}
    boundaries = {"xmin": {"displacement": [0, "free"]}, "ymin": {"displacement": ["free", 0]}}
    if seed > 0:
        boundaries["xmax"] = {"displacement": [size / 100, "free"]}
    return {**problem, "equation": "elasticity", "plane": "stress", "materials": materials, "boundaries": boundaries}


def test_a_source_that_comes_to_nothing_raises_no_doubt(tessera):
    assert doubts(tessera.attempt(sound_problem(1), "materials.default.source=max(0, -x)", ranks=3)) == {}


@pytest.mark.parametrize("seed", range(6))
def test_sound_problems_raise_no_doubt(tessera, seed):
    assert doubts(tessera.attempt(sound_problem(seed))) == {}
