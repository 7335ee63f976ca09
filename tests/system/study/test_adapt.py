"""Local refinement and adaptive runs."""

import csv
import json

import pytest
from field import interpolate, read_field
from pytest import approx

L_SHAPE = {
    "define": {"u": "(x^2 + y^2)^(1/3) * sin(2/3*(atan2(y - x, -x - y) + 3*pi/4))"},
    "mesh": {"box": {"cells": [2, 2], "lower": [-1, -1], "remove": "x > 0 and y > 0"}, "refine": 1},
    "boundaries": {"default": {"value": "u"}},
    "exact": "u",
    "adapt": {"cycles": 8},
    "solver": {"tolerance": 1e-12},
}


def history(tessera):
    with (tessera.results / "history.csv").open(newline="") as file:
        return [{name: float(text) for name, text in row.items()} for row in csv.DictReader(file)]


@pytest.mark.unsanitized
def test_fichera_needs_a_tenth_of_the_uniform_dofs(tessera):
    problem = tessera.configs / "fichera.yaml"
    uniform = tessera.solve(
        problem, "adapt=null", "mesh.refine=4", "output.field=false", "solver.tolerance=1e-6", ranks=2
    )
    tessera.solve(problem, f"adapt.max_dofs={uniform['dofs'] / 10}", ranks=2)
    assert history(tessera)[-1]["h1_error"] < uniform["h1_error"] / 2


def test_cycles_are_the_same_on_any_ranks(tessera):
    runs = []
    for ranks in (1, 3, 5):
        tessera.solve(L_SHAPE, ranks=ranks)
        runs.append(
            [row[key] for row in history(tessera) for key in ("dofs", "hanging_cells", "error_estimate", "h1_error")]
        )
    assert runs[1] == approx(runs[0], rel=1e-6)
    assert runs[2] == approx(runs[0], rel=1e-6)


@pytest.mark.quick
def test_history_and_field(tessera):
    name = 'tip, "a"'
    result = tessera.attempt({**L_SHAPE, "output": {"probes": {name: [-0.5, 0.25]}}}, ranks=2)
    rows, summary = history(tessera), result.summary
    assert [row["cycle"] for row in rows] == list(range(1, 9))
    assert sum(line.split()[0].isdigit() for line in result.out.splitlines() if "ranks" not in line) == 8
    assert rows[-1][f"probes.{name}.value"] == summary["probes"][name]["value"]
    assert rows[-1]["max.at.y"] == summary["max"]["at"][1]
    assert rows[-1]["h1_error"] < rows[0]["h1_error"] / 10
    assert all(1 < row["error_estimate"] / row["h1_error"] < 5 for row in rows)
    data = read_field(tessera.results / "solution.vtu").GetCellData()
    errors = [data.GetArray("error").GetValue(cell) for cell in range(summary["cells"])]
    assert sum(error**2 for error in errors) == approx(summary["error_estimate"] ** 2)
    assert (data.GetArray("level").GetRange(), data.GetArray("rank").GetRange()) == ((1, 8), (0, 1))
    tessera.solve(L_SHAPE, "adapt=null")
    assert not (tessera.results / "history.csv").exists()


def test_the_last_solution_is_the_next_guess(tessera):
    tessera.solve(L_SHAPE, "define.u=x*y", "adapt.cycles=3", "solver.tolerance=1e-8", ranks=3)
    first, *later = (row["iterations"] for row in history(tessera))
    assert max(later) <= 2 < first


@pytest.mark.quick
def test_max_dofs_stops_before_it_is_passed(tessera):
    tessera.solve(L_SHAPE)
    dofs = [row["dofs"] for row in history(tessera)]
    assert tessera.solve(L_SHAPE, f"adapt={{max_dofs: {dofs[5] - 1}}}", ranks=2)["dofs"] == dofs[4]
    assert len(history(tessera)) == 5
    assert tessera.solve(L_SHAPE, "adapt.max_dofs=1")["dofs"] == dofs[0]


def test_the_deepest_cells_stay(tessera):
    summary = tessera.solve(L_SHAPE, "mesh.refine_where=[{where: x == 0 and y == 0, levels: 16}]", "degree=4", ranks=2)
    assert len(history(tessera)) == 8
    assert summary["h1_error"] < history(tessera)[0]["h1_error"]
    assert read_field(tessera.results / "solution.vtu").GetCellData().GetArray("level").GetRange()[1] == 18


def test_children_inherit_what_where_selected(tessera):
    problem = {
        "mesh": {"box": {"cells": [4, 4]}},
        "materials": {"default": {}, "disk": {"where": "x^2 + y^2 < 0.3", "conductivity": 20, "power": 1}},
        "boundaries": {"sink": {"where": "x == 1 and y > 0.55", "value": 0}},
        "adapt": {"cycles": 6},
    }
    tessera.solve(problem, ranks=2)
    for row in history(tessera):
        assert (row["materials.disk.volume"], row["boundaries.sink.area"], row["boundaries.sink.flux"]) == approx(
            (0.25, 0.5, -1)
        )


@pytest.mark.quick
def test_results_on_hanging_faces(tessera):
    summary = tessera.solve(
        """
        degree: 2
        define: {u: x*y + z^2}
        mesh: {box: {cells: [2, 2, 2]}, refine_where: [{where: x + y + z < 0.1, levels: 2}, {where: x + z > 1.9}]}
        materials: {default: {source: -2}}
        boundaries:
          xmin: {value: u}
          ymin: {convection: {coefficient: 2, ambient: u - x/2}}
          xmax: {flux: y}
          ymax: {flux: x}
          zmax: {flux: 2}
        output: {probes: {seam: [0.25, 0.1, 0.2]}}
        solver: {tolerance: 1e-14}
        """,
        ranks=3,
    )
    assert 0 < summary["hanging_cells"] < summary["cells"]
    assert summary["probes"]["seam"] == {
        "value": approx(0.065),
        "gradient": approx([0.1, 0.25, 0.4]),
        "material": "default",
    }
    assert [summary["boundaries"][name]["flux"] for name in ("xmin", "ymin", "xmax")] == approx([-0.5, -0.5, 0.5])
    assert (summary["boundaries"]["xmin"]["mean"], summary["integral"], summary["max"]["value"]) == approx(
        (1 / 3, 7 / 12, 2)
    )
    grid = read_field(tessera.results / "solution.vtu")
    for cell in range(summary["cells"]):
        (x, y, z), u = interpolate(grid, cell, [0.1, 0.8, 0.3], "u")
        assert u == approx(x * y + z**2, abs=1e-10)


@pytest.mark.unsanitized
def test_refined_runs_repeat_bitwise(tessera):
    fields = []
    for _ in range(2):
        tessera.solve(tessera.configs / "fichera.yaml", "adapt.cycles=6", "degree=3", ranks=2)
        fields.append((tessera.results / "solution.vtu").read_bytes())
    assert fields[0] == fields[1]


def test_data_that_fail_on_a_later_mesh(tessera):
    result = tessera.attempt(L_SHAPE, "materials.default.conductivity=x^2 + y^2 - 1e-4", ranks=2)
    assert result.status == 1
    assert len(result.messages) == 1
    assert "not positive at" in result.messages[0]
    assert f"in cycle {len(history(tessera)) + 1}" in result.messages[0]


def test_a_failed_run_keeps_the_earlier_results(tessera):
    tessera.solve(L_SHAPE, "adapt.cycles=2")
    files = [tessera.results / name for name in ("summary.json", "problem.yaml", "solution.vtu")]
    before = [path.read_bytes() for path in files]
    assert tessera.attempt(L_SHAPE, "materials.default.conductivity=x^2 + y^2 - 1e-4").status == 1
    assert [path.read_bytes() for path in files] == before


def test_a_probe_beside_the_mesh_outlasts_refinement(tessera):
    problem = {
        "mesh": {"box": {"cells": [2, 2]}},
        "boundaries": {"xmin": {"value": 1}, "ymin": {"value": 0}},
        "adapt": {"cycles": 10},
        "output": {"probes": {"near": [-0.004, 0.02]}},
    }
    assert tessera.solve(problem)["probes"]["near"]["value"] == approx(1)


@pytest.mark.parametrize(("levels", "tolerance"), [(3, 0), (17, 0.1)])
def test_check_counts_the_refined_cells(tessera, levels, tolerance):
    tessera.write(
        {"mesh": {"box": {"cells": [64, 1]}, "refine": 1, "refine_where": [{"where": "y == 0", "levels": levels}]}}
    )
    cells = json.loads(tessera.run("check", "case.yaml", "--json").out)["cells"]
    assert cells == approx(256 + 3 * 128 * (2**levels - 1), rel=tolerance)
