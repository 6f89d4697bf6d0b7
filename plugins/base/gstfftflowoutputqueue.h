/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The bounded queue of buffers and serialized events, and the source-pad task that pushes them. */
#ifndef GST_FFTFLOW_OUTPUT_QUEUE_H
#define GST_FFTFLOW_OUTPUT_QUEUE_H

#include <gst/gst.h>

/* Runs on the task when input has waited too long for more. It must not wait for the output queue.
 */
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
} GstFftflowOutputQueue;

void gst_fftflow_output_queue_init(GstFftflowOutputQueue *self, GstPad *pad,
                                   GstFftflowIdleFunc *on_idle, gpointer user);
void gst_fftflow_output_queue_clear(GstFftflowOutputQueue *self);

gboolean gst_fftflow_output_queue_start(GstFftflowOutputQueue *self);
gboolean gst_fftflow_output_queue_stop(GstFftflowOutputQueue *self);

/* Takes a buffer or an event, and never waits. */
void gst_fftflow_output_queue_add(GstFftflowOutputQueue *self, gpointer item);

/* These return GST_FLOW_OK unless further work would be wasted. */
GstFlowReturn gst_fftflow_output_queue_wait_for_room(GstFftflowOutputQueue *self);
GstFlowReturn gst_fftflow_output_queue_wait_until_empty(GstFftflowOutputQueue *self);

/* What the chain function should tell upstream. */
GstFlowReturn gst_fftflow_output_queue_report_flow(GstFftflowOutputQueue *self);

/* Forgets an answer that a new link or segment has outdated. */
void gst_fftflow_output_queue_resume(GstFftflowOutputQueue *self, gboolean is_relinked);

/* Calls `on_idle` soon, unless a buffer is added first. */
void gst_fftflow_output_queue_watch_idle(GstFftflowOutputQueue *self);

/* Whether downstream is known to read its buffers on the host. */
gboolean gst_fftflow_output_queue_wants_download(GstFftflowOutputQueue *self);

/* Wakes every waiter and holds the task. */
void gst_fftflow_output_queue_begin_flush(GstFftflowOutputQueue *self);
void gst_fftflow_output_queue_wait_until_held(GstFftflowOutputQueue *self);
/* Discards all but the sticky events that outlive a flush. */
void gst_fftflow_output_queue_end_flush(GstFftflowOutputQueue *self);

/* Does the same to any queue of buffers and events. */
void gst_fftflow_items_flush(GQueue *items);

#endif
