/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowclass.h"

static void add_pad(GstElementClass *klass, const gchar *name, GstPadDirection direction,
                    const gchar *text)
{
    g_autoptr(GstCaps) caps = gst_caps_from_string(text);

    GST_MINI_OBJECT_FLAG_SET(caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
    gst_element_class_add_pad_template(klass,
                                       gst_pad_template_new(name, direction, GST_PAD_ALWAYS, caps));
}

void gst_fftflow_class_describe(gpointer klass, const GstFftflowDescription *description)
{
    gst_element_class_set_static_metadata(klass, description->name, description->kind,
                                          description->summary, "The fftflow project");
    if (description->sink_caps)
        add_pad(klass, "sink", GST_PAD_SINK, description->sink_caps);
    if (description->src_caps)
        add_pad(klass, "src", GST_PAD_SRC, description->src_caps);
}

void gst_fftflow_set_field(GObject *object, guint offset, const GValue *value, GParamSpec *spec)
{
    gpointer field = G_STRUCT_MEMBER_P(object, offset);

    GST_OBJECT_LOCK(object);
    switch (G_TYPE_FUNDAMENTAL(spec->value_type)) {
    case G_TYPE_BOOLEAN:
        *(gboolean *)field = g_value_get_boolean(value);
        break;
    case G_TYPE_ENUM:
        *(gint *)field = g_value_get_enum(value);
        break;
    case G_TYPE_INT:
        *(gint *)field = g_value_get_int(value);
        break;
    case G_TYPE_UINT:
        *(guint *)field = g_value_get_uint(value);
        break;
    case G_TYPE_UINT64:
        *(guint64 *)field = g_value_get_uint64(value);
        break;
    case G_TYPE_DOUBLE:
        *(gdouble *)field = g_value_get_double(value);
        break;
    case G_TYPE_STRING:
        g_free(*(gchar **)field);
        *(gchar **)field = g_value_dup_string(value);
        break;
    default:
        G_OBJECT_WARN_INVALID_PROPERTY_ID(object, offset, spec);
    }
    GST_OBJECT_UNLOCK(object);
}

void gst_fftflow_get_field(GObject *object, guint offset, GValue *value, GParamSpec *spec)
{
    gconstpointer field = G_STRUCT_MEMBER_P(object, offset);

    GST_OBJECT_LOCK(object);
    switch (G_TYPE_FUNDAMENTAL(spec->value_type)) {
    case G_TYPE_BOOLEAN:
        g_value_set_boolean(value, *(const gboolean *)field);
        break;
    case G_TYPE_ENUM:
        g_value_set_enum(value, *(const gint *)field);
        break;
    case G_TYPE_INT:
        g_value_set_int(value, *(const gint *)field);
        break;
    case G_TYPE_UINT:
        g_value_set_uint(value, *(const guint *)field);
        break;
    case G_TYPE_UINT64:
        g_value_set_uint64(value, *(const guint64 *)field);
        break;
    case G_TYPE_DOUBLE:
        g_value_set_double(value, *(const gdouble *)field);
        break;
    case G_TYPE_STRING:
        g_value_set_string(value, *(gchar *const *)field);
        break;
    default:
        G_OBJECT_WARN_INVALID_PROPERTY_ID(object, offset, spec);
    }
    GST_OBJECT_UNLOCK(object);
}

void gst_fftflow_class_add_field(gpointer klass, gsize offset, GParamSpec *spec)
{
    GObjectClass *object_class = G_OBJECT_CLASS(klass);

    if (!object_class->set_property)
        object_class->set_property = gst_fftflow_set_field;
    if (!object_class->get_property)
        object_class->get_property = gst_fftflow_get_field;
    spec->flags |= G_PARAM_CONSTRUCT;
    g_object_class_install_property(object_class, (guint)offset, spec);
}

GParamSpec *gst_fftflow_backend_spec_new(void)
{
    return g_param_spec_string("backend", "Back end",
                               "auto, cuda or cpu; by default the pipeline's, or $FFTFLOW_BACKEND",
                               NULL, GST_FFTFLOW_PARAM_READY);
}

GParamSpec *gst_fftflow_device_spec_new(void)
{
    return g_param_spec_int("device", "Device", "Which GPU; -1 is the pipeline's, or the first", -1,
                            G_MAXINT, -1, GST_FFTFLOW_PARAM_READY);
}

GParamSpec *gst_fftflow_iq_spec_new(void)
{
    return g_param_spec_boolean("iq", "IQ", "Read a signal's channel pairs as I and Q", FALSE,
                                GST_FFTFLOW_PARAM_READY);
}

GParamSpec *gst_fftflow_low_latency_spec_new(void)
{
    return g_param_spec_boolean("low-latency", "Low latency",
                                "Work in short blocks even where the source is not live", FALSE,
                                GST_FFTFLOW_PARAM_READY);
}
