/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inside of a whole transform. */
#ifndef FFL_WHOLE_TRANSFORM_H
#define FFL_WHOLE_TRANSFORM_H

#include <fftflow/transform.h>

#include "engine/device.h"

/* Numbers in C order, in host memory or on the device. */
typedef struct ffl_grid {
    void *data;
    fftflow_format format;
    bool is_complex;
    int64_t shape[3]; /* unused dimensions are 1 */
} ffl_grid;

static inline int64_t ffl_grid_elements(const ffl_grid *grid)
{
    return grid->shape[0] * grid->shape[1] * grid->shape[2];
}

static inline int64_t ffl_grid_bytes(const ffl_grid *grid)
{
    return ffl_grid_elements(grid) * (grid->is_complex ? 2 : 1) * ffl_format_size(grid->format);
}

/*
 * Fills `to` with `from` times `scale`, on the host. Where `to` is longer along a dimension, the
 * rest is the mirror image that the spectrum of a real signal has along the dimensions `mirrored`.
 * Returns how many numbers were not finite: they become zero, or with `saturates` the largest.
 */
int64_t ffl_grid_convert(ffl_workers *workers, const ffl_grid *from, const ffl_grid *to,
                         double scale, const bool mirrored[3], bool saturates);

/* What "auto" should weigh for the transforms of `spec`. */
ffl_job_size ffl_transform_job(const ffl_plan_spec *spec, const fftflow_device_settings *settings);

/* Takes `given`, or opens a device for the job. */
fftflow_status ffl_transform_device(fftflow_device *given, const fftflow_device_settings *settings,
                                    ffl_job_size job, fftflow_device **device);

#endif
