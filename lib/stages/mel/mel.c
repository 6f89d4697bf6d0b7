/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Features: magnitude, power or dB, of each bin or of triangular mel bands, as librosa has them. */
#include <math.h>
#include <stdlib.h>

#include "stages/joining.h"
#include "stages/spectrum.h"

#define MOST_BANDS 65536
/* In dB. What lies on a floor this low is silence, and not a signal that it hides. */
#define HARMLESS_FLOOR (-300)

/* Slaney's scale is linear up to the knee, and then grows 6.4 times in 27 mels. */
#define KNEE_HZ 1000.0
#define KNEE_MEL 15.0
#define LOG_STEP (log(6.4) / 27)

enum {
    VALUES,
    BANDS,
    SCALE,
    NORM,
    LOWEST,
    HIGHEST,
    DB_FLOOR
};

static const char *const scale_names[] = {"slaney", "htk", NULL};
static const char *const norm_names[] = {"slaney", "none", NULL};

static const fftflow_param params[] = {
    [VALUES] = {"values", "KIND", "What each bin or band holds", FFTFLOW_PARAM_CHOICE,
                .minimum = FFTFLOW_VALUES_MAGNITUDE, .maximum = FFTFLOW_VALUES_DB,
                .initial = FFTFLOW_VALUES_POWER, .choices = ffl_own_values_names},
    [BANDS] = {"mel", "BANDS", "How many mel bands to sum the bins into; 0 keeps the bins",
               FFTFLOW_PARAM_INTEGER, .maximum = MOST_BANDS, .initial = 128},
    [SCALE] = {"mel-scale", "NAME", "The formula that spaces the bands", FFTFLOW_PARAM_CHOICE,
               .maximum = 1, .choices = scale_names},
    [NORM] = {"mel-norm", "MODE", "Give each band an area of 1 (slaney) or a peak of 1 (none)",
              FFTFLOW_PARAM_CHOICE, .maximum = 1, .choices = norm_names},
    [LOWEST] = {"fmin", "HZ", "Where the lowest band begins", FFTFLOW_PARAM_REAL, .maximum = 1e12},
    [HIGHEST] = {"fmax", "HZ", "Where the highest band ends; 0 is half the rate",
                 FFTFLOW_PARAM_REAL, .maximum = 1e12},
    [DB_FLOOR] = {"db-floor", "DB", "The lowest level in dB, which silence has", FFTFLOW_PARAM_REAL,
                  .minimum = -3000, .maximum = 1000, .initial = -100},
};

typedef struct mel {
    ffl_node node;
    int64_t band_count;
    int64_t weight_count;
    double floor_db;
    ffl_band *bands;
    double *weights;
    void *bands_on_device;
    void *weights_on_device;
    ffl_join *join;
    void *scratch;
} mel;

static double hz_to_mel(double hz, bool is_htk)
{
    if (is_htk)
        return 2595 * log10(1 + hz / 700);
    return hz < KNEE_HZ ? hz / KNEE_HZ * KNEE_MEL : KNEE_MEL + log(hz / KNEE_HZ) / LOG_STEP;
}

static double mel_to_hz(double mels, bool is_htk)
{
    if (is_htk)
        return 700 * (pow(10, mels / 2595) - 1);
    return mels < KNEE_MEL ? mels / KNEE_MEL * KNEE_HZ
                           : KNEE_HZ * exp((mels - KNEE_MEL) * LOG_STEP);
}

static double highest_hz(const fftflow_stage *stage, const fftflow_stream *in)
{
    return stage->numbers[HIGHEST] > 0 ? stage->numbers[HIGHEST] : in->rate / 2;
}

/* Band b rises from corner b to b + 1, and falls to b + 2. */
static double corner_hz(const fftflow_stage *stage, const fftflow_stream *in, int64_t corner)
{
    const bool is_htk = stage->numbers[SCALE] != 0;
    const double low = hz_to_mel(stage->numbers[LOWEST], is_htk);
    const double high = hz_to_mel(highest_hz(stage, in), is_htk);

    return mel_to_hz(low + (high - low) * (double)corner / (stage->numbers[BANDS] + 1), is_htk);
}

static fftflow_status mel_describe(const fftflow_stage *stage, const fftflow_stream *in,
                                   fftflow_stream *out)
{
    FFL_TRY(ffl_require_complex("mel", in));
    out->values = (fftflow_values)stage->numbers[VALUES];
    if (stage->numbers[BANDS] == 0)
        return FFTFLOW_OK;
    if (in->iq)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "the mel scale has no place for the negative frequencies of an IQ signal; "
                        "set mel to 0");
    if (stage->numbers[LOWEST] >= highest_hz(stage, in))
        return FFL_FAIL(FFTFLOW_ERROR_INVALID, "fmin, %.10g Hz, must be below fmax, %.10g Hz",
                        stage->numbers[LOWEST], highest_hz(stage, in));
    out->mel = true;
    out->bins = (uint64_t)stage->numbers[BANDS];
    return FFTFLOW_OK;
}

static ffl_demand mel_demand(const fftflow_stage *stage, const fftflow_stream *in)
{
    (void)stage;
    return ffl_demand_per_bin(in, 3);
}

static ffl_band add_band(mel *self, const fftflow_stage *stage, int64_t index)
{
    const fftflow_stream *in = &self->node.in->stream;
    const double low = corner_hz(stage, in, index);
    const double peak = corner_hz(stage, in, index + 1);
    const double high = corner_hz(stage, in, index + 2);
    const double height = stage->numbers[NORM] == 0 ? 2 / (high - low) : 1;
    const int64_t bins = (int64_t)in->bins;
    int64_t bin = (int64_t)fmin(low / ffl_bin_frequency(in, 1), (double)bins);

    while (bin < bins && ffl_bin_frequency(in, bin) <= low)
        bin++;

    ffl_band band = {(int32_t)bin, 0, (int32_t)self->weight_count};
    /* Only rounding, where the corners all but meet, could put a bin in a third band. */
    for (; bin < bins && ffl_bin_frequency(in, bin) < high && self->weight_count < 2 * bins;
         bin++) {
        const double hz = ffl_bin_frequency(in, bin);

        self->weights[self->weight_count++] =
            height * (hz < peak ? (hz - low) / (peak - low) : (high - hz) / (high - peak));
        band.bins++;
    }
    return band;
}

static void warn_of_empty_bands(const mel *self, const fftflow_stage *stage)
{
    const fftflow_stream *in = &self->node.in->stream;
    int64_t first = 0;
    int64_t count = 0;

    for (int64_t i = 0; i < self->band_count; i++) {
        if (self->bands[i].bins == 0 && count++ == 0)
            first = i;
    }
    if (count > 0)
        ffl_notify(&self->node.runtime->listener, FFTFLOW_WARNING,
                   "no bin reaches %" PRId64 " of the %" PRId64
                   " mel bands, of which the first is band %" PRId64 " (%.1f to %.1f Hz); use %s",
                   count, self->band_count, first + 1, corner_hz(stage, in, first),
                   corner_hz(stage, in, first + 2),
                   corner_hz(stage, in, first + 2) > in->rate / 2
                       ? "an fmax of half the rate or less"
                       : "fewer bands or a larger fft-size");
}

static fftflow_status mel_create(ffl_node *node, const fftflow_stage *stage)
{
    mel *self = (mel *)node;
    ffl_analysis *analysis = node->in->analysis;
    const ffl_join_spec spec = {FFL_JOIN_FEATURES, .values = node->out->stream.values,
                                .band_count = (int64_t)stage->numbers[BANDS]};

    self->band_count = spec.band_count;
    self->floor_db = stage->numbers[DB_FLOOR];
    if (analysis && analysis->spectrum == node->in)
        FFL_TRY(ffl_join_frames(node, analysis, spec, &self->join, &self->scratch));
    if (self->band_count == 0)
        return FFTFLOW_OK;
    self->bands = calloc((size_t)self->band_count, sizeof *self->bands);
    self->weights = calloc(2 * node->in->stream.bins, sizeof *self->weights);
    if (!self->bands || !self->weights)
        return FFL_OUT_OF_MEMORY();
    for (int64_t i = 0; i < self->band_count; i++)
        self->bands[i] = add_band(self, stage, i);
    warn_of_empty_bands(self, stage);
    return FFTFLOW_OK;
}

static fftflow_status mel_reserve(ffl_node *node)
{
    mel *self = (mel *)node;

    ffl_arena_reserve(&node->runtime->arena, &self->bands_on_device,
                      self->band_count * (int64_t)sizeof(ffl_band));
    ffl_arena_reserve(&node->runtime->arena, &self->weights_on_device,
                      self->weight_count * ffl_format_size(node->runtime->precision));
    return FFTFLOW_OK;
}

static fftflow_status mel_start(ffl_node *node)
{
    const mel *self = (const mel *)node;

    FFL_TRY(ffl_upload(node->runtime->queue, self->bands_on_device, self->bands,
                       self->band_count * (int64_t)sizeof(ffl_band)));
    return ffl_upload_reals(node->runtime->queue, self->weights_on_device, self->weights,
                            self->weight_count, node->runtime->precision);
}

static void mel_destroy(ffl_node *node)
{
    ffl_join_free(((mel *)node)->join);
    free(((mel *)node)->bands);
    free(((mel *)node)->weights);
}

/* The signal's length is known before the extra frame comes. */
static int64_t mel_count(const ffl_node *node, ffl_extent in)
{
    if (in.signal_frames < 0)
        return in.frames;
    return ffl_min(in.frames, ffl_spectrum_frames(&node->out->stream, in.signal_frames));
}

static fftflow_status tally_floor(const mel *self, const void *levels, int64_t frames)
{
    const fftflow_stream *out = &self->node.out->stream;
    const ffl_runtime *runtime = self->node.runtime;

    if (out->values != FFTFLOW_VALUES_DB || self->floor_db <= HARMLESS_FLOOR)
        return FFTFLOW_OK;
    return FFL_RUN(runtime, FFL_OP_TALLY,
                   .tally = {levels, frames * ffl_stream_frame_values(out), self->floor_db,
                             runtime->counters});
}

static fftflow_status mel_run(ffl_node *node, int64_t *frames)
{
    const mel *self = (const mel *)node;

    if (*frames == 0)
        return FFTFLOW_OK;
    if (self->join) {
        ffl_frames_op op = ffl_analysis_op(node->in->analysis, node->runtime, self->join, *frames);

        op.scratch = self->scratch;
        op.bands = self->bands_on_device;
        op.weights = self->weights_on_device;
        op.floor_db = self->floor_db;
        ffl_link_write_spectra(node->out, &op);
        FFL_TRY(FFL_RUN(node->runtime, FFL_OP_FRAMES, .frames = op));
        return tally_floor(self, op.spectra, *frames);
    }
    FFL_TRY(FFL_RUN(node->runtime, FFL_OP_FEATURES,
                    .features = {ffl_node_spectra(node, *frames), node->out->stream.values,
                                 self->band_count, self->bands_on_device, self->weights_on_device,
                                 self->floor_db}));
    return tally_floor(self, node->out->ring.data, *frames);
}

const ffl_stage_type ffl_mel_type = {
    .info = {"mel", "Turn spectra into mel features or levels",
             "Each band is a triangle over the bins, as in librosa. A signal first goes through "
             "the default STFT.",
             "mel=80 values=db", FFL_SIGNALS | FFL_SPECTRA, FFL_SPECTRA},
    .params = params,
    .param_count = FFL_COUNT(params),
    .node_size = sizeof(mel),
    .describe = mel_describe,
    .demand = mel_demand,
    .fft_size_for = ffl_default_fft_size,
    .create = mel_create,
    .reserve = mel_reserve,
    .start = mel_start,
    .destroy = mel_destroy,
    .count = mel_count,
    .run = mel_run,
};
