/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Answers about time and position, where the output counts differently from the input. */
#ifndef GST_FFTFLOW_QUERIES_H
#define GST_FFTFLOW_QUERIES_H

#include "base/gstfftflowinfo.h"

/* The infos are cleared while there is no chain. */
typedef struct {
    GstPad *sinkpad;
    GstPad *srcpad;
    GstFftflowInfo input;
    GstFftflowInfo output;
    GstClockTime latency;
    GstClockTime tail;
} GstFftflowTiming;

/* Answers a query on the source pad for latency, duration, position, seeking or a conversion. */
gboolean gst_fftflow_queries_answer(const GstFftflowTiming *timing, GstQuery *query);

/*
 * Borrows a seek from downstream. If it counts the output's frames or bytes, gives the same seek in
 * `format`, which is time or else the input's bytes. Otherwise, or if that cannot be done, NULL.
 */
GstEvent *gst_fftflow_queries_convert_seek(const GstFftflowTiming *timing, GstEvent *seek,
                                           GstFormat format);

#endif
