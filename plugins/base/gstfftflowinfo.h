/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A stream as caps describe it, and its sense of time. */
#ifndef GST_FFTFLOW_INFO_H
#define GST_FFTFLOW_INFO_H

#include <fftflow/fftflow.h>
#include <gst/audio/audio.h>

#define GST_FFTFLOW_SPECTRUM_TYPE "audio/x-fftflow-spectrum"

/* clang-format off */
#define GST_FFTFLOW_SIGNAL_CAPS                                                                    \
    "audio/x-raw, format = (string) { " GST_AUDIO_NE(F32) ", " GST_AUDIO_NE(F64) ", "              \
    GST_AUDIO_NE(S32) ", " GST_AUDIO_NE(S24) ", " GST_AUDIO_NE(S16) ", S8, U8 }, "                 \
    "layout = (string) interleaved, rate = (int) [ 1, MAX ], channels = (int) [ 1, 8192 ]"

#define GST_FFTFLOW_SPECTRUM_CAPS                                                                  \
    GST_FFTFLOW_SPECTRUM_TYPE ", format = (string) { " GST_AUDIO_NE(F32) ", "                      \
    GST_AUDIO_NE(F64) " }, rate = (int) [ 1, MAX ], channels = (int) [ 1, 4096 ]"
/* clang-format on */

#define GST_FFTFLOW_COMPLEX_SPECTRUM_CAPS GST_FFTFLOW_SPECTRUM_CAPS ", values = (string) complex"

typedef struct {
    fftflow_stream stream; /* holds a reference to its custom window */
    gint rate_n;
    gint rate_d;
    gboolean has_channel_mask;
    guint64 channel_mask;
} GstFftflowInfo;

GstAudioFormat gst_fftflow_audio_format(fftflow_format format);

/* `iq` reads a signal's channels as pairs even where the caps do not say so. */
gboolean gst_fftflow_info_from_caps(GstFftflowInfo *info, const GstCaps *caps, gboolean iq,
                                    GError **error);
void gst_fftflow_info_from_stream(GstFftflowInfo *info, const fftflow_stream *stream, gint rate_n,
                                  gint rate_d);
void gst_fftflow_info_clear(GstFftflowInfo *info);

GstCaps *gst_fftflow_info_to_caps(const GstFftflowInfo *info);

/* Gives fixed caps that have no channel mask the one that stock elements need. */
void gst_fftflow_caps_complete_mask(GstCaps *caps);

/* Whether its channels can stand for speakers. */
gboolean gst_fftflow_info_is_sound(const GstFftflowInfo *info);

/* Samples of the signal from one frame to the next. */
guint64 gst_fftflow_info_step(const GstFftflowInfo *info);

/* Both round to nearest. */
GstClockTime gst_fftflow_info_to_time(const GstFftflowInfo *info, guint64 samples);
guint64 gst_fftflow_info_to_samples(const GstFftflowInfo *info, GstClockTime time);

/* A power of two of frames that last a second or so; 0 where they would fill a whole piece. */
guint64 gst_fftflow_info_short_piece(const GstFftflowInfo *info);

/* A transfer of this size runs at the link's full speed. */
#define GST_FFTFLOW_PIECE_BYTES ((gsize)8 << 20)

#endif
