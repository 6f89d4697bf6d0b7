/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The name that a misspelt word most likely stands for. */
#ifndef FFL_BASE_SPELLING_H
#define FFL_BASE_SPELLING_H

#include "base/text.h"

/* Gives the names of `list` by their index, and NULL past the last. */
typedef const char *ffl_name_at(const void *list, size_t index);

/*
 * Ends a message about an unknown `word`: with the name that is a slip or two away, or where there
 * is none with all the names.
 */
void ffl_suggest(ffl_text *message, const char *word, ffl_name_at *name_at, const void *list);

#endif
