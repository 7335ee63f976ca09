"""Runs that are stopped, killed and restarted. TESSERA_KILLS says how often to kill."""

import ctypes
import functools
import os
import random
import resource
import shutil
import signal
import subprocess
import time
from pathlib import Path

import pytest
from meshes import lattice
from pytest import approx
from tools import shared_library

from study.test_time import fields

KILLS = int(os.environ.get("TESSERA_KILLS", "4"))
STORED = Path(__file__).parents[1] / "version_1"
PROBLEM = {
    "degree": 3,
    "mesh": {"box": {"cells": [4, 4]}, "refine": 1, "refine_where": {"where": "x + y < 0.3"}},
    "materials": {"default": {"source": "sin(5*t + x)", "conductivity": "if(t < 0.3, 1, 1 + 1e3*y^4)"}},
    "boundaries": {"xmin": {"value": "y*t"}, "ymax": {"convection": {"coefficient": 2, "ambient": "t"}}},
    "time": {"end": 1, "step": 0.05, "initial": "x*y", "checkpoint_every": 3},
    "output": {"every": 4, "probes": {'a,"b"': [0.3, 0.7]}},
}
PROBE = 'probes.a,"b".value'
RESTART, AT_ONCE = ["--restart"], ["--restart", "--max-seconds", "0"]


def record(tessera):
    """What an interruption must not change."""
    assert sorted(path.name for path in tessera.results.glob("*.vtu")) == [name for _, name in fields(tessera)]
    rows = tessera.history()
    return [row["time"] for row in rows], fields(tessera), [float(row[PROBE]) for row in rows], rows[-1]["l2_norm"]


def assert_same(record, unbroken, bitwise):
    assert record[:2] == unbroken[:2]
    assert record[2] == approx(unbroken[2], abs=1e-7)
    assert record == unbroken or not bitwise


def unbroken_record(tessera, *settings, ranks):
    tessera.solve(PROBLEM, *settings, ranks=ranks)
    result = record(tessera)
    shutil.rmtree(tessera.results)
    return result


def start(tessera, *settings, ranks):
    """Returns the launcher and its ranks' numbers, once the run has begun to step."""
    tessera.write(PROBLEM)
    words = [word for setting in (f"solver.device={tessera.device}", *settings) for word in ("--set", setting)]
    command = tessera.command("solve", "case.yaml", *words, "--restart", ranks=ranks)
    job = subprocess.Popen(command, cwd=tessera.folder, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True)
    assert any(line.startswith("Set up") for line in job.stdout)
    return job, [int(pid) for pid in subprocess.check_output(["pgrep", "-P", str(job.pid)]).split()]


def wait_for(condition, job):
    while not condition() and job.poll() is None:
        time.sleep(0.0002)


def halt_if(condition, ranks):
    """On a busy machine, the ranks would run on between a look at their files and a kill."""
    for order in (signal.SIGSTOP, signal.SIGCONT):
        holds = condition()
        if holds != (order == signal.SIGSTOP):
            return holds
        for rank in ranks:
            os.kill(rank, order)
    return False


@pytest.mark.unsanitized  # it takes minutes there, and a killed run is not checked for leaks
@pytest.mark.parametrize("same_ranks", [True, False])
def test_killed_at_random_moments(tessera, same_ranks):
    """Every other kill waits for a file that is being written."""
    settings = [f"time.end={KILLS}", "time.step=0.02", "output.every=7"]
    unbroken = unbroken_record(tessera, *settings, ranks=2)
    chance, torn = random.Random(1), 0
    drafts = [
        lambda name=name: any(tessera.results.glob(f".draft.*.{name}"))
        for name in ("checkpoint.h5", "checkpoint.h5", "step.vtu")
    ]
    for kill in range(KILLS):
        job, ranks = start(tessera, *settings, ranks=2 if same_ranks else chance.choice([1, 3, 4]))
        time.sleep(chance.uniform(0, 0.05))
        has_draft = drafts[kill // 2 % 3]
        if kill % 2:
            wait_for(functools.partial(halt_if, has_draft, ranks), job)
        for rank in chance.sample(ranks, len(ranks)):
            os.kill(rank, signal.SIGKILL)
        job.communicate()
        assert job.returncode != 0
        torn += has_draft()
    assert torn > 0
    tessera.solve(PROBLEM, *settings, petsc=RESTART, ranks=2)
    assert_same(record(tessera), unbroken, same_ranks)


def test_semaphores_that_a_killed_job_held(tessera):
    """Open MPI names them after the file, for the whole node."""
    libc = ctypes.CDLL(None)
    files = (".draft.step.vtu", ".draft.checkpoint.h5", "checkpoint.h5")
    names = [f"OMPIO_{file}".encode() for file in files]
    try:
        for name in names:
            assert libc.sem_open(name, os.O_CREAT, 0o600, 0)
        assert tessera.attempt(PROBLEM, petsc=AT_ONCE, ranks=2).status == 4
        assert tessera.solve(PROBLEM, petsc=RESTART, ranks=2)["converged"]
    finally:
        for name in names:
            libc.sem_unlink(name)


def test_a_step_for_each_job(tessera):
    """Multigrid is rebuilt on the way, which a restart must repeat."""
    settings = ["time={end: 0.47, step: 0.1, initial: 1}"]
    unbroken = unbroken_record(tessera, *settings, ranks=2)
    results = [tessera.attempt(PROBLEM, *settings, petsc=AT_ONCE, ranks=2) for _ in range(5)]
    assert [result.status for result in results] == [4, 4, 4, 4, 0]
    assert ["starting from the beginning" in result.out for result in results] == [True] + 4 * [False]
    assert_same(record(tessera), unbroken, True)
    finished = results[-1].summary
    again = tessera.solve(PROBLEM, *settings, petsc=RESTART, ranks=2)
    again["warnings"].remove(next(warning for warning in again["warnings"] if warning["kind"] == "nothing_solved"))
    assert {**again, "seconds": 0, "memory": 0} == {**finished, "seconds": 0, "memory": 0}


@pytest.mark.quick
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGUSR1, signal.SIGTERM])
def test_a_signal_to_one_rank_stops_all(tessera, number):
    job, ranks = start(tessera, "time.end=1e4", "time.checkpoint_every=1e6", ranks=3)
    wait_for((tessera.results / "history.csv").exists, job)
    os.kill(ranks[-1], number)
    assert f"Stopped by {number.name}" in job.communicate()[0]
    assert job.returncode == 4
    steps = len(tessera.history())
    assert f"Going on after step {steps}," in tessera.attempt(PROBLEM, "time.end=1e4", petsc=AT_ONCE).out


def test_a_steady_solve_starts_over(tessera):
    result = tessera.attempt(PROBLEM, "time=null", petsc=AT_ONCE, ranks=2)
    assert (result.status, result.directory.exists()) == (4, False)
    assert tessera.solve(PROBLEM, "time=null", petsc=RESTART)["converged"]


@pytest.mark.quick
@pytest.mark.parametrize("first_end", [0.6, 0.62, 0.6001])
def test_a_later_end_extends_a_finished_run(tessera, first_end):
    unbroken = unbroken_record(tessera, ranks=1)
    tessera.solve(PROBLEM, f"time.end={first_end}")
    free = ["output.probes.new=[0.5, 0.5]", "time.checkpoint_every=5", "time.step=5e-2", "time.initial=x * y"]
    summary = tessera.solve(PROBLEM, *free, petsc=RESTART)
    rows = tessera.history()
    assert [row["time"] for row in rows[-8:]] == unbroken[0][-8:]
    assert (len(rows), summary["time"]) == (20 + (first_end != 0.6), 1)
    assert float(rows[-1][PROBE]) == approx(unbroken[2][-1], rel=1e-9 if first_end == 0.6 else 1e-3)
    assert rows[0]["probes.new.value"] == "" != rows[-1]["probes.new.value"]


def test_a_restart_may_change_the_device(tessera):
    unbroken = unbroken_record(tessera, ranks=1)
    assert tessera.attempt(PROBLEM, "time.end=0.2").status == 0
    assert tessera.attempt(PROBLEM, "time.end=0.4", "solver.device=cpu", petsc=RESTART).summary["device"] == "cpu"
    tessera.solve(PROBLEM, petsc=RESTART)
    assert_same(record(tessera), unbroken, tessera.device == "cpu")


def test_an_end_at_the_checkpoint_takes_no_step(tessera):
    """Three steps of 0.3 fall short of 0.9 by a rounding. The run that failed had written a later field."""
    settings = ["materials.default.source=sqrt(1.3 - t)", "time.step=0.3", "output.every=1"]
    assert tessera.attempt(PROBLEM, *settings, "time.end=3").status == 1
    result = tessera.attempt(tessera.results / "problem.yaml", "time.end=0.9", petsc=RESTART)
    assert (result.status, result.summary["steps"]) == (0, 3)
    assert "nothing was solved" in result.err
    assert [time for time, _ in record(tessera)[1]] == [0, 0.3, 0.6, 0.9]


def contents(tessera):
    return {path.name: path.read_bytes() for path in tessera.results.iterdir()}


def assert_refused(tessera, words, *settings, petsc=RESTART, problem=PROBLEM):
    before = contents(tessera)
    result = tessera.attempt(problem, *settings, petsc=petsc, ranks=2)
    assert (result.status, len(result.messages)) == (2, 1), result.err
    assert words in result.messages[0]
    assert contents(tessera) == before


def test_another_problem_is_refused(tessera):
    assert tessera.attempt(PROBLEM, petsc=AT_ONCE).status == 4
    assert_refused(tessera, "unfinished run; add --restart", petsc=[])
    assert_refused(tessera, 'time.step has changed from "0.05"', "time.step=0.1")
    assert_refused(tessera, "boundaries.xmax is new", "boundaries.xmax.flux=1")
    assert_refused(tessera, "boundaries.ymax has been removed", "boundaries.ymax=null")
    assert "time has been removed" in tessera.attempt(PROBLEM, "time=null", petsc=RESTART).err
    assert_refused(tessera, "is already at t = 0.05", "time.end=0.01")


def test_a_mesh_file_may_move_but_not_change(tessera):
    problem = {**PROBLEM, "mesh": {"file": "a.msh"}, "boundaries": {}}
    for name, stretch in (("a.msh", 1), ("b.msh", 1), ("c.msh", 1.01)):
        (tessera.folder / name).write_text(lattice(3, 3, move=lambda x, y, s=stretch: (s * x, y)).text())
    assert tessera.attempt(problem, petsc=AT_ONCE).status == 4
    assert_refused(tessera, "is not the mesh that", "mesh.file=c.msh", problem=problem)
    assert tessera.solve(problem, "mesh.file=b.msh", petsc=RESTART, ranks=3)["steps"] == 20


def test_damage_is_refused(tessera):
    assert tessera.attempt(PROBLEM, petsc=AT_ONCE).status == 4
    path = tessera.results / "checkpoint.h5"
    whole = path.read_bytes()
    for at in (
        20,
        60,
        whole.index(b"conductivity"),
        whole.index(b"step_lengths") + 18,
        len(whole) // 2,
        len(whole) - 9,
    ):
        path.write_bytes(whole[:at] + bytes([whole[at] ^ 1]) + whole[at + 1 :])
        assert_refused(tessera, "is damaged")
    for length in (0, len(whole) - 100):
        path.write_bytes(whole[:length])
        assert_refused(tessera, "is damaged")


@pytest.mark.unsanitized
def test_a_full_disk_leaves_the_last_checkpoint(tessera, monkeypatch):
    """A limit on the size of files stands in for the disk. The second checkpoint has one more state than the first."""
    monkeypatch.setenv("OMPI_MCA_btl_sm_segment_size", str(4 << 20))  # Open MPI 5's own files would pass the limit
    settings = ["output.field=false", "mesh.refine=5", "degree=4", "time.end=0.15"]
    assert tessera.attempt(PROBLEM, *settings, petsc=AT_ONCE).status == 4
    before = (tessera.results / "checkpoint.h5").read_bytes()
    limit = lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (len(before) + 10000,) * 2)  # noqa: E731
    result = tessera.attempt(PROBLEM, *settings, petsc=AT_ONCE, ranks=2, preexec_fn=limit)
    assert (result.status, len(result.messages)) == (1, 1), result.err
    assert "cannot write case.out/checkpoint.h5: File too large" in result.messages[0]
    assert (tessera.results / "checkpoint.h5").read_bytes() == before
    assert tessera.solve(PROBLEM, *settings, petsc=RESTART)["steps"] == len(tessera.history()) == 3


@pytest.mark.parametrize("name", ["fichera", "cook"])
def test_adaptive_runs_go_on(tessera, name):
    problem, settings = tessera.configs / f"{name}.yaml", ["degree=2", "mesh.refine=0", "adapt={cycles: 4}"]
    unbroken = tessera.solve(problem, *settings, ranks=2)
    dofs = [row["dofs"] for row in tessera.history()]
    shutil.rmtree(tessera.results)
    assert [
        tessera.attempt(problem, *settings, "adapt.cycles=3", petsc=AT_ONCE, ranks=n).status for n in (3, 1, 4)
    ] == [4, 4, 0]
    summary = tessera.solve(problem, *settings, petsc=RESTART, ranks=2)
    assert [(row["cycle"], row["dofs"]) for row in tessera.history()] == list(zip("1234", dofs, strict=True))
    assert summary["energy"] == approx(unbroken["energy"], rel=1e-7)


def test_a_restart_at_a_lower_limit_finishes_an_adaptive_run(tessera):
    problem = tessera.configs / "fichera.yaml"
    assert tessera.attempt(problem, petsc=AT_ONCE).status == 4
    assert tessera.attempt(problem, "adapt.cycles=1").status == 2
    tessera.solve(problem, "adapt.cycles=1", petsc=RESTART)
    tessera.solve(problem, "adapt.cycles=1")


@pytest.mark.quick
@pytest.mark.parametrize(("name", "setting"), [("in_time", "time.end=1"), ("adaptive", "adapt.cycles=4")])
def test_version_1_checkpoints_open(tessera, name, setting):
    """These files were written by the first release, and must never be made again."""
    shutil.copy(STORED / "plate.msh", tessera.folder)
    unbroken = tessera.solve(STORED / f"{name}.yaml", setting)
    shutil.copy(STORED / f"{name}.h5", tessera.results / "checkpoint.h5")
    result = tessera.attempt(STORED / f"{name}.yaml", setting, petsc=RESTART, ranks=2)
    assert "Going on after" in result.out
    assert result.summary["l2_norm"] == approx(unbroken["l2_norm"], rel=1e-7)


@pytest.mark.parametrize(("name", "setting"), [("in_time", "time.end=1"), ("adaptive", "adapt.cycles=4")])
def test_version_2_checkpoints_open(tessera, name, setting):
    """These files must never be made again either. The mesh's cells were ordered by another partitioner than METIS."""
    stored = STORED.with_name("version_2")
    shutil.copy(stored / "plate.msh", tessera.folder)
    unbroken = tessera.solve(stored / f"{name}.yaml", setting)
    shutil.copy(stored / f"{name}.h5", tessera.results / "checkpoint.h5")
    result = tessera.attempt(stored / f"{name}.yaml", setting, petsc=RESTART, ranks=3)
    assert "Going on after" in result.out, result.err
    assert result.summary["l2_norm"] == approx(unbroken["l2_norm"], rel=1e-7)


OTHER_METIS = """
int METIS_PartGraphRecursive(int *count, void *a, void *b, void *c, void *d, void *e, void *f, int *part_count,
                             void *g, void *h, void *i, void *cut, int *parts) {
  for (int k = 0; k < *count; k++) parts[k] = k / 5 % *part_count;
  return 1;
}
"""


@pytest.mark.unsanitized
@pytest.mark.parametrize("elements", ["quadrilaterals", "triangles"])
def test_a_checkpoint_does_not_depend_on_metis(tessera, elements):
    (tessera.folder / "a.msh").write_text(lattice(12, 12).text())
    problem = {**PROBLEM, "mesh": {"file": "a.msh", "elements": elements}, "boundaries": {}}
    unbroken = tessera.solve(problem)["l2_norm"]
    library = shared_library(tessera.folder, OTHER_METIS)
    assert tessera.attempt(problem, "time.end=0.5", preload=library, ranks=2).status == 0
    assert b'"cell_order": [0, 5, 1, 5,' in (tessera.results / "checkpoint.h5").read_bytes()
    assert tessera.attempt(problem, petsc=AT_ONCE, ranks=3).status == 4
    assert tessera.solve(problem, petsc=RESTART)["l2_norm"] == approx(unbroken, rel=1e-7)


@pytest.mark.unsanitized
def test_a_checkpoint_of_several_pieces(tessera):
    """A rank writes and reads 4 MiB at a time."""
    problem = {"degree": 4, "mesh": {"box": {"cells": [3, 2, 2]}, "refine": 3}, "output": {"field": False}}
    problem["time"] = {"end": 2, "step": 1, "initial": 1}
    problem["materials"] = {"default": {"source": "x"}}
    assert tessera.attempt(problem, petsc=AT_ONCE).status == 4
    assert (tessera.results / "checkpoint.h5").stat().st_size > 2 * (4 << 20)
    assert tessera.solve(problem, petsc=RESTART)["integral"] == approx(2)
