/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A joined operation works on a tile at a time: a stretch of a few channels, copied into rows that
 * stay in one core's cache from the input to the output.
 */
#ifndef FFL_CPU_TILES_H
#define FFL_CPU_TILES_H

#include "backends/cpu/kernels/prefetch.h"
#include "backends/cpu/kernels/terms.h"

#define tiling_of VARIANT(tiling_of)
#define windows_a_task VARIANT(windows_a_task)
#define read_tile VARIANT(read_tile)
#define write_tile VARIANT(write_tile)
#define prefetch_tile VARIANT(prefetch_tile)

/* How a join cuts its signals, in windows: of `length` samples, that start `advance` apart. */
typedef struct tiling {
    bool iq;
    bool is_in_place; /* or else the caller's order does not suit it, and the rings serve */
    bool goes_across; /* tiles share frames, so tasks take them side by side */
    int64_t length;
    int64_t advance;
    int64_t channels; /* the most in a tile */
    int64_t windows;  /* likewise */
    int64_t pitch;
    int64_t bytes;
} tiling;

typedef struct tile {
    const tiling *cut;
    real *rows;
    int64_t first_channel;
    int64_t channels;
    int64_t position; /* of each row's first sample */
} tile;

/* `wanted_channels` share a tile if they fit, whatever the order of the caller's memory. */
tiling tiling_of(const ffl_join_spec *spec, int64_t length, int64_t advance,
                 int64_t wanted_channels);

/* The windows to give each task, so that all workers have several. */
int64_t windows_a_task(const tiling *cut, int64_t channels, int64_t windows,
                       const ffl_workers *workers);

/* The tile that is `index` tiles into `channels`. */
static inline tile tile_of(const tiling *cut, void *memory, int64_t index, int64_t channels,
                           int64_t position)
{
    const int64_t first = index * cut->channels;

    return (tile){cut, memory, first, ffl_min(cut->channels, channels - first), position};
}

/* A tile, and one of the runs of windows that it is cut into. */
typedef struct task_place {
    int64_t tile;
    int64_t run;
} task_place;

static inline task_place place_of_task(const tiling *cut, int64_t task, int64_t channels,
                                       int64_t runs)
{
    const int64_t tiles = ffl_ceil_div(channels, cut->channels);

    return cut->goes_across ? (task_place){task % tiles, task / tiles}
                            : (task_place){task / runs, task % runs};
}

static inline int64_t span_of(const tiling *cut, int64_t windows)
{
    return (windows - 1) * cut->advance + cut->length;
}

/* From `offset` on in one of its own channels. The parts of a real signal are the same row. */
static inline parts tile_channel(const tile *piece, int64_t channel, int64_t offset)
{
    real *first = piece->rows + (channel << piece->cut->iq) * piece->cut->pitch + offset;

    return (parts){first, first + piece->cut->iq * piece->cut->pitch};
}

/* Fills `count` samples, and gives the non-finite ones that are due from `first_counted` on. */
uint64_t read_tile(const tile *piece, const ffl_input *from, int64_t count, int64_t first_counted);

/* What `samples` has of the tile's channels, at the positions from `begin` up to `end`. */
prefetch_rows prefetch_tile(const tile *piece, const ffl_samples *samples, int64_t begin,
                            int64_t end);

/* Writes the positions from `begin` up to `end`, if any, and may change them in the tile. */
void write_tile(const tile *piece, const ffl_output *to, int64_t begin, int64_t end,
                ffl_counters *counted);

#endif
