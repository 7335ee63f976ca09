"""Makes meshes of several parts that share no nodes."""

import math

from meshes import HEX, LINE, QUAD, Mesh, lattice


def block(cells, lower, upper, move=lambda *x: x):
    """`move` takes and gives three coordinates."""

    def place(*x):
        scaled = [a + (b - a) * share for a, b, share in zip(lower, upper, x, strict=False)]
        return move(*scaled, *[0.0] * (3 - len(scaled)))

    return lattice(*cells, move=place)


def assembled(**parts):
    """Each part becomes a group of its name."""
    whole = Mesh()
    for group, (name, part) in enumerate(parts.items(), 1):
        first = len(whole.nodes)
        whole.nodes |= {first + number: x for number, x in part.nodes.items()}
        whole.elements += [(kind, group, [first + node for node in nodes]) for kind, _, nodes in part.elements]
        whole.names[{LINE: 1, QUAD: 2, HEX: 3}[part.elements[0][0]], group] = name
    return whole


def two_blocks(folder, dim, cells=(3, 4), gap=0.0, depth=2):
    """Two unit cubes, `left` and `right`, which meet at x = 1. Their inner nodes are moved off the lattice."""

    def warp(x, y, z):
        bump = 0.05 * math.sin(math.pi * y) * (math.sin(math.pi * z) if dim == 3 else 1)
        return x, y + bump, z - (bump if dim == 3 else 0)

    left = block((depth, *[cells[0]] * (dim - 1)), (0, 0, 0)[:dim], (1, 1, 1), warp)
    right = block((depth, *[cells[1]] * (dim - 1)), (1 + gap, 0, 0)[:dim], (2 + gap, 1, 1))
    (folder / "part.msh").write_text(assembled(left=left, right=right).text())
    return {"file": "part.msh"}
