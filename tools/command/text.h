/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Strings and paths. */
#ifndef COMMAND_TEXT_H
#define COMMAND_TEXT_H

#include <stdbool.h>
#include <stddef.h>

#define PRINTF_LIKE(at) __attribute__((format(printf, at, (at) + 1)))

/* Cuts what does not fit in `size` bytes. */
void text_append(char *text, size_t size, const char *format, ...) PRINTF_LIKE(3);

/* Whether the path stands for standard input or output. */
bool path_is_standard(const char *path);

/* `extensions` is a list such as ".csv .tsv". Case does not matter. */
bool path_has_extension(const char *path, const char *extensions);

/* What messages call an input or an output. */
const char *path_input_name(const char *path);
const char *path_output_name(const char *path);

#endif
