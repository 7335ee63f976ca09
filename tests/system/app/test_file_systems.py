"""Output on file systems and terminals as clusters have them."""

import json
import re
import resource
import subprocess

import pytest
from field import interpolate, read_field
from pytest import approx
from tools import require_module, shared_library

ROD = {"mesh": {"box": {"cells": [2, 2, 2]}}, "boundaries": {"xmin": {"value": 0}, "xmax": {"value": 1}}}
IN_TIME = {**ROD, "time": {"end": 3, "step": 1, "initial": "x", "checkpoint_every": 1}, "output": {"every": 1}}

NO_FALLOCATE = """
#include <errno.h>
int fallocate(void) { return errno = CAUSE, -1; }
int fallocate64(void) { return errno = CAUSE, -1; }
"""
LOGGED_RENAMES = """
#include <stdio.h>
int renameat2(int, const char *, int, const char *, unsigned);
int renameat(int from, const char *draft, int to, const char *name) {
  fprintf(stderr, "renamed %s\\n", draft);
  return renameat2(from, draft, to, name, 0);
}
"""


@pytest.mark.unsanitized
@pytest.mark.parametrize(("cause", "status"), [("ENOSYS", 0), ("EINVAL", 0), ("EDQUOT", 1)])
def test_only_a_lack_of_space_fails_the_trial_of_the_disk(tessera, cause, status):
    result = tessera.attempt(IN_TIME, preload=shared_library(tessera.folder, NO_FALLOCATE.replace("CAUSE", cause)))
    assert result.status == status, result.err


@pytest.mark.unsanitized
def test_no_draft_takes_the_name_of_an_earlier_one(tessera):
    library = shared_library(tessera.folder, LOGGED_RENAMES)
    names = re.findall("renamed (.draft.*)", "".join(tessera.attempt(IN_TIME, preload=library).err for _ in range(2)))
    assert len(set(names)) == len(names) > 20


@pytest.mark.parametrize(("library", "ranks"), [("ompio", 1), ("^ompio", 3)])
def test_a_colon_in_the_path(tessera, monkeypatch, library, ranks):
    monkeypatch.setenv("OMPI_MCA_io", library)
    tessera.results = tessera.folder / "run 12:30"
    directory = 'output.directory="run 12:30"'
    assert tessera.attempt(IN_TIME, directory, petsc=["--max-seconds", "0"], ranks=ranks).status == 4
    assert tessera.solve(IN_TIME, directory, petsc=["--restart"], ranks=ranks)["integral"] == approx(0.5)
    assert read_field(tessera.results / "solution_000003.vtu").GetNumberOfCells() == 8


def test_a_field_that_will_not_fit_fails_before_the_solve(tessera):
    limit = 20 * 2**20  # above what MPI itself needs
    result = tessera.attempt(
        ROD, "mesh.refine=4", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (limit, limit))
    )
    assert result.status == 1
    assert "solution.vtu: File too large" in result.err
    assert "Solved" not in result.out


def test_ranks_that_see_different_directories_fail_before_the_set_up(tessera):
    """As on nodes that each have a /tmp of their own."""
    (tessera.folder / "node/case.out").mkdir(parents=True)
    tessera.write(ROD)
    first = tessera.command("solve", "case.yaml")
    command = [*first, ":", "--wdir", tessera.folder / "node", *first[1:]]
    result = subprocess.run(command, cwd=tessera.folder, capture_output=True, text=True, timeout=60, check=False)
    assert (result.returncode, "Set up" in result.stdout) == (1, False)
    assert "cannot write case.out/solution.vtu" in result.stderr


def test_a_closed_pipe_does_not_end_the_run(tessera):
    tessera.write(IN_TIME)
    job = subprocess.Popen([tessera.program, "solve", "case.yaml"], cwd=tessera.folder, stdout=subprocess.PIPE)
    job.stdout.close()
    assert job.wait(timeout=60) == 0
    assert json.loads((tessera.results / "summary.json").read_text())["steps"] == 3


@pytest.mark.parametrize(("elements", "cells"), [("hexahedra", 8), ("tetrahedra", 48)])
def test_meshio_reads_the_field(tessera, elements, cells):
    tessera.solve(ROD, f"mesh.elements={elements}", "degree=3", "solver.tolerance=1e-13", ranks=2)
    mesh = require_module("meshio", "meshio").read(tessera.results / "solution.vtu")
    assert len(mesh.cells[0]) == cells
    assert mesh.point_data["u"].ravel() == approx(mesh.points[:, 0], abs=1e-10)
    (x, _, _), u = interpolate(read_field(tessera.results / "solution.vtu"), 0, [0.1, 0.6, 0.2], "u")
    assert u == approx(x)


@pytest.mark.parametrize(
    "options", [["-ksp_initial_guess_nonzero"], ["-ksp_type", "qmrcgs"], ["-ksp_type", "symmlq"]], ids=" ".join
)
def test_petsc_options_that_restarts_of_the_method_could_spoil(tessera, options):
    problem, settings = tessera.configs / "laser.yaml", ["mesh.refine=0", "time.end=0.2", "solver.tolerance=1e-10"]
    expected = tessera.solve(problem, *settings)["l2_norm"]
    assert tessera.solve(problem, *settings, petsc=options, ranks=3)["l2_norm"] == approx(expected, rel=1e-8)
