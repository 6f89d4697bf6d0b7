/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef FFL_ENGINE_DEVICE_H
#define FFL_ENGINE_DEVICE_H

#include <fftflow/device.h>
#include <sys/types.h>

#include "backends/backend.h"

struct fftflow_device {
    _Atomic int references;
    ffl_context *context;
    ffl_workers *workers;
    bool shares_workers;
    pid_t process; /* that the workers run in */
    fftflow_device_info info;
};

/* A job of known length, for "auto" to weigh. */
typedef struct ffl_job_size {
    double cpu_seconds; /* on one core */
    double bytes;       /* of its input or its output, whichever is the larger */
} ffl_job_size;

/* `job` may be NULL. */
fftflow_status ffl_device_open(const fftflow_device_settings *settings, const ffl_job_size *job,
                               fftflow_device **device);

/* Loads the module of a back end, which then stays. `name` is a plain word. */
fftflow_status ffl_load_backend(const char *name, const ffl_backend **backend);

#endif
