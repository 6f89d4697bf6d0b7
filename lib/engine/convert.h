/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What unpacking into a link and packing out of one share. */
#ifndef FFL_ENGINE_CONVERT_H
#define FFL_ENGINE_CONVERT_H

#include "engine/view.h"
#include "stages/node.h"

/* A spectrum's link holds one step, so there `position` plays no part. */
static inline ffl_convert_op ffl_conversion(const ffl_runtime *runtime, const ffl_link *link,
                                            int64_t position, ffl_view samples, int64_t frames)
{
    const bool is_signal = link->stream.kind == FFTFLOW_SIGNAL;

    return (ffl_convert_op){
        .samples = samples.data,
        .format = samples.layout.format,
        .planes = samples.layout.rows,
        .stride = samples.stride,
        .ring = link->ring,
        .position = is_signal ? position : 0,
        .frames = frames * (is_signal ? 1 : ffl_stream_frame_values(&link->stream)),
        .counters = runtime->counters,
    };
}

#endif
