/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Paths and descriptors. */
#ifndef FFL_IO_BYTES_SYSTEM_H
#define FFL_IO_BYTES_SYSTEM_H

#include <errno.h>
#include <string.h>

#include "base/error.h"

/* Fails with errno's reason, as in "in.wav: cannot open: No such file or directory". */
#define FFL_FAIL_SYSTEM(name, action)                                                              \
    (ffl_set_system_error(name, action), errno == ENOMEM ? FFTFLOW_ERROR_MEMORY : FFTFLOW_ERROR_IO)
void ffl_set_system_error(const char *name, const char *action);

static inline bool ffl_path_is_standard(const char *path)
{
    return strcmp(path, "-") == 0;
}

/* What follows the last dot of the file's name, or "". */
const char *ffl_path_extension(const char *path);

/* `path` less its last `cut` bytes, then `ending`, from malloc(); NULL where that fails. */
char *ffl_path_with_ending(const char *path, size_t cut, const char *ending);

/* Opens a file with no name in $TMPDIR, for data that must be gone over twice. */
fftflow_status ffl_open_scratch(const char *for_name, int *fd);

/*
 * Writes everything, at `offset` or, where that is negative, at the descriptor's own position.
 * A closed pipe and a size limit are failures with errno set, and raise no signal.
 */
bool ffl_write_all(int fd, const void *data, size_t size, int64_t offset);

/* Reads `size` bytes, or fewer at the end. Returns how many, or -1. */
int64_t ffl_read_all(int fd, void *data, size_t size, int64_t offset);

/* Where lseek() would go from `position` in a file of `size`, or -1. */
int64_t ffl_seek_target(int64_t offset, int whence, int64_t position, int64_t size);

/* close(), keeping errno. Takes -1. */
void ffl_close_quietly(int fd);

#endif
