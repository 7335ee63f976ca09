"""What some tests need beside the program. Without it they are skipped, or fail if TESSERA_REQUIRE_TOOLS is set."""

import importlib
import os
import shutil
import subprocess

import pytest

SEARCH_PATH = os.environ["PATH"] + ":/usr/sbin"
# What the program says if it was built without an optional library.
OPTIONAL_LIBRARIES = {
    "this build has no Gmsh": "Gmsh's library",
    "this build has no CHOLMOD": "CHOLMOD",
    "Exodus II file, but Tessera was built without": "Exodus II's library",
}


def miss(tool):
    if os.environ.get("TESSERA_REQUIRE_TOOLS"):
        pytest.fail(f"{tool} is not installed, and TESSERA_REQUIRE_TOOLS is set", pytrace=False)
    pytest.skip(f"{tool} is not installed", allow_module_level=True)


def require_libraries(errors):
    """Takes what the program has printed to its standard error."""
    for refusal, library in OPTIONAL_LIBRARIES.items():
        if refusal in errors:
            miss(library)


def require_programs(tool, *programs):
    if not all(shutil.which(program, path=SEARCH_PATH) for program in programs):
        miss(tool)


def require_module(tool, name):
    """Returns the module."""
    try:
        return importlib.import_module(name)
    except ImportError:
        miss(tool)


def shared_library(folder, source):
    """Compiles C code, for LD_PRELOAD."""
    library = folder / "preloaded.so"
    subprocess.run(["cc", "-shared", "-fPIC", "-x", "c", "-", "-o", library], input=source, text=True, check=True)
    return library
