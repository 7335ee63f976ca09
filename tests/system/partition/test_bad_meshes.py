"""A bad mesh file gets exit status 2 and one message, with the file, the place and the cause."""

import os

import pytest
from meshes import LINE, PYRAMID, TRIANGLE, Mesh, gmsh, lattice

from model.test_mesh_groups import ASSEMBLY, SHEET

GOOD = lattice(2, 2).text()


def with_node(mesh, number, point):
    mesh.nodes[number] = point
    return mesh


def with_element(mesh, kind, *nodes):
    mesh.elements.append((kind, 1, list(nodes)))
    return mesh


SQUARE = {1: (0, 0, 0), 2: (1, 0, 0), 3: (1, 1, 0), 4: (0, 1, 0)}
BAD = [
    ("", "part: the mesh file is empty"),
    ("Point(1) = {0, 0, 0};\n", "part:1: this is neither a Gmsh mesh"),
    (GOOD.replace("2.2 0", "3 0"), "part:2: this is version 3 of Gmsh's format"),
    (GOOD[: GOOD.index("$EndElements") - 4], "cut short: it ends inside $Elements"),
    (GOOD[: GOOD.index("$Elements")], "the file has no elements"),
    (GOOD.replace("$Nodes\n9", "$Nodes\n900000000000"), "part:8: $Nodes counts 900000000000 items"),
    (GOOD.replace("$Nodes\n9", "$Nodes\n8"), 'part:17: expected the end, by its counts, in $Nodes, but found "9"'),
    (GOOD.replace("2 0.0 0.5", "2 0.0 0,5"), 'part:10: expected a number in $Nodes, but found "0,5"'),
    (GOOD.replace("2 0.0 0.5", "2 0.0 nan"), "part:10: the coordinate nan"),
    (GOOD.replace("2 0.0 0.5", "1 0.0 0.5"), "part:10: node 1 is defined twice"),
    (GOOD.replace("1 4 5 2", "1 4 55 2"), "part:21: element 1 has node 55"),
    (GOOD.replace("1 4 5 2", "1 4 4 4"), "part: cell 1 has one node at so many corners"),
    (with_node(lattice(2, 2), 9, (0.6, 0.6, 0)).text(), "part: cell 4 is tangled"),
    (with_node(lattice(1, 1, 2), 12, (1, 1, 0.3)).text(), "part: cell 2 is tangled"),
    (with_element(with_node(lattice(2, 1), 9, (0.7, 0.5, 0)), TRIANGLE, 3, 4, 9).text(), "three cells share one edge"),
    (Mesh(SQUARE, [(TRIANGLE, 1, [1, 2, 3]), (TRIANGLE, 1, [1, 2, 4])]).text(), "overlap: one of them is tangled"),
    (with_node(lattice(2, 2), 9, (1, 1, 0.1)).text(), "only a surface mesh"),
    (Mesh(SQUARE, [(LINE, 1, [1, 2])]).text(), "only lines and points"),
    (Mesh(SQUARE, [(23, 1, [1] * 15)]).text(), "element type 23 cannot be read"),
    (ASSEMBLY.replace("0., 0., 5.", "0., 0., 0."), "separate parts overlap: cell 1 of Bar-"),
    (ASSEMBLY.replace("DC3D8", "U1"), "elements of the type U1 cannot be read"),
    (ASSEMBLY.replace("11, 10\n", "11\n"), "part:18: element 1 has 7 nodes, but its type has 8"),
    (ASSEMBLY.replace("11, 10\n", "11, 13\n"), "part:18: element 1 has node 13"),
    (ASSEMBLY.replace("2.D0", "2.O"), 'part:7: expected a number, but found "2.O"'),
    (ASSEMBLY.replace("part=Bar\n*End", "part=Rod\n*End"), 'there is no part "Rod"'),
    (ASSEMBLY.replace("Bar-2.3, S4", "Bar-2.3, S7"), '"S7" is not the side'),
    (ASSEMBLY[: ASSEMBLY.index("*Nset")], "cut short"),
    (ASSEMBLY[: ASSEMBLY.index("*Material")].replace("*End Assembly", ""), "cut short"),
    (SHEET + "*Node\n9, 2, -1\n*Element, type=DC2D8\n2, 1, 2, 3, 4, 9, 6, 7, 8", "same corners, but other nodes"),
    (
        SHEET + "*Node\n9, 2, -3\n10, 2, -0.3\n11, 1, -1.5\n12, 3, -1.5\n*Element, type=DC2D6\n2, 1, 2, 9, 10, 12, 11",
        "curve apart",
    ),
    ("*Include, input=mesh.inp\n", "part:1: there is no file mesh.inp"),
    ("**\n*Include, input=part\n", "part:2: this includes a file within itself"),
    (
        SHEET.replace("type=DC2D8", "type=DC2D8, offset=10"),
        'part:11: the parameter "offset" of *Element cannot be read',
    ),
    (SHEET.replace("nset=Sides", "nset=Sides, in=Bar"), 'the parameter "in" of *Nset is too short'),
    (SHEET.replace("*Element", "*El"), "the keyword *El is too short"),
    (SHEET.replace("*Node", "*Node, system=S"), "only rectangular and cylindrical"),
    (SHEET + "*Element, type=CPS3\n2" + ", 1" * 15, "element 2 has 15 nodes, but its type has 3"),
    (SHEET + "*Ng\n1, 2\n", "*Ng cannot be read"),
    (SHEET.replace("3, 4, 1", "3, 1, 0.2"), "cell 1 is tangled"),
    ("CDF\1 and no more", "part: this is no Exodus II file"),
]


def refusal(tessera, text, *settings, **problem):
    (tessera.folder / "part").write_bytes(text if isinstance(text, bytes) else text.encode())
    result = tessera.attempt({"mesh": {"file": "part"}, **problem}, *settings, ranks=2)
    assert (result.status, len(result.messages)) == (2, 1), result.err
    assert not tessera.results.exists()
    return result.messages[0]


@pytest.mark.quick
@pytest.mark.parametrize(("text", "cause"), BAD, ids=[cause for _, cause in BAD])
def test_bad_files(tessera, text, cause):
    assert cause in refusal(tessera, text)


@pytest.mark.parametrize(
    ("text", "elements", "cause"),
    [
        (GOOD.replace("1 4 5 2", "1 4 5 5"), "quadrilaterals", "part: cell 1 has one node at two corners"),
        (with_element(lattice(1, 1, 1), PYRAMID, 1, 2, 3, 4, 5).text(), "hexahedra", "part:21: the mesh has pyramids"),
        (ASSEMBLY.replace("DC3D8", "C3D5"), "hexahedra", "part:18: the mesh has pyramids"),
    ],
    ids=["collapsed", "Gmsh's pyramid", "Abaqus's pyramid"],
)
def test_cells_that_make_no_cubes(tessera, text, elements, cause):
    assert cause in refusal(tessera, text, f"mesh.elements={elements}")


@pytest.mark.parametrize("version", ["msh22", "msh41"])
def test_a_binary_file_that_is_cut_short(tessera, version):
    name = gmsh(
        tessera.folder, 'SetFactory("OpenCASCADE"); Box(1) = {0, 0, 0, 1, 1, 1};', "a.msh", "-bin", "-format", version
    )
    message = refusal(tessera, (tessera.folder / name).read_bytes()[:-50])
    assert "part: at byte " in message
    assert "cut short" in message


@pytest.mark.parametrize(
    ("setting", "cause"),
    [
        ("mesh.file=absent.msh", "absent.msh: cannot read the mesh file"),
        ("mesh.file=.", "not a regular file"),
        ("mesh.box.cells=[2, 2]", "not both"),
        ("mesh.periodic=true", "the file pairs no sides"),
        ("mesh.transform=[x, y - 2*(y > 0.7)*(y - 0.5)*(x > 0.7)]", "cell 4 at ("),
        ("mesh.refine=18", "1,099,513,724,929 DoFs"),
    ],
)
def test_bad_settings(tessera, setting, cause):
    assert cause in refusal(tessera, GOOD, setting)


def test_a_separate_body_without_a_solution_is_named(tessera):
    text = lattice(3, 1, keep=lambda i, j: i != 1).text()
    message = refusal(
        tessera, text, materials={"default": {"source": 1}}, boundaries={"left": {"where": "x == 0", "value": 0}}
    )
    assert "the separate body that has cell 2 at (0.833333, 0.5) has no fixed value" in message


@pytest.mark.parametrize(("cells", "dofs"), [((2, 2), 17), ((2, 2, 1), 51), ((2, 2, 2), 53)])
def test_cells_that_touch_only_at_their_rims(tessera, cells, dofs):
    mesh = lattice(*cells, keep=lambda *at: sum(at) in (0, sum(cells) - len(cells)))
    message = refusal(tessera, mesh.text(), "adapt={}")
    assert all(words in message for words in ("cell 1 at", "cell 2 at", "touch only"))
    assert tessera.solve({"mesh": {"file": "part"}}, ranks=2)["dofs"] == dofs


@pytest.mark.parametrize("place", ["option", "problem", "mesh"])
def test_names_that_are_not_utf8(tessera, place):
    name = os.fsdecode(b"k\xfchler")
    folder = tessera.folder / (name if place == "mesh" else "plain")
    folder.mkdir()
    (folder / "part.msh").write_text(lattice(1, 1).text())
    problem = folder / (f"{name}.yaml" if place == "problem" else "case.yaml")
    problem.write_text("mesh: {file: part.msh}")
    probe = f"output.probes.{name if place == 'option' else 'tip'}=[0, 0]"
    result = tessera.run("solve", str(problem), "--set", probe, ranks=2)
    assert result.status == 2
    assert "is not UTF-8 text" in result.messages[0]
