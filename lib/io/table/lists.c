/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/lists.h"

#include <math.h>
#include <stdlib.h>

#include "base/array.h"
#include "io/ascii.h"
#include "io/table/cells.h"
#include "io/table/sample.h"

#define MAX_RANK 3
#define ITEM_ENDS FFL_SPACES ",;[]{}"
#define OPERATORS "*/^+-"

typedef struct parser {
    fftflow_reader *reader;
    ffl_lines *lines;
    ffl_buffer text; /* without comments, but with every line end, and "#" for a directive */
    bool is_in_comment;

    bool is_c;
    int radix, width;  /* of a .coe file's numbers */
    ffl_buffer values; /* complex doubles */
    bool is_complex;
    int rank; /* the depth of the numbers, once one is met */
    uint64_t shape[MAX_RANK];
} parser;

static int64_t line_of(const parser *list, const char *at)
{
    int64_t line = 1;

    for (const char *before = (const char *)list->text.data; before < at; before++)
        line += *before == '\n';
    return line;
}

#define REFUSE_AT(list, at, ...) FFL_REFUSE_LINE((list)->lines, line_of(list, at), __VA_ARGS__)

static const char *skip_spaces(const char *at)
{
    return at + strspn(at, FFL_SPACES);
}

/* Others of C's directives could be comments in Python, and every #if has its #endif. */
static bool chooses_lines(const char *line)
{
    line = skip_spaces(line);
    return *line == '#' &&
           (ffl_starts_with(skip_spaces(line + 1), "endif") || ffl_starts_with(line, "#include"));
}

/* Python's "np.array([1, 2, 1]) // 4" would pass for a comment of C's. */
static bool is_floor_division(const parser *list, const char *at)
{
    const char *text = (const char *)list->text.data;
    const char *end = text + list->text.size;

    if (!ffl_starts_with(at, "//"))
        return false;
    while (end > text && end[-1] == ' ')
        end--;
    at = skip_spaces(at + 2);
    return end > text && end[-1] == ')' && ffl_is_digit(*at) &&
           ffl_line_is_empty(at + strspn(at, FFL_DIGITS "."));
}

/* In a .coe file, a semicolon both ends a statement and starts a comment. */
static fftflow_status append_line(parser *list, const char *at)
{
    if (!list->is_in_comment && *skip_spaces(at) == ';')
        at = ";";
    if (!list->is_in_comment && chooses_lines(at))
        FFL_TRY(ffl_buffer_append(&list->text, "#", 1));
    while (*at) {
        const size_t size = strcspn(at + 1, "/*#%") + 1;

        if (at[0] == "/*"[list->is_in_comment] && at[1] == "*/"[list->is_in_comment]) {
            list->is_in_comment = !list->is_in_comment;
            FFL_TRY(ffl_buffer_append(&list->text, " ", 1));
            at += 2;
            continue;
        }
        if (!list->is_in_comment && is_floor_division(list, at))
            return ffl_buffer_append(&list->text, "/\n", 2);
        if (!list->is_in_comment && (*at == '#' || *at == '%' || (at[0] == '/' && at[1] == '/')))
            break;
        FFL_TRY(ffl_buffer_append(&list->text, at, list->is_in_comment ? 0 : size));
        at += size;
    }
    return ffl_buffer_append(&list->text, "\n", 1);
}

/* Reads to the end or, with `stops_at_number`, up to the first line that starts with one. */
static fftflow_status read_text(parser *list, bool stops_at_number)
{
    const char *line = NULL;

    while (!stops_at_number || list->lines->number < FFL_SAMPLE_LINES) {
        const size_t start = list->text.size;
        const fftflow_status status = ffl_lines_next(list->lines, &line);

        if (status != FFTFLOW_OK)
            return status == FFTFLOW_END ? FFTFLOW_OK : status;
        FFL_TRY(append_line(list, line));
        if (stops_at_number && ffl_starts_like_number((const char *)list->text.data + start))
            break;
    }
    return FFTFLOW_OK;
}

static ffl_cell item_at(const char *at)
{
    return (ffl_cell){at, strcspn(at, ITEM_ENDS)};
}

/* Returns the parts, as ffl_cell_number() does, of 0.5, C's 0.5f or NumPy's np.float64(0.5). */
static int parse_literal(ffl_cell item, double value[2])
{
    const char *opening = memchr(item.text, '(', item.size);

    if (opening && item.text[item.size - 1] == ')' && ffl_starts_with(item.text, "np.float"))
        item = (ffl_cell){opening + 1, item.size - (size_t)(opening - item.text) - 2};

    const int parts = ffl_cell_number(item, '.', value);

    if (parts > 0 || item.size < 2 || !strchr("fFlL", item.text[--item.size]))
        return parts;
    return ffl_cell_number(item, '.', value);
}

/* A list's bracket has a number after it, and starts a line or a value: not b[6], but b{6, 7}. */
static const char *find_bracket(const char *text)
{
    char before = '\n';

    for (const char *at = text; *at; at++) {
        if (*at == '{' || (*at == '[' && strchr("\n=(:", before))) {
            const ffl_cell first = item_at(at + strspn(at, FFL_SPACES "[{"));

            if ((parse_literal(first, (double[2]){0}) || ffl_starts_with(first.text, "0x")) &&
                (strchr("\n=(:", before) || first.text[first.size] == ','))
                return at;
            at = first.text - 1;
        }
        before = *at == ' ' || *at == '\t' ? before : *at;
    }
    return NULL;
}

/* What follows "KEY =", or NULL. */
static const char *find_assignment(const char *text, const char *key)
{
    const char *at = ffl_find_phrase(text, key);

    return at && *(at = skip_spaces(at)) == '=' ? at + 1 : NULL;
}

static const char *find_coefficients(const char *text)
{
    const char *at = find_assignment(text, "coefdata");

    return at ? at : find_assignment(text, "memory_initialization_vector");
}

/* Binary and hexadecimal coefficients are in two's complement. */
static bool parse_bits(const parser *list, ffl_cell item, double *value)
{
    char *end = NULL;
    const unsigned long long bits = strtoull(item.text, &end, list->radix);

    *value = (double)bits - (bits >> (list->width - 1) ? ldexp(1, list->width) : 0);
    return item.size > 0 && end == item.text + item.size && bits >> list->width == 0;
}

/* In C, 010 is 8. One digit after the zeros means the same in either base. */
static bool could_be_octal(ffl_cell item)
{
    const char *digits = item.text + (*item.text == '-' || *item.text == '+');
    const char *end = digits + strspn(digits, "01234567");

    return *digits == '0' && end - (digits + strspn(digits, "0")) > 1 &&
           end + strspn(end, "lL") == item.text + item.size;
}

/* `may_join` allows for NumPy, which prints a complex number as "1. +2.j". */
static fftflow_status take_number(parser *list, const char **at, bool may_join, uint64_t *count)
{
    const ffl_cell item = item_at(*at);
    char shown[FFL_SHOWN_SIZE];
    double value[2] = {0};
    const int parts =
        list->radix == 10 ? parse_literal(item, value) : parse_bits(list, item, value);

    if (item.size == 0)
        return REFUSE_AT(list, *at, "a value is missing");
    if (parts == 0)
        return REFUSE_AT(list, *at, "\"%s\" is not a %snumber", ffl_cell_show(item, shown),
                         list->radix == 10 ? "decimal " : "");
    if (list->is_c && could_be_octal(item))
        return REFUSE_AT(list, *at, "\"%s\" is octal in C: write it in decimal, with no 0 in front",
                         ffl_cell_show(item, shown));
    *at += item.size;
    list->is_complex |= parts == 2;
    if (may_join && parts == 2 && strchr("+-", *item.text) &&
        ffl_scan_number(item.text, *at, '.', &value[1]) == *at - 1) {
        memcpy(list->values.data + list->values.size - sizeof *value, &value[1], sizeof *value);
        return FFTFLOW_OK;
    }
    ++*count;
    return ffl_buffer_append(&list->values, value, sizeof value);
}

static fftflow_status end_dimension(parser *list, const char *at, int dimension, uint64_t count)
{
    if (count == 0 || (list->shape[dimension] && list->shape[dimension] != count))
        return REFUSE_AT(list, at, "a row has %" PRIu64 " values, but the first has %" PRIu64,
                         count, list->shape[dimension]);
    list->shape[dimension] = count;
    return FFTFLOW_OK;
}

/* Reads numbers between commas or blanks, up to anything else. */
static fftflow_status parse_numbers(parser *list, const char **at, uint64_t *count)
{
    bool may_join = false;

    for (*count = 0; *(*at = skip_spaces(*at)) && !strchr(";[]{}", **at);) {
        FFL_TRY(take_number(list, at, may_join, count));
        *at = skip_spaces(*at);
        may_join = **at != ',';
        *at += **at == ',';
    }
    return FFTFLOW_OK;
}

/* MATLAB's rows end at semicolons. */
static fftflow_status parse_rows(parser *list, const char **at, uint64_t *rows)
{
    uint64_t count = list->values.size / sizeof(double[2]);

    list->rank = 2;
    for (*rows = 0; count > 0; ++*rows) {
        FFL_TRY(end_dimension(list, *at, 1, count));
        *at += **at == ';';
        FFL_TRY(parse_numbers(list, at, &count));
    }
    return FFTFLOW_OK;
}

/* `at` is at an opening bracket, and is left after the one that closes it. */
static fftflow_status parse_brackets(parser *list, const char **at, int depth)
{
    const char *opening = *at;
    uint64_t count = 0;

    *at = skip_spaces(*at + 1);
    for (; (**at == '[' || **at == '{') && depth + 1 < MAX_RANK; count++) {
        FFL_TRY(parse_brackets(list, at, depth + 1));
        *at = skip_spaces(*at);
        *at = skip_spaces(*at + (**at == ','));
    }
    if (count == 0) {
        if (list->rank && list->rank != depth + 1)
            return REFUSE_AT(list, *at, "the numbers are not all nested to the same depth");
        list->rank = depth + 1;
        FFL_TRY(parse_numbers(list, at, &count));
    }
    if (**at == ';' && list->rank == 1)
        FFL_TRY(parse_rows(list, at, &count));
    if (!**at)
        return REFUSE_AT(list, opening, "this list is never closed");
    if (**at != (*opening == '[' ? ']' : '}'))
        return REFUSE_AT(list, *at, "\"%c\" is out of place in a list of up to %d dimensions",
                         **at & 0x80 ? '?' : **at, MAX_RANK);
    return end_dimension(list, (*at)++, depth, count);
}

static fftflow_status parse_coe(parser *list, const char **at)
{
    const char *radix = find_assignment((const char *)list->text.data, "radix");
    const char *width = find_assignment((const char *)list->text.data, "coefficient_width");
    const long base = radix ? strtol(radix, NULL, 10) : 10;
    const long bits = width ? strtol(width, NULL, 10) : 0;

    if (base != 2 && base != 10 && base != 16)
        return REFUSE_AT(list, radix, "the radix must be 2, 10 or 16");
    if (base != 10 && (bits < 2 || bits > 53))
        return REFUSE_AT(list, radix,
                         "in radix %ld the signs depend on the width: add a line such as "
                         "\"coefficient_width = 16;\"",
                         base);
    list->radix = (int)base;
    list->width = (int)bits;
    FFL_TRY(parse_numbers(list, at, &list->shape[0]));
    if (**at != ';' || list->shape[0] == 0)
        return REFUSE_AT(list, *at - !**at, "the coefficients must end with a semicolon");
    return FFTFLOW_OK;
}

static bool is_in_name(char c)
{
    return (ffl_to_lower(c) >= 'a' && ffl_to_lower(c) <= 'z') || ffl_is_digit(c) || c == '_';
}

/* Passes back over calls, as in "0.25 * np.array(", to what stands before them on their line. */
static const char *find_before_calls(const char *text, const char *bracket)
{
    const char *at = bracket - 1;

    while (at > text && strchr(FFL_SPACES, *at))
        at--;
    if (*at != '(')
        at = bracket - 1;
    while (at > text && (is_in_name(*at) || strchr(" \t.(", *at)))
        at--;
    return at;
}

/* Passes over the ends of calls, as in ", dtype=float) / 4". */
static const char *find_operator_after(const char *at)
{
    const char *next = at + strspn(at, FFL_SPACES ",");

    for (at = *next == ')' ? next : at;; at++) {
        at += strspn(at, " \t'.");
        if (*at && strchr(OPERATORS, *at))
            return at;
        at += strcspn(at, ")\n;\"[{");
        if (*at != ')')
            return NULL;
    }
}

/* A later "h = h / 4" or "h /= 4", where `equals` is the sign that gave the list its name. */
static const char *find_later_scale(const char *text, const char *equals, const char *at)
{
    const char *end = equals;

    while (end > text && end[-1] == ' ')
        end--;

    const char *name = end;
    while (name > text && is_in_name(name[-1]))
        name--;
    for (const size_t size = (size_t)(end - name); size > 0 && *at; at += strcspn(at, ";\n")) {
        at += strspn(at, FFL_SPACES ";");
        if (strncmp(at, name, size) == 0 && at[size + strspn(at + size, " */")] == '=' &&
            strcspn(at, "*/;\n") < strcspn(at, ";\n"))
            return at;
    }
    return NULL;
}

/* The list is from `start` up to `end`. */
static fftflow_status refuse_arithmetic(const parser *list, const char *start, const char *end)
{
    const char *text = (const char *)list->text.data;
    const char *before = find_before_calls(text, start);
    const char *at = strchr(OPERATORS, *before) ? before : find_operator_after(end);

    if (!at && *before == '=')
        at = find_later_scale(text, before, end);
    return at ? REFUSE_AT(list, at,
                          "the list is scaled or computed with here, and no arithmetic is done: "
                          "save the values themselves")
              : FFTFLOW_OK;
}

static void warn_of_rest(parser *list, const char *rest)
{
    const char *more = find_bracket(rest);

    for (const char *at = rest; !more && *at; at += strcspn(at, "\n")) {
        at += strspn(at, "\n,;");
        more = ffl_starts_like_number(at) ? at : NULL;
    }
    if (more)
        FFL_WARN_INCOMPLETE(list->reader,
                            FFL_LINE_FORMAT ": only the first list is read, not these numbers",
                            FFL_LINE_ARGUMENTS(list->lines, line_of(list, more)));
}

/* A single row or column is one channel, as in a table. */
static fftflow_status make_array(parser *list)
{
    fftflow_array_info info = {
        .format = FFTFLOW_F64, .is_complex = list->is_complex, .name = list->reader->input->name};
    const size_t count = list->values.size / sizeof(double[2]);
    double *values = (double *)list->values.data;

    memcpy(info.shape, list->shape, sizeof info.shape);
    if (list->rank == 2 && (info.shape[0] == 1 || info.shape[1] == 1)) {
        info.shape[0] = count;
        info.shape[1] = 0;
    }
    for (size_t i = 0; i < count && !list->is_complex; i++)
        values[i] = values[2 * i];
    list->values = (ffl_buffer){0};
    return ffl_array_adopt(&info, values, &list->reader->whole);
}

static fftflow_status load(parser *list)
{
    FFL_TRY(ffl_buffer_append(&list->text, " ", 1));
    FFL_TRY(read_text(list, true));

    const char *text = (const char *)list->text.data;
    const bool is_coe = find_coefficients(text) != NULL;
    if (!is_coe && !find_bracket(text))
        return FFTFLOW_OK;
    FFL_TRY(read_text(list, false));
    text = (const char *)list->text.data;

    const char *start = is_coe ? find_coefficients(text) : find_bracket(text);
    const char *at = start;
    list->is_c = *start == '{';
    const fftflow_status status = is_coe ? parse_coe(list, &at) : parse_brackets(list, &at, 0);
    if (status != FFTFLOW_OK && *at == '#')
        return REFUSE_AT(list, at,
                         "#if and #include are not followed within a list: leave only the values "
                         "that are meant");
    FFL_TRY(status);
    if (!is_coe)
        FFL_TRY(refuse_arithmetic(list, start, at));
    warn_of_rest(list, at);
    if (list->reader->settings.transpose && list->rank > 1)
        return FFL_REFUSE(list->reader, "--transpose is for tables and .npy, and this is a list");
    return make_array(list);
}

fftflow_status ffl_load_list(fftflow_reader *reader, ffl_lines *lines)
{
    parser list = {reader, lines, .radix = 10};
    const fftflow_status status = load(&list);

    ffl_buffer_clear(&list.text);
    ffl_buffer_clear(&list.values);
    return status;
}
