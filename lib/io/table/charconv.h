/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* C++'s std::from_chars() and std::to_chars(), which are fast, exact and free of the locale. */
#ifndef FFL_IO_TABLE_CHARCONV_H
#define FFL_IO_TABLE_CHARCONV_H

#include <fftflow/common.h>

FFTFLOW_BEGIN_DECLS

#define FFL_MAX_VALUE_SIZE 1200 /* of a number or a time that is read, with its NUL */
#define FFL_MAX_NUMBER_SIZE 32  /* of one that is written */

/*
 * Reads the longest number that starts at `text`, correctly rounded, and returns its end, or NULL
 * where there is none. The text goes up to `end`, which is within a string, and `point` is the
 * decimal mark. A leading plus and Fortran's D for E are taken. "nan" and "inf" are numbers; one
 * too large for a double is not.
 */
const char *ffl_scan_number(const char *text, const char *end, char point, double *value);

/* The same for one or more, parted by `separator` and any spaces. `values` may be unaligned. */
const char *ffl_scan_numbers(const char *text, const char *end, char point, char separator,
                             int64_t count, void *values);

/* As ffl_scan_number(), for a whole number that fits in 64 bits. */
const char *ffl_scan_integer(const char *text, const char *end, int64_t *value);

/* Writes the fewest digits that give the double or float back, with no NUL. Returns their end. */
char *ffl_format_number(char *at, double value, bool is_single);

FFTFLOW_END_DECLS

#endif
