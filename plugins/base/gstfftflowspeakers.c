/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowspeakers.h"

#include <string.h>

#define BIT(index) (G_GUINT64_CONSTANT(1) << (index))
#define ANY_SPEAKERS BIT(31) /* WAVE's SPEAKER_ALL */
#define AT(name) GST_AUDIO_CHANNEL_POSITION_##name

/* By bit of a WAVE mask. */
static const GstAudioChannelPosition positions[GST_FFTFLOW_MAX_SPEAKERS] = {
    AT(FRONT_LEFT),      AT(FRONT_RIGHT),      AT(FRONT_CENTER),         AT(LFE1),
    AT(REAR_LEFT),       AT(REAR_RIGHT),       AT(FRONT_LEFT_OF_CENTER), AT(FRONT_RIGHT_OF_CENTER),
    AT(REAR_CENTER),     AT(SIDE_LEFT),        AT(SIDE_RIGHT),           AT(TOP_CENTER),
    AT(TOP_FRONT_LEFT),  AT(TOP_FRONT_CENTER), AT(TOP_FRONT_RIGHT),      AT(TOP_REAR_LEFT),
    AT(TOP_REAR_CENTER), AT(TOP_REAR_RIGHT),
};

void gst_fftflow_speakers_from_file(GstFftflowSpeakers *self, guint64 mask, guint64 channels)
{
    *self = (GstFftflowSpeakers){0};
    for (gint bit = 0; bit < GST_FFTFLOW_MAX_SPEAKERS; bit++) {
        if (mask & BIT(bit)) {
            self->in_file[self->count++] = positions[bit];
            self->file_mask |= BIT(bit);
            self->caps_mask |= BIT(positions[bit]);
        }
    }
    if ((guint64)self->count != channels || channels < 2 ||
        !gst_audio_channel_positions_from_mask(self->count, self->caps_mask, self->in_caps))
        *self = (GstFftflowSpeakers){0};
}

void gst_fftflow_speakers_from_caps(GstFftflowSpeakers *self, guint64 mask, guint64 channels)
{
    guint64 file_mask = 0;

    for (gint bit = 0; bit < GST_FFTFLOW_MAX_SPEAKERS; bit++)
        if (mask & BIT(positions[bit]))
            file_mask |= BIT(bit);
    gst_fftflow_speakers_from_file(self, file_mask, channels);
}

gboolean gst_fftflow_speakers_differ_in_order(const GstFftflowSpeakers *self)
{
    return memcmp(self->in_file, self->in_caps, self->count * sizeof *self->in_file) != 0;
}

guint64 gst_fftflow_speakers_stream_mask(guint64 caps_mask, guint64 channels)
{
    GstFftflowSpeakers speakers;

    if (caps_mask == 0 || channels < 2)
        return 0;
    gst_fftflow_speakers_from_caps(&speakers, caps_mask, channels);
    return speakers.file_mask && !gst_fftflow_speakers_differ_in_order(&speakers)
               ? speakers.file_mask
               : ANY_SPEAKERS;
}

void gst_fftflow_speakers_reorder(const GstFftflowSpeakers *self, fftflow_format format,
                                  gpointer data, gsize size, gboolean to_file)
{
    if (gst_fftflow_speakers_differ_in_order(self))
        gst_audio_reorder_channels(data, size, gst_fftflow_audio_format(format), self->count,
                                   to_file ? self->in_caps : self->in_file,
                                   to_file ? self->in_file : self->in_caps);
}
