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

/* FFTFLOW_FORMAT_DEFAULT for one that the elements do not take. */
static fftflow_format library_format(GstAudioFormat format)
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
    info->stream.format = library_format(format);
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

static GstAudioFormat read_format(const GstStructure *fields, const gchar *field)
{
    const gchar *name = gst_structure_get_string(fields, field);
    const GstAudioFormat format =
        name ? gst_audio_format_from_string(name) : GST_AUDIO_FORMAT_UNKNOWN;

    return library_format(format) ? format : GST_AUDIO_FORMAT_UNKNOWN;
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

static gboolean read_time_base(GstFftflowInfo *info, GError **error)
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

gboolean gst_fftflow_info_from_caps(GstFftflowInfo *info, const GstCaps *caps, gboolean iq,
                                    GError **error)
{
    const GstStructure *fields = gst_caps_get_structure(caps, 0);
    fftflow_stream *stream = &info->stream;

    *info = (GstFftflowInfo){
        .stream.iq = read_flag(fields, "iq"),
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
    return ok && read_time_base(info, error);
}

gboolean gst_fftflow_info_from_stream(GstFftflowInfo *info, const fftflow_stream *stream,
                                      GError **error)
{
    *info = (GstFftflowInfo){.stream = *stream, .format = gst_fftflow_audio_format(stream->format)};
    if (stream->custom_window)
        fftflow_array_ref(stream->custom_window);
    return read_time_base(info, error);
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
    if (stream->centred)
        gst_structure_set(fields, "centred", G_TYPE_BOOLEAN, TRUE, NULL);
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
