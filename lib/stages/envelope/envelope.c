/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The magnitude of IQ. A real signal is first made analytic, by a convolution with complex taps. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "design/kaiser.h"
#include "stages/convolve/aligned.h"

/* In dB. The Hilbert transform's response is a step of 2, at 0 Hz and at the Nyquist frequency. */
#define ATTENUATION 110
#define DEFAULT_LOWEST_SHARE 0.0005

enum {
    LOWEST
};

static const fftflow_param params[] = {
    [LOWEST] = {"lowest", "HZ",
                "The lowest frequency of a real signal that is exact; 0 is the rate over 2000",
                FFTFLOW_PARAM_REAL, .maximum = 1e12},
};

static ffl_kaiser window_for(const fftflow_stage *stage, const fftflow_stream *in)
{
    const double lowest = stage->numbers[LOWEST];

    return ffl_kaiser_for(2 * (lowest > 0 ? lowest / in->rate : DEFAULT_LOWEST_SHARE), ATTENUATION);
}

static fftflow_status envelope_describe(const fftflow_stage *stage, const fftflow_stream *in,
                                        fftflow_stream *out)
{
    const double length = 2 * ceil(window_for(stage, in).radius);

    if (in->kind != FFTFLOW_SIGNAL)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "envelope takes a signal, not a spectrum");
    if (stage->numbers[LOWEST] >= in->rate / 4)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "lowest is %.10g Hz, but must be below a quarter of the rate, %.10g Hz",
                        stage->numbers[LOWEST], in->rate / 4);
    if (!(length <= FFL_MAX_TAPS))
        return FFL_FAIL(
            FFTFLOW_ERROR_INVALID,
            "a lowest of %.10g Hz at a rate of %.10g Hz needs %.10g taps, and the limit is %d",
            stage->numbers[LOWEST], in->rate, length, FFL_MAX_TAPS);
    out->iq = false;
    out->centre_frequency = 0;
    out->is_detuned = true;
    return FFTFLOW_OK;
}

static ffl_demand envelope_demand(const fftflow_stage *stage, const fftflow_stream *in)
{
    (void)stage;
    return (ffl_demand){(in->iq ? 1 : 10) * (double)in->channels};
}

static fftflow_status envelope_lower(const fftflow_stage *const *stages, int64_t count,
                                     const fftflow_stream *in, ffl_lowering *lowering)
{
    (void)count;
    if (in->iq)
        return FFTFLOW_OK;

    const ffl_kaiser window = window_for(stages[0], in);
    const int64_t centre = (int64_t)ceil(window.radius) - 1;
    const int64_t length = 2 * centre + 1;
    double(*taps)[2] = calloc((size_t)length, sizeof *taps);
    if (!taps)
        return FFL_OUT_OF_MEMORY();
    taps[centre][0] = 1;
    for (int64_t time = 1; time <= centre; time += 2) {
        taps[centre + time][1] = 2 / (M_PI * (double)time) * ffl_kaiser_at(&window, (double)time);
        taps[centre - time][1] = -taps[centre + time][1];
    }

    const fftflow_array_info info = {taps, FFTFLOW_F64, true, {(uint64_t)length}};
    const fftflow_status status = ffl_aligned_convolve(&info, centre, &lowering->stages[0]);
    free(taps);
    FFL_TRY(status);
    lowering->taken = 1;
    snprintf(lowering->note, sizeof lowering->note, "the analytic signal, by %" PRId64 " taps",
             length);
    return ffl_stage_new(stages[0]->type, &lowering->stages[1]);
}

static fftflow_status envelope_create(ffl_node *node, const fftflow_stage *stage)
{
    (void)stage;
    ffl_node_explain(node, "the magnitude");
    return FFTFLOW_OK;
}

static fftflow_status envelope_run(ffl_node *node, int64_t *frames)
{
    if (*frames == 0)
        return FFTFLOW_OK;
    return FFL_RUN(node->runtime, FFL_OP_MAGNITUDE,
                   .magnitude = {node->in->ring, node->out->ring, node->out->written, *frames});
}

const ffl_stage_type ffl_envelope_type = {
    .info = {"envelope", "Follow a signal's amplitude",
             "The result is the magnitude of the analytic signal, or of IQ. It is as long as the "
             "input, and lined up with it.",
             "", FFL_SIGNALS, FFL_SIGNALS},
    .params = params,
    .param_count = FFL_COUNT(params),
    .node_size = sizeof(ffl_node),
    .describe = envelope_describe,
    .demand = envelope_demand,
    .lower = envelope_lower,
    .create = envelope_create,
    .count = ffl_count_every_frame,
    .run = envelope_run,
};
