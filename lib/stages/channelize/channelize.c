/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A polyphase filter bank. Band k at time t is the sum of h[t - j] x[j] exp(-2 pi i k j / M). The
 * exponential repeats every M samples, so the products are first added up by j modulo M, and one
 * transform of M points then gives all the bands.
 */
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/ratio.h"
#include "design/kaiser.h"
#include "stages/convolve/params.h"
#include "stages/framing.h"

/* The default prototype is flat to 0.27 of the bands' spacing, and 100 dB down from 0.73 of it. */
#define TAPS_A_BAND 16
#define PROTOTYPE_BETA 10.5
#define MOST_SCRATCH_BYTES (64 * FFL_MIB)

enum {
    BANDS,
    OVERSAMPLE,
    IR
};

static const fftflow_param params[] = {
    [BANDS] = {"bands", "M", "How many bands to split each channel into", FFTFLOW_PARAM_INTEGER,
               .minimum = 2, .maximum = FFTFLOW_MAX_CHANNELS, .initial = 16},
    [OVERSAMPLE] = {"oversample", "N",
                    "The bands' rate over their spacing; 2 keeps aliases out of them",
                    FFTFLOW_PARAM_INTEGER, .minimum = 1, .maximum = 2, .initial = 1},
    [IR] = {"ir", "FILE", "The taps of a low-pass prototype to use in place of the default",
            FFTFLOW_PARAM_FILE},
};

typedef struct channelizer {
    ffl_node node;
    int64_t bands;
    int64_t oversample;
    int64_t delay;  /* of the prototype, which is taken out */
    int64_t length; /* of the weights */
    int64_t batch;  /* frames that the scratch holds */

    double *weight_values; /* the prototype backwards, after zeros; until they are on the device */
    void *weights;
    void *spectra;
    ffl_plan *plan;
} channelizer;

static fftflow_status check_prototype(const fftflow_array_info *taps)
{
    if (taps->is_complex || ffl_array_columns(taps) != 1 || taps->shape[0] == 0 ||
        taps->shape[0] > FFL_MAX_TAPS)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s: a prototype must be one column of 1 to %d real taps, not %" PRIu64
                        " by %" PRId64 "%s",
                        taps->name, FFL_MAX_TAPS, taps->shape[0], ffl_array_columns(taps),
                        taps->is_complex ? " complex ones" : "");
    return ffl_array_check_finite(taps, "tap");
}

static fftflow_status channelize_describe(const fftflow_stage *stage, const fftflow_stream *in,
                                          fftflow_stream *out)
{
    const int64_t bands = (int64_t)stage->numbers[BANDS];
    const int64_t oversample = (int64_t)stage->numbers[OVERSAMPLE];

    if (in->kind != FFTFLOW_SIGNAL)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "channelize takes a signal, not a spectrum");
    if (bands % oversample != 0)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "oversample=2 needs an even number of bands, not %" PRId64, bands);
    out->channels = in->channels * (uint64_t)bands;
    if (out->channels > FFTFLOW_MAX_CHANNELS)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%" PRId64 " bands of %" PRIu64 " channels make %" PRIu64
                        ", and the limit is %d",
                        bands, in->channels, out->channels, FFTFLOW_MAX_CHANNELS);
    out->iq = true;
    out->rate = ffl_ratio_value(ffl_ratio_scale(ffl_rate_ratio(in->rate), oversample, bands));
    /* Each band has a centre of its own. */
    out->centre_frequency = 0;
    out->is_detuned = true;
    return stage->arrays[IR] ? check_prototype(fftflow_array_get_info(stage->arrays[IR]))
                             : FFTFLOW_OK;
}

/* The transform, as that of a spectrum. */
static fftflow_stream transform_of(const fftflow_stream *in, int64_t bands)
{
    return (fftflow_stream){.channels = in->channels, .iq = true, .fft_size = (uint64_t)bands};
}

static int64_t prototype_length(const fftflow_stage *stage)
{
    if (stage->arrays[IR])
        return (int64_t)fftflow_array_get_info(stage->arrays[IR])->shape[0];
    return TAPS_A_BAND * (int64_t)stage->numbers[BANDS] - 1;
}

static ffl_demand channelize_demand(const fftflow_stage *stage, const fftflow_stream *in)
{
    const fftflow_stream transform = transform_of(in, (int64_t)stage->numbers[BANDS]);
    ffl_demand demand = ffl_framing_demand(&transform);

    demand.cpu_nanoseconds +=
        0.05 * (double)(prototype_length(stage) * ffl_stream_frame_values(in));
    demand.cpu_nanoseconds *= stage->numbers[OVERSAMPLE] / stage->numbers[BANDS];
    return demand;
}

/* It is 6 dB down where two bands meet, so that they add up to the input. */
static void design_prototype(int64_t bands, double *taps, int64_t count)
{
    const int64_t centre = count / 2;
    const ffl_kaiser window = ffl_kaiser_of((double)centre + 1, PROTOTYPE_BETA);
    double sum = 0;

    for (int64_t i = 0; i < count; i++) {
        const double time = (double)(i - centre);

        taps[i] = ffl_sinc_at(0.5 / (double)bands, time) * ffl_kaiser_at(&window, time);
        sum += taps[i];
    }
    for (int64_t i = 0; i < count; i++)
        taps[i] /= sum;
}

static void read_prototype(channelizer *self, const fftflow_array_info *taps)
{
    const double rate = self->node.in->stream.rate;

    for (int64_t i = 0; i < (int64_t)taps->shape[0]; i++)
        self->weight_values[self->length - 1 - i] = ffl_array_value(taps, i);
    if (taps->rate > 0 && fabs(taps->rate / rate - 1) > 1e-9)
        ffl_notify(&self->node.runtime->listener, FFTFLOW_WARNING,
                   "%s: the prototype is at %.10g Hz and the stream at %.10g Hz; its taps are used "
                   "as they are",
                   taps->name, taps->rate, rate);
}

static fftflow_status channelize_create(ffl_node *node, const fftflow_stage *stage)
{
    channelizer *self = (channelizer *)node;
    const int64_t taps = prototype_length(stage);

    self->bands = (int64_t)stage->numbers[BANDS];
    self->oversample = (int64_t)stage->numbers[OVERSAMPLE];
    self->delay = stage->arrays[IR] ? 0 : taps / 2;
    self->length = ffl_round_up(taps, FFL_FOLD_UNIT * self->bands);
    self->weight_values = calloc((size_t)self->length, sizeof *self->weight_values);
    if (!self->weight_values)
        return FFL_OUT_OF_MEMORY();
    if (stage->arrays[IR])
        read_prototype(self, fftflow_array_get_info(stage->arrays[IR]));
    else
        design_prototype(self->bands, self->weight_values + self->length - taps, taps);
    node->block_frames = self->bands / self->oversample;
    node->latency = self->delay + node->block_frames;
    node->ringing = taps - 1 - self->delay;
    ffl_node_explain(node, "a polyphase bank of %" PRId64 " taps", taps);
    return FFTFLOW_OK;
}

static fftflow_status channelize_reserve(ffl_node *node)
{
    channelizer *self = (channelizer *)node;
    ffl_runtime *runtime = node->runtime;
    const int64_t value_size = ffl_format_size(runtime->precision);
    const int64_t frame_bytes = (int64_t)fftflow_stream_frame_size(&node->out->stream);
    const int64_t scratch = ffl_min(MOST_SCRATCH_BYTES, runtime->context->tuning.scratch_bytes / 4);

    node->in->history = self->length;
    node->out->step_frames = ffl_ceil_div(node->in->step_frames, node->block_frames);
    self->batch = ffl_clamp(scratch / frame_bytes, 1, node->out->step_frames);
    ffl_arena_reserve(&runtime->arena, &self->weights, self->length * value_size);
    ffl_arena_reserve(&runtime->arena, &self->spectra, self->batch * frame_bytes);
    return FFTFLOW_OK;
}

static fftflow_status channelize_start(ffl_node *node)
{
    channelizer *self = (channelizer *)node;
    const ffl_runtime *runtime = node->runtime;
    const fftflow_stream transform = transform_of(&node->in->stream, self->bands);

    FFL_TRY(ffl_upload_reals(runtime->queue, self->weights, self->weight_values, self->length,
                             runtime->precision));
    free(self->weight_values);
    self->weight_values = NULL;
    return ffl_framing_plan(node, FFL_TRANSFORM_FOLD, &transform, self->batch, &self->plan);
}

static void channelize_destroy(ffl_node *node)
{
    free(((channelizer *)node)->weight_values);
    ffl_plan_free(((channelizer *)node)->plan);
}

static int64_t channelize_count(const ffl_node *node, ffl_extent in)
{
    const int64_t waiting = in.has_ended ? 0 : ((const channelizer *)node)->delay;

    return ffl_max(0, ffl_ceil_div(in.frames - waiting, node->block_frames));
}

/* The spectra, (frames, channels, bands), lie as the output's samples do when interleaved. */
static fftflow_status run_batch(const channelizer *self, int64_t position, int64_t frames)
{
    const ffl_node *node = &self->node;
    const ffl_runtime *runtime = node->runtime;

    FFL_TRY(
        FFL_RUN(runtime, FFL_OP_FOLD,
                .fold = {.plan = self->plan,
                         .from = ffl_link_source(node->in),
                         .takes_iq = node->in->stream.iq,
                         .start = position * node->block_frames + self->delay + 1 - self->length,
                         .frames = frames,
                         .oversample = self->oversample,
                         .length = self->length,
                         .weights = self->weights,
                         .spectra = self->spectra}));
    return FFL_RUN(runtime, FFL_OP_UNPACK,
                   .convert = {.samples = self->spectra,
                               .format = runtime->precision,
                               .ring = node->out->ring,
                               .position = position,
                               .frames = frames,
                               .counters = runtime->counters,
                               .planes = 1});
}

static fftflow_status channelize_run(ffl_node *node, int64_t *frames)
{
    const channelizer *self = (const channelizer *)node;

    for (int64_t done = 0; done < *frames; done += self->batch)
        FFL_TRY(run_batch(self, node->out->written + done, ffl_min(self->batch, *frames - done)));
    return FFTFLOW_OK;
}

const ffl_stage_type ffl_channelize_type = {
    .info =
        {"channelize", "Split a signal into bands of equal width",
         "Band k, from 0, is centred on k times the rate over M, so the upper half are the "
         "negative frequencies. Each is an IQ channel at that lower rate. The default prototype "
         "has unity gain, is 100 dB down, and keeps the timing.",
         "bands=8", FFL_SIGNALS, FFL_SIGNALS, .changes_rate = true},
    .params = params,
    .param_count = FFL_COUNT(params),
    .node_size = sizeof(channelizer),
    .describe = channelize_describe,
    .demand = channelize_demand,
    .create = channelize_create,
    .reserve = channelize_reserve,
    .start = channelize_start,
    .destroy = channelize_destroy,
    .count = channelize_count,
    .run = channelize_run,
};
