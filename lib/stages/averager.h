/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Means of segments over rows of time. Segments are first summed in small groups, in the precision
 * of the arithmetic, and the groups then in compensated doubles. A group is taken only once it is
 * whole, and lies at a fixed place in the stream, so no rounding depends on how the input is cut.
 */
#ifndef FFL_STAGES_AVERAGER_H
#define FFL_STAGES_AVERAGER_H

#include "stages/node.h"

typedef struct ffl_averager {
    int64_t row_segments;
    int64_t group; /* segments; it divides a row */
    bool is_one_row;
    bool keeps_partial;
    void *sums[2]; /* of the open row: an operation reads one and writes the other */
    int current_sums;
    int64_t taken; /* segments */
    bool has_ended;
} ffl_averager;

/* `average` is as in fftflow_stream. The group is the longest that suits, up to `most_group`. */
void ffl_averager_init(ffl_averager *self, uint64_t average, bool keeps_partial,
                       int64_t most_group);

/* For rows of `width` values. Gives the most rows that a step of so many segments completes. */
int64_t ffl_averager_reserve(ffl_averager *self, ffl_runtime *runtime, int64_t width,
                             int64_t segments);

/* The rows that so many segments complete. */
int64_t ffl_averager_count(const ffl_averager *self, int64_t segments, bool has_ended);

/* The next row to be completed. */
static inline int64_t ffl_averager_row(const ffl_averager *self)
{
    return self->taken / self->row_segments;
}

/*
 * Sums the groups of the `segments` after those taken, of which there may be none, and runs the
 * operation of ffl_averager_take(). With `closes`, the row ends after them, whole or not.
 */
typedef fftflow_status ffl_segment_taker(ffl_node *node, int64_t segments, bool closes);

/* Has the first `segments` taken, up to `batch` groups at a time, and ends with its input. */
fftflow_status ffl_averager_run(ffl_averager *self, ffl_node *node, int64_t segments, int64_t batch,
                                ffl_segment_taker *take);

/* Moves on by `segments`. Gives the operation's counts and sums, and leaves the rest to fill in. */
ffl_average_op ffl_averager_take(ffl_averager *self, int64_t segments, bool closes);

void ffl_averager_reset(ffl_averager *self);

/* Says what became of the end of a stream of `total` segments or frames, if it filled no row. */
void ffl_notify_of_partial_row(const ffl_node *node, int64_t total, int64_t average,
                               const char *noun);

#endif
