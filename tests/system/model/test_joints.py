"""Bonds and conductances, between meshes that match or do not."""

import json
import math

import pytest
from assemblies import assembled, block, two_blocks
from meshes import gmsh
from pytest import approx

SHAPES = [(2, "quadrilaterals"), (2, "triangles"), (3, "hexahedra"), (3, "tetrahedra")]
JOINT = {"weld": {"between": ["left", "right"]}}
SOLID = {"equation": "elasticity", "materials": {"default": {"youngs_modulus": 100, "poisson_ratio": 0.25}}}
ENDS = {"hot": {"where": "x < 1e-6", "value": 1}, "cold": {"where": "x > 2 - 1e-6", "value": 0}}
WAYS = [
    (["degree=1", "solver.preconditioner=chebyshev"], 1),
    (["degree=3", "solver.preconditioner=direct"], 2),
    (["mesh.refine_where={where: y + abs(x - 0.9) < 0.15, levels: 2}"], 3),
]


def solid(dim, **keys):
    return {**SOLID, **({"plane": "stress"} if dim == 2 else {}), **keys}


def quietly(tessera, problem, *settings, **options):
    summary = tessera.solve(problem, "output.field=false", *settings, **options)
    assert {warning["kind"] for warning in summary["warnings"]} <= {"shared_gpu", "coarse_mesh", "large_deformation"}
    return summary


def refusal(tessera, problem, *settings):
    result = tessera.attempt(problem, *settings, ranks=2)
    assert (result.status, len(result.messages)) == (2, 1), result.err
    return result.messages[0]


@pytest.mark.quick
@pytest.mark.parametrize(("settings", "ranks"), WAYS)
@pytest.mark.parametrize(("dim", "elements"), SHAPES)
def test_a_uniform_stress_passes(tessera, dim, elements, settings, ranks):
    """A pull of 1 along x, and a shear of 2."""
    exact = ["0.01*x", "0.05*x - 0.0025*y", "-0.0025*z"][:dim]
    mesh = {**two_blocks(tessera.folder, dim), "elements": elements}
    joints = {"weld": {"between": ["right", "left"], "at": [0, 0.5, 0.5][:dim]}}
    problem = solid(dim, mesh=mesh, joints=joints, boundaries={"default": {"displacement": exact}}, exact=exact)
    summary = quietly(tessera, problem, *settings, ranks=ranks)
    assert summary["h1_error"] < 1e-7
    assert summary["peak_stress"]["value"] == approx(math.sqrt(13), rel=1e-5)
    weld = summary["joints"]["weld"]
    assert (weld["area"], weld["force"]) == (approx(1), approx([1, 2, 0][:dim], abs=1e-5))
    assert weld["moment"] == approx([0, 0, 2] if dim == 3 else 2, abs=1e-5)


@pytest.mark.parametrize(("dim", "elements"), SHAPES)
def test_the_order_of_convergence_holds(tessera, dim, elements):
    wave = "sin(2*x + 1)*cos(3*y)"
    mesh = {**two_blocks(tessera.folder, dim, (2, 3)), "elements": elements}
    problem = {"mesh": mesh, "joints": JOINT, "exact": wave, "boundaries": {"default": {"value": wave}}}
    problem["materials"] = {"left": {"source": f"13*{wave}"}, "right": {"source": f"13*{wave}"}}
    coarse, fine = (tessera.solve(problem, f"mesh.refine={level}", "output.field=false", ranks=2) for level in (1, 2))
    assert math.log2(coarse["h1_error"] / fine["h1_error"]) > 1.85
    assert math.log2(coarse["l2_error"] / fine["l2_error"]) > 2.8


@pytest.mark.parametrize("elements", ["hexahedra", "tetrahedra"])
def test_loads_balance_across_a_gap_and_a_rigid_motion_gives_no_stress(tessera, elements):
    mesh = {**two_blocks(tessera.folder, 3, gap=0.05), "elements": elements}
    turn = ["0.1*y - 0.2*z", "1 - 0.1*x", "0.2*x"]
    problem = solid(3, mesh=mesh, joints={"default": {"gap": 0.06}})
    problem["boundaries"] = {"base": {"where": "x < 1e-6", "displacement": turn}}
    assert tessera.solve(problem, "solver.tolerance=1e-11")["max_von_mises"]["value"] < 1e-6
    problem["boundaries"]["tip"] = {"where": "x > 2.04", "force": [1, 2, 3], "at": [3, 0, 0]}
    summary = quietly(tessera, problem, "solver.tolerance=1e-11", ranks=3)
    assert summary["joints"]["default"]["gap"] == approx(0.05)
    for passed in (summary["joints"]["default"], summary["boundaries"]["base"]):
        assert (passed["force"], passed["moment"]) == (approx([-1, -2, -3]), approx([0, 9, -6], abs=1e-6))


@pytest.mark.parametrize("dim", [2, 3])
def test_a_uniform_stress_passes_a_curved_joint(tessera, dim):
    """A pin in a sleeve, under a pressure from all sides."""
    round_part = "Disk({}) = {{0, 0, 0, {}}};" if dim == 2 else "Cylinder({}) = {{0, 0, 0, 0, 0, 1, {}}};"
    kind = "Surface" if dim == 2 else "Volume"
    geometry = f"""SetFactory("OpenCASCADE"); {round_part.format(1, 2)} {round_part.format(2, 1)}
        BooleanDifference(3) = {{ {kind}{{1}}; Delete; }}{{ {kind}{{2}}; Delete; }}; {round_part.format(4, 1)}
        Rotate {{{{0, 0, 1}}, {{0, 0, 0}}, 1}} {{ {kind}{{4}}; }}
        MeshSize{{ PointsOf{{ {kind}{{3}}; }} }} = 0.4; MeshSize{{ PointsOf{{ {kind}{{4}}; }} }} = 0.3;
        Physical {kind}("left") = {{3}}; Physical {kind}("right") = {{4}};"""
    mesh = {"file": gmsh(tessera.folder, geometry, "part.msh", "-order", "2")}
    mesh["elements"] = "triangles" if dim == 2 else "tetrahedra"
    exact = ["x", "y", "z"][:dim]
    problem = solid(dim, mesh=mesh, joints=JOINT, boundaries={"default": {"displacement": exact}})
    summary = tessera.solve(problem, "output.field=false", ranks=2)
    pressure = 100 / 0.75 if dim == 2 else 200
    assert summary["joints"]["weld"]["area"] == approx(2 * math.pi, rel=1e-4)
    assert summary["max_principal"]["value"] == approx(pressure, rel=1e-3)
    assert dim == 2 or summary["min_principal"]["value"] == approx(pressure, rel=1e-3)


def test_a_small_part_inside_one_face(tessera):
    parts = {"left": block((1, 1, 1), (0, 0, 0), (1, 1, 1)), "right": block((4, 2, 2), (1, 0.2, 0.5), (2, 0.4, 0.7))}
    (tessera.folder / "part.msh").write_text(assembled(**parts).text())
    boundaries = {
        "base": {"where": "x < 1e-6", "displacement": [0, 0, 0]},
        "tip": {"where": "x > 1.99", "force": [0, 1, 0]},
    }
    summary = tessera.solve(solid(3, mesh={"file": "part.msh"}, joints=JOINT, boundaries=boundaries))
    assert summary["joints"]["weld"]["area"] == approx(0.04)
    assert summary["joints"]["weld"]["force"] == approx([0, -1, 0], abs=1e-6)
    assert 25.75 < summary["max"]["value"] < 28  # a clamped beam gives the first, and the base yields a little
    assert summary["peak_stress"]["singular"]


@pytest.mark.parametrize("elements", ["hexahedra", "tetrahedra"])
@pytest.mark.parametrize("thickness", [1, 0.04])
def test_a_joint_costs_few_iterations_and_is_repeatable(tessera, elements, thickness):
    whole = {"box": {"cells": [8, 7, 2], "upper": [2, 1, thickness]}}
    parts = {
        "left": block((4, 5, 2), (0, 0, 0), (1, 1, thickness)),
        "right": block((4, 7, 3), (1, 0, 0), (2, 1, thickness)),
    }
    (tessera.folder / "part.msh").write_text(assembled(**parts).text())
    problem = solid(3, gravity=[0, 0, -1], boundaries={"base": {"where": "x < 1e-6", "displacement": [0, 0, 0]}})
    settings = [
        f"mesh.elements={elements}",
        "materials.default.density=1",
        "solver.preconditioner=multigrid",
        "output.field=false",
    ]
    one = tessera.solve({**problem, "mesh": whole}, *settings, ranks=2)
    two, again = (
        tessera.solve({**problem, "mesh": {"file": "part.msh"}, "joints": JOINT}, *settings, ranks=2) for _ in range(2)
    )
    assert two["iterations"] <= 1.5 * one["iterations"]
    assert two["max"]["value"] == approx(one["max"]["value"], rel=0.01)
    assert {**two, "seconds": 0, "memory": 0} == {**again, "seconds": 0, "memory": 0}


@pytest.mark.quick
@pytest.mark.parametrize("conductance", [1e-3, 1e9, 4])
@pytest.mark.parametrize(("dim", "elements"), SHAPES)
def test_a_conductance_between_unmatched_or_shared_nodes(tessera, dim, elements, conductance):
    problem = {"joints": {"paste": {"between": ["left", "right"], "conductance": conductance}}, "boundaries": ENDS}
    box = {"box": {"cells": [4, 2, 2][:dim], "upper": [2, 1, 1][:dim]}, "refine_where": {"where": "x + y < 1.1"}}
    for mesh, selectors in (
        (two_blocks(tessera.folder, dim), [{}, {}]),
        (box, [{"where": "x < 1"}, {"where": "x > 1"}]),
    ):
        problem["materials"] = {
            "left": {"conductivity": 1, **selectors[0]},
            "right": {"conductivity": 2, **selectors[1]},
        }
        summary = quietly(
            tessera, {**problem, "mesh": {**mesh, "elements": elements}}, "solver.tolerance=1e-11", ranks=2
        )
        assert summary["joints"]["paste"]["flux"] == approx(1 / (1.5 + 1 / conductance), rel=1e-5)
        assert summary["boundaries"]["hot"]["flux"] == approx(summary["joints"]["paste"]["flux"], rel=1e-5)


@pytest.mark.parametrize("elements", ["hexahedra", "tetrahedra"])
def test_no_heat_passes_the_rim_of_a_joint(tessera, elements):
    """Both blocks lie in an insulator, whose nodes they would otherwise share."""
    inside = "abs(y - 0.5) < 0.25 and z < 0.5"
    materials = {"left": {"where": f"x < 1 and {inside}"}, "right": {"where": f"x > 1 and {inside}"}}
    materials = {name: {**keys, "conductivity": 1} for name, keys in materials.items()} | {
        "default": {"conductivity": 1e-9}
    }
    mesh = {"box": {"cells": [4, 4, 2], "upper": [2, 1, 1]}, "elements": elements}
    joints = {"paste": {"between": ["left", "right"], "conductance": 0.01}}
    summary = tessera.solve({"mesh": mesh, "materials": materials, "joints": joints, "boundaries": ENDS}, ranks=3)
    assert summary["boundaries"]["hot"]["flux"] == approx(0.25 / 102, rel=1e-4)
    assert summary["joints"]["paste"]["area"] == approx(0.25)


def test_two_blocks_share_their_heat_in_time_and_across_a_restart(tessera):
    problem = {
        "mesh": two_blocks(tessera.folder, 2),
        "materials": {"default": {"conductivity": "1e4*(1 + T)", "capacity": 1}},
        "joints": {"default": {"conductance": 0.5}},
        "time": {"end": 0.5, "step": 0.02, "initial": "x < 1"},
    }
    tessera.solve(problem, ranks=2)
    summary = tessera.solve(problem, "time.end=1", petsc=["--restart"], ranks=3)
    assert summary["integral"] == approx(1, rel=1e-6)
    assert summary["joints"]["default"]["flux"] == approx(0.5 / math.e, rel=2e-3)
    assert float(tessera.history()[25]["joints.default.flux"]) == approx(0.5 / math.e**0.5, rel=0.03)


def test_an_insulated_assembly_floats_as_one(tessera):
    boundaries = {"in": {"where": "x < 1e-6", "flux": 1}, "out": {"where": "x > 2 - 1e-6", "flux": -1}}
    summary = tessera.solve({"mesh": two_blocks(tessera.folder, 3), "joints": JOINT, "boundaries": boundaries})
    assert (summary["max"]["value"], summary["min"]["value"]) == (approx(1), approx(-1))


def test_the_default_boundary_leaves_the_joint_and_a_rim_inside_a_face_is_told(tessera):
    problem = {
        "joints": JOINT,
        "boundaries": {"default": {"flux": 1}, "cold": ENDS["cold"]},
        "materials": {"default": {"conductivity": 1}},
    }
    assert quietly(tessera, {**problem, "mesh": two_blocks(tessera.folder, 2)})["boundaries"]["default"][
        "area"
    ] == approx(5)
    parts = {"left": block((2, 2), (0, 0), (1, 1)), "right": block((2, 2), (1, 0), (2, 0.4))}
    (tessera.folder / "part.msh").write_text(assembled(**parts).text())
    warnings = tessera.attempt({**problem, "mesh": {"file": "part.msh"}}).warnings
    assert "acts on an area of 5.5, where the joints leave 5.6 free" in warnings["joint_rim"]


@pytest.mark.parametrize("plane", ["axisymmetric", "strain"])
def test_heat_passes_a_conductance_and_stress_a_bond(tessera, plane):
    """Without the conductance, the mesh would not be cut. The heat is uniform, so both give the same stress."""
    steel = {"youngs_modulus": "200 - T", "poisson_ratio": 0.3, "thermal_expansion": 1e-3, "conductivity": 1}
    problem = {
        "equation": "thermoelasticity",
        "plane": plane,
        "degree": 4,
        "reference_temperature": 0,
        "mesh": {"box": {"cells": [4, 4], "lower": [0, 0], "upper": [2, 1]}},
        "materials": {"default": steel, "core": {"where": "x < 1", "thermal_expansion": 3e-3}},
        "boundaries": {"xmax": {"value": 100}, "xmin": {"displacement": [0, "free"]}}
        | {side: {"displacement": ["free", 0]} for side in ("ymin", "ymax")},
        "output": {"probes": {"rim": [2, 0.5], "core": [0.9, 0.3]}},
    }
    whole = tessera.solve(problem)["structural"]
    cut = tessera.solve(problem, "joints={fit: {between: [core, default], conductance: 5}}", ranks=2)["structural"]
    for key in ("value", "von_mises"):
        assert [probe[key] for probe in cut["probes"].values()] == [
            approx(probe[key], rel=1e-4, abs=1e-7) for probe in whole["probes"].values()
        ]
    assert plane == "strain" or cut["joints"]["fit"]["force"][0] > 0


@pytest.mark.parametrize("middle", [0.001, 0.01])
@pytest.mark.parametrize("gap", ["null", 0.1])
def test_thin_layers_are_joined_only_to_their_neighbors(tessera, middle, gap):
    levels = [0, 0.002, 0.002 + middle, 0.004 + middle]
    parts = {f"layer{k}": block((3 + k, 1), (0, levels[k]), (1, levels[k + 1])) for k in range(3)}
    (tessera.folder / "part.msh").write_text(assembled(**parts).text())
    boundaries = {"hot": {"where": "y < 1e-6", "value": 1}, "cold": {"where": f"y > {levels[3] - 1e-6}", "value": 0}}
    problem = {"mesh": {"file": "part.msh"}, "materials": {"default": {"conductivity": 1}}, "boundaries": boundaries}
    summary = quietly(
        tessera, problem, f"joints.default={{conductance: 100, gap: {gap}}}".replace(", gap: null", ""), ranks=2
    )
    assert summary["joints"]["default"]["area"] == approx(2)
    assert summary["boundaries"]["hot"]["flux"] == approx(1 / (levels[3] + 0.02))


@pytest.mark.parametrize("side", [-1, 1])
def test_a_heater_on_one_side_of_a_joint(tessera, side):
    heater = {"where": f"abs(x - 1.0005 - {side}*0.0005) < 1e-6", "flux": 1}
    boundaries = {"heater": heater, "ends": {"where": "abs(x - 1) > 0.999999", "value": 0}}
    problem = {"mesh": two_blocks(tessera.folder, 2, gap=0.001), "boundaries": boundaries}
    assert tessera.solve(problem, "joints.default={conductance: 1}")["max"]["value"] == approx(2 / 3)


@pytest.mark.parametrize(("right", "flux"), [("1 + T", 0.75), ("1.5", 1.5 * (math.sqrt(9.25) - 2.5))])
def test_a_bond_between_conductivities_that_depend_on_the_temperature(tessera, right, flux):
    materials = {"left": {"conductivity": "1 + T"}, "right": {"conductivity": right}}
    problem = {
        "mesh": two_blocks(tessera.folder, 2, depth=4),
        "materials": materials,
        "joints": JOINT,
        "boundaries": ENDS,
    }
    assert tessera.solve(problem)["joints"]["weld"]["flux"] == approx(flux, rel=5e-4)


def test_check_lists_the_parts_that_touch(tessera):
    tessera.write({"mesh": two_blocks(tessera.folder, 3), "boundaries": ENDS})
    assert (
        "body 1 (left) touches body 2 (right): area 1, largest gap 0, not joined"
        in tessera.run("check", "case.yaml").out
    )
    tessera.write(
        {"mesh": two_blocks(tessera.folder, 3, gap=0.002), "boundaries": {"hot": ENDS["hot"]}, "joints": JOINT}
    )
    report = json.loads(tessera.run("check", "case.yaml", "--json", ranks=2).out)
    assert report["joints"] == {"weld": {"area": approx(1), "gap": approx(0.002)}}
    assert [(entry["parts"], entry["joint"]) for entry in report["touching"]] == [
        (["body 1 (left)", "body 2 (right)"], "weld")
    ]


def test_what_a_joint_leaves_open_is_told(tessera):
    parts = {
        "left": block((2, 2), (0, 0), (1, 1)),
        "right": block((2, 4), (1, 0), (2, 1), lambda x, y, z: (x + 0.04 * y * (2 - x), y, z)),
        "lid": block((3, 1), (0, 1), (1, 1.2)),
    }
    (tessera.folder / "part.msh").write_text(assembled(**parts).text())
    warnings = tessera.attempt({"mesh": {"file": "part.msh"}, "joints": JOINT, "boundaries": ENDS}, ranks=2).warnings
    assert "joins an area of 0.25, and leaves open 0.75" in warnings["joint_gap"]
    assert "an area of 1 touch without a joint" in warnings["loose_contact"]


@pytest.mark.parametrize(
    ("gap", "setting", "words"),
    [
        (0.02, "degree=1", "finds no faces that touch, but some that are up to 0.02 apart"),
        (0.5, "degree=1", "joints.weld finds no faces"),
        (0, "joints.weld.between=[left, rihgt]", 'no boundary group "rihgt"'),
        (0, "joints.weld.between=[left]", "joints.weld.between"),
        (0, "joints.again={between: [right, left]}", "both join the faces"),
        (0, "joints.default={}", "no other parts touch"),
        (0, "joints.default={between: [left, right]}", "cannot have between"),
        (0, "joints.weld.conductance=0", "joints.weld.conductance"),
        (0, "joints.weld.gap=-1", "joints.weld.gap"),
        (0, "boundaries.heater={where: abs(x - 1) < 1e-6, flux: 1}", "put it on one side only"),
    ],
)
def test_bad_joints_are_named(tessera, gap, setting, words):
    problem = {"mesh": two_blocks(tessera.folder, 2, gap=gap), "joints": JOINT, "boundaries": {"hot": ENDS["hot"]}}
    assert words in refusal(tessera, problem, setting)


def test_solids_and_boxes_refuse_what_they_cannot_join(tessera):
    problem = solid(2, mesh=two_blocks(tessera.folder, 2), joints=JOINT)
    problem["boundaries"] = {"base": {"where": "x < 1e-6", "displacement": [0, "free"]}}
    assert "the body can still slide" in refusal(tessera, problem)
    assert "a solid's joints are bonds" in refusal(tessera, problem, "joints.weld.conductance=1")
    materials = {"left": {"where": "x < 0.25"}, "right": {"where": "x > 0.25"}}
    problem = {"mesh": {"box": {"cells": [2, 2]}, "refine": 1}, "materials": materials, "joints": JOINT}
    assert "ends inside the cell" in refusal(tessera, problem)
    heater = "boundaries.heater={where: abs(x - 0.25) < 1e-6, flux: 1}"
    assert "where it is cut for a joint" in refusal(tessera, problem, "mesh.box.cells=[4, 2]", heater)


@pytest.mark.parametrize(
    ("name", "joint", "key", "passed"),
    [("frame", "arm_weld", "moment", [16000, -72000, 0]), ("package", "paste", "flux", 2)],
)
def test_the_examples_pass_their_loads(tessera, name, joint, key, passed):
    settings = [f"solver.device={tessera.device}", "degree=2", "output.field=false", "output.directory=case.out"]
    summary = tessera.run("solve", tessera.configs / f"{name}.yaml", *(f"--set={s}" for s in settings)).summary
    assert summary.get("thermal", summary)["joints"][joint][key] == approx(passed, abs=0.01)
