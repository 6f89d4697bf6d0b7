/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gstfftflowelements.h"
#include "gstfftflowfilter.h"

typedef GstFftflowFilter GstFftflowMel;
typedef GstFftflowFilterClass GstFftflowMelClass;

G_DEFINE_TYPE(GstFftflowMel, gst_fftflow_mel, GST_TYPE_FFTFLOW_FILTER)

static void gst_fftflow_mel_class_init(GstFftflowMelClass *klass)
{
    gst_element_class_set_static_metadata(
        GST_ELEMENT_CLASS(klass), "Mel spectrogram", "Filter/Converter/Audio",
        "Reduces spectra to the magnitude, power or dB of mel bands or of bins",
        GST_FFTFLOW_AUTHOR);
    gst_fftflow_filter_class_add_pads(klass, GST_FFTFLOW_COMPLEX_SPECTRUM_CAPS,
                                      GST_FFTFLOW_SPECTRUM_CAPS
                                      ", values = (string) { magnitude, power, db }");
    gst_fftflow_filter_class_add_stage(klass, "mel");
}

static void gst_fftflow_mel_init(G_GNUC_UNUSED GstFftflowMel *self)
{
}
