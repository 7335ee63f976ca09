// scripts/fuzz meshes this in each format, for seeds.
SetFactory("OpenCASCADE");
DefineConstant[solid = 0, recombined = 0];
If (solid)
  Box(1) = {0, 0, 0, 1, 1, 1};
  Transfinite Volume{1};
  Periodic Surface{2} = {1} Translate{1, 0, 0};
  Physical Volume("body") = {1};
Else
  Rectangle(1) = {0, 0, 0, 1, 1};
  Periodic Curve{2} = {4} Translate{1, 0, 0};
EndIf
Transfinite Curve{:} = 3 - solid;
Transfinite Surface{:};
If (recombined)
  Recombine Surface{:};
EndIf
Physical Surface("plate") = {1};
Physical Curve("edge", 7) = {1, 2};
Physical Point("tip") = {3};
