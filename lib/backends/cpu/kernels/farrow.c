/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A Farrow filter: each output evaluates its own taps, a vector of them at a time. */
#include "backends/cpu/kernels/vectors.h"
#include "backends/resampling.h"

#define LONGEST_PIECE 256
#define CELL ((int64_t)FFL_FARROW_TERMS * FFL_FARROW_UNIT)

/* Outputs of any row, from the first's first input. The last vector of them is filled up. */
typedef struct piece {
    int64_t begin;
    int64_t length;
    int starts[LONGEST_PIECE];
    const real *taps[LONGEST_PIECE];
    real offsets[LONGEST_PIECE];
} piece;

/* Short enough that its inputs fit in one view. */
static int64_t piece_frames(const ffl_farrow *filter)
{
    return ffl_clamp(FFL_MAX_FILTER_WIDTH / (filter->whole + 1) / LANES * LANES, LANES,
                     LONGEST_PIECE);
}

static void locate_piece(const ffl_resample_op *op, int64_t position, int64_t count, piece *made)
{
    const ffl_farrow filter = op->farrow;
    const int64_t segment_taps = 2 * filter.reach * FFL_FARROW_TERMS;
    const int64_t filled = ffl_round_up(count, LANES);
    ffl_farrow_time time = ffl_farrow_time_of(&filter, position);
    const int64_t first = time.frame;

    for (int64_t i = 0; i < filled; i++, time = ffl_farrow_next(&filter, time)) {
        made->starts[i] = (int)(time.frame - first);
        made->taps[i] = (const real *)op->taps + ffl_farrow_segment(&filter, time) * segment_taps;
        made->offsets[i] = (real)ffl_farrow_offset(&filter, time) * (real)FFL_FARROW_OFFSET_UNIT;
    }
    made->begin = first - filter.reach + 1;
    made->length = made->starts[filled - 1] + 2 * filter.reach;
}

FFL_INLINE vector products(const real *samples, const real *taps, int64_t width, real offset)
{
    const real *end = samples + width;
    vector sums = {0};

    do {
#pragma GCC unroll 4
        for (int k = 0; k < FFL_FARROW_UNIT; k += LANES) {
            vector tap = *(const vector *)(taps + CELL - FFL_FARROW_UNIT + k);

#pragma GCC unroll 3
            for (int64_t term = FFL_FARROW_TERMS - 2; term >= 0; term--)
                tap = tap * offset + *(const vector *)(taps + term * FFL_FARROW_UNIT + k);
            sums += tap * *(const vector *)(samples + k);
        }
        taps += CELL;
        samples += FFL_FARROW_UNIT;
    } while (samples < end);
    return sums;
}

/* Halves the vectors, by adding the runs of k lanes in each to their neighbours. */
#define FOLD(sums, k)                                                                              \
    _Pragma("GCC unroll 4") for (int i = 0; i < (k); i++)(sums)[i] =                               \
        PICK((sums)[i], (sums)[i + (k)], EVEN_RUNS, k) +                                           \
        PICK((sums)[i], (sums)[i + (k)], ODD_RUNS, k)

/* Lane i of the result is the total of sums[i]. */
FFL_INLINE vector totals(vector sums[LANES])
{
#if LANES >= 8
    FOLD(sums, 4);
#endif
#if LANES >= 4
    FOLD(sums, 2);
#endif
    FOLD(sums, 1);
    return sums[0];
}

static void filter_piece(const ffl_resample_op *op, const piece *own, const real *samples,
                         int64_t count, real *results)
{
    const int64_t width = 2 * op->farrow.reach;

    for (int64_t first = 0; first < count; first += LANES) {
        vector sums[LANES];

#pragma GCC unroll 8
        for (int i = 0; i < LANES; i++)
            sums[i] = products(samples + own->starts[first + i], own->taps[first + i], width,
                               own->offsets[first + i]);
        *(vector *)(results + first) = totals(sums);
    }
}

static void farrow_range(const void *job, int64_t first, int64_t end, int worker)
{
    const ffl_resample_op *op = job;
    const int64_t frames = piece_frames(&op->farrow);
    real spare[2 * FFL_MAX_FILTER_WIDTH];
    real results[LONGEST_PIECE];
    piece own = {0};

    (void)worker;
    for (int64_t item = first; item < end; item++) {
        const int64_t row = item % op->to.rows;
        const int64_t position = op->position + item / op->to.rows * frames;
        const int64_t count = ffl_min(frames, op->position + op->frames - position);

        if (row == 0 || item == first)
            locate_piece(op, position, count, &own);
        filter_piece(op, &own, VARIANT(view)(&op->from, row, own.begin, own.length, spare), count,
                     results);
        ring_store(&op->to, row, position, results, count);
    }
}

void VARIANT(farrow)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_resample_op *own = &op->resample;
    const int64_t frames = piece_frames(&own->farrow);

    ffl_cpu_share(workers, own->to.rows * ffl_ceil_div(own->frames, frames),
                  ffl_min(frames, own->frames) * own->farrow.reach / 2, farrow_range, own);
}
