"""The figures that the tutorials print. The verification page has the bracket's bending stress."""

import csv

from conftest import ROOT
from pytest import approx


def rows_of(tessera, example, *settings):
    options = [f"--set={setting}" for setting in ("output.directory=case.out", *settings)]
    result = tessera.run("solve", ROOT / f"configs/{example}.yaml", "--strict", *options)
    assert result.status == 0, result.err
    with (tessera.results / "cases.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def test_the_bracket(tessera):
    _, finest = rows_of(tessera, "bracket_cad", "sweep={degree: [3, 4]}")
    expected = {"peak_stress.value": 126.2, "derived.safety": 1.86, "probes.tip.value.z": -0.226}
    assert {key: float(finest[key]) for key in expected} == approx(expected, rel=0.005)


def test_the_cooler(tessera):
    hottest = {row["case"]: float(row["max.value"]) for row in rows_of(tessera, "cooler")}
    assert hottest == approx({"idle": 28.1, "normal": 65.7, "boost": 94.4, "slow_fan": 105.8}, abs=0.1)
