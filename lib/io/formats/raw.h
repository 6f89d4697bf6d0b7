/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Samples with no header. */
#ifndef FFL_IO_FORMATS_RAW_H
#define FFL_IO_FORMATS_RAW_H

#include <fftflow/io.h>

#include "io/encoding.h"

typedef struct ffl_raw_format {
    const char *name;
    ffl_encoding encoding;
} ffl_raw_format;

/* By its name or by an extension that stands for it; NULL where there is none. */
const ffl_raw_format *ffl_raw_find(const char *name);

/* The same for a name that the user gave. */
fftflow_status ffl_raw_parse(const char *name, const ffl_raw_format **format);

fftflow_status ffl_raw_open_decoder(fftflow_reader *reader, const ffl_raw_format *format);
fftflow_status ffl_raw_open_encoder(fftflow_writer *writer, const ffl_raw_format *format,
                                    const fftflow_write_settings *settings);

#endif
