// A post and an arm of square tube, and a foot. Each is meshed on its own, so they share no nodes. Millimeters.
// gmsh -3 frame.geo
SetFactory("OpenCASCADE");
Box(1) = {-50, -50, -12, 100, 100, 12};
Box(2) = {-20, -20, 0, 40, 40, 200}; Box(3) = {-16, -16, 0, 32, 32, 200};
Box(4) = {20, -15, 150, 180, 30, 30}; Box(5) = {20, -12, 153, 180, 24, 24};
BooleanDifference(6) = { Volume{2}; Delete; }{ Volume{3}; Delete; };
BooleanDifference(7) = { Volume{4}; Delete; }{ Volume{5}; Delete; };
MeshSize{ PointsOf{ Volume{1}; } } = 16;
MeshSize{ PointsOf{ Volume{6}; } } = 14;
MeshSize{ PointsOf{ Volume{7}; } } = 15;
Physical Volume("foot") = {1};
Physical Volume("post") = {6};
Physical Volume("arm") = {7};
