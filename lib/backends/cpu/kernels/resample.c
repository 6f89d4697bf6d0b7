/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The filters of resampling. A polyphase bank is applied as a matrix product: a line is one period
 * of one row, and a few lines at a time are multiplied by a group's taps, with the sums in
 * registers.
 */
#include <string.h>

#include "backends/cpu/kernels/vectors.h"
#include "backends/resampling.h"

/* Two vectors of sums for each, with the taps and a sample, fill 15 of x86's 16 registers. */
#define LINES 6
/* Lines that use a group's taps while those are in the first cache. */
#define BATCH (4 * LINES)
#define FARROW_PIECE 256

/* Positions count from the start of the period. */
typedef struct line {
    int64_t row;
    int64_t input;  /* where the period starts in the source */
    int64_t output; /* and in the output */
    /* Positions from `begin` up to `end` lie in one piece, with `begin` at `samples`. */
    const real *samples;
    int64_t begin;
    int64_t end;
    real *results; /* where the period's outputs go, if all are wanted and lie in one piece */
} line;

static line line_at(const ffl_resample_op *op, int64_t row, int64_t period)
{
    const ffl_polyphase *bank = &op->polyphase;
    line made = {row, period * bank->advance, period * bank->period};
    const int64_t begin = ffl_max(op->from.begin, made.input - bank->reach + 1);
    const ring_run from = ring_run_at(&op->from.ring, row, begin, op->from.end - begin);
    const ring_run to =
        ring_run_at(&op->to, row, made.output, op->position + op->frames - made.output);

    made.samples = from.samples;
    made.begin = begin - made.input;
    made.end = made.begin + from.count;
    made.results = made.output >= op->position && to.count >= bank->period ? to.samples : NULL;
    return made;
}

static void multiply_lines(const real *const samples[LINES], const real *taps, int64_t width,
                           real *const results[LINES])
{
    for (int column = 0; column < FFL_PHASE_GROUP; column += 2 * LANES) {
        const real *own = taps + column;
        vector sums[LINES][2] = {0};

        for (int64_t k = 0; k < width; k++, own += FFL_PHASE_GROUP) {
            const vector low = *(const vector *)own;
            const vector high = *(const vector *)(own + LANES);

#pragma GCC unroll 6
            for (int i = 0; i < LINES; i++) {
                sums[i][0] += low * samples[i][k];
                sums[i][1] += high * samples[i][k];
            }
        }
#pragma GCC unroll 6
        for (int i = 0; i < LINES; i++) {
            *(vector *)(results[i] + column) = sums[i][0];
            *(vector *)(results[i] + column + LANES) = sums[i][1];
        }
    }
}

/* Stores those of `count` results from `position` that the operation asks for. */
static void store_wanted(const ffl_resample_op *op, int64_t row, int64_t position,
                         const real *results, int64_t count)
{
    const int64_t end = ffl_min(position + count, op->position + op->frames);

    for (int64_t at = ffl_max(position, op->position); at < end;) {
        const ring_run to = ring_run_at(&op->to, row, at, end - at);

        memcpy(to.samples, results + (at - position), (size_t)to.count * sizeof(real));
        at += to.count;
    }
}

/* One group of up to LINES lines. `start` is its ffl_polyphase_start(). */
static void filter_lines(const ffl_resample_op *op, const line *const lines[], int count,
                         int64_t group, int64_t start)
{
    const ffl_polyphase *bank = &op->polyphase;
    const int64_t first = group * FFL_PHASE_GROUP;
    const int64_t outputs = ffl_min(FFL_PHASE_GROUP, bank->period - first);
    real spare_samples[LINES][FFL_MAX_FILTER_WIDTH];
    real spare_results[LINES][FFL_PHASE_GROUP];
    const real *samples[LINES];
    real *results[LINES];

    for (int i = 0; i < LINES; i++) {
        const line *own = lines[i < count ? i : 0];

        if (start >= own->begin && start + bank->width <= own->end)
            samples[i] = own->samples + (start - own->begin);
        else if (i < count || i == 0)
            samples[i] = VARIANT(view)(&op->from, own->row, own->input + start, bank->width,
                                       spare_samples[i]);
        else
            samples[i] = samples[0];
        results[i] =
            own->results && outputs == FFL_PHASE_GROUP ? own->results + first : spare_results[i];
    }
    multiply_lines(samples, (const real *)op->taps + first * bank->width, bank->width, results);
    for (int i = 0; i < count; i++) {
        if (results[i] == spare_results[i])
            store_wanted(op, lines[i]->row, lines[i]->output + first, results[i], outputs);
    }
}

static void filter_batch(const ffl_resample_op *op, const line *lines, int count)
{
    for (int64_t group = 0; group < ffl_polyphase_groups(&op->polyphase); group++) {
        const int64_t start = ffl_polyphase_start(&op->polyphase, group);
        const line *wanted[BATCH];
        int wanted_count = 0;

        for (int i = 0; i < count; i++) {
            const int64_t first = lines[i].output + group * FFL_PHASE_GROUP - op->position;

            if (first > -FFL_PHASE_GROUP && first < op->frames)
                wanted[wanted_count++] = &lines[i];
        }
        for (int i = 0; i < wanted_count; i += LINES)
            filter_lines(op, wanted + i, (int)ffl_min(LINES, wanted_count - i), group, start);
    }
}

static void polyphase_range(const void *job, int64_t first, int64_t end, int worker)
{
    const ffl_resample_op *op = job;
    const int64_t periods = ffl_polyphase_periods(op);
    const int64_t first_period = ffl_floor_div(op->position, op->polyphase.period);
    int64_t row = first * BATCH / periods;
    int64_t period = first * BATCH % periods;

    (void)worker;
    for (int64_t batch = first; batch < end; batch++) {
        line lines[BATCH];
        int count = 0;

        while (count < BATCH && row < op->to.rows) {
            lines[count++] = line_at(op, row, first_period + period);
            if (++period == periods) {
                period = 0;
                row++;
            }
        }
        filter_batch(op, lines, count);
    }
}

void VARIANT(polyphase)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_resample_op *own = &op->resample;
    const int64_t products = ffl_min(own->polyphase.period, own->frames) * own->polyphase.width;

    /* A value of other kernels takes about as long as 32 products. */
    ffl_cpu_share(workers, ffl_ceil_div(own->to.rows * ffl_polyphase_periods(own), BATCH),
                  products * BATCH / 32, polyphase_range, own);
}

FFL_INLINE real farrow_sum(const real *samples, const real *taps, int64_t width, real offset)
{
    vector sums = {0};

    for (int64_t k = 0; k < width; k += LANES) {
        vector tap = *(const vector *)(taps + (FFL_FARROW_TERMS - 1) * width + k);

#pragma GCC unroll 3
        for (int term = FFL_FARROW_TERMS - 2; term >= 0; term--)
            tap = tap * offset + *(const vector *)(taps + term * width + k);
        sums += tap * *(const vector *)(samples + k);
    }
#if LANES >= 8
    sums += PICK(sums, sums, SWAPPED_RUNS, 4);
#endif
#if LANES >= 4
    sums += PICK(sums, sums, SWAPPED_RUNS, 2);
#endif
    return sums[0] + sums[1];
}

/* Outputs whose inputs fit in one view, so that the inner loop checks no bounds. */
static int64_t farrow_piece(const ffl_farrow *filter)
{
    return ffl_clamp(FFL_MAX_FILTER_WIDTH / (filter->whole + 1), 1, FARROW_PIECE);
}

static void farrow_range(const void *job, int64_t first, int64_t end, int worker)
{
    const ffl_resample_op *op = job;
    const int64_t width = 2 * op->farrow.reach;
    const int64_t piece = farrow_piece(&op->farrow);
    ffl_farrow_point points[FARROW_PIECE];
    real spare[2 * FFL_MAX_FILTER_WIDTH];
    real results[FARROW_PIECE];

    (void)worker;
    /* Rows change fastest, and share the points. */
    for (int64_t item = first; item < end; item++) {
        const int64_t row = item % op->to.rows;
        const int64_t position = op->position + item / op->to.rows * piece;
        const int64_t count = ffl_min(piece, op->position + op->frames - position);
        const int64_t begin = ffl_farrow_locate(&op->farrow, position).start;
        const int64_t last = ffl_farrow_locate(&op->farrow, position + count - 1).start;
        const real *samples = VARIANT(view)(&op->from, row, begin, last - begin + width, spare);

        for (int64_t i = 0; i < count && (row == 0 || item == first); i++)
            points[i] = ffl_farrow_locate(&op->farrow, position + i);
        for (int64_t i = 0; i < count; i++)
            results[i] =
                farrow_sum(samples + (points[i].start - begin),
                           (const real *)op->taps + points[i].segment * width * FFL_FARROW_TERMS,
                           width, (real)points[i].offset);
        store_wanted(op, row, position, results, count);
    }
}

void VARIANT(farrow)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_resample_op *own = &op->resample;
    const int64_t piece = farrow_piece(&own->farrow);

    ffl_cpu_share(workers, own->to.rows * ffl_ceil_div(own->frames, piece),
                  ffl_min(piece, own->frames) * own->farrow.reach / 2, farrow_range, own);
}
