"""Data that depend on the temperature, radiation and latent heat."""

import itertools
import math
import re

import pytest
from field import read_field
from pytest import approx

SIGMA = 5.670374419e-8
SHAPES = [
    ({"box": {"cells": [8, 1]}}, 1),
    ({"box": {"cells": [6, 2]}, "elements": "triangles"}, 2),
    ({"box": {"cells": [6, 1, 1]}, "elements": "tetrahedra"}, 1),
    ({"box": {"cells": [4, 2, 1]}, "refine_where": {"where": "x < 0.3 and y < 0.3"}}, 3),
]
KIRCHHOFF = {
    "degree": 4,
    "mesh": {"box": {"cells": [8, 1]}},
    "materials": {"default": {"conductivity": "1 + T"}},
    "boundaries": {"xmin": {"value": 0}, "xmax": {"value": 1}},
    "exact": "sqrt(1 + 3*x) - 1",
}
LUMP = {"mesh": {"box": {"cells": [1, 1]}}, "degree": 1, "output": {"field": False}}


@pytest.mark.quick
@pytest.mark.parametrize(("mesh", "ranks"), SHAPES)
def test_kirchhoffs_wall(tessera, mesh, ranks):
    result = tessera.attempt({**KIRCHHOFF, "mesh": mesh}, "output.field=compact", ranks=ranks)
    summary = result.summary
    assert summary["l2_error"] < 3e-6
    assert summary["boundaries"]["xmax"]["flux"] == approx(1.5, rel=1e-6)
    assert summary["energy"] == approx(1.5, rel=1e-6)
    assert summary["newton_iterations"] <= 5
    assert result.warnings == {}
    flux = read_field(tessera.results / "solution.vtu").GetPointData().GetArray("heat_flux")
    assert flux.GetRange(0) == approx((-1.5, -1.5), rel=2e-3)


@pytest.mark.parametrize(
    "settings", [["solver.preconditioner=direct"], ["solver.preconditioner=jacobi"], ["adapt.cycles=3"]]
)
def test_other_solvers_and_adaptation(tessera, settings):
    assert tessera.solve(KIRCHHOFF, *settings, ranks=2)["l2_error"] < 1e-6


def test_newtons_method_converges_quadratically(tessera):
    problem = {
        **KIRCHHOFF,
        "exact": None,
        "temperature_unit": "kelvin",
        "stefan_boltzmann": 1,
        "materials": {"default": {"conductivity": ["exp(T)", "1 + T^2"], "source": "4 - T^3"}},
        "boundaries": {"xmin": {"value": 0}, "xmax": {"radiation": {"emissivity": "0.5 + 0.1*T", "ambient": 2}}},
    }
    result = tessera.attempt(problem, "solver.tolerance=1e-12", petsc=["-snes_monitor"])
    norms = [float(norm) for norm in re.findall(r"SNES Function norm (\S+)", result.out)]
    drops = [later / earlier for earlier, later in itertools.pairwise(norms) if later > 1e-11 * norms[0]]
    assert drops[-1] < 1e-3
    assert math.log(drops[-1]) / math.log(drops[-2]) > 1.7


@pytest.mark.parametrize(("power", "ambient"), [(1e-3, 0), (1e3, 300), (1e7, 3)])
def test_radiation_alone_cools_a_body(tessera, power, ambient):
    boundaries = {"xmin": {"power": power}, "xmax": {"radiation": {"emissivity": 0.5, "ambient": ambient}}}
    problem = {**LUMP, "temperature_unit": "kelvin", "materials": {"default": {"conductivity": "50 + T"}}}
    result = tessera.attempt({**problem, "boundaries": boundaries}, "mesh.refine=3", "degree=3")
    assert result.summary["boundaries"]["xmax"]["mean"] == approx((power / 0.5 / SIGMA + ambient**4) ** 0.25)
    assert result.summary["boundaries"]["xmax"]["flux"] == approx(-power)
    assert result.summary["newton_iterations"] <= 6


@pytest.mark.parametrize("watts", [0, 20.8])
def test_natural_convection_that_vanishes_at_the_ambient(tessera, watts):
    convection = {"coefficient": "1.3*abs(T - 25)^(1/3)", "ambient": 25}
    problem = {**LUMP, "materials": {"default": {"conductivity": 200}}}
    result = tessera.attempt({**problem, "boundaries": {"xmin": {"flux": watts}, "xmax": {"convection": convection}}})
    assert result.summary["boundaries"]["xmax"]["mean"] == approx(25 + (watts / 1.3) ** 0.75)
    assert result.warnings == {}


@pytest.mark.parametrize(
    ("conductivity", "low", "flux"), [("T^3", 2, (20**4 - 2**4) / 4), ("exp(T/3)", 0, 3 * math.expm1(20 / 3))]
)
def test_a_conductivity_that_spans_three_decades(tessera, conductivity, low, flux):
    boundaries = {"xmin": {"value": low}, "xmax": {"value": 20}}
    problem = {
        "mesh": {"box": {"cells": [40, 2]}},
        "materials": {"default": {"conductivity": conductivity}},
        "boundaries": boundaries,
    }
    summary = tessera.solve(problem, ranks=2)
    assert summary["boundaries"]["xmax"]["flux"] == approx(flux, rel=2e-3)
    assert summary["iterations"] < 500


def test_celsius_and_kelvin_agree(tessera):
    settings = ["temperature_unit=Celsius", "boundaries.xmin.value=726.85", "boundaries.xmax.radiation.ambient=26.85"]
    assert tessera.solve(tessera.configs / "nafems_t2.yaml", *settings)["min"]["value"] == approx(
        927.0076 - 273.15, abs=1e-3
    )


def test_a_defined_name_hides_the_temperature(tessera):
    summary = tessera.solve({**KIRCHHOFF, "define": {"T": 2}})
    assert summary["boundaries"]["xmax"]["flux"] == approx(3)
    assert "newton_iterations" not in summary


@pytest.mark.parametrize(("elements", "time"), [("triangles", {"step": 0.05}), ("quadrilaterals", {"tolerance": 2e-2})])
@pytest.mark.unsanitized
def test_stefans_front(tessera, elements, time):
    speed = 0.62006263
    problem = {
        "mesh": {"box": {"cells": [40, 1], "upper": [2, 0.05]}, "elements": elements},
        "materials": {"default": {"latent_heat": {"amount": 1, "from": 0, "to": 0.004}}},
        "boundaries": {"xmin": {"value": 1}},
        "time": {"end": 1, "initial": 0, **time},
        "output": {"field": False, "probes": {"behind": [speed, 0], "ahead": [2.2 * speed, 0]}},
    }
    summary = tessera.solve(problem)
    assert summary["probes"]["behind"]["value"] == approx(1 - math.erf(speed / 2) / math.erf(speed), rel=0.01)
    assert summary["probes"]["ahead"]["value"] < 0.004
    assert summary["boundaries"]["xmin"]["flux"] / 0.05 == approx(1 / math.sqrt(math.pi) / math.erf(speed), rel=0.02)


@pytest.mark.parametrize(
    ("material", "final"),
    [
        ({"latent_heat": {"amount": 50, "from": 10, "to": 10.5}}, 50),
        ({"density": 2, "specific_heat": "0.5 + T/100"}, 50 * (math.sqrt(5) - 1)),
        ({"capacity": "table(T + 273, 280, 1, 280.1, 301, 280.2, 1)"}, 70),
        ({"capacity": "if(T > 20 and T < 21, 41, 1)"}, 60),
        ({"capacity": "1 + 10*exp(-((T - 30)/3)^2)"}, 100 - 30 * math.sqrt(math.pi)),
        ({"capacity": "1 + 100*exp(-((T - 31)/0.1)^2)"}, 100 - 10 * math.sqrt(math.pi)),
    ],
)
def test_one_long_step_keeps_the_heat(tessera, material, final):
    problem = {
        **LUMP,
        "materials": {"default": {"source": 100, **material}},
        "time": {"end": 1, "step": 1, "initial": 0},
    }
    summary = tessera.solve(problem)
    assert summary["max"]["value"] == approx(final, rel=1e-4)
    assert summary["balance"]["stored"] == approx(100)


def test_a_body_cools_by_radiation(tessera):
    """1/T^3 grows evenly."""
    problem = {
        **LUMP,
        "temperature_unit": "kelvin",
        "materials": {"default": {"conductivity": 1e7, "capacity": 1000}},
        "boundaries": {"xmin": {"radiation": {"emissivity": 1, "ambient": 0}}},
        "time": {"end": 100, "tolerance": 1e-5, "initial": 1000},
    }
    result = tessera.attempt(problem, ranks=2)
    assert result.summary["integral"] == approx((1e-9 + 3 * SIGMA * 100 / 1000) ** (-1 / 3), rel=1e-3)
    assert all(abs(float(row["balance.error"])) < 1e-5 * abs(float(row["balance.stored"])) for row in tessera.history())
    assert result.warnings == {}


def test_a_linear_material_beside_a_nonlinear_one(tessera):
    def run(conductivity):
        materials = {
            "default": {"capacity": "2 + x", "source": "t"},
            "right": {"where": "x > 0.5", "conductivity": conductivity},
        }
        boundaries = {"xmin": {"value": "sin(t)"}, "xmax": {"convection": {"coefficient": 3, "ambient": "t"}}}
        problem = {"mesh": {"box": {"cells": [4, 2]}}, "materials": materials, "boundaries": boundaries}
        summary = tessera.solve({**problem, "time": {"end": 1, "step": 0.3, "initial": "x"}})
        return [
            summary["integral"],
            summary["boundaries"]["xmin"]["flux"],
            *(summary["balance"][key] for key in ("sources", "stored")),
        ]

    assert run("2 + 0*T") == approx(run(2), rel=1e-6)


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (
            ["materials.default={conductivity: 1.5 - T, source: 30}"],
            r"conductivity is not positive at \(.*, where T = ",
        ),
        (["materials.default={source: 10*exp(T)}"], r"largest residual at \(.*, where T = .*no steady state"),
        (["materials.default.source=if(T < 1.2, 50, -50)"], "if materials.default.source jumps with T"),
        (["solver.max_iterations=1"], "failed in a linear solve, as the limit is solver.max_iterations"),
        (
            ["materials.default={source: 10*exp(T)}", "time={end: 9, tolerance: 1e-2}"],
            "at t = 0.\\d+ the steps have shrunk",
        ),
    ],
)
def test_a_failure_says_where_and_why(tessera, settings, words):
    result = tessera.attempt(KIRCHHOFF, "degree=2", *settings, ranks=2)
    assert result.status == 3
    assert re.search(words, result.err), result.err


RADIATING = "boundaries.xmax={radiation: {emissivity: 0.5, ambient: 0}}"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ([RADIATING], 'needs "temperature_unit: celsius"'),
        ([RADIATING.replace("0.5", "85"), "temperature_unit=kelvin"], "emissivity is not between 0 and 1"),
        ([RADIATING.replace(": 0}", ": -20}"), "temperature_unit=kelvin"], "ambient is below absolute zero"),
        (["boundaries.xmin.value=T"], "cannot depend on the temperature T"),
        (["materials.default.power=T"], "is a total, so it cannot depend on T"),
        (
            ["materials={default: {latent_heat: {amount: 1, from: 0, to: 1}}, fin: {where: x > 0.5, capacity: 2}}"],
            "needs a latent_heat of its own",
        ),
        (["boundaries={}"], "nothing sets its temperature"),
        (["materials.default.conductivity=-1-T"], "not positive at"),
        (["materials.default.density=2", "time={end: 1, step: 1}"], 'needs the key "specific_heat" too'),
        (["materials.default.latent_heat={amount: 1, from: 5, to: 5}"], "must be above from"),
        (["time={end: 1, step: 1, initial: -2}"], "where T = -2"),
    ],
)
def test_mistakes(tessera, settings, message):
    tessera.write(KIRCHHOFF)
    for command in ("check", "solve"):
        result = tessera.run(
            command, "case.yaml", *(f"--set={setting}" for setting in settings), ranks=1 + (command == "solve")
        )
        assert result.status == 2
        assert message in result.err
