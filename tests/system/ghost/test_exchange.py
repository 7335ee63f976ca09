"""The two routes of ghost values from a GPU. The direct one needs a GPU-aware MPI, and is skipped without."""

import pytest
from conftest import DEVICE

CASES = [
    (
        "poisson.yaml",
        ["mesh.refine=4", "output.field=true"],
    ),  # messages past the size at which MPI changes its protocol
    ("fichera.yaml", ["adapt.cycles=4"]),
    ("bracket.yaml", []),
    ("nafems_t3.yaml", ["time.end=2"]),
]


def results_of(summary):
    return {key: value for key, value in summary.items() if key not in ("seconds", "memory", "exchange")}


@pytest.mark.quick
def test_a_run_says_which_route_it_took(tessera):
    result = tessera.attempt(tessera.configs / "nafems_t4.yaml", ranks=2)
    route = result.summary["exchange"]
    assert route in (("staged", "direct") if DEVICE == "cuda" else ("host",))
    assert (f"exchange: {route}" in result.out) == (DEVICE == "cuda")


@pytest.mark.gpu
def test_auto_is_direct_only_where_direct_is_allowed(tessera):
    problem = tessera.configs / "nafems_t4.yaml"
    result = tessera.attempt(problem, ranks=2)
    is_refused = "this MPI is not GPU-aware" in result.out
    assert result.summary["exchange"] == "staged" or not is_refused
    direct = tessera.attempt(problem, "solver.exchange=direct", ranks=2)
    assert (direct.status, direct.err.count("says that it is not GPU-aware")) == ((2, 1) if is_refused else (0, 0))


@pytest.mark.gpu
@pytest.mark.parametrize("ranks", [2, 4])
@pytest.mark.parametrize(("name", "settings"), CASES)
def test_both_routes_give_the_same_bits(tessera, name, settings, ranks):
    def solve(route):
        overrides = [word for setting in (*settings, f"solver.exchange={route}") for word in ("--set", setting)]
        result = tessera.run(
            "solve", tessera.configs / name, *overrides, "--set=output.directory=case.out", ranks=ranks
        )
        assert result.status == 0, result.err
        fields = [path.read_bytes() for path in sorted(tessera.results.glob("*.vtu"))]
        assert fields
        return result.summary["exchange"], results_of(result.summary), fields

    route, *automatic = solve("auto")
    if route != "direct":
        pytest.skip("this MPI is not GPU-aware")
    assert solve("staged") == ("staged", *automatic)


@pytest.mark.gpu
def test_ranks_that_share_a_gpu_are_warned(tessera, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    assert tessera.attempt(tessera.configs / "nafems_t4.yaml", ranks=3).err.count("3 ranks share a GPU") == 1
    assert "share a GPU" not in tessera.attempt(tessera.configs / "nafems_t4.yaml").err
