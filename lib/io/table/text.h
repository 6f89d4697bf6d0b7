/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* CSV and other text. */
#ifndef FFL_IO_TABLE_TEXT_H
#define FFL_IO_TABLE_TEXT_H

#include <fftflow/io.h>

#include "io/bytes/output.h"

/* The input is at its start. */
fftflow_status ffl_text_open_decoder(fftflow_reader *reader);

/* Sets the reader's `whole` array, whose shape only the whole text can tell. */
fftflow_status ffl_text_load_array(fftflow_reader *reader);

/* Whether a signal or a filter of this shape more likely has a channel in each row. */
static inline bool ffl_seems_transposed(int64_t rows, int64_t columns)
{
    return rows > 0 && columns > rows && columns > 8;
}

/* The separator that text with this extension is written with, or 0 where it is not text. */
char ffl_text_separator(const char *extension);

/* For a signal, or an averaged spectrum. */
fftflow_status ffl_text_open_encoder(fftflow_writer *writer, char separator,
                                     const fftflow_write_settings *settings);
fftflow_status ffl_text_save_array(ffl_output *output, char separator,
                                   const fftflow_array_info *array);

#endif
