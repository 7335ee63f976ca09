"""Solves the part of a run again with CalculiX, on the quadratic tetrahedra of its field."""

import subprocess

from tools import require_module, require_programs


def second_opinion(field, material, step, load, increments=1):
    """Returns the run's own displacements and CalculiX's. A displacement that is exactly zero is a support."""
    require_programs("CalculiX", "ccx")
    grid, numpy = require_module("meshio", "meshio").read(field), require_module("NumPy", "numpy")
    points, firsts, numbers = numpy.unique(grid.points, axis=0, return_index=True, return_inverse=True)
    own = grid.point_data["displacement"][firsts]
    lines = [
        "*NODE, NSET=NALL",
        *(f"{n}, {x:.9e}, {y:.9e}, {z:.9e}" for n, (x, y, z) in enumerate(points, 1)),
        "*ELEMENT, TYPE=C3D10, ELSET=EALL",
        *(", ".join(map(str, [n, *nodes])) for n, nodes in enumerate(numbers.ravel()[grid.cells[0].data] + 1, 1)),
        f"*MATERIAL, NAME=PART\n{material}\n*DENSITY\n1\n*SOLID SECTION, ELSET=EALL, MATERIAL=PART",
        f"{step}\n*STATIC\n{1 / increments}, 1, 1e-5, {1 / increments}\n*BOUNDARY",
        *(f"{node}, {component}" for node, component in numpy.argwhere(own == 0) + 1),
        f"*DLOAD\n{load}\n*NODE PRINT, NSET=NALL, FREQUENCY=1000\nU\n*END STEP\n",
    ]
    (field.parent / "peer.inp").write_text("\n".join(lines))
    subprocess.run(["ccx", "peer"], cwd=field.parent, capture_output=True, check=True)
    rows = (field.parent / "peer.dat").read_text().split("\n")[-len(points) - 1 : -1]
    return own, numpy.array([row.split()[1:] for row in rows], dtype=float)


def largest_difference(own, theirs):
    """As a share of the largest displacement."""
    return abs(own - theirs).max() / abs(theirs).max()
