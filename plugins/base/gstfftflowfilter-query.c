/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Answers to queries. */
#include "base/gstfftflowfilter-private.h"
#include "base/gstfftflowmemory.h"

/* An element that has the same kind of stream on both sides does not change the kind. */
static GstCaps *copy_same_kind(GstCaps *own, const GstStructure *other)
{
    for (guint i = 0; i < gst_caps_get_size(own); i++)
        if (gst_structure_has_name(gst_caps_get_structure(own, i), gst_structure_get_name(other)))
            return gst_caps_copy_nth(own, i);
    return gst_caps_copy(own);
}

static void append_narrowed(GstCaps *result, GstCaps *own, const GstStructure *other,
                            const gchar *const *fields)
{
    g_autoptr(GstCaps) wish = copy_same_kind(own, other);

    for (; *fields; fields++)
        if (gst_structure_has_field(other, *fields))
            gst_caps_set_value(wish, *fields, gst_structure_get_value(other, *fields));
    gst_caps_append(result, gst_caps_intersect_full(wish, own, GST_CAPS_INTERSECT_FIRST));
}

/* Only the rate must be the same on both sides, but to keep the format and channels is best. */
static GstCaps *caps_for_other_side(GstCaps *own, const GstCaps *other)
{
    static const gchar *const best[] = {"rate", "channels", "channel-mask", "format", NULL};
    static const gchar *const needed[] = {"rate", NULL};
    GstCaps *all = gst_caps_new_empty();

    for (guint i = 0; i < gst_caps_get_size(other); i++)
        append_narrowed(all, own, gst_caps_get_structure(other, i), best);
    for (guint i = 0; i < gst_caps_get_size(other); i++)
        append_narrowed(all, own, gst_caps_get_structure(other, i), needed);
    return gst_caps_merge(gst_caps_new_empty(), all);
}

static gboolean answer_caps(GstPad *pad, GstPad *other_pad, GstQuery *query)
{
    g_autoptr(GstCaps) own = gst_pad_get_pad_template_caps(pad);
    g_autoptr(GstCaps) possible = gst_pad_get_pad_template_caps(other_pad);
    g_autoptr(GstCaps) other = gst_pad_peer_query_caps(other_pad, possible);
    g_autoptr(GstCaps) caps = caps_for_other_side(own, other);
    GstCaps *filter = NULL;

    gst_query_parse_caps(query, &filter);
    if (filter)
        gst_caps_take(&caps, gst_caps_intersect_full(filter, caps, GST_CAPS_INTERSECT_FIRST));
    gst_query_set_caps_result(query, caps);
    return TRUE;
}

/* Offers an allocator and no pool: given a pool, audio elements would ignore the size they need. */
static void offer_allocator(GstFftflowFilter *self, GstQuery *query, const fftflow_stream *stream)
{
    if (!gst_fftflow_allocator_suits(self->input_allocator, stream)) {
        gst_clear_object(&self->input_allocator);
        self->input_allocator =
            gst_fftflow_allocator_new(gst_fftflow_device_get_handle(self->device), stream);
    }
    gst_query_add_allocation_param(query, self->input_allocator, NULL);
    gst_query_add_allocation_meta(query, gst_fftflow_on_device_api_get_type(), NULL);
}

static gboolean answer_allocation(GstFftflowFilter *self, GstQuery *query)
{
    GstCaps *caps = NULL;
    GstFftflowInfo info;

    /* An app may ask before its caps have come this way. */
    gst_query_parse_allocation(query, &caps, NULL);
    if (!caps || !gst_caps_is_fixed(caps) || !gst_fftflow_filter_read_caps(self, caps, &info, NULL))
        return FALSE;

    g_mutex_lock(&self->work_lock);
    /* A query can reach a pad that is not active. */
    const gboolean is_started = self->device != NULL;
    if (is_started)
        offer_allocator(self, query, &info.stream);
    g_mutex_unlock(&self->work_lock);
    gst_fftflow_info_clear(&info);
    return is_started;
}

static gboolean drain(GstFftflowFilter *self)
{
    g_mutex_lock(&self->work_lock);
    if (self->chain && !self->has_failed)
        gst_fftflow_filter_collect(self);
    g_mutex_unlock(&self->work_lock);
    return gst_fftflow_output_queue_wait_until_empty(&self->output_queue) == GST_FLOW_OK;
}

gboolean gst_fftflow_filter_sink_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    GstFftflowFilter *self = GST_FFTFLOW_FILTER(parent);

    switch (GST_QUERY_TYPE(query)) {
    case GST_QUERY_CAPS:
        return answer_caps(pad, self->srcpad, query);
    case GST_QUERY_ALLOCATION:
        return answer_allocation(self, query);
    case GST_QUERY_CONTEXT:
        return gst_fftflow_device_answer_query(GST_ELEMENT(self), query) ||
               gst_pad_query_default(pad, parent, query);
    default:
        return (!GST_QUERY_IS_SERIALIZED(query) || drain(self)) &&
               gst_pad_query_default(pad, parent, query);
    }
}

static gboolean answer_latency(GstFftflowFilter *self, GstQuery *query)
{
    gboolean is_live = FALSE;
    GstClockTime least = 0;
    GstClockTime most = 0;

    /* This asks behind every sink pad. */
    if (!gst_pad_query_default(self->srcpad, GST_OBJECT(self), query))
        return FALSE;
    gst_query_parse_latency(query, &is_live, &least, &most);

    GST_OBJECT_LOCK(self);
    const GstClockTime own = self->latency;
    GST_OBJECT_UNLOCK(self);
    gst_query_set_latency(query, is_live, least + own,
                          GST_CLOCK_TIME_IS_VALID(most) ? most + own : most);
    return TRUE;
}

/* Needs the object lock. */
static gint64 output_duration(GstFftflowFilter *self, GstFormat format, GstClockTime input)
{
    if (format == GST_FORMAT_TIME)
        return (gint64)(input + self->tail);
    if (!self->chain || self->output.stream.kind != FFTFLOW_SIGNAL)
        return -1;

    const guint64 frames = gst_fftflow_info_to_samples(&self->input, input + self->tail);
    if (format == GST_FORMAT_BYTES)
        return (gint64)(frames * fftflow_stream_frame_size(&self->output.stream));
    return format == GST_FORMAT_DEFAULT ? (gint64)frames : -1;
}

static gboolean answer_duration(GstFftflowFilter *self, GstQuery *query)
{
    GstFormat format = GST_FORMAT_UNDEFINED;
    gint64 duration = -1;

    gst_query_parse_duration(query, &format, NULL);
    if (!gst_pad_peer_query_duration(self->sinkpad, GST_FORMAT_TIME, &duration) || duration < 0)
        return FALSE;

    GST_OBJECT_LOCK(self);
    duration = output_duration(self, format, (GstClockTime)duration);
    GST_OBJECT_UNLOCK(self);
    gst_query_set_duration(query, format, duration);
    return duration >= 0;
}

gboolean gst_fftflow_filter_src_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    GstFftflowFilter *self = GST_FFTFLOW_FILTER(parent);

    switch (GST_QUERY_TYPE(query)) {
    case GST_QUERY_CAPS:
        return answer_caps(pad, self->sinkpad, query);
    case GST_QUERY_LATENCY:
        return answer_latency(self, query);
    case GST_QUERY_DURATION:
        return answer_duration(self, query);
    case GST_QUERY_CONTEXT:
        return gst_fftflow_device_answer_query(GST_ELEMENT(self), query) ||
               gst_pad_query_default(pad, parent, query);
    default:
        return gst_pad_query_default(pad, parent, query);
    }
}
