/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Driving the chain: input in, results to the timestamper. */
#include "base/gstfftflowevents.h"
#include "base/gstfftflowfilter-private.h"
#include "base/gstfftflowframes.h"
#include "base/gstfftflowmemory.h"

GstFlowReturn gst_fftflow_filter_fail(GstFftflowFilter *self, const GError *error)
{
    if (!self->has_failed) {
        self->has_failed = TRUE;
        gst_fftflow_post_error(self, error);
        gst_fftflow_output_queue_add(&self->output_queue,
                                     gst_fftflow_event_new(GST_FFTFLOW_EVENT_FAILED));
    }
    return GST_FLOW_ERROR;
}

static GstFlowReturn check(GstFftflowFilter *self, fftflow_status status)
{
    g_autoptr(GError) error = NULL;
    return gst_fftflow_check(status, &error) ? GST_FLOW_OK : gst_fftflow_filter_fail(self, error);
}

static GstFlowReturn queue_result(GstFftflowFilter *self, fftflow_buffer *result)
{
    const guint64 position = self->timestamper.out.position;
    const guint64 room = self->output_limit - MIN(position, self->output_limit);
    const guint64 frames = MIN(fftflow_buffer_get_frames(result), room);

    fftflow_buffer_unref(self->last_result);
    self->last_result = result;
    if (frames == 0)
        return GST_FLOW_OK;
    if (gst_fftflow_output_queue_wants_download(&self->output_queue) &&
        check(self, fftflow_buffer_prefetch(result)) != GST_FLOW_OK)
        return GST_FLOW_ERROR;

    GstMemory *memory =
        gst_fftflow_allocator_wrap(self->output_allocator, fftflow_buffer_ref(result), frames);
    gst_fftflow_timestamper_add_output(&self->timestamper, memory,
                                       fftflow_buffer_has_extra_frame(result));
    return GST_FLOW_OK;
}

static GstFlowReturn receive_all(GstFftflowFilter *self, gboolean may_wait)
{
    GstFlowReturn flow = GST_FLOW_OK;

    while (flow == GST_FLOW_OK) {
        fftflow_buffer *result = NULL;
        const fftflow_status status = fftflow_chain_receive(self->chain, &result);

        if (status != FFTFLOW_OK)
            return check(self, status);
        flow = queue_result(self, result);
        if (flow == GST_FLOW_OK && may_wait)
            flow = gst_fftflow_output_queue_wait_for_room(&self->output_queue);
    }
    return flow;
}

/* From `buffer` at `offset` if there is one, else from `data`, else silence. */
static GstFlowReturn send_frames(GstFftflowFilter *self, fftflow_buffer *buffer, guint64 offset,
                                 const guint8 *data, guint64 frames)
{
    const gsize frame_size = fftflow_stream_frame_size(&self->input.stream);
    GstFlowReturn flow = GST_FLOW_OK;

    for (guint64 done = 0; done < frames && flow == GST_FLOW_OK;) {
        /* A slot at a time, so that each download starts as early as it can. */
        const guint64 count = MIN(frames - done, fftflow_chain_get_info(self->chain)->slot_frames);
        uint64_t taken = 0;
        const fftflow_status status =
            buffer ? fftflow_chain_send_buffer(self->chain, buffer, offset + done, count, &taken)
                   : fftflow_chain_send(self->chain, data ? data + done * frame_size : NULL, count,
                                        &taken);

        done += taken;
        gst_fftflow_timestamper_add_input(&self->timestamper, taken);
        flow = status < FFTFLOW_OK ? check(self, status) : receive_all(self, TRUE);
    }
    return flow;
}

static GstFlowReturn send_from_host(gpointer self, const guint8 *data, guint64 frames)
{
    return send_frames(self, NULL, 0, data, frames);
}

GstFlowReturn gst_fftflow_filter_feed(GstFftflowFilter *self, GstMemory *memory)
{
    const gsize frame_size = fftflow_stream_frame_size(&self->input.stream);
    fftflow_buffer *buffer = gst_fftflow_memory_peek(memory, &self->input.stream);
    GstMapInfo map;

    self->silence = 0;
    if (buffer && self->partial_frame->len == 0)
        return send_frames(self, buffer, memory->offset / frame_size, NULL,
                           memory->size / frame_size);

    if (!gst_memory_map(memory, &map, GST_MAP_READ)) {
        g_autoptr(GError) error = gst_fftflow_memory_map_error(memory);
        return gst_fftflow_filter_fail(self, error);
    }
    const GstFlowReturn flow = gst_fftflow_frames_cut(self->partial_frame, &self->input.stream,
                                                      &map, send_from_host, self);
    gst_memory_unmap(memory, &map);
    return flow;
}

/* A buffer's frames, where the chain can read them. */
typedef struct {
    GstMemory *memory;
    GstMapInfo map;
    fftflow_source source;
} Reading;

static void end_reading(Reading *reading)
{
    if (reading->source.data)
        gst_memory_unmap(reading->memory, &reading->map);
    g_clear_pointer(&reading->memory, gst_memory_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, end_reading)

static gboolean begin_reading(Reading *reading, GstBuffer *buffer, const fftflow_stream *stream,
                              GError **error)
{
    GstMemory *memory = reading->memory = gst_buffer_get_all_memory(buffer);

    reading->source.buffer = memory ? gst_fftflow_memory_peek(memory, stream) : NULL;
    if (reading->source.buffer)
        reading->source.offset = memory->offset / fftflow_stream_frame_size(stream);
    else if (memory && gst_memory_map(memory, &reading->map, GST_MAP_READ))
        reading->source.data = reading->map.data;
    else
        g_propagate_error(error, gst_fftflow_memory_map_error(gst_buffer_peek_memory(buffer, 0)));
    return reading->source.buffer || reading->source.data;
}

GstFlowReturn gst_fftflow_filter_feed_pair(GstFftflowFilter *self, GstBuffer *buffer,
                                           GstBuffer *operand)
{
    guint64 left = gst_buffer_get_size(buffer) / fftflow_stream_frame_size(&self->input.stream);
    g_autoptr(GError) error = NULL;
    g_auto(Reading) first = {0};
    g_auto(Reading) second = {0};
    GstFlowReturn flow = GST_FLOW_OK;

    if (!begin_reading(&first, buffer, &self->input.stream, &error) ||
        !begin_reading(&second, operand, &self->operand.stream, &error))
        return gst_fftflow_filter_fail(self, error);

    while (left > 0 && flow == GST_FLOW_OK) {
        const guint64 count = MIN(left, fftflow_chain_get_info(self->chain)->slot_frames);
        uint64_t taken = 0;
        const fftflow_status status =
            fftflow_chain_send_pair(self->chain, &first.source, &second.source, count, &taken);

        left -= taken;
        first.source.offset += taken;
        second.source.offset += taken;
        gst_fftflow_timestamper_add_input(&self->timestamper, taken);
        flow = status < FFTFLOW_OK ? check(self, status) : receive_all(self, TRUE);
    }
    return flow;
}

GstFlowReturn gst_fftflow_filter_feed_silence(GstFftflowFilter *self, guint64 frames)
{
    self->silence += frames * gst_fftflow_info_step(&self->input);
    return send_frames(self, NULL, 0, NULL, frames);
}

GstFlowReturn gst_fftflow_filter_collect(GstFftflowFilter *self)
{
    const GstFlowReturn flow = check(self, fftflow_chain_collect(self->chain));
    return flow == GST_FLOW_OK ? receive_all(self, FALSE) : flow;
}

/* This overtakes the timestamper's marks, since it has to precede the last frames. */
static void announce_length(GstFftflowFilter *self, guint64 samples)
{
    const gint64 left = (gint64)samples - (gint64)self->timestamper.out.position;

    if (self->output.stream.kind == FFTFLOW_SPECTRUM)
        gst_fftflow_output_queue_add(&self->output_queue,
                                     gst_fftflow_event_new_signal_ending(left));
}

GstFlowReturn gst_fftflow_filter_set_signal_length(GstFftflowFilter *self, guint64 samples)
{
    announce_length(self, samples);
    return check(self, fftflow_chain_set_signal_frames(self->chain, samples));
}

static GstFlowReturn send_tail(GstFftflowFilter *self)
{
    gst_fftflow_filter_watch_stats(self);
    if (self->input.stream.kind == FFTFLOW_SIGNAL)
        announce_length(self, self->timestamper.in.position);

    GstFlowReturn flow = check(self, fftflow_chain_finish(self->chain));
    if (flow == GST_FLOW_OK)
        flow = receive_all(self, TRUE);
    /* Until then the counts are not final, and the device may still fail. */
    if (flow == GST_FLOW_OK && self->last_result)
        flow = check(self, fftflow_buffer_wait(self->last_result));
    gst_fftflow_filter_watch_stats(self);

    if (flow == GST_FLOW_OK && self->output.stream.kind == FFTFLOW_SPECTRUM)
        gst_fftflow_output_queue_add(&self->output_queue,
                                     gst_fftflow_event_new(GST_FFTFLOW_EVENT_SIGNAL_END));
    return flow;
}

GstFlowReturn gst_fftflow_filter_reset(GstFftflowFilter *self)
{
    fftflow_chain_stats counted = {0};

    g_clear_pointer(&self->last_result, fftflow_buffer_unref);
    g_byte_array_set_size(self->partial_frame, 0);
    self->silence = 0;
    self->output_limit = FFTFLOW_UNKNOWN;
    if (!self->chain || self->has_failed)
        return GST_FLOW_OK;

    /* The lock spans the reset, so that no reader counts these samples twice or not at all. */
    GST_OBJECT_LOCK(self);
    counted = self->totals;
    gst_fftflow_filter_add_stats(&counted, self->chain, FALSE);
    const fftflow_status status = fftflow_chain_reset(self->chain);
    if (status == FFTFLOW_OK)
        self->totals = counted;
    GST_OBJECT_UNLOCK(self);
    return check(self, status);
}

GstFlowReturn gst_fftflow_filter_finish(GstFftflowFilter *self)
{
    GstFlowReturn flow = GST_FLOW_OK;

    gst_fftflow_frames_end(self->partial_frame, self);
    if (self->timestamper.in.position > 0 && !self->has_failed)
        flow = send_tail(self);
    gst_fftflow_timestamper_restart(&self->timestamper);
    return gst_fftflow_filter_reset(self) == GST_FLOW_OK ? flow : GST_FLOW_ERROR;
}
