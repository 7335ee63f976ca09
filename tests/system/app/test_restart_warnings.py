"""A restart says when the history that it continues cannot be trusted."""

import shutil

import pytest

from app.test_restart import RESTART, STORED

BASE = {
    "degree": 1,
    "define": {"half": 0.5},
    "mesh": {"box": {"cells": [2, 2]}},
    "materials": {"default": {"source": 1}},
    "boundaries": {"xmin": {"value": 0}},
    "output": {"field": False, "probes": {"a": ["half", 0.25], "b": [0.3, 0], "c": [1, 1]}},
}
IN_TIME = {**BASE, "time": {"end": 0.6, "step": 0.1}}
ADAPTIVE = {**BASE, "adapt": {"cycles": 3}}


def keep_lines(tessera, numbers):
    path = tessera.results / "history.csv"
    lines = path.read_text().splitlines(keepends=True)
    path.write_text("".join(lines[number] for number in numbers))


@pytest.mark.parametrize(("problem", "further", "ranks"), [(ADAPTIVE, "adapt.cycles=5", 1), (IN_TIME, "time.end=1", 3)])
def test_a_moved_probe(tessera, problem, further, ranks):
    """The others are written differently, dropped or new."""
    tessera.solve(problem)
    probes = "output.probes={a: [0.75, 0.25], b: [0.1 + 0.2, 0], d: [0, 0]}"
    result = tessera.attempt(problem, further, probes, petsc=RESTART, ranks=ranks)
    (text,) = result.warnings["probe_moved"].splitlines()
    assert "output.probes.a has moved by 0.25, from (0.5, 0.25) to (0.75, 0.25)" in text
    assert "history_gap" not in result.warnings


def test_a_changed_formula(tessera):
    tessera.solve(IN_TIME, "output.derive={a: integral + 1, b: 2*integral}")
    result = tessera.attempt(IN_TIME, "time.end=1", "output.derive={a: integral+1, b: integral, c: 1}", petsc=RESTART)
    (text,) = result.warnings["probe_moved"].splitlines()
    assert 'output.derive.b has changed from "2*integral"' in text


@pytest.mark.parametrize(
    ("kept", "words", "ranks"),
    [
        ([], "6 of its 6 rows, from the start up to the checkpoint at time 0.6", 1),
        ([0, 1, 2, 3], "3 of its 6 rows, after time 0.3 up to the checkpoint at time 0.6", 1),
        ([0, 1, 4, 6], "3 of its 6 rows, in 2 places, first after time 0.1 and before time 0.4", 3),
    ],
)
def test_lost_steps(tessera, kept, words, ranks):
    tessera.solve(IN_TIME)
    keep_lines(tessera, kept)
    result = tessera.attempt(IN_TIME, "time.end=0.8", petsc=RESTART, ranks=ranks)
    assert words in result.warnings["history_gap"]
    assert result.err.count("has lost") == 1
    assert [int(row["steps"]) for row in tessera.history()] == [*kept[1:], 7, 8]


def test_a_lost_cycle_is_still_reported_after_later_cycles(tessera):
    tessera.solve(ADAPTIVE)
    keep_lines(tessera, [0, 1, 3])
    result = tessera.attempt(ADAPTIVE, "adapt.cycles=5", petsc=RESTART)
    assert "1 of its 3 rows, after cycle 1 and before cycle 3" in result.warnings["history_gap"]


def test_an_end_between_steps_is_no_gap(tessera):
    for end in (0.25, 0.31, 0.5):
        assert "history_gap" not in tessera.attempt(IN_TIME, f"time.end={end}", petsc=RESTART).warnings
    assert len(tessera.history()) == 7


@pytest.mark.parametrize(
    ("name", "further", "rows"), [("in_time", "time.end=0.6", 5), ("adaptive", "adapt.cycles=3", 2)]
)
def test_version_1_checkpoints_know_their_rows(tessera, name, further, rows):
    shutil.copy(STORED / "plate.msh", tessera.folder)
    tessera.results.mkdir()
    shutil.copy(STORED / f"{name}.h5", tessera.results / "checkpoint.h5")
    result = tessera.attempt(STORED / f"{name}.yaml", further, petsc=RESTART)
    assert f"has lost {rows} of its {rows} rows" in result.warnings["history_gap"]
