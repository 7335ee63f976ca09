"""What a run prints and writes."""

import fcntl
import json
import resource

import pytest
from field import interpolate, read_field

CUBIC = {
    "degree": 3,
    "define": {"u": "x^3 + 2*x*y^2 + y*z^3 + z"},
    "mesh": {"box": {"cells": [2, 3, 2]}},
    "materials": {"default": {"conductivity": 2, "source": "-2*(10*x + 6*y*z)"}, "top": {"where": "y > 0.7"}},
    "boundaries": {"default": {"value": "u"}},
    "solver": {"tolerance": 1e-14},
}


def contents(directory):
    return {path.name: path.read_bytes() for path in directory.iterdir()}


@pytest.mark.quick
@pytest.mark.parametrize(
    ("settings", "cells"),
    [
        ([], 12),
        (["degree=4", "mesh.transform=[1 - x + y/4, y, z]"], 12),
        (["mesh.box.cells=[3, 3]", "materials.default.source=-20*x"], 9),
    ],
    ids=["hexahedra", "mirrored", "quadrilaterals"],
)
def test_vtk_reads_the_field(tessera, settings, cells):
    tessera.solve(CUBIC, *settings, ranks=3)
    grid = read_field(tessera.results / "solution.vtu")
    assert grid.GetNumberOfCells() == cells
    for index in range(cells):
        for reference in ([0.13, 0.81, 0.42], [0.9, 0.95, 0.2], [0.05, 0.9, 0.7]):
            (x, y, z), u = interpolate(grid, index, reference, "u")
            assert u == pytest.approx(x**3 + 2 * x * y**2 + y * z**3 + z, abs=1e-10)
            assert interpolate(grid, index, reference, "heat_flux")[1] == pytest.approx(
                -2 * (3 * x**2 + 2 * y**2), abs=1e-9
            )
        assert grid.GetCellData().GetArray("material").GetValue(index) == (y > 2 / 3)
        assert grid.GetCell(index).GetPoints().GetPoint(1)[0] > grid.GetCell(index).GetPoints().GetPoint(0)[0]
    assert grid.GetCellData().GetArray("rank").GetRange() == (0, 2)
    assert grid.GetCellData().GetArray("level").GetRange() == (0, 0)


@pytest.mark.quick
def test_the_written_problem_repeats_the_run(tessera):
    name = 'a: "b" <&> \\ é, #1'
    first = tessera.solve({**CUBIC, "output": {"probes": {name: [0.1, 0.2, 0.3], "null": [0, 0, 0]}}}, "degree=2")
    written = (tessera.results / "problem.yaml").read_text()
    assert "preconditioner: auto" in written
    assert tessera.run("solve", "case.out/problem.yaml").status == 0
    again = json.loads((tessera.results / "summary.json").read_text())
    assert list(again["probes"]) == [name, "null"]
    for summary in (first, again):
        del summary["seconds"], summary["memory"]
    assert first == again


@pytest.mark.quick
def test_no_convergence_keeps_the_field(tessera):
    tessera.solve(CUBIC)
    field = (tessera.results / "solution.vtu").read_bytes()
    result = tessera.attempt(CUBIC, "solver.max_iterations=2", ranks=2)
    assert result.status == 3
    assert (result.summary["converged"], result.summary["iterations"]) == (False, 2)
    assert (tessera.results / "solution.vtu").read_bytes() == field


@pytest.mark.quick
def test_a_failed_run_leaves_earlier_results_whole(tessera):
    tessera.solve(CUBIC)
    before = contents(tessera.results)
    assert sorted(before) == ["problem.yaml", "solution.vtu", "summary.json"]
    assert tessera.attempt(CUBIC, "materials.default.conductivity=x - 0.5").status == 2
    limit = 20 * 2**20  # above what MPI itself needs
    full = tessera.attempt(
        CUBIC,
        "mesh.refine=3",
        "solver.tolerance=0.1",
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit)),
    )
    assert full.status == 1
    assert "cannot write" in full.err
    assert contents(tessera.results) == before


def test_a_live_run_locks_its_directory(tessera):
    tessera.results.mkdir()
    with (tessera.results / ".lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        refused = tessera.attempt(CUBIC)
    assert refused.status == 2
    assert "another run" in refused.err
    tessera.solve(CUBIC)


def test_a_users_own_problem_file_is_not_overwritten(tessera):
    (tessera.folder / "problem.yaml").write_text(json.dumps(CUBIC))
    assert tessera.run("solve", "problem.yaml", "--set", "output.directory=.").status == 2
    assert json.loads((tessera.folder / "problem.yaml").read_text()) == CUBIC


@pytest.mark.quick
def test_petsc_options(tessera):
    result = tessera.attempt(
        CUBIC, ranks=2, petsc=["-ksp_monitor", "-ksp_view", "-log_view", "-ksp_rtol", "1e-3", "-ksp_tpye", "cg"]
    )
    for expected in ("KSP Residual norm", "type: cg", "multigrid", "MatMult"):
        assert expected in result.out
    assert 1e-5 < result.summary["residual"] <= 1e-3
    assert result.messages == ["warning: the PETSc option -ksp_tpye was not used"]


def test_a_run_frees_its_memory(tessera):
    result = tessera.attempt(
        CUBIC, "output.probes={p: [0, 0, 0]}", "solver.preconditioner=chebyshev", petsc=["-malloc_dump"]
    )
    assert result.status == 0
    assert " bytes " not in result.out


@pytest.mark.quick
@pytest.mark.parametrize(("bp", "geometry"), [(1, "stored"), (3, "trilinear"), (5, "affine")])
def test_bench(tessera, bp, geometry):
    arguments = (
        f"bench --bp {bp} --degree 1,4 --dofs 5000 --geometry {geometry} --json --set solver.device={tessera.device}"
    )
    lines = [json.loads(line) for line in tessera.run(*arguments.split()).out.splitlines()]
    assert [(line["bp"], line["degree"], line["geometry"], line["device"]) for line in lines] == [
        (bp, p, geometry, tessera.device) for p in (1, 4)
    ]
    for line in lines:
        assert line["dofs"] == pytest.approx(5000, rel=0.1)
        assert min(line["apply_gdofs_per_s"], line["cg_gdofs_per_s"]) > 0


@pytest.mark.quick
def test_help_and_version(tessera):
    assert "tessera check" in tessera.run("--help").out
    version = tessera.run("--version").out
    assert all(name in version for name in ("tessera 0.", "PETSc", "MPI", "CUDA"))


def test_heat_flux_is_continuous_where_the_conductivity_jumps(tessera):
    tessera.solve(
        """
        mesh: {box: {cells: [4, 2]}}
        materials: {default: {conductivity: "if(x < 0.5, 1, 10)"}}
        boundaries: {xmin: {value: 0}, xmax: {value: 0.55}}
        """
    )
    flux = read_field(tessera.results / "solution.vtu").GetPointData().GetArray("heat_flux")
    assert flux.GetRange(0) == pytest.approx((-1, -1))


@pytest.mark.parametrize(
    ("setting", "status", "remark"),
    [
        ("materials.default.source=z", 0, "uses z, which is 0 in 2D"),
        ("boundaries.xmn=null", 0, 'there is no "xmn" to remove'),
        ("materials.default.reaction=-30", 3, "not positive definite"),
        ("solver.max_iterations=1", 3, "the limit is solver.max_iterations"),
    ],
)
def test_remarks_name_the_cause(tessera, setting, status, remark):
    problem = {
        "mesh": {"box": {"cells": [4, 4]}},
        "materials": {"default": {"source": 1}},
        "boundaries": {"xmin": {"value": 0}},
    }
    result = tessera.attempt(problem, setting, ranks=2)
    assert result.status == status
    assert [remark in message for message in result.messages] == [True]
