/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Removes steady noise from a spectrum. It looks at no later frame, and so adds no delay. */
#include <float.h>
#include <math.h>
#include <stdlib.h>

#include "stages/denoise/loss.h"
#include "stages/denoise/profile.h"
#include "stages/spectrum.h"

/* Time constants that were tuned on speech, with a window of TUNED_WINDOW_SECONDS. */
#define TUNED_WINDOW_SECONDS 0.0464
#define SIGNAL_SECONDS 0.25
#define NOISE_SECONDS 1.5
#define LEVEL_SECONDS 0.05
#define WATCH_SECONDS 1.5
#define OPENING_SECONDS 0.1
/* The window for a signal, and bounds that keep it useful at a sensor's rate. */
#define WINDOW_SECONDS 0.046
#define LEAST_SIZE 256
#define MOST_SIZE 16384
/* Frames are counted in the working precision. */
#define MOST_FRAMES 0x1p22

enum {
    NOISE,
    REDUCTION,
    BYPASS,
    FFT_SIZE
};

static const fftflow_param params[] = {
    [NOISE] = {"noise", "FILE", "A recording of the noise alone; without it, a running estimate",
               FFTFLOW_PARAM_FILE},
    [REDUCTION] = {"reduction", "DB", "The most that any bin is lowered by, in dB",
                   FFTFLOW_PARAM_REAL, .is_live = true, .maximum = 100, .initial = 30},
    [BYPASS] = {"bypass", "BOOL", "Lower nothing, but go on following the noise",
                FFTFLOW_PARAM_BOOLEAN, .is_live = true, .maximum = 1},
    [FFT_SIZE] = {"fft-size", "N",
                  "Samples in each frame of a signal; 0 is the power of two nearest 46 ms, from "
                  "256 to 16384",
                  FFTFLOW_PARAM_INTEGER, .maximum = FFL_MAX_FFT_SIZE},
};

typedef struct denoise {
    ffl_node node;
    fftflow_array *noise;
    _Atomic double least_gain;
    ffl_ring state; /* one row */
    ffl_loss loss;
} denoise;

static int64_t plane_size(const ffl_node *node)
{
    return (int64_t)(node->in->stream.channels * node->in->stream.bins);
}

static fftflow_status denoise_describe(const fftflow_stage *stage, const fftflow_stream *in,
                                       fftflow_stream *out)
{
    (void)out;
    FFL_TRY(ffl_require_complex("denoise", in));
    if (stage->numbers[FFT_SIZE] != 0 && stage->numbers[FFT_SIZE] != (double)in->fft_size)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "denoise takes a spectrum's frames as they are: set fft-size on the stft");
    if (!stage->arrays[NOISE])
        return FFTFLOW_OK;
    return ffl_profile_check(fftflow_array_get_info(stage->arrays[NOISE]), in);
}

static int64_t denoise_fft_size_for(const fftflow_stage *stage, const fftflow_stream *signal)
{
    if (stage->numbers[FFT_SIZE] != 0)
        return (int64_t)stage->numbers[FFT_SIZE];
    return (int64_t)fmin(fmax(exp2(round(log2(WINDOW_SECONDS * signal->rate))), LEAST_SIZE),
                         MOST_SIZE);
}

static ffl_demand denoise_demand(const fftflow_stage *stage, const fftflow_stream *in)
{
    return ffl_demand_per_bin(in, stage->arrays[NOISE] ? 2 : 3);
}

static fftflow_status denoise_update(ffl_node *node, const fftflow_stage *stage)
{
    ((denoise *)node)->least_gain =
        stage->numbers[BYPASS] != 0 ? 1 : pow(10, -stage->numbers[REDUCTION] / 20);
    return FFTFLOW_OK;
}

static fftflow_status denoise_create(ffl_node *node, const fftflow_stage *stage)
{
    ((denoise *)node)->noise = fftflow_array_ref(stage->arrays[NOISE]);
    return denoise_update(node, stage);
}

static fftflow_status denoise_reserve(ffl_node *node)
{
    denoise *self = (denoise *)node;
    const ffl_runtime *runtime = node->runtime;

    /* A callback has no time for a listener. */
    if (!self->noise && runtime->listener.notify && runtime->pace != FFTFLOW_PACE_CALLBACK)
        ffl_loss_reserve(&self->loss, node);
    ffl_arena_reserve_ring(&node->runtime->arena, &self->state, 1,
                           FFL_DENOISE_PLANES * plane_size(node), node->runtime->precision);
    return FFTFLOW_OK;
}

/* `powers` is a plane of zeros. */
static fftflow_status load_profile(denoise *self, double *powers)
{
    const fftflow_array_info *noise = fftflow_array_get_info(self->noise);
    const int64_t count = plane_size(&self->node);
    ffl_runtime *runtime = self->node.runtime;
    bool is_silent = true;

    FFL_TRY(ffl_profile_measure(noise, &self->node.in->stream, runtime, powers));
    for (int64_t i = 0; i < count; i++) {
        powers[i] = fmin(powers[i], runtime->precision == FFTFLOW_F32 ? FLT_MAX : DBL_MAX);
        is_silent &= powers[i] == 0;
    }
    if (is_silent)
        ffl_notify(&runtime->listener, FFTFLOW_WARNING,
                   "%s: the noise sample is silent, so nothing is removed", noise->name);
    return ffl_upload_reals(runtime->queue, self->state.data, powers, count, runtime->precision);
}

static fftflow_status denoise_start(ffl_node *node)
{
    denoise *self = (denoise *)node;

    if (!self->noise)
        return ffl_loss_start(&self->loss);

    double *powers = calloc((size_t)plane_size(node), sizeof *powers);
    const fftflow_status status = powers ? load_profile(self, powers) : FFL_OUT_OF_MEMORY();
    free(powers);
    return status;
}

static void denoise_destroy(ffl_node *node)
{
    fftflow_array_unref(((denoise *)node)->noise);
    ffl_loss_destroy(&((denoise *)node)->loss);
}

/* Zeroes the state, but for a measured noise, which is its first plane. */
static fftflow_status denoise_reset(ffl_node *node)
{
    denoise *self = (denoise *)node;
    const int64_t kept = self->noise ? plane_size(node) : 0;

    ffl_loss_reset(&self->loss);
    return FFL_RUN(node->runtime, FFL_OP_MIX,
                   .mix = {.to = self->state,
                           .position = kept,
                           .frames = FFL_DENOISE_PLANES * plane_size(node) - kept,
                           .from = {self->state}});
}

static fftflow_status lower_noise(ffl_node *node, int64_t frames)
{
    const denoise *self = (const denoise *)node;
    const fftflow_stream *spectrum = &node->in->stream;
    /* How fast a bin can change goes by the window, whatever the rate. */
    const double hop = TUNED_WINDOW_SECONDS * (double)spectrum->hop / (double)spectrum->fft_size;
    /* The noise estimate follows real time at most, or a held note would be taken for noise. */
    const double slow_hop = fmin(hop, (double)spectrum->hop / spectrum->rate);

    return FFL_RUN(node->runtime, FFL_OP_DENOISE,
                   .denoise = {.spectra = ffl_node_spectra(node, frames),
                               .state = self->state.data,
                               .is_two_sided = spectrum->iq,
                               .tracks_noise = !self->noise,
                               .least_gain = self->least_gain,
                               .signal_rate = -expm1(-hop / SIGNAL_SECONDS),
                               .noise_rate = -expm1(-slow_hop / NOISE_SECONDS),
                               .level_rate = -expm1(-hop / LEVEL_SECONDS),
                               .watch_frames = fmin(ceil(WATCH_SECONDS / slow_hop), MOST_FRAMES),
                               .opening_frames = fmin(ceil(OPENING_SECONDS / hop), MOST_FRAMES)});
}

static fftflow_status denoise_run(ffl_node *node, int64_t *frames)
{
    if (*frames > 0)
        FFL_TRY(lower_noise(node, *frames));
    return ffl_loss_run(&((denoise *)node)->loss, *frames);
}

const ffl_stage_type ffl_denoise_type = {
    .info = {"denoise", "Remove steady noise",
             "The noise is measured from a sample, or else followed as the signal goes. Whatever "
             "stays steady for seconds is then taken for noise, so give music a sample. The length "
             "and the timing are kept.",
             "reduction=12", FFL_SIGNALS | FFL_SPECTRA, FFL_SIGNALS | FFL_SPECTRA},
    .params = params,
    .param_count = FFL_COUNT(params),
    .node_size = sizeof(denoise),
    .describe = denoise_describe,
    .demand = denoise_demand,
    .fft_size_for = denoise_fft_size_for,
    .create = denoise_create,
    .reserve = denoise_reserve,
    .start = denoise_start,
    .destroy = denoise_destroy,
    .count = ffl_count_every_frame,
    .run = denoise_run,
    .reset = denoise_reset,
    .update = denoise_update,
};
