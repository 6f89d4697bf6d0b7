/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * A polyphase bank, applied as a matrix product. A line is one period of one row, and a few lines
 * at a time are multiplied by a group's taps, with the sums in registers.
 */
#include "backends/cpu/kernels/vectors.h"
#include "backends/resampling.h"

/* A line has VECTORS of sums. They are enough to hide their latency, and fit the registers. */
#if LANES >= FFL_PHASE_GROUP
#define VECTORS 1
#define LINES 8
#else
#define VECTORS 2
#define LINES 6
#endif
/* Lines that use a group's taps while those are in the first cache. */
enum {
    BATCH = 4 * LINES
};

/* Lines whose inputs lie in one piece, and whose outputs do too and are all wanted. */
typedef struct whole_lines {
    int count;
    const real *samples[BATCH]; /* from the first group's start */
    real *results[BATCH];
} whole_lines;

/* The others: at an end of the stream, of the operation or of a ring. */
typedef struct cut_lines {
    int count;
    int64_t rows[BATCH];
    int64_t periods[BATCH];
} cut_lines;

/* Each line reads from samples[line] + `from`, and writes a group at results[line] + `to`. */
static void multiply_lines(const real *const samples[LINES], int64_t from, const real *taps,
                           int64_t width, real *const results[LINES], int64_t to)
{
    for (int column = 0; column < FFL_PHASE_GROUP; column += VECTORS * LANES) {
        const vector *own = (const vector *)(taps + column);
        vector sums[LINES * VECTORS] = {0};

        for (int64_t k = from; k < from + width; k++, own += FFL_PHASE_GROUP / LANES) {
#pragma GCC unroll 12
            for (int i = 0; i < LINES * VECTORS; i++)
                sums[i] += own[i % VECTORS] * samples[i / VECTORS][k];
        }
#pragma GCC unroll 12
        for (int i = 0; i < LINES * VECTORS; i++)
            ((vector *)(results[i / VECTORS] + to + column))[i % VECTORS] = sums[i];
    }
}

static const real *taps_of(const ffl_resample_op *op, int64_t group)
{
    return (const real *)op->taps + group * op->polyphase.width * FFL_PHASE_GROUP;
}

static void filter_whole(const ffl_resample_op *op, whole_lines *lines)
{
    const ffl_polyphase *bank = &op->polyphase;
    real spare[LINES][FFL_PHASE_GROUP];
    real *spares[LINES];

    for (int i = 0; i < LINES; i++)
        spares[i] = spare[i];
    /* Doing the last line several times costs no more than leaving registers idle. */
    for (; lines->count % LINES != 0; lines->count++) {
        lines->samples[lines->count] = lines->samples[lines->count - 1];
        lines->results[lines->count] = lines->results[lines->count - 1];
    }
    for (int64_t group = 0; group < ffl_polyphase_groups(bank) && lines->count > 0; group++) {
        const int64_t from = ffl_polyphase_start(bank, group) - ffl_polyphase_start(bank, 0);
        const int64_t to = group * FFL_PHASE_GROUP;
        const bool is_full = to + FFL_PHASE_GROUP <= bank->period;

        for (int first = 0; first < lines->count; first += LINES) {
            multiply_lines(lines->samples + first, from, taps_of(op, group), bank->width,
                           is_full ? lines->results + first : spares, is_full ? to : 0);
            for (int i = 0; i < LINES && !is_full; i++)
                memcpy(lines->results[first + i] + to, spare[i],
                       (size_t)(bank->period - to) * sizeof(real));
        }
    }
    lines->count = 0;
}

/* The outputs of a group of a period that the operation asks for. There may be none. */
typedef struct wanted {
    int64_t skipped;
    int64_t position;
    int64_t count;
} wanted;

static wanted wanted_of(const ffl_resample_op *op, int64_t period, int64_t group)
{
    const int64_t first = period * op->polyphase.period + group * FFL_PHASE_GROUP;
    const int64_t begin = ffl_max(first, op->position);
    const int64_t end = ffl_min(ffl_min(first + FFL_PHASE_GROUP, op->position + op->frames),
                                (period + 1) * op->polyphase.period);

    return (wanted){begin - first, begin, end - begin};
}

/* One group of the `count` lines that `chosen` lists. */
static void filter_cut_group(const ffl_resample_op *op, const cut_lines *lines, const int *chosen,
                             int count, int64_t group)
{
    const ffl_polyphase *bank = &op->polyphase;
    const int64_t start = ffl_polyphase_start(bank, group);
    real spare_samples[LINES][FFL_MAX_FILTER_WIDTH];
    real spare_results[LINES][FFL_PHASE_GROUP];
    const real *samples[LINES];
    real *results[LINES];

    for (int i = 0; i < LINES; i++) {
        samples[i] = i > 0 && i >= count
                         ? samples[0]
                         : VARIANT(view)(&op->from, lines->rows[chosen[i]],
                                         lines->periods[chosen[i]] * bank->advance + start,
                                         bank->width, spare_samples[i]);
        results[i] = spare_results[i];
    }
    multiply_lines(samples, 0, taps_of(op, group), bank->width, results, 0);
    for (int i = 0; i < count; i++) {
        const wanted part = wanted_of(op, lines->periods[chosen[i]], group);

        ring_store(&op->to, lines->rows[chosen[i]], part.position, results[i] + part.skipped,
                   part.count);
    }
}

static void filter_cut(const ffl_resample_op *op, cut_lines *lines)
{
    for (int64_t group = 0; group < ffl_polyphase_groups(&op->polyphase); group++) {
        int chosen[BATCH];
        int count = 0;

        for (int i = 0; i < lines->count; i++) {
            if (wanted_of(op, lines->periods[i], group).count > 0)
                chosen[count++] = i;
        }
        for (int i = 0; i < count; i += LINES)
            filter_cut_group(op, lines, chosen + i, (int)ffl_min(LINES, count - i), group);
    }
    lines->count = 0;
}

/* Takes lines of a row from `period` on, and returns how many: from 1 to `most`. */
static int64_t take_lines(const ffl_resample_op *op, int64_t row, int64_t period, int64_t most,
                          whole_lines *whole, cut_lines *cut)
{
    const ffl_polyphase *bank = &op->polyphase;
    const int64_t start = ffl_polyphase_start(bank, 0);
    const int64_t length =
        ffl_polyphase_start(bank, ffl_polyphase_groups(bank) - 1) + bank->width - start;
    const int64_t input = period * bank->advance + start;
    const int64_t output = period * bank->period;
    const ring_run from = ring_run_at(&op->from.ring, row, input, op->from.end - input);
    const ring_run to = ring_run_at(&op->to, row, output, op->position + op->frames - output);
    const bool has_begun = input >= op->from.begin && output >= op->position;
    int64_t taken = 0;

    for (; has_begun && taken < most && taken * bank->advance + length <= from.count &&
           (taken + 1) * bank->period <= to.count;
         taken++) {
        whole->samples[whole->count] = from.samples + taken * bank->advance;
        whole->results[whole->count] = to.samples + taken * bank->period;
        if (++whole->count == BATCH)
            filter_whole(op, whole);
    }
    if (taken > 0)
        return taken;
    cut->rows[cut->count] = row;
    cut->periods[cut->count] = period;
    if (++cut->count == BATCH)
        filter_cut(op, cut);
    return 1;
}

static void polyphase_range(const void *job, int64_t first_batch, int64_t end_batch, int worker)
{
    const ffl_resample_op *op = job;
    const int64_t periods = ffl_polyphase_periods(op);
    const int64_t first_period = ffl_floor_div(op->position, op->polyphase.period);
    const int64_t end = ffl_min(end_batch * BATCH, op->to.rows * periods);
    whole_lines whole = {0};
    cut_lines cut = {0};

    (void)worker;
    for (int64_t line = first_batch * BATCH; line < end;)
        line += take_lines(op, line / periods, first_period + line % periods,
                           ffl_min(end - line, periods - line % periods), &whole, &cut);
    filter_whole(op, &whole);
    filter_cut(op, &cut);
}

void VARIANT(polyphase)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_resample_op *own = &op->resample;
    const int64_t products = ffl_min(own->polyphase.period, own->frames) * own->polyphase.width;

    /* A value of other kernels takes about as long as 128 products. */
    ffl_cpu_share(workers, ffl_ceil_div(own->to.rows * ffl_polyphase_periods(own), BATCH),
                  products * BATCH / 128, polyphase_range, own);
}
