/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Power spectra averaged over time, by Welch's method.
 *
 * Segments are first summed in small groups, in the precision of the arithmetic, and the groups
 * then in compensated doubles. A group is taken only once it is whole, and lies at a fixed place in
 * the stream, so no rounding depends on how the input is cut. An input that is a spectrum already
 * has its frames for segments, in groups of one.
 */
#include <inttypes.h>
#include <math.h>
#include <stdatomic.h>
#include <stdlib.h>

#include "stages/framing.h"
#include "stages/psd/params.h"

/* A longer group would gather rounding, leave too few to share out, or keep too much input. */
#define MOST_GROUP_SEGMENTS 16
#define MOST_GROUP_FRAMES 32768
#define MOST_GROUP_SAMPLES (8 << 20)
#define MOST_SCRATCH_BYTES (32 * FFL_MIB)
/* The length of a row that takes the whole stream. */
#define ENDLESS ((int64_t)1 << 61)

typedef struct psd {
    ffl_node node;
    bool takes_signal;
    bool detrends;
    bool sums_db;
    bool keeps_partial;
    int64_t size;
    int64_t hop;
    int64_t row_segments;
    int64_t group; /* segments; it divides a row */
    int64_t batch; /* groups that `powers` holds */
    double scale;
    _Atomic double floor_db;

    double *window_values; /* until they are on the device */
    void *window;
    ffl_plan *plan;
    void *powers;
    void *sums[2]; /* of the open row: an operation reads one and writes the other */
    int current_sums;
    int64_t taken; /* segments */
    bool has_ended;
} psd;

static ffl_demand psd_demand(const fftflow_stage *stage, const fftflow_stream *in)
{
    fftflow_stream out = *in;

    if (ffl_psd_describe(stage, in, &out) != FFTFLOW_OK)
        return (ffl_demand){0};
    if (in->kind == FFTFLOW_SPECTRUM)
        return (ffl_demand){(double)in->channels * (double)in->bins};

    ffl_demand demand = ffl_framing_demand(&out);
    demand.cpu_nanoseconds /= (double)out.hop;
    /* Rounded to 24 bits, these would lose a small signal before its offset was taken away. */
    demand.needs_f64 |= stage->numbers[PSD_DETREND] == DETREND_CONSTANT &&
                        (in->format == FFTFLOW_S32 || in->format == FFTFLOW_F64);
    return demand;
}

static int64_t choose_group(const psd *self)
{
    const int64_t values = ffl_stream_frame_values(&self->node.in->stream);
    const int64_t frames = ffl_min(MOST_GROUP_FRAMES, MOST_GROUP_SAMPLES / values);
    /* A back end may transform two segments at once. */
    int64_t group = ffl_clamp(frames / self->hop / 2 * 2, 2, MOST_GROUP_SEGMENTS);

    if (!self->takes_signal || self->sums_db)
        return 1;
    while (self->row_segments != ENDLESS && self->row_segments % group != 0)
        group--;
    return group;
}

static fftflow_status find_scale(psd *self)
{
    const fftflow_stream *out = &self->node.out->stream;
    double sum = 0;
    double energy = 0;

    for (int64_t i = 0; i < self->size; i++) {
        sum += self->window_values[i];
        energy += self->window_values[i] * self->window_values[i];
    }
    self->scale = 1;
    if (out->scaling != FFTFLOW_SCALING_NONE)
        self->scale /= out->scaling == FFTFLOW_SCALING_DENSITY ? out->rate * energy : sum * sum;
    if (!isnormal(self->scale))
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "the window's values sum to %g and their squares to %g, which allows no "
                        "scaling to a %s",
                        sum, energy, fftflow_scaling_name(out->scaling));
    return FFTFLOW_OK;
}

static fftflow_status psd_update(ffl_node *node, const fftflow_stage *stage)
{
    ((psd *)node)->floor_db = stage->numbers[PSD_DB_FLOOR];
    return FFTFLOW_OK;
}

static fftflow_status psd_create(ffl_node *node, const fftflow_stage *stage)
{
    psd *self = (psd *)node;
    const fftflow_stream *out = &node->out->stream;
    const bool is_one_row = out->average == FFTFLOW_UNKNOWN;

    self->takes_signal = node->in->stream.kind == FFTFLOW_SIGNAL;
    self->detrends = stage->numbers[PSD_DETREND] == DETREND_CONSTANT;
    self->sums_db = stage->numbers[PSD_MEAN] == MEAN_DB;
    self->keeps_partial = is_one_row || stage->numbers[PSD_PARTIAL] == PARTIAL_KEEP;
    self->floor_db = stage->numbers[PSD_DB_FLOOR];
    self->size = (int64_t)out->fft_size;
    self->hop = (int64_t)out->hop;
    self->row_segments = is_one_row ? ENDLESS : (int64_t)out->average;
    self->group = choose_group(self);
    node->block_frames = self->takes_signal ? self->hop : 1;
    node->latency = (is_one_row ? 0 : (self->row_segments - 1) * self->hop) +
                    (self->takes_signal ? self->size : 0);
    self->window_values = ffl_window_values(out);
    return self->window_values ? find_scale(self) : FFTFLOW_ERROR_MEMORY;
}

static fftflow_status psd_reserve(ffl_node *node)
{
    psd *self = (psd *)node;
    ffl_runtime *runtime = node->runtime;
    const int64_t value_size = ffl_format_size(runtime->precision);
    const int64_t width = ffl_stream_frame_values(&node->out->stream);
    const int64_t segments = ffl_ceil_div(node->in->step_frames, node->block_frames);
    const int64_t scratch = ffl_min(MOST_SCRATCH_BYTES, runtime->context->tuning.scratch_bytes);

    /* The last step may bring a partial row too. */
    node->out->step_frames = ffl_ceil_div(segments, self->row_segments) +
                             (self->keeps_partial && self->row_segments != ENDLESS);
    for (size_t i = 0; i < FFL_COUNT(self->sums); i++)
        ffl_arena_reserve(&runtime->arena, &self->sums[i], 2 * width * (int64_t)sizeof(double));
    self->batch = segments;
    if (!self->takes_signal)
        return FFTFLOW_OK;
    self->batch = ffl_clamp(scratch / (width * value_size), 1, ffl_ceil_div(segments, self->group));
    node->in->history = self->size + (self->group - 1) * self->hop;
    ffl_arena_reserve(&runtime->arena, &self->window, self->size * value_size);
    ffl_arena_reserve(&runtime->arena, &self->powers, self->batch * width * value_size);
    return FFTFLOW_OK;
}

static fftflow_status psd_start(ffl_node *node)
{
    psd *self = (psd *)node;

    if (self->takes_signal) {
        FFL_TRY(ffl_upload_reals(node->runtime->queue, self->window, self->window_values,
                                 self->size, node->runtime->precision));
        FFL_TRY(ffl_framing_plan(node, FFL_TRANSFORM_PERIODOGRAM, &node->out->stream,
                                 self->batch * self->group, &self->plan));
    }
    free(self->window_values);
    self->window_values = NULL;
    return FFTFLOW_OK;
}

static void psd_destroy(ffl_node *node)
{
    free(((psd *)node)->window_values);
    ffl_plan_free(((psd *)node)->plan);
}

/* An STFT's extra frame is no segment. The signal's length is known before that frame comes. */
static int64_t count_segments(const psd *self, ffl_extent in)
{
    if (self->takes_signal)
        return ffl_max(0, ffl_floor_div(in.frames - self->size, self->hop) + 1);
    if (in.signal_frames < 0 || self->node.in->stream.unpadded)
        return in.frames;
    return ffl_min(in.frames, ffl_spectrum_frames(&self->node.out->stream, in.signal_frames));
}

/* Whether a stream of this many segments ends with a row that is not whole. */
static bool ends_on_partial_row(const psd *self, int64_t segments)
{
    return segments % self->row_segments > 0 &&
           (self->keeps_partial || segments < self->row_segments);
}

static int64_t psd_count(const ffl_node *node, ffl_extent in)
{
    const psd *self = (const psd *)node;
    const int64_t segments = count_segments(self, in);

    return segments / self->row_segments + (in.has_ended && ends_on_partial_row(self, segments));
}

/* Adds the next `segments` to the rows. With `closes`, the row ends after them, whole or not. */
static fftflow_status take_segments(psd *self, int64_t segments, bool closes)
{
    const ffl_node *node = &self->node;
    const fftflow_stream *out = &node->out->stream;
    const int64_t in_row = self->taken % self->row_segments;
    const int64_t row = self->taken / self->row_segments - node->out->written;
    const int64_t terms = closes ? in_row + segments : self->row_segments;
    const bool is_one_sided = !out->iq && out->scaling != FFTFLOW_SCALING_NONE;
    const ffl_average_op average = {
        .from = self->takes_signal ? self->powers : node->in->ring.data,
        .is_complex = !self->takes_signal,
        .frames = ffl_ceil_div(segments, self->group),
        .channels = (int64_t)out->channels,
        .bins = (int64_t)out->bins,
        .row_frames = ffl_ceil_div(terms, self->group),
        .carried_frames = in_row / self->group,
        .carried = self->sums[self->current_sums],
        .kept = self->sums[!self->current_sums],
        .to = (char *)node->out->ring.data + row * (int64_t)fftflow_stream_frame_size(out),
        .terms = (double)terms,
        .scale = self->scale,
        .scale_db = 10 * log10(self->scale),
        .doubled_end = is_one_sided ? (self->size + 1) / 2 : 0,
        .floor_db = self->floor_db,
        .sums_db = self->sums_db,
        .gives_db = out->values == FFTFLOW_VALUES_DB,
    };

    if (self->takes_signal && segments > 0)
        FFL_TRY(FFL_RUN(node->runtime, FFL_OP_PERIODOGRAM,
                        .periodogram = {.plan = self->plan,
                                        .from = ffl_link_source(node->in),
                                        .position = self->taken * self->hop,
                                        .hop = self->hop,
                                        .segments = segments,
                                        .group = self->group,
                                        .window = self->window,
                                        .detrends = self->detrends,
                                        .powers = self->powers}));
    self->taken += segments;
    self->current_sums = !self->current_sums;
    return FFL_RUN(node->runtime, FFL_OP_AVERAGE, .average = average);
}

static fftflow_status end_stream(psd *self, int64_t segments)
{
    const ffl_node *node = &self->node;
    const int64_t left = segments % self->row_segments;

    self->has_ended = true;
    if (segments == 0 && self->takes_signal)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "psd needs %" PRId64 " frames for one segment, but the signal has %" PRId64
                        "%s",
                        self->size, node->in->written,
                        node->in->written > 1 ? "; use an fft-size of that or less" : "");
    if (left == 0)
        return FFTFLOW_OK;
    if (!self->keeps_partial && left == segments)
        ffl_notify(&node->runtime->listener, FFTFLOW_WARNING,
                   "average is %" PRId64 ", but the input has only %" PRId64
                   " segment%s, which the one row is the mean of",
                   self->row_segments, left, left == 1 ? "" : "s");
    else if (!self->keeps_partial)
        ffl_notify(&node->runtime->listener, FFTFLOW_INFO,
                   "leaving out the last %" PRId64 " of %" PRId64
                   " segments, too few for a row of %" PRId64,
                   left, segments, self->row_segments);
    return ends_on_partial_row(self, segments) ? take_segments(self, segments - self->taken, true)
                                               : FFTFLOW_OK;
}

static fftflow_status psd_run(ffl_node *node, int64_t *frames)
{
    psd *self = (psd *)node;
    const ffl_link *in = node->in;
    const int64_t segments =
        count_segments(self, (ffl_extent){in->written, in->has_ended, in->signal_frames});
    const int64_t end = segments - segments % self->group;

    (void)frames;
    while (self->taken < end)
        FFL_TRY(take_segments(self, ffl_min(end - self->taken, self->batch * self->group), false));
    return in->has_ended && !self->has_ended ? end_stream(self, segments) : FFTFLOW_OK;
}

static fftflow_status psd_reset(ffl_node *node)
{
    ((psd *)node)->taken = 0;
    ((psd *)node)->has_ended = false;
    return FFTFLOW_OK;
}

const ffl_stage_type ffl_psd_type = {
    .info = {"psd", "Measure the power spectral density",
             "It is Welch's method, with the defaults of scipy.signal.welch but for the size. The "
             "result is shaped (rows, channels, bins), and has one row unless average is set.",
             "fft-size=1024", FFL_SIGNALS | FFL_SPECTRA, FFL_SPECTRA},
    .params = ffl_psd_params,
    .param_count = PSD_PARAM_COUNT,
    .node_size = sizeof(psd),
    .describe = ffl_psd_describe,
    .demand = psd_demand,
    .create = psd_create,
    .reserve = psd_reserve,
    .start = psd_start,
    .destroy = psd_destroy,
    .count = psd_count,
    .run = psd_run,
    .reset = psd_reset,
    .update = psd_update,
};
