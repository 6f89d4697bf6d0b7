/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Between buffers as caps describe them and as the library takes them: whole frames, interleaved,
 * in a native format. A buffer that is that already is not mapped, so it can stay on the device.
 */
#ifndef GST_FFTFLOW_FRAMES_H
#define GST_FFTFLOW_FRAMES_H

#include "base/gstfftflowinfo.h"

/*
 * Borrows `buffer`, and gives the frames that it completes, which may be none, with its flags,
 * times and metas. A byte stream may be cut anywhere: `partial` keeps the start of the next frame,
 * and is NULL at first. Returns NULL on failure.
 */
GstBuffer *gst_fftflow_frames_import(GstBuffer **partial, const GstFftflowInfo *info,
                                     GstBuffer *buffer, GError **error);

/* At a stream's end: warns of a partial frame, and drops it. */
void gst_fftflow_frames_end(GstBuffer **partial, gpointer element);

/* Both take `frames`, which is as the library has them, and return NULL on failure. */
GstBuffer *gst_fftflow_frames_export(const GstFftflowInfo *info, GstBuffer *frames, GError **error);
GstBuffer *gst_fftflow_frames_reverse(const GstFftflowInfo *info, GstBuffer *frames,
                                      GError **error);

#endif
