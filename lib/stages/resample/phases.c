/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A polyphase step of a small ratio, by FFL_JOIN_PHASES. Of the ratio L/M, a cycle is M inputs and
 * L outputs, and a phase is a place within a cycle.
 */
#include "backends/resampling.h"
#include "stages/joining.h"
#include "stages/resample/joined.h"

/* Of transforming a sample, in the multiply-adds of a direct sum. */
#define TRANSFORM_COST 64
/* Every row waits for a whole block, and past this they no longer stay in the cache meanwhile. */
#define MOST_ROWS 256
/* Past this, other steps are most of the work, and a block would be very long at one end. */
#define MOST_RATIO 16

static bool is_worth_joining(const ffl_resample_step *step, const ffl_node *node)
{
    const fftflow_ratio ratio = step->ratio;
    const double change = node->out->stream.rate / node->in->stream.rate;

    return node->runtime->context->is_host && step->kind == FFL_OP_POLYPHASE &&
           ffl_max(ratio.num, ratio.den) <= FFL_MAX_JOINED_PHASES &&
           step->polyphase.width * ratio.num > TRANSFORM_COST * (ratio.num + ratio.den) &&
           ffl_stream_frame_values(&node->out->stream) <= MOST_ROWS && change <= MOST_RATIO &&
           change * MOST_RATIO >= 1;
}

/* How far past the end of a cycle its last output reads. */
static int64_t lookahead(const ffl_resample_step *step)
{
    return step->reach + 1 - ffl_ceil_div(step->ratio.den, step->ratio.num);
}

static int64_t whole_blocks(const ffl_joined_step *self, int64_t input_end, int64_t end)
{
    (void)input_end;
    return end - ffl_modulo(end, self->block_frames);
}

/* The first group of the bank has every phase of the output. */
static void split_into_phases(const ffl_joined_step *self, const double *bank, double *taps)
{
    const ffl_polyphase *shape = &self->step->polyphase;
    const ffl_join_spec *spec = &self->join->spec;
    const int64_t newest = self->delay - ffl_polyphase_start(shape, 0);

    for (int64_t filter = 0; filter < spec->filters; filter++) {
        for (int64_t tap = 0; tap < spec->taps; tap++) {
            const int64_t input = newest + filter % spec->channels - tap * spec->channels;

            *taps++ = input >= 0 && input < shape->width
                          ? bank[input * FFL_PHASE_GROUP + filter / spec->channels]
                          : 0;
        }
    }
}

static const ffl_joined_method by_phases = {whole_blocks, split_into_phases};

fftflow_status ffl_joined_phases_create(ffl_joined_step *self, const ffl_resample_step *step,
                                        ffl_node *node)
{
    const ffl_join_spec spec = {FFL_JOIN_PHASES, .channels = step->ratio.den,
                                .outputs = step->ratio.num,
                                .filters = step->ratio.num * step->ratio.den,
                                .taps = ffl_ceil_div(2 * step->reach, step->ratio.den) + 1};

    if (is_worth_joining(step, node))
        FFL_TRY(ffl_node_join(node, NULL, spec, &self->join));
    if (!self->join)
        return FFTFLOW_OK;
    self->method = &by_phases;
    self->step = step;
    self->delay = lookahead(step);
    self->window_frames = self->join->length * spec.channels;
    self->block_frames = self->join->block * spec.outputs;
    return FFTFLOW_OK;
}
