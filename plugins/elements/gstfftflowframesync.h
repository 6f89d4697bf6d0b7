/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Matches a filter's input with a second stream, frame by frame in the order that they come.
 *
 * Each pad only fills a short queue, and a thread of its own feeds the filter. So one
 * upstream thread can serve both pads, and a flush frees a pad whatever the other is doing.
 */
#ifndef GST_FFTFLOW_FRAME_SYNC_H
#define GST_FFTFLOW_FRAME_SYNC_H

#include "base/gstfftflowbasefilter.h"

typedef struct _GstFftflowFrameSync GstFftflowFrameSync;

/* Borrows the filter. */
GstFftflowFrameSync *gst_fftflow_frame_sync_new(GstFftflowBaseFilter *filter);
void gst_fftflow_frame_sync_free(GstFftflowFrameSync *self);

/* In these three, any pad but the filter's sink pad is the operand's. */
void gst_fftflow_frame_sync_set_active(GstFftflowFrameSync *self, GstPad *pad, gboolean is_active);
GstFlowReturn gst_fftflow_frame_sync_chain(GstFftflowFrameSync *self, GstPad *pad,
                                           GstBuffer *buffer);
gboolean gst_fftflow_frame_sync_sink_event(GstFftflowFrameSync *self, GstPad *pad, GstEvent *event);

gboolean gst_fftflow_frame_sync_src_event(GstFftflowFrameSync *self, GstEvent *event);

#endif
