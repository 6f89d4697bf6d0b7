/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/cuda/joined/layout.h"

#include <math.h>

#define WARP 32
#define MOST_THREADS 1024
#define MOST_GRID 65535
#define REGISTERS 65536
#define BANK_BYTES 128
#define SECTOR_BYTES 32
#define MOST_RADIX 32
#define MOST_PRIME 13
#define MOST_ROUNDS 4
#define MOST_BLOCKS 16
/* The even run of layout.h for bins: of columns, and where they are far apart. */
#define COLUMN_RUN 24.0
#define BIN_MAJOR_RUN 48.0
#define MOST_TILE_CHANNELS 32

/* Fitted to timings on an H200. What each register of points past 32 adds to a transform's cost: */
#define REGISTER_COST 0.005
/* The cost of two, three and four passes, in instructions for each point. */
#define TWO_PASSES 24
#define THREE_PASSES 32
#define FOUR_PASSES 52
#define EXTRA_PASS_COST 20
/* Mirrors that a warp cannot trade go through shared memory. Trading takes registers instead. */
#define UNTRADED_COST 8
#define TRADING_REGISTERS 16
/* What a thread needs beside its points, where it only transforms one way. */
#define OTHER_REGISTERS 24

static int point_bytes(const ffl_fft_layout *layout)
{
    return 2 * ffl_format_size(layout->precision);
}

static int data_registers(const ffl_fft_layout *layout)
{
    return layout->held * point_bytes(layout) / 4;
}

static bool has_small_factors(int64_t number)
{
    for (int factor = 2; factor <= MOST_PRIME; factor++) {
        while (number % factor == 0)
            number /= factor;
    }
    return number == 1;
}

bool ffl_layout_can_trade(const ffl_fft_layout *layout)
{
    const int butterflies = layout->points / layout->radices[layout->passes - 1];

    return WARP % layout->lanes == 0 && !layout->rest_across && butterflies % layout->lanes == 0 &&
           layout->points / layout->lanes % 2 == 0;
}

static int extra_registers(const ffl_layout_request *request, const ffl_fft_layout *layout)
{
    return request->extra_registers +
           (request->shapes_mirrors && ffl_layout_can_trade(layout) ? TRADING_REGISTERS : 0);
}

/* With fewer, a thread spills many. */
static int least_registers(const ffl_fft_layout *layout, int extra)
{
    return data_registers(layout) * 5 / 4 + OTHER_REGISTERS + extra;
}

/* A processor has four quarters, and each holds whole warps. */
static int most_warps(int registers)
{
    return 4 * (REGISTERS / 4 / WARP / (int)ffl_round_up(registers, 8));
}

/* The first radix decides how the later passes fall on the banks, so it gets the most twos. */
static void lead_with_twos(ffl_fft_layout *layout)
{
    int *radices = layout->radices;

    for (int pass = 1; pass < layout->passes; pass++) {
        const int radix = radices[pass];

        if (radix > 4 && (radix & -radix) > (radices[0] & -radices[0])) {
            radices[pass] = radices[0];
            radices[0] = radix;
        }
    }
}

/* The first cell of a thread's first butterfly in a pass, or -1 if it has none. */
static int first_cell(const ffl_fft_layout *layout, int pass, int thread)
{
    const int tile = layout->tile_channels * layout->tile_steps;
    const bool is_across = pass == 0 ? layout->first_across : layout->rest_across;
    int butterfly = is_across ? thread / tile : thread % layout->lanes;
    const int slot = is_across ? thread % tile : thread / layout->lanes;
    const int by_step =
        slot % layout->tile_steps * layout->tile_channels + slot / layout->tile_steps;
    int cell = (is_across && pass > 0 ? by_step : slot) * layout->pitch;
    int rest = layout->points;

    if (thread >= tile * layout->lanes || butterfly >= layout->points / layout->radices[pass])
        return -1;
    for (int done = 0; done < pass; done++) {
        rest /= layout->radices[done];
        cell += butterfly % layout->radices[done] * (done == 0 ? layout->first_pitch : rest);
        butterfly /= layout->radices[done];
    }
    return cell + butterfly;
}

/* The turns that shared memory takes for one access of each pass. */
static int count_turns(const ffl_fft_layout *layout)
{
    const int banks = BANK_BYTES / point_bytes(layout);
    int turns = 0;

    for (int pass = 0; pass < layout->passes; pass++) {
        for (int first = 0; first < ffl_min(layout->threads, (int64_t)2 * WARP); first += banks) {
            int uses[BANK_BYTES] = {0};
            int most = 0;

            for (int thread = first; thread < first + banks; thread++) {
                const int cell = first_cell(layout, pass, thread);

                if (cell >= 0)
                    most = (int)ffl_max(most, ++uses[cell % banks]);
            }
            turns += pass > 0 && pass + 1 < layout->passes ? 2 * most : most;
        }
    }
    return turns;
}

static int shared_bytes(const ffl_layout_request *request, const ffl_fft_layout *layout, int pitch)
{
    if (layout->passes == 1 && request->has_columns_after)
        return 0;
    return layout->tile_channels * layout->tile_steps *
           (pitch * point_bytes(layout) + request->extra_bytes);
}

/* The thread blocks that a processor holds. Where they are few, it pays to spill a little. */
static int count_blocks(const ffl_layout_request *request, const ffl_fft_layout *layout, int pitch)
{
    const int warps = layout->threads / WARP;
    const int roomy = most_warps(least_registers(layout, extra_registers(request, layout))) / warps;
    const int tight = most_warps(least_registers(layout, 0)) / warps;

    return (int)ffl_min(ffl_min(ffl_max(roomy, ffl_min(2, tight)),
                                ffl_min(MOST_BLOCKS, MOST_THREADS / layout->threads)),
                        (request->most_shared_bytes + FFL_KIB) /
                            (shared_bytes(request, layout, pitch) + FFL_KIB));
}

/* The fewest turns, but a cell of padding costs a little, and a thread block less costs much. */
static void choose_padding(const ffl_layout_request *request, ffl_fft_layout *layout)
{
    const int banks = BANK_BYTES / point_bytes(layout);
    const int gaps = layout->first_across || layout->lanes % banks != 0 ? banks : 1;
    const int rest = layout->points / layout->radices[0];
    ffl_fft_layout trial = *layout;
    double best = INFINITY;

    for (int i = 0; i < banks * gaps; i++) {
        trial.first_pitch = rest + i / gaps;
        /* A real transform has one bin more than it has points. */
        trial.pitch =
            (int)ffl_max((int64_t)trial.first_pitch * layout->radices[0], layout->points + 1) +
            i % gaps;

        const int blocks = count_blocks(request, &trial, trial.pitch);
        const double cost =
            blocks > 0 ? count_turns(&trial) * pow(trial.pitch, 0.3) / blocks : INFINITY;
        if (cost < best) {
            *layout = trial;
            best = cost;
        }
    }
}

static double sample_run(const ffl_layout_request *request, const ffl_fft_layout *layout)
{
    const int channels = layout->tile_channels;
    const int bytes = channels * request->interleaved_bytes;

    if (!layout->suits_interleaved)
        return request->column_bytes ? layout->tile_steps * request->column_bytes : BANK_BYTES;
    if (channels == request->channels)
        return request->column_bytes ? bytes * layout->tile_steps : BANK_BYTES;

    const bool is_aligned = BANK_BYTES % bytes == 0 && request->channels % channels == 0;
    return fmax(is_aligned ? bytes : bytes / (1 + (double)bytes / BANK_BYTES),
                request->column_bytes ? 0
                                      : BANK_BYTES * channels / (2.0 * (double)request->channels));
}

double ffl_layout_busy_share(const ffl_fft_layout *layout, int64_t channels)
{
    const int tile = layout->tile_channels * layout->tile_steps;

    return (double)tile * layout->lanes / layout->threads * (double)channels /
           (double)ffl_round_up(channels, layout->tile_channels);
}

/* Idle threads count, and so do few thread blocks, which cannot hide each other's waits. */
static double estimate_slowness(const ffl_layout_request *request, const ffl_fft_layout *layout)
{
    const double busy = ffl_layout_busy_share(layout, request->channels);
    const double filled =
        fmin(1, (double)layout->least_blocks * layout->threads *
                    least_registers(layout, extra_registers(request, layout)) / REGISTERS);
    const bool waits_alone =
        WARP % layout->lanes == 0 && !layout->first_across && !layout->rest_across;
    const double crowding =
        1 + (waits_alone ? 0.2 : 0.8) * fmax(0, 1.0 / layout->least_blocks - 1.0 / 6);
    const double work = crowding / busy / sqrt(filled) * (1 + 4.0 / layout->threads);
    const double samples = request->even_run / layout->sample_run;
    const int beside = request->is_bin_major ? layout->tile_channels : layout->tile_steps;
    const double bins = layout->rest_across ? (request->is_bin_major ? BIN_MAJOR_RUN : COLUMN_RUN) /
                                                  fmin(BANK_BYTES, beside * point_bytes(layout))
                                            : 0;

    return hypot(work, samples + bins) +
           (request->interleaved_bytes && !layout->suits_interleaved ? request->conversion : 0);
}

static void try_tile(const ffl_layout_request *request, ffl_fft_layout trial, ffl_fft_layout *best)
{
    const int tile = trial.tile_channels * trial.tile_steps;

    trial.threads = (int)ffl_round_up((int64_t)tile * trial.lanes, WARP);
    trial.first_across = trial.suits_interleaved || request->column_bytes;
    trial.rest_across = request->has_columns_after || request->is_bin_major;
    /* Padding takes up to this. */
    trial.least_blocks = count_blocks(request, &trial, trial.points + trial.radices[0] + 8);
    if (trial.least_blocks < 1)
        return;
    trial.sample_run = fmin(BANK_BYTES, sample_run(request, &trial));
    trial.slowness = estimate_slowness(request, &trial);
    if (trial.slowness < best->slowness)
        *best = trial;
}

static void try_steps(const ffl_layout_request *request, ffl_fft_layout trial, ffl_fft_layout *best)
{
    const bool has_even_tiles = request->column_bytes || (trial.lanes & (trial.lanes - 1)) == 0;
    const int most =
        request->tile_steps ? request->tile_steps : (request->is_bin_major ? 1 : MOST_THREADS);

    for (trial.tile_steps = (int)ffl_max(1, request->tile_steps);
         trial.tile_steps <= most &&
         trial.tile_channels * trial.tile_steps * trial.lanes <= MOST_THREADS;
         trial.tile_steps += has_even_tiles ? trial.tile_steps : 1)
        try_tile(request, trial, best);
}

/* Where frames are whole sectors, a tile should not straddle them. */
static bool keeps_alignment(const ffl_layout_request *request, int tile_channels)
{
    const int bytes = tile_channels * request->interleaved_bytes;

    return request->channels * request->interleaved_bytes % SECTOR_BYTES != 0 ||
           bytes % SECTOR_BYTES == 0 || SECTOR_BYTES % bytes == 0;
}

static void choose_tile(const ffl_layout_request *request, ffl_fft_layout *layout)
{
    ffl_fft_layout trial = *layout;
    const int64_t most = request->interleaved_bytes || request->is_bin_major
                             ? ffl_min(MOST_TILE_CHANNELS, MOST_THREADS / layout->lanes)
                             : 1;

    layout->slowness = INFINITY;
    for (trial.tile_channels = 1; trial.tile_channels <= ffl_min(request->channels, most);
         trial.tile_channels++) {
        trial.suits_interleaved = false;
        if (trial.tile_channels == 1 || request->is_bin_major)
            try_steps(request, trial, layout);
        trial.suits_interleaved = true;
        if (request->interleaved_bytes && keeps_alignment(request, trial.tile_channels))
            try_steps(request, trial, layout);
    }
}

typedef struct search {
    const ffl_layout_request *request;
    ffl_fft_layout trial;
    ffl_fft_layout *best;
    double best_cost;
} search;

/* The cost is in instructions for each point. Idle threads count, and so do many registers. */
static void try_lanes(search *self, int lanes)
{
    static const double overheads[] = {0, 12, TWO_PASSES, THREE_PASSES, FOUR_PASSES};
    ffl_fft_layout trial = self->trial;
    const bool is_shunned = self->request->shuns_passes && trial.passes > 2;
    const double overhead = overheads[trial.passes] + is_shunned * EXTRA_PASS_COST;
    double cost = 0;

    trial.lanes = lanes;
    trial.held = self->request->least_held;
    for (int pass = 0; pass < trial.passes; pass++) {
        const int radix = trial.radices[pass];
        const int held = (int)ffl_ceil_div(trial.points / radix, lanes) * radix;

        trial.held = (int)ffl_max(trial.held, held);
        cost += (overhead / trial.passes + 3 * log2((double)ffl_max(radix, 4))) * held * lanes /
                trial.points;
    }
    lead_with_twos(&trial);
    if (self->request->shapes_mirrors && !ffl_layout_can_trade(&trial))
        cost += UNTRADED_COST;
    /* With few lanes, a warp's runs of samples are short. */
    cost *= 1 + REGISTER_COST * (double)ffl_max(0, data_registers(&trial) - 32) +
            (lanes < 8 && !self->request->column_bytes ? 0.8 / lanes : 0);
    cost += 1e-3 * self->trial.radices[0] + 1e-6 * trial.held;
    if (cost >= self->best_cost || data_registers(&trial) > 128)
        return;
    choose_tile(self->request, &trial);
    if (cost * trial.slowness < self->best_cost) {
        *self->best = trial;
        self->best_cost = cost * trial.slowness;
    }
}

/* Every way to factor what is `left`, longest first. */
static void try_radices(search *self, int pass, int left)
{
    const ffl_layout_request *request = self->request;
    ffl_fft_layout *trial = &self->trial;
    /* Turning interleaved channels into rows takes an exchange. */
    const int least_passes = request->has_columns_after && request->interleaved_bytes ? 2 : 1;

    trial->passes = pass;
    for (int i = 0; left == 1 && pass >= least_passes && i < pass * MOST_ROUNDS; i++)
        try_lanes(self, (int)ffl_ceil_div(trial->points / trial->radices[i / MOST_ROUNDS],
                                          1 + i % MOST_ROUNDS));
    for (int radix = pass > 0 ? trial->radices[pass - 1] : MOST_RADIX;
         pass < FFL_MOST_PASSES && radix > 1; radix--) {
        trial->radices[pass] = radix;
        if (left % radix == 0)
            try_radices(self, pass + 1, left / radix);
    }
}

bool ffl_lay_out(const ffl_layout_request *request, ffl_fft_layout *layout)
{
    search all = {request,
                  {request->precision, (int)request->points, .cluster = request->cluster},
                  layout,
                  INFINITY};

    if (request->points < 2 || request->points > (int64_t)MOST_THREADS * MOST_RADIX ||
        !has_small_factors(request->points))
        return false;
    try_radices(&all, 0, (int)request->points);
    if (all.best_cost == INFINITY || request->is_estimate)
        return all.best_cost < INFINITY;
    choose_padding(request, layout);
    layout->shared_bytes = shared_bytes(request, layout, layout->pitch);
    layout->least_blocks = count_blocks(request, layout, layout->pitch);
    return true;
}

ffl_kernel_spec ffl_layout_spec(const ffl_fft_layout *layout, const char *file)
{
    static const char *const radix_names[] = {"RADIX_0", "RADIX_1", "RADIX_2", "RADIX_3"};
    ffl_kernel_spec spec = {file,
                            layout->precision,
                            layout->tile_channels * layout->tile_steps * layout->lanes,
                            layout->least_blocks,
                            layout->shared_bytes,
                            .cluster = layout->cluster};

    ffl_define(&spec, "POINTS", layout->points);
    ffl_define(&spec, "PASSES", layout->passes);
    for (int pass = 0; pass < FFL_MOST_PASSES; pass++)
        ffl_define(&spec, radix_names[pass], pass < layout->passes ? layout->radices[pass] : 1);
    ffl_define(&spec, "LANES", layout->lanes);
    ffl_define(&spec, "TILE_CHANNELS", layout->tile_channels);
    ffl_define(&spec, "TILE_STEPS", layout->tile_steps);
    ffl_define(&spec, "FIRST_ACROSS", layout->first_across);
    ffl_define(&spec, "REST_ACROSS", layout->rest_across);
    ffl_define(&spec, "FIRST_PITCH", layout->first_pitch);
    ffl_define(&spec, "PITCH", layout->pitch);
    return spec;
}

ffl_grid ffl_layout_grid(const ffl_fft_layout *layout, int64_t channels, int64_t numbers,
                         int64_t slab)
{
    const int64_t groups = ffl_ceil_div(channels, layout->tile_channels);
    const int64_t tiles = ffl_ceil_div(numbers, layout->tile_steps);
    const int64_t slabs = groups > 1 ? ffl_clamp(numbers / slab, 1, ffl_min(tiles, MOST_GRID)) : 1;
    const int64_t width = ffl_round_up(ffl_ceil_div(tiles, slabs), ffl_max(1, layout->cluster));

    return (ffl_grid){width, groups, ffl_ceil_div(tiles, width)};
}
