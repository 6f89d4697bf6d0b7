/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/curve_table.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/curve.h"
#include "io/ascii.h"
#include "io/table/cells.h"
#include "io/table/vocabulary.h"

/* In dB. No one means a mean gain of more. */
#define LEAST_SOUND_PRESSURE 40

typedef struct columns {
    char *const *names; /* or NULL */
    int64_t count;
    int64_t frequency;
    int64_t level;
} columns;

static bool has_phrase(const columns *found, int64_t column, const char *phrase)
{
    return found->names && ffl_find_phrase(found->names[column], phrase);
}

static bool is_named_frequency(const char *name)
{
    return ffl_classify_name(name, NULL) == FFL_NAME_FREQUENCY || ffl_is_word(name, "f");
}

static bool is_in_decibels(const columns *found, int64_t column)
{
    return has_phrase(found, column, "db") || has_phrase(found, column, "spl");
}

/* "Sensitivity -12.34 dBFS" may have as many words as there are columns. */
static bool states_a_level(const columns *found)
{
    for (int64_t i = 1; i < found->count; i++) {
        const char *word = found->names[i];

        if (ffl_starts_like_number(word + strspn(word, "=:")) &&
            (is_in_decibels(found, i) || (i + 1 < found->count && is_in_decibels(found, i + 1))))
            return true;
    }
    return false;
}

/* Returns whether a name shows the column of frequencies. */
static bool take_names(char *const *names, columns *found)
{
    for (int64_t i = 0; i < found->count; i++) {
        if (!names || !names[i])
            return false;
    }
    found->names = names;
    for (int64_t i = 0; i < found->count; i++) {
        if (is_named_frequency(names[i])) {
            found->frequency = i;
            return true;
        }
    }
    if (states_a_level(found))
        found->names = NULL;
    return false;
}

/* The names may show that the values are no levels in dB. */
static fftflow_status check_names(const fftflow_reader *reader, const columns *found)
{
    const char *name = found->names[found->level];

    for (int64_t i = 0; i < found->count; i++) {
        if (ffl_names_filter_width(found->names[i]))
            return FFL_REFUSE(reader,
                              "the column \"%.60s\" makes the rows filters, and not points of a "
                              "curve: write each as \"Filter: ON PK Fc 100 Hz Gain -3 dB Q 2\"",
                              found->names[i]);
    }
    if (is_in_decibels(found, found->level))
        return FFTFLOW_OK;
    if (ffl_has_linear_unit(name))
        return FFL_REFUSE(reader, "the column \"%.60s\" is not in dB, as a curve's levels must be",
                          name);
    if (strpbrk(name, "(["))
        FFL_READER_NOTIFY(reader, FFTFLOW_WARNING,
                          "the column \"%.60s\" is taken to be in dB: put (dB) after its name to "
                          "settle it",
                          name);
    return FFTFLOW_OK;
}

/* "Frequency response (dB)" is a level, and "Phase (deg)" is none. */
static int rank_as_level(const columns *found, int64_t column, bool is_measurement)
{
    if (column == found->frequency || has_phrase(found, column, "phase"))
        return 0;
    if (!found->names)
        return 1;
    if (ffl_is_word(found->names[column], is_measurement ? "raw" : "equalization"))
        return 3;
    return ffl_classify_name(found->names[column], NULL) == FFL_NAME_LEVEL ? 2 : 1;
}

static fftflow_status find_columns(const fftflow_reader *reader, const fftflow_array_info *table,
                                   bool is_measurement, columns *found)
{
    int best = 0;
    int rivals = 0;

    /* A table of one row comes as a column. */
    found->count = table->shape[1] == 0 && table->shape[0] == 2 ? 2 : (int64_t)table->shape[1];
    if (!reader->info.is_text && reader->row_shape[0] == 0)
        return FFL_REFUSE(reader, "a curve is a table of Hz and dB, or an equaliser's settings; "
                                  "an impulse response goes to convolve, or to invert");
    if (found->count < 2 || table->shape[0] == 0 || table->shape[2] > 0 || table->is_complex)
        return FFL_REFUSE(reader, "a curve needs a column of Hz and one of dB");

    const bool names_frequency = take_names(reader->metadata.column_names, found);
    for (int64_t i = 0; i < found->count; i++) {
        const int rank = rank_as_level(found, i, is_measurement);

        rivals = rank > best ? 0 : rivals + (rank == best);
        found->level = rank > best ? i : found->level;
        best = rank > best ? rank : best;
    }
    if (best == 0)
        return FFL_REFUSE(reader, "a curve needs a column of Hz and one of dB");
    if (!found->names)
        return FFTFLOW_OK;
    FFL_TRY(check_names(reader, found));

    /* Names with no frequency among them may be the words of a title. */
    const bool is_in_doubt = rivals > 0 || (!names_frequency && found->level > 1);
    if (is_in_doubt || (best == 3 && found->count > 2))
        FFL_READER_NOTIFY(reader, is_in_doubt ? FFTFLOW_WARNING : FFTFLOW_INFO,
                          "the curve is the column \"%.60s\", and the others are left out",
                          found->names[found->level]);
    return FFTFLOW_OK;
}

/* Over the octaves that the points span. */
static double mean_level(const ffl_curve_row *rows, int64_t count)
{
    double sum = 0;
    double octaves = 0;

    for (int64_t i = 1; i < count; i++) {
        const double width = rows[i - 1].hz > 0 ? log2(rows[i].hz / rows[i - 1].hz) : 0;

        sum += width * (rows[i - 1].decibels + rows[i].decibels) / 2;
        octaves += width;
    }
    return octaves > 0 ? sum / octaves : rows[0].decibels;
}

static double hertz_in_unit(const columns *found)
{
    const char *bracket = found->names ? strpbrk(found->names[found->frequency], "([") : NULL;
    const double hertz = bracket ? ffl_unit_hertz(bracket + 1, strcspn(bracket + 1, ")]")) : 0;

    return hertz > 0 ? hertz : has_phrase(found, found->frequency, "khz") ? 1000 : 1;
}

static fftflow_status fill_rows(const fftflow_reader *reader, const fftflow_array_info *table,
                                const columns *found, ffl_curve_row *rows, int64_t count)
{
    const double unit = hertz_in_unit(found);
    const bool falls = ffl_array_value(table, found->frequency) >
                       ffl_array_value(table, (count - 1) * found->count + found->frequency);

    for (int64_t i = 0; i < count; i++) {
        const int64_t first = (falls ? count - 1 - i : i) * found->count;

        rows[i] = (ffl_curve_row){FFL_CURVE_POINT,
                                  unit * ffl_array_value(table, first + found->frequency),
                                  ffl_array_value(table, first + found->level)};
        if (!(rows[i].hz >= 0 && isfinite(rows[i].hz) && isfinite(rows[i].decibels) &&
              rows[i].decibels <= FFL_CURVE_MOST_DECIBELS))
            return FFL_REFUSE(
                reader, "row %" PRId64 " of the numbers, %g dB at %g Hz, is no point of a curve",
                first / found->count + 1, rows[i].decibels, rows[i].hz);
    }
    for (int64_t i = 1; i < count; i++) {
        if (rows[i].hz < rows[i - 1].hz)
            return FFL_REFUSE(
                reader, "row %" PRId64 " of the numbers is out of order: %.10g Hz beside %.10g Hz",
                falls ? count - i : i + 1, rows[i].hz, rows[i - 1].hz);
    }
    return FFTFLOW_OK;
}

static void lower_sound_pressure(const fftflow_reader *reader, const columns *found,
                                 ffl_curve_row *rows, int64_t count)
{
    const double mean = mean_level(rows, count);

    if (!(mean > LEAST_SOUND_PRESSURE))
        return;
    for (int64_t i = 0; i < count; i++)
        rows[i].decibels -= mean;
    FFL_READER_NOTIFY(
        reader, has_phrase(found, found->level, "spl") ? FFTFLOW_INFO : FFTFLOW_WARNING,
        "the levels are taken for sound pressure, so their mean of %.2f dB is 0 dB", mean);
}

fftflow_status ffl_curve_from_table(const fftflow_reader *reader, bool is_measurement,
                                    fftflow_array **array)
{
    const fftflow_array_info *table = fftflow_array_get_info(*array);
    columns found = {0};

    if (ffl_has_curve_rows(table))
        return FFTFLOW_OK;
    FFL_TRY(find_columns(reader, table, is_measurement, &found));

    const int64_t count = ffl_array_values(table) / found.count;
    const fftflow_array_info info = ffl_curve_info(count, reader->input->name);
    ffl_curve_row *rows = calloc((size_t)count, sizeof *rows);
    const fftflow_status status =
        rows ? fill_rows(reader, table, &found, rows, count) : FFL_OUT_OF_MEMORY();

    if (status != FFTFLOW_OK) {
        free(rows);
        return status;
    }
    if (!is_measurement)
        lower_sound_pressure(reader, &found, rows, count);
    fftflow_array_unref(*array);
    *array = NULL;
    return ffl_array_adopt(&info, rows, array);
}
