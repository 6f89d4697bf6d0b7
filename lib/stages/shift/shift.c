/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A shift in frequency: x[n] exp(2 pi i by n / rate). */
#include "stages/resample/tuner.h"
#include "stages/shift/shifter.h"

static const fftflow_param params[] = {
    [SHIFT_BY] = {"by", "HZ", "How far to move every frequency; below 0 is down",
                  FFTFLOW_PARAM_REAL, .is_live = true, .minimum = -1e12, .maximum = 1e12},
};

static fftflow_status shift_describe(const fftflow_stage *stage, const fftflow_stream *in,
                                     fftflow_stream *out)
{
    if (in->kind != FFTFLOW_SIGNAL)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "shift takes a signal, not a spectrum");
    return ffl_shift_describe(stage->numbers[SHIFT_BY], in, out);
}

static ffl_demand shift_demand(const fftflow_stage *stage, const fftflow_stream *in)
{
    (void)stage;
    return (ffl_demand){0.8 * (double)in->channels};
}

static fftflow_status shift_update(ffl_node *node, const fftflow_stage *stage)
{
    fftflow_stream out = node->in->stream;

    FFL_TRY(shift_describe(stage, &node->in->stream, &out));
    ((ffl_shifter *)node)->wanted = stage->numbers[SHIFT_BY];
    return FFTFLOW_OK;
}

static fftflow_status shift_poll(ffl_node *node)
{
    ffl_shifter_follow((ffl_shifter *)node, node->out->written);
    return FFTFLOW_OK;
}

static fftflow_status shift_run(ffl_node *node, int64_t *frames)
{
    if (*frames == 0)
        return FFTFLOW_OK;
    return FFL_RUN(node->runtime, FFL_OP_SHIFT,
                   .shift = {ffl_link_source(node->in), node->out->ring, node->out->written,
                             *frames, ((ffl_shifter *)node)->oscillator});
}

static fftflow_status shift_reset(ffl_node *node)
{
    ffl_shifter_reset((ffl_shifter *)node);
    return FFTFLOW_OK;
}

const ffl_stage_type ffl_shift_type = {
    .info = {"shift", "Move a signal in frequency",
             "The result is IQ, and its phase never drifts. To bring a station at +300 kHz to the "
             "centre, shift by -300e3, and then resample to its bandwidth.",
             "by=-1000", FFL_SIGNALS, FFL_SIGNALS},
    .params = params,
    .param_count = FFL_COUNT(params),
    .node_size = sizeof(ffl_shifter),
    .describe = shift_describe,
    .demand = shift_demand,
    .lower = ffl_tuner_lower,
    .create = shift_update,
    .count = ffl_count_every_frame,
    .run = shift_run,
    .reset = shift_reset,
    .update = shift_update,
    .poll = shift_poll,
};
