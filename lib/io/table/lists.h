/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Arrays as programs hold them: in C's braces, Python's or MATLAB's brackets, or a .coe file. */
#ifndef FFL_IO_TABLE_LISTS_H
#define FFL_IO_TABLE_LISTS_H

#include "io/decoder.h"
#include "io/table/lines.h"

/*
 * Sets the reader's `whole` array where the text is such a list, and else leaves it NULL. `lines`
 * is at its start, and is left anywhere.
 */
fftflow_status ffl_load_list(fftflow_reader *reader, ffl_lines *lines);

#endif
