/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Properties made from the parameters that a stage declares. */
#ifndef GST_FFTFLOW_PARAMS_H
#define GST_FFTFLOW_PARAMS_H

#include <fftflow/fftflow.h>
#include <gst/gst.h>

/* NULL if that type of stage has none of this name. */
const fftflow_param *gst_fftflow_param_find(const gchar *stage_type, const gchar *name);

GParamSpec *gst_fftflow_param_spec_new(const gchar *stage_type, const fftflow_param *param);

/* Whether this value of such a property is the default. */
gboolean gst_fftflow_param_is_default(const fftflow_param *param, const GValue *value);

/* Gives a stage the value of such a property. This loads a file, if it names one. */
gboolean gst_fftflow_param_apply(fftflow_stage *stage, const fftflow_param *param,
                                 const GValue *value, const fftflow_listener *listener,
                                 GError **error);

/* Boxes an fftflow_array, which can be the value of a file's or a list's parameter. */
GType gst_fftflow_array_get_type(void);

#endif
