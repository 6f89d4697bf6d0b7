/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a spectrogram shows of an input: from the flags, and where they are silent from the input.
 */
#ifndef COMMAND_PICTURE_VIEW_H
#define COMMAND_PICTURE_VIEW_H

#include "arguments/args.h"
#include "axis.h"

struct view {
    int width; /* of a panel, in pixels */
    int height;
    struct axis frequency;
    uint64_t fft_size;
    uint64_t hop;
    double column_samples; /* at least the hop */
};

struct view view_choose(const struct args *args, const fftflow_file_info *input);

double view_find_peak(const float *levels, size_t count);

/* The dB at the ends of the colour scale, for a picture of these levels. */
struct axis view_choose_scale(const struct args *args, double peak, const float *levels,
                              size_t count);

#endif
