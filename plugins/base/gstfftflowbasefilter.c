/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowbasefilter.h"

#include "base/gstfftflowcaps.h"
#include "base/gstfftflowdevice.h"
#include "base/gstfftflowmemory.h"
#include "base/gstfftflowmessages.h"
#include "base/gstfftflowparams.h"
#include "base/gstfftflowpeers.h"
#include "base/gstfftflowqueries.h"
#include "base/gstfftflowstreamer.h"

#define FIELD(name) offsetof(GstFftflowBaseFilter, name)

/* Clear of a subclass's own numbers, and of the offsets that number fields. */
#define FIRST_PARAM_ID ((guint)sizeof(GstFftflowBaseFilter))

enum {
    PROP_STATS = 1,
};

struct _GstFftflowBaseFilterPrivate {
    GstFftflowEnds ends;
    GstFftflowStreamer *streamer;

    /* Under the object lock. */
    GstFftflowDevice *device;
    GstAllocator *allocator; /* the one last offered upstream */
};

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE(GstFftflowBaseFilter, gst_fftflow_base_filter, GST_TYPE_ELEMENT)

static GstFftflowOutputQueue *queue_of(GstFftflowBaseFilter *self)
{
    return gst_fftflow_streamer_get_queue(self->priv->streamer);
}

static gboolean reads_iq(GstFftflowBaseFilter *self)
{
    GST_OBJECT_LOCK(self);
    const gboolean iq = self->options.iq;
    GST_OBJECT_UNLOCK(self);
    return iq;
}

static GstFftflowTiming timing_of(GstFftflowBaseFilter *self)
{
    GstFftflowReporter *reporter = gst_fftflow_streamer_get_reporter(self->priv->streamer);
    GstFftflowTiming timing = {
        .sinkpad = self->sinkpad,
        .srcpad = self->srcpad,
        .latency = gst_fftflow_reporter_get_latency(reporter),
        .tail = gst_fftflow_reporter_get_tail(reporter),
    };

    gst_fftflow_streamer_get_formats(self->priv->streamer, &timing.input, &timing.output);
    return timing;
}

/* Buffers and events */

GstFlowReturn gst_fftflow_base_filter_chain_pair(GstFftflowBaseFilter *self, GstBuffer *buffer,
                                                 GstBuffer *operand)
{
    return gst_fftflow_streamer_take_buffer(self->priv->streamer, buffer, operand);
}

GstFlowReturn gst_fftflow_base_filter_chain(G_GNUC_UNUSED GstPad *pad, GstObject *parent,
                                            GstBuffer *buffer)
{
    const GstFlowReturn flow =
        gst_fftflow_base_filter_chain_pair(GST_FFTFLOW_BASE_FILTER(parent), buffer, NULL);

    gst_buffer_unref(buffer);
    return flow;
}

void gst_fftflow_base_filter_set_operand_caps(GstFftflowBaseFilter *self, GstCaps *caps)
{
    gst_fftflow_streamer_set_operand_caps(self->priv->streamer, caps);
}

void gst_fftflow_base_filter_unblock(GstFftflowBaseFilter *self)
{
    gst_fftflow_output_queue_begin_flush(queue_of(self));
}

void gst_fftflow_base_filter_fail(GstFftflowBaseFilter *self, const GError *error)
{
    gst_fftflow_streamer_fail(self->priv->streamer, error);
}

gboolean gst_fftflow_base_filter_sink_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    GstFftflowBaseFilter *self = GST_FFTFLOW_BASE_FILTER(parent);

    GST_LOG_OBJECT(self, "got %" GST_PTR_FORMAT, event);
    if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_START)
        gst_fftflow_base_filter_unblock(self);
    return GST_EVENT_IS_SERIALIZED(event)
               ? gst_fftflow_streamer_take_event(self->priv->streamer, event)
               : gst_pad_event_default(pad, parent, event);
}

/* A file behind plain caps can seek only in bytes. */
static GstFormat upstream_format(GstFftflowBaseFilter *self)
{
    g_autoptr(GstEvent) event = gst_pad_get_sticky_event(self->sinkpad, GST_EVENT_SEGMENT, 0);
    const GstSegment *segment = NULL;

    if (event)
        gst_event_parse_segment(event, &segment);
    return segment && segment->format == GST_FORMAT_BYTES ? GST_FORMAT_BYTES : GST_FORMAT_TIME;
}

gboolean gst_fftflow_base_filter_src_event(GstPad *pad, GstObject *parent, GstEvent *event)
{
    GstFftflowBaseFilter *self = GST_FFTFLOW_BASE_FILTER(parent);

    if (GST_EVENT_TYPE(event) == GST_EVENT_RECONFIGURE)
        gst_fftflow_output_queue_resume(queue_of(self), TRUE);
    if (GST_EVENT_TYPE(event) == GST_EVENT_SEEK) {
        const GstFftflowTiming timing = timing_of(self);
        GstEvent *converted =
            gst_fftflow_queries_convert_seek(&timing, event, upstream_format(self));

        if (converted)
            gst_event_take(&event, converted);
    }
    return gst_pad_event_default(pad, parent, event);
}

/* Queries */

/* NULL unless started, since a query can reach a pad that is not active. */
static GstAllocator *allocator_for(GstFftflowBaseFilter *self, const fftflow_stream *stream)
{
    GstFftflowBaseFilterPrivate *priv = self->priv;
    g_autoptr(GstAllocator) old = NULL;

    GST_OBJECT_LOCK(self);
    if (priv->device && !gst_fftflow_allocator_suits(priv->allocator, stream)) {
        old = priv->allocator;
        priv->allocator =
            gst_fftflow_allocator_new(gst_fftflow_device_get_handle(priv->device), stream);
    }
    GstAllocator *allocator = priv->device ? gst_object_ref(priv->allocator) : NULL;
    GST_OBJECT_UNLOCK(self);
    return allocator;
}

/* Offers an allocator and no pool: given a pool, audio elements would ignore the size they need. */
static gboolean answer_allocation(GstFftflowBaseFilter *self, GstQuery *query)
{
    g_autoptr(GstAllocator) allocator = NULL;
    GstFftflowInfo info = {0};
    GstCaps *caps = NULL;

    /* An app may ask before its caps have come this way. */
    gst_query_parse_allocation(query, &caps, NULL);
    if (caps && gst_caps_is_fixed(caps) &&
        gst_fftflow_info_from_caps(&info, caps, reads_iq(self), NULL))
        allocator = allocator_for(self, &info.stream);
    /* What has to be repacked is read on the host, where pinning gains nothing. */
    if (allocator && gst_fftflow_info_is_native(&info)) {
        gst_query_add_allocation_param(query, allocator, NULL);
        gst_query_add_allocation_meta(query, gst_fftflow_on_device_api_get_type(), NULL);
    }
    gst_fftflow_info_clear(&info);
    return allocator != NULL;
}

gboolean gst_fftflow_base_filter_sink_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    GstFftflowBaseFilter *self = GST_FFTFLOW_BASE_FILTER(parent);
    GstFftflowTiming timing;

    switch (GST_QUERY_TYPE(query)) {
    case GST_QUERY_CAPS:
        gst_fftflow_negotiation_answer_caps(&self->priv->ends, pad, reads_iq(self), query);
        return TRUE;
    case GST_QUERY_ALLOCATION:
        return answer_allocation(self, query);
    case GST_QUERY_CONVERT:
        timing = timing_of(self);
        return gst_fftflow_info_answer_convert(&timing.input, query);
    case GST_QUERY_CONTEXT:
        return gst_fftflow_device_answer_query(GST_ELEMENT(self), query) ||
               gst_pad_query_default(pad, parent, query);
    default:
        if (GST_QUERY_IS_SERIALIZED(query) && !gst_fftflow_streamer_catch_up(self->priv->streamer))
            return FALSE;
        return gst_fftflow_query_is_wants_floats(query, NULL) ||
               gst_pad_query_default(pad, parent, query);
    }
}

static gboolean src_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    GstFftflowBaseFilter *self = GST_FFTFLOW_BASE_FILTER(parent);
    GstFftflowTiming timing;

    switch (GST_QUERY_TYPE(query)) {
    case GST_QUERY_CAPS:
        gst_fftflow_negotiation_answer_caps(&self->priv->ends, pad, FALSE, query);
        return TRUE;
    case GST_QUERY_CONTEXT:
        return gst_fftflow_device_answer_query(GST_ELEMENT(self), query) ||
               gst_pad_query_default(pad, parent, query);
    case GST_QUERY_CUSTOM:
        return gst_fftflow_query_answer_buffer_time(
                   query, gst_fftflow_streamer_get_buffer_time(self->priv->streamer)) ||
               gst_pad_query_default(pad, parent, query);
    default:
        timing = timing_of(self);
        return gst_fftflow_queries_answer(&timing, query);
    }
}

/* States */

static gboolean start(GstFftflowBaseFilter *self)
{
    GstFftflowDevice *device = gst_fftflow_settings_start(self->settings)
                                   ? gst_fftflow_device_obtain(GST_ELEMENT(self))
                                   : NULL;

    if (!device)
        return FALSE;
    GST_OBJECT_LOCK(self);
    self->priv->device = device;
    GST_OBJECT_UNLOCK(self);
    gst_fftflow_streamer_start(self->priv->streamer, gst_fftflow_device_get_handle(device));
    return TRUE;
}

static void stop(GstFftflowBaseFilter *self)
{
    gst_fftflow_streamer_stop(self->priv->streamer);
    gst_fftflow_settings_stop(self->settings);

    GST_OBJECT_LOCK(self);
    g_autoptr(GstFftflowDevice) device = g_steal_pointer(&self->priv->device);
    g_autoptr(GstAllocator) allocator = g_steal_pointer(&self->priv->allocator);
    GST_OBJECT_UNLOCK(self);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition)
{
    GstFftflowBaseFilter *self = GST_FFTFLOW_BASE_FILTER(element);
    GstStateChangeReturn result = GST_STATE_CHANGE_FAILURE;

    if (transition == GST_STATE_CHANGE_NULL_TO_READY && !gst_fftflow_device_offer_if_named(element))
        return result;
    if (transition != GST_STATE_CHANGE_READY_TO_PAUSED || start(self))
        result = GST_ELEMENT_CLASS(gst_fftflow_base_filter_parent_class)
                     ->change_state(element, transition);
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY ||
        (transition == GST_STATE_CHANGE_READY_TO_PAUSED && result == GST_STATE_CHANGE_FAILURE))
        stop(self);
    return result;
}

static gboolean activate_src(G_GNUC_UNUSED GstPad *pad, GstObject *parent, GstPadMode mode,
                             gboolean active)
{
    return mode == GST_PAD_MODE_PUSH &&
           gst_fftflow_output_queue_set_active(queue_of(GST_FFTFLOW_BASE_FILTER(parent)), active);
}

/* The object and its properties */

/* The subclass's templates and traits cannot be reached from the instance's init function. */
static void constructed(GObject *object)
{
    GstFftflowBaseFilter *self = GST_FFTFLOW_BASE_FILTER(object);
    GstElement *element = GST_ELEMENT(object);

    G_OBJECT_CLASS(gst_fftflow_base_filter_parent_class)->constructed(object);

    self->sinkpad =
        gst_pad_new_from_template(gst_element_get_pad_template(element, "sink"), "sink");
    gst_pad_set_chain_function(self->sinkpad, gst_fftflow_base_filter_chain);
    gst_pad_set_event_function(self->sinkpad, gst_fftflow_base_filter_sink_event);
    gst_pad_set_query_function(self->sinkpad, gst_fftflow_base_filter_sink_query);
    GST_PAD_SET_ACCEPT_TEMPLATE(self->sinkpad);

    self->srcpad = gst_pad_new_from_template(gst_element_get_pad_template(element, "src"), "src");
    gst_pad_set_activatemode_function(self->srcpad, activate_src);
    gst_pad_set_event_function(self->srcpad, gst_fftflow_base_filter_src_event);
    gst_pad_set_query_function(self->srcpad, src_query);

    self->settings =
        gst_fftflow_settings_new(element, &GST_FFTFLOW_BASE_FILTER_GET_CLASS(self)->traits);
    self->priv->ends = (GstFftflowEnds){self->sinkpad, self->srcpad, self->settings};
    self->priv->streamer = gst_fftflow_streamer_new(element, &self->priv->ends, &self->options);
    gst_element_add_pad(element, self->sinkpad);
    gst_element_add_pad(element, self->srcpad);
}

static void finalize(GObject *object)
{
    GstFftflowBaseFilter *self = GST_FFTFLOW_BASE_FILTER(object);

    gst_fftflow_streamer_free(self->priv->streamer);
    gst_fftflow_settings_free(self->settings);
    g_free(self->backend);
    G_OBJECT_CLASS(gst_fftflow_base_filter_parent_class)->finalize(object);
}

static void gst_fftflow_base_filter_init(GstFftflowBaseFilter *self)
{
    self->priv = gst_fftflow_base_filter_get_instance_private(self);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    GstFftflowStreamer *streamer = GST_FFTFLOW_BASE_FILTER(object)->priv->streamer;

    if (id == PROP_STATS)
        g_value_take_boxed(
            value, gst_fftflow_reporter_get_stats(gst_fftflow_streamer_get_reporter(streamer)));
    else
        gst_fftflow_get_field(object, id, value, spec);
}

static const fftflow_param *param_of(GObject *object, guint id)
{
    return fftflow_stage_param(GST_FFTFLOW_BASE_FILTER_GET_CLASS(object)->traits.stage->name,
                               id - FIRST_PARAM_ID);
}

void gst_fftflow_base_filter_set_stage_property(GObject *object, guint id, const GValue *value,
                                                GParamSpec *spec)
{
    if (id < FIRST_PARAM_ID)
        gst_fftflow_set_field(object, id, value, spec);
    else
        gst_fftflow_settings_set(GST_FFTFLOW_BASE_FILTER(object)->settings, 0, param_of(object, id),
                                 value);
}

void gst_fftflow_base_filter_get_stage_property(GObject *object, guint id, GValue *value,
                                                GParamSpec *spec)
{
    g_auto(GValue) kept = G_VALUE_INIT;

    if (id < FIRST_PARAM_ID) {
        gst_fftflow_get_field(object, id, value, spec);
        return;
    }
    gst_fftflow_settings_get(GST_FFTFLOW_BASE_FILTER(object)->settings, 0, param_of(object, id),
                             &kept);
    g_value_copy(G_VALUE_HOLDS(&kept, spec->value_type) ? &kept
                                                        : g_param_spec_get_default_value(spec),
                 value);
}

static gboolean has_signal_on(GstFftflowBaseFilterClass *klass, const gchar *pad)
{
    const GstCaps *caps = gst_element_class_get_pad_template(GST_ELEMENT_CLASS(klass), pad)->caps;
    return gst_structure_has_name(gst_caps_get_structure(caps, 0), "audio/x-raw");
}

/* `kinds` has a bit for each fftflow_kind. */
static const gchar *caps_for(unsigned kinds, gboolean must_be_complex)
{
    if (!(kinds & 1U << FFTFLOW_SPECTRUM))
        return GST_FFTFLOW_SIGNAL_CAPS;
    if (!(kinds & 1U << FFTFLOW_SIGNAL))
        return must_be_complex ? GST_FFTFLOW_COMPLEX_SPECTRUM_CAPS : GST_FFTFLOW_SPECTRUM_CAPS;
    return must_be_complex ? GST_FFTFLOW_SIGNAL_CAPS "; " GST_FFTFLOW_COMPLEX_SPECTRUM_CAPS
                           : GST_FFTFLOW_SIGNAL_CAPS "; " GST_FFTFLOW_SPECTRUM_CAPS;
}

void gst_fftflow_base_filter_class_describe_stage(GstFftflowBaseFilterClass *klass,
                                                  const fftflow_stage_info *stage)
{
    /* Only a complex spectrum can become a signal again. */
    const gboolean inverts = (stage->gives & 1U << FFTFLOW_SIGNAL) != 0;
    const gboolean is_effect = stage->takes == stage->gives && !stage->changes_rate;
    const GstFftflowDescription description = {
        .name = stage->summary,
        .kind = is_effect ? "Filter/Effect/Audio" : "Filter/Converter/Audio",
        .summary = stage->description,
        .sink_caps = caps_for(stage->takes, inverts),
        .src_caps = caps_for(stage->gives, inverts),
    };

    gst_fftflow_class_describe(klass, &description);
}

void gst_fftflow_base_filter_class_set_stage(GstFftflowBaseFilterClass *klass,
                                             const fftflow_stage_info *stage)
{
    GObjectClass *object_class = G_OBJECT_CLASS(klass);
    const fftflow_param *param = NULL;

    klass->traits.stage = stage;
    if (!object_class->set_property) {
        object_class->set_property = gst_fftflow_base_filter_set_stage_property;
        object_class->get_property = gst_fftflow_base_filter_get_stage_property;
    }
    for (guint i = 0; stage && (param = fftflow_stage_param(stage->name, i)); i++)
        g_object_class_install_property(object_class, FIRST_PARAM_ID + i,
                                        gst_fftflow_param_spec_new(stage->name, param));
    if (has_signal_on(klass, "sink"))
        gst_fftflow_class_add_field(klass, FIELD(options.iq), gst_fftflow_iq_spec_new());
    if (has_signal_on(klass, "src"))
        gst_fftflow_class_add_field(klass, FIELD(options.dither),
                                    g_param_spec_boolean("dither", "Dither",
                                                         "Add TPDF dither to integer output", FALSE,
                                                         GST_FFTFLOW_PARAM_READY));
}

static void install_properties(GObjectClass *klass)
{
    static const GEnumValue precisions[] = {
        {GST_FFTFLOW_PRECISION_AUTO, "f64 for F64 input, otherwise f32", "auto"},
        {GST_FFTFLOW_PRECISION_F32, "Single precision", "f32"},
        {GST_FFTFLOW_PRECISION_F64, "Double precision", "f64"},
        {0, NULL, NULL},
    };
    const GType precision = g_enum_register_static("GstFftflowPrecision", precisions);

    gst_fftflow_class_add_field(klass, FIELD(backend), gst_fftflow_backend_spec_new());
    gst_fftflow_class_add_field(klass, FIELD(device_index), gst_fftflow_device_spec_new());
    gst_fftflow_class_add_field(klass, FIELD(options.low_latency),
                                gst_fftflow_low_latency_spec_new());
    gst_fftflow_class_add_field(
        klass, FIELD(options.buffer_frames),
        g_param_spec_uint("buffer-frames", "Buffer frames",
                          "Frames in each output buffer but a stream's last; 0 is any number", 0,
                          G_MAXINT, 0, GST_FFTFLOW_PARAM_READY));
    gst_fftflow_class_add_field(
        klass, FIELD(options.precision),
        g_param_spec_enum("precision", "Precision", "Precision of the arithmetic", precision,
                          GST_FFTFLOW_PRECISION_AUTO, GST_FFTFLOW_PARAM_READY));
    g_object_class_install_property(
        klass, PROP_STATS,
        g_param_spec_boxed("stats", "Statistics",
                           "The back end, bytes moved, and clipped and non-finite samples",
                           GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

static void gst_fftflow_base_filter_class_init(GstFftflowBaseFilterClass *klass)
{
    GObjectClass *object_class = G_OBJECT_CLASS(klass);

    object_class->get_property = get_property;
    object_class->constructed = constructed;
    object_class->finalize = finalize;
    GST_ELEMENT_CLASS(klass)->change_state = change_state;
    install_properties(object_class);
    gst_type_mark_as_plugin_api(GST_TYPE_FFTFLOW_BASE_FILTER, 0);
}
