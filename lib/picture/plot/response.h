/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The figure of an impulse response: panels by frequency, and below them panels by time. */
#ifndef PICTURE_RESPONSE_H
#define PICTURE_RESPONSE_H

#include <fftflow/design.h>

#include "figure/figure.h"
#include "plot/pool.h"
#include "plot/view.h"

#define RESPONSE_KINDS (FFTFLOW_RESPONSE_DECAY + 1)

struct response_request {
    struct view_request view;
    /* By kind, as fftflow_response() gives them; NULL where one is not shown. */
    const fftflow_array_info *tables[RESPONSE_KINDS];
    const fftflow_array_info *decay; /* which chooses the times to show */
};

static inline bool response_goes_by_hz(int kind)
{
    return kind < FFTFLOW_RESPONSE_IMPULSE;
}

/* Fills in all but the heading, from the pool. A failure leaves its cause in `error`. */
fftflow_status response_plot(const struct response_request *request, struct pool *pool,
                             struct figure *figure, char error[VIEW_ERROR_SIZE]);

#endif
