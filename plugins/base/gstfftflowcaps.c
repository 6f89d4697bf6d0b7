/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowcaps.h"

#include "base/gstfftflowspeakers.h"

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

static GstAudioFormat read_format(const GstStructure *fields, const gchar *field)
{
    const gchar *name = gst_structure_get_string(fields, field);
    const GstAudioFormat format =
        name ? gst_audio_format_from_string(name) : GST_AUDIO_FORMAT_UNKNOWN;

    return gst_fftflow_library_format(format) ? format : GST_AUDIO_FORMAT_UNKNOWN;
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

static gboolean read_averaging(const GstStructure *fields, fftflow_stream *stream, GError **error)
{
    const gchar *scaling = gst_structure_get_string(fields, "scaling");
    gint average = 0;

    if (!gst_structure_has_field(fields, "average"))
        return TRUE;
    if (!gst_structure_get_int(fields, "average", &average) || average < 0)
        return refuse_field("average", error);
    if (gst_structure_has_field(fields, "reference") &&
        !read_count(fields, "reference", &stream->reference, error))
        return FALSE;
    stream->centred = read_flag(fields, "centred");
    stream->average = average ? (uint64_t)average : FFTFLOW_UNKNOWN;
    while (!scaling || g_strcmp0(scaling, fftflow_scaling_name(stream->scaling)) != 0)
        if (!fftflow_scaling_name(++stream->scaling))
            return refuse_field("scaling", error);
    return TRUE;
}

static gboolean read_spectrum(const GstStructure *fields, fftflow_stream *stream, GError **error)
{
    const gchar *values = gst_structure_get_string(fields, "values");
    const gchar *window = gst_structure_get_string(fields, "window");

    stream->kind = FFTFLOW_SPECTRUM;
    stream->mel = read_flag(fields, "mel");
    stream->unpadded = read_flag(fields, "unpadded");
    if (!read_count(fields, "fft-size", &stream->fft_size, error) ||
        !read_count(fields, "hop", &stream->hop, error) ||
        !read_count(fields, "bins", &stream->bins, error) || !read_averaging(fields, stream, error))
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

/* In gst-launch a whole number of Hz is an int. */
static gdouble read_centre_frequency(const GstStructure *fields)
{
    gdouble hertz = 0;
    gint whole = 0;

    if (gst_structure_get_int(fields, "centre-frequency", &whole))
        return whole;
    gst_structure_get_double(fields, "centre-frequency", &hertz);
    return hertz;
}

gboolean gst_fftflow_info_from_caps(GstFftflowInfo *info, const GstCaps *caps, gboolean iq,
                                    GError **error)
{
    const GstStructure *fields = gst_caps_get_structure(caps, 0);
    fftflow_stream *stream = &info->stream;

    *info = (GstFftflowInfo){
        .stream.iq = read_flag(fields, "iq"),
        .stream.centre_frequency = read_centre_frequency(fields),
        .stream.is_detuned = read_flag(fields, "detuned"),
        .source_format = read_format(fields, "source-format"),
        .is_planar = !g_strcmp0(gst_structure_get_string(fields, "layout"), "non-interleaved"),
    };
    info->has_channel_mask =
        gst_structure_get(fields, "channel-mask", GST_TYPE_BITMASK, &info->channel_mask, NULL);
    gst_fftflow_info_set_format(info, read_format(fields, "format"));
    if (!stream->format)
        return refuse_field("format", error);
    if (!read_rate(fields, info, error) ||
        !read_count(fields, "channels", &stream->channels, error))
        return FALSE;

    const gboolean ok = gst_structure_has_name(fields, GST_FFTFLOW_SPECTRUM_TYPE)
                            ? read_spectrum(fields, stream, error)
                            : !(iq || stream->iq) || pair_channels(stream, error);
    if (!stream->iq)
        stream->channel_mask =
            gst_fftflow_speakers_stream_mask(info->channel_mask, stream->channels);
    return ok && gst_fftflow_info_find_time_base(info, error);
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
    if (stream->centred)
        gst_structure_set(fields, "centred", G_TYPE_BOOLEAN, TRUE, NULL);
    if (stream->unpadded)
        gst_structure_set(fields, "unpadded", G_TYPE_BOOLEAN, TRUE, NULL);
    if (stream->reference)
        gst_structure_set(fields, "reference", G_TYPE_INT, (gint)stream->reference, NULL);
    if (stream->average)
        gst_structure_set(fields, "average", G_TYPE_INT,
                          stream->average == FFTFLOW_UNKNOWN ? 0
                                                             : (gint)MIN(stream->average, G_MAXINT),
                          "scaling", G_TYPE_STRING, fftflow_scaling_name(stream->scaling), NULL);
    if (stream->window == FFTFLOW_WINDOW_KAISER)
        gst_structure_set(fields, "kaiser-beta", G_TYPE_DOUBLE, stream->kaiser_beta, NULL);
    if (stream->window == FFTFLOW_WINDOW_CUSTOM)
        write_custom_window(fields, fftflow_array_get_info(stream->custom_window));
    return fields;
}

static GstStructure *write_signal(const GstFftflowInfo *info)
{
    GstStructure *fields = gst_structure_new(
        "audio/x-raw", "layout", G_TYPE_STRING, info->is_planar ? "non-interleaved" : "interleaved",
        "channels", G_TYPE_INT, gst_fftflow_caps_channels(&info->stream), NULL);

    if (info->source_format)
        gst_structure_set(fields, "source-format", G_TYPE_STRING,
                          gst_audio_format_to_string(info->source_format), NULL);
    return fields;
}

GstCaps *gst_fftflow_info_to_caps(const GstFftflowInfo *info)
{
    const fftflow_stream *stream = &info->stream;
    GstStructure *fields =
        stream->kind == FFTFLOW_SPECTRUM ? write_spectrum(stream) : write_signal(info);

    gst_structure_set(fields, "format", G_TYPE_STRING, gst_audio_format_to_string(info->format),
                      "rate", G_TYPE_INT, round_rate(info->rate_n, info->rate_d), NULL);
    if (info->rate_d != 1)
        gst_structure_set(fields, "exact-rate", GST_TYPE_FRACTION, info->rate_n, info->rate_d,
                          NULL);
    if (stream->iq)
        gst_structure_set(fields, "iq", G_TYPE_BOOLEAN, TRUE, NULL);
    if (stream->centre_frequency != 0)
        gst_structure_set(fields, "centre-frequency", G_TYPE_DOUBLE, stream->centre_frequency,
                          NULL);
    if (stream->is_detuned)
        gst_structure_set(fields, "detuned", G_TYPE_BOOLEAN, TRUE, NULL);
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
