"""equation: thermoelasticity."""

import csv
import math

import pytest
from field import read_field
from pytest import approx
from summaries import warnings_in

SOLID = {"youngs_modulus": 1000, "poisson_ratio": 0.25, "thermal_expansion": 1e-3}
# T = 20 + 100 x, between two walls.
BAR = {
    "equation": "thermoelasticity",
    "reference_temperature": 20,
    "degree": 3,
    "mesh": {"box": {"cells": [3, 2, 2]}},
    "materials": {"default": {**SOLID, "poisson_ratio": 0, "conductivity": 2}},
    "boundaries": {
        "xmin": {"value": 20, "displacement": [0, "free", "free"]},
        "xmax": {"flux": 200, "displacement": [0, "free", "free"]},
        "ymin": {"displacement": ["free", 0, "free"]},
        "zmin": {"displacement": ["free", "free", 0]},
    },
    "output": {"probes": {"p": [0.5, 0.5, 0.5]}},
}
WARMED = {
    "equation": "thermoelasticity",
    "reference_temperature": 0,
    "plane": "stress",
    "mesh": {"box": {"cells": [2, 2]}},
    "materials": {"default": {**SOLID, "source": "if(t <= 2, 10, -5)"}},
    "boundaries": {
        "walls": {"groups": ["xmin", "xmax"], "displacement": [0, "free"]},
        "ymin": {"displacement": ["free", 0]},
    },
    "time": {"end": 4, "tolerance": 1e-3, "initial": 0},
    "output": {"times": [1, 2]},
}


def leaves(value):
    parts = value.values() if isinstance(value, dict) else value
    return [leaf for part in parts for leaf in leaves(part)] if isinstance(value, dict | list) else [value]


@pytest.mark.quick
@pytest.mark.parametrize(
    ("settings", "ranks"),
    [
        (["mesh.refine_where={where: x + y + z < 0.5}", "output.field=surface"], 3),
        (["solver.preconditioner=direct"], 1),
        (["mesh.elements=tetrahedra"], 2),
    ],
)
def test_it_is_the_solid_with_the_temperature_written_out(tessera, settings, ranks):
    varying = {"youngs_modulus": "1000 - 7*T", "poisson_ratio": "T/400", "thermal_expansion": "1e-3 + 1e-5*T"}
    coupled = tessera.solve({**BAR, "materials": {"default": {**varying, "conductivity": 2}}}, *settings, ranks=ranks)
    assert coupled["thermal"]["probes"]["p"]["value"] == approx(70)
    assert coupled["thermal"]["boundaries"]["xmin"]["flux"] == approx(-200)
    assert coupled["structural"]["iterations"] < 50
    alone = {
        **BAR,
        "equation": "elasticity",
        "reference_temperature": None,
        "define": {"T": "20 + 100*x"},
        "materials": {"default": {**varying, "temperature_change": "T - 20"}},
        "boundaries": {name: {"displacement": keys["displacement"]} for name, keys in BAR["boundaries"].items()},
    }
    summary = tessera.solve(alone, *settings, ranks=ranks)
    for key in ("probes", "energy", "relative_error", "balance"):
        assert leaves(coupled["structural"][key]) == approx(leaves(summary[key]), rel=1e-5, abs=1e-5)
    for key in ("peak_stress", "max_von_mises"):
        assert coupled["structural"][key]["value"] == approx(summary[key]["value"], rel=1e-5)
    assert coupled["structural"]["boundaries"]["ymin"]["force"] == approx(
        summary["boundaries"]["ymin"]["force"], abs=1e-5
    )


def test_a_pipe_that_is_hot_inside(tessera):
    """Timoshenko's hoop stresses for a long tube."""
    problem = {
        **WARMED,
        "plane": "axisymmetric",
        "degree": 4,
        "time": None,
        "mesh": {"box": {"cells": [6, 1], "lower": [1, 0], "upper": [2, 0.2]}},
        "materials": {"default": {**SOLID, "conductivity": 1}},
        "boundaries": {
            "default": {"value": 0},
            "xmin": {"value": 100},
            "ends": {"groups": ["ymin", "ymax"], "flux": 0, "displacement": ["free", 0]},
        },
        "output": {
            "lines": {"wall": {"from": [1, 0.1], "to": [2, 0.1], "points": 3}},
            "derive": {"ratio": "structural.max.value / thermal.max.value + thermal.balance.boundaries"},
        },
    }
    result = tessera.attempt(problem, ranks=2)
    assert result.warnings_at_any_load == {}
    assert result.summary["derived"]["ratio"] == approx(result.summary["structural"]["max"]["value"] / 100, abs=1e-5)
    with (tessera.results / "wall.csv").open() as file:
        inside, middle, outside = csv.DictReader(file)
    factor = 100 / 1.5 / math.log(2)
    assert float(middle["u"]) == approx(41.504, abs=1e-3)
    assert float(inside["stress.zz"]) == approx(factor * (1 - 8 / 3 * math.log(2)), rel=1e-3)
    assert float(outside["stress.zz"]) == approx(factor * (1 - 2 / 3 * math.log(2)), rel=1e-3)


@pytest.mark.parametrize("kind", ["full", "compact"])
def test_the_field_has_the_arrays_of_both(tessera, kind):
    """Free of its far wall, the bar takes its temperature without stress."""
    boundaries = {
        "xmin": {"value": 20},
        "xmax": {"value": 120},
        "ymin": {"displacement": ["0.05*(x^2 - z^2)", 0, "0.1*x*z"]},
    }
    tessera.solve({**BAR, "boundaries": boundaries}, f"output.field={kind}", ranks=2)
    grid = read_field(tessera.results / "solution.vtu")
    data = grid.GetPointData()
    assert data.GetArray("heat_flux").GetRange(0) == approx((-200, -200), rel=1e-5)
    assert data.GetArray("von_mises").GetRange()[1] < 1e-3
    for point in range(grid.GetNumberOfPoints()):
        x, y, _ = grid.GetPoint(point)
        assert data.GetArray("u").GetValue(point) == approx(20 + 100 * x, rel=1e-5)
        assert data.GetArray("displacement").GetComponent(point, 1) == approx(0.1 * x * y, abs=1e-6)


@pytest.mark.parametrize(("modulus", "peaks"), [("1000", [10, 20, 10]), ("1000 - 10*T - 25*t", [8.75, 15, 8])])
def test_in_time_the_history_has_the_peak_at_each_output_time(tessera, modulus, peaks):
    settings = [f"materials.default.youngs_modulus={modulus}", "output.field=compact"]
    summary = tessera.solve(WARMED, *settings, ranks=2)
    whole = tessera.history()
    rows = [row for row in whole if row["structural.peak_stress.value"]]
    assert [float(row["time"]) for row in rows] == [1, 2, 4]
    assert [float(row["structural.peak_stress.value"]) for row in rows] == approx(peaks, rel=1e-5)
    assert (summary["thermal"]["integral"], summary["structural"]["peak_stress"]["value"]) == approx((10, peaks[-1]))
    assert warnings_in(summary) == {}
    assert (summary["highest_peak"]["value"], summary["highest_peak"]["time"]) == approx((peaks[1], 2), rel=1e-5)
    fields = sorted(tessera.results.glob("solution_*.vtu"))
    assert [read_field(path).GetPointData().GetArray("von_mises").GetRange()[1] for path in fields] == approx(
        [0, *peaks], rel=1e-5, abs=1e-6
    )

    (tessera.results / "checkpoint.h5").unlink()
    assert tessera.attempt(WARMED, *settings, petsc=["--max-seconds", "0"], ranks=2).status == 4
    assert tessera.solve(WARMED, *settings, petsc=["--restart"], ranks=2)["structural"] == summary["structural"]
    assert tessera.history() == whole
    assert tessera.solve(WARMED, *settings, petsc=["--restart"], ranks=2)["structural"] == summary["structural"]


def test_the_highest_peak_and_the_warnings_outlast_a_restart(tessera):
    (tessera.folder / "e.csv").write_text("92,1000\n200,1000\n")
    material = {**SOLID, "youngs_modulus": "e(T)", "source": "if(t <= 2, -5, 1)"}
    problem = {**WARMED, "tables": {"e": {"file": "e.csv"}}, "materials": {"default": material}}
    tessera.solve(problem, "time.initial=100", "time.end=2")
    result = tessera.attempt(problem, "time.initial=100", "time.end=6", petsc=["--restart"], ranks=2)
    assert (result.summary["highest_peak"]["value"], result.summary["highest_peak"]["time"]) == approx((100, 0))
    assert set(result.warnings_at_any_load) == {"table_range"}


def test_a_solid_that_does_not_converge_is_named(tessera):
    result = tessera.attempt(
        BAR,
        "solver={preconditioner: jacobi, max_iterations: 25}",
        "boundaries.xmax.flux=0",
        "boundaries.ymax.pressure=x",
    )
    assert result.status == 3
    assert "in the structural part" in result.err
    assert (result.summary["converged"], result.summary["thermal"]["converged"]) == (False, True)


def test_a_modulus_that_the_heat_makes_negative_is_refused(tessera):
    result = tessera.attempt(BAR, "materials.default.youngs_modulus=100 - T", ranks=2)
    assert result.status == 2
    assert "youngs_modulus is not positive at" in result.err
    assert "where T = 1" in result.err


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["reference_temperature=null"], 'needs the key "reference_temperature"'),
        (["materials.default.thermal_expansion=null"], 'needs the key "thermal_expansion"'),
        (["materials.default.temperature_change=5"], "solves for the temperature"),
        (["boundaries.zmin=null"], "can still slide (a translation along z)"),
        (["boundaries.ymax.pressure=T"], "cannot depend on T"),
        (["boundaries.xmin.value=null", "boundaries.xmax.flux=0"], "nothing sets its temperature"),
        (["time={end: 1, step: 1}"], 'needs the key "initial"'),
        (["output.derive.r=peak_stress.value"], 'write "thermal." or "structural." before "peak_stress"'),
        (["define.T=3"], "give your own T another name"),
        (["adapt.cycles=2"], "adapt cannot stand with thermoelasticity"),
        (["gravity=[0, 0, 1]", "materials.default.density=T"], "since the mass does not change"),
        (["equation=diffusion"], 'is a key of "equation: thermoelasticity" only'),
    ],
)
def test_mistakes(tessera, settings, message):
    tessera.write(BAR)
    for command in ("check", "solve"):
        result = tessera.run(command, "case.yaml", *(f"--set={setting}" for setting in settings))
        assert result.status == 2
        assert message in result.err
