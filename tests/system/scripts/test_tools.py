"""A test whose tool is missing is listed as skipped, or fails where tools are required."""

import os
import subprocess
import sys

import pytest
from conftest import ROOT, SKIPPED

NEEDS = {
    "Gmsh": "import meshes\ndef test_it(tmp_path): meshes.gmsh(tmp_path, '')",
    "SLURM": "import slurm\ndef test_it(): slurm.running_slurm().__enter__()",
    "VTK": "import field\nfield.read_field('solution.vtu')",  # this skips the whole file
}


@pytest.mark.parametrize(("tool", "status"), [("Gmsh", 0), ("SLURM", 0), ("VTK", SKIPPED)])
def test_a_missing_tool(tmp_path, tool, status):
    def run_without_tools(**variables):
        (tmp_path / "vtkmodules.py").write_text("raise ImportError")
        (tmp_path / "test_need.py").write_text(NEEDS[tool])
        environment = {"PATH": str(tmp_path), "PYTHONPATH": os.pathsep.join([str(ROOT / "tests/system"), *sys.path])}
        command = [sys.executable, "-B", "-m", "pytest", "-p", "conftest", "test_need.py"]
        return subprocess.run(command, cwd=tmp_path, env=environment | variables, capture_output=True, check=False)

    assert run_without_tools(TESSERA_SKIP_LOG="log").returncode == status
    assert (tmp_path / "log").read_text().startswith(f"{tool} is not installed\ttest_need.py")
    required = run_without_tools(TESSERA_REQUIRE_TOOLS="1")
    assert required.returncode not in (0, SKIPPED)
    assert f"{tool} is not installed" in required.stdout.decode()
