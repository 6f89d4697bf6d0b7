/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the values of a stream are averaged, shown and labelled. */
#ifndef PICTURE_QUANTITY_H
#define PICTURE_QUANTITY_H

#include <fftflow/stream.h>

#include "plot/pool.h"

/* How the unit of a value follows from those of its channel and its reference. */
typedef enum unit_rule {
    UNIT_SAME,
    UNIT_PRODUCT,
    UNIT_RATIO,
    UNIT_NONE,
} unit_rule;

/*
 * Values are averaged as their "measure": a power where they are shown in dB, and otherwise
 * themselves, or their magnitude if they are complex.
 */
struct quantity {
    const char *name;
    unit_rule rule;
    bool shows_db;
    bool is_amplitude; /* its square is the power */
    bool has_phase;    /* that is worth drawing */

    bool comes_in_db;
    bool is_complex;
    bool is_density;
};

/* With `is_level` the values are powers or amplitudes that read as those of tones. */
struct quantity quantity_of(const fftflow_shape *shape, bool is_level);

/* `imaginary` is 0 for a real value. */
double quantity_measure(const struct quantity *quantity, double real, double imaginary);
double quantity_show(const struct quantity *quantity, double measure);

/* The same for an image, which needs few digits and is quicker for it. */
void quantity_show_pixels(const struct quantity *quantity, const double *measures, size_t count,
                          float *pixels);

/* The unit of what is shown. Those of the signals may be "". NULL means no memory. */
const char *quantity_unit(const struct quantity *quantity, const char *channel,
                          const char *reference, struct pool *pool);

#endif
