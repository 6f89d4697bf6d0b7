/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an element can learn of the rest of its pipeline. Each takes the element's own pad. */
#ifndef GST_FFTFLOW_PEERS_H
#define GST_FFTFLOW_PEERS_H

#include "base/gstfftflowinfo.h"

gboolean gst_fftflow_upstream_is_live(GstPad *sinkpad);

/* Whether any element upstream has several source pads, as a demuxer or a tee does. */
gboolean gst_fftflow_upstream_has_branch(GstPad *sinkpad);

/* Whether any element downstream, in any branch, waits for the clock. */
gboolean gst_fftflow_downstream_is_clocked(GstPad *srcpad);

/* Posts a warning if a rate that is not whole goes on to an element that would round it. */
void gst_fftflow_warn_of_rounded_rate(GstPad *srcpad, const GstFftflowInfo *output);

/*
 * Whether any branch downstream is better given floats than integers of `format`: it leads to an
 * element of ours that computes, or to a file that holds another format. Such an element answers
 * TRUE to a query that the second function recognises. That one's `format` may be NULL.
 */
gboolean gst_fftflow_downstream_wants_floats(GstPad *srcpad, fftflow_format format);
gboolean gst_fftflow_query_is_wants_floats(GstQuery *query, fftflow_format *format);

/* The format that the input would have, had it not been made floats for our sake. */
GstAudioFormat gst_fftflow_upstream_original_format(GstPad *sinkpad, const GstFftflowInfo *input);

/*
 * Our elements pass one another long buffers. This asks the nearest upstream how long the buffers
 * were before that, and gives 0 if there is none. The second function answers, if it is that query.
 */
GstClockTime gst_fftflow_upstream_buffer_time(GstPad *sinkpad);
gboolean gst_fftflow_query_answer_buffer_time(GstQuery *query, GstClockTime time);

#endif
