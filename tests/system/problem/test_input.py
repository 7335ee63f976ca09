"""Bad input gets exit 2, one message with its place and cause, and no output. Untidy input gets the tidy result."""

import json

import pytest

GOOD = """\
degree: 2
mesh:
  box: {cells: [4, 4]}
materials:
  default: {conductivity: 2, source: 1}
boundaries:
  xmin: {value: 0}
"""


def changed(old, new):
    assert old in GOOD
    return GOOD.replace(old, new)


PINCHED = "[4, 4], remove: (x - 0.5)*(y - 0.5) > 0}"
BOMB = "a0: &a0 [x, x]\n" + "".join(f"a{i}: &a{i} [*a{i - 1}, *a{i - 1}]\n" for i in range(1, 50))

# Found by all ranks alike.
IN_THE_TEXT = [
    (
        changed("conductivity", "conductivty"),
        'case.yaml:5: unknown key "conductivty" in materials.default (did you mean "conductivity"?)',
    ),
    (GOOD + "Degree: 3\n", 'case.yaml:8: repeated key "degree"'),
    (GOOD + "time: {end: 1}\n", 'case.yaml:8: time needs the key "step"'),
    (
        changed("xmin", "left"),
        'case.yaml:7: boundaries.left: the mesh has no boundary group "left"; its groups are xmin, xmax, ymin, ymax',
    ),
    (changed("default", "steel"), "case.yaml:5: materials.steel: unknown group"),
    (changed("source: 1", "source: 1 +"), "case.yaml:5: materials.default.source: a value is missing"),
    (changed("source: 1", "source: max(x, y)"), "quote this expression"),
    (changed("source: 1", "source: 1,5"), "the decimal mark is a point"),
    (changed("source: 1", "source: 1/0"), "case.yaml:5: materials.default.source is not finite"),
    (changed("source: 1", "source: 1, power: 1"), "cannot have both source and power"),
    (changed("conductivity: 2", "conductivity: [[2, 1], [0, 2]]"), "must be symmetric"),
    (changed("value: 0", "value: 0, flux: 1"), "cannot have both value and flux"),
    (changed("value: 0", "convection: {coefficient: 1}"), 'needs the key "ambient"'),
    (changed("degree: 2", "degree: 9"), "case.yaml:1: degree must be a whole number from 1 to the limit of 8"),
    (changed("degree: 2", "degree:"), "case.yaml:1: degree has no value"),
    (GOOD + "quadrature: gaus\n", 'case.yaml:8: quadrature cannot be "gaus" (did you mean "gauss"?)'),
    (changed("degree: 2", "degree:\u00a02"), "no-break space"),
    (changed("  box", "\tbox"), "case.yaml:3: YAML is indented with spaces, not tabs"),
    (GOOD + "exact: ! x > 1\n", "case.yaml:8: YAML reads a leading ! as a tag"),
    (changed("[4, 4]}", "[4, 4}"), "case.yaml:3: broken YAML"),
    ((GOOD + "# 20 \xb0C\n").encode("latin-1"), "case.yaml:8: "),
    (GOOD + "---\ndegree: 3\n", "a second YAML document"),
    ("", 'needs the key "mesh"'),
    (changed("[4, 4]", "[4, 4], upper: [1, 0]"), "must be above lower"),
    (changed("[4, 4]", "[4, 4], remove: x > 0"), "removes every cell"),
    (changed("[4, 4]}", "[4, 4]}\n  refine_where: [{levels: 2}]"), 'needs the key "where"'),
    (changed("[4, 4]}", "[4, 4]}\n  refine_where:\n  - {where: x < 1, level: 2}"), 'case.yaml:5: unknown key "level"'),
    (changed("[4, 4]}", "[4, 4]}\n  refine: 2\n  refine_where: {where: x < 1, levels: 17}"), "19 refinement levels"),
    (
        changed("[4, 4]}", PINCHED) + "adapt: {}\n",
        "the cell at (0.625, 0.375) and the cell at (0.375, 0.625) touch only at a corner",
    ),
    (
        changed("[4, 4]}", PINCHED.replace("4]", "4, 1]") + "\n  refine_where: {where: x < 0.1}"),
        "touch only along an edge",
    ),
    (GOOD + "adapt: {cycles: 0}\n", "case.yaml:8: adapt.cycles must be a whole number"),
    (GOOD + "#" * 2**20, "limit of 1 MiB"),
    (BOMB, "aliases expanded"),
    ("exact: " + "[" * 70 + "]" * 70, "limit of 64"),
    (GOOD + "exact: " + "(" * 70 + "x" + ")" * 70, "limit of 64"),
    (changed("[4, 4]", "[4000, 4000]"), "limit of 10 million"),
    (changed("[4, 4]}", "[4, 4]}\n  refine: 19"), "limit of 18"),
    (changed("[4, 4]}", "[4000, 2000, 1]}\n  refine: 18"), "PetscInt"),
]

# Found by some ranks only.
ON_THE_MESH = [
    (
        changed("conductivity: 2", "conductivity: 0.9 - y"),
        "case.yaml:5: materials.default.conductivity is not positive at (0.0281754, 0.971825)",
    ),
    (changed("conductivity: 2", "conductivity: [[1, 2*y], [2*y, 1]]"), "not positive definite at ("),
    (changed("source: 1", "source: sqrt(0.9 - y)"), "case.yaml:5: materials.default.source is not finite at ("),
    (changed("value: 0", "value: 1/(1 - y)"), "case.yaml:7: boundaries.xmin.value is not finite at (0, 1)"),
    (changed("value: 0", "convection: {coefficient: 0.5 - y, ambient: 0}"), "coefficient is negative at (0, "),
    (
        changed("[4, 4]}", "[4, 4]}\n  transform: [x, y - 2*(y > 0.8)*(y - 0.75)]"),
        "case.yaml:4: mesh.transform: the cell at (",
    ),
    (changed("[4, 4]}", "[4, 4]}\n  transform: [x, log(1 - y)]"), "mesh.transform is not finite at (0, 1)"),
    (
        GOOD + "output: {probes: {far: [1.01, 0.5]}}\n",
        "case.yaml:8: output.probes.far: the probe at (1.01, 0.5) is outside",
    ),
    (GOOD + "  also: {where: x == 0 and y > 0.75, flux: 1}\n", "both select the face at (0, 0.875)"),
    (GOOD + "  none: {where: x > 2}\n", "case.yaml:8: boundaries.none selects nothing"),
    (changed("default: {", "low: {where: y < 0.75, "), "the cell at (0.125, 0.875) has no material"),
    (
        changed("value: 0", "flux: 0").replace("source: 1", "source: 100*((x - 0.4)^2 + (y - 0.4)^2 < 0.05^2)"),
        "too coarse to measure",
    ),
    (changed("[4, 4]}", "[4, 4], periodic: [x]}"), "the side xmin is periodic"),
    (
        changed("[4, 4]}", "[4, 4], upper: [100, 0.01]}") + "output: {probes: {above: [1, 0.1]}}\n",
        "the probe at (1, 0.1) is outside the mesh, which spans (0, 0) to (100, 0.01)",
    ),
    (changed("value: 0", "flux: -0.999"), "the imbalance is 0.001"),
    (changed("[4, 4]}", "[4, 4]}\n  refine_where: {where: sqrt(0.9 - y)}"), "where is not a number at (0, 1)"),
    (changed("[4, 4]}", "[4, 4]}\n  refine_where: [&w {where: x + y == 2, levels: 10}, *w]"), "past the limit of 18"),
    (GOOD + "exact: sqrt(0.9 - y)\n", "case.yaml:8: exact is not finite at ("),
]


def assert_refused(result, cause, folder):
    assert result.status == 2, result.err
    assert len(result.messages) == 1, result.err
    assert cause in result.messages[0]
    assert [path.name for path in folder.iterdir() if path.name != "case.yaml"] == []


@pytest.mark.quick
@pytest.mark.parametrize(("text", "cause"), IN_THE_TEXT, ids=[cause for _, cause in IN_THE_TEXT])
def test_mistakes_in_the_text(tessera, text, cause):
    assert_refused(tessera.attempt(text, ranks=2), cause, tessera.folder)


@pytest.mark.quick
@pytest.mark.parametrize(("text", "cause"), ON_THE_MESH, ids=[cause for _, cause in ON_THE_MESH])
def test_mistakes_on_the_mesh(tessera, text, cause):
    assert_refused(tessera.attempt(text, ranks=3), cause, tessera.folder)
    if "exact" not in text:
        assert_refused(tessera.run("check", "case.yaml"), cause, tessera.folder)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ("", "must be solve, check or bench"),
        ("solve", "needs a problem file"),
        ("solve absent.yaml", "absent.yaml: cannot read"),
        ("solve case.yaml --sett a=1", 'did you mean "--set"'),
        ("solve case.yaml --time=10", "solve has no option --time; see"),
        ("solve case.yaml --set degree", "expected KEY.PATH=VALUE"),
        ("solve case.yaml --set solver.tolerence=1e-3", '--set solver.tolerence=1e-3: unknown key "tolerence"'),
        ("solve case.yaml --set output.directory=case.yaml/out", "cannot write to"),
        (
            "solve case.yaml --set mesh.refine=12 --set quadrature=gauss_extra --set mesh.transform=[x+y*y,y] --set solver.device=cpu",
            "of memory",
        ),
        ("solve case.yaml -ksp_type nonesuch", "PETSc refuses the options"),
        ("solve case.yaml -pc_type ilu", "PETSc refuses the options"),
        ("solve case.yaml -pc_type sor", "PETSc refuses the options"),
        ("bench --degree 2,9", "--degree takes"),
    ],
)
def test_mistakes_on_the_command_line(tessera, arguments, cause):
    tessera.write(GOOD)
    assert_refused(tessera.run(*arguments.split(), ranks=2), cause, tessera.folder)


def test_cuda_without_a_gpu_is_refused(tessera, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "")
    assert_refused(tessera.attempt(GOOD, "solver.device=cuda"), "no GPU can be used", tessera.folder)
    assert tessera.attempt(GOOD, "solver.device=auto").summary["device"] == "cpu"


@pytest.mark.quick
@pytest.mark.parametrize(
    "text",
    [
        b"\xef\xbb\xbf" + GOOD.replace("\n", "  \r\n\r\n").encode(),
        GOOD.encode("utf-16"),
        GOOD.upper(),
        "---\n" + changed("source: 1", "source: '2**0', reaction: null") + "solver:\n...\n",
        changed("[4, 4]", "[&n 2*2, *n]"),
    ],
    ids=["windows", "utf-16", "capitals", "spelled out", "alias"],
)
def test_untidy_files(tessera, text):
    assert tessera.solve(text)["integral"] == pytest.approx(1 / 6)


@pytest.mark.quick
def test_overrides(tessera):
    summary = tessera.solve(
        GOOD, "boundaries.xmin=null", 'boundaries."a.b"={groups: [xmax], value: 1}', "mesh.box.cells=[1, 1, 1]"
    )
    assert list(summary["boundaries"]) == ["a.b"]
    assert (summary["dofs"], summary["integral"]) == (27, pytest.approx(7 / 6))


def test_check_builds_no_large_mesh(tessera):
    tessera.write(changed("[4, 4]}", "[5, 4], remove: x > 0.4 and x < 0.6}\n  refine: 11") + "  xmax: {value: 1}\n")
    one, many = (json.loads(tessera.run("check", "case.yaml", "--json", "--ranks", ranks).out) for ranks in ("1", "16"))
    assert (one["cells"], one["bodies"], {g["name"]: g["size"] for g in one["groups"]}["removed"]) == (16 * 4**11, 2, 8)
    assert one["memory"]["device_bytes"] == pytest.approx(16 * many["memory"]["device_bytes"], rel=0.05)
    assert any("fine mesh" in item for item in one["not_checked"])
