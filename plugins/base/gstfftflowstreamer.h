/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What each buffer and serialized event does to a filter's stream: when a chain is made, fed,
 * drained, finished and reset.
 *
 * The streaming thread sends input to the chain, and queues each result while it is still being
 * computed. The source pad's task pushes them, and gives out what the chain holds when the input
 * pauses. A lock keeps the two apart, so any thread may call these.
 */
#ifndef GST_FFTFLOW_STREAMER_H
#define GST_FFTFLOW_STREAMER_H

#include "base/gstfftflowreporter.h"
#include "base/gstfftflowsetup.h"

typedef struct _GstFftflowStreamer GstFftflowStreamer;

/* Borrows what `ends` points to, and `options`, which it reads under the element's object lock. */
GstFftflowStreamer *gst_fftflow_streamer_new(GstElement *element, const GstFftflowEnds *ends,
                                             const GstFftflowOptions *options);
void gst_fftflow_streamer_free(GstFftflowStreamer *self);

/* Both are borrowed. */
GstFftflowOutputQueue *gst_fftflow_streamer_get_queue(GstFftflowStreamer *self);
GstFftflowReporter *gst_fftflow_streamer_get_reporter(GstFftflowStreamer *self);

/* It borrows the device from the start to the stop. */
void gst_fftflow_streamer_start(GstFftflowStreamer *self, fftflow_device *device);
void gst_fftflow_streamer_stop(GstFftflowStreamer *self);

/* Borrows both. `operand` is NULL, or holds as many whole frames as `buffer` does. */
GstFlowReturn gst_fftflow_streamer_take_buffer(GstFftflowStreamer *self, GstBuffer *buffer,
                                               GstBuffer *operand);

/* Describes the operands to come. */
void gst_fftflow_streamer_set_operand_caps(GstFftflowStreamer *self, GstCaps *caps);

/* Takes a serialized event. A failure goes to the bus, and is what the next buffer returns. */
gboolean gst_fftflow_streamer_take_event(GstFftflowStreamer *self, GstEvent *event);

/* Waits until every whole block has been pushed. FALSE if a flush or an error came first. */
gboolean gst_fftflow_streamer_catch_up(GstFftflowStreamer *self);

void gst_fftflow_streamer_fail(GstFftflowStreamer *self, const GError *error);

/*
 * These two never wait for the stream. The infos hold no references, and are cleared while there is
 * no chain. The time is that of the longest input buffer since the last flush.
 */
void gst_fftflow_streamer_get_formats(GstFftflowStreamer *self, GstFftflowInfo *input,
                                      GstFftflowInfo *output);
GstClockTime gst_fftflow_streamer_get_buffer_time(GstFftflowStreamer *self);

#endif
