/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/psd/params.h"

#include "stages/spectrum.h"

static const char *const mean_names[] = {"power", "db", NULL};

const fftflow_param ffl_psd_params[PSD_PARAM_COUNT] = {
    FFL_WELCH_PARAMS,
    [PSD_MEAN] = {"mean", "KIND", "Average the segments' power, or their dB", FFTFLOW_PARAM_CHOICE,
                  .maximum = MEAN_DB, .choices = mean_names},
    [PSD_VALUES] = {"values", "KIND", "What each bin holds", FFTFLOW_PARAM_CHOICE,
                    .minimum = FFTFLOW_VALUES_POWER, .maximum = FFTFLOW_VALUES_DB,
                    .initial = FFTFLOW_VALUES_POWER, .choices = ffl_own_values_names},
    [PSD_DB_FLOOR] = {"db-floor", "DB", "The lowest level in dB, which silence has",
                      FFTFLOW_PARAM_REAL, .is_live = true, .minimum = -3000, .maximum = 1000,
                      .initial = -1000},
};

/* A spectrum brings its own framing, so a setting that asks for another could only be ignored. */
static fftflow_status check_framing(const fftflow_stage *stage, const fftflow_stream *in)
{
    const double own[] = {
        [WELCH_FFT_SIZE] = (double)in->fft_size,
        [WELCH_HOP] = (double)in->hop,
        [WELCH_WINDOW] = in->window,
        [WELCH_KAISER_BETA] = in->kaiser_beta,
        [WELCH_CUSTOM_WINDOW] = 0,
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
    if (in->kind == FFTFLOW_SIGNAL) {
        ffl_welch_describe_segments(stage, in, out);
    } else {
        FFL_TRY(ffl_require_complex("psd", in));
        FFL_TRY(check_framing(stage, in));
    }
    out->values = (fftflow_values)stage->numbers[PSD_VALUES];
    ffl_welch_describe_rows(stage, out);
    out->centred = in->kind == FFTFLOW_SPECTRUM && !in->unpadded;
    out->unpadded = false;
    return FFTFLOW_OK;
}
