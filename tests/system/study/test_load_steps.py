"""The section `loading`: how loads grow, restarts, and what is refused."""

import shutil
from pathlib import Path

import pytest
from pytest import approx

BEAM = {
    "equation": "elasticity",
    "plane": "strain",
    "mesh": {"box": {"cells": [6, 2], "upper": [1, 0.1]}},
    "materials": {"default": {"youngs_modulus": 2000, "poisson_ratio": 0.3, "density": 2}},
    "boundaries": {"xmin": {"displacement": [0, 0]}},
    "output": {"probes": {"tip": [1, 0]}, "field": False},
}
CYCLE = [
    "materials.default.yield_stress=20 + 400*plastic_strain",
    "boundaries.xmax={force: [0, '-0.1*min(t, 2 - t)']}",
    "loading={steps: 6, end: 2}",
]
STORED = Path(__file__).parents[1] / "version_3"


@pytest.mark.quick
@pytest.mark.parametrize(
    "settings",
    [
        ["boundaries.xmax={pressure: 1 + y}"],
        ["boundaries.xmax={force: [0.1, 0.2], at: [2, 0], moment: 0.3}"],
        ["boundaries.xmax={displacement: [free, 0.01*y]}"],
        ["gravity=[0, -1]", "materials.default.body_force=[x, 0]"],
        ["rotation={rpm: 10}"],
        ["materials.default.thermal_expansion=1e-3", "materials.default.temperature_change=y", "plane=stress"],
        [
            "mesh.transform=[x, y + 0.2*x]",
            "boundaries.ymin={slide: true}",
            "boundaries.xmax={displacement: [0.01, free]}",
        ],
        ["boundaries.xmax={force: [0, 0.01]}"],
    ],
)
def test_what_does_not_use_t_grows_in_proportion(tessera, settings):
    whole = tessera.solve(BEAM, *settings, "output.probes=null")
    summary = tessera.solve(BEAM, *settings, "output.probes=null", "loading={steps: 4, end: 8}", ranks=2)
    rows = tessera.history()
    assert [float(row["time"]) for row in rows] == [2, 4, 6, 8]
    assert [float(row["max.value"]) for row in rows] == approx(
        [k / 4 * whole["max"]["value"] for k in range(1, 5)], rel=1e-5
    )
    assert summary["boundaries"]["xmin"]["force"] == approx(whole["boundaries"]["xmin"]["force"], rel=1e-4, abs=1e-6)


def test_what_uses_t_follows_it(tessera):
    loads = ["boundaries.xmax={force: [0.5 + 0*t, 0.01*t^2], at: [1, 0.05], moment: 'min(t, 0.3)'}"]
    tessera.solve(BEAM, *loads, "loading.steps=2", "output.times=0.8")
    rows = tessera.history()
    assert [float(row["time"]) for row in rows] == approx([0.3, 0.5, 0.8, 1])
    assert [float(row["boundaries.xmax.force.x"]) for row in rows] == approx([0.5] * 4)
    assert [float(row["boundaries.xmax.force.y"]) for row in rows] == approx([0.0009, 0.0025, 0.0064, 0.01])
    assert [float(row["boundaries.xmax.moment"]) for row in rows] == approx([0.3] * 4)


def test_a_load_that_jumps_past_the_limit_says_so(tessera):
    result = tessera.attempt(
        BEAM, "materials.default.yield_stress=20", "boundaries.xmax={force: [0, 'if(t > 0.45, 1, 0.01*t)']}"
    )
    assert result.status == 3
    assert "a load jumps there" in result.err


def test_a_step_that_is_cut_grows_again(tessera):
    summary = tessera.solve(BEAM, "deformation=large", "boundaries.xmax={force: [0, -3]}", "loading.steps=2")
    times = [0, *(float(row["time"]) for row in tessera.history())]
    assert summary["rejected_steps"] > 0
    assert summary["steps"] == len(times) - 1
    assert times[-1] - times[-2] > times[1]


@pytest.mark.parametrize(("settings", "ranks"), [([], 1), (["deformation=large", "mesh.elements=triangles"], 2)])
def test_a_run_that_is_stopped_after_every_step_gives_the_same_bits(tessera, settings, ranks):
    summary = tessera.solve(BEAM, *CYCLE, *settings, ranks=ranks)
    whole = tessera.history()
    assert summary["max_plastic_strain"]["value"] > 0.01
    (tessera.results / "checkpoint.h5").unlink()
    for _ in whole:
        result = tessera.attempt(BEAM, *CYCLE, *settings, petsc=["--restart", "--max-seconds", "0"], ranks=ranks)
    assert result.status == 0
    assert tessera.history() == whole
    assert result.summary["warnings"] == summary["warnings"]


@pytest.mark.parametrize("elements", ["quadrilaterals", "triangles"])
def test_the_plastic_state_moves_to_other_ranks(tessera, elements):
    settings = [*CYCLE, f"mesh.elements={elements}", "mesh.refine_where={where: x < 0.1}"]
    unbroken = tessera.solve(BEAM, *settings)
    tessera.solve(BEAM, *settings, "loading={steps: 3, end: 1}", ranks=3)
    result = tessera.attempt(BEAM, *settings, petsc=["--restart"], ranks=2)
    assert "Going on after" in result.out
    assert result.summary["probes"]["tip"]["value"] == approx(unbroken["probes"]["tip"]["value"], rel=1e-5)


def test_a_version_3_checkpoint_opens(tessera):
    """This file must never be made again."""
    unbroken = tessera.solve(STORED / "bent.yaml", "loading={steps: 6, end: 2}")
    shutil.copy(STORED / "bent.h5", tessera.results / "checkpoint.h5")
    result = tessera.attempt(STORED / "bent.yaml", "loading={steps: 6, end: 2}", petsc=["--restart"], ranks=2)
    assert "Going on after" in result.out, result.err
    assert result.summary["max"]["value"] == approx(unbroken["max"]["value"], rel=1e-5)


def test_a_restart_cannot_change_the_end_of_a_ramp(tessera):
    tessera.solve(BEAM, "boundaries.xmax={force: [0, 0.01]}", "loading.steps=1")
    result = tessera.attempt(BEAM, "boundaries.xmax={force: [0, 0.01]}", "loading.end=2", petsc=["--restart"])
    assert result.status == 2
    assert "has changed from 1" in result.err


LARGE, YIELDS = "deformation=large", "materials.default.yield_stress=20"


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["deformation=huge"], "small"),
        (["materials.default.model=neo_hooke"], "needs deformation: large"),
        ([LARGE, "plane=stress"], "cannot stand with plane: stress"),
        ([YIELDS, "plane=stress"], "cannot stand with plane: stress"),
        ([LARGE, "adapt.cycles=2"], "adapt cannot stand with deformation"),
        ([YIELDS, "modes.count=2"], "modes cannot stand with materials.default.yield_stress"),
        ([LARGE, "buckling.count=2"], "buckling cannot stand with deformation"),
        ([LARGE, "time={end: 1, step: 1}"], "see the key loading"),
        ([LARGE, "rotation.rpm=1"], "does not follow the deformed radius"),
        ([YIELDS, "joints.default={}"], "share their nodes"),
        ([YIELDS, "equation=thermoelasticity"], "cannot stand with thermoelasticity"),
        ([LARGE, YIELDS, "materials.default.model=neo_hooke"], "cannot stand with model: neo_hooke"),
        ([YIELDS, "materials.default.shear_modulus=500"], "is for an isotropic material"),
        (["materials.default.yield_stress=0"], "must be positive"),
        (["materials.default.yield_stress=10*plastic_strain"], "is not positive"),
        (["materials.default.yield_stress=20*t"], "cannot depend on t"),
        ([YIELDS, "materials.default.youngs_modulus=1 + plastic_strain"], "only yield_stress can"),
        ([YIELDS, "boundaries.xmax={pressure: plastic_strain}"], "cannot depend on plastic_strain"),
        ([LARGE, "boundaries.xmin=null"], "can still slide"),
        (["loading.steps=0"], "loading.steps"),
        (["loading.end=-1"], "loading.end"),
    ],
)
def test_what_cannot_be_solved_is_refused_by_name(tessera, settings, message):
    result = tessera.attempt(BEAM, *settings)
    assert result.status == 2
    assert message in result.err
    checked = tessera.run("check", "case.yaml", *(f"--set={setting}" for setting in settings))
    assert checked.status == 2
    assert message in checked.err
