/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Numbers in the text of a setting, the same in every locale. */
#ifndef FFL_IO_TABLE_NUMBER_H
#define FFL_IO_TABLE_NUMBER_H

#include <fftflow/array.h>

/* The whole of `text`, less blanks around it, as a finite number. */
fftflow_status ffl_parse_number(const char *text, double *value);

/* Numbers between commas, as a 1-D f64 array called `name`. */
fftflow_status ffl_parse_number_list(const char *name, const char *text, fftflow_array **array);

#endif
