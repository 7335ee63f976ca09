"""A run replaces and removes only the files that Tessera wrote, and only while the directory is its own."""

import fcntl
import os
import shutil
import signal
import subprocess

import pytest

from app.test_restart import STORED, wait_for

STEADY = {"mesh": {"box": {"cells": [2, 2]}}, "boundaries": {"xmin": {"value": 0}, "xmax": {"value": 1}}}
IN_TIME = {**STEADY, "time": {"end": 3, "step": 1, "initial": "x"}, "output": {"every": 2}}
ENDLESS = {**IN_TIME, "time": {"end": 1e8, "step": 1, "checkpoint_every": 1e8}, "output": {"every": 1e8}}
# Each is as near to Tessera's own as a user's file is likely to come.
FIELD = '<?xml version="1.0"?>\n<VTKFile type="UnstructuredGrid" version="2.2" byte_order="LittleEndian">\n'
USERS = {
    "history.csv": "time,ranks,speedup\n10.5,1,1\n",
    "summary.json": '{"version": "2", "device": "cpu", "converged": true}\n',
    "problem.yaml": "# Written by hand\n",
    "checkpoint.h5": "weights\n",
    "solution.vtu": FIELD,
    "solution.pvd": '<?xml version="1.0"?>\n<VTKFile type="Collection" version="0.1">\n<Collection>\n'
    '<DataSet timestep="0" file="measured.vtu"/>\n</Collection>\n</VTKFile>\n',
    "solution_000002.vtu": FIELD,
    "solution_000003.vtu": FIELD,
}


def contents(directory):
    return {path.name: path.readlink() if path.is_symlink() else path.read_bytes() for path in directory.iterdir()}


def put(tessera, files):
    tessera.results.mkdir(exist_ok=True)
    for name, text in files.items():
        (tessera.results / name).write_text(text)
    return contents(tessera.results)


def assert_refused(tessera, problem, name, **options):
    before = contents(tessera.results)
    result = tessera.attempt(problem, **options)
    assert (result.status, len(result.messages)) == (2, 1), result.err
    assert f"would overwrite a {name}" in result.messages[0]
    assert contents(tessera.results) == before


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [1, 3])
def test_own_history(tessera, ranks):
    (tessera.folder / "history.csv").write_text("time,temperature\n0,20\n")
    result = tessera.attempt(IN_TIME, "output.directory=.", ranks=ranks)
    assert (result.status, ["history.csv" in message for message in result.messages]) == (2, [True])
    assert sorted(os.listdir(tessera.folder)) == ["case.yaml", "history.csv"]
    assert (tessera.folder / "history.csv").read_text() == "time,temperature\n0,20\n"


@pytest.mark.parametrize("name", list(USERS)[1:])
def test_a_file_in_the_way_is_refused(tessera, name):
    put(tessera, {name: USERS[name]})
    assert_refused(tessera, STEADY if name == "solution.vtu" else IN_TIME, name)


def test_links_are_the_users(tessera):
    tessera.solve(IN_TIME)
    (tessera.results / "history.csv").rename(tessera.folder / "kept.csv")
    (tessera.results / "history.csv").symlink_to("../kept.csv")
    assert_refused(tessera, IN_TIME, "history.csv", petsc=["--restart"])
    tessera.solve(STEADY)
    assert (tessera.results / "history.csv").read_text().count("\n") == 4
    (tessera.results / "summary.json").unlink()
    (tessera.results / "summary.json").symlink_to("nowhere")
    assert_refused(tessera, STEADY, "summary.json")


@pytest.mark.parametrize(
    ("problem", "names"),
    [
        (STEADY, ["history.csv", "checkpoint.h5", "solution.pvd", "solution_000002.vtu", ".lock"]),
        (IN_TIME, ["solution.vtu", "solution_000001.vtu", "solution_000004.vtu"]),
        ({**IN_TIME, "output": {"field": False}}, ["solution.vtu", "solution.pvd", "solution_000003.vtu"]),
    ],
)
def test_what_is_not_in_the_way_stays(tessera, problem, names):
    before = put(tessera, {name: USERS.get(name, FIELD) for name in names})
    tessera.solve(problem, petsc=["--restart"])
    assert before.items() < contents(tessera.results).items()


@pytest.mark.parametrize("line_end", [b"\r\n", b"\r"])
def test_other_line_ends_leave_a_file_ours(tessera, line_end):
    def convert():
        for name in ("history.csv", "summary.json", "problem.yaml", "solution.pvd"):
            (tessera.results / name).write_bytes((tessera.results / name).read_bytes().replace(b"\n", line_end))

    tessera.solve(IN_TIME)
    convert()
    assert tessera.attempt(IN_TIME, "time.end=4", petsc=["--restart"]).warnings == {}
    assert [row["time"] for row in tessera.history()] == list("1234")
    assert (tessera.results / "solution.pvd").read_text().count("<DataSet") == 4
    convert()
    shutil.copy(STORED / "in_time.h5", tessera.results / "checkpoint.h5")
    tessera.solve(STEADY)
    assert sorted(contents(tessera.results)) == ["problem.yaml", "solution.vtu", "summary.json"]


def test_the_checkpoint_of_a_long_problem_is_ours(tessera):
    tessera.solve(IN_TIME, "materials.default.source=0" + " " * 20000 + "*x", ranks=2)
    tessera.solve(STEADY)
    assert not (tessera.results / "checkpoint.h5").exists()


def interrupt(tessera, meddle, ranks):
    """Calls `meddle` while a run is frozen among its steps, and then asks that run to stop. Returns its errors."""
    tessera.write(ENDLESS)
    command = tessera.command("solve", "case.yaml", f"--set=solver.device={tessera.device}", ranks=ranks)
    job = subprocess.Popen(command, cwd=tessera.folder, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True)
    history = tessera.results / "history.csv"
    wait_for(lambda: history.exists() and history.read_text().count("\n") > 2, job)
    pids = [int(pid) for pid in subprocess.check_output(["pgrep", "-P", str(job.pid)]).split()]
    for pid in pids:
        os.kill(pid, signal.SIGSTOP)
    try:
        meddle()
        before = contents(tessera.results)
    finally:
        os.kill(pids[0], signal.SIGUSR1)
        for pid in pids:
            os.kill(pid, signal.SIGCONT)
        errors = job.communicate(timeout=100)[1]
    assert job.returncode == 1, errors
    return errors, before


@pytest.mark.parametrize("name", ["history.csv", "summary.json"])
def test_a_file_that_appears_during_the_run_stays(tessera, name):
    def meddle():
        (tessera.folder / name).write_text(USERS[name])
        (tessera.folder / name).rename(tessera.results / name)

    errors, _ = interrupt(tessera, meddle, ranks=1)
    assert f"{name}: a file that Tessera did not write" in errors
    assert (tessera.results / name).read_text() == USERS[name]
    assert list(tessera.results.glob(".*")) == []


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_run_stops_when_another_has_taken_its_directory(tessera, ranks):
    with (tessera.folder / "lock").open("w") as lock:

        def meddle():
            shutil.rmtree(tessera.results)
            tessera.solve(IN_TIME)
            put(tessera, {".draft.history.csv": "half", ".draft.checkpoint.h5": "half"})
            fcntl.flock(lock, fcntl.LOCK_EX)
            (tessera.folder / "lock").rename(tessera.results / ".lock")

        errors, before = interrupt(tessera, meddle, ranks)
    assert errors.count("was removed during the run") == 1
    assert contents(tessera.results) == before
