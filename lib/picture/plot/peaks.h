/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the peaks of a panel that are worth a mark. */
#ifndef PICTURE_PEAKS_H
#define PICTURE_PEAKS_H

#include "figure/figure.h"

#define PEAKS_MOST 10

/* The highest first. It starts as zero. */
struct peaks {
    struct mark marks[PEAKS_MOST];
    size_t count;
};

struct peak_search {
    const struct axis *across;
    double least_rise; /* above its surroundings, in the unit of y */
    double depth;      /* below the highest peak, where the rest stop counting */
};

/*
 * Adds those of a line that stand clear of their surroundings and of the noise. Of peaks that lie
 * close together, in any lines, the highest is kept. `scratch` has room for `count` numbers.
 */
void peaks_find(struct peaks *peaks, const struct peak_search *search, size_t trace,
                const struct point *points, size_t count, double *scratch);

#endif
