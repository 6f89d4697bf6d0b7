/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What <ctype.h> and <strings.h> offer, without the locale. */
#ifndef FFL_IO_ASCII_H
#define FFL_IO_ASCII_H

#include <stdbool.h>
#include <string.h>

#define FFL_SPACES " \t\r\n"
#define FFL_DIGITS "0123456789"

static inline bool ffl_is_digit(char c)
{
    return c >= '0' && c <= '9';
}

static inline char ffl_to_lower(char c)
{
    return (char)(c >= 'A' && c <= 'Z' ? c - 'A' + 'a' : c);
}

/* These two ignore the case of `text`, and take their second argument in lower case. */

static inline bool ffl_starts_with(const char *text, const char *start)
{
    for (; *start; start++, text++) {
        if (ffl_to_lower(*text) != *start)
            return false;
    }
    return true;
}

static inline bool ffl_is_word(const char *text, const char *word)
{
    return ffl_starts_with(text, word) && !text[strlen(word)];
}

#endif
