/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowframes.h"

#include "base/gstfftflowmessages.h"

GstFlowReturn gst_fftflow_frames_cut(GByteArray *partial, const fftflow_stream *stream,
                                     const GstMapInfo *map, GstFftflowFramesFunc *take,
                                     gpointer user)
{
    const gsize frame_size = fftflow_stream_frame_size(stream);
    const gsize head = partial->len > 0 ? MIN(map->size, frame_size - partial->len) : 0;
    const gsize frames = (map->size - head) / frame_size;
    const gsize rest = (map->size - head) % frame_size;
    GstFlowReturn flow = GST_FLOW_OK;

    g_byte_array_append(partial, map->data, (guint)head);
    if (partial->len == frame_size) {
        flow = take(user, partial->data, 1);
        g_byte_array_set_size(partial, 0);
    }
    if (flow == GST_FLOW_OK && frames > 0)
        flow = take(user, map->data + head, frames);
    if (rest > 0)
        g_byte_array_append(partial, map->data + map->size - rest, (guint)rest);
    return flow;
}

void gst_fftflow_frames_end(GByteArray *partial, gpointer element)
{
    if (partial->len > 0)
        GST_ELEMENT_WARNING(
            element, STREAM, FORMAT,
            ("The input ends within a frame, whose %u bytes are dropped", partial->len), (NULL));
    g_byte_array_set_size(partial, 0);
}
