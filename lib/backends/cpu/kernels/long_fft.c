/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The four-step FFT. An odd number of real samples cannot be halved, so neighbouring groups of
 * their columns go in as the two parts of one. Its inverse does the same with groups of rows.
 */
#include "backends/cpu/kernels/long_fft.h"

#include "backends/cpu/cpu.h"
#include "backends/cpu/kernels/lane_fft.h"
#include "backends/cpu/kernels/untangle.h"

typedef struct long_fft {
    sorted_fft base;
    lane_fft down;   /* the columns */
    lane_fft across; /* the rows */
    terms *twiddles; /* between the two, for each group of columns */
    parts untanglers;
} long_fft;

typedef struct workspace {
    parts frame;
    terms *work;    /* a group of columns */
    terms *results; /* likewise, or of rows */
    terms *groups;  /* of rows */
    int64_t group_pitch;
    prefetcher *ahead;
} workspace;

/* The rows that give all bins of real samples, in whole vectors; or 0 if there are too few. */
static int64_t real_rows(int64_t rows)
{
    const int64_t needed = ffl_round_up(rows / 2 + 1, LANES);

    return needed <= rows ? needed : 0;
}

static bool pairs_columns(const sorted_fft *fft, int64_t rows)
{
    return !fft->iq && !fft->is_halved && real_rows(rows);
}

static int64_t frame_pitch(const long_fft *self)
{
    return row_pitch(self->base.points + 2 * LANES);
}

static int64_t padded_length(const lane_fft *fft)
{
    return ffl_round_up(fft->length, LANES);
}

/* Odd, so that the groups do not all fall into the same cache sets. */
static int64_t group_pitch(const long_fft *self)
{
    return padded_length(&self->across) + 1;
}

static int64_t results_length(const long_fft *self)
{
    return ffl_max(padded_length(&self->down), self->across.length);
}

static int64_t scratch_bytes(const long_fft *self)
{
    const int64_t rows = padded_length(&self->down);

    return 2 * frame_pitch(self) * (int64_t)sizeof(real) +
           (rows + results_length(self) + rows / LANES * group_pitch(self)) *
               (int64_t)sizeof(terms);
}

static workspace workspace_of(const long_fft *self, const frame_batch *batch)
{
    const int64_t rows = padded_length(&self->down);
    real *first = batch->scratch;
    terms *work = (terms *)(first + 2 * frame_pitch(self));

    return (workspace){{first, first + frame_pitch(self)},
                       work,
                       work + rows,
                       work + rows + results_length(self),
                       group_pitch(self),
                       batch->ahead};
}

/* One part of LANES terms. */
FFL_INLINE void transpose_part(const vector *from, vector *to)
{
    vector rows[LANES];

    UNROLLED
    for (int i = 0; i < LANES; i++)
        rows[i] = from[2 * i];
    transpose_lanes(rows);
    UNROLLED
    for (int i = 0; i < LANES; i++)
        to[2 * i] = rows[i];
}

/* Gives the first `rows` of a group of columns to the groups of rows. */
static void columns_to_rows(const workspace *space, const terms *from, int64_t column, int64_t rows)
{
    const int64_t pitch = space->group_pitch;
    terms *to = space->groups + column;

    for (const terms *end = from + rows; from < end; from += LANES, to += pitch) {
        transpose_part(&from->re, &to->re);
        transpose_part(&from->im, &to->im);
    }
}

static void transform_columns(const long_fft *self, const workspace *space, parts frame,
                              int64_t count)
{
    const int64_t rows = self->down.length;
    const series results = series_of(space->results);

    for (int64_t column = 0; column < count; column += LANES) {
        lane_fft_run(&self->down, &(series){parts_from(frame, column), self->across.length},
                     space->work, &results, self->twiddles + column / LANES * rows, space->ahead);
        columns_to_rows(space, space->results, column, rows);
    }
}

static void transform(const long_fft *self, const workspace *space, parts frame)
{
    const int64_t rows = self->down.length;

    transform_columns(self, space, frame, self->across.length);
    /* Backward, since the last group's idle lanes fall on the first group's bins. */
    for (int64_t group = (rows - 1) / LANES; group >= 0; group--) {
        terms *own = space->groups + group * space->group_pitch;
        const series from = series_of(own);

        lane_fft_run(&self->across, &from, own, &(series){parts_from(frame, group * LANES), rows},
                     NULL, space->ahead);
    }
}

FFL_INLINE terms mirrored(terms value)
{
    return conjugate((terms){reversed(value.re), reversed(value.im)});
}

/* Takes the group of columns that was the real or the imaginary part out of their joint results. */
FFL_INLINE void untangle_columns(const long_fft *self, const workspace *space, int64_t column,
                                 bool is_imaginary)
{
    const int64_t rows = self->down.length;
    const int64_t wanted = real_rows(rows);
    const terms *twiddles = self->twiddles + column / LANES * rows;
    const terms *joint = space->results;
    terms *own = space->work;

    for (int64_t row = 0; row < wanted; row++) {
        const terms low = joint[row];
        const terms high = joint[row > 0 ? rows - row : 0];
        const terms twice = is_imaginary ? (terms){low.im + high.im, high.re - low.re}
                                         : (terms){low.re + high.re, low.im - high.im};

        own[row] = times(scaled(twice, (real)0.5), twiddles[row]);
    }
    columns_to_rows(space, own, column, wanted);
}

/* Gives only the first half of the bins. Those of the rows that it leaves out are mirror images. */
static void transform_real(const long_fft *self, const workspace *space)
{
    const int64_t rows = self->down.length;
    const int64_t columns = self->across.length;
    const parts frame = space->frame;
    const series results = series_of(space->results);

    /* Idle lanes share a transform with others, so what they read must be as small. */
    memset(frame.re + self->base.points, 0, 2 * sizeof(vector));
    for (int64_t column = 0; column < columns; column += 2 * LANES) {
        lane_fft_run(&self->down,
                     &(series){{frame.re + column, frame.re + column + LANES}, columns},
                     space->work, &results, NULL, space->ahead);
        untangle_columns(self, space, column, false);
        if (column + LANES < columns)
            untangle_columns(self, space, column + LANES, true);
    }
    for (int64_t row = 0; row < real_rows(rows); row += LANES) {
        terms *own = space->groups + row / LANES * space->group_pitch;
        const series from = series_of(own);
        const terms *bins = space->results;

        lane_fft_run(&self->across, &from, own, &results, NULL, space->ahead);
        for (int64_t column = 0; column <= columns / 2; column++)
            store(frame, column * rows + row, bins[column]);
        for (int64_t column = columns / 2 + 1; column < columns; column++)
            store(frame, (columns - column) * rows - row - (LANES - 1), mirrored(bins[column]));
    }
}

/*
 * From the first half of two groups of swapped rows, whose other half mirrors it, to one whose
 * transform has the samples of `own` as its imaginary parts, and any of `next` as its real parts.
 */
static void tangle_rows(terms *own, const terms *next, int64_t columns)
{
    for (int64_t column = 0; column <= columns / 2; column++) {
        const terms first = own[column];
        const terms second = next ? next[column] : (terms){0};

        own[column] = (terms){first.re + second.im, first.im - second.re};
        if (column > 0)
            own[columns - column] = (terms){second.im - first.re, first.im + second.re};
    }
}

/* From all the bins of an odd number of real samples, of which it needs half the columns. */
static void invert_real(const long_fft *self, const workspace *space)
{
    const int64_t rows = self->down.length;
    const int64_t columns = self->across.length;
    const series results = series_of(space->results);

    /* Idle lanes share a transform with others. */
    memset(space->results + rows, 0, (size_t)(padded_length(&self->down) - rows) * sizeof(terms));
    transform_columns(self, space, swapped((series){space->frame}).first, columns / 2 + 1);
    /* Backward, as in transform(). */
    for (int64_t row = ffl_round_up(rows, 2 * LANES) - 2 * LANES; row >= 0; row -= 2 * LANES) {
        terms *own = space->groups + row / LANES * space->group_pitch;
        const series from = series_of(own);
        const bool has_next = row + LANES < rows;

        tangle_rows(own, has_next ? own + space->group_pitch : NULL, columns);
        lane_fft_run(&self->across, &from, own, &results, NULL, space->ahead);
        for (int64_t column = 0; column < columns; column++) {
            vector *samples = (vector *)(space->frame.re + column * rows + row);

            samples[0] = space->results[column].im;
            if (has_next)
                samples[1] = space->results[column].re;
        }
    }
}

FFL_INLINE vector product_at(const real *a, const real *b, int64_t at)
{
    return *(const vector *)(a + at) * *(const vector *)(b + at);
}

static void take_samples(const sorted_fft *fft, parts samples, const real *window, parts to)
{
    if (fft->is_halved) {
        FOR_EACH_VECTOR (at, fft->points) {
            const vector pairs[2] = {product_at(samples.re, window, 2 * at),
                                     product_at(samples.re, window, 2 * at + LANES)};
            store(to, at, load_pairs((const real *)pairs, 0));
        }
    } else if (fft->iq) {
        FOR_EACH_VECTOR (at, fft->points)
            store(to, at,
                  (terms){product_at(samples.re, window, at), product_at(samples.im, window, at)});
    } else {
        FOR_EACH_VECTOR (at, fft->points)
            store(to, at, (terms){product_at(samples.re, window, at)});
    }
}

static void give_bins(const long_fft *self, parts from, real *bins)
{
    const parts untanglers = self->untanglers;
    const int64_t points = self->base.points;

    if (!self->base.is_halved) {
        FOR_EACH_VECTOR (at, ffl_bin_count(points, self->base.iq))
            store_pairs(bins, at, load(from, at));
        /* Rounding must not give the mean of real samples a phase. */
        if (!self->base.iq)
            bins[1] = 0;
        return;
    }
    from.re[points] = from.re[0];
    from.im[points] = from.im[0];
    FOR_EACH_VECTOR (at, points / 2 + 1) {
        const int64_t opposite = points - at - (LANES - 1);
        terms low = load(from, at);
        terms high = mirrored(load(from, opposite));

        untangle(&low, &high, load(untanglers, at));
        store_pairs(bins, at, low);
        store_pairs(bins, opposite, mirrored(high));
    }
    bins[2 * points + 1] = 0;
}

static void forward(const sorted_fft *fft, const frame_batch *batch)
{
    const long_fft *self = (const long_fft *)fft;
    const workspace space = workspace_of(self, batch);

    take_samples(fft, batch->samples[0], batch->window, space.frame);
    if (pairs_columns(fft, self->down.length))
        transform_real(self, &space);
    else
        transform(self, &space, space.frame);
    give_bins(self, space.frame, batch->bins[0]);
}

static void take_bins(const long_fft *self, const real *bins, parts to)
{
    const parts untanglers = self->untanglers;
    const int64_t points = self->base.points;
    const bool is_halved = self->base.is_halved;

    if (self->base.iq) {
        FOR_EACH_VECTOR (at, points)
            store(to, at, load_pairs(bins, at));
        return;
    }
    FOR_EACH_VECTOR (at, points / 2 + 1) {
        const int64_t opposite = points - at - (LANES - 1);
        terms low = load_pairs(bins, at);
        terms high = low;

        if (is_halved) {
            high = mirrored(load_pairs(bins, opposite));
            tangle(&low, &high, load(untanglers, at));
        }
        store(to, at, low);
        store(to, opposite, mirrored(high));
    }
    to.re[0] = is_halved ? bins[0] + bins[2 * points] : bins[0];
    to.im[0] = is_halved ? bins[0] - bins[2 * points] : 0;
}

/* A vector that overlaps the one before it must leave the first `done` lanes as they are. */
FFL_INLINE void add_windowed(real *sums, const real *window, int64_t at, vector value, int done)
{
    const vector weights = *(const vector *)(window + at);

    *(vector *)(sums + at) +=
        (done > 0 ? keep_lanes_from(value, ffl_min(done, LANES)) : value) * weights;
}

static void add_samples(const sorted_fft *fft, parts from, const real *window, parts sums)
{
    const bool is_halved = fft->is_halved;
    const bool iq = fft->iq;
    int64_t end = 0;

    FOR_EACH_VECTOR (at, fft->points) {
        const terms value = load(from, at);
        const int done = (int)(end - at);

        if (is_halved) {
            vector pairs[2];

            store_pairs((real *)pairs, 0, value);
            add_windowed(sums.re, window, 2 * at, pairs[0], 2 * done);
            add_windowed(sums.re, window, 2 * at + LANES, pairs[1], 2 * done - LANES);
        } else {
            add_windowed(sums.re, window, at, value.re, done);
            if (iq)
                add_windowed(sums.im, window, at, value.im, done);
        }
        end = at + LANES;
    }
}

static void inverse(const sorted_fft *fft, const frame_batch *batch)
{
    const long_fft *self = (const long_fft *)fft;
    const workspace space = workspace_of(self, batch);

    take_bins(self, batch->bins[0], space.frame);
    if (fft->iq || fft->is_halved)
        transform(self, &space, swapped((series){space.frame}).first);
    else
        invert_real(self, &space);
    add_samples(fft, space.frame, batch->window, batch->samples[0]);
}

double long_fft_cost(const sorted_fft *shape, int64_t rows)
{
    const int64_t columns = shape->points / rows;
    const bool pairs = pairs_columns(shape, rows);
    const int64_t down =
        pairs ? ffl_round_up(columns, 2 * LANES) / 2 : ffl_round_up(columns, LANES);
    const int64_t across = pairs ? real_rows(rows) : ffl_round_up(rows, LANES);

    /* Vectors that straddle cache lines cost a little, in each row. */
    return (double)down * lane_fft_cost(rows, 4 + (columns % LANES != 0) + 2 * pairs) +
           (double)across * lane_fft_cost(columns, 4 + (rows % LANES != 0));
}

static void fill_twiddles(long_fft *self)
{
    const int64_t rows = self->down.length;

    for (int64_t column = 0; column < padded_length(&self->across); column++) {
        for (int64_t row = 0; row < rows; row++) {
            terms *twiddle = &self->twiddles[column / LANES * rows + row];
            const double angle = -2 * M_PI * (double)(row * column) / (double)self->base.points;

            twiddle->re[column % LANES] = (real)cos(angle);
            twiddle->im[column % LANES] = (real)sin(angle);
        }
    }
}

sorted_fft *long_fft_new(const sorted_fft *shape, int64_t rows, int64_t *bytes)
{
    const int64_t columns = shape->points / rows;
    const int64_t down = ffl_round_up(sizeof(long_fft), CACHE_LINE);
    const int64_t across = down + lane_fft_table_bytes(rows);
    const int64_t twiddles = across + lane_fft_table_bytes(columns);
    const int64_t untanglers =
        twiddles + rows * ffl_ceil_div(columns, LANES) * (int64_t)sizeof(terms);

    *bytes = untanglers + (shape->is_halved ? untangler_bytes(shape->points) : 0);

    long_fft *self = ffl_cpu_allocate(*bytes);
    if (!self)
        return NULL;
    *self = (long_fft){*shape, .twiddles = (terms *)((char *)self + twiddles)};
    lane_fft_init(&self->down, rows, (char *)self + down);
    lane_fft_init(&self->across, columns, (char *)self + across);
    fill_twiddles(self);
    if (shape->is_halved)
        self->untanglers = fill_untanglers(shape->points, (char *)self + untanglers);
    self->base.slots = 1;
    self->base.scratch_bytes = scratch_bytes(self);
    self->base.forward = forward;
    self->base.inverse = inverse;
    return &self->base;
}
