/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The object, its own properties and its states. */
#include "base/gstfftflowfilter-private.h"

enum {
    PROP_STATS = 1,
};

G_DEFINE_ABSTRACT_TYPE(GstFftflowFilter, gst_fftflow_filter, GST_TYPE_ELEMENT)

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    if (id == PROP_STATS)
        g_value_take_boxed(value, gst_fftflow_filter_get_stats(GST_FFTFLOW_FILTER(object)));
    else
        gst_fftflow_get_field(object, id, value, spec);
}

static gboolean start(GstFftflowFilter *self)
{
    GstFftflowDevice *device =
        gst_fftflow_filter_make_stage(self) ? gst_fftflow_device_obtain(GST_ELEMENT(self)) : NULL;

    if (!device)
        return FALSE;

    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->work_lock);
    self->device = device;

    GST_OBJECT_LOCK(self);
    self->totals = (fftflow_chain_stats){0};
    self->used_backend =
        g_intern_string(fftflow_device_get_info(gst_fftflow_device_get_handle(device))->backend);
    self->latency = self->tail = 0;
    GST_OBJECT_UNLOCK(self);

    gst_fftflow_timestamper_init(&self->timestamper, &self->output_queue, &self->input,
                                 &self->output);
    self->announced_rate = 0;
    self->has_failed = self->has_told_clipping = self->has_told_non_finite = FALSE;
    return TRUE;
}

static void stop(GstFftflowFilter *self)
{
    g_autoptr(GMutexLocker) locker = g_mutex_locker_new(&self->work_lock);

    gst_fftflow_timestamper_flush(&self->timestamper);
    gst_fftflow_filter_drop_chain(self);
    gst_fftflow_notices_post(&self->notices, self);
    gst_fftflow_filter_free_stage(self);
    gst_clear_caps(&self->input_caps);
    gst_clear_caps(&self->operand_caps);
    gst_clear_object(&self->input_allocator);
    g_clear_object(&self->device);
}

static GstStateChangeReturn change_state(GstElement *element, GstStateChange transition)
{
    GstFftflowFilter *self = GST_FFTFLOW_FILTER(element);
    GstStateChangeReturn result = GST_STATE_CHANGE_FAILURE;

    if (transition == GST_STATE_CHANGE_NULL_TO_READY && !gst_fftflow_device_offer_if_named(element))
        return result;
    if (transition != GST_STATE_CHANGE_READY_TO_PAUSED || start(self))
        result =
            GST_ELEMENT_CLASS(gst_fftflow_filter_parent_class)->change_state(element, transition);
    if (transition == GST_STATE_CHANGE_PAUSED_TO_READY ||
        (transition == GST_STATE_CHANGE_READY_TO_PAUSED && result == GST_STATE_CHANGE_FAILURE))
        stop(self);
    return result;
}

static gboolean activate_src(G_GNUC_UNUSED GstPad *pad, GstObject *parent, GstPadMode mode,
                             gboolean active)
{
    GstFftflowOutputQueue *output_queue = &GST_FFTFLOW_FILTER(parent)->output_queue;

    if (mode != GST_PAD_MODE_PUSH)
        return FALSE;
    return active ? gst_fftflow_output_queue_start(output_queue)
                  : gst_fftflow_output_queue_stop(output_queue);
}

/* The subclass's templates cannot be reached from the instance's init function. */
static void constructed(GObject *object)
{
    GstFftflowFilter *self = GST_FFTFLOW_FILTER(object);
    GstElement *element = GST_ELEMENT(object);

    G_OBJECT_CLASS(gst_fftflow_filter_parent_class)->constructed(object);

    self->sinkpad =
        gst_pad_new_from_template(gst_element_get_pad_template(element, "sink"), "sink");
    gst_pad_set_chain_function(self->sinkpad, gst_fftflow_filter_chain);
    gst_pad_set_event_function(self->sinkpad, gst_fftflow_filter_sink_event);
    gst_pad_set_query_function(self->sinkpad, gst_fftflow_filter_sink_query);
    GST_PAD_SET_ACCEPT_TEMPLATE(self->sinkpad);
    gst_element_add_pad(element, self->sinkpad);

    self->srcpad = gst_pad_new_from_template(gst_element_get_pad_template(element, "src"), "src");
    gst_pad_set_activatemode_function(self->srcpad, activate_src);
    gst_pad_set_event_function(self->srcpad, gst_fftflow_filter_src_event);
    gst_pad_set_query_function(self->srcpad, gst_fftflow_filter_src_query);
    gst_element_add_pad(element, self->srcpad);

    gst_fftflow_output_queue_init(&self->output_queue, self->srcpad, gst_fftflow_filter_on_idle,
                                  self);
    gst_fftflow_timestamper_init(&self->timestamper, &self->output_queue, &self->input,
                                 &self->output);
}

static void finalize(GObject *object)
{
    GstFftflowFilter *self = GST_FFTFLOW_FILTER(object);

    gst_fftflow_output_queue_clear(&self->output_queue);
    g_byte_array_unref(self->partial_frame);
    g_hash_table_unref(self->values);
    g_free(self->backend);
    g_mutex_clear(&self->work_lock);
    g_rec_mutex_clear(&self->stage_lock);
    G_OBJECT_CLASS(gst_fftflow_filter_parent_class)->finalize(object);
}

static void free_value(gpointer value)
{
    g_value_unset(value);
    g_free(value);
}

static void gst_fftflow_filter_init(GstFftflowFilter *self)
{
    g_mutex_init(&self->work_lock);
    g_rec_mutex_init(&self->stage_lock);
    self->values = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, free_value);
    self->partial_frame = g_byte_array_new();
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

    gst_fftflow_class_add_field(klass, GST_FFTFLOW_FILTER_FIELD(backend),
                                gst_fftflow_backend_spec_new());
    gst_fftflow_class_add_field(klass, GST_FFTFLOW_FILTER_FIELD(device_index),
                                gst_fftflow_device_spec_new());
    gst_fftflow_class_add_field(klass, GST_FFTFLOW_FILTER_FIELD(low_latency),
                                gst_fftflow_low_latency_spec_new());
    gst_fftflow_class_add_field(
        klass, GST_FFTFLOW_FILTER_FIELD(precision),
        g_param_spec_enum("precision", "Precision", "Precision of the arithmetic", precision,
                          GST_FFTFLOW_PRECISION_AUTO, GST_FFTFLOW_PARAM_READY));
    g_object_class_install_property(
        klass, PROP_STATS,
        g_param_spec_boxed("stats", "Statistics",
                           "The back end, bytes moved, and clipped and non-finite samples",
                           GST_TYPE_STRUCTURE, G_PARAM_READABLE | G_PARAM_STATIC_STRINGS));
}

static void gst_fftflow_filter_class_init(GstFftflowFilterClass *klass)
{
    GObjectClass *object_class = G_OBJECT_CLASS(klass);

    object_class->get_property = get_property;
    object_class->constructed = constructed;
    object_class->finalize = finalize;
    GST_ELEMENT_CLASS(klass)->change_state = change_state;
    install_properties(object_class);
    gst_type_mark_as_plugin_api(GST_TYPE_FFTFLOW_FILTER, 0);
}
