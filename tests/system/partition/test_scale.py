"""At a fixed load for each rank, what a rank sends, gets, writes and holds does not grow with their number."""

import json
from pathlib import Path

from conftest import PROGRAM, ROOT
from pytest import approx


def measure(tessera, side):
    tessera.write(ROOT / "tests/benchmarks/weak.yaml")
    sides = [f"--set=mesh.box.{key}={[side] * 3}" for key in ("cells", "upper")]
    options = ["--set=solver.device=cpu", *sides]
    counter = Path(PROGRAM).parent / "libtraffic.so"
    result = tessera.run("solve", "case.yaml", *options, ranks=side**3, preload=counter, timeout=900)
    assert result.status == 0, result.err
    assert result.summary["hanging_cells"] > 0
    traffic = json.loads(result.out.split("traffic: ")[1].splitlines()[0])
    return {
        **traffic,
        **result.summary["memory"],
        "iterations": result.summary["iterations"],
        "load": result.summary["dofs"] / side**3,
    }


def test_from_8_to_64_ranks(tessera):
    few, many = measure(tessera, 2), measure(tessera, 4)
    assert many["load"] == approx(few["load"], rel=0.02)
    assert many["iterations"] <= few["iterations"] + 1
    assert many["all_to_alls"] == 0
    assert 0 < many["gathered_bytes"] < 2000 * 64  # a few numbers from each rank, in each partition
    for name in ("written_bytes", "broadcast_bytes", "largest_reduction_bytes"):
        assert 0 < many[name] < 1.1 * few[name], name
    # Of 8 ranks a neighbor stands for several. A gather of the solution alone would triple what a rank gets.
    for name in ("sent_bytes", "received_bytes", "host_bytes"):
        assert 0 < many[name] < 1.5 * few[name], name
