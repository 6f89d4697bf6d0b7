/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Sets of positive ints in a field of caps: one int, a range, or a list. GStreamer cannot compare
 * lists that mix ints and ranges, so none is made here. Each `result` must be unset.
 */
#ifndef GST_FFTFLOW_INTS_H
#define GST_FFTFLOW_INTS_H

#include <gst/gst.h>

gboolean gst_fftflow_ints_contain(const GValue *ints, gint number);

/* `members` has one gint or more, which rise and are multiples of `step`. */
void gst_fftflow_ints_init(GValue *result, const GArray *members, gint step);

/*
 * Multiplies each by the factor. If they were rounded, to the nearest but at least to 1, the result
 * holds all the products that they may stand for.
 */
void gst_fftflow_ints_scale(GValue *result, const GValue *ints, gdouble factor,
                            gboolean is_rounded);

#endif
