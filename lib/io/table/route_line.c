/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/route_line.h"

#include <fftflow/stream.h>
#include <math.h>

#include "base/spelling.h"
#include "base/util.h"
#include "io/ascii.h"
#include "io/table/charconv.h"

#define MOST_GAIN 200
#define MOST_DELAY (1 << 24)
#define MOST_SHOWN 60

typedef struct word {
    const char *text;
    size_t size;
} word;

typedef struct field {
    const char *name;
    double minimum;
    double maximum;
    bool is_whole;
} field;

static const field input_field = {"the input", 1, FFTFLOW_MAX_CHANNELS, true};
static const field output_field = {"the output", 1, FFTFLOW_MAX_CHANNELS, true};
static const field options[] = {
    {"channel", 1, FFTFLOW_MAX_CHANNELS, true},
    {"gain", -MOST_GAIN, MOST_GAIN, false},
    {"delay", 0, MOST_DELAY, true},
};

static int shown_size(word of)
{
    return (int)ffl_min((int64_t)of.size, MOST_SHOWN);
}

/* It is empty at the end of the line, and at a comment. */
static word word_at(const char *text)
{
    text += strspn(text, FFL_SPACES);
    return (word){text, *text == '#' ? 0 : strcspn(text, FFL_SPACES)};
}

static word word_after(word before)
{
    return word_at(before.text + before.size);
}

static fftflow_status parse_field(const field *wanted, word given, double *value)
{
    const char *end = given.text + given.size;

    if (given.size > 0 && ffl_scan_number(given.text, end, '.', value) == end &&
        *value >= wanted->minimum && *value <= wanted->maximum &&
        (!wanted->is_whole || *value == floor(*value)))
        return FFTFLOW_OK;
    return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s must be a %snumber from %.0f to %.0f, not \"%.*s\"",
                    wanted->name, wanted->is_whole ? "whole " : "", wanted->minimum,
                    wanted->maximum, shown_size(given), given.text);
}

/* A name without quotes runs up to the first option. Gives the word after it. */
static fftflow_status parse_file(word first, ffl_route_line *route, word *next)
{
    const char *end = first.text + first.size;

    route->file = first.text;
    if (*first.text == '"' || *first.text == '\'') {
        end = strchr(++route->file, *first.text);
        if (!end)
            return FFL_FAIL(FFTFLOW_ERROR_DATA, "the file's name has no closing quote");
        *next = word_at(end + 1);
    } else {
        for (*next = word_at(end); next->size > 0 && !memchr(next->text, '=', next->size);
             *next = word_at(end))
            end = next->text + next->size;
    }
    route->file_size = (size_t)(end - route->file);
    if (route->file_size == 0)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "a route needs an input, an output and a file");
    return FFTFLOW_OK;
}

static const char *option_name_at(const void *list, size_t index)
{
    (void)list;
    return index < FFL_COUNT(options) ? options[index].name : NULL;
}

static fftflow_status find_option(word name, size_t *index)
{
    char spelt[MOST_SHOWN + 1];
    char advice[FFL_ERROR_SIZE / 4];
    ffl_text text = ffl_text_start(spelt, sizeof spelt);

    ffl_text_add(&text, "%.*s", shown_size(name), name.text);
    for (*index = 0; *index < FFL_COUNT(options); ++*index) {
        if (ffl_is_word(spelt, options[*index].name))
            return FFTFLOW_OK;
    }
    text = ffl_text_start(advice, sizeof advice);
    ffl_suggest(&text, spelt, option_name_at, NULL);
    return FFL_FAIL(FFTFLOW_ERROR_DATA, "a route has no option \"%s\"%s", spelt, advice);
}

static fftflow_status parse_options(word each, ffl_route_line *route)
{
    double *const values[FFL_COUNT(options)] = {&route->channel, &route->gain, &route->delay};
    bool is_given[FFL_COUNT(options)] = {false};

    for (; each.size > 0; each = word_after(each)) {
        const size_t size = strcspn(each.text, "=");
        size_t index = 0;

        if (size == 0 || size + 1 >= each.size)
            return FFL_FAIL(FFTFLOW_ERROR_DATA,
                            "\"%.*s\" is no option: write one as gain=-6, with no spaces",
                            shown_size(each), each.text);
        FFL_TRY(find_option((word){each.text, size}, &index));
        if (is_given[index])
            return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s is given twice", options[index].name);
        is_given[index] = true;
        FFL_TRY(parse_field(&options[index], (word){each.text + size + 1, each.size - size - 1},
                            values[index]));
    }
    return FFTFLOW_OK;
}

fftflow_status ffl_parse_route_line(const char *text, ffl_route_line *route)
{
    const word input = word_at(text);
    const word output = word_after(input);
    word rest;

    *route = (ffl_route_line){0};
    if (input.size == 0)
        return FFTFLOW_OK;
    FFL_TRY(parse_field(&input_field, input, &route->input));
    FFL_TRY(parse_field(&output_field, output, &route->output));
    FFL_TRY(parse_file(word_after(output), route, &rest));
    return parse_options(rest, route);
}
