/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/cells.h"

#include <math.h>
#include <stdlib.h>

#include "base/util.h"
#include "io/ascii.h"

static bool is_padding(char c, char separator)
{
    return c == ' ' || (c == '\t' && separator != '\t');
}

static const char *skip_padding(const char *at, char separator)
{
    while (is_padding(*at, separator))
        at++;
    return at;
}

bool ffl_starts_like_number(const char *text)
{
    text += strspn(text, " \t\"(");
    text += *text == '-' || *text == '+';
    return ffl_is_digit(text[*text == '.' || *text == ',']);
}

/* A spreadsheet's mark of a failed formula is a bad value, which must not vanish as a comment. */
static bool starts_comment(const char *at)
{
    static const char *const failures[] = {"#n/a",  "#div/0", "#value!", "#ref!",
                                           "#num!", "#name?", "#null!"};

    for (size_t i = 0; *at == '#' && i < FFL_COUNT(failures); i++) {
        if (ffl_starts_with(at, failures[i]))
            return false;
    }
    return *at == '#' || (at[0] == '/' && at[1] == '/');
}

const char *ffl_comment_text(const char *line)
{
    line = skip_padding(line, ' ');
    if (starts_comment(line) || *line == '%' || (*line == '*' && line[1] != '*') ||
        (*line == '`' && line[1] == '`'))
        return line + strspn(line, "#/%*`");
    return NULL;
}

bool ffl_line_is_empty(const char *line)
{
    return !ffl_is_digit(*line) && !line[strspn(line, " \t,;|\"\f\x1a")];
}

const char *ffl_find_phrase(const char *line, const char *phrase)
{
    for (; *line; line++) {
        if (ffl_starts_with(line, phrase))
            return line + strlen(phrase);
    }
    return NULL;
}

static const char *find_closing_quote(const char *at)
{
    while (*(at = strchrnul(at, '"')) && at[1] == '"')
        at += 2;
    return at;
}

/* "Sensor #1" is a name, so only a number can have a comment after it. "1.#INF" has none. */
static const char *find_cell_end(const char *start, const char *at, char separator)
{
    for (; *at && *at != separator && !(separator == ' ' && *at == '\t'); at++) {
        if ((*at == '#' || *at == '/') && at > start && at[-1] != '.' && starts_comment(at) &&
            ffl_starts_like_number(start))
            break;
    }
    return at;
}

bool ffl_cells_next(ffl_cells *cells, ffl_cell *cell)
{
    const char separator = cells->separator;

    if (!cells->at)
        return false;

    const char *start = skip_padding(cells->at, separator);
    const char *quote = *start == '"' ? find_closing_quote(start + 1) : start;
    const char *end = find_cell_end(start, quote, separator);
    const char *next = skip_padding(end, separator);
    const bool has_comment = starts_comment(next) && ffl_starts_like_number(start);

    cells->met_comment |= has_comment;
    cells->at = !*next || has_comment ? NULL : next + (separator != ' ');
    while (end > start && is_padding(end[-1], separator))
        end--;
    if (*start == '"' && *quote && end == quote + 1) {
        start = skip_padding(start + 1, ' ');
        for (end = quote; end > start && is_padding(end[-1], ' ');)
            end--;
    }
    *cell = (ffl_cell){start, (size_t)(end - start)};
    return true;
}

int64_t ffl_count_cells(const char *line, char separator, bool is_trimmed)
{
    ffl_cells cells = {line, separator};
    ffl_cell cell;
    int64_t count = 0;

    for (int64_t i = 1; ffl_cells_next(&cells, &cell); i++)
        count = cell.size > 0 || !is_trimmed ? i : count;
    return count;
}

/* What word processors, spreadsheets and East Asian keyboards put for plain characters. */
static size_t take_lookalike(const char *at, size_t size, char *plain)
{
    static const char *const lookalikes[][2] = {
        {"\xe2\x88\x92", "-"}, {"\xe2\x80\x93", "-"}, {"\xc2\xa0", "'"}, {"\xe2\x80\xaf", "'"},
        {"\xe2\x80\x89", "'"}, {"\xe2\x80\x99", "'"}, {"\xa0", "'"},
    };
    const uint8_t *bytes = (const uint8_t *)at;

    for (size_t i = 0; i < FFL_COUNT(lookalikes); i++) {
        const size_t length = strlen(lookalikes[i][0]);
        if (length <= size && memcmp(at, lookalikes[i][0], length) == 0) {
            *plain = lookalikes[i][1][0];
            return length;
        }
    }
    if (size >= 3 && bytes[0] == 0xef && bytes[1] == 0xbc && bytes[2] > 0x80 && bytes[2] < 0xc0) {
        *plain = (char)(bytes[2] - 0x60); /* full width */
        return 3;
    }
    return 1;
}

bool ffl_cell_copy(ffl_cell cell, char text[FFL_MAX_VALUE_SIZE])
{
    size_t used = 0;

    if (cell.size >= FFL_MAX_VALUE_SIZE)
        return false;
    for (size_t i = 0; i < cell.size; used++) {
        text[used] = cell.text[i];
        i += cell.text[i] & 0x80 ? take_lookalike(cell.text + i, cell.size - i, &text[used]) : 1;
    }
    text[used] = '\0';
    return true;
}

const char *ffl_cell_show(ffl_cell cell, char text[FFL_SHOWN_SIZE])
{
    size_t size = (size_t)ffl_min((int64_t)cell.size, FFL_SHOWN_SIZE - 4);

    while (size > 0 && size < cell.size && (cell.text[size] & 0xc0) == 0x80)
        size--;
    for (size_t i = 0; i < size; i++)
        text[i] = (char)((uint8_t)cell.text[i] < ' ' ? ' ' : cell.text[i]);
    memcpy(text + size, "...", 4);
    text[size < cell.size ? size + 3 : size] = '\0';
    return text;
}

/* Takes the marks out of 1,234,567.8, where every group is as it should be. */
static void remove_grouping(char *text, char point)
{
    char *digits = text + (*text == '-' || *text == '+');
    char *at = digits + strspn(digits, FFL_DIGITS);
    const char mark = *at;

    if (at == digits || at - digits > 3 || *digits == '0' || mark == point || !mark ||
        !strchr(".,'", mark))
        return;
    while (*at == mark && strspn(at + 1, FFL_DIGITS) == 3) {
        memmove(at, at + 1, strlen(at));
        at += 3;
    }
}

static bool is_imaginary_unit(const char *at)
{
    at += strspn(at, " *");
    return (ffl_to_lower(*at) == 'i' || ffl_to_lower(*at) == 'j') && !at[1];
}

static int scan_parts(const char *text, char point, double value[2])
{
    const char *end = text + strlen(text);
    const char *at = ffl_scan_number(text, end, point, &value[0]);

    value[1] = 0;
    if (!at || !*at)
        return at != NULL;
    if (is_imaginary_unit(at)) {
        value[1] = value[0];
        value[0] = 0;
        return 2;
    }
    at = skip_padding(at, ' ');
    if (*at != '+' && *at != '-')
        return 0;

    const double sign = *at == '-' ? -1 : 1;
    at = ffl_scan_number(skip_padding(at + 1, ' '), end, point, &value[1]);
    value[1] *= sign;
    return at && is_imaginary_unit(at) ? 2 : 0;
}

int ffl_cell_number(ffl_cell cell, char point, double value[2])
{
    char copy[FFL_MAX_VALUE_SIZE];

    if (!ffl_cell_copy(cell, copy))
        return 0;

    char *text = copy + strspn(copy, "'");
    size_t size = strlen(text);
    while (size > 0 && text[size - 1] == '\'')
        text[--size] = '\0';
    /* "1," is a number and a separator. */
    if (size == 0 || text[size - 1] == ',')
        return 0;

    /* Python's brackets are for complex numbers. An accountant's, for a loss, are not read. */
    const bool has_brackets = *text == '(' && text[size - 1] == ')';
    if (has_brackets) {
        text[size - 1] = '\0';
        text++;
    }
    remove_grouping(text, point);

    const int parts = scan_parts(text, point, value);
    return has_brackets && parts < 2 ? 0 : parts;
}

ffl_mark ffl_cell_mark(ffl_cell cell)
{
    double with_point[2];
    double with_comma[2];
    const bool takes_point = ffl_cell_number(cell, '.', with_point);
    const bool takes_comma = ffl_cell_number(cell, ',', with_comma);

    if (takes_point != takes_comma)
        return takes_point ? FFL_MARK_POINT : FFL_MARK_COMMA;
    return takes_point && islessgreater(with_point[0], with_comma[0]) ? FFL_MARK_EITHER
                                                                      : FFL_MARK_NONE;
}

bool ffl_cell_is_number(ffl_cell cell)
{
    double value[2];

    return ffl_cell_number(cell, '.', value) || ffl_cell_number(cell, ',', value);
}

bool ffl_cell_hexadecimal(ffl_cell cell, double *value)
{
    if ((cell.size != 16 && cell.size != 8) ||
        strspn(cell.text, FFL_DIGITS "abcdefABCDEF") != cell.size)
        return false;

    const uint64_t bits = strtoull(cell.text, NULL, 16);
    const uint32_t single_bits = (uint32_t)bits;
    float single;

    memcpy(value, &bits, sizeof *value);
    memcpy(&single, &single_bits, sizeof single);
    if (cell.size == 8)
        *value = single;
    return true;
}
