/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowprocessor.h"

#include "base/gstfftflowevents.h"
#include "base/gstfftflowmemory.h"

struct _GstFftflowProcessor {
    GstFftflowProcessorLinks links;
    GstAllocator *allocator;
    fftflow_buffer *last_result;
    guint64 silence;         /* frames of it at the end of the input */
    guint64 output_frames;   /* handed on since the last reset */
    gboolean may_be_refused; /* the stream that is ending, with only a warning */
    gboolean was_refused;
    guint64 output_limit; /* the frames of output past which the rest is dropped */
};

GstFftflowProcessor *gst_fftflow_processor_new(const GstFftflowProcessorLinks *links)
{
    const fftflow_chain_info *info = fftflow_chain_get_info(links->chain);
    GstFftflowProcessor *self = g_new(GstFftflowProcessor, 1);

    *self = (GstFftflowProcessor){
        .links = *links,
        .allocator = gst_fftflow_allocator_new(info->device, &info->output),
        .output_limit = G_MAXUINT64,
    };
    return self;
}

void gst_fftflow_processor_free(GstFftflowProcessor *self)
{
    fftflow_buffer_unref(self->last_result);
    gst_object_unref(self->allocator);
    g_free(self);
}

static GstFlowReturn check(GstFftflowProcessor *self, fftflow_status status)
{
    if (status != FFTFLOW_ERROR_DATA || !self->may_be_refused)
        return gst_fftflow_reporter_check(self->links.reporter, status);
    if (!self->was_refused)
        gst_fftflow_reporter_warn_left_out(self->links.reporter);
    self->was_refused = TRUE;
    return GST_FLOW_OK;
}

static guint64 room_left(const GstFftflowProcessor *self)
{
    return self->output_limit - MIN(self->output_frames, self->output_limit);
}

/* Takes the result. */
static GstFlowReturn hand_on(GstFftflowProcessor *self, fftflow_buffer *result)
{
    const guint64 frames = MIN(fftflow_buffer_get_frames(result), room_left(self));
    g_autoptr(GError) error = NULL;

    fftflow_buffer_unref(self->last_result);
    self->last_result = result;
    self->output_frames += frames;
    if (gst_fftflow_output_queue_get_reader(self->links.queue) == GST_FFTFLOW_READER_HOST &&
        check(self, fftflow_buffer_prefetch(result)) != GST_FLOW_OK)
        return GST_FLOW_ERROR;

    GstMemory *memory =
        gst_fftflow_allocator_wrap(self->allocator, fftflow_buffer_ref(result), frames);
    return gst_fftflow_timestamper_add_output(self->links.timestamper, memory,
                                              fftflow_buffer_has_extra_frame(result), &error)
               ? GST_FLOW_OK
               : gst_fftflow_reporter_fail(self->links.reporter, error);
}

static GstFlowReturn receive_all(GstFftflowProcessor *self, gboolean may_wait)
{
    GstFlowReturn flow = GST_FLOW_OK;

    while (flow == GST_FLOW_OK && room_left(self) > 0) {
        fftflow_buffer *result = NULL;
        const fftflow_status status = fftflow_chain_receive(self->links.chain, &result);

        if (status != FFTFLOW_OK)
            return check(self, status);
        flow = hand_on(self, result);
        if (flow == GST_FLOW_OK && may_wait)
            flow = gst_fftflow_output_queue_wait_for_room(self->links.queue);
    }
    return flow;
}

static fftflow_status send_some(GstFftflowProcessor *self, const fftflow_source *first,
                                const fftflow_source *second, guint64 frames, uint64_t *taken)
{
    fftflow_chain *chain = self->links.chain;
    const gsize skipped = first->offset * fftflow_stream_frame_size(&self->links.input->stream);

    if (second)
        return fftflow_chain_send_pair(chain, first, second, frames, taken);
    if (first->buffer)
        return fftflow_chain_send_buffer(chain, first->buffer, first->offset, frames, taken);
    return fftflow_chain_send(chain, first->data ? (const guint8 *)first->data + skipped : NULL,
                              frames, taken);
}

/* An empty `first` is silence, and `second` may be NULL. Both move on by what is sent. */
static GstFlowReturn send_frames(GstFftflowProcessor *self, fftflow_source *first,
                                 fftflow_source *second, guint64 frames)
{
    const guint64 slot_frames = fftflow_chain_get_info(self->links.chain)->slot_frames;
    GstFlowReturn flow = GST_FLOW_OK;

    while (frames > 0 && flow == GST_FLOW_OK) {
        uint64_t taken = 0;
        /* A slot at a time, so that each download starts as early as it can. */
        const fftflow_status status =
            send_some(self, first, second, MIN(frames, slot_frames), &taken);

        frames -= taken;
        first->offset += taken;
        if (second)
            second->offset += taken;
        gst_fftflow_timestamper_add_input(self->links.timestamper, taken);
        flow = status < FFTFLOW_OK ? check(self, status) : receive_all(self, TRUE);
    }
    return flow;
}

/* A buffer's frames, where the chain can read them. */
typedef struct {
    GstMemory *memory;
    GstMapInfo map;
    fftflow_source source;
} Mapping;

static void unmap(Mapping *mapping)
{
    if (mapping->source.data)
        gst_memory_unmap(mapping->memory, &mapping->map);
    g_clear_pointer(&mapping->memory, gst_memory_unref);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Mapping, unmap)

static gboolean map(Mapping *mapping, GstBuffer *buffer, const fftflow_stream *stream,
                    GError **error)
{
    GstMemory *memory = mapping->memory = gst_buffer_get_all_memory(buffer);

    mapping->source.buffer = memory ? gst_fftflow_memory_peek(memory, stream) : NULL;
    if (mapping->source.buffer)
        mapping->source.offset = memory->offset / fftflow_stream_frame_size(stream);
    else if (memory && gst_memory_map(memory, &mapping->map, GST_MAP_READ))
        mapping->source.data = mapping->map.data;
    else
        g_propagate_error(error, gst_fftflow_memory_map_error(gst_buffer_peek_memory(buffer, 0)));
    return mapping->source.buffer || mapping->source.data;
}

GstFlowReturn gst_fftflow_processor_feed(GstFftflowProcessor *self, GstBuffer *buffer,
                                         GstBuffer *operand)
{
    const fftflow_stream *input = &self->links.input->stream;
    g_autoptr(GError) error = NULL;
    g_auto(Mapping) first = {0};
    g_auto(Mapping) second = {0};

    if (!map(&first, buffer, input, &error) ||
        (operand && !map(&second, operand, &self->links.operand->stream, &error)))
        return gst_fftflow_reporter_fail(self->links.reporter, error);
    self->silence = 0;
    return send_frames(self, &first.source, operand ? &second.source : NULL,
                       gst_buffer_get_size(buffer) / fftflow_stream_frame_size(input));
}

GstFlowReturn gst_fftflow_processor_feed_silence(GstFftflowProcessor *self, guint64 frames)
{
    self->silence += frames;
    return send_frames(self, &(fftflow_source){0}, NULL, frames);
}

guint64 gst_fftflow_processor_frames_to_ring_out(const GstFftflowProcessor *self)
{
    const guint64 step = MAX(self->links.input->step, 1);
    fftflow_chain_stats stats;

    fftflow_chain_get_stats(self->links.chain, &stats);

    const guint64 frames = (stats.ringing + step - 1) / step;
    return frames - MIN(frames, self->silence);
}

GstFlowReturn gst_fftflow_processor_collect(GstFftflowProcessor *self)
{
    const GstFlowReturn flow = check(self, fftflow_chain_collect(self->links.chain));
    return flow == GST_FLOW_OK ? receive_all(self, FALSE) : flow;
}

GstFlowReturn gst_fftflow_processor_drain(GstFftflowProcessor *self)
{
    const GstFlowReturn flow = check(self, fftflow_chain_drain(self->links.chain));
    return flow == GST_FLOW_OK ? receive_all(self, FALSE) : flow;
}

/* This goes straight to the queue, past the timestamper, since it must precede the last frames. */
static void announce_length(GstFftflowProcessor *self, guint64 input_frames)
{
    const GstFftflowInfo *output = self->links.output;

    if (output->stream.kind != FFTFLOW_SPECTRUM)
        return;

    const guint64 samples = fftflow_chain_count_signal(self->links.chain, input_frames);
    const guint64 reached =
        gst_fftflow_timestamper_get_output_frames(self->links.timestamper) * output->step;
    gst_fftflow_output_queue_add(
        self->links.queue, gst_fftflow_event_new_signal_ending((gint64)samples - (gint64)reached));
}

GstFlowReturn gst_fftflow_processor_set_signal_length(GstFftflowProcessor *self, guint64 samples)
{
    const GstFlowReturn flow =
        check(self, fftflow_chain_set_signal_frames(self->links.chain, samples));

    /* Once it has that length, any number of frames that cover it will do. */
    if (flow == GST_FLOW_OK)
        announce_length(self, samples / MAX(self->links.input->step, 1) + 2);
    return flow;
}

GstFlowReturn gst_fftflow_processor_finish(GstFftflowProcessor *self, const GstFftflowFinish *how)
{
    const GstFftflowInfo *input = self->links.input;
    const GstFftflowInfo *output = self->links.output;
    const guint64 frames = gst_fftflow_timestamper_get_input_frames(self->links.timestamper);
    g_autoptr(GError) error = NULL;

    self->may_be_refused = how->is_part;
    if (output->stream.kind == FFTFLOW_SIGNAL && GST_CLOCK_TIME_IS_VALID(how->most_tail))
        self->output_limit = gst_fftflow_info_frames_before(
            output, gst_fftflow_info_frames_to_time(input, frames) + how->most_tail);
    if (input->stream.kind == FFTFLOW_SIGNAL)
        announce_length(self, frames);

    GstFlowReturn flow = check(self, fftflow_chain_finish(self->links.chain));
    if (flow == GST_FLOW_OK)
        flow = receive_all(self, how->may_wait);
    if (flow == GST_FLOW_OK && !gst_fftflow_timestamper_end_output(self->links.timestamper, &error))
        flow = gst_fftflow_reporter_fail(self->links.reporter, error);
    /* Until then the counts are not final, and the device may still fail. */
    if (flow == GST_FLOW_OK && self->last_result)
        flow = check(self, fftflow_buffer_wait(self->last_result));
    if (flow == GST_FLOW_OK && output->stream.kind == FFTFLOW_SPECTRUM)
        gst_fftflow_output_queue_add(self->links.queue,
                                     gst_fftflow_event_new_signal_end(!how->is_part));
    return flow;
}

GstFlowReturn gst_fftflow_processor_reset(GstFftflowProcessor *self)
{
    g_clear_pointer(&self->last_result, fftflow_buffer_unref);
    self->silence = self->output_frames = 0;
    self->may_be_refused = self->was_refused = FALSE;
    self->output_limit = G_MAXUINT64;
    return gst_fftflow_reporter_reset_chain(self->links.reporter);
}
