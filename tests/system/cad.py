"""Makes small CAD files."""

import itertools
import subprocess

from tools import require_programs

OPEN_CASCADE = 'SetFactory("OpenCASCADE");\n'
# 40 x 20 x 10, with a hole of radius 3 along z.
PLATE = (
    OPEN_CASCADE + "Box(1) = {0, 0, 0, 40, 20, 10}; Cylinder(2) = {30, 10, -1, 0, 0, 12, 3};\n"
    "BooleanDifference(3) = { Volume{1}; Delete; }{ Volume{2}; Delete; };\n"
)


def export(folder, script, name):
    """Gmsh writes the format of the name's extension."""
    require_programs("Gmsh", "gmsh")
    (folder / "export.geo").write_text(script)
    subprocess.run(["gmsh", "-0", "export.geo", "-o", name], cwd=folder, check=True, capture_output=True)
    return folder / name


def iges_box(sides, unit_flag, unit_name):
    """A box as six loose patches, which is how IGES usually holds a solid."""

    def section(letter, lines):
        return "".join(f"{line:72}{letter}{number:7}\n" for number, line in enumerate(lines, 1))

    directory, parameters = [], []
    for axis, end in itertools.product(range(3), range(2)):
        steps = [[*pair[:axis], end, *pair[axis:]] for pair in itertools.product(range(2), repeat=2)]
        points = [",".join(f"{step * side:.6f}" for step, side in zip(at, sides, strict=True)) + "," for at in steps]
        lines = ["128,1,1,1,1,0,0,1,0,0,0.,0.,1.,1.,0.,0.,1.,1.,1.,1.,1.,1.,", *points, "0.,1.,0.,1.;"]
        entry = len(directory) + 1
        directory.append("".join(f"{field:>8}" for field in (128, len(parameters) + 1, 0, 0, 0, 0, 0, 0, "00000000")))
        directory.append("".join(f"{field:>8}" for field in (128, 0, 0, len(lines), 0, "", "", "", 0)))
        parameters += [f"{line:64}{entry:8}" for line in lines]
    header = [
        "1H,,1H;,7Ha,b,c;d,8Hbox.iges,4Htest,4Htest,32,38,6,308,15,3Hbox,1.,",
        f"{unit_flag},{len(unit_name)}H{unit_name},1,0.01,15H20260101.000000,1.E-06,100.,,,11,0;",
    ]
    counts = f"S{1:7}G{len(header):7}D{len(directory):7}P{len(parameters):7}"
    parts = zip("SGDPT", (["A box"], header, directory, parameters, [counts]), strict=True)
    return "".join(section(letter, lines) for letter, lines in parts)
