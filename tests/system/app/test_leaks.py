"""The sanitized build reports our leaks, in spite of its suppressions. tests/leaks/planted.c makes them."""

from pathlib import Path

import pytest
from conftest import PROGRAM

pytestmark = pytest.mark.sanitized

LEAKY = Path(PROGRAM).with_name("leaky_tessera")
SQUARE = {"mesh": {"box": {"cells": [2, 2]}}, "boundaries": {"xmin": {"value": 1}}}


def test_each_kind_of_leak_is_reported(tessera, monkeypatch):
    tessera.program = LEAKY
    tessera.solve(SQUARE)
    for source, allocator in [
        ("PetscMalloc", "libpetsc"),
        ("VecCreate", "libpetsc"),
        ("memory_allocate", "device/memory.c"),
        ("json_real", "libjansson"),
    ]:
        monkeypatch.setenv("TESSERA_LEAK", source)
        result = tessera.attempt(SQUARE)
        assert result.status == 23, source
        assert "LeakSanitizer: detected memory leaks" in result.err
        assert allocator in result.err


def test_a_refused_run_keeps_its_status_and_its_one_message(tessera):
    result = tessera.attempt(SQUARE, "materials.default.conductivity=x - 1", ranks=2)
    assert (result.status, len(result.messages)) == (2, 1)
