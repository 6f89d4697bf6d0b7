/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/bytes/sink.h"

#include <fcntl.h>
#include <limits.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/util.h"
#include "io/bytes/mapped_write.h"
#include "io/bytes/system.h"

#define LEAST_HEAD_START (64 * FFL_MIB)
#define SHARED_WRITE ((size_t)(2 * FFL_MIB)) /* from here on, threads pay */
#define MAX_LINKS 40
#define NAME_ATTEMPTS 1000
#define DESCRIPTOR_PATH_SIZE 32

/* Files that are written side by side keep the cores busy, and their mappings would contend. */
static _Atomic int busy_sinks;

/* The length of the file's own name, at the end of `path`. */
static size_t name_length(const char *path)
{
    const char *slash = strrchr(path, '/');

    return strlen(slash ? slash + 1 : path);
}

/* Unlike realpath(), this also finds where a dangling link points. */
static fftflow_status follow_links(ffl_sink *sink, const char *path)
{
    char link[PATH_MAX];

    sink->target = strdup(path);
    for (int i = 0; sink->target && i < MAX_LINKS; i++) {
        const ssize_t length = readlink(sink->target, link, sizeof link - 1);
        if (length < 0)
            return FFTFLOW_OK;
        link[length] = '\0';

        char *from = sink->target;
        sink->target =
            ffl_path_with_ending(from, link[0] == '/' ? strlen(from) : name_length(from), link);
        free(from);
    }
    errno = sink->target ? ELOOP : ENOMEM;
    return FFL_FAIL_SYSTEM(sink->name, "create");
}

static const char *descriptor_path(int fd, char path[DESCRIPTOR_PATH_SIZE])
{
    snprintf(path, DESCRIPTOR_PATH_SIZE, "/proc/self/fd/%d", fd);
    return path;
}

/* A hidden name beside `target` that this process has not used. */
static char *new_name_beside(const char *target)
{
    static atomic_uint serial;
    char name[64];

    snprintf(name, sizeof name, ".fftflow-%d-%u.part", (int)getpid(), serial++);
    return ffl_path_with_ending(target, name_length(target), name);
}

static bool link_as(const ffl_sink *sink, const char *name)
{
    char path[DESCRIPTOR_PATH_SIZE];

    return linkat(AT_FDCWD, descriptor_path(sink->fd, path), AT_FDCWD, name, AT_SYMLINK_FOLLOW) ==
           0;
}

/* Names the file, making it first where there is none. */
static fftflow_status take_temporary_name(ffl_sink *sink, mode_t mode)
{
    for (int i = 0; i < NAME_ATTEMPTS; i++) {
        char *name = new_name_beside(sink->target);
        if (!name)
            return FFL_OUT_OF_MEMORY();
        if (sink->fd >= 0
                ? link_as(sink, name)
                : (sink->fd = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode)) >= 0) {
            sink->temporary = name;
            return FFTFLOW_OK;
        }
        free(name);
        if (errno != EEXIST)
            break;
    }
    return FFL_FAIL_SYSTEM(sink->name, "create");
}

static fftflow_status create_beside_target(ffl_sink *sink, mode_t mode)
{
    char path[DESCRIPTOR_PATH_SIZE];
    char *folder = ffl_path_with_ending(sink->target, name_length(sink->target), ".");

    if (!folder)
        return FFL_OUT_OF_MEMORY();
    sink->fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    free(folder);
    /* Without /proc, it could never be given a name. */
    if (sink->fd >= 0 && access(descriptor_path(sink->fd, path), F_OK) == 0)
        return FFTFLOW_OK;
    ffl_close_quietly(sink->fd);
    sink->fd = -1;
    return take_temporary_name(sink, mode);
}

/* Only root may give a file away, and some file systems have no modes, so neither can fail. */
static void inherit_access(int fd, const struct stat *old)
{
    mode_t mode = old->st_mode & ACCESSPERMS;

    if (fchown(fd, old->st_uid, old->st_gid) != 0 && fchown(fd, (uid_t)-1, old->st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3; /* our group gets what others had */
    fchmod(fd, mode);
}

static fftflow_status open_replacement(ffl_sink *sink, const char *path, const struct stat *old)
{
    if (old && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0)
        return FFL_FAIL_SYSTEM(sink->name, "replace");
    FFL_TRY(follow_links(sink, path));
    FFL_TRY(create_beside_target(sink, old ? S_IRUSR | S_IWUSR : DEFFILEMODE));
    if (old)
        inherit_access(sink->fd, old);
    sink->is_seekable = true;
    return FFTFLOW_OK;
}

static fftflow_status adopt_descriptor(ffl_sink *sink, int fd)
{
    struct stat status;

    sink->fd = fd;
    if (fd < 0 || fstat(fd, &status) != 0)
        return FFL_FAIL_SYSTEM(sink->name, "open");
    if (S_ISFIFO(status.st_mode) && fcntl(fd, F_GETPIPE_SZ) < FFL_MIB)
        fcntl(fd, F_SETPIPE_SZ, (int)FFL_MIB); /* a refusal only costs speed */
    sink->origin = lseek(fd, 0, SEEK_CUR);
    sink->is_seekable =
        S_ISREG(status.st_mode) && sink->origin >= 0 && !(fcntl(fd, F_GETFL) & O_APPEND);
    return FFTFLOW_OK;
}

static fftflow_status open_path(ffl_sink *sink, const char *path)
{
    struct stat old;

    if (ffl_path_is_standard(path) || strcmp(path, "/dev/stdout") == 0)
        return adopt_descriptor(sink, fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
    if (stat(path, &old) != 0)
        return errno == ENOENT && *path ? open_replacement(sink, path, NULL)
                                        : FFL_FAIL_SYSTEM(sink->name, "create");
    if (!S_ISREG(old.st_mode))
        return adopt_descriptor(sink, open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY));
    /* Whoever passes a descriptor by name is going to read that very file. */
    if (strncmp(path, "/dev/fd/", 8) == 0 || strncmp(path, "/proc/", 6) == 0)
        return adopt_descriptor(sink, open(path, O_WRONLY | O_CLOEXEC | O_TRUNC));
    return open_replacement(sink, path, &old);
}

fftflow_status ffl_sink_open(const char *path, ffl_sink **sink)
{
    ffl_sink *made = calloc(1, sizeof *made);

    *sink = NULL;
    if (!made)
        return FFL_OUT_OF_MEMORY();
    made->fd = made->spooled_for = -1;
    made->name = strdup(ffl_path_is_standard(path) ? "standard output" : path);

    const fftflow_status status = made->name ? open_path(made, path) : FFL_OUT_OF_MEMORY();
    if (status == FFTFLOW_OK)
        *sink = made;
    else
        ffl_sink_close(made);
    return status;
}

void ffl_sink_close(ffl_sink *sink)
{
    const int saved_errno = errno;

    if (!sink)
        return;
    ffl_head_start_stop(sink->head_start);
    if (sink->temporary)
        unlink(sink->temporary);
    ffl_close_quietly(sink->fd);
    ffl_close_quietly(sink->spooled_for);
    busy_sinks -= sink->is_busy;
    ffl_workers_free(sink->workers);
    free(sink->temporary);
    free(sink->target);
    free(sink->name);
    free(sink);
    errno = saved_errno;
}

fftflow_status ffl_sink_spool(ffl_sink *sink)
{
    int fd = -1;

    if (sink->is_seekable)
        return FFTFLOW_OK;
    FFL_TRY(ffl_open_scratch(sink->name, &fd));
    sink->spooled_for = sink->fd;
    sink->fd = fd;
    sink->origin = 0;
    sink->is_seekable = true;
    return FFTFLOW_OK;
}

void ffl_sink_expect(ffl_sink *sink, int64_t size)
{
    if (sink->target && size >= LEAST_HEAD_START && ffl_mapped_write_threads(sink->fd) > 1)
        sink->head_start = ffl_head_start_begin(sink->fd, sink->size, sink->size + size);
}

fftflow_status ffl_sink_truncate(ffl_sink *sink, int64_t size)
{
    ffl_head_start_stop(sink->head_start);
    sink->head_start = NULL;
    sink->size = size;
    return ftruncate(sink->fd, sink->origin + size) == 0 ? FFTFLOW_OK
                                                         : FFL_FAIL_SYSTEM(sink->name, "write");
}

static bool deserves_threads(ffl_sink *sink, size_t size)
{
    if (!sink->target || size < SHARED_WRITE)
        return false;
    busy_sinks += !sink->is_busy;
    sink->is_busy = true;
    return busy_sinks == 1;
}

fftflow_status ffl_sink_write_at(ffl_sink *sink, int64_t position, const void *data, size_t size)
{
    const int64_t offset = sink->is_seekable ? sink->origin + position : -1;
    const bool is_shared = deserves_threads(sink, size);
    const bool has_pages = ffl_head_start_claim(sink->head_start, offset + (int64_t)size);

    if (is_shared && !sink->workers)
        FFL_TRY(ffl_workers_new(ffl_mapped_write_threads(sink->fd), &sink->workers));
    if (!(is_shared && ffl_workers_size(sink->workers) > 1
              ? ffl_mapped_write(sink->workers, sink->fd, data, size, offset, has_pages)
              : ffl_write_all(sink->fd, data, size, offset)))
        return FFL_FAIL_SYSTEM(sink->name, "write");
    sink->size = ffl_max(sink->size, position + (int64_t)size);
    return FFTFLOW_OK;
}

fftflow_status ffl_sink_write(ffl_sink *sink, const void *data, size_t size)
{
    return ffl_sink_write_at(sink, sink->size, data, size);
}

static fftflow_status pass_spool_on(const ffl_sink *sink)
{
    char piece[16 * FFL_KIB];

    for (int64_t done = 0; done < sink->size;) {
        const int64_t count = ffl_read_all(sink->fd, piece, sizeof piece, done);
        if (count <= 0 || !ffl_write_all(sink->spooled_for, piece, (size_t)count, -1))
            return FFL_FAIL_SYSTEM(sink->name, "write");
        done += count;
    }
    return FFTFLOW_OK;
}

/* Does all that can fail for want of space, so that only a rename is left. */
static fftflow_status finish(ffl_sink *sink)
{
    if (sink->head_start)
        FFL_TRY(ffl_sink_truncate(sink, sink->size));
    if (sink->spooled_for >= 0)
        FFL_TRY(pass_spool_on(sink));
    else if (sink->is_seekable && !sink->target)
        lseek(sink->fd, sink->origin + sink->size, SEEK_SET); /* for whoever shares it */
    if (sink->target && !sink->temporary)
        FFL_TRY(take_temporary_name(sink, 0));

    const int fd = sink->fd;
    sink->fd = -1;
    /* Network file systems report a full disk here. */
    return close(fd) == 0 || errno == EINTR ? FFTFLOW_OK : FFL_FAIL_SYSTEM(sink->name, "write");
}

static fftflow_status put_in_place(ffl_sink *sink)
{
    if (!sink->target)
        return FFTFLOW_OK;
    if (rename(sink->temporary, sink->target) != 0)
        return FFL_FAIL_SYSTEM(sink->name, "replace");
    free(sink->temporary);
    sink->temporary = NULL;
    return FFTFLOW_OK;
}

static fftflow_status put_pair_in_place(ffl_sink *data, ffl_sink *description)
{
    char *aside = new_name_beside(description->target);
    fftflow_status status = FFTFLOW_OK;

    if (!aside)
        return FFL_OUT_OF_MEMORY();
    if (rename(description->target, aside) != 0 && errno != ENOENT)
        status = FFL_FAIL_SYSTEM(description->name, "replace");
    if (status == FFTFLOW_OK)
        status = put_in_place(data);

    const bool is_replaced = status == FFTFLOW_OK;
    if (is_replaced)
        status = put_in_place(description);

    const int cause = errno;
    if (is_replaced)
        unlink(aside);
    else
        rename(aside, description->target);
    free(aside);
    errno = cause;
    return status;
}

fftflow_status ffl_sink_commit_pair(ffl_sink *data, ffl_sink *description)
{
    sigset_t all;
    sigset_t before;

    if (!data->target) {
        FFL_TRY(finish(data));
        return description ? ffl_sink_commit(description) : FFTFLOW_OK;
    }
    /* Holding the old file puts the slow freeing of its blocks after the renames. */
    const int old = open(data->target, O_PATH | O_CLOEXEC);
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);

    fftflow_status status = finish(data);
    if (status == FFTFLOW_OK && description)
        status = finish(description);
    if (status == FFTFLOW_OK)
        status = description && description->target ? put_pair_in_place(data, description)
                                                    : put_in_place(data);
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    ffl_close_quietly(old);
    return status;
}

fftflow_status ffl_sink_commit(ffl_sink *sink)
{
    return ffl_sink_commit_pair(sink, NULL);
}
