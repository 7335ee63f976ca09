"""The installed tree, the Debian package and the source archive, each used outside the checkout."""

import json
import os
import shutil
import subprocess
import tarfile
from pathlib import Path

import pytest
from conftest import PROGRAM, ROOT
from pytest import approx

BUILD = Path(PROGRAM).parent


def output_of(*command, **options):
    return subprocess.check_output(list(map(str, command)), text=True, **options)


def assert_whole_installation(prefix, folder):
    data = prefix / "share/tessera"
    assert sorted(path.name for path in data.glob("*.sbatch")) == ["cpu.sbatch", "gpu.sbatch", "scaling.sbatch"]
    assert "mesh" in json.loads((data / "problem.schema.json").read_text())["properties"]
    assert (prefix / "share/doc/tessera/docs/cluster.md").exists()
    program = [os.environ.get("MPIEXEC", "mpirun"), "-n", 2, prefix / "bin/tessera"]
    output_of(*program, "solve", data / "configs/heat_sink.yaml", cwd=folder)
    assert json.loads((folder / "heat_sink.out/summary.json").read_text())["max"]["value"] == approx(65.66, abs=0.05)


def test_the_installed_program_solves(tmp_path):
    output_of("cmake", "--install", BUILD, "--prefix", tmp_path / "my tools")
    assert_whole_installation(tmp_path / "my tools", tmp_path)


def test_the_package_names_its_dependencies_and_solves(tmp_path):
    libraries = [line.split()[2] for line in output_of("ldd", PROGRAM).splitlines() if "=>" in line]
    if not shutil.which("dpkg-shlibdeps") or not all(path.startswith(("/lib", "/usr/lib")) for path in libraries):
        pytest.skip("this build is not on Debian's libraries")
    output_of("cpack", "-B", tmp_path, cwd=BUILD)
    (package,) = tmp_path.glob("tessera_*.deb")
    dependencies = output_of("dpkg-deb", "--field", package, "Depends")
    for name in ("openmpi-bin", "libpetsc", "libp4est", "libhdf5-openmpi", "libmetis", "libyaml", "libjansson"):
        assert name in dependencies
    assert "cuda" not in dependencies
    output_of("dpkg-deb", "--extract", package, tmp_path / "root")
    assert_whole_installation(tmp_path / "root/usr", tmp_path)


def test_the_source_archive_has_all_sources_and_no_build(tmp_path):
    if not (ROOT / ".git").exists():
        pytest.skip("this is not a git checkout")
    output_of("cpack", "--config", "CPackSourceConfig.cmake", "-B", tmp_path, cwd=BUILD)
    with tarfile.open(next(tmp_path.glob("tessera-*.tar.gz"))) as archive:
        packed = {member.name.split("/", 1)[1] for member in archive if member.isfile()}
    assert packed == set(output_of("git", "ls-files", "-co", "--exclude-standard", cwd=ROOT).splitlines())


def test_cmake_names_all_that_is_missing(tmp_path):
    hidden = ["-DPETSC_DIR=/nowhere", "-DCMAKE_DISABLE_FIND_PACKAGE_HDF5=ON", "-DP4EST_LIBRARY=OFF"]
    done = subprocess.run(["cmake", "-S", ROOT, "-B", tmp_path, *hidden], capture_output=True, text=True, check=False)
    assert done.returncode != 0
    for advice in ("check PETSC_DIR and PETSC_ARCH", "set HDF5_ROOT", "set P4EST_ROOT"):
        assert advice in done.stderr
