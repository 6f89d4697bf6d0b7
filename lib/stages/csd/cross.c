/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/csd/cross.h"

#include <inttypes.h>
#include <math.h>

#include "stages/framing.h"
#include "stages/joining.h"

/* Complex values in a row of all pairs. */
#define MOST_ROW_VALUES (1 << 27)
/* A longer group gathers more rounding, but writes its many pairs less often. */
#define USUAL_GROUP_SEGMENTS 16
#define MOST_GROUP_SEGMENTS 128
#define MOST_GROUP_SAMPLES (8 << 20)

fftflow_status ffl_cross_describe(double reference, int64_t bins, fftflow_stream *out)
{
    const uint64_t most = (uint64_t)sqrt(MOST_ROW_VALUES / (double)bins);
    const bool has_lags = out->values == FFTFLOW_VALUES_CORRELATION;

    out->reference = (uint64_t)reference;
    if (reference == 0 && out->channels > most)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "all pairs of %" PRIu64 " channels are too many: with %s of %" PRIu64
                        ", the limit is %" PRIu64 " channels; set a reference, or select fewer",
                        out->channels, has_lags ? "a max-lag" : "an fft-size",
                        has_lags ? out->bins / 2 : out->fft_size, most);
    return FFTFLOW_OK;
}

ffl_pairs ffl_pairs_of(const fftflow_stream *out)
{
    return (ffl_pairs){(int64_t)out->channels,
                       out->reference ? (int64_t)out->reference - 1 : FFL_ALL_PAIRS, true};
}

double ffl_cross_nanoseconds(const ffl_pairs *pairs, int64_t bins)
{
    return 0.4 * (double)ffl_pairs_slots(pairs) * (double)bins;
}

int64_t ffl_cross_most_group(const ffl_cross *self)
{
    const int64_t samples =
        ffl_stream_frame_values(&self->node.in->stream) * (int64_t)self->transform.fft_size;
    const int64_t wanted = ffl_clamp(2 * ffl_pairs_references(&self->pairs), USUAL_GROUP_SEGMENTS,
                                     MOST_GROUP_SEGMENTS);

    return ffl_clamp(MOST_GROUP_SAMPLES / samples, 1, wanted);
}

fftflow_status ffl_cross_try_joining(ffl_cross *self)
{
    ffl_node *node = &self->node;
    const ffl_join_spec spec = {FFL_JOIN_SPECTRA,
                                .iq = self->transform.iq,
                                .channels = self->pairs.channels,
                                .size = (int64_t)self->transform.fft_size,
                                .hop = (int64_t)self->transform.hop,
                                .detrends = self->detrends};

    if (node->runtime->context->is_host)
        return FFTFLOW_OK;
    return ffl_join_transforms(node, node->in, spec, &self->join, &self->scratch);
}

static int64_t bin_count(const ffl_cross *self)
{
    return ffl_bin_count((int64_t)self->transform.fft_size, self->transform.iq);
}

static int64_t slot_bytes(const ffl_cross *self)
{
    return 2 * bin_count(self) * ffl_format_size(self->node.runtime->precision);
}

void ffl_cross_reserve(ffl_cross *self, int64_t segments)
{
    ffl_node *node = &self->node;
    ffl_runtime *runtime = node->runtime;
    const ffl_spacing spacing = self->segments.spacing;
    const int64_t size = (int64_t)self->transform.fft_size;
    const int64_t group = self->averager.group;
    const int64_t slots = ffl_pairs_slots(&self->pairs);
    const int64_t references = self->pairs.is_hermitian ? 0 : ffl_pairs_references(&self->pairs);
    const int64_t group_bytes =
        (group * ((self->is_welch ? 1 : 2) * self->pairs.channels + references) + slots) *
        slot_bytes(self);
    const int64_t groups = ffl_ceil_div(segments, group);
    /* With no link to hide behind, the start and the end of each batch count. */
    const bool is_alone = runtime->pace == FFTFLOW_PACE_RESIDENT && runtime->budget.sharers == 1;
    const int64_t scratch = runtime->context->tuning.scratch_bytes << (is_alone && self->join);
    const int64_t most = ffl_max(1, scratch / group_bytes);

    /* A step's batches are of one size, since a short one would leave a device idle. */
    self->batch = ffl_ceil_div(groups, ffl_ceil_div(groups, most));
    self->batch_rows = ffl_ceil_div(self->batch * group, self->averager.row_segments);
    self->segments.size = size;
    node->in->history =
        self->segments.length + group * ffl_ceil_div(spacing.frames, spacing.segments);
    node->out->step_frames =
        ffl_averager_reserve(&self->averager, runtime, 2 * slots * bin_count(self), segments);

    const int64_t held = self->batch * group;
    ffl_arena_reserve(&runtime->arena, &self->window, size * ffl_format_size(runtime->precision));
    ffl_arena_reserve_ring(&runtime->arena, &self->cut,
                           self->is_welch ? 0 : ffl_stream_frame_values(&node->in->stream),
                           held * size, runtime->precision);
    ffl_arena_reserve(&runtime->arena, &self->spectra,
                      held * self->pairs.channels * slot_bytes(self));
    ffl_arena_reserve(&runtime->arena, &self->references, held * references * slot_bytes(self));
    ffl_arena_reserve(&runtime->arena, &self->products, self->batch * slots * slot_bytes(self));
    ffl_arena_reserve(&runtime->arena, &self->sums, self->batch_rows * slots * slot_bytes(self));
}

fftflow_status ffl_cross_start(ffl_node *node)
{
    ffl_cross *self = (ffl_cross *)node;

    FFL_TRY(ffl_upload_window(node->runtime, self->join, &self->transform, self->window));
    if (self->join)
        return FFTFLOW_OK;
    return ffl_framing_plan(node,
                            self->is_welch ? FFL_TRANSFORM_PERIODOGRAM : FFL_TRANSFORM_ANALYSE,
                            &self->transform, self->batch * self->averager.group, &self->plan);
}

void ffl_cross_destroy(ffl_node *node)
{
    ffl_plan_free(((ffl_cross *)node)->plan);
    ffl_join_free(((ffl_cross *)node)->join);
}

/* A back end may transform the segments of a group as one, which must not join two of our rows. */
static fftflow_status transform_in_place(const ffl_cross *self, int64_t segments)
{
    const int64_t hop = self->segments.spacing.frames;
    const int64_t end = (self->averager.taken + segments - 1) * hop + self->segments.size;

    if (self->join)
        return FFL_RUN(self->node.runtime, FFL_OP_FRAMES,
                       .frames = {.join = self->join,
                                  .position = self->averager.taken * hop,
                                  .frames = segments,
                                  .scratch = self->scratch,
                                  .counters = self->node.runtime->counters,
                                  .from = ffl_link_read(self->node.in, end),
                                  .window = self->window,
                                  .spectra = self->spectra});
    return FFL_RUN(self->node.runtime, FFL_OP_PERIODOGRAM,
                   .periodogram = {.plan = self->plan,
                                   .from = ffl_link_source(self->node.in),
                                   .position = self->averager.taken * hop,
                                   .hop = hop,
                                   .segments = segments,
                                   .group = self->averager.group % 2 ? 1 : 2,
                                   .window = self->window,
                                   .detrends = self->detrends,
                                   .spectra = self->spectra});
}

/* Cuts out the next segments of `count` channels from `first` on, and transforms them. */
static fftflow_status transform(const ffl_cross *self, ffl_segments_op cut, int64_t first,
                                int64_t count, void *spectra)
{
    const ffl_runtime *runtime = self->node.runtime;
    const int64_t parts = self->transform.iq ? 2 : 1;

    cut.first = self->averager.taken;
    cut.from = ffl_link_source(self->node.in);
    cut.from.ring = ffl_ring_rows(cut.from.ring, first * parts, count * parts, runtime->precision);
    cut.to = ffl_ring_rows(self->cut, 0, count * parts, runtime->precision);
    FFL_TRY(FFL_RUN(runtime, FFL_OP_SEGMENTS, .segments = cut));
    return FFL_RUN(runtime, FFL_OP_ANALYSE,
                   .analyse = {.plan = self->plan,
                               .from = {cut.to, 0, cut.segments * cut.size},
                               .hop = cut.size,
                               .frames = cut.segments,
                               .window = self->window,
                               .spectra = spectra});
}

static fftflow_status multiply(const ffl_cross *self, int64_t segments)
{
    const ffl_pairs *pairs = &self->pairs;
    const int64_t first_reference = ffl_max(0, pairs->reference);
    ffl_segments_op cut = self->segments;
    ffl_cross_op products = {.references =
                                 (char *)self->spectra + first_reference * slot_bytes(self),
                             .reference_stride = pairs->channels * bin_count(self),
                             .spectra = self->spectra,
                             .pairs = *pairs,
                             .bins = bin_count(self),
                             .segments = segments,
                             .group = self->averager.group,
                             .products = self->products};

    cut.segments = segments;
    FFL_TRY(self->is_welch ? transform_in_place(self, segments)
                           : transform(self, cut, 0, pairs->channels, self->spectra));
    if (!pairs->is_hermitian) {
        cut.lead = cut.length = 0;
        products.references = self->references;
        products.reference_stride = ffl_pairs_references(pairs) * products.bins;
        FFL_TRY(
            transform(self, cut, first_reference, ffl_pairs_references(pairs), self->references));
    }
    return FFL_RUN(self->node.runtime, FFL_OP_CROSS, .cross = products);
}

static fftflow_status take_segments(ffl_node *node, int64_t segments, bool closes)
{
    ffl_cross *self = (ffl_cross *)node;
    const int64_t first_row = ffl_averager_row(&self->averager);

    if (segments > 0)
        FFL_TRY(multiply(self, segments));

    ffl_average_op average = ffl_averager_take(&self->averager, segments, closes);
    average.from = self->products;
    average.channels = ffl_pairs_slots(&self->pairs);
    average.bins = 2 * bin_count(self);
    average.to = self->sums;
    average.scale = self->scale;
    average.terms = self->takes_mean ? average.terms : 1;
    FFL_TRY(FFL_RUN(node->runtime, FFL_OP_AVERAGE, .average = average));

    const int64_t rows = closes ? 1 : ffl_averager_row(&self->averager) - first_row;
    const int64_t offset =
        (first_row - node->out->written) * (int64_t)fftflow_stream_frame_size(&node->out->stream);
    return rows > 0 ? self->finish(self, rows, (char *)node->out->ring.data + offset) : FFTFLOW_OK;
}

fftflow_status ffl_cross_run(ffl_cross *self, int64_t segments)
{
    return ffl_averager_run(&self->averager, &self->node, segments, self->batch, take_segments);
}

fftflow_status ffl_cross_reset(ffl_node *node)
{
    ffl_averager_reset(&((ffl_cross *)node)->averager);
    return FFTFLOW_OK;
}
