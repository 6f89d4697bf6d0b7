/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Making and reading arrays inside the library. An array's name is never NULL. */
#ifndef FFL_BASE_ARRAY_H
#define FFL_BASE_ARRAY_H

#include <fftflow/array.h>

/* As fftflow_array_new(), but takes `data`, from malloc(), for info->data, even on failure. */
fftflow_status ffl_array_adopt(const fftflow_array_info *info, void *data, fftflow_array **array);

/* One channel of taps, from an input to an output. Both count from 0. */
typedef struct ffl_path_setting {
    int32_t output;
    int32_t input;
    fftflow_array *taps; /* NULL is silence */
    int64_t delay;       /* in frames of the stream */
    int64_t line;        /* of the file that names it, or 0 */
} ffl_path_setting;

/* Orders two paths by output, then by input, for qsort() and bsearch(). */
int ffl_compare_paths(const void *first, const void *second);

/* What only some kinds of file have. A loader fills it in, from malloc(); the array frees it. */
typedef struct ffl_array_extras {
    /* A list of routes has no numbers but these, in order. */
    ffl_path_setting *paths;
    int64_t path_count;
    /*
     * Responses of a head are (measurements, ears, taps). This is where each was measured from, in
     * metres to the front, to the left and up.
     */
    double (*positions)[3];
} ffl_array_extras;

ffl_array_extras *ffl_array_get_extras(fftflow_array *array);

/* Elements in a row: the product of the dimensions after the first. */
int64_t ffl_array_columns(const fftflow_array_info *info);

/* Real numbers in all: a complex element counts as two. */
int64_t ffl_array_values(const fftflow_array_info *info);

/* Real numbers from one element to the next along an axis. */
int64_t ffl_array_stride(const fftflow_array_info *info, int axis);

/* Refuses an array that is on the device, in the name of `user`. It accepts NULL. */
fftflow_status ffl_array_require_host(const fftflow_array *array, const char *user);

static inline double ffl_array_value(const fftflow_array_info *info, int64_t index)
{
    return info->format == FFTFLOW_F32 ? ((const float *)info->data)[index]
                                       : ((const double *)info->data)[index];
}

/* Refuses NaN and infinity by position; `row_noun` is what the message calls a row. */
fftflow_status ffl_array_check_finite(const fftflow_array_info *info, const char *row_noun);

#endif
