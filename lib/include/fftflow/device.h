/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where the work is done. */
#ifndef FFTFLOW_DEVICE_H
#define FFTFLOW_DEVICE_H

#include <fftflow/common.h>

FFTFLOW_BEGIN_DECLS

typedef struct fftflow_device_settings {
    /* "cuda", "cpu", or "auto": the GPU if it is usable. NULL is $FFTFLOW_BACKEND, else "auto". */
    const char *backend;
    uint64_t index;            /* which GPU */
    uint64_t threads;          /* host threads for computing and copying; 0 is one a core */
    fftflow_listener listener; /* hears what "auto" chose, and why */
    uint64_t reserved[8];
} fftflow_device_settings;

typedef struct fftflow_device_info {
    const char *backend; /* never "auto" */
    const char *name;
    uint64_t index;
    uint64_t count;        /* how many devices its back end has */
    uint64_t memory_bytes; /* in all */
    uint64_t threads;
    bool shares_host_memory; /* nothing is uploaded or downloaded */
} fftflow_device_info;

/*
 * Any number of chains and threads may share a device, which lives as long as anything made from
 * it. It does not survive fork().
 */
typedef struct fftflow_device fftflow_device;

/* `settings` may be NULL. */
FFTFLOW_API fftflow_status fftflow_device_open(const fftflow_device_settings *settings,
                                               fftflow_device **device);
FFTFLOW_API fftflow_device *fftflow_device_ref(fftflow_device *device);
FFTFLOW_API void fftflow_device_unref(fftflow_device *device);

/* The result belongs to the device. */
FFTFLOW_API const fftflow_device_info *fftflow_device_get_info(const fftflow_device *device);

FFTFLOW_END_DECLS

#endif
