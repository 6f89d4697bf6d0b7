/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Signals, spectra and arrays as .npy, with their description beside them. */
#ifndef FFL_IO_FORMATS_NPY_H
#define FFL_IO_FORMATS_NPY_H

#include <fftflow/io.h>

#include "io/bytes/output.h"
#include "io/formats/npy_header.h"

fftflow_status ffl_npy_open_decoder(fftflow_reader *reader, const char *path);
fftflow_status ffl_npy_open_encoder(fftflow_writer *writer, const char *path,
                                    const fftflow_write_settings *settings);

/* Commits the output. */
fftflow_status ffl_npy_save_array(ffl_output *output, const char *path,
                                  const fftflow_array_info *array);

#endif
