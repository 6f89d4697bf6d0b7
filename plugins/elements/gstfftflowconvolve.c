/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The "convolve" stage, and the properties and signal that let it stand in for audiofirfilter. */

/* audiofirfilter's kernel is a GValueArray. */
#define GLIB_DISABLE_DEPRECATION_WARNINGS

#include <math.h>

#include "base/gstfftflowbasefilter.h"
#include "base/gstfftflowparams.h"
#include "elements/gstfftflowelements.h"

enum {
    PROP_KERNEL = 1,
    PROP_LATENCY,
    PROP_DRAIN_ON_CHANGES,
};

typedef struct {
    GstFftflowBaseFilter parent;
    gint drains_on_changes; /* atomic */
} GstFftflowConvolve;

typedef GstFftflowBaseFilterClass GstFftflowConvolveClass;

G_DEFINE_TYPE(GstFftflowConvolve, gst_fftflow_convolve, GST_TYPE_FFTFLOW_BASE_FILTER)

static guint rate_changed_signal;

static void set_kernel(GObject *object, const GValueArray *kernel)
{
    g_autoptr(GString) taps = g_string_new(NULL);
    gchar number[G_ASCII_DTOSTR_BUF_SIZE];

    for (guint i = 0; kernel && i < kernel->n_values; i++) {
        if (i > 0)
            g_string_append_c(taps, ',');
        g_string_append(
            taps, g_ascii_dtostr(number, sizeof number, g_value_get_double(&kernel->values[i])));
    }
    g_object_set(object, "taps", kernel ? taps->str : NULL, NULL);
}

static GValueArray *get_kernel(GObject *object)
{
    g_autofree gchar *taps = NULL;
    GValueArray *kernel = g_value_array_new(0);
    GValue tap = G_VALUE_INIT;

    g_value_init(&tap, G_TYPE_DOUBLE);
    g_object_get(object, "taps", &taps, NULL);

    g_auto(GStrv) numbers = g_strsplit_set(taps ? taps : "", "<>, ", -1);
    for (gchar **number = numbers; *number; number++) {
        g_value_set_double(&tap, g_ascii_strtod(*number, NULL));
        if (**number)
            g_value_array_append(kernel, &tap);
    }
    return kernel;
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    switch (id) {
    case PROP_KERNEL:
        set_kernel(object, g_value_get_boxed(value));
        break;
    case PROP_LATENCY:
        g_object_set_property(object, "remove-delay", value);
        break;
    case PROP_DRAIN_ON_CHANGES:
        g_atomic_int_set(&((GstFftflowConvolve *)object)->drains_on_changes,
                         g_value_get_boolean(value));
        break;
    default:
        gst_fftflow_base_filter_set_stage_property(object, id, value, spec);
    }
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    g_autofree gchar *delay = NULL;

    switch (id) {
    case PROP_KERNEL:
        g_value_take_boxed(value, get_kernel(object));
        break;
    case PROP_LATENCY:
        g_object_get(object, "remove-delay", &delay, NULL);
        g_value_set_uint64(value, delay ? (guint64)MAX(g_ascii_strtod(delay, NULL), 0) : 0);
        break;
    case PROP_DRAIN_ON_CHANGES:
        g_value_set_boolean(value,
                            g_atomic_int_get(&((GstFftflowConvolve *)object)->drains_on_changes));
        break;
    default:
        gst_fftflow_base_filter_get_stage_property(object, id, value, spec);
    }
}

static void rate_changed(GstElement *filter, gint rate)
{
    g_signal_emit(filter, rate_changed_signal, 0, rate);
}

static gboolean restarts_for(GstElement *filter, const fftflow_param *param)
{
    return (param->type == FFTFLOW_PARAM_FILE || param->type == FFTFLOW_PARAM_LIST) &&
           g_atomic_int_get(&((GstFftflowConvolve *)filter)->drains_on_changes);
}

static void install_properties(GObjectClass *klass)
{
    const GParamFlags flags = GST_FFTFLOW_PARAM_PLAYING;

    g_object_class_install_property(
        klass, PROP_KERNEL,
        g_param_spec_value_array(
            "kernel", "Kernel", "The same as taps, as an array",
            g_param_spec_double("tap", "Tap", "One tap", -INFINITY, INFINITY, 0, GST_FFTFLOW_PARAM),
            flags));
    g_object_class_install_property(
        klass, PROP_LATENCY,
        g_param_spec_uint64("latency", "Latency",
                            "The same as remove-delay, as a number; 0 where that is auto", 0,
                            G_MAXUINT64, 0, flags));
    g_object_class_install_property(
        klass, PROP_DRAIN_ON_CHANGES,
        g_param_spec_boolean(
            "drain-on-changes", "Drain on changes",
            "Finish the old filter and start the new one afresh, with no crossfade", FALSE, flags));
}

static void gst_fftflow_convolve_class_init(GstFftflowConvolveClass *klass)
{
    const fftflow_stage_info *stage = gst_fftflow_stage_type_find("convolve");

    gst_fftflow_base_filter_class_describe_stage(klass, stage);
    G_OBJECT_CLASS(klass)->set_property = set_property;
    G_OBJECT_CLASS(klass)->get_property = get_property;
    klass->traits.rate_changed = rate_changed;
    klass->traits.restarts_for = restarts_for;
    gst_fftflow_base_filter_class_set_stage(klass, stage);
    install_properties(G_OBJECT_CLASS(klass));
    rate_changed_signal = g_signal_new("rate-changed", G_TYPE_FROM_CLASS(klass), G_SIGNAL_RUN_LAST,
                                       0, NULL, NULL, NULL, G_TYPE_NONE, 1, G_TYPE_INT);
}

static void gst_fftflow_convolve_init(G_GNUC_UNUSED GstFftflowConvolve *self)
{
}
