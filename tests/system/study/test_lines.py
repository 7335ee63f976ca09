"""output.lines and output.derive."""

import csv
import math

import pytest
from pytest import approx

BAR = {
    "define": {"watts": 6},
    "mesh": {"box": {"cells": [4, 2], "upper": [2, 1]}},
    "materials": {"a": {"where": "x < 1", "conductivity": 2}, "b-2": {"where": "x > 1", "conductivity": 3}},
    "boundaries": {"xmin": {"value": 20}, "hot end": {"groups": "xmax", "power": "watts"}},
    "output": {"lines": {"axis": {"from": [0, 0.3], "to": [2, 0.3], "points": 9}}},
}
# Pure bending about z, with a pull: the stress xx is 5 + 30 (y - 1/2).
BEAM = {
    "equation": "elasticity",
    "mesh": {"box": {"cells": [3, 2, 2], "upper": [3, 1, 1]}},
    "materials": {"default": {"youngs_modulus": 1000, "poisson_ratio": 0}},
    "boundaries": {"xmin": {"displacement": [0, 0, 0]}, "xmax": {"traction": ["5 + 30*(y - 0.5)", 0, 0]}},
    "output": {"lines": {"wall": {"from": [1.3, 0, 0.4], "to": [1.3, 1, 0.4], "points": 3}}},
}


def rows(tessera, name):
    with (tessera.results / f"{name}.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def column(table, name):
    return [float(row[name]) for row in table]


@pytest.mark.quick
@pytest.mark.parametrize(("elements", "ranks"), [("quadrilaterals", 1), ("triangles", 3)])
def test_a_line_has_the_solution_and_the_material(tessera, elements, ranks):
    summary = tessera.solve(BAR, f"mesh.elements={elements}", ranks=ranks)
    table = rows(tessera, "axis")
    assert list(table[0]) == ["distance", "x", "y", "u", "heat_flux.x", "heat_flux.y", "material"]
    assert column(table, "u") == approx([20 + 3 * min(x, 1) + 2 * max(x - 1, 0) for x in column(table, "distance")])
    assert column(table, "heat_flux.x") == approx([-6] * 9, rel=1e-5)
    assert [row["material"] for row in table] == ["a"] * 5 + ["b-2"] * 4
    assert summary["lines"] == {"axis": {"length": 2, "points_outside": 0}}


@pytest.mark.parametrize(("elements", "ranks"), [("hexahedra", 2), ("tetrahedra", 1)])
def test_membrane_and_bending_stress(tessera, elements, ranks):
    line = tessera.solve(BEAM, f"mesh.elements={elements}", "solver.tolerance=1e-11", ranks=ranks)["lines"]["wall"]
    assert (line["membrane"]["xx"], line["bending"]["xx"]) == approx((5, 15))
    assert line["membrane_plus_bending"] == approx({"from": 10, "to": 20})
    table = rows(tessera, "wall")
    assert column(table, "stress.xx") == approx([-10, 5, 20])
    assert column(table, "membrane_plus_bending") == approx([10, 5, 20])


def test_the_membrane_stress_of_a_thick_pipe_needs_no_rows(tessera):
    pipe = {
        "equation": "elasticity",
        "plane": "strain",
        "degree": 5,
        "mesh": {"box": {"cells": [4, 4]}, "transform": ["(1 + x) * cos(pi/2*y)", "(1 + x) * sin(pi/2*y)"]},
        "materials": {"default": {"youngs_modulus": 1000, "poisson_ratio": 0.3}},
        "boundaries": {
            "xmin": {"pressure": 100},
            "ymin": {"displacement": ["free", 0]},
            "ymax": {"displacement": [0, "free"]},
        },
        "output": {"lines": {"wall": {"from": [1, 0], "to": [2, 0], "points": 2}}},
    }
    line = tessera.solve(pipe)["lines"]["wall"]
    assert line["membrane"]["yy"] == approx(100, rel=1e-4)
    assert line["bending"]["yy"] == approx(800 * (math.log(2) - 0.75), rel=1e-4)


def test_a_line_across_a_gap_has_empty_rows_and_no_membrane_stress(tessera):
    gap = "mesh.box.remove=x > 1 and x < 2 and y > 0.5"
    result = tessera.attempt(BEAM, gap, "output.lines.wall={from: [0, 0.8, 0.4], to: [3, 0.8, 0.4], points: 5}")
    assert [row["von_mises"] == "" for row in rows(tessera, "wall")] == [False, False, True, False, False]
    assert result.summary["lines"]["wall"] == {"length": 3, "points_outside": 1}
    assert "leaves the body" in result.out
    two_rows = "output.lines.wall={from: [0, 0.8, 0.4], to: [3, 0.8, 0.4], points: 2}"
    assert "membrane" not in tessera.solve(BEAM, gap, two_rows)["lines"]["wall"]


def test_only_the_earlier_runs_own_lines_are_replaced(tessera):
    tessera.solve(BAR)
    own = tessera.results / "axis.csv"
    (tessera.results / "kept.csv").write_bytes(own.read_bytes())
    (tessera.results / "measured.csv").write_text("distance,x,y,u\n0,0,0,20\n")
    tessera.solve(BAR, "output.lines={other: {from: [0, 0], to: [1, 1]}}")
    assert sorted(path.stem for path in tessera.results.glob("*.csv")) == ["kept", "measured", "other"]
    result = tessera.attempt(BAR, "output.lines={measured: {from: [0, 0], to: [1, 1]}}")
    assert result.status == 2
    assert "would overwrite a measured.csv" in result.err


@pytest.mark.quick
def test_derived_results(tessera):
    derive = {
        "resistance": "(max.value - 20) / watts",
        "of entries": "boundaries.hot end.flux * materials.b-2.volume-1",
        "chained": "max(derived.resistance, 0.1) + max.at.x + lines.axis.length + volume + balance.sources",
    }
    result = tessera.attempt({**BAR, "output": {**BAR["output"], "derive": derive}}, ranks=2)
    assert result.summary["derived"] == approx({"resistance": 5 / 6, "of entries": 5, "chained": 5 / 6 + 6})
    assert "derived resistance 0.833333" in result.out


@pytest.mark.parametrize("study", ["time={end: 1, step: 0.5, initial: 20}", "adapt={cycles: 2}"])
def test_a_history_has_the_derived_results(tessera, study):
    summary = tessera.solve(BAR, study, "define.load=watts * (1 + t)", "output.derive.rise=(max.value - 20) / load")
    history = tessera.history()
    expected = [(float(row["max.value"]) - 20) / 6 / (1 + float(row.get("time", 0))) for row in history]
    assert column(history, "derived.rise") == approx(expected)
    assert summary["derived"]["rise"] == approx(expected[-1])
    assert column(rows(tessera, "axis"), "u")[-1] == approx(summary["max"]["value"], rel=1e-3)


def numbers_of(value, name=""):
    if isinstance(value, list):
        value = dict(zip("xyz", value, strict=False))
    if isinstance(value, dict):
        return {key: n for part in value for key, n in numbers_of(value[part], f"{name}.{part}".lstrip(".")).items()}
    return {name: value} if isinstance(value, int | float) else {}


ABOUT_THE_RUN = "ranks hanging_cells tiled_cells ghost_dofs converged residual_floor seconds memory warnings".split()


@pytest.mark.parametrize(
    ("problem", "settings"),
    [
        (BAR, ["time={end: 1, step: 1}", "exact=x", "output.probes.p=[1, 0.5]"]),
        (BAR, ["adapt.cycles=1"]),
        (BEAM, ["output.probes.p=[1, 0.5, 0.5]", "materials.default.poisson_ratio=0.4"]),
    ],
)
def test_every_result_can_be_named(tessera, problem, settings):
    summary = tessera.solve(problem, *settings)
    numbers = numbers_of({key: value for key, value in summary.items() if key not in ABOUT_THE_RUN})
    derive = {f"n{k}": name for k, name in enumerate(numbers)}
    derived = tessera.solve({**problem, "output": {**problem["output"], "derive": derive}}, *settings)["derived"]
    assert list(derived.values()) == list(numbers.values())


@pytest.mark.parametrize(("text", "cause"), [("1 / (volume - volume)", "not finite"), ("max.at", 'no number "max.at"')])
def test_a_result_without_a_value_costs_no_other(tessera, text, cause):
    result = tessera.attempt(BAR, f"output.derive={{bad: {text}, good: volume}}")
    assert result.summary["derived"] == {"bad": None, "good": approx(2)}
    assert cause in result.warnings["underived"]


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("output.derive.a=max.valeu", 'no "max.valeu" (did you mean "value"?)'),
        ("output.derive.a=probes.tip.value", 'no "probes.tip": the problem has no such entry'),
        ("output.derive.a=peak_stress.value", 'no "peak_stress"'),
        ("output.derive.a=max.value / wats", 'unknown name "wats"'),
        ("output.derive.a=derived.a + 1", "only a later one"),
        ("output.derive.a=x * energy", "cannot depend on x"),
        ("output.lines.axis.to=[0, 0.3]", "has a length of 0"),
        ("output.lines.axis.points=1", "must be a whole number from 2"),
        ("output.lines.axis={from: [5, 5], to: [6, 6]}", "has no point in the mesh, which spans (0, 0) to (2, 1)"),
        ("output.lines.History={from: [0, 0], to: [1, 1]}", "cannot have this name"),
        ("output.lines={../up: {from: [0, 0], to: [1, 1]}}", "cannot have this name"),
        ("output.lines.a={to: [1, 1]}", 'needs the key "from"'),
    ],
)
def test_check_finds_mistakes(tessera, setting, message):
    tessera.write(BAR)
    result = tessera.run("check", "case.yaml", "--set", setting)
    assert result.status == 2
    assert message in result.err
