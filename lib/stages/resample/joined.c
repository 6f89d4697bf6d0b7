/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Of the ratio L/M, a cycle is M inputs and L outputs, and a phase is a place within a cycle. */
#include "stages/resample/joined.h"

#include <stdlib.h>

#include "backends/resampling.h"
#include "stages/joining.h"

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

fftflow_status ffl_joined_step_create(ffl_joined_step *self, const ffl_resample_step *step,
                                      ffl_node *node)
{
    const ffl_join_spec spec = {FFL_JOIN_PHASES, .channels = step->ratio.den,
                                .outputs = step->ratio.num,
                                .filters = step->ratio.num * step->ratio.den,
                                .taps = ffl_ceil_div(2 * step->reach, step->ratio.den) + 1};

    if (is_worth_joining(step, node))
        FFL_TRY(ffl_request_join(node->runtime, spec, &self->join));
    if (!self->join)
        return FFTFLOW_OK;
    self->step = step;
    self->window_frames = self->join->length * spec.channels;
    self->block_frames = self->join->block * spec.outputs;
    node->own_bytes += self->join->device_bytes;
    return FFTFLOW_OK;
}

void ffl_joined_step_reserve(ffl_joined_step *self, ffl_runtime *runtime)
{
    const ffl_join *join = self->join;

    ffl_arena_reserve(&runtime->arena, &self->taps,
                      join->spec.filters * join->spec.taps * ffl_format_size(runtime->precision));
    ffl_arena_reserve(&runtime->arena, &self->filters, join->filter_bytes);
    ffl_arena_reserve(&runtime->arena, &self->scratch, join->scratch_bytes);
}

/* The first group of the bank has every phase of the output. */
static void split_into_phases(const ffl_joined_step *self, const double *bank, double *taps)
{
    const ffl_polyphase *shape = &self->step->polyphase;
    const ffl_join_spec *spec = &self->join->spec;
    const int64_t newest = lookahead(self->step) - ffl_polyphase_start(shape, 0);

    for (int64_t filter = 0; filter < spec->filters; filter++) {
        for (int64_t tap = 0; tap < spec->taps; tap++) {
            const int64_t input = newest + filter % spec->channels - tap * spec->channels;

            *taps++ = input >= 0 && input < shape->width
                          ? bank[input * FFL_PHASE_GROUP + filter / spec->channels]
                          : 0;
        }
    }
}

fftflow_status ffl_joined_step_load(const ffl_joined_step *self, const double *bank,
                                    const ffl_runtime *runtime)
{
    const ffl_join_spec *spec = &self->join->spec;
    const ffl_ring ring = {self->taps, .rows = spec->filters, .capacity = spec->taps};
    double *taps = malloc((size_t)(ring.rows * ring.capacity) * sizeof *taps);

    if (!taps)
        return FFL_OUT_OF_MEMORY();
    split_into_phases(self, bank, taps);

    const fftflow_status status = ffl_upload_reals(runtime->queue, ring.data, taps,
                                                   ring.rows * ring.capacity, runtime->precision);
    free(taps);
    FFL_TRY(status);
    return FFL_RUN(runtime, FFL_OP_LOAD_FILTERS,
                   .load_filters = {self->join, ring, 0, self->filters, self->scratch});
}

fftflow_status ffl_joined_step_run(const ffl_joined_step *self, ffl_ring_source from, ffl_ring to,
                                   int64_t position, int64_t frames, const ffl_runtime *runtime)
{
    return FFL_RUN(runtime, FFL_OP_OVERLAP_SAVE,
                   .overlap_save = {.join = self->join,
                                    .from = {from},
                                    .to = {to},
                                    .begin = position,
                                    .end = position + frames,
                                    .delay = lookahead(self->step),
                                    .filters = self->filters,
                                    .scratch = self->scratch});
}
