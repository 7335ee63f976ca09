"""The stages and events that -log_view shows."""

import re

import pytest


def profile_of(tessera, example, *settings, ranks=1):
    """The run, and for each stage the number of calls of each event in it."""
    result = tessera.attempt(tessera.configs / example, *settings, ranks=ranks, petsc=["-log_view", "-ksp_view"])
    assert (result.status, result.messages) == (0, [])
    tables = re.split(r"^--- Event Stage \d+: (.*)$", result.out.split("Object Type")[0], flags=re.MULTILINE)
    return result, {
        stage: {event: int(count) for event, count in re.findall(r"^(\w+) +(\d+) ", table, re.MULTILINE)}
        for stage, table in zip(tables[1::2], tables[2::2], strict=True)
    }


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_steady_solve_shows_each_step_once(tessera, ranks):
    mesh = f"mesh.file={tessera.configs / 'heat_sink.msh'}"
    result, stages = profile_of(tessera, "heat_sink.yaml", mesh, "output.field=true", ranks=ranks)
    assert list(stages)[:6] == ["Main Stage", "Read", "Set-up", "Solve", "Results", "Output"]
    assert stages["Read"]["ReadProblem"] == stages["Read"]["ReadMesh"] == 1
    setup, solve = stages["Set-up"], stages["Solve"]
    assert [setup[event] for event in ("PartitionMesh", "NumberDofs", "Geometry", "MultigridSetUp")] == [1, 1, 1, 1]

    levels = re.findall(r"level (\d+): (.*), \d+ DoFs", result.out)
    assert len(levels) > 2
    timed = {event: count for event, count in setup.items() if event.startswith("LevelSetUp")}
    assert timed == {f"LevelSetUp{depth}": 1 for depth, _ in levels}
    matrix_free = sum(re.fullmatch(r"degree \d", kind) is not None for _, kind in levels)
    assert setup["OperatorSetUp"] == 1 + matrix_free

    assert solve["MultigridCycle"] == solve["PCApply"] >= result.summary["iterations"]
    # Besides KSP's products: the uniform field, the true residual after KSP, and the reactions.
    assert solve["OperatorApply"] == solve["MatMult"] + 3 == result.summary["iterations"] + 3
    assert stages["Results"]["ComputeResults"] == stages["Output"]["WriteField"] == 1


@pytest.mark.quick
def test_adaptive_cycles_are_counted(tessera):
    _, stages = profile_of(tessera, "fichera.yaml", "degree=2", "adapt.cycles=3")
    cycles = len(tessera.history())
    assert cycles == 3
    for event in ("NumberDofs", "Geometry", "MultigridSetUp", "ComputeResults", "WriteCheckpoint"):
        assert sum(counts.get(event, 0) for counts in stages.values()) == cycles, event


def test_each_field_of_a_series_is_counted(tessera):
    _, stages = profile_of(tessera, "laser.yaml", "mesh.refine=1", "time.end=0.3", "time.step=0.1")
    assert stages["Output"]["WriteField"] == len(list(tessera.results.glob("*.vtu"))) > 1
