/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The "mask" stage, and a property through which an app gives it gains from memory. */
#include "base/gstfftflowbasefilter.h"
#include "base/gstfftflowmessages.h"
#include "base/gstfftflowparams.h"
#include "elements/gstfftflowelements.h"

enum {
    PROP_GAINS = 1,
};

typedef GstFftflowBaseFilter GstFftflowMask;
typedef GstFftflowBaseFilterClass GstFftflowMaskClass;

G_DEFINE_TYPE(GstFftflowMask, gst_fftflow_mask, GST_TYPE_FFTFLOW_BASE_FILTER)

static void set_gains(GstFftflowBaseFilter *self, const GValue *list)
{
    const guint count = gst_value_array_get_size(list);
    g_autofree gdouble *gains = g_new(gdouble, count);
    const fftflow_array_info info = {
        .data = gains, .format = FFTFLOW_F64, .shape = {count}, .name = "gains"};
    g_auto(GValue) value = G_VALUE_INIT;
    fftflow_array *array = NULL;

    for (guint i = 0; i < count; i++)
        gains[i] = g_value_get_double(gst_value_array_get_value(list, i));
    if (count > 0 && fftflow_array_new(&info, &array) != FFTFLOW_OK) {
        GST_ELEMENT_WARNING(self, LIBRARY, SETTINGS,
                            ("gains is unchanged: %s", fftflow_last_error()), (NULL));
        return;
    }
    g_value_take_boxed(g_value_init(&value, gst_fftflow_array_get_type()), array);
    gst_fftflow_settings_set(self->settings, 0, gst_fftflow_param_find("mask", "mask"), &value);
}

static void get_gains(GstFftflowBaseFilter *self, GValue *list)
{
    g_auto(GValue) kept = G_VALUE_INIT;
    g_auto(GValue) gain = G_VALUE_INIT;

    gst_fftflow_settings_get(self->settings, 0, gst_fftflow_param_find("mask", "mask"), &kept);

    const fftflow_array *array = G_VALUE_HOLDS_BOXED(&kept) ? g_value_get_boxed(&kept) : NULL;
    const fftflow_array_info *info = array ? fftflow_array_get_info(array) : NULL;
    g_value_init(&gain, G_TYPE_DOUBLE);
    for (guint64 i = 0; info && i < info->shape[0]; i++) {
        g_value_set_double(&gain, ((const gdouble *)info->data)[i]);
        gst_value_array_append_value(list, &gain);
    }
}

static void set_property(GObject *object, guint id, const GValue *value, GParamSpec *spec)
{
    if (id == PROP_GAINS)
        set_gains(GST_FFTFLOW_BASE_FILTER(object), value);
    else
        gst_fftflow_base_filter_set_stage_property(object, id, value, spec);
}

static void get_property(GObject *object, guint id, GValue *value, GParamSpec *spec)
{
    if (id == PROP_GAINS)
        get_gains(GST_FFTFLOW_BASE_FILTER(object), value);
    else
        gst_fftflow_base_filter_get_stage_property(object, id, value, spec);
}

static void gst_fftflow_mask_class_init(GstFftflowMaskClass *klass)
{
    const fftflow_stage_info *stage = gst_fftflow_stage_type_find("mask");

    gst_fftflow_base_filter_class_describe_stage(klass, stage);
    G_OBJECT_CLASS(klass)->set_property = set_property;
    G_OBJECT_CLASS(klass)->get_property = get_property;
    gst_fftflow_base_filter_class_set_stage(klass, stage);
    g_object_class_install_property(
        G_OBJECT_CLASS(klass), PROP_GAINS,
        gst_param_spec_array("gains", "Gains",
                             "A factor for each bin, in place of points or a mask's file",
                             g_param_spec_double("gain", "Gain", "One factor", -G_MAXDOUBLE,
                                                 G_MAXDOUBLE, 1, GST_FFTFLOW_PARAM),
                             GST_FFTFLOW_PARAM_PLAYING));
}

static void gst_fftflow_mask_init(G_GNUC_UNUSED GstFftflowMask *self)
{
}
