/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowfilter.h"
#include "elements/gstfftflowelements.h"

typedef GstFftflowFilter GstFftflowIstft;
typedef GstFftflowFilterClass GstFftflowIstftClass;

G_DEFINE_TYPE(GstFftflowIstft, gst_fftflow_istft, GST_TYPE_FFTFLOW_FILTER)

static const GstFftflowDescription description = {
    .name = "Inverse short-time Fourier transform",
    .kind = "Filter/Converter/Audio",
    .summary = "Turns spectra back into a signal",
    .sink_caps = GST_FFTFLOW_COMPLEX_SPECTRUM_CAPS,
    .src_caps = GST_FFTFLOW_SIGNAL_CAPS,
};

static void gst_fftflow_istft_class_init(GstFftflowIstftClass *klass)
{
    gst_fftflow_class_describe(klass, &description);
    gst_fftflow_filter_class_set_stage(klass, "istft");
}

static void gst_fftflow_istft_init(G_GNUC_UNUSED GstFftflowIstft *self)
{
}
