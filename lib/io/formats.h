/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Choosing the decoder or encoder for a file. */
#ifndef FFL_IO_FORMATS_H
#define FFL_IO_FORMATS_H

#include <fftflow/io.h>

/* Opens the reader's input, and fills in what the file says of itself. */
fftflow_status ffl_open_decoder(fftflow_reader *reader, const char *path);

/* Opens the writer's outputs, and settles its sample format. */
fftflow_status ffl_open_encoder(fftflow_writer *writer, const char *path,
                                const fftflow_write_settings *settings);

#endif
