/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Short transforms take a lane each. A long one is a matrix, whose columns and then rows take a
 * lane each: the four-step FFT. Real samples go in as half as many complex ones: neighbours
 * if their number is even, and else neighbouring groups of columns.
 */
#include "backends/cpu/kernels/sorted_fft.h"

#include <math.h>

#include "backends/cpu/cpu.h"
#include "backends/cpu/kernels/lane_fft.h"

/* So that every loop over a frame or over half of its bins has a whole vector. */
#define LEAST_SIZE 64
#define MOST_SIZE (1 << 18)
#define FIRST_CACHE (32 * FFL_KIB)

struct sorted_fft {
    int64_t size;
    bool iq;
    bool is_halved;
    int64_t points;
    int64_t pitch;    /* from one part of a slot to the next */
    lane_fft down;    /* the columns; its length is 1 where a lane has a whole frame */
    lane_fft across;  /* the rows */
    terms *twiddles;  /* between the two, for each group of columns */
    parts untanglers; /* -i/2 times the roots of the first quarter of a real transform */
};

bool sorted_fft_has_size(int64_t size)
{
    if (size < LEAST_SIZE || size > MOST_SIZE)
        return false;
    for (int factor = 2; factor <= 7; factor++) {
        while (size % factor == 0)
            size /= factor;
    }
    return size == 1;
}

/* In passes over a term, with `moves` for taking it to its lane and back. */
static double lane_cost(int64_t length, double moves)
{
    const double excess = (double)length * sizeof(terms) / (double)FIRST_CACHE;

    return (double)length * (log2((double)length) + moves + 3 * fmax(0, log2(excess)));
}

/* The rows that give all bins of real samples, in whole vectors; or 0 if there are too few. */
static int64_t real_rows(int64_t rows)
{
    const int64_t needed = ffl_round_up(rows / 2 + 1, LANES);

    return needed <= rows ? needed : 0;
}

static int64_t choose_rows(int64_t points, bool is_real)
{
    double least = lane_cost(points, points * (int64_t)sizeof(terms) > FIRST_CACHE / 2 ? 11 : 8);
    int64_t best = 1;

    for (int64_t rows = 2; rows < points; rows++) {
        if (points % rows != 0)
            continue;

        const int64_t columns = points / rows;
        const bool pairs = is_real && real_rows(rows);
        const int64_t down =
            pairs ? ffl_round_up(columns, 2 * LANES) / 2 : ffl_round_up(columns, LANES);
        const int64_t across = pairs ? real_rows(rows) : ffl_round_up(rows, LANES);
        /* Vectors that straddle cache lines cost a little, in each row. */
        const double cost = (double)down * lane_cost(rows, 4 + (columns % LANES != 0) + 2 * pairs) +
                            (double)across * lane_cost(columns, 4 + (rows % LANES != 0));
        if (cost < least) {
            least = cost;
            best = rows;
        }
    }
    return best;
}

static int64_t groups_of(const lane_fft *fft)
{
    return ffl_ceil_div(fft->length, LANES);
}

static void fill_tables(sorted_fft *fft)
{
    const int64_t rows = fft->down.length;

    for (int64_t column = 0; rows > 1 && column < groups_of(&fft->across) * LANES; column++) {
        for (int64_t row = 0; row < rows; row++) {
            terms *twiddle = &fft->twiddles[column / LANES * rows + fft->down.places[row]];
            const double angle = -2 * M_PI * (double)(row * column) / (double)fft->points;

            twiddle->re[column % LANES] = (real)cos(angle);
            twiddle->im[column % LANES] = (real)sin(angle);
        }
    }
    for (int64_t bin = 0; fft->is_halved && bin <= fft->points / 2; bin++) {
        const double angle = -M_PI * (double)bin / (double)fft->points;

        fft->untanglers.re[bin] = (real)(sin(angle) / 2);
        fft->untanglers.im[bin] = (real)(-cos(angle) / 2);
    }
}

static parts take_parts(real **memory, int64_t count)
{
    *memory += 2 * count;
    return (parts){*memory - 2 * count, *memory - count};
}

sorted_fft *sorted_fft_new(int64_t size, bool iq, int64_t *bytes)
{
    const bool is_halved = !iq && size % 2 == 0;
    const int64_t points = is_halved ? size / 2 : size;
    const int64_t rows = choose_rows(points, !iq && !is_halved);
    const int64_t columns = points / rows;
    const int64_t head = ffl_round_up(sizeof(sorted_fft), sizeof(terms));
    const int64_t twiddles = rows > 1 ? rows * ffl_round_up(columns, LANES) : 0;
    const int64_t untanglers = is_halved ? ffl_round_up(points / 2 + 1, LANES) : 0;

    *bytes = head + 2 * (twiddles + untanglers + rows + columns) * (int64_t)sizeof(real) +
             (rows + columns) * (int64_t)sizeof(int32_t);

    sorted_fft *fft = ffl_cpu_allocate(*bytes);
    if (!fft)
        return NULL;

    real *tables = (real *)((char *)fft + head);
    *fft = (sorted_fft){size, iq, is_halved, points, row_pitch(points + 2 * LANES)};
    fft->twiddles = (terms *)take_parts(&tables, twiddles).re;
    fft->untanglers = take_parts(&tables, untanglers);

    const parts roots = take_parts(&tables, rows + columns);
    lane_fft_init(&fft->down, rows, roots, (int32_t *)tables);
    lane_fft_init(&fft->across, columns, parts_from(roots, rows), (int32_t *)tables + rows);
    fill_tables(fft);
    return fft;
}

int64_t sorted_fft_slots(const sorted_fft *fft)
{
    return fft->down.length > 1 ? 1 : LANES;
}

/* Scratch holds the slots, and then two groups of columns and all the groups of rows. */

static parts slot_at(const sorted_fft *fft, void *scratch, int64_t slot)
{
    real *first = (real *)scratch + 2 * slot * fft->pitch;

    return (parts){first, first + fft->pitch};
}

static terms *lanes_in(const sorted_fft *fft, void *scratch)
{
    return (terms *)slot_at(fft, scratch, sorted_fft_slots(fft)).re;
}

/* Odd, so that the groups do not all fall into the same cache sets. */
static int64_t group_pitch(const sorted_fft *fft)
{
    return groups_of(&fft->across) * LANES + 1;
}

int64_t sorted_fft_scratch_bytes(const sorted_fft *fft)
{
    return 2 * sorted_fft_slots(fft) * fft->pitch * (int64_t)sizeof(real) +
           (2 * fft->down.length + groups_of(&fft->down) * group_pitch(fft)) *
               (int64_t)sizeof(terms);
}

/* Transposes a part of the results for the bins from `first` on. Past the last, that one repeats.
 */
FFL_INLINE void transpose_results(const lane_fft *fft, int64_t first, const vector *results,
                                  real *to, int64_t stride)
{
    vector rows[LANES];

    UNROLLED
    for (int i = 0; i < LANES; i++)
        rows[i] = results[2 * fft->places[ffl_min(first + i, fft->length - 1)]];
    transpose_lanes(rows);
    UNROLLED
    for (int i = 0; i < LANES; i++)
        *(vector *)(to + i * stride) = rows[i];
}

FFL_INLINE void transpose_slots(const real *from, int64_t stride, vector *to)
{
    vector rows[LANES];

    UNROLLED
    for (int i = 0; i < LANES; i++)
        rows[i] = *(const vector *)(from + i * stride);
    transpose_lanes(rows);
    UNROLLED
    for (int i = 0; i < LANES; i++)
        to[2 * i] = rows[i];
}

static void transform_in_lanes(const lane_fft *fft, terms *lanes, prefetcher *ahead)
{
    lane_fft_run(fft, (parts){(real *)&lanes->re, (real *)&lanes->im}, 2 * LANES, lanes, NULL,
                 ahead);
}

static void transform_short(const sorted_fft *fft, parts slots, terms *lanes, prefetcher *ahead)
{
    const int64_t stride = 2 * fft->pitch;

    for (int64_t at = 0; at < fft->points; at += LANES) {
        transpose_slots(slots.re + at, stride, &lanes[at].re);
        transpose_slots(slots.im + at, stride, &lanes[at].im);
    }
    transform_in_lanes(&fft->across, lanes, ahead);
    for (int64_t at = 0; at < fft->points; at += LANES) {
        transpose_results(&fft->across, at, &lanes->re, slots.re + at, stride);
        transpose_results(&fft->across, at, &lanes->im, slots.im + at, stride);
    }
}

static terms *row_groups(const sorted_fft *fft, terms *lanes)
{
    return lanes + 2 * fft->down.length;
}

/* Gives the first `rows` of a group of columns to the groups of rows. */
static void columns_to_rows(const sorted_fft *fft, const terms *results, int64_t column,
                            int64_t rows, terms *groups)
{
    for (int64_t row = 0; row < rows; row += LANES) {
        terms *to = groups + row / LANES * group_pitch(fft) + column;

        transpose_results(&fft->down, row, &results->re, (real *)&to->re, 2 * LANES);
        transpose_results(&fft->down, row, &results->im, (real *)&to->im, 2 * LANES);
    }
}

static void transform_long(const sorted_fft *fft, parts slot, terms *lanes, prefetcher *ahead)
{
    const int64_t rows = fft->down.length;
    const int64_t columns = fft->across.length;
    const int64_t pitch = group_pitch(fft);
    const int32_t *places = fft->across.places;
    terms *groups = row_groups(fft, lanes);

    for (int64_t column = 0; column < columns; column += LANES) {
        lane_fft_run(&fft->down, parts_from(slot, column), columns, lanes,
                     fft->twiddles + column / LANES * rows, ahead);
        columns_to_rows(fft, lanes, column, rows, groups);
    }
    /* Backward, since the last group's idle lanes fall on the first group's bins. */
    for (int64_t group = groups_of(&fft->down) - 1; group >= 0; group--) {
        terms *own = groups + group * pitch;

        transform_in_lanes(&fft->across, own, ahead);
        for (int64_t column = 0; column < columns; column++)
            store(slot, column * rows + group * LANES, own[places[column]]);
    }
}

FFL_INLINE terms mirrored(terms value)
{
    return (terms){reversed(value.re), -reversed(value.im)};
}

/* Takes the group of columns that was the real or the imaginary part out of their joint results. */
FFL_INLINE void untangle_columns(const sorted_fft *fft, terms *lanes, int64_t column,
                                 bool is_imaginary)
{
    const int64_t rows = fft->down.length;
    const int32_t *places = fft->down.places;
    const terms *twiddles = fft->twiddles + column / LANES * rows;
    terms *own = lanes + rows;

    for (int64_t row = 0; row < real_rows(rows); row++) {
        const terms low = lanes[places[row]];
        const terms high = lanes[places[row > 0 ? rows - row : 0]];
        const terms twice = is_imaginary ? (terms){low.im + high.im, high.re - low.re}
                                         : (terms){low.re + high.re, low.im - high.im};

        own[places[row]] = times(scaled(twice, (real)0.5), twiddles[places[row]]);
    }
    columns_to_rows(fft, own, column, real_rows(rows), row_groups(fft, lanes));
}

/* Gives only the first half of the bins. Those of the rows that it leaves out are mirror images. */
static void transform_long_real(const sorted_fft *fft, parts slot, terms *lanes, prefetcher *ahead)
{
    const int64_t rows = fft->down.length;
    const int64_t columns = fft->across.length;
    const int32_t *places = fft->across.places;

    /* Idle lanes share a transform with others, so what they read must be as small. */
    memset(slot.re + fft->points, 0, 2 * sizeof(vector));
    for (int64_t column = 0; column < columns; column += 2 * LANES) {
        lane_fft_run(&fft->down, (parts){slot.re + column, slot.re + column + LANES}, columns,
                     lanes, NULL, ahead);
        untangle_columns(fft, lanes, column, false);
        if (column + LANES < columns)
            untangle_columns(fft, lanes, column + LANES, true);
    }
    for (int64_t row = 0; row < real_rows(rows); row += LANES) {
        terms *own = row_groups(fft, lanes) + row / LANES * group_pitch(fft);

        transform_in_lanes(&fft->across, own, ahead);
        for (int64_t column = 0; column <= columns / 2; column++)
            store(slot, column * rows + row, own[places[column]]);
        for (int64_t column = columns / 2 + 1; column < columns; column++)
            store(slot, (columns - column) * rows - row - (LANES - 1),
                  mirrored(own[places[column]]));
    }
}

static void transform(const sorted_fft *fft, parts slots, terms *lanes, prefetcher *ahead)
{
    if (fft->down.length > 1)
        transform_long(fft, slots, lanes, ahead);
    else
        transform_short(fft, slots, lanes, ahead);
}

void sorted_fft_forward(const sorted_fft *fft, void *scratch, prefetcher *ahead)
{
    if (!fft->iq && !fft->is_halved && real_rows(fft->down.length))
        transform_long_real(fft, slot_at(fft, scratch, 0), lanes_in(fft, scratch), ahead);
    else
        transform(fft, slot_at(fft, scratch, 0), lanes_in(fft, scratch), ahead);
}

/* Swapping the parts, before and after, turns a DFT into its inverse. */
void sorted_fft_inverse(const sorted_fft *fft, void *scratch, prefetcher *ahead)
{
    const parts slots = slot_at(fft, scratch, 0);

    transform(fft, (parts){slots.im, slots.re}, lanes_in(fft, scratch), ahead);
}

FFL_INLINE vector product_at(const real *a, const real *b, int64_t at)
{
    return *(const vector *)(a + at) * *(const vector *)(b + at);
}

void sorted_fft_put_samples(const sorted_fft *fft, void *scratch, int64_t slot, parts samples,
                            const real *window)
{
    const parts to = slot_at(fft, scratch, slot);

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

void sorted_fft_get_bins(const sorted_fft *fft, void *scratch, int64_t slot, real *bins)
{
    const parts from = slot_at(fft, scratch, slot);
    const parts untanglers = fft->untanglers;
    const int64_t points = fft->points;

    if (!fft->is_halved) {
        FOR_EACH_VECTOR (at, ffl_bin_count(points, fft->iq))
            store_pairs(bins, at, load(from, at));
        /* Rounding must not give the mean of real samples a phase. */
        if (!fft->iq)
            bins[1] = 0;
        return;
    }
    from.re[points] = from.re[0];
    from.im[points] = from.im[0];
    FOR_EACH_VECTOR (at, points / 2 + 1) {
        const int64_t opposite = points - at - (LANES - 1);
        const terms low = load(from, at);
        const terms high = mirrored(load(from, opposite));
        const terms even = scaled(plus(low, high), (real)0.5);
        const terms odd = times(minus(low, high), load(untanglers, at));

        store_pairs(bins, at, plus(even, odd));
        store_pairs(bins, opposite, mirrored(minus(even, odd)));
    }
    bins[2 * points + 1] = 0;
}

/* The imaginary parts that a real signal's spectrum cannot have are ignored. */
void sorted_fft_put_bins(const sorted_fft *fft, void *scratch, int64_t slot, const real *bins)
{
    const parts to = slot_at(fft, scratch, slot);
    const parts untanglers = fft->untanglers;
    const int64_t points = fft->points;

    if (fft->iq) {
        FOR_EACH_VECTOR (at, points)
            store(to, at, load_pairs(bins, at));
        return;
    }
    FOR_EACH_VECTOR (at, points / 2 + 1) {
        const int64_t opposite = points - at - (LANES - 1);
        terms low = load_pairs(bins, at);
        terms high = low;

        if (fft->is_halved) {
            const terms other = mirrored(load_pairs(bins, opposite));
            const terms even = plus(low, other);
            const terms odd = scaled(times_conjugate(minus(low, other), load(untanglers, at)), 2);

            low = plus(even, odd);
            high = minus(even, odd);
        }
        store(to, at, low);
        store(to, opposite, mirrored(high));
    }
    to.re[0] = fft->is_halved ? bins[0] + bins[2 * points] : bins[0];
    to.im[0] = fft->is_halved ? bins[0] - bins[2 * points] : 0;
}

/* A vector that overlaps the one before it must leave the first `done` lanes as they are. */
FFL_INLINE void add_windowed(real *sums, const real *window, int64_t at, vector value, int done)
{
    const vector weights = *(const vector *)(window + at);

    *(vector *)(sums + at) +=
        (done > 0 ? keep_lanes_from(value, ffl_min(done, LANES)) : value) * weights;
}

void sorted_fft_add_samples(const sorted_fft *fft, void *scratch, int64_t slot, parts sums,
                            const real *window)
{
    const parts from = slot_at(fft, scratch, slot);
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
