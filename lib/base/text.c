/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/text.h"

#include <stdarg.h>
#include <stdio.h>

ffl_text ffl_text_start(char *data, size_t room)
{
    if (data && room > 0)
        *data = '\0';
    return (ffl_text){data, data ? room : 0};
}

void ffl_text_add(ffl_text *text, const char *format, ...)
{
    const size_t left = text->length < text->room ? text->room - text->length : 0;
    va_list arguments;

    va_start(arguments, format);
    const int added = vsnprintf(left ? text->data + text->length : NULL, left, format, arguments);
    va_end(arguments);
    text->length += added > 0 ? (size_t)added : 0;
}
