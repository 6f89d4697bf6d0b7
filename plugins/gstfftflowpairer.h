/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Matches a filter's input with a second stream, frame by frame in the order that they come.
 *
 * Each pad only fills a short queue, and a thread of the pairer's own feeds the filter. So one
 * upstream thread can serve both pads, and a flush frees a pad whatever the other is doing.
 */
#ifndef GST_FFTFLOW_PAIRER_H
#define GST_FFTFLOW_PAIRER_H

#include "gstfftflowfilter.h"

typedef struct {
    GQueue items; /* buffers and serialized events */
    guint buffers;
    gsize used; /* bytes of the first buffer */
    GstCaps *caps;
    gsize frame_size; /* 0 without valid caps */
    gboolean is_flushing;
    gboolean has_ended;
} GstFftflowPairerSide;

typedef struct {
    GstFftflowFilter *filter;
    GThread *thread;

    GMutex lock;
    GCond changed;
    GstFftflowPairerSide input;
    GstFftflowPairerSide operand;
    guint64 frames; /* matched since the last flush */
    guint seeks;    /* under way */
    gboolean is_running;
    gboolean is_busy;
    gboolean has_told_shortage;
    GstFlowReturn flow; /* the filter's latest answer */
    gboolean upstream_knows_flow;
} GstFftflowPairer;

void gst_fftflow_pairer_init(GstFftflowPairer *self, GstFftflowFilter *filter);
void gst_fftflow_pairer_clear(GstFftflowPairer *self);

/* In these three, any pad but the filter's sink pad is the operand's. */
void gst_fftflow_pairer_set_active(GstFftflowPairer *self, GstPad *pad, gboolean is_active);
GstFlowReturn gst_fftflow_pairer_chain(GstFftflowPairer *self, GstPad *pad, GstBuffer *buffer);
gboolean gst_fftflow_pairer_sink_event(GstFftflowPairer *self, GstPad *pad, GstEvent *event);

gboolean gst_fftflow_pairer_src_event(GstFftflowPairer *self, GstEvent *event);

#endif
