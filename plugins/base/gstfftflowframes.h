/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whole frames from a byte stream, such as a file behind plain caps, which may be cut anywhere. */
#ifndef GST_FFTFLOW_FRAMES_H
#define GST_FFTFLOW_FRAMES_H

#include <fftflow/fftflow.h>
#include <gst/gst.h>

typedef GstFlowReturn GstFftflowFramesFunc(gpointer user, const guint8 *data, guint64 frames);

/* Gives `take` the frames that `map` completes, and keeps the start of the next in `partial`. */
GstFlowReturn gst_fftflow_frames_cut(GByteArray *partial, const fftflow_stream *stream,
                                     const GstMapInfo *map, GstFftflowFramesFunc *take,
                                     gpointer user);

/* At a stream's end: warns of what is left, and drops it. */
void gst_fftflow_frames_end(GByteArray *partial, gpointer element);

#endif
