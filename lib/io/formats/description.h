/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* NAME.npy.json, which says what NAME.npy holds. */
#ifndef FFL_IO_FORMATS_DESCRIPTION_H
#define FFL_IO_FORMATS_DESCRIPTION_H

#include <fftflow/stream.h>

#include "io/bytes/output.h"
#include "io/formats/npy_header.h"

typedef struct ffl_description {
    bool is_present;
    fftflow_stream stream; /* without format, channels and bins; the rate may be 0 */
    int rank;
    int64_t shape[FFL_NPY_MAX_RANK];
    uint64_t signal_frames; /* or FFTFLOW_UNKNOWN */
    uint64_t channel_mask;
    char *const *channel_names; /* only written: one for each channel, then NULL; or NULL */
} ffl_description;

/*
 * Reads the description of the array at `array_path`. One that is missing, or that another program
 * wrote, is not present. The caller releases the stream's custom window, even after a failure.
 */
fftflow_status ffl_description_load(const char *array_path, ffl_description *description);

bool ffl_description_exists(const char *array_path);

fftflow_status ffl_description_open_output(const char *array_path, ffl_output **output);
fftflow_status ffl_description_write(ffl_output *output, const ffl_description *description);

#endif
