/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowmessages.h"
#include "elements/gstfftflowelements.h"
#include "files/gstfftflowfiles.h"

#define PACKAGE "fftflow"

GST_DEBUG_CATEGORY(gst_fftflow_debug);

/* The elements with code of their own. Every other type of stage gets one that has none. */
static const struct {
    const gchar *name;
    GType (*get_type)(void);
} elements[] = {
    {"chain", gst_fftflow_chain_get_type},       {"convolve", gst_fftflow_convolve_get_type},
    {"mask", gst_fftflow_mask_get_type},         {"math", gst_fftflow_math_get_type},
    {"scope", gst_fftflow_scope_get_type},       {"sink", gst_fftflow_sink_get_type},
    {"spectrum", gst_fftflow_spectrum_get_type}, {"src", gst_fftflow_src_get_type},
};

static gboolean has_own_code(const gchar *name)
{
    for (gsize i = 0; i < G_N_ELEMENTS(elements); i++)
        if (g_str_equal(name, elements[i].name))
            return TRUE;
    return FALSE;
}

static gboolean add_element(GstPlugin *plugin, const gchar *name, GType type)
{
    g_autofree gchar *full_name = g_strconcat("fftflow", name, NULL);

    return gst_element_register(plugin, full_name, GST_RANK_NONE, type);
}

static gboolean plugin_init(GstPlugin *plugin)
{
    const fftflow_stage_info *stage = NULL;
    gboolean ok = TRUE;

    GST_DEBUG_CATEGORY_INIT(gst_fftflow_debug, "fftflow", 0, "fftflow elements");
    for (guint i = 0; ok && (stage = fftflow_stage_type(i)); i++)
        ok = has_own_code(stage->name) ||
             add_element(plugin, stage->name, gst_fftflow_stage_element_get_type(stage));
    for (gsize i = 0; ok && i < G_N_ELEMENTS(elements); i++)
        ok = add_element(plugin, elements[i].name, elements[i].get_type());
    return ok;
}

GST_PLUGIN_DEFINE(GST_VERSION_MAJOR, GST_VERSION_MINOR, fftflow,
                  "FFT convolution and STFT on the GPU or the CPU", plugin_init, FFL_VERSION,
                  GST_FFTFLOW_LICENSE, PACKAGE, "Unknown package origin")
