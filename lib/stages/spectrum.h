/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the stages that work on a spectrum frame by frame share. */
#ifndef FFL_STAGES_SPECTRUM_H
#define FFL_STAGES_SPECTRUM_H

#include <inttypes.h>

#include "stages/node.h"

/* `name` is what the message calls the taker. */
static inline fftflow_status ffl_require_complex(const char *name, const fftflow_stream *in)
{
    if (in->kind != FFTFLOW_SPECTRUM)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s takes a spectrum, not a signal: put stft before it",
                        name);
    if (in->values != FFTFLOW_VALUES_COMPLEX)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s needs complex values, not %s", name,
                        fftflow_values_name(in->values));
    return FFTFLOW_OK;
}

static inline ffl_demand ffl_demand_per_bin(const fftflow_stream *in, double nanoseconds)
{
    return (ffl_demand){nanoseconds * (double)in->channels * (double)in->bins};
}

static inline int64_t ffl_default_fft_size(const fftflow_stage *stage, const fftflow_stream *signal)
{
    (void)stage, (void)signal;
    return FFL_DEFAULT_FFT_SIZE;
}

/* The first `frames` of the step. */
static inline ffl_spectra ffl_node_spectra(const ffl_node *node, int64_t frames)
{
    return (ffl_spectra){node->in->ring.data, node->out->ring.data, frames,
                         (int64_t)node->in->stream.channels, (int64_t)node->in->stream.bins};
}

/* In Hz. The upper half of a two-sided spectrum is negative, as in NumPy. */
static inline double ffl_bin_frequency(const fftflow_stream *spectrum, int64_t bin)
{
    const int64_t size = (int64_t)spectrum->fft_size;

    return (double)(spectrum->iq && 2 * bin >= size ? bin - size : bin) * spectrum->rate /
           (double)size;
}

#endif
