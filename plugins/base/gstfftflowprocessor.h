/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Drives one chain: sends it input, and hands each result to the timestamper while it is still
 * being computed. A failure goes to the reporter, and is returned as GST_FLOW_ERROR. One thread at
 * a time may use it.
 */
#ifndef GST_FFTFLOW_PROCESSOR_H
#define GST_FFTFLOW_PROCESSOR_H

#include "base/gstfftflowreporter.h"
#include "base/gstfftflowtimestamper.h"

typedef struct _GstFftflowProcessor GstFftflowProcessor;

/* What a processor borrows, for as long as it lives. */
typedef struct {
    fftflow_chain *chain;
    const GstFftflowInfo *input;
    const GstFftflowInfo *operand;
    const GstFftflowInfo *output;
    GstFftflowTimestamper *timestamper;
    GstFftflowOutputQueue *queue;
    GstFftflowReporter *reporter;
} GstFftflowProcessorLinks;

GstFftflowProcessor *gst_fftflow_processor_new(const GstFftflowProcessorLinks *links);
void gst_fftflow_processor_free(GstFftflowProcessor *self);

/*
 * Both wait while the output queue is full. The buffers are borrowed, and hold the same number of
 * frames as the library takes them. `operand` is NULL unless the chain has a second input.
 */
GstFlowReturn gst_fftflow_processor_feed(GstFftflowProcessor *self, GstBuffer *buffer,
                                         GstBuffer *operand);
GstFlowReturn gst_fftflow_processor_feed_silence(GstFftflowProcessor *self, guint64 frames);

/* How many more frames of silence the output needs to stop ringing. */
guint64 gst_fftflow_processor_frames_to_ring_out(const GstFftflowProcessor *self);

/* As fftflow_chain_collect() and fftflow_chain_drain(). Neither waits for the output queue. */
GstFlowReturn gst_fftflow_processor_collect(GstFftflowProcessor *self);
GstFlowReturn gst_fftflow_processor_drain(GstFftflowProcessor *self);

/* Tells the chain and downstream the length of the signal behind a spectrum. */
GstFlowReturn gst_fftflow_processor_set_signal_length(GstFftflowProcessor *self, guint64 samples);

typedef struct {
    GstClockTime most_tail; /* by which a signal may outlast its input; or none */
    gboolean may_wait;      /* for the output queue */
    gboolean is_part;       /* of a longer run, so that one too short for a stage is no error */
} GstFftflowFinish;

/* Ends the stream, and gives the rest of the output. */
GstFlowReturn gst_fftflow_processor_finish(GstFftflowProcessor *self, const GstFftflowFinish *how);

/* Discards what the chain holds, and makes ready for a new stream. */
GstFlowReturn gst_fftflow_processor_reset(GstFftflowProcessor *self);

#endif
