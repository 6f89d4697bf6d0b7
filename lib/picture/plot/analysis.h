/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The transform that gives a spectrogram about a bin for each row and a frame for each column. */
#ifndef PICTURE_ANALYSIS_H
#define PICTURE_ANALYSIS_H

#include "plot/view.h"

struct analysis {
    uint64_t fft_size;
    uint64_t hop;
    uint64_t average; /* how many frames the psd stage takes the mean of */
};

/* `frames` is the signal's length, or FFTFLOW_UNKNOWN. An `fft_size` of 0 is chosen. */
struct analysis analysis_choose(const struct view_request *request, const fftflow_stream *signal,
                                uint64_t frames, uint64_t fft_size);

#endif
