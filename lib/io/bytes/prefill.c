/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/bytes/prefill.h"

#include <stdlib.h>

#include "base/util.h"
#include "base/workers.h"
#include "io/bytes/system.h"

#define PIECE (256 * FFL_KIB)
/* Bounds what a wrong hint can take. */
#define MOST_AHEAD (1024 * FFL_MIB)

struct ffl_prefill {
    int fd;
    int64_t end;
    _Atomic int64_t filled;
    _Atomic bool is_unwanted;
    bool is_joined;
    pthread_t thread;
    char zeros[PIECE];
};

/* A failure is the writer's to find and report, when it gets that far. */
static void *fill(void *argument)
{
    ffl_prefill *self = argument;

    while (self->filled < self->end && !self->is_unwanted) {
        const int64_t size = ffl_min(PIECE, self->end - self->filled);

        if (!ffl_write_all(self->fd, self->zeros, (size_t)size, self->filled))
            break;
        self->filled += size;
    }
    return NULL;
}

ffl_prefill *ffl_prefill_begin(int fd, int64_t begin, int64_t end)
{
    ffl_prefill *self = calloc(1, sizeof *self);

    if (!self)
        return NULL;
    self->fd = fd;
    self->filled = begin;
    self->end = ffl_min(end, begin + MOST_AHEAD);
    if (ffl_thread_start(&self->thread, fill, self))
        return self;
    free(self);
    return NULL;
}

static void join(ffl_prefill *self)
{
    self->is_unwanted = true;
    if (!self->is_joined)
        pthread_join(self->thread, NULL);
    self->is_joined = true;
}

bool ffl_prefill_claim(ffl_prefill *start, int64_t end)
{
    /* A writer that has caught up is the faster on its own. */
    if (start && start->filled < end)
        join(start);
    return start && start->filled >= end;
}

void ffl_prefill_stop(ffl_prefill *start)
{
    if (start)
        join(start);
    free(start);
}
