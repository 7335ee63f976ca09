"""The verification page is what real runs give."""

import subprocess

from conftest import PROGRAM, ROOT
from pytest import approx
from tools import require_libraries


def values_in(page):
    rows = [line.split(" | ") for line in page.read_text().splitlines() if line.startswith("| `")]
    return {(*row[:4], row[6]): float(row[4]) for row in rows}


def test_the_page_is_current_and_within_its_bounds(tmp_path):
    command = [ROOT / "scripts/verify", "--program", PROGRAM, "--output", tmp_path / "page.md"]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    require_libraries(done.stderr)
    assert done.returncode == 0, done.stdout + done.stderr
    found = values_in(tmp_path / "page.md")
    assert len(found) >= 8
    assert found == approx(values_in(ROOT / "docs/verification.md"), rel=1e-4)
