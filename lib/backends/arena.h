/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Device memory that is asked for piece by piece, so its total is known before any is taken. */
#ifndef FFL_BACKENDS_ARENA_H
#define FFL_BACKENDS_ARENA_H

#include "backends/backend.h"

/* Starts with its first two fields set. */
typedef struct ffl_arena {
    ffl_context *context;
    bool is_live; /* its user has no time for page faults */
    int64_t bytes;
    struct ffl_arena_piece *pieces;
    bool is_incomplete;
} ffl_arena;

/* `*home` is set by the commit, and is whatever ffl_arena_free() then finds there to release. */
void ffl_arena_reserve(ffl_arena *arena, void **home, int64_t bytes);

/* Sets the ring's shape too. It gets at least `capacity`. */
void ffl_arena_reserve_ring(ffl_arena *arena, ffl_ring *ring, int64_t rows, int64_t capacity,
                            fftflow_format precision);

fftflow_status ffl_arena_commit(ffl_arena *arena);
void ffl_arena_free(ffl_arena *arena);

/* Refuses a job of `bytes` that does not fit, giving both sizes. */
fftflow_status ffl_check_memory(ffl_context *context, int64_t bytes);

/* Copies ordinary host memory to the device, and waits. For setting up. */
fftflow_status ffl_upload(ffl_queue *queue, void *to, const void *from, int64_t bytes);

/* Likewise, rounding to `precision`. */
fftflow_status ffl_upload_reals(ffl_queue *queue, void *to, const double *from, int64_t count,
                                fftflow_format precision);

#endif
