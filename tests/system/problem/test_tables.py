"""tables, and the power maps that they give."""

import pytest
from pytest import approx

PLAIN = {
    "mesh": {"box": {"cells": [2, 2]}},
    "boundaries": {"default": {"value": 0}},
    "tables": {"f": {"file": "f.csv"}},
}
CLEAN = "0,1.5\n10,2.5\n2000,-0.25\n"


def save(tessera, text):
    (tessera.folder / "f.csv").write_bytes(text if isinstance(text, bytes) else text.encode())


def values(tessera, *calls, settings=(), ranks=1):
    derive = {f"v{k}": call for k, call in enumerate(calls)}
    return list(
        tessera.solve({**PLAIN, "output": {"field": False, "derive": derive}}, *settings, ranks=ranks)[
            "derived"
        ].values()
    )


@pytest.mark.quick
@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        '\ufeffSteel, annealed\r\n\r\n"T, C",k\r\n' + CLEAN.replace("\n", ",,\r\n") + ",,,\r\n",
        "# a remark, 1, 2\r2e3 -0.25\r  0 \t 1.5\r10   +2.5",
        '"0","1,5"\n"10","2,5"\n"2000","-0,25"\n',
        "T\tk\n0\t1,5\n10\t2,5\n2000\t-0,25\n".encode("utf-16"),
        ";Wärme °C;k\n;0;1,5\n;;\n;10;2,500\n;2000;-0,25\n".encode("latin-1"),
    ],
)
def test_a_table_as_spreadsheets_save_it(tessera, text):
    save(tessera, text)
    assert values(tessera, "f(4)", "f(2000)", ranks=2) == approx([1.9, -0.25])


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("0;1,500\n1;2,250\n", "line 1 has a comma that may mark either decimals or thousands"),
        ("20;1,5\n1.000;2\n", "line 2 has a number with a point, and line 1 one with a comma"),
        ("2O,1\n30,2\n40,3\n", 'line 1 has "2O" in place of a number'),
        ("0 C;10 W\n40;20\n100;20\n", 'line 1 has "0 C" in place of a number'),
        ("0,10,,ASM,p. 4\n40,20\n100,20\n", 'line 1 has "" in place of a number'),
        ("0,1\n1,\n2,3\n", "line 2 has 1 number"),
        ("0,1\n1,2,5\n", "line 2 has 3 numbers, but line 1 has 2"),
        ("0,1\n5,1\n5,2\n", "lines 2 and 3 are for the same point"),
        ("0,0,1\n1,0,1\n1,1,1\n", "no line has the point (0, 1)"),
        ("0,0,1\n1,0,1\n0,1,1\n", "no line has the point (1, 1)"),
        ("0,1\n", "column 1 has only the number 0"),
        ("0,nan\n1,inf\n", "no line has two or more numbers"),
        ("", "no line has two or more numbers"),
        (b"PK\3\4\0\0", "save the sheet as CSV"),
        ("0,0,1\n1,0,1\n0,1,1\n1,1,1\n", "has 3 columns, so it takes 2 arguments"),
    ],
)
def test_what_is_wrong_or_ambiguous_is_refused(tessera, text, message):
    save(tessera, text)
    result = tessera.attempt(PLAIN, "materials.default.source=f(x)", ranks=2)
    assert result.status == 2
    (line,) = result.messages
    assert message in line


def test_three_variables_in_any_order_of_the_rows(tessera):
    save(tessera, "".join(f"{a},{b},{c},{a * b * c + a}\n" for a in (2, 0, 1) for b in (0, 3) for c in (1, -1)))
    problem = {**PLAIN, "mesh": {"box": {"cells": [2, 2, 2]}}, "boundaries": {"default": {"value": "f(x, y, z)"}}}
    assert tessera.solve({**problem, "exact": "f(x, y, z)"})["h1_error"] < 1e-6
    assert tessera.solve({**problem, "exact": "x*y*z + x"})["h1_error"] < 1e-6


def test_constant_interpolation(tessera):
    settings = ["tables.f.interpolation=constant"]
    save(tessera, CLEAN)
    assert values(tessera, "f(9.9)", "f(10)", settings=settings) == [1.5, 2.5]
    save(tessera, "0,0,1\n1,0,2\n0,1,3\n1,1,4\n")
    assert values(tessera, "f(0.4, 0.6)", "f(1.2, 0.4)", settings=settings) == [3, 2]


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        (["materials.default.source=f(x)"], None),
        (["materials.default.source=if(x < 0.5, f(2*x), 0) + (x > 0.5)*f(2*x - 1)"], None),
        (["materials.default.source=f(3)"], "is read at 3, but its column 1 goes only from 0 to 1"),
        (["materials.default.conductivity=f(T)", "boundaries.default.value=2*x"], "is read at 2 for the point (1, "),
        (["boundaries.default.value=f(t)", "time={end: 4, step: 0.1}"], "is read at 4 when t = 4"),
    ],
)
def test_a_run_that_leaves_the_range_warns(tessera, settings, words):
    save(tessera, "0,1\n1,2\n")
    warning = tessera.attempt(PLAIN, *settings, ranks=3).warnings.get("table_range")
    assert words in warning if words else warning is None


@pytest.mark.parametrize("mesh", [{"box": {"cells": [3, 5]}}, {"box": {"cells": [2, 3, 1]}, "elements": "tetrahedra"}])
def test_a_power_map_keeps_its_total_on_any_mesh(tessera, mesh):
    save(tessera, "".join(f"{i / 7},{j / 7},{(3 * i + j * j) % 5}\n" for i in range(8) for j in range(8)))
    mapped = {"power": 95, "distribution": "f(x, y)"}
    problem = {
        **PLAIN,
        "mesh": mesh,
        "materials": {"default": mapped},
        "boundaries": {"xmin": {"value": 0}, "ymax": mapped},
    }
    summary = tessera.solve(problem, "tables.f.interpolation=constant", ranks=2)
    assert (summary["balance"]["sources"], summary["boundaries"]["ymax"]["flux"]) == approx((95, 95), rel=1e-12)


@pytest.mark.parametrize(("scale", "kinds"), [(1, set()), (0.001, {"idle_setting"})])
def test_a_map_in_other_units_than_the_mesh_is_noticed(tessera, scale, kinds):
    save(tessera, "0,1\n1,2\n")
    result = tessera.attempt(
        PLAIN, f"mesh.scale={scale}", "degree=4", "materials.default={power: 1, distribution: f(x)}", ranks=2
    )
    assert set(result.warnings) == kinds


def test_a_distribution_is_a_source_of_that_shape(tessera):
    problem = {**PLAIN, "tables": None}
    given = tessera.solve(problem, "materials.default.source=6*x")["integral"]
    assert tessera.solve(problem, "materials.default={power: 3, distribution: 10*x}")["integral"] == approx(given)
    assert (
        "must have a positive integral"
        in tessera.attempt(problem, "materials.default={power: 3, distribution: x > 2}").err
    )


def test_a_restart_notices_other_numbers_but_not_another_file(tessera):
    save(tessera, CLEAN)
    problem = {**PLAIN, "materials": {"default": {"source": "f(t)"}}, "time": {"end": 1, "step": 1}}
    tessera.solve(problem)
    (tessera.folder / "moved.csv").write_text("t,f\n" + CLEAN)
    assert tessera.solve(problem, "time.end=2", "tables.f.file=moved.csv", petsc=["--restart"])["steps"] == 2
    save(tessera, CLEAN.replace("2.5", "2.6"))
    assert "the numbers in a file are not those" in tessera.attempt(problem, "time.end=3", petsc=["--restart"]).err
