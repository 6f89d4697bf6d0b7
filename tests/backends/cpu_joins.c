/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The CPU's joined operations on random shapes, for each instruction set. One pass from ring to
 * ring must be the direct sum, and any cuts, threads and orders of memory must give its bits.
 */
#include <complex.h>
#include <math.h>
#include <stdlib.h>

#include "backends/cpu/cpu.h"
#include "backends/cpu/dispatch.h"
#include "support/support.h"

#define ROUNDS 25
#define CHECKED 24
#define THREADS 3

static uint64_t state;
static fftflow_format precision;
static void *allocations[64];
static int allocation_count;

static int64_t draw(int64_t count)
{
    state = state * 6364136223846793005U + 1442695040888963407U;
    return (int64_t)(state >> 16) % count;
}

static int64_t draw_log(double low, double high)
{
    return llround(low * pow(high / low, (double)draw(1001) / 1000));
}

/* It starts as NaN, and lives until the round ends. */
static void *take(int64_t bytes)
{
    void *memory = ffl_cpu_allocate(bytes + 1);

    ck_assert(memory && allocation_count < COUNT(allocations));
    return allocations[allocation_count++] = memset(memory, 0xff, (size_t)bytes);
}

static void end_round(void)
{
    while (allocation_count > 0)
        free(allocations[--allocation_count]);
}

static void *take_reals(int64_t count)
{
    return take(count * ffl_format_size(precision));
}

static double get(const void *reals, int64_t index)
{
    return precision == FFTFLOW_F32 ? ((const float *)reals)[index]
                                    : ((const double *)reals)[index];
}

static void set(void *reals, int64_t index, double value)
{
    if (precision == FFTFLOW_F32)
        ((float *)reals)[index] = (float)value;
    else
        ((double *)reals)[index] = value;
}

static double complex get_pair(const void *reals, int64_t index)
{
    return get(reals, 2 * index) + I * get(reals, 2 * index + 1);
}

static void *noise(int64_t count)
{
    void *reals = take_reals(count);

    for (int64_t i = 0; i < count; i++)
        set(reals, i, (double)draw(2001) / 1000 - 1);
    return reals;
}

/* The positions from `begin` up to `end`: in a ring that they just fit, or else in `samples`. */
typedef struct track {
    bool iq;
    int64_t begin;
    int64_t end;
    ffl_ring ring;
    ffl_samples samples;
} track;

static track new_track(bool iq, int64_t channels, int64_t begin, int64_t end, ffl_order order,
                       int64_t first_in_place, int64_t end_in_place)
{
    const int64_t rows = channels << iq;
    const int64_t stride = end_in_place - first_in_place + (order == FFL_PLANAR ? draw(3) : 0);
    track made = {iq, begin, end, {noise(rows * (end - begin)), rows, end - begin}};

    if (order != FFL_RING_ONLY && first_in_place < end_in_place)
        made.samples =
            (ffl_samples){take_reals(rows * stride), first_in_place, end_in_place,
                          order == FFL_PLANAR ? stride : 1, order == FFL_PLANAR ? 1 : channels};
    return made;
}

static bool is_in_place(const track *self, int64_t position)
{
    return position >= self->samples.begin && position < self->samples.end;
}

static void *locate(const track *self, int64_t row, int64_t position)
{
    const ffl_samples *samples = &self->samples;
    const int64_t sample = (row >> self->iq) * samples->channel_stride +
                           (position - samples->begin) * samples->frame_stride;

    if (is_in_place(self, position))
        return (char *)samples->data +
               ((sample << self->iq) + (row & self->iq)) * ffl_format_size(precision);
    return (char *)self->ring.data +
           (row * self->ring.capacity + ffl_modulo(position, self->ring.capacity)) *
               ffl_format_size(precision);
}

static double complex sample_of(const track *self, int64_t channel, int64_t position)
{
    if (position < self->begin || position >= self->end)
        return 0;
    return get(locate(self, channel << self->iq, position), 0) +
           I * (self->iq ? get(locate(self, 2 * channel + 1, position), 0) : 0);
}

/* With its newer part in place. There its zeros are not finite, and the ring is spoilt. */
static track moved(const track *from, ffl_order order, uint64_t *non_finite)
{
    const track to = new_track(from->iq, from->ring.rows >> from->iq, from->begin, from->end, order,
                               from->begin + draw(from->end - from->begin) * draw(2), from->end);

    for (int64_t row = 0; row < to.ring.rows; row++) {
        for (int64_t at = to.begin; at < to.end; at++) {
            const double value = get(locate(from, row, at), 0);
            const bool spoils = value == 0 && is_in_place(&to, at);

            set(locate(&to, row, at), 0, !spoils ? value : draw(2) ? NAN : -INFINITY);
            *non_finite += spoils;
        }
    }
    return to;
}

static void assert_same_bits(const track *a, const track *b, const ffl_counters *counters)
{
    int64_t different = 0;
    double peak = 0;
    double counted_peak = 0;

    for (int64_t row = 0; row < a->ring.rows; row++) {
        for (int64_t at = a->begin; at < a->end; at++) {
            const double value = get(locate(b, row, at), 0);

            different += get(locate(a, row, at), 0) != value;
            peak = fmax(peak, is_in_place(b, at) ? fabs(value) : 0);
        }
    }
    memcpy(&counted_peak, &counters->peak_bits, sizeof counted_peak);
    ck_assert_int_eq(different, 0);
    ck_assert_double_eq(counted_peak, peak);
}

typedef struct error {
    double wrong;
    double right;
} error;

static void compare(error *sum, double complex actual, double complex expected)
{
    sum->wrong += pow(cabs(actual - expected), 2);
    sum->right += pow(cabs(expected), 2);
}

static void assert_accurate(error sum)
{
    ck_assert_double_le(sqrt(sum.wrong),
                        sqrt(sum.right) * (precision == FFTFLOW_F32 ? 1e-6 : 1e-13));
}

/* Each test's index picks the precision and the instruction set. */
static const ffl_cpu_kernels *start_test(int index)
{
    const bool is_f32 = index % 2 == 0;

    state = (uint64_t)index +
            (getenv("FFTFLOW_TEST_SEED") ? strtoull(getenv("FFTFLOW_TEST_SEED"), NULL, 10) : 0);
    precision = is_f32 ? FFTFLOW_F32 : FFTFLOW_F64;
    if (index / 2 == 0)
        return is_f32 ? &ffl_cpu_kernels_plain_32 : &ffl_cpu_kernels_plain_64;
#ifdef __x86_64__
    if (index / 2 == 1 && __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma"))
        return is_f32 ? &ffl_cpu_kernels_avx2_32 : &ffl_cpu_kernels_avx2_64;
    if (index / 2 == 2 && __builtin_cpu_supports("avx512f"))
        return is_f32 ? &ffl_cpu_kernels_avx512_32 : &ffl_cpu_kernels_avx512_64;
#endif
    test_skip("the processor lacks this instruction set");
}

static ffl_join *new_join(ffl_cpu_join_maker *make, ffl_join_spec spec, bool is_plain)
{
    ffl_cpu_join *join = NULL;

    spec.precision = precision;
    spec.input = is_plain ? FFL_RING_ONLY : (ffl_order)draw(3);
    spec.output = is_plain ? FFL_RING_ONLY : (ffl_order)draw(3);
    ck_assert_ok(make(NULL, &spec, is_plain ? 1 : THREADS, &join));
    ck_assert_ptr_nonnull(join);
    return &join->base;
}

static int64_t next_cut(int64_t begin, int64_t end, const ffl_workers *workers)
{
    return workers && draw(3) ? begin + 1 + draw(end - begin) : end;
}

static void convolve(ffl_join *join, const track *taps, const track *in, const track *out,
                     int64_t delay, ffl_counters *counters, ffl_workers *workers)
{
    ffl_op op = {
        FFL_OP_LOAD_FILTERS, precision,
        .load_filters = {join, taps->ring, 0, take(join->filter_bytes), take(join->scratch_bytes)}};
    ffl_overlap_save_op own = {join,
                               {{in->ring, in->begin, in->end}, in->samples},
                               {out->ring, out->samples},
                               .delay = delay,
                               .scale = 0.75,
                               .filters = op.load_filters.filters,
                               .scratch = op.load_filters.scratch,
                               .counters = counters};

    ffl_cpu_run(&op, workers);
    for (own.begin = out->begin; own.begin < out->end; own.begin = own.end) {
        own.end = next_cut(own.begin, out->end, workers);
        ffl_cpu_run(&(ffl_op){FFL_OP_OVERLAP_SAVE, precision, .overlap_save = own}, workers);
        own.from.counted = ffl_round_up(own.end + delay, join->block);
    }
}

static void check_convolution(const ffl_join_spec *spec, const track *taps, const track *in,
                              const track *out, int64_t delay)
{
    const bool is_matrix = spec->kind == FFL_JOIN_MATRIX;
    error sum = {0};

    for (int i = 0; i < CHECKED; i++) {
        const int64_t output = i ? draw(spec->outputs) : spec->outputs - 1;
        const int64_t at =
            i < 2 ? (i ? out->begin : out->end - 1) : out->begin + draw(out->ring.capacity);
        double complex expected = 0;

        for (int64_t input = is_matrix ? 0 : output;
             input < (is_matrix ? spec->channels : output + 1); input++) {
            const int64_t filter =
                is_matrix ? output * spec->channels + input : output % spec->filters;

            for (int64_t tap = 0; tap < spec->taps; tap++)
                expected += sample_of(taps, filter, tap) * sample_of(in, input, at + delay - tap);
        }
        compare(&sum, sample_of(out, output, at), 0.75 * expected);
    }
    assert_accurate(sum);
}

static ffl_join_spec draw_convolution(bool is_matrix)
{
    ffl_join_spec spec = {is_matrix ? FFL_JOIN_MATRIX : FFL_JOIN_PAIRS, .iq = draw(2),
                          .channels = draw_log(1, 80)};

    /* Enough for more than one slice of inputs. */
    if (is_matrix && draw(8) == 0)
        spec.channels = 97 + draw(320);
    spec.outputs = is_matrix ? draw_log(1, spec.channels > 80 ? 6 : 20) : spec.channels;
    spec.filters = is_matrix ? spec.outputs * spec.channels : draw(3) ? spec.channels : 1;
    spec.taps = draw_log(1, 4000 / sqrt((double)(spec.channels * spec.filters)) + 1);
    spec.block = draw(4) ? 0 : 64 + spec.taps + draw(200);
    return spec;
}

START_TEST(convolution_is_the_direct_sum_however_it_is_cut)
{
    const ffl_cpu_kernels *kernels = start_test(_i);
    ffl_workers *workers = NULL;

    ck_assert_ok(ffl_workers_new(THREADS, &workers));
    for (int round = 0; round < ROUNDS; round++) {
        const ffl_join_spec spec = draw_convolution(round % 2);
        ffl_join *plain = new_join(kernels->convolution_new, spec, true);
        ffl_join *other = new_join(kernels->convolution_new, spec, false);
        const int64_t begin = draw(2) * draw((int64_t)1 << 40);
        const int64_t end = begin + draw_log(30, 100000.0 / (double)(spec.channels + spec.outputs));
        const int64_t delay = draw(ffl_min(spec.taps, end - begin));
        const int64_t last = end + spec.taps - 1 - delay;
        const track taps = new_track(spec.iq, spec.filters, 0, spec.taps, FFL_RING_ONLY, 0, 0);
        const track in = new_track(spec.iq, spec.channels, begin, end, FFL_RING_ONLY, 0, 0);
        const track out =
            new_track(spec.iq, spec.outputs, begin - delay, last, FFL_RING_ONLY, 0, 0);
        uint64_t non_finite = 0;
        const track other_in = moved(&in, other->spec.input, &non_finite);
        const track other_out = new_track(spec.iq, spec.outputs, out.begin, last,
                                          other->spec.output, out.begin + draw(9), last - draw(9));
        ffl_counters counters = {0};

        convolve(plain, &taps, &in, &out, delay, &counters, NULL);
        check_convolution(&spec, &taps, &in, &out, delay);
        convolve(other, &taps, &other_in, &other_out, delay, &counters, workers);
        assert_same_bits(&out, &other_out, &counters);
        ck_assert_uint_eq(counters.non_finite, non_finite);
        ffl_cpu_join_free(plain), ffl_cpu_join_free(other);
        end_round();
    }
    ffl_workers_free(workers);
}

static int64_t bins_of(const ffl_join_spec *spec)
{
    return ffl_bin_count(spec->size, spec->iq);
}

/* In a frame of `spectra`. */
static int64_t frame_values(const ffl_join_spec *spec)
{
    return spec->channels * (spec->kind != FFL_JOIN_FEATURES ? 2 * bins_of(spec)
                             : spec->band_count              ? spec->band_count
                                                             : bins_of(spec));
}

static void run_frames(ffl_frames_op op, ffl_join *join, ffl_workers *workers)
{
    const ffl_join_spec *spec = &join->spec;
    const int64_t frames = op.frames;
    const int64_t end_in_place = op.to.samples.end;

    op.join = join;
    op.scratch = take(join->scratch_bytes);
    for (int64_t done = 0; done < frames; done += op.frames) {
        op.frames = next_cut(done, frames, workers) - done;
        /* What a later cut still adds to must stay in the ring. */
        op.to.samples.end = ffl_min(end_in_place, op.position + op.frames * spec->hop);
        ffl_cpu_run(&(ffl_op){FFL_OP_FRAMES, precision, .frames = op}, workers);
        op.position += op.frames * spec->hop;
        op.carried = spec->size - spec->hop;
        op.from.counted = op.position + op.carried;
        op.gains.first_row += op.frames;
        op.spectra =
            (char *)op.spectra + op.frames * frame_values(spec) * ffl_format_size(precision);
    }
}

static double complex root(int64_t turns, int64_t size)
{
    return cexp(2 * M_PI * I * (double)(turns % size) / (double)size);
}

static void check_spectra(const ffl_join_spec *spec, const ffl_frames_op *op, const track *in)
{
    const int64_t bins = bins_of(spec);
    error sum = {0};

    for (int i = 0; i < CHECKED; i++) {
        const int64_t row = i ? draw(op->frames * spec->channels) : 0;
        const int64_t bin = i < 3 ? i * (bins - 1) / 2 : draw(bins);
        const int64_t start = op->position + row / spec->channels * spec->hop;
        double complex expected = 0;

        for (int64_t n = 0; n < spec->size; n++)
            expected += sample_of(in, row % spec->channels,
                                  ffl_ring_source_locate(&op->from.source, start + n)) *
                        get(op->window, n) * conj(root(n * bin, spec->size));
        compare(&sum, get_pair(op->spectra, row * bins + bin), expected);
    }
    assert_accurate(sum);
}

static void check_features(const ffl_join_spec *spec, const ffl_frames_op *op, const void *spectra)
{
    const int64_t count = frame_values(spec) / spec->channels;
    error sum = {0};

    for (int64_t i = 0; i < ffl_min(count, 100); i++) {
        const int64_t row = draw(op->frames * spec->channels);
        const ffl_band band =
            spec->band_count ? op->bands[i] : (ffl_band){(int32_t)(count - 1 - i), 1};
        double expected = 0;

        for (int32_t bin = 0; bin < band.bins; bin++)
            expected += (spec->band_count ? get(op->weights, band.first_weight + bin) : 1) *
                        pow(cabs(get_pair(spectra, row * bins_of(spec) + band.first_bin + bin)),
                            spec->values == FFTFLOW_VALUES_MAGNITUDE ? 1 : 2);
        compare(&sum, get(op->spectra, row * count + (spec->band_count ? i : band.first_bin)),
                spec->values == FFTFLOW_VALUES_DB ? 10 * log10(fmax(expected, 1e-10)) : expected);
    }
    assert_accurate(sum);
}

static double complex inverse_at(const ffl_join_spec *spec, const ffl_frames_op *op,
                                 const void *spectra, int64_t frame, int64_t channel, int64_t n)
{
    const int64_t bins = bins_of(spec);
    const ffl_operand *gains = &op->gains;
    const int64_t row =
        ffl_min(frame, gains->rows - 1) * gains->channels + channel % gains->channels;
    double complex sum = 0;

    for (int64_t bin = 0; bin < bins; bin++) {
        const double complex term =
            get_pair(spectra, (frame * spec->channels + channel) * bins + bin) *
            (spec->has_gains ? get_pair(gains->values, row * bins + bin) : 1) *
            root(n * bin, spec->size);
        sum += spec->iq ? term : creal(term) * (2 * bin % spec->size ? 2 : 1);
    }
    return sum * get(op->inverse_window, n);
}

static void check_signal(const ffl_join_spec *spec, const ffl_frames_op *op, const void *spectra,
                         const track *out)
{
    error sum = {0};

    for (int i = 0; i < CHECKED / 2; i++) {
        const int64_t channel = draw(spec->channels);
        /* Mostly within the signal: beside silence, any rounding would count as large. */
        const int64_t at = i ? draw(op->from.source.end) - op->position : out->ring.capacity - 1;
        double complex expected = 0;

        for (int64_t frame = ffl_min(op->frames - 1, at / spec->hop);
             frame >= 0 && at - frame * spec->hop < spec->size; frame--)
            expected += inverse_at(spec, op, spectra, frame, channel, at - frame * spec->hop);
        compare(&sum, sample_of(out, channel, out->begin + at), expected);
    }
    assert_accurate(sum);
}

static ffl_join_spec draw_framing(ffl_join_kind kind)
{
    static const fftflow_values levels[] = {FFTFLOW_VALUES_MAGNITUDE, FFTFLOW_VALUES_POWER,
                                            FFTFLOW_VALUES_DB};
    static const int factors[] = {2, 2, 2, 3, 3, 5, 7};
    ffl_join_spec spec = {kind,
                          .iq = draw(2),
                          .size = 1,
                          .has_gains = kind == FFL_JOIN_ROUND_TRIP && draw(4),
                          .values = levels[draw(3)],
                          .band_count = draw(4) ? draw_log(1, 90) : 0};

    for (const int64_t least = draw_log(64, 4000), odd = draw(4) ? 0 : 3; spec.size < least;)
        spec.size *= factors[odd + draw(COUNT(factors) - odd)];
    spec.hop = draw_log((double)spec.size / 8, (double)spec.size);
    spec.channels = draw_log(1, 1 + 6000.0 / (double)spec.size);
    return spec;
}

static void add_bands(const ffl_join_spec *spec, ffl_frames_op *op)
{
    ffl_band *bands = take(spec->band_count * (int64_t)sizeof *bands);
    int32_t count = 0;

    for (int64_t i = 0; i < spec->band_count; i++) {
        const int64_t bins = draw_log(1, (double)bins_of(spec)) - 1;

        bands[i] = (ffl_band){(int32_t)draw(bins_of(spec) - bins + 1), (int32_t)bins, count};
        count += bands[i].bins;
    }

    void *weights = noise(count);
    for (int32_t i = 0; i < count; i++)
        set(weights, i, 2 + get(weights, i));
    op->bands = bands;
    op->weights = weights;
}

/* Its frames reach past both ends of the signal. Leaves its spectra in `spectra`. */
static ffl_frames_op analysed(const ffl_cpu_kernels *kernels, ffl_join_spec spec, const track *in,
                              ffl_counters *counters)
{
    ffl_frames_op op = {.position = -spec.size / 2,
                        .frames = in->end / spec.hop + 2,
                        .counters = counters,
                        .from = {{in->ring, 0, in->end, draw(2)}},
                        .window = noise(spec.size),
                        .floor_db = -100,
                        .gains = {NULL, 1 + draw(3), draw(2) ? 1 : spec.channels},
                        .inverse_window = noise(spec.size)};

    spec.kind = FFL_JOIN_SPECTRA;
    op.gains.values = noise(op.gains.rows * frame_values(&spec));
    op.spectra = take_reals(op.frames * frame_values(&spec));
    add_bands(&spec, &op);

    ffl_join *join = new_join(kernels->short_time_new, spec, true);
    run_frames(op, join, NULL);
    ffl_cpu_join_free(join);
    check_spectra(&spec, &op, in);
    return op;
}

static void check_analysis(ffl_frames_op op, ffl_frames_op cut, ffl_join *plain, ffl_join *other,
                           ffl_workers *workers)
{
    const void *spectra = op.spectra;
    const int64_t values = op.frames * frame_values(&plain->spec);
    const track a = {false, 0, values, {op.spectra = take_reals(values), 1, values}};
    const track b = {false, 0, values, a.ring, {cut.spectra = take_reals(values), 0, values, 1, 1}};

    cut.packs = true;
    run_frames(op, plain, NULL);
    if (plain->spec.kind == FFL_JOIN_FEATURES)
        check_features(&plain->spec, &op, spectra);
    else
        ck_assert_mem_eq(op.spectra, spectra, values * ffl_format_size(precision));
    run_frames(cut, other, workers);
    assert_same_bits(&a, &b, op.counters);
}

static void check_synthesis(ffl_frames_op op, ffl_frames_op cut, ffl_join *plain, ffl_join *other,
                            ffl_workers *workers)
{
    const ffl_join_spec *spec = &plain->spec;
    const int64_t end = op.position + (op.frames - 1) * spec->hop + spec->size;
    const track a = new_track(spec->iq, spec->channels, op.position, end, FFL_RING_ONLY, 0, 0);
    const track b = new_track(spec->iq, spec->channels, op.position, end, other->spec.output,
                              op.position + draw(9), op.position + op.frames * spec->hop - draw(9));

    op.to = (ffl_output){a.ring};
    run_frames(op, plain, NULL);
    check_signal(spec, &op, op.spectra, &a);
    cut.to = (ffl_output){b.ring, b.samples};
    run_frames(cut, other, workers);
    assert_same_bits(&a, &b, op.counters);
}

START_TEST(frames_are_the_direct_sums_however_they_are_cut)
{
    const ffl_cpu_kernels *kernels = start_test(_i);
    ffl_workers *workers = NULL;

    ck_assert_ok(ffl_workers_new(THREADS, &workers));
    for (int round = 0; round < ROUNDS; round++) {
        const ffl_join_spec spec = draw_framing((ffl_join_kind)(FFL_JOIN_SPECTRA + round % 4));
        ffl_join *plain = new_join(kernels->short_time_new, spec, true);
        ffl_join *other = new_join(kernels->short_time_new, spec, false);
        const int64_t length = draw_log((double)spec.size / 3, 40000.0 / (double)spec.channels);
        const track in = new_track(spec.iq, spec.channels, 0, length, FFL_RING_ONLY, 0, 0);
        uint64_t non_finite = 0;
        const track other_in = moved(&in, other->spec.input, &non_finite);
        ffl_counters counters = {0};
        const ffl_frames_op op = analysed(kernels, spec, &in, &counters);
        ffl_frames_op cut = op;

        cut.from.source.ring = other_in.ring;
        cut.from.samples = other_in.samples;
        (spec.kind <= FFL_JOIN_FEATURES ? check_analysis : check_synthesis)(op, cut, plain, other,
                                                                            workers);
        ck_assert_uint_eq(counters.non_finite, spec.kind == FFL_JOIN_SIGNAL ? 0 : non_finite);
        ffl_cpu_join_free(plain), ffl_cpu_join_free(other);
        end_round();
    }
    ffl_workers_free(workers);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("cpu-joins");

    add_test(suite, convolution_is_the_direct_sum_however_it_is_cut, 6);
    add_test(suite, frames_are_the_direct_sums_however_they_are_cut, 6);
    return suite;
}
