/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What stands above a column of results. */
#ifndef FFL_IO_TABLE_HEADINGS_H
#define FFL_IO_TABLE_HEADINGS_H

#include "base/stream.h"

#define FFL_HEADING_SIZE 4608

/*
 * `names` are the channels', or NULL. A name such as "X (g)" gets the unit of the stream's values.
 * All pairs are each reference with every channel: "x to y".
 */
void ffl_print_heading(const fftflow_stream *stream, char *const names[], int64_t column,
                       char heading[FFL_HEADING_SIZE]);

#endif
