/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowinfo.h"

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

static const gchar *format_name(fftflow_format format)
{
    return gst_audio_format_to_string(gst_fftflow_audio_format(format));
}

static gboolean refuse_field(const gchar *field, GError **error)
{
    g_set_error(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT, "the caps have no valid '%s'",
                field);
    return FALSE;
}

static gboolean read_count(const GstStructure *fields, const gchar *name, uint64_t *count,
                           GError **error)
{
    gint value = 0;

    if (!gst_structure_get_int(fields, name, &value) || value < 1)
        return refuse_field(name, error);
    *count = (uint64_t)value;
    return TRUE;
}

static gboolean read_flag(const GstStructure *fields, const gchar *name)
{
    gboolean value = FALSE;
    return gst_structure_get_boolean(fields, name, &value) && value;
}

static gboolean read_format(const GstStructure *fields, fftflow_format *format, GError **error)
{
    const gchar *name = gst_structure_get_string(fields, "format");

    for (*format = FFTFLOW_U8; *format <= FFTFLOW_F64; (*format)++)
        if (g_strcmp0(name, format_name(*format)) == 0)
            return TRUE;
    return refuse_field("format", error);
}

static gint round_rate(gint rate_n, gint rate_d)
{
    return (gint)MAX(1, gst_util_uint64_scale_int_round(1, rate_n, rate_d));
}

static gboolean read_rate(const GstStructure *fields, GstFftflowInfo *info, GError **error)
{
    uint64_t rate = 0;

    if (!read_count(fields, "rate", &rate, error))
        return FALSE;
    /* A resampler changes `rate` and passes on an `exact-rate` that no longer holds. */
    if (!gst_structure_get_fraction(fields, "exact-rate", &info->rate_n, &info->rate_d) ||
        info->rate_n < 1 || round_rate(info->rate_n, info->rate_d) != (gint)rate) {
        info->rate_n = (gint)rate;
        info->rate_d = 1;
    }
    info->stream.rate = (double)info->rate_n / info->rate_d;
    return TRUE;
}

static gboolean read_custom_window(const GstStructure *fields, fftflow_stream *stream,
                                   GError **error)
{
    g_autoptr(GstBuffer) buffer = NULL;
    GstMapInfo map;

    if (!gst_structure_get(fields, "custom-window", GST_TYPE_BUFFER, &buffer, NULL) ||
        !gst_buffer_map(buffer, &map, GST_MAP_READ))
        return refuse_field("custom-window", error);

    const fftflow_array_info window = {.data = map.data,
                                       .format = FFTFLOW_F64,
                                       .shape = {map.size / sizeof(double)},
                                       .name = "custom-window"};
    const fftflow_status status = fftflow_array_new(&window, &stream->custom_window);
    gst_buffer_unmap(buffer, &map);
    return status == FFTFLOW_OK || refuse_field("custom-window", error);
}

static gboolean read_spectrum(const GstStructure *fields, fftflow_stream *stream, GError **error)
{
    const gchar *values = gst_structure_get_string(fields, "values");
    const gchar *window = gst_structure_get_string(fields, "window");

    stream->kind = FFTFLOW_SPECTRUM;
    stream->mel = read_flag(fields, "mel");
    if (!read_count(fields, "fft-size", &stream->fft_size, error) ||
        !read_count(fields, "hop", &stream->hop, error) ||
        !read_count(fields, "bins", &stream->bins, error))
        return FALSE;

    while (!values || g_strcmp0(values, fftflow_values_name(stream->values)) != 0)
        if (!fftflow_values_name(++stream->values))
            return refuse_field("values", error);
    while (!window || g_strcmp0(window, fftflow_window_name(stream->window)) != 0)
        if (!fftflow_window_name(++stream->window))
            return refuse_field("window", error);

    if (stream->window == FFTFLOW_WINDOW_KAISER &&
        !gst_structure_get_double(fields, "kaiser-beta", &stream->kaiser_beta))
        return refuse_field("kaiser-beta", error);
    return stream->window != FFTFLOW_WINDOW_CUSTOM || read_custom_window(fields, stream, error);
}

static gboolean pair_channels(fftflow_stream *stream, GError **error)
{
    if (stream->channels % 2 != 0) {
        g_set_error(error, GST_STREAM_ERROR, GST_STREAM_ERROR_FORMAT,
                    "iq needs channels in pairs, but there are %u", (guint)stream->channels);
        return FALSE;
    }
    stream->iq = true;
    stream->channels /= 2;
    return TRUE;
}

gboolean gst_fftflow_info_from_caps(GstFftflowInfo *info, const GstCaps *caps, gboolean iq,
                                    GError **error)
{
    const GstStructure *fields = gst_caps_get_structure(caps, 0);
    fftflow_stream *stream = &info->stream;

    *info = (GstFftflowInfo){.stream.iq = read_flag(fields, "iq")};
    info->has_channel_mask =
        gst_structure_get(fields, "channel-mask", GST_TYPE_BITMASK, &info->channel_mask, NULL);
    if (!read_format(fields, &stream->format, error) || !read_rate(fields, info, error) ||
        !read_count(fields, "channels", &stream->channels, error))
        return FALSE;
    if (gst_structure_has_name(fields, GST_FFTFLOW_SPECTRUM_TYPE))
        return read_spectrum(fields, stream, error);
    return !(iq || stream->iq) || pair_channels(stream, error);
}

void gst_fftflow_info_from_stream(GstFftflowInfo *info, const fftflow_stream *stream, gint rate_n,
                                  gint rate_d)
{
    *info = (GstFftflowInfo){.stream = *stream, .rate_n = rate_n, .rate_d = rate_d};
    if (stream->custom_window)
        fftflow_array_ref(stream->custom_window);
}

void gst_fftflow_info_clear(GstFftflowInfo *info)
{
    fftflow_array_unref(info->stream.custom_window);
    *info = (GstFftflowInfo){0};
}

static void write_custom_window(GstStructure *fields, const fftflow_array_info *window)
{
    double *values = g_new(double, window->shape[0]);

    for (guint64 i = 0; i < window->shape[0]; i++)
        values[i] = window->format == FFTFLOW_F32 ? ((const float *)window->data)[i]
                                                  : ((const double *)window->data)[i];

    g_autoptr(GstBuffer) buffer = gst_buffer_new_wrapped(values, window->shape[0] * sizeof *values);
    gst_structure_set(fields, "custom-window", GST_TYPE_BUFFER, buffer, NULL);
}

static GstStructure *write_spectrum(const fftflow_stream *stream)
{
    /* clang-format off */
    GstStructure *fields = gst_structure_new(GST_FFTFLOW_SPECTRUM_TYPE,
        "channels", G_TYPE_INT, (gint)stream->channels,
        "bins", G_TYPE_INT, (gint)stream->bins,
        "values", G_TYPE_STRING, fftflow_values_name(stream->values),
        "fft-size", G_TYPE_INT, (gint)stream->fft_size,
        "hop", G_TYPE_INT, (gint)stream->hop,
        "window", G_TYPE_STRING, fftflow_window_name(stream->window), NULL);
    /* clang-format on */

    if (stream->mel)
        gst_structure_set(fields, "mel", G_TYPE_BOOLEAN, TRUE, NULL);
    if (stream->window == FFTFLOW_WINDOW_KAISER)
        gst_structure_set(fields, "kaiser-beta", G_TYPE_DOUBLE, stream->kaiser_beta, NULL);
    if (stream->window == FFTFLOW_WINDOW_CUSTOM)
        write_custom_window(fields, fftflow_array_get_info(stream->custom_window));
    return fields;
}

static GstStructure *write_signal(const fftflow_stream *stream)
{
    return gst_structure_new("audio/x-raw", "layout", G_TYPE_STRING, "interleaved", "channels",
                             G_TYPE_INT, (gint)stream->channels * (stream->iq ? 2 : 1), NULL);
}

GstCaps *gst_fftflow_info_to_caps(const GstFftflowInfo *info)
{
    const fftflow_stream *stream = &info->stream;
    GstStructure *fields =
        stream->kind == FFTFLOW_SPECTRUM ? write_spectrum(stream) : write_signal(stream);

    gst_structure_set(fields, "format", G_TYPE_STRING, format_name(stream->format), "rate",
                      G_TYPE_INT, round_rate(info->rate_n, info->rate_d), NULL);
    if (info->rate_d != 1)
        gst_structure_set(fields, "exact-rate", GST_TYPE_FRACTION, info->rate_n, info->rate_d,
                          NULL);
    if (stream->iq)
        gst_structure_set(fields, "iq", G_TYPE_BOOLEAN, TRUE, NULL);
    if (info->has_channel_mask)
        gst_structure_set(fields, "channel-mask", GST_TYPE_BITMASK, info->channel_mask, NULL);
    return gst_caps_new_full(fields, NULL);
}

void gst_fftflow_caps_complete_mask(GstCaps *caps)
{
    GstStructure *fields = gst_caps_get_structure(caps, 0);
    gint channels = 0;

    if (!gst_structure_has_name(fields, "audio/x-raw") ||
        gst_structure_has_field(fields, "channel-mask") ||
        !gst_structure_get_int(fields, "channels", &channels) || channels == 1)
        return;

    /* Without a mask, wavenc writes a corrupt header for more than two channels. */
    const guint64 mask = channels == 2 ? gst_audio_channel_get_fallback_mask(2) : 0;
    gst_structure_set(fields, "channel-mask", GST_TYPE_BITMASK, mask, NULL);
}

gboolean gst_fftflow_info_is_sound(const GstFftflowInfo *info)
{
    return info->stream.kind == FFTFLOW_SIGNAL && !info->stream.iq;
}

guint64 gst_fftflow_info_step(const GstFftflowInfo *info)
{
    return info->stream.kind == FFTFLOW_SPECTRUM ? info->stream.hop : 1;
}

GstClockTime gst_fftflow_info_to_time(const GstFftflowInfo *info, guint64 samples)
{
    return gst_util_uint64_scale_round(samples, GST_SECOND * info->rate_d, info->rate_n);
}

guint64 gst_fftflow_info_to_samples(const GstFftflowInfo *info, GstClockTime time)
{
    return gst_util_uint64_scale_round(time, info->rate_n, GST_SECOND * info->rate_d);
}

guint64 gst_fftflow_info_short_piece(const GstFftflowInfo *info)
{
    /* A slow sensor's file would otherwise be read a frame at a time. */
    const guint64 least_samples = 32768;
    const guint64 samples = MAX(gst_fftflow_info_to_samples(info, GST_SECOND), least_samples);
    guint64 frames = 1;

    while (frames * gst_fftflow_info_step(info) < samples)
        frames *= 2;
    return frames < GST_FFTFLOW_PIECE_BYTES / fftflow_stream_frame_size(&info->stream) ? frames : 0;
}
