/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/psd/params.h"

#include "stages/spectrum.h"

static const char *const detrend_names[] = {"constant", "none", NULL};
static const char *const partial_names[] = {"drop", "keep", NULL};
static const char *const mean_names[] = {"power", "db", NULL};

const fftflow_param ffl_psd_params[PSD_PARAM_COUNT] = {
    [PSD_FFT_SIZE] = {"fft-size", "N", "Samples in each segment", FFTFLOW_PARAM_INTEGER,
                      .minimum = 2, .maximum = FFL_MAX_FFT_SIZE, .initial = 2048},
    [PSD_HOP] = {"hop", "N", "Samples from one segment to the next; 0 is half the size",
                 FFTFLOW_PARAM_INTEGER, .maximum = FFL_MAX_FFT_SIZE},
    [PSD_WINDOW] = {"window", "NAME", "The window that shapes each segment", FFTFLOW_PARAM_CHOICE,
                    .maximum = FFTFLOW_WINDOW_CUSTOM, .choices = ffl_window_names},
    [PSD_KAISER_BETA] = {"kaiser-beta", "BETA", "The shape of the Kaiser window",
                         FFTFLOW_PARAM_REAL, .maximum = FFL_MAX_KAISER_BETA, .initial = 8.6},
    [PSD_CUSTOM_WINDOW] = {"custom-window", "FILE",
                           "The values of a window to use in place of any named one",
                           FFTFLOW_PARAM_FILE},
    [PSD_DETREND] = {"detrend", "MODE", "Take each segment's mean from it (constant), or not",
                     FFTFLOW_PARAM_CHOICE, .maximum = DETREND_NONE, .choices = detrend_names},
    [PSD_SCALING] = {"scaling", "KIND",
                     "Give the power in each Hz (density), of a tone (spectrum), or of the bare "
                     "transform (none)",
                     FFTFLOW_PARAM_CHOICE, .maximum = FFTFLOW_SCALING_NONE,
                     .initial = FFTFLOW_SCALING_DENSITY, .choices = ffl_scaling_names},
    [PSD_AVERAGE] = {"average", "N", "Segments in each row; 0 makes one row of them all",
                     FFTFLOW_PARAM_INTEGER, .maximum = FFL_MAX_AVERAGE},
    [PSD_PARTIAL] = {"partial", "MODE", "What becomes of the segments after the last whole row",
                     FFTFLOW_PARAM_CHOICE, .maximum = PARTIAL_KEEP, .choices = partial_names},
    [PSD_MEAN] = {"mean", "KIND", "Average the segments' power, or their dB", FFTFLOW_PARAM_CHOICE,
                  .maximum = MEAN_DB, .choices = mean_names},
    [PSD_VALUES] = {"values", "KIND", "What each bin holds", FFTFLOW_PARAM_CHOICE,
                    .minimum = FFTFLOW_VALUES_POWER, .maximum = FFTFLOW_VALUES_DB,
                    .initial = FFTFLOW_VALUES_POWER, .choices = ffl_own_values_names},
    [PSD_DB_FLOOR] = {"db-floor", "DB", "The lowest level in dB, which silence has",
                      FFTFLOW_PARAM_REAL, .is_live = true, .minimum = -3000, .maximum = 1000,
                      .initial = -1000},
};

static void describe_segments(const fftflow_stage *stage, const fftflow_stream *in,
                              fftflow_stream *out)
{
    const int64_t size = (int64_t)stage->numbers[PSD_FFT_SIZE];
    const int64_t hop = (int64_t)stage->numbers[PSD_HOP];

    out->kind = FFTFLOW_SPECTRUM;
    out->format = ffl_format_is_float(in->format) ? in->format : FFTFLOW_F32;
    out->fft_size = (uint64_t)size;
    out->hop = (uint64_t)(hop > 0 ? hop : size - size / 2);
    out->bins = (uint64_t)ffl_bin_count(size, in->iq);
    out->custom_window = stage->arrays[PSD_CUSTOM_WINDOW];
    out->window =
        out->custom_window ? FFTFLOW_WINDOW_CUSTOM : (fftflow_window)stage->numbers[PSD_WINDOW];
    out->kaiser_beta = out->window == FFTFLOW_WINDOW_KAISER ? stage->numbers[PSD_KAISER_BETA] : 0;
}

/* A spectrum brings its own framing, so a setting that asks for another could only be ignored. */
static fftflow_status check_framing(const fftflow_stage *stage, const fftflow_stream *in)
{
    const double own[] = {
        [PSD_FFT_SIZE] = (double)in->fft_size,
        [PSD_HOP] = (double)in->hop,
        [PSD_WINDOW] = in->window,
        [PSD_KAISER_BETA] = in->kaiser_beta,
        [PSD_CUSTOM_WINDOW] = 0,
    };

    for (size_t i = 0; i < FFL_COUNT(own); i++) {
        if (stage->arrays[i] ||
            (stage->numbers[i] != ffl_psd_params[i].initial && stage->numbers[i] != own[i]))
            return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                            "psd averages a spectrum's frames as they are: set %s on the stft",
                            ffl_psd_params[i].name);
    }
    return FFTFLOW_OK;
}

fftflow_status ffl_psd_describe(const fftflow_stage *stage, const fftflow_stream *in,
                                fftflow_stream *out)
{
    const uint64_t average = (uint64_t)stage->numbers[PSD_AVERAGE];

    if (in->kind == FFTFLOW_SIGNAL) {
        describe_segments(stage, in, out);
    } else {
        FFL_TRY(ffl_require_complex("psd", in));
        FFL_TRY(check_framing(stage, in));
    }
    out->values = (fftflow_values)stage->numbers[PSD_VALUES];
    out->average = average > 0 ? average : FFTFLOW_UNKNOWN;
    out->scaling = (fftflow_scaling)stage->numbers[PSD_SCALING];
    out->centred = in->kind == FFTFLOW_SPECTRUM && !in->unpadded;
    out->unpadded = false;
    return FFTFLOW_OK;
}
