"""tessera init prints a problem file that can be solved once its boundaries are uncommented."""

import re

import pytest
from cad import PLATE, export
from meshes import lattice
from pytest import approx


def completed(text, **replacements):
    for old, new in replacements.items():
        text = text.replace(old, new)
    return re.sub(r"# (first|second):", r"\1:", text)


@pytest.mark.parametrize(("equation", "scale"), [("elasticity", 1), ("diffusion", 0.001)])
def test_from_a_cad_file(tessera, equation, scale):
    export(tessera.folder, PLATE, "plate.step").rename(tessera.folder / 'my "plate": #1.step')
    result = tessera.run("init", 'my "plate": #1.step', "--equation", equation, ranks=2)
    assert result.status == 0, result.err
    assert result.out.count("The part has 1 solid and 7 faces, in millimeters") == 1
    (center,) = re.findall(r"cylinder .* center \((.*)\)", result.out)
    problem = completed(result.out, **{"near: [0, 0, 0]": f"near: [{center}]"})
    summary = tessera.solve(problem, "degree=2", "mesh.size=10")
    assert summary["boundaries"]["second"]["area"] == approx(188.5 * scale**2, rel=1e-3)
    assert summary["boundaries"]["first"]["area"] == approx(200 * scale**2)


@pytest.mark.quick
def test_from_a_mesh_file(tessera):
    text = tessera.run("init", tessera.configs / "bracket.msh", "--equation", "elasticity").out
    assert re.findall(r"#   group (\w+)", text) == ["wall", "bolts", "pin", "steel"]
    summary = tessera.solve(completed(text, NAME="bolts", **{"near: [0, 0, 0]": "near: [65, 0, 4]"}))
    assert summary["cells"] == 1364
    assert summary["boundaries"]["first"]["force"] == approx([0, 0, 100], abs=1e-4)


def test_a_plane_mesh_gets_its_plane(tessera):
    (tessera.folder / "a.msh").write_text(lattice(2, 2).text())
    tessera.write(tessera.run("init", "a.msh", "--equation", "elasticity").out)
    assert tessera.run("check", "case.yaml", "--set", "boundaries.default.displacement=[0, 0]").status == 0


@pytest.mark.parametrize(
    ("arguments", "message"),
    [([], "init needs a CAD file or a mesh"), (["a.step"], "No such file"), (["a.msh"], "cannot read the mesh file")],
)
def test_mistakes_print_no_problem(tessera, arguments, message):
    result = tessera.run("init", *arguments, ranks=2)
    assert (result.status, result.out.partition("---")[0]) == (2, "")
    assert message in result.err
