/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shifting in frequency, alone or on the way into a decimator, and the magnitude of IQ. */
#include <math.h>

#include "backends/cpu/kernels/kernels.h"
#include "backends/resampling.h"

/* A phasor is that of the last multiple of PIECE, times one from a table. */
#define PIECE_ROOT 32
#define PIECE (PIECE_ROOT * PIECE_ROOT)

/* The periods that a tuner shifts at a time, which on two rows fill the polyphase's registers. */
#define TILE_PERIODS 12
#define MOST_ADVANCE (FFL_MAX_DECIMATION * FFL_MAX_TUNE_PERIOD)
#define TILE_INPUTS ((TILE_PERIODS + 1) * MOST_ADVANCE + 3 * FFL_MAX_FILTER_WIDTH / 2)
#define TILE_OUTPUTS (TILE_PERIODS * FFL_MAX_TUNE_PERIOD + FFL_MAX_FILTER_WIDTH)

typedef struct mixer {
    const ffl_op *op;
    const ffl_ring_source *from;
    const ffl_oscillator *oscillator;
    bool takes_iq;
    real cosines[PIECE];
    real sines[PIECE];
} mixer;

/*
 * a * b + c * d. Left to itself, a compiler may fuse one product in a loop's vectors and the other
 * in its remainder, and the bits would then depend on where the input is cut.
 */
#if defined(__FMA__) || defined(__ARM_FEATURE_FMA)
#define SUM_OF_PRODUCTS(a, b, c, d) _Generic(a, float : fmaf, double : fma)(a, b, (c) * (d))
#else
#define SUM_OF_PRODUCTS(a, b, c, d) ((a) * (b) + (c) * (d))
#endif

static double angle_of(uint64_t phase)
{
    return (double)(int64_t)phase * (2 * M_PI * 0x1p-64);
}

static void fill_table(mixer *self)
{
    const ffl_oscillator from_zero = {0, {self->oscillator->step[0], self->oscillator->step[1]}};
    double cosines[PIECE_ROOT];
    double sines[PIECE_ROOT];

    for (int64_t i = 0; i < PIECE_ROOT; i++) {
        cosines[i] = cos(angle_of(ffl_oscillator_phase(&from_zero, i)));
        sines[i] = sin(angle_of(ffl_oscillator_phase(&from_zero, i)));
    }
    for (int64_t first = 0; first < PIECE; first += PIECE_ROOT) {
        const double angle = angle_of(ffl_oscillator_phase(&from_zero, first));
        const double cosine = cos(angle);
        const double sine = sin(angle);

        for (int64_t i = 0; i < PIECE_ROOT; i++) {
            self->cosines[first + i] = (real)(cosine * cosines[i] - sine * sines[i]);
            self->sines[first + i] = (real)(sine * cosines[i] + cosine * sines[i]);
        }
    }
}

/* The samples lie within one piece. */
static void mix_piece(const mixer *self, int64_t channel, int64_t position, int64_t count,
                      real *restrict to_i, real *restrict to_q)
{
    static const real zeros[PIECE];
    const int64_t offset = ffl_modulo(position, PIECE);
    const double angle = angle_of(ffl_oscillator_phase(self->oscillator, position - offset));
    const real cosine = (real)cos(angle);
    const real sine = (real)sin(angle);
    const real *cosines = self->cosines + offset;
    const real *sines = self->sines + offset;
    real spare[2][PIECE];
    const real *i = VARIANT(view)(self->from, channel << self->takes_iq, position, count, spare[0]);
    const real *q = self->takes_iq
                        ? VARIANT(view)(self->from, 2 * channel + 1, position, count, spare[1])
                        : zeros;

#pragma omp simd
    for (int64_t n = 0; n < count; n++) {
        const real x = SUM_OF_PRODUCTS(cosine, cosines[n], -sine, sines[n]);
        const real y = SUM_OF_PRODUCTS(sine, cosines[n], cosine, sines[n]);

        to_i[n] = SUM_OF_PRODUCTS(i[n], x, -q[n], y);
        to_q[n] = SUM_OF_PRODUCTS(i[n], y, q[n], x);
    }
}

static int64_t left_in_piece(int64_t position, int64_t end)
{
    return ffl_min(end - position, PIECE - ffl_modulo(position, PIECE));
}

static int64_t count_pieces(int64_t position, int64_t frames)
{
    return ffl_ceil_div(position % PIECE + frames, PIECE);
}

static void shift_range(const void *job, int64_t first, int64_t end, int worker)
{
    const mixer *self = job;
    const ffl_shift_op *op = &self->op->shift;
    const int64_t pieces = count_pieces(op->position, op->frames);

    (void)worker;
    for (int64_t item = first; item < end; item++) {
        const int64_t channel = item / pieces;
        const int64_t start = (op->position / PIECE + item % pieces) * PIECE;
        const int64_t last = ffl_min(start + PIECE, op->position + op->frames);

        for (int64_t position = ffl_max(start, op->position); position < last;) {
            const ring_run to = ring_run_at(&op->to, 2 * channel, position, last - position);

            mix_piece(self, channel, position, to.count, to.samples, to.samples + op->to.capacity);
            position += to.count;
        }
    }
}

void VARIANT(shift)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_shift_op *own = &op->shift;
    mixer job = {op, &own->from, &own->oscillator, own->from.ring.rows == own->to.rows};

    fill_table(&job);
    ffl_cpu_share(workers, own->to.rows / 2 * count_pieces(own->position, own->frames),
                  ffl_min(own->frames, PIECE), shift_range, &job);
}

/* Shifts the inputs of some whole periods into the cache, and filters them there as a stream of its
 * own. */
static void tune_tile(const mixer *self, int64_t channel, int64_t first_period, int64_t periods)
{
    const ffl_resample_op *op = &self->op->resample;
    const ffl_polyphase *bank = &op->polyphase;
    const int64_t lead = ffl_ceil_div(bank->reach, bank->advance);
    const int64_t origin = (first_period - lead) * bank->advance;
    const int64_t begin = lead * bank->advance + ffl_polyphase_start(bank, 0);
    const int64_t end = (lead + periods - 1) * bank->advance +
                        ffl_polyphase_start(bank, ffl_polyphase_groups(bank) - 1) + bank->width;
    real inputs[2][TILE_INPUTS];
    real outputs[2][TILE_OUTPUTS];
    const ffl_op filter = {FFL_OP_POLYPHASE, self->op->precision,
                           .resample = {{{inputs, 2, TILE_INPUTS}, begin, end},
                                        {outputs, 2, TILE_OUTPUTS},
                                        lead * bank->period,
                                        periods * bank->period,
                                        op->taps,
                                        *bank}};

    for (int64_t at = begin, count = 0; at < end; at += count) {
        count = left_in_piece(origin + at, origin + end);
        mix_piece(self, channel, origin + at, count, inputs[0] + at, inputs[1] + at);
    }
    VARIANT(polyphase)(&filter, NULL);

    const int64_t position = ffl_max(op->position, first_period * bank->period);
    const int64_t last =
        ffl_min(op->position + op->frames, (first_period + periods) * bank->period);
    for (int part = 0; part < 2; part++)
        ring_store(&op->to, 2 * channel + part, position,
                   outputs[part] + (position - (first_period - lead) * bank->period),
                   last - position);
}

static void tune_range(const void *job, int64_t first, int64_t end, int worker)
{
    const mixer *self = job;
    const ffl_resample_op *op = &self->op->resample;
    const int64_t periods = ffl_polyphase_periods(op);
    const int64_t tiles = ffl_ceil_div(periods, TILE_PERIODS);

    (void)worker;
    for (int64_t item = first; item < end; item++) {
        const int64_t done = item % tiles * TILE_PERIODS;

        tune_tile(self, item / tiles, ffl_floor_div(op->position, op->polyphase.period) + done,
                  ffl_min(TILE_PERIODS, periods - done));
    }
}

void VARIANT(tune)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_resample_op *own = &op->resample;
    mixer job = {op, &own->from, &own->oscillator, own->from.ring.rows == own->to.rows};

    fill_table(&job);
    ffl_cpu_share(workers,
                  own->to.rows / 2 * ffl_ceil_div(ffl_polyphase_periods(own), TILE_PERIODS),
                  own->polyphase.advance * 2 * TILE_PERIODS, tune_range, &job);
}

static void magnitude_range(const void *job, int64_t first, int64_t end, int worker)
{
    const ffl_magnitude_op *op = job;
    const ffl_ring_source from = {op->from, 0, INT64_MAX};
    const int64_t pieces = ffl_ceil_div(op->frames, PIECE);
    real spare[2][PIECE];
    real sizes[PIECE];

    (void)worker;
    for (int64_t item = first; item < end; item++) {
        const int64_t position = op->position + item % pieces * PIECE;
        const int64_t count = ffl_min(PIECE, op->position + op->frames - position);
        const real *i = VARIANT(view)(&from, item / pieces * 2, position, count, spare[0]);
        const real *q = VARIANT(view)(&from, item / pieces * 2 + 1, position, count, spare[1]);

        /* Squares of floats neither overflow nor vanish in a double. */
        for (int64_t n = 0; n < count; n++)
            sizes[n] = (real)sqrt(SUM_OF_PRODUCTS((double)i[n], i[n], (double)q[n], q[n]));
        ring_store(&op->to, item / pieces, position, sizes, count);
    }
}

void VARIANT(magnitude)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_magnitude_op *own = &op->magnitude;

    ffl_cpu_share(workers, own->to.rows * ffl_ceil_div(own->frames, PIECE),
                  ffl_min(own->frames, PIECE), magnitude_range, own);
}
