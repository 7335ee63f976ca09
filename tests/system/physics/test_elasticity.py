"""Elasticity against published answers and closed forms."""

import math

import pytest
from field import interpolate, read_field
from pytest import approx

TIGHT = {"tolerance": 1e-12}
E, NU = 2.6, 0.3  # so mu is 1, and lambda 1.5
SOLID = {"youngs_modulus": E, "poisson_ratio": NU}
KINDS = ["3d", "strain", "stress"]


def elastic(kind, cells, **rest):
    problem = {"equation": "elasticity", "materials": {"default": SOLID}, "solver": TIGHT, **rest}
    problem["mesh"] = {"box": {"cells": cells[: dimension(kind)]}, **rest.get("mesh", {})}
    return problem if kind == "3d" else {**problem, "plane": kind}


def dimension(kind):
    return 3 if kind == "3d" else 2


def lame_lambda(kind):
    return E * NU / (1 - NU**2) if kind == "stress" else 1.5


def rollers(dim):
    return {f"{axis}min": {"displacement": [0 if a == axis else "free" for a in "xyz"[:dim]]} for axis in "xyz"[:dim]}


def total_force(summary):
    return [sum(parts) for parts in zip(*(entry["force"] for entry in summary["boundaries"].values()), strict=True)]


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [1, 3])
def test_nafems_le1(tessera, ranks):
    summary = tessera.solve(tessera.configs / "nafems_le1.yaml", ranks=ranks)
    assert summary["probes"]["target"]["stress"]["yy"] == approx(92.7, rel=2e-3)
    assert summary["boundaries"]["xmax"]["force"] == approx([27500, 32500])
    assert total_force(summary) == approx([0, 0], abs=1e-2)


def test_cooks_membrane(tessera):
    summary = tessera.solve(tessera.configs / "cook.yaml", ranks=2)
    assert summary["probes"]["target"]["value"][1] == approx(23.96, rel=1e-3)


@pytest.mark.unsanitized
def test_bracket(tessera):
    """Halfway along the arm, the stress is that of a beam."""
    summary = tessera.solve(tessera.configs / "bracket.yaml", f"mesh.file={tessera.configs / 'bracket.msh'}", ranks=2)
    assert summary["probes"]["top"]["stress"]["xx"] == approx(6 * 1000 * 30 / (40 * 8**2), rel=0.06)
    assert total_force(summary) == approx([0, 0, 0], abs=1e-3)
    assert summary["iterations"] < 60


@pytest.mark.quick
@pytest.mark.parametrize(("kind", "ranks"), [("3d", 1), ("3d", 2), ("3d", 3), ("3d", 4), ("strain", 4), ("stress", 3)])
def test_quadratic_fields_are_reproduced_beside_hanging_nodes(tessera, kind, ranks):
    """A corner and an edge of the cube are refined twice, so that edges hang alone too. One side has its traction."""
    dim, lam = dimension(kind), lame_lambda(kind)
    exact = ["x^2 + x*y", "x^2 - y^2", "x*z + y^2"][:dim]
    # div u is 2x - y in 2D, and 3x - y in 3D.
    force = [-2 - dim * (lam + 1), lam + 1, -2][:dim]
    traction = [f"{lam}*({dim}*x - y) + 2*(2*x + y)", "3*x", "z"][:dim]
    problem = elastic(
        kind,
        [3, 3, 2],
        mesh={"refine_where": {"where": "x + y + z < 0.1 or (x > 0.99 and y > 0.99)", "levels": 2}},
        materials={"default": {**SOLID, "body_force": force}},
        boundaries={"default": {"displacement": exact}, "xmax": {"traction": traction}},
        exact=exact,
    )
    summary = tessera.solve(problem, ranks=ranks)
    assert summary["hanging_cells"] > 0
    assert summary["h1_error"] < 1e-9
    assert total_force(summary) == approx([-f for f in force], abs=1e-8)


@pytest.mark.parametrize(
    ("kind", "degree"), [("3d", 1), ("3d", 2), ("3d", 3), ("strain", 4), ("stress", 2), ("stress", 6)]
)
def test_order_of_convergence_on_curved_cells(tessera, kind, degree):
    """u = (s, 0, 0) with s = sin(x + 2y - z), where z is 0 in 2D."""
    dim, lam = dimension(kind), lame_lambda(kind)
    wave, slopes = "sin(x + 2*y - z)" if dim == 3 else "sin(x + 2*y)", [1, 2, -1][:dim]
    force = [f"{(lam + 1) * k + (i == 0) * sum(s * s for s in slopes)}*{wave}" for i, k in enumerate(slopes)]
    exact = [wave, 0, 0][:dim]
    problem = elastic(
        kind,
        [2, 2, 2],
        degree=degree,
        mesh={"transform": ["x + 0.1*sin(pi*y)", "y + 0.1*x^2", "z + 0.1*x*y"][:dim]},
        materials={"default": {**SOLID, "body_force": force}},
        boundaries={"default": {"displacement": exact}},
        exact=exact,
    )
    first = 2 if degree == 1 else 1
    coarse, fine = (tessera.solve(problem, f"mesh.refine={r}", "output.field=false") for r in (first, first + 1))
    assert math.log2(coarse["l2_error"] / fine["l2_error"]) == approx(degree + 1, abs=0.3)
    assert math.log2(coarse["h1_error"] / fine["h1_error"]) == approx(degree, abs=0.3)


def beam(length, modulus, weight):
    """In units in which a meter is `length`."""
    problem = elastic(
        "3d",
        [8, 2, 2],
        degree=3,
        materials={"default": {"youngs_modulus": modulus, "poisson_ratio": 0.3, "body_force": [0, 0, -weight]}},
        boundaries={
            "xmin": {"displacement": [0, 0, 0]},
            "xmax": {"force": [0, 500, 0]},
            "zmax": {"pressure": modulus / 1e6},
        },
        output={"probes": {"middle": [length / 2, 0, 0]}},
        solver={},
    )
    problem["mesh"]["box"]["upper"] = [length, length / 10, length / 10]
    return problem


def test_units_do_not_matter(tessera):
    si, mm = tessera.solve(beam(1, 210e9, 77e3)), tessera.solve(beam(1000, 210e3, 77e-6), ranks=2)
    assert mm["max"]["value"] == approx(1e3 * si["max"]["value"], rel=1e-8)
    assert mm["probes"]["middle"]["von_mises"] == approx(1e-6 * si["probes"]["middle"]["von_mises"], rel=1e-7)
    assert mm["boundaries"]["xmin"]["force"] == approx([0, -500, 21000 + 770], abs=1e-3)
    assert si["boundaries"]["xmin"]["force"] == approx([0, -500, 21000 + 770], abs=1e-3)
    assert mm["iterations"] == approx(si["iterations"], abs=2)


@pytest.mark.quick
@pytest.mark.parametrize("kind", KINDS)
def test_thermal_strain(tessera, kind):
    dim = dimension(kind)
    hot = {"default": {**SOLID, "thermal_expansion": 1e-3, "temperature_change": 50}}
    problem = elastic(kind, [3, 2, 2], materials=hot, boundaries=rollers(dim), output={"probes": {"p": [1] * dim}})
    free = tessera.solve(problem, "mesh.refine_where={where: x + y == 0}", ranks=2)["probes"]["p"]
    assert free["value"] == approx([0.05 * (1 + NU * (kind == "strain"))] * dim)
    assert free["stress"]["xx"] == approx(0, abs=1e-10)
    assert free["stress"]["zz"] == approx(-0.05 * E * (kind == "strain"), abs=1e-10)
    held = tessera.solve({**problem, "boundaries": {"default": {"displacement": [0] * dim}}})["probes"]["p"]
    assert held["stress"]["yy"] == approx(-0.05 * E / (1 - NU * (1 if kind == "stress" else 2)))


def test_a_linear_temperature_bends_without_stress(tessera):
    exact = ["x*z", "y*z", "(z^2 - x^2 - y^2)/2"]
    hot = {"default": {**SOLID, "thermal_expansion": 0.5, "temperature_change": "2*z"}}
    boundaries = {"xmin": {"displacement": exact}}
    mesh = {"transform": ["x + 0.2*y", "y - 0.1*z", "z + 0.3*x"]}
    summary = tessera.solve(elastic("3d", [2, 2, 2], mesh=mesh, materials=hot, boundaries=boundaries, exact=exact))
    assert summary["h1_error"] < 1e-9
    assert summary["max_von_mises"]["value"] < 1e-9


@pytest.mark.parametrize("mirror", ["", "-"])
@pytest.mark.parametrize("kind", ["3d", "strain"])
def test_pressure_in_a_thick_tube(tessera, kind, mirror):
    """Lamé's solution, at a probe on the curved wall."""
    dim, angle = dimension(kind), 0.3
    point = [math.cos(angle), math.sin(angle) * (-1 if mirror else 1), 0.5][:dim]
    boundaries = {"xmin": {"pressure": 3}, "ymin": rollers(dim)["ymin"], "ymax": rollers(dim)["xmin"]}
    if dim == 3:
        boundaries["ends"] = {"groups": ["zmin", "zmax"], **rollers(3)["zmin"]}
    mesh = {"transform": ["(1 + x)*cos(pi/2*y)", f"{mirror}(1 + x)*sin(pi/2*y)", "z"][:dim]}
    problem = elastic(kind, [4, 4, 1], degree=5, mesh=mesh, boundaries=boundaries, output={"probes": {"wall": point}})
    probe = tessera.solve(problem, ranks=2)["probes"]["wall"]
    radial, hoop, axial = -3, 5, 2 * NU
    assert probe["stress"]["xx"] == approx(radial * math.cos(angle) ** 2 + hoop * math.sin(angle) ** 2, rel=1e-3)
    assert probe["stress"]["zz"] == approx(axial, rel=1e-3)
    assert probe["von_mises"] == approx(math.sqrt((64 + (hoop - axial) ** 2 + (radial - axial) ** 2) / 2), rel=1e-3)
    assert probe["value"][0] == approx((hoop - NU * (radial + axial)) / E * point[0], rel=1e-5)


def test_two_materials_in_series(tessera):
    materials = {
        "default": {"youngs_modulus": 2, "poisson_ratio": 0},
        "hard": {"where": "x > 0.5", "youngs_modulus": 8},
    }
    boundaries = {**rollers(3), "xmax": {"traction": [4, 0, 0], "displacement": ["free", 0, "free"]}}
    summary = tessera.solve(elastic("3d", [4, 2, 2], materials=materials, boundaries=boundaries), ranks=3)
    assert summary["boundaries"]["xmax"]["mean"] == approx([1.25, 0, 0], abs=1e-10)
    assert summary["boundaries"]["xmax"]["force"] == approx([4, 0, 0], abs=1e-10)
    assert summary["materials"]["hard"]["mean"] == approx([1.125, 0, 0], abs=1e-10)
    assert summary["materials"]["hard"]["max_von_mises"]["value"] == approx(4)
    assert (summary["energy"], summary["max"]["value"]) == approx((5, 1.25))
    assert summary["integral"] == approx([0.8125, 0, 0], abs=1e-10)
    assert summary["dofs"] == 3 * 9 * 5 * 5


def test_a_periodic_layer_shears(tessera):
    boundaries = {"ymin": {"displacement": [0, 0, 0]}, "ymax": {"traction": [2, 0, 1]}}
    problem = elastic("3d", [3, 2, 1], boundaries=boundaries, exact=["2*y", 0, "y"])
    assert tessera.solve(problem, "mesh.box.periodic=[x, z]", "mesh.refine=1", ranks=2)["h1_error"] < 1e-9


@pytest.mark.quick
def test_the_field_file(tessera):
    exact = ["x + 2*y", "3*z", "5*x"]
    tessera.solve(elastic("3d", [2, 1, 1], boundaries={"default": {"displacement": exact}}), ranks=2)
    grid = read_field(tessera.results / "solution.vtu")
    arrays = grid.GetPointData()
    position, value = interpolate(grid, 1, [0.2, 0.7, 0.4], "displacement")
    assert value == approx(position[0] + 2 * position[1])
    assert arrays.GetArray("stress").GetTuple(5) == approx((3.5, 1.5, 1.5, 2, 3, 5))
    assert arrays.GetArray("von_mises").GetRange() == approx((math.sqrt(118),) * 2)
    assert arrays.GetArray("u") is None


@pytest.mark.unsanitized
def test_adaptivity_finds_the_clamped_corner(tessera):
    problem, start = tessera.configs / "cook.yaml", ["mesh.refine=0", "degree=2"]
    limit = tessera.solve(problem, "degree=4", "adapt={cycles: 9}", "mesh.refine=0")["energy"]
    uniform = tessera.solve(problem, "mesh.refine=2", "degree=2")
    adaptive = tessera.solve(problem, *start, f"adapt={{max_dofs: {uniform['dofs']}}}", ranks=3)
    assert adaptive["hanging_cells"] > 0
    assert 0 < limit - adaptive["energy"] < (limit - uniform["energy"]) / 5
    assert "probes.target.stress.xy" in (tessera.results / "history.csv").read_text()


def test_an_exact_solution_has_no_estimated_error(tessera):
    boundaries = {**rollers(3), "xmax": {"pressure": 2}, "ymax": {"traction": [0, 1, 0]}}
    hot = {"default": {**SOLID, "thermal_expansion": 1, "temperature_change": 1}}
    problem = elastic("3d", [2, 2, 2], materials=hot, boundaries=boundaries, adapt={"cycles": 1})
    assert tessera.solve(problem, "mesh.refine_where={where: x + y + z == 0}", ranks=2)["error_estimate"] < 1e-9


@pytest.mark.parametrize(
    ("degree", "cells", "refine", "ranks"),
    [(4, 2, 0, 1), (4, 2, 2, 2), (2, 2, 3, 1), (1, 3, 3, 3), (2, 13, 0, 2), (7, 3, 0, 1)],
)
def test_iterations_on_a_clamped_cube(tessera, degree, cells, refine, ranks):
    """Thirteen cells cannot be merged, so AMG takes them."""
    settings = [f"degree={degree}", f"mesh.box.cells={[cells] * 3}", f"mesh.refine={refine}"]
    assert tessera.solve(tessera.configs / "cube.yaml", *settings, ranks=ranks)["iterations"] <= 20


def test_amg_has_the_rigid_motions(tessera):
    """A slender beam bends by small rotations, which the coarse levels must hold."""
    boundaries = {"xmin": {"displacement": [0, 0, "free"]}, "zmin": rollers(3)["zmin"], "xmax": {"traction": [0, 1, 0]}}
    problem = elastic("3d", [125, 5, 5], degree=1, boundaries=boundaries, solver={})
    assert tessera.solve(problem, "mesh.box.upper=[25, 1, 1]", ranks=2)["iterations"] <= 30


@pytest.mark.parametrize("preconditioner", ["multigrid", "chebyshev", "jacobi"])
@pytest.mark.unsanitized
def test_runs_repeat_bitwise(tessera, preconditioner):
    settings = ["mesh.refine=0", f"solver.preconditioner={preconditioner}"]
    first, again = (tessera.solve(tessera.configs / "cook.yaml", *settings, ranks=3) for _ in range(2))
    assert first["probes"] == again["probes"]
    assert first["probes"]["target"]["value"][1] == approx(23.96, rel=3e-3)
