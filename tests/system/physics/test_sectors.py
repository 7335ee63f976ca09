"""A solid's periodic sides, joined by a rotation."""

import math

import pytest
from meshes import gmsh
from pytest import approx


def rotor(dim, sectors):
    """A ring with six lobes and swept sides, which no mirror maps onto itself."""
    radius, angle = "(1 + x*(1 + 0.2*sin(6*y)))", "(y + 0.3*x)"
    box = {"cells": [3, 4 * sectors, 2][:dim], "upper": [1, f"{sectors}*pi/3", 0.5][:dim], "periodic": ["y"]}
    return {
        "equation": "elasticity",
        **({"plane": "stress"} if dim == 2 else {}),
        "degree": 3,
        "mesh": {"box": box, "transform": [f"{radius}*cos{angle}", f"{radius}*sin{angle}", "z"][:dim]},
        "materials": {"default": {"youngs_modulus": 100, "poisson_ratio": 0.3, "density": 1}},
        "rotation": {"rpm": 10, **({"axis": [0, 0, 1]} if dim == 3 else {})},
        "boundaries": {"xmin": {"displacement": [0] * dim}, "xmax": {"traction": ["-0.1*y", "0.1*x", 0.05][:dim]}},
        "output": {"field": False, "probes": {"inside": [1.2, 0.8, 0.1][:dim], "at_the_side": [1.48, 0.24, 0.4][:dim]}},
    }


@pytest.mark.quick
@pytest.mark.parametrize(
    ("dim", "elements"), [(3, "hexahedra"), (3, "tetrahedra"), (2, "triangles"), (2, "quadrilaterals")]
)
def test_a_sector_gives_the_whole_rotor(tessera, dim, elements):
    whole, sector = (tessera.solve(rotor(dim, count), f"mesh.elements={elements}", ranks=2) for count in (6, 1))
    assert sector["energy"] == approx(whole["energy"] / 6, rel=1e-3)
    assert sector["peak_stress"]["value"] == approx(whole["peak_stress"]["value"], rel=0.01)
    for name, probe in sector["probes"].items():
        assert probe["value"] == approx(whole["probes"][name]["value"], abs=1e-3 * whole["max"]["value"])
        assert probe["von_mises"] == approx(whole["probes"][name]["von_mises"], rel=0.01)
    assert sector["iterations"] <= 1.5 * whole["iterations"]
    assert {warning["kind"] for warning in sector["warnings"]} <= {warning["kind"] for warning in whole["warnings"]}


def test_a_sector_can_only_turn_about_its_axis_and_slide_along_it(tessera):
    problem = rotor(3, 1)
    for support, words in (
        ({"xmin": {"slide": True}}, "slide (a translation along z)"),
        ({"zmin": {"slide": True}}, "axis along z through (0, 0,"),
    ):
        result = tessera.attempt({**problem, "boundaries": support})
        assert result.status == 2
        assert words in result.err


@pytest.mark.parametrize("setting", ["gravity=[0, -1, 0]", "rotation.through=[0.1, 0, 0]", "rotation.axis=[1, 0, 1]"])
def test_loads_that_do_not_repeat_are_refused(tessera, setting):
    result = tessera.attempt(rotor(3, 1), "gravity=[0, 0, -1]", setting, ranks=2)
    assert (result.status, len(result.messages)) == (2, 1)
    assert f"{setting.split('=')[0].split('.')[0]} does not repeat" in result.messages[0]


def test_a_sector_from_a_file_reaches_its_axis(tessera):
    """A spinning disk, whose hoop stress at the center is (3 + nu) / 8."""
    geometry = """Point(1) = {0, 0, 0, 0.15}; Point(2) = {1, 0, 0, 0.15}; Point(3) = {Cos(Pi/4), Sin(Pi/4), 0, 0.15};
        Line(1) = {1, 2}; Circle(2) = {2, 1, 3}; Line(3) = {1, 3}; Curve Loop(1) = {1, 2, -3}; Plane Surface(1) = {1};
        Periodic Curve {3} = {1} Rotate {{0, 0, 1}, {0, 0, 0}, Pi/4};
        Physical Surface("disk") = {1}; Physical Curve("rim") = {2};"""
    problem = {
        "equation": "elasticity",
        "plane": "stress",
        "degree": 3,
        "mesh": {
            "file": gmsh(tessera.folder, geometry, "part.msh", "-order", "2"),
            "periodic": True,
            "elements": "triangles",
        },
        "materials": {"default": {"youngs_modulus": 100, "poisson_ratio": 0.3, "density": 1}},
        "rotation": {"rpm": 30 / math.pi},
        "boundaries": {"rim": {"spring": {"normal": 0, "tangential": 1}}},
    }
    summary = tessera.solve(problem, ranks=3)
    assert summary["peak_stress"]["value"] == approx(3.3 / 8, rel=1e-3)
    assert not summary["peak_stress"]["singular"]
    assert abs(summary["balance"]["error"][0]) < 1e-6


def test_the_example_needs_nothing_from_its_shaft(tessera):
    summary = tessera.solve(tessera.configs / "rotor.yaml", "output.field=false", "output.directory=case.out")
    assert summary["boundaries"]["xmin"]["moment"][2] == approx(0, abs=1e-4)
    assert summary["probes"]["bore"]["von_mises"] == approx(99.7e6, rel=0.01)
