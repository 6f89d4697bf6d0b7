/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The last part of fftflowscope: an element that makes video of spectra in dB. */
#ifndef GST_FFTFLOW_RENDERER_H
#define GST_FFTFLOW_RENDERER_H

#include <gst/gst.h>

#if G_BYTE_ORDER == G_LITTLE_ENDIAN
#define GST_FFTFLOW_VIDEO_FORMAT "BGRx"
#else
#define GST_FFTFLOW_VIDEO_FORMAT "xRGB"
#endif

#define GST_FFTFLOW_VIDEO_CAPS                                                                     \
    "video/x-raw, format = (string) " GST_FFTFLOW_VIDEO_FORMAT ", width = (int) [ 1, 16384 ], "    \
    "height = (int) [ 1, 16384 ], framerate = (fraction) [ 1/3600, 1000/1 ]"

#define GST_TYPE_FFTFLOW_RENDERER (gst_fftflow_renderer_get_type())
G_DECLARE_FINAL_TYPE(GstFftflowRenderer, gst_fftflow_renderer, GST, FFTFLOW_RENDERER, GstElement)

/* Its properties, which the scope has too. */
GParamSpec *gst_fftflow_top_spec_new(void);
GParamSpec *gst_fftflow_range_spec_new(void);
GParamSpec *gst_fftflow_axis_spec_new(void);

#endif
