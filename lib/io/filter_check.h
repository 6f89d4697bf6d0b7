/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Telling a filter's taps from other numbers that get passed for them. */
#ifndef FFL_IO_FILTER_CHECK_H
#define FFL_IO_FILTER_CHECK_H

#include "io/decoder.h"

/* Refuses a frequency response, and warns of anything else that is unlikely to be taps. */
fftflow_status ffl_check_filter(const fftflow_reader *reader, const fftflow_array_info *array);

/* Whether the array is a table of frequencies and levels. */
bool ffl_is_frequency_response(const fftflow_reader *reader, const fftflow_array_info *array);

#endif
