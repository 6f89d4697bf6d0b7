/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/mapped_write.h"

#include <linux/magic.h>
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/util.h"
#include "io/system.h"

#ifndef MADV_POPULATE_WRITE
#define MADV_POPULATE_WRITE 23 /* Linux 5.14 */
#endif

#define PIECE (512 * FFL_KIB) /* a multiple of every page size */
#define MIN_THREADS 3         /* a mapping costs about twice as much for each byte */
#define MAX_THREADS 8

typedef struct write_job {
    int fd;
    const uint8_t *data;
    int64_t start, end; /* of the data in the file */
    uint8_t *map;
    int64_t map_start;
    atomic_int cause;
} write_job;

int ffl_mapped_write_threads(int fd)
{
    const int threads = (int)ffl_min(ffl_core_count() / 2, MAX_THREADS);
    struct statfs system;

    /* Elsewhere a page that was granted can be written back, and then be refused with SIGBUS. */
    if (threads < MIN_THREADS || fstatfs(fd, &system) != 0 || system.f_type != TMPFS_MAGIC)
        return 1;
    return threads;
}

static void write_piece(void *context, int64_t piece, int worker)
{
    write_job *job = context;
    const int64_t first = job->map_start + piece * PIECE;
    const int64_t start = ffl_max(first, job->start);
    const int64_t end = ffl_min(first + PIECE, job->end);
    const uint8_t *from = job->data + (start - job->start);
    uint8_t *pages = job->map + piece * PIECE;

    (void)worker;
    /* Asking for the pages first turns a full disk from a signal into a failure. */
    if (madvise(pages, (size_t)(end - first), MADV_POPULATE_WRITE) == 0)
        memcpy(pages + (start - first), from, (size_t)(end - start));
    else if (!ffl_write_all(job->fd, from, (size_t)(end - start), start))
        job->cause = errno;
    /* The data stays in the file, and munmap() is left no work to do alone. */
    madvise(pages, (size_t)(end - first), MADV_DONTNEED);
}

bool ffl_mapped_write(ffl_workers *workers, int fd, const void *data, size_t size, int64_t offset)
{
    write_job job = {fd, data, offset, offset + (int64_t)size, .map_start = offset / PIECE * PIECE};
    const int64_t map_size = job.end - job.map_start;

    /* The last byte gives the file its new size. */
    if (!ffl_write_all(fd, job.data + size - 1, 1, job.end - 1))
        return false;
    job.map = mmap(NULL, (size_t)map_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, job.map_start);
    if (job.map == MAP_FAILED)
        return ffl_write_all(fd, data, size, offset);
    ffl_workers_run(workers, ffl_ceil_div(map_size, PIECE), write_piece, &job);
    munmap(job.map, (size_t)map_size);
    errno = job.cause;
    return job.cause == 0;
}
