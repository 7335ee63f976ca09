"""The batch scripts, under a real SLURM."""

import csv
import json

import pytest
from conftest import PROGRAM, ROOT
from pytest import approx
from slurm import GPUS, running_slurm, wait_until

ROD = {"mesh": {"box": {"cells": [8, 8]}}, "boundaries": {"xmin": {"value": 1}, "xmax": {"value": 3}}}
# u = t, which each step gets exactly. It would run for days.
ENDLESS = {
    "mesh": {"box": {"cells": [64, 64]}},
    "materials": {"default": {"source": 1}},
    "time": {"end": 1e7, "step": 1},
    "output": {"field": False},
}
ON_CPU = ("--set", "solver.device=cpu")


@pytest.fixture(scope="module")
def slurm():
    with running_slurm() as cluster:
        yield cluster


class Job:
    def __init__(self, slurm, tessera, options, script, *arguments, **variables):
        command = ["sbatch", "--parsable", *options, ROOT / "scripts" / script, *arguments]
        self.number = slurm.run(*command, cwd=tessera.folder, **{"TESSERA": PROGRAM, **variables})
        self.path = tessera.folder / f"slurm-{self.number}.out"

    @property
    def log(self):
        return self.path.read_text() if self.path.exists() else ""


def test_a_cpu_job_solves(slurm, tessera):
    (tessera.folder / "my part.yaml").write_text(json.dumps(ROD))
    job = Job(slurm, tessera, ["--ntasks=3"], "cpu.sbatch", "my part.yaml", "--set", "output.probes={a: [0.25, 0]}")
    assert slurm.wait(job.number) == 0, job.log
    summary = json.loads((tessera.folder / "my part.out/summary.json").read_text())
    assert (summary["ranks"], summary["probes"]["a"]["value"]) == (3, approx(1.5))
    assert "\r" not in job.log and "\x1b" not in job.log


def test_a_cpu_job_takes_the_ranks_of_each_node(slurm, tessera):
    tessera.write(ROD)
    job = Job(slurm, tessera, ["--nodes=1", "--ntasks-per-node=2"], "cpu.sbatch", "case.yaml")
    assert slurm.wait(job.number) == 0, job.log
    assert json.loads((tessera.results / "summary.json").read_text())["ranks"] == 2


def test_a_scaling_study_needs_no_count_of_tasks(slurm, tessera):
    """Newer releases of SLURM set none unless the job asks with --ntasks."""
    tessera.write(ROD)
    script = f"env -u SLURM_NTASKS -u SLURM_NPROCS bash '{ROOT}/scripts/scaling.sbatch' case.yaml {' '.join(ON_CPU)}"
    command = ["sbatch", "--parsable", "--nodes=1", "--ntasks-per-node=2", "--wrap", script]
    number = slurm.run(*command, cwd=tessera.folder, TESSERA=PROGRAM)
    assert slurm.wait(number) == 0
    rows = csv.DictReader((tessera.folder / f"scaling-{number}/table.csv").read_text().splitlines())
    assert [row["ranks"] for row in rows] == ["1", "2"]


def test_a_gpu_job_does_not_fall_back_to_the_cpu(slurm, tessera):
    tessera.write({**ROD, "solver": {"device": "cpu"}})
    program = tessera.folder / "without-gpus"
    program.write_text(f'#!/bin/sh\necho "sees $CUDA_VISIBLE_DEVICES"\nCUDA_VISIBLE_DEVICES= exec "{PROGRAM}" "$@"\n')
    program.chmod(0o755)
    job = Job(slurm, tessera, [], "gpu.sbatch", "case.yaml", TESSERA=str(program))
    assert slurm.wait(job.number) == 2, job.log
    assert job.log.count("no GPU can be used") == 1
    assert job.log.count("sees 0,1,2,3\n") == GPUS
    assert not tessera.results.exists()


def test_a_missing_program_is_named(slurm, tessera):
    job = Job(slurm, tessera, ["--ntasks=1"], "cpu.sbatch", "case.yaml", TESSERA="no-such-tessera")
    assert (slurm.wait(job.number), job.log) == (2, "Put tessera on the PATH, or set TESSERA to it\n")


def test_a_job_outlasts_its_time_limit(slurm, tessera):
    """Within two minutes of the limit, SLURM itself sends the signal, at its next look at the clock."""
    tessera.write(ENDLESS)
    job = Job(slurm, tessera, ["--time=2", "--ntasks-per-node=2"], "gpu.sbatch", "case.yaml", *ON_CPU)
    wait_until(lambda: slurm.job(job.number)["Restarts"] == "1" and slurm.job(job.number)["JobState"] == "PENDING")
    end = len(tessera.history()) + 3
    tessera.write({**ENDLESS, "time": {"end": end, "step": 1}})
    slurm.run("scontrol", "update", f"JobId={job.number}", "TimeLimit=60", "StartTime=now+2")
    assert slurm.wait(job.number) == 0, job.log
    assert [float(row["time"]) for row in tessera.history()] == list(range(1, end + 1))
    assert float(tessera.history()[-1]["integral"]) == approx(end)
    marks = [
        "turn 1",
        "Stopped by SIGUSR1",
        "less of --time",
        "Back in the queue",
        "turn 2",
        "Going on after step",
        "Wrote",
    ]
    assert sorted(marks, key=job.log.rindex) == marks


@pytest.mark.parametrize(("problem", "restarts"), [(ROD, "0"), (ENDLESS, "1")])
def test_only_a_run_that_advanced_is_queued_again(slurm, tessera, problem, restarts):
    tessera.write(problem)
    job = Job(slurm, tessera, ["--ntasks=2"], "cpu.sbatch", "case.yaml", "--max-seconds", "0")
    wait_until(lambda: job.log and slurm.job(job.number)["JobState"] in ("FAILED", "PENDING"))
    assert slurm.job(job.number)["Restarts"] == restarts, job.log
    assert ("keeps no checkpoint" in job.log) == (restarts == "0")
    slurm.run("scancel", job.number)


def test_a_cancelled_job_stays_cancelled(slurm, tessera):
    tessera.write(ENDLESS)
    job = Job(slurm, tessera, ["--ntasks=2"], "cpu.sbatch", "case.yaml")
    wait_until((tessera.results / "history.csv").exists)
    slurm.run("scancel", job.number)
    slurm.wait(job.number)
    assert (slurm.job(job.number)["JobState"], slurm.job(job.number)["Restarts"]) == ("CANCELLED", "0")
    assert (tessera.results / "checkpoint.h5").exists()


@pytest.mark.parametrize(
    ("variables", "expected"),
    [({}, [(1, 17**2), (2, 17**2), (3, 17**2)]), ({"RANKS": "1 3", "REFINE": "0 1"}, [(1, 17**2), (3, 33**2)])],
)
def test_a_scaling_study_keeps_each_run(slurm, tessera, variables, expected):
    tessera.write({**ROD, "output": {"probes": {"ranks": [0, 0], "solve": [1, 1]}}})
    job = Job(slurm, tessera, ["--nodes=1", "--ntasks-per-node=3"], "scaling.sbatch", "case.yaml", *ON_CPU, **variables)
    assert slurm.wait(job.number) == 0, job.log
    study = tessera.folder / f"scaling-{job.number}"
    summaries = [json.loads(path.read_text()) for path in sorted(study.glob("*/summary.json"))]
    rows = list(csv.DictReader((study / "table.csv").read_text().splitlines()))
    assert [(int(row["ranks"]), int(row["dofs"])) for row in rows] == expected
    assert [float(row["solve"]) for row in rows] == approx([run["seconds"]["solve"] for run in summaries], rel=1e-4)


def test_tasks_that_mpi_does_not_join_are_named(tessera, monkeypatch):
    monkeypatch.setenv("SLURM_STEP_NUM_TASKS", "4")
    assert "srun started 4 tasks, but MPI sees one rank" in tessera.attempt(ROD).err


@pytest.mark.parametrize("script", ["cpu.sbatch", "gpu.sbatch"])
def test_a_strict_job_with_a_warning_ends_with_5(slurm, tessera, script):
    tessera.write({**ROD, "define": {"spare": 1}})
    options = ["--ntasks=2"] if script == "cpu.sbatch" else ["--ntasks-per-node=2"]
    job = Job(slurm, tessera, options, script, "case.yaml", "--strict", *ON_CPU)
    assert slurm.wait(job.number) == 5, job.log
    assert "Back in the queue" not in job.log
