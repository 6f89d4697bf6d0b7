/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The STFT, its features and its inverse. A frame that fits a thread block takes one kernel, and a
 * longer one is cut into columns of every so many points.
 */
#include "backends/cuda/joined/frames.h"

#include <math.h>

#define SCRATCH_BYTES (256 * FFL_MIB)
#define LEAST_BATCH 8
#define MOST_BATCH 32768
#define MOST_LAUNCH_FRAMES (1 << 28)
#define MOST_WAVES 8
#define COLUMN_KIB 16
#define BAND_SHARE 12
#define SYNTHESIS_REGISTERS 32
#define STREAMING_THREADS 128
#define SUMMED_VALUES 8
/* Frames of a channel that run together, so that they find what they share in the cache. */
#define SLAB_FRAMES 32

/* Picoseconds for four bytes of a frame on an H200, as in join.h. */
#define ONE_WAY_TIME 2.0
#define BOTH_WAYS_TIME 3.4
#define FOUR_PASS_TIME 2.6
/* For a run, where tiles that read no common lines drift apart, and so write parts of them. */
#define DRIFTING_WRITE_TIME 45.0
/* Past this, two kernels are faster than one. */
#define MOST_SINGLE_TIME 7.0

enum {
    MAIN,
    /* For long frames. */
    COMBINE,
    COLUMNS_BACK,
    OVERLAP_ADD,
};

static bool gives_signal(const ffl_join_spec *spec)
{
    return spec->kind == FFL_JOIN_ROUND_TRIP || spec->kind == FFL_JOIN_SIGNAL;
}

static int packing_of(const ffl_join_spec *spec)
{
    if (spec->iq)
        return FFL_PACK_IQ;
    return spec->size % 2 ? FFL_PACK_ALONE : FFL_PACK_NEIGHBOURS;
}

/* `input` and `output` are the orders of the sides that the kernel has. */
static ffl_layout_request request_for(const ffl_cuda_join *join, ffl_order input, ffl_order output,
                                      bool has_both_ways)
{
    const ffl_join_spec *spec = &join->base.spec;
    const bool only_inverts = has_both_ways && spec->kind == FFL_JOIN_SIGNAL;
    const double work = has_both_ways && !only_inverts ? BOTH_WAYS_TIME : ONE_WAY_TIME;
    const double write_time = only_inverts ? DRIFTING_WRITE_TIME : FFL_WRITE_TIME;
    const double new_share = (double)spec->hop / (double)spec->size;
    const bool reads = input == FFL_INTERLEAVED;
    const bool writes = output == FFL_INTERLEAVED;
    ffl_layout_request request = ffl_request_layout(join, join->points / join->columns,
                                                    spec->channels, reads ? input : output);

    request.extra_registers = has_both_ways ? SYNTHESIS_REGISTERS : 0;
    request.shapes_mirrors = has_both_ways && packing_of(spec) == FFL_PACK_NEIGHBOURS &&
                             (spec->has_gains || only_inverts);
    /* A tile that walks along interleaved channels waits as one at each exchange. */
    request.shuns_passes = has_both_ways && (reads || writes) && request.points <= 512;
    request.even_run =
        4 * (writes ? reads * FFL_READ_TIME + write_time * new_share : FFL_READ_TIME) / work;
    request.conversion = (reads + writes) * FFL_CONVERT_TIME * new_share / work;
    if (join->columns > 1)
        request.column_bytes = (int)(ffl_point_bytes(spec) >> (packing_of(spec) == FFL_PACK_ALONE));
    return request;
}

static void define_signals(ffl_cuda_join *join, ffl_phase *phase, const char *file, ffl_order input,
                           ffl_order output)
{
    const ffl_join_spec *spec = &join->base.spec;
    const int64_t input_stride = ffl_stride_in_place(&phase->layout, spec->channels, input);
    const int64_t output_stride = ffl_stride_in_place(&phase->layout, spec->channels, output);

    phase->spec = ffl_layout_spec(&phase->layout, file);
    ffl_define(&phase->spec, "PACKING", packing_of(spec));
    ffl_define(&phase->spec, "COLUMNS", join->columns);
    ffl_define(&phase->spec, "DECIMATION", 1);
    ffl_define(&phase->spec, "TRADES_MIRRORS",
               packing_of(spec) == FFL_PACK_NEIGHBOURS && ffl_layout_can_trade(&phase->layout));
    ffl_define(&phase->spec, "INPUT_STRIDE", input_stride);
    ffl_define(&phase->spec, "OUTPUT_STRIDE", output_stride);
    join->base.reads_in_place |= input_stride > 0;
    join->base.writes_in_place |= output_stride > 0;
}

static void define_source(ffl_phase *phase, const ffl_join_spec *spec)
{
    ffl_define(&phase->spec, "FORWARD", spec->kind != FFL_JOIN_SIGNAL);
    ffl_define(&phase->spec, "HAS_GAINS", spec->has_gains);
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
    ffl_phase *phase = &join->phases[MAIN];

    if (spec->band_count > join->points || !ffl_lay_out(&request, &phase->layout))
        return false;
    define_signals(join, phase, "analysis.cu", spec->input, FFL_RING_ONLY);
    ffl_define(&phase->spec, "DETRENDS", spec->detrends);
    ffl_define(&phase->spec, "GIVES", gives_of(spec));
    ffl_define(&phase->spec, "BANDS", spec->band_count);
    ffl_define(&phase->spec, "BAND_SHARE", BAND_SHARE);
    return true;
}

static bool design_long_synthesis(ffl_cuda_join *join)
{
    const ffl_join_spec *spec = &join->base.spec;
    ffl_layout_request request = request_for(join, FFL_RING_ONLY, FFL_RING_ONLY, false);
    ffl_phase *columns = &join->phases[COLUMNS_BACK];
    ffl_kernel_spec *sums = &join->phases[OVERLAP_ADD].spec;

    request.even_run *= FFL_WRITE_TIME / FFL_READ_TIME;
    if (!ffl_lay_out(&request, &columns->layout))
        return false;
    define_signals(join, columns, "columns_back.cu", FFL_RING_ONLY, FFL_RING_ONLY);
    join->base.writes_in_place = spec->output == FFL_PLANAR;
    *sums = (ffl_kernel_spec){"overlap_add.cu", spec->precision, STREAMING_THREADS, 1};
    ffl_define(sums, "LENGTH", spec->size);
    ffl_define(sums, "HOP", spec->hop);
    ffl_define(sums, "ROWS", 1 + spec->iq);
    ffl_define(sums, "VALUES", SUMMED_VALUES);
    ffl_define(sums, "OUTPUT_STRIDE", join->base.writes_in_place);
    return true;
}

static void size_batches(ffl_cuda_join *join)
{
    const ffl_join_spec *spec = &join->base.spec;
    const int64_t bytes = join->points * ffl_point_bytes(spec) << gives_signal(spec);
    const int64_t tile = ffl_max(1, join->phases[MAIN].layout.tile_channels);
    const int64_t room = ffl_max(tile, SCRATCH_BYTES / spec->sharers / bytes);
    /* An inverse passes its sums from batch to batch, which a long batch does less often. */
    const int64_t least_frames = gives_signal(spec) ? SLAB_FRAMES : LEAST_BATCH;
    const int64_t wanted =
        spec->expected_frames ? spec->expected_frames / spec->hop + 2 : MOST_BATCH;

    join->batch_channels =
        ffl_min(spec->channels, ffl_max(1, room / ffl_min(wanted, least_frames) / tile) * tile);
    join->batch_steps = ffl_min(ffl_min(wanted, MOST_BATCH), room / join->batch_channels);
    join->base.scratch_bytes = join->batch_channels * join->batch_steps * bytes;
}

/* With the fewest columns that are short enough for a tile to have several side by side. */
static bool design_long_frames(ffl_cuda_join *join)
{
    const ffl_join_spec *spec = &join->base.spec;
    const int64_t most_columns = packing_of(spec) == FFL_PACK_NEIGHBOURS ? 18 : 32;
    /* In f64, shorter ones are what lets a tile read several channels together. */
    const int64_t column_bytes =
        COLUMN_KIB * FFL_KIB >> (spec->kind == FFL_JOIN_SPECTRA && spec->input == FFL_INTERLEAVED &&
                                 spec->precision == FFTFLOW_F64);
    ffl_phase *combine = &join->phases[COMBINE];

    for (int64_t each = 2; each <= most_columns; each++) {
        if (join->points % each == 0 &&
            (join->columns == 1 ||
             join->points / join->columns * ffl_point_bytes(spec) > column_bytes))
            join->columns = each;
    }
    if (join->columns == 1 || spec->kind == FFL_JOIN_FEATURES || spec->detrends ||
        (spec->kind != FFL_JOIN_SIGNAL && !design_analysis(join)) ||
        (gives_signal(spec) && !design_long_synthesis(join)))
        return false;
    combine->spec = (ffl_kernel_spec){"combine.cu", spec->precision, STREAMING_THREADS, 1};
    define_source(combine, spec);
    ffl_define(&combine->spec, "BACKWARD", gives_signal(spec));
    ffl_define(&combine->spec, "POINTS", join->points / join->columns);
    ffl_define(&combine->spec, "COLUMNS", join->columns);
    ffl_define(&combine->spec, "PACKING", packing_of(spec));
    size_batches(join);
    join->base.method = "passes over columns";
    return true;
}

/* The most stretches of a channel whose sums are not in shared memory. */
static int64_t most_stretches(const ffl_cuda_join *join)
{
    const ffl_cuda_context *context = (const ffl_cuda_context *)join->base.context;
    const ffl_fft_layout *layout = &join->phases[MAIN].layout;

    return layout->tile_steps *
           ffl_ceil_div((int64_t)4 * context->processors,
                        ffl_ceil_div(join->base.spec.channels, layout->tile_channels));
}

static bool design_synthesis(ffl_cuda_join *join, bool shares_sums)
{
    const ffl_join_spec *spec = &join->base.spec;
    const int64_t overhang = spec->size - spec->hop;
    ffl_phase *phase = &join->phases[MAIN];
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
                                   most_stretches(join) * pitch * ffl_point_bytes(spec) / 2;
    return true;
}

static bool is_too_slow(const ffl_cuda_join *join)
{
    const ffl_fft_layout *layout = &join->phases[MAIN].layout;

    return join->base.spec.kind == FFL_JOIN_SPECTRA && !join->base.reads_in_place &&
           layout->least_blocks == 1 &&
           layout->slowness * (layout->passes == 4 ? FOUR_PASS_TIME : ONE_WAY_TIME) >
               MOST_SINGLE_TIME;
}

bool ffl_design_frames(ffl_cuda_join *join)
{
    const ffl_join_spec *spec = &join->base.spec;

    join->points = packing_of(spec) == FFL_PACK_NEIGHBOURS ? spec->size / 2 : spec->size;
    join->columns = 1;
    join->batch_channels = spec->channels;
    join->batch_steps = MOST_LAUNCH_FRAMES / spec->hop;
    /* In bulk the link sets the pace, and compiling would only delay the start. */
    if (spec->pace != FFTFLOW_PACE_RESIDENT)
        return false;
    join->base.method = "one kernel";
    join->base.writes_in_place = !gives_signal(spec);
    if (gives_signal(spec) ? design_synthesis(join, true) || design_synthesis(join, false)
                           : design_analysis(join) && !is_too_slow(join))
        return true;
    join->phases[MAIN] = (ffl_phase){0};
    return design_long_frames(join);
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
    ffl_phase *last = &join->phases[join->columns > 1 ? COMBINE : MAIN];
    const int64_t points = join->points / join->columns;

    for (ffl_phase *phase = join->phases; phase < join->phases + FFL_MOST_PHASES; phase++) {
        if (phase->layout.points > 0)
            FFL_TRY(ffl_make_twiddles(join, phase));
    }
    if (join->columns > 1)
        FFL_TRY(ffl_make_table(join, last, join->columns, points, combining, &last->twiddles));
    return ffl_make_table(join, last, 1, points / 2 + 1, untangling, &last->twists);
}

/*
 * Every stretch but the first repeats some frames, and thread blocks run in waves, so this is the
 * length that ends the last wave soonest.
 */
static int64_t choose_stretch(const ffl_cuda_join *join, int64_t frames, int64_t early)
{
    const ffl_phase *phase = &join->phases[MAIN];
    const int64_t groups = ffl_ceil_div(join->base.spec.channels, phase->layout.tile_channels);
    const int64_t resident = ffl_kernel_resident_blocks(phase->kernel);
    int64_t best = 0;
    int64_t best_time = INT64_MAX;

    for (int64_t waves = 1; waves <= MOST_WAVES; waves++) {
        int64_t stretches = ffl_max(1, waves * resident / groups) * phase->layout.tile_steps;

        if (join->base.scratch_bytes > 0)
            stretches = ffl_min(stretches, most_stretches(join));

        const int64_t length = ffl_max(1, ffl_ceil_div(frames - early, stretches));
        const int64_t time = ffl_ceil_div(groups * stretches / phase->layout.tile_steps, resident) *
                             (length + early);
        if (time < best_time) {
            best = length;
            best_time = time;
        }
    }
    return best;
}

static fftflow_status synthesise(const ffl_cuda_join *join, ffl_kernel_arguments arguments,
                                 cudaStream_t stream)
{
    const ffl_phase *phase = &join->phases[MAIN];
    const int64_t early = ffl_ceil_div(join->base.spec.size, arguments.hop) - 1;

    arguments.stretch = (int)choose_stretch(join, arguments.steps, early);

    const int64_t stretches = ffl_max(1, ffl_ceil_div(arguments.steps - early, arguments.stretch));
    return ffl_phase_launch(
        phase, ffl_layout_grid(&phase->layout, arguments.channels, stretches, INT64_MAX), arguments,
        stream);
}

/* In turn, whichever of the phases the join has. */
static fftflow_status run_phases(const ffl_cuda_join *join, ffl_kernel_arguments arguments,
                                 cudaStream_t stream)
{
    const ffl_join_spec *spec = &join->base.spec;
    const int64_t points = join->points / join->columns;
    const int64_t butterflies = packing_of(spec) == FFL_PACK_NEIGHBOURS ? points / 2 + 1 : points;
    const int64_t values = ((arguments.steps - 1) * spec->hop + spec->size) << spec->iq;

    for (int i = 0; i < FFL_MOST_PHASES; i++) {
        const ffl_phase *phase = &join->phases[i];
        const ffl_fft_layout *layout = &phase->layout;
        /* Channels that share their cache lines run together too. */
        const int64_t slab = ffl_max(layout->suits_interleaved ? 1 : SLAB_FRAMES * join->columns,
                                     layout->tile_steps);
        ffl_grid grid = {ffl_ceil_div(butterflies, STREAMING_THREADS), arguments.channels,
                         arguments.steps};

        if (!phase->kernel)
            continue;
        if (i == OVERLAP_ADD)
            grid = (ffl_grid){ffl_ceil_div(values, (int64_t)STREAMING_THREADS * SUMMED_VALUES),
                              arguments.channels, 1};
        else if (i != COMBINE)
            grid =
                ffl_layout_grid(layout, arguments.channels, arguments.steps * join->columns, slab);
        FFL_TRY(ffl_phase_launch(phase, grid, arguments, stream));
    }
    return FFTFLOW_OK;
}

static int64_t row_bytes(const ffl_join_spec *spec)
{
    const int64_t bins = spec->band_count ? spec->band_count : ffl_bin_count(spec->size, spec->iq);

    return bins * ffl_point_bytes(spec) >> (spec->kind == FFL_JOIN_FEATURES);
}

static ffl_kernel_arguments arguments_of(const ffl_frames_op *op, int64_t frame, int64_t channel)
{
    const ffl_cuda_join *join = (const ffl_cuda_join *)op->join;
    const ffl_join_spec *spec = &op->join->spec;
    const ffl_operand *gains = &op->gains;
    const int64_t steps = ffl_min(join->batch_steps, op->frames - frame);
    const int64_t overhang = spec->size - spec->hop;
    const int64_t position = op->position + frame * spec->hop;
    const ffl_ring_source to = {op->to.ring, position, position + steps * spec->hop + overhang};
    const int64_t gain_row = ffl_min(gains->first_row + frame, gains->rows - 1);
    ffl_kernel_arguments arguments = {
        .channels = (int)ffl_min(join->batch_channels, spec->channels - channel),
        .steps = (int)steps,
        .hop = (int)spec->hop,
        .counted = ffl_narrow(ffl_max(op->from.counted - position, frame > 0 ? overhang : 0)),
        .counters = (ffl_kernel_counters *)op->counters,
        .scratch = op->scratch,
        .packs = op->packs,
        .reflects = op->from.source.reflect,
        .origin = position,
        .row_stride = spec->channels,
        .window = op->window,
        .inverse_window = op->inverse_window,
        .gain_channels = gains->channels,
        .last_gain_row = gains->rows - 1 - gain_row,
        .bands = (const ffl_kernel_band *)op->bands,
        .weights = op->weights,
        .floor_db = op->floor_db,
        .carried = (int)(frame > 0 ? overhang : op->carried)};

    if (spec->kind != FFL_JOIN_SIGNAL)
        arguments.from =
            ffl_signal_argument(op->join, &op->from.source, &op->from.samples, position, channel);
    if (gives_signal(spec))
        arguments.to = ffl_signal_argument(op->join, &to, &op->to.samples, position, channel);
    if (op->spectra)
        arguments.spectra =
            (char *)op->spectra + (frame * spec->channels + channel) * row_bytes(spec);
    if (spec->has_gains)
        arguments.gains =
            (const char *)gains->values +
            (gain_row * gains->channels + (gains->channels > 1 ? channel : 0)) * row_bytes(spec);
    if (op->scratch)
        arguments.frames = (char *)op->scratch + op->join->scratch_bytes / 2;
    return arguments;
}

fftflow_status ffl_run_frames(const ffl_frames_op *op, cudaStream_t stream)
{
    const ffl_cuda_join *join = (const ffl_cuda_join *)op->join;
    const ffl_join_spec *spec = &op->join->spec;

    for (int64_t frame = 0; frame < op->frames; frame += join->batch_steps) {
        for (int64_t channel = 0; channel < spec->channels; channel += join->batch_channels)
            FFL_TRY((gives_signal(spec) && join->columns == 1 ? synthesise : run_phases)(
                join, arguments_of(op, frame, channel), stream));
    }
    return FFTFLOW_OK;
}
