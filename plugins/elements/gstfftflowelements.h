/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef GST_FFTFLOW_ELEMENTS_H
#define GST_FFTFLOW_ELEMENTS_H

#include <gst/gst.h>

GType gst_fftflow_convolve_get_type(void);
GType gst_fftflow_denoise_get_type(void);
GType gst_fftflow_istft_get_type(void);
GType gst_fftflow_mask_get_type(void);
GType gst_fftflow_math_get_type(void);
GType gst_fftflow_mel_get_type(void);
GType gst_fftflow_scope_get_type(void);
GType gst_fftflow_sink_get_type(void);
GType gst_fftflow_spectrum_get_type(void);
GType gst_fftflow_src_get_type(void);
GType gst_fftflow_stft_get_type(void);

#endif
