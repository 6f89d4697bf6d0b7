/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "text.h"

#include <stdarg.h>
#include <stdio.h>
#include <string.h>

void text_append(char *text, size_t size, const char *format, ...)
{
    const size_t used = strlen(text);
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(text + used, size - used, format, arguments);
    va_end(arguments);
}

bool path_is_standard(const char *path)
{
    return strcmp(path, "-") == 0;
}

bool path_has_extension(const char *path, const char *extensions)
{
    const char *dot = strrchr(path, '.');

    while (dot && *extensions) {
        const size_t length = strcspn(extensions, " ");

        if (strlen(dot) == length && strncasecmp(dot, extensions, length) == 0)
            return true;
        extensions += length + (extensions[length] == ' ');
    }
    return false;
}

const char *path_input_name(const char *path)
{
    return path_is_standard(path) ? "standard input" : path;
}

const char *path_output_name(const char *path)
{
    return path_is_standard(path) ? "standard output" : path;
}
