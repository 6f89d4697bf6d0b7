/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Measures what a denoiser takes out of a stream's opening, and warns where that is much of it. */
#ifndef FFL_DENOISE_LOSS_H
#define FFL_DENOISE_LOSS_H

#include "stages/averager.h"

/* It starts as zeros, and does nothing unless it has been reserved. */
typedef struct ffl_loss {
    ffl_node *node;
    int64_t most_frames;
    ffl_averager sides[2]; /* of the input's power and the output's */
    void *means;           /* a row for each side, on the device */
    void *downloaded;
    ffl_event *arrival;
    bool is_sent;
    bool is_judged;
} ffl_loss;

/* These go with the node's functions of the same names. `run` follows the node's own operation. */
void ffl_loss_reserve(ffl_loss *loss, ffl_node *node);
fftflow_status ffl_loss_start(ffl_loss *loss);
fftflow_status ffl_loss_run(ffl_loss *loss, int64_t frames);
void ffl_loss_reset(ffl_loss *loss);
void ffl_loss_destroy(ffl_loss *loss);

#endif
