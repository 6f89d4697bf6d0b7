/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/designers.h"

#include <math.h>

#include "io/ascii.h"

/* The positive number that the text starts with, or 0. */
static double leading_number(const char *text)
{
    const char *start = text + strspn(text, " \t\":,;");
    const ffl_cell cell = {start, strcspn(start, " \t\";/")};
    const ffl_cell to_comma = {start, strcspn(start, " \t\";/,")};
    double value[2];

    if ((memchr(start, '.', cell.size) || ffl_cell_number(cell, ',', value) != 1) &&
        ffl_cell_number(to_comma, '.', value) != 1)
        return 0;
    return value[0] > 0 && value[0] < 0x1p53 ? value[0] : 0;
}

static void read_rew(ffl_table *table, const ffl_sample *sample, int64_t data_start,
                     ffl_design *design)
{
    table->first_line = data_start + 2;
    for (int64_t i = 0; i < data_start; i++) {
        const double value = leading_number(sample->lines[i]);

        if (ffl_find_phrase(sample->lines[i], "response length"))
            design->taps = (int64_t)value;
        if (ffl_find_phrase(sample->lines[i], "sample interval") && value > 1e-15) {
            const double rate = 1 / value;
            design->rate = fabs(rate - round(rate)) < 1e-6 * rate ? round(rate) : rate;
        }
    }
}

/* Where the row's first cell is `name`, its separator and the rest; else NULL. */
static const char *after_name(const char *line, const char *name)
{
    line += strspn(line, " \"");
    if (!ffl_starts_with(line, name))
        return NULL;
    line += strlen(name);
    line += strspn(line, " \"");
    return *line && strchr(",;\t", *line) ? line : NULL;
}

/* Its taps are used as they are at any rate, as they are in GNU Radio. */
static fftflow_status read_gnu_radio(ffl_table *table, const ffl_sample *sample, int64_t type_line,
                                     ffl_design *design)
{
    for (int64_t i = 0; i < sample->count; i++) {
        const char *count = after_name(sample->lines[i], "ntaps");
        const char *taps = after_name(sample->lines[i], "taps");

        if (count)
            design->taps = (int64_t)leading_number(count);
        if (taps) {
            design->is_named_row = true;
            table->separator = *taps;
            table->first_line = i + 1;
        }
    }
    if (!design->is_named_row)
        return FFL_REFUSE_LINE(
            &table->lines, type_line + 1,
            "this GNU Radio design has no \"taps\" row: only FIR filters can be used");
    return FFTFLOW_OK;
}

static fftflow_status read_matlab_line(ffl_table *table, const ffl_sample *sample, int64_t index,
                                       ffl_design *design)
{
    const char *line = sample->lines[index];
    const char *format = ffl_find_phrase(line, "coefficient format");
    const char *length = ffl_find_phrase(line, "filter length");

    if (format && ffl_find_phrase(format, "hex"))
        table->is_hexadecimal = true;
    if (length && !ffl_find_phrase(line, "polyphase"))
        design->taps = (int64_t)leading_number(length);
    if ((format && ffl_find_phrase(format, "binary")) ||
        (table->is_hexadecimal && ffl_find_phrase(line, "arithmetic") &&
         ffl_find_phrase(line, "fixed")))
        return FFL_REFUSE_LINE(
            &table->lines, index + 1,
            "binary and fixed-point coefficients cannot be read: export them as decimal");
    if (ffl_starts_with(line, "denominator") || ffl_starts_with(line, "sos matrix"))
        return FFL_REFUSE_LINE(&table->lines, index + 1,
                               "this is an IIR filter: only FIR filters can be used");
    if (!ffl_starts_with(line, "numerator:"))
        return FFTFLOW_OK;
    if (table->first_line > 1)
        return FFL_REFUSE_LINE(&table->lines, index + 1,
                               "this is a second filter: a cascade must be exported as one");
    table->first_line = index + 2;
    return FFTFLOW_OK;
}

/* Equalizer APO's and REW's lines, and miniDSP's. */
static bool sets_equaliser(const char *line)
{
    return ffl_starts_with(line, "graphiceq:") || ffl_starts_with(line, "biquad1,") ||
           (ffl_starts_with(line, "filter") && ffl_find_phrase(line, ": on "));
}

fftflow_status ffl_read_design(ffl_table *table, const ffl_sample *sample, ffl_design *design)
{
    bool is_matlab = false;

    *design = (ffl_design){0};
    for (int64_t i = 0; i < sample->count; i++) {
        const char *line = sample->lines[i];

        if (ffl_starts_like_number(line))
            continue;
        if (sets_equaliser(line))
            return FFL_REFUSE_LINE(&table->lines, i + 1,
                                   "these are an equaliser's settings, not a filter's taps: give "
                                   "them to filter as its curve");
        if (after_name(line, "restype"))
            return read_gnu_radio(table, sample, i, design);
        if (ffl_find_phrase(line, "* data start")) {
            read_rew(table, sample, i, design);
            return FFTFLOW_OK;
        }
        is_matlab |=
            ffl_find_phrase(line, "coefficient format") || ffl_starts_with(line, "numerator:");
        if (is_matlab)
            FFL_TRY(read_matlab_line(table, sample, i, design));
    }
    return FFTFLOW_OK;
}
