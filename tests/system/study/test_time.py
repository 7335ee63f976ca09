"""Transient problems: their answers, their files and their input."""

import math
import subprocess
import sys
import xml.etree.ElementTree as ET

import pytest
from field import read_field
from pytest import approx
from tools import require_module

TIGHT = {"tolerance": 1e-12}
SQUARE = {"box": {"cells": [4, 4]}}


def fields(tessera):
    entries = ET.parse(tessera.results / "solution.pvd").getroot().iter("DataSet")
    return [(float(entry.get("timestep")), entry.get("file")) for entry in entries]


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [1, 3])
def test_nafems_t3(tessera, ranks):
    summary = tessera.solve(tessera.configs / "nafems_t3.yaml", ranks=ranks)
    assert summary["probes"]["target"]["value"] == approx(36.6, abs=0.02)
    assert (summary["time"], summary["steps"]) == (32, 128)
    assert [float(row["time"]) for row in tessera.history()] == [k / 4 for k in range(1, 129)]
    assert fields(tessera) == [(4 * k, f"solution_{16 * k:06}.vtu") for k in range(9)]
    peak = read_field(tessera.results / "solution_000080.vtu").GetPointData().GetArray("u").GetRange()[1]
    assert peak == approx(100)


def test_the_history_is_drawn(tessera):
    require_module("Matplotlib", "matplotlib")
    tessera.solve(tessera.configs / "nafems_t3.yaml", "time.end=1", "output.probes={'$a^$': [0, 0]}")
    command = [sys.executable, tessera.configs.parent / "scripts/plot", tessera.results]
    assert "probes.$a^$.value, boundaries.xmax.flux" in subprocess.check_output(command, text=True)
    assert (tessera.results / "history.png").read_bytes().startswith(b"\x89PNG")
    assert (
        "no column matches" in subprocess.run([*command, "nothing"], capture_output=True, text=True, check=False).stderr
    )


@pytest.mark.parametrize(("first", "warnings"), [({"capacity": 4e6}, 1), ({}, 0)])
def test_a_forgotten_capacity_is_named(tessera, first, warnings):
    materials = {"steel": {"where": "x < 0.5", **first}, "foam": {"where": "x > 0.5"}}
    problem = {"mesh": {"box": {"cells": [2, 2]}}, "materials": materials, "time": {"end": 1, "step": 1}}
    result = tessera.attempt(problem, ranks=2)
    assert (result.status, len(result.messages)) == (0, warnings)
    assert all("materials.foam gives no capacity" in message for message in result.messages)


@pytest.mark.parametrize("material", [{"conductivity": ["1 + x", 2]}, {"conductivity": "1 + x*T*T"}])
def test_a_source_heats_straight_and_curved_cells_alike(tessera, material):
    """With these materials both kinds of cell share a kernel, but their sources are summed by different loops."""
    problem = {
        "mesh": {"box": {"cells": [4, 3]}, "transform": ["x", "y*(1 + max(0, x - 0.5)^2)"]},
        "materials": {"default": {"capacity": 1, "source": "(1 + x)*min(1, 9*t)", **material}},
        "time": {"end": 0.5, "step": 0.25},
        "solver": TIGHT,
    }
    assert tessera.solve(problem)["integral"] == approx(0.5 * 101 / 64, rel=1e-9)


def test_the_laser_puts_in_its_power(tessera):
    """Half of a Gaussian lies in the plate."""
    summary = tessera.solve(tessera.configs / "laser.yaml", "time.end=0.3", "output.field=false", ranks=2)
    heat = 3.6e6 * (summary["integral"] - 20 * summary["volume"])
    assert heat == approx(0.3 * 1e9 * math.pi**1.5 * 0.005**3 / 2, rel=2e-3)


# u = (1 + x^2 + y^2) cos(2t), with all data moving, or with only the source and the fixed values.
MOVING = {
    "materials": {
        "default": {
            "conductivity": "2 + sin(t)",
            "capacity": "1 + t + x",
            "reaction": "t",
            "source": "-2*(1 + t + x)*q*sin(2*t) - 4*(2 + sin(t))*cos(2*t) + t*u",
        }
    },
    "boundaries": {
        "xmin": {"value": "u"},
        "xmax": {"flux": "2*(2 + sin(t))*cos(2*t)"},
        "ymax": {"convection": {"coefficient": "1 + t", "ambient": "u + 2*(2 + sin(t))*cos(2*t)/(1 + t)"}},
    },
}
STILL = {
    "materials": {"default": {"capacity": 3, "source": "-6*q*sin(2*t) - 4*cos(2*t)"}},
    "boundaries": {"sides": {"groups": ["xmax", "ymax"], "value": "u"}},
}


@pytest.mark.parametrize(
    ("data", "mesh", "ranks"),
    [
        (MOVING, {"box": {"cells": [3, 3]}, "refine_where": {"where": "x + y == 0", "levels": 2}}, 3),
        (STILL, {"box": {"cells": [4, 4, 2]}, "refine_where": {"where": "x + y + z == 2"}}, 2),
        (STILL, {"box": {"cells": [160, 16]}}, 1),
    ],
)
def test_second_order_in_time(tessera, data, mesh, ranks):
    """The end is no multiple of the step. Space is resolved exactly."""
    define = {"q": "1 + x^2 + y^2", "u": "q*cos(2*t)"}
    problem = {"define": define, "mesh": mesh, **data, "exact": "u", "solver": TIGHT, "output": {"field": False}}
    errors = []
    for step in (0.04, 0.02):
        summary = tessera.solve(problem, f"time={{end: 0.99, step: {step}, initial: u}}", ranks=ranks)
        assert (summary["time"], summary["steps"]) == (0.99, math.ceil(0.99 / step))
        errors.append(summary["l2_error"])
    assert math.log2(errors[0] / errors[1]) == approx(2, abs=0.15)


def test_a_huge_step_damps_at_once(tessera):
    """As an L-stable scheme must; the trapezoidal rule would ring."""
    problem = {"mesh": SQUARE, "boundaries": {"default": {"value": 1}}, "time": {"end": 3e6, "step": 1e6}}
    tessera.solve(problem)
    assert all(float(row["min.value"]) == approx(1, abs=1e-6) for row in tessera.history())


@pytest.mark.quick
def test_heat_is_conserved_in_kelvin(tessera):
    """An insulated body warms by a millionth of its temperature each step. The powers depend on time."""
    materials = {"default": {"capacity": 1e4}, "heater": {"where": "x < 0.5", "power": "if(t < 100, 2, 0)"}}
    problem = {"mesh": SQUARE, "materials": materials, "boundaries": {"xmax": {"power": "1 + 0*t"}}}
    summary = tessera.solve(problem, "time={end: 50, step: 1, initial: 300}", ranks=2)
    assert 1e4 * (summary["integral"] - 300) == approx(150, rel=1e-7)
    assert summary["boundaries"]["xmax"]["flux"] == approx(1)


@pytest.mark.quick
def test_fluxes_balance_the_stored_heat(tessera):
    boundaries = {"xmin": {"value": "10*t"}, "ymax": {"convection": {"coefficient": 3, "ambient": -1}}}
    problem = {"mesh": SQUARE, "boundaries": boundaries, "solver": TIGHT, "time": {"end": 0.5, "step": 0.1}}
    tessera.solve(problem, ranks=3)
    *_, before, last, now = rows = tessera.history()
    inflow = [float(row["boundaries.xmin.flux"]) + float(row["boundaries.ymax.flux"]) for row in rows]
    assert inflow[0] == approx(float(rows[0]["integral"]) / 0.1)
    heat = [float(row["integral"]) for row in (before, last, now)]
    assert inflow[-1] == approx((heat[0] - 4 * heat[1] + 3 * heat[2]) / 0.2)


def test_rows_of_a_large_mesh_agree_with_whole_ones(tessera):
    boundaries = {
        "xmin": {"value": "t*(1 + y)"},
        "ymax": {"convection": {"coefficient": 3, "ambient": "t"}},
        "ymin": {},
    }
    problem = {
        "degree": 4,
        "mesh": {"box": {"cells": [5, 5]}, "refine": 4, "refine_where": {"where": "x + y == 0"}},
        "boundaries": boundaries,
        "time": {"end": 0.4, "step": 0.1},
        "output": {"field": False, "probes": {"p": [0.31, 0.5]}},
    }
    tessera.solve(problem, ranks=2)
    light = tessera.history()[2]
    tessera.solve(problem, "output.every=3", ranks=2)
    whole = tessera.history()[2]
    assert light["integral"] == "" != whole["integral"]
    for name in (
        "probes.p.value",
        "probes.p.gradient.x",
        "boundaries.xmin.flux",
        "boundaries.ymax.flux",
        "boundaries.ymin.mean",
    ):
        assert float(light[name]) == approx(float(whole[name]), rel=1e-12)


def test_later_steps_take_fewer_iterations_and_a_jump_rebuilds_multigrid(tessera):
    materials = {"default": {"source": "sin(t)*x", "conductivity": "if(t > 0.5, 1 + 1e4*y^4, 1)"}}
    problem = {"mesh": {**SQUARE, "refine": 3}, "materials": materials, "boundaries": {"xmin": {"value": 0}}}
    tessera.solve(problem, "time={end: 0.6, step: 0.01}", "output.field=false")
    iterations = [int(row["iterations"]) for row in tessera.history()]
    assert iterations[49] < iterations[0] < iterations[50] < 50
    assert iterations[-1] <= iterations[0] + 2


def test_a_bead_nears_equilibrium_in_kelvin(tessera):
    materials = {"default": {"conductivity": 400, "capacity": 3.4e6}}
    boundaries = {"default": {"convection": {"coefficient": 5, "ambient": 301}}}
    problem = {
        "degree": 4,
        "mesh": {"box": {"cells": [32, 32], "upper": [1e-3, 1e-3]}},
        "materials": materials,
        "boundaries": boundaries,
    }
    result = tessera.attempt(problem, "time={end: 3000, step: 100, initial: 300}", "output.field=false")
    assert (result.status, result.messages) == (0, [])
    assert result.summary["max"]["value"] == approx(301, abs=1e-3)  # rounding leaves about 3e-5


def test_a_huge_conductivity_does_not_freeze_the_field(tessera):
    problem = {"mesh": SQUARE, "materials": {"default": {"conductivity": 1e9, "source": 1}}}
    result = tessera.attempt(problem, "time={end: 1, step: 0.1, initial: 300}")
    assert result.err.count("few digits") == 1
    assert result.summary["integral"] == approx(301, abs=0.05)


def test_a_solution_may_die_away(tessera):
    problem = {"degree": 1, "mesh": SQUARE, "boundaries": {"default": {"value": 0}}, "output": {"field": False}}
    assert tessera.solve(problem, "time={end: 2e8, step: 1e6, initial: 1}")["l2_norm"] < 1e-100


def test_memory_is_flat_over_a_thousand_steps(tessera):
    """By PETSc's count of what is left at the end, and by the peaks."""
    materials = {"default": {"source": "sin(t)", "conductivity": "2 + cos(t)"}}
    problem = {"mesh": SQUARE, "materials": materials, "boundaries": {"xmin": {"value": "t"}}, "output": {"every": 100}}
    short = tessera.solve(problem, "time={end: 10, step: 0.1}")["memory"]
    result = tessera.attempt(problem, "time={end: 110, step: 0.1}", petsc=["-malloc_debug", "-malloc_dump"])
    assert result.summary["steps"] == 1100
    assert " bytes " not in result.out + result.err
    assert result.summary["memory"]["device_bytes"] == short["device_bytes"]
    if not tessera.is_sanitized:  # equal runs differ by a megabyte, so a small leak needs many steps to show
        long = tessera.solve(problem, "time={end: 1010, step: 0.1}", "output.every=1000")["memory"]
        assert long["host_bytes"] - short["host_bytes"] < 10_000 * 500


def test_a_fresh_run_replaces_the_earlier_files(tessera):
    problem = {"mesh": SQUARE, "boundaries": {"xmin": {"value": 1}}}
    names = lambda: sorted(path.name for path in tessera.results.iterdir())  # noqa: E731
    tessera.solve(problem)
    (tessera.results / "solution_mine.vtu").touch()
    tessera.solve(problem, "time={end: 3, step: 1}", "output.every=1")
    tessera.solve(problem, "time={end: 2, step: 1}")
    steps = ["solution_000000.vtu", "solution_000002.vtu", "solution_mine.vtu"]
    assert names() == ["checkpoint.h5", "history.csv", "problem.yaml", "solution.pvd", *steps, "summary.json"]
    assert tessera.attempt(problem, "time={end: 5, step: 1}", "solver.max_iterations=1").status == 3
    assert set(steps) < set(names())
    tessera.solve(problem)
    assert names() == ["problem.yaml", "solution.vtu", "solution_mine.vtu", "summary.json"]


@pytest.mark.parametrize(
    ("setting", "status", "words"),
    [
        ("adapt.cycles=2", 2, "time cannot stand with adapt"),
        ("equation=elasticity", 2, "time cannot stand with elasticity"),
        ("time.step=null", 2, 'needs the key "step"'),
        ("time.end=0", 2, "must be positive"),
        ("time.step=1e-10", 2, "more than the limit"),
        ("time.step=t", 2, "cannot depend on t"),
        ("time.initial=1/x", 2, "time.initial is not finite at (0, 0)"),
        ("mesh.transform=[x + t, y]", 2, "cannot depend on t"),
        ("materials.hot={where: x < t}", 2, "cannot depend on t"),
        ("materials.default.capacity=x - 0.5", 2, "capacity is not positive"),
        ("materials.default.conductivity=0.45 - t", 1, "conductivity is not positive"),
        ("materials.default.source=sqrt(0.45 - t)", 1, "source is not finite"),
        ("boundaries.xmin.value=log(0.45 - t)", 1, "value is not finite"),
        ("materials.default.source=exp(600*t)", 1, "past the limit"),
        ("solver.max_iterations=1", 3, "not converged"),
    ],
)
def test_mistakes_are_named(tessera, setting, status, words):
    problem = {"mesh": SQUARE, "boundaries": {"xmin": {"value": 1}}, "time": {"end": 1, "step": 0.1}}
    result = tessera.attempt(problem, setting, ranks=2)
    assert (result.status, len(result.messages)) == (status, 1), result.err
    assert words in result.messages[0]
    assert ("(at t = 0.5)" in result.messages[0]) == (status == 1)
    assert result.directory.exists() == (status != 2)
