/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A filter made ready on the host: checked, at the stream's rate, and reduced to real paths. */
#ifndef FFL_CONVOLVE_FILTER_H
#define FFL_CONVOLVE_FILTER_H

#include "stages/convolve/params.h"

/* One column of real taps. Several routes may share it. */
typedef struct ffl_kernel {
    const void *taps;
    fftflow_format format;
    int64_t stride;
    double sign;
    /* Counted from the filter's time zero, so a resampled kernel begins below 0. */
    int64_t begin;
    int64_t end;
} ffl_kernel;

/* Between rows of rings: an IQ channel is two of them. */
typedef struct ffl_route {
    int32_t input;
    int32_t output;
    int32_t kernel;
} ffl_route;

/* Taps on the device are never looked at, so these alone settle how their filter is laid out. */
typedef struct ffl_filter_shape {
    int64_t taps; /* 0 for a filter in host memory */
    int64_t channels;
    int64_t parts;
    int64_t output_rows;
    int64_t routes;
} ffl_filter_shape;

typedef struct ffl_filter {
    int64_t input_rows;
    int64_t output_rows;
    bool gives_iq;
    int64_t length;         /* from time zero, trailing zeros included */
    int64_t pre_ring;       /* taps before time zero */
    int64_t peak_position;  /* of the largest tap, or the centre where its channel is symmetric */
    int64_t latest_arrival; /* of the paths whose largest tap stands out, the latest such tap */
    double scale;
    ffl_filter_shape on_device;
    void *cuda_stream;

    ffl_kernel *kernels;
    int64_t kernel_count;
    ffl_route *routes; /* by output; the silent ones are left out */
    int64_t route_count;

    struct ffl_filter_part *parts;
    int64_t part_count;
} ffl_filter;

/* Free it whatever the result. */
fftflow_status ffl_filter_make(ffl_filter *filter, const fftflow_stage *stage,
                               const fftflow_stream *in, const ffl_runtime *runtime);
void ffl_filter_free(ffl_filter *filter);

/* The factor of a filter that is one real tap, the same for every channel; otherwise 0. */
double ffl_filter_plain_gain(const ffl_filter *filter);

#endif
