/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowints.h"

#include <math.h>

gboolean gst_fftflow_ints_contain(const GValue *ints, gint number)
{
    g_auto(GValue) value = G_VALUE_INIT;

    if (GST_VALUE_HOLDS_INT_RANGE(ints) && gst_value_get_int_range_step(ints) == 1)
        return number >= gst_value_get_int_range_min(ints) &&
               number <= gst_value_get_int_range_max(ints);
    g_value_set_int(g_value_init(&value, G_TYPE_INT), number);
    return gst_value_intersect(NULL, ints, &value);
}

void gst_fftflow_ints_init(GValue *result, const GArray *members, gint step)
{
    const gint first = g_array_index(members, gint, 0);
    const gint last = g_array_index(members, gint, members->len - 1);

    if (first == last) {
        g_value_set_int(g_value_init(result, G_TYPE_INT), first);
    } else if (last - first == step * ((gint)members->len - 1)) {
        gst_value_set_int_range_step(g_value_init(result, GST_TYPE_INT_RANGE), first, last, step);
    } else {
        gst_value_list_init(result, members->len);
        for (guint i = 0; i < members->len; i++) {
            GValue member = G_VALUE_INIT;

            g_value_set_int(g_value_init(&member, G_TYPE_INT), g_array_index(members, gint, i));
            gst_value_list_append_and_take_value(result, &member);
        }
    }
}

/* Takes an int or a range. */
static void scale_one(GValue *result, const GValue *ints, gdouble factor, gboolean is_rounded)
{
    const gboolean is_range = GST_VALUE_HOLDS_INT_RANGE(ints);
    const gint least = is_range ? gst_value_get_int_range_min(ints) : g_value_get_int(ints);
    const gint most = is_range ? gst_value_get_int_range_max(ints) : least;
    const gdouble slack = is_rounded ? 0.5 : 0;
    const gdouble lowest = is_rounded && least == 1 ? 0 : least - slack;
    const gint first = (gint)CLAMP(round(lowest * factor), 1, G_MAXINT - 1);
    const gint last = (gint)CLAMP(round((most + slack) * factor), first + 1, G_MAXINT);

    if (is_range || is_rounded)
        gst_value_set_int_range(g_value_init(result, GST_TYPE_INT_RANGE), first, last);
    else
        g_value_set_int(g_value_init(result, G_TYPE_INT), first);
}

void gst_fftflow_ints_scale(GValue *result, const GValue *ints, gdouble factor, gboolean is_rounded)
{
    if (!GST_VALUE_HOLDS_LIST(ints)) {
        scale_one(result, ints, factor, is_rounded);
        return;
    }
    gst_value_list_init(result, gst_value_list_get_size(ints));
    for (guint i = 0; i < gst_value_list_get_size(ints); i++) {
        GValue member = G_VALUE_INIT;

        scale_one(&member, gst_value_list_get_value(ints, i), factor, is_rounded);
        gst_value_list_append_and_take_value(result, &member);
    }
}
