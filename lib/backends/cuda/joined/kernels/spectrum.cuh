/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The bins that an inverse STFT takes. Takes: FORWARD and HAS_GAINS. */
#pragma once

#include "dft.cuh"

/* A frame's bins are given, or if FORWARD they are the signal's own, times any gains. */
template <int BINS>
struct spectrum {
    const complex *values;

    __forceinline__ spectrum(const ffl_kernel_arguments &arguments, int channel, int frame)
    {
        const long long row = min((long long)frame, arguments.last_gain_row);

        values = FORWARD ? (const complex *)arguments.gains +
                               (row * arguments.gain_channels +
                                (arguments.gain_channels > 1 ? channel : 0)) *
                                   BINS
                         : (const complex *)arguments.spectra +
                               (frame * arguments.row_stride + channel) * BINS;
    }

    /* With bin k as its first. */
    __forceinline__ spectrum from(int k) const
    {
        spectrum rest = *this;

        rest.values = afresh(values + k);
        return rest;
    }

    __forceinline__ complex at(int k, complex own) const
    {
        return !FORWARD ? read_only(values + k) : (HAS_GAINS ? own * read_only(values + k) : own);
    }

    __forceinline__ complex conjugate_at(int k, complex own) const
    {
        return conjugate(at(k, conjugate(own)));
    }
};
