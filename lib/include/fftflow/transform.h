/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Transforms of whole arrays, and deconvolution. Any thread may call them, and they wait. */
#ifndef FFTFLOW_TRANSFORM_H
#define FFTFLOW_TRANSFORM_H

#include <fftflow/array.h>
#include <fftflow/device.h>

FFTFLOW_BEGIN_DECLS

typedef struct fftflow_transform_settings {
    /* Over the last two dimensions, in place of down the first. The others are a batch. */
    bool is_2d;
    bool inverse; /* scaled, so that it undoes the forward transform */
    /*
     * The signal is real, and its spectrum is the n / 2 + 1 values that are not redundant, along
     * the last dimension that is transformed. Otherwise the result is complex, in the input's
     * shape.
     */
    bool half;
    uint64_t length;          /* n, for the inverse of a half; by default it is taken to be even */
    fftflow_format precision; /* of the arithmetic and the result; by default the input's format */

    /* With no device the call opens its own, and "auto" weighs the job. */
    fftflow_device *device;
    fftflow_device_settings device_settings;
    fftflow_listener listener; /* hears of values that were not finite, or did not fit */
    /* If set, a call that succeeds leaves the device that it used here, for the caller to unref. */
    fftflow_device **used_device;
    uint64_t reserved[8];
} fftflow_transform_settings;

/* As NumPy's fft, rfft, fft2 and rfft2 and their inverses, at any size. `settings` may be NULL. */
FFTFLOW_API fftflow_status fftflow_transform(const fftflow_transform_settings *settings,
                                             const fftflow_array *input, fftflow_array **output);

typedef struct fftflow_deconvolve_settings {
    /* Frames of the response; by default as many as were recorded from the reference's end on. */
    uint64_t length;
    /*
     * What is added to the reference's power at each frequency before dividing by it, as a share
     * of its highest, from 1e-12 up. By default it follows the noise in the recording.
     */
    double epsilon;
    fftflow_format precision; /* of the result: FFTFLOW_F32, the default, or FFTFLOW_F64 */

    /* These are as for a transform. */
    fftflow_device *device;
    fftflow_device_settings device_settings;
    fftflow_listener listener;
    fftflow_device **used_device;

    /*
     * Leaves out the wait before the response, and the noise after it unless `length` sets the end.
     * The listener hears how much.
     */
    bool trim;
    uint64_t reserved[7];
} fftflow_deconvolve_settings;

/*
 * Finds the response that, convolved with `reference`, gives `recording`. All are (frames) or
 * (frames, channels), and the reference has one channel or as many as the recording. `settings`
 * may be NULL.
 */
FFTFLOW_API fftflow_status fftflow_deconvolve(const fftflow_deconvolve_settings *settings,
                                              const fftflow_array *recording,
                                              const fftflow_array *reference,
                                              fftflow_array **response);

FFTFLOW_END_DECLS

#endif
