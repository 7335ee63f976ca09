"""Warnings must stay rare enough to be read, so sound problems get none."""

import random

import pytest

SOUND_PROBLEMS = 24


@pytest.mark.parametrize(
    "name", ["helmholtz", "variable_coefficient", "heat_sink", "nafems_le1", "nafems_t3", "nafems_t4"]
)
def test_an_example_gets_no_warning(tessera, name):
    settings = [f"solver.device={tessera.device}", "output.field=false", "output.directory=case.out"]
    result = tessera.run("solve", tessera.configs / f"{name}.yaml", "--strict", *(f"--set={s}" for s in settings))
    assert (result.status, result.warnings) == (0, {})


def sound_mesh(rng, size):
    """A plate, a block or a quarter of a ring, with a mesh that an engineer would accept."""
    shape = rng.choice(["plate", "plate", "block", "ring"])
    if shape == "ring":
        ring = [f"{size}*(1 + x)*{function}(pi/2*y)" for function in ("cos", "sin")]
        return {"box": {"cells": [8, 12]}, "transform": ring}, 2
    cells = [6, 4, 4] if shape == "block" else [rng.choice([12, 16]), 8]
    return {"box": {"cells": cells, "upper": [size * count / 8 for count in cells]}}, len(cells)


def sound_heat(rng, size):
    conductivity = 10 ** rng.uniform(0, 2.6)
    film = conductivity / size * 10 ** rng.uniform(-2, 0.5)
    heating = rng.choice([{"value": rng.uniform(50, 400)}, {"flux": 50 * conductivity / size}, {"power": 10}])
    material = {"conductivity": conductivity, "source": f"{conductivity / size**2}*(2 + sin(x/{size}))"}
    problem = {
        "materials": {"default": material},
        "boundaries": {"xmin": heating, "xmax": {"convection": {"coefficient": film, "ambient": 20}}},
    }
    if rng.random() < 0.4:
        end = 2e6 * size**2 / conductivity
        material["capacity"] = 2e6
        problem["boundaries"]["xmin"] = {"value": f"20 + 100*sin(t/{end})"}
        problem["time"] = {"end": end, "step": end / 25, "initial": 20}
    return problem


def sound_solid(rng, dim, size):
    """Its strains are about a thousandth."""
    modulus = 10 ** rng.uniform(3, 11)
    force = [rng.uniform(-3e-4, 3e-4) * modulus * size ** (dim - 1) for _ in range(dim)]
    load = rng.choice([{"force": force}, {"pressure": 1e-3 * modulus}])
    return {
        "equation": "elasticity",
        "plane": rng.choice(["stress", "strain"]) if dim == 2 else None,
        "materials": {"default": {"youngs_modulus": modulus, "poisson_ratio": rng.uniform(0.2, 0.35)}},
        "boundaries": {"xmin": {"displacement": [0] * dim}, "xmax": load},
    }


def test_seeded_sound_problems_raise_no_alarm(tessera):
    rng = random.Random(16)
    alarms = []
    for _ in range(SOUND_PROBLEMS // (4 if tessera.is_sanitized else 1)):
        size = 10 ** rng.uniform(-3, 2)
        mesh, dim = sound_mesh(rng, size)
        problem = sound_heat(rng, size) if rng.random() < 0.5 else sound_solid(rng, dim, size)
        problem |= {"mesh": mesh, "degree": rng.choice([2, 3]), "output": {"field": False}}
        result = tessera.attempt(problem)
        assert result.status == 0, result.err
        if result.warnings:
            alarms.append((problem, result.warnings))
    assert alarms == []
