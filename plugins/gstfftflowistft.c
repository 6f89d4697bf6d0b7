/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstfftflowelements.h"
#include "gstfftflowfilter.h"

typedef GstFftflowFilter GstFftflowIstft;
typedef GstFftflowFilterClass GstFftflowIstftClass;

G_DEFINE_TYPE(GstFftflowIstft, gst_fftflow_istft, GST_TYPE_FFTFLOW_FILTER)

static void gst_fftflow_istft_class_init(GstFftflowIstftClass *klass)
{
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Inverse short-time Fourier transform", "Filter/Converter/Audio",
        "Turns spectra back into a signal", GST_FFTFLOW_AUTHOR);
    gst_fftflow_filter_class_add_pads(klass, GST_FFTFLOW_COMPLEX_SPECTRUM_CAPS,
                                      GST_FFTFLOW_SIGNAL_CAPS);
    gst_fftflow_filter_class_add_stage(klass, "istft");
}

static void gst_fftflow_istft_init(G_GNUC_UNUSED GstFftflowIstft *self)
{
}
