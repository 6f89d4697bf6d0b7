/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/bytes/output.h"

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

#define LEAST_PREFILL (64 * FFL_MIB)
#define SHARED_WRITE ((size_t)(2 * FFL_MIB)) /* from here on, threads pay */
#define MAX_LINKS 40
#define NAME_ATTEMPTS 1000
#define DESCRIPTOR_PATH_SIZE 32

/* Files that are written side by side keep the cores busy, and their mappings would contend. */
static _Atomic int busy_outputs;

/* The length of the file's own name, at the end of `path`. */
static size_t name_length(const char *path)
{
    const char *slash = strrchr(path, '/');

    return strlen(slash ? slash + 1 : path);
}

/* Unlike realpath(), this also finds where a dangling link points. */
static fftflow_status follow_links(ffl_output *output, const char *path)
{
    char link[PATH_MAX];

    output->target = strdup(path);
    for (int i = 0; output->target && i < MAX_LINKS; i++) {
        const ssize_t length = readlink(output->target, link, sizeof link - 1);
        if (length < 0)
            return FFTFLOW_OK;
        link[length] = '\0';

        char *from = output->target;
        output->target =
            ffl_path_with_ending(from, link[0] == '/' ? strlen(from) : name_length(from), link);
        free(from);
    }
    errno = output->target ? ELOOP : ENOMEM;
    return FFL_FAIL_SYSTEM(output->name, "create");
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

static bool link_as(const ffl_output *output, const char *name)
{
    char path[DESCRIPTOR_PATH_SIZE];

    return linkat(AT_FDCWD, descriptor_path(output->fd, path), AT_FDCWD, name, AT_SYMLINK_FOLLOW) ==
           0;
}

/* Names the file, making it first where there is none. */
static fftflow_status take_temporary_name(ffl_output *output, mode_t mode)
{
    for (int i = 0; i < NAME_ATTEMPTS; i++) {
        char *name = new_name_beside(output->target);
        if (!name)
            return FFL_OUT_OF_MEMORY();
        if (output->fd >= 0
                ? link_as(output, name)
                : (output->fd = open(name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, mode)) >= 0) {
            output->temporary = name;
            return FFTFLOW_OK;
        }
        free(name);
        if (errno != EEXIST)
            break;
    }
    return FFL_FAIL_SYSTEM(output->name, "create");
}

static fftflow_status create_beside_target(ffl_output *output, mode_t mode)
{
    char path[DESCRIPTOR_PATH_SIZE];
    char *folder = ffl_path_with_ending(output->target, name_length(output->target), ".");

    if (!folder)
        return FFL_OUT_OF_MEMORY();
    output->fd = open(folder, O_TMPFILE | O_RDWR | O_CLOEXEC, mode);
    free(folder);
    /* Without /proc, it could never be given a name. */
    if (output->fd >= 0 && access(descriptor_path(output->fd, path), F_OK) == 0)
        return FFTFLOW_OK;
    ffl_close_quietly(output->fd);
    output->fd = -1;
    return take_temporary_name(output, mode);
}

/* Only root may give a file away, and some file systems have no modes, so neither can fail. */
static void inherit_access(int fd, const struct stat *old)
{
    mode_t mode = old->st_mode & ACCESSPERMS;

    if (fchown(fd, old->st_uid, old->st_gid) != 0 && fchown(fd, (uid_t)-1, old->st_gid) != 0)
        mode &= ~(mode_t)S_IRWXG | (mode & S_IRWXO) << 3; /* our group gets what others had */
    fchmod(fd, mode);
}

static fftflow_status open_replacement(ffl_output *output, const char *path, const struct stat *old)
{
    if (old && faccessat(AT_FDCWD, path, W_OK, AT_EACCESS) != 0)
        return FFL_FAIL_SYSTEM(output->name, "replace");
    FFL_TRY(follow_links(output, path));
    FFL_TRY(create_beside_target(output, old ? S_IRUSR | S_IWUSR : DEFFILEMODE));
    if (old)
        inherit_access(output->fd, old);
    output->is_seekable = true;
    return FFTFLOW_OK;
}

static fftflow_status adopt_descriptor(ffl_output *output, int fd)
{
    struct stat status;

    output->fd = fd;
    if (fd < 0 || fstat(fd, &status) != 0)
        return FFL_FAIL_SYSTEM(output->name, "open");
    if (S_ISFIFO(status.st_mode) && fcntl(fd, F_GETPIPE_SZ) < FFL_MIB)
        fcntl(fd, F_SETPIPE_SZ, (int)FFL_MIB); /* a refusal only costs speed */
    output->origin = lseek(fd, 0, SEEK_CUR);
    output->is_seekable =
        S_ISREG(status.st_mode) && output->origin >= 0 && !(fcntl(fd, F_GETFL) & O_APPEND);
    return FFTFLOW_OK;
}

static fftflow_status open_path(ffl_output *output, const char *path)
{
    struct stat old;

    if (ffl_path_is_standard(path) || strcmp(path, "/dev/stdout") == 0)
        return adopt_descriptor(output, fcntl(STDOUT_FILENO, F_DUPFD_CLOEXEC, 0));
    if (stat(path, &old) != 0)
        return errno == ENOENT && *path ? open_replacement(output, path, NULL)
                                        : FFL_FAIL_SYSTEM(output->name, "create");
    if (!S_ISREG(old.st_mode))
        return adopt_descriptor(output, open(path, O_WRONLY | O_CLOEXEC | O_NOCTTY));
    /* Whoever passes a descriptor by name is going to read that very file. */
    if (strncmp(path, "/dev/fd/", 8) == 0 || strncmp(path, "/proc/", 6) == 0)
        return adopt_descriptor(output, open(path, O_WRONLY | O_CLOEXEC | O_TRUNC));
    return open_replacement(output, path, &old);
}

fftflow_status ffl_output_open(const char *path, ffl_output **output)
{
    ffl_output *made = calloc(1, sizeof *made);

    *output = NULL;
    if (!made)
        return FFL_OUT_OF_MEMORY();
    made->fd = made->spooled_for = -1;
    made->name = strdup(ffl_path_is_standard(path) ? "standard output" : path);

    const fftflow_status status = made->name ? open_path(made, path) : FFL_OUT_OF_MEMORY();
    if (status == FFTFLOW_OK)
        *output = made;
    else
        ffl_output_close(made);
    return status;
}

void ffl_output_close(ffl_output *output)
{
    const int saved_errno = errno;

    if (!output)
        return;
    ffl_prefill_stop(output->prefill);
    if (output->temporary)
        unlink(output->temporary);
    ffl_close_quietly(output->fd);
    ffl_close_quietly(output->spooled_for);
    busy_outputs -= output->is_busy;
    ffl_workers_free(output->workers);
    free(output->temporary);
    free(output->target);
    free(output->name);
    free(output);
    errno = saved_errno;
}

fftflow_status ffl_output_spool(ffl_output *output)
{
    int fd = -1;

    if (output->is_seekable)
        return FFTFLOW_OK;
    FFL_TRY(ffl_open_scratch(output->name, &fd));
    output->spooled_for = output->fd;
    output->fd = fd;
    output->origin = 0;
    output->is_seekable = true;
    return FFTFLOW_OK;
}

void ffl_output_expect(ffl_output *output, int64_t size)
{
    if (output->target && size >= LEAST_PREFILL && ffl_mapped_write_threads(output->fd) > 1)
        output->prefill = ffl_prefill_begin(output->fd, output->size, output->size + size);
}

fftflow_status ffl_output_truncate(ffl_output *output, int64_t size)
{
    ffl_prefill_stop(output->prefill);
    output->prefill = NULL;
    output->size = size;
    return ftruncate(output->fd, output->origin + size) == 0
               ? FFTFLOW_OK
               : FFL_FAIL_SYSTEM(output->name, "write");
}

static bool deserves_threads(ffl_output *output, size_t size)
{
    if (!output->target || size < SHARED_WRITE)
        return false;
    busy_outputs += !output->is_busy;
    output->is_busy = true;
    return busy_outputs == 1;
}

fftflow_status ffl_output_write_at(ffl_output *output, int64_t position, const void *data,
                                   size_t size)
{
    const int64_t offset = output->is_seekable ? output->origin + position : -1;
    const bool is_shared = deserves_threads(output, size);
    const bool has_pages = ffl_prefill_claim(output->prefill, offset + (int64_t)size);

    if (is_shared && !output->workers)
        FFL_TRY(ffl_workers_new(ffl_mapped_write_threads(output->fd), &output->workers));
    if (!(is_shared && ffl_workers_size(output->workers) > 1
              ? ffl_mapped_write(output->workers, output->fd, data, size, offset, has_pages)
              : ffl_write_all(output->fd, data, size, offset)))
        return FFL_FAIL_SYSTEM(output->name, "write");
    output->size = ffl_max(output->size, position + (int64_t)size);
    return FFTFLOW_OK;
}

fftflow_status ffl_output_write(ffl_output *output, const void *data, size_t size)
{
    return ffl_output_write_at(output, output->size, data, size);
}

static fftflow_status pass_spool_on(const ffl_output *output)
{
    char piece[16 * FFL_KIB];

    for (int64_t done = 0; done < output->size;) {
        const int64_t count = ffl_read_all(output->fd, piece, sizeof piece, done);
        if (count <= 0 || !ffl_write_all(output->spooled_for, piece, (size_t)count, -1))
            return FFL_FAIL_SYSTEM(output->name, "write");
        done += count;
    }
    return FFTFLOW_OK;
}

/* Does all that can fail for want of space, so that only a rename is left. */
static fftflow_status finish(ffl_output *output)
{
    if (output->prefill)
        FFL_TRY(ffl_output_truncate(output, output->size));
    if (output->spooled_for >= 0)
        FFL_TRY(pass_spool_on(output));
    else if (output->is_seekable && !output->target)
        lseek(output->fd, output->origin + output->size, SEEK_SET); /* for whoever shares it */
    if (output->target && !output->temporary)
        FFL_TRY(take_temporary_name(output, 0));

    const int fd = output->fd;
    output->fd = -1;
    /* Network file systems report a full disk here. */
    return close(fd) == 0 || errno == EINTR ? FFTFLOW_OK : FFL_FAIL_SYSTEM(output->name, "write");
}

static fftflow_status put_in_place(ffl_output *output)
{
    if (!output->target)
        return FFTFLOW_OK;
    if (rename(output->temporary, output->target) != 0)
        return FFL_FAIL_SYSTEM(output->name, "replace");
    free(output->temporary);
    output->temporary = NULL;
    return FFTFLOW_OK;
}

static fftflow_status put_pair_in_place(ffl_output *data, ffl_output *description)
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

fftflow_status ffl_output_commit_pair(ffl_output *data, ffl_output *description)
{
    sigset_t all;
    sigset_t before;

    if (!data->target) {
        FFL_TRY(finish(data));
        return description ? ffl_output_commit(description) : FFTFLOW_OK;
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

fftflow_status ffl_output_commit(ffl_output *output)
{
    return ffl_output_commit_pair(output, NULL);
}
