/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A filter designed from its bands or a curve. It runs as a convolution, or within a resampler. */
#include <inttypes.h>
#include <stdio.h>

#include "stages/convolve/aligned.h"
#include "stages/filter/design.h"
#include "stages/resample/tuner.h"

/* In dB. The rounding of f32 lies little lower. */
#define MOST_F32_ATTENUATION 125

static fftflow_status filter_describe(const fftflow_stage *stage, const fftflow_stream *in,
                                      fftflow_stream *out)
{
    const uint64_t channels = (uint64_t)ffl_filter_channels(stage);
    ffl_response response;

    if (in->kind != FFTFLOW_SIGNAL)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "filter takes a signal, not a spectrum");
    FFL_TRY(ffl_filter_check_curves(stage));
    if (channels > 1 && in->channels > 1 && channels != in->channels)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s: the measurement has %" PRIu64 " channels, and the signal %" PRIu64,
                        fftflow_array_get_info(stage->arrays[FILTER_INVERT])->name, channels,
                        in->channels);
    if (channels > 1)
        out->channels = channels;
    return ffl_response_of(stage, in->rate, &response);
}

static ffl_demand filter_demand(const fftflow_stage *stage, const fftflow_stream *in)
{
    return (ffl_demand){6 * (double)ffl_stream_frame_values(in),
                        stage->numbers[FILTER_ATTENUATION] > MOST_F32_ATTENUATION};
}

/* How many of the stages are filters that one convolution has room for. */
static int64_t count_filters(const fftflow_stage *const *stages, int64_t count, double rate)
{
    ffl_response response;
    double length = 0;
    int64_t filters = 0;

    for (; filters < count && stages[filters]->type == stages[0]->type &&
           !ffl_filter_has_curve(stages[filters]) &&
           ffl_response_of(stages[filters], rate, &response) == FFTFLOW_OK;
         filters++) {
        length += ffl_response_length(&response, rate);
        if (length > FFL_MAX_TAPS)
            break;
    }
    return filters;
}

static fftflow_status lower_curve(const fftflow_stage *stage, double rate, ffl_lowering *lowering)
{
    fftflow_array *taps = NULL;
    int64_t delay = 0;

    FFL_TRY(ffl_filter_design(stage, rate, lowering->listener, &taps, &delay));

    const fftflow_array_info *info = fftflow_array_get_info(taps);
    const fftflow_status status = ffl_aligned_convolve(info, delay, &lowering->stages[0]);

    lowering->taken = 1;
    snprintf(lowering->note, sizeof lowering->note, "%" PRIu64 " taps", info->shape[0]);
    fftflow_array_unref(taps);
    return status;
}

static fftflow_status filter_lower(const fftflow_stage *const *stages, int64_t count,
                                   const fftflow_stream *in, ffl_lowering *lowering)
{
    if (ffl_filter_has_curve(stages[0]))
        return lower_curve(stages[0], in->rate, lowering);
    FFL_TRY(ffl_tuner_lower(stages, count, in, lowering));
    if (lowering->taken > 0)
        return FFTFLOW_OK;

    ffl_taps taps = {0};
    lowering->taken = count_filters(stages, count, in->rate);

    fftflow_status status = ffl_design_filters(stages, lowering->taken, in->rate, in->rate, &taps);
    const fftflow_array_info info = ffl_taps_info(&taps);
    if (status == FFTFLOW_OK)
        status = ffl_aligned_convolve(&info, taps.delay, &lowering->stages[0]);
    snprintf(lowering->note, sizeof lowering->note, "%s%" PRId64 " taps",
             lowering->taken > 1 ? "joined into one filter of " : "", taps.count);
    ffl_taps_free(&taps);
    return status;
}

const ffl_stage_type ffl_filter_type = {
    .info = {"filter", "Pass or stop bands, follow a curve, or correct a response",
             "A named frequency is the edge of the pass band, or for stop that of the stop band. "
             "Together, highpass and lowpass make a band. A curve is followed to 0.1 dB from 20 Hz "
             "up. The output is as long as the input, and lined up with it.",
             "lowpass=4000", FFL_SIGNALS, FFL_SIGNALS},
    .params = ffl_filter_params,
    .param_count = FILTER_PARAM_COUNT,
    .describe = filter_describe,
    .demand = filter_demand,
    .lower = filter_lower,
};
