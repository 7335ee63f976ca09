// An angle bracket, in millimeters: bolted to a wall by two holes, with a third for a pin. Mesh it with
//     gmsh -3 bracket.geo
SetFactory("OpenCASCADE");
reach = 80; height = 60; width = 40; thickness = 8; fillet = 10; bolt = 4.5; pin = 7;

Box(1) = {0, -width / 2, 0, reach, width, thickness};
Box(2) = {0, -width / 2, 0, thickness, width, height};
// The fillet is a square less a circle.
Box(3) = {thickness, -width / 2, thickness, fillet, width, fillet};
Cylinder(4) = {thickness + fillet, -width, thickness + fillet, 0, 2 * width, 0, fillet};
BooleanDifference(5) = { Volume{3}; Delete; }{ Volume{4}; Delete; };
BooleanUnion(6) = { Volume{1}; Delete; }{ Volume{2, 5}; Delete; };
Cylinder(7) = {-1, -10, 45, thickness + 2, 0, 0, bolt};
Cylinder(8) = {-1, 10, 45, thickness + 2, 0, 0, bolt};
Cylinder(9) = {65, 0, -1, 0, 0, thickness + 2, pin};
BooleanDifference(10) = { Volume{6}; Delete; }{ Volume{7 : 9}; Delete; };

Physical Volume("steel") = {10};
Physical Surface("wall") = {Surface In BoundingBox{-1, -width, -1, 0.1, width, height + 1}};
Physical Surface("bolts") = {Surface In BoundingBox{-1, -16, 39, thickness + 1, 16, 51}};
Physical Surface("pin") = {Surface In BoundingBox{57, -8, -1, 73, 8, thickness + 1}};

Mesh.MeshSizeMax = 8;
Mesh.MeshSizeFromCurvature = 8;
Mesh.ElementOrder = 2; // so that the holes and the fillet are round
Mesh.HighOrderOptimize = 1;
