/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Properties made from the parameters that a stage declares. */
#ifndef GST_FFTFLOW_PARAMS_H
#define GST_FFTFLOW_PARAMS_H

#include <fftflow/fftflow.h>
#include <gst/gst.h>

GParamSpec *gst_fftflow_param_spec_new(const gchar *stage_type, const fftflow_param *param);

/* Gives a stage the value of such a property. This loads a file, if it names one. */
gboolean gst_fftflow_param_apply(fftflow_stage *stage, const fftflow_param *param,
                                 const GValue *value, const fftflow_listener *listener,
                                 GError **error);

/* Boxes an fftflow_array, which can be the value of a file's or a list's parameter. */
GType gst_fftflow_array_get_type(void);

#endif
