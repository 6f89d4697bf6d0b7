/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Of the ratio L/M, a cycle is M inputs and L outputs, and a phase is a place within a cycle. */
#include "stages/resample/joined.h"

#include <stdlib.h>
#include <string.h>

#include "backends/resampling.h"
#include "stages/joining.h"

/* Of transforming a sample, in the multiply-adds of a direct sum. */
#define TRANSFORM_COST 64
/* Every row waits for a whole block, and past this they no longer stay in the cache meanwhile. */
#define MOST_ROWS 256
/* Past this, other steps are most of the work, and a block would be very long at one end. */
#define MOST_RATIO 16
/* The filter grows with the factor, and a join has been timed only up to this one. */
#define MOST_DECIMATION 16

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
    FFL_TRY(ffl_request_join(
        node->runtime,
        (ffl_join_spec){FFL_JOIN_PAIRS, .iq = in->iq, .channels = (int64_t)in->channels,
                        .input = node->in->order, .output = node->out->order,
                        .outputs = (int64_t)in->channels, .filters = 1,
                        .taps = direct.steps->tap_count, .decimation = ratio.den},
        &self->join));
    if (!self->join)
        return FFTFLOW_OK;
    *cascade = direct;
    self->step = cascade->steps;
    self->window_frames = self->join->length;
    self->block_frames = ffl_ceil_div(self->join->block, ratio.den);
    node->in->is_read_in_place = self->join->reads_in_place;
    node->out->is_written_in_place = self->join->reads_in_place && self->join->writes_in_place;
    node->own_bytes += self->join->device_bytes;
    return FFTFLOW_OK;
}

int64_t ffl_joined_step_ready(const ffl_joined_step *self, int64_t input_end, int64_t end)
{
    const ffl_join *join = self->join;

    if (!join->spec.decimation)
        return end - ffl_modulo(end, self->block_frames);
    return ffl_ceil_div(ffl_max(0, input_end - input_end % join->block - self->step->reach),
                        join->spec.decimation);
}

/* A row for each filter, or for each part of a complex one. */
static ffl_ring taps_of(const ffl_joined_step *self)
{
    const ffl_join_spec *spec = &self->join->spec;

    return (ffl_ring){self->taps, .rows = spec->filters << spec->iq, .capacity = spec->taps};
}

void ffl_joined_step_reserve(ffl_joined_step *self, ffl_runtime *runtime)
{
    const ffl_join *join = self->join;
    const ffl_ring taps = taps_of(self);

    ffl_arena_reserve(&runtime->arena, &self->taps,
                      taps.rows * taps.capacity * ffl_format_size(runtime->precision));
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
    const ffl_ring ring = taps_of(self);
    double *taps = calloc((size_t)(ring.rows * ring.capacity), sizeof *taps);

    if (!taps)
        return FFL_OUT_OF_MEMORY();
    if (self->join->spec.decimation)
        memcpy(taps, bank, (size_t)ring.capacity * sizeof *taps);
    else
        split_into_phases(self, bank, taps);

    const fftflow_status status = ffl_upload_reals(runtime->queue, ring.data, taps,
                                                   ring.rows * ring.capacity, runtime->precision);
    free(taps);
    FFL_TRY(status);
    return FFL_RUN(runtime, FFL_OP_LOAD_FILTERS,
                   .load_filters = {self->join, ring, 0, self->filters, self->scratch});
}

fftflow_status ffl_joined_step_run(const ffl_joined_step *self, ffl_ring_source from, ffl_ring to,
                                   int64_t position, int64_t frames, const ffl_node *node)
{
    const int64_t decimation = self->join->spec.decimation;
    ffl_overlap_save_op op = {.join = self->join,
                              .from = {from},
                              .to = {to},
                              .begin = position,
                              .end = position + frames,
                              .delay = lookahead(self->step),
                              .scale = 1,
                              .filters = self->filters,
                              .scratch = self->scratch,
                              .counters = node->runtime->counters};

    if (decimation) {
        op.delay = self->step->reach;
        op.from = ffl_link_read(
            node->in, ffl_round_up((op.end - 1) * decimation + op.delay + 1, self->join->block));
        op.to = ffl_link_write(node->out, self->join, op.begin, op.end);
    }
    return FFL_RUN(node->runtime, FFL_OP_OVERLAP_SAVE, .overlap_save = op);
}
