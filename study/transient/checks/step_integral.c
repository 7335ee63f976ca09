#include "study/transient/checks/step_integral.h"

enum { MOST_PIECES = 100 };
static const double TOLERANCE = 2e-3;
/* A piece is sampled and split off its center, so that the samples do not keep time with a periodic datum. */
static const double SPLIT = 0.4621;
/* The splits that a reader starts with, as a number of instructions, and the splits that each step earns it. */
static const double SPARE_INSTRUCTIONS = 3e5, SPLITS_PER_STEP = 1;

typedef struct {
  double times[3], values[3];
  double doubt; /* of its integral */
} Piece;

PetscErrorCode datum_reader_create(const TimedDatum *datum, DatumReader *reader) {
  *reader = (DatumReader){.expression = datum->expression,
                          .spare_splits = MOST_PIECES + SPARE_INSTRUCTIONS / datum->expression.length};
  return timed_code_adopt(&reader->code, 1, &reader->expression);
}

PetscErrorCode datum_reader_destroy(DatumReader *reader) { return timed_code_destroy(&reader->code); }

double read_datum(DatumReader *reader, const DatumPoint *point, double time) {
  timed_code_set(&reader->code, time);
  return expression_value(&reader->expression, point->x) - point->rest;
}

static Interval range_of(const double values[3]) {
  return interval_hull(interval_at(values[0]), interval_hull(interval_at(values[1]), interval_at(values[2])));
}

/* By the parabola through the piece's three times. */
static double integral_of(const Piece *piece, double first, double middle, double last) {
  const double of_middle = 1 / (6 * SPLIT * (1 - SPLIT)), of_last = (2 - 3 * SPLIT) / (6 * (1 - SPLIT));
  return (piece->times[2] - piece->times[0]) * (first + of_middle * (middle - first) + of_last * (last - first));
}

static double magnitude_of(const Piece *piece) {
  return integral_of(piece, fabs(piece->values[0]), fabs(piece->values[1]), fabs(piece->values[2]));
}

/* Where the bounds are far wider than the samples show, a pulse may hide between them. */
static Piece make_piece(DatumReader *reader, const DatumPoint *point, const double times[2], const double ends[2]) {
  const double length = times[1] - times[0], middle = times[0] + SPLIT * length;
  Piece piece = {{times[0], middle, times[1]}, {ends[0], read_datum(reader, point, middle), ends[1]}, 0};
  const double width = interval_width(bounds_at_point(&reader->expression, point->x, (Interval){times[0], times[1]}));
  const double bend = fabs(piece.values[1] - ends[0] - SPLIT * (ends[1] - ends[0]));
  piece.doubt = length * (width > 2 * interval_width(range_of(piece.values)) ? width : bend);
  return piece;
}

StepIntegral integrate_step(DatumReader *reader, const DatumPoint *point, Interval step, const double ends[2],
                            double negligible) {
  Piece pieces[MOST_PIECES];
  int count = 1;
  pieces[0] = make_piece(reader, point, (const double[2]){step.low, step.high}, ends);
  for (reader->spare_splits += SPLITS_PER_STEP; count < MOST_PIECES && reader->spare_splits > 0;) {
    int worst = 0;
    double magnitude = negligible;
    for (int p = 0; p < count; p++) {
      magnitude += magnitude_of(&pieces[p]);
      if (pieces[p].doubt > pieces[worst].doubt) worst = p;
    }
    const Piece whole = pieces[worst];
    if (!(whole.doubt > TOLERANCE * magnitude)) break;
    pieces[worst] = make_piece(reader, point, &whole.times[0], &whole.values[0]);
    pieces[count++] = make_piece(reader, point, &whole.times[1], &whole.values[1]);
    reader->spare_splits--;
  }
  StepIntegral sums = {.range = EMPTY_INTERVAL};
  for (const Piece *piece = pieces; piece < pieces + count; piece++) {
    double off[3];
    for (int k = 0; k < 3; k++)
      off[k] = fabs(piece->values[k] - ends[0] -
                    (ends[1] - ends[0]) * ((piece->times[k] - step.low) / interval_width(step)));
    for (int k = 0; k < 3; k++)
      if (fabs(piece->values[k]) > sums.peak) sums.peak = fabs(piece->values[k]), sums.peak_time = piece->times[k];
    sums.integral += integral_of(piece, piece->values[0], piece->values[1], piece->values[2]);
    sums.magnitude += magnitude_of(piece);
    sums.off_line += integral_of(piece, off[0], off[1], off[2]);
    sums.range = interval_hull(sums.range, range_of(piece->values));
  }
  return sums;
}
