"""Natural modes and buckling."""

import csv
import itertools
import math
import random

import pytest
from assemblies import two_blocks
from field import read_field
from pytest import approx

UNIT = {"youngs_modulus": 1, "poisson_ratio": 0, "density": 1}
BEAM = {
    "equation": "elasticity",
    "degree": 3,
    "mesh": {"box": {"cells": [10, 1, 1], "upper": [1, 0.02, 0.02]}},
    "materials": {"default": UNIT},
    "boundaries": {"xmin": {"displacement": [0, 0, 0]}},
    "modes": {"count": 2},
    "output": {"field": False},
}
BENDING = 0.02 / math.sqrt(12) / (2 * math.pi)  # a slender beam's frequencies are multiples of this
EULER = math.pi**2 / 4 * 0.02**4 / 12


def listed(summary, key="frequency"):
    return [mode[key] for mode in summary["buckling" if key == "factor" else "modes"]]


def example(tessera, name, *settings, **options):
    return tessera.solve(tessera.configs / f"{name}.yaml", "output.directory=case.out", *settings, **options)


@pytest.mark.quick
@pytest.mark.parametrize(("settings", "ranks"), [([], 1), (["mesh.elements=triangles"], 3)])
def test_nafems_fv32(tessera, settings, ranks):
    summary = example(tessera, "nafems_fv32", *settings, ranks=ranks)
    assert listed(summary) == approx([44.617, 130.01, 162.69, 245.99, 379.72, 391.40], rel=1e-3)
    assert summary["mass"] == approx(8000 * 30)
    assert max(listed(summary, "residual")) <= 1e-4


def test_nafems_fv42(tessera):
    assert listed(example(tessera, "nafems_fv42", ranks=2)) == approx([369.943, 838.033, 1451.192, 2116.956], rel=1e-3)


@pytest.mark.parametrize(("settings", "ranks"), [([], 2), (["mesh.elements=tetrahedra"], 1)])
def test_eulers_column(tessera, settings, ranks):
    summary = example(tessera, "column", *settings, ranks=ranks)
    assert listed(summary, "factor") == approx([411.23] * 2, rel=1e-3)
    assert summary["boundaries"]["zmin"]["force"][2] == approx(1)


@pytest.mark.parametrize("ranks", [1, 2, 3, 4])
def test_no_repeated_value_is_missed(tessera, ranks):
    """Linear elements on an even grid have eigenvalues in closed form. A cube has many of them three or six times."""
    cells, is_fixed = 5 + ranks, ranks % 2
    waves = [math.cos(math.pi * k / cells) for k in range(is_fixed, cells)]
    along = [6 * cells**2 * (1 - wave) / (2 + wave) for wave in waves]
    expected = sorted(map(sum, itertools.product(along, repeat=3)))[:18]
    problem = {"degree": 1, "mesh": {"box": {"cells": [cells] * 3}}, "modes": {"count": 18}}
    problem["boundaries"] = {"default": {"value": 5}} if is_fixed else {}
    assert listed(tessera.solve(problem, ranks=ranks), "eigenvalue") == approx(expected, rel=1e-6)


@pytest.mark.parametrize("seed", range(4))
def test_a_few_modes_agree_with_all(tessera, seed):
    """With as many vectors as unknowns, the first step is a dense eigensolver."""
    chance = random.Random(seed)
    material = {
        "youngs_modulus": f"1 + {chance.uniform(0, 9)}*x",
        "poisson_ratio": 0.3,
        "density": f"1 + {chance.random()}*y",
    }
    problem = {**BEAM, "degree": 1, "mesh": {"box": {"cells": [3, 2, 1], "upper": [chance.uniform(1, 3), 1, 1]}}}
    problem["materials"] = {"default": material}
    problem["boundaries"] = [{}, {"xmin": {"slide": True}}, {"ymin": {"spring": 2}}, BEAM["boundaries"]][seed]
    problem["mesh"]["elements"] = chance.choice(["hexahedra", "tetrahedra"])
    dense = tessera.solve(problem, "modes.count=100")
    assert len(dense["modes"]) == [72, 66, 72, 54][seed]
    assert listed(dense).count(0) == [6, 3, 0, 0][seed]
    assert "few_modes" in [warning["kind"] for warning in dense["warnings"]]
    assert listed(tessera.solve(problem, "modes.count=9", ranks=seed + 1)) == approx(listed(dense)[:9], rel=1e-6)
    assert seed == 3 or sum(mass[1] for mass in listed(dense, "effective_mass")) == approx(dense["mass"])


@pytest.mark.parametrize("elements", ["hexahedra", "tetrahedra"])
def test_a_free_beam(tessera, elements):
    summary = tessera.solve({**BEAM, "boundaries": {}}, "modes.count=8", f"mesh.elements={elements}", ranks=2)
    assert listed(summary) == approx([0] * 6 + [22.373 * BENDING] * 2, rel=3e-3)
    assert listed(summary, "effective_mass")[1] == approx([0, 0.02**2, 0], abs=1e-8)
    above = tessera.solve({**BEAM, "boundaries": {}}, f"modes.above={30 * BENDING}", f"mesh.elements={elements}")
    assert listed(above) == approx([61.673 * BENDING] * 2, rel=0.01)


def test_the_modes_of_a_foil_are_not_taken_for_free_motions(tessera):
    """A free square plate twists at 13.468 and bends at 19.596 times the root of D / (density t), after Leissa."""
    problem = {**BEAM, "degree": 4, "mesh": {"box": {"cells": [4, 4, 1], "upper": [1, 1, 3e-4]}}, "boundaries": {}}
    summary = tessera.solve(problem, "modes.count=8", "materials.default.poisson_ratio=0.3")
    unit = 3e-4 / math.sqrt(12 * 0.91) / (2 * math.pi)
    assert listed(summary) == approx([0] * 6 + [13.468 * unit, 19.596 * unit], rel=0.01)


def test_a_sweep_tabulates_the_frequencies(tessera):
    assert tessera.attempt({**BEAM, "sweep": {"materials.default.density": [1, 4]}}).status == 0
    with (tessera.results / "cases.csv").open() as table:
        found = [float(row["modes.0.frequency"]) for row in csv.DictReader(table)]
    assert found == approx([3.516 * BENDING, 1.758 * BENDING], rel=1e-3)


def test_separate_bodies_and_joints(tessera):
    problem = {
        **BEAM,
        "plane": "stress",
        "mesh": two_blocks(tessera.folder, 2),
        "boundaries": {},
        "modes": {"count": 7},
    }
    assert listed(tessera.solve(problem, ranks=2)).count(0) == 6
    whole = tessera.solve({**problem, "mesh": {"box": {"cells": [4, 4], "upper": [2, 1]}}})
    assert listed(tessera.solve(problem, "joints.default={}", ranks=3)) == approx(listed(whole), rel=1e-3)


def test_a_ring_breathes(tessera):
    mesh = {"box": {"cells": [1, 1], "lower": [0.99, 0], "upper": [1.01, 0.02]}}
    summary = tessera.solve({**BEAM, "plane": "axisymmetric", "mesh": mesh, "boundaries": {}}, "modes.count=3")
    assert listed(summary) == approx([0, 0.5**0.5 / (2 * math.pi), 1 / (2 * math.pi)], rel=1e-3)


@pytest.mark.parametrize("kind", ["full", "compact"])
def test_shapes_are_normalized_and_do_not_depend_on_the_ranks(tessera, kind):
    """The tip of a cantilever moves by 2 over the root of its mass. A square one has each frequency twice."""
    tips = []
    for ranks in (1, 3):
        summary = tessera.solve(BEAM, f"output.field={kind}", ranks=ranks)
        grid = read_field(tessera.results / "solution.vtu")
        assert grid.GetPointData().GetNumberOfArrays() == 2
        tip = min(
            range(grid.GetNumberOfPoints()), key=lambda point, grid=grid: math.dist(grid.GetPoint(point), (1, 0, 0))
        )
        tips.append([part for k in (1, 2) for part in grid.GetPointData().GetArray(f"mode_{k}").GetTuple(tip)])
    assert tips[0] == approx(tips[1], abs=0.05)
    assert math.hypot(*tips[0][1:3]) == approx(2 / 0.02, rel=1e-3)
    assert listed(summary) == approx([3.516 * BENDING] * 2, rel=1e-3)
    assert sum(mass[1] for mass in listed(summary, "effective_mass")) == approx(0.6131 * summary["mass"], rel=1e-3)


def test_a_spinning_blade(tessera):
    """At this speed a cantilever flaps at 7.3604 and lags at the root of 7.3604^2 - 6^2, after Wright and others."""
    rpm = 6 * BENDING * 60
    summary = tessera.solve(BEAM, "modes.prestress=true", f"rotation={{rpm: {rpm}, axis: [0, 0, 1]}}", ranks=2)
    assert listed(summary) == approx([math.sqrt(7.3604**2 - 36) * BENDING, 7.3604 * BENDING], rel=2e-3)


def test_heat_buckles_a_bar_between_walls(tessera):
    problem = {**BEAM, "buckling": {"count": 1}}
    problem["boundaries"] = {side: {"displacement": [0, 0, 0]} for side in ("xmin", "xmax")}
    problem["materials"] = {"default": {**UNIT, "thermal_expansion": 1e-5, "temperature_change": 1}}
    del problem["modes"]
    assert listed(tessera.solve(problem), "factor") == approx([16 * EULER / 0.02**2 / 1e-5], rel=5e-3)


def test_a_pull_causes_no_buckling(tessera):
    result = tessera.attempt(
        tessera.configs / "column.yaml", "output.directory=case.out", "boundaries.zmax.force=[0, 0, 1]"
    )
    assert (result.status, result.summary["buckling"]) == (0, [])
    assert "cause no buckling" in result.warnings["few_modes"]


def test_a_pressure_keeps_its_direction(tessera):
    result = tessera.attempt(tessera.configs / "column.yaml", "output.directory=case.out", "boundaries.xmin.pressure=1")
    assert "boundaries.xmin.pressure keeps its direction" in result.warnings["fixed_direction"]


def test_a_search_that_is_cut_short_keeps_its_converged_modes(tessera):
    settings = ["output.directory=case.out", "modes.count=20", "mesh.box.cells=[8, 4]"]
    whole = example(tessera, "nafems_fv32", *settings)
    result = tessera.attempt(
        tessera.configs / "nafems_fv32.yaml", *settings, f"solver.max_iterations={whole['iterations'] - 2}"
    )
    kept = listed(result.summary)
    assert (result.status, 0 < len(kept) < 20) == (3, True)
    assert kept == approx(listed(whole)[: len(kept)], rel=1e-6)
    assert read_field(tessera.results / "solution.vtu").GetPointData().GetNumberOfArrays() == len(kept)


def test_a_coarse_mesh_is_told(tessera):
    result = tessera.attempt(
        tessera.configs / "nafems_fv32.yaml", "output.directory=case.out", "degree=1", "mesh.box.cells=[8, 4]"
    )
    assert "too coarse for mode 6" in result.warnings["coarse_mesh"]
    assert tessera.attempt(BEAM, "materials.default.poisson_ratio=0.3").warnings == {}


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["materials.default={youngs_modulus: 1, poisson_ratio: 0}", "materials.default.density=null"], '"density"'),
        (["materials.default.density=0"], "nothing has any mass"),
        (["modes.prestress=true", f"boundaries.xmax={{force: [{-1.1 * EULER}, 0, 0]}}"], "past buckling"),
        (["modes=null", "buckling={}"], "needs loads"),
        (["buckling={}"], "modes cannot stand with buckling"),
        (["adapt={}"], "adapt cannot stand with modes"),
        (["solver.preconditioner=jacobi"], "needs multigrid or direct"),
        (["boundaries.xmin=null", "mesh.box.periodic=[x, y, z]"], "has no surface"),
        (["modes.count=101"], "modes.count"),
        (["modes.above=-1"], "modes.above"),
    ],
)
def test_bad_input_is_named(tessera, settings, words):
    result = tessera.attempt(BEAM, *settings, ranks=2)
    assert (result.status, len(result.messages)) == (2, 1), result.err
    assert words in result.messages[0]
