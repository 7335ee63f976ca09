"""deformation: large, with the laws of St Venant and of neo-Hooke."""

import math
import re

import pytest
from calculix import largest_difference, second_opinion
from pytest import approx
from summaries import warnings_in

SHAPES = {"hexahedra": 3, "tetrahedra": 3, "quadrilaterals": 2, "triangles": 2}


def solid(elements, boundaries, material=None, **keys):
    dim = SHAPES[elements]
    return {
        "equation": "elasticity",
        "deformation": "large",
        "plane": "strain" if dim == 2 else None,
        "mesh": {"box": {"cells": [2] * dim}, "elements": elements},
        "materials": {"default": {"youngs_modulus": 2.6, "poisson_ratio": 0.3, **(material or {})}},
        "boundaries": boundaries,
        "output": {"probes": {"corner": [1] * dim, "inside": [0.3] * dim}},
        **keys,
    }


def rollers(dim):
    return {
        f"{axis}min": {"displacement": [0 if k == d else "free" for k in range(dim)]}
        for d, axis in enumerate("xyz"[:dim])
    }


def test_cooks_membrane(tessera):
    summary = tessera.solve(tessera.configs / "cook_rubber.yaml", "mesh.elements=triangles", "loading.steps=2", ranks=2)
    assert summary["probes"]["target"]["value"][1] == approx(14.74, rel=2e-3)
    held, loaded = summary["boundaries"]["xmin"], summary["boundaries"]["xmax"]
    assert held["force"] == approx([0, -1], abs=1e-7)
    assert held["moment"] == approx(-loaded["moment"], rel=1e-6)
    assert loaded["moment"] == approx(48 + loaded["mean"][0], rel=1e-6)


@pytest.mark.unsanitized
def test_a_cantilever_past_buckling_takes_the_stable_path(tessera):
    """NAFEMS GNL5. A long step would end on the straight path, which is not stable."""
    settings = [
        "mesh={box: {cells: [16, 1], lower: [0, -0.05], upper: [3.2, 0.05]}}",
        "plane=strain",
        "loading.steps=10",
    ]
    loads = "boundaries={xmin: {displacement: [0, 0]}, xmax: {force: [-3.844e7, -3.844e4]}}"
    result = tessera.attempt(tessera.configs / "nafems_gnl5.yaml", *settings, loads, "output.probes.tip=[3.2, 0]")
    assert result.status == 0
    assert result.summary["probes"]["tip"]["value"] == approx([-5.088, -1.332], rel=2e-3)
    assert min(float(row["probes.tip.value.y"]) for row in tessera.history()) == approx(-2.58, rel=0.01)
    assert "bifurcation" not in result.warnings


@pytest.mark.quick
@pytest.mark.parametrize("model", ["st_venant", "neo_hooke"])
@pytest.mark.parametrize("elements", SHAPES)
def test_a_uniform_stretch_has_the_laws_true_stress(tessera, elements, model):
    dim = SHAPES[elements]
    stretches = [1.4, 0.8, 1.1 if dim == 3 else 1]
    moved = [f"{stretch - 1}*{axis}" for stretch, axis in zip(stretches[:dim], "xyz", strict=False)]
    summary = tessera.solve(
        solid(elements, {"default": {"displacement": moved}}, {"model": model}, loading={"steps": 2})
    )
    volume, squares, mu, lam = math.prod(stretches), [s * s for s in stretches], 1, 1.5
    for axis, square in zip("xyz", squares, strict=True):
        rubber = mu * volume ** (-2 / 3) * (square - sum(squares) / 3) + (lam + 2 * mu / 3) / 2 * (volume**2 - 1)
        spring = square * (lam * (sum(squares) - 3) / 2 + mu * (square - 1))
        expected = (rubber if model == "neo_hooke" else spring) / volume
        assert summary["probes"]["inside"]["stress"][axis * 2] == approx(expected, rel=1e-6)
    assert summary["peak_stress"]["value"] == approx(summary["probes"]["inside"]["von_mises"], rel=1e-5)
    assert summary["relative_error"] < 1e-5


@pytest.mark.parametrize(
    "material",
    [{}, {"model": "neo_hooke"}, {"yield_stress": 0.01}, {"youngs_modulus": [3, 2, 1], "shear_modulus": 1}],
    ids=["st_venant", "neo_hooke", "plastic", "orthotropic"],
)
@pytest.mark.parametrize("elements", ["hexahedra", "triangles"])
def test_a_rigid_rotation_gives_no_stress(tessera, elements, material):
    turned = ["x*cos(2*t) - y*sin(2*t) - x", "x*sin(2*t) + y*cos(2*t) - y", 0][: SHAPES[elements]]
    summary = tessera.solve(solid(elements, {"xmin": {"displacement": turned}}, material))
    assert summary["probes"]["corner"]["value"][:2] == approx(
        [math.cos(2) - math.sin(2) - 1, math.sin(2) + math.cos(2) - 1]
    )
    assert summary["max_von_mises"]["value"] < 1e-7
    assert summary["max_rotation"]["value"] == approx(2)
    assert warnings_in(summary) == {}


@pytest.mark.parametrize(
    "material", [{}, {"model": "neo_hooke"}, {"yield_stress": 1}], ids=["st_venant", "neo_hooke", "plastic"]
)
@pytest.mark.parametrize(
    ("elements", "plane"), [("hexahedra", None), ("tetrahedra", None), ("quadrilaterals", "axisymmetric")]
)
def test_a_tiny_load_gives_the_linear_answer(tessera, elements, plane, material):
    """At a strain of 1e-15, the deformation gradient itself has no digit of it left."""
    dim = SHAPES[elements]
    loads = {
        "ymin": {"displacement": [0] * dim},
        "xmax": {"pressure": "1e-15*y"},
        "ymax": {"traction": [1e-15] * dim, "spring": 1},
    }
    heated = {"thermal_expansion": 1e-15, "temperature_change": "x"}
    linear = tessera.solve(solid(elements, loads, heated, plane=plane, deformation="small"))
    large = tessera.solve(solid(elements, loads, heated | material, plane=plane, loading={"steps": 1}))
    for key in ("max", "peak_stress", "max_von_mises"):
        assert large[key]["value"] == approx(linear[key]["value"], rel=1e-6, abs=0)
    assert large["boundaries"]["ymin"]["force"] == approx(linear["boundaries"]["ymin"]["force"], rel=1e-5, abs=0)


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("elements", SHAPES)
def test_pressure_acts_on_the_deformed_faces(tessera, elements, ranks):
    """Only then is the true stress of a body under pressure from all sides that very pressure."""
    dim = SHAPES[elements]
    problem = solid(
        elements, rollers(dim) | {"default": {"pressure": 1.5}}, {"model": "neo_hooke"}, loading={"steps": 2}
    )
    summary = tessera.solve(problem, "mesh.refine_where={where: x + y > 1.9}", ranks=ranks)
    side = 1 + summary["probes"]["corner"]["value"][0]
    assert side < 0.85
    assert summary["probes"]["inside"]["stress"]["xx"] == approx(-1.5, rel=1e-6)
    assert summary["boundaries"]["default"]["force"] == approx([-1.5 * side ** (dim - 1)] * dim, rel=1e-6)
    assert summary["balance"]["error"] == approx([0] * dim, abs=1e-6)
    assert summary["relative_error"] < 1e-5


@pytest.mark.parametrize("elements", ["quadrilaterals", "triangles"])
def test_a_rubber_tube_is_inflated(tessera, elements):
    """The closed form is that of an incompressible tube, with radii of 1 and 2, whose bore grows by half.
    After so long a step, only a preconditioner on the deformed shape converges."""
    inner, outer = 1.5**2, 1 + (1.5**2 - 1) / 4
    pressure = (math.log(inner / outer) + 1 / outer - 1 / inner) / 2
    loads = {"xmin": {"pressure": pressure}, "ends": {"groups": ["ymin", "ymax"], "slide": True}}
    rubber = {"model": "neo_hooke", "youngs_modulus": 2 * 1.4999, "poisson_ratio": 0.4999}
    problem = solid(elements, loads, rubber, plane="axisymmetric", degree=4, output={"probes": {"bore": [1, 0.1]}})
    summary = tessera.solve(problem, "mesh.box={cells: [4, 1], lower: [1, 0], upper: [2, 0.25]}", "loading.steps=2")
    assert summary["probes"]["bore"]["value"][0] == approx(0.5, rel=2e-3)


def test_a_pressure_rolls_a_cantilever_without_a_false_alarm(tessera):
    """Its tangent is not symmetric. The reactions' moment balances only on the deformed shape."""
    problem = solid(
        "quadrilaterals", {"xmin": {"displacement": [0, 0]}, "ymax": {"pressure": 2e-4}}, degree=3, output={}
    )
    result = tessera.attempt(problem, "mesh.box={cells: [10, 1], upper: [1, 0.05]}")
    held, pressed = (result.summary["boundaries"][name] for name in ("xmin", "ymax"))
    assert result.summary["max_rotation"]["value"] > 1
    assert held["moment"] == approx(-pressed["moment"], rel=1e-6)
    assert held["force"] == approx([-force for force in pressed["force"]], rel=1e-6)
    assert (result.status, result.warnings) == (0, {})


def test_free_thermal_expansion_of_rubber(tessera):
    heated = {"model": "neo_hooke", "thermal_expansion": 0.002, "temperature_change": 100}
    summary = tessera.solve(solid("hexahedra", rollers(3), heated, loading={"steps": 2}))
    assert summary["probes"]["corner"]["value"] == approx([0.2] * 3)
    assert summary["max_principal"]["value"] == approx(0, abs=1e-7)


def test_newtons_method_converges_quadratically(tessera):
    result = tessera.attempt(
        tessera.configs / "cook_rubber.yaml", "loading.steps=2", "solver.tolerance=1e-12", petsc=["-snes_monitor"]
    )
    norms = [float(norm) for norm in re.findall(r"SNES Function norm (\S+)", result.out.split("step 1,")[0])]
    last = [norm for norm in norms if norm > 1e-10][-3:]
    assert math.log(last[2] / last[1]) / math.log(last[1] / last[0]) > 1.6


ARCH = {
    "equation": "elasticity",
    "deformation": "large",
    "plane": "strain",
    "degree": 3,
    "mesh": {"box": {"cells": [6, 1], "upper": [1, 0.02]}, "transform": ["x", "y + 0.07*x"]},
    "materials": {"default": {"youngs_modulus": 1e5, "poisson_ratio": 0}},
    "boundaries": {"xmin": {"displacement": [0, 0]}, "xmax": {"displacement": [0, -0.15]}},
}


@pytest.mark.parametrize(("factor", "steps"), [(1.3, 10), (2, 1), (20, 10)])
def test_a_snap_through_ends_the_run_at_its_limit_point(tessera, factor, steps):
    """Beyond it lies another equilibrium, to which the run must not jump. A fixed displacement finds the limit."""
    tessera.solve(ARCH, "loading.steps=60", "boundaries.xmax.displacement=[0, -0.06]")
    limit = max(-float(row["boundaries.xmax.force.y"]) for row in tessera.history())
    pushed = f"boundaries.xmax={{displacement: [0, free], force: [0, {-factor * limit}]}}"
    result = tessera.attempt(ARCH, pushed, f"loading.steps={steps}")
    assert result.status == 3
    assert "limit point" in result.err
    assert result.summary["time"] * factor == approx(1, abs=0.01)


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_perfect_column_warns_of_its_bifurcation(tessera, ranks):
    critical = math.pi**2 * 1e5 * 0.02**3 / 12 / 4
    result = tessera.attempt(
        ARCH, "mesh.transform=null", f"boundaries.xmax={{force: [{-3 * critical}, 0]}}", ranks=ranks
    )
    assert result.status == 0
    assert float(re.search(r"t = (\S+)\. ", result.warnings["bifurcation"])[1]) == approx(1 / 3, rel=0.01)


def test_a_step_that_inverts_a_cell_is_never_accepted(tessera):
    squeezed = {"default": {"displacement": ["-1.6*x", 0]}}
    result = tessera.attempt(solid("quadrilaterals", squeezed, degree=1), "mesh.box.cells=[1, 1]")
    assert result.status == 3
    assert "turns the cell at (0.5, 0.5) inside out" in result.err
    assert 0.99 < 1.6 * result.summary["time"] < 1


@pytest.mark.parametrize(
    ("settings", "phrase"),
    [
        (["boundaries.xmax={force: [0, -0.02]}"], None),
        (["boundaries.xmax={force: [0, -0.06]}"], "turns by"),
        (["boundaries.xmax={displacement: [0.2, free]}"], "the strain is 20%"),
        (["boundaries.xmax={displacement: [0, 0]}", "boundaries.ymax={pressure: 0.1}"], None),
        (["boundaries.xmax={displacement: [0, 0]}", "boundaries.ymax={pressure: 0.3}"], "held at both ends"),
        (["boundaries.xmax={force: [0, -0.06]}", "materials.default.yield_stress=1e9"], "turns by"),
    ],
)
def test_a_small_deformation_that_is_too_large_says_so(tessera, settings, phrase):
    result = tessera.attempt(ARCH, "mesh.transform=null", "deformation=small", "degree=4", *settings)
    warning = result.warnings.get("large_deformation")
    assert warning is None if phrase is None else phrase in warning and "deformation: large" in warning


def test_st_venants_law_at_a_large_strain_points_to_rubber(tessera):
    result = tessera.attempt(solid("quadrilaterals", rollers(2) | {"xmax": {"displacement": [0.3, "free"]}}))
    assert "model: neo_hooke" in result.warnings["large_deformation"]


def test_a_curved_slide_warns(tessera):
    loads = {"xmin": {"displacement": [0, 0]}, "ymin": {"slide": True}, "xmax": {"traction": [0.01, 0]}}
    problem = solid("quadrilaterals", loads, output={}, loading={"steps": 1})
    assert "fixed_direction" not in tessera.attempt(problem, "mesh.transform=[x, y + 0.3*x]").warnings
    assert "slides is curved" in tessera.attempt(problem, "mesh.transform=[x, y + 0.3*x*x]").warnings["fixed_direction"]


STRIP = {"box": {"cells": [10, 1], "lower": [0, -0.5], "upper": [50, 0.5]}}


def strip(load):
    return solid(
        "quadrilaterals",
        {"xmin": {"displacement": [0, 0]}, "xmax": load},
        {"youngs_modulus": 3e4, "poisson_ratio": 0},
        mesh=STRIP,
        degree=3,
        output={},
    )


@pytest.mark.unsanitized
def test_a_nearly_straight_column_follows_the_elastica(tessera):
    """At 1.152 times Euler's load, its tip has turned by 60 degrees, and has moved aside by 0.593 of its length."""
    result = tessera.attempt(strip({"force": [-1.152 * math.pi**2 / 4, 1e-4]}))
    assert (result.status, "bifurcation" in result.warnings) == (0, False)
    assert result.summary["boundaries"]["xmax"]["mean"][1] == approx(0.593 * 50, rel=0.005)


@pytest.mark.parametrize(("moment", "warns"), [(5, False), (20, True)])
def test_a_moment_that_falls_as_its_face_turns_is_warned_of(tessera, moment, warns):
    assert ("fixed_direction" in tessera.attempt(strip({"moment": moment}), "loading.steps=2").warnings) == warns


@pytest.mark.unsanitized
def test_a_rubber_part_agrees_with_calculix(tessera):
    rubber = "materials.steel={model: neo_hooke, youngs_modulus: 2.9, poisson_ratio: 0.45, body_force: [0, 0, -3e-4]}"
    settings = [rubber, "deformation=large", "degree=2", "boundaries.pin=null", "loading.steps=4"]
    summary = tessera.solve(tessera.configs / "bracket.yaml", f"mesh.file={tessera.configs}/bracket.msh", *settings)
    law = f"*HYPERELASTIC, NEO HOOKE\n0.5, {6 * (1 - 0.9) / 2.9}"
    both = second_opinion(tessera.results / "solution.vtu", law, "*STEP, NLGEOM", "EALL, GRAV, 3e-4, 0, 0, -1", 4)
    assert summary["max_rotation"]["value"] > 0.3
    assert largest_difference(*both) < 0.01
