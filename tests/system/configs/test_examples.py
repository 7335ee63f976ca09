"""Each example still gives the keys and values that release 0.1.0 (commit 17c0d68) gave. New keys are allowed.

The files in release_0.1.0/ hold what `outcome` returned for that release on the CPU. Never record them again.
"""

import json
import re
from pathlib import Path

import pytest
from conftest import DEVICE, ROOT
from pytest import approx

from configs.fingerprint import fingerprint

STORED = Path(__file__).parent / "release_0.1.0"
# The release split the tetrahedra of two examples, as a file without these keys still does.
SPLIT = ["mesh.elements=null", "degree=null"]
# The large examples are shrunk, to keep the test cheap. The others run at their full size.
SETTINGS = {
    "bracket": SPLIT,
    "cook": [],
    "cube": ["mesh.refine=1"],
    "fichera": ["adapt.cycles=4"],
    "heat_sink": SPLIT,
    "helmholtz": ["mesh.refine=1"],
    "laser": ["mesh.refine=1", "time.end=0.5"],
    "nafems_le1": [],
    "nafems_t3": [],
    "nafems_t4": [],
    "poisson": ["mesh.refine=2"],
    "variable_coefficient": ["mesh.refine=3"],
}
# These keys must be there, with any value. Rounding decides which of several equal nodes is a peak's place, "at".
# The connectivity has two edges swapped, as the field file's version now asks; test_output.py holds VTK to its nodes.
ANY_VALUE = r"(^|\.)(version|seconds|memory|at|connectivity\.moments\.0\.1)(\.|$)"
ANY_VALUE_ON_A_GPU = r"(^|\.)(device|exchange|tiled_cells|residual|residual_floor)(\.|$)"
# The release gave all of a shared node's reaction to one of the two supports that meet there.
CORRECTED = {"bracket": ["summary.boundaries.bolts.force.0", "summary.boundaries.wall.force.0"]}
# The release took its algebraic levels from PETSc, and needed more iterations with them.
FASTER = {"bracket": ["summary.iterations", "summary.residual"]}
# Another instruction set moves the values by up to 1e-10. A GPU gathers the coarse levels on fewer ranks, so it may stop
# at another iteration; what the solver's tolerance leaves open is up to 5e-7.
TOLERANCE = 1e-9 if DEVICE == "cpu" else 2e-6


def flatten(value, name=""):
    """Names the numbers as the history's columns are named: probes.tip.value.0"""
    if not isinstance(value, dict | list):
        return {name: value}
    parts = value.items() if isinstance(value, dict) else enumerate(value)
    return {path: leaf for key, part in parts for path, leaf in flatten(part, f"{name}.{key}".lstrip(".")).items()}


def outcome(tessera, name, ranks):
    """Each value that a run wrote, under a name of its own."""
    settings = [*SETTINGS[name], f"solver.device={DEVICE}", "output.field=true", "output.directory=case.out"]
    result = tessera.run("solve", ROOT / f"configs/{name}.yaml", *(f"--set={s}" for s in settings), ranks=ranks)
    assert result.status == 0, result.err
    fields = sorted(tessera.results.glob("*.vtu"))
    found = {"files": {path.name: True for path in tessera.results.iterdir()}, "summary": result.summary}
    found["field"] = fingerprint(fields[-1])
    values = flatten(found)
    if (tessera.results / "history.csv").exists():
        rows = tessera.history()
        values["history.rows"] = len(rows)
        for column in rows[0]:
            kept = rows if column == "iterations" else [rows[0], rows[len(rows) // 2], rows[-1]]
            values[f"history.{column}"] = [json.loads(row[column]) for row in kept]
    return values


def quantity(key):
    """What a key holds, without the component and the place: "force" for summary.boundaries.pin.force.2"""
    if key.startswith("field."):
        return key.rstrip(".0123456789")
    return re.sub(r"(\.(\d+|[xyz]{1,2}))+$", "", key).rpartition(".")[2].replace("mean", "value")


def as_list(value):
    return value if isinstance(value, list) else [value]


def allowed(key, stored):
    """What rounding may make of a stored value."""
    value, kind = stored[key], quantity(key)
    if kind == "iterations" and DEVICE != "cpu":
        return approx(value, abs=2)
    if kind in ("residual", "residual_floor"):  # the last digits of the solution are the first of its residual
        return approx(value, rel=0.5, abs=1e-13)
    of_its_kind = [number for other in stored if quantity(other) == kind for number in as_list(stored[other])]
    if not any(isinstance(number, float) for number in of_its_kind):  # the history writes 20.0 as 20
        return value
    # A component that should be zero is as uncertain as the largest of its kind.
    return approx(value, abs=TOLERANCE * max(map(abs, of_its_kind)))


def is_compared(key):
    return not re.search(ANY_VALUE, key) and (DEVICE == "cpu" or not re.search(ANY_VALUE_ON_A_GPU, key))


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("name", SETTINGS)
def test_keys_and_values_are_those_of_the_release(tessera, name, ranks):
    by_ranks = json.loads((STORED / f"{name}.json").read_text())
    stored = {key: values[-1 if ranks == 3 else 0] for key, values in by_ranks.items()}  # one value may stand for both
    found = outcome(tessera, name, ranks)
    assert [key for key in stored if key not in found] == []
    changed = [key for key in stored if is_compared(key) and found[key] != allowed(key, stored)]
    changed = [key for key in changed if key not in CORRECTED.get(name, []) + FASTER.get(name, [])]
    assert name not in FASTER or found["summary.iterations"] <= stored["summary.iterations"]
    assert {key: found[key] for key in changed} == {key: stored[key] for key in changed}
