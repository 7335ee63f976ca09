"""scripts/benchmark: that its table of whole runs is filled in. What the times are is no matter here."""

import json
import subprocess

from conftest import ROOT
from tools import require_module, require_programs

require_module("meshio", "meshio")
require_programs("CalculiX", "ccx")


def benchmark(tessera, *problems):
    options = ["--tessera", tessera.program, "--device", "cpu", *(f"--problem={problem}" for problem in problems)]
    command = ["/usr/bin/python3", ROOT / "scripts/benchmark", "runs", *options]
    return subprocess.run(command, cwd=tessera.folder, capture_output=True, text=True, check=False)


def test_whole_runs_have_their_stages_and_solids_a_peer(tessera):
    solid = f"{tessera.configs}/cube.yaml mesh.refine=0 degree=2 mesh.elements=tetrahedra output.field=true"
    done = benchmark(tessera, solid, f"{tessera.configs}/poisson.yaml mesh.refine=0")
    assert done.returncode == 0, done.stderr
    log = (tessera.folder / "benchmark.out/figures.jsonl").read_text().splitlines()
    runs = [json.loads(line)["values"] for line in log]
    assert [("peer_seconds" in run, min(run.values()) > 0) for run in runs] == [(True, True), (False, True)]
    assert {"Read", "Set-up", "Solve", "Results", "Output", "seconds"} < set(runs[0])
    assert f"| {solid} | {runs[0]['dofs']:,} | {runs[0]['iterations']} |" in done.stdout


def test_a_run_that_fails_gives_no_figure(tessera):
    done = benchmark(tessera, f"{tessera.configs}/poisson.yaml degree=99")
    assert (done.returncode, "degree" in done.stderr, done.stdout) == (1, True, "")
