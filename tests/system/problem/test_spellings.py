"""Problem files and options, as users write them for other programs."""

import pytest
from meshes import lattice
from pytest import approx

MERGED = """
mesh: {box: {cells: [4, 1]}}
materials:
  default: &copper {conductivity: 2, source: 0}
  a: &right {where: x > 0.5, <<: *copper, conductivity: 4}
  b: {<<: [{where: abs(x - 0.375) < 0.1}, *right]}
boundaries: {xmin: {value: 0}, xmax: {value: 1}}
"""


@pytest.mark.parametrize("ranks", [1, 3])
def test_own_keys_win_over_merged_ones_and_earlier_maps_over_later(tessera, ranks):
    assert tessera.solve(MERGED, ranks=ranks)["boundaries"]["xmax"]["flux"] == approx(1 / (0.25 / 2 + 0.75 / 4))


def test_an_anchor_within_a_merge_keeps_its_own_keys(tessera):
    materials = "materials={a: {<<: &base {conductivity: 2}, where: x < 0.5, source: 100}, default: *base}"
    probes = "output.probes={<<: {A: [0, 0]}, a: [1, 1]}"
    summary = tessera.solve(MERGED, materials, probes)
    assert (summary["balance"]["sources"], list(summary["probes"])) == (approx(50), ["A", "a"])


def test_only_maps_are_merged(tessera):
    result = tessera.attempt(MERGED.replace("<<: *copper", "<<: 3"))
    assert (result.status, "case.yaml:5: << takes a map" in result.err) == (2, True)


def test_set_takes_any_letter_case(tessera):
    settings = ["Materials.DEFAULT.Conductivity=4", "BOUNDARIES.XMax.VALUE=2", "Mesh.Refine_Where.WHERE=x < 0.1"]
    assert tessera.solve(MERGED, *settings)["boundaries"]["xmax"]["flux"] == approx(8)


@pytest.mark.parametrize("ranks", [1, 3])
def test_a_tilde_is_the_home_directory(tessera, monkeypatch, ranks):
    home = tessera.folder / "home"
    home.mkdir()
    (home / "a.msh").write_text(lattice(2, 2).text())
    monkeypatch.setenv("HOME", str(home))
    tessera.results = home / "results"
    assert tessera.solve({"mesh": {"file": "~/a.msh"}, "output": {"directory": "~/results"}}, ranks=ranks)["cells"] == 4
    assert not (tessera.folder / "~").exists()
