/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/bytes/system.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

void ffl_set_system_error(const char *name, const char *action)
{
    char reason[128];

    ffl_set_error("%s: cannot %s: %s", name, action, strerror_r(errno, reason, sizeof reason));
}

const char *ffl_path_extension(const char *path)
{
    const char *dot = strrchr(path, '.');

    return dot && !strchr(dot, '/') ? dot + 1 : "";
}

char *ffl_path_with_ending(const char *path, size_t cut, const char *ending)
{
    const size_t size = strlen(path) - cut + strlen(ending) + 1;
    char *joined = malloc(size);

    if (joined)
        snprintf(joined, size, "%.*s%s", (int)(strlen(path) - cut), path, ending);
    return joined;
}

fftflow_status ffl_open_scratch(const char *for_name, int *fd)
{
    const char *folder = secure_getenv("TMPDIR");
    char *path = ffl_path_with_ending(folder && *folder ? folder : "/tmp", 0, "/fftflow-XXXXXX");

    if (!path)
        return FFL_OUT_OF_MEMORY();
    *fd = mkostemp(path, O_CLOEXEC);
    if (*fd >= 0)
        unlink(path);
    free(path);
    return *fd >= 0 ? FFTFLOW_OK : FFL_FAIL_SYSTEM(for_name, "make a temporary copy in $TMPDIR");
}

static bool write_pieces(int fd, const char *data, size_t size, int64_t offset)
{
    for (size_t done = 0; done < size;) {
        const ssize_t count = offset < 0
                                  ? write(fd, data + done, size - done)
                                  : pwrite(fd, data + done, size - done, offset + (int64_t)done);
        if (count > 0) {
            done += (size_t)count;
        } else if (count == 0) {
            errno = ENOSPC;
            return false;
        } else if (errno == EAGAIN) {
            poll(&(struct pollfd){.fd = fd, .events = POLLOUT}, 1, -1);
        } else if (errno != EINTR) {
            return false;
        }
    }
    return true;
}

bool ffl_write_all(int fd, const void *data, size_t size, int64_t offset)
{
    sigset_t raised;
    sigset_t before;

    sigemptyset(&raised);
    sigaddset(&raised, SIGPIPE);
    sigaddset(&raised, SIGXFSZ);
    pthread_sigmask(SIG_BLOCK, &raised, &before);

    const bool is_written = write_pieces(fd, data, size, offset);
    const int cause = errno;
    if (!is_written && (cause == EPIPE || cause == EFBIG))
        sigtimedwait(&raised, NULL, &(struct timespec){0});
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    errno = cause;
    return is_written;
}

int64_t ffl_read_all(int fd, void *data, size_t size, int64_t offset)
{
    size_t done = 0;

    while (done < size) {
        const ssize_t count = pread(fd, (char *)data + done, size - done, offset + (int64_t)done);
        if (count == 0)
            break;
        if (count > 0)
            done += (size_t)count;
        else if (errno != EINTR)
            return -1;
    }
    return (int64_t)done;
}

int64_t ffl_seek_target(int64_t offset, int whence, int64_t position, int64_t size)
{
    const int64_t from = whence == SEEK_CUR ? position : whence == SEEK_END ? size : 0;

    return offset < -from || offset > INT64_MAX / 2 - from ? -1 : from + offset;
}

void ffl_close_quietly(int fd)
{
    const int saved_errno = errno;

    if (fd >= 0)
        close(fd);
    errno = saved_errno;
}
