/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Text that is built up in a caller's memory, with the contract of snprintf(). */
#ifndef FFL_BASE_TEXT_H
#define FFL_BASE_TEXT_H

#include "base/error.h"

typedef struct ffl_text {
    char *data;
    size_t room;
    size_t length; /* of the whole, which may be more than fits */
} ffl_text;

/* `data` may be NULL, to learn the length alone. */
ffl_text ffl_text_start(char *data, size_t room);

void ffl_text_add(ffl_text *text, const char *format, ...) FFL_PRINTF(2);

/* The ending of a noun that has this count. */
static inline const char *ffl_plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
