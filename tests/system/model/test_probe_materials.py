"""A probe says which material it reads, and on an interface it reads each."""

import pytest
from pytest import approx

STRIP = """
equation: elasticity
plane: stress
mesh: {box: {cells: [4, 4]}}
materials: {default: {youngs_modulus: 1, poisson_ratio: 0}, steel: {where: y > 0.5, youngs_modulus: 100}}
boundaries: {xmin: {displacement: [0, 0]}, xmax: {displacement: [1, 0]}}
output: {probes: {m: [0.5, 0.5], top: [0.5, 0.75]}}
"""


@pytest.mark.parametrize("ranks", [1, 3])
def test_probe_on_interface(tessera, ranks):
    result = tessera.attempt(STRIP, ranks=ranks)
    middle, top = result.summary["probes"].values()
    assert (middle["material"], middle["stress"]["xx"]) == ("default", approx(1))
    assert {name: side["stress"]["xx"] for name, side in middle["materials"].items()} == approx(
        {"default": 1, "steel": 100}
    )
    assert (top["material"], top["von_mises"], "materials" in top) == ("steel", approx(100), False)
    assert "von Mises 1 in default, 100 in steel\n" in result.out
    assert "von Mises 100 in steel\n" in result.out


@pytest.mark.parametrize(("scale", "ranks"), [(1e-9, 1), (1e9, 3)])
def test_three_materials_meet_at_a_hanging_node(tessera, scale, ranks):
    """The flux is 4 throughout, so the gradient is 4 over the conductivity."""
    half = scale / 2
    problem = {
        "degree": 2,
        "mesh": {"box": {"cells": [2, 2, 1]}, "scale": scale, "refine_where": {"where": "x + y == 0"}},
        "materials": {
            "a": {"where": f"x > {half}", "conductivity": 4},
            "b": {"where": f"x < {half} and y < {half}", "conductivity": 1},
            "c": {"where": f"x < {half} and y > {half}", "conductivity": 1},
        },
        "boundaries": {"xmin": {"value": 0}, "xmax": {"flux": 4}},
        "output": {"probes": {"three": [half, half, half], "one": [0, scale, 0], "two": [0, half, 0]}},
    }
    result = tessera.attempt(problem, ranks=ranks)
    three, one, two = result.summary["probes"].values()
    assert [probe["material"] for probe in (three, one, two)] == ["a", "c", "b"]
    assert {name: side["gradient"][0] for name, side in three["materials"].items()} == approx({"a": 1, "b": 4, "c": 4})
    assert list(two["materials"]) == ["b", "c"]
    assert " in a, and in b, and in c\n" in result.out


def test_the_history_has_each_side_but_no_name(tessera):
    tessera.solve(STRIP, "adapt.cycles=1")
    (row,) = tessera.history()
    assert float(row["probes.m.materials.steel.von_mises"]) == approx(100)
    assert "probes.m.material" not in row
