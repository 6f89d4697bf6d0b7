/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Opening a reader for a purpose other than streaming. */
#ifndef FFL_IO_READER_H
#define FFL_IO_READER_H

#include "io/decoder.h"

typedef enum ffl_purpose {
    FFL_FOR_STREAM,
    FFL_FOR_ARRAY,
    FFL_FOR_FILTER,
    FFL_FOR_CURVE,
    FFL_FOR_MEASUREMENT, /* a curve or a filter */
} ffl_purpose;

fftflow_status ffl_reader_open(const char *path, const fftflow_read_settings *settings,
                               ffl_purpose purpose, fftflow_reader **reader);

#endif
