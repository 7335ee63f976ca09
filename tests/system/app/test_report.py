"""The data in report.html. test_browser.py looks at the page itself."""

import array
import base64
import json
import math
import re

import pytest
from pytest import approx

LINEAR = "1 + x + 2*y + 3*z"
BOX = {
    "mesh": {"box": {"cells": [2, 3, 2], "upper": [1, 2, 3]}},
    "materials": {"default": {}, "top": {"where": "z > 1.5"}},
    "boundaries": {"default": {"value": LINEAR}, "side": {"groups": "xmax"}},
}


def report(tessera, *arguments):
    result = tessera.run("report", *arguments or ["case.out"])
    assert result.status == 0, result.err
    page = (tessera.results / "report.html").read_text()
    return json.loads(re.search(r'<script id="data"[^>]*>([^<]*)</script>', page)[1])


class View:
    def __init__(self, view):
        numbers, width = array.array("f", base64.b64decode(view["rows"])), view["width"]
        rows = [numbers[first : first + width] for first in range(0, len(numbers), width)]
        self.points = [[x + origin for x, origin in zip(row, view["origin"], strict=False)] for row in rows]
        self.values = [row[4:] for row in rows]
        labels = [f"{kind}:{name}" for kind in ("groups", "boundaries") for name in view["names"][kind]]
        patches = [
            ["all", view["names"]["materials"][patch["material"]], *(labels[label] for label in patch["labels"])]
            for patch in view["patches"]
        ]
        self.names = [patches[int(row[3])] for row in rows]
        corners, end = array.array("i", base64.b64decode(view["corners"])), 3 * view["triangles"]
        self.triangles = [corners[first : first + 3] for first in range(0, end, 3)]
        self.segments = [corners[first : first + 2] for first in range(end, len(corners), 2)]

    def size(self, name, shapes=None):
        """The area of the triangles that go by a name, or the length of such segments."""
        total = 0
        for shape in self.triangles if shapes is None else shapes:
            sides = [math.dist(self.points[shape[k - 1]], self.points[shape[k]]) for k in range(len(shape))]
            half = sum(sides) / 2
            size = half if len(shape) == 2 else math.sqrt(abs(half * math.prod(half - side for side in sides)))
            total += size * (name in self.names[shape[0]])
        return total

    def assert_linear(self, tolerance=1e-5):
        errors = [abs(u - (1 + x + 2 * y + 3 * z)) for (x, y, z), (u, *_) in zip(self.points, self.values, strict=True)]
        assert max(errors) < tolerance


@pytest.mark.quick
@pytest.mark.parametrize(
    ("settings", "ranks"),
    [
        (["output.field=surface", "mesh.elements=tetrahedra", "degree=3"], 2),
        (["output.field=surface", "degree=4"], 1),
        (["mesh.transform=[-x, y, z]", "mesh.elements=tetrahedra"], 1),
        (["mesh.transform=[-x, y, z]", "output.field=compact"], 1),
        (["mesh.refine_where={where: x + y + z < 1}", "degree=3"], 3),
        (["mesh.elements=tetrahedra", "degree=4"], 3),
    ],
)
def test_the_view_has_the_boundary_with_its_values_and_names(tessera, settings, ranks):
    tessera.solve(BOX, *settings, ranks=ranks)
    view = View(*report(tessera)["run"]["views"])
    view.assert_linear()
    areas = {"all": 22, "top": 11, "groups:ymin": 3, "boundaries:side": 6, "boundaries:default": 22}
    assert {name: view.size(name) for name in areas} == approx(areas, rel=1e-5)
    assert {
        abs(round(x, 5)) for (x, _, _), names in zip(view.points, view.names, strict=True) if "groups:xmax" in names
    } == {1}


@pytest.mark.parametrize(("field", "area"), [("full", 2), ("surface", 0)])
def test_a_plane_view_has_the_cells_and_their_outline(tessera, field, area):
    tessera.solve(
        BOX, "mesh.box={cells: [2, 3], upper: [1, 2]}", "materials.top=null", f"output.field={field}", ranks=2
    )
    view = View(*report(tessera)["run"]["views"])
    view.assert_linear()
    assert (view.size("all"), view.size("boundaries:side", view.segments)) == approx((area, 2))


@pytest.mark.unsanitized
def test_a_large_surface_is_simplified_and_its_two_sides_stay_apart(tessera):
    sheet = {
        "degree": 1,
        "mesh": {"box": {"cells": [400, 400, 1], "upper": [1, 1, 0.001]}},
        "boundaries": {"zmin": {"value": 0}, "zmax": {"value": "1 + x"}},
    }
    tessera.solve(sheet, "solver.preconditioner=none")
    (stored,) = report(tessera)["run"]["views"]
    view = View(stored)
    assert stored["simplified"]
    assert (tessera.results / "report.html").stat().st_size < 16e6
    assert (view.size("boundaries:zmin"), view.size("boundaries:zmax")) == approx((1, 1), rel=0.01)
    for (x, _, _), (u, *_), names in zip(view.points, view.values, view.names, strict=True):
        assert "groups:zmin" not in names or u == 0
        assert "groups:zmax" not in names or u == approx(1 + x, abs=0.01)


def test_a_problem_file_shows_its_geometry_before_any_solve(tessera):
    tessera.write({**BOX, "cases": {"first": {"boundaries.lid": {"near": [0.5, 1, 3], "flux": 1}}}})
    run = report(tessera, "case.yaml", "--set", "mesh.refine=9", "--set", "materials.top=null")["run"]
    view = View(*run["views"])
    assert (view.size("boundaries:lid"), view.size("boundaries:default")) == approx((2, 20))
    assert "summary" not in run


def test_a_long_history_keeps_its_spike(tessera):
    tessera.solve(BOX, "time={end: 3, step: 0.1}", "output.every=1")
    history = tessera.results / "history.csv"
    heading, row = history.read_text().splitlines()[:2]
    cells, column = row.split(","), heading.split(",").index("max.value")
    lines = [",".join([str(k), *cells[1:column], str(99 * (k == 7777)), *cells[column + 1 :]]) for k in range(20000)]
    history.write_text("\r\n".join([heading, *lines, ""]))
    run = report(tessera)["run"]
    (curve,) = (curve for curve in run["history"]["curves"] if curve["name"] == "max.value")
    assert len(curve["x"]) <= 2002
    assert (curve["x"][curve["y"].index(99)], curve["x"][-1]) == (7777, 19999)
    times = [view["time"] for view in run["views"]]
    assert (len(times), times[0], times[-1], sorted(set(times))) == (12, 0, 3, times)


@pytest.mark.parametrize(
    ("setting", "note"),
    [("output.field=false", "output.field is false"), ("solver.max_iterations=1", "did not come to its end")],
)
def test_an_earlier_runs_field_and_report_are_not_passed_off(tessera, setting, note):
    tessera.solve(BOX)
    report(tessera)
    tessera.attempt(BOX, setting, "boundaries.default.value=sin(9*x*y)", "solver.preconditioner=none")
    assert not (tessera.results / "report.html").exists()
    run = report(tessera)["run"]
    assert run["views"] == []
    assert note in run["notes"][0]


@pytest.mark.parametrize("share", [0, 0.01, 0.5, 0.97])
def test_a_damaged_field_costs_only_the_view(tessera, share):
    tessera.solve(BOX)
    field = tessera.results / "solution.vtu"
    field.write_bytes(field.read_bytes()[: int(share * field.stat().st_size)])
    run = report(tessera)["run"]
    assert (run["views"], run["summary"]["max"]["value"]) == ([], approx(15))
    assert "solution.vtu is not shown" in run["notes"][0]


def test_mistakes(tessera):
    def refusal(*arguments):
        result = tessera.run("report", *arguments, ranks=2)
        assert result.status == 2
        (line,) = result.messages
        return line

    assert "No such file" in refusal("case.out")
    assert "has no summary.json" in refusal(".")
    tessera.solve(BOX)
    assert "--set is for a problem file" in refusal("case.out", "--set", "degree=1")
    (tessera.results / "report.html").write_text("<p>Mine</p>")
    assert "would overwrite a report.html" in refusal("case.out")
    tessera.solve(BOX)
    assert (tessera.results / "report.html").read_text() == "<p>Mine</p>"
