"""plane: axisymmetric."""

import math

import pytest
from field import read_field
from pytest import approx

PIPE = {
    "plane": "axisymmetric",
    "degree": 4,
    "mesh": {"box": {"cells": [4, 2], "lower": [1, 0], "upper": [2, 1]}},
    "boundaries": {"xmin": {"value": 100}, "xmax": {"value": 0}},
    "output": {"probes": {"p": [1.5, 0.5]}},
}


@pytest.mark.quick
@pytest.mark.parametrize(
    ("settings", "ranks"), [(["mesh.elements=triangles"], 1), (["mesh.refine=3", "degree=2"], 1), (["adapt.cycles=2"], 3)]
)
def test_a_pipe(tessera, settings, ranks):
    result = tessera.attempt(PIPE, *settings, ranks=ranks)
    summary = result.summary
    assert summary["probes"]["p"]["value"] == approx(41.504, abs=1e-3)
    assert summary["boundaries"]["xmin"]["flux"] == approx(906.47, abs=0.01)
    assert (summary["volume"], summary["boundaries"]["xmax"]["area"]) == approx((3 * math.pi, 4 * math.pi))
    assert summary["energy"] == approx(100 * 906.47, rel=1e-5)
    assert summary["iterations"] < 15
    assert result.warnings == {}


@pytest.mark.parametrize("elements", ["triangles", "quadrilaterals"])
def test_a_rod_that_reaches_the_axis(tessera, elements):
    """Its source is 4, and T = 2 - r^2 + y."""
    boundaries = {
        "xmax": {"convection": {"coefficient": 2, "ambient": "y"}},
        "ymin": {"power": -math.pi},
        "ymax": {"flux": 1},
        "xmin": {},
    }
    problem = {**PIPE, "degree": 2, "mesh": {"box": {"cells": [3, 3]}, "elements": elements}, "boundaries": boundaries}
    result = tessera.attempt({**problem, "materials": {"default": {"power": 4 * math.pi}}, "exact": "2 - x^2 + y"}, "output={field: compact}")
    assert result.summary["h1_error"] < 1e-6
    assert result.warnings == {}
    field = read_field(tessera.results / "solution.vtu")
    flux = field.GetPointData().GetArray("heat_flux")
    for point in range(field.GetNumberOfPoints()):
        assert flux.GetComponent(point, 0) == approx(2 * field.GetPoint(point)[0], abs=1e-5)


def test_a_sphere_in_time_with_a_varying_conductivity_keeps_its_heat(tessera):
    problem = {
        "plane": "axisymmetric",
        "degree": 3,
        "mesh": {"box": {"cells": [3, 6], "lower": [0.5, 0], "upper": [1, "pi"]}, "transform": ["x*sin(y)", "-x*cos(y)"]},
        "materials": {"default": {"conductivity": "1 + T", "source": "3*y^2"}},
        "time": {"end": 1, "step": 0.5, "initial": 0},
    }
    result = tessera.attempt(problem, ranks=2)
    assert result.summary["integral"] == approx(4 * math.pi / 5 * (1 - 0.5**5), rel=1e-4)
    assert result.warnings == {}


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["mesh.box.lower=[-1, 0]"], "x is the radius, and cannot be negative"),
        (["mesh.box={cells: [1, 1, 1]}"], "is for a 2D mesh"),
        (["equation=elasticity"], "cannot be axisymmetric with elasticity"),
        (["mesh.box.lower=[0, 0]", "boundaries.xmin={power: 1}"], "lies on the axis"),
    ],
)
def test_mistakes(tessera, settings, message):
    result = tessera.attempt(PIPE, *settings, ranks=2)
    assert result.status == 2
    assert message in result.err
