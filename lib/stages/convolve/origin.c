/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/convolve/origin.h"

#include <stdlib.h>

#include "stages/convolve/params.h"

/* Taps on the device are never looked at. */
static bool is_heard(const fftflow_array_info *taps, int64_t channel)
{
    const int64_t parts = taps->is_complex ? 2 : 1;
    const int64_t columns = ffl_array_columns(taps);

    for (int64_t i = 0; !taps->on_device && i < (int64_t)taps->shape[0] * parts; i++) {
        if (ffl_array_value(taps, (i / parts * columns + channel) * parts + i % parts) != 0)
            return true;
    }
    return taps->on_device;
}

static bool has_path(const ffl_routing *routing, int32_t input, int32_t output)
{
    const ffl_path_setting wanted = {.output = output, .input = input};
    const ffl_path_setting *single =
        routing->single_count > 0
            ? bsearch(&wanted, routing->singles, (size_t)routing->single_count, sizeof wanted,
                      ffl_compare_paths)
            : NULL;
    const int64_t channel = routing->array ? ffl_routing_channel(routing, input, output) : -1;

    if (single)
        return single->taps != NULL;
    return channel >= 0 && is_heard(fftflow_array_get_info(routing->array), channel);
}

uint64_t ffl_convolve_origin(const fftflow_stage *stage, const fftflow_stream *in, uint64_t channel)
{
    const int32_t output = (int32_t)channel - 1;
    ffl_routing routing;
    uint64_t origin = channel;

    if (ffl_routing_find(stage, in, &routing) != FFTFLOW_OK || routing.outputs != routing.inputs)
        return 0;
    if (stage->numbers[CONVOLVE_MIX] < 1 || stage->numbers[CONVOLVE_BYPASS] != 0 ||
        has_path(&routing, output, output))
        return channel;
    for (int32_t input = 0; input < routing.inputs && origin != 0; input++) {
        if (has_path(&routing, input, output))
            origin = origin == channel ? (uint64_t)input + 1 : 0;
    }
    return origin;
}
