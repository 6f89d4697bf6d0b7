/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A filter designed from its bands. It runs as a convolution, or within a resampler. */
#include <inttypes.h>
#include <stdio.h>

#include "stages/convolve/aligned.h"
#include "stages/filter/params.h"
#include "stages/resample/tuner.h"

/* In dB. The rounding of f32 lies little lower. */
#define MOST_F32_ATTENUATION 125

static fftflow_status filter_describe(const fftflow_stage *stage, const fftflow_stream *in,
                                      fftflow_stream *out)
{
    ffl_response response;

    (void)out;
    if (in->kind != FFTFLOW_SIGNAL)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "filter takes a signal, not a spectrum");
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
           ffl_response_of(stages[filters], rate, &response) == FFTFLOW_OK;
         filters++) {
        length += ffl_response_length(&response, rate);
        if (length > FFL_MAX_TAPS)
            break;
    }
    return filters;
}

static fftflow_status filter_lower(const fftflow_stage *const *stages, int64_t count,
                                   const fftflow_stream *in, ffl_lowering *lowering)
{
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
    .info = {"filter", "Pass or stop bands of frequencies",
             "A named frequency is the edge of the pass band, or for stop that of the stop band. "
             "Together, highpass and lowpass make a band. The output is as long as the input, and "
             "lined up with it.",
             "lowpass=4000", FFL_SIGNALS, FFL_SIGNALS},
    .params = ffl_filter_params,
    .param_count = FILTER_PARAM_COUNT,
    .describe = filter_describe,
    .demand = filter_demand,
    .lower = filter_lower,
};
