/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/bytes/mapped_write.h"

#include <fcntl.h>
#include <linux/magic.h>
#include <sys/mman.h>
#include <sys/vfs.h>
#include <unistd.h>

#include "base/util.h"
#include "io/bytes/system.h"

#define MIN_THREADS 6 /* four only draw level with one write() */
#define MAX_THREADS 8
#define PIECE (512 * FFL_KIB)
#define FAULT_AROUND (64 * FFL_KIB)

int ffl_mapped_write_threads(int fd)
{
    const int threads = (int)ffl_min(ffl_core_count() / 2, MAX_THREADS);
    struct statfs system;

    /* Elsewhere, even space that was reserved can be refused later, with SIGBUS. */
    if (threads < MIN_THREADS || fstatfs(fd, &system) != 0 || system.f_type != TMPFS_MAGIC)
        return 1;
    return threads;
}

typedef struct copy_job {
    char *to;
    const char *from;
    size_t size;
    bool has_pages;
} copy_job;

static void copy_piece(void *context, int64_t piece, int worker)
{
    const copy_job *job = context;
    const size_t offset = (size_t)piece * PIECE;
    const size_t size = (size_t)ffl_min(PIECE, (int64_t)(job->size - offset));

    (void)worker;
    /* A fault for reading maps the pages around it too, where one for writing maps only its own. */
    for (size_t at = 0; job->has_pages && at < size; at += FAULT_AROUND)
        (void)*(const volatile char *)(job->to + offset + at);
    ffl_workers_copy(NULL, job->to + offset, job->from + offset, size);
}

bool ffl_mapped_write(ffl_workers *workers, int fd, const void *data, size_t size, int64_t offset,
                      bool has_pages)
{
    const int64_t lead = offset % sysconf(_SC_PAGESIZE);
    const size_t map_size = (size_t)lead + size;
    char *map = MAP_FAILED;

    /* Growing the file by its last byte meets any limit on its size without a signal. */
    if (!has_pages &&
        !ffl_write_all(fd, (const char *)data + size - 1, 1, offset + (int64_t)size - 1))
        return false;
    /* With every page taken first, a full disk cannot become a signal either. */
    if (has_pages || fallocate(fd, 0, offset, (int64_t)size) == 0)
        map = mmap(NULL, map_size, PROT_READ | PROT_WRITE, MAP_SHARED, fd, offset - lead);
    if (map == MAP_FAILED)
        return ffl_write_all(fd, data, size, offset);

    copy_job job = {map + lead, data, size, has_pages};
    ffl_workers_run(workers, ffl_ceil_div((int64_t)size, PIECE), copy_piece, &job);
    munmap(map, map_size);
    return true;
}
