/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The query by which fftflowsink learns that a source has read its file only in part. */
#ifndef GST_FFTFLOW_IN_PLACE_H
#define GST_FFTFLOW_IN_PLACE_H

#include <gst/gst.h>

/* Asks every branch upstream. Gives a phrase for what replacing `output` would lose, or NULL. */
gchar *gst_fftflow_upstream_would_lose(GstPad *sinkpad, const gchar *output);

/* Answers if it is that query, and about `input`. `unused` is the phrase, or NULL for no loss. */
gboolean gst_fftflow_query_answer_would_lose(GstQuery *query, const gchar *input,
                                             const gchar *unused);

#endif
