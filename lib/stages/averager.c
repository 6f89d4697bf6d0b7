/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/averager.h"

#include <inttypes.h>

/* The length of a row that takes the whole stream. */
#define ENDLESS ((int64_t)1 << 61)

void ffl_averager_init(ffl_averager *self, uint64_t average, bool keeps_partial, int64_t most_group)
{
    self->is_one_row = average == FFTFLOW_UNKNOWN;
    self->keeps_partial = keeps_partial || self->is_one_row;
    self->row_segments = self->is_one_row ? ENDLESS : (int64_t)average;
    self->group = most_group;
    while (!self->is_one_row && self->row_segments % self->group != 0)
        self->group--;
}

int64_t ffl_averager_reserve(ffl_averager *self, ffl_runtime *runtime, int64_t width,
                             int64_t segments)
{
    for (size_t i = 0; i < FFL_COUNT(self->sums); i++)
        ffl_arena_reserve(&runtime->arena, &self->sums[i], 2 * width * (int64_t)sizeof(double));
    /* The last step may bring a partial row too. */
    return ffl_ceil_div(segments, self->row_segments) + (self->keeps_partial && !self->is_one_row);
}

/* Whether a stream of this many segments ends with a row that is not whole. */
static bool ends_on_partial_row(const ffl_averager *self, int64_t segments)
{
    return segments % self->row_segments > 0 &&
           (self->keeps_partial || segments < self->row_segments);
}

int64_t ffl_averager_count(const ffl_averager *self, int64_t segments, bool has_ended)
{
    return segments / self->row_segments + (has_ended && ends_on_partial_row(self, segments));
}

void ffl_notify_of_partial_row(const ffl_node *node, int64_t total, int64_t average,
                               const char *noun)
{
    const int64_t left = total % average;

    if (left > 0 && left == total)
        ffl_notify(&node->runtime->listener, FFTFLOW_WARNING,
                   "average is %" PRId64 ", but the input has only %" PRId64
                   " %s%s, which the one row is made of",
                   average, left, noun, ffl_plural(left));
    else if (left > 0)
        ffl_notify(&node->runtime->listener, FFTFLOW_INFO,
                   "leaving out the last %" PRId64 " of %" PRId64
                   " %ss, too few for a row of %" PRId64,
                   left, total, noun, average);
}

fftflow_status ffl_averager_run(ffl_averager *self, ffl_node *node, int64_t segments, int64_t batch,
                                ffl_segment_taker *take)
{
    const int64_t end = segments - segments % self->group;

    while (self->taken < end)
        FFL_TRY(take(node, ffl_min(end - self->taken, batch * self->group), false));
    if (!node->in->has_ended || self->has_ended)
        return FFTFLOW_OK;
    self->has_ended = true;
    if (!self->keeps_partial)
        ffl_notify_of_partial_row(node, segments, self->row_segments, "segment");
    return ends_on_partial_row(self, segments) ? take(node, segments - self->taken, true)
                                               : FFTFLOW_OK;
}

ffl_average_op ffl_averager_take(ffl_averager *self, int64_t segments, bool closes)
{
    const int64_t in_row = self->taken % self->row_segments;
    const int64_t terms = closes ? in_row + segments : self->row_segments;

    self->taken += segments;
    self->current_sums = !self->current_sums;
    return (ffl_average_op){
        .frames = ffl_ceil_div(segments, self->group),
        .row_frames = ffl_ceil_div(terms, self->group),
        .carried_frames = in_row / self->group,
        .carried = self->sums[!self->current_sums],
        .kept = self->sums[self->current_sums],
        .terms = (double)terms,
    };
}

void ffl_averager_reset(ffl_averager *self)
{
    self->taken = 0;
    self->has_ended = false;
}
