/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The lines of a text, whatever its line ends, with UTF-16 turned into UTF-8. */
#ifndef FFL_IO_TABLE_LINES_H
#define FFL_IO_TABLE_LINES_H

#include <iconv.h>
#include <inttypes.h>

#include "base/error.h"
#include "io/bytes/buffer.h"
#include "io/bytes/input.h"

typedef struct ffl_lines {
    ffl_input *input;
    int64_t skipped;       /* the lines at the start that are passed over */
    int64_t number;        /* of the latest line, from 1 after those */
    ffl_buffer transposed; /* where it has data, the text that stands in for the input */

    /* Until the first rewind nothing is consumed, so that even a pipe can be looked at first. */
    bool is_consuming;
    size_t looked_at;
    bool is_utf16;
    iconv_t converter;
    char *buffer;
    size_t start, end, capacity;
    bool has_all;
    bool follows_return;
} ffl_lines;

/* Whether a file that starts so is text. */
bool ffl_is_text(const uint8_t *start, size_t size);

/* The input is at its start. A zeroed ffl_lines may be cleared. */
fftflow_status ffl_lines_init(ffl_lines *lines, ffl_input *input, int64_t skipped);
void ffl_lines_clear(ffl_lines *lines);

/* Gives a line that lasts until the next call, or FFTFLOW_END. */
fftflow_status ffl_lines_next(ffl_lines *lines, const char **line);

/*
 * For a caller that finds line ends itself: the text that has arrived, from the next line's start
 * up to a zero at `*end`. It then passes over `count` whole lines, up to `next`.
 */
const char *ffl_lines_peek(const ffl_lines *lines, const char **end);
void ffl_lines_pass(ffl_lines *lines, const char *next, int64_t count);

/* Whether the next line has begun to arrive, or the end has. */
bool ffl_lines_are_ready(const ffl_lines *lines);

/* A pipe can be rewound only once. */
fftflow_status ffl_lines_rewind(ffl_lines *lines);

/* From now on gives the lines of `text`, which is the input's table transposed. Takes the text. */
void ffl_lines_use_transposed(ffl_lines *lines, ffl_buffer text);

/* For messages, which count the skipped lines too. */
#define FFL_LINE_FORMAT "%s %" PRId64
#define FFL_LINE_ARGUMENTS(lines, line_number)                                                     \
    (lines)->transposed.data ? "transposed line" : "line", (lines)->skipped + (int64_t)(line_number)

#define FFL_REFUSE_LINE(lines, line_number, format, ...)                                           \
    FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: " FFL_LINE_FORMAT ": " format, (lines)->input->name,         \
             FFL_LINE_ARGUMENTS(lines, line_number), ##__VA_ARGS__)

#endif
