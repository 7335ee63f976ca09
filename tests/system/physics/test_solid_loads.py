"""gravity, rotation, mass, and forces and moments that act from afar."""

import math

import pytest
from pytest import approx

BAR = {
    "equation": "elasticity",
    "mesh": {"box": {"cells": [4, 2, 2], "lower": [0, 1, 2], "upper": [4, 2, 3]}},
    "materials": {"default": {"youngs_modulus": 1000, "poisson_ratio": 0}},
    "boundaries": {"xmin": {"displacement": [0, 0, 0]}},
    "output": {"field": False, "probes": {"top": [2, 1.5, 3]}},
}
FLAT = ["plane=stress", "mesh.box={cells: [4, 2], upper: [4, 1]}", "boundaries.xmin.displacement=[0, 0]", "output={}"]


@pytest.mark.quick
@pytest.mark.parametrize(("elements", "ranks"), [("hexahedra", 1), ("tetrahedra", 3)])
def test_weight_mass_and_center(tessera, elements, ranks):
    default = {**BAR["materials"]["default"], "density": 2, "body_force": [1, 0, 0]}
    materials = {"default": default, "tip": {"where": "x > 2", "density": "x"}}
    problem = {**BAR, "materials": materials, "gravity": [0, 0, -10]}
    summary = tessera.solve(problem, f"mesh.elements={elements}", ranks=ranks)
    assert (summary["mass"], summary["materials"]["tip"]["mass"]) == approx((10, 6))
    assert summary["materials"]["tip"]["center"] == approx([28 / 9, 1.5, 2.5])
    assert summary["center"] == approx([34 / 15, 1.5, 2.5])
    assert summary["boundaries"]["xmin"]["force"] == approx([-4, 0, 100], abs=1e-5)


def test_a_spinning_bar_pulls_away_from_a_slanted_axis(tessera):
    rotation = {"rpm": 60 / math.pi, "axis": [0, 3, 3], "through": [-1, 1, 1]}
    summary = tessera.solve({**BAR, "rotation": rotation}, "materials.default.density=0.25")
    assert summary["boundaries"]["xmin"]["force"] == approx([-12, 2, -2])


def test_a_long_shaft_spins_about_its_own_axis(tessera):
    problem = {
        "equation": "elasticity",
        "plane": "axisymmetric",
        "degree": 3,
        "rotation": {"rpm": 30 / math.pi},
        "mesh": {"box": {"cells": [2, 1]}},
        "materials": {"default": {"youngs_modulus": 1, "poisson_ratio": 0.25, "density": 12}},
        "boundaries": {"ends": {"groups": ["ymin", "ymax"], "displacement": ["free", 0]}},
        "output": {"probes": {"axis": [0, 0]}},
    }
    summary = tessera.solve(problem)
    assert summary["probes"]["axis"]["stress"]["zz"] == approx(5)
    assert (summary["mass"], *summary["center"]) == approx((12 * math.pi, 0, 0.5))


@pytest.mark.parametrize(("elements", "ranks"), [("hexahedra", 3), ("tetrahedra", 1)])
def test_a_moment_bends_a_bar_purely(tessera, elements, ranks):
    result = tessera.attempt(BAR, "boundaries.xmax.moment=[0, 5, 0]", f"mesh.elements={elements}", ranks=ranks)
    assert result.summary["probes"]["top"]["stress"]["xx"] == approx(30)
    assert result.summary["peak_stress"]["value"] == approx(30)
    assert result.warnings == {}


def test_a_remote_load_on_a_curved_face_is_what_the_support_carries(tessera):
    at = [9, -3, 7]
    boundaries = {
        "xmin": {"displacement": [0, 0, 0], "at": at},
        "zmax": {"force": [1, 2, 3], "moment": [4, -5, 6], "at": at},
    }
    summary = tessera.solve(
        {**BAR, "boundaries": boundaries}, "mesh.transform=[x, y, z + x*y^2/20]", "output={}", ranks=2
    )
    for name, sign in (("zmax", 1), ("xmin", -1)):
        carried = summary["boundaries"][name]["force"] + summary["boundaries"][name]["moment"]
        assert carried == approx([sign * number for number in (1, 2, 3, 4, -5, 6)], rel=1e-5)


def test_a_remote_load_in_a_plane(tessera):
    summary = tessera.solve(BAR, *FLAT, "boundaries.xmax={force: [0, -2], at: [10, 0], moment: 3}")
    assert summary["boundaries"]["xmin"]["moment"] == approx(17)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (["gravity=[0, 0, -1]"], 'needs the key "density"'),
        (["materials.default.density=x - 1"], "density is negative at"),
        (["materials.default.density=1", "rotation={rpm: 1}"], 'needs the key "axis"'),
        (["materials.default.density=1", "rotation={rpm: 1, axis: [0, 0, 0]}"], "cannot be zero"),
        ([*FLAT, "materials.default.density=1", "plane=axisymmetric", "gravity=[1, 0]"], "must act along y"),
        ([*FLAT, "plane=axisymmetric", "boundaries.xmax.moment=1"], "cannot load an axisymmetric body"),
        (["boundaries.xmax={force: [0, 0, 1], moment: [1, 0, 0]}"], 'needs the key "at"'),
        (["boundaries.xmax={traction: [0, 0, 1], moment: [1, 0, 0]}"], "cannot have both traction and moment"),
    ],
)
def test_mistakes(tessera, settings, message):
    result = tessera.attempt(BAR, *settings, ranks=2)
    assert result.status == 2
    assert message in result.err
