/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowfilter.h"
#include "elements/gstfftflowelements.h"

typedef GstFftflowFilter GstFftflowStft;
typedef GstFftflowFilterClass GstFftflowStftClass;

G_DEFINE_TYPE(GstFftflowStft, gst_fftflow_stft, GST_TYPE_FFTFLOW_FILTER)

static const GstFftflowDescription description = {
    .name = "Short-time Fourier transform",
    .kind = "Filter/Converter/Audio",
    .summary = "Turns a signal into spectra",
    .sink_caps = GST_FFTFLOW_SIGNAL_CAPS,
    .src_caps = GST_FFTFLOW_SPECTRUM_CAPS,
};

static void gst_fftflow_stft_class_init(GstFftflowStftClass *klass)
{
    gst_fftflow_class_describe(klass, &description);
    gst_fftflow_filter_class_set_stage(klass, "stft");
}

static void gst_fftflow_stft_init(G_GNUC_UNUSED GstFftflowStft *self)
{
}
