/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The short-time Fourier transform. Frame k is centred on sample k * hop, or starts there. */
#include <inttypes.h>

#include "stages/framing.h"
#include "stages/joining.h"

#define PREFERRED_SIZES 8

enum {
    FFT_SIZE,
    HOP,
    WINDOW,
    KAISER_BETA,
    CUSTOM_WINDOW,
    PAD
};

enum {
    PAD_ZEROS,
    PAD_REFLECT,
    PAD_NONE
};

static const char *const pad_names[] = {"zeros", "reflect", "none", NULL};

static const fftflow_param params[] = {
    [FFT_SIZE] = {"fft-size", "N", "Samples in each frame", FFTFLOW_PARAM_INTEGER, .minimum = 2,
                  .maximum = FFL_MAX_FFT_SIZE, .initial = FFL_DEFAULT_FFT_SIZE},
    [HOP] = {"hop", "N", "Samples from one frame to the next; 0 is a quarter of the size",
             FFTFLOW_PARAM_INTEGER, .maximum = FFL_MAX_FFT_SIZE},
    [WINDOW] = {"window", "NAME", "The window that shapes each frame", FFTFLOW_PARAM_CHOICE,
                .maximum = FFTFLOW_WINDOW_CUSTOM, .choices = ffl_window_names},
    [KAISER_BETA] = {"kaiser-beta", "BETA", "The shape of the Kaiser window", FFTFLOW_PARAM_REAL,
                     .maximum = FFL_MAX_KAISER_BETA, .initial = 8.6},
    [CUSTOM_WINDOW] = {"custom-window", "FILE",
                       "The values of a window to use in place of any named one",
                       FFTFLOW_PARAM_FILE},
    [PAD] = {"pad", "MODE",
             "What the frames see past each end of the signal; with none they stay within it",
             FFTFLOW_PARAM_CHOICE, .maximum = PAD_NONE, .choices = pad_names},
};

typedef struct stft {
    ffl_node node;
    int64_t size;
    int64_t hop;
    ffl_analysis analysis;
    ffl_plan *plan;
    ffl_join *join;
    void *scratch;
} stft;

static fftflow_status stft_describe(const fftflow_stage *stage, const fftflow_stream *in,
                                    fftflow_stream *out)
{
    const int64_t size = (int64_t)stage->numbers[FFT_SIZE];
    const int64_t hop = (int64_t)stage->numbers[HOP];

    if (in->kind != FFTFLOW_SIGNAL)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "stft takes a signal, not a spectrum");
    out->kind = FFTFLOW_SPECTRUM;
    out->format = ffl_format_is_float(in->format) ? in->format : FFTFLOW_F32;
    out->fft_size = (uint64_t)size;
    out->hop = (uint64_t)(hop > 0 ? hop : ffl_max(1, size / 4));
    out->bins = (uint64_t)ffl_bin_count(size, in->iq);
    out->custom_window = stage->arrays[CUSTOM_WINDOW];
    out->window =
        out->custom_window ? FFTFLOW_WINDOW_CUSTOM : (fftflow_window)stage->numbers[WINDOW];
    out->kaiser_beta = out->window == FFTFLOW_WINDOW_KAISER ? stage->numbers[KAISER_BETA] : 0;
    out->unpadded = stage->numbers[PAD] == PAD_NONE;
    return FFTFLOW_OK;
}

static ffl_demand stft_demand(const fftflow_stage *stage, const fftflow_stream *in)
{
    fftflow_stream out = *in;

    if (stft_describe(stage, in, &out) != FFTFLOW_OK)
        return (ffl_demand){0};

    ffl_demand demand = ffl_framing_demand(&out);
    demand.cpu_nanoseconds /= (double)out.hop;
    return demand;
}

/* How far before k * hop frame k starts. */
static int64_t lead(const stft *self)
{
    return self->node.out->stream.unpadded ? 0 : self->size / 2;
}

/* How far after that it ends. The first frame's mirror needs one sample more. */
static int64_t reach(const stft *self)
{
    return self->analysis.reflects ? self->size / 2 + 1 : self->size - lead(self);
}

static fftflow_status stft_create(ffl_node *node, const fftflow_stage *stage)
{
    stft *self = (stft *)node;

    self->size = (int64_t)node->out->stream.fft_size;
    self->hop = (int64_t)node->out->stream.hop;
    self->analysis =
        (ffl_analysis){node->in, node->out, lead(self), stage->numbers[PAD] == PAD_REFLECT};
    node->out->analysis = &self->analysis;
    node->block_frames = self->hop;
    /* A step reads again what its first frames share with the step before. */
    if (node->runtime->context->is_host)
        node->preferred_step = PREFERRED_SIZES * self->size;
    node->latency = reach(self);
    node->ringing = lead(self);
    return FFTFLOW_OK;
}

static fftflow_status stft_reserve(ffl_node *node)
{
    stft *self = (stft *)node;

    /* Reflected padding in the extra frame reads furthest back. */
    node->in->history = self->size + self->hop + 1;
    node->out->step_frames = ffl_ceil_div(node->in->step_frames, self->hop);
    ffl_arena_reserve(&node->runtime->arena, &self->analysis.window,
                      self->size * ffl_format_size(node->runtime->precision));
    if (!node->out->is_joined)
        return ffl_join_frames(node, &self->analysis, (ffl_join_spec){FFL_JOIN_SPECTRA},
                               &self->join, &self->scratch);
    ffl_node_explain(node, "joined with what follows");
    return FFTFLOW_OK;
}

static fftflow_status stft_start(ffl_node *node)
{
    stft *self = (stft *)node;

    FFL_TRY(ffl_upload_window(node->runtime, self->analysis.join, &node->out->stream,
                              self->analysis.window));
    if (self->analysis.join)
        return FFTFLOW_OK;
    return ffl_framing_plan(node, FFL_TRANSFORM_ANALYSE, &node->out->stream, node->out->step_frames,
                            &self->plan);
}

static void stft_destroy(ffl_node *node)
{
    ffl_plan_free(((stft *)node)->plan);
    ffl_join_free(((stft *)node)->join);
}

static int64_t stft_count(const ffl_node *node, ffl_extent in)
{
    const stft *self = (const stft *)node;

    if (in.has_ended)
        return ffl_spectrum_frames(&node->out->stream, in.frames);
    return ffl_max(0, ffl_floor_div(in.frames - reach(self), self->hop) + 1);
}

static fftflow_status stft_run(ffl_node *node, int64_t *frames)
{
    const stft *self = (const stft *)node;
    ffl_ring_source signal = ffl_link_source(node->in);

    if (node->out->stream.unpadded && node->in->has_ended && node->in->written > 0 &&
        node->in->written < self->size)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "stft with pad=none needs %" PRId64
                        " frames for one spectrum, but the signal has %" PRId64,
                        self->size, node->in->written);
    if (*frames == 0 || node->out->is_joined)
        return FFTFLOW_OK;
    if (self->join) {
        ffl_frames_op op = ffl_analysis_op(&self->analysis, node->runtime, self->join, *frames);

        op.scratch = self->scratch;
        ffl_link_write_spectra(node->out, &op);
        return FFL_RUN(node->runtime, FFL_OP_FRAMES, .frames = op);
    }
    signal.reflect = self->analysis.reflects;
    return FFL_RUN(node->runtime, FFL_OP_ANALYSE,
                   .analyse = {.plan = self->plan,
                               .from = signal,
                               .position = node->out->written * self->hop - lead(self),
                               .hop = self->hop,
                               .frames = *frames,
                               .window = self->analysis.window,
                               .spectra = node->out->ring.data});
}

const ffl_stage_type ffl_stft_type = {
    .info = {"stft", "Turn a signal into short-time spectra",
             "Frame k is centred on sample k times the hop, and nothing is scaled, as in librosa.",
             "fft-size=1024", FFL_SIGNALS, FFL_SPECTRA},
    .params = params,
    .param_count = FFL_COUNT(params),
    .node_size = sizeof(stft),
    .describe = stft_describe,
    .demand = stft_demand,
    .create = stft_create,
    .reserve = stft_reserve,
    .start = stft_start,
    .destroy = stft_destroy,
    .count = stft_count,
    .run = stft_run,
};
