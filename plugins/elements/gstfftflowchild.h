/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One stage of an fftflowchain, as an object with the properties of the stage's own element. */
#ifndef GST_FFTFLOW_CHILD_H
#define GST_FFTFLOW_CHILD_H

#include "base/gstfftflowbasefilter.h"

/* A child of `filter`, and a reference to it. Once it is unparented, setting it does nothing. */
GstObject *gst_fftflow_child_new(GstFftflowBaseFilter *filter, guint index,
                                 const fftflow_stage_info *info, const gchar *name);

/* Notes the values that the graph's text gives, which its properties have until they are set. */
void gst_fftflow_child_read_stage(GstObject *child, const fftflow_stage *stage);

#endif
