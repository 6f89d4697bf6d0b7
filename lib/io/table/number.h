/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Numbers in text, the same in every locale. */
#ifndef FFL_IO_TABLE_NUMBER_H
#define FFL_IO_TABLE_NUMBER_H

#include <fftflow/array.h>

/*
 * Reads the longest number that starts at `text`, correctly rounded, and returns its end, or NULL
 * where there is none. `point` is the decimal mark. "nan" and "inf" are numbers; one too large
 * for a double is not. Any byte that cannot continue a number stops it.
 */
const char *ffl_scan_number(const char *text, char point, double *value);

/* The whole of `text`, less blanks around it, as a finite number. */
fftflow_status ffl_parse_number(const char *text, double *value);

/* Numbers between commas, as a 1-D f64 array called `name`. */
fftflow_status ffl_parse_number_list(const char *name, const char *text, fftflow_array **array);

#define FFL_MAX_NUMBER_SIZE 32

/* Writes few digits that give the same double or float back, with no NUL, and returns their end. */
char *ffl_format_number(char *at, double value, bool is_single);

/* digits * 10^exponent */
typedef struct ffl_decimal {
    uint64_t digits;
    int64_t exponent;
} ffl_decimal;

/* The nearest double. */
double ffl_decimal_value(ffl_decimal number);

#endif
