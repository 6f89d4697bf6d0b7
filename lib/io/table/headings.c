/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/headings.h"

#include <stdio.h>
#include <string.h>

#define NAME_SIZE 2048
#define UNIT_SIZE 64

typedef struct label {
    char name[NAME_SIZE];
    char unit[UNIT_SIZE]; /* in brackets where it has parts, so that it can be a factor */
} label;

static void get_name(char *const names[], int64_t channel, char name[NAME_SIZE])
{
    if (names)
        snprintf(name, NAME_SIZE, "%s", names[channel]);
    else
        snprintf(name, NAME_SIZE, "ch%d", (int)channel + 1);
}

/* The bracket that matches the name's last character, or NULL. */
static char *find_unit(char *name)
{
    char *at = name + strlen(name);
    int depth = 0;

    while (at > name) {
        at--;
        depth += (*at == ')' || *at == ']') - (*at == '(' || *at == '[');
        if (depth <= 0)
            return depth == 0 && (*at == '(' || *at == '[') ? at : NULL;
    }
    return NULL;
}

/* In "Mic (front)" beside "Mic (rear)", the brackets are part of the name. */
static bool tells_apart(char *const names[], int64_t channels, int64_t channel, size_t bracket)
{
    for (int64_t other = channel - 1; other <= channel + 1; other += 2) {
        if (other >= 0 && other < channels && strcmp(names[other], names[channel]) != 0 &&
            strncmp(names[other], names[channel], bracket + 1) == 0)
            return true;
    }
    return false;
}

static void get_label(char *const names[], int64_t channels, int64_t channel, label *made)
{
    get_name(names, channel, made->name);
    *made->unit = '\0';

    char *start = find_unit(made->name);
    const int size = start ? (int)strlen(start) - 2 : 0;
    if (size == 0 || size + 3 > UNIT_SIZE || start == made->name || !names ||
        tells_apart(names, channels, channel, (size_t)(start - made->name)))
        return;
    snprintf(made->unit, UNIT_SIZE, strpbrk(start, "/^*. 0123456789") ? "(%.*s)" : "%.*s", size,
             start + 1);
    while (start > made->name && start[-1] == ' ')
        start--;
    *start = '\0';
}

static void print_unit(const fftflow_stream *stream, const char *first, const char *second,
                       char *at)
{
    const bool is_db = stream->values == FFTFLOW_VALUES_DB;
    const bool is_square = strcmp(first, second) == 0;

    if (*first && *second &&
        (is_db || stream->values == FFTFLOW_VALUES_POWER || stream->values == FFTFLOW_VALUES_CROSS))
        snprintf(at, 3 * (size_t)UNIT_SIZE, " (%s%s%s%s%s)", is_db ? "dB re 1 " : "", first,
                 is_square ? "^2" : " ", is_square ? "" : second,
                 stream->scaling == FFTFLOW_SCALING_DENSITY ? "/Hz" : "");
}

void ffl_print_heading(const fftflow_stream *stream, char *const names[], int64_t column,
                       char heading[FFL_HEADING_SIZE])
{
    const int64_t channels = (int64_t)stream->channels;
    const bool has_pairs = ffl_stream_has_pairs(stream);
    label first, second;

    if (stream->kind == FFTFLOW_SIGNAL) {
        get_name(names, column, heading);
        return;
    }
    get_label(names, channels,
              !has_pairs          ? column
              : stream->reference ? (int64_t)stream->reference - 1
                                  : column / channels,
              &first);
    get_label(names, channels, column % channels, &second);
    if (has_pairs && !stream->reference && channels > 1)
        heading = stpcpy(stpcpy(heading, first.name), " to ");
    print_unit(stream, first.unit, second.unit, stpcpy(heading, second.name));
}
