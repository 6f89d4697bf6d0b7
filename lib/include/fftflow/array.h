/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tables of numbers that stages take as settings: filters, windows, masks. */
#ifndef FFTFLOW_ARRAY_H
#define FFTFLOW_ARRAY_H

#include <fftflow/stream.h>

FFTFLOW_BEGIN_DECLS

typedef struct fftflow_array_info {
    const void *data;      /* in C order */
    fftflow_format format; /* FFTFLOW_F32 or FFTFLOW_F64 */
    bool is_complex;       /* each element is a real and an imaginary part */
    /* Unused dimensions are 0. A filter is (taps), (taps, channels) or (taps, inputs, outputs). */
    uint64_t shape[3];
    double rate;      /* in Hz, or 0 where the data suits any rate */
    const char *name; /* what messages call it, such as its file; may be NULL */
    /*
     * `data` is memory of the chain's device, for a parameter that `allows_device`. It is not
     * copied, and its values are not checked. A call that makes or updates a chain reads it, in
     * order on `cuda_stream`, so what is queued there after that call may change or free it.
     */
    bool on_device;
    void *cuda_stream;
    int64_t strides[3]; /* of such data, in elements; all 0 is C order */
    uint64_t reserved[3];
} fftflow_array_info;

/* An array never changes, and any thread may use it. */
typedef struct fftflow_array fftflow_array;

/* Copies the name, and data that is not on the device. */
FFTFLOW_API fftflow_status fftflow_array_new(const fftflow_array_info *info, fftflow_array **array);
FFTFLOW_API fftflow_array *fftflow_array_ref(fftflow_array *array);
FFTFLOW_API void fftflow_array_unref(fftflow_array *array);

/* The result belongs to the array. */
FFTFLOW_API const fftflow_array_info *fftflow_array_get_info(const fftflow_array *array);

FFTFLOW_END_DECLS

#endif
