"""Orthotropic solids, and the axes of a material."""

import pytest
from pytest import approx

PLY = {"youngs_modulus": [100, 20, 10], "poisson_ratio": [0.3, 0.2, 0.4], "shear_modulus": [8, 5, 4]}
AXES = [[2 / 3, 2 / 3, -1 / 3], [-1 / 3, 2 / 3, 2 / 3], [2 / 3, -1 / 3, 2 / 3]]
# A cube whose edges follow those axes, in a corner without friction. The second axis is given askew.
CUBE = {
    "equation": "elasticity",
    "mesh": {"box": {"cells": [2, 2, 2]}, "transform": ["(2*x - y + 2*z)/3", "(2*x + 2*y - z)/3", "(2*y + 2*z - x)/3"]},
    "materials": {"default": {**PLY, "axes": [[2, 2, -1], [1, 4, 1]]}},
    "boundaries": {"walls": {"groups": ["xmin", "ymin", "zmin"], "slide": True}},
    "output": {"probes": {"corner": [1, 1, 1]}},
}


def in_axes(vector):
    return [sum(a * b for a, b in zip(axis, vector, strict=True)) for axis in AXES]


@pytest.mark.quick
@pytest.mark.parametrize(("elements", "ranks"), [("hexahedra", 1), ("tetrahedra", 3)])
def test_each_modulus_and_ratio_acts_along_its_axis(tessera, elements, ranks):
    settings = ["boundaries.xmax.pressure=-1", "boundaries.ymax.pressure=-2", f"mesh.elements={elements}"]
    result = tessera.attempt(CUBE, *settings, ranks=ranks)
    corner = result.summary["probes"]["corner"]
    assert in_axes(corner["value"]) == approx([0.01 - 2 * 0.003, 0.1 - 0.003, -0.002 - 0.04], rel=1e-5)
    assert corner["stress_in_axes"] == approx({"xx": 1, "yy": 2, "zz": 0, "xy": 0, "yz": 0, "xz": 0}, abs=1e-5)
    assert result.summary["relative_error"] < 1e-5
    assert result.warnings_at_any_load == {}


def test_each_shear_modulus_acts_in_its_plane(tessera):
    problem = {
        **CUBE,
        "mesh": {"box": {"cells": [1, 1, 1]}},
        "boundaries": {"default": {"displacement": ["y + 2*z", "3*z", 0]}},
    }
    stress = tessera.solve(problem, "materials.default.axes=null")["probes"]["corner"]["stress"]
    assert stress == approx({"xx": 0, "yy": 0, "zz": 0, "xy": 8, "xz": 10, "yz": 12}, abs=1e-5)


def test_heat_flows_and_expands_along_the_axes(tessera):
    material = {**CUBE["materials"]["default"], "conductivity": [7, 5, 1], "thermal_expansion": [0.01, 0.02, "0.003*T"]}
    problem = {**CUBE, "equation": "thermoelasticity", "reference_temperature": 0, "materials": {"default": material}}
    summary = tessera.solve(
        problem, "boundaries.ymin.value=10", "materials.default.youngs_modulus=[100, 30 - T, 10]", ranks=2
    )
    assert in_axes(summary["structural"]["probes"]["corner"]["value"]) == approx([0.1, 0.2, 0.3], rel=1e-5)
    assert summary["structural"]["peak_stress"]["value"] < 1e-4
    thermal = tessera.solve(problem, "boundaries.ymin.value=0", "boundaries.ymax.value=1")["thermal"]
    assert thermal["boundaries"]["ymax"]["flux"] == approx(5)


@pytest.mark.parametrize("elements", ["quadrilaterals", "triangles"])
def test_a_ring_whose_fibers_run_around_it(tessera, elements):
    """With moduli of 1 along the radius and 4 around, and no Poisson effect, u is r^2. It is the same as a body of revolution."""
    material = {"youngs_modulus": [4, 1, 1], "poisson_ratio": 0, "shear_modulus": 1, "axes": [["-y", "x"], ["x", "y"]]}
    problem = {
        "equation": "elasticity",
        "plane": "stress",
        "degree": 4,
        "mesh": {
            "box": {"cells": [2, 4], "lower": [1, 0], "upper": [2, 1]},
            "transform": ["x*cos(y)", "x*sin(y)"],
            "elements": elements,
        },
        "materials": {"default": material},
        "boundaries": {
            "xmin": {"pressure": -2},
            "xmax": {"pressure": -4},
            "cuts": {"groups": ["ymin", "ymax"], "slide": True},
        },
        "output": {"probes": {"p": [1.5, 0]}},
    }
    probe = tessera.solve(problem, ranks=2)["probes"]["p"]
    assert (probe["value"][0], probe["stress_in_axes"]["xx"], probe["stress_in_axes"]["yy"]) == approx(
        (2.25, 6, 3), rel=1e-3
    )
    settings = [
        "plane=axisymmetric",
        "mesh.transform=null",
        "materials.default.axes=null",
        "materials.default.youngs_modulus=[1, 1, 4]",
    ]
    probe = tessera.solve(problem, *settings)["probes"]["p"]
    assert (probe["value"][0], probe["stress"]["zz"]) == approx((2.25, 6))


@pytest.mark.parametrize("plane", ["stress", "strain", "axisymmetric"])
def test_axes_change_nothing_in_an_isotropic_material(tessera, plane):
    material = {"youngs_modulus": 7, "poisson_ratio": 0.3, "thermal_expansion": 0.1, "temperature_change": "x*y"}
    problem = {
        "equation": "elasticity",
        "plane": plane,
        "mesh": {"box": {"cells": [3, 3]}},
        "materials": {"default": material},
        "boundaries": {"ymin": {"displacement": [0, 0]}, "xmax": {"traction": [1, "y"]}},
    }
    plain, turned = (tessera.solve(problem, f"materials.default.axes={axes}") for axes in ("null", "[[1, x], [-1, 1]]"))
    for key in ("energy", "relative_error"):
        assert turned[key] == approx(plain[key], rel=1e-5)
    assert turned["peak_stress"]["value"] == approx(plain["peak_stress"]["value"], rel=1e-5)


@pytest.mark.parametrize(("width", "deflection", "stress"), [(10, 0.73698, 0.55861), (100, 0.43460, 0.53885)])
def test_paganos_laminate(tessera, width, deflection, stress):
    settings = [
        f"mesh.box.upper=[{width / 2}, {width / 2}, 1]",
        f"boundaries.zmax.pressure=-sin(pi*x/{width})*sin(pi*y/{width})",
        f"output.probes={{center: [{width / 2}, {width / 2}, 0.5], top: [{width / 2}, {width / 2}, 1]}}",
    ]
    result = tessera.attempt(tessera.configs / "pagano.yaml", *settings, ranks=2)
    probes = result.summary["probes"]
    assert 1e4 * probes["center"]["value"][2] / width**4 == approx(deflection, rel=1e-4)
    assert probes["top"]["stress"]["xx"] / width**2 == approx(stress, rel=1e-3)
    assert result.warnings_at_any_load == {}


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("poisson_ratio=[2.5, 0, 0]", "not positive definite"),
        ("shear_modulus=[1, 0, 1]", "a shear modulus that is not positive"),
        ("shear_modulus=null", 'needs the key "shear_modulus"'),
        ("axes=[[1, 1, 0], [2, 2, 0]]", "zero or parallel"),
        ("youngs_modulus=[1, 2]", "along the three axes"),
    ],
)
def test_mistakes(tessera, setting, message):
    result = tessera.attempt(CUBE, f"materials.default.{setting}", ranks=2)
    assert result.status == 2
    assert message in result.err


def test_axes_leave_the_default_conductivity_as_it_is(tessera):
    problem = {
        "mesh": {"box": {"cells": [2, 2]}},
        "materials": {"default": {"axes": [[1, 1], [0, 1]]}},
        "boundaries": {"xmin": {"value": 0}, "xmax": {"value": 3}},
    }
    assert tessera.solve(problem)["boundaries"]["xmax"]["flux"] == approx(3)
