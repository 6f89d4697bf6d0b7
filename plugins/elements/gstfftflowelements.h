/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef GST_FFTFLOW_ELEMENTS_H
#define GST_FFTFLOW_ELEMENTS_H

#include <fftflow/fftflow.h>
#include <gst/gst.h>

GType gst_fftflow_chain_get_type(void);
GType gst_fftflow_convolve_get_type(void);
GType gst_fftflow_mask_get_type(void);
GType gst_fftflow_math_get_type(void);
GType gst_fftflow_scope_get_type(void);
GType gst_fftflow_spectrum_get_type(void);

/* For a stage that has none of the above. The first call for each is made as the plugin loads. */
GType gst_fftflow_stage_element_get_type(const fftflow_stage_info *info);

#endif
