"""time.tolerance, output.times and initial: steady."""

import math
import re

import pytest
from pytest import approx

LUMP = {"mesh": {"box": {"cells": [1, 1]}}, "degree": 1, "output": {"field": False}}


def heated(power, end):
    return {**LUMP, "materials": {"default": {"power": power}}, "time": {"end": end, "tolerance": 1e-4, "initial": 0}}


def column(tessera, name):
    return [float(row[name]) for row in tessera.history()]


def frame_times(tessera):
    return [float(time) for time in re.findall(r'timestep="(.*?)"', (tessera.results / "solution.pvd").read_text())]


@pytest.mark.quick
@pytest.mark.parametrize(
    ("power", "end", "heat", "breakpoints"),
    [
        ("table(t, 0, 0, 0.1, 10, 0.2, 0)", 2, 1, [0.1, 0.2]),
        ("if(t > 7 and t <= 7.01, 100, 0)", 3600, 1, [7, 7.01]),
        ("if(t - floor(t) < 0.25, 4, 0)", 3, 3, [0.25, 1, 1.25, 2, 2.25]),
        ("max(0, sin(t))", 10, 4, [math.pi, 2 * math.pi, 3 * math.pi]),
        ("exp(-((t - 50)/0.1)^2)", 1000, 0.1 * math.sqrt(math.pi), []),
        ("1 + 300*exp(-((t - 5)/0.01)^2)", 10, 10 + 3 * math.sqrt(math.pi), []),
        ("sin(2*pi*t)^2", 8, 4, []),
        ("table(t, 0, 0, 0.1, 0, 0.2, 100, 0.3, 0)", 5, 10, [0.1, 0.2, 0.3]),
    ],
)
def test_no_pulse_is_missed(tessera, power, end, heat, breakpoints):
    result = tessera.attempt(heated(power, end))
    assert result.summary["integral"] == approx(heat, rel=0.005)
    assert result.summary["steps"] < 400
    assert result.warnings == {}
    times = column(tessera, "time")
    assert all(any(time == approx(wanted, rel=1e-11) for time in times) for wanted in breakpoints)


def test_a_settling_body_does_not_overshoot(tessera):
    problem = {
        "mesh": {"box": {"cells": [2, 1], "upper": [0.003, 0.003]}},
        "materials": {"default": {"conductivity": 200, "capacity": 2700 * 900}},
        "boundaries": {"xmin": {"convection": {"coefficient": 25, "ambient": 100}}},
        "time": {"end": 3600, "step": 600, "tolerance": 1e-4, "initial": 0},
    }
    assert tessera.attempt(problem, "output.field=false").warnings == {}
    assert max(column(tessera, "max.value")) == approx(100, rel=1e-3)


def test_nafems_t3_takes_few_steps(tessera):
    summary = tessera.solve(tessera.configs / "nafems_t3.yaml", "time.step=null", "time.tolerance=1e-4", ranks=2)
    assert summary["probes"]["target"]["value"] == approx(36.6, rel=0.005)
    assert summary["steps"] + summary["rejected_steps"] < 60


def test_the_error_follows_the_tolerance(tessera):
    """The tolerance is that of one step, so the error of a run falls with its power of 2/3."""
    problem = {**LUMP, "materials": {"default": {"reaction": 1, "source": "sin(t)"}}, "time": {"end": 5, "initial": 1}}
    errors = []
    for tolerance in (1e-3, 1e-4, 1e-5, 1e-6):
        tessera.solve(problem, f"time.tolerance={tolerance}")
        exact = [1.5 * math.exp(-t) + (math.sin(t) - math.cos(t)) / 2 for t in column(tessera, "time")]
        errors.append(max(abs(a - b) for a, b in zip(column(tessera, "integral"), exact, strict=True)))
        assert errors[-1] < tolerance ** (2 / 3)
    assert errors[0] / errors[-1] == approx(100, rel=0.5)


def test_a_jump_of_a_fixed_value_does_not_make_the_field_swing(tessera):
    problem = {
        "degree": 3,
        "mesh": {"box": {"cells": [40, 1], "upper": [4, 0.1]}},
        "boundaries": {"xmin": {"value": 1}},
        "time": {"end": 0.25, "tolerance": 1e-4, "initial": 0},
        "output": {"field": False, "probes": {"p": [0.5, 0]}},
    }
    result = tessera.attempt(problem)
    assert result.summary["probes"]["p"]["value"] == approx(math.erfc(0.5), rel=2e-3)
    assert result.warnings == {}


@pytest.mark.parametrize("time", [{"step": 0.1}, {"tolerance": 1e-3}])
def test_fields_are_written_at_the_times_that_are_asked_for(tessera, time):
    problem = {**LUMP, "materials": {"default": {"source": "t"}}, "time": {"end": 2, "initial": 5, **time}}
    tessera.solve(problem, "output={times: [1.7, 0.3, 0, 2]}")
    assert frame_times(tessera) == approx([0, 0.3, 1.7, 2])


@pytest.mark.parametrize(("conductivity", "middle"), [("2", 0.5), ("1 + T", math.sqrt(2.5) - 1)])
def test_a_run_starts_from_the_steady_state(tessera, conductivity, middle):
    problem = {
        "degree": 4,
        "mesh": {"box": {"cells": [4, 1]}},
        "materials": {"default": {"conductivity": conductivity}},
        "boundaries": {"xmin": {"value": 0}, "xmax": {"value": "1 + max(0, t - 1)"}},
        "time": {"end": 2, "step": 2, "tolerance": 1e-3, "initial": "Steady"},
        "output": {"probes": {"p": [0.5, 0]}},
    }
    result = tessera.attempt(problem, ranks=2)
    assert result.warnings == {}
    assert (column(tessera, "time")[0], column(tessera, "probes.p.value")[0]) == approx((1, middle), rel=1e-5)
    assert result.summary["probes"]["p"]["value"] > middle + 0.3


@pytest.mark.parametrize(
    ("material", "time", "ranks"),
    [
        ({"conductivity": "1 + t"}, {"tolerance": 3e-2}, 1),
        ({"conductivity": "1 + T^2", "capacity": "2 + T"}, {"step": 0.25}, 1),
        ({"conductivity": "exp(3*T)", "latent_heat": {"amount": 1, "from": 0.2, "to": 0.5}}, {"tolerance": 5e-2}, 2),
    ],
)
def test_a_run_that_is_stopped_after_every_step_gives_the_same_bits(tessera, material, time, ranks):
    problem = {
        "mesh": {"box": {"cells": [4, 3]}},
        "materials": {"default": material},
        "boundaries": {"xmin": {"flux": "if(t < 0.5, 3*y, 0)"}, "xmax": {"value": 0}},
        "time": {"end": 1, "initial": 0, **time},
        "output": {"field": False},
    }
    tessera.solve(problem, ranks=ranks)
    whole = tessera.history()
    (tessera.results / "checkpoint.h5").unlink()
    for _ in whole:
        result = tessera.attempt(problem, petsc=["--restart", "--max-seconds", "0"], ranks=ranks)
    assert result.status == 0
    assert tessera.history() == whole


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["time.tolerance=0.5"], "must lie between"),
        (["time.tolerance=null"], 'needs the key "step", or "tolerance"'),
        (["time={end: 1, step: 0.25}", "output.times=[0.3]"], "has 0.3, on which no step of 0.25 ends"),
        (["time=null", "output.times=1"], 'needs the key "time"'),
        (["time.initial=steady"], "which time.initial: steady needs"),
    ],
)
def test_mistakes(tessera, settings, message):
    result = tessera.attempt(heated(1, 1), *settings, ranks=2)
    assert result.status == 2
    assert message in result.err
