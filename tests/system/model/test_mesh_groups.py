"""The groups of mesh files, and what check says of them."""

import json

import pytest
from meshes import LINE, POINT, QUAD, gmsh, lattice
from pytest import approx

TIGHT = {"solver": {"tolerance": 1e-13}}


def plate():
    """Two materials side by side, with the seam, two sides and a corner as groups. Each cell is also in `all`."""
    mesh = lattice(4, 2, move=lambda x, y: (x, y, -3.0))
    cells = mesh.elements
    mesh.elements = [(QUAD, 1 + index // 4, nodes) for index, (_, _, nodes) in enumerate(cells)]
    mesh.elements += [(QUAD, 3, nodes[1:] + nodes[:1]) for _, _, nodes in cells]
    for group, x in ((0, 0), (1, 1), (5, 0.5)):
        mesh.elements += [(LINE, group, [mesh.node_at(x, y), mesh.node_at(x, y + 0.5)]) for y in (0, 0.5)]
    mesh.nodes[99] = (7.0, 7.0, 7.0)
    mesh.elements += [(POINT, 1, [mesh.node_at(1, 1)]), (POINT, 8, [99])]
    mesh.names = {
        (2, 1): "Soft part",
        (2, 3): "all",
        (1, 5): "seam",
        (0, 1): "corner",
        (0, 8): "center",
        (1, 9): "unused",
    }
    return mesh


def on_plate(tessera, **problem):
    (tessera.folder / "part.msh").write_bytes(plate().text().replace("\n", "\r\n").encode())
    return {"mesh": {"file": "part.msh"}, **TIGHT, **problem}


@pytest.mark.quick
def test_groups_by_name_and_number(tessera):
    materials = {"soft PART": {"conductivity": 1}, "2": {"conductivity": 3}}
    boundaries = {"0": {"value": 0}, "hot": {"groups": [1], "value": 4}, "seam": {}, "corner": {}}
    summary = tessera.solve(on_plate(tessera, materials=materials, boundaries=boundaries), ranks=3)
    assert summary["cells"] == 8
    sides = summary["boundaries"]
    assert (sides["hot"]["flux"], sides["hot"]["area"], sides["corner"]["mean"]) == approx((6, 1, 4))
    assert (sides["seam"]["mean"], sides["seam"]["area"], sides["seam"]["flux"]) == (approx(3), approx(1), None)
    assert tessera.solve(on_plate(tessera, materials={"all": {}}))["volume"] == approx(1)


@pytest.mark.quick
@pytest.mark.parametrize("side", ["x < 0.4", "x > 0.6"])
def test_a_value_on_inner_faces_that_hang(tessera, side):
    problem = on_plate(
        tessera,
        degree=3,
        boundaries={"seam": {"value": "y"}, "default": {"value": "y + abs(x - 0.5)"}},
        exact="y + abs(x - 0.5)",
    )
    summary = tessera.solve(problem, f"mesh.refine_where={{where: {side}}}", ranks=3)
    assert summary["hanging_cells"] > 0
    assert summary["h1_error"] < 1e-10
    assert summary["boundaries"]["seam"]["flux"] == approx(-summary["boundaries"]["default"]["flux"])
    assert summary["boundaries"]["seam"]["max"] == {"value": approx(1), "at": approx([0.5, 1])}


@pytest.mark.quick
def test_a_value_at_a_point_carries_all_the_heat(tessera):
    problem = on_plate(tessera, materials={"default": {"source": 2}}, boundaries={"corner": {"value": 5}})
    summary = tessera.solve(problem, "mesh.refine=1", ranks=2)
    assert summary["boundaries"]["corner"] == {
        "area": 0,
        "mean": approx(5),
        "max": {"value": 5, "at": [1, 1]},
        "flux": approx(-2),
    }


def test_a_value_on_a_line(tessera):
    geometry = 'SetFactory("OpenCASCADE"); Box(1) = {0, 0, 0, 1, 1, 2}; Physical Volume(1) = {1}; Physical Curve("wire") = {1};'
    problem = {
        "mesh": {
            "file": gmsh(tessera.folder, geometry + "Mesh.MeshSizeMin = 1;"),
            "refine_where": {"where": "z < 0.1"},
        },
        "materials": {"default": {"power": 3}},
        "boundaries": {"wire": {"value": "z^2"}},
        **TIGHT,
    }
    wire = tessera.solve(problem, ranks=3)["boundaries"]["wire"]
    assert (wire["mean"], wire["max"]["value"], wire["flux"]) == approx((4 / 3, 4, -3))


@pytest.mark.quick
@pytest.mark.parametrize(
    ("section", "entries", "cause"),
    [
        ("materials", {"sotf": {}}, 'no cell group "sotf"; its groups are Soft part, all, 2'),
        ("materials", {"seam": {}}, "the one of that name has no cells"),
        ("materials", {"all": {}, "2": {}}, "both select the cell"),
        ("boundaries", {"all": {"value": 0}}, "the one of that name holds cells"),
        ("boundaries", {"seam": {"flux": 1}}, "has faces inside the mesh"),
        ("boundaries", {"corner": {"power": 1}}, "has points"),
        ("boundaries", {"center": {"value": 1}}, "no part of its cells"),
        ("boundaries", {"unused": {"value": 1}}, "is empty"),
    ],
)
def test_groups_that_cannot_serve(tessera, section, entries, cause):
    result = tessera.attempt(on_plate(tessera, **{section: entries}), ranks=2)
    assert (result.status, len(result.messages)) == (2, 1)
    assert cause in result.messages[0]


def test_check_describes_the_file(tessera):
    mesh = lattice(3, 1, move=lambda x, y: (3 * x + (x == 1) * y, y), keep=lambda i, j: i != 1)
    mesh.elements[0][2].reverse()
    mesh.names = {(2, 1): 'a "b" \\ <c>'}
    (tessera.folder / "part.msh").write_text(mesh.text())
    tessera.write({"degree": 3, "mesh": {"file": "part.msh", "refine": 2}})
    report = json.loads(tessera.run("check", "case.yaml", "--json", ranks=2).out)
    assert (report["cells"], report["dofs"], report["bodies"]) == (32, 2 * 13**2, 2)
    assert report["groups"] == [{"name": 'a "b" \\ <c>', "number": 1, "dimension": 2, "size": 2}]
    file = report["file"]
    assert (file["cell_types"], file["mirrored_cells"], file["lower"], file["upper"]) == (
        {"quad4": 2},
        1,
        [0, 0],
        [4, 1],
    )
    assert (file["worst_cell"]["name"], file["worst_cell"]["scaled_jacobian"]) == ("cell 2", approx(0.5**0.5))
    assert "1 mirrored, and flipped" in tessera.run("check", "case.yaml").out


@pytest.mark.parametrize(("joining", "bodies"), [("", 2), ("Coherence;", 1)])
def test_parts_that_touch_without_sharing_nodes(tessera, joining, bodies):
    boxes = 'SetFactory("OpenCASCADE"); Box(1) = {0, 0, 0, 1, 1, 1}; Box(2) = {1, 0.2, 0.3, 1, 0.5, 0.5};'
    tessera.write({"degree": 1, "mesh": {"file": gmsh(tessera.folder, boxes + joining + "Mesh.MeshSizeMin = 0.6;")}})
    result = tessera.run("check", "case.yaml", "--json")
    assert json.loads(result.out)["bodies"] == bodies
    assert ["without sharing nodes" in message for message in result.messages] == [True] * (bodies - 1)


# Two cubes in a row, as Abaqus/CAE writes them. The second instance is moved up, then turned to run along y.
ASSEMBLY = """*Heading
** Job name: bars
*Part, name=Bar
*Node
 1, 0., 0., 0.
 2, 1., 0., 0.
 3, 2.D0, 0., 0.
 4, 0., 1., 0.
 5, 1., 1., 0.
 6, 2., 1., 0.
 7, 0., 0., 1.
 8, 1., 0., 1.
 9, 2., 0., 1.
10, 0., 1., 1.
11, 1., 1., 1.
12, 2., 1., 1.
*Element, type=DC3D8
1, 1, 2, 5, 4, 7, 8, 11, 10
** a comment among the data
3, 2, 3, 6, 5,
   8, 9, 12, 11
*Elset, elset=Both, generate
1, 3, 2
*Nset, nset=Root
1, 4, 7, 10,
*Solid Section, elset=Both, material=Steel
,
*End Part
*Assembly, name=Assembly
*Instance, name=Bar-1, part=Bar
*End Instance
*Instance, name=Bar-2, part=Bar
0., 0., 5.
1., 0., 0., 1., 0., 1., 90.
*End Instance
*Node
1, 9., 9., 9.
*Element, type=MASS, elset=Weight
1, 1
*Elset, elset=_Tip_S4, internal, instance=Bar-1
3,
*Surface, type=ELEMENT, name="Bar tips"
_Tip_S4, S4
Bar-2.3, S4
*Surface, type=ELEMENT, name=Skin
Bar-2.Both,
*Surface, name=Wet, combine=UNION
Bar tips, Skin
*End Assembly
*Material, name=Steel
*Conductivity
45.,
"""


@pytest.mark.quick
@pytest.mark.parametrize("spelling", [str, str.upper, lambda text: text.lower().replace("\n", " \r\n\r\n")])
def test_abaqus_assembly(tessera, spelling):
    (tessera.folder / "bars.inp").write_bytes(spelling(ASSEMBLY).encode())
    problem = {
        "mesh": {"file": "bars.inp"},
        "materials": {"Bar-1": {"conductivity": 2}, "second": {"groups": "Bar-2.Both", "conductivity": 4}},
        "boundaries": {"Root": {"value": 0}, "Bar tips": {"flux": 2}, "Skin": {}, "Wet": {}},
        "output": {"probes": {"first": [2, 0.5, 0.5], "second": [0.5, 1, 5.5]}},
        **TIGHT,
    }
    summary = tessera.solve(problem, ranks=2)
    assert [probe["value"] for probe in summary["probes"].values()] == approx([2, 1])
    assert summary["probes"]["second"]["gradient"] == approx([0, 0.5, 0], abs=1e-10)
    assert [summary["boundaries"][name]["area"] for name in ("Root", "Bar tips", "Skin", "Wet")] == approx(
        [2, 2, 10, 11]
    )
    assert tessera.solve({**problem, "materials": {"steel": {}}})["materials"]["steel"]["volume"] == approx(4)


@pytest.mark.parametrize(
    ("kind", "nodes", "areas"),
    [
        ("C3D8R", "000 200 230 030 005 205 235 035", [6, 6, 10, 15, 10, 15]),
        ("C3D4", "000 200 030 005", [3, 5, 9.5, 7.5]),
        ("C3D6", "000 300 040 005 305 045", [6, 6, 15, 25, 20]),
        ("CPE4", "000 300 340 010", [3, 4, 18**0.5, 1]),
        ("DC2D3", "000 300 040", [3, 5, 4]),
    ],
)
def test_abaqus_sides(tessera, kind, nodes, areas):
    points = nodes.split()
    lines = [
        "*NODE",
        *(f"{n}, {', '.join(point)}" for n, point in enumerate(points, 1)),
        f"*ELEMENT, TYPE={kind}, ELSET=EB1",
    ]
    lines += [", ".join(map(str, [1, *range(1, len(points) + 1)]))]
    lines += [f"*SURFACE, NAME=SS{side}\nEB1, S{side}" for side in range(1, len(areas) + 1)]
    (tessera.folder / "cell.inp").write_text("\n".join(lines))
    summary = tessera.solve(
        {"mesh": {"file": "cell.inp"}, "boundaries": {f"SS{side + 1}": {} for side in range(len(areas))}}
    )
    assert [entry["area"] for entry in summary["boundaries"].values()] == approx(areas)


def test_abaqus_system_places_the_nodes(tessera):
    nodes = "*System\n10, 0, 0, 10, 1, 0\n*Node\n1, 0, 0\n2, 2, 0\n3, 0, 1\n"
    (tessera.folder / "cell.inp").write_text(nodes + "*Element, type=CPS3\n1, 1, 2, 3\n")
    tessera.write({"mesh": {"file": "cell.inp"}})
    file = json.loads(tessera.run("check", "case.yaml", "--json").out)["file"]
    assert file["lower"] + file["upper"] == approx([9, 0, 10, 2])


# A square of second order, with the nodes of its upper and lower sides in one set.
SHEET = """
*Node
1, 0, 0
2, 4, 0
3, 4, 1
4, 0, 1
5, 2, 0
6, 4, 0.5
7, 2, 1
8, 0, 0.5
*Element, type=DC2D8
1, 1, 2, 3, 4, 5, 6, 7, 8
*Nset, nset=Sides
1, 2, 3, 4, 5, 7
"""


def test_a_node_set_needs_the_nodes_between_the_corners(tessera):
    (tessera.folder / "sheet.inp").write_text(SHEET)
    problem = {
        "mesh": {"file": "sheet.inp"},
        "materials": {"default": {"source": 8}},
        "boundaries": {"Sides": {"value": 0}},
    }
    summary = tessera.solve(problem)
    assert (summary["boundaries"]["Sides"]["area"], summary["min"]["value"], summary["max"]["value"]) == approx(
        (8, 0, 1)
    )


@pytest.mark.parametrize("line", ["T2D3\n2, 2, 6, 3", "B33H\n2, 2, 3, 6"])
def test_a_line_has_its_middle_node_second_or_last(tessera, line):
    (tessera.folder / "sheet.inp").write_text(f"{SHEET}*Element, elset=End, type={line}\n")
    assert tessera.solve({"mesh": {"file": "sheet.inp"}, "boundaries": {"End": {}}})["boundaries"]["End"][
        "area"
    ] == approx(1)
