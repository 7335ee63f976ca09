"""mesh.cad: from a CAD file to a kept mesh with named solids and faces."""

import json
import math
import shutil

import pytest
from cad import OPEN_CASCADE, PLATE, export, iges_box
from pytest import approx

PLATE_VOLUME = 40 * 20 * 10 - math.pi * 9 * 10
TWO_BLOCKS = OPEN_CASCADE + "Box(1) = {0, 0, 0, 2, 1, 1}; Box(2) = {2, 0, 0, 1, 1, 1};\n"
ENDS = {"hot": {"near": [0, 0.5, 0.5], "value": 1}, "cold": {"near": [3, 0.5, 0.5], "value": 0}}


def on(name, size=10, **keys):
    return {"mesh": {"cad": name, "size": size}, "boundaries": {"default": {"value": 0}}, **keys}


def check(tessera, problem, *settings, ranks=1):
    tessera.write(problem)
    result = tessera.run("check", "case.yaml", "--json", *(f"--set={s}" for s in settings), ranks=ranks)
    assert result.status == 0, result.err
    return json.loads(result.out)


def meshes(tessera):
    return sorted((tessera.results / "mesh").glob("*.msh"))


@pytest.mark.quick
@pytest.mark.parametrize(("name", "ranks"), [("plate.brep", 1), ("export.geo", 1), ("plate.step", 3)])
def test_the_cells_are_curved_and_the_hole_is_resolved(tessera, name, ranks):
    export(tessera.folder, PLATE, "plate.brep" if name.endswith("geo") else name)
    summary = tessera.solve(on(name, boundaries={"hole": {"near": [30, 10, 5], "value": 0}}), ranks=ranks)
    assert summary["volume"] == approx(PLATE_VOLUME, rel=2e-5)
    assert summary["boundaries"]["hole"]["area"] == approx(2 * math.pi * 3 * 10, rel=1e-3)


def test_check_lists_each_solid_and_face(tessera):
    path = export(tessera.folder, PLATE, "plate.step")
    path.write_text(path.read_text().replace("Open CASCADE STEP translator 7.6 1", "Lever arm"))
    cad = check(tessera, {"mesh": {"cad": "plate.step"}, "materials": {"lever arm": {}}})["cad"]
    assert cad["unit"] == "millimeters"
    (solid,) = cad["solids"]
    assert (solid["name"], solid["groups"], solid["volume"]) == ("solid_1", ["Lever arm"], approx(PLATE_VOLUME))
    assert [face["name"] for face in cad["faces"]] == [f"face_{k}" for k in range(1, 8)]
    (hole,) = (face for face in cad["faces"] if face["kind"] == "cylinder")
    assert (hole["area"], hole["center"]) == (approx(60 * math.pi), [30, 10, 5])
    text = tessera.run("check", "case.yaml").out
    assert "1 solid and 7 faces, in millimeters" in text
    assert f"{hole['name']:9} cylinder         area   188.5       center (30, 10, 5), radius 3" in text
    assert tessera.solve(on("plate.step", boundaries={hole["name"]: {"value": 0}}))["boundaries"][hole["name"]][
        "area"
    ] == approx(hole["area"], rel=1e-3)


INCH = (
    "( CONVERSION_BASED_UNIT('inch',#9001) LENGTH_UNIT() NAMED_UNIT(#9002) );\n"
    "#9001 = LENGTH_MEASURE_WITH_UNIT(LENGTH_MEASURE(25.4),#9003);\n"
    "#9002 = DIMENSIONAL_EXPONENTS(1.,0.,0.,0.,0.,0.,0.);\n"
    "#9003 = ( LENGTH_UNIT() NAMED_UNIT(*) SI_UNIT(.MILLI.,.METRE.) );"
)


@pytest.mark.parametrize(
    ("unit", "definition"), [("meters", "( LENGTH_UNIT() NAMED_UNIT(*) SI_UNIT($,.METRE.) );"), ("inches", INCH)]
)
def test_a_step_file_keeps_its_own_unit(tessera, unit, definition):
    path = export(tessera.folder, PLATE, "plate.step")
    path.write_text(path.read_text().replace("( LENGTH_UNIT() NAMED_UNIT(*) SI_UNIT(.MILLI.,.METRE.) );", definition))
    report = check(tessera, on("plate.step"))
    assert (report["cad"]["unit"], report["cad"]["size"]) == (unit, approx(10))
    assert report["cad"]["solids"][0]["volume"] == approx(PLATE_VOLUME)
    assert report["file"]["upper"] == approx([40, 20, 10])


@pytest.mark.parametrize(("flag", "name", "unit"), [(2, "MM", "millimeters"), (1, "INCH", "inches")])
def test_the_faces_of_an_iges_file_are_sewn_into_a_solid(tessera, flag, name, unit):
    (tessera.folder / "BOX.IGS").write_text(iges_box((3, 2, 1), flag, name), newline="\r\n")
    assert check(tessera, on("BOX.IGS"))["cad"]["unit"] == unit
    assert tessera.solve(on("BOX.IGS"))["volume"] == approx(6)


@pytest.mark.parametrize("name", ["blocks.step", "export.geo"])
def test_touching_solids_share_their_faces(tessera, name):
    export(tessera.folder, TWO_BLOCKS, "blocks.step")
    materials = {"solid_1": {"conductivity": 4}, "solid_2": {"conductivity": 2}}
    result = tessera.attempt(on(name, 0.7, materials=materials, boundaries=ENDS))
    assert result.summary["boundaries"]["hot"]["flux"] == approx(1 / (2 / 4 + 1 / 2))
    assert result.warnings == {}


def test_the_groups_of_a_script_outlast_the_joining(tessera):
    (tessera.folder / "tee.geo").write_text(
        OPEN_CASCADE + "Box(1) = {0, 0, 0, 3, 3, 1}; Box(2) = {1, 1, 1, 1, 1, 1};\n"
        'Physical Volume("post") = {2}; Physical Surface("face_1") = {12}; Physical Surface(7) = {5};\n'
    )
    boundaries = {"face_1": {"value": 1}, "7": {"value": 0}, "top": {"near": [0.5, 0.5, 1]}}
    summary = tessera.solve(on("tee.geo", 1, materials={"post": {}, "solid_1": {}}, boundaries=boundaries))
    assert summary["materials"]["post"]["volume"] == approx(1)
    assert {name: entry["area"] for name, entry in summary["boundaries"].items()} == approx(
        {"face_1": 1, "7": 9, "top": 8}
    )


def test_a_script_of_gmshs_own_kernel(tessera):
    (tessera.folder / "bar.geo").write_text(
        "Point(1) = {0, 0, 0}; Extrude {3, 0, 0} { Point{1}; } Extrude {0, 1, 0} { Curve{1}; }\n"
        "Extrude {0, 0, 1} { Surface{5}; }\n"
    )
    problem = on("bar.geo", 0.6, boundaries=ENDS)
    (solid,) = check(tessera, problem)["cad"]["solids"]
    assert (solid["volume"], solid["center"]) == (approx(3), [1.5, 0.5, 0.5])
    assert tessera.solve(problem)["boundaries"]["hot"]["flux"] == approx(1 / 3)


def test_overlaps_and_loose_faces_get_warnings(tessera):
    (tessera.folder / "a.geo").write_text(TWO_BLOCKS.replace("{2, 0", "{1.5, 0") + "Rectangle(99) = {0, 0, 5, 1, 1};")
    result = tessera.attempt(on("a.geo", 1))
    assert result.summary["volume"] == approx(2.5)
    assert "overlap by a volume of 0.5" in result.warnings["mesh_overlap"]
    assert "1 face is part of no solid" in result.warnings["left_out_elements"]


@pytest.mark.parametrize("gap", [0.0001, 0.05])
def test_a_gap_between_solids_gets_a_warning(tessera, gap):
    (tessera.folder / "a.geo").write_text(TWO_BLOCKS.replace("{2, 0", f"{{{2 + gap}, 0"))
    assert "a.geo: its solids form 2 separate bodies" in tessera.attempt(on("a.geo", 1)).warnings["loose_contact"]


def test_advice_fits_a_cad_file(tessera):
    (tessera.folder / "a.geo").write_text(TWO_BLOCKS)
    problem = on("a.geo", 1, degree=4, materials={"default": {"source": "sin(20*x)"}})
    warnings = tessera.attempt(problem, "mesh.size_at={groups: face_1, size: 2}").warnings
    assert warnings["coarse_mesh"].endswith("; lower mesh.size, or refine there with adapt\n")
    assert "size_at has no effect on face_1" in warnings["idle_setting"]
    assert "tessera init writes a problem file" in tessera.run("solve", "a.geo").err


def test_sizes(tessera):
    export(tessera.folder, TWO_BLOCKS, "blocks.step")
    problem = on("blocks.step", 0.5)

    def faces(*settings):
        return {group["name"]: group["size"] for group in check(tessera, problem, *settings)["groups"]}

    usual, finer = faces(), faces("mesh.size=0.25")
    local = faces("mesh.size_at=[{groups: [FACE_1], size: 0.1}]")
    assert finer["solid_1"] > 3 * usual["solid_1"]
    assert local["face_1"] == approx(2.3 / 0.1**2, rel=0.2)
    assert local["solid_2"] < 2 * usual["solid_2"]
    assert faces("mesh.size_at={groups: solid_2, size: 0.15}")["solid_2"] > 1000


def test_the_mesh_is_kept_until_something_that_made_it_changes(tessera):
    (tessera.folder / "part.geo").write_text('Include "sizes.geo";\n' + OPEN_CASCADE + "Box(1) = {0, 0, 0, a, 1, 1};\n")
    (tessera.folder / "sizes.geo").write_text("a = 2;\n")

    def is_meshed(*settings, volume=2):
        result = tessera.attempt(on("part.geo", 1), *settings)
        assert result.summary["volume"] == approx(volume)
        return "Meshed" in result.out

    assert is_meshed()
    assert not is_meshed("degree=1", "mesh.refine=1", "mesh.size=2/2")
    assert is_meshed("mesh.size=0.9")
    (tessera.folder / "sizes.geo").write_bytes(b"a = 2;\r\n")
    assert not is_meshed()
    (tessera.folder / "sizes.geo").write_text("a = 3;\n")
    assert is_meshed(volume=3)
    assert len(meshes(tessera)) == 3


@pytest.mark.unsanitized
def test_a_machine_without_gmsh_solves_what_check_has_prepared(tessera):
    export(tessera.folder, PLATE, "plate.step")
    problem = on("plate.step", sweep={"mesh.size": [10, 8]})
    assert len(check(tessera, problem, ranks=2)["cases"]) == 2
    tessera.program = shutil.copy(tessera.program, tessera.folder / "alone")
    assert tessera.attempt(problem, ranks=2).status == 0
    result = tessera.attempt(on("plate.step", 7))
    assert result.status == 2
    assert "this build has no Gmsh" in result.err


def test_a_run_in_time_restarts_on_its_kept_mesh(tessera):
    export(tessera.folder, TWO_BLOCKS, "blocks.step")
    problem = on("blocks.step", 1, boundaries=ENDS, time={"end": 0.4, "step": 0.1, "initial": 0})
    whole = tessera.solve(problem)["integral"]
    tessera.solve(problem, "time.end=0.2")
    assert tessera.solve(problem, petsc=["--restart"], ranks=2)["integral"] == approx(whole, rel=1e-7)


def broken_step(text):
    return text.replace("= CLOSED_SHELL(", "= NO_SUCH_THING(")


BAD_FILES = [
    ("a.step", lambda text: text[: len(text) // 2], "it is cut short"),
    ("a.step", lambda text: "solid stl", "it is no STEP file"),
    ("a.step", lambda text: "", "it is empty"),
    ("a.step", broken_step, '"a.step" '),
    ("a.brep", lambda text: text, '"a.brep" '),
    ("a.iges", lambda text: iges_box((1, 1, 1), 2, "MM")[:-200], "it is cut short"),
    ("a.stl", lambda text: text, "its name must end in .step"),
    ("a.geo", lambda text: "Box(1) = {0, 0;", "cannot be read; Gmsh says: "),
    ("a.geo", lambda text: TWO_BLOCKS.rstrip(), "end that line with a line break"),
    ("a.geo", lambda text: TWO_BLOCKS + "Exit;", "Gmsh ended before it had finished"),
    ("a.geo", lambda text: OPEN_CASCADE + "Rectangle(1) = {0, 0, 0, 1, 1};", "has no solid, only faces"),
    (
        "a.geo",
        lambda text: "Point(1) = {0, 0, 0}; Extrude {1, 0, 0} { Point{1}; } Extrude {0, 1, 0} { Curve{1}; }\n"
        "Surface Loop(1) = {5}; Volume(1) = {1};\n",
        "cannot be meshed",
    ),
]


@pytest.mark.parametrize(("name", "spoil", "message"), BAD_FILES)
def test_a_bad_file_is_refused_and_leaves_nothing(tessera, name, spoil, message):
    (tessera.folder / name).write_text(spoil((tessera.configs / "bracket.step").read_text()))
    result = tessera.attempt(on(name), ranks=2)
    assert result.status == 2
    (line,) = result.messages
    assert "case.yaml:1: mesh.cad: " in line
    assert message in line
    assert not tessera.results.exists()


@pytest.mark.parametrize(
    ("setting", "message"),
    [
        ("mesh.size=1e-3", "mesh.size would make about"),
        ("mesh.size_at={groups: face_1, size: 1e-5}", "mesh.size_at would make about"),
        ("mesh.size_at={groups: face_99, size: 1}", 'names the group "face_99"'),
        ("mesh.size_at={groups: face_1}", 'needs the key "size"'),
        ("mesh.size=0", "must be positive"),
        ("mesh.cad=absent.step", "No such file"),
        ("mesh.file=a.msh", "cannot have both cad and file"),
        ("mesh={file: a.msh, size: 1}", "is for mesh.cad"),
        ("mesh={file: a.geo}", "names a CAD file; write mesh.cad"),
    ],
)
def test_bad_settings_are_refused_before_meshing(tessera, setting, message):
    (tessera.folder / "a.geo").write_text(TWO_BLOCKS)
    result = tessera.attempt(on("a.geo"), setting, timeout=30)
    assert result.status == 2
    assert message in result.err
    assert not tessera.results.exists()
