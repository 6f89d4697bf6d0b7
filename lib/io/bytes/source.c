/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/bytes/source.h"

#include <fcntl.h>
#include <poll.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/util.h"
#include "io/bytes/system.h"

#define LOOK_AHEAD ((size_t)(64 * FFL_KIB))
#define PIPE_SIZE FFL_MIB
#define READ_PIECE (512 * FFL_KIB)
#define SHARED_READ (4 * FFL_MIB) /* from here on, threads pay */
#define MAX_READERS 8

static fftflow_status open_descriptor(ffl_source *source, const char *path)
{
    struct stat status;

    source->fd = ffl_path_is_standard(path) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                            : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (source->fd < 0 || fstat(source->fd, &status) != 0)
        return FFL_FAIL_SYSTEM(source->name, "open");
    if (S_ISDIR(status.st_mode)) {
        errno = EISDIR;
        return FFL_FAIL_SYSTEM(source->name, "open");
    }
    if (S_ISFIFO(status.st_mode) && fcntl(source->fd, F_GETPIPE_SZ) < PIPE_SIZE)
        fcntl(source->fd, F_SETPIPE_SZ, (int)PIPE_SIZE); /* a refusal only costs speed */
    if (S_ISREG(status.st_mode)) {
        source->origin = lseek(source->fd, 0, SEEK_CUR);
        source->is_seekable = source->origin >= 0;
        source->size = ffl_max(0, status.st_size - source->origin);
    }
    return FFTFLOW_OK;
}

fftflow_status ffl_source_open(const char *path, ffl_source **source)
{
    ffl_source *made = calloc(1, sizeof *made);

    *source = NULL;
    if (!made)
        return FFL_OUT_OF_MEMORY();
    made->fd = -1;
    made->name = strdup(ffl_path_is_standard(path) ? "standard input" : path);
    made->capacity = LOOK_AHEAD;
    made->ahead = made->buffer = malloc(made->capacity);

    const fftflow_status status =
        made->name && made->buffer ? open_descriptor(made, path) : FFL_OUT_OF_MEMORY();
    if (status == FFTFLOW_OK)
        *source = made;
    else
        ffl_source_close(made);
    return status;
}

void ffl_source_close(ffl_source *source)
{
    if (!source)
        return;
    ffl_workers_free(source->workers);
    ffl_close_quietly(source->fd);
    free(source->buffer);
    free(source->name);
    free(source);
}

typedef struct read_job {
    int fd;
    uint8_t *data;
    int64_t size;
    int64_t offset;
    _Atomic int64_t end; /* the earliest place where a piece fell short */
    atomic_int cause;
} read_job;

static void read_piece(void *context, int64_t piece, int worker)
{
    read_job *job = context;
    const int64_t start = piece * READ_PIECE;
    const int64_t size = ffl_min(READ_PIECE, job->size - start);
    const int64_t count =
        ffl_read_all(job->fd, job->data + start, (size_t)size, job->offset + start);

    (void)worker;
    if (count < 0) {
        job->cause = errno;
    } else if (count < size) {
        int64_t end = job->end;
        while (start + count < end && !atomic_compare_exchange_weak(&job->end, &end, start + count))
            continue;
    }
}

static fftflow_status fetch_from_file(ffl_source *source, void *data, size_t size, size_t *got)
{
    const int64_t start = source->position + (int64_t)source->ahead_size;
    const int64_t wanted = ffl_clamp(source->size - start, 0, (int64_t)size);
    read_job job = {source->fd, data, wanted, source->origin + start, wanted, 0};
    const bool is_shared = wanted >= SHARED_READ;

    /* On few cores, the caller has better work for the others. */
    if (is_shared && !source->workers)
        FFL_TRY(ffl_workers_new((int)ffl_clamp(ffl_core_count() / 2, 1, MAX_READERS),
                                &source->workers));
    ffl_workers_run(is_shared ? source->workers : NULL, ffl_ceil_div(wanted, READ_PIECE),
                    read_piece, &job);
    if (job.cause) {
        errno = job.cause;
        return FFL_FAIL_SYSTEM(source->name, "read");
    }
    *got = (size_t)job.end;
    source->is_exhausted = *got < size;
    return FFTFLOW_OK;
}

/* Takes what follows the bytes that are ahead: at least one, unless there are no more. */
static fftflow_status fetch(ffl_source *source, void *data, size_t size, size_t *got)
{
    ssize_t count;

    if (source->is_seekable)
        return fetch_from_file(source, data, size, got);
    while ((count = read(source->fd, data, size)) < 0) {
        if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = source->fd, .events = POLLIN}, 1, -1);
        else if (errno != EINTR)
            return FFL_FAIL_SYSTEM(source->name, "read");
    }
    *got = (size_t)count;
    source->is_exhausted = count == 0;
    return FFTFLOW_OK;
}

fftflow_status ffl_source_peek(ffl_source *source, size_t size)
{
    if (source->ahead_size >= size || source->is_exhausted)
        return FFTFLOW_OK;
    source->ahead = memmove(source->buffer, source->ahead, source->ahead_size);
    while (source->ahead_size < size && !source->is_exhausted) {
        size_t got = 0;

        /* It grows with what arrives, not with what a header claims. */
        if (source->ahead_size == source->capacity) {
            uint8_t *grown = realloc(source->buffer, 2 * source->capacity);
            if (!grown)
                return FFL_OUT_OF_MEMORY();
            source->ahead = source->buffer = grown;
            source->capacity *= 2;
        }
        FFL_TRY(fetch(source, source->ahead + source->ahead_size,
                      source->capacity - source->ahead_size, &got));
        source->ahead_size += got;
    }
    return FFTFLOW_OK;
}

bool ffl_source_is_ready(const ffl_source *source)
{
    return source->is_seekable || source->is_exhausted ||
           poll(&(struct pollfd){.fd = source->fd, .events = POLLIN}, 1, 0) > 0;
}

static size_t consume(ffl_source *source, int64_t most)
{
    const size_t size = (size_t)ffl_min(most, (int64_t)source->ahead_size);

    source->ahead += size;
    source->ahead_size -= size;
    source->position += (int64_t)size;
    return size;
}

fftflow_status ffl_source_skip(ffl_source *source, int64_t size)
{
    size -= (int64_t)consume(source, size);
    if (size > 0 && source->is_seekable) {
        ffl_source_seek(source, source->position + ffl_min(size, source->size - source->position));
        return FFTFLOW_OK;
    }
    while (size > 0 && !source->is_exhausted) {
        FFL_TRY(ffl_source_peek(source, 1));
        size -= (int64_t)consume(source, size);
    }
    return FFTFLOW_OK;
}

/* Nothing is ahead. */
static void put_back(ffl_source *source, const uint8_t *bytes, size_t size)
{
    source->ahead = memcpy(source->buffer, bytes, size);
    source->ahead_size = size;
    source->position -= (int64_t)size;
}

fftflow_status ffl_source_read(ffl_source *source, void *data, size_t size, size_t unit,
                               size_t *got)
{
    /* Many small reads share one system call. */
    if (size < LOOK_AHEAD / 4 && source->is_seekable)
        FFL_TRY(ffl_source_peek(source, size));

    const uint8_t *ahead = source->ahead;
    *got = consume(source, (int64_t)size);
    memcpy(data, ahead, *got);
    while (*got < size && !source->is_exhausted) {
        size_t more = 0;

        if (*got >= unit && *got % unit <= source->capacity && !ffl_source_is_ready(source)) {
            const size_t part = *got % unit;
            *got -= part;
            put_back(source, (uint8_t *)data + *got, part);
            break;
        }
        FFL_TRY(fetch(source, (uint8_t *)data + *got, size - *got, &more));
        *got += more;
        source->position += (int64_t)more;
    }
    return FFTFLOW_OK;
}

void ffl_source_seek(ffl_source *source, int64_t position)
{
    source->position = position;
    source->ahead_size = 0;
    source->is_exhausted = false;
}

fftflow_status ffl_source_read_at(const ffl_source *source, int64_t position, void *data,
                                  size_t size)
{
    const int64_t count = ffl_read_all(source->fd, data, size, source->origin + position);

    if (count < 0)
        return FFL_FAIL_SYSTEM(source->name, "read");
    if (count < (int64_t)size)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: the file shrank while it was read", source->name);
    return FFTFLOW_OK;
}

static fftflow_status copy_rest(ffl_source *source, int fd, int64_t *size)
{
    do {
        FFL_TRY(ffl_source_peek(source, 1));
        if (!ffl_write_all(fd, source->ahead, source->ahead_size, *size))
            return FFL_FAIL_SYSTEM(source->name, "make a temporary copy in $TMPDIR");
        *size += (int64_t)consume(source, INT64_MAX);
    } while (!source->is_exhausted);
    return FFTFLOW_OK;
}

fftflow_status ffl_source_spool(ffl_source *source)
{
    int fd = -1;
    int64_t size = 0;

    if (source->is_seekable)
        return FFTFLOW_OK;
    FFL_TRY(ffl_open_scratch(source->name, &fd));

    const fftflow_status status = copy_rest(source, fd, &size);
    ffl_close_quietly(source->fd);
    source->fd = fd;
    source->is_seekable = true;
    source->origin = 0;
    source->size = size;
    ffl_source_seek(source, 0);
    return status;
}
