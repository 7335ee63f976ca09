"""Recovered stresses, the error estimate, and the warnings that follow from them."""

import math
from pathlib import Path

import pytest
from pytest import approx

STEEL = {"default": {"youngs_modulus": 1000, "poisson_ratio": 0.3}}
SOLID = {"equation": "elasticity", "plane": "stress", "materials": STEEL, "output": {"field": False}}
WAVE = {
    "define": {"u": "sin(pi*x)*sin(pi*y)*exp(x)"},
    "mesh": {"box": {"cells": [8, 8]}},
    "materials": {"default": {"source": "(2*pi^2 - 1)*u - 2*pi*cos(pi*x)*sin(pi*y)*exp(x)"}},
    "boundaries": {"default": {"value": "u"}},
    "exact": "u",
}
# A quarter of a plate with a hole of radius 1, under a tension of 1. Its finite width raises Kirsch's 3 to 3.02.
HOLE = {
    **SOLID,
    "define": {"r": "20^x"},
    "mesh": {"box": {"cells": [8, 6]}, "transform": ["r*cos(pi/2*y)", "r*sin(pi/2*y)"]},
    "boundaries": {
        "xmin": {},
        "xmax": {"traction": ["x/20", 0]},
        "ymin": {"displacement": ["free", 0]},
        "ymax": {"displacement": [0, "free"]},
    },
}
BEAM = {
    **SOLID,
    "mesh": {"box": {"cells": [40, 4], "upper": [10, 1]}},
    "boundaries": {"xmin": {"displacement": [0, 0]}, "xmax": {"traction": [0, "6*y*(1 - y)"]}},
}


def run(tessera, problem, *settings, ranks=1):
    result = tessera.attempt(problem, *settings, ranks=ranks)
    assert result.status == 0, result.err
    return result


@pytest.mark.parametrize("degree", [1, 2, 3, 4])
def test_the_estimate_is_near_the_true_error(tessera, degree):
    local = "mesh.refine_where={where: x > 0.8}"
    summary = tessera.solve(WAVE, f"degree={degree}", local, ranks=1 + degree % 3)
    assert summary["relative_error"] == approx(summary["h1_error"] / math.sqrt(summary["energy"]), rel=0.25)


@pytest.mark.parametrize("degree", [1, 2])
def test_the_estimate_of_a_curved_solid_is_near_the_true_error(tessera, degree):
    """Lamé's pipe under a pressure of 1. The error's energy is what the solution's lacks of the exact one."""
    pipe = {
        **SOLID,
        "degree": degree,
        "mesh": {"box": {"cells": [4, 24]}, "transform": ["(1 + x)*cos(pi/2*y)", "(1 + x)*sin(pi/2*y)"]},
        "boundaries": {**HOLE["boundaries"], "xmin": {"pressure": 1}, "xmax": {}},
    }
    summary = tessera.solve(pipe)
    exact = math.pi / 2 * (5 / 3 + 0.3) / 1000
    assert 0.6 < summary["relative_error"] / math.sqrt(1 - summary["energy"] / exact) < 1.7


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [1, 3])
def test_a_uniform_stress_is_recovered_exactly(tessera, ranks):
    """With mu = 1 and lambda = 0 the stress is [[2, 1, 0], [1, 2, 0], [0, 0, -4]]: principal stresses 3, 1 and -4."""
    problem = {
        "equation": "elasticity",
        "mesh": {
            "box": {"cells": [2, 2, 2]},
            "transform": ["x + y*y/5", "y + x*z/5", "z"],
            "refine_where": {"where": "x + y + z < 0.1"},
        },
        "materials": {"default": {"youngs_modulus": 2, "poisson_ratio": 0}},
        "boundaries": {"default": {"displacement": ["x + y", "y", "-2*z"]}},
        "quadrature": "gauss_extra",
        "solver": {"tolerance": 1e-12},
    }
    result = run(tessera, problem, ranks=ranks)
    summary = result.summary
    assert summary["relative_error"] < 1e-9
    assert result.warnings_at_any_load == {}
    for region in (summary, summary["materials"]["default"], summary["boundaries"]["default"]):
        peaks = [region[key] for key in ("peak_stress", "max_principal", "min_principal")]
        assert [peak["value"] for peak in peaks] == approx([math.sqrt(39), 3, -4])
        assert not any(peak["singular"] for peak in peaks)


@pytest.mark.parametrize("ranks", [1, 3])
def test_each_material_keeps_its_own_stress(tessera, ranks):
    """Five bonded layers are stretched alike. The middle one is refined, so nodes hang on the interfaces."""
    moduli = {f"layer{k}": 10**k for k in range(5)}
    layers = {
        name: {"where": f"abs(y - {k + 0.5}) < 0.5", "youngs_modulus": modulus, "poisson_ratio": 0}
        for k, (name, modulus) in enumerate(moduli.items())
    }
    problem = {
        **SOLID,
        "mesh": {"box": {"cells": [2, 5], "upper": [1, 5]}, "refine_where": {"where": "abs(y - 2.5) < 0.1"}},
        "materials": layers,
        "boundaries": {"xmin": {"displacement": [0, 0]}, "xmax": {"displacement": [1, 0]}, "ymin": {}},
        "solver": {"tolerance": 1e-12},
    }
    summary = tessera.solve(problem, ranks=ranks)
    assert {name: found["peak_stress"]["value"] for name, found in summary["materials"].items()} == approx(moduli)
    assert summary["boundaries"]["ymin"]["peak_stress"]["value"] == approx(1)
    assert summary["relative_error"] < 1e-8


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_hole_between_planes_of_symmetry_is_not_singular(tessera, ranks):
    result = run(tessera, HOLE, ranks=ranks)
    peak = result.summary["peak_stress"]
    assert peak == {"value": approx(3.02, rel=0.01), "at": approx([0, 1], abs=1e-12), "singular": False}
    assert result.summary["boundaries"]["xmin"]["min_principal"]["value"] == approx(-1, rel=0.06)
    assert result.warnings == {}
    assert result.out.index("peak stress") < result.out.index("max von Mises")


def test_a_peak_that_the_cells_miss_gets_a_warning(tessera):
    result = run(tessera, HOLE, "degree=1")
    assert result.summary["peak_stress"]["value"] < 2.8
    assert list(result.warnings) == ["unresolved_peak"]
    assert "refine" in result.warnings["unresolved_peak"]


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_clamp_is_singular_and_the_peak_away_from_it_is_the_beam_s(tessera, ranks):
    result = run(tessera, BEAM, "degree=3", ranks=ranks)
    peak = result.summary["peak_stress"]
    assert (peak["singular"], peak["at"][0]) == (True, 0)
    assert peak["away"]["at"][0] == approx(0.5)
    assert peak["away"]["value"] == approx(6 * 9.5, rel=0.01)
    assert "singular" in result.out
    assert result.warnings_at_any_load == {}


@pytest.mark.parametrize(("dim", "ranks"), [(2, 3), (3, 1)])
def test_a_sharp_inner_corner_is_singular(tessera, dim, ranks):
    def vector(*components):
        return list(components[:dim])

    problem = {
        **SOLID,
        "plane": "stress" if dim == 2 else None,
        "mesh": {"box": {"cells": vector(8, 8, 1), "upper": vector(2, 2, 0.25), "remove": "x > 1 and y > 1"}},
        "boundaries": {
            "xmin": {"displacement": vector(0, "free", "free")},
            "ymin": {"displacement": vector("free", 0, "free")},
            "xmax": {"pressure": -1},
            "ymax": {"pressure": -1},
            "zmin": {"displacement": ["free", "free", 0]} if dim == 3 else None,
        },
    }
    peak = tessera.solve(problem, ranks=ranks)["peak_stress"]
    assert (peak["singular"], peak["at"][:2]) == (True, [1, 1])
    assert peak["away"]["value"] < peak["value"] / 1.5


@pytest.mark.parametrize("ranks", [1, 3])
def test_one_bad_cell_does_not_spoil_the_peak_of_a_shaft(tessera, ranks):
    if tessera.is_sanitized:
        pytest.skip("the shaft is too large for the sanitizers")
    problem = {
        "equation": "elasticity",
        "mesh": {"file": str(Path(__file__).with_name("shaft_peak.msh"))},
        "materials": {"default": {"youngs_modulus": 210000, "poisson_ratio": 0.3}},
        "boundaries": {"fix": {"displacement": [0, 0, 0]}, "end": {"traction": [100, 0, 0]}, "fillet": {}},
        "output": {"field": False},
    }
    result = run(tessera, problem, ranks=ranks)
    summary = result.summary
    assert summary["max_von_mises"]["value"] > 250
    assert summary["peak_stress"]["value"] == approx(194, rel=0.02)
    assert not summary["peak_stress"]["singular"]
    assert summary["boundaries"]["fillet"]["peak_stress"]["value"] == summary["peak_stress"]["value"]
    assert result.warnings == {}


@pytest.mark.parametrize("ranks", [1, 3])
def test_cells_that_lock_in_bending_get_a_warning(tessera, ranks):
    result = run(tessera, BEAM, "degree=1", "mesh.box={cells: [10, 2], upper: [100, 1]}", ranks=ranks)
    assert "several times too small; raise degree to 2" in result.warnings["locking"]
    assert "coarse_mesh" not in result.warnings


@pytest.mark.parametrize(
    "settings",
    [
        ["degree=1", "mesh.box.cells=[3, 3]"],
        # With one cell there is no neighbor, so only the boundary condition shows the error.
        ["mesh.box.cells=[1, 1]", "exact=null", "materials=null", "boundaries={xmin: {value: 0}, ymin: {flux: 1}}"],
    ],
)
def test_a_coarse_mesh_gets_a_warning(tessera, settings):
    result = run(tessera, WAVE, *settings)
    assert f"about {100 * result.summary['relative_error']:.0f}%" in result.warnings["coarse_mesh"]


@pytest.mark.parametrize(
    "problem",
    [
        {"mesh": BEAM["mesh"], "boundaries": {"xmin": {"convection": {"coefficient": 3, "ambient": 293}}}},
        {**BEAM, "boundaries": {"xmin": {"displacement": ["1 - y/100", "x/100"]}}},
        {
            **HOLE,
            "materials": {"default": {**STEEL["default"], "thermal_expansion": 1e-5, "temperature_change": 80}},
            "boundaries": {**HOLE["boundaries"], "xmax": {}},
        },
    ],
    ids=["uniform temperature", "rigid motion", "free expansion"],
)
def test_a_solution_without_flux_has_no_error(tessera, problem):
    result = run(tessera, problem)
    assert result.summary["relative_error"] < 1e-4
    assert result.warnings == {}
