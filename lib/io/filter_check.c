/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/filter_check.h"

#include <inttypes.h>
#include <math.h>

#include "base/array.h"
#include "base/stream.h"
#include "base/util.h"
#include "io/ascii.h"
#include "io/table/text.h"
#include "io/table/vocabulary.h"

#define SECTION_SIZE 6 /* b0 b1 b2 a0 a1 a2 */
#define MAX_PLAUSIBLE_DB 400
#define FEW_TAPS 8 /* a sensor array's filters may well have more channels than taps */

static double element(const fftflow_array_info *array, int64_t row, int64_t column)
{
    return ffl_array_value(array, row * ffl_array_columns(array) + column);
}

/* 1 where the column rises, -1 where it falls, and 0 where it does both or mostly stays. */
static int direction(const fftflow_array_info *array, int64_t column)
{
    const int64_t rows = (int64_t)array->shape[0];
    int64_t rises = 0;
    int64_t falls = 0;

    for (int64_t row = 1; row < rows && !(rises && falls); row++) {
        rises += element(array, row, column) > element(array, row - 1, column);
        falls += element(array, row, column) < element(array, row - 1, column);
    }
    return (rises && falls) || 2 * (rises + falls) < rows ? 0 : rises ? 1 : -1;
}

static bool has_axis(const fftflow_array_info *array)
{
    return array->shape[1] > 1 && direction(array, 0) > 0 && element(array, 0, 0) >= 0;
}

/* "80 Hz" and "-3 dB" may be the names of filters. */
static bool is_named_as_response(char *const names[], const fftflow_array_info *array)
{
    for (int64_t i = 0; names && i < ffl_array_columns(array) && names[i]; i++) {
        const ffl_name_kind kind = ffl_classify_name(names[i], NULL);

        if (!strpbrk(names[i], FFL_DIGITS) &&
            (kind == FFL_NAME_LEVEL || (kind == FFL_NAME_FREQUENCY && direction(array, i) != 0)))
            return true;
    }
    return false;
}

static bool is_shaped_as_response(const fftflow_array_info *array)
{
    const int64_t rows = (int64_t)array->shape[0];

    if (array->shape[1] < 2 || rows < 2)
        return false;

    const double low = fmin(element(array, 0, 0), element(array, rows - 1, 0));
    const double high = fmax(element(array, 0, 0), element(array, rows - 1, 0));
    /* Taps that decay do so in every channel. */
    const bool sweeps_down =
        rows >= 4 && low > 0 && direction(array, 0) < 0 && direction(array, 1) >= 0;

    for (int64_t row = 0; row < rows; row++) {
        if (isfinite(element(array, row, 1)) && fabs(element(array, row, 1)) > MAX_PLAUSIBLE_DB)
            return false;
    }
    /* A count of the taps is no frequency. */
    return (has_axis(array) || sweeps_down) && high >= (rows >= 4 ? 10 : 100) &&
           high - low != (double)(rows - 1);
}

/*
 * Whether, with the values taken `width` at a time, those at `hz` sweep once or more, and dwarf
 * their neighbours as frequencies do levels. Taps never keep so far apart, so steadily.
 */
static bool has_sweeps(const fftflow_array_info *array, int64_t width, int64_t hz)
{
    const int64_t points = ffl_array_values(array) / width;
    const int64_t level = hz + 1 < width ? hz + 1 : hz - 1;

    if (points < 3 || ffl_array_values(array) % width != 0)
        return false;

    const double first = ffl_array_value(array, hz);
    const double sign = ffl_array_value(array, width + hz) < first ? -1 : 1;
    double low = first, high = first;
    double peak = fabs(ffl_array_value(array, level));
    int64_t restarts = 0;
    bool level_rises = false;

    for (int64_t i = width; i < points * width; i += width) {
        const double now = ffl_array_value(array, i + hz);
        const double step = now - ffl_array_value(array, i - width + hz);
        const double size = fabs(ffl_array_value(array, i + level));

        restarts += !(sign * step > 0);
        if (4 * restarts >= points || (sign * step < 0 && fabs(now - first) >= fabs(step)))
            return false;
        level_rises |= size > fabs(ffl_array_value(array, i - width + level));
        low = fmin(low, now);
        high = fmax(high, now);
        peak = fmax(peak, size);
    }
    /* Taps may decay, but do so everywhere. A count of the taps is no frequency. */
    return low >= 0 && (sign > 0 || (low > 0 && level_rises)) && peak <= MAX_PLAUSIBLE_DB &&
           high >= fmax(100, (points > FEW_TAPS ? 2 : 10) * peak) &&
           high - low != (double)(points - 1);
}

/* Hz beside dB in a layout that no curve has: swapped, repeated, or all in one list. */
static int64_t count_stray_points(const fftflow_array_info *array)
{
    const int64_t columns = ffl_array_columns(array);

    for (int64_t width = ffl_max(2, columns); width <= (columns > 1 ? columns : 3); width++) {
        if (has_sweeps(array, width, 0) || has_sweeps(array, width, 1))
            return ffl_array_values(array) / width;
    }
    return 0;
}

static bool has_name(char *const names[], const char *name)
{
    while (names && *names && !ffl_is_word(*names, name))
        names++;
    return names && *names;
}

/* SciPy's and MATLAB's second-order sections, or a row of b above a row of a. */
static bool is_recursive(const fftflow_array_info *array)
{
    const int64_t rows = (int64_t)array->shape[0];
    const int64_t columns = ffl_array_columns(array);
    bool has_feedback = false;

    /* One section could be six taps, so it must also have poles as a usual biquad does. */
    if (rows * columns == SECTION_SIZE && (rows == 1 || columns == 1)) {
        const double b0 = ffl_array_value(array, 0);
        const double a1 = ffl_array_value(array, 4);
        const double a2 = ffl_array_value(array, 5);

        return b0 != 0 && ffl_array_value(array, 3) == 1 &&
               (a1 < 0 || fabs(b0) == fabs(ffl_array_value(array, 2))) && a2 > 0 && a2 < 1 &&
               fabs(a1) < 1 + a2;
    }
    if (rows == 2 && columns > 2 && element(array, 1, 0) == 1 && element(array, 1, 1) < 0 &&
        element(array, 1, 1) != floor(element(array, 1, 1)))
        return true;
    for (int64_t row = 0; row < rows && columns == SECTION_SIZE; row++) {
        if (element(array, row, 3) != 1)
            return false;
        has_feedback |= element(array, row, 4) != 0 || element(array, row, 5) != 0;
    }
    return has_feedback;
}

/* An integer's top bits become a float's exponent, so that some are huge or all are tiny. */
static bool has_implausible_floats(const fftflow_array_info *array)
{
    const int64_t count = ffl_array_values(array);
    double peak = 0;

    for (int64_t i = 0; i < count; i++) {
        const double size = fabs(ffl_array_value(array, i));

        if (!(size < 1e10))
            return true;
        peak = size > peak ? size : peak;
    }
    return peak > 0 && peak < 1e-20;
}

static bool is_table(const fftflow_reader *reader, const fftflow_array_info *array)
{
    return !array->is_complex && array->shape[2] == 0 &&
           (reader->info.is_text || reader->row_shape[0] > 0);
}

bool ffl_is_frequency_response(const fftflow_reader *reader, const fftflow_array_info *array)
{
    return is_table(reader, array) && (is_named_as_response(reader->metadata.column_names, array) ||
                                       is_shaped_as_response(array));
}

fftflow_status ffl_check_filter(const fftflow_reader *reader, const fftflow_array_info *array)
{
    const fftflow_file_info *file = &reader->info;
    char *const *names = reader->metadata.column_names;

    if (file->raw && ffl_format_is_float(file->stream.format) && has_implausible_floats(array))
        FFL_READER_NOTIFY(
            reader, FFTFLOW_WARNING,
            "read as %s, these are no plausible floats: if they are integers, end the "
            "file's name with their format, such as .s32le or .s16le",
            file->raw);
    /* The rest is about what people save from a table. */
    if (!is_table(reader, array))
        return FFTFLOW_OK;
    if (ffl_is_frequency_response(reader, array))
        return FFL_REFUSE(reader, "this is a frequency response, and not a filter's taps: give it "
                                  "to filter as its curve");

    const int64_t points = count_stray_points(array);
    if (points > FEW_TAPS)
        return FFL_REFUSE(reader,
                          "these are frequencies and levels, and not a filter's taps: give "
                          "one sweep to filter as its curve, in a column of Hz and one of dB");
    if (points > 0)
        FFL_READER_NOTIFY(reader, FFTFLOW_WARNING,
                          "these look like frequencies and levels, but are used as taps");
    else if (is_recursive(array) || (has_name(names, "b0") && has_name(names, "a1")))
        FFL_READER_NOTIFY(
            reader, FFTFLOW_WARNING,
            "this looks like an IIR filter, but is used as FIR taps: give its impulse "
            "response instead");
    else if (array->shape[0] >= 8 && has_axis(array))
        FFL_READER_NOTIFY(reader, FFTFLOW_WARNING,
                          "the first column rises as a time, an index or a frequency does, but is "
                          "read as taps: name it in a first row, or take it out");
    else if (array->shape[0] > 1 && array->shape[0] <= FEW_TAPS && !reader->settings.transpose &&
             ffl_seems_transposed((int64_t)array->shape[0], (int64_t)array->shape[1]))
        FFL_READER_NOTIFY(reader, FFTFLOW_WARNING,
                          "this is read as %" PRIu64 " taps for each of %" PRIu64
                          " channels: if each row is a channel, transpose it",
                          array->shape[0], array->shape[1]);
    return FFTFLOW_OK;
}
