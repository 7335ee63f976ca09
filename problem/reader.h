/* What every part of the problem file is read with. */
#pragma once
#include "expression/compiler.h"
#include "operator/laws/material.h"
#include "problem/yaml/document.h"

typedef struct {
  const char *path;
  Document *document; /* owns all that the readers allocate */
  Compiler *compiler;
  const char *mesh_directory;        /* where the meshes of CAD files are kept */
  struct ImportedMesh *earlier_mesh; /* it is taken over if the problem asks for the same; may be NULL */

  /* Settings that are read early, because the later sections depend on them. */
  int dim, degree;
  bool is_vector;            /* the unknown has a component for each direction */
  bool is_transient;         /* the problem has a `time` section */
  struct LoadSteps *loading; /* NULL unless the loads come in steps */
  double capacity_weight;    /* see Material */
  Law law;                   /* of a material that chooses no other */
  bool is_axisymmetric, is_large;
  bool is_coupled; /* the equation is one part of a coupled one, and skips the keys of the other */
} ProblemReader;
