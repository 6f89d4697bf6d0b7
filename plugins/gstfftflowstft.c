/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstfftflowelements.h"
#include "gstfftflowfilter.h"

typedef GstFftflowFilter GstFftflowStft;
typedef GstFftflowFilterClass GstFftflowStftClass;

G_DEFINE_TYPE(GstFftflowStft, gst_fftflow_stft, GST_TYPE_FFTFLOW_FILTER)

static void gst_fftflow_stft_class_init(GstFftflowStftClass *klass)
{
    gst_element_class_set_static_metadata(GST_ELEMENT_CLASS(klass), "Short-time Fourier transform",
                                          "Filter/Converter/Audio", "Turns a signal into spectra",
                                          GST_FFTFLOW_AUTHOR);
    gst_fftflow_filter_class_add_pads(klass, GST_FFTFLOW_SIGNAL_CAPS, GST_FFTFLOW_SPECTRUM_CAPS);
    gst_fftflow_filter_class_add_stage(klass, "stft");
}

static void gst_fftflow_stft_init(G_GNUC_UNUSED GstFftflowStft *self)
{
}
