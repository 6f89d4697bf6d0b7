/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Makes a figure of any stream, in memory that does not grow with its length. The shape decides
 * what kind: a signal is a waveform, one frame of bins is lines or an image of its channels, and
 * many such frames are a waterfall.
 */
#ifndef PICTURE_PLOT_H
#define PICTURE_PLOT_H

#include "figure/figure.h"
#include "plot/view.h"

/* Makes a steady tone of amplitude 1 read 0 dB. */
struct tone_scaling {
    double gain;      /* of power; 0 leaves the values as they are */
    double end_gain;  /* in its place for the first bin, and for one at the Nyquist frequency */
    bool has_nyquist; /* the last bin lies there */
};

/* What it points to outlives the plot. */
struct plot_request {
    struct view_request view;
    fftflow_shape shape;
    fftflow_format format; /* FFTFLOW_F32 or FFTFLOW_F64 */
    double seconds;        /* how long the signal is expected to be, or 0 */

    const uint64_t *numbers;  /* of each channel; or NULL to count from 1 */
    const char *const *names; /* of each channel, perhaps ending in a unit in brackets; or NULL */
    bool is_named;            /* even a lone channel gets its name or number written */
    uint64_t reference;       /* the channel that values relate to, from 1; or 0 */
    bool has_full_scale;
    bool is_windowed; /* a peak's place can be found between the bins */
    struct tone_scaling tones;
    bool is_spectrogram; /* every channel gets a waterfall, smooth and over the whole signal */
};

struct plot;

/* Refuses a view that the stream does not allow, with the cause in `error`. */
fftflow_status plot_new(const struct plot_request *request, struct plot **plot,
                        char error[VIEW_ERROR_SIZE]);

/* It accepts NULL. */
void plot_free(struct plot *plot);

void plot_add(struct plot *plot, const void *data, uint64_t frames);

/* Whether there are too many channels for waterfalls, so that frames are averaged. */
bool plot_averages_frames(const struct plot *plot);

/*
 * Fills in the size, the axes and the panels, which belong to the plot. `seconds` is the signal's
 * length, or 0. False means no memory.
 */
bool plot_finish(struct plot *plot, double seconds, struct figure *figure);

#endif
