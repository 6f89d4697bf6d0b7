/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/gstfftflowframesync.h"

#include "base/gstfftflowcaps.h"
#include "base/gstfftflowevents.h"
#include "base/gstfftflowmessages.h"
#include "base/gstfftflowoutputqueue.h"

#define MOST_BUFFERS 2
#define MOST_ITEMS 64

typedef struct {
    GQueue items; /* buffers and serialized events */
    guint buffers;
    gsize used; /* bytes of the first buffer */
    GstCaps *caps;
    gsize frame_size; /* 0 without valid caps */
    gboolean is_flushing;
    gboolean has_ended;
} Side;

struct _GstFftflowFrameSync {
    GstFftflowBaseFilter *filter;
    GThread *thread;

    GMutex lock;
    GCond changed;
    Side input;
    Side operand;
    guint64 frames; /* matched since the last flush */
    guint seeks;    /* under way */
    gboolean is_running;
    gboolean is_busy;
    gboolean has_told_shortage;
    GstFlowReturn flow; /* the filter's latest answer */
    gboolean upstream_knows_flow;
};

static void empty_side(Side *side)
{
    g_queue_clear_full(&side->items, (GDestroyNotify)gst_mini_object_unref);
    gst_clear_caps(&side->caps);
    *side = (Side){0};
}

GstFftflowFrameSync *gst_fftflow_frame_sync_new(GstFftflowBaseFilter *filter)
{
    GstFftflowFrameSync *self = g_new(GstFftflowFrameSync, 1);

    *self = (GstFftflowFrameSync){.filter = filter};
    g_mutex_init(&self->lock);
    g_cond_init(&self->changed);
    return self;
}

void gst_fftflow_frame_sync_free(GstFftflowFrameSync *self)
{
    empty_side(&self->input);
    empty_side(&self->operand);
    g_cond_clear(&self->changed);
    g_mutex_clear(&self->lock);
    g_free(self);
}

static Side *side_of(GstFftflowFrameSync *self, const GstPad *pad)
{
    return pad == self->filter->sinkpad ? &self->input : &self->operand;
}

static GstEvent *pop_event(Side *side)
{
    GstEvent *event = g_queue_pop_head(&side->items);
    GstCaps *caps = NULL;
    GstFftflowInfo info;

    if (GST_EVENT_TYPE(event) == GST_EVENT_EOS || GST_EVENT_TYPE(event) == GST_EVENT_STREAM_START)
        side->has_ended = GST_EVENT_TYPE(event) == GST_EVENT_EOS;
    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) {
        gst_event_parse_caps(event, &caps);
        gst_caps_replace(&side->caps, caps);
        side->frame_size = gst_fftflow_info_from_caps(&info, caps, FALSE, NULL)
                               ? fftflow_stream_frame_size(&info.stream)
                               : 0;
        gst_fftflow_info_clear(&info);
    }
    return event;
}

static void drop_buffer(Side *side)
{
    gst_buffer_unref(g_queue_pop_head(&side->items));
    side->buffers--;
    side->used = 0;
}

/* Of the first buffer; 0 if its caps are not valid or it ends within a frame. */
static gsize frames_left(const Side *side)
{
    const gsize size = gst_buffer_get_size(side->items.head->data) - side->used;
    return side->frame_size > 0 && size % side->frame_size == 0 ? size / side->frame_size : 0;
}

static GstBuffer *take_frames(Side *side, gsize frames)
{
    GstBuffer *whole = side->items.head->data;
    const GstBufferCopyFlags stamps = GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS;
    GstBuffer *part =
        gst_buffer_copy_region(whole, GST_BUFFER_COPY_MEMORY | (side->used == 0 ? stamps : 0),
                               side->used, frames * side->frame_size);

    side->used += frames * side->frame_size;
    if (side->used == gst_buffer_get_size(whole))
        drop_buffer(side);
    return part;
}

/* From here to the thread, functions hold the lock, and drop it to call the filter. */

static void begin_call(GstFftflowFrameSync *self)
{
    self->is_busy = TRUE;
    g_cond_broadcast(&self->changed);
    g_mutex_unlock(&self->lock);
}

static void end_call(GstFftflowFrameSync *self)
{
    g_mutex_lock(&self->lock);
    self->is_busy = FALSE;
}

static void pass_event(GstFftflowFrameSync *self, GstEvent *event)
{
    GstFftflowBaseFilter *filter = self->filter;
    const GstFlowReturn flow = self->flow;
    GstCaps *caps = NULL;
    /* Upstream posts the error for a failed flow, but a short stream ends before it hears. */
    const gboolean is_unreported = GST_EVENT_TYPE(event) == GST_EVENT_EOS &&
                                   !self->upstream_knows_flow &&
                                   (flow == GST_FLOW_NOT_LINKED || flow == GST_FLOW_NOT_NEGOTIATED);

    begin_call(self);
    if (is_unreported)
        GST_ELEMENT_FLOW_ERROR(filter, flow);
    /* The operand's caps may be about to change too, so they count only once frames meet. */
    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) {
        gst_event_parse_caps(event, &caps);
        gst_fftflow_base_filter_set_operand_caps(filter, caps);
    }
    gst_fftflow_base_filter_sink_event(filter->sinkpad, GST_OBJECT(filter), event);
    end_call(self);
}

static void refuse_buffer(GstFftflowFrameSync *self, Side *side)
{
    g_autoptr(GError) error = g_error_new(GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
                                          "after %" G_GUINT64_FORMAT
                                          " frames, a buffer of the %s does not hold whole frames",
                                          self->frames, side == &self->input ? "input" : "operand");

    drop_buffer(side);
    self->flow = GST_FLOW_ERROR;
    begin_call(self);

    gst_fftflow_base_filter_fail(self->filter, error);

    end_call(self);
}

static void tell_shortage(GstFftflowFrameSync *self)
{
    const guint64 frames = self->frames;

    self->has_told_shortage = TRUE;
    begin_call(self);
    GST_ELEMENT_WARNING(self->filter, STREAM, FAILED,
                        ("The operand ends after %" G_GUINT64_FORMAT
                         " frames, but the input goes on; zeros serve for the rest",
                         frames),
                        (NULL));
    end_call(self);
}

static void pass_frames(GstFftflowFrameSync *self, gsize frames)
{
    const Side *shape = self->operand.items.head ? &self->operand : &self->input;
    const gsize size = frames * shape->frame_size;
    g_autoptr(GstCaps) caps = gst_caps_ref(shape->caps);
    g_autoptr(GstBuffer) buffer = take_frames(&self->input, frames);
    g_autoptr(GstBuffer) operand = self->operand.items.head
                                       ? take_frames(&self->operand, frames)
                                       : gst_buffer_new_wrapped(g_malloc0(size), size);

    self->frames += frames;
    begin_call(self);
    gst_fftflow_base_filter_set_operand_caps(self->filter, caps);
    const GstFlowReturn flow = gst_fftflow_base_filter_chain_pair(self->filter, buffer, operand);
    end_call(self);

    if (flow != self->flow)
        self->upstream_knows_flow = FALSE;
    self->flow = flow;
}

static void match_buffers(GstFftflowFrameSync *self)
{
    const gsize own = frames_left(&self->input);
    const gsize other = self->operand.items.head ? frames_left(&self->operand) : own;

    if (own == 0 || other == 0)
        refuse_buffer(self, own == 0 ? &self->input : &self->operand);
    else if (!self->operand.items.head && !self->has_told_shortage)
        tell_shortage(self);
    else
        pass_frames(self, MIN(own, other));
}

static void take_operand_event(GstFftflowFrameSync *self)
{
    GstEvent *event = pop_event(&self->operand);

    if (gst_event_has_name(event, GST_FFTFLOW_EVENT_FAILED))
        pass_event(self, event);
    else
        gst_event_unref(event);
}

/* Whether there was anything to do. */
static gboolean advance(GstFftflowFrameSync *self)
{
    gpointer next = g_queue_peek_head(&self->input.items);
    gpointer other = g_queue_peek_head(&self->operand.items);
    const gboolean has_operand = other || self->operand.has_ended;

    if (GST_IS_EVENT(other)) {
        take_operand_event(self);
    } else if (GST_IS_EVENT(next)) {
        pass_event(self, pop_event(&self->input));
    } else if (next && has_operand) {
        match_buffers(self);
    } else if (other && self->input.has_ended) {
        drop_buffer(&self->operand);
    } else {
        return FALSE;
    }
    return TRUE;
}

static gpointer run_thread(gpointer user)
{
    GstFftflowFrameSync *self = user;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    while (self->is_running) {
        if (self->seeks == 0 && !self->input.is_flushing && advance(self))
            g_cond_broadcast(&self->changed);
        else
            g_cond_wait(&self->changed, &self->lock);
    }
    return NULL;
}

static void reset(GstFftflowFrameSync *self)
{
    self->frames = 0;
    self->has_told_shortage = FALSE;
    self->flow = GST_FLOW_OK;
}

void gst_fftflow_frame_sync_set_active(GstFftflowFrameSync *self, GstPad *pad, gboolean is_active)
{
    Side *side = side_of(self, pad);

    g_mutex_lock(&self->lock);
    empty_side(side);
    /* The input may outlive an operand whose pad is released. */
    side->is_flushing = side->has_ended = !is_active;
    if (side == &self->input) {
        self->is_running = is_active;
        reset(self);
    }
    g_cond_broadcast(&self->changed);
    g_mutex_unlock(&self->lock);

    if (side == &self->input && is_active)
        self->thread = g_thread_new("fftflow-sync", run_thread, self);
    else if (side == &self->input && self->thread)
        g_thread_join(g_steal_pointer(&self->thread));
}

/* Needs the lock, and takes the item. */
static gboolean add_item(GstFftflowFrameSync *self, Side *side, gpointer item)
{
    const gboolean is_buffer = GST_IS_BUFFER(item);

    while (!side->is_flushing &&
           (is_buffer ? side->buffers >= MOST_BUFFERS : side->items.length >= MOST_ITEMS))
        g_cond_wait(&self->changed, &self->lock);
    if (side->is_flushing) {
        gst_mini_object_unref(item);
        return FALSE;
    }
    side->buffers += is_buffer;
    g_queue_push_tail(&side->items, item);
    g_cond_broadcast(&self->changed);
    return TRUE;
}

GstFlowReturn gst_fftflow_frame_sync_chain(GstFftflowFrameSync *self, GstPad *pad,
                                           GstBuffer *buffer)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    Side *side = side_of(self, pad);

    if (gst_buffer_get_size(buffer) == 0)
        gst_buffer_unref(buffer);
    else if (!add_item(self, side, buffer))
        return GST_FLOW_FLUSHING;

    /* The operand hears of no end, since a tee would then stop its other branches. */
    if (side == &self->operand)
        return GST_FLOW_OK;
    self->upstream_knows_flow = TRUE;
    return self->flow;
}

static void begin_flush(GstFftflowFrameSync *self, Side *side)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    gst_fftflow_items_flush(&side->items);
    side->buffers = 0;
    side->used = 0;
    side->has_ended = FALSE;
    side->is_flushing = TRUE;
    g_cond_broadcast(&self->changed);
}

static gboolean end_flush(GstFftflowFrameSync *self, Side *side, GstEvent *event)
{
    GstFftflowBaseFilter *filter = self->filter;
    gboolean result = TRUE;

    begin_flush(self, side);
    if (side == &self->input) {
        gst_fftflow_base_filter_unblock(filter);
        g_mutex_lock(&self->lock);
        while (self->is_busy)
            g_cond_wait(&self->changed, &self->lock);
        reset(self);
        g_mutex_unlock(&self->lock);
        result = gst_fftflow_base_filter_sink_event(filter->sinkpad, GST_OBJECT(filter), event);
    } else {
        gst_event_unref(event);
    }

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    side->is_flushing = FALSE;
    g_cond_broadcast(&self->changed);
    return result;
}

gboolean gst_fftflow_frame_sync_sink_event(GstFftflowFrameSync *self, GstPad *pad, GstEvent *event)
{
    Side *side = side_of(self, pad);

    if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP)
        return end_flush(self, side, event);
    if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_START)
        begin_flush(self, side);

    if (GST_EVENT_IS_SERIALIZED(event)) {
        g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

        if (side == &self->input && GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT &&
            self->flow == GST_FLOW_EOS)
            self->flow = GST_FLOW_OK;
        return add_item(self, side, event);
    }
    if (side == &self->input)
        return gst_fftflow_base_filter_sink_event(pad, GST_OBJECT(self->filter), event);
    gst_event_unref(event);
    return TRUE;
}

static void count_seeks(GstFftflowFrameSync *self, gint change)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    self->seeks += change;
    g_cond_broadcast(&self->changed);
}

/* Two sources seek in turn, and the first's new frames must not meet the other's old. */
gboolean gst_fftflow_frame_sync_src_event(GstFftflowFrameSync *self, GstEvent *event)
{
    GstSeekFlags flags = 0;

    if (GST_EVENT_TYPE(event) == GST_EVENT_SEEK)
        gst_event_parse_seek(event, NULL, NULL, &flags, NULL, NULL, NULL, NULL);

    const gint holds = (flags & GST_SEEK_FLAG_FLUSH) != 0;
    count_seeks(self, holds);
    const gboolean result =
        gst_fftflow_base_filter_src_event(self->filter->srcpad, GST_OBJECT(self->filter), event);
    count_seeks(self, -holds);
    return result;
}
