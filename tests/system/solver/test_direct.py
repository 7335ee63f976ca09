"""The direct solver, and when `auto` takes it."""

import pytest
from pytest import approx

STEEL = {"youngs_modulus": 210000, "poisson_ratio": 0.3}
# Multigrid needs far more smoothing on cells that are so long.
STRIP = {
    "equation": "elasticity",
    "mesh": {"box": {"cells": [12, 4, 2], "upper": [600, 8, 0.5]}, "elements": "tetrahedra"},
    "materials": {"default": STEEL},
    "boundaries": {"xmin": {"displacement": [0, 0, 0]}, "xmax": {"force": [0, 0, -1e-3]}},
    "output": {"field": False},
}
# The cells do not show that multigrid needs hundreds of iterations here.
RUBBER = ["mesh.refine=1", "degree=2", "materials.default.poisson_ratio=0.49995"]
HANGING = "mesh.refine_where={where: x + y < 0.7, levels: 1}"


@pytest.mark.quick
@pytest.mark.parametrize(
    ("name", "settings", "ranks"),
    [
        ("variable_coefficient", ["mesh.refine=2", "degree=3", HANGING], 3),
        ("variable_coefficient", ["mesh.refine=2", "quadrature=lobatto"], 1),
        ("variable_coefficient", ["mesh.refine=2", "boundaries=null", "materials.default.source=cos(pi*x)"], 2),
        ("nafems_t4", ["mesh.elements=triangles", "mesh.refine=1"], 2),
        ("laser", ["mesh.refine=0", "time.end=0.2"], 2),
        ("cook", ["mesh.refine=1"], 1),
        ("cube", ["mesh.refine=0", "degree=3", "mesh.elements=tetrahedra"], 4),
    ],
)
def test_it_gives_the_answer_of_multigrid_at_once(tessera, name, settings, ranks):
    def solve(preconditioner):
        choices = [f"solver.preconditioner={preconditioner}", "solver.tolerance=1e-10", "output.field=false"]
        return tessera.solve(tessera.configs / f"{name}.yaml", *settings, *choices, ranks=ranks)

    direct, multigrid = solve("direct"), solve("multigrid")
    assert (direct["preconditioner"], multigrid["preconditioner"]) == ("direct", "multigrid")
    assert direct["iterations"] <= 5
    assert [direct["energy"], direct["l2_norm"]] == approx([multigrid["energy"], multigrid["l2_norm"]], rel=1e-8)


def test_auto_takes_it_at_once_for_very_long_cells(tessera):
    summary = tessera.solve(STRIP, ranks=2)
    assert (summary["preconditioner"], summary["iterations"] <= 10) == ("direct", True)


@pytest.mark.parametrize("ranks", [1, 3])
def test_auto_turns_to_it_where_multigrid_stalls(tessera, ranks):
    result = tessera.attempt(tessera.configs / "cube.yaml", *RUBBER, ranks=ranks)
    summary = result.summary
    assert (result.status, summary["preconditioner"]) == (0, "direct")
    assert result.out.count("the direct solver takes over") == 1
    assert summary["iterations"] <= 200
    direct = tessera.solve(tessera.configs / "cube.yaml", *RUBBER, "solver.preconditioner=direct")
    assert summary["energy"] == approx(direct["energy"], rel=1e-7)


def test_auto_starts_with_multigrid_if_it_is_given_options(tessera):
    result = tessera.attempt(STRIP, "solver.max_iterations=2", petsc=["-mg_coarse_pc_type", "gamg"])
    assert (result.summary["preconditioner"], "not used" in result.err) == ("multigrid", False)


def test_auto_stays_with_multigrid_where_that_works(tessera):
    result = tessera.attempt(tessera.configs / "cube.yaml", "mesh.refine=0")
    assert (result.summary["preconditioner"], "slow" in result.out) == ("multigrid", False)


def test_a_stalling_solve_says_so_early_and_once(tessera):
    result = tessera.attempt(
        tessera.configs / "cube.yaml", *RUBBER, "solver.preconditioner=multigrid", "solver.max_iterations=110", ranks=2
    )
    assert (result.status, result.summary["preconditioner"]) == (3, "multigrid")
    assert result.out.count("the solve is slow") == 1
    assert "after 24 iterations" in result.out
    assert "a Poisson ratio is 0.4999" in result.out
    assert "solver.preconditioner: direct" in result.out


def test_a_factor_that_cannot_fit_is_refused(tessera):
    result = tessera.attempt(tessera.configs / "cube.yaml", "degree=8", "mesh.refine=4", "solver.preconditioner=direct")
    assert (result.status, "GB" in result.err, tessera.results.exists()) == (2, True, False)
