"""cases and sweep: many problems in one job."""

import csv
import json
import re

import pytest
from pytest import approx
from summaries import warnings_in

REUSED = "Reusing the mesh, the operator and the preconditioner"
PLATE = {
    "define": {"watts": 5, "k": 2},
    "mesh": {"box": {"cells": [4, 4, 2]}},
    "materials": {"default": {"conductivity": "k"}},
    "boundaries": {
        "zmin": {"power": "watts"},
        "zmax": {"convection": {"coefficient": 10, "ambient": 20}},
        "xmin": {"value": 20},
    },
    "output": {"probes": {"p": [0.5, 0.5, 0]}},
}
BLOCK = {
    "equation": "elasticity",
    "mesh": {"box": {"cells": [4, 2, 2], "upper": [2, 1, 1]}, "elements": "tetrahedra"},
    "materials": {"default": {"youngs_modulus": 100, "poisson_ratio": 0.3}},
    "boundaries": {"xmin": {"displacement": [0, 0, 0]}, "xmax": {"force": [0, 0, -1]}},
}
# Each case follows the one above it. True if it has that one's operator.
PLATE_CASES = [
    ({}, False),
    ({"define.watts": 95}, True),
    ({"boundaries.zmin": None, "boundaries.a": {"groups": "ymax", "flux": "k * x"}, "define.watts": None}, True),
    ({"boundaries.xmin.value": "5 * y", "boundaries.zmax.convection.ambient": 0, "output.probes.q": [0, 1, 1]}, True),
    ({"materials.hot": {"where": "x > 0.5", "source": 3}, "output.field": "surface"}, True),
    ({"define.k": 3}, False),
    ({"define.k": 3, "boundaries.zmax.convection.coefficient": 11}, False),
    ({}, False),
    ({"boundaries.xmin": None, "boundaries.xmax.value": 20}, False),
    ({"boundaries.xmin": None, "boundaries.zmax": {"power": "-watts"}}, False),
    ({"boundaries.xmin": None, "boundaries.zmax": {"power": "-watts"}, "define.watts": 1}, True),
    ({"mesh.box.upper": [1, 2, 1]}, False),
    ({"mesh.box.upper": [1, 2, 1], "mesh.scale": 2}, False),
    ({"mesh.box.upper": [1, 2, 1], "mesh.scale": 2, "degree": 3}, False),
    ({"time": {"end": 1, "step": 0.5, "initial": 20}}, False),
    ({"adapt.cycles": 2}, False),
]
BLOCK_CASES = [
    ({}, False),
    ({"boundaries.xmax": None, "boundaries.top": {"near": [1, 0.5, 1], "pressure": 2}}, True),
    ({"materials.default.thermal_expansion": 0.01, "materials.default.temperature_change": "x"}, True),
    ({"boundaries.xmin.displacement": [0, "0.1 * z", 0], "materials.default.body_force": [1, 0, 0]}, True),
    ({"materials.default.poisson_ratio": 0.2}, False),
]


def table(tessera):
    with (tessera.results / "cases.csv").open(newline="") as file:
        return list(csv.DictReader(file))


def listing(tessera):
    return json.loads((tessera.results / "cases.json").read_text())


def results_in(folder):
    summary = json.loads((folder / "summary.json").read_text())
    return {key: value for key, value in summary.items() if key not in ("seconds", "memory", "finished_case")}


def outputs_of_cases(result):
    return re.split(r"Case \d+ of \d+: ", result.out.partition("All cases")[0])[1:]


@pytest.mark.quick
@pytest.mark.parametrize(
    ("problem", "cases", "settings", "ranks"),
    [
        (BLOCK, BLOCK_CASES, ["solver.preconditioner=direct"], 2),
        (PLATE, PLATE_CASES[:3], ["solver.preconditioner=chebyshev", "mesh.refine=2", "degree=1"], 1),
        (BLOCK, BLOCK_CASES, [], 3),
        (PLATE, PLATE_CASES, [], 1),
    ],
)
def test_a_case_gives_the_bits_of_its_own_run_and_reuses_what_it_can(tessera, problem, cases, settings, ranks):
    named = {f"c{k}": overrides for k, (overrides, _) in enumerate(cases)}
    result = tessera.attempt({**problem, "cases": named}, *settings, ranks=ranks)
    assert result.status == 0, result.err
    assert [REUSED in text for text in outputs_of_cases(result)] == [is_reused for _, is_reused in cases]
    for name, (_, is_reused) in zip(named, cases, strict=True):
        if is_reused:
            alone = tessera.run("solve", f"case.out/{name}/problem.yaml", "--set=output.directory=alone", ranks=ranks)
            assert alone.status == 0, alone.err
            assert results_in(tessera.results / name) == results_in(tessera.folder / "alone")
            fields = [
                (folder / "solution.vtu").read_bytes() for folder in (tessera.results / name, tessera.folder / "alone")
            ]
            assert fields[0] == fields[1]


def test_a_mesh_file_is_read_once(tessera):
    problem = {"mesh": {"file": str(tessera.configs / "bracket.msh"), "elements": "tetrahedra"}}
    problem["boundaries"] = {"wall": {"value": 0}, "pin": {"power": 1}}
    problem["cases"] = {"a": {}, "bad": {"degree": 9}, "b": {"boundaries.pin.power": 2}, "c": {"degree": 1}}
    result = tessera.attempt(problem, petsc=["-log_view"], ranks=2)
    assert re.findall(r"^(ReadMesh|MultigridSetUp) +(\d+)", result.out, re.MULTILINE) == [
        ("ReadMesh", "1"),
        ("MultigridSetUp", "2"),
    ]


@pytest.mark.quick
def test_every_combination_gets_a_folder_and_a_row(tessera):
    cases = {"idle": {}, "=boost, 2/3": {"DEFINE.watts": 95}}
    sweep = {"define": {"k": [1, 2.5]}, "mesh.box.cells": [[2, 2, 2]]}
    result = tessera.attempt({**PLATE, "cases": cases, "sweep": sweep}, "boundaries.xmin=null", ranks=2)
    assert result.status == 0, result.err
    rows = table(tessera)
    assert list(rows[0])[:4] == ["case", "define.k", "mesh.box.cells", "ranks"]
    assert [(row["case"], row["define.k"], row["mesh.box.cells"]) for row in rows] == [
        (case, k, "[2, 2, 2]") for case in ("idle", "'=boost, 2/3") for k in ("1", "2.5")
    ]
    hottest = [20 + watts * (0.1 + 1 / k) for watts in (5, 95) for k in (1, 2.5)]
    assert [float(row["max.value"]) for row in rows] == approx(hottest)
    folders = [case["folder"] for case in listing(tessera)["cases"]]
    assert folders[1] == "idle_define.k=2.5_mesh.box.cells=2_2_2"
    assert [results_in(tessera.results / folder)["max"]["value"] for folder in folders] == approx(hottest)


def test_names_that_would_share_a_folder_do_not(tessera):
    names = ["a b", "a/b", "A_B", "..", "mesh", "cases.csv", "é" * 150, "é" * 151]
    assert tessera.attempt({**PLATE, "cases": dict.fromkeys(names, {})}, "output.field=false").status == 0
    assert len({path.parent.name.lower() for path in tessera.results.glob("*/summary.json")}) == len(names)
    assert [row["case"] for row in table(tessera)] == names


TIME = {"end": 2, "step": 0.5, "initial": 20}
FAILURES = {
    "degree": ({"degree": 99}, 2),
    "group": ({"boundaries.nowhere.value": 0}, 2),
    "probe": ({"output.probes.p": [9, 9, 9]}, 2),
    "data": ({"materials.default.source": "log(x - 1)"}, 2),
    "imbalance": ({"boundaries.xmin": None, "boundaries.zmax": None}, 2),
    "in_time": ({"time": TIME, "define.k": -1}, 2),
    "later": ({"time": TIME, "define.k": "1.2 - t", "output.every": 1, "output.field": "compact"}, 1),
    "adaptive": ({"adapt.cycles": 2, "define.k": -1}, 2),
    "slow": ({"solver.max_iterations": 1}, 3),
}


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_case_that_fails_loses_no_other(tessera, ranks):
    cases = {"first": {}}
    for name, (overrides, _) in FAILURES.items():
        cases |= {name: overrides, f"after_{name}": {}}
    result = tessera.attempt({**PLATE, "cases": cases}, ranks=ranks)
    assert result.status == 1
    rows = {row["case"]: row for row in table(tessera)}
    assert {name: int(rows[name]["status"]) for name in FAILURES} == {name: case[1] for name, case in FAILURES.items()}
    assert {rows[f"after_{name}"]["max.value"] for name in FAILURES} == {rows["first"]["max.value"]}
    assert rows["degree"]["max.value"] == ""
    assert result.err.count("case degree failed: case.yaml:1: degree must be") == 1


@pytest.mark.parametrize(
    ("case", "flags", "status"),
    [({"solver.max_iterations": 1}, [], 3), ({"define.unused": 1}, ["--strict"], 5), ({"define.unused": 1}, [], 0)],
)
def test_the_status_is_the_worst_of_the_cases(tessera, case, flags, status):
    assert tessera.attempt({**PLATE, "cases": {"a": case, "b": {}}}, petsc=flags).status == status
    assert warnings_in(results_in(tessera.results / "b")) == {}


def test_a_restart_skips_only_what_is_finished_and_unchanged(tessera):
    cases = {"a": {}, "b": {"define.watts": 7}, "c": {"time": TIME}, "d": {"define.k": -1}}
    problem = {**PLATE, "cases": cases}

    def skipped(*settings, status):
        result = tessera.attempt(problem, *settings, petsc=["--restart"], ranks=2)
        assert result.status == status, result.err
        return [text[0] for text in outputs_of_cases(result) if "finished already" in text]

    assert skipped(status=1) == []
    before = table(tessera)
    assert skipped("cases.d=null", status=0) == ["a", "b", "c"]
    assert table(tessera) == before[:3]
    assert skipped("cases.d={}", "define.watts=6", "cases.c=null", status=0) == ["b"]
    assert "finished already" not in tessera.attempt(problem).out


def test_a_restart_solves_again_for_lost_files_and_other_options(tessera):
    problem = {**PLATE, "cases": {"a": {}, "b": {}, "c": {}}}
    line = "output.lines.axis={from: [0, 0, 0], to: [1, 1, 1]}"
    tessera.attempt(problem, line)
    (tessera.results / "a/solution.vtu").unlink()
    (tessera.results / "b/axis.csv").unlink()
    assert tessera.attempt(problem, line, petsc=["--restart"]).out.count("finished already") == 1
    assert "finished already" not in tessera.attempt(problem, line, petsc=["--restart", "-ksp_rtol", "1e-3"]).out
    assert "case.out/b are still those of an earlier job" in tessera.attempt(problem, "cases.b={degree: 0}").out


def test_a_restart_of_cases_spares_a_single_runs_checkpoint(tessera):
    tessera.solve({**PLATE, "time": TIME})
    result = tessera.attempt({**PLATE, "time": TIME, "sweep": {"degree": [1]}}, petsc=["--restart"], ranks=2)
    assert result.status == 2
    assert "is of a run without cases or a sweep" in result.err
    assert (tessera.results / "history.csv").exists()


def test_a_case_that_never_converges_does_not_hold_up_a_job_that_is_out_of_time(tessera):
    problem = {**PLATE, "time": {**TIME, "end": 0.5}, "cases": {"slow": {"solver.max_iterations": 1}, "a": {}, "b": {}}}
    statuses = [tessera.attempt(problem, petsc=["--restart", "--max-seconds", "0"]).status for _ in range(2)]
    assert statuses == [4, 3]


def test_a_restart_solves_again_on_a_changed_mesh_file(tessera):
    (tessera.folder / "a.geo").write_text('SetFactory("OpenCASCADE");\nBox(1) = {0, 0, 0, 1, 1, 1};')
    problem = {"mesh": {"cad": "a.geo", "size": 1}, "boundaries": {"face_1": {"value": 0}}, "sweep": {"degree": [1, 2]}}
    tessera.attempt(problem)
    (tessera.folder / "a.geo").write_text('SetFactory("OpenCASCADE");\nBox(1) = {0, 0, 0, 2, 1, 1};')
    tessera.attempt(problem, petsc=["--restart"])
    assert [float(row["volume"]) for row in table(tessera)] == approx([2, 2])


def test_a_job_that_is_always_out_of_time_still_ends(tessera):
    problem = {**PLATE, "time": TIME, "sweep": {"define.watts": [1, 2]}}
    tessera.attempt(problem, "output.directory=whole")
    statuses = []
    while 0 not in statuses and len(statuses) < 12:
        result = tessera.attempt(problem, petsc=["--restart", "--max-seconds", "0"])
        statuses.append(result.status)
        assert result.status == 0 or re.search("^Stopped by --max-seconds, with a checkpoint", result.out, re.MULTILINE)
    assert statuses == [4] * 7 + [0]
    assert list(table(tessera)[0])[:3] == ["case", "define.watts", "time"]
    assert (
        results_in(tessera.results / "define.watts=2")["max"]
        == results_in(tessera.folder / "whole/define.watts=2")["max"]
    )


def test_a_sweep_shows_how_far_the_results_still_move(tessera):
    result = tessera.attempt({**PLATE, "sweep": {"degree": [3, 1, 2], "define.watts": [1, 2]}})
    rows = {(row["degree"], row["define.watts"]): float(row["probes.p.value"]) for row in table(tessera)}
    for watts, step in zip("12", listing(tessera)["convergence"], strict=True):
        assert (step["coarse"], step["fine"]) == (f"degree=2_define.watts={watts}", f"degree=3_define.watts={watts}")
        (probe,) = (found for found in step["results"] if found["key"] == "probes.p.value")
        assert probe["change"] == approx(abs(rows["3", watts] - rows["2", watts]))
        assert probe["relative_change"] == approx(probe["change"] / rows["3", watts])
    assert "From degree=2_define.watts=1 (405 DoFs) to degree=3_define.watts=1 (1,183 DoFs)" in result.out
    assert "does not show how far" in tessera.attempt({**PLATE, "sweep": {"degree": [2, 2]}}).out


def test_cases_and_a_single_run_replace_each_other_but_no_file_of_the_users(tessera):
    def files():
        return sorted(path.name for path in tessera.results.iterdir())

    tessera.solve(PLATE)
    assert tessera.attempt({**PLATE, "cases": {"a": {"degree": 0}}}).status == 2
    assert files() == ["problem.yaml", "solution.vtu", "summary.json"]
    tessera.attempt({**PLATE, "cases": {"a": None, "b": {"boundaries.xmin": None}}})
    assert files() == ["b", "cases.csv", "cases.json", "problem.yaml"]
    assert tessera.run("solve", "case.out/problem.yaml", "--restart").out.count("finished already") == 1
    tessera.solve(PLATE)
    assert files() == ["b", "problem.yaml", "solution.vtu", "summary.json"]
    (tessera.results / "cases.csv").write_text("case,load\nmine,1\n")
    assert "would overwrite a cases.csv" in tessera.attempt({**PLATE, "cases": {"b": {}}}).err


def test_an_option_that_every_case_overrides_gets_a_warning(tessera):
    assert "--set degree=1 has no effect" in tessera.attempt({**PLATE, "sweep": {"degree": [1, 2]}}, "degree=1").err


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ({"cases": {"a": {}, "b": {"solver.tolerence": 1}}}, 'unknown key "tolerence" in solver'),
        ({"cases": {"a": 5}}, "cases.a must be a map"),
        ({"cases": [{"degree": 1}]}, "cases must be a map"),
        ({"cases": {"a": {"degree=3": 1}}}, "write KEY.PATH: VALUE"),
        ({"cases": {"a": {"output.directory": "x"}}}, "cannot differ between the cases"),
        ({"cases": {"a": {"degree": 1}}, "sweep": {"degree": [2]}}, "is swept too"),
        ({"sweep": {"degree": []}}, "has no values"),
        ({"sweep": {"define.k": list(range(40)), "define.watts": list(range(40))}}, "1,600 problems, over the limit"),
    ],
)
def test_mistakes_in_the_keys_are_refused_before_any_solve(tessera, keys, message):
    result = tessera.attempt({**PLATE, **keys}, ranks=2)
    assert result.status == 2
    (line,) = result.messages
    assert message in line
    assert not tessera.results.exists()


def test_check_looks_at_every_case(tessera):
    tessera.write({**PLATE, "sweep": {"define.k": [1, -1]}})
    result = tessera.run("check", "case.yaml")
    assert result.status == 2
    assert "conductivity is not positive" in result.err
