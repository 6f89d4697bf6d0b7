/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowmessages.h"
#include "elements/gstfftflowelements.h"

#define PACKAGE "fftflow"

GST_DEBUG_CATEGORY(gst_fftflow_debug);

static const struct {
    const gchar *name;
    GType (*get_type)(void);
} elements[] = {
    {"fftflowconvolve", gst_fftflow_convolve_get_type},
    {"fftflowdenoise", gst_fftflow_denoise_get_type},
    {"fftflowistft", gst_fftflow_istft_get_type},
    {"fftflowmask", gst_fftflow_mask_get_type},
    {"fftflowmath", gst_fftflow_math_get_type},
    {"fftflowmel", gst_fftflow_mel_get_type},
    {"fftflowscope", gst_fftflow_scope_get_type},
    {"fftflowsink", gst_fftflow_sink_get_type},
    {"fftflowspectrum", gst_fftflow_spectrum_get_type},
    {"fftflowsrc", gst_fftflow_src_get_type},
    {"fftflowstft", gst_fftflow_stft_get_type},
};

static gboolean plugin_init(GstPlugin *plugin)
{
    GST_DEBUG_CATEGORY_INIT(gst_fftflow_debug, "fftflow", 0, "fftflow elements");
    for (gsize i = 0; i < G_N_ELEMENTS(elements); i++)
        if (!gst_element_register(plugin, elements[i].name, GST_RANK_NONE, elements[i].get_type()))
            return FALSE;
    return TRUE;
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, fftflow,
                  "FFT convolution and STFT on the GPU or the CPU", plugin_init, FFL_VERSION,
                  GST_FFTFLOW_LICENSE, PACKAGE, "Unknown package origin")
