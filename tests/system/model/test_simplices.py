"""Solves on tetrahedra and triangles, against closed forms and published answers."""

import json
import math
import random

import pytest
from conftest import ROOT
from field import interpolate, read_field
from meshes import gmsh, into_tetrahedra, lattice, shuffled
from pytest import approx

from partition.test_mesh_files import ORDERS, RADIAL, SHAPES, assert_exact
from physics.test_elasticity import SOLID, total_force
from physics.test_heat import CURVED, MIXED, numbers

SIMPLICES = {2: "triangles", 3: "tetrahedra"}
TIGHT = {"solver": {"tolerance": 1e-14}, "output": {"field": False}}
ON_TETRAHEDRA = "mesh.elements=tetrahedra"


def box(*cells, **mesh):
    return {"box": {"cells": cells}, "elements": SIMPLICES[len(cells)], **mesh}


def shuffled_file(tessera, dim, seed):
    """A sheared lattice, with two of its corners refined."""
    mesh = lattice(*((4, 3) if dim == 2 else (3, 2, 2)), move=lambda x, y, *z: (x + y / 4, y, *z))
    mesh = into_tetrahedra(mesh) if dim == 3 else mesh
    (tessera.folder / "part.msh").write_text(shuffled(mesh, random.Random(seed)).text())
    spots = {"where": "x + y + z < 0.01 or (x > 1.24 and z < 0.01)", "levels": 2}
    return {"file": "part.msh", "elements": SIMPLICES[dim], "refine_where": spots}


@pytest.mark.quick
@pytest.mark.parametrize(
    ("dim", "degree", "ranks"),
    [(2, 1, 7), (2, 2, 1), (2, 3, 4), (2, 4, 2), (3, 1, 6), (3, 2, 5), (3, 4, 1), (3, 3, 3)],
)
def test_heat_patch(tessera, dim, degree, ranks):
    base = f"(x - 2*y{' + z' * (dim - 2)})"
    field, slope = f"{base}^{degree}", f"{degree}*{base}^{degree - 1}"
    problem = {
        "degree": degree,
        "mesh": shuffled_file(tessera, dim, degree),
        "materials": {"default": {"source": f"-{degree * (degree - 1) * (3 + dim)}*{base}^{max(degree - 2, 0)}"}},
        "boundaries": {
            "default": {"value": field},
            "top": {"where": "y > 0.999", "flux": f"-2*{slope}", "convection": {"coefficient": 3, "ambient": field}},
        },
        "exact": field,
        "adapt": {"cycles": 1},
        **TIGHT,
    }
    summary = tessera.solve(problem, ranks=ranks)
    assert summary["cells"] > (24 if dim == 2 else 72)
    assert summary["volume"] == approx(1)
    assert_exact(summary)
    assert summary["error_estimate"] < 1e-9 * math.sqrt(summary["energy"])


@pytest.mark.parametrize(
    ("dim", "degree", "ranks"),
    [(2, 1, 2), (2, 2, 3), (2, 3, 1), (2, 4, 5), (3, 1, 1), (3, 3, 2), (3, 4, 4), (3, 2, 7)],
)
def test_elastic_patch(tessera, dim, degree, ranks):
    """u = (s^degree, 0, 0) with s = x + 2y - z. Lamé's parameters are 1.5 and 1."""
    slopes, base = [1, 2, -1][:dim], "(x + 2*y - z)" if dim == 3 else "(x + 2*y)"
    curvature = f"{degree * (degree - 1)}*{base}^{max(degree - 2, 0)}"
    force = [f"{-2.5 * k - (i == 0) * sum(s * s for s in slopes)}*{curvature}" for i, k in enumerate(slopes)]
    exact = [f"{base}^{degree}", 0, 0][:dim]
    traction = [f"{factor * degree}*{base}^{degree - 1}" for factor in (2, 1.5, 0)[:dim]]
    problem = {
        "equation": "elasticity",
        "plane": "strain" if dim == 2 else None,
        "degree": degree,
        "mesh": shuffled_file(tessera, dim, degree),
        "materials": {"default": {**SOLID, "body_force": force}},
        "boundaries": {"default": {"displacement": exact}, "top": {"where": "y > 0.999", "traction": traction}},
        "exact": exact,
        **TIGHT,
    }
    summary = tessera.solve(problem, ranks=ranks)
    assert_exact(summary)
    assert summary["relative_error"] < 1e-8


@pytest.mark.unsanitized
@pytest.mark.parametrize(
    ("dim", "degree", "refine"),
    [(2, 1, 3), (2, 2, 3), (2, 3, 2), (2, 4, 2), (3, 1, 2), (3, 2, 1), (3, 3, 1), (3, 4, 1)],
)
def test_order_on_curved_cells(tessera, dim, degree, refine):
    """The estimate of the error is near the true one, too."""
    problem = {
        "degree": degree,
        "define": {"u": "sin(4*x)*cos(3*y)*exp(z)", "ux": "4*cos(4*x)*cos(3*y)*exp(z)", "k": "2 + x"},
        "mesh": box(*[2] * dim, transform=CURVED[dim]),
        "materials": {
            "default": {"conductivity": "k", "reaction": "1 + y", "source": f"(k*{27 - dim} + 1 + y)*u - ux"}
        },
        "boundaries": {"default": {"value": "u"}},
        "exact": "u",
        **TIGHT,
    }
    coarse, fine = (tessera.solve(problem, f"mesh.refine={level}") for level in (refine, refine + 1))
    assert math.log2(coarse["l2_error"] / fine["l2_error"]) == approx(degree + 1, abs=0.35)
    assert math.log2(coarse["h1_error"] / fine["h1_error"]) == approx(degree, abs=0.35)
    true_error = fine["h1_error"] * math.sqrt(2.5 / fine["energy"])
    assert 0.6 < fine["relative_error"] / true_error < 1.5


@pytest.mark.unsanitized
@pytest.mark.parametrize("ranks", [1, 3])
def test_nafems_le1_on_triangles(tessera, ranks):
    summary = tessera.solve(tessera.configs / "nafems_le1.yaml", "mesh.elements=triangles", ranks=ranks)
    assert summary["probes"]["target"]["stress"]["yy"] == approx(92.7, rel=2e-3)
    assert summary["boundaries"]["xmax"]["force"] == approx([27500, 32500])
    assert total_force(summary) == approx([0, 0], abs=1e-2)


def test_nafems_t3_on_triangles(tessera):
    summary = tessera.solve(tessera.configs / "nafems_t3.yaml", "mesh.elements=triangles", ranks=2)
    assert summary["probes"]["target"]["value"] == approx(36.6, abs=0.05)


SHAFT = {
    "equation": "elasticity",
    "mesh": {"file": str(ROOT / "tests/system/physics/shaft_peak.msh"), "elements": "tetrahedra"},
    "materials": {"default": {"youngs_modulus": 210000, "poisson_ratio": 0.3}},
    "boundaries": {"fix": {"displacement": [0, 0, 0]}, "end": {"traction": [100, 0, 0]}},
    "output": {"field": False},
}


@pytest.mark.unsanitized
@pytest.mark.parametrize(("degree", "shortfall"), [(2, 0.1), (3, 0.06)])
def test_two_cells_along_a_fillet_are_too_few(tessera, degree, shortfall):
    """The true peak is 194. At degree 2, a nearly flat cell has a raw stress of 520."""
    result = tessera.attempt(SHAFT, f"degree={degree}", ranks=2)
    assert 194 * (1 - shortfall) < result.summary["peak_stress"]["value"] < 194
    assert list(result.warnings) == ["unresolved_peak"]
    assert result.summary["iterations"] <= 25


@pytest.mark.unsanitized
def test_the_peak_in_a_refined_fillet(tessera):
    fillet = "mesh.refine_where={where: abs(x - 41.5) < 1.6 and abs(y^2 + z^2 - 107) < 17}"
    peak = tessera.solve(SHAFT, "degree=3", fillet, ranks=2)["peak_stress"]
    assert (peak["value"], peak["singular"]) == (approx(194, rel=0.03), False)


@pytest.mark.unsanitized
def test_the_warning_s_advice_finds_the_peak_in_a_fillet(tessera):
    result = tessera.attempt(SHAFT, "degree=3", "adapt.cycles=2", ranks=2)
    assert result.summary["peak_stress"]["value"] == approx(194, rel=0.03)
    assert result.warnings == {}


@pytest.mark.unsanitized
def test_same_answer_on_any_ranks_and_the_same_bits_each_time(tessera):
    """The problem has a periodic join, a notch, two materials and every kind of boundary."""
    settings = [ON_TETRAHEDRA, "mesh.refine=1"]
    first, second, again = (numbers(tessera.solve(MIXED, *settings, ranks=ranks)) for ranks in (1, 4, 4))
    assert second == approx(first, rel=1e-9, abs=1e-10)
    assert again == second
    assert first[1:5] == approx(numbers(tessera.solve(MIXED, "mesh.refine=1"))[1:5], rel=1e-2)


@pytest.mark.parametrize(
    ("shape", "order"), [*((shape, "quadratic") for shape in SHAPES), ("prism hex", "linear"), ("hex", "cubic")]
)
def test_any_cell_becomes_simplices(tessera, shape, order):
    """A split that did not conform would leave cracks, whose faces `default` would fix."""
    setting, tolerance = ORDERS[order]
    mesh = {
        "file": gmsh(tessera.folder, SHAPES[shape] + setting),
        "elements": "triangles" if shape.startswith(("tri", "quad")) else "tetrahedra",
    }
    summary = tessera.solve({**RADIAL, "mesh": mesh}, "boundaries.default.flux=0", ranks=2)
    assert summary["volume"] == approx(3 * math.pi / 4, rel=tolerance)
    assert summary["boundaries"]["outer"]["flux"] == approx(math.pi / 2, rel=2 * tolerance)
    ends = 2 if mesh["elements"] == "triangles" else 2 + 3 * math.pi / 2
    assert summary["boundaries"]["default"]["area"] == approx(ends, rel=tolerance)
    refined = tessera.solve({**RADIAL, "mesh": {**mesh, "refine_where": {"where": "y < 0.1 and z < 0.1"}}})
    assert refined["cells"] > summary["cells"]
    assert refined["volume"] == approx(summary["volume"], rel=1e-6)


PYRAMIDS = """
Point(1) = {0, 0, 0}; a[] = Extrude{1, 0, 0}{Point{1}; Layers{2};}; b[] = Extrude{0, 1, 0}{Curve{a[1]}; Layers{2}; Recombine;};
c[] = Extrude{0, 0, 1}{Surface{b[1]}; Layers{1}; Recombine;}; Extrude{0, 0, 1}{Surface{c[0]};}
"""


@pytest.mark.parametrize("order", [1, 2])
def test_a_file_with_pyramids_is_solved_on_tetrahedra(tessera, order):
    problem = {
        "mesh": {"file": gmsh(tessera.folder, PYRAMIDS, "part.msh", "-order", str(order))},
        "materials": {"default": {"source": -2}},
        "boundaries": {"default": {"value": "x*x + y*z"}},
        "exact": "x*x + y*z",
        **TIGHT,
    }
    summary = tessera.solve(problem, ranks=2)
    assert_exact(summary)
    assert (summary["volume"], summary["boundaries"]["default"]["area"]) == approx((2, 10))
    types = json.loads(tessera.run("check", "case.yaml", "--json").out)["file"]["cell_types"]
    assert any(name.startswith("pyr") for name in types)


@pytest.mark.parametrize(
    ("mesh", "degree"),
    [(box(2, 3), 4), (box(2, 1, 2), 3), (box(2, 1, 2, transform=["1 - x + y/4", "y", "z"]), 4)],
    ids=["triangles", "tetrahedra", "mirrored"],
)
def test_vtk_reads_the_field(tessera, mesh, degree):
    problem = {
        "degree": degree,
        "mesh": mesh,
        "materials": {"default": {"conductivity": 2, "source": "-20*x"}},
        "boundaries": {"default": {"value": "x^3 + 2*x*y^2 + x*y*z"}},
        "solver": {"tolerance": 1e-14},
    }
    summary = tessera.solve(problem, "output.field=full", ranks=3)
    grid = read_field(tessera.results / "solution.vtu")
    assert grid.GetNumberOfCells() == summary["cells"]
    for index in range(summary["cells"]):
        for reference in ([0.13, 0.41, 0.22], [0.7, 0.15, 0.1]):
            (x, y, z), u = interpolate(grid, index, reference, "u")
            assert u == approx(x**3 + 2 * x * y**2 + x * y * z, abs=1e-10)
            flux = interpolate(grid, index, reference, "heat_flux")[1]
            assert flux == approx(-2 * (3 * x**2 + 2 * y**2 + y * z), abs=1e-9)


@pytest.mark.unsanitized
def test_adaptive_refinement_beats_uniform(tessera):
    problem = tessera.configs / "fichera.yaml"
    settings = [ON_TETRAHEDRA, "degree=2", "mesh.refine=0"]
    uniform = tessera.solve(problem, *settings, "mesh.refine=2", "adapt={cycles: 1}")
    adaptive = tessera.solve(problem, *settings, f"adapt={{max_dofs: {uniform['dofs']}}}", ranks=3)
    assert adaptive["h1_error"] < 0.7 * uniform["h1_error"]
    assert max(int(row["iterations"]) for row in tessera.history()) <= 20


@pytest.mark.unsanitized
def test_check_counts_what_the_solve_uses(tessera):
    settings = [f"mesh.file={tessera.configs / 'heat_sink.msh'}", "degree=3"]
    summary = tessera.solve(tessera.configs / "heat_sink.yaml", *settings)
    report = json.loads(tessera.run("check", "case.yaml", "--json", *(f"--set={s}" for s in settings)).out)
    assert (report["cells"], report["dofs"]) == (summary["cells"], summary["dofs"]) == (1957, 12131)
    split = tessera.run("check", "case.yaml", f"--set={settings[0]}", "--set=mesh.elements=null", "--set=degree=3")
    assert "mesh.elements: tetrahedra keeps them whole, with 12,131 DoFs" in split.out


@pytest.mark.quick
@pytest.mark.parametrize(
    ("setting", "words"),
    [
        ("quadrature=lobatto", "quadrature"),
        ("mesh.elements=triangles", "mesh.elements"),
        ("mesh.geometry_degree=5", "geometry_degree"),
        ("degree=5", "1 to 4"),
    ],
)
def test_what_simplices_lack_is_refused(tessera, setting, words):
    result = tessera.attempt({"mesh": box(1, 1, 1, transform=CURVED[3])}, setting, ranks=2)
    assert (result.status, len(result.messages)) == (2, 1), result.err
    assert words in result.messages[0]


@pytest.mark.parametrize("source", [["--dofs", "300"], ["--mesh", "part.msh"]], ids=["box", "file"])
def test_bench(tessera, source):
    (tessera.folder / "part.msh").write_text(into_tetrahedra(lattice(3, 3, 3)).text())
    settings = f"--set={ON_TETRAHEDRA}", f"--set=solver.device={tessera.device}"
    line = json.loads(tessera.run("bench", *source, "--degree", "2", "--json", *settings).out)
    assert (line["cells"], line["dofs"]) == (6 * 27, 7**3)
