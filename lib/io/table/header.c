/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/header.h"

#include <math.h>

#include "base/util.h"
#include "io/ascii.h"
#include "io/table/vocabulary.h"

#define SEPARATORS ",;\t"
#define MAX_SETTING_SIZE 64
#define MAX_HEADER_LINE_SIZE (64 * FFL_KIB)

typedef struct setting {
    ffl_setting kind;
    double value;   /* in hertz, seconds or rows */
    char delimiter; /* between its name and its value */
    bool has_unit;
    bool has_odd_unit; /* the line ends in a cell that is no unit we know */
} setting;

/* Audacity's sample data export says how its values are laid out. */
static const struct {
    const char *phrase, *trouble;
} known_troubles[] = {
    {"values on db scale", "the values are in dB and have lost their signs: export them as linear"},
    {"channels on alternate lines", "the channels take turns: export them on the same line"},
    {"channel first then right", "one channel follows the other: export them on the same line"},
};

/* Returns the number's end, or NULL where there is none or its comma could mean two things. */
static const char *scan_value(const char *at, bool may_have_comma, double *value)
{
    ffl_cell cell = {at, strspn(at, may_have_comma ? FFL_DIGITS "+-.eE," : FFL_DIGITS "+-.eE")};
    double with_point[2];
    double with_comma[2];

    while (cell.size > 0 && !ffl_is_digit(at[cell.size - 1]))
        cell.size--;

    const bool has_point = ffl_cell_number(cell, '.', with_point) == 1;
    const bool has_comma =
        memchr(at, ',', cell.size) && ffl_cell_number(cell, ',', with_comma) == 1;
    if (has_point == has_comma)
        return NULL;
    *value = has_point ? with_point[0] : with_comma[0];
    return at + cell.size;
}

/* The unit has the last word: "Sample rate: 10 ms" is an interval. */
static bool apply_unit(setting *found, const char *unit)
{
    const size_t size = strcspn(unit, SEPARATORS " \".)]");
    const double seconds = ffl_unit_seconds(unit, size);
    const double hertz = ffl_unit_hertz(unit, size);

    if (size == 0 || found->kind == FFL_SETTING_LENGTH)
        return seconds == 0;
    if (seconds == 0 && hertz == 0)
        return false;
    if (found->kind != FFL_SETTING_START)
        found->kind = seconds > 0 ? FFL_SETTING_INTERVAL : FFL_SETTING_RATE;
    found->value *= seconds + hertz;
    found->has_unit = true;
    return true;
}

/* `at` follows a value. The unit may come after a value for each channel. */
static void apply_unit_cell(setting *found, const char *at)
{
    at += strspn(at, " \"");
    if (!*at || !strchr(SEPARATORS, *at))
        return;

    ffl_cells cells = {at + 1, *at};
    ffl_cell cell;

    while (ffl_cells_next(&cells, &cell) && ffl_cell_is_number(cell))
        continue;
    if (cell.size == 0 || ffl_cell_is_number(cell) || strcspn(cell.text, ":=") < cell.size)
        return;
    /* A word with more after it is the name of another setting. */
    if (!apply_unit(found, cell.text + strspn(cell.text, "([")))
        found->has_odd_unit = !cells.at || ffl_line_is_empty(cells.at);
}

/* Where the line is that setting, the word that is its value; else an empty cell. */
static ffl_cell find_word_of(ffl_setting kind, const char *line)
{
    const size_t size = strcspn(line, SEPARATORS ":=");
    const char *word = line + size + strspn(line + size, SEPARATORS ":=([ \"");

    return (ffl_cell){word,
                      ffl_find_setting(line, size) == kind ? strcspn(word, SEPARATORS ")] \"") : 0};
}

static ffl_setting find_numeric_setting(const char *name, size_t size)
{
    const ffl_setting kind = ffl_find_setting(name, size);

    return kind < FFL_SETTING_TIME_UNIT ? kind : FFL_SETTING_NONE;
}

/* Reads NAME [(UNIT)] DELIMITER [LABEL:] NUMBER [UNIT], as in "Sample Interval,CH1:2e-9". */
static setting parse_setting(const char *text)
{
    const char *at = text;
    const char *unit = NULL;

    while (*at && at - text < MAX_SETTING_SIZE && !strchr(SEPARATORS ":=([", *at) &&
           !(*at == ' ' && ffl_is_digit(at[1])))
        at++;

    setting found = {find_numeric_setting(text, (size_t)(at - text))};
    if (found.kind == FFL_SETTING_NONE)
        return found;
    if (*at == '(' || *at == '[') {
        unit = at + 1;
        at += strcspn(at, ")]");
    }

    const size_t gap = strspn(at, SEPARATORS ":=)] \"");
    const bool is_after_comma = memchr(at, ',', gap) && at[gap - 1] != '"';
    found.delimiter = at[strspn(at, ")] \"")];
    at += gap;
    if (!ffl_starts_like_number(at) && at[strcspn(at, SEPARATORS ":")] == ':')
        at += strcspn(at, ":") + 1;
    at = scan_value(at + strspn(at, " "), !is_after_comma, &found.value);
    if (!at || !apply_unit(&found, unit ? unit : at + strspn(at, " ")))
        found.kind = FFL_SETTING_NONE;
    else if (!found.has_unit && found.kind != FFL_SETTING_LENGTH)
        apply_unit_cell(&found, at);
    return found;
}

bool ffl_line_is_setting(const char *line)
{
    return parse_setting(line).kind != FFL_SETTING_NONE;
}

/* 2.083333e-5 s stands for 48 kHz, but an interval of one or two digits is taken to be exact. */
static double rate_of_interval(double interval)
{
    const double first_digit = pow(10, floor(log10(interval)));
    double last_digit = first_digit;

    while (fabs(remainder(interval, last_digit)) > 1e-13 * interval)
        last_digit /= 10;

    const double doubt = last_digit < first_digit / 50 ? last_digit / interval / 2 : 0;
    return ffl_round_rate(1 / interval, (doubt + 1e-15) / interval);
}

static void take_setting(ffl_stated *stated, setting found, int64_t line)
{
    const bool is_in_range = found.value > 1e-15 && found.value < 1e15;

    if (found.kind == FFL_SETTING_START)
        stated->start = found.value;
    if (found.kind == FFL_SETTING_LENGTH && is_in_range)
        stated->rows = (int64_t)found.value;
    if ((found.kind == FFL_SETTING_RATE || found.kind == FFL_SETTING_INTERVAL) && is_in_range &&
        stated->rate == 0) {
        stated->rate = found.kind == FFL_SETTING_RATE ? found.value : rate_of_interval(found.value);
        stated->rate_line = line;
        stated->rate_lacks_unit = !found.has_unit;
        if (found.has_odd_unit)
            stated->odd_unit_line = line;
    }
}

/* Takes those written as NAME = VALUE after a line's first cell: "CH1,t0 = 0,tInc = 1e-6". */
static void take_later_settings(ffl_stated *stated, char *line, int64_t number)
{
    char *first = NULL;

    for (char *at = line; (at = strpbrk(at, SEPARATORS)); at++) {
        const setting found = parse_setting(at + 1);

        if (found.kind != FFL_SETTING_NONE && (found.delimiter == '=' || found.delimiter == ':')) {
            take_setting(stated, found, number);
            first = first ? first : at;
        }
    }
    if (first)
        *first = '\0';
}

/* Takes those that have their values in the line below, to the right of the table's columns. */
static void take_stacked_settings(ffl_stated *stated, ffl_sample *sample, int64_t index)
{
    char *lines[3] = {sample->lines[index]};

    for (int64_t i = index + 1, count = 1; count < 3; i++) {
        if (i == sample->count)
            return;
        if (ffl_line_has_content(sample->lines[i]))
            lines[count++] = sample->lines[i];
    }

    const char separator = lines[0][strcspn(lines[0], SEPARATORS)];
    ffl_cells names = {lines[0], separator};
    ffl_cells values = {lines[1], separator};
    ffl_cell name;
    ffl_cell value;

    if (!separator || ffl_starts_like_number(lines[1]) || !ffl_starts_like_number(lines[2]))
        return;
    for (int64_t i = ffl_count_cells(lines[2], separator, true); i > 0; i--) {
        if (!ffl_cells_next(&names, &name) || !ffl_cells_next(&values, &value))
            return;
    }

    const char *const rests[] = {names.at, values.at};
    bool has_any = false;
    while (ffl_cells_next(&names, &name) && ffl_cells_next(&values, &value)) {
        setting found = {find_numeric_setting(name.text, name.size)};
        const char *end =
            found.kind == FFL_SETTING_NONE
                ? NULL
                : scan_value(value.text, separator != ',' || value.text[-1] == '"', &found.value);

        if (end) {
            found.has_odd_unit = !apply_unit(&found, end + strspn(end, " "));
            take_setting(stated, found, index + 1);
            has_any = true;
        }
    }
    for (int i = 0; i < 2 && has_any; i++)
        lines[i][rests[i] - lines[i] - 1] = '\0';
}

static bool has_row_beside_margin(const char *line, char separator)
{
    ffl_cells cells = {line, separator};
    ffl_cell cell;
    unsigned numbers = 0;

    for (int i = 0; i < FFL_MARGIN_COLUMNS + 2 && ffl_cells_next(&cells, &cell); i++)
        numbers |= (unsigned)(i != 1 && ffl_cell_is_number(cell)) << i;
    return numbers == 3U << FFL_MARGIN_COLUMNS;
}

/*
 * Tektronix and Siglent have a setting's name, value and unit to the left of each of the first
 * lines. Siglent's rows start two lines down, below their names and units.
 */
static void find_margin(ffl_table *table, const ffl_sample *sample, int64_t index, char separator)
{
    for (int64_t i = index; i < ffl_min(index + 3, sample->count) && !table->has_margin; i++) {
        if (ffl_count_cells(sample->lines[i], separator, true) < FFL_MARGIN_COLUMNS + 2)
            return;
        table->has_margin = has_row_beside_margin(sample->lines[i], separator);
        if (table->has_margin)
            table->first_line = i + 1;
    }
}

/* Leaves the line to be read as names. */
static void blank_margin(char *line)
{
    for (int i = 0; i < FFL_MARGIN_COLUMNS && *line; i++) {
        const size_t size = strcspn(line, SEPARATORS);

        memset(line, ' ', size);
        line += size + (line[size] != '\0');
    }
}

static fftflow_status check_phrases(const ffl_table *table, const char *line, int64_t number)
{
    for (size_t i = 0; i < FFL_COUNT(known_troubles); i++) {
        if (ffl_find_phrase(line, known_troubles[i].phrase))
            return FFL_REFUSE_LINE(&table->lines, number, "%s", known_troubles[i].trouble);
    }
    if (ffl_find_phrase(line, "one row per channel") && !table->reader->settings.transpose)
        return FFL_REFUSE_LINE(&table->lines, number, "each row is a channel: give --transpose");
    return FFTFLOW_OK;
}

static bool starts_like_row(const char *line)
{
    return ffl_starts_like_number(line + strspn(line, SEPARATORS "| "));
}

/* Siglent's is that of the screen, above an interval in seconds, so it never scales a setting. */
static void take_time_unit(ffl_stated *stated, const char *line, int64_t number)
{
    const ffl_cell word = find_word_of(FFL_SETTING_TIME_UNIT, line);
    const double seconds = ffl_unit_seconds(word.text, word.size);

    if (word.size == 0 || seconds == 1)
        return;
    stated->time_unit = seconds > 0 ? seconds : -1;
    stated->odd_unit_line = number;
}

static void apply_unit_below(setting *found, const ffl_sample *sample, int64_t index)
{
    if (found->kind == FFL_SETTING_NONE || found->has_unit || index + 1 == sample->count)
        return;

    const char *line = sample->lines[index + 1];
    const ffl_cell word = find_word_of(FFL_SETTING_UNIT, line);

    /* With more cells, they are the units of the columns. */
    if (word.size > 0 && ffl_line_is_empty(word.text + word.size))
        apply_unit(found, word.text);
}

static fftflow_status read_line(ffl_table *table, ffl_sample *sample, int64_t index)
{
    char *line = sample->lines[index];
    const char *comment = ffl_comment_text(line);

    /* A filter's comments tell what it was designed for, and it has always been used as it is. */
    if ((comment && table->reader->is_for_array) || strlen(line) > MAX_HEADER_LINE_SIZE)
        return FFTFLOW_OK;
    if (ffl_is_end_of_header(line)) {
        table->first_line = index + 2;
        table->has_segments = true;
    }

    setting found = parse_setting(line);
    apply_unit_below(&found, sample, index);
    take_setting(&table->stated, found, index + 1);
    take_time_unit(&table->stated, line, index + 1);
    if (found.kind != FFL_SETTING_NONE && !comment && !table->has_margin &&
        strchr(SEPARATORS, found.delimiter))
        find_margin(table, sample, index, found.delimiter);
    if (!table->has_margin) {
        take_later_settings(&table->stated, line, index + 1);
        take_stacked_settings(&table->stated, sample, index);
    } else if (index + 1 < table->first_line) {
        blank_margin(line);
    }
    return comment ? FFTFLOW_OK : check_phrases(table, line, index + 1);
}

/* SoX's lines start with "; ", which in other tables is an empty cell. They become comments. */
static void read_sox_header(ffl_table *table, ffl_sample *sample)
{
    if (sample->count == 0 || !ffl_starts_with(sample->lines[0], "; sample rate "))
        return;
    take_setting(&table->stated, parse_setting(sample->lines[0] + 1), 1);
    for (int64_t i = 0; i < sample->count && *sample->lines[i] == ';'; i++)
        *sample->lines[i] = '#';
}

/* MATLAB prints "1.0e-03 *" above small numbers. */
static bool is_common_factor(const char *line)
{
    const char *end = scan_value(line + strspn(line, " \t"), false, &(double){0});

    return end && *(end += strspn(end, " ")) == '*' && ffl_line_is_empty(end + 1);
}

fftflow_status ffl_table_read_header(ffl_table *table, ffl_sample *sample)
{
    read_sox_header(table, sample);
    /* A title may start with a number too, so it takes two rows to end the header. */
    for (int64_t i = table->first_line - 1, rows = 0; i < sample->count && rows < 2; i++) {
        if (is_common_factor(sample->lines[i]))
            return FFL_REFUSE_LINE(&table->lines, i + 1,
                                   "this factor scales the numbers below it, and is not applied: "
                                   "save the values themselves");
        if (starts_like_row(sample->lines[i]))
            rows++;
        else if (!ffl_is_end_of_header(sample->lines[i]) || rows == 0)
            FFL_TRY(read_line(table, sample, i));
    }
    return FFTFLOW_OK;
}
