"""Heat conduction against published answers and closed forms."""

import math

import pytest
from pytest import approx

TIGHT = {"tolerance": 1e-13}
CURVED = {2: ["x + 0.1*sin(pi*y)", "y + 0.1*x^2"], 3: ["x + 0.1*sin(pi*y)", "y + 0.1*x*z", "z + 0.1*x^2"]}


@pytest.mark.parametrize("ranks", [1, 2, 3])
@pytest.mark.parametrize(
    ("refine", "dofs", "norm", "iterations"),
    [(0, 343, 0.0205439, 27), (1, 2197, 0.0205269, 60), (2, 15625, 0.0205261, 114), (3, 117649, 0.0205261, 227)],
)
@pytest.mark.unsanitized
def test_helmholtz_table(tessera, ranks, refine, dofs, norm, iterations):
    summary = tessera.solve(tessera.configs / "helmholtz.yaml", f"mesh.refine={refine}", ranks=ranks)
    assert (summary["dofs"], summary["ranks"]) == (dofs, ranks)
    assert round(summary["l2_norm"], 7) == norm
    assert summary["iterations"] == approx(iterations, abs=3)


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [1, 2, 3])
def test_nafems_t4(tessera, ranks):
    summary = tessera.solve(tessera.configs / "nafems_t4.yaml", ranks=ranks)
    assert round(summary["probes"]["target"]["value"], 1) == 18.3
    assert summary["boundaries"]["ymin"]["flux"] == approx(-summary["boundaries"]["cooled"]["flux"], rel=1e-6)
    assert summary["boundaries"]["xmin"]["flux"] == 0


@pytest.mark.unsanitized
def test_heat_sink(tessera):
    """Along a fin the temperature follows the one-dimensional fin equation."""
    along = {"inner": 0.024, "outer": 0.043}
    probes = {name: [r * math.cos(math.pi / 12), r * math.sin(math.pi / 12), 0.0175] for name, r in along.items()}
    file = tessera.configs / "heat_sink.msh"
    summary = tessera.solve(tessera.configs / "heat_sink.yaml", f"mesh.file={file}", f"output.probes={probes}", ranks=2)
    section, rim = 0.025 * 0.002, 2 * (0.025 + 0.002)
    decay, tip = math.sqrt(90 * rim / (200 * section)), 0.045 + section / rim
    inner, outer = ((summary["probes"][name]["value"] - 25) / math.cosh(decay * (tip - r)) for name, r in along.items())
    assert inner == approx(outer, rel=5e-3)
    assert summary["materials"]["copper"]["volume"] == approx(math.pi * 0.012**2 * 0.03, rel=1e-3)
    assert summary["boundaries"]["air"]["flux"] == approx(-65)


@pytest.mark.parametrize(
    ("dim", "degree", "refine", "quadrature"),
    [(2, p, 3 if p < 5 else 1, "gauss") for p in range(1, 9)]
    + [(3, 1, 2, "gauss_extra"), (3, 2, 1, "gauss"), (3, 3, 1, "lobatto"), (3, 4, 1, "gauss_extra")],
)
def test_order_on_curved_meshes(tessera, dim, degree, refine, quadrature):
    problem = {
        "degree": degree,
        "quadrature": quadrature,
        "define": {"u": "sin(4*x)*cos(3*y)*exp(z)", "ux": "4*cos(4*x)*cos(3*y)*exp(z)", "k": "2 + x"},
        "mesh": {"box": {"cells": [2] * dim}, "transform": CURVED[dim]},
        "materials": {
            "default": {"conductivity": "k", "reaction": "1 + y", "source": f"(k*{27 - dim} + 1 + y)*u - ux"}
        },
        "boundaries": {"default": {"value": "u"}},
        "exact": "u",
        "solver": {"tolerance": 1e-15},
    }
    coarse, fine = (tessera.solve(problem, f"mesh.refine={level}") for level in (refine, refine + 1))
    assert math.log2(coarse["l2_error"] / fine["l2_error"]) == approx(degree + 1, abs=0.35)
    assert math.log2(coarse["h1_error"] / fine["h1_error"]) == approx(degree, abs=0.35)


MIXED = {
    "degree": 3,
    "mesh": {
        "box": {"cells": [3, 2, 2], "periodic": ["z"], "remove": "x > 0.6 and y > 0.5"},
        "transform": CURVED[2] + ["z"],
    },
    "materials": {
        "default": {"source": "1 + sin(2*pi*z)"},
        "core": {"where": "x < 0.35", "conductivity": [4, 2, 1], "power": 3},
    },
    "boundaries": {
        "ymin": {"value": "x"},
        "removed": {"convection": {"coefficient": "2 + x", "ambient": 1}, "flux": 0.5},
        "ymax": {"power": -2},
    },
    "solver": TIGHT,
    "output": {"probes": {"p": [0.3, 0.4, 0.5]}},
}


def numbers(summary):
    boundaries = summary["boundaries"].values()
    probe = summary["probes"]["p"]
    scalars = [summary[key] for key in ("dofs", "volume", "integral", "l2_norm", "energy")]
    return [*scalars, summary["max"]["value"], probe["value"], *probe["gradient"], *(b["flux"] for b in boundaries)]


@pytest.mark.unsanitized
def test_same_answer_on_1_to_7_ranks(tessera):
    first = numbers(tessera.solve(MIXED))
    for ranks in range(2, 8):
        assert numbers(tessera.solve(MIXED, ranks=ranks)) == approx(first, rel=1e-9, abs=1e-10)


@pytest.mark.unsanitized
def test_runs_repeat_bitwise(tessera):
    runs = []
    for _ in range(2):
        summary = tessera.solve(MIXED, "mesh.refine=2", "solver.tolerance=1e-6", ranks=3)
        runs.append((numbers(summary), summary["residual"], (tessera.results / "solution.vtu").read_bytes()))
    assert runs[0] == runs[1]


@pytest.mark.parametrize(
    "setting", ["solver.scatter=atomic", "solver.preconditioner=chebyshev", "solver.preconditioner=none"]
)
def test_solver_settings_change_no_answer(tessera, setting):
    assert numbers(tessera.solve(MIXED, setting, ranks=2)) == approx(numbers(tessera.solve(MIXED)), rel=1e-9, abs=1e-10)


@pytest.mark.parametrize("options", ["gmres", "fgmres", "fcg", "bcgs", "pipecg", "minres", "cg -pc_type jacobi"])
def test_other_krylov_methods(tessera, options):
    summary = tessera.solve(
        tessera.configs / "helmholtz.yaml",
        "mesh.refine=1",
        "solver.preconditioner=jacobi",
        "solver.tolerance=1e-9",
        ranks=2,
        petsc=["-ksp_type", *options.split()],
    )
    assert summary["residual"] <= 1e-9
    assert round(summary["l2_norm"], 7) == 0.0205269


def test_preconditioners_save_iterations(tessera):
    counts = [
        tessera.solve(MIXED, "materials.core.conductivity=100", f"solver.preconditioner={name}")["iterations"]
        for name in ("none", "jacobi", "chebyshev")
    ]
    assert counts[0] > counts[1] > 2 * counts[2]


@pytest.mark.quick
def test_fluxes_balance_the_sources(tessera):
    summary = tessera.solve(MIXED, "materials.default.source=2", ranks=2)
    generated = 3 + 2 * summary["materials"]["default"]["volume"]
    assert sum(b["flux"] for b in summary["boundaries"].values()) == approx(-generated, rel=1e-7)
    assert summary["boundaries"]["ymax"]["flux"] == approx(-2, rel=1e-12)


def test_layers_in_series(tessera):
    summary = tessera.solve(
        """
        mesh: {box: {cells: [4, 2], upper: [2000, 1000]}, scale: 0.001}
        materials: {a: {where: x < 1, conductivity: 1}, b: {where: x > 1, conductivity: 3}}
        boundaries: {xmin: {value: 0}, xmax: {value: 4}, half: {where: x == 0 and y < 0.5}}
        output: {probes: {seam: [1, 0.5], near: [2.004, 0.3]}}
        solver: {tolerance: 1e-13}
        """,
        ranks=3,
    )
    sides = {
        name: {"value": approx(3), "gradient": approx([slope, 0], abs=1e-9)} for name, slope in (("a", 3), ("b", 1))
    }
    assert summary["probes"]["seam"] == {**sides["a"], "material": "a", "materials": sides}
    assert summary["probes"]["near"]["value"] == approx(4)
    assert [summary["boundaries"][name]["flux"] for name in ("xmin", "xmax", "half")] == approx([-3, 3, -1.5])
    assert (summary["materials"]["b"]["mean"], summary["materials"]["b"]["min"]["value"]) == approx((3.5, 3))
    assert (summary["volume"], summary["energy"], summary["max"]["at"][0]) == approx((2, 12, 2))


@pytest.mark.quick
def test_full_tensor_with_fluxes(tessera):
    summary = tessera.solve(
        """
        mesh: {box: {cells: [2, 2, 2]}}
        materials: {default: {conductivity: [[3, 1, 0.5], [1, 2, 0], [0.5, 0, 1]], source: -4}}
        boundaries: {xmax: {flux: 4*y + x + 0.5}, default: {value: x*y + z + y^2/2}}
        exact: x*y + z + y^2/2
        solver: {tolerance: 1e-13}
        """,
    )
    assert summary["h1_error"] < 1e-10


@pytest.mark.parametrize(("priority", "corner"), [(0, 1), (1, 2)])
def test_priority_then_name_wins_a_shared_node(tessera, priority, corner):
    problem = {
        "mesh": {"box": {"cells": [2, 2]}},
        "boundaries": {"ymin": {"value": 2, "priority": priority}, "xmin": {"value": 1}},
        "output": {"probes": {"corner": [0, 0]}},
    }
    assert tessera.solve(problem, ranks=2)["probes"]["corner"]["value"] == approx(corner)


@pytest.mark.quick
@pytest.mark.parametrize("preconditioner", ["jacobi", "chebyshev"])
def test_insulated_body_has_zero_mean(tessera, preconditioner):
    problem = {
        "mesh": {"box": {"cells": [4, 3, 1], "periodic": ["y", "z"]}},
        "materials": {"default": {"source": -2}},
        "boundaries": {"xmax": {"flux": 2}},
        "exact": "x^2 - 1/3",
        "solver": {"tolerance": 1e-16, "preconditioner": preconditioner},
    }
    assert tessera.solve(problem, ranks=2)["l2_error"] < 1e-12


def test_balance_allows_for_quadrature(tessera):
    problem = {
        "degree": 1,
        "mesh": {"box": {"cells": [3, 3]}},
        "materials": {"default": {"source": "-9*exp(3*x)"}},
        "boundaries": {"xmin": {"flux": -3}, "xmax": {"flux": "3*exp(3)"}},
    }
    assert tessera.solve(problem)["integral"] == approx(0, abs=1e-12)


def test_each_body_finds_its_own_level(tessera):
    problem = {
        "mesh": {"box": {"cells": [5, 1], "upper": [5, 1], "remove": "abs(x - 1.5) < 0.1 or abs(x - 3.5) < 0.1"}},
        "materials": {"default": {}, "last": {"where": "x > 4", "reaction": 2, "source": 6}},
        "boundaries": {
            "xmin": {"value": 7},
            "in": {"where": "x == 3", "flux": 1},
            "out": {"where": "x == 2", "flux": -1},
        },
        "exact": "if(x < 1.5, 7, if(x < 3.5, x - 2.5, 3))",
        "solver": TIGHT,
    }
    assert tessera.solve(problem, ranks=4)["l2_error"] < 1e-10


def test_cells_that_touch_at_a_corner(tessera):
    problem = {
        "mesh": {"box": {"cells": [2, 2, 1], "remove": "(x - 0.5)*(y - 0.5) < 0"}},
        "materials": {"default": {"source": 1}},
        "boundaries": {"xmin": {"value": 0}},
    }
    alone, shared = (tessera.solve(problem, ranks=ranks) for ranks in (1, 2))
    assert alone["dofs"] == shared["dofs"] == 51
    assert alone["integral"] == approx(shared["integral"])


def test_zero_data_give_zero(tessera):
    summary = tessera.solve({"mesh": {"box": {"cells": [2, 2]}}})
    assert (summary["l2_norm"], summary["iterations"], summary["residual"]) == (0, 0, 0)


def test_stiff_inclusion_stops_at_the_floor(tessera):
    problem = {
        "degree": 3,
        "mesh": {"box": {"cells": [8, 8, 8]}},
        "materials": {
            "default": {"source": 1},
            "core": {"where": "max(abs(x-0.5), abs(y-0.5), abs(z-0.5)) < 0.25", "conductivity": 1e6},
        },
        "boundaries": {"default": {"value": 0}},
        "solver": {"tolerance": 1e-14},
    }
    summary = tessera.solve(problem)
    assert 1e-14 < summary["residual"] <= summary["residual_floor"] < 1e-7
    assert summary["iterations"] < 1000
    assert summary["boundaries"]["default"]["flux"] == approx(-1, rel=1e-6)


@pytest.mark.parametrize("scale", [1e-9, 1e6])
def test_units_do_not_matter(tessera, scale):
    problem = {
        "mesh": {"box": {"cells": [3, 3, 3]}},
        "boundaries": {"lid": {"where": "z == 0", "value": 0}, "zmax": {"power": 1}},
    }
    assert tessera.solve(problem, f"mesh.scale={scale}")["max"]["value"] == approx(1 / scale, rel=1e-7)


WALL = {"mesh": {"box": {"cells": [32, 32]}}}
COPPER = {"default": {"conductivity": 0.02}, "copper": {"where": "x < 0.25", "conductivity": 400}}


@pytest.mark.parametrize("settings", [[], ["adapt.cycles=3"]])
@pytest.mark.parametrize("cold", [0, 300])
def test_an_offset_in_temperature_changes_no_flux(tessera, cold, settings):
    problem = {**WALL, "materials": COPPER, "boundaries": {"xmin": {"value": cold}, "xmax": {"value": cold + 1}}}
    fluxes = [side["flux"] for side in tessera.solve(problem, *settings)["boundaries"].values()]
    flow = 1 / (0.25 / 400 + 0.75 / 0.02)
    assert sorted(fluxes) == approx([-flow, flow], rel=1e-5)


@pytest.mark.parametrize("coefficient", [1e6, 1e8, 1e11])
@pytest.mark.parametrize("warm", [300, 400])
def test_strong_convection_acts_as_a_fixed_value(tessera, coefficient, warm):
    problem = {
        **WALL,
        "materials": {"default": {"source": 8}},
        "boundaries": {
            "xmin": {"convection": {"coefficient": coefficient, "ambient": 300}},
            "xmax": {"convection": {"coefficient": coefficient, "ambient": warm}},
        },
        "output": {"probes": {"middle": [0.5, 0.5]}},
    }
    assert tessera.solve(problem)["probes"]["middle"]["value"] == approx((300 + warm) / 2 + 1, abs=1e-3)


@pytest.mark.parametrize("quadrature", ["gauss", "lobatto"])
@pytest.mark.parametrize("seam", [0, 1000])
def test_data_that_jump_between_cells(tessera, quadrature, seam):
    problem = {
        "quadrature": quadrature,
        "define": {"s": f"x - {seam}"},
        "mesh": {
            "box": {"cells": [4, 4], "lower": [seam - 0.5, 0], "upper": [seam + 0.5, 1]},
            "refine_where": {"where": "y < 0.1"},
        },
        "materials": {"default": {"conductivity": f"if(x < {seam}, 1, 10)", "source": "if(s >= 0, -20, 0)"}},
        "boundaries": {"xmin": {"value": -0.5}, "xmax": {"flux": 11}},
        "exact": "if(s < 0, s, s/10 + s^2)",
        "adapt": {"cycles": 1},
        "solver": TIGHT,
    }
    summary = tessera.solve(problem, ranks=2)
    assert max(summary["h1_error"], summary["error_estimate"]) < 1e-8
    assert summary["boundaries"]["xmin"]["flux"] == approx(-1)
