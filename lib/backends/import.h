/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The operation that brings in an array from the caller's device memory. */
#ifndef FFL_BACKENDS_IMPORT_H
#define FFL_BACKENDS_IMPORT_H

#include "base/stream.h"

#define FFL_IMPORT_AXES 4

/* Fills `to`, in C order, with `scale` times real numbers that lie at any strides. */
typedef struct ffl_import_op {
    const void *from;
    fftflow_format format;
    void *to;
    int64_t shape[FFL_IMPORT_AXES];
    int64_t strides[FFL_IMPORT_AXES];
    /* The last axis starts at index `first` of `from`, which is zero outside 0 up to `length`. */
    int64_t first;
    int64_t length;
    double scale;
} ffl_import_op;

FFL_INLINE int64_t ffl_import_count(const ffl_import_op *op)
{
    return op->shape[0] * op->shape[1] * op->shape[2] * op->shape[3];
}

FFL_INLINE double ffl_import_value(const ffl_import_op *op, int64_t index)
{
    const int64_t along = op->first + index % op->shape[3];
    const int64_t row = index / op->shape[3];
    const int64_t plane = row / op->shape[2];
    const int64_t at = plane / op->shape[1] * op->strides[0] +
                       plane % op->shape[1] * op->strides[1] + row % op->shape[2] * op->strides[2] +
                       along * op->strides[3];

    if (along < 0 || along >= op->length)
        return 0;
    return op->scale * (op->format == FFTFLOW_F32 ? ((const float *)op->from)[at]
                                                  : ((const double *)op->from)[at]);
}

#endif
