"""Von Mises plasticity."""

import math
import re

import pytest
from calculix import largest_difference, second_opinion
from field import read_field
from pytest import approx
from summaries import warnings_in

MODULUS = 2e5
ROLLERS = {f"{axis}min": {"displacement": [0 if k == d else "free" for k in range(3)]} for d, axis in enumerate("xyz")}
QUARTER_PIPE = [
    "plane=strain",
    "mesh={box: {cells: [6, 3], lower: [100, 0], upper: [200, pi/2]}, transform: [x*cos(y), x*sin(y)]}",
    "boundaries.ends={groups: [ymin, ymax], slide: true}",
    "output.probes.outside=[199.9, 0]",
]


def bar(yield_stress, end, elements="hexahedra", **keys):
    """A unit cube in uniaxial stress, whose side xmax has the condition `end`."""
    return {
        "equation": "elasticity",
        "mesh": {"box": {"cells": [2, 1, 1]}, "elements": elements},
        "materials": {"default": {"youngs_modulus": MODULUS, "poisson_ratio": 0.3, "yield_stress": yield_stress}},
        "boundaries": ROLLERS | {"xmax": end},
        "output": {"probes": {"corner": [1, 1, 1]}},
        **keys,
    }


@pytest.mark.parametrize(("pressure", "widening"), [(146.28, 0.0938), (172.99, 0.1351)])
@pytest.mark.parametrize("settings", [["mesh.elements=triangles"], QUARTER_PIPE], ids=["axisymmetric", "quarter"])
def test_hills_pipe(tessera, settings, pressure, widening):
    summary = tessera.solve(
        tessera.configs / "hill_pipe.yaml", *settings, f"boundaries.xmin.pressure={pressure}", ranks=2
    )
    assert summary["probes"]["outside"]["value"][0] == approx(widening, rel=0.01)
    assert summary["peak_stress"]["value"] == approx(240, rel=1e-3)
    assert summary["max_von_mises"]["value"] <= 240 * (1 + 1e-9)
    assert warnings_in(summary) == {}


@pytest.mark.parametrize(
    ("settings", "pressure"), [([], 250), (["output.every=3"], 200), (["loading.steps=1"], 1e5), (QUARTER_PIPE, 200)]
)
def test_a_collapse_is_found_to_a_percent_and_keeps_its_files(tessera, settings, pressure):
    result = tessera.attempt(tessera.configs / "hill_pipe.yaml", *settings, f"boundaries.xmin.pressure={pressure}")
    summary = result.summary
    assert (result.status, summary["converged"]) == (3, False)
    assert "collapses" in result.err
    assert summary["time"] * pressure == approx(192.09, rel=0.01)
    assert float(tessera.history()[-1]["time"]) == summary["time"]
    assert summary["peak_stress"]["value"] == approx(240, rel=1e-3)
    field = read_field(max(tessera.results.rglob("*.vtu")))
    assert field.GetPointData().GetArray("displacement").GetRange(-1)[1] == approx(summary["max"]["value"])
    assert tessera.attempt(tessera.configs / "hill_pipe.yaml", *settings).status == 0


@pytest.mark.quick
@pytest.mark.parametrize("elements", ["tetrahedra", "hexahedra"])
@pytest.mark.parametrize(
    ("curve", "plastic"),
    [
        ("200 + 400*plastic_strain^0.25", 0.25**4),
        ("table(plastic_strain, 0, 200, 0.001, 280, 0.011, 320)", 0.006),
        ("350 - 150*exp(-200*plastic_strain)", math.log(3) / 200),
        ("200 + 1e4*plastic_strain", 0.01),
    ],
)
def test_a_bar_follows_its_curve_and_stays_stretched(tessera, curve, plastic, elements):
    pulled = {"force": ["table(t, 0, 0, 0.7, 300, 1, 0)", 0, 0]}
    summary = tessera.solve(bar(curve, pulled, elements, loading={"steps": 2}))
    assert [float(row["time"]) for row in tessera.history()] == approx([0.5, 0.7, 1])
    assert summary["max_plastic_strain"]["value"] == approx(plastic, rel=1e-5)
    assert summary["probes"]["corner"]["value"] == approx([plastic, -plastic / 2, -plastic / 2], rel=1e-5)
    assert summary["max_von_mises"]["value"] < 1e-3
    assert (summary["highest_peak"]["value"], summary["highest_peak"]["time"]) == approx((300, 0.7), rel=1e-5)
    assert warnings_in(summary) == {}


def test_hardening_is_isotropic(tessera):
    """A fixed displacement pulls the bar, and pushes it back to its length."""
    slope, moved = 1e4, {"displacement": ["table(t, 0, 0, 1, 0.01, 2, 0)", "free", "free"]}
    summary = tessera.solve(bar(f"200 + {slope}*plastic_strain", moved, loading={"steps": 4, "end": 2}), ranks=2)
    first = (MODULUS * 0.01 - 200) / (MODULUS + slope)
    second = (MODULUS * first - 200 - slope * first) / (MODULUS + slope)
    assert summary["max_plastic_strain"]["value"] == approx(first + second)
    assert summary["boundaries"]["xmax"]["force"][0] == approx(-200 - slope * (first + second))


def test_a_held_bar_yields_under_heat(tessera):
    heated = [
        "materials.default.thermal_expansion=1e-5",
        "materials.default.temperature_change=table(t, 0, 0, 0.5, 150, 1, 0)",
    ]
    summary = tessera.solve(bar(200, {"displacement": [0, "free", "free"]}), *heated)
    assert summary["probes"]["corner"]["stress"]["xx"] == approx(100)


@pytest.mark.parametrize("kind", ["full", "compact", "surface"])
@pytest.mark.parametrize("elements", ["hexahedra", "tetrahedra"])
def test_the_field_has_the_plastic_strain_of_each_material(tessera, elements, kind):
    hard = "materials={default: {youngs_modulus: 2e5, poisson_ratio: 0}, soft: {where: x < 0.5, yield_stress: 200 + 1e4*plastic_strain}}"
    summary = tessera.solve(
        bar(1, {"force": [300, 0, 0]}, elements), hard, f"output.field={kind}", "output.every=5", "degree=3"
    )
    assert "max_plastic_strain" not in summary["materials"]["default"]
    assert summary["materials"]["soft"]["max_plastic_strain"] == summary["max_plastic_strain"]
    first, _, last = (
        read_field(path).GetPointData().GetArray("plastic_strain") for path in sorted(tessera.results.rglob("*.vtu"))
    )
    assert first.GetRange() == (0, 0)
    assert last.GetRange() == approx((0, summary["max_plastic_strain"]["value"]), rel=0.4)


def test_newtons_method_converges_quadratically(tessera):
    settings = ["materials.default.yield_stress=100 + 5000*plastic_strain", "solver.tolerance=1e-13", "loading.steps=1"]
    result = tessera.attempt(tessera.configs / "hill_pipe.yaml", *settings, petsc=["-snes_monitor"])
    norms = [float(norm) for norm in re.findall(r"SNES Function norm (\S+)", result.out)]
    last = [norm for norm in norms if norm > 1e-11 * norms[0]][-3:]
    assert math.log(last[2] / last[1]) / math.log(last[1] / last[0]) > 1.6


def test_cells_that_lock_say_so(tessera):
    """At degree 1 the pipe bears a load at which it should have collapsed."""
    result = tessera.attempt(
        tessera.configs / "hill_pipe.yaml",
        *QUARTER_PIPE,
        "degree=1",
        "boundaries.xmin.pressure=205",
        "output.probes=null",
    )
    assert result.status == 0
    assert "lock in plastic flow" in result.warnings["locking"]


def test_a_curve_that_falls_or_ends_says_so(tessera):
    (tessera.folder / "steel.csv").write_text("strain,stress\n0,200\n0.002,250\n")
    pulled = {"displacement": [0.005, "free", "free"]}
    result = tessera.attempt(bar("steel(plastic_strain)", pulled, tables={"steel": {"file": "steel.csv"}}))
    assert list(result.warnings) == ["table_range"]
    assert "falls from" in tessera.attempt(bar("200 - 100*plastic_strain", pulled)).warnings["softening"]


@pytest.mark.parametrize("stretch", [1.05, 0.95])
def test_a_large_deformation_follows_the_curve_in_true_stress_and_strain(tessera, stretch):
    end = {"displacement": [stretch - 1, "free", "free"]}
    summary = tessera.solve(bar("240 + 2000*plastic_strain", end, deformation="large"))
    flow = (abs(math.log(stretch)) - 240 / MODULUS) / (1 + 2000 / MODULUS)
    assert summary["max_plastic_strain"]["value"] == approx(flow, rel=0.002)
    assert abs(summary["boundaries"]["xmax"]["force"][0]) == approx((240 + 2000 * flow) / stretch, rel=0.004)


@pytest.mark.parametrize(
    ("curve", "deformation", "flow"),
    [
        ("table(plastic_strain, 0, 235, 0.015, 235, 0.04, 320)", "small", 0.015 + 45 / 3400),
        ("260 + 2000*plastic_strain", "large", 0.01186),
    ],
)
def test_a_sharp_bend_of_the_path_is_no_collapse(tessera, curve, deformation, flow):
    summary = tessera.solve(bar(curve, {"traction": [280, 0, 0]}, deformation=deformation))
    assert summary["max_plastic_strain"]["value"] == approx(flow, rel=0.005)


@pytest.mark.parametrize(
    ("end", "steps"),
    [
        ({"traction": ["300*(1 - t/5)", 0, 0]}, 10),
        ({"pressure": "300*sin(2*pi*t)"}, 10),
        ({"force": ["300*exp(-100*(t - 2)^2)", 0, 0], "at": [2, 0.5, 0.5]}, 1),
        ({"displacement": ["0.03*min(t, 1) + 0.0015*exp(-9*(t - 2)^2)", "free", "free"]}, 2),
    ],
)
def test_no_step_passes_over_a_peak_of_the_load(tessera, end, steps):
    summary = tessera.solve(bar("240 + 2000*plastic_strain", end, loading={"steps": steps, "end": 5}), ranks=2)
    assert summary["max_plastic_strain"]["value"] == approx(0.03, abs=0.003 * 300 / 2000)


def test_a_held_bar_that_is_heated_and_cooled(tessera):
    heat = ["materials.default.thermal_expansion=1e-5", "materials.default.temperature_change=200*min(t, 2 - t)"]
    summary = tessera.solve(bar(240, {"displacement": [0, "free", "free"]}, loading={"end": 2}), *heat)
    assert summary["energy"] == approx(160**2 / MODULUS)
    assert summary["highest_peak"]["value"] == approx(240)
    assert summary["highest_peak"]["time"] <= 1


@pytest.mark.unsanitized
def test_a_steel_part_agrees_with_calculix(tessera):
    """An eighth of a waisted rod that is pulled apart. CalculiX has fewer points in a cell, so the mesh must resolve the flow."""
    steel = {"youngs_modulus": 210000, "poisson_ratio": 0.3, "yield_stress": "235 + 5000*plastic_strain"}
    waisted = ["4*x", "y*(1 - 0.3*sin(pi*x)) ", "z"]
    problem = {
        "equation": "elasticity",
        "loading": {"steps": 5},
        "mesh": {"box": {"cells": [8, 3, 2]}, "elements": "tetrahedra", "transform": waisted},
        "materials": {"default": {**steel, "body_force": [110, 0, 0]}},
        "boundaries": ROLLERS,
    }
    summary = tessera.solve(problem)
    law = "*ELASTIC\n210000, 0.3\n*PLASTIC\n235, 0\n5235, 1"
    both = second_opinion(tessera.results / "solution.vtu", law, "*STEP", "EALL, GRAV, 110, 1, 0, 0", 5)
    assert summary["max_plastic_strain"]["value"] > 0.02
    assert largest_difference(*both) < 0.003
