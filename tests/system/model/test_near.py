"""near selects the whole face that is closest to a point."""

import math
import subprocess

import pytest
from cad import OPEN_CASCADE, PLATE
from pytest import approx
from tools import require_programs

CUBE = {"box": {"cells": [4, 4, 4], "upper": [1, 2, 3]}}
L_SHAPE = {"box": {"cells": [2, 2], "remove": "x > 0.5 and y > 0.5"}, "refine": 1}
QUARTER = {"box": {"cells": [2, 4]}, "transform": ["(1 + x) * cos(pi/2*y)", "(1 + x) * sin(pi/2*y)"]}
ROOF = {"box": {"cells": [2, 2], "lower": [-1, 0]}, "transform": ["x", "y * (2 - abs(x))"]}


def area_near(tessera, mesh, near, ranks=1):
    problem = {"degree": 3, "mesh": mesh, "boundaries": {"found": {"near": near, "value": 0}}}
    return tessera.solve(problem, "output.field=false", ranks=ranks)["boundaries"]["found"]["area"]


@pytest.mark.quick
@pytest.mark.parametrize(
    ("mesh", "near", "area", "ranks"),
    [
        (CUBE, [0.1, 1, 1], 6, 1),
        ({**CUBE, "scale": 0.1, "elements": "tetrahedra"}, [[0.05, 0.1, 0.4], [0.05, -0.01, 0.1]], 0.05, 3),
        (CUBE, [[0, 0, 1], [-1, 1, 1], [0.5, 0, 1]], 9, 1),
        (L_SHAPE, [0.55, 0.9], 0.5, 1),
        (QUARTER, [0.1, 0.1], math.pi / 2, 1),
        (ROOF, [0.5, 1.6], math.sqrt(2), 1),
        ({**CUBE, "refine_where": {"where": "x < 0.1", "levels": 2}}, [0.5, 1, -1], 2, 2),
    ],
)
def test_a_face_of_a_box_ends_at_its_creases(tessera, mesh, near, area, ranks):
    assert area_near(tessera, mesh, near, ranks) == approx(area, rel=1e-5)


@pytest.mark.parametrize(("order", "elements"), [(1, "tetrahedra"), (2, "hexahedra"), (2, "tetrahedra")])
def test_a_hole_in_a_mesh_file_is_one_face(tessera, order, elements):
    require_programs("Gmsh", "gmsh")
    (tessera.folder / "plate.geo").write_text(PLATE + "Mesh.MeshSizeFromCurvature = 14; Mesh.MeshSizeMin = 1.3;")
    subprocess.run(["gmsh", "-3", "-order", str(order), "plate.geo"], cwd=tessera.folder, check=True)
    boundaries = {"hole": {"near": [30, 10, 5], "value": 0}, "top": {"near": [5, 5, 11], "flux": 1}}
    found = tessera.solve({"mesh": {"file": "plate.msh", "elements": elements}, "boundaries": boundaries})["boundaries"]
    assert found["hole"]["area"] == approx(60 * math.pi, rel=0.01)
    assert found["top"]["flux"] == approx(800 - 9 * math.pi, rel=0.002)


def test_a_cad_face_ends_where_a_fillet_begins(tessera):
    (tessera.folder / "a.geo").write_text(OPEN_CASCADE + "Box(1) = {0, 0, 0, 4, 4, 4}; Fillet{1}{2}{1}\n")
    assert area_near(tessera, {"cad": "a.geo", "size": 2}, [2, 2, 4]) == approx(12)


def test_a_hole_that_is_two_faces_is_not_halved_in_silence(tessera):
    (tessera.folder / "a.geo").write_text(
        OPEN_CASCADE
        + "Box(1) = {-4, -4, 0, 8, 4, 6}; Box(2) = {-4, 0, 0, 8, 4, 6}; Cylinder(3) = {0, 0, -1, 0, 0, 8, 1};\n"
        "BooleanDifference{ Volume{1, 2}; Delete; }{ Volume{3}; Delete; }"
    )
    mesh = {"cad": "a.geo", "size": 4}
    result = tessera.attempt({"mesh": mesh, "boundaries": {"bolt": {"near": [0, 0, 3], "value": 0}}})
    assert result.status == 2
    assert "(0, 0, 3) is as close to face_" in result.err
    assert area_near(tessera, mesh, [[0, 0.5, 3], [0.5, -0.5, 3], [-0.5, -0.5, 3], [0.5, 0.5, 3]]) == approx(
        12 * math.pi, rel=1e-3
    )


def test_a_point_in_other_units_gets_a_warning(tessera):
    result = tessera.attempt({"mesh": CUBE, "boundaries": {"lid": {"near": [0.5, 1, 3000], "value": 0}}})
    assert "the face from (0, 0, 3) to (1, 2, 3)" in result.out
    assert "check its units" in result.warnings["distant_point"]
    for point, is_doubted in [([0.0005, 0.001, 0.003], True), ([0, 0.001, 0.001], False), ([0.05, 0.1, 0.3], False)]:
        result = tessera.attempt({"mesh": CUBE, "boundaries": {"lid": {"near": point, "value": 0}}})
        assert ("distant_point" in result.warnings) == is_doubted


@pytest.mark.parametrize(
    ("entries", "message"),
    [
        ({"a": {"near": [0, 0, 1]}}, "(0, 0, 1) is as close to the face from"),
        ({"a": {"near": [0, 1]}}, "must be a list of 3 coordinates"),
        ({"a": {"near": []}}, "must be a list of 3 coordinates"),
        ({"a": {"near": [[0, 1, 1], 2]}}, "must be a list of 3 coordinates"),
        ({"a": {"near": [0, 1, 1], "groups": "xmin"}}, "cannot have both near and groups"),
        ({"default": {"near": [0, 1, 1]}}, "cannot have near"),
        ({"a": {"near": [0, 1, 1], "value": 0}, "xmin": {"value": 1}}, "both select the face"),
    ],
)
def test_mistakes(tessera, entries, message):
    result = tessera.attempt({"mesh": CUBE, "boundaries": entries}, ranks=2)
    assert result.status == 2
    (line,) = result.messages
    assert message in line
