"""Makes mesh files: small lattices of our own, and what Gmsh itself writes."""

import itertools
import subprocess
from dataclasses import dataclass, field

import pytest
from tools import require_programs

CORNERS = {
    1: [(0,), (1,)],
    2: [(0, 0), (1, 0), (1, 1), (0, 1)],
    3: [(0, 0, 0), (1, 0, 0), (1, 1, 0), (0, 1, 0), (0, 0, 1), (1, 0, 1), (1, 1, 1), (0, 1, 1)],
}
POINT, LINE, TRIANGLE, QUAD, TET, HEX, PYRAMID = 15, 1, 2, 3, 4, 5, 7


@dataclass
class Mesh:
    nodes: dict = field(default_factory=dict)  # number: coordinates
    elements: list = field(default_factory=list)  # (Gmsh's type, group, nodes)
    names: dict = field(default_factory=dict)  # (dimension, group): name

    def node_at(self, *point):
        return next(number for number, x in self.nodes.items() if x[: len(point)] == pytest.approx(point))

    def text(self):
        """Gmsh's version 2.2."""
        sections = {
            "PhysicalNames": [f'{dim} {group} "{name}"' for (dim, group), name in self.names.items()],
            "Nodes": [f"{number} {x!r} {y!r} {z!r}" for number, (x, y, z) in self.nodes.items()],
            "Elements": [
                f"{number} {kind} 2 {group} 1 {' '.join(map(str, nodes))}"
                for number, (kind, group, nodes) in enumerate(self.elements, 1)
            ],
        }
        lines = ["$MeshFormat", "2.2 0 8", "$EndMeshFormat"]
        for name, rows in sections.items():
            lines += [f"${name}", str(len(rows)), *rows, f"$End{name}"]
        return "\n".join(lines) + "\n"


def lattice(*cells, move=lambda *x: x, keep=lambda *at: True):
    """The unit square or cube, in group 1."""
    dim, mesh = len(cells), Mesh()
    numbers = {at: n for n, at in enumerate(itertools.product(*(range(count + 1) for count in cells)), 1)}
    for at, number in numbers.items():
        mesh.nodes[number] = (*move(*(a / count for a, count in zip(at, cells, strict=True))), 0.0)[:3]
    for at in itertools.product(*map(range, cells)):
        nodes = [numbers[tuple(map(sum, zip(at, corner, strict=True)))] for corner in CORNERS[dim]]
        if keep(*at):
            mesh.elements.append((HEX if dim == 3 else QUAD, 1, nodes))
    return mesh


def turned(kind, nodes, random):
    """The same element, rotated or mirrored at random."""
    if kind not in (QUAD, HEX):
        return random.sample(nodes, len(nodes))
    dim = 2 if kind == QUAD else 3
    axes, flips = random.sample(range(dim), dim), [random.randrange(2) for _ in range(dim)]
    return [nodes[CORNERS[dim].index(tuple(corner[a] ^ flips[a] for a in axes))] for corner in CORNERS[dim]]


def shuffled(mesh, random):
    """With new numbers that have gaps, in a new order, and with every element turned."""
    numbers = dict(zip(mesh.nodes, random.sample(range(1, 10**12), len(mesh.nodes)), strict=True))
    nodes = {numbers[old]: mesh.nodes[old] for old in random.sample(list(mesh.nodes), len(mesh.nodes))}
    elements = [(kind, group, turned(kind, [numbers[n] for n in old], random)) for kind, group, old in mesh.elements]
    return Mesh(nodes, random.sample(elements, len(elements)), mesh.names)


def into_tetrahedra(mesh):
    paths = [(1, 2), (1, 5), (3, 2), (3, 7), (4, 5), (4, 7)]
    elements = [(TET, group, [n[0], n[a], n[b], n[6]]) for _, group, n in mesh.elements for a, b in paths]
    return Mesh(mesh.nodes, elements, mesh.names)


def gmsh(folder, geometry, name="part.msh", *options):
    require_programs("Gmsh", "gmsh")
    (folder / "part.geo").write_text(geometry + "\n")
    command = ["gmsh", "-3", "-nt", "1", "part.geo", "-o", name, *options]
    subprocess.run(command, cwd=folder, capture_output=True, check=True, timeout=120)
    return name
