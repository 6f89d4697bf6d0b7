/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The bounded queue of buffers and serialized events, and the source-pad task that pushes them. */
#ifndef GST_FFTFLOW_OUTBOX_H
#define GST_FFTFLOW_OUTBOX_H

#include <gst/gst.h>

/* Runs on the task when input has waited too long for more. It must not wait for the outbox. */
typedef void GstFftflowIdleFunc(gpointer user);

typedef struct {
    GstPad *pad;
    GstFftflowIdleFunc *on_idle;
    gpointer user;

    GMutex lock;
    GCond has_work;
    GCond has_room;
    GQueue items;
    guint buffers;
    gint64 idle_deadline; /* monotonic time, or 0 */
    gboolean is_running;
    gboolean is_flushing;
    gboolean is_busy;
    GstFlowReturn flow; /* downstream's latest answer */
    gboolean upstream_knows_flow;
    gboolean must_ask_allocation;
    gboolean wants_download;
} GstFftflowOutbox;

void gst_fftflow_outbox_init(GstFftflowOutbox *self, GstPad *pad, GstFftflowIdleFunc *on_idle,
                             gpointer user);
void gst_fftflow_outbox_clear(GstFftflowOutbox *self);

gboolean gst_fftflow_outbox_start(GstFftflowOutbox *self);
gboolean gst_fftflow_outbox_stop(GstFftflowOutbox *self);

/* Takes a buffer or an event, and never waits. */
void gst_fftflow_outbox_add(GstFftflowOutbox *self, gpointer item);

/* These return GST_FLOW_OK unless further work would be wasted. */
GstFlowReturn gst_fftflow_outbox_wait_for_room(GstFftflowOutbox *self);
GstFlowReturn gst_fftflow_outbox_wait_until_empty(GstFftflowOutbox *self);

/* What the chain function should tell upstream. */
GstFlowReturn gst_fftflow_outbox_report_flow(GstFftflowOutbox *self);

/* Forgets an answer that a new link or segment has outdated. */
void gst_fftflow_outbox_resume(GstFftflowOutbox *self, gboolean is_relinked);

/* Calls `on_idle` soon, unless a buffer is added first. */
void gst_fftflow_outbox_watch_idle(GstFftflowOutbox *self);

/* Whether downstream is known to read its buffers on the host. */
gboolean gst_fftflow_outbox_wants_download(GstFftflowOutbox *self);

/* Wakes every waiter and holds the task. */
void gst_fftflow_outbox_begin_flush(GstFftflowOutbox *self);
void gst_fftflow_outbox_wait_until_held(GstFftflowOutbox *self);
/* Discards all but the sticky events that outlive a flush. */
void gst_fftflow_outbox_end_flush(GstFftflowOutbox *self);

/* Does the same to any queue of buffers and events. */
void gst_fftflow_items_flush(GQueue *items);

#endif
