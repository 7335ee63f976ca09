"""The warnings of data, selections and transforms that the mesh does not do justice to."""

import json
import math
import random
import re

import pytest
from meshes import lattice

KINDS = {"unresolved_data", "unresolved_selection", "mesh_overlap", "open_seam", "periodic_mismatch"}
RING = ["(1+x)*cos(y)", "(1+x)*sin(y)"]
BALL = ["x*sin(y)*cos(z)", "x*sin(y)*sin(z)", "x*cos(y)"]
WALLS = {"xmin": {"value": 0}, "xmax": {"value": 1}}
NUMBER = r"(-?[\d.]+(?:e[-+]\d+)?)"


def spot(width, *center):
    """Its integral is 1."""
    square = " + ".join(f"({axis} - {at})^2" for axis, at in zip("xyz", center, strict=False))
    return f"exp(-({square})/{width}^2) / (sqrt(pi)*{width})^{len(center)}"


def box(*cells, material=None, boundaries=None, **mesh):
    keys = {key: mesh.pop(key) for key in ("lower", "upper", "periodic", "remove") if key in mesh}
    return {
        "mesh": {"box": {"cells": cells, **keys}, **mesh},
        "materials": {"default": material or {"conductivity": 1}},
        "boundaries": boundaries or {"xmax": {"value": 0}},
    }


def layered(where, *cells, **mesh):
    problem = box(*cells, **mesh)
    problem["materials"]["layer"] = {"where": where, "conductivity": 2}
    return problem


def patched(where, *cells, **mesh):
    return box(*cells, boundaries={"ymin": {"value": 0}, "patch": {"where": where, "flux": 1}}, **mesh)


def doubts(tessera, problem):
    """What `check` finds, which needs no solve."""
    tessera.write(problem)
    result = tessera.run("check", "case.yaml", "--json")
    assert result.status == 0, result.err
    found = [warning for warning in json.loads(result.out)["warnings"] if warning["kind"] in KINDS]
    return [(warning["kind"], warning["text"]) for warning in found]


def only(tessera, problem, kind):
    found = doubts(tessera, problem)
    assert [name for name, _ in found] == [kind]
    return found[0][1]


def number(pattern, text):
    return float(re.search(pattern.replace("#", NUMBER), text)[1])


THIN_LAYER = """
mesh: {box: {cells: [1, 1, 10], upper: [10, 10, 1.55]}, scale: 0.001}
materials:
  die: {where: z < 0.0005, conductivity: 130}
  tim: {where: z > 0.0005 and z < 0.00055, conductivity: 4}
  default: {conductivity: 390}
boundaries: {zmin: {power: 100}, zmax: {value: 20}}
"""
FAULTS = {
    "unresolved_data": (box(8, 8, material={"source": spot(0.005, 0.5, 0.5)}), "7.81e-06 on them, but to 1 on"),
    "unresolved_selection": (THIN_LAYER, "3.1 times"),
    "mesh_overlap": (box(2, 16, upper=[1, 90], transform=RING, refine=3, boundaries=WALLS), "radians"),
    "periodic_mismatch": (
        box(4, 4, periodic=["x"], transform=["x", "y*(1+x)"], boundaries={"ymin": {"value": 0}}),
        "lengths are 1 and 2",
    ),
}


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("kind", FAULTS)
def test_a_solve_warns_once(tessera, kind, ranks):
    problem, words = FAULTS[kind]
    result = tessera.attempt(problem, ranks=ranks)
    assert result.status == 0, result.err
    assert KINDS & set(result.warnings) == {kind}
    assert result.err.count(words) == 1


@pytest.mark.parametrize(
    ("cells", "scale", "width", "center"),
    [
        ((2, 2), 1e9, 1e-5, (0.3137, 0.77)),
        ((3, 3, 3), 1e-9, 1e-3, (0.5, 0.5, 0.5)),
        ((20, 20, 20), 1, 2e-4, (0.31, 0.2, 0.9)),
    ],
)
def test_a_spot_is_found_and_measured(tessera, cells, scale, width, center):
    source = f"{spot(width * scale, *(scale * at for at in center))} + {scale ** -len(cells)}"
    text = only(tessera, {**box(*cells, scale=scale, material={"source": source}), "degree": 1}, "unresolved_data")
    assert number("but to # on finer", text) == pytest.approx(2, rel=0.02)
    assert number(r"place is \(#", text) == pytest.approx(scale * center[0], rel=0.01)
    assert width < number("about # there", text) / scale < 3 * width


@pytest.mark.parametrize(
    ("key", "problem"),
    [
        ("source", box(4, 4, material={"source": f"{spot(0.002, 0.3, 0.3)} - {spot(0.002, 0.32, 0.3)}"})),
        ("conductivity", box(4, 4, material={"conductivity": "if(abs(x - 0.3) < 0.001, 0.001, 1)"})),
        ("value", box(4, 4, boundaries={"ymin": {"value": spot(0.01, 0.3)}})),
        ("flux", box(2, 2, 2, boundaries={"xmax": {"value": 0}, "zmin": {"flux": "if(x < 0.02, 1, 0)"}})),
        (
            "source",
            {
                **box(4, 4, material={"source": f"if(t > 0.7, {spot(0.002, 't/2', 0.3)}, 0)"}),
                "time": {"end": 1, "step": 0.1},
            },
        ),
        (
            "pressure",
            {
                **box(
                    2,
                    8,
                    transform=RING,
                    boundaries={"ymin": {"displacement": [0, 0]}, "xmax": {"pressure": spot(0.003, 1.7)}},
                ),
                "equation": "elasticity",
                "plane": "stress",
                "materials": {"default": {"youngs_modulus": 1, "poisson_ratio": 0.3}},
            },
        ),
    ],
)
def test_other_data(tessera, key, problem):
    assert f".{key} changes too fast" in only(tessera, problem, "unresolved_data")


@pytest.mark.parametrize(
    ("problem", "factor"),
    [
        (layered("abs(z - 0.525) < 0.0005", 30, 30, 20), 50),
        (layered("abs(x + y - 1) < 0.01", 8, 8), 0.125 / 0.0199),
        (layered("x > 0.03 or y > 0.53", 20, 2), 0.025 / 0.0159),  # the default is the thin one
        (patched("y > 0.999 and abs(x - 0.375) < 0.05", 4, 4, 2), 2.5),
    ],
)
def test_the_factor_of_a_selection(tessera, problem, factor):
    text = only(tessera, {**problem, "degree": 1}, "unresolved_selection")
    assert number("which is # times", text) == pytest.approx(factor, rel=0.1)


def test_a_slot_that_is_removed_too_wide(tessera):
    text = only(tessera, box(5, 4, remove="abs(x - 0.5) < 0.02 and y > 0.5"), "unresolved_selection")
    assert "holds in 2% of the box, but removes 10%" in text


@pytest.mark.parametrize(
    ("kind", "angle", "periodic", "words"),
    [
        ("open_seam", "2*pi", [], "together:"),
        ("open_seam", 6.28, [], "a gap"),
        ("mesh_overlap", 6.4, [], "radians"),
        ("mesh_overlap", "4*pi", ["y"], "about 100%"),
    ],
)
def test_rings(tessera, kind, angle, periodic, words):
    assert words in only(tessera, box(2, 16, upper=[1, angle], periodic=periodic, transform=RING), kind)


def test_a_mesh_file_that_is_rolled_up(tessera):
    (tessera.folder / "part.msh").write_text(lattice(2, 12, 1, move=lambda x, y, z: (x, 2 * math.pi * y, z)).text())
    mesh = {"file": "part.msh", "transform": [*RING, "z"]}
    only(tessera, {"mesh": mesh, "boundaries": {"end": {"where": "z == 0", "value": 0}}}, "open_seam")


def test_sides_that_mirror_each_other(tessera):
    problem = box(4, 4, lower=[-1, 0], periodic=["x"], transform=["x*(1 + sin(pi*y)/5)", "y"])
    only(tessera, {**problem, "boundaries": {"ymin": {"value": 0}}}, "periodic_mismatch")


def sound_problems():
    seeded = random.Random(16)
    for dim in (2, 3, 2):
        cells = [seeded.randint(6, 10) for _ in range(dim)]
        center = [round(seeded.uniform(0.3, 0.7), 3) for _ in range(dim)]
        wave = f"sin({seeded.randint(1, 3)}*2*pi*x) * cos({seeded.uniform(1, 5):.2f}*y)"
        material = {"source": wave, "conductivity": "x + 0.01", "reaction": spot(0.15, *center)}
        yield box(*cells, material=material, boundaries={"xmax": {"value": "y^2"}, "ymin": {"flux": "exp(-3*x)"}})
    yield {**box(4, 4, material={"source": "if(x < 0.5, 1, 0)"}), "quadrature": "lobatto"}
    yield box(4, 4, 4, material={"source": "(x^2 + y^2 + z^2)^-0.75"})
    yield layered("(x - 0.5)^2 + (y - 0.5)^2 + (z - 0.5)^2 < 0.35^2", 16, 16, 16)
    yield box(3, 3, boundaries={"default": {"value": "sin(pi*x) * sin(pi*y)"}})
    yield {**box(2, 4, transform=RING, boundaries={"xmin": {"value": "log(x^2 + y^2)"}}), "degree": 1}
    yield patched("x > 9.9", 10, 2, 1, upper=[10, 1, 0.1])
    yield {**patched("sqrt(x^2 + y^2) > 1.999", 2, 4, 2, transform=[*RING, "z"]), "degree": 1}
    yield patched("x == 1", 3, 3, remove="x < 1/3 and y > 2/3")
    yield box(2, 12, upper=[1, "2*pi"], transform=RING, boundaries={"default": {"value": 0}})
    yield box(2, 12, upper=[1, 6], transform=RING)
    yield box(2, 4, 8, upper=[1, "pi", "2*pi"], periodic=["z"], transform=BALL)
    yield box(2, 4, 2, upper=[1, 1, 1], periodic=["y"], transform=[*RING, "z + y/3"])
    yield box(1, 32, 1, upper=[1, 20, 1], transform=[*RING, "z + y/5"])


@pytest.mark.parametrize("problem", list(sound_problems()))
def test_sound_problems_are_silent(tessera, problem):
    assert doubts(tessera, problem) == []


@pytest.mark.parametrize("ranks", [1, 3])
def test_one_unresolved_layer_among_many_materials(tessera, ranks):
    def warning(count):
        layers = {f"layer{k}": {"where": f"abs(x - {(k + 0.5) / 40}) < {0.5 / 40}"} for k in range(count)}
        materials = {"default": {"conductivity": 1}, **layers, "film": {"where": "abs(x - 0.9125) < 0.003"}}
        problem = {"mesh": {"box": {"cells": [40, 5]}}, "materials": materials, "boundaries": {"xmin": {"value": 1}}}
        return tessera.attempt(problem, ranks=ranks).warnings["unresolved_selection"]

    many = warning(30)
    assert (many.count("\n"), "materials.film.where" in many) == (1, True)
    assert many == warning(2)
