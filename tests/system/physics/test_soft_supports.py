"""slide and spring."""

import math

import pytest
from pytest import approx

# A cube whose edges run along these three directions.
AXES = [[2 / 3, 2 / 3, -1 / 3], [-1 / 3, 2 / 3, 2 / 3], [2 / 3, -1 / 3, 2 / 3]]
CUBE = {
    "equation": "elasticity",
    "mesh": {"box": {"cells": [2, 3, 2]}, "transform": ["(2*x - y + 2*z)/3", "(2*x + 2*y - z)/3", "(2*y + 2*z - x)/3"]},
    "materials": {"default": {"youngs_modulus": 100, "poisson_ratio": 0.25}},
    "output": {"field": False},
}
WAYS = [
    (["mesh.refine=2"], 1),
    (["mesh.refine_where={where: x^2 + y^2 + z^2 < 0.1, levels: 2}", "degree=3"], 3),
    (["solver.preconditioner=direct"], 2),
    (["solver.preconditioner=chebyshev", "degree=1"], 1),
    (["adapt.cycles=2"], 1),
    (["mesh.elements=tetrahedra", "mesh.refine=1"], 3),
]
RING = {
    "equation": "elasticity",
    "plane": "strain",
    "degree": 3,
    "mesh": {"box": {"cells": [3, 12], "lower": [1, 0], "upper": [2, "pi/2"]}, "transform": ["x*cos(y)", "x*sin(y)"]},
    "materials": {"default": {"youngs_modulus": 100, "poisson_ratio": 0}},
}


def along(axis, size):
    return approx([size * part for part in AXES[axis]], abs=1e-6 * max(1, abs(size)))


@pytest.mark.quick
@pytest.mark.parametrize(("settings", "ranks"), WAYS)
def test_a_slanted_cube_in_a_frictionless_corner(tessera, settings, ranks):
    boundaries = {
        "walls": {"groups": ["xmin", "ymin"], "slide": True},
        "zmin": {"slide": True},
        "xmin": {},
        "xmax": {"pressure": 2},
    }
    result = tessera.attempt({**CUBE, "boundaries": boundaries}, *settings, ranks=ranks)
    summary = result.summary
    assert summary["max"]["value"] == approx(0.02 * math.sqrt(1 + 2 * 0.25**2))
    assert summary["peak_stress"] == {**summary["peak_stress"], "value": approx(2, rel=1e-5), "singular": False}
    assert summary["boundaries"]["xmin"]["force"] == along(0, 2)
    assert summary["boundaries"]["zmin"]["force"] == along(0, 0)
    moments = [summary["boundaries"][name]["moment"] for name in ("walls", "xmax")]
    assert moments[0] == approx([-part for part in moments[1]], abs=1e-6)
    assert summary["balance"]["error"] == along(0, 0)
    assert summary["iterations"] < 40
    assert result.warnings == {}


@pytest.mark.parametrize(("settings", "ranks"), WAYS)
def test_a_slanted_cube_on_springs_alone(tessera, settings, ranks):
    boundaries = {"xmin": {"spring": {"normal": 50, "tangential": 5}}, "xmax": {"pressure": 2}}
    problem = {**CUBE, "boundaries": boundaries}
    result = tessera.attempt(problem, "materials.default.poisson_ratio=0", *settings, ranks=ranks)
    summary = result.summary
    assert summary["boundaries"]["xmin"]["mean"] == along(0, -0.04)
    assert summary["boundaries"]["xmin"]["force"] == along(0, 2)
    assert summary["boundaries"]["xmin"]["moment"] == approx(
        [-part for part in summary["boundaries"]["xmax"]["moment"]], abs=1e-6
    )
    assert summary["balance"]["error"] == along(0, 0)
    assert summary["iterations"] < 40
    assert result.warnings == {}


def test_a_stiff_block_moves_on_its_springs(tessera):
    boundaries = {"zmin": {"spring": 4, "force": [1, 2, 3]}}
    summary = tessera.solve({**CUBE, "boundaries": boundaries}, "materials.default.youngs_modulus=1e6", ranks=2)
    assert summary["integral"] == approx([0.25, 0.5, 0.75], rel=1e-5)


@pytest.mark.parametrize("elements", ["quadrilaterals", "triangles"])
def test_lames_sector(tessera, elements):
    result = tessera.attempt(
        tessera.configs / "lame_sector.yaml", f"mesh.elements={elements}", "boundaries.ymin={}", ranks=2
    )
    assert result.summary["probes"]["bore"]["value"] == approx([9.0794e-4, 0], rel=1e-5, abs=1e-12)
    assert result.summary["boundaries"]["ymin"]["force"] == approx([0, -100], abs=1e-5)
    assert result.warnings == {}


def test_a_ring_presses_on_a_round_wall(tessera):
    """u = A (4/r - r), and the wall takes 2 E A."""
    boundaries = {"xmin": {"pressure": 5}, "xmax": {"slide": True}, "cuts": {"groups": ["ymin", "ymax"], "slide": True}}
    summary = tessera.solve({**RING, "boundaries": boundaries}, ranks=3)
    assert summary["max"]["value"] == approx(0.03, rel=1e-3)
    assert summary["boundaries"]["xmax"]["force"] == approx([-4, -4], rel=1e-3)


def test_a_fixed_component_does_not_push_a_node_through_its_wall(tessera):
    problem = {
        **RING,
        "mesh": {"box": {"cells": [2, 2]}, "transform": ["x", "x + y"]},
        "boundaries": {"ymin": {"slide": True}, "xmin": {"displacement": [0.5, "free"]}},
    }
    summary = tessera.solve(problem, ranks=2)
    assert summary["integral"] == approx([0.5, 0.5])
    assert summary["peak_stress"]["value"] < 1e-4
    boundaries = tessera.solve(problem, "materials.default.body_force=[0, -3]", ranks=2)["boundaries"]
    assert boundaries["ymin"]["force"] + boundaries["xmin"]["force"] == approx([-3, 3, 3, 0], abs=1e-5)


def test_a_warmed_bar_between_frictionless_walls(tessera):
    problem = {
        **CUBE,
        "equation": "thermoelasticity",
        "reference_temperature": 0,
        "boundaries": {
            "xmin": {"slide": True},
            "xmax": {"spring": {"normal": 100}},
            "sides": {"groups": ["ymin", "zmin"], "slide": True},
        },
        "time": {"end": 2, "step": 1, "initial": 0},
    }
    settings = ["materials.default.thermal_expansion=0.01", "materials.default.source=3", "output.every=1"]
    assert tessera.solve(problem, *settings, ranks=2)["structural"]["peak_stress"]["value"] == approx(3, rel=1e-5)


@pytest.mark.parametrize("degrees", [2, 15, 60])
def test_the_apex_of_a_wedge_is_held(tessera, degrees):
    """A diamond's two sharp ends are the apexes, and a third face slides across them."""
    slope = math.tan(math.radians(degrees) / 2)
    problem = {
        **CUBE,
        "mesh": {"box": {"cells": [2, 2, 1]}, "transform": ["x + y", f"{slope}*(y - x)", "z"]},
        "boundaries": {
            "cuts": {"groups": ["xmin", "ymin", "zmin"], "slide": True},
            "rim": {"groups": ["xmax", "ymax"], "pressure": 3},
        },
    }
    summary = tessera.solve(problem, ranks=2)
    assert (summary["peak_stress"]["value"], summary["min"]["value"]) == approx((3, 0), rel=1e-4, abs=1e-12)


def test_walls_that_take_the_whole_load(tessera):
    settings = [
        "boundaries.default.slide=true",
        "materials.default.thermal_expansion=0.01",
        "materials.default.temperature_change=1",
    ]
    result = tessera.attempt(CUBE, *settings)
    assert result.summary["min_principal"]["value"] == approx(-2)
    assert (result.status, result.warnings) == (0, {})


@pytest.mark.parametrize("support", ["slide: true", "spring: {normal: 5}"])
def test_flat_facets_on_a_round_support_get_a_warning(tessera, support):
    settings = [f"boundaries={{xmax: {{{support}}}, ymin: {{displacement: [0, 0]}}}}"]
    assert tessera.attempt(RING, *settings).warnings == {}
    assert (
        "kinks of up to 7.5 degrees"
        in tessera.attempt(RING, *settings, "mesh.geometry_degree=1", ranks=2).warnings["locking"]
    )


def test_a_long_shaft_that_is_clamped_in_a_bore(tessera):
    mesh = {
        "box": {"cells": [1, 4, 20], "lower": [0.5, 0, 0], "upper": [1, 3, 40]},
        "transform": ["x*cos(y)", "x*sin(y)", "z"],
    }
    boundaries = {"xmax": {"slide": True}, "zmin": {"displacement": [0, 0, 0]}, "zmax": {"pressure": 1}}
    summary = tessera.solve({**CUBE, "mesh": mesh, "boundaries": boundaries}, "materials.default.poisson_ratio=0")
    assert summary["max"]["value"] == approx(0.4)


WHOLE_RING = ["mesh.box.upper=[2, 2*pi]", "boundaries={xmax: {slide: true}}"]


@pytest.mark.parametrize(
    ("problem", "settings", "message"),
    [
        (
            CUBE,
            ["boundaries={xmin: {slide: true}, ymin: {slide: true}}"],
            "can still slide (a translation along (0.666667, -0.333333, 0.666667)",
        ),
        (CUBE, ["boundaries={xmin: {spring: {normal: 1}}}"], "can still slide"),
        (CUBE, ["boundaries={xmin: {spring: {tangential: 1}}}"], "can still slide"),
        (CUBE, ["boundaries={xmin: {spring: -1}}"], "spring is negative at"),
        (RING, WHOLE_RING, "can still turn"),
        (RING, [*WHOLE_RING, "boundaries.xmax={spring: {normal: 1}}"], "can still turn"),
    ],
)
def test_mistakes(tessera, problem, settings, message):
    result = tessera.attempt(problem, *settings, ranks=2)
    assert result.status == 2
    assert message in result.err
