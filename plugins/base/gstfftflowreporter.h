/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What an element tells the app about its chains: failures, warnings, counts and latency.
 * Any thread may call the getters. One thread at a time calls the rest.
 */
#ifndef GST_FFTFLOW_REPORTER_H
#define GST_FFTFLOW_REPORTER_H

#include "base/gstfftflowinfo.h"
#include "base/gstfftflowoutputqueue.h"

typedef struct _GstFftflowReporter GstFftflowReporter;

/* Borrows both. */
GstFftflowReporter *gst_fftflow_reporter_new(GstElement *element, GstFftflowOutputQueue *queue);
void gst_fftflow_reporter_free(GstFftflowReporter *self);

/* Forgets the counts, the warnings given and any failure. */
void gst_fftflow_reporter_start(GstFftflowReporter *self, fftflow_device *device);

/* Posts the first failure only, and tells downstream of it. Returns GST_FLOW_ERROR. */
GstFlowReturn gst_fftflow_reporter_fail(GstFftflowReporter *self, const GError *error);
/* Does so if `status` is a failure, and otherwise returns GST_FLOW_OK. */
GstFlowReturn gst_fftflow_reporter_check(GstFftflowReporter *self, fftflow_status status);
gboolean gst_fftflow_reporter_has_failed(const GstFftflowReporter *self);

/* Warns that a stage has refused a part of the stream, as the thread's last library error says. */
void gst_fftflow_reporter_warn_left_out(GstFftflowReporter *self);

/* Warns once that the pipeline may be waiting for the sound that is `held`. */
void gst_fftflow_reporter_warn_stalled(GstFftflowReporter *self, GstClockTime held);

/*
 * Borrows a chain, or NULL for none. The counts of the one before it are kept. `extra_latency` is
 * what the element reports beyond the chain's own.
 */
void gst_fftflow_reporter_set_chain(GstFftflowReporter *self, fftflow_chain *chain,
                                    GstClockTimeDiff extra_latency);

/* Resets that chain, and keeps its counts. */
GstFlowReturn gst_fftflow_reporter_reset_chain(GstFftflowReporter *self);

/*
 * Posts what has changed in that chain, whose input this is. `is_settled` says that enough has
 * passed to judge its level, since any stream may start softly.
 */
void gst_fftflow_reporter_update(GstFftflowReporter *self, const GstFftflowInfo *input,
                                 gboolean is_settled);

/* The value of the `stats` property. */
GstStructure *gst_fftflow_reporter_get_stats(GstFftflowReporter *self);

/* As of the last update. */
GstClockTime gst_fftflow_reporter_get_latency(GstFftflowReporter *self);
GstClockTime gst_fftflow_reporter_get_tail(GstFftflowReporter *self);

#endif
