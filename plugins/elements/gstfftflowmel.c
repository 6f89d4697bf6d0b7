/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/gstfftflowfilter.h"
#include "elements/gstfftflowelements.h"

typedef GstFftflowFilter GstFftflowMel;
typedef GstFftflowFilterClass GstFftflowMelClass;

G_DEFINE_TYPE(GstFftflowMel, gst_fftflow_mel, GST_TYPE_FFTFLOW_FILTER)

static const GstFftflowDescription description = {
    .name = "Mel spectrogram",
    .kind = "Filter/Converter/Audio",
    .summary = "Reduces spectra to the magnitude, power or dB of mel bands or of bins",
    .sink_caps = GST_FFTFLOW_COMPLEX_SPECTRUM_CAPS,
    .src_caps = GST_FFTFLOW_SPECTRUM_CAPS ", values = (string) { magnitude, power, db }",
};

static void gst_fftflow_mel_class_init(GstFftflowMelClass *klass)
{
    gst_fftflow_class_describe(klass, &description);
    gst_fftflow_filter_class_set_stage(klass, "mel");
}

static void gst_fftflow_mel_init(G_GNUC_UNUSED GstFftflowMel *self)
{
}
