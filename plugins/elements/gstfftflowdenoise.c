/* SPDX-License-Identifier: LGPL-2.1-or-later */

#include "base/gstfftflowfilter.h"
#include "elements/gstfftflowelements.h"

#define CAPS GST_FFTFLOW_SIGNAL_CAPS "; " GST_FFTFLOW_COMPLEX_SPECTRUM_CAPS

typedef GstFftflowFilter GstFftflowDenoise;
typedef GstFftflowFilterClass GstFftflowDenoiseClass;

G_DEFINE_TYPE(GstFftflowDenoise, gst_fftflow_denoise, GST_TYPE_FFTFLOW_FILTER)

static const GstFftflowDescription description = {
    .name = "Noise reduction",
    .kind = "Filter/Effect/Audio",
    .summary = "Removes steady noise from a signal or from spectra",
    .sink_caps = CAPS,
    .src_caps = CAPS,
};

static void gst_fftflow_denoise_class_init(GstFftflowDenoiseClass *klass)
{
    gst_fftflow_class_describe(klass, &description);

    gst_fftflow_filter_class_set_stage(klass, "denoise");
}

static void gst_fftflow_denoise_init(G_GNUC_UNUSED GstFftflowDenoise *self)
{
}
