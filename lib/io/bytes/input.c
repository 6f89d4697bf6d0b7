/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/bytes/input.h"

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

static fftflow_status open_descriptor(ffl_input *input, const char *path)
{
    struct stat status;

    input->fd = ffl_path_is_standard(path) ? fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0)
                                           : open(path, O_RDONLY | O_CLOEXEC | O_NOCTTY);
    if (input->fd < 0 || fstat(input->fd, &status) != 0)
        return FFL_FAIL_SYSTEM(input->name, "open");
    if (S_ISDIR(status.st_mode)) {
        errno = EISDIR;
        return FFL_FAIL_SYSTEM(input->name, "open");
    }
    if (S_ISFIFO(status.st_mode) && fcntl(input->fd, F_GETPIPE_SZ) < PIPE_SIZE)
        fcntl(input->fd, F_SETPIPE_SZ, (int)PIPE_SIZE); /* a refusal only costs speed */
    if (S_ISREG(status.st_mode)) {
        input->origin = lseek(input->fd, 0, SEEK_CUR);
        input->is_seekable = input->origin >= 0;
        input->size = ffl_max(0, status.st_size - input->origin);
    }
    return FFTFLOW_OK;
}

fftflow_status ffl_input_open(const char *path, ffl_input **input)
{
    ffl_input *made = calloc(1, sizeof *made);

    *input = NULL;
    if (!made)
        return FFL_OUT_OF_MEMORY();
    made->fd = -1;
    made->name = strdup(ffl_path_is_standard(path) ? "standard input" : path);
    made->capacity = LOOK_AHEAD;
    made->ahead = made->buffer = malloc(made->capacity);

    const fftflow_status status =
        made->name && made->buffer ? open_descriptor(made, path) : FFL_OUT_OF_MEMORY();
    if (status == FFTFLOW_OK)
        *input = made;
    else
        ffl_input_close(made);
    return status;
}

void ffl_input_close(ffl_input *input)
{
    if (!input)
        return;
    ffl_workers_free(input->workers);
    ffl_close_quietly(input->fd);
    free(input->buffer);
    free(input->name);
    free(input);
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

static fftflow_status fetch_from_file(ffl_input *input, void *data, size_t size, size_t *got)
{
    const int64_t start = input->position + (int64_t)input->ahead_size;
    const int64_t wanted = ffl_clamp(input->size - start, 0, (int64_t)size);
    read_job job = {input->fd, data, wanted, input->origin + start, wanted, 0};
    const bool is_shared = wanted >= SHARED_READ;

    /* On few cores, the caller has better work for the others. */
    if (is_shared && !input->workers)
        FFL_TRY(
            ffl_workers_new((int)ffl_clamp(ffl_core_count() / 2, 1, MAX_READERS), &input->workers));
    ffl_workers_run(is_shared ? input->workers : NULL, ffl_ceil_div(wanted, READ_PIECE), read_piece,
                    &job);
    if (job.cause) {
        errno = job.cause;
        return FFL_FAIL_SYSTEM(input->name, "read");
    }
    *got = (size_t)job.end;
    input->is_exhausted = *got < size;
    return FFTFLOW_OK;
}

/* Takes what follows the bytes that are ahead: at least one, unless there are no more. */
static fftflow_status fetch(ffl_input *input, void *data, size_t size, size_t *got)
{
    ssize_t count;

    if (input->is_seekable)
        return fetch_from_file(input, data, size, got);
    while ((count = read(input->fd, data, size)) < 0) {
        if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = input->fd, .events = POLLIN}, 1, -1);
        else if (errno != EINTR)
            return FFL_FAIL_SYSTEM(input->name, "read");
    }
    *got = (size_t)count;
    input->is_exhausted = count == 0;
    return FFTFLOW_OK;
}

fftflow_status ffl_input_peek(ffl_input *input, size_t size)
{
    if (input->ahead_size >= size || input->is_exhausted)
        return FFTFLOW_OK;
    input->ahead = memmove(input->buffer, input->ahead, input->ahead_size);
    while (input->ahead_size < size && !input->is_exhausted) {
        size_t got = 0;

        /* It grows with what arrives, not with what a header claims. */
        if (input->ahead_size == input->capacity) {
            uint8_t *grown = realloc(input->buffer, 2 * input->capacity);
            if (!grown)
                return FFL_OUT_OF_MEMORY();
            input->ahead = input->buffer = grown;
            input->capacity *= 2;
        }
        FFL_TRY(fetch(input, input->ahead + input->ahead_size, input->capacity - input->ahead_size,
                      &got));
        input->ahead_size += got;
    }
    return FFTFLOW_OK;
}

bool ffl_input_wait(const ffl_input *input, int milliseconds)
{
    return input->is_seekable || input->is_exhausted ||
           poll(&(struct pollfd){.fd = input->fd, .events = POLLIN}, 1, milliseconds) > 0;
}

bool ffl_input_is_ready(const ffl_input *input)
{
    return ffl_input_wait(input, 0);
}

static size_t consume(ffl_input *input, int64_t most)
{
    const size_t size = (size_t)ffl_min(most, (int64_t)input->ahead_size);

    input->ahead += size;
    input->ahead_size -= size;
    input->position += (int64_t)size;
    return size;
}

fftflow_status ffl_input_skip(ffl_input *input, int64_t size)
{
    size -= (int64_t)consume(input, size);
    if (size > 0 && input->is_seekable) {
        ffl_input_seek(input, input->position + ffl_min(size, input->size - input->position));
        return FFTFLOW_OK;
    }
    while (size > 0 && !input->is_exhausted) {
        FFL_TRY(ffl_input_peek(input, 1));
        size -= (int64_t)consume(input, size);
    }
    return FFTFLOW_OK;
}

/* Nothing is ahead. */
static void put_back(ffl_input *input, const uint8_t *bytes, size_t size)
{
    input->ahead = memcpy(input->buffer, bytes, size);
    input->ahead_size = size;
    input->position -= (int64_t)size;
}

fftflow_status ffl_input_read(ffl_input *input, void *data, size_t size, size_t unit, size_t *got)
{
    /* Many small reads share one system call. */
    if (size < LOOK_AHEAD / 4 && input->is_seekable)
        FFL_TRY(ffl_input_peek(input, size));

    const uint8_t *ahead = input->ahead;
    *got = consume(input, (int64_t)size);
    memcpy(data, ahead, *got);
    while (*got < size && !input->is_exhausted) {
        size_t more = 0;

        if (*got >= unit && *got % unit <= input->capacity && !ffl_input_is_ready(input)) {
            const size_t part = *got % unit;
            *got -= part;
            put_back(input, (uint8_t *)data + *got, part);
            break;
        }
        input->ahead = input->buffer; /* what it holds no longer leads up to the position */
        FFL_TRY(fetch(input, (uint8_t *)data + *got, size - *got, &more));
        *got += more;
        input->position += (int64_t)more;
    }
    return FFTFLOW_OK;
}

void ffl_input_seek(ffl_input *input, int64_t position)
{
    const int64_t offset = position - input->position;

    input->position = position;
    /* Parsers hop about in a header, which the buffer may still hold. */
    if (offset >= input->buffer - input->ahead && offset <= (int64_t)input->ahead_size) {
        input->ahead += offset;
        input->ahead_size -= (size_t)offset;
        return;
    }
    input->ahead = input->buffer;
    input->ahead_size = 0;
    input->is_exhausted = false;
}

fftflow_status ffl_input_peek_at(ffl_input *input, int64_t position, size_t size)
{
    ffl_input_seek(input, position);
    return ffl_input_peek(input, size);
}

bool ffl_input_has(const ffl_input *input, size_t offset, const char *text)
{
    const size_t size = strlen(text);

    return offset + size <= input->ahead_size && memcmp(input->ahead + offset, text, size) == 0;
}

fftflow_status ffl_input_read_at(const ffl_input *input, int64_t position, void *data, size_t size)
{
    const int64_t count = ffl_read_all(input->fd, data, size, input->origin + position);

    if (count < 0)
        return FFL_FAIL_SYSTEM(input->name, "read");
    if (count < (int64_t)size)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: the file shrank while it was read", input->name);
    return FFTFLOW_OK;
}

static fftflow_status copy_rest(ffl_input *input, int fd, int64_t *size)
{
    do {
        FFL_TRY(ffl_input_peek(input, 1));
        if (!ffl_write_all(fd, input->ahead, input->ahead_size, *size))
            return FFL_FAIL_SYSTEM(input->name, "make a temporary copy in $TMPDIR");
        *size += (int64_t)consume(input, INT64_MAX);
    } while (!input->is_exhausted);
    return FFTFLOW_OK;
}

fftflow_status ffl_input_spool(ffl_input *input)
{
    int fd = -1;
    int64_t size = 0;

    if (input->is_seekable)
        return FFTFLOW_OK;
    FFL_TRY(ffl_open_scratch(input->name, &fd));

    const fftflow_status status = copy_rest(input, fd, &size);
    ffl_close_quietly(input->fd);
    input->fd = fd;
    input->is_seekable = true;
    input->origin = 0;
    input->size = size;
    input->position = 0;
    input->ahead = input->buffer;
    input->ahead_size = 0;
    input->is_exhausted = false;
    return status;
}
