"""Supports, and the elastic problems that are refused."""

import json

import pytest
from meshes import LINE, POINT, into_tetrahedra, lattice
from pytest import approx

from physics.test_elasticity import SOLID, elastic, rollers, total_force

CLAMPED = {"xmin": {"displacement": [0, 0, 0]}}


def assert_refused(result, *words):
    assert (result.status, len(result.messages)) == (2, 1), result.err
    assert all(word in result.messages[0] for word in words), result.err
    assert not result.directory.exists()


def on_file(tessera, mesh, kind, boundaries):
    (tessera.folder / "part.msh").write_text(mesh.text())
    return {**elastic(kind, [1, 1, 1], boundaries=boundaries), "mesh": {"file": "part.msh"}}


def name_points(mesh, **points):
    for group, (name, point) in enumerate(points.items(), 10):
        mesh.elements.append((POINT, group, [mesh.node_at(*point)]))
        mesh.names[0, group] = name
    return mesh


@pytest.mark.quick
@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("materials.default.poisson_ratio=0.5", "poisson_ratio is not strictly between -1 and 0.5"),
        ("materials.default.poisson_ratio=-1", "poisson_ratio is not strictly between -1 and 0.5"),
        ("materials.default.poisson_ratio=x", "poisson_ratio is not strictly between -1 and 0.5"),
        ("materials.default.youngs_modulus=0", "youngs_modulus is not positive"),
        ("materials.default.youngs_modulus=x - 0.5", "youngs_modulus is not positive"),
        ("materials.default.youngs_modulus=null", 'needs the key "youngs_modulus"'),
        ("materials={default: {youngs_modulus: 1}, a: {where: x < 0.5, poisson_ratio: 0}}", 'key "poisson_ratio"'),
        ("materials.default.temperature_change=5", 'needs the key "thermal_expansion"'),
        ("materials.default.body_force=[0, 1]", "must be a list of 3"),
        ("materials.default.body_force=[0, 0, sqrt(x - 2)]", "is not finite"),
        ("materials.default.conductivity=1", 'key of "equation: diffusion" only'),
        ("equation=diffusion", 'key of "equation: elasticity" only'),
        ("plane=stress", "in 2D only"),
        ("mesh.box.cells=[2, 2]", "plane: stress"),
        ("boundaries.xmin.displacement=0", "must be a list of 3"),
        ("boundaries.xmax={traction: [1, 0, 0], force: [1, 0, 0]}", "both traction and force"),
        ("boundaries.xmax={force: [y, 0, 0]}", "cannot depend on x, y or z"),
        ("exact=x", "must be a list of 3"),
        ("boundaries=null", "can still slide (a translation along x)"),
        ("boundaries.xmin.displacement=[0, 0, free]", "can still slide (a translation along z)"),
        ("boundaries.xmin.displacement=[free, free, free]", "can still slide (a translation along x)"),
    ],
)
def test_bad_input_is_named(tessera, setting, words):
    assert_refused(tessera.attempt(elastic("3d", [2, 2, 2], boundaries=CLAMPED), setting, ranks=2), words)


def test_periodicity_by_rotation_is_refused(tessera):
    mesh = {"box": {"cells": [2, 4], "periodic": ["y"]}, "transform": ["(1 + x)*cos(turn*y)", "(1 + x)*sin(turn*y)"]}
    boundaries = {"xmin": {"displacement": [0, 0]}, "xmax": {"pressure": 1}}
    problem = elastic("strain", [1, 1], mesh=mesh, boundaries=boundaries)
    assert_refused(tessera.attempt(problem, "define={turn: 1}", ranks=2), "periodic", "rotation")
    assert total_force(tessera.solve(problem, "define={turn: 2*pi}")) == approx([0, 0], abs=1e-9)  # a closed ring


@pytest.mark.parametrize(
    ("degree", "ratio", "warns"), [(1, 0.3, False), (1, 0.48, True), (2, 0.499, True), (4, 0.499, False)]
)
def test_locking_is_warned_of(tessera, degree, ratio, warns):
    materials = {"default": {**SOLID, "poisson_ratio": ratio}}
    result = tessera.attempt(elastic("3d", [1, 1, 1], degree=degree, materials=materials, boundaries=CLAMPED), ranks=2)
    assert (result.status, result.err.count("may lock")) == (0, warns)


@pytest.mark.parametrize("split", [False, True])
def test_supports_at_points_and_lines(tessera, split):
    """Statics alone gives the reactions of a block that rests on an edge and a corner."""
    mesh = into_tetrahedra(lattice(4, 4, 4)) if split else lattice(4, 4, 4)
    name_points(mesh, foot=(1, 0, 0))
    mesh.elements += [(LINE, 20, [mesh.node_at(0, k / 4, 0), mesh.node_at(0, (k + 1) / 4, 0)]) for k in range(4)]
    mesh.names[1, 20] = "hinge"
    boundaries = {"hinge": {"displacement": [0, 0, 0]}, "top": {"where": "z > 0.99", "force": [0, 0, -8]}}
    problem = on_file(tessera, mesh, "3d", boundaries)
    assert_refused(tessera.attempt(problem, ranks=3), "can still turn", "along y through (0, ")
    loaded_point = tessera.attempt(problem, "boundaries.foot={force: [0, 0, 1], displacement: [0, free, free]}")
    assert_refused(loaded_point, "act on boundary faces only")
    summary = tessera.solve(
        problem, "boundaries.foot={displacement: [free, free, 0]}", "solver.tolerance=1e-9", ranks=3
    )
    assert summary["boundaries"]["foot"]["force"] == approx([0, 0, 4], abs=1e-6)
    assert summary["boundaries"]["hinge"]["force"] == approx([0, 0, 4], abs=1e-6)
    assert summary["iterations"] < 50


def test_parts_that_hang_on_a_corner(tessera):
    """One pin leaves the second square free to turn about the shared corner. Two make an arch, unless all three align."""
    mesh = name_points(lattice(2, 2, keep=lambda i, j: i == j), a=(0, 0), b=(1, 0.5), c=(1, 1), d=(0, 0.5))
    pin = {"displacement": [0, 0]}

    def attempt(*pinned):
        problem = on_file(tessera, mesh, "stress", dict.fromkeys(pinned, pin))
        return tessera.attempt(problem, "materials.default.body_force=[0, -2]", ranks=2)

    assert_refused(attempt("a", "d"), "the part that has cell 2", "can still turn", "through (0.5, 0.5)")
    assert_refused(attempt("a", "c"), "can still turn")
    assert total_force(attempt("a", "b").summary) == approx([0, 1], abs=1e-9)


@pytest.mark.quick
def test_each_body_needs_its_own_support(tessera):
    problem = elastic("stress", [3, 1], boundaries={"xmin": {"displacement": [0, 0]}})
    assert_refused(tessera.attempt(problem, "mesh.box.remove=x == 0.5"), "the part that has", "translation along x")


def test_components_combine_on_shared_nodes(tessera):
    boundaries = {**rollers(2), "xmax": {"displacement": [0.5, "FREE"]}}
    summary = tessera.solve(elastic("stress", [2, 2], boundaries=boundaries, exact=["x/2", "-0.15*y"]), ranks=3)
    assert summary["h1_error"] < 1e-10
    assert summary["boundaries"]["xmin"]["force"] == approx([-1.3, 0], abs=1e-10)


def test_check_and_bench(tessera):
    tessera.write(elastic("3d", [2, 2, 2], boundaries=CLAMPED))
    assert json.loads(tessera.run("check", "case.yaml", "--json").out)["dofs"] == 375
    assert_refused(tessera.run("check", "case.yaml", "--set", "boundaries=null", "--set", "mesh.refine=6"), "can still")
    device = ["--set", f"solver.device={tessera.device}"]
    line = json.loads(
        tessera.run("bench", "--equation", "elasticity", "--dofs", "2187", "--json", *device, ranks=2).out
    )
    assert (line["equation"], line["dofs"]) == ("elasticity", 2187)
    assert_refused(tessera.run("bench", "--equation", "elasticity", "--bp", "3"), "takes the place of --bp")


def test_a_hinge_is_seen_through_a_files_rounding(tessera):
    def skewed(x, y, z):
        return [float(f"{100 + value:.6g}") for value in (3.1234567 * x + y / 7, 4 * y / 3 - z / 9, z + x / 3 + y / 11)]

    mesh = lattice(2, 4, 1, move=skewed)
    edge = [mesh.node_at(*skewed(0, k / 4, 0)) for k in range(5)]
    mesh.elements += [(LINE, 20, edge[k : k + 2]) for k in range(4)]
    mesh.names[1, 20] = "hinge"
    assert_refused(
        tessera.attempt(on_file(tessera, mesh, "3d", {"hinge": {"displacement": [0, 0, 0]}})), "can still turn"
    )


def stiff_tip(tip, end):
    """A soft strip of 500 to 1, past what FP32 multigrid can hold."""
    materials = {"default": {**SOLID, "youngs_modulus": 1}, "tip": {"where": "x > 495", "youngs_modulus": 2e5, **tip}}
    boundaries = {"xmin": {"displacement": [0, 0]}, "xmax": end}
    mesh = {"box": {"cells": [500, 2], "upper": [500, 1]}}
    output = {"field": False, "probes": {"end": [500, 0.5]}}
    return elastic("stress", [1, 1], mesh=mesh, materials=materials, boundaries=boundaries, solver={}, output=output)


def test_a_small_residual_does_not_pass_a_wrong_answer(tessera):
    heated = tessera.attempt(stiff_tip({"thermal_expansion": 1e-5, "temperature_change": 120}, {"force": [0, 2e-9]}))
    assert heated.status == 3 or "balance only" in heated.err or heated.summary["max"]["value"] == approx(1, rel=0.01)
    pulled = tessera.solve(stiff_tip({}, {"displacement": [1, "free"]}))
    assert pulled["probes"]["end"]["value"] == approx([1, 0], abs=1e-5)
