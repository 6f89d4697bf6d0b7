/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A spectrogram on its way from a chain's power spectrum to a PNG file. */
#ifndef COMMAND_PICTURE_H
#define COMMAND_PICTURE_H

#include "arguments/args.h"
#include "grid.h"
#include "jobs/figure_loader.h"
#include "jobs/output.h"
#include "jobs/selection.h"

/* How many channels are drawn where the user has not chosen. */
#define PICTURE_USUAL_PANELS 12

struct picture {
    /* The caller sets these, and zeroes the rest. */
    const struct args *args;
    const char *input;
    const struct selection *selection;

    struct loader loader;
    struct grid grid;
    double reference; /* the power of a tone of amplitude 1 */
    double peak_db;   /* of the brightest pixel */
};

struct view picture_view(const struct args *args, const fftflow_file_info *input);

/* Refuses a view that the input does not have. */
bool picture_check(const struct picture *picture, struct failure *failure);

/* `stft` is the stage that makes `spectrum`. Clear a picture in any case. */
bool picture_open(struct picture *picture, const fftflow_stage *stft,
                  const fftflow_stream *spectrum, struct failure *failure);
void picture_clear(struct picture *picture);

/* Draws what was added to the cells, and writes it to an output that takes bytes. */
bool picture_write(struct picture *picture, uint64_t signal_frames, struct output *output,
                   struct failure *failure);

#endif
