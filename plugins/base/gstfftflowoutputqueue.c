/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowoutputqueue.h"

#include "base/gstfftflowmemory.h"
#include "base/gstfftflowmessages.h"

#define MOST_ITEMS 64
#define IDLE_TIME (20 * G_TIME_SPAN_MILLISECOND)

struct _GstFftflowOutputQueue {
    GstPad *pad;
    GstFftflowIdleFunc *on_idle;
    gpointer user;

    GMutex lock;
    GCond has_work;
    GCond has_room;
    GQueue items;
    guint results; /* among the items */
    guint depth;
    gint64 idle_deadline; /* monotonic time, or 0 */
    gboolean is_running;
    gboolean is_flushing;
    gboolean is_busy;   /* the task is in a push, or in `on_idle` */
    GstFlowReturn flow; /* downstream's latest answer */
    gboolean upstream_knows_flow;
    gboolean must_ask_allocation;
    GstFftflowReader reader;
};

GstFftflowOutputQueue *gst_fftflow_output_queue_new(GstPad *pad, GstFftflowIdleFunc *on_idle,
                                                    gpointer user)
{
    GstFftflowOutputQueue *self = g_new(GstFftflowOutputQueue, 1);

    *self = (GstFftflowOutputQueue){.pad = pad, .on_idle = on_idle, .user = user, .depth = 1};
    g_mutex_init(&self->lock);
    g_cond_init(&self->has_work);
    g_cond_init(&self->has_room);
    return self;
}

static void discard_all(GstFftflowOutputQueue *self)
{
    g_queue_clear_full(&self->items, (GDestroyNotify)gst_mini_object_unref);
    self->results = 0;
}

void gst_fftflow_output_queue_free(GstFftflowOutputQueue *self)
{
    discard_all(self);
    g_cond_clear(&self->has_room);
    g_cond_clear(&self->has_work);
    g_mutex_clear(&self->lock);
    g_free(self);
}

static gboolean is_fatal(GstFlowReturn flow)
{
    return flow < GST_FLOW_EOS;
}

static GstFlowReturn reason_to_stop(const GstFftflowOutputQueue *self)
{
    if (!self->is_running || self->is_flushing)
        return GST_FLOW_FLUSHING;
    return is_fatal(self->flow) || self->flow == GST_FLOW_FLUSHING ? self->flow : GST_FLOW_OK;
}

static void reset_flow(GstFftflowOutputQueue *self)
{
    self->is_flushing = FALSE;
    self->flow = GST_FLOW_OK;
    self->idle_deadline = 0;
}

/* The functions from here to the task are called with the lock, and drop it around each call. */

/* Asked once for each link, and not for new caps, since it waits for all queues to empty. */
static void ask_allocation(GstFftflowOutputQueue *self)
{
    self->must_ask_allocation = FALSE;
    g_mutex_unlock(&self->lock);

    g_autoptr(GstCaps) caps = gst_pad_get_current_caps(self->pad);
    g_autoptr(GstQuery) query = caps ? gst_query_new_allocation(caps, FALSE) : NULL;
    const gboolean on_device =
        query && gst_pad_peer_query(self->pad, query) &&
        gst_query_find_allocation_meta(query, gst_fftflow_on_device_api_get_type(), NULL);
    GST_DEBUG_OBJECT(self->pad, "downstream reads on the %s", on_device ? "device" : "host");

    g_mutex_lock(&self->lock);
    self->reader = on_device ? GST_FFTFLOW_READER_DEVICE : GST_FFTFLOW_READER_HOST;
    self->must_ask_allocation |= self->is_flushing;
}

static void push_result(GstFftflowOutputQueue *self, GstBufferList *result)
{
    const guint count = gst_buffer_list_length(result);
    g_autofree GstBuffer **buffers = g_new(GstBuffer *, count);

    /* Downstream can write in place only to a buffer that the list no longer holds. */
    for (guint i = 0; i < count; i++)
        buffers[i] = gst_buffer_ref(gst_buffer_list_get(result, i));
    gst_buffer_list_unref(result);

    if (self->must_ask_allocation && !is_fatal(self->flow))
        ask_allocation(self);
    for (guint i = 0; i < count; i++) {
        /* Downstream need say EOS only once, so it holds until the next segment. */
        if (self->flow <= GST_FLOW_EOS || self->is_flushing || !self->is_running) {
            gst_buffer_unref(buffers[i]);
            continue;
        }
        g_mutex_unlock(&self->lock);
        const GstFlowReturn flow = gst_pad_push(self->pad, buffers[i]);
        g_mutex_lock(&self->lock);

        if (flow != self->flow)
            self->upstream_knows_flow = FALSE;
        self->flow = flow;
    }
}

static void push_event(GstFftflowOutputQueue *self, GstEvent *event)
{
    const GstEventType type = GST_EVENT_TYPE(event);
    const GstFlowReturn flow = self->flow;
    /* Upstream posts the error for a failed flow, but a short stream ends before it hears. */
    const gboolean is_unreported = type == GST_EVENT_EOS && !self->upstream_knows_flow &&
                                   (is_fatal(flow) || flow == GST_FLOW_NOT_LINKED);

    g_mutex_unlock(&self->lock);
    if (is_unreported)
        GST_ELEMENT_FLOW_ERROR(GST_PAD_PARENT(self->pad), flow);
    const gboolean was_taken = gst_pad_push_event(self->pad, gst_event_ref(event));
    g_mutex_lock(&self->lock);

    if (type == GST_EVENT_SEGMENT && self->flow == GST_FLOW_EOS)
        self->flow = GST_FLOW_OK;
    /* A flushing pad does not store a sticky event. Keep it, in case it outlives the flush. */
    if (!was_taken && self->is_flushing)
        g_queue_push_head(&self->items, event);
    else
        gst_event_unref(event);
}

static void push_next(GstFftflowOutputQueue *self)
{
    gpointer item = g_queue_pop_head(&self->items);

    self->results -= GST_IS_BUFFER_LIST(item);
    g_cond_broadcast(&self->has_room);
    if (GST_IS_BUFFER_LIST(item))
        push_result(self, item);
    else
        push_event(self, item);
}

static void tell_idle(GstFftflowOutputQueue *self)
{
    self->idle_deadline = 0;
    g_mutex_unlock(&self->lock);
    self->on_idle(self->user);
    g_mutex_lock(&self->lock);
}

static void run_task(gpointer user)
{
    GstFftflowOutputQueue *self = user;
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    while (self->is_running) {
        const gboolean is_empty = self->items.length == 0;

        if (self->is_flushing || (is_empty && self->idle_deadline == 0)) {
            g_cond_wait(&self->has_work, &self->lock);
        } else if (is_empty && g_get_monotonic_time() < self->idle_deadline) {
            g_cond_wait_until(&self->has_work, &self->lock, self->idle_deadline);
        } else {
            self->is_busy = TRUE;
            if (is_empty)
                tell_idle(self);
            else
                push_next(self);
            self->is_busy = FALSE;
            if (self->is_flushing || self->items.length == 0)
                g_cond_broadcast(&self->has_room);
        }
    }
}

static gboolean start(GstFftflowOutputQueue *self)
{
    g_mutex_lock(&self->lock);
    discard_all(self);
    reset_flow(self);
    self->must_ask_allocation = TRUE;
    self->reader = GST_FFTFLOW_READER_UNKNOWN;
    self->is_running = TRUE;
    g_mutex_unlock(&self->lock);
    return gst_pad_start_task(self->pad, run_task, self, NULL);
}

static gboolean stop(GstFftflowOutputQueue *self)
{
    g_mutex_lock(&self->lock);
    self->is_running = FALSE;
    discard_all(self);
    g_cond_signal(&self->has_work);
    g_cond_broadcast(&self->has_room);
    g_mutex_unlock(&self->lock);
    return gst_pad_stop_task(self->pad);
}

gboolean gst_fftflow_output_queue_set_active(GstFftflowOutputQueue *self, gboolean is_active)
{
    return is_active ? start(self) : stop(self);
}

void gst_fftflow_output_queue_set_depth(GstFftflowOutputQueue *self, guint results)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    self->depth = results;
    g_cond_broadcast(&self->has_room);
}

void gst_fftflow_output_queue_add(GstFftflowOutputQueue *self, gpointer item)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    if (!self->is_running) {
        gst_mini_object_unref(item);
        return;
    }
    if (GST_IS_BUFFER_LIST(item)) {
        self->results++;
        self->idle_deadline = 0;
    }
    g_queue_push_tail(&self->items, item);
    g_cond_signal(&self->has_work);
}

GstFlowReturn gst_fftflow_output_queue_wait_for_room(GstFftflowOutputQueue *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    while (reason_to_stop(self) == GST_FLOW_OK &&
           (self->results >= self->depth || self->items.length >= MOST_ITEMS))
        g_cond_wait(&self->has_room, &self->lock);
    return reason_to_stop(self);
}

void gst_fftflow_output_queue_wait_for_event_room(GstFftflowOutputQueue *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    while (reason_to_stop(self) == GST_FLOW_OK && self->items.length >= 2 * MOST_ITEMS)
        g_cond_wait(&self->has_room, &self->lock);
}

GstFlowReturn gst_fftflow_output_queue_wait_until_empty(GstFftflowOutputQueue *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    while (reason_to_stop(self) == GST_FLOW_OK && (self->items.length > 0 || self->is_busy))
        g_cond_wait(&self->has_room, &self->lock);
    return reason_to_stop(self);
}

GstFlowReturn gst_fftflow_output_queue_report_flow(GstFftflowOutputQueue *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    self->upstream_knows_flow = TRUE;
    return !self->is_running || self->is_flushing ? GST_FLOW_FLUSHING : self->flow;
}

void gst_fftflow_output_queue_resume(GstFftflowOutputQueue *self, gboolean is_relinked)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    if (is_relinked ? self->flow != GST_FLOW_ERROR : self->flow == GST_FLOW_EOS)
        self->flow = GST_FLOW_OK;
    self->must_ask_allocation |= is_relinked;
}

void gst_fftflow_output_queue_watch_idle(GstFftflowOutputQueue *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    if (self->idle_deadline == 0) {
        self->idle_deadline = g_get_monotonic_time() + IDLE_TIME;
        g_cond_signal(&self->has_work);
    }
}

GstFftflowReader gst_fftflow_output_queue_get_reader(GstFftflowOutputQueue *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);
    return self->reader;
}

void gst_fftflow_output_queue_begin_flush(GstFftflowOutputQueue *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    self->is_flushing = TRUE;
    g_cond_broadcast(&self->has_room);
}

void gst_fftflow_output_queue_wait_until_stopped(GstFftflowOutputQueue *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    while (self->is_busy)
        g_cond_wait(&self->has_room, &self->lock);
}

static gboolean outlives_flush(gpointer item)
{
    return GST_IS_EVENT(item) && GST_EVENT_IS_STICKY(item) &&
           GST_EVENT_TYPE(item) != GST_EVENT_SEGMENT && GST_EVENT_TYPE(item) != GST_EVENT_EOS &&
           GST_EVENT_TYPE(item) != GST_EVENT_STREAM_GROUP_DONE;
}

void gst_fftflow_items_flush(GQueue *items)
{
    for (guint left = items->length; left > 0; left--) {
        gpointer item = g_queue_pop_head(items);

        if (outlives_flush(item))
            g_queue_push_tail(items, item);
        else
            gst_mini_object_unref(item);
    }
}

void gst_fftflow_output_queue_end_flush(GstFftflowOutputQueue *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->lock);

    gst_fftflow_items_flush(&self->items);
    self->results = 0;
    reset_flow(self);
    g_cond_signal(&self->has_work);
}
