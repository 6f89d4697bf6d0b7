/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Speakers as files name them, in a WAVE mask, and as caps do. The two orders differ overhead. */
#ifndef GST_FFTFLOW_SPEAKERS_H
#define GST_FFTFLOW_SPEAKERS_H

#include "base/gstfftflowinfo.h"

#define GST_FFTFLOW_MAX_SPEAKERS 18

typedef struct {
    guint64 file_mask; /* 0 where the channels have no speakers */
    guint64 caps_mask;
    gint count;
    GstAudioChannelPosition in_file[GST_FFTFLOW_MAX_SPEAKERS];
    GstAudioChannelPosition in_caps[GST_FFTFLOW_MAX_SPEAKERS];
} GstFftflowSpeakers;

/* A mask that does not name every channel counts as none. */
void gst_fftflow_speakers_from_file(GstFftflowSpeakers *self, guint64 mask, guint64 channels);
void gst_fftflow_speakers_from_caps(GstFftflowSpeakers *self, guint64 mask, guint64 channels);

/*
 * For fftflow_stream. Speakers that no WAVE mask has in this order get one that names none of them,
 * since with 0 they would be taken for the usual ones.
 */
guint64 gst_fftflow_speakers_stream_mask(guint64 caps_mask, guint64 channels);

gboolean gst_fftflow_speakers_differ_in_order(const GstFftflowSpeakers *self);

/* Moves whole frames of a signal to the order of a file, or else to that of caps. */
void gst_fftflow_speakers_reorder(const GstFftflowSpeakers *self, fftflow_format format,
                                  gpointer data, gsize size, gboolean to_file);

#endif
