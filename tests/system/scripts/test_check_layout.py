"""Each rule of scripts/check-layout refuses a tree that breaks it."""

import subprocess
import sys

import pytest
from conftest import ROOT

SOUND = {
    "app/main.c": '#include "model/model.h"',
    "model/model.h": '#include "model/fixed.h"',
    "model/model.c": '#include "model/model.h"',
    "model/fixed.h": "",
    "physics/solid/solid.c": "/* Linear elasticity. */",
    **{f"solver/part_{k}.c": "" for k in range(20)},
}


def check(root, files):
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text + "\n")
    command = [sys.executable, ROOT / "scripts/check-layout", root]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    return done.returncode, done.stderr.splitlines()


def test_a_sound_tree_passes(tmp_path):
    assert check(tmp_path, SOUND) == (0, [])


@pytest.mark.parametrize(
    ("name", "text", "fault"),
    [
        ("problem/keys.c", '#include "model/model.h"', "problem/ may not include model/model.h"),
        ("problem/keys.c", '#include "../model/model.h"', "from the root"),
        ("partition/mesh.c", '#include "device/gpu.h"', "partition/ may not include device/gpu.h"),
        ("model/fixed.c", '#include "model/model.h"', "model/fixed -> model/model"),
        ("solver/loops.cu", "", "solver/ has 21 source files"),
        ("study/summary.c", "\nbool is_elasticity;", 'study/summary.c:2: "elastic" names an equation'),
    ],
)
def test_a_broken_rule_is_named(tmp_path, name, text, fault):
    status, (message,) = check(tmp_path, {**SOUND, name: text})
    assert status == 1
    assert fault in message
