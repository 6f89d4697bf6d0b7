/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef GST_FFTFLOW_FILES_H
#define GST_FFTFLOW_FILES_H

#include <gst/gst.h>

GType gst_fftflow_sink_get_type(void);
GType gst_fftflow_src_get_type(void);

#endif
