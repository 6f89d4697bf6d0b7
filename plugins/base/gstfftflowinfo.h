/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A stream, how buffers hold it, and its time base. */
#ifndef GST_FFTFLOW_INFO_H
#define GST_FFTFLOW_INFO_H

#include <fftflow/fftflow.h>
#include <gst/audio/audio.h>

/* A transfer of this size runs at the link's full speed. */
#define GST_FFTFLOW_PIECE_BYTES ((gsize)8 << 20)

typedef struct {
    fftflow_stream stream; /* as the library sees it; holds a reference to its custom window */

    /* How buffers hold it. */
    GstAudioFormat format;
    gboolean is_planar;
    /* What it would have been but that one of these elements follows; or unknown. */
    GstAudioFormat source_format;
    gboolean has_channel_mask;
    guint64 channel_mask;

    gint rate_n; /* of the signal, as is `step` */
    gint rate_d;
    guint64 step;       /* samples from frame to frame; 0 where one frame stands for all */
    GstClockTime start; /* of frame 0, after the signal's first sample */
} GstFftflowInfo;

GstAudioFormat gst_fftflow_audio_format(fftflow_format format);
/* The one of the same depth; FFTFLOW_FORMAT_DEFAULT for one that the elements do not take. */
fftflow_format gst_fftflow_library_format(GstAudioFormat format);

/* Clear the info afterwards, also on failure. */
gboolean gst_fftflow_info_from_stream(GstFftflowInfo *info, const fftflow_stream *stream,
                                      GError **error);
void gst_fftflow_info_clear(GstFftflowInfo *info);

/* Fills in `step` and `start` from the stream, and the rate's fraction unless that is set. */
gboolean gst_fftflow_info_find_time_base(GstFftflowInfo *info, GError **error);

/* Also gives the stream the library's format of the same depth. */
void gst_fftflow_info_set_format(GstFftflowInfo *info, GstAudioFormat format);

/* The `channels` of its caps, which count a signal's I and Q apart. */
gint gst_fftflow_caps_channels(const fftflow_stream *stream);

/* Whether its buffers are as the library takes them. */
gboolean gst_fftflow_info_is_native(const GstFftflowInfo *info);

/* Whether its channels can stand for speakers. */
gboolean gst_fftflow_info_is_sound(const GstFftflowInfo *info);

/* In a buffer, which may differ from fftflow_stream_frame_size(). */
gsize gst_fftflow_info_frame_size(const GstFftflowInfo *info);

/* These round to nearest. */
GstClockTime gst_fftflow_info_to_time(const GstFftflowInfo *info, guint64 samples);
guint64 gst_fftflow_info_to_samples(const GstFftflowInfo *info, GstClockTime time);
GstClockTime gst_fftflow_info_frames_to_time(const GstFftflowInfo *info, guint64 frames);

/* How many frames begin before `time`, counted from the first. */
guint64 gst_fftflow_info_frames_before(const GstFftflowInfo *info, GstClockTime time);

/* Between time, bytes and frames (GST_FORMAT_DEFAULT). They fail on an info that is cleared. */
gboolean gst_fftflow_info_convert(const GstFftflowInfo *info, GstFormat from, gint64 value,
                                  GstFormat to, gint64 *result);
gboolean gst_fftflow_info_answer_convert(const GstFftflowInfo *info, GstQuery *query);

/* The least power of two of frames that covers `samples`; 0 if that is a whole piece or more. */
guint64 gst_fftflow_info_piece_of(const GstFftflowInfo *info, guint64 samples);
/* The same for a second or so. */
guint64 gst_fftflow_info_short_piece(const GstFftflowInfo *info);

#endif
