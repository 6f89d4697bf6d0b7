/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "engine/budget.h"

#include "engine/slots.h"

/* The rest is scratch: 256 MiB for the node that has a chain to itself, and 512 among several. */
#define LONE_STEP_BYTES (672 * FFL_MIB)
#define SHARED_STEP_BYTES (416 * FFL_MIB)

static double bytes_a_second(const fftflow_stream *stream, fftflow_format precision)
{
    return (double)(ffl_stream_frame_values(stream) * ffl_format_size(precision)) *
           ffl_stream_frame_rate(stream);
}

ffl_budget ffl_budget_of(const ffl_program *program, const ffl_node_specs *specs,
                         const ffl_runtime *runtime)
{
    const fftflow_stream *stream = &program->input;
    double width = bytes_a_second(stream, runtime->precision);
    int64_t sharers = 0;

    for (int64_t i = 0; i < specs->count; i++) {
        sharers += stream->kind == FFTFLOW_SIGNAL;
        stream = &specs->items[i].output;
        width += bytes_a_second(stream, runtime->precision);
    }
    /* With each slot go two results. */
    if (runtime->pace != FFTFLOW_PACE_RESIDENT)
        width += FFL_DEFAULT_SLOTS * (bytes_a_second(&program->input, runtime->precision) +
                                      2 * bytes_a_second(stream, runtime->precision));

    const int64_t step_bytes = sharers > 1 ? SHARED_STEP_BYTES : LONE_STEP_BYTES;
    return (ffl_budget){ffl_max(1, sharers), step_bytes, (double)step_bytes / width};
}
