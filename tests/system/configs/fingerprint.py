"""Reduces a field file to a few numbers for each array. It needs no VTK, so that it runs wherever the program does."""

import array
import math
import re
from operator import mul

TYPE_CODES = {"Float64": "d", "Int32": "i", "Int64": "q", "UInt8": "B"}
DECLARATION = r'<DataArray type="(\w+)" Name="(\w+)" NumberOfComponents="(\d+)" format="appended" offset="(\d+)"'


def read_arrays(path):
    """Each array's name, type, and the values of each of its components."""
    data = path.read_bytes()
    start = data.index(b"_", data.index(b"<AppendedData")) + 1
    for kind, name, count, offset in re.findall(DECLARATION, data[:start].decode()):
        first = start + int(offset) + 8
        length = int.from_bytes(data[first - 8 : first], "little")
        values = array.array(TYPE_CODES[kind], data[first : first + length])
        yield name, kind, [values[c :: int(count)] for c in range(int(count))]


def weights_at(coordinates):
    """A wave that runs askew through the mesh, so that no symmetry hides a value in the wrong place."""
    size = max(max(axis) - min(axis) for axis in coordinates)
    return [math.cos(1 + (3 * x + 5 * y + 7 * z) / size) for x, y, z in zip(*coordinates, strict=True)]


def moments(values, weights):
    """The root mean square and the weighted mean."""
    return [math.sqrt(sum(map(mul, values, values)) / len(values)), sum(map(mul, values, weights)) / len(values)]


def fingerprint(path):
    arrays = {name: (kind, components) for name, kind, components in read_arrays(path)}
    at_points = weights_at(arrays["Points"][1])
    (ends,) = arrays["offsets"][1]
    weights = {len(at_points): at_points, len(ends): [at_points[end - 1] for end in ends]}
    return {
        name: {"type": kind, "count": len(parts[0]), "moments": [moments(p, weights[len(p)]) for p in parts]}
        for name, (kind, parts) in arrays.items()
    }
