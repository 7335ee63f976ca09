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
    ("settings", "ranks"),
    [(["mesh.elements=triangles"], 1), (["mesh.refine=3", "degree=2"], 1), (["adapt.cycles=2"], 3)],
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
    result = tessera.attempt(
        {**problem, "materials": {"default": {"power": 4 * math.pi}}, "exact": "2 - x^2 + y"}, "output={field: compact}"
    )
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
        "mesh": {
            "box": {"cells": [3, 6], "lower": [0.5, 0], "upper": [1, "pi"]},
            "transform": ["x*sin(y)", "-x*cos(y)"],
        },
        "materials": {"default": {"conductivity": "1 + T", "source": "3*y^2"}},
        "time": {"end": 1, "step": 0.5, "initial": 0},
    }
    result = tessera.attempt(problem, ranks=2)
    assert result.summary["integral"] == approx(4 * math.pi / 5 * (1 - 0.5**5), rel=1e-4)
    assert result.warnings == {}


SOLID = {
    "equation": "elasticity",
    "plane": "axisymmetric",
    "materials": {"default": {"youngs_modulus": 260, "poisson_ratio": 0.3}},
}
SOLID_MESHES = [
    (["mesh.elements=triangles"], 2),
    (["mesh.refine=3"], 1),
    (["quadrature=lobatto", "solver.preconditioner=direct"], 1),
    (["mesh.refine_where={where: x + y < 0.4, levels: 2}"], 3),
]


@pytest.mark.parametrize(("settings", "ranks"), SOLID_MESHES)
def test_a_pipe_under_pressure(tessera, settings, ranks):
    settings = [setting.replace("0.4", "1.2") for setting in settings]
    result = tessera.attempt(tessera.configs / "pipe_pressure.yaml", *settings, ranks=ranks)
    summary = result.summary
    assert summary["probes"]["bore"]["value"][0] == approx(9.0794e-4, rel=1e-5)
    assert summary["probes"]["bore"]["stress"] == approx({"xx": -100, "yy": 20, "zz": 500 / 3, "xy": 0}, abs=0.1)
    assert summary["max_principal"]["value"] == approx(500 / 3, rel=1e-3)
    assert summary["boundaries"]["xmin"]["force"] == approx([50 * math.pi, 0])
    assert summary["energy"] == approx(50 * math.pi * 9.0794e-4, rel=1e-5)
    assert summary["balance"]["error"] == approx([0, 0], abs=1e-5)
    assert summary["iterations"] < 20
    assert result.warnings == {}


@pytest.mark.parametrize(("settings", "ranks"), SOLID_MESHES)
def test_a_rod_that_hangs_and_is_warmed(tessera, settings, ranks):
    """Its only stress is 130 y along the axis. Nothing is said of the axis."""
    material = {"body_force": [0, -130], "thermal_expansion": 0.01, "temperature_change": 20}
    problem = {
        **SOLID,
        "degree": 3,
        "mesh": {"box": {"cells": [3, 3]}},
        "materials": {"default": {**SOLID["materials"]["default"], **material}},
        "boundaries": {"ymax": {"displacement": ["free", "0.45 + 0.075*x^2"]}},
        "exact": ["0.2*x - 0.15*x*y", "0.2*y + 0.25*y^2 + 0.075*x^2"],
        "output": {"probes": {"axis": [0, 0.5]}},
    }
    result = tessera.attempt(problem, *settings, ranks=ranks)
    summary = result.summary
    assert summary["h1_error"] < 1e-6
    assert summary["probes"]["axis"]["stress"] == approx({"xx": 0, "yy": 65, "zz": 0, "xy": 0}, abs=1e-3)
    assert summary["boundaries"]["ymax"]["force"] == approx([0, 130 * math.pi], abs=1e-4)
    assert (summary["peak_stress"]["value"], summary["max_von_mises"]["value"]) == approx((130, 130), rel=1e-5)
    assert result.warnings_at_any_load == {}


@pytest.mark.parametrize("condition", [{"value": 1}, {"convection": {"coefficient": 2, "ambient": 0}}])
def test_the_default_does_not_reach_the_axis(tessera, condition):
    boundaries = {"default": condition, "ends": {"groups": ["ymin", "ymax"], "flux": 0}}
    problem = {
        **PIPE,
        "mesh": {"box": {"cells": [2, 2]}},
        "materials": {"default": {"source": 4}},
        "boundaries": boundaries,
        "output": {},
    }
    result = tessera.attempt(problem, ranks=2)
    assert result.summary["max"]["value"] == approx(2)
    assert result.summary["relative_error"] < 1e-6


@pytest.mark.parametrize("elements", ["triangles", "quadrilaterals"])
def test_the_axis_is_no_free_surface(tessera, elements):
    boundaries = {"xmax": {"pressure": 7}, "ymin": {"displacement": ["free", 0]}}
    result = tessera.attempt(
        {**SOLID, "mesh": {"box": {"cells": [2, 2]}, "elements": elements}, "boundaries": boundaries}
    )
    assert result.summary["relative_error"] < 1e-6
    assert (result.summary["min_principal"]["value"], result.summary["peak_stress"]["value"]) == approx((-7, 7))


def test_a_ring_needs_a_support_only_along_its_axis(tessera):
    problem = {**SOLID, "mesh": PIPE["mesh"], "boundaries": {"xmin": {"displacement": [0, "free"]}}}
    assert "can still slide (a translation along y)" in tessera.attempt(problem).err
    summary = tessera.solve(problem, "boundaries.xmin.displacement=[free, 0.5]")
    assert (summary["min"]["value"], summary["max"]["value"]) == approx((0.5, 0.5))


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["mesh.box.lower=[-1, 0]"], "x is the radius, and cannot be negative"),
        (["mesh.box={cells: [1, 1, 1]}"], "is for a 2D mesh"),
        (["mesh.box.lower=[0, 0]", "boundaries.xmin={flux: 1}"], "lies on the axis"),
        (["mesh.box.lower=[0, 0]"], "fixes a value on the axis"),
    ],
)
def test_mistakes(tessera, settings, message):
    result = tessera.attempt(PIPE, *settings, ranks=2)
    assert result.status == 2
    assert message in result.err
