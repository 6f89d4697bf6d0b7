/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What each buffer and event does to the stream. */
#include "base/gstfftflowevents.h"
#include "base/gstfftflowfilter-private.h"

/* How often controlled properties are read within a buffer. */
#define CONTROL_INTERVAL (5 * GST_MSECOND)

static gboolean can_work(const GstFftflowFilter *self)
{
    return self->chain && !self->has_failed;
}

/* Live input starts at once. Other input gathers until a slot is full or upstream goes idle. */
static GstFlowReturn end_input(GstFftflowFilter *self)
{
    GstFlowReturn flow = GST_FLOW_OK;

    if (self->is_live)
        flow = gst_fftflow_filter_collect(self);
    else
        gst_fftflow_output_queue_watch_idle(&self->output_queue);
    gst_fftflow_filter_watch_stats(self);
    return flow == GST_FLOW_OK ? gst_fftflow_output_queue_wait_for_room(&self->output_queue) : flow;
}

void gst_fftflow_filter_on_idle(gpointer user)
{
    GstFftflowFilter *self = user;

    if (!g_mutex_trylock(&self->work_lock)) {
        gst_fftflow_output_queue_watch_idle(&self->output_queue);
        return;
    }
    if (can_work(self))
        gst_fftflow_filter_collect(self);
    g_mutex_unlock(&self->work_lock);
}

static void sync_controls(GstFftflowFilter *self)
{
    const GstClockTime time =
        gst_segment_to_stream_time(&self->timestamper.in.segment, GST_FORMAT_TIME,
                                   gst_fftflow_timestamper_input_time(&self->timestamper));

    /* While another thread prepares a filter, the values lag rather than the stream. */
    if (GST_CLOCK_TIME_IS_VALID(time) && g_rec_mutex_trylock(&self->stage_lock)) {
        gst_object_sync_values(GST_OBJECT(self), time);
        g_rec_mutex_unlock(&self->stage_lock);
    }
}

static GstFlowReturn feed_whole(GstFftflowFilter *self, GstBuffer *buffer, GstBuffer *operand)
{
    GstFlowReturn flow = GST_FLOW_OK;

    if (operand)
        return gst_fftflow_filter_feed_pair(self, buffer, operand);
    for (guint i = 0; i < gst_buffer_n_memory(buffer) && flow == GST_FLOW_OK; i++)
        flow = gst_fftflow_filter_feed(self, gst_buffer_peek_memory(buffer, i));
    return flow;
}

/* Up to `count` frames from `first` on. */
static GstBuffer *share_frames(GstBuffer *buffer, const GstFftflowInfo *info, gsize first,
                               gsize count)
{
    const gsize frame_size = fftflow_stream_frame_size(&info->stream);
    const gsize left = gst_buffer_get_size(buffer) - first * frame_size;

    return gst_buffer_copy_region(buffer, GST_BUFFER_COPY_MEMORY, first * frame_size,
                                  MIN(count * frame_size, left));
}

/* A change applies from the next piece that starts, so each interval is a piece of its own. */
static GstFlowReturn feed_controlled(GstFftflowFilter *self, GstBuffer *buffer, GstBuffer *operand)
{
    const guint64 frames = gst_fftflow_info_to_samples(&self->input, CONTROL_INTERVAL) /
                           gst_fftflow_info_step(&self->input);
    const gsize stride = MAX(frames, 1);
    const gsize frame_size = fftflow_stream_frame_size(&self->input.stream);
    const gsize size = gst_buffer_get_size(buffer);
    GstFlowReturn flow = gst_fftflow_filter_collect(self);

    for (gsize done = 0; done * frame_size < size && flow == GST_FLOW_OK; done += stride) {
        g_autoptr(GstBuffer) part = share_frames(buffer, &self->input, done, stride);
        g_autoptr(GstBuffer) other =
            operand ? share_frames(operand, &self->operand, done, stride) : NULL;

        sync_controls(self);
        flow = feed_whole(self, part, other);
        if (flow == GST_FLOW_OK)
            flow = gst_fftflow_filter_collect(self);
        if (flow == GST_FLOW_OK)
            flow = gst_fftflow_output_queue_wait_for_room(&self->output_queue);
    }
    return flow;
}

static GstFlowReturn take_buffer(GstFftflowFilter *self, GstBuffer *buffer, GstBuffer *operand)
{
    if (!can_work(self))
        return self->has_failed ? GST_FLOW_ERROR : GST_FLOW_NOT_NEGOTIATED;

    GstFlowReturn flow = gst_fftflow_filter_reconfigure(self);
    if (flow != GST_FLOW_OK || gst_buffer_get_size(buffer) == 0)
        return flow;

    gst_fftflow_timestamper_stamp(&self->timestamper, GST_BUFFER_PTS(buffer),
                                  GST_BUFFER_IS_DISCONT(buffer));
    flow = gst_object_has_active_control_bindings(GST_OBJECT(self))
               ? feed_controlled(self, buffer, operand)
               : feed_whole(self, buffer, operand);
    if (flow == GST_FLOW_OK)
        flow = end_input(self);
    return self->has_failed ? GST_FLOW_ERROR
                            : gst_fftflow_output_queue_report_flow(&self->output_queue);
}

void gst_fftflow_filter_set_operand_caps(GstFftflowFilter *self, GstCaps *caps)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->work_lock);

    if (self->operand_caps && gst_caps_is_equal(caps, self->operand_caps))
        return;
    gst_caps_replace(&self->operand_caps, caps);
    g_atomic_int_set(&self->must_restart, TRUE);
}

GstFlowReturn gst_fftflow_filter_chain_pair(GstFftflowFilter *self, GstBuffer *buffer,
                                            GstBuffer *operand)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->work_lock);
    return take_buffer(self, buffer, operand);
}

GstFlowReturn gst_fftflow_filter_chain(G_GNUC_UNUSED GstPad *pad, GstObject *parent,
                                       GstBuffer *buffer)
{
    const GstFlowReturn flow =
        gst_fftflow_filter_chain_pair(GST_FFTFLOW_FILTER(parent), buffer, NULL);

    gst_buffer_unref(buffer);
    return flow;
}

/* Feeds zeros, and gives TRUE once the filter has stopped ringing. */
static gboolean ring_into_gap(GstFftflowFilter *self, GstClockTime start, GstClockTime duration)
{
    const guint64 step = gst_fftflow_info_step(&self->input);
    fftflow_chain_stats stats;

    gst_fftflow_timestamper_stamp(&self->timestamper, start, FALSE);
    fftflow_chain_get_stats(self->chain, &stats);

    const GstClockTime now = gst_fftflow_timestamper_input_time(&self->timestamper);
    const GstClockTime left = MAX(start + duration, now) - now;
    const guint64 offered = (gst_fftflow_info_to_samples(&self->input, left) + step / 2) / step;
    const guint64 wanted = (MAX(stats.ringing, self->silence) - self->silence + step - 1) / step;

    if (gst_fftflow_filter_feed_silence(self, MIN(offered, wanted)) != GST_FLOW_OK)
        return FALSE;
    if (offered >= wanted)
        return TRUE;
    end_input(self);
    return FALSE;
}

static void take_gap(GstFftflowFilter *self, GstEvent *gap)
{
    GstClockTime start = 0;
    GstClockTime duration = 0;

    gst_event_parse_gap(gap, &start, &duration);
    if (self->timestamper.in.position > 0) {
        if (!GST_CLOCK_TIME_IS_VALID(duration) || !ring_into_gap(self, start, duration))
            return;
        /* The zeros have already stood for the tail. */
        if (self->output.stream.kind == FFTFLOW_SIGNAL)
            self->output_limit = self->timestamper.in.position;
        gst_fftflow_filter_finish(self);
    }
    gst_fftflow_timestamper_add_gap(&self->timestamper, gap);
}

static void take_caps(GstFftflowFilter *self, GstEvent *event)
{
    GstCaps *caps = NULL;

    gst_event_parse_caps(event, &caps);
    if (!self->has_failed && !(self->chain && gst_caps_is_equal(caps, self->input_caps)))
        gst_fftflow_filter_configure(self, caps);
}

/* Whether the event was one about the end of a spectrum's signal. */
static gboolean take_signal_event(GstFftflowFilter *self, GstEvent *event)
{
    guint64 length = 0;

    if (gst_fftflow_event_parse_signal_ending(event, self->timestamper.in.position, &length)) {
        if (can_work(self) && self->input.stream.kind == FFTFLOW_SPECTRUM)
            gst_fftflow_filter_set_signal_length(self, length);
        return TRUE;
    }
    if (!gst_event_has_name(event, GST_FFTFLOW_EVENT_SIGNAL_END))
        return FALSE;
    gst_fftflow_filter_finish(self);
    return TRUE;
}

static void take_event(GstFftflowFilter *self, GstEvent *event)
{
    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_CAPS:
        take_caps(self, event);
        return;
    case GST_EVENT_GAP:
        if (!self->has_failed)
            take_gap(self, event);
        return;
    case GST_EVENT_EOS:
        gst_fftflow_filter_finish(self);
        break;
    case GST_EVENT_STREAM_START:
    case GST_EVENT_SEGMENT:
        gst_fftflow_output_queue_resume(&self->output_queue, FALSE);
        break;
    default:
        if (take_signal_event(self, event))
            return;
    }
    gst_fftflow_timestamper_add_event(&self->timestamper, gst_event_ref(event));
}

static gboolean end_flush(GstFftflowFilter *self, GstEvent *event)
{
    gst_fftflow_output_queue_begin_flush(&self->output_queue);
    gst_fftflow_output_queue_wait_until_held(&self->output_queue);

    g_mutex_lock(&self->work_lock);
    gst_fftflow_timestamper_flush(&self->timestamper);
    gst_fftflow_filter_reset(self);
    g_mutex_unlock(&self->work_lock);

    const gboolean result = gst_pad_push_event(self->srcpad, event);
    gst_fftflow_output_queue_end_flush(&self->output_queue);
    return result;
}

gboolean gst_fftflow_filter_sink_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    GstFftflowFilter *self = GST_FFTFLOW_FILTER(parent);

    GST_LOG_OBJECT(self, "got %" GST_PTR_FORMAT, event);
    if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_START)
        gst_fftflow_output_queue_begin_flush(&self->output_queue);
    if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP)
        return end_flush(self, event);
    if (!GST_EVENT_IS_SERIALIZED(event))
        return gst_pad_event_default(pad, parent, event);

    /* A failure is on the bus, and the next buffer reports it; a refusal would repeat it. */
    g_mutex_lock(&self->work_lock);
    take_event(self, event);
    g_mutex_unlock(&self->work_lock);
    gst_event_unref(event);
    gst_fftflow_output_queue_wait_for_room(&self->output_queue);
    return TRUE;
}

gboolean gst_fftflow_filter_src_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) == GST_EVENT_RECONFIGURE)
        gst_fftflow_output_queue_resume(&GST_FFTFLOW_FILTER(parent)->output_queue, TRUE);
    return gst_pad_event_default(pad, parent, event);
}
