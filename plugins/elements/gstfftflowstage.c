/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The element for any type of stage that needs no code of its own. */
#include "base/gstfftflowbasefilter.h"
#include "base/gstfftflowparams.h"
#include "elements/gstfftflowelements.h"

static void class_init(gpointer klass, gpointer info)
{
    gst_fftflow_base_filter_class_describe_stage(klass, info);
    gst_fftflow_base_filter_class_set_stage(klass, info);
}

GType gst_fftflow_stage_element_get_type(const fftflow_stage_info *info)
{
    g_autofree gchar *name = gst_fftflow_type_name(info->name);
    const GTypeInfo type = {
        .class_size = sizeof(GstFftflowBaseFilterClass),
        .class_init = class_init,
        .class_data = info,
        .instance_size = sizeof(GstFftflowBaseFilter),
    };
    const GType known = g_type_from_name(name);

    return known ? known : g_type_register_static(GST_TYPE_FFTFLOW_BASE_FILTER, name, &type, 0);
}
