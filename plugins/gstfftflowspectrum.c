/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Passes audio through, and posts the messages of GStreamer's spectrum element. */
#include <gst/base/gstbasetransform.h>

#include "gstfftflowdevice.h"
#include "gstfftflowelements.h"
#include "gstfftflowevents.h"
#include "gstfftflowmemory.h"
#include "gstfftflowmessages.h"
#include "gstfftflowmeter.h"

enum {
    PROP_BACKEND = 1,
    PROP_DEVICE,
    PROP_BANDS,
    PROP_INTERVAL,
    PROP_MULTI_CHANNEL,
    PROP_MESSAGE_PHASE,
    PROP_MESSAGE_MAGNITUDE,
    PROP_POST_MESSAGES,
    PROP_THRESHOLD,
    PROP_COUNT,
};

typedef struct {
    GstFftflowMeterSettings meter;
    gboolean wants_magnitude;
    gboolean posts_messages;
    gint threshold;
} Settings;

typedef struct {
    GstBaseTransform parent;
    GValue values[PROP_COUNT]; /* under the object lock */

    /* The streaming thread's. */
    Settings settings;
    GstFftflowDevice *device;
    GstFftflowInfo input;
    GstFftflowMeter *meter;
    GByteArray *partial_frame;
    GstClockTime interval_start;
} GstFftflowSpectrum;

typedef GstBaseTransformClass GstFftflowSpectrumClass;

G_DEFINE_TYPE(GstFftflowSpectrum, gst_fftflow_spectrum, GST_TYPE_BASE_TRANSFORM)

static void set_property(GObject *object, guint id, const GValue *value,
                         G_GNUC_UNUSED GParamSpec *spec)
{
    GST_OBJECT_LOCK(object);
    g_value_copy(value, &((GstFftflowSpectrum *)object)->values[id]);
    GST_OBJECT_UNLOCK(object);
}

static void get_property(GObject *object, guint id, GValue *value, G_GNUC_UNUSED GParamSpec *spec)
{
    GST_OBJECT_LOCK(object);
    g_value_copy(&((GstFftflowSpectrum *)object)->values[id], value);
    GST_OBJECT_UNLOCK(object);
}

/* Drops a meter that they outdate. */
static void read_settings(GstFftflowSpectrum *self)
{
    const GstFftflowMeterSettings old = self->settings.meter;
    GstFftflowMeterSettings *meter = &self->settings.meter;

    GST_OBJECT_LOCK(self);
    meter->bands = g_value_get_uint(&self->values[PROP_BANDS]);
    meter->interval = g_value_get_uint64(&self->values[PROP_INTERVAL]);
    meter->is_multi_channel = g_value_get_boolean(&self->values[PROP_MULTI_CHANNEL]);
    meter->wants_phase = g_value_get_boolean(&self->values[PROP_MESSAGE_PHASE]);
    self->settings.wants_magnitude = g_value_get_boolean(&self->values[PROP_MESSAGE_MAGNITUDE]);
    self->settings.posts_messages = g_value_get_boolean(&self->values[PROP_POST_MESSAGES]);
    self->settings.threshold = g_value_get_int(&self->values[PROP_THRESHOLD]);
    GST_OBJECT_UNLOCK(self);

    if (meter->bands != old.bands || meter->interval != old.interval ||
        meter->is_multi_channel != old.is_multi_channel || meter->wants_phase != old.wants_phase)
        g_clear_pointer(&self->meter, gst_fftflow_meter_free);
}

/* One channel's numbers are a list; those of each channel are an array in an array. */
static void add_field(GstStructure *fields, const gchar *name, const gdouble *numbers,
                      guint channels, const GstFftflowMeterSettings *settings)
{
    GValue all = G_VALUE_INIT;

    if (settings->is_multi_channel)
        gst_value_array_init(&all, channels);
    for (guint channel = 0; channel < channels; channel++) {
        GValue row = G_VALUE_INIT;

        (settings->is_multi_channel ? gst_value_array_init : gst_value_list_init)(&row,
                                                                                  settings->bands);
        for (guint band = 0; band < settings->bands; band++) {
            GValue number = G_VALUE_INIT;

            g_value_set_float(g_value_init(&number, G_TYPE_FLOAT), (gfloat)*numbers++);
            if (settings->is_multi_channel)
                gst_value_array_append_and_take_value(&row, &number);
            else
                gst_value_list_append_and_take_value(&row, &number);
        }
        if (settings->is_multi_channel)
            gst_value_array_append_and_take_value(&all, &row);
        else
            all = row;
    }
    gst_structure_take_value(fields, name, &all);
}

static void post_reading(GstFftflowSpectrum *self, const GstFftflowReading *reading)
{
    const GstFftflowMeterSettings *settings = &self->settings.meter;
    const GstClockTime start = self->interval_start;
    GstSegment segment = self->parent.segment;

    if (segment.format != GST_FORMAT_TIME)
        gst_segment_init(&segment, GST_FORMAT_TIME);

    const GstClockTime stream_time = gst_segment_to_stream_time(&segment, GST_FORMAT_TIME, start);
    /* clang-format off */
    GstStructure *fields = gst_structure_new("spectrum",
        "endtime", G_TYPE_UINT64, stream_time + settings->interval,
        "timestamp", G_TYPE_UINT64, start,
        "stream-time", G_TYPE_UINT64, stream_time,
        "running-time", G_TYPE_UINT64, gst_segment_to_running_time(&segment, GST_FORMAT_TIME, start),
        "duration", G_TYPE_UINT64, settings->interval, NULL);
    /* clang-format on */

    if (self->settings.wants_magnitude)
        add_field(fields, "magnitude", reading->levels, reading->channels, settings);
    if (reading->phases)
        add_field(fields, "phase", reading->phases, reading->channels, settings);
    gst_element_post_message(GST_ELEMENT(self), gst_message_new_element(GST_OBJECT(self), fields));
}

static gboolean end_interval(GstFftflowSpectrum *self, GError **error)
{
    GstFftflowReading reading;

    if (!gst_fftflow_meter_read(self->meter, &reading, error))
        return FALSE;
    if (self->settings.posts_messages)
        post_reading(self, &reading);
    if (GST_CLOCK_TIME_IS_VALID(self->interval_start))
        self->interval_start += gst_util_uint64_scale(
            reading.frames, GST_SECOND * self->input.rate_d, self->input.rate_n);
    return TRUE;
}

static gboolean measure_frames(GstFftflowSpectrum *self, const guint8 *data, guint64 frames,
                               GError **error)
{
    while (frames > 0) {
        const guint64 wanted = gst_fftflow_meter_frames_wanted(self->meter);
        const guint64 count = MIN(frames, wanted);

        if (!gst_fftflow_meter_add(self->meter, data, count, self->settings.threshold, error) ||
            (count == wanted && !end_interval(self, error)))
            return FALSE;
        data += count * fftflow_stream_frame_size(&self->input.stream);
        frames -= count;
    }
    return TRUE;
}

/* A byte stream, such as a file behind plain caps, may be cut anywhere. */
static gboolean measure_bytes(GstFftflowSpectrum *self, const guint8 *data, gsize size,
                              GError **error)
{
    const gsize frame_size = fftflow_stream_frame_size(&self->input.stream);
    GByteArray *held = self->partial_frame;

    if (held->len == 0 && size % frame_size == 0)
        return measure_frames(self, data, size / frame_size, error);

    g_byte_array_append(held, data, (guint)size);
    const gsize frames = held->len / frame_size;
    const gboolean ok = measure_frames(self, held->data, frames, error);
    g_byte_array_remove_range(held, 0, (guint)(frames * frame_size));
    return ok;
}

static gboolean prepare_meter(GstFftflowSpectrum *self, gboolean is_discont, GError **error)
{
    read_settings(self);
    if (is_discont)
        g_byte_array_set_size(self->partial_frame, 0);
    if (self->meter)
        return !is_discont || gst_fftflow_meter_restart(self->meter, error);

    self->meter = gst_fftflow_meter_new(&self->settings.meter, &self->input,
                                        gst_fftflow_device_get_handle(self->device), error);
    if (!self->meter)
        g_prefix_error(error, "cannot measure %u bands: ", self->settings.meter.bands);
    return self->meter != NULL;
}

static gboolean measure_buffer(GstFftflowSpectrum *self, GstBuffer *buffer, GError **error)
{
    GstMapInfo map;

    if (!prepare_meter(self, GST_BUFFER_IS_DISCONT(buffer), error))
        return FALSE;
    if (gst_fftflow_meter_is_between_intervals(self->meter))
        self->interval_start = GST_BUFFER_PTS(buffer);
    if (!gst_buffer_map(buffer, &map, GST_MAP_READ)) {
        g_propagate_error(error, gst_fftflow_memory_map_error(gst_buffer_peek_memory(buffer, 0)));
        return FALSE;
    }

    const gboolean ok = measure_bytes(self, map.data, map.size, error);
    gst_buffer_unmap(buffer, &map);
    return ok;
}

static GstFlowReturn transform_ip(GstBaseTransform *base, GstBuffer *buffer)
{
    GstFftflowSpectrum *self = (GstFftflowSpectrum *)base;
    g_autoptr(GError) error = NULL;

    if (self->input.rate_n == 0)
        return GST_FLOW_NOT_NEGOTIATED;
    if (measure_buffer(self, buffer, &error))
        return GST_FLOW_OK;
    gst_fftflow_post_error(self, error);
    gst_pad_push_event(base->srcpad, gst_fftflow_event_new(GST_FFTFLOW_EVENT_FAILED));
    return GST_FLOW_ERROR;
}

static void forget_stream(GstFftflowSpectrum *self)
{
    g_clear_pointer(&self->meter, gst_fftflow_meter_free);
    g_byte_array_set_size(self->partial_frame, 0);
    gst_fftflow_info_clear(&self->input);
}

static gboolean set_caps(GstBaseTransform *base, GstCaps *caps, G_GNUC_UNUSED GstCaps *output)
{
    GstFftflowSpectrum *self = (GstFftflowSpectrum *)base;
    fftflow_stream *stream = &self->input.stream;

    forget_stream(self);
    if (!gst_fftflow_info_from_caps(&self->input, caps, FALSE, NULL)) {
        forget_stream(self);
        return FALSE;
    }
    /* The messages have no room for negative frequencies, so I and Q are channels. */
    stream->channels *= stream->iq ? 2 : 1;
    stream->iq = false;
    return TRUE;
}

static gboolean start(GstBaseTransform *base)
{
    GstFftflowSpectrum *self = (GstFftflowSpectrum *)base;

    self->device = gst_fftflow_device_obtain(GST_ELEMENT(self));
    return self->device != NULL;
}

static gboolean stop(GstBaseTransform *base)
{
    GstFftflowSpectrum *self = (GstFftflowSpectrum *)base;

    forget_stream(self);
    g_clear_object(&self->device);
    return TRUE;
}

static gboolean query(GstBaseTransform *base, GstPadDirection direction, GstQuery *question)
{
    return (GST_QUERY_TYPE(question) == GST_QUERY_CONTEXT &&
            gst_fftflow_device_answer_query(GST_ELEMENT(base), question)) ||
           GST_BASE_TRANSFORM_CLASS(gst_fftflow_spectrum_parent_class)
               ->query(base, direction, question);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition)
{
    if (transition == GST_STATE_CHANGE_NULL_TO_READY && !gst_fftflow_device_offer_if_named(element))
        return GST_STATE_CHANGE_FAILURE;
    return GST_ELEMENT_CLASS(gst_fftflow_spectrum_parent_class)->change_state(element, transition);
}

static void finalize(GObject *object)
{
    GstFftflowSpectrum *self = (GstFftflowSpectrum *)object;

    for (guint id = 1; id < PROP_COUNT; id++)
        g_value_unset(&self->values[id]);
    g_byte_array_unref(self->partial_frame);
    G_OBJECT_CLASS(gst_fftflow_spectrum_parent_class)->finalize(object);
}

static GParamSpec *specs[PROP_COUNT];

static void install_properties(GObjectClass *klass)
{
    const GParamFlags flags =
        G_PARAM_READWRITE | G_PARAM_STATIC_STRINGS | GST_PARAM_MUTABLE_PLAYING;

    gst_fftflow_device_install_properties(klass, PROP_BACKEND, PROP_DEVICE);
    specs[PROP_BACKEND] = g_object_class_find_property(klass, "backend");
    specs[PROP_DEVICE] = g_object_class_find_property(klass, "device");
    specs[PROP_BANDS] = g_param_spec_uint(
        "bands", "Bands", "How many bands, from 0 Hz to half the rate", 2, 1U << 30, 128, flags);
    specs[PROP_INTERVAL] =
        g_param_spec_uint64("interval", "Interval", "Nanoseconds that each message covers", 1,
                            G_MAXUINT64, 100 * GST_MSECOND, flags);
    specs[PROP_MULTI_CHANNEL] = g_param_spec_boolean(
        "multi-channel", "Multi-channel", "Measure each channel, and not their mean", FALSE, flags);
    specs[PROP_MESSAGE_PHASE] = g_param_spec_boolean(
        "message-phase", "Message phase", "Put each band's phase in the messages", FALSE, flags);
    specs[PROP_MESSAGE_MAGNITUDE] =
        g_param_spec_boolean("message-magnitude", "Message magnitude",
                             "Put each band's level in the messages", TRUE, flags);
    specs[PROP_POST_MESSAGES] = g_param_spec_boolean(
        "post-messages", "Post messages", "Post a message for each interval", TRUE, flags);
    specs[PROP_THRESHOLD] =
        g_param_spec_int("threshold", "Threshold", "The dB that lower levels are raised to",
                         G_MININT, 0, -60, flags);
    for (guint id = PROP_BANDS; id < PROP_COUNT; id++)
        g_object_class_install_property(klass, id, specs[id]);
}

static void gst_fftflow_spectrum_class_init(GstFftflowSpectrumClass *klass)
{
    static GstStaticPadTemplate pads[] = {
        GST_STATIC_PAD_TEMPLATE("sink", GST_PAD_SINK, GST_PAD_ALWAYS,
                                GST_STATIC_CAPS(GST_FFTFLOW_SIGNAL_CAPS)),
        GST_STATIC_PAD_TEMPLATE("src", GST_PAD_SRC, GST_PAD_ALWAYS,
                                GST_STATIC_CAPS(GST_FFTFLOW_SIGNAL_CAPS)),
    };
    GstElementClass *element_class = GST_ELEMENT_CLASS(klass);

    gst_element_class_set_static_metadata(element_class, "Spectrum meter", "Filter/Analyzer/Audio",
                                          "Posts the level of each band on the bus",
                                          GST_FFTFLOW_AUTHOR);
    gst_element_class_add_static_pad_template(element_class, &pads[0]);
    gst_element_class_add_static_pad_template(element_class, &pads[1]);
    G_OBJECT_CLASS(klass)->set_property = set_property;
    G_OBJECT_CLASS(klass)->get_property = get_property;
    G_OBJECT_CLASS(klass)->finalize = finalize;
    element_class->change_state = change_state;
    klass->passthrough_on_same_caps = TRUE;
    klass->start = start;
    klass->stop = stop;
    klass->set_caps = set_caps;
    klass->query = query;
    klass->transform_ip = transform_ip;
    install_properties(G_OBJECT_CLASS(klass));
}

static void gst_fftflow_spectrum_init(GstFftflowSpectrum *self)
{
    for (guint id = 1; id < PROP_COUNT; id++)
        g_param_value_set_default(specs[id],
                                  g_value_init(&self->values[id], specs[id]->value_type));
    self->partial_frame = g_byte_array_new();
}
