/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the files of GstFftflowFilter share. */
#ifndef GST_FFTFLOW_FILTER_PRIVATE_H
#define GST_FFTFLOW_FILTER_PRIVATE_H

#include "base/gstfftflowfilter.h"
#include "base/gstfftflowmessages.h"

#define GST_FFTFLOW_FILTER_FIELD(name) offsetof(GstFftflowFilter, name)

/* -stage.c: the stage behind the properties. */

gboolean gst_fftflow_filter_make_stage(GstFftflowFilter *self);
void gst_fftflow_filter_free_stage(GstFftflowFilter *self);

/* -stats.c: what the chain has counted, and its latency. */

GstStructure *gst_fftflow_filter_get_stats(GstFftflowFilter *self);
/* A reset clears a chain's counts of samples, but not those of bytes. `chain` may be NULL. */
void gst_fftflow_filter_add_stats(fftflow_chain_stats *totals, const fftflow_chain *chain,
                                  gboolean with_bytes);
/* Posts what has changed. Needs the work lock and a chain. */
void gst_fftflow_filter_watch_stats(GstFftflowFilter *self);

/* -setup.c: from caps to a chain. All but the first three need the work lock. */

gboolean gst_fftflow_filter_read_caps(GstFftflowFilter *self, const GstCaps *caps,
                                      GstFftflowInfo *info, GError **error);
/* Whether its stage runs between an STFT and the inverse. */
gboolean gst_fftflow_filter_needs_transform(GstFftflowFilter *self, const fftflow_stream *input);
/* What the element would make of `input` with this stage. `output` may borrow from both. */
gboolean gst_fftflow_filter_describe(GstFftflowFilter *self, fftflow_stage *stage,
                                     const fftflow_stream *input, fftflow_stream *output,
                                     GError **error);

/* Finishes the old chain's tail, and makes a chain for `caps`. */
GstFlowReturn gst_fftflow_filter_configure(GstFftflowFilter *self, GstCaps *caps);
/* Does so again if a property or a new downstream asks for it. */
GstFlowReturn gst_fftflow_filter_reconfigure(GstFftflowFilter *self);
void gst_fftflow_filter_drop_chain(GstFftflowFilter *self);

/* -work.c: driving the chain. All need the work lock, and all but the first three a chain. */

GstFlowReturn gst_fftflow_filter_fail(GstFftflowFilter *self, const GError *error);
/* Sends the tail, and makes ready for a new stream. */
GstFlowReturn gst_fftflow_filter_finish(GstFftflowFilter *self);
GstFlowReturn gst_fftflow_filter_reset(GstFftflowFilter *self);
GstFlowReturn gst_fftflow_filter_feed(GstFftflowFilter *self, GstMemory *memory);
GstFlowReturn gst_fftflow_filter_feed_pair(GstFftflowFilter *self, GstBuffer *buffer,
                                           GstBuffer *operand);
GstFlowReturn gst_fftflow_filter_feed_silence(GstFftflowFilter *self, guint64 frames);
/* Queues all that the input so far completes. It never waits for the output queue. */
GstFlowReturn gst_fftflow_filter_collect(GstFftflowFilter *self);
GstFlowReturn gst_fftflow_filter_set_signal_length(GstFftflowFilter *self, guint64 samples);

/* -stream.c: buffers and events. */

GstFlowReturn gst_fftflow_filter_chain(GstPad *pad, GstObject *parent, GstBuffer *buffer);
/* Describes the second input of the buffers to come. */
void gst_fftflow_filter_set_operand_caps(GstFftflowFilter *self, GstCaps *caps);
/* Borrows both, which hold the same number of whole frames. `operand` may be NULL. */
GstFlowReturn gst_fftflow_filter_chain_pair(GstFftflowFilter *self, GstBuffer *buffer,
                                            GstBuffer *operand);
gboolean gst_fftflow_filter_sink_event(GstPad *pad, GstObject *parent, GstEvent *event);
gboolean gst_fftflow_filter_src_event(GstPad *pad, GstObject *parent, GstEvent *event);
void gst_fftflow_filter_on_idle(gpointer user);

/* -query.c */

gboolean gst_fftflow_filter_sink_query(GstPad *pad, GstObject *parent, GstQuery *query);
gboolean gst_fftflow_filter_src_query(GstPad *pad, GstObject *parent, GstQuery *query);

#endif
