"""How warnings reach the user: on the terminal, in the summary, and with --strict in the exit status."""

import json
import os
import re

import pytest
from conftest import ROOT

SOUND = {"mesh": {"box": {"cells": [4, 4]}}, "boundaries": {"xmin": {"value": 0}, "xmax": {"value": 1}}}
DOUBTFUL = {**SOUND, "define": {"spare": 1}}
STRICT = ["--strict"]


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [1, 3])
def test_strict_ends_with_5_after_writing(tessera, ranks):
    result = tessera.attempt(DOUBTFUL, petsc=STRICT, ranks=ranks)
    assert (result.status, list(result.warnings)) == (5, ["unused_name"])
    assert result.messages == [f"warning: {result.warnings['unused_name'].strip()}"]
    assert sorted(os.listdir(tessera.results)) == ["problem.yaml", "solution.vtu", "summary.json"]
    assert result.summary["converged"]


def test_only_a_warning_and_strict_together_change_the_status(tessera):
    assert tessera.attempt(DOUBTFUL).status == 0
    result = tessera.attempt(SOUND, petsc=STRICT)
    assert (result.status, result.summary["warnings"]) == (0, [])


@pytest.mark.parametrize(
    ("settings", "options", "status"),
    [
        (["solver={max_iterations: 1, preconditioner: none}"], [], 3),
        (["time={end: 2, step: 1}"], ["--max-seconds", "0"], 4),
    ],
)
def test_other_statuses_come_before_5(tessera, settings, options, status):
    result = tessera.attempt(DOUBTFUL, *settings, petsc=[*STRICT, *options])
    assert (result.status, "unused_name" in result.warnings) == (status, True)


@pytest.mark.parametrize(("problem", "kinds", "status"), [(SOUND, [], 0), (DOUBTFUL, ["unused_name"], 5)])
def test_check_lists_its_warnings(tessera, problem, kinds, status):
    tessera.write(problem)
    result = tessera.run("check", "case.yaml", "--json", *STRICT)
    assert (result.status, [warning["kind"] for warning in json.loads(result.out)["warnings"]]) == (status, kinds)


def test_a_text_that_is_not_utf8_reaches_the_summary(tessera):
    name = os.fsdecode(b"w\xe4rme.yaml")
    (tessera.folder / name).write_text(json.dumps({**DOUBTFUL, "output": {"directory": "case.out"}}))
    result = tessera.run("solve", name, f"--set=solver.device={tessera.device}")
    assert result.warnings["unused_name"].startswith("w?rme.yaml:1: define.spare")


def test_an_adaptive_run_warns_once_also_after_a_restart(tessera):
    """Each cycle comes upon this doubt anew."""
    problem = {**SOUND, "materials": {"default": {}, "copper": {"where": "x < 0.5", "conductivity": 390}}}
    for cycles in (2, 4):
        result = tessera.attempt(problem, f"adapt.cycles={cycles}", petsc=["--restart"])
        assert len(tessera.history()) == cycles
        assert result.warnings["default_value"].count("\n") == result.err.count("gives no conductivity") == 1


@pytest.mark.quick
def test_the_manual_lists_each_kind():
    declared = re.findall(r'X\(\w+, "(\w+)"\)', (ROOT / "problem/warnings.h").read_text())
    listed = re.findall(r"^\| `(\w+)` \|.+\|.+\|$", (ROOT / "docs/warnings.md").read_text(), re.MULTILINE)
    assert "locking" in declared
    assert sorted(listed) == sorted(declared)
