"""Values that were left out, and names that nothing uses."""

import json
import random

import pytest

NO_CAPACITY = """
mesh: {box: {cells: [4, 1], upper: [0.025, 0.01]}}
materials: {default: {conductivity: 30}}
boundaries: {xmax: {convection: {coefficient: 500, ambient: 60}}}
time: {end: 10, step: 1, initial: 850}
"""
NO_CONDUCTIVITY = """
mesh: {box: {cells: [2, 1]}}
materials:
  cu: {where: x < 0.5, conductivity: 390}
  die: {where: x > 0.5, power: 10}
boundaries: {xmin: {value: 20}}
"""
WITH_NAME = """
define: {q: 5}
mesh: {box: {cells: [4, 4]}}
materials: {default: {power: q}}
boundaries: {xmin: {value: 0}, xmax: {value: 0}}
"""


def checked(tessera, problem, *settings):
    """The texts of check's warnings."""
    tessera.write(problem)
    result = tessera.run("check", "case.yaml", "--json", *(f"--set={setting}" for setting in settings))
    assert result.status == 0, result.err
    return [warning["text"] for warning in json.loads(result.out)["warnings"]]


def assert_says(texts, *phrases):
    assert len(texts) == len(phrases), texts
    assert all(phrase in text for phrase, text in zip(phrases, texts, strict=True)), texts


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    ("problem", "settings", "kind", "words"),
    [
        (NO_CAPACITY, [], "default_value", "case.yaml:3: materials.default gives no capacity and takes 1"),
        (NO_CONDUCTIVITY, [], "default_value", "die gives no conductivity and takes 1 by default, though materials.cu"),
        (
            WITH_NAME,
            ["define.Q=10"],
            "unused_name",
            '--set define.Q=10: define.Q has no effect, as nothing uses it (did you mean "q"?)',
        ),
    ],
    ids=["no_capacity", "no_conductivity", "unused_name"],
)
def test_a_solve_names_the_oversight(tessera, problem, settings, kind, words, ranks):
    assert_says(tessera.attempt(problem, *settings, ranks=ranks).warnings[kind].splitlines(), words)


@pytest.mark.parametrize(
    ("problem", "settings", "phrases"),
    [
        (NO_CAPACITY, ["materials.default.capacity=1", "time.initial=0"], []),
        (NO_CAPACITY, ["materials.default.conductivity=8e-6"], []),  # a diffusivity
        (NO_CAPACITY, ["materials.default={capacity: 4e6}"], ["default gives no conductivity"]),
        (NO_CAPACITY, ["materials.default.conductivity=0.03", "mesh.scale=1000"], ["gives no capacity"]),
        (NO_CAPACITY, ["materials.default.capacity=4e6", "time.initial=null"], ["convection.ambient is 60"]),
        (NO_CAPACITY, ["materials.default.capacity=4e6", "time.initial=null", "boundaries.xmin.value=0"], []),
        (NO_CAPACITY, ["materials=null", "time=null"], ["default gives no conductivity"]),
        (NO_CONDUCTIVITY, ["materials.cu.conductivity=[0.03, 0.04]"], ["die gives no conductivity"]),
        (NO_CONDUCTIVITY, ["materials.cu.conductivity=2"], []),
        (NO_CONDUCTIVITY, ["materials.default={}"], ["die gives no conductivity"]),
        (NO_CONDUCTIVITY, ["materials.default={}", "materials.die=null"], ["default gives no conductivity"]),
        (NO_CONDUCTIVITY, ["mesh.refine=12"], ["die gives no conductivity"]),
    ],
)
def test_defaults(tessera, problem, settings, phrases):
    assert_says(checked(tessera, problem, *settings), *phrases)


def test_a_name_is_used_only_through_names_that_are(tessera):
    names = "define={rate: 1, area: 2, q: rate*area, length: 3, volume: length*area, place: 0.5, rates: 2}"
    assert_says(
        checked(tessera, WITH_NAME, names, "output.probes.p=[place, 0]"),
        "define.length has no effect, as only unused names use it",
        "define.volume has no effect, as nothing uses it",
        'define.rates has no effect, as nothing uses it (did you mean "rate"?)',
    )


def test_many_unused_names_give_few_warnings(tessera):
    names = "".join(f"n{k}: {k}, " for k in range(100))
    texts = checked(tessera, WITH_NAME.replace("{q: 5}", f"{{{names}q: 5}}"), "define.Q=1")
    assert_says(texts, *(f"define.n{k} " for k in range(8)), "define.Q", "92 more")


@pytest.mark.parametrize("seed", range(4))
def test_model_problems_get_no_warning(tessera, seed):
    """All their numbers are near 1, but for one."""
    chance = random.Random(seed)
    numbers = {name: chance.uniform(0.5, 3) for name in ("source", "h", "ambient", "size")}
    numbers[chance.choice(list(numbers))] *= 100
    problem = {
        "mesh": {"box": {"cells": [2] * chance.choice([2, 3])}, "scale": numbers["size"]},
        "materials": {
            "default": {"source": numbers["source"]},
            "half": {"where": f"x < {numbers['size'] / 2}", "conductivity": chance.uniform(0.2, 5)},
        },
        "boundaries": {
            "xmin": {"value": 0},
            "xmax": {"convection": {"coefficient": numbers["h"], "ambient": numbers["ambient"]}},
        },
        "time": {"end": 1, "step": 0.01},
    }
    assert checked(tessera, problem) == []
