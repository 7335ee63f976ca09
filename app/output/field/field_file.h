/* The solution as one VTK file of Lagrange cells. All of it is collective. */
#pragma once
#include "app/output/directory.h"
#include "study/study.h"

/* The file's field data, from which a report draws the boundary. A row of the first has a cell, its face in the order
 * of partition/reference_cell.h or WHOLE_CELL, and a label of model/field/face_labels.h. The second is JSON text. */
#define FACE_LABELS_ARRAY "boundary_faces"
#define LABEL_NAMES_ARRAY "label_names"
/* The format of the name of a mode's array, counted from 1. */
#define SHAPE_ARRAY "mode_%d"
enum { WHOLE_CELL = -1 };

typedef struct FieldFile FieldFile;

/* About the size of the file, and rather too little. */
size_t field_file_bytes(const Model *model);

/* Computes the field, and starts to write a draft of the file. From then on the file needs nothing but the frame's
 * model, so the study may go on. */
PetscErrorCode field_file_start(Directory *directory, OutputFile which, const Frame *frame, FieldFile **started);
PetscErrorCode field_file_is_done(const FieldFile *file, bool *is_done);
/* Waits for the draft, which the next directory_publish takes. Frees the file, also if it fails. */
PetscErrorCode field_file_finish(FieldFile **file);
