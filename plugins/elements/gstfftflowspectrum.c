/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Passes audio through, and posts the messages of GStreamer's spectrum element. */
#include <gst/base/gstbasetransform.h>

#include "base/gstfftflowcaps.h"
#include "base/gstfftflowclass.h"
#include "base/gstfftflowdevice.h"
#include "base/gstfftflowevents.h"
#include "base/gstfftflowframes.h"
#include "base/gstfftflowmemory.h"
#include "base/gstfftflowmessages.h"
#include "base/gstfftflowpeers.h"
#include "elements/gstfftflowelements.h"
#include "elements/gstfftflowmeter.h"

#define FIELD(name) offsetof(GstFftflowSpectrum, name)

typedef struct {
    GstFftflowMeterSettings meter;
    gboolean wants_magnitude;
    gboolean posts_messages;
    gint threshold;
} Settings;

typedef struct {
    GstBaseTransform parent;

    /* Under the object lock. */
    gchar *backend;
    gint device_index;
    Settings wanted;

    /* The streaming thread's. */
    Settings settings;
    GstFftflowDevice *device;
    GstFftflowInfo input;
    GstFftflowMeter *meter;
    GstBuffer *partial_frame;
    GstClockTime interval_start;
} GstFftflowSpectrum;

typedef GstBaseTransformClass GstFftflowSpectrumClass;

G_DEFINE_TYPE(GstFftflowSpectrum, gst_fftflow_spectrum, GST_TYPE_BASE_TRANSFORM)

/* Drops a meter that they outdate. */
static void read_settings(GstFftflowSpectrum *self)
{
    const GstFftflowMeterSettings old = self->settings.meter;
    const GstFftflowMeterSettings *meter = &self->settings.meter;

    GST_OBJECT_LOCK(self);
    self->settings = self->wanted;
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

static GstFlowReturn fail(GstFftflowSpectrum *self, const GError *error)
{
    gst_fftflow_post_error(self, error);
    gst_pad_push_event(self->parent.srcpad, gst_fftflow_event_new(GST_FFTFLOW_EVENT_FAILED));
    return GST_FLOW_ERROR;
}

static GstFlowReturn measure_frames(GstFftflowSpectrum *self, const guint8 *data, guint64 frames)
{
    g_autoptr(GError) error = NULL;

    while (frames > 0) {
        const guint64 wanted = gst_fftflow_meter_frames_wanted(self->meter);
        const guint64 count = MIN(frames, wanted);

        if (!gst_fftflow_meter_add(self->meter, data, count, self->settings.threshold, &error) ||
            (count == wanted && !end_interval(self, &error)))
            return fail(self, error);
        data += count * fftflow_stream_frame_size(&self->input.stream);
        frames -= count;
    }
    return GST_FLOW_OK;
}

static gboolean prepare_meter(GstFftflowSpectrum *self, gboolean is_discont, GError **error)
{
    read_settings(self);
    if (is_discont)
        gst_clear_buffer(&self->partial_frame);
    if (self->meter)
        return !is_discont || gst_fftflow_meter_restart(self->meter, error);

    self->meter = gst_fftflow_meter_new(&self->settings.meter, &self->input,
                                        gst_fftflow_device_get_handle(self->device), error);
    if (!self->meter)
        g_prefix_error(error, "cannot measure %u bands: ", self->settings.meter.bands);
    return self->meter != NULL;
}

static GstFlowReturn transform_ip(GstBaseTransform *base, GstBuffer *buffer)
{
    GstFftflowSpectrum *self = (GstFftflowSpectrum *)base;
    g_autoptr(GError) error = NULL;
    GstMapInfo map;

    if (self->input.rate_n == 0)
        return GST_FLOW_NOT_NEGOTIATED;
    if (!prepare_meter(self, GST_BUFFER_IS_DISCONT(buffer), &error))
        return fail(self, error);

    g_autoptr(GstBuffer) frames =
        gst_fftflow_frames_import(&self->partial_frame, &self->input, buffer, &error);
    if (!frames || !gst_fftflow_buffer_map_readable(frames, &map, &error))
        return fail(self, error);
    if (gst_fftflow_meter_is_between_intervals(self->meter))
        self->interval_start = GST_BUFFER_PTS(buffer);

    const GstFlowReturn flow =
        measure_frames(self, map.data, map.size / fftflow_stream_frame_size(&self->input.stream));
    gst_buffer_unmap(frames, &map);
    return flow;
}

static void forget_stream(GstFftflowSpectrum *self)
{
    g_clear_pointer(&self->meter, gst_fftflow_meter_free);
    gst_clear_buffer(&self->partial_frame);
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
    if (direction == GST_PAD_SINK && gst_fftflow_query_is_wants_floats(question, NULL))
        return TRUE;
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

    g_free(self->backend);

    G_OBJECT_CLASS(gst_fftflow_spectrum_parent_class)->finalize(object);
}

static void install_properties(GObjectClass *klass)
{
    const GParamFlags flags = GST_FFTFLOW_PARAM_PLAYING;

    gst_fftflow_class_add_field(klass, FIELD(backend), gst_fftflow_backend_spec_new());
    gst_fftflow_class_add_field(klass, FIELD(device_index), gst_fftflow_device_spec_new());
    gst_fftflow_class_add_field(klass, FIELD(wanted.meter.bands),
                                g_param_spec_uint("bands", "Bands",
                                                  "How many bands, from 0 Hz to half the rate", 2,
                                                  1U << 30, 128, flags));
    gst_fftflow_class_add_field(klass, FIELD(wanted.meter.interval),
                                g_param_spec_uint64("interval", "Interval",
                                                    "Nanoseconds that each message covers", 1,
                                                    G_MAXUINT64, 100 * GST_MSECOND, flags));
    gst_fftflow_class_add_field(klass, FIELD(wanted.meter.is_multi_channel),
                                g_param_spec_boolean("multi-channel", "Multi-channel",
                                                     "Measure each channel, and not their mean",
                                                     FALSE, flags));
    gst_fftflow_class_add_field(klass, FIELD(wanted.meter.wants_phase),
                                g_param_spec_boolean("message-phase", "Message phase",
                                                     "Put each band's phase in the messages", FALSE,
                                                     flags));
    gst_fftflow_class_add_field(klass, FIELD(wanted.wants_magnitude),
                                g_param_spec_boolean("message-magnitude", "Message magnitude",
                                                     "Put each band's level in the messages", TRUE,
                                                     flags));
    gst_fftflow_class_add_field(klass, FIELD(wanted.posts_messages),
                                g_param_spec_boolean("post-messages", "Post messages",
                                                     "Post a message for each interval", TRUE,
                                                     flags));
    gst_fftflow_class_add_field(klass, FIELD(wanted.threshold),
                                g_param_spec_int("threshold", "Threshold",
                                                 "The dB that lower levels are raised to", G_MININT,
                                                 0, -60, flags));
}

static const GstFftflowDescription description = {
    .name = "Spectrum meter",
    .kind = "Filter/Analyzer/Audio",
    .summary = "Posts the level of each band on the bus",
    .sink_caps = GST_FFTFLOW_SIGNAL_CAPS,
    .src_caps = GST_FFTFLOW_SIGNAL_CAPS,
};

static void gst_fftflow_spectrum_class_init(GstFftflowSpectrumClass *klass)
{
    gst_fftflow_class_describe(klass, &description);
    G_OBJECT_CLASS(klass)->finalize = finalize;
    GST_ELEMENT_CLASS(klass)->change_state = change_state;
    klass->passthrough_on_same_caps = TRUE;
    klass->start = start;
    klass->stop = stop;
    klass->set_caps = set_caps;
    klass->query = query;
    klass->transform_ip = transform_ip;
    install_properties(G_OBJECT_CLASS(klass));
}

static void gst_fftflow_spectrum_init(G_GNUC_UNUSED GstFftflowSpectrum *self)
{
}
