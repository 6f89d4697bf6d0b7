/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Matches a filter's input with a second stream, frame by frame in the order that they come.
 *
 * Each pad only fills a short queue, and a thread of the frame_sync's own feeds the filter. So one
 * upstream thread can serve both pads, and a flush frees a pad whatever the other is doing.
 */
#ifndef GST_FFTFLOW_FRAME_SYNC_H
#define GST_FFTFLOW_FRAME_SYNC_H

#include "base/gstfftflowfilter.h"

typedef struct {
    GQueue items; /* buffers and serialized events */
    guint buffers;
    gsize used; /* bytes of the first buffer */
    GstCaps *caps;
    gsize frame_size; /* 0 without valid caps */
    gboolean is_flushing;
    gboolean has_ended;
} GstFftflowFrameSyncSide;

typedef struct {
    GstFftflowFilter *filter;
    GThread *thread;

    GMutex lock;
    GCond changed;
    GstFftflowFrameSyncSide input;
    GstFftflowFrameSyncSide operand;
    guint64 frames; /* matched since the last flush */
    guint seeks;    /* under way */
    gboolean is_running;
    gboolean is_busy;
    gboolean has_told_shortage;
    GstFlowReturn flow; /* the filter's latest answer */
    gboolean upstream_knows_flow;
} GstFftflowFrameSync;

void gst_fftflow_frame_sync_init(GstFftflowFrameSync *self, GstFftflowFilter *filter);
void gst_fftflow_frame_sync_clear(GstFftflowFrameSync *self);

/* In these three, any pad but the filter's sink pad is the operand's. */
void gst_fftflow_frame_sync_set_active(GstFftflowFrameSync *self, GstPad *pad, gboolean is_active);
GstFlowReturn gst_fftflow_frame_sync_chain(GstFftflowFrameSync *self, GstPad *pad,
                                           GstBuffer *buffer);
gboolean gst_fftflow_frame_sync_sink_event(GstFftflowFrameSync *self, GstPad *pad, GstEvent *event);

gboolean gst_fftflow_frame_sync_src_event(GstFftflowFrameSync *self, GstEvent *event);

#endif
