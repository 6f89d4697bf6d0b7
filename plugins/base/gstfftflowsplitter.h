/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Copies results into buffers of a fixed number of frames. They are ordinary memory, so an app that
 * keeps them holds none of a chain's results. One thread at a time may use it.
 */
#ifndef GST_FFTFLOW_SPLITTER_H
#define GST_FFTFLOW_SPLITTER_H

#include <gst/gst.h>

typedef struct _GstFftflowSplitter GstFftflowSplitter;

GstFftflowSplitter *gst_fftflow_splitter_new(guint frames, gsize frame_size);
void gst_fftflow_splitter_free(GstFftflowSplitter *self);

guint gst_fftflow_splitter_get_frames(const GstFftflowSplitter *self);

/*
 * Copies from byte `*offset` of `memory` until that ends or a buffer is full, and moves the offset
 * on. It waits for a result to download. `full` gets the buffer that was completed, or NULL.
 */
gboolean gst_fftflow_splitter_push(GstFftflowSplitter *self, GstMemory *memory, gsize *offset,
                                   GstBuffer **full, GError **error);

/* The frames that it holds, as a shorter buffer; or NULL. The second function discards them. */
GstBuffer *gst_fftflow_splitter_drain(GstFftflowSplitter *self);
void gst_fftflow_splitter_clear(GstFftflowSplitter *self);

#endif
