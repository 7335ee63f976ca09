"""Exodus II files. VTK's reader says where each node and each side belongs."""

import json

import pytest
from pytest import approx
from tools import require_module

netcdf = require_module("netCDF4", "netCDF4")
numpy = require_module("NumPy", "numpy")

HEX = "000 200 220 020 002 202 222 022 100 210 120 010 001 201 221 021 102 212 122 012 111 110 112 011 211 101 121"
WEDGE = "000 200 020 002 202 022 100 110 010 001 201 021 102 112 012"
TETRA = "000 200 020 002 100 110 010 001 101 011"
# Twice the reference coordinates of the nodes, the volume, and the number of sides.
CELLS = {
    "HEX8": (HEX[:31], 1, 6),
    "HEX20": (HEX[:79], 1, 6),
    "HEX27": (HEX, 1, 6),
    "WEDGE15": (WEDGE, 1 / 2, 5),
    "PYRAMID5": ("000 200 220 020 002", 1 / 3, 5),
    "QUAD9": ("00 20 22 02 10 21 12 01 11", 1, 4),
    "TRI6": ("00 20 02 10 11 01", 1 / 2, 3),
    "TETRA10": (TETRA, 1 / 6, 4),
}


def write(path, kind, form="NETCDF3_64BIT_OFFSET", first_node=1):
    """One cell of 2 by 3 by 5 in the block "steel", a side set for each side, and a set of the nodes at x = 0."""
    lattice, _, sides = CELLS[kind]
    points = numpy.array([[int(digit) / 2 for digit in node] for node in lattice.split()])
    points *= [2, 3, 5][: points.shape[1]]
    left = numpy.flatnonzero(points[:, 0] == 0) + 1
    with netcdf.Dataset(path, "w", format=form) as file:
        file.setncatts({"title": "", "api_version": numpy.float32(6), "version": numpy.float32(6)})
        file.setncatts({"floating_point_word_size": numpy.int32(8), "file_size": numpy.int32(1)})
        sizes = {"len_string": 33, "len_name": 33, "time_step": None, "num_dim": points.shape[1], "num_elem": 1}
        sizes |= {"num_nodes": len(points), "num_el_blk": 1, "num_el_in_blk1": 1, "num_nod_per_el1": len(points)}
        sizes |= {"num_side_sets": sides, "num_node_sets": 1, "num_nod_ns1": len(left)}
        sizes |= {f"num_side_ss{side + 1}": 1 for side in range(sides)}
        for name, size in sizes.items():
            file.createDimension(name, size)

        def add(name, values, *dimensions, kind="i4", **attributes):
            variable = file.createVariable(name, kind, dimensions)
            variable.setncatts(attributes)
            variable[:] = values

        file.createVariable("time_whole", "f8", ("time_step",))
        for axis, values in zip("xyz", points.T, strict=False):
            add(f"coord{axis}", values, "num_nodes", kind="f8")
        add("connect1", [numpy.arange(len(points)) + first_node], "num_el_in_blk1", "num_nod_per_el1", elem_type=kind)
        add("eb_names", netcdf.stringtochar(numpy.array(["steel"], "S33")), "num_el_blk", "len_name", kind="S1")
        add("node_ns1", left, "num_nod_ns1")
        for prefix, dimension, numbers in (("eb", "num_el_blk", [10]), ("ns", "num_node_sets", [1])):
            add(f"{prefix}_prop1", numbers, dimension)
            add(f"{prefix}_status", 1, dimension)
        add("ss_prop1", range(1, sides + 1), "num_side_sets")
        add("ss_status", 1, "num_side_sets")
        for side in range(1, sides + 1):
            add(f"elem_ss{side}", 1, f"num_side_ss{side}")
            add(f"side_ss{side}", side, f"num_side_ss{side}")


def centers_of_sides(path):
    """By VTK, the mean of each side's corners."""
    reader = require_module("VTK", "vtkmodules.vtkIOExodus").vtkExodusIIReader()
    reader.SetFileName(str(path))
    reader.UpdateInformation()
    for index in range(reader.GetNumberOfSideSetArrays()):
        reader.SetSideSetArrayStatus(reader.GetSideSetArrayName(index), 1)
    reader.Update()
    sets = reader.GetOutput().GetBlock(4)
    for index in range(sets.GetNumberOfBlocks()):
        cell = sets.GetBlock(index).GetCell(0)
        yield numpy.mean([cell.GetPoints().GetPoint(k) for k in range(cell.GetNumberOfEdges() or 2)], axis=0)


@pytest.mark.parametrize(("kind", "ranks"), [(kind, 1 + 2 * (k % 2)) for k, kind in enumerate(CELLS)])
def test_cells_and_sides(tessera, kind, ranks):
    write(tessera.folder / "part.exo", kind)
    lattice, share, sides = CELLS[kind]
    is_flat = len(lattice.split()[0]) == 2
    problem = {
        "mesh": {"file": "part.exo"},
        "materials": {"steel": {}},
        "boundaries": {"default": {"value": "x + 10*y + 100*z"}, **{f"{side + 1}": {} for side in range(sides)}},
    }
    summary = tessera.solve(problem, ranks=ranks)
    assert summary["materials"]["steel"]["volume"] == approx(share * (6 if is_flat else 30))
    means = [summary["boundaries"][f"{side + 1}"]["mean"] for side in range(sides)]
    assert means == approx([center @ [1, 10, 100] for center in centers_of_sides(tessera.folder / "part.exo")])


@pytest.mark.parametrize("form", ["NETCDF3_CLASSIC", "NETCDF4"])
def test_groups_by_name_and_number(tessera, form):
    write(tessera.folder / "part.e", "HEX20", form)
    problem = {
        "mesh": {"file": "part.e"},
        "materials": {"10": {"conductivity": 4}},
        "boundaries": {"nodeset_1": {"value": 0}, "sideset_2": {"flux": 1}},
    }
    assert tessera.solve(problem, "time={end: 1e9, step: 1e9}", ranks=3)["max"]["value"] == approx(0.5)
    groups = json.loads(tessera.run("check", "case.yaml", "--json").out)["groups"]
    assert [(group["name"], group["number"]) for group in groups[:2]] == [("steel", 10), ("sideset_1", 1)]


@pytest.mark.parametrize(("first_node", "length", "words"), [(2, None, "node 9, but has only 8"), (1, -30, "part.e: ")])
def test_damage_is_refused(tessera, first_node, length, words):
    path = tessera.folder / "part.e"
    write(path, "HEX8", first_node=first_node)
    path.write_bytes(path.read_bytes()[:length])
    result = tessera.attempt({"mesh": {"file": "part.e"}}, ranks=2)
    assert (result.status, len(result.messages)) == (2, 1), result.err
    assert words in result.messages[0]
