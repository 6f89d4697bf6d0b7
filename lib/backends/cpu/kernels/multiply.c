/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sums of products of spectra that convolution spends its time between transforms on. */
#include <string.h>

#include "backends/cpu/kernels/vectors.h"

#define SIGN(lane, k) ((lane) & (k) ? 1 : -1)

/* Sums in flight, to hide the latency of an addition: of four blocks, or of four vectors of one. */
#define SUMS 4
#define PIECE_BINS 512
#define PIECE_BLOCKS 32

static const vector silence[2 * PIECE_BINS / LANES];

/* One path, over a piece of the bins. */
typedef struct strip {
    const vector *kernel;
    int64_t stride; /* in vectors, between partitions and between sums */
    int64_t partitions;
    /* Newest first: sum t of n takes [n - 1 - t + p] for partition p. */
    const vector *history[FFL_MAX_PARTITIONS + SUMS];
    vector *sum;
    int64_t vectors;
    bool accumulates;
} strip;

FFL_INLINE void multiply_strip(const strip *job, bool across_blocks)
{
    const int width = across_blocks ? 1 : (int)ffl_min(SUMS, 2 * FFL_BIN_GROUP / LANES);
    const int sums = across_blocks ? SUMS : width;

    for (int64_t at = 0; at < job->vectors; at += width) {
        vector straight[SUMS] = {{0}};
        vector crossed[SUMS] = {{0}};

        for (int64_t p = 0; p < job->partitions; p++) {
#pragma GCC unroll 4
            for (int i = 0; i < sums; i++) {
                const vector h = job->kernel[p * job->stride + at + (across_blocks ? 0 : i)];
                const vector x =
                    across_blocks ? job->history[SUMS - 1 - i + p][at] : job->history[p][at + i];
                straight[i] += x * h;
                crossed[i] += x * PICK(h, h, SWAPPED_RUNS, 1);
            }
        }
#pragma GCC unroll 4
        for (int i = 0; i < sums; i++) {
            vector *to = job->sum + at + (across_blocks ? i * job->stride : i);
            const vector product =
                PICK(straight[i], crossed[i], EVEN_RUNS, 1) +
                PICK(straight[i], crossed[i], ODD_RUNS, 1) * (vector){EACH_LANE(SIGN, 1)};
            if (job->accumulates)
                *to += product;
            else
                *to = product;
        }
    }
}

static vector *vectors_at(const ffl_blocks *blocks, int64_t row, int64_t block, int64_t bin)
{
    return (vector *)((real *)blocks->data + 2 * (ffl_block_offset(blocks, row, block) + bin));
}

static void find_history(const ffl_multiply_op *op, int64_t input, int64_t newest, int64_t count,
                         int64_t bin, strip *job)
{
    const vector *row = vectors_at(&op->history, input, 0, bin);
    int64_t index = ffl_modulo(newest, op->history.capacity);

    for (int64_t i = 0; i < count; i++) {
        job->history[i] = newest - i < op->oldest_block ? silence : row + index * job->stride;
        index = (index > 0 ? index : op->history.capacity) - 1;
    }
}

/* `blocks` is 1 or SUMS. */
static void multiply_piece(const ffl_multiply_op *op, int64_t output, int64_t block, int64_t blocks,
                           int64_t bin, int64_t bins)
{
    const ffl_path *first = op->paths + op->path_starts[output];
    const ffl_path *end = op->paths + op->path_starts[output + 1];
    strip job;

    job.stride = 2 * op->sum.stride / LANES;
    job.sum = vectors_at(&op->sum, output, block, bin);
    job.vectors = 2 * bins / LANES;
    for (int64_t i = 0; first == end && i < blocks; i++)
        memset(job.sum + i * job.stride, 0, (size_t)job.vectors * sizeof(vector));
    for (const ffl_path *path = first; path < end; path++) {
        job.kernel = vectors_at(&op->kernels, path->kernel, 0, bin);
        job.partitions = path->partitions;
        job.accumulates = path > first;
        find_history(op, path->input, op->first_block + block + blocks - 1,
                     path->partitions + blocks - 1, bin, &job);
        if (blocks == SUMS)
            multiply_strip(&job, true);
        else
            multiply_strip(&job, false);
    }
}

static void multiply_range(const void *data, int64_t first, int64_t end, int worker)
{
    const ffl_multiply_op *op = data;
    const int64_t bin_pieces = ffl_ceil_div(op->bins, PIECE_BINS);
    const int64_t block_pieces = ffl_ceil_div(op->blocks, PIECE_BLOCKS);

    (void)worker;
    for (int64_t item = first; item < end; item++) {
        const int64_t bin = item % bin_pieces * PIECE_BINS;
        const int64_t start = item / bin_pieces % block_pieces * PIECE_BLOCKS;
        const int64_t last = ffl_min(op->blocks, start + PIECE_BLOCKS);

        for (int64_t block = start; block < last;) {
            const int64_t blocks = last - block >= SUMS ? SUMS : 1;
            multiply_piece(op, item / bin_pieces / block_pieces, block, blocks, op->first_bin + bin,
                           ffl_min(PIECE_BINS, op->bins - bin));
            block += blocks;
        }
    }
}

void VARIANT(multiply)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_multiply_op *own = &op->multiply;
    const int64_t pieces =
        ffl_ceil_div(own->bins, PIECE_BINS) * ffl_ceil_div(own->blocks, PIECE_BLOCKS);
    const int64_t products = ffl_min(own->bins, PIECE_BINS) * ffl_min(own->blocks, PIECE_BLOCKS) *
                             own->most_paths * own->kernels.capacity;

    ffl_cpu_share(workers, own->outputs * pieces, products / SUMS, multiply_range, own);
}
