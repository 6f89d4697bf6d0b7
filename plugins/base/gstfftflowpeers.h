/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an element can learn of the rest of its pipeline. Each takes the element's own pad. */
#ifndef GST_FFTFLOW_PEERS_H
#define GST_FFTFLOW_PEERS_H

#include <gst/gst.h>

gboolean gst_fftflow_upstream_is_live(GstPad *sinkpad);

/* Whether any element upstream has several source pads, as a demuxer or a tee does. */
gboolean gst_fftflow_upstream_has_branch(GstPad *sinkpad);

/* Whether any element downstream, in any branch, waits for the clock. */
gboolean gst_fftflow_downstream_is_clocked(GstPad *srcpad);

/*
 * Whether any branch downstream leads to an element of ours that computes, and so is best given
 * floats. Such an element answers TRUE to a query that the second function recognises.
 */
gboolean gst_fftflow_downstream_wants_floats(GstPad *srcpad);
gboolean gst_fftflow_query_is_wants_floats(GstQuery *query);

/*
 * Our elements pass one another long buffers. This asks the nearest upstream how long the buffers
 * were before that, and gives 0 if there is none. The second function answers, if it is that query.
 */
GstClockTime gst_fftflow_upstream_buffer_time(GstPad *sinkpad);
gboolean gst_fftflow_query_answer_buffer_time(GstQuery *query, GstClockTime time);

#endif
