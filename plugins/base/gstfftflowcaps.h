/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A stream to and from caps. Each field of fftflow_stream needs its place here. */
#ifndef GST_FFTFLOW_CAPS_H
#define GST_FFTFLOW_CAPS_H

#include "base/gstfftflowinfo.h"

#define GST_FFTFLOW_SPECTRUM_TYPE "audio/x-fftflow-spectrum"

/* clang-format off */
/* What the library reads and writes as it is. Of two formats, the earlier loses less. */
#define GST_FFTFLOW_NATIVE_FORMATS                                                                 \
    GST_AUDIO_NE(F32) ", " GST_AUDIO_NE(F64) ", " GST_AUDIO_NE(S32) ", " GST_AUDIO_NE(S24) ", "    \
    GST_AUDIO_NE(S16) ", S8, U8"

/* What is repacked on the host. */
#define GST_FFTFLOW_FOREIGN_FORMATS                                                                \
    GST_AUDIO_OE(F32) ", " GST_AUDIO_OE(F64) ", " GST_AUDIO_OE(S32) ", " GST_AUDIO_NE(S24_32) ", " \
    GST_AUDIO_OE(S24_32) ", " GST_AUDIO_OE(S24) ", " GST_AUDIO_OE(S16)

#define GST_FFTFLOW_NATIVE_SIGNAL_CAPS                                                             \
    "audio/x-raw, format = (string) { " GST_FFTFLOW_NATIVE_FORMATS " }, "                          \
    "layout = (string) interleaved, rate = (int) [ 1, MAX ], channels = (int) [ 1, 8192 ]"

#define GST_FFTFLOW_SIGNAL_CAPS                                                                    \
    "audio/x-raw, format = (string) { " GST_FFTFLOW_NATIVE_FORMATS ", "                            \
    GST_FFTFLOW_FOREIGN_FORMATS " }, layout = (string) { interleaved, non-interleaved }, "         \
    "rate = (int) [ 1, MAX ], channels = (int) [ 1, 8192 ]"

#define GST_FFTFLOW_SPECTRUM_CAPS                                                                  \
    GST_FFTFLOW_SPECTRUM_TYPE ", format = (string) { " GST_AUDIO_NE(F32) ", "                      \
    GST_AUDIO_NE(F64) " }, rate = (int) [ 1, MAX ], channels = (int) [ 1, 4096 ]"
/* clang-format on */

#define GST_FFTFLOW_COMPLEX_SPECTRUM_CAPS GST_FFTFLOW_SPECTRUM_CAPS ", values = (string) complex"

/*
 * Clear the info afterwards, also on failure. `iq` reads a signal's channels as pairs even where
 * the caps do not say so.
 */
gboolean gst_fftflow_info_from_caps(GstFftflowInfo *info, const GstCaps *caps, gboolean iq,
                                    GError **error);

GstCaps *gst_fftflow_info_to_caps(const GstFftflowInfo *info);

/* Gives fixed caps that have no channel mask the one that stock elements need. */
void gst_fftflow_caps_complete_mask(GstCaps *caps);

#endif
