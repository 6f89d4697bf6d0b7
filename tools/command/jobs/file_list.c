/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/file_list.h"

#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#define BYTE_ORDER_MARK "\xef\xbb\xbf"
#define ABSOLUTE_SIZE (2 * PATH_MAX + 2)

/* The lines of a list, each ending in a NUL. Empty ones stand for nothing. */
struct lines {
    char *text;
    const char *first;
    const char *end;
    char folder[PATH_MAX]; /* the working one */
};

static bool read_text(const char *list, char **text, size_t *length, struct failure *failure)
{
    FILE *file = path_is_standard(list) ? stdin : fopen(list, "re");
    size_t size = 0;
    const ssize_t got = file ? getdelim(text, &size, '\0', file) : -1;
    const int error = got >= 0 || (file && feof(file)) ? 0 : errno;

    if (file && file != stdin)
        fclose(file);
    *length = got > 0 ? (size_t)got : 0;
    if (error)
        return failure_set(failure, FFTFLOW_ERROR_IO, "%s: %s", path_input_name(list),
                           strerror(error));
    if (*length > 0 && (*text)[*length - 1] == '\0')
        return failure_set(failure, FFTFLOW_ERROR_DATA,
                           "%s: a list is UTF-8 with a path on each line, but this holds a NUL, as "
                           "UTF-16 and the output of -print0 do",
                           path_input_name(list));
    return true;
}

static bool read_lines(const char *list, struct lines *lines, struct failure *failure)
{
    const size_t mark = strlen(BYTE_ORDER_MARK);
    size_t length = 0;

    if (!failure_refuse_terminal(failure, list, STDIN_FILENO) ||
        !read_text(list, &lines->text, &length, failure))
        return false;
    if (!getcwd(lines->folder, sizeof lines->folder))
        return failure_set(failure, FFTFLOW_ERROR_IO, "cannot find the working folder: %s",
                           strerror(errno));
    if (length == 0)
        return true;
    lines->first = lines->text + (strncmp(lines->text, BYTE_ORDER_MARK, mark) == 0 ? mark : 0);
    lines->end = lines->text + length;
    for (char *at = lines->text; at < lines->end; at++) {
        const size_t line = strcspn(at, "\r\n");

        if (line >= PATH_MAX)
            return failure_set(failure, FFTFLOW_ERROR_DATA, "%s: a line is too long to be a path",
                               path_input_name(list));
        at += line;
        *at = '\0';
    }
    return true;
}

/* Goes by the names alone, so that links keep their place and a missing file has one. */
static void append_normalized(char *path, const char *more)
{
    size_t used = strlen(path);

    for (size_t length = 0; *more; more += length + (more[length] == '/')) {
        length = strcspn(more, "/");
        if (length == 2 && more[0] == '.' && more[1] == '.') {
            while (used > 0 && path[--used] != '/')
                continue;
        } else if (length > 1 || (length == 1 && more[0] != '.')) {
            path[used++] = '/';
            memcpy(path + used, more, length);
            used += length;
        }
    }
    path[used] = '\0';
}

static void make_absolute(const struct lines *lines, const char *line, char path[ABSOLUTE_SIZE])
{
    path[0] = '\0';
    if (line[0] != '/')
        append_normalized(path, lines->folder);
    append_normalized(path, line);
}

/* The length of the absolute path, with its last slash, of the folder that holds every line. */
static size_t measure_common_folder(const struct lines *lines)
{
    char common[ABSOLUTE_SIZE], path[ABSOLUTE_SIZE];
    bool is_first = true;
    size_t length = 0;

    for (const char *line = lines->first; line < lines->end; line += strlen(line) + 1) {
        size_t same = 0;

        if (!*line)
            continue;
        make_absolute(lines, line, path);
        if (is_first)
            length = (size_t)snprintf(common, sizeof common, "%s", path);
        is_first = false;
        while (same < length && common[same] == path[same])
            same++;
        while (same > 0 && common[same - 1] != '/')
            same--;
        length = same;
    }
    return length;
}

static bool visit_lines(const struct lines *lines, const struct input_visitor *visitor,
                        struct failure *failure)
{
    const size_t common = measure_common_folder(lines);
    char path[ABSOLUTE_SIZE];

    for (const char *line = lines->first; line < lines->end; line += strlen(line) + 1) {
        if (!*line)
            continue;
        make_absolute(lines, line, path);
        if (!visitor->visit(visitor->user, line, path + common, failure))
            return false;
    }
    return true;
}

bool file_list_visit(const char *list, const struct input_visitor *visitor, struct failure *failure)
{
    struct lines lines = {0};
    const bool ok =
        read_lines(list, &lines, failure) && (!lines.end || visit_lines(&lines, visitor, failure));

    free(lines.text);
    return ok;
}
