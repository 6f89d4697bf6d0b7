/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Properties made from the parameters that a stage declares. */
#ifndef GST_FFTFLOW_PARAMS_H
#define GST_FFTFLOW_PARAMS_H

#include <fftflow/fftflow.h>
#include <gst/gst.h>

/* Such as "GstFftflowMelScale" for "mel-scale". The caller frees it. */
gchar *gst_fftflow_type_name(const gchar *words);

/* NULL if there is no such type. */
const fftflow_stage_info *gst_fftflow_stage_type_find(const gchar *name);

/* NULL if that type of stage has none of this name. */
const fftflow_param *gst_fftflow_param_find(const gchar *stage_type, const gchar *name);

GParamSpec *gst_fftflow_param_spec_new(const gchar *stage_type, const fftflow_param *param);

/* Whether a value for the first unsets the second, as one for `taps` does `ir`. */
gboolean gst_fftflow_param_displaces(const fftflow_param *param, const fftflow_param *other);

/* Whether this value of such a property is the default. */
gboolean gst_fftflow_param_is_default(const fftflow_param *param, const GValue *value);

/* Sets a stage from such a property: loads any file that it names, and unsets what it displaces. */
gboolean gst_fftflow_param_apply(fftflow_stage *stage, const fftflow_param *param,
                                 const GValue *value, const fftflow_listener *listener,
                                 GError **error);

/* The reverse. `value` has the property's type. */
void gst_fftflow_param_read(const fftflow_stage *stage, const fftflow_param *param, GValue *value);

/* A setting as the graph's text has it. The caller frees it. */
gchar *gst_fftflow_param_to_text(const fftflow_stage *stage, const fftflow_param *param);

/* Boxes an fftflow_array, which can be the value of a file's or a list's parameter. */
GType gst_fftflow_array_get_type(void);

#endif
