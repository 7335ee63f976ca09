// A processor's cooler, in millimeters: a copper core in an aluminum ring with radial fins. Mesh it with
//     gmsh -3 heat_sink.geo
SetFactory("OpenCASCADE");
fins = 12;
core = 12; ring = 17; reach = 45; // radii
height = 25; foot = 5; thickness = 2;

Cylinder(1) = {0, 0, 0, 0, 0, foot + height, core};
Cylinder(2) = {0, 0, foot, 0, 0, height, ring};
For i In {1 : fins}
  Box(2 + i) = {core, -thickness / 2, foot, reach - core, thickness, height};
  Rotate{{0, 0, 1}, {0, 0, 0}, 2 * Pi * (i - 0.5) / fins} { Volume{2 + i}; }
EndFor
BooleanUnion(100) = { Volume{2}; Delete; }{ Volume{3 : 2 + fins}; Delete; };
BooleanDifference(101) = { Volume{100}; Delete; }{ Volume{1}; };
// The two metals must share their nodes, or no heat passes between them.
BooleanFragments{ Volume{1, 101}; Delete; }{}

base() = Surface In BoundingBox{-reach, -reach, -1, reach, reach, 1};
air() = Abs(CombinedBoundary{ Volume{:}; });
air() -= base();
Physical Volume("copper") = {1};
Physical Volume("aluminum") = {101};
Physical Surface("base") = {base()};
Physical Surface("air") = {air()};

Mesh.MeshSizeMax = 9;
Mesh.ElementOrder = 2; // so that the round faces are round
Mesh.HighOrderOptimize = 1; // untangles the cells that the curving turns inside out
