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

bool path_has_extension(const char *path, const char *const *extensions)
{
    const char *dot = strrchr(path, '.');

    for (; dot && *extensions; extensions++)
        if (strcasecmp(dot, *extensions) == 0)
            return true;
    return false;
}

bool path_has_units(const char *path)
{
    static const char *const extensions[] = {".csv", ".npy", ".tsv", ".txt", NULL};

    return path_has_extension(path, extensions);
}

const char *path_input_name(const char *path)
{
    return path_is_standard(path) ? "standard input" : path;
}

const char *path_output_name(const char *path)
{
    return path_is_standard(path) ? "standard output" : path;
}
