"""The JSON Schema and the parser agree."""

import json
import re
import subprocess

import pytest
from conftest import PROGRAM, ROOT
from tools import require_module

jsonschema = require_module("jsonschema", "jsonschema")
yaml = require_module("PyYAML", "yaml")

SCHEMA = json.loads(subprocess.check_output([PROGRAM, "--schema"]))
VALIDATOR = jsonschema.Draft7Validator(SCHEMA)
MANUAL = "\n".join(path.read_text() for path in [ROOT / "README.md", *(ROOT / "docs").glob("*.md")])
SQUARE = {"mesh": {"box": {"cells": [2, 2]}}}


def keys_of(schema):
    """Each key's name and schema, at any depth."""
    if isinstance(schema, dict):
        yield from schema.get("properties", {}).items()
    if isinstance(schema, dict | list):
        for part in schema.values() if isinstance(schema, dict) else schema:
            yield from keys_of(part)


@pytest.mark.quick
def test_it_is_a_schema_and_the_manual_has_all_its_keys():
    VALIDATOR.check_schema(SCHEMA)
    keys = dict(keys_of(SCHEMA))
    assert keys["tolerance"]["default"] == 1e-8
    assert [name for name, key in keys.items() if not key["description"]] == []
    assert [name for name in keys if not re.search(rf"`(\w+\.)*{name}`|[{{ ]{name}: ", MANUAL)] == []


@pytest.mark.quick
def test_the_examples_and_the_manual_pass():
    texts = [path.read_text() for path in (ROOT / "configs").glob("*.yaml")]
    texts += [text for text in re.findall(r"```yaml\n(.*?)```", MANUAL, re.DOTALL) if "mesh:" in text]
    assert len(texts) > 12
    for text in texts:
        VALIDATOR.validate(yaml.safe_load(text))


@pytest.mark.parametrize(
    ("change", "is_valid"),
    [
        ({"materials": {"default": {"conductivity": [[2, "x/9"], ["x/9", 1]]}}, "adapt": None}, True),
        ({"boundaries": {"lid": {"groups": "xmin"}}, "solver": {"exchange": "staged"}, "degree": "1 + 2"}, True),
        ({"mesh": {"box": {"cells": [2, 2], "periodic": "x"}, "refine_where": {"where": "x < 0.1"}}}, True),
        ({"materials": {"default": {"conductivty": 1}}}, False),
        ({"solver": {"exchange": "quick"}}, False),
        ({"output": {"probes": {"tip": 0.5}}}, False),
        ({"output": {"field": "maybe"}}, False),
        ({"mesh": {"box": {"cells": [2]}}}, False),
        ({"time": 3}, False),
        ({"boundaries": {"a": {"near": [[0, 0.5], [1, "1/2"]]}}, "output": {"derive": {"a": "2 * energy"}}}, True),
        ({"cases": {"a": {"mesh.refine": 1, "exact": None}}, "sweep": {"degree": [1, 2]}}, True),
        ({"cases": {"a": 1}}, False),
        ({"output": {"lines": {"a": {"from": [0, 0], "too": [1, 1]}}}}, False),
    ],
)
def test_it_judges_as_the_parser_does(tessera, change, is_valid):
    problem = {**SQUARE, **change}
    assert VALIDATOR.is_valid(problem) == is_valid
    assert tessera.attempt(problem).status == (0 if is_valid else 2)
    if is_valid:
        VALIDATOR.validate(yaml.safe_load((tessera.results / "problem.yaml").read_text()))
