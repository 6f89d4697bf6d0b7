/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Preloaded, this makes every file system lack O_TMPFILE, as NFS does. */
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>

int open_without_tmpfile(const char *path, int flags, ...) __asm__("open64");

int open_without_tmpfile(const char *path, int flags, ...)
{
    va_list arguments;

    if ((flags & O_TMPFILE) == O_TMPFILE) {
        errno = EOPNOTSUPP;
        return -1;
    }
    va_start(arguments, flags);
    const mode_t mode = flags & O_CREAT ? va_arg(arguments, mode_t) : 0;
    va_end(arguments);
    return openat(AT_FDCWD, path, flags, mode);
}
