/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A bounded queue of results and serialized events, and the source pad's task that pushes them.
 * A result is a GstBufferList, whose buffers are pushed one by one. Any thread may call these.
 */
#ifndef GST_FFTFLOW_OUTPUT_QUEUE_H
#define GST_FFTFLOW_OUTPUT_QUEUE_H

#include <gst/gst.h>

typedef struct _GstFftflowOutputQueue GstFftflowOutputQueue;

/* Runs on the task, so it must not wait for the queue. */
typedef void GstFftflowIdleFunc(gpointer user);

/* Where downstream reads its buffers. It is asked before the first push on each link. */
typedef enum {
    GST_FFTFLOW_READER_UNKNOWN,
    GST_FFTFLOW_READER_HOST,
    GST_FFTFLOW_READER_DEVICE,
} GstFftflowReader;

/* Borrows the pad. */
GstFftflowOutputQueue *gst_fftflow_output_queue_new(GstPad *pad, GstFftflowIdleFunc *on_idle,
                                                    gpointer user);
void gst_fftflow_output_queue_free(GstFftflowOutputQueue *self);

/* Starts or stops the task, and discards what is queued. */
gboolean gst_fftflow_output_queue_set_active(GstFftflowOutputQueue *self, gboolean is_active);

/* How many results make the queue full. */
void gst_fftflow_output_queue_set_depth(GstFftflowOutputQueue *self, guint results);

/* Takes a result or an event. It never waits, so the queue can be more than full. */
void gst_fftflow_output_queue_add(GstFftflowOutputQueue *self, gpointer item);

/* Both return early, and not GST_FLOW_OK, on a flush, a stop or an error downstream. */
GstFlowReturn gst_fftflow_output_queue_wait_for_room(GstFftflowOutputQueue *self);
GstFlowReturn gst_fftflow_output_queue_wait_until_empty(GstFftflowOutputQueue *self);

/*
 * Waits only in a flood of events. A seek may be waiting for the thread that sent one, and holding
 * up the change of state that would make room.
 */
void gst_fftflow_output_queue_wait_for_event_room(GstFftflowOutputQueue *self);

/* Downstream's latest answer, for the chain function. If it is never taken, EOS posts an error. */
GstFlowReturn gst_fftflow_output_queue_report_flow(GstFftflowOutputQueue *self);

/* Clears the EOS that downstream answered before a new segment, or any answer before a new link. */
void gst_fftflow_output_queue_resume(GstFftflowOutputQueue *self, gboolean is_relinked);

/* Calls `on_idle` once, 20 ms from now or when the queue is empty, unless a result comes first. */
void gst_fftflow_output_queue_watch_idle(GstFftflowOutputQueue *self);

GstFftflowReader gst_fftflow_output_queue_get_reader(GstFftflowOutputQueue *self);

/* Wakes every waiter, and stops the task after the push that it is in. */
void gst_fftflow_output_queue_begin_flush(GstFftflowOutputQueue *self);
/* Waits for that push to return. */
void gst_fftflow_output_queue_wait_until_stopped(GstFftflowOutputQueue *self);
/* Discards all but the sticky events that outlive a flush, and lets the task go on. */
void gst_fftflow_output_queue_end_flush(GstFftflowOutputQueue *self);

/* Discards the same from any queue of mini objects. */
void gst_fftflow_items_flush(GQueue *items);

#endif
