/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Power spectra averaged over time, by Welch's method. An input that is a spectrum already has its
 * frames for segments, in groups of one.
 */
#include <math.h>
#include <stdatomic.h>

#include "stages/averager.h"
#include "stages/framing.h"
#include "stages/psd/params.h"

/* A longer group would gather rounding, leave too few to share out, or keep too much input. */
#define MOST_GROUP_SEGMENTS 16
#define MOST_GROUP_FRAMES 32768
#define MOST_GROUP_SAMPLES (8 << 20)
#define MOST_SCRATCH_BYTES (32 * FFL_MIB)

typedef struct psd {
    ffl_node node;
    bool takes_signal;
    bool detrends;
    bool sums_db;
    int64_t size;
    int64_t hop;
    int64_t batch; /* groups that `powers` holds */
    double scale;
    _Atomic double floor_db;

    ffl_averager averager;
    void *window;
    ffl_plan *plan;
    void *powers;
} psd;

static ffl_demand psd_demand(const fftflow_stage *stage, const fftflow_stream *in)
{
    if (in->kind == FFTFLOW_SPECTRUM)
        return (ffl_demand){(double)in->channels * (double)in->bins};
    return ffl_welch_demand(stage, in);
}

static int64_t most_group(const psd *self)
{
    const int64_t values = ffl_stream_frame_values(&self->node.in->stream);
    const int64_t frames = ffl_min(MOST_GROUP_FRAMES, MOST_GROUP_SAMPLES / values);

    if (!self->takes_signal || self->sums_db)
        return 1;
    /* A back end may transform two segments at once. */
    return ffl_clamp(frames / self->hop / 2 * 2, 2, MOST_GROUP_SEGMENTS);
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
    ffl_averager *rows = &self->averager;

    self->takes_signal = node->in->stream.kind == FFTFLOW_SIGNAL;
    self->detrends = stage->numbers[WELCH_DETREND] == DETREND_CONSTANT;
    self->sums_db = stage->numbers[PSD_MEAN] == MEAN_DB;
    self->floor_db = stage->numbers[PSD_DB_FLOOR];
    self->size = (int64_t)out->fft_size;
    self->hop = (int64_t)out->hop;
    ffl_averager_init(rows, out->average, stage->numbers[WELCH_PARTIAL] == PARTIAL_KEEP,
                      most_group(self));
    node->block_frames = self->takes_signal ? self->hop : 1;
    node->latency = (rows->is_one_row ? 0 : (rows->row_segments - 1) * self->hop) +
                    (self->takes_signal ? self->size : 0);
    return ffl_welch_scale(out, &self->scale);
}

static fftflow_status psd_reserve(ffl_node *node)
{
    psd *self = (psd *)node;
    ffl_runtime *runtime = node->runtime;
    const int64_t group = self->averager.group;
    const int64_t value_size = ffl_format_size(runtime->precision);
    const int64_t width = ffl_stream_frame_values(&node->out->stream);
    const int64_t segments = ffl_ceil_div(node->in->step_frames, node->block_frames);
    const int64_t scratch = ffl_min(MOST_SCRATCH_BYTES, runtime->context->tuning.scratch_bytes);

    node->out->step_frames = ffl_averager_reserve(&self->averager, runtime, width, segments);
    self->batch = segments;
    if (!self->takes_signal)
        return FFTFLOW_OK;
    self->batch = ffl_clamp(scratch / (width * value_size), 1, ffl_ceil_div(segments, group));
    node->in->history = self->size + (group - 1) * self->hop;
    ffl_arena_reserve(&runtime->arena, &self->window, self->size * value_size);
    ffl_arena_reserve(&runtime->arena, &self->powers, self->batch * width * value_size);
    return FFTFLOW_OK;
}

static fftflow_status psd_start(ffl_node *node)
{
    psd *self = (psd *)node;

    if (!self->takes_signal)
        return FFTFLOW_OK;
    FFL_TRY(ffl_upload_window(node->runtime, NULL, &node->out->stream, self->window));
    return ffl_framing_plan(node, FFL_TRANSFORM_PERIODOGRAM, &node->out->stream,
                            self->batch * self->averager.group, &self->plan);
}

static void psd_destroy(ffl_node *node)
{
    ffl_plan_free(((psd *)node)->plan);
}

/* An STFT's extra frame is no segment. The signal's length is known before that frame comes. */
static int64_t count_segments(const psd *self, ffl_extent in)
{
    if (self->takes_signal)
        return ffl_welch_segments(&self->node.out->stream, in.frames);
    if (in.signal_frames < 0 || self->node.in->stream.unpadded)
        return in.frames;
    return ffl_min(in.frames, ffl_spectrum_frames(&self->node.out->stream, in.signal_frames));
}

static int64_t psd_count(const ffl_node *node, ffl_extent in)
{
    const psd *self = (const psd *)node;

    return ffl_averager_count(&self->averager, count_segments(self, in), in.has_ended);
}

static fftflow_status take_segments(ffl_node *node, int64_t segments, bool closes)
{
    psd *self = (psd *)node;
    const fftflow_stream *out = &node->out->stream;
    const int64_t row = ffl_averager_row(&self->averager) - node->out->written;

    if (self->takes_signal && segments > 0)
        FFL_TRY(FFL_RUN(node->runtime, FFL_OP_PERIODOGRAM,
                        .periodogram = {.plan = self->plan,
                                        .from = ffl_link_source(node->in),
                                        .position = self->averager.taken * self->hop,
                                        .hop = self->hop,
                                        .segments = segments,
                                        .group = self->averager.group,
                                        .window = self->window,
                                        .detrends = self->detrends,
                                        .powers = self->powers}));

    ffl_average_op average = ffl_averager_take(&self->averager, segments, closes);
    average.from = self->takes_signal ? self->powers : node->in->ring.data;
    average.is_complex = !self->takes_signal;
    average.channels = (int64_t)out->channels;
    average.bins = (int64_t)out->bins;
    average.to = (char *)node->out->ring.data + row * (int64_t)fftflow_stream_frame_size(out);
    average.scale = self->scale;
    average.scale_db = 10 * log10(self->scale);
    average.doubled_end = ffl_welch_doubled_end(out);
    average.floor_db = self->floor_db;
    average.sums_db = self->sums_db;
    average.gives_db = out->values == FFTFLOW_VALUES_DB;
    return FFL_RUN(node->runtime, FFL_OP_AVERAGE, .average = average);
}

static fftflow_status psd_run(ffl_node *node, int64_t *frames)
{
    psd *self = (psd *)node;
    const ffl_link *in = node->in;
    const int64_t segments =
        count_segments(self, (ffl_extent){in->written, in->has_ended, in->signal_frames});

    (void)frames;
    if (self->takes_signal)
        FFL_TRY(ffl_welch_check_length(node));
    return ffl_averager_run(&self->averager, node, segments, self->batch, take_segments);
}

static fftflow_status psd_reset(ffl_node *node)
{
    ffl_averager_reset(&((psd *)node)->averager);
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
