/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowinfo.h"

#include <math.h>

#include "base/gstfftflowmessages.h"

GstAudioFormat gst_fftflow_audio_format(fftflow_format format)
{
    static const GstAudioFormat formats[] = {
        [FFTFLOW_U8] = GST_AUDIO_FORMAT_U8,   [FFTFLOW_S8] = GST_AUDIO_FORMAT_S8,
        [FFTFLOW_S16] = GST_AUDIO_FORMAT_S16, [FFTFLOW_S24] = GST_AUDIO_FORMAT_S24,
        [FFTFLOW_S32] = GST_AUDIO_FORMAT_S32, [FFTFLOW_F32] = GST_AUDIO_FORMAT_F32,
        [FFTFLOW_F64] = GST_AUDIO_FORMAT_F64,
    };
    return formats[format];
}

fftflow_format gst_fftflow_library_format(GstAudioFormat format)
{
    const GstAudioFormatInfo *wanted = gst_audio_format_get_info(format);

    for (fftflow_format each = FFTFLOW_U8; each <= FFTFLOW_F64; each++) {
        const GstAudioFormatInfo *native =
            gst_audio_format_get_info(gst_fftflow_audio_format(each));

        if (native->depth == wanted->depth &&
            GST_AUDIO_FORMAT_INFO_IS_FLOAT(native) == GST_AUDIO_FORMAT_INFO_IS_FLOAT(wanted) &&
            GST_AUDIO_FORMAT_INFO_IS_SIGNED(native) == GST_AUDIO_FORMAT_INFO_IS_SIGNED(wanted))
            return each;
    }
    return FFTFLOW_FORMAT_DEFAULT;
}

void gst_fftflow_info_set_format(GstFftflowInfo *info, GstAudioFormat format)
{
    info->format = format;
    info->stream.format = gst_fftflow_library_format(format);
}

gboolean gst_fftflow_info_find_time_base(GstFftflowInfo *info, GError **error)
{
    fftflow_shape shape;

    if (!gst_fftflow_check(fftflow_stream_get_shape(&info->stream, &shape), error))
        return FALSE;
    info->step =
        (guint64)llround((double)shape.period.num / (double)shape.period.den * info->stream.rate);
    info->start = gst_util_uint64_scale_round(MAX(shape.start.num, 0), GST_SECOND, shape.start.den);
    if (info->rate_n > 0)
        return TRUE;

    if (shape.rate.num <= G_MAXINT && shape.rate.den <= G_MAXINT) {
        info->rate_n = (gint)shape.rate.num;
        info->rate_d = (gint)shape.rate.den;
    } else if (info->stream.rate <= G_MAXINT) {
        gst_util_double_to_fraction(info->stream.rate, &info->rate_n, &info->rate_d);
    }
    if (info->rate_n < 1)
        g_set_error(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
                    "caps cannot carry a rate of %g Hz", info->stream.rate);
    return info->rate_n > 0;
}

gboolean gst_fftflow_info_from_stream(GstFftflowInfo *info, const fftflow_stream *stream,
                                      GError **error)
{
    *info = (GstFftflowInfo){.stream = *stream, .format = gst_fftflow_audio_format(stream->format)};
    if (stream->custom_window)
        fftflow_array_ref(stream->custom_window);
    return gst_fftflow_info_find_time_base(info, error);
}

void gst_fftflow_info_clear(GstFftflowInfo *info)
{
    fftflow_array_unref(info->stream.custom_window);
    *info = (GstFftflowInfo){0};
}

gboolean gst_fftflow_info_is_native(const GstFftflowInfo *info)
{
    return !info->is_planar && info->format == gst_fftflow_audio_format(info->stream.format);
}

gboolean gst_fftflow_info_is_sound(const GstFftflowInfo *info)
{
    return info->stream.kind == FFTFLOW_SIGNAL && !info->stream.iq;
}

gint gst_fftflow_caps_channels(const fftflow_stream *stream)
{
    return (gint)stream->channels * (stream->iq && stream->kind == FFTFLOW_SIGNAL ? 2 : 1);
}

gsize gst_fftflow_info_frame_size(const GstFftflowInfo *info)
{
    if (info->stream.kind != FFTFLOW_SIGNAL)
        return fftflow_stream_frame_size(&info->stream);
    return (gsize)gst_fftflow_caps_channels(&info->stream) *
           gst_audio_format_get_info(info->format)->width / 8;
}

GstClockTime gst_fftflow_info_to_time(const GstFftflowInfo *info, guint64 samples)
{
    return gst_util_uint64_scale_round(samples, GST_SECOND * info->rate_d, info->rate_n);
}

guint64 gst_fftflow_info_to_samples(const GstFftflowInfo *info, GstClockTime time)
{
    return gst_util_uint64_scale_round(time, info->rate_n, GST_SECOND * info->rate_d);
}

GstClockTime gst_fftflow_info_frames_to_time(const GstFftflowInfo *info, guint64 frames)
{
    return frames > 0 ? gst_fftflow_info_to_time(info, frames * info->step) : 0;
}

guint64 gst_fftflow_info_frames_before(const GstFftflowInfo *info, GstClockTime time)
{
    if (time == 0 || info->step == 0)
        return time > 0;

    const guint64 frames = gst_fftflow_info_to_samples(info, time) / info->step;
    return frames + (gst_fftflow_info_frames_to_time(info, frames) < time);
}

gboolean gst_fftflow_info_convert(const GstFftflowInfo *info, GstFormat from, gint64 value,
                                  GstFormat to, gint64 *result)
{
    const guint64 size = gst_fftflow_info_frame_size(info);
    guint64 frames = (guint64)value;

    *result = value;
    if (from == to || value == -1)
        return TRUE;
    if (value < 0 || info->step == 0)
        return FALSE;

    if (from == GST_FORMAT_TIME)
        frames = gst_fftflow_info_to_samples(info, (GstClockTime)value) / info->step;
    else if (from == GST_FORMAT_BYTES)
        frames /= size;
    else if (from != GST_FORMAT_DEFAULT)
        return FALSE;

    *result = (gint64)(to == GST_FORMAT_TIME    ? gst_fftflow_info_frames_to_time(info, frames)
                       : to == GST_FORMAT_BYTES ? frames * size
                                                : frames);
    return to == GST_FORMAT_TIME || to == GST_FORMAT_BYTES || to == GST_FORMAT_DEFAULT;
}

gboolean gst_fftflow_info_answer_convert(const GstFftflowInfo *info, GstQuery *query)
{
    GstFormat from = GST_FORMAT_UNDEFINED;
    GstFormat to = GST_FORMAT_UNDEFINED;
    gint64 value = 0;
    gint64 result = 0;

    gst_query_parse_convert(query, &from, &value, &to, NULL);
    if (!gst_fftflow_info_convert(info, from, value, to, &result))
        return FALSE;
    gst_query_set_convert(query, from, value, to, result);
    return TRUE;
}

guint64 gst_fftflow_info_piece_of(const GstFftflowInfo *info, guint64 samples)
{
    guint64 frames = 1;

    while (info->step > 0 && frames * info->step < samples)
        frames *= 2;
    return frames < GST_FFTFLOW_PIECE_BYTES / fftflow_stream_frame_size(&info->stream) ? frames : 0;
}

guint64 gst_fftflow_info_short_piece(const GstFftflowInfo *info)
{
    /* A slow sensor's file would otherwise be read a frame at a time. */
    const guint64 least_samples = 32768;

    return gst_fftflow_info_piece_of(
        info, MAX(gst_fftflow_info_to_samples(info, GST_SECOND), least_samples));
}
