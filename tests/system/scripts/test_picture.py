"""scripts/picture, on a virtual display."""

import subprocess

import pytest
from conftest import ROOT
from tools import require_module, require_programs

image = require_module("Matplotlib", "matplotlib.image")
require_module("VTK", "vtkmodules.vtkIOXML")
require_programs("Xvfb", "xvfb-run")

TOWER = {"mesh": {"box": {"cells": [1, 1, 4], "upper": [1, 1, 8]}}, "boundaries": {"zmin": {"value": 0}}}


def draw(tessera, *arguments):
    command = ["xvfb-run", "--auto-servernum", ROOT / "scripts/picture", *arguments]
    return subprocess.run(command, cwd=tessera.folder, capture_output=True, text=True, check=False)


@pytest.mark.parametrize("problem", [ROOT / "configs/cook.yaml", {**TOWER, "materials": {"default": {"source": 1}}}])
def test_the_whole_part_is_drawn_in_color(tessera, problem):
    tessera.solve(problem)
    assert draw(tessera, "case.out", "part.png").returncode == 0
    pixels = image.imread(tessera.folder / "part.png")[:, :700]  # without the legend
    is_colored = pixels.max(axis=2) - pixels.min(axis=2) > 0.05
    assert is_colored.mean() > 0.05
    assert not is_colored[[0, -1]].any() and not is_colored[:, [0, -1]].any()


def test_a_file_that_cannot_be_used_is_named(tessera):
    tessera.solve(TOWER)
    for arguments in (["absent.vtu", "part.png"], ["case.out", "absent/part.png"]):
        result = draw(tessera, *arguments)
        assert (result.returncode, "absent" in result.stdout + result.stderr) == (1, True)
