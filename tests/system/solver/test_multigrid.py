"""Iterations that do not grow, whatever the mesh, the materials, the units and the ranks."""

import json
import re
import subprocess

import pytest
from conftest import PROGRAM
from meshes import into_tetrahedra, lattice
from pytest import approx

INCLUSION = "abs(x - 0.5) < 0.25 and abs(y - 0.5) < 0.25 and abs(z - 0.5) < 0.25"
ODD = "mesh={box: {cells: [23, 19, 17]}}"


@pytest.fixture
def cube(tessera):
    def solve(*settings, **options):
        return tessera.solve(tessera.configs / "variable_coefficient.yaml", "output.field=false", *settings, **options)

    return solve


def levels_of(tessera, *settings, ranks=1, petsc=()):
    """Each as its kind, DoFs, ranks and method."""
    problem = tessera.configs / "variable_coefficient.yaml"
    result = tessera.attempt(problem, *settings, ranks=ranks, petsc=["-ksp_view", *petsc])
    assert (result.status, result.messages) == (0, [])
    found = re.findall(r"level \d+: (.*), (\d+) DoFs on (\d+) rank\(s\), (.*)", result.out)
    return [(kind, int(dofs), int(busy), method) for kind, dofs, busy, method in found], result


@pytest.mark.parametrize(("degree", "finest"), [(1, 5), (2, 4), (3, 4), (4, 3)])
def test_iterations_do_not_grow(cube, degree, finest):
    counts = [cube(f"degree={degree}", f"mesh.refine={finest - k}")["iterations"] for k in range(3)]
    assert max(counts) <= min(12, min(counts) + 2)


@pytest.mark.quick
@pytest.mark.parametrize(
    ("settings", "most"),
    [
        (["degree=8", "mesh.refine=2"], 12),
        (["degree=3", "mesh.refine=2", "mesh.refine_where={where: x^2 + y^2 + z^2 < 0.3, levels: 2}"], 15),
        ([ODD], 12),
        ([ODD, "degree=1"], 12),
        (["quadrature=lobatto"], 12),
        (["quadrature=gauss_extra", "solver.scatter=atomic"], 12),
        (["mesh={box: {cells: [1, 1]}, refine: 6}", "materials.default.conductivity=1 + x"], 10),
        # Cubes that touch along edges cannot have hanging nodes.
        (["mesh={box: {cells: [2, 2, 1], remove: (x - 0.5)*(y - 0.5) > 0}, refine: 3}"], 25),
    ],
)
def test_kinds_of_mesh(cube, settings, most):
    assert cube(*settings, ranks=3)["iterations"] <= most


@pytest.mark.parametrize("conductivity", [1e6, 1e-6])
@pytest.mark.parametrize(
    ("where", "mesh"),
    [
        (INCLUSION, "mesh.refine=4"),
        (INCLUSION, ODD),
        ("abs(z - 0.41) < 0.03 and abs(x - 0.5) < 0.4 and abs(y - 0.5) < 0.4", "mesh.refine=4"),
        ("sin(14*x)*sin(14*y)*sin(14*z) > 0.4", "mesh={box: {cells: [24, 24, 24]}}"),
    ],
)
def test_jumps_and_thin_layers(cube, where, mesh, conductivity):
    materials = {"default": {"source": 1}, "other": {"where": where, "conductivity": conductivity}}
    assert cube(mesh, f"materials={json.dumps(materials)}", ranks=2)["iterations"] <= 15


@pytest.mark.parametrize("condition", ["value: 0", "convection: {coefficient: 1000, ambient: 0}"])
def test_a_patch_of_one_face_holds_the_body(cube, condition):
    patch = f"boundaries={{patch: {{where: z == 0 and abs(x - 0.35) < 0.03 and abs(y - 0.6) < 0.03, {condition}}}}}"
    summary = cube(patch, ranks=2)
    assert summary["iterations"] <= 16
    assert summary["boundaries"]["patch"]["flux"] == approx(-1, rel=1e-7)


def test_copper_block_cooled_only_by_convection(cube):
    summary = cube(
        "mesh.scale=0.01",
        "materials.default={conductivity: 400, power: 0.06}",
        "boundaries.default={convection: {coefficient: 5, ambient: 293}}",
    )
    assert summary["iterations"] <= 15
    assert summary["boundaries"]["default"]["mean"] == approx(293 + 0.06 / (5 * 6e-4), rel=1e-8)


@pytest.mark.parametrize("where", ["x > 0.25 and y > 0.25", "x < 0.75 and y < 0.75"])
def test_a_floating_body_with_a_contrast(cube, where):
    materials = {"default": {"source": "cos(2*pi*x)"}, "good": {"where": where, "conductivity": 1e9}}
    summary = cube("mesh={box: {cells: [64, 64]}}", "boundaries=null", f"materials={json.dumps(materials)}", ranks=2)
    assert summary["iterations"] <= 12


@pytest.mark.parametrize("coefficient", [1e-7, 1e-10])
def test_a_nearly_insulated_body(cube, coefficient):
    summary = cube(
        "mesh={box: {cells: [128, 128]}}",
        "materials.default={source: x}",
        f"boundaries.default={{convection: {{coefficient: {coefficient}, ambient: 0}}}}",
    )
    assert summary["boundaries"]["default"]["mean"] == approx(0.125 / coefficient, rel=summary["residual_floor"])


@pytest.mark.quick
@pytest.mark.parametrize("method", ["pipecg", "gmres", "minres"])
def test_other_krylov_methods(cube, method):
    assert cube("mesh.refine=3", petsc=["-ksp_type", method])["iterations"] <= 15


@pytest.mark.parametrize("mesh", ["cells: [16, 16, 16]", "cells: [23, 19, 17]"])
@pytest.mark.parametrize("periodic", ["[]", "[x, y, z]"])
def test_insulated_and_periodic(cube, mesh, periodic):
    summary = cube(
        f"mesh={{box: {{{mesh}, periodic: {periodic}}}}}",
        "boundaries=null",
        "materials.default={source: 4*pi^2*cos(2*pi*x)}",
        "exact=cos(2*pi*x)",
        ranks=3,
    )
    assert summary["iterations"] <= 12
    assert summary["l2_error"] < 1e-3


@pytest.mark.parametrize(
    ("length", "conductivity", "source"), [(1e-12, 1e-12, 1e12), (1e12, 1e12, 1e-12), (1e-12, 1e12, 1e-12)]
)
def test_units_change_nothing(cube, length, conductivity, source):
    def solve(length, conductivity, source):
        summary = cube(
            f"mesh={{box: {{cells: [8, 8, 8]}}, scale: {length}, geometry_degree: 1}}",
            f"mesh.transform=[x + 0.2*x*y/{length}, y, z]",
            f"materials.default={{conductivity: {conductivity}*(1 + x/{length}), source: {source}}}",
        )
        return summary["iterations"], summary["max"]["value"] * conductivity / (source * length**2)

    assert solve(length, conductivity, source) == approx(solve(1, 1, 1), rel=1e-8)


def test_a_range_beyond_fp32_still_solves(cube):
    summary = cube("mesh.refine=2", "boundaries.default={convection: {coefficient: 1e40, ambient: 0}}")
    assert summary["integral"] == approx(cube("mesh.refine=2")["integral"], rel=1e-7)


@pytest.mark.parametrize(("quadrature", "bad_point"), [("gauss_extra", "0.5"), ("gauss", "0.5 + 0.5/sqrt(3)")])
def test_data_that_are_unsound_only_at_the_points_of_a_level(cube, quadrature, bad_point):
    settings = [f"quadrature={quadrature}", "mesh={box: {cells: [1, 9]}}"]
    settings.append(f"materials.default.conductivity=1/if(x == {bad_point}, 0, 1)")
    assert cube(*settings)["integral"] == approx(cube(*settings, "solver.preconditioner=jacobi")["integral"], rel=1e-8)


@pytest.mark.quick
def test_small_levels_move_to_one_rank(tessera):
    levels, _ = levels_of(tessera, ranks=4)
    assert [level[:3] for level in levels] == [
        ("degree 2", 33**3, 4),
        ("degree 1", 17**3, 4),
        ("degree 1", 9**3, 1),
        ("degree 1, assembled", 3**3, 1),
    ]
    assert levels[-1][3] == "solved directly"


@pytest.mark.quick
@pytest.mark.parametrize("ranks", [1, 3])
def test_split_cells_lead_to_their_parents(tessera, ranks):
    (tessera.folder / "part.msh").write_text(into_tetrahedra(lattice(6, 6, 6)).text())
    levels, result = levels_of(tessera, "mesh={file: part.msh}", ranks=ranks)
    assert [level[:2] for level in levels[2:]] == [("algebraic", 5**3)]
    assert result.summary["iterations"] <= 25


def test_ranks_that_own_few_vertices_of_the_parents(tessera):
    (tessera.folder / "part.msh").write_text(into_tetrahedra(lattice(4, 4, 4)).text())
    levels, result = levels_of(tessera, "mesh={file: part.msh}", ranks=7)
    assert levels[-1][:2] == ("algebraic", 3**3)
    assert result.summary["converged"]


@pytest.mark.unsanitized
def test_amg_repeats_bitwise(cube):
    def results():
        summary = cube("mesh={box: {cells: [31, 29, 33]}}", "degree=1", ranks=5)
        return [summary[key] for key in ("residual", "l2_norm", "energy", "max")]

    assert results() == results() == results()


def test_options_reach_the_coarse_solver(tessera):
    plain, _ = levels_of(tessera, ODD)
    aggressive, _ = levels_of(tessera, ODD, petsc=["-mg_coarse_pc_gamg_aggressive_coarsening", "1"])
    assert aggressive[2][1] < plain[2][1] / 2
    options = ["-mg_coarse_ksp_type", "cg", "-mg_coarse_pc_type", "jacobi", "-mg_coarse_ksp_rtol", "1e-9"]
    levels, result = levels_of(tessera, ODD, ranks=2, petsc=options)
    assert levels[-1] == ("degree 1, assembled", 22 * 18 * 16, 2, "solved on the host")
    assert "type: jacobi" in result.out
    refused = tessera.attempt(tessera.configs / "poisson.yaml", petsc=["-mg_coarse_pc_type", "nonsense"], ranks=2)
    assert refused.status == 2
    assert "nonsense" in refused.err


@pytest.mark.parametrize("given", [[], ["-matptap_via", "allatonce"]])
def test_the_petsc_options_are_left_as_the_user_gave_them(tessera, given):
    """Multigrid has its own choice of Galerkin product on several ranks."""
    levels, result = levels_of(tessera, ODD, "degree=1", ranks=2, petsc=["-options_view", *given])
    assert "algebraic" in [kind for kind, *_ in levels]
    table = result.out.split("#PETSc Option Table entries:")[1].split("#End of PETSc Option Table entries")[0]
    kept = sorted(line.split("#")[0].strip() for line in table.strip().splitlines())
    assert kept == sorted(["-ksp_view", "-options_view", *([" ".join(given)] if given else [])])


def test_the_galerkin_product_that_the_user_names_is_used(tessera):
    problem = tessera.configs / "variable_coefficient.yaml"
    refused = tessera.attempt(problem, ODD, "degree=1", ranks=2, petsc=["-matptap_via", "nonsense"])
    assert refused.status != 0
    assert "nonsense" in refused.err


def test_a_breakdown_costs_one_step_its_multigrid(tessera):
    problem, settings = tessera.configs / "laser.yaml", ["mesh.refine=1", "time.end=0.3", "time.step=0.1"]
    sound = tessera.solve(problem, *settings)
    indefinite = "-mg_coarse_ksp_type richardson -mg_coarse_ksp_max_it 1 -mg_coarse_ksp_richardson_scale -1e6".split()
    result = tessera.attempt(problem, *settings, petsc=[*indefinite, "-ksp_converged_reason"], ranks=2)
    assert result.summary["l2_norm"] == approx(sound["l2_norm"], rel=1e-6)
    assert result.out.count("DIVERGED_INDEFINITE_PC") >= result.summary["steps"] == 3


def test_a_run_that_cannot_fit_names_the_ranks_that_would(tessera):
    settings = ["degree=8", "mesh.box.cells=[5, 5, 5]", "mesh.refine=5", "mesh.transform=[x + y^2/9, y, z]"]
    result = tessera.attempt(tessera.configs / "poisson.yaml", *settings, "quadrature=gauss_extra")
    assert result.status == 2
    assert int(re.search(r"it needs (\d+) ranks", result.err)[1]) > 1


@pytest.mark.unsanitized  # a sanitizer takes memory of its own
def test_the_forecast_is_near_the_peak(tessera):
    summary = tessera.solve(tessera.configs / "poisson.yaml", "mesh.refine=5", "solver.tolerance=0.01")
    command = [PROGRAM, "check", tessera.results / "problem.yaml", "--json"]
    forecast = json.loads(subprocess.run(command, capture_output=True, check=True).stdout)
    assert forecast["memory"] == approx(summary["memory"], rel=0.15)


@pytest.mark.parametrize(("name", "ranks"), [("bracket", 1), ("bracket", 3), ("heat_sink", 2)])
def test_the_coarse_levels_are_the_same_on_any_number_of_threads(tessera, monkeypatch, name, ranks):
    """A residual that stops short of the tolerance shows any change in the preconditioner."""
    settings = [f"mesh.file={tessera.configs / name}.msh", "mesh.refine=1", "degree=1", "solver.max_iterations=4"]
    residuals = []
    gamg = ["-mg_coarse_pc_type", "gamg"]
    for threads, options in ((1, []), (3, []), (3, gamg), (1, [*gamg, "-matptap_via", "scalable"])):
        monkeypatch.setenv("OMP_NUM_THREADS", str(threads))
        result = tessera.attempt(
            tessera.configs / f"{name}.yaml", *settings, petsc=["-ksp_view", *options], ranks=ranks
        )
        assert "algebraic" in result.out
        residuals.append(result.summary["residual"])
    assert residuals[0] == residuals[1]
    assert residuals[2] == approx(residuals[3], rel=1e-3)  # our Galerkin products are PETSc's


@pytest.mark.unsanitized
@pytest.mark.parametrize(("degree", "ranks"), [(2, 1), (3, 3)])
def test_iterations_on_the_tetrahedra_of_a_part(tessera, degree, ranks):
    settings = [f"mesh.file={tessera.configs / 'bracket.msh'}", "mesh.refine=1", f"degree={degree}"]
    assert (
        tessera.solve(tessera.configs / "bracket.yaml", *settings, "output.field=false", ranks=ranks)["iterations"]
        <= 30
    )
