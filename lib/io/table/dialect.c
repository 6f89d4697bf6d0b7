/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/dialect.h"

#include "base/util.h"
#include "io/ascii.h"
#include "io/table/header.h"
#include "io/table/vocabulary.h"

#define CELLS_TO_JUDGE 256

typedef struct census {
    int cells, numbers, times, texts;
    ffl_cell first_text;
} census;

static census take_census(const ffl_table *table, const char *line, char separator)
{
    ffl_cells cells = {line, separator};
    census row = {.first_text = {""}};
    ffl_cell cell;
    double value[2];

    for (; row.cells < CELLS_TO_JUDGE && ffl_cells_next(&cells, &cell); row.cells++) {
        if (ffl_cell_is_number(cell) ||
            (table->is_hexadecimal && ffl_cell_hexadecimal(cell, value)))
            row.numbers++;
        else if (ffl_cell_time(cell, &(ffl_minute){0}, &(ffl_time){0}))
            row.times++;
        else if (cell.size > 0 && row.texts++ == 0)
            row.first_text = cell;
    }
    return row;
}

/* Between blanks, words with numbers among them are a sentence and not a row. */
static int judge(census row, char separator)
{
    if (row.numbers == 0 || (row.texts > 0 && separator == ' '))
        return 0;
    return row.texts == 0 ? 2 : 1;
}

static int64_t score(const ffl_table *table, const ffl_sample *sample, char separator)
{
    int64_t sum = 0;

    for (int64_t i = table->first_line - 1; i < sample->count; i++) {
        if (ffl_line_has_content(sample->lines[i]))
            sum += judge(take_census(table, sample->lines[i], separator), separator);
    }
    return sum;
}

/* "delta t,0.1,0.1" could be a row with a label, were it not for the names below it. */
static bool is_above_names(const ffl_table *table, const ffl_sample *sample, int64_t index)
{
    while (++index < sample->count && !ffl_line_has_content(sample->lines[index]))
        continue;
    return index < sample->count &&
           take_census(table, sample->lines[index], table->separator).numbers == 0;
}

/* The first line with no more words than most rows have, or than none if the last row has none. */
static int64_t find_first_row(const ffl_table *table, const ffl_sample *sample)
{
    int64_t votes[CELLS_TO_JUDGE + 1] = {0};
    int usual_texts = 0;
    int last_texts = 0;

    if (table->has_margin)
        return table->first_line - 1;
    for (int64_t i = table->first_line - 1; i < sample->count; i++) {
        const census row = take_census(table, sample->lines[i], table->separator);
        if (ffl_line_has_content(sample->lines[i]) && judge(row, table->separator) > 0) {
            /* Lines such as "Gain,20" are settings, however many there are, and get no vote. */
            if (row.texts == 0 ||
                (row.numbers + row.times > 1 || ffl_starts_like_number(sample->lines[i])))
                votes[row.texts]++;
            if (votes[row.texts] >= votes[usual_texts] && votes[row.texts] > 0)
                usual_texts = row.texts;
            last_texts = row.texts;
        }
    }
    if (last_texts == 0)
        usual_texts = 0;
    for (int64_t i = table->first_line - 1; i < sample->count; i++) {
        const census row = take_census(table, sample->lines[i], table->separator);
        if (!ffl_line_has_content(sample->lines[i]) || judge(row, table->separator) == 0 ||
            (ffl_line_is_setting(sample->lines[i]) && is_above_names(table, sample, i)))
            continue;
        if (row.texts == 0 || (row.texts <= usual_texts && row.numbers + row.times > 1) ||
            (ffl_starts_like_number(sample->lines[i]) && row.texts <= row.numbers + row.times))
            return i;
    }
    return -1;
}

static fftflow_status refuse_text(const ffl_table *table, const ffl_sample *sample, int64_t index,
                                  char separator)
{
    char shown[FFL_SHOWN_SIZE];

    return FFL_REFUSE_LINE(
        &table->lines, index + 1, "\"%s\" is not a number",
        ffl_cell_show(take_census(table, sample->lines[index], separator).first_text, shown));
}

/* Blames the line that comes nearest to being numbers. */
static fftflow_status refuse_all(const ffl_table *table, const ffl_sample *sample)
{
    int64_t blamed = -1;

    for (int64_t i = sample->count; i-- > table->first_line - 1;) {
        const char *line = sample->lines[i];
        if (ffl_line_has_content(line) && take_census(table, line, table->separator).texts > 0 &&
            (blamed < 0 || strpbrk(line, FFL_DIGITS) ||
             !strpbrk(sample->lines[blamed], FFL_DIGITS)))
            blamed = i;
    }
    if (blamed < 0)
        return FFL_REFUSE(table->reader, "the file holds no numbers");
    refuse_text(table, sample, blamed, table->separator);
    return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s, and no line is a row of numbers",
                    fftflow_last_error());
}

/* Integers between commas are never written as -0,5 or 1,05. */
static bool has_sign_of_fraction(const char *line)
{
    const char *comma = strchr(line, ',');

    return !comma || (comma[1] == '0' && ffl_is_digit(comma[2])) || strstr(line, "-0,") ||
           !ffl_is_digit(comma[1]) || *line == '"';
}

/* Where every line is one number, but could as well be split at its commas: 1,5. */
static bool are_commas_separators(const ffl_table *table, const ffl_sample *sample, int64_t first)
{
    const int64_t above = ffl_sample_previous(sample, first, false);
    const int64_t header = above >= 0 && ffl_line_is_setting(sample->lines[above]) ? -1 : above;
    const uint64_t channels = table->reader->settings.channels;
    bool is_in_doubt = true;

    for (int64_t i = first; i < sample->count; i++) {
        const char *line = sample->lines[i];
        if (!ffl_line_has_content(line))
            continue;
        if (has_sign_of_fraction(line) && (header < 0 || !strchr(sample->lines[header], ',')))
            return false;
        is_in_doubt &= !strchr(line, '.') && strchr(line, ',') == strrchr(line, ',');
    }
    if (channels > 0 && header < 0)
        return channels > 1;
    if (header >= 0)
        return take_census(table, sample->lines[header], ',').cells > 1 || !is_in_doubt;
    if (is_in_doubt)
        FFL_NOTIFY_LINE(table, FFTFLOW_WARNING, first + 1,
                        "\"%.20s\" is taken as two numbers, but could be one "
                        "with a decimal comma: name the columns in a first row to settle it",
                        sample->lines[first]);
    return true;
}

static bool uses(const ffl_sample *sample, int64_t first, char character)
{
    for (int64_t i = first; i < sample->count; i++) {
        if (ffl_line_has_content(sample->lines[i]) && strchr(sample->lines[i], character))
            return true;
    }
    return false;
}

static int64_t find_separator_and_first_row(ffl_table *table, const ffl_sample *sample)
{
    int64_t best = -1;
    int64_t by_comma = 0;

    for (const char *separator = "\t;|, "; *separator; separator++) {
        const int64_t points = score(table, sample, *separator);
        if (points > best) {
            best = points;
            table->separator = *separator;
        }
        if (*separator == ',')
            by_comma = points;
    }

    const int64_t first = find_first_row(table, sample);
    if (first < 0 || table->separator == ',' || by_comma < best || !uses(sample, first, ',') ||
        uses(sample, first, table->separator) || !are_commas_separators(table, sample, first))
        return first;
    table->separator = ',';
    return find_first_row(table, sample);
}

void ffl_table_find_point(ffl_table *table, const ffl_sample *sample)
{
    int64_t votes[FFL_MARK_EITHER + 1] = {0};
    ffl_cell in_doubt = {""};
    int64_t line_in_doubt = 0;
    double value[2];

    for (int64_t i = table->first_line - 1; i < sample->count && !table->is_hexadecimal; i++) {
        ffl_cells cells = {sample->lines[i], table->separator};
        ffl_cell cell;

        for (int n = ffl_line_has_content(cells.at) ? CELLS_TO_JUDGE : 0;
             n > 0 && ffl_cells_next(&cells, &cell); n--) {
            const ffl_mark mark = ffl_cell_mark(cell);

            table->is_complex |=
                ffl_cell_number(cell, mark == FFL_MARK_COMMA ? ',' : '.', value) == 2;
            if (votes[mark]++ == 0 && mark == FFL_MARK_EITHER) {
                in_doubt = cell;
                line_in_doubt = i + 1;
            }
        }
    }
    table->point = votes[FFL_MARK_COMMA] > votes[FFL_MARK_POINT] ? ',' : '.';
    table->is_point_known = votes[FFL_MARK_POINT] || votes[FFL_MARK_COMMA];
    if (!table->is_point_known && line_in_doubt)
        ffl_table_guess_point(table, in_doubt, line_in_doubt);
}

/* As 0.5x, O.5, [0.5 or #N/A, and unlike "ch1" or "4 taps of a filter". */
static bool is_mistyped_number(const char *text)
{
    int digits = 0;
    int letters = 0;

    for (const char *at = text; *at; at++) {
        digits += ffl_is_digit(*at);
        letters += ffl_to_lower(*at) >= 'a' && ffl_to_lower(*at) <= 'z';
    }
    if (*text == '#' || ffl_is_word(text, "n/a") || ffl_is_word(text, "na") ||
        ffl_is_word(text, "null"))
        return true;
    if (ffl_starts_like_number(text))
        return letters < 4;
    return digits > 0 && (letters == 0 || (letters <= 2 && strpbrk(text, ".,")));
}

/* A first row with a slip in it must not pass for a row of names. */
static bool is_mistyped_row(const ffl_table *table, const ffl_sample *sample, int64_t index,
                            int64_t first)
{
    const census row = take_census(table, sample->lines[index], table->separator);
    const census next = take_census(table, sample->lines[first], table->separator);
    char name[FFL_MAX_VALUE_SIZE];

    if (row.texts == 0 || row.cells != next.cells || ffl_line_is_setting(sample->lines[index]))
        return false;
    if (!ffl_cell_copy(row.first_text, name))
        return false;
    if (row.numbers + row.times == 0)
        return row.texts == 1 && next.numbers + next.times == 1 && is_mistyped_number(name);
    if (row.texts == 1 && ffl_may_name_time(name) && !ffl_starts_like_number(name))
        return false;
    return 2 * (row.numbers + row.times) >= next.numbers + next.times ||
           ffl_starts_like_number(sample->lines[index]);
}

/* A row that has its date but lacks its values must not pass for names either. */
static bool is_bare_time(const ffl_table *table, const ffl_sample *sample, int64_t index,
                         int64_t first)
{
    const census row = take_census(table, sample->lines[index], table->separator);

    return row.texts == 0 && row.times > 0 &&
           row.times == take_census(table, sample->lines[first], table->separator).times;
}

/* The numbers that a line starts with, each of which may have Hz or dB after it. */
static int count_leading_numbers(const char *at, char separator)
{
    const char gaps[] = {' ', '\t', ';', separator, '\0'};
    int count = 0;

    for (size_t size; *(at += strspn(at, gaps)); at += size) {
        size_t digits = size = strcspn(at, gaps);

        while (digits > 0 && !ffl_is_digit(at[digits - 1]))
            digits--;

        const bool is_level = size - digits == 2 && ffl_starts_with(at + digits, "db");
        if ((digits > 0 ? !ffl_cell_is_number((ffl_cell){at, digits}) : count == 0) ||
            (digits < size && !is_level && ffl_unit_hertz(at + digits, size - digits) == 0))
            break;
        count += digits > 0;
    }
    return count;
}

/* A remark or a unit makes a row pass for a title. */
static void warn_of_rows_above(const ffl_table *table, const ffl_sample *sample, int64_t first)
{
    const int64_t least =
        table->reader->is_for_curve
            ? 2
            : ffl_max(2, take_census(table, sample->lines[first], table->separator).numbers);

    for (int64_t i = table->first_line - 1; i < first; i++) {
        if (count_leading_numbers(sample->lines[i], table->separator) < least)
            continue;
        FFL_NOTIFY_LINE(
            table, FFTFLOW_WARNING, i + 1,
            "this starts as a row does, but has words too, and all above " FFL_LINE_FORMAT
            " is taken as a header: leave units out, and start remarks with #",
            FFL_LINE_ARGUMENTS(&table->lines, first + 1));
        return;
    }
}

fftflow_status ffl_table_find_dialect(ffl_table *table, const ffl_sample *sample)
{
    int64_t first = find_separator_and_first_row(table, sample);

    if (first < 0)
        return refuse_all(table, sample);
    while (first >= table->first_line && is_bare_time(table, sample, first - 1, first) &&
           strchr(sample->lines[first - 1], table->separator))
        first--;

    int64_t mistyped = -1;
    for (int64_t i = ffl_sample_previous(sample, first, false);
         i + 1 >= table->first_line && is_mistyped_row(table, sample, i, first);
         i = ffl_sample_previous(sample, i, false))
        mistyped = i;
    if (mistyped >= 0)
        return refuse_text(table, sample, mistyped, table->separator);
    warn_of_rows_above(table, sample, first);
    table->first_line = first + 1;
    return FFTFLOW_OK;
}
