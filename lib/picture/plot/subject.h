/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a plot is of: the series in a stream's frames, with their names and units. */
#ifndef PICTURE_SUBJECT_H
#define PICTURE_SUBJECT_H

#include "plot/plot.h"
#include "plot/quantity.h"

/* A channel, or a pair of them. */
struct series {
    size_t first;     /* its first bin, among those of a frame */
    uint64_t number;  /* of the channel */
    const char *name; /* NULL where it has only that number */
    const char *unit; /* of what is shown */
    size_t group;     /* those with one unit, counted from 0 in order of appearance */
};

struct subject {
    struct plot_request request;
    struct pool *pool;
    struct quantity quantity;
    double start, period; /* of the frames, in seconds */
    size_t frame_size;
    fftflow_axis bins; /* a signal has one */
    struct axis band;  /* the part of them that is shown */
    struct series *series;
    size_t count;
    size_t group_count;
};

/* Sets all but the band. False means no memory. */
bool subject_init(struct subject *subject, const struct plot_request *request, struct pool *pool);

/* A bin of a frame, as its real and imaginary parts. */
void subject_read(const struct subject *subject, const void *frame, size_t bin, double parts[2]);

/* Adds a frame's measures to `sums`, which is (series, bins). */
void subject_accumulate(const struct subject *subject, const void *frame, double *sums);

/* Turns the sums of that many frames into means, scaled as the request asks. */
void subject_take_means(const struct subject *subject, double *sums, uint64_t frames);

/* NULL means no memory. A brief name suits a low panel. */
const char *subject_name(const struct subject *subject, const struct series *series, bool is_brief);

struct scale subject_bin_scale(const struct subject *subject);
struct scale subject_series_scale(const struct subject *subject);

/* `series` is NULL for all of them together. */
struct scale subject_value_scale(const struct subject *subject, const struct series *series,
                                 struct axis range);

#endif
