"""Mesh files that their own programs accept: old versions, short keywords, included files, tangled cells."""

import json
import math

import pytest
from meshes import gmsh
from pytest import approx

from partition.test_mesh_files import RADIAL, SHAPES, assert_exact, patch, results

RANKS = pytest.mark.parametrize("ranks", [1, 3])
CORNERS = ["0, 0, 0", "1, 0, 0", "1, 1, 0", "0, 1, 0", "0, 0, 1", "1, 0, 1", "1, 1, 1", "0, 1, 1", "2, 0, 1", "2, 1, 1"]
NODES = "".join(f"{number}, {x}\n" for number, x in enumerate(CORNERS, 1))
CUBE = f"*NODE\n{NODES}*ELEMENT, TYPE=C3D8, ELSET=block\n1, 1, 2, 3, 4, 5, 6, 7, 8\n"
ENDS = "*NSET, NSET=cold\n1, 4, 5, 8\n*SURFACE, NAME=hot\nblock, S4\n"
BAR = {
    "mesh": {"file": "deck/part.inp"},
    "materials": {"block": {"conductivity": 2}},
    "boundaries": {"cold": {"value": 0}, "hot": {"flux": 1}},
}
SHORT = """*Nodes, sys=C, ns=all
1
2, 1.
3, 1.4142135623730951, 4.5+1
4, 5
+4, 1, 90
5, , , 10.-1
6, 1, 0, 1
7, 1.4142135623730951D0, 45, 1
8, 1, 90, 1
*ELEM, T=C3D8
3, 1, 2, 3, 4
5, 6, 7, 8
*ELS, EL=block, GEN
1, 5, 2
*NS, NS=cold, GEN
1, 4, 3
5, 8, 3
*SURF, NA=hot, TY=ELEM
block, S4
"""
# The files, and the number of elements that are left out.
DECKS = {
    "short": ({"part.inp": SHORT}, 0),
    "surplus nodes": ({"part.inp": CUBE.replace("7, 8\n", "7, 8, 9, 0,\n") + ENDS}, 0),
    "included": (
        {
            "part.inp": '*INCL, INPUT="my mesh\\all.inp"\n*NSET, NSET=cold\n1, 4\n*include,input=rest\n',
            "my mesh/all.inp": "*NODE, INPUT=my mesh/nodes\n*ELEMENT, TYPE=C3D8, ELSET=block, INP=cells",
            "my mesh/nodes": "\ufeff" + NODES.replace("\n", "\r\n"),
            "my mesh/cells": "1, 1, 2, 3, 4, 5, 6, 7, 8",
            "rest": "5, 8\n*SURFACE, NAME=hot\nblock, S4",
        },
        0,
    ),
    "a surface of each kind": ({"part.inp": CUBE + ENDS + "*SURFACE, NAME=hot, TYPE=NODE\n1\n"}, 0),
    "a face for its name": ({"part.inp": CUBE + "*ELEMENT, TYPE=CPS4, ELSET=lid\n2, 5, 6, 7, 8\n" + ENDS}, 0),
    "a network": ({"part.inp": CUBE + "*ELEMENT, TYPE=D\n2, 0, 9, 10\n*ELSET, ELSET=block\n2\n" + ENDS}, 1),
    "a fin and a skin": (
        {
            "part.inp": CUBE
            + "*ELEMENT, TYPE=S4\n2, 6, 9, 10, 7\n*ELEMENT, TYPE=S4, ELSET=skin\n3, 5, 6, 7, 8\n"
            + "*SHELL SECTION, ELSET=skin, MATERIAL=m\n0.1\n*SURFACE, NAME=rim\n2, S6\n"
            + ENDS
        },
        2,
    ),
}


def put(tessera, files):
    for name, text in files.items():
        path = tessera.folder / "deck" / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(text.encode())


@RANKS
@pytest.mark.parametrize("name", DECKS)
def test_decks(tessera, name, ranks):
    files, left_out = DECKS[name]
    put(tessera, files)
    result = tessera.attempt(BAR, ranks=ranks)
    assert result.status == 0, result.err
    assert (result.summary["volume"], result.summary["max"]["value"]) == approx((1, 0.5))
    assert list(result.warnings) == ["left_out_elements"] * (left_out > 0) + ["surplus_nodes"] * ("surplus" in name)
    assert not left_out or f"part.inp: {left_out} element" in result.warnings["left_out_elements"]


@RANKS
def test_collapsed_hexahedra(tessera, ranks):
    put(tessera, {"part.inp": CUBE.replace("2, 3, 4, 5, 6, 7, 8", "2, 3, 3, 5, 6, 7, 7\n2, 1, 3, 4, 4, 5, 7, 8, 8")})
    summary = tessera.solve(patch("deck/part.inp"), "quadrature=gauss", ranks=ranks)
    assert (summary["volume"], summary["boundaries"]["default"]["area"]) == approx((1, 6))
    assert_exact(summary)


@pytest.mark.parametrize(
    ("files", "message"),
    [
        ({"part.inp": "**\n*INCLUDE, INPUT=a\n", "a": "*NODE\n1, 0\n2, x\n"}, "deck/a:3: expected a number"),
        ({"part.inp": "*INCLUDE, INPUT=a\r\n\r\n*NODE\r\n2, x\r\n", "a": CUBE}, "deck/part.inp:4: expected a number"),
        ({"part.inp": "*INCLUDE, INPUT=a", "a": "*INCLUDE, INPUT=./part.inp"}, "deck/a:1: this includes a file within"),
        ({"part.inp": "*INCLUDE, INPUT=0", **{f"{k}": f"*INCL, INPUT={k + 1}" for k in range(20)}}, "limit of 16"),
        ({"part.inp": "*INCL, INPUT=a\n" * 200, "a": "*INCL, INPUT=b\n" * 200, "b": "**"}, "limit of 10,000"),
    ],
    ids=["inside", "after", "cycle", "depth", "count"],
)
def test_mistakes_among_included_files(tessera, files, message):
    put(tessera, files)
    result = tessera.attempt(BAR, ranks=2)
    assert (result.status, len(result.messages)) == (2, 1), result.err
    assert message in result.messages[0]


def test_parts_that_are_pressed_together(tessera):
    """The thin first layer of the second bar lies inside the first bar."""
    nodes = [
        f"{4 * i + k + 1}, {x}, {k in (1, 2):d}, {k > 1:d}" for i, x in enumerate([0, 1, 0.98, 1, 2]) for k in range(4)
    ]
    cells = [f"{i + 1}, {', '.join(str(4 * i + k + 1) for k in range(8))}" for i in (0, 2, 3)]
    put(tessera, {"part.inp": "\n".join(["*NODE", *nodes, "*ELEMENT, TYPE=C3D8", *cells])})
    result = tessera.attempt(patch("deck/part.inp"), ranks=3)
    assert result.summary["volume"] == approx(2.02)
    assert "about 2% of a body lies inside another" in result.warnings["mesh_overlap"]


NODE_LINES = "4\n1 0 0 0\n2 2 0 0\n3 2 1 0\n4 0 1 0\n"
OLD = {
    "7": f"$NOD\n{NODE_LINES}$ENDNOD\n$ELM\n1\n1 3 7 1 4 1 2 3 4\n$ENDELM\n",
    "plate": '$MeshFormat\n2 0 8\n$EndMeshFormat\n$PhysicalNames\n1\n7 "plate"\n$EndPhysicalNames\n'
    f"$Nodes\n{NODE_LINES}$EndNodes\n$Elements\n1\n1 3 2 7 1 1 2 3 4\n$EndElements\n",
}


@RANKS
@pytest.mark.parametrize("group", OLD)
def test_gmsh_1_and_2_0(tessera, group, ranks):
    (tessera.folder / "part.msh").write_text(OLD[group])
    summary = tessera.solve({**patch("part.msh"), "materials": {group: {}}}, ranks=ranks)
    assert summary["materials"][group]["volume"] == approx(2)
    assert_exact(summary)


@RANKS
def test_gmsh_4_0_with_cubic_tetrahedra(tessera, ranks):
    geometry = SHAPES["tet"] + "Mesh.ElementOrder = 3;"
    files = gmsh(tessera.folder, geometry), gmsh(tessera.folder, geometry, "old.msh", "-format", "msh40")
    new, old = (tessera.solve({**RADIAL, "mesh": {"file": f, "elements": "tetrahedra"}}, ranks=ranks) for f in files)
    assert results(old) == approx(results(new), rel=1e-10)
    assert old["volume"] == approx(3 * math.pi / 4, rel=2e-5)


PERIODIC = """
Point(1) = {0, 0, 0, 4}; a[] = Extrude{10, 0, 0}{Point{1};}; b[] = Extrude{0, 10, 0}{Curve{a[1]};};
Periodic Curve{b[0]} = {a[1]} Translate{0, 10, 0};
c[] = Extrude{0, 0, 10}{Surface{b[1]};};
Periodic Surface{c[0]} = {b[1]} Translate{0, 0, 10};
Periodic Surface{c[4]} = {c[2]} Translate{0, 10, 0};
"""


@RANKS
@pytest.mark.parametrize("version", ["msh40", "msh41"])
def test_periodic_sides_with_a_scaling_factor(tessera, version, ranks):
    summaries = []
    for factor, scale in ((1, 0.001), (0.001, 1)):
        file = gmsh(tessera.folder, PERIODIC + f"Mesh.ScalingFactor = {factor};", "part.msh", "-format", version)
        problem = {"mesh": {"file": file, "periodic": True, "scale": scale}, "boundaries": {"default": {"value": 0}}}
        summaries.append(tessera.solve(problem, "materials.default.source=1e6*y", ranks=ranks))
    assert summaries[1]["boundaries"]["default"]["area"] == approx(2e-4)
    assert results(summaries[1]) == approx(results(summaries[0]), rel=1e-6)


# The middle node of the shared edge is straight. That of the edge from node 1 to node 2 is drawn up by `bulge`.
TWO_TRIANGLES = """*NODE
1, 0, 0
2, 2, 0
3, 1, 1
4, 1, {bulge}
5, 1.5, 0.5
6, 0.5, 0.5
7, 3, 1
8, 2.5, 0.5
9, 2, 1
*ELEMENT, TYPE=CPS6
1, 1, 2, 3, 4, 5, 6
2, 2, 7, 3, 8, 9, 5
"""


@pytest.mark.parametrize(("elements", "ranks"), [("triangles", 1), ("quadrilaterals", 3)])
@pytest.mark.parametrize(("bulge", "mended"), [(0.49, 0.49), (0.8, 0.47)])
def test_a_tangled_cell_is_mended_by_a_small_move(tessera, bulge, mended, elements, ranks):
    """At the edge's ends, the Jacobian is 1 - 2 bulge times the straight cell's. A move restores 6% of it."""
    put(tessera, {"part.inp": TWO_TRIANGLES.format(bulge=bulge)})
    result = tessera.attempt(patch("deck/part.inp", "x - y", elements=elements), "quadrature=gauss", ranks=ranks)
    assert result.summary["volume"] == approx(2 - 4 / 3 * mended)
    assert_exact(result.summary)
    assert list(result.warnings) == ["untangled_cells"] * (bulge != mended)
    assert bulge == mended or "1 curved cell was tangled" in result.err and "up to 0.33 in cell 1" in result.err


@pytest.mark.parametrize("elements", ["tetrahedra", "hexahedra"])
def test_a_coarse_mesh_of_a_tube_is_untangled(tessera, elements):
    tube = """SetFactory("OpenCASCADE"); Cylinder(1) = {0, 0, 0, 0, 0, 2, 1}; Cylinder(2) = {0.02, 0, 0, 0, 0, 2, 0.9};
    BooleanDifference{Volume{1}; Delete;}{Volume{2}; Delete;} Mesh.MeshSizeMin = 0.5; Mesh.MeshSizeMax = 0.5; Mesh.ElementOrder = 2;"""
    result = tessera.attempt(patch(gmsh(tessera.folder, tube), elements=elements), "quadrature=gauss", "degree=3")
    assert result.status == 0, result.err
    assert "untangled_cells" in result.warnings
    assert result.summary["volume"] == approx(2 * math.pi * 0.19, rel=0.05)
    assert (
        json.loads(tessera.run("check", "case.yaml", "--json", "--set=quadrature=gauss").out)["file"]["worst_cell"][
            "scaled_jacobian"
        ]
        > 0
    )
