"""A transient gives the right answer or a warning: its initial heat, its steps, its range and its balance."""

import json
import math
import random
import re

import pytest
from pytest import approx

RANKS = pytest.mark.parametrize("ranks", [1, 3])
SQUARE = {"box": {"cells": [2, 2]}}
AIR, STEEL = {"conductivity": 0.026, "capacity": 1200}, {"conductivity": 45, "capacity": 3.6e6}
CONCRETE_IN_FIRE = {
    "mesh": {"box": {"cells": [10, 1], "upper": [0.2, 0.02]}},
    "materials": {"default": {"conductivity": 1.5, "capacity": "2300 * 900"}},
    "boundaries": {"xmin": {"value": 800}},
    "time": {"end": 20, "step": 1, "initial": 20},
}
FOIL_IN_OVEN = {
    "mesh": {"box": {"cells": [2, 1], "upper": [0.003, 0.003]}},
    "materials": {"default": {"conductivity": 200, "capacity": "2700 * 900"}},
    "boundaries": {"xmin": {"convection": {"coefficient": 25, "ambient": 100}}},
    "time": {"end": 3600, "step": 600, "initial": 0},
}


def run(tessera, problem, *settings, **options):
    result = tessera.attempt(problem, "output.field=false", *settings, **options)
    assert result.status == 0, result.err
    return result


def checked(tessera, problem, kind):
    """The texts of one kind of warning from `tessera check`."""
    tessera.write(problem)
    result = tessera.run("check", "case.yaml", "--json")
    assert result.status == 0, result.err
    return "".join(warning["text"] for warning in json.loads(result.out)["warnings"] if warning["kind"] == kind)


def number_after(words, text):
    return float(re.search(rf"{words} (-?[\d.]*\d(e[-+]\d+)?)", text)[1])


@pytest.mark.quick
@RANKS
def test_air_beside_steel_keeps_its_heat(tessera, ranks):
    problem = {
        "mesh": {"box": {"cells": [10, 1], "upper": [0.1, 0.01]}},
        "materials": {"default": AIR, "steel": {"where": "x > 0.05", **STEEL}},
        "time": {"end": 20000, "step": 100, "initial": "if(x > 0.05, 20, 200)"},
    }
    result = run(tessera, problem, ranks=ranks)
    assert [result.summary[end]["value"] for end in ("min", "max")] == approx(2 * [20 + 180 / 3001], abs=1e-5)
    assert "unresolved_data" not in result.warnings


@pytest.mark.parametrize(
    ("degree", "mesh", "steel", "ranks"),
    [
        (1, {"box": {"cells": [2, 1]}}, "x >= 0.5", 3),
        (3, {"box": {"cells": [4, 4]}, "refine_where": {"where": "x < 0.4", "levels": 2}}, "x > 0.5", 3),
        (2, {"box": {"cells": [2, 2, 2]}, "refine_where": {"where": "x < 0.4"}}, "x < 0.5 and y < 0.25", 3),
        (2, {"box": {"cells": [4, 2], "periodic": ["x"]}}, "x < 0.25", 2),
        (2, {"box": {"cells": [2, 3]}, "transform": ["(1 + x)*cos(y)", "(1 + x)*sin(y)"]}, "x^2 + y^2 < 2.25", 2),
        (4, {"box": {"cells": [2, 2], "upper": [1e-9, 1e-9]}}, "x > 0.5e-9", 1),
    ],
)
def test_a_jump_between_cells_keeps_its_heat(tessera, degree, mesh, steel, ranks):
    """The step is so short that the field stays as it began."""
    problem = {
        "degree": degree,
        "mesh": mesh,
        "materials": {"default": AIR, "steel": {"where": steel, **STEEL}},
        "time": {"end": 1e-30, "step": 1e-30, "initial": f"if({steel}, 20, 200)"},
    }
    result = run(tessera, problem, ranks=ranks)
    air, metal = (result.summary["materials"][name] for name in ("default", "steel"))
    gained = 3000 * metal["volume"] * (metal["mean"] - 20)
    assert gained == approx(air["volume"] * (200 - air["mean"]), rel=1e-6, abs=0)
    assert metal["mean"] == approx(20, abs=0.5)
    assert "unresolved_data" not in result.warnings


def test_a_jump_across_periodic_sides_keeps_its_heat(tessera):
    problem = {"mesh": {"box": {"cells": [4, 1], "periodic": ["x"]}}, "time": {"end": 1, "step": 0.1, "initial": "x"}}
    assert run(tessera, problem, ranks=2).summary["integral"] == approx(0.5, rel=1e-7)


@pytest.mark.parametrize(
    ("initial", "words", "ranks"),
    [
        ("if(x < 0.34, 100, 0)", "too little heat", 1),
        ("300 + 100*exp(-((x - 0.5)^2 + (y - 0.5)^2) / 0.02^2)", "too much heat", 2),
        ("20 + if(abs(x - 0.3) < 1e-4 and abs(y - 0.6) < 1e-4, 480, 0)", r"reaches 500 at \(0.[23]", 3),
    ],
)
def test_initial_data_within_a_cell_are_named(tessera, initial, words, ranks):
    problem = {"mesh": {"box": {"cells": [4, 4]}}, "time": {"end": 0.01, "step": 0.01, "initial": initial}}
    text = run(tessera, problem, ranks=ranks).warnings["unresolved_data"]
    assert re.search(f"time.initial .*{words}", text)
    assert ranks > 1 or checked(tessera, problem, "unresolved_data") == text.strip()


def test_smooth_initial_data_on_a_coarse_mesh_are_silent(tessera):
    time = {"end": 1, "step": 1, "initial": "sin(pi*x)*sin(pi*y)"}
    assert checked(tessera, {"degree": 1, "mesh": {"box": {"cells": [8, 8]}}, "time": time}, "unresolved_data") == ""


@pytest.mark.quick
@RANKS
@pytest.mark.parametrize(
    ("power", "time", "heat", "words"),
    [
        ("table(t, 0, 0, 0.1, 10, 0.2, 0)", {"end": 2, "step": 0.1}, 1, "0.5 too much heat"),
        ("table(t, 0, 0, 0.1, 0, 0.2, 100, 0.3, 0)", {"end": 5, "step": 0.5}, 10, "10 too little heat"),
    ],
)
def test_heat_that_the_steps_add_or_miss(tessera, power, time, heat, words, ranks):
    problem = {"mesh": SQUARE, "materials": {"default": {"power": power}}, "time": {**time, "initial": 0}}
    text = run(tessera, problem, ranks=ranks).warnings["unresolved_in_time"]
    assert re.search(f"materials.default.power .* between t = 0 and {time['step']}: .*{words}", text)
    if ranks > 1:
        return
    again = run(tessera, problem, f"time.step={number_after('time.step to', text)}", "time.end=0.5")
    assert again.summary["integral"] == approx(heat, rel=0.02)
    assert "unresolved_in_time" not in again.warnings


@pytest.mark.parametrize(
    ("entry", "step", "words"),
    [
        ({"flux": "if(t > 7.31 and t < 7.3101, 1e4, 0)"}, 0.5, "between t = 7 and 7.5: .* about (1|0.99.) too little"),
        ({"power": "1 + 1e8*exp(-((t - 6.123456)/1e-7)^2)"}, 1e-5, "t = 6.12345 and 6.12346: .* 17.7 too little"),
        ({"flux": "exp(-((y - 0.3)/0.06)^2) * (abs(t - 3.2) < 0.1)"}, 1, r"about 0.021\d* too little"),
        ({"power": "if(t - floor(t) > 0.75, 4, 0)"}, 1, r"about (10|9.9\d) too little"),
        ({"value": "table(t, 4.1, 20, 4.2, 900, 4.3, 20)"}, 0.5, "value .* reaches (8[89].|900).* nothing above 20"),
        ({"convection": {"coefficient": 5, "ambient": "20 + 9*sin(2*pi*t)"}}, 0.5, "ambient .* reaches 2[89]"),
        ({"convection": {"coefficient": "1 + 1e3*(t > 2.1)*(t < 2.2)", "ambient": 0}}, 0.5, "coefficient"),
    ],
)
def test_check_finds_pulses_between_the_steps(tessera, entry, step, words):
    problem = {"mesh": SQUARE, "boundaries": {"xmin": entry}, "time": {"end": 10, "step": step, "initial": 20}}
    assert re.search(words, checked(tessera, problem, "unresolved_in_time"))


@pytest.mark.parametrize(
    ("source", "step"),
    [
        ("if(t < 6, 1, 0)", 0.1),
        ("1 + sin(2e4*t)", 1e-5),
        ("if(t - floor(t) < 0.5, 1, 0)", 1e-8),
        ("t*(10 - t)*x", 0.25),
    ],
)
def test_resolved_sources_are_silent(tessera, source, step):
    problem = {"mesh": SQUARE, "materials": {"default": {"source": source}}, "time": {"end": 10, "step": step}}
    assert checked(tessera, problem, "unresolved_in_time") == ""


@pytest.mark.parametrize("name", ["laser", "nafems_t3"])
def test_the_examples_resolve_their_data(tessera, name):
    assert checked(tessera, tessera.configs / f"{name}.yaml", "unresolved_in_time") == ""


@pytest.mark.quick
@RANKS
def test_an_undershoot_asks_for_smaller_cells(tessera, ranks):
    text = run(tessera, CONCRETE_IN_FIRE, ranks=ranks).warnings["out_of_range"]
    lowest = min(tessera.history(), key=lambda row: float(row["min.value"]))
    assert number_after("solution is", text) == approx(float(lowest["min.value"]), rel=1e-5)
    assert f"at t = {lowest['time']} " in text
    assert re.search(r"at \(0.0[12], .*nothing below 20\.", text)
    levels = number_after("which is", text)
    assert "out_of_range" not in run(tessera, CONCRETE_IN_FIRE, f"mesh.refine={levels}", "time.end=3").warnings


@RANKS
def test_an_overshoot_asks_for_shorter_steps(tessera, ranks):
    text = run(tessera, FOIL_IN_OVEN, ranks=ranks).warnings["out_of_range"]
    assert number_after("solution is", text) == approx(102.2, abs=0.05)
    run(tessera, FOIL_IN_OVEN, f"time.step={number_after('time.step to', text)}")
    assert max(float(row["max.value"]) for row in tessera.history()) < 100.001


@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("materials.default.source=1e5*x", "below 20"),
        ("boundaries.xmin={flux: -1e5}", "above 20"),
        ("boundaries.xmin={convection: {coefficient: 50, ambient: 800}}", "below 20"),
    ],
)
def test_a_load_opens_only_its_own_side(tessera, setting, words):
    assert words in run(tessera, CONCRETE_IN_FIRE, setting).warnings["out_of_range"]


def test_a_restart_remembers_its_doubts(tessera):
    pulse = "boundaries.xmax.flux=table(t, 2.2, 0, 2.3, 1, 2.4, 0)"
    unbroken = run(tessera, CONCRETE_IN_FIRE, pulse).warnings
    run(tessera, CONCRETE_IN_FIRE, pulse, "time.end=10")
    again = run(tessera, CONCRETE_IN_FIRE, pulse, petsc=["--restart"]).warnings
    assert all(again[kind] == unbroken[kind] for kind in ("out_of_range", "unresolved_in_time"))


@pytest.mark.parametrize("seed", range(8))
def test_sound_problems_are_silent(tessera, seed):
    chance = random.Random(seed)
    size, start, rise = 10 ** chance.uniform(-6, 3), chance.uniform(-20, 300), chance.uniform(-80, 80)
    end = 0.4 * size**2 * STEEL["capacity"] / STEEL["conductivity"]
    heat = rise * STEEL["conductivity"] / size
    sides = [
        {"value": start + rise},
        {"value": f"{start} + {rise}*sin(7*t/{end})"},
        {"flux": f"{heat}*table(t/{end}, 0.1, 0, 0.3, 1, 0.7, 1, 0.9, 0)"},
        {"convection": {"coefficient": 90 / size, "ambient": f"{start} + {rise}*(t > {end / 4})"}},
    ]
    bodies = [{}, {"reaction": 45 / size**2}, {"source": f"{heat / size}*exp(-30*(x/{size} - t/{end})^2)"}]
    initial = [start, f"{start} + {rise}*cos(pi*x/{size})"][seed // 4]
    problem = {
        "degree": chance.choice([2, 3]),
        "mesh": {"box": {"cells": [8, 2], "upper": [size, size / 4]}},
        "materials": {"default": {**STEEL, **chance.choice(bodies)}},
        "boundaries": {"xmin": sides[seed % 4]},
        "time": {"end": end, "step": end / 60, "initial": initial},
    }
    assert run(tessera, problem).warnings == {}


@pytest.mark.quick
@pytest.mark.parametrize(("clock", "ranks"), [("1", 1), ("(1 + t)", 3)])
def test_the_balance_of_each_step(tessera, clock, ranks):
    materials = {
        "default": {"capacity": f"2*{clock}", "reaction": f"3*{clock}", "power": f"5*{clock}"},
        "idle": {"where": "x > 0.5", "capacity": f"2*{clock}", "reaction": 0, "source": 0},
    }
    convection = {"coefficient": 2, "ambient": clock}
    boundaries = {"xmin": {"value": "t"}, "ymax": {"convection": convection}, "all": {"where": "y < 2"}}
    problem = {"mesh": SQUARE, "materials": materials, "boundaries": boundaries, "solver": {"tolerance": 1e-12}}
    summary = run(tessera, problem, "time={end: 0.3, step: 0.1, initial: 1}", ranks=ranks).summary
    factor = 1.3 if "t" in clock else 1
    heat = [float(row["integral"]) for row in tessera.history()]
    assert summary["balance"] == approx(
        {
            "sources": factor * (5 - 1.5 * summary["materials"]["default"]["mean"]),
            "boundaries": summary["boundaries"]["xmin"]["flux"] + summary["boundaries"]["ymax"]["flux"],
            "stored": 2 * factor * (heat[0] - 4 * heat[1] + 3 * heat[2]) / 0.2,
            "error": 0,
        },
        abs=1e-9,
    )
    assert all(math.isclose(float(row["balance.error"]), 0, abs_tol=1e-9) for row in tessera.history())


def test_a_loose_tolerance_spoils_the_balance(tessera):
    problem = {"mesh": {**SQUARE, "refine": 3}, "materials": {"default": {"source": "x"}}}
    settings = ["time={end: 1, step: 0.5, initial: 0}", "solver={tolerance: 0.5, preconditioner: jacobi}"]
    result = run(tessera, problem, *settings, f"solver.device={tessera.device}")
    assert "solver.tolerance" in result.warnings["imbalance"]
    assert abs(result.summary["balance"]["error"]) > 1e-3
