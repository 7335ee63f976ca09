"""How many threads a rank takes, that no result depends on them, and what a long stage prints."""

import os
import re
import subprocess

import pytest
from tools import shared_library

CORES = len(os.sched_getaffinity(0))
# These write one line for each thread of a team, in the same way in both OpenMP runtimes.
SHOW_THREADS = {"OMP_DISPLAY_AFFINITY": "true", "OMP_AFFINITY_FORMAT": "team of %N"}
SLOW_DISK = """#include <unistd.h>
int fsync(int file) { static int calls; if (calls++ == 0) for (int k = 0; k < 45; k++) usleep(100000); return 0; }"""


def launch(tessera, binding, **variables):
    environment = {name: value for name, value in os.environ.items() if not re.search("^OMP_|binding_policy", name)}
    launcher, _, _, program = tessera.command()
    settings = ["--set=mesh.refine=0", f"--set=solver.device={tessera.device}", "--set=output.directory=case.out"]
    done = subprocess.run(
        [launcher, "-n", "1", *binding, program, "solve", tessera.configs / "poisson.yaml", *settings],
        cwd=tessera.folder,
        env={**environment, **SHOW_THREADS, **variables},
        capture_output=True,
        text=True,
        check=True,
    )
    return done.stdout, max(map(int, re.findall(r"team of (\d+)", done.stdout + done.stderr)), default=1)


@pytest.mark.parametrize("variables", [{}, {"OMP_PROC_BIND": "true"}, {"OMP_PLACES": "threads"}])
def test_a_free_rank_takes_all_cores(tessera, variables):
    out, threads = launch(tessera, ["--bind-to", "none"], **variables)
    assert threads == CORES
    assert "--bind-to" not in out


def test_the_users_number_of_threads_holds(tessera):
    assert launch(tessera, ["--bind-to", "none"], OMP_NUM_THREADS="3")[1] == 3


def test_a_bound_rank_says_how_to_free_the_other_cores(tessera):
    out, threads = launch(tessera, ["--bind-to", "hwthread"])
    assert threads == 1
    assert out.count("--bind-to none") == (CORES > 1)
    assert "--bind-to" not in launch(tessera, ["--bind-to", "hwthread"], OMP_NUM_THREADS="1")[0]


@pytest.mark.unsanitized
@pytest.mark.parametrize(("elements", "kind"), [("tetrahedra", "compact"), ("hexahedra", "surface")])
def test_results_do_not_depend_on_the_threads(tessera, monkeypatch, elements, kind):
    settings = [f"mesh.file={tessera.configs / 'bracket.msh'}", f"mesh.elements={elements}", f"output.field={kind}"]
    outcomes = []
    for threads in (1, 5):
        monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
        summary = tessera.solve(tessera.configs / "bracket.yaml", *settings, "degree=2")
        del summary["seconds"], summary["memory"]
        outcomes.append((summary, (tessera.results / "solution.vtu").read_bytes()))
    assert outcomes[0] == outcomes[1]


@pytest.mark.unsanitized
def test_a_long_stage_shows_its_progress_only_on_a_terminal(tessera):
    environment = {**os.environ, "LD_PRELOAD": str(shared_library(tessera.folder, SLOW_DISK))}
    settings = ["--set=mesh.refine=0", "--set=output.field=compact", f"--set=solver.device={tessera.device}"]
    command = [tessera.program, "solve", tessera.configs / "poisson.yaml", *settings]
    options = {"cwd": tessera.folder, "env": environment, "check": True}
    assert b"  after " not in subprocess.run(command, stdout=subprocess.PIPE, **options).stdout
    screen, terminal = os.openpty()
    subprocess.run(command, stdout=terminal, **options)
    assert re.search(rb"  after \d+ s: writing the field, 100%", os.read(screen, 1 << 16))
