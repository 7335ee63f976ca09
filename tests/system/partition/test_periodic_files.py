"""Joins the sides that a mesh file pairs."""

import random

import pytest
from meshes import gmsh, into_tetrahedra, lattice, shuffled
from pytest import approx

from partition.test_mesh_files import FORMATS, assert_exact, patch

CUBE = """
SetFactory("OpenCASCADE"); Box(1) = {0, 0, 0, 1, 1, 1}; Mesh.MeshSizeMin = 1;
Periodic Surface{2} = {1} Translate{1, 0, 0}; Periodic Surface{4} = {3} Translate{0, 1, 0};
"""


@pytest.mark.parametrize("options", FORMATS[:4], ids=" ".join)
def test_periodic_sides(tessera, options):
    """The field is a parabola across the sides that are not joined, and the source a wave along those that are."""
    problem = patch(
        gmsh(tessera.folder, CUBE, *options), "z^2 + sin(2*pi*(x + y))/50", "8*pi^2*sin(2*pi*(x + y))/50 - 2"
    )
    summary = tessera.solve(
        {**problem, "degree": 3},
        "mesh.periodic=true",
        "mesh.refine_where={where: x + y + z < 0.1}",
        "solver.tolerance=1e-6",
        ranks=3,
    )
    assert summary["boundaries"]["default"]["area"] == approx(2)
    assert summary["h1_error"] < 1e-2  # the wave alone has 0.13


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("dim", [2, 3])
@pytest.mark.parametrize("cells", [1, 2])
def test_periodic_by_rotation(tessera, dim, cells, ranks):
    """A quarter of a square about its center. One cell is then its own neighbor."""
    mesh = lattice(*(cells, cells, 2)[:dim])
    pairs = [f"{number} {mesh.node_at(y, 0, z)}" for number, (x, y, z) in mesh.nodes.items() if x == 0]
    turn = "Affine 0 -1 0 0 1 0 0 0 0 0 1 0 0 0 0 1"
    link = ["$Periodic", "1", f"{dim - 1} 2 1", turn, str(len(pairs)), *pairs, "$EndPeriodic"]
    (tessera.folder / "part.msh").write_text(mesh.text() + "\n".join(link))
    problem = patch("part.msh", "x^3*y - x*y^3 + x^2 + y^2", -4, periodic=True)
    for refinement in ("null", "{where: y < 0.01 and x > 0.9 and z < 0.1, levels: 2}"):
        summary = tessera.solve({**problem, "degree": 4}, f"mesh.refine_where={refinement}", ranks=ranks)
        assert summary["boundaries"]["default"]["area"] == approx(2 * dim - 2)
        assert_exact(summary)


@pytest.mark.parametrize("split", [False, True])
def test_links_that_have_maps_but_pair_no_nodes(tessera, split):
    """As Gmsh writes them for extruded sides."""
    mesh = into_tetrahedra(lattice(3, 2, 2)) if split else lattice(3, 2, 2)
    links = [f"2 {2 * d + 2} {2 * d + 1}\nAffine 1 0 0 {1 - d} 0 1 0 {d} 0 0 1 0 0 0 0 1\n0\n" for d in range(2)]
    text = shuffled(mesh, random.Random(4)).text() + "$Periodic\n2\n" + "".join(links) + "$EndPeriodic\n"
    (tessera.folder / "part.msh").write_text(text)
    wave = "sin(2*pi*x + 1)*sin(2*pi*y + 2)/50"
    problem = patch("part.msh", f"z^2 + {wave}", f"8*pi^2*{wave} - 2", periodic=True)
    result = tessera.attempt(problem, "degree=4", "solver.tolerance=1e-6", ranks=2)
    assert f"{24 if split else 4} pairs of faces, moved by (1, 0, 0)" in result.out
    assert result.summary["boundaries"]["default"]["area"] == approx(2)
    assert result.summary["h1_error"] < 3e-3  # the wave alone has 0.09
