"""Runs the program as a user does. TESSERA names it, and TESSERA_DEVICE says where it solves."""

import csv
import itertools
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = str(Path(os.environ.get("TESSERA", ROOT / "build/tessera")).resolve())
DEVICE = os.environ.get("TESSERA_DEVICE", "cpu")
SKIPPED = 77


@dataclass
class Result:
    status: int
    out: str
    err: str
    directory: Path

    @property
    def summary(self):
        return json.loads((self.directory / "summary.json").read_text())

    @property
    def messages(self):
        """Standard error without the launcher's own remarks, or the warning that a test's ranks share a GPU."""
        lines, framed = [], False
        for line in self.err.splitlines():
            if line.startswith("-" * 20):
                framed = not framed
            elif not framed and line.strip() and "share a GPU" not in line and "] PMIX ERROR: " not in line:
                lines.append(line)
        return lines


class Tessera:
    configs = ROOT / "configs"
    device = DEVICE
    is_sanitized = "sanitize" in PROGRAM

    def __init__(self, folder):
        self.folder = folder
        self.results = folder / "case.out"

    def command(self, *arguments, ranks=1, preload=None):
        program = ["env", f"LD_PRELOAD={preload}", PROGRAM] if preload else [PROGRAM]
        return [os.environ.get("MPIEXEC", "mpirun"), "-n", str(ranks), *program, *arguments]

    def run(self, *arguments, ranks=1, preload=None, timeout=150, **options):
        command = self.command(*arguments, ranks=ranks, preload=preload)
        # A failing rank makes mpirun wait for a second or two.
        environment = {**os.environ, "OMPI_MCA_odls_base_sigkill_timeout": "0"}
        done = subprocess.run(
            command,
            cwd=self.folder,
            env=environment,
            capture_output=True,
            errors="replace",
            timeout=timeout,
            check=False,
            **options,
        )
        return Result(done.returncode, done.stdout, done.stderr, self.results)

    def history(self):
        with (self.results / "history.csv").open(newline="") as file:
            return list(csv.DictReader(file))

    def write(self, problem):
        """Takes a dictionary, YAML text or bytes, or the path of a file."""
        if isinstance(problem, Path):
            problem = problem.read_text()
        if isinstance(problem, dict):
            problem = json.dumps(problem)
        (self.folder / "case.yaml").write_bytes(problem if isinstance(problem, bytes) else problem.encode())

    def attempt(self, problem, *settings, ranks=1, petsc=(), **options):
        self.write(problem)
        overrides = [word for setting in (f"solver.device={DEVICE}", *settings) for word in ("--set", setting)]
        return self.run("solve", "case.yaml", *overrides, *petsc, ranks=ranks, **options)

    def solve(self, problem, *settings, **options):
        result = self.attempt(problem, *settings, **options)
        assert result.status == 0, result.err
        summary = result.summary
        assert summary["device"] == DEVICE
        assert summary["converged"]
        return summary


@pytest.fixture
def tessera(tmp_path):
    return Tessera(tmp_path)


def pytest_collection_modifyitems(items):
    """Under the sanitizers, which look at paths more than at values, a test runs every fourth of its cases."""
    if Tessera.is_sanitized:
        cases = itertools.groupby(items, key=lambda item: item.function)
        items[:] = [item for _, of_one_test in cases for item in list(of_one_test)[::-4]]


def pytest_sessionstart():
    if DEVICE == "cuda":
        probe = [PROGRAM, "bench", "--dofs", "1", "--degree", "1", "--set", "solver.device=cuda"]
        answer = subprocess.run(probe, capture_output=True, text=True, check=False)
        if "no GPU can be used" in answer.stderr:
            pytest.exit("skipped: no GPU", returncode=SKIPPED)
