"""The part of scripts/benchmark that times whole runs, from the command to the last file, and CalculiX beside them."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from pathlib import Path

STAGES = ("Read", "Set-up", "Solve", "Results", "Output")
QUADRATIC_TETRAHEDRON_NODES = 10


def time_command(command: list[str], folder: Path) -> tuple[float, float, str]:
    """Returns the wall time, the peak bytes of the largest process, and what was printed."""
    with tempfile.TemporaryFile("w+", errors="replace") as output:
        start = time.perf_counter()
        threads = {"OMP_NUM_THREADS": str(len(os.sched_getaffinity(0)))}  # CalculiX takes one unless it is told
        with subprocess.Popen(command, cwd=folder, stdout=output, stderr=output, env=threads | os.environ) as process:
            _, status, usage = os.wait4(process.pid, 0)
        seconds = time.perf_counter() - start
        output.seek(0)
        text = output.read()
    if status or "*ERROR" in text:
        sys.exit(f"benchmark: {shlex.join(command)} failed\n{text}")
    return seconds, 1024 * usage.ru_maxrss, text


def calculix_deck(field: Path) -> str | None:
    """The mesh and the supports of a solid's field, if it has quadratic tetrahedra.

    A support is a displacement that is exactly zero. The time of a direct solver does not depend on the material or the
    load, so the part is of steel and carries its own weight.
    """
    import meshio
    import numpy

    grid = meshio.read(field)
    cells = grid.cells[0].data
    if cells.shape[1] != QUADRATIC_TETRAHEDRON_NODES:
        return None
    points, firsts, numbers = numpy.unique(grid.points, axis=0, return_index=True, return_inverse=True)
    held = numpy.argwhere(grid.point_data["displacement"][firsts] == 0) + 1
    lines = [
        "*NODE, NSET=NALL",
        *(f"{n}, {x:.9e}, {y:.9e}, {z:.9e}" for n, (x, y, z) in enumerate(points, 1)),
        "*ELEMENT, TYPE=C3D10, ELSET=EALL",
        *(", ".join(map(str, [n, *nodes])) for n, nodes in enumerate(numbers.ravel()[cells] + 1, 1)),
        "*MATERIAL, NAME=STEEL\n*ELASTIC\n210000, 0.3\n*DENSITY\n7.85e-9\n*SOLID SECTION, ELSET=EALL, MATERIAL=STEEL",
        "*STEP\n*STATIC\n*BOUNDARY",
        *(f"{node}, {component}" for node, component in held),
        "*DLOAD\nEALL, GRAV, 9810, 0, 0, -1\n*NODE FILE\nU\n*EL FILE\nS\n*END STEP\n",
    ]
    return "\n".join(lines)


def time_run(tessera: Path, device: str, problem: str) -> dict[str, float]:
    """`problem` is a file and its overrides, as words of a shell. A profile slows a run, so it gets a run of its own."""
    file, *settings = shlex.split(problem)
    with tempfile.TemporaryDirectory() as name:
        folder, field = Path(name), Path(name) / "solution.vtu"
        overrides = [
            f"--set={s}" for s in (*settings, f"solver.device={device}", f"output.directory={json.dumps(name)}")
        ]
        command = ["mpirun", "-n", "1", "--bind-to", "none", str(tessera), "solve", file, *overrides]
        _, _, profile = time_command([*command, "-log_view"], Path.cwd())
        values = {stage: float(re.findall(rf"\d: +{stage}: (\S+)", profile)[0]) for stage in STAGES}
        field.unlink(missing_ok=True)
        values["seconds"], values["bytes"], _ = time_command(command, Path.cwd())
        summary = json.loads(min(folder.rglob("summary.json")).read_text())  # of cases, the first
        values |= {key: summary[key] for key in ("dofs", "iterations")}
        settled = (folder / "problem.yaml").read_text()
        has_peer = shutil.which("ccx") and "peak_stress" in summary and "elements: tetrahedra" in settled
        if has_peer and field.exists() and (deck := calculix_deck(field)):
            (folder / "peer.inp").write_text(deck)
            values["peer_seconds"], values["peer_bytes"], _ = time_command(["ccx", "peer"], folder)
    return values


def print_runs(runs: dict[str, dict[str, float]]) -> None:
    columns = ["Run", "DoFs", "Iterations", "Wall time", *STAGES, "Host memory", "CalculiX"]
    print("\n|", *(f"{column} |" for column in columns))
    print("|---" * len(columns) + "|")
    for name, run in runs.items():
        peer = f"{run['peer_seconds']:.1f} s, {run['peer_bytes'] / 1e9:.2f} GB" if "peer_seconds" in run else ""
        times = [f"{run[key]:.2f} s" for key in ("seconds", *STAGES)]
        entries = [
            name,
            f"{run['dofs']:,.0f}",
            f"{run['iterations']:.0f}",
            *times,
            f"{run['bytes'] / 1e9:.2f} GB",
            peer,
        ]
        print("|", *(f"{entry} |" for entry in entries))
