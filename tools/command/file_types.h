/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a path's name says of a file. Only the library looks inside. */
#ifndef COMMAND_FILE_TYPES_H
#define COMMAND_FILE_TYPES_H

#include <stdbool.h>
#include <sys/stat.h>

typedef enum file_role {
    FILE_OTHER,
    FILE_SIGNAL,     /* sound, an array, a table, or raw samples named for their format */
    FILE_HEADERLESS, /* needs --raw */
    FILE_GENERIC,    /* such as .txt, which may hold anything */
    FILE_SIDECAR,    /* describes the file beside it */
} file_role;

file_role file_role_of(const char *path);

/* Whether the name is of a compressed format or a film. */
bool file_is_compressed(const char *path);

/* Whether a file of this name is written as text. */
bool file_is_table(const char *path);

bool file_is_picture(const char *path);

/* Whether the name is of a table or an array, whose values have no full scale. */
bool file_has_units(const char *path);

/* Whether the output has no name to say what it is: "-", a FIFO or a device. */
bool file_is_stream(const char *path);

bool is_same_inode(const struct stat *a, const struct stat *b);

/* Whether writing `output` would replace the regular file that `input`, which may be "-", reads. */
bool file_replaces(const char *output, const char *input);

#endif
