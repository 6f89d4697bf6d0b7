/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/gstfftflowrenderer.h"

#include <canvas.h>

#include "base/gstfftflowcaps.h"
#include "base/gstfftflowclass.h"
#include "base/gstfftflowmemory.h"
#include "base/gstfftflowmessages.h"

#define DEFAULT_WIDTH 640
#define DEFAULT_HEIGHT 360
#define DEFAULT_FRAME_RATE 30

#define LEVEL_CAPS                                                                                 \
    GST_FFTFLOW_SPECTRUM_TYPE ", format = (string) " GST_AUDIO_NE(F32) ", values = (string) db"

#define FIELD(name) offsetof(GstFftflowRenderer, name)

/* A picture shows the spectra up to its own end. */
struct _GstFftflowRenderer {
    GstElement parent;
    GstPad *sinkpad;
    GstPad *srcpad;

    /* Under the object lock. */
    gdouble top;
    gdouble range;
    axis_kind axis;
    GstClockTime latency;

    /* The streaming thread's. */
    GstFftflowInfo input;
    struct canvas *canvas; /* NULL until there are video caps */
    gint width;
    gint height;
    gint rate_n; /* of the pictures */
    gint rate_d;
    GstClockTime start; /* of the first picture counted, or none */
    guint64 pictures;
    gboolean has_unshown; /* columns */
    gboolean is_reverse;
};

G_DEFINE_TYPE(GstFftflowRenderer, gst_fftflow_renderer, GST_TYPE_ELEMENT)

/* Of the picture that is this many after the last one pushed; 0 is the next. */
static GstClockTime time_of(const GstFftflowRenderer *self, guint ahead)
{
    return self->start +
           gst_util_uint64_scale(self->pictures + ahead, GST_SECOND * self->rate_d, self->rate_n);
}

static void count_from(GstFftflowRenderer *self, GstClockTime start)
{
    self->start = start;
    self->pictures = 0;
}

static void set_frame_rate(GstFftflowRenderer *self, const GstStructure *fields)
{
    if (GST_CLOCK_TIME_IS_VALID(self->start))
        count_from(self, time_of(self, 0));
    gst_structure_get_fraction(fields, "framerate", &self->rate_n, &self->rate_d);

    const GstClockTime latency = gst_util_uint64_scale_int(GST_SECOND, self->rate_d, self->rate_n);
    GST_OBJECT_LOCK(self);
    const gboolean is_new = latency != self->latency;
    self->latency = latency;
    GST_OBJECT_UNLOCK(self);
    if (is_new)
        gst_element_post_message(GST_ELEMENT(self), gst_message_new_latency(GST_OBJECT(self)));
}

static gboolean resize(GstFftflowRenderer *self, gint width, gint height)
{
    if (self->canvas && width == self->width && height == self->height)
        return TRUE;
    canvas_free(self->canvas);
    self->canvas = canvas_new((unsigned)width, (unsigned)height);
    self->width = width;
    self->height = height;
    return self->canvas != NULL;
}

static gboolean negotiate(GstFftflowRenderer *self)
{
    g_autoptr(GstCaps) own = gst_pad_get_pad_template_caps(self->srcpad);
    g_autoptr(GstCaps) caps = gst_pad_peer_query_caps(self->srcpad, own);
    gint width = 0;
    gint height = 0;

    if (gst_caps_is_empty(caps))
        return FALSE;
    caps = gst_caps_make_writable(gst_caps_truncate(caps));

    GstStructure *fields = gst_caps_get_structure(caps, 0);
    gst_structure_fixate_field_nearest_int(fields, "width", DEFAULT_WIDTH);
    gst_structure_fixate_field_nearest_int(fields, "height", DEFAULT_HEIGHT);
    gst_structure_fixate_field_nearest_fraction(fields, "framerate", DEFAULT_FRAME_RATE, 1);
    if (gst_structure_has_field(fields, "pixel-aspect-ratio"))
        gst_structure_fixate_field_nearest_fraction(fields, "pixel-aspect-ratio", 1, 1);
    gst_structure_fixate(fields);
    gst_structure_get(fields, "width", G_TYPE_INT, &width, "height", G_TYPE_INT, &height, NULL);
    if (!resize(self, width, height))
        return FALSE;
    set_frame_rate(self, fields);
    return gst_pad_push_event(self->srcpad, gst_event_new_caps(caps));
}

static GstFlowReturn push_picture(GstFftflowRenderer *self)
{
    const gsize size = sizeof(guint32) * self->width * self->height;
    guint32 *pixels = g_malloc(size);
    GstBuffer *picture = gst_buffer_new_wrapped(pixels, size);

    canvas_copy(self->canvas, pixels);
    GST_BUFFER_PTS(picture) = time_of(self, 0);
    GST_BUFFER_DURATION(picture) = time_of(self, 1) - time_of(self, 0);
    if (self->pictures++ == 0)
        GST_BUFFER_FLAG_SET(picture, GST_BUFFER_FLAG_DISCONT);
    self->has_unshown = FALSE;
    return gst_pad_push(self->srcpad, picture);
}

static GstFlowReturn push_last_picture(GstFftflowRenderer *self)
{
    return self->has_unshown && self->canvas ? push_picture(self) : GST_FLOW_OK;
}

/* The pictures stay evenly spaced, unless the spectra jump past the next one. */
static GstFlowReturn follow_jump(GstFftflowRenderer *self, GstClockTime time)
{
    if (GST_CLOCK_TIME_IS_VALID(self->start) && !self->is_reverse && time < time_of(self, 1))
        return GST_FLOW_OK;

    const GstFlowReturn flow = push_last_picture(self);
    count_from(self, time);
    return flow;
}

static GstFlowReturn paint(GstFftflowRenderer *self, const GstMapInfo *map, GstClockTime start)
{
    const fftflow_stream *stream = &self->input.stream;
    const gsize frame_size = fftflow_stream_frame_size(stream);
    GstFlowReturn flow = GST_FLOW_OK;

    GST_OBJECT_LOCK(self);
    const gdouble top = self->top;
    const gdouble range = self->range;
    canvas_lay_out(self->canvas, stream, self->axis);
    GST_OBJECT_UNLOCK(self);

    for (gsize i = 0; i < map->size / frame_size && flow == GST_FLOW_OK; i++) {
        const GstClockTime next =
            start + gst_fftflow_info_to_time(&self->input, (i + 1) * stream->hop);

        canvas_add(self->canvas, stream, (gconstpointer)(map->data + i * frame_size), top, range);
        self->has_unshown = TRUE;
        while (flow == GST_FLOW_OK && time_of(self, 1) <= next)
            flow = push_picture(self);
    }
    return flow;
}

static GstFlowReturn take_buffer(GstFftflowRenderer *self, GstBuffer *buffer)
{
    GstFlowReturn flow = GST_FLOW_OK;
    g_autoptr(GError) error = NULL;
    GstMapInfo map;

    if (gst_pad_check_reconfigure(self->srcpad) && !negotiate(self)) {
        gst_pad_mark_reconfigure(self->srcpad);
        return GST_PAD_IS_FLUSHING(self->srcpad) ? GST_FLOW_FLUSHING : GST_FLOW_NOT_NEGOTIATED;
    }
    if (!self->canvas)
        return GST_FLOW_NOT_NEGOTIATED;
    if (GST_BUFFER_IS_DISCONT(buffer) || self->is_reverse || !GST_CLOCK_TIME_IS_VALID(self->start))
        flow = follow_jump(self, GST_BUFFER_PTS(buffer));
    if (flow != GST_FLOW_OK)
        return flow;

    if (!gst_fftflow_buffer_map_readable(buffer, &map, &error)) {
        gst_fftflow_post_error(self, error);
        return GST_FLOW_ERROR;
    }
    flow = paint(self, &map, GST_BUFFER_PTS(buffer));
    gst_buffer_unmap(buffer, &map);
    return flow;
}

static GstFlowReturn chain(G_GNUC_UNUSED GstPad *pad, GstObject *parent, GstBuffer *buffer)
{
    const GstFlowReturn flow = take_buffer(GST_FFTFLOW_RENDERER(parent), buffer);

    gst_buffer_unref(buffer);
    return flow;
}

/* If no video caps are found, the next buffer tries again and reports it. */
static gboolean take_caps(GstFftflowRenderer *self, GstEvent *event)
{
    GstCaps *caps = NULL;

    gst_event_parse_caps(event, &caps);
    gst_fftflow_info_clear(&self->input);

    const gboolean is_valid = gst_fftflow_info_from_caps(&self->input, caps, FALSE, NULL);
    gst_event_unref(event);
    if (!negotiate(self))
        gst_pad_mark_reconfigure(self->srcpad);
    return is_valid;
}

static gboolean sink_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    GstFftflowRenderer *self = GST_FFTFLOW_RENDERER(parent);
    const GstSegment *segment = NULL;

    switch (GST_EVENT_TYPE(event)) {
    case GST_EVENT_CAPS:
        return take_caps(self, event);
    case GST_EVENT_FLUSH_STOP:
        if (self->canvas)
            canvas_blank(self->canvas);
        self->has_unshown = FALSE;
        count_from(self, GST_CLOCK_TIME_NONE);
        break;
    case GST_EVENT_SEGMENT:
        push_last_picture(self);
        gst_event_parse_segment(event, &segment);
        self->is_reverse = segment->rate < 0;
        count_from(self, GST_CLOCK_TIME_NONE);
        break;
    case GST_EVENT_GAP:
    case GST_EVENT_EOS:
        push_last_picture(self);
        break;
    default:
        break;
    }
    return gst_pad_event_default(pad, parent, event);
}

static gboolean src_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    GstFftflowRenderer *self = GST_FFTFLOW_RENDERER(parent);
    gboolean is_live = FALSE;
    GstClockTime least = 0;
    GstClockTime most = 0;

    if (!gst_pad_query_default(pad, parent, query))
        return FALSE;
    if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY)
        return TRUE;

    GST_OBJECT_LOCK(self);
    const GstClockTime own = self->latency;
    GST_OBJECT_UNLOCK(self);
    gst_query_parse_latency(query, &is_live, &least, &most);
    gst_query_set_latency(query, is_live, least + own,
                          GST_CLOCK_TIME_IS_VALID(most) ? most + own : most);
    return TRUE;
}

static void forget_stream(GstFftflowRenderer *self)
{
    g_clear_pointer(&self->canvas, canvas_free);
    gst_fftflow_info_clear(&self->input);
    self->has_unshown = FALSE;
    count_from(self, GST_CLOCK_TIME_NONE);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition)
{
    const GstStateChangeReturn result =
        GST_ELEMENT_CLASS(gst_fftflow_renderer_parent_class)->change_state(element, transition);

    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY)
        forget_stream(GST_FFTFLOW_RENDERER(element));
    return result;
}

static GType axis_type(void)
{
    static const GEnumValue axes[] = {
        {AXIS_LINEAR, "Equal steps in Hz", "linear"},
        {AXIS_LOG, "Equal steps in octaves", "log"},
        {AXIS_MEL, "Equal steps in mels", "mel"},
        {0, NULL, NULL},
    };
    static gsize type;

    if (g_once_init_enter(&type))
        g_once_init_leave(&type, g_enum_register_static("GstFftflowAxis", axes));
    return type;
}

GParamSpec *gst_fftflow_top_spec_new(void)
{
    return g_param_spec_double("top", "Top",
                               "The dB of the brightest colour; a full-scale tone has 0", -1000,
                               1000, 0, GST_FFTFLOW_PARAM_PLAYING);
}

GParamSpec *gst_fftflow_range_spec_new(void)
{
    return g_param_spec_double("range", "Range", "How many dB the colours span", 1, 1000, 100,
                               GST_FFTFLOW_PARAM_PLAYING);
}

GParamSpec *gst_fftflow_axis_spec_new(void)
{
    return g_param_spec_enum("axis", "Axis", "The frequency axis", axis_type(), AXIS_LINEAR,
                             GST_FFTFLOW_PARAM_PLAYING);
}

static const GstFftflowDescription description = {
    .name = "Spectrogram renderer",
    .kind = "Visualization",
    .summary = "Makes video of spectra in dB",
    .sink_caps = LEVEL_CAPS,
    .src_caps = GST_FFTFLOW_VIDEO_CAPS,
};

static void gst_fftflow_renderer_class_init(GstFftflowRendererClass *klass)
{
    gst_fftflow_class_describe(klass, &description);
    gst_fftflow_class_add_field(klass, FIELD(top), gst_fftflow_top_spec_new());
    gst_fftflow_class_add_field(klass, FIELD(range), gst_fftflow_range_spec_new());
    gst_fftflow_class_add_field(klass, FIELD(axis), gst_fftflow_axis_spec_new());
    GST_ELEMENT_CLASS(klass)->change_state = change_state;
}

static void gst_fftflow_renderer_init(GstFftflowRenderer *self)
{
    GstElement *element = GST_ELEMENT(self);

    forget_stream(self);

    self->sinkpad =
        gst_pad_new_from_template(gst_element_get_pad_template(element, "sink"), "sink");
    gst_pad_set_chain_function(self->sinkpad, chain);
    gst_pad_set_event_function(self->sinkpad, sink_event);
    gst_element_add_pad(element, self->sinkpad);

    self->srcpad = gst_pad_new_from_template(gst_element_get_pad_template(element, "src"), "src");
    gst_pad_set_query_function(self->srcpad, src_query);
    gst_element_add_pad(element, self->srcpad);
}
