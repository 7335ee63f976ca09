"""Runs the program as a user does. TESSERA names it, and TESSERA_DEVICE says where it solves."""

import csv
import itertools
import json
import os
import subprocess
from dataclasses import dataclass
from pathlib import Path

import pytest
from summaries import warnings_in
from tools import require_libraries

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = str(Path(os.environ.get("TESSERA", ROOT / "build/tessera")).resolve())
DEVICE = os.environ.get("TESSERA_DEVICE", "cpu")
SKIPPED = 77
TIMEOUT = 600 if "sanitize" in PROGRAM else 150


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
    def warnings(self):
        return warnings_in(self.summary)

    @property
    def warnings_at_any_load(self):
        """For a linear problem whose round numbers deform it far: all but the warning of that."""
        return {kind: text for kind, text in self.warnings.items() if kind != "large_deformation"}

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
        self.program = PROGRAM
        self.folder = folder
        self.results = folder / "case.out"

    def command(self, *arguments, ranks=1, preload=None):
        program = ["env", f"LD_PRELOAD={preload}", self.program] if preload else [self.program]
        return [os.environ.get("MPIEXEC", "mpirun"), "-n", str(ranks), *program, *arguments]

    def run(self, *arguments, ranks=1, preload=None, timeout=TIMEOUT, **options):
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
        if self.program == PROGRAM:
            require_libraries(done.stderr)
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


def applies(item):
    """A test that does not apply belongs to another run of scripts/test, so it is not listed as skipped."""
    holds = {"gpu": DEVICE == "cuda", "sanitized": Tessera.is_sanitized, "unsanitized": not Tessera.is_sanitized}
    return all(holds.get(mark.name, True) for mark in item.iter_markers())


def pytest_collection_modifyitems(config, items):
    """The quick tier runs the last case of a test. The sanitizers, which look at paths more than at values, run every
    fourth."""
    tests = [list(cases) for _, cases in itertools.groupby(filter(applies, items), key=lambda item: item.function)]
    if config.option.markexpr == "quick":
        tests = [cases[-1:] for cases in tests]
    elif Tessera.is_sanitized:
        tests = [cases[::-4] for cases in tests]
    items[:] = itertools.chain(*tests)


def log_skip(reason, name):
    """For the list with which scripts/test ends."""
    if path := os.environ.get("TESSERA_SKIP_LOG"):
        with open(path, "a") as log:
            log.write(f"{reason}\t{name}\n")


def pytest_sessionstart():
    if DEVICE == "cuda":
        probe = [PROGRAM, "bench", "--dofs", "1", "--degree", "1", "--set", "solver.device=cuda"]
        answer = subprocess.run(probe, capture_output=True, text=True, check=False)
        if "no GPU can be used" in answer.stderr:
            log_skip("no GPU can be used", "the system tests on the GPU")
            pytest.exit("skipped: no GPU", returncode=SKIPPED)


def pytest_sessionfinish(session, exitstatus):
    reporter = session.config.pluginmanager.get_plugin("terminalreporter")
    skipped = reporter.stats.get("skipped", []) if reporter else []
    for report in skipped:
        _, _, reason = report.longrepr
        log_skip(reason.removeprefix("Skipped: "), report.nodeid.partition("[")[0])
    if skipped and exitstatus == pytest.ExitCode.NO_TESTS_COLLECTED:  # a whole file was skipped
        session.exitstatus = SKIPPED
