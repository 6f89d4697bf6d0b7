/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A whole decimation, by a convolution that keeps some of its results. */
#include <string.h>

#include "stages/joining.h"
#include "stages/resample/joined.h"

/* The filter grows with the factor, and a join has been timed only up to this one. */
#define MOST_DECIMATION 16

static int64_t whole_blocks(const ffl_joined_step *self, int64_t input_end, int64_t end)
{
    const ffl_join *join = self->join;

    (void)end;
    return ffl_ceil_div(ffl_max(0, input_end - input_end % join->block - self->delay),
                        join->spec.decimation);
}

static void copy_taps(const ffl_joined_step *self, const double *bank, double *taps)
{
    memcpy(taps, bank, (size_t)self->join->spec.taps * sizeof *taps);
}

static void use_links(const ffl_joined_step *self, const ffl_node *node, ffl_overlap_save_op *op)
{
    const int64_t input_end = (op->end - 1) * self->join->spec.decimation + self->delay + 1;

    op->from = ffl_link_read(node->in, ffl_round_up(input_end, self->join->block));
    op->to = ffl_link_write(node->out, self->join, op->begin, op->end);
}

static const ffl_joined_method by_decimating = {whole_blocks, copy_taps, use_links};

fftflow_status ffl_joined_decimation_create(ffl_joined_step *self, fftflow_ratio ratio,
                                            ffl_quality quality, ffl_cascade *cascade,
                                            ffl_node *node)
{
    const fftflow_stream *in = &node->in->stream;
    ffl_cascade direct;

    /* One filter differs from a cascade by what either leaks, which rounding must hide. */
    if (ratio.num > 1 || ratio.den == 1 || ratio.den > MOST_DECIMATION ||
        quality == FFL_QUALITY_FAST || node->runtime->precision != FFTFLOW_F32)
        return FFTFLOW_OK;
    ffl_cascade_plan_decimation(ratio.den, quality, &direct);
    FFL_TRY(ffl_node_join(
        node, node->in,
        (ffl_join_spec){FFL_JOIN_PAIRS, .iq = in->iq, .channels = (int64_t)in->channels,
                        .output = node->out->order, .outputs = (int64_t)in->channels, .filters = 1,
                        .taps = direct.steps->tap_count, .decimation = ratio.den},
        &self->join));
    if (!self->join)
        return FFTFLOW_OK;
    *cascade = direct;
    self->method = &by_decimating;
    self->step = cascade->steps;
    self->delay = cascade->steps->reach;
    self->window_frames = self->join->length;
    self->block_frames = ffl_ceil_div(self->join->block, ratio.den);
    node->out->is_written_in_place = self->join->reads_in_place && self->join->writes_in_place;
    return FFTFLOW_OK;
}
