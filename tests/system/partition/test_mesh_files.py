"""Solves on mesh files: every kind of cell, format and orientation."""

import json
import math
import os
import random
from pathlib import Path

import pytest
from conftest import ROOT
from meshes import gmsh, into_tetrahedra, lattice, shuffled
from pytest import approx

PUBLIC = Path(os.environ.get("TESSERA_MESHES", ROOT.parent / "shared/meshes"))
QUIET = {"solver": {"tolerance": 1e-14}, "output": {"field": False}}


def patch(file, field="1 + x - 2*y + 3*z", source=0, **mesh):
    return {
        "quadrature": "gauss_extra",
        "mesh": {"file": str(file), **mesh},
        "materials": {"default": {"source": source}},
        "boundaries": {"default": {"value": field}},
        "exact": field,
        **QUIET,
    }


def assert_exact(summary):
    assert summary["h1_error"] < 1e-10 * math.sqrt(summary["energy"])


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    ("name", "volume", "tolerance"),
    [
        ("dealii_3d_test_abaqus.inp", 3, 1e-9),
        ("dealii_grid_in_gmsh_02.msh", 8, 1e-9),
        ("dealii_step49_example.msh", 42.8011629774, 1e-9),
        ("feenox_nafems-le1-8.msh", math.pi / 4 * (3250 * 2750 - 2000 * 1000), 1e-5),
        ("firedrake_cube_hex.msh", 1, 1e-9),
        ("mfem_periodic-cube.msh", 1, 1e-9),
        ("p4est_hole_3d_gmsh.inp", 720.475431289, 1e-9),
        ("palace_cylinder_hex.msh", 129.149704358, 1e-9),
        ("petsc_gmsh-3d-binary-64.msh", 1, 1e-9),
        ("petsc_gmsh-hex-20node.msh", 0.78527618041, 1e-9),
        ("petsc_gmsh-qua-8node.msh", 1, 1e-9),
        ("petsc_hybrid_hexwedge.msh", 3599959741.87, 1e-9),
        ("pyfr_euler-vortex.msh", 400, 1e-9),
    ],
)
def test_public_meshes(tessera, name, volume, tolerance, ranks):
    if not (PUBLIC / name).exists():
        pytest.skip("TESSERA_MESHES names no folder with the public meshes")
    summary = tessera.solve(patch(PUBLIC / name), ranks=ranks)
    assert_exact(summary)
    assert summary["volume"] == approx(volume, rel=tolerance)


@pytest.mark.parametrize(("degree", "ranks"), [(1, 1), (2, 2), (3, 3), (4, 1), (5, 3), (6, 2), (7, 1), (8, 2)])
@pytest.mark.parametrize("dim", [2, 3])
def test_any_orientation_with_hanging_nodes(tessera, dim, degree, ranks):
    cells = (4, 3) if dim == 2 else (3, 2, 2) if degree < 5 else (2, 2, 2)
    mesh = lattice(*cells, move=lambda x, y, *z: (x + y / 4, y, *z))
    (tessera.folder / "part.msh").write_text(shuffled(mesh, random.Random(degree)).text())
    base = f"(x - 2*y{' + z' * (dim - 2)})"
    source = f"-{degree * (degree - 1) * (3 + dim)}*{base}^{max(degree - 2, 0)}"
    spots = {"where": "x + y + z < 0.01 or (x > 1.24 and z < 0.01)", "levels": 2 if degree < 5 else 1}
    problem = patch("part.msh", f"{base}^{degree}", source, refine_where=spots)
    summary = tessera.solve({**problem, "degree": degree, "adapt": {"cycles": 1}}, ranks=ranks)
    assert summary["hanging_cells"] > 0
    assert_exact(summary)
    assert summary["error_estimate"] < 1e-9 * math.sqrt(summary["energy"])


def results(summary):
    return [summary[key] for key in ("dofs", "volume", "integral", "energy")] + [
        entry[key] for entry in summary["boundaries"].values() for key in ("area", "flux")
    ]


@pytest.mark.quick
@pytest.mark.parametrize("kind", ["quadrilaterals", "hexahedra", "tetrahedra"])
@pytest.mark.unsanitized
def test_shuffling_changes_only_rounding(tessera, kind):
    def bend(x, y, *z):
        return (x + math.sin(3 * y) / 9, y + x * x / 7, *(c + x * y / 5 for c in z))

    mesh = lattice(*((12, 9) if kind == "quadrilaterals" else (3, 3, 2)), move=bend)
    mesh = into_tetrahedra(mesh) if kind == "tetrahedra" else mesh
    problem = {
        "degree": 3,
        "mesh": {"file": "part.msh", "refine_where": {"where": "x + y < 0.3"}},
        "materials": {"default": {"source": "exp(x)", "conductivity": "1 + y"}},
        "boundaries": {
            "cold": {"where": "x < 0.31", "value": "y"},
            "default": {"convection": {"coefficient": 2, "ambient": 1}},
        },
        **QUIET,
    }
    answers = []
    for ranks, variant in enumerate((mesh, shuffled(mesh, random.Random(1)), shuffled(mesh, random.Random(2))), 1):
        (tessera.folder / "part.msh").write_text(variant.text())
        answers.append(results(tessera.solve(problem, ranks=ranks)))
    assert answers[1] == approx(answers[0], rel=1e-10)
    assert answers[2] == approx(answers[0], rel=1e-10)


# A quarter of a ring between the radii 1 and 2; in 3D it is 1 high.
RING = """
Point(1) = {0, 0, 0}; Point(2) = {1, 0, 0}; Point(3) = {2, 0, 0}; Point(4) = {0, 2, 0}; Point(5) = {0, 1, 0};
Line(1) = {2, 3}; Circle(2) = {3, 1, 4}; Line(3) = {5, 4}; Circle(4) = {2, 1, 5};
Curve Loop(1) = {1, 2, -3, -4}; Plane Surface(1) = {1};
Transfinite Curve{1, 3} = 3; Transfinite Curve{2, 4} = 5;
"""
STRUCTURED = "Transfinite Surface{1}; Recombine Surface{1};"
FLAT = 'Physical Curve("inner") = {4}; Physical Curve("outer") = {2}; Physical Surface("ring") = {1};'
SOLID = 'Physical Surface("inner") = {e[5]}; Physical Surface("outer") = {e[3]}; Physical Volume("ring") = {e[1]};'
SWEPT = "e[] = Extrude{0, 0, 1}{Surface{1}; Layers{2}; Recombine;};" + SOLID
PARTLY = "Recombine Surface{1}; Mesh.RecombinationAlgorithm = 0; Mesh.MeshSizeMax = 0.4;"
SHAPES = {
    "tri": RING + FLAT,
    "quad": RING + STRUCTURED + FLAT,
    "tri quad": RING + PARTLY + FLAT,
    "tet": RING + "e[] = Extrude{0, 0, 1}{Surface{1};}; Mesh.MeshSizeMax = 0.5;" + SOLID,
    "prism": RING + SWEPT,
    "hex": RING + STRUCTURED + SWEPT,
    "prism hex": RING + PARTLY + SWEPT,
}
ORDERS = {
    "linear": ("", 5e-2),
    "quadratic": ("Mesh.ElementOrder = 2;", 3e-4),
    "serendipity": ("Mesh.ElementOrder = 2; Mesh.SecondOrderIncomplete = 1;", 3e-4),
    "cubic": ("Mesh.ElementOrder = 3;", 2e-5),
}
FORMATS = [
    ("a.msh", "-format", "msh41"),
    ("b.msh", "-format", "msh41", "-bin"),
    ("c.msh", "-format", "msh22"),
    ("d.msh", "-format", "msh22", "-bin"),
    ("e.inp",),
]
RADIAL = {
    "degree": 3,
    "materials": {"ring": {}},
    "boundaries": {"inner": {"value": 0}, "outer": {"value": "log(2)"}},
    **QUIET,
}


@pytest.mark.quick
@pytest.mark.parametrize(
    ("shape", "order"),
    [(shape, order) for shape in SHAPES for order in ORDERS if order != "cubic" or "prism" not in shape],
)
def test_cells_and_formats(tessera, shape, order):
    setting, tolerance = ORDERS[order]
    formats = FORMATS if order == "quadratic" and " " in shape else (FORMATS[0], FORMATS[-1])
    files = [gmsh(tessera.folder, SHAPES[shape] + setting, *options) for options in formats]
    first, *others = (tessera.solve({**RADIAL, "mesh": {"file": file}}) for file in files)
    assert first["volume"] == approx(3 * math.pi / 4, rel=tolerance)
    assert first["boundaries"]["outer"]["flux"] == approx(math.pi / 2, rel=tolerance)
    for other in others:
        assert results(other) == approx(results(first), rel=1e-9)
    refined = tessera.solve({**patch(files[0], refine_where={"where": "y < 0.1 and z < 0.1"}), "degree": 3}, ranks=2)
    assert_exact(refined)
    assert refined["volume"] == approx(first["volume"], rel=1e-12)
    types = json.loads(tessera.run("check", "case.yaml", "--json").out)["file"]["cell_types"]
    assert sorted(name.rstrip("0123456789") for name in types) == sorted(shape.split())


@pytest.mark.parametrize(
    "options",
    [
        ["-part", "3"],
        ["-part", "2", "-bin"],
        ["-part", "3", "-format", "msh22"],
        ["-save_parametric"],
        ["-save_all"],
        ["-format", "msh40"],
    ],
    ids=" ".join,
)
def test_gmsh_options_change_nothing(tessera, options):
    files = gmsh(tessera.folder, SHAPES["tet"]), gmsh(tessera.folder, SHAPES["tet"], "other.msh", *options)
    plain, other = (results(tessera.solve({**RADIAL, "degree": 1, "mesh": {"file": file}})) for file in files)
    assert other == approx(plain, rel=1e-10)


@pytest.mark.unsanitized
def test_the_order_in_the_file_leaves_the_ghosts_few(tessera):
    (tessera.folder / "part.msh").write_text(shuffled(lattice(20, 20, 20), random.Random(3)).text())
    meshes = {"file": "part.msh"}, {"box": {"cells": [20, 20, 20]}}
    of_file, of_box = (tessera.solve({"degree": 1, "mesh": mesh, **QUIET}, ranks=8)["ghost_dofs"] for mesh in meshes)
    assert 0 < of_file < 1.5 * of_box


def test_the_written_problem_finds_the_mesh(tessera):
    folder = tessera.folder / 'my "parts"'
    folder.mkdir()
    (folder / "a: b.msh").write_text(lattice(2, 3).text())
    (folder / "case.yaml").write_text(json.dumps(patch("a: b.msh", "x", scale=2)))
    for problem in (folder / "case.yaml", tessera.results / "problem.yaml"):
        result = tessera.run("solve", str(problem), ranks=2)
        assert result.status == 0, result.err
        assert result.summary["volume"] == approx(4)


def test_bench_takes_a_file(tessera):
    (tessera.folder / "part.msh").write_text(into_tetrahedra(lattice(1, 1, 1)).text())
    result = tessera.run(
        "bench", "--mesh", "part.msh", "--degree", "1", "--json", f"--set=solver.device={tessera.device}"
    )
    line = json.loads(result.out)
    assert (line["geometry"], line["cells"], line["dofs"]) == ("file", 24, 8 + 19 + 18 + 6)
