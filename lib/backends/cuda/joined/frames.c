/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Designing the STFT, its features and its inverse. A frame that fits a thread block takes one
 * kernel, and a longer one is cut into columns of every so many points. On Hopper, a cluster of
 * thread blocks can combine those without a pass through memory.
 */
#include "backends/cuda/joined/frames.h"

#include <math.h>

#include "backends/cuda/joined/spectra_time.h"

#define SCRATCH_BYTES (256 * FFL_MIB)
#define LEAST_BATCH 8
#define MOST_BATCH 32768
#define MOST_LAUNCH_FRAMES (1 << 28)
#define MOST_RADIX 32
#define COLUMN_KIB 16
#define BAND_SHARE 12
#define SYNTHESIS_REGISTERS 32
/* Up to this a cluster gains nothing, or up to half of it where it may save unpacking. */
#define SHORT_FRAME_KIB 8
#define LEAST_CLUSTER_POINTS 96
#define MOST_COMBINING_REGISTERS 120

/* Picoseconds for four bytes of a frame on an H200, as in join.h. */
#define ONE_WAY_TIME 2.0
#define BOTH_WAYS_TIME 3.4
#define FOUR_PASS_TIME 2.6
/* For a run. Tiles that walk along their channels drift apart, and so write parts of lines. */
#define DRIFTING_WRITE_TIME 45.0
/* Past this, two kernels are faster than one. */
#define MOST_SINGLE_TIME 7.0

/* `input` and `output` are the orders of the sides that the kernel has. */
static ffl_layout_request request_for(const ffl_cuda_join *join, ffl_order input, ffl_order output,
                                      bool has_both_ways)
{
    const ffl_join_spec *spec = &join->base.spec;
    const bool only_inverts = has_both_ways && spec->kind == FFL_JOIN_SIGNAL;
    const double work = has_both_ways && !only_inverts ? BOTH_WAYS_TIME : ONE_WAY_TIME;
    const double new_share = (double)spec->hop / (double)spec->size;
    const bool reads = input == FFL_INTERLEAVED;
    const bool writes = output == FFL_INTERLEAVED;
    ffl_layout_request request =
        ffl_request_layout(join, ffl_column_points(join), spec->channels, reads ? input : output);

    request.extra_registers = has_both_ways ? SYNTHESIS_REGISTERS : 0;
    request.shapes_mirrors = has_both_ways && ffl_frames_packing(join) == FFL_PACK_NEIGHBOURS &&
                             (spec->has_gains || only_inverts);
    /* A tile that walks along interleaved channels waits as one at each exchange. */
    request.shuns_passes = has_both_ways && (reads || writes) && request.points <= 512;
    request.even_run =
        4 * (writes ? reads * FFL_READ_TIME + DRIFTING_WRITE_TIME * new_share : FFL_READ_TIME) /
        work;
    request.conversion = (reads + writes) * FFL_CONVERT_TIME * new_share / work;
    if (join->columns > 1)
        request.column_bytes = (int)ffl_point_bytes(spec);
    return request;
}

/* So that the columns of a tile find their values side by side. */
static void deal_window(ffl_cuda_join *join, int64_t tile_columns)
{
    const int64_t row = join->base.spec.size / ffl_column_points(join);
    int64_t together = tile_columns;

    while (join->columns % together != 0)
        together /= 2;
    join->base.window_run = row % join->columns == 0 ? together * row / join->columns : 1;
    join->base.window_columns = row / join->base.window_run;
}

static void define_signals(ffl_cuda_join *join, ffl_phase *phase, const char *file, ffl_order input,
                           ffl_order output)
{
    const ffl_join_spec *spec = &join->base.spec;
    const int64_t input_stride = ffl_stride_in_place(&phase->layout, spec->channels, input);
    const int64_t output_stride = ffl_stride_in_place(&phase->layout, spec->channels, output);

    phase->spec = ffl_layout_spec(&phase->layout, file);
    ffl_define(&phase->spec, "PACKING", ffl_frames_packing(join));
    ffl_define(&phase->spec, "COLUMNS", join->columns);
    ffl_define(&phase->spec, "DECIMATION", 1);
    ffl_define(&phase->spec, "TRADES_MIRRORS",
               ffl_frames_packing(join) == FFL_PACK_NEIGHBOURS &&
                   ffl_layout_can_trade(&phase->layout));
    ffl_define(&phase->spec, "INPUT_STRIDE", input_stride);
    ffl_define(&phase->spec, "OUTPUT_STRIDE", output_stride);
    /* Both ways share the order of the first that is designed. */
    if (!join->base.window_run)
        deal_window(join, phase->layout.tile_steps);
    ffl_define(&phase->spec, "WINDOW_RUN", join->base.window_run);
    join->base.reads_in_place |= input_stride > 0;
    join->base.writes_in_place |= output_stride > 0;
}

static void define_source(ffl_phase *phase, const ffl_join_spec *spec)
{
    ffl_define(&phase->spec, "FORWARD", spec->kind != FFL_JOIN_SIGNAL);
    ffl_define(&phase->spec, "HAS_GAINS", spec->has_gains);
}

static void define_ways(ffl_phase *phase, const ffl_join_spec *spec)
{
    define_source(phase, spec);
    ffl_define(&phase->spec, "BACKWARD", ffl_gives_signal(spec));
}

static int gives_of(const ffl_join_spec *spec)
{
    if (spec->kind != FFL_JOIN_FEATURES)
        return FFL_GIVE_SPECTRA;
    if (spec->values == FFTFLOW_VALUES_MAGNITUDE)
        return FFL_GIVE_MAGNITUDE;
    return spec->values == FFTFLOW_VALUES_POWER ? FFL_GIVE_POWER : FFL_GIVE_DB;
}

static bool design_analysis(ffl_cuda_join *join)
{
    const ffl_join_spec *spec = &join->base.spec;
    const ffl_layout_request request = request_for(join, spec->input, FFL_RING_ONLY, false);
    ffl_phase *phase = &join->phases[FFL_MAIN];

    if (spec->band_count > join->points || !ffl_lay_out(&request, &phase->layout))
        return false;
    define_signals(join, phase, "analysis.cu", spec->input, FFL_RING_ONLY);
    ffl_define(&phase->spec, "DETRENDS", spec->detrends);
    ffl_define(&phase->spec, "GIVES", gives_of(spec));
    ffl_define(&phase->spec, "BANDS", spec->band_count);
    ffl_define(&phase->spec, "BAND_SHARE", BAND_SHARE);
    return true;
}

static void design_overlap_add(ffl_cuda_join *join)
{
    const ffl_join_spec *spec = &join->base.spec;
    ffl_kernel_spec *sums = &join->phases[FFL_OVERLAP_ADD].spec;

    join->base.writes_in_place = spec->output == FFL_PLANAR;
    *sums = (ffl_kernel_spec){"overlap_add.cu", spec->precision, FFL_STREAMING_THREADS, 1};
    ffl_define(sums, "LENGTH", spec->size);
    ffl_define(sums, "HOP", spec->hop);
    ffl_define(sums, "ROWS", 1 + spec->iq);
    ffl_define(sums, "VALUES", FFL_SUMMED_VALUES);
    ffl_define(sums, "OUTPUT_STRIDE", join->base.writes_in_place);
}

static bool design_long_synthesis(ffl_cuda_join *join)
{
    ffl_layout_request request = request_for(join, FFL_RING_ONLY, FFL_RING_ONLY, false);
    ffl_phase *columns = &join->phases[FFL_COLUMNS_BACK];

    request.even_run *= FFL_WRITE_TIME / FFL_READ_TIME;
    if (!ffl_lay_out(&request, &columns->layout))
        return false;
    define_signals(join, columns, "columns_back.cu", FFL_RING_ONLY, FFL_RING_ONLY);
    design_overlap_add(join);
    return true;
}

/* The scratch holds each frame `copies` times: as its columns, as its samples, or both. */
static void size_batches(ffl_cuda_join *join, int copies)
{
    const ffl_join_spec *spec = &join->base.spec;
    const int64_t bytes = copies * join->columns * ffl_column_points(join) * ffl_point_bytes(spec);
    const int64_t tile = ffl_max(1, join->phases[FFL_MAIN].layout.tile_channels);
    const int64_t room = ffl_max(tile, SCRATCH_BYTES / spec->sharers / bytes);
    /* An inverse passes its sums from batch to batch, which a long batch does less often. */
    const int64_t least_frames = ffl_gives_signal(spec) ? FFL_SLAB_FRAMES : LEAST_BATCH;
    const int64_t wanted =
        spec->expected_frames ? spec->expected_frames / spec->hop + 2 : MOST_BATCH;

    join->batch_channels =
        ffl_min(spec->channels, ffl_max(1, room / ffl_min(wanted, least_frames) / tile) * tile);
    join->batch_steps = ffl_min(ffl_min(wanted, MOST_BATCH), room / join->batch_channels);
    join->base.scratch_bytes = join->batch_channels * join->batch_steps * bytes;
}

static void cut_into_columns(ffl_cuda_join *join, int64_t radix)
{
    join->radix = radix;
    join->columns = ffl_frames_packing(join) == FFL_PACK_ODD ? (radix + 1) / 2 : radix;
}

/* With the fewest columns that are short enough for a tile to have several side by side. */
static bool design_long_frames(ffl_cuda_join *join)
{
    const ffl_join_spec *spec = &join->base.spec;
    const int64_t most_radix = ffl_frames_packing(join) == FFL_PACK_NEIGHBOURS ? 18 : MOST_RADIX;
    /* In f64, shorter ones are what lets a tile read several channels together. */
    const int64_t column_bytes =
        COLUMN_KIB * FFL_KIB >> (spec->kind == FFL_JOIN_SPECTRA && spec->input == FFL_INTERLEAVED &&
                                 spec->precision == FFTFLOW_F64);
    ffl_phase *combine = &join->phases[FFL_COMBINE];

    for (int64_t each = 2; each <= most_radix; each++) {
        if (join->points % each == 0 &&
            (join->columns == 1 || ffl_column_points(join) * ffl_point_bytes(spec) > column_bytes))
            cut_into_columns(join, each);
    }
    if (join->columns == 1 || spec->kind == FFL_JOIN_FEATURES || spec->detrends ||
        (spec->kind != FFL_JOIN_SIGNAL && !design_analysis(join)) ||
        (ffl_gives_signal(spec) && !design_long_synthesis(join)))
        return false;
    combine->spec = (ffl_kernel_spec){"combine.cu", spec->precision, FFL_STREAMING_THREADS, 1};
    define_ways(combine, spec);
    ffl_define(&combine->spec, "POINTS", ffl_column_points(join));
    ffl_define(&combine->spec, "COLUMNS", join->columns);
    ffl_define(&combine->spec, "PACKING", ffl_frames_packing(join));
    size_batches(join, 1 + ffl_gives_signal(spec));
    join->base.method = "passes over columns";
    return true;
}

int64_t ffl_most_stretches(const ffl_cuda_join *join)
{
    const ffl_cuda_context *context = (const ffl_cuda_context *)join->base.context;
    const ffl_fft_layout *layout = &join->phases[FFL_MAIN].layout;

    return layout->tile_steps *
           ffl_ceil_div((int64_t)4 * context->processors,
                        ffl_ceil_div(join->base.spec.channels, layout->tile_channels));
}

static bool design_synthesis(ffl_cuda_join *join, bool shares_sums)
{
    const ffl_join_spec *spec = &join->base.spec;
    const int64_t overhang = spec->size - spec->hop;
    ffl_phase *phase = &join->phases[FFL_MAIN];
    ffl_layout_request request = request_for(join, spec->input, spec->output, true);
    const int64_t most_pitch = (ffl_round_up(overhang, 2) << spec->iq) + 64;

    request.extra_bytes = shares_sums ? (int)(most_pitch * ffl_point_bytes(spec) / 2) : 0;
    if (!ffl_lay_out(&request, &phase->layout))
        return false;

    /* The transforms that share a warp each get their own banks. */
    const ffl_fft_layout *layout = &phase->layout;
    const int64_t tile = (int64_t)layout->tile_channels * layout->tile_steps;
    const int64_t skew = layout->first_across ? ffl_ceil_div(32, tile) : layout->lanes % 32;
    const int64_t pitch = (most_pitch - 33) / 32 * 32 + (shares_sums ? skew % 32 : 0);
    define_signals(join, phase, "synthesis.cu", spec->input, spec->output);
    define_source(phase, spec);
    ffl_define(&phase->spec, "HOP", spec->hop);
    ffl_define(&phase->spec, "SHARES_SUMS", shares_sums);
    ffl_define(&phase->spec, "SUMS_PITCH", pitch);
    if (!shares_sums)
        join->base.scratch_bytes = ffl_round_up(spec->channels, layout->tile_channels) *
                                   ffl_most_stretches(join) * pitch * ffl_point_bytes(spec) / 2;
    return true;
}

static bool is_too_slow(const ffl_cuda_join *join)
{
    const ffl_fft_layout *layout = &join->phases[FFL_MAIN].layout;

    return join->base.spec.kind == FFL_JOIN_SPECTRA && !join->base.reads_in_place &&
           layout->least_blocks == 1 &&
           layout->slowness * (layout->passes == 4 ? FOUR_PASS_TIME : ONE_WAY_TIME) >
               MOST_SINGLE_TIME;
}

static bool design_without_clusters(ffl_cuda_join *join)
{
    const ffl_cuda_join blank = *join;

    join->base.method = "one kernel";
    if (ffl_gives_signal(&join->base.spec)
            ? design_synthesis(join, true) || design_synthesis(join, false)
            : design_analysis(join) && !is_too_slow(join))
        return true;
    *join = blank;
    return design_long_frames(join);
}

/* Choices that layout.c does not weigh well for a cluster, so that each is tried. */
enum {
    SHUNS_PASSES = 1,
    UNPACKS_FIRST = 2,
    VARIANTS = 4,
};

static bool design_cluster(ffl_cuda_join *join, int cluster, int variant)
{
    const ffl_join_spec *spec = &join->base.spec;
    const ffl_order input = variant & UNPACKS_FIRST ? FFL_RING_ONLY : spec->input;
    ffl_layout_request request = request_for(join, input, FFL_RING_ONLY, false);
    ffl_phase *phase = &join->phases[FFL_MAIN];

    request.cluster = cluster;
    request.tile_steps = (int)(join->columns / cluster);
    request.least_held = (int)ffl_combining_points(join);
    request.shuns_passes = variant & SHUNS_PASSES;
    /* A thread block that is alone on its processor leaves it idle at each wait for the others. */
    if ((variant & UNPACKS_FIRST && spec->input != FFL_INTERLEAVED) ||
        !ffl_lay_out(&request, &phase->layout) || phase->layout.least_blocks < 2)
        return false;
    define_signals(join, phase, "cluster.cu", input, FFL_RING_ONLY);
    define_ways(phase, spec);
    if (ffl_gives_signal(spec)) {
        design_overlap_add(join);
        size_batches(join, 1);
    }
    join->base.method = "clusters of thread blocks";
    return true;
}

static bool suits_clusters(const ffl_cuda_join *join)
{
    const ffl_join_spec *spec = &join->base.spec;
    const int64_t short_bytes = SHORT_FRAME_KIB * FFL_KIB >> ffl_unpacks_first(join);

    if (!ffl_is_hopper(join) || spec->kind == FFL_JOIN_FEATURES || spec->detrends)
        return false;
    /* It usually beats an inverse whose columns or sums wait in memory, and seldom any other. */
    if (ffl_gives_signal(spec))
        return join->base.scratch_bytes > 0;
    return join->points * ffl_point_bytes(spec) > short_bytes;
}

static bool can_combine(const ffl_cuda_join *join)
{
    return join->points % join->radix == 0 && ffl_column_points(join) >= LEAST_CLUSTER_POINTS &&
           ffl_combining_registers(join) <= MOST_COMBINING_REGISTERS;
}

/* Replaces the design in `join` with the fastest cluster: for an STFT, only if that is faster. */
static void try_clusters(ffl_cuda_join *join, ffl_cuda_join blank)
{
    double least_time = ffl_gives_signal(&blank.base.spec) ? INFINITY : ffl_spectra_time(join);
    ffl_cuda_join best = blank;
    int best_cluster = 0;
    int best_variant = 0;

    for (int64_t radix = 2; radix <= MOST_RADIX; radix++) {
        cut_into_columns(&blank, radix);
        for (int i = 0; can_combine(&blank) && i < FFL_MOST_CLUSTER * VARIANTS; i++) {
            const int cluster = 1 + i / VARIANTS;
            ffl_cuda_join trial = blank;

            trial.is_estimate = true;
            if (blank.columns % cluster != 0 || !design_cluster(&trial, cluster, i % VARIANTS))
                continue;

            const double time = ffl_spectra_time(&trial);
            if (time < least_time) {
                least_time = time;
                best = blank;
                best_cluster = cluster;
                best_variant = i % VARIANTS;
            }
        }
    }
    if (best_cluster && design_cluster(&best, best_cluster, best_variant))
        *join = best;
}

bool ffl_design_frames(ffl_cuda_join *join)
{
    const ffl_join_spec *spec = &join->base.spec;

    join->points = ffl_frames_packing(join) == FFL_PACK_NEIGHBOURS ? spec->size / 2 : spec->size;
    cut_into_columns(join, 1);
    join->batch_channels = spec->channels;
    join->batch_steps = MOST_LAUNCH_FRAMES / spec->hop;
    /* In bulk the link sets the pace, and compiling would only delay the start. */
    if (spec->pace != FFTFLOW_PACE_RESIDENT)
        return false;
    join->base.writes_in_place = !ffl_gives_signal(spec);

    const ffl_cuda_join blank = *join;
    if (!design_without_clusters(join))
        return false;
    if (suits_clusters(join))
        try_clusters(join, blank);
    return true;
}

/* exp(-i pi k / points), which untangles the bins of a real signal. */
static double untangling(const ffl_cuda_join *join, const ffl_phase *phase, int64_t row, int64_t k)
{
    (void)phase, (void)row;
    return -0.5 * (double)k / (double)join->points;
}

static double combining(const ffl_cuda_join *join, const ffl_phase *phase, int64_t column,
                        int64_t k)
{
    (void)phase;
    return -(double)(column * k) / (double)join->points;
}

fftflow_status ffl_make_frame_tables(ffl_cuda_join *join)
{
    ffl_phase *last = &join->phases[join->phases[FFL_COMBINE].spec.file ? FFL_COMBINE : FFL_MAIN];
    const int64_t points = ffl_column_points(join);

    for (ffl_phase *phase = join->phases; phase < join->phases + FFL_MOST_PHASES; phase++) {
        if (phase->layout.points > 0)
            FFL_TRY(ffl_make_twiddles(join, phase));
    }
    if (join->columns > 1)
        FFL_TRY(ffl_make_table(join, last, join->radix, points, combining,
                               &join->phases[FFL_COMBINE].twiddles));
    return ffl_make_table(join, last, 1, points / 2 + 1, untangling, &last->twists);
}
