/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowqueries.h"

static gboolean counts_output(GstFormat format)
{
    return format == GST_FORMAT_BYTES || format == GST_FORMAT_DEFAULT;
}

/* This asks behind every sink pad. */
static gboolean ask_upstream(const GstFftflowTiming *timing, GstQuery *query)
{
    return gst_pad_query_default(timing->srcpad, GST_OBJECT_PARENT(timing->srcpad), query);
}

static gboolean answer_latency(const GstFftflowTiming *timing, GstQuery *query)
{
    gboolean is_live = FALSE;
    GstClockTime least = 0;
    GstClockTime most = 0;

    if (!ask_upstream(timing, query))
        return FALSE;
    gst_query_parse_latency(query, &is_live, &least, &most);
    gst_query_set_latency(query, is_live, least + timing->latency,
                          GST_CLOCK_TIME_IS_VALID(most) ? most + timing->latency : most);
    return TRUE;
}

/* A signal has a frame for each moment before its end, so this rounds up where the rate changes. */
static gboolean count_output(const GstFftflowTiming *timing, GstClockTime input_time,
                             GstFormat format, gint64 *length)
{
    const GstFftflowInfo *input = &timing->input;
    const GstFftflowInfo *output = &timing->output;

    if (input->step == 0 || output->stream.kind != FFTFLOW_SIGNAL)
        return FALSE;

    const guint64 frames = gst_util_uint64_scale_ceil(
        gst_fftflow_info_to_samples(input, input_time), (guint64)output->rate_n * input->rate_d,
        (guint64)output->rate_d * input->rate_n);
    return gst_fftflow_info_convert(output, GST_FORMAT_DEFAULT, (gint64)frames, format, length);
}

static gboolean answer_duration(const GstFftflowTiming *timing, GstQuery *query)
{
    GstFormat format = GST_FORMAT_UNDEFINED;
    gint64 duration = -1;

    gst_query_parse_duration(query, &format, NULL);
    if (!gst_pad_peer_query_duration(timing->sinkpad, GST_FORMAT_TIME, &duration) || duration < 0)
        return FALSE;
    duration += (gint64)timing->tail;
    if (format != GST_FORMAT_TIME &&
        !count_output(timing, (GstClockTime)duration, format, &duration))
        return FALSE;
    gst_query_set_duration(query, format, duration);
    return TRUE;
}

static gboolean answer_position(const GstFftflowTiming *timing, GstQuery *query)
{
    GstFormat format = GST_FORMAT_UNDEFINED;
    gint64 position = -1;

    gst_query_parse_position(query, &format, NULL);
    if (!counts_output(format))
        return ask_upstream(timing, query);
    if (!gst_pad_peer_query_position(timing->sinkpad, GST_FORMAT_TIME, &position) ||
        !gst_fftflow_info_convert(&timing->output, GST_FORMAT_TIME, position, format, &position))
        return FALSE;
    gst_query_set_position(query, format, position);
    return TRUE;
}

static gboolean answer_seeking(const GstFftflowTiming *timing, GstQuery *query)
{
    g_autoptr(GstQuery) in_time = gst_query_new_seeking(GST_FORMAT_TIME);
    GstFormat format = GST_FORMAT_UNDEFINED;
    gboolean is_seekable = FALSE;
    gint64 start = -1;
    gint64 end = -1;

    gst_query_parse_seeking(query, &format, NULL, NULL, NULL);
    if (counts_output(format) && gst_pad_peer_query(timing->sinkpad, in_time))
        gst_query_parse_seeking(in_time, NULL, &is_seekable, &start, &end);
    if (!is_seekable ||
        !gst_fftflow_info_convert(&timing->output, GST_FORMAT_TIME, start, format, &start) ||
        !gst_fftflow_info_convert(&timing->output, GST_FORMAT_TIME, end, format, &end))
        return ask_upstream(timing, query);
    gst_query_set_seeking(query, format, TRUE, start, end);
    return TRUE;
}

gboolean gst_fftflow_queries_answer(const GstFftflowTiming *timing, GstQuery *query)
{
    switch (GST_QUERY_TYPE(query)) {
    case GST_QUERY_LATENCY:
        return answer_latency(timing, query);
    case GST_QUERY_DURATION:
        return answer_duration(timing, query);
    case GST_QUERY_POSITION:
        return answer_position(timing, query);
    case GST_QUERY_SEEKING:
        return answer_seeking(timing, query);
    case GST_QUERY_CONVERT:
        return gst_fftflow_info_answer_convert(&timing->output, query);
    default:
        return ask_upstream(timing, query);
    }
}

static gboolean convert_bound(const GstFftflowTiming *timing, GstFormat from, GstFormat to,
                              gint64 *value)
{
    return gst_fftflow_info_convert(&timing->output, from, *value, GST_FORMAT_TIME, value) &&
           gst_fftflow_info_convert(&timing->input, GST_FORMAT_TIME, *value, to, value);
}

GstEvent *gst_fftflow_queries_convert_seek(const GstFftflowTiming *timing, GstEvent *seek,
                                           GstFormat format)
{
    GstSeekType start_type = GST_SEEK_TYPE_NONE;
    GstSeekType stop_type = GST_SEEK_TYPE_NONE;
    GstFormat given = GST_FORMAT_UNDEFINED;
    GstSeekFlags flags = 0;
    gdouble rate = 1;
    gint64 start = -1;
    gint64 stop = -1;

    gst_event_parse_seek(seek, &rate, &given, &flags, &start_type, &start, &stop_type, &stop);
    if (!counts_output(given) || !convert_bound(timing, given, format, &start) ||
        !convert_bound(timing, given, format, &stop))
        return NULL;

    GstEvent *converted =
        gst_event_new_seek(rate, format, flags, start_type, start, stop_type, stop);
    if (converted)
        gst_event_set_seqnum(converted, gst_event_get_seqnum(seek));
    return converted;
}
