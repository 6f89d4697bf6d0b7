/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/arena.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#define ROW_ALIGNMENT 32
/* Asking what is free takes longer than a small job does. */
#define ALWAYS_FITS (128 * FFL_MIB)

typedef struct ffl_arena_piece {
    struct ffl_arena_piece *next;
    void **home;
    int64_t bytes;
} ffl_arena_piece;

void ffl_arena_reserve(ffl_arena *arena, void **home, int64_t bytes)
{
    ffl_arena_piece *piece = malloc(sizeof *piece);

    *home = NULL;
    arena->bytes += bytes;
    if (!piece) {
        arena->is_incomplete = true;
        return;
    }
    *piece = (ffl_arena_piece){arena->pieces, home, bytes};
    arena->pieces = piece;
}

void ffl_arena_reserve_ring(ffl_arena *arena, ffl_ring *ring, int64_t rows, int64_t capacity,
                            fftflow_format precision)
{
    ring->rows = rows;
    /* An odd multiple, so that the rows do not all fall into the same cache sets. */
    ring->capacity = (ffl_ceil_div(capacity, ROW_ALIGNMENT) | 1) * ROW_ALIGNMENT;
    ffl_arena_reserve(arena, &ring->data, rows * ring->capacity * ffl_format_size(precision));
}

fftflow_status ffl_arena_commit(ffl_arena *arena)
{
    if (arena->is_incomplete)
        return FFL_OUT_OF_MEMORY();
    for (const ffl_arena_piece *piece = arena->pieces; piece; piece = piece->next) {
        if (piece->bytes == 0)
            continue;
        FFL_TRY(FFL_CALL(arena->context, allocate, FFL_ON_DEVICE, piece->bytes, piece->home));
        if (arena->is_live && arena->context->is_host)
            memset(*piece->home, 0, (size_t)piece->bytes);
    }
    return FFTFLOW_OK;
}

void ffl_arena_free(ffl_arena *arena)
{
    while (arena->pieces) {
        ffl_arena_piece *piece = arena->pieces;
        arena->pieces = piece->next;
        ffl_release(arena->context, FFL_ON_DEVICE, *piece->home);
        free(piece);
    }
}

fftflow_status ffl_check_memory(ffl_context *context, int64_t bytes)
{
    int64_t available = 0;

    if (bytes <= ALWAYS_FITS)
        return FFTFLOW_OK;
    FFL_TRY(FFL_CALL(context, available_memory, &available));
    if (bytes > available)
        return FFL_FAIL(FFTFLOW_ERROR_MEMORY,
                        "the job needs %" PRId64 " MiB of memory, and %s has %" PRId64 " MiB free",
                        ffl_ceil_div(bytes, FFL_MIB), context->name, available / FFL_MIB);
    return FFTFLOW_OK;
}

static fftflow_status upload(ffl_queue *queue, void *to, const void *from, int64_t bytes,
                             bool narrows)
{
    void *staging = NULL;

    if (bytes == 0)
        return FFTFLOW_OK;
    FFL_TRY(FFL_CALL(queue->context, allocate, FFL_PINNED, bytes, &staging));
    if (narrows) {
        for (size_t i = 0; i < (size_t)bytes / sizeof(float); i++)
            ((float *)staging)[i] = (float)((const double *)from)[i];
    } else {
        memcpy(staging, from, (size_t)bytes);
    }

    const fftflow_status copied = FFL_ON(queue, copy, to, staging, bytes);
    const fftflow_status synced = ffl_queue_sync(queue);
    ffl_release(queue->context, FFL_PINNED, staging);
    return copied == FFTFLOW_OK ? synced : copied;
}

fftflow_status ffl_upload(ffl_queue *queue, void *to, const void *from, int64_t bytes)
{
    return upload(queue, to, from, bytes, false);
}

fftflow_status ffl_upload_reals(ffl_queue *queue, void *to, const double *from, int64_t count,
                                fftflow_format precision)
{
    return upload(queue, to, from, count * ffl_format_size(precision), precision == FFTFLOW_F32);
}
