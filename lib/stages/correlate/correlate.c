/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Cross-correlation, through sums of cross-spectra and one inverse transform for each row.
 *
 * For the plain sum, a segment of the reference is its share of the row, padded with zeros, and one
 * of a channel reaches max-lag further on each side. So no lag that is wanted wraps round. The
 * phase transform would raise the leakage of such abrupt ends into false peaks, so there both are
 * the same overlapping Hann windows.
 */
#include <stdlib.h>

#include "backends/resampling.h"
#include "stages/csd/cross.h"
#include "stages/framing.h"
#include "stages/welch.h"

#define MOST_LAG (1 << 20)
#define LEAST_SIZE 32
/* Unless a row is shorter, a transform has at least so many points, and so many for each lag. */
#define USUAL_SIZE 4096
#define SIZE_A_LAG 8

enum {
    REFERENCE,
    MAX_LAG,
    WEIGHTING,
    AVERAGE,
    PARTIAL
};

static const char *const weighting_names[] = {"none", "phat", NULL};

static const fftflow_param params[] = {
    [REFERENCE] = FFL_REFERENCE_PARAM,
    [MAX_LAG] = {"max-lag", "L", "The furthest lag each way, in frames", FFTFLOW_PARAM_INTEGER,
                 .minimum = 1, .maximum = MOST_LAG, .initial = 256},
    [WEIGHTING] = {"weighting", "KIND",
                   "Give the plain sum, or weight all frequencies alike for a sharp peak (phat)",
                   FFTFLOW_PARAM_CHOICE, .maximum = 1, .choices = weighting_names},
    [AVERAGE] = {"average", "N", "Frames in each row; 0 makes one row of them all",
                 FFTFLOW_PARAM_INTEGER, .maximum = FFL_MAX_AVERAGE},
    [PARTIAL] = {"partial", "MODE", "What becomes of the frames after the last whole row",
                 FFTFLOW_PARAM_CHOICE, .maximum = PARTIAL_KEEP, .choices = ffl_partial_names},
};

typedef struct correlator {
    ffl_cross cross;
    bool whitens;
    bool drops_partial;
    int64_t first_lag; /* its place in an inverse transform */

    void *whitened;
    void *lag_window; /* zero beside the lags, so that adding up the transforms lays those end to
                         end */
    ffl_plan *inverse;
    ffl_ring lags;
} correlator;

static int64_t choose_size(const fftflow_stage *stage)
{
    const int64_t lag = (int64_t)stage->numbers[MAX_LAG];
    const int64_t row =
        stage->numbers[AVERAGE] > 0 ? (int64_t)stage->numbers[AVERAGE] : FFL_MAX_AVERAGE;
    const int64_t least = stage->numbers[WEIGHTING] != 0
                              ? ffl_max(SIZE_A_LAG * lag, ffl_min(USUAL_SIZE, 2 * row))
                              : ffl_min(ffl_max(SIZE_A_LAG * lag, USUAL_SIZE), row + 2 * lag);

    return ffl_ceil_pow2(ffl_max(least, LEAST_SIZE));
}

static fftflow_status correlate_describe(const fftflow_stage *stage, const fftflow_stream *in,
                                         fftflow_stream *out)
{
    if (in->kind != FFTFLOW_SIGNAL)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "correlate takes a signal, not a spectrum");
    out->kind = FFTFLOW_SPECTRUM;
    out->format = ffl_format_is_float(in->format) ? in->format : FFTFLOW_F32;
    out->values = FFTFLOW_VALUES_CORRELATION;
    out->window = FFTFLOW_WINDOW_RECTANGULAR;
    out->scaling = FFTFLOW_SCALING_NONE;
    out->bins = out->fft_size = 2 * (uint64_t)stage->numbers[MAX_LAG] + 1;
    out->hop = 1;
    out->average =
        stage->numbers[AVERAGE] > 0 ? (uint64_t)stage->numbers[AVERAGE] : FFTFLOW_UNKNOWN;
    return ffl_cross_describe(stage->numbers[REFERENCE], ffl_bin_count(choose_size(stage), in->iq),
                              out);
}

static fftflow_stream transform_of(const fftflow_stage *stage, const fftflow_stream *in)
{
    return (fftflow_stream){.channels = in->channels,
                            .iq = in->iq,
                            .fft_size = (uint64_t)choose_size(stage),
                            .window = stage->numbers[WEIGHTING] != 0 ? FFTFLOW_WINDOW_HANN
                                                                     : FFTFLOW_WINDOW_RECTANGULAR};
}

static ffl_demand correlate_demand(const fftflow_stage *stage, const fftflow_stream *in)
{
    fftflow_stream transform = transform_of(stage, in);
    const double size = (double)transform.fft_size;

    transform.reference = (uint64_t)stage->numbers[REFERENCE];

    const ffl_pairs pairs = ffl_pairs_of(&transform);
    return (ffl_demand){2 *
                        (ffl_framing_demand(&transform).cpu_nanoseconds +
                         ffl_cross_nanoseconds(&pairs, ffl_bin_count((int64_t)size, in->iq))) /
                        size};
}

static int64_t pair_count(const ffl_cross *cross)
{
    return ffl_pairs_references(&cross->pairs) * cross->pairs.channels;
}

static fftflow_status invert(ffl_cross *cross, int64_t rows, void *to)
{
    const correlator *self = (const correlator *)cross;
    const ffl_runtime *runtime = cross->node.runtime;
    const int64_t lags = (int64_t)cross->node.out->stream.bins;

    if (self->whitens)
        FFL_TRY(
            FFL_RUN(runtime, FFL_OP_RELATE,
                    .relate = {cross->sums, self->whitened, cross->pairs, FFL_PHASE_TRANSFORM, rows,
                               ffl_bin_count(cross->segments.size, cross->transform.iq)}));
    FFL_TRY(FFL_RUN(runtime, FFL_OP_SYNTHESISE,
                    .synthesise = {.plan = self->inverse,
                                   .spectra = self->whitens ? self->whitened : cross->sums,
                                   .frames = rows * pair_count(cross),
                                   .hop = lags,
                                   .window = self->lag_window,
                                   .to = self->lags}));
    return FFL_RUN(runtime, FFL_OP_PACK,
                   .convert = {.samples = to,
                               .format = runtime->precision,
                               .ring = self->lags,
                               .position = self->first_lag,
                               .frames = rows * pair_count(cross) * lags,
                               .counters = runtime->counters,
                               .planes = 1});
}

/* Shares a row among whole groups of segments, of up to `most_share` frames each. */
static void space_segments(ffl_cross *cross, int64_t most_share)
{
    const uint64_t row = cross->node.out->stream.average;
    int64_t group = ffl_cross_most_group(cross);

    if (row == FFTFLOW_UNKNOWN) {
        cross->segments.spacing = (ffl_spacing){most_share, 1};
        ffl_averager_init(&cross->averager, row, true, group);
        return;
    }

    const int64_t least = ffl_ceil_div((int64_t)row, most_share);
    const int64_t groups = ffl_ceil_div(least, group);
    group = ffl_ceil_div(least, groups);
    cross->segments.spacing = (ffl_spacing){(int64_t)row, groups * group};
    ffl_averager_init(&cross->averager, (uint64_t)(groups * group), true, group);
}

static fftflow_status correlate_create(ffl_node *node, const fftflow_stage *stage)
{
    correlator *self = (correlator *)node;
    ffl_cross *cross = &self->cross;
    ffl_segments_op *segments = &cross->segments;
    const int64_t lag = (int64_t)stage->numbers[MAX_LAG];
    const int64_t size = choose_size(stage);

    self->whitens = stage->numbers[WEIGHTING] != 0;
    self->drops_partial = stage->numbers[AVERAGE] > 0 && stage->numbers[PARTIAL] == PARTIAL_DROP;
    self->first_lag = self->whitens ? size / 2 - lag : 0;
    cross->transform = transform_of(stage, &node->in->stream);
    cross->pairs = ffl_pairs_of(&node->out->stream);
    cross->pairs.is_hermitian = self->whitens;
    cross->scale = 1;
    cross->finish = invert;
    space_segments(cross, self->whitens ? size / 2 : size - 2 * lag);

    const int64_t share = ffl_ceil_div(segments->spacing.frames, segments->spacing.segments);
    segments->lead = self->whitens ? (size - share) / 2 : lag;
    segments->length = self->whitens ? size : share + 2 * lag;
    node->latency = (int64_t)stage->numbers[AVERAGE] + segments->length - segments->lead;
    return FFTFLOW_OK;
}

/* The segments whose shares begin within so many frames. */
static int64_t segments_within(const ffl_cross *cross, int64_t frames)
{
    const ffl_spacing spacing = cross->segments.spacing;

    return (int64_t)(((ffl_int128)ffl_max(0, frames) * spacing.segments + spacing.frames - 1) /
                     spacing.frames);
}

static fftflow_status correlate_reserve(ffl_node *node)
{
    correlator *self = (correlator *)node;
    ffl_cross *cross = &self->cross;
    ffl_runtime *runtime = node->runtime;
    const int64_t value_size = ffl_format_size(runtime->precision);
    const int64_t size = (int64_t)cross->transform.fft_size;
    const bool iq = cross->transform.iq;

    /* The last step also brings the segments that were waiting for what follows them. */
    ffl_cross_reserve(cross, segments_within(cross, node->in->step_frames + cross->segments.length -
                                                        cross->segments.lead));

    const int64_t transforms = cross->batch_rows * pair_count(cross);
    ffl_arena_reserve(&runtime->arena, &self->whitened,
                      self->whitens ? transforms * 2 * ffl_bin_count(size, iq) * value_size : 0);
    ffl_arena_reserve(&runtime->arena, &self->lag_window, size * value_size);
    ffl_arena_reserve_ring(&runtime->arena, &self->lags, iq ? 2 : 1,
                           transforms * (int64_t)node->out->stream.bins + size, runtime->precision);
    return FFTFLOW_OK;
}

static fftflow_status correlate_start(ffl_node *node)
{
    correlator *self = (correlator *)node;
    fftflow_stream one_channel = self->cross.transform;
    const int64_t size = (int64_t)one_channel.fft_size;
    double *window = calloc((size_t)size, sizeof *window);

    if (!window)
        return FFL_OUT_OF_MEMORY();
    for (int64_t i = 0; i < (int64_t)node->out->stream.bins; i++)
        window[self->first_lag + i] = 1 / (double)size;

    const fftflow_status status = ffl_upload_reals(node->runtime->queue, self->lag_window, window,
                                                   size, node->runtime->precision);
    free(window);
    FFL_TRY(status);
    FFL_TRY(ffl_cross_start(node));
    one_channel.channels = 1;
    ffl_node_explain(node, "back to lags");
    return ffl_framing_plan(node, FFL_TRANSFORM_SYNTHESISE, &one_channel,
                            self->cross.batch_rows * pair_count(&self->cross), &self->inverse);
}

static void correlate_destroy(ffl_node *node)
{
    ffl_plan_free(((correlator *)node)->inverse);
    ffl_cross_destroy(node);
}

static int64_t count_segments(const correlator *self, int64_t frames, bool has_ended)
{
    const ffl_segments_op *segments = &self->cross.segments;
    const int64_t row = segments->spacing.frames;

    if (!has_ended)
        return segments_within(&self->cross, frames + segments->lead - segments->length + 1);
    return segments_within(&self->cross,
                           self->drops_partial && frames > row ? frames / row * row : frames);
}

static int64_t correlate_count(const ffl_node *node, ffl_extent in)
{
    const correlator *self = (const correlator *)node;

    return ffl_averager_count(&self->cross.averager, count_segments(self, in.frames, in.has_ended),
                              in.has_ended);
}

static fftflow_status correlate_run(ffl_node *node, int64_t *frames)
{
    correlator *self = (correlator *)node;
    const ffl_link *in = node->in;

    (void)frames;
    if (in->has_ended && in->written == 0)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "correlate needs at least 1 frame, but the signal has 0");
    if (in->has_ended && !self->cross.averager.has_ended && self->drops_partial)
        ffl_notify_of_partial_row(node, in->written, self->cross.segments.spacing.frames, "frame");
    return ffl_cross_run(&self->cross, count_segments(self, in->written, in->has_ended));
}

const ffl_stage_type ffl_correlate_type = {
    .info =
        {"correlate", "Find the delays between channels",
         "Lag l is the sum of x[n + l] times the conjugate of reference[n], so a channel that is d "
         "frames late peaks at +d. The result is shaped (rows, channels, lags), or with no "
         "reference (rows, reference, channels, lags).",
         "reference=1 max-lag=100", FFL_SIGNALS, FFL_SPECTRA},
    .params = params,
    .param_count = FFL_COUNT(params),
    .node_size = sizeof(correlator),
    .describe = correlate_describe,
    .demand = correlate_demand,
    .create = correlate_create,
    .reserve = correlate_reserve,
    .start = correlate_start,
    .destroy = correlate_destroy,
    .count = correlate_count,
    .run = correlate_run,
    .reset = ffl_cross_reset,
};
