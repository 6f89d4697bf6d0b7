/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/table/lines.h"

#include <stdlib.h>

#include "base/util.h"
#include "io/bytes/endian.h"
#include "io/bytes/system.h"

#define MAX_LINE_SIZE ((size_t)(64 * FFL_MIB))
#define MAX_LINES_LOOKED_PAST 10000
#define PIECE ((size_t)(64 * FFL_KIB))

static bool starts_with(const void *bytes, size_t size, const char *start)
{
    return size >= strlen(start) && memcmp(bytes, start, strlen(start)) == 0;
}

static const char *utf16_name(const uint8_t *start, size_t size)
{
    if (starts_with(start, size, "\xff\xfe"))
        return "UTF-16LE";
    return starts_with(start, size, "\xfe\xff") ? "UTF-16BE" : NULL;
}

bool ffl_is_text(const uint8_t *start, size_t size)
{
    /* These sound files have headers in text. */
    if (starts_with(start, size, "NIST_1A") || starts_with(start, size, "PVF1\n") ||
        starts_with(start, size, "MATLAB 5.0") || starts_with(start, size, "Creative Voice"))
        return false;
    if (utf16_name(start, size))
        return true;
    for (size_t i = 0; i < size && i < 256; i++) {
        if (start[i] < '\t' || (start[i] > '\r' && start[i] < 0x1a))
            return false;
    }
    return true;
}

static fftflow_status skip_lines(ffl_lines *lines)
{
    const char *line = NULL;
    fftflow_status status = FFTFLOW_OK;

    for (lines->number = -lines->skipped; lines->number < 0 && status == FFTFLOW_OK;)
        status = ffl_lines_next(lines, &line);
    if (status == FFTFLOW_END)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s: --skip-rows is %" PRId64 ", but the file has %" PRId64 " lines",
                        lines->input->name, lines->skipped, lines->skipped + lines->number);
    return status;
}

fftflow_status ffl_lines_init(ffl_lines *lines, ffl_input *input, int64_t skipped)
{
    const char *utf16 = utf16_name(input->ahead, input->ahead_size);

    *lines = (ffl_lines){.input = input, .skipped = skipped, .capacity = 4 * PIECE};
    lines->buffer = malloc(lines->capacity);
    if (!lines->buffer)
        return FFL_OUT_OF_MEMORY();
    lines->buffer[0] = '\0';
    if (utf16) {
        lines->converter = iconv_open("UTF-8", utf16);
        lines->is_utf16 = (intptr_t)lines->converter != -1;
        if (!lines->is_utf16)
            return FFL_FAIL_SYSTEM(input->name, "convert from UTF-16");
    }
    /* Looking ahead keeps every byte in memory. */
    if (skipped > MAX_LINES_LOOKED_PAST) {
        FFL_TRY(ffl_input_spool(input));
        lines->is_consuming = true;
    }
    return skip_lines(lines);
}

void ffl_lines_clear(ffl_lines *lines)
{
    if (lines->is_utf16)
        iconv_close(lines->converter);
    free(lines->buffer);
    ffl_buffer_clear(&lines->transposed);
}

static fftflow_status make_room(ffl_lines *lines)
{
    lines->end -= lines->start;
    memmove(lines->buffer, lines->buffer + lines->start, lines->end + 1);
    lines->start = 0;
    if (lines->end > MAX_LINE_SIZE)
        return FFL_REFUSE_LINE(lines, lines->number + 1, "it is over the limit of %d MiB",
                               (int)(MAX_LINE_SIZE / FFL_MIB));
    if (lines->capacity - lines->end > 2 * PIECE)
        return FFTFLOW_OK;

    char *grown = realloc(lines->buffer, 2 * lines->capacity);
    if (!grown)
        return FFL_OUT_OF_MEMORY();
    lines->buffer = grown;
    lines->capacity *= 2;
    return FFTFLOW_OK;
}

/* Sets `size` to how much was taken, which leaves out half a character. */
static fftflow_status append(ffl_lines *lines, char *bytes, size_t *size)
{
    char *to = lines->buffer + lines->end;
    size_t room = 2 * PIECE;
    size_t left = *size;

    if (!lines->is_utf16 || lines->transposed.data) {
        to = mempcpy(to, bytes, left);
    } else {
        iconv(lines->converter, &bytes, &left, &to, &room);
        if (left == *size && left > 0)
            return FFL_REFUSE_LINE(lines, lines->number + 1, "it is not valid UTF-16");
        *size -= left;
    }
    *to = '\0';
    lines->end = (size_t)(to - lines->buffer);
    return FFTFLOW_OK;
}

static fftflow_status fill(ffl_lines *lines)
{
    ffl_input *input = lines->input;

    FFL_TRY(make_room(lines));
    if (lines->transposed.data) {
        size_t size = (size_t)ffl_min((int64_t)(lines->transposed.size - lines->looked_at), PIECE);

        lines->has_all = size == 0;
        lines->looked_at += size;
        return append(lines, (char *)lines->transposed.data + lines->looked_at - size, &size);
    }
    FFL_TRY(ffl_input_peek(input, lines->looked_at + (lines->is_utf16 ? 4 : 1)));

    size_t size = (size_t)ffl_min((int64_t)(input->ahead_size - lines->looked_at), PIECE);
    lines->has_all = size == 0;
    FFL_TRY(append(lines, (char *)input->ahead + lines->looked_at, &size));
    if (lines->is_consuming)
        return ffl_input_skip(input, (int64_t)size);
    lines->looked_at += size;
    return FFTFLOW_OK;
}

/* CR LF ends one line, and so does the CR CR LF of a file that was converted twice. */
static void finish_line_end(ffl_lines *lines)
{
    const char *at = lines->buffer + lines->start;

    if (lines->follows_return && lines->start < lines->end) {
        lines->start += at[0] == '\r' && at[1] == '\n' ? 2 : at[0] == '\n';
        lines->follows_return = false;
    }
}

/* For the short lines of a single column, a call to strcspn() would be most of the work. */
static bool take_short_line(ffl_lines *lines, const char **line)
{
    const uint64_t ones = UINT64_MAX / 0xff;
    char *text = lines->buffer + lines->start;

    if (lines->end - lines->start < 12 || lines->follows_return || *text & 0x80)
        return false;

    const uint64_t word = ffl_get_le64((uint8_t *)text);
    const uint64_t controls = (word - ones * ' ') & ~word & ones * 0x80;
    char *end = text + (controls ? __builtin_ctzll(controls) / 8 : 8);
    const size_t end_size = end[0] == '\n' ? 1 : end[0] == '\r' && end[1] == '\n' ? 2 : 0;

    if (end_size == 0)
        return false;
    *end = '\0';
    *line = text;
    lines->start += (size_t)(end - text) + end_size;
    lines->number++;
    return true;
}

fftflow_status ffl_lines_next(ffl_lines *lines, const char **line)
{
    size_t length = 0;

    if (take_short_line(lines, line))
        return FFTFLOW_OK;
    for (;;) {
        finish_line_end(lines);
        length += strcspn(lines->buffer + lines->start + length, "\r\n");
        if (lines->start + length < lines->end || lines->has_all)
            break;
        FFL_TRY(fill(lines));
    }
    if (lines->start == lines->end)
        return FFTFLOW_END;

    char *text = lines->buffer + lines->start;
    lines->number++;
    lines->start += length;
    if (lines->start < lines->end) {
        if (text[length] == '\0')
            return FFL_REFUSE_LINE(lines, lines->number,
                                   "it holds a zero byte: this is not text, or is UTF-16 with no "
                                   "byte-order mark");
        lines->follows_return = text[length] == '\r';
        lines->start++;
        finish_line_end(lines);
    }
    text[length] = '\0';
    *line = starts_with(text, length, "\xef\xbb\xbf") ? text + 3 : text;
    return FFTFLOW_OK;
}

const char *ffl_lines_peek(const ffl_lines *lines, const char **end)
{
    *end = lines->buffer + lines->end;
    return lines->buffer + lines->start;
}

void ffl_lines_pass(ffl_lines *lines, const char *next, int64_t count)
{
    lines->start = (size_t)(next - lines->buffer);
    lines->number += count;
}

bool ffl_lines_are_ready(const ffl_lines *lines)
{
    return lines->input->is_seekable || strpbrk(lines->buffer + lines->start, "\r\n") ||
           lines->input->ahead_size > lines->looked_at || ffl_input_is_ready(lines->input);
}

static void empty_buffer(ffl_lines *lines)
{
    lines->number = 0;
    lines->looked_at = lines->start = lines->end = 0;
    lines->has_all = lines->follows_return = false;
    lines->buffer[0] = '\0';
}

fftflow_status ffl_lines_rewind(ffl_lines *lines)
{
    if (lines->is_consuming)
        ffl_input_seek(lines->input, 0);
    lines->is_consuming = true;
    empty_buffer(lines);
    return skip_lines(lines);
}

void ffl_lines_use_transposed(ffl_lines *lines, ffl_buffer text)
{
    lines->transposed = text;
    lines->skipped = 0;
    empty_buffer(lines);
}
