/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The joined STFT: alone, to features, through gains and back, or only back. */
#include "backends/cpu/cpu.h"
#include "backends/cpu/kernels/counting.h"
#include "backends/cpu/kernels/features.h"
#include "backends/cpu/kernels/joins.h"
#include "backends/cpu/kernels/sorted_fft.h"
#include "backends/cpu/kernels/tiles.h"

/* Enough to fill the slots of a transform, where a step has few frames. */
#define WANTED_CHANNELS 16
/* A task that adds up frames repeats those that reach in from before it: at most a third. */
#define LEAST_STRETCH 2

typedef struct short_time {
    ffl_cpu_join join; /* its tables are a sorted_fft */
    tiling cut;
    int64_t bins;
    int64_t bins_pitch;
    int64_t values; /* in a row of the spectra or the features */
    bool analyses;
    bool synthesises;
    bool keeps_bins; /* in scratch, between a transform and their use */
    /* Where the parts of a worker's scratch begin. The first is the input's tile. */
    int64_t sums_offset;
    int64_t bins_offset;
    int64_t fft_offset;
    int64_t worker_bytes;
} short_time;

typedef struct job {
    const ffl_frames_op *op;
    int64_t task_frames;
} job;

/* Some frames of a tile, in the hands of a worker. */
typedef struct run {
    const short_time *self;
    const ffl_frames_op *op;
    const sorted_fft *fft;
    real *bins;
    frame_batch batch;
    tile input;
    tile sums;
    tile next; /* the next task's input */
    int64_t first_frame;
    ffl_counters counted;
    prefetcher ahead;
} run;

/* One frame of one channel, both counted within the run. They go by frame, and then by channel. */
typedef struct place {
    int64_t frame;
    int64_t channel;
} place;

static place place_after(const run *own, place at)
{
    return at.channel + 1 < own->input.channels ? (place){at.frame, at.channel + 1}
                                                : (place){at.frame + 1, 0};
}

static real *spectrum_at(const run *own, place at)
{
    const int64_t frame = own->first_frame + at.frame;

    return (real *)own->op->spectra +
           (frame * own->op->join->spec.channels + own->input.first_channel + at.channel) *
               own->self->values;
}

static prefetch_rows prefetch_spectra(const run *own, place first, int64_t count)
{
    const int64_t values = own->self->values;
    const int64_t channels = own->input.channels;
    const int64_t pitch = own->op->join->spec.channels * values;

    if (first.channel + count <= channels)
        return rows_to_prefetch(spectrum_at(own, first), count * values, pitch, 1);
    return rows_to_prefetch(spectrum_at(own, (place){first.frame}), channels * values, pitch,
                            ffl_ceil_div(first.channel + count, channels));
}

static void apply_gains(const run *own, place at, real *bins)
{
    const ffl_operand *gains = &own->op->gains;
    const int64_t frame = ffl_min(gains->first_row + own->first_frame + at.frame, gains->rows - 1);
    const int64_t channel = gains->channels == 1 ? 0 : own->input.first_channel + at.channel;
    const int64_t count = own->self->bins;
    const real *row = (const real *)gains->values + 2 * (frame * gains->channels + channel) * count;
    const int64_t last = count - LANES;
    /* First, since it may overlap the vector before it. */
    const terms end = times(load_pairs(bins, last), load_pairs(row, last));

    for (int64_t bin = 0; bin < last; bin += LANES)
        store_pairs(bins, bin, times(load_pairs(bins, bin), load_pairs(row, bin)));
    store_pairs(bins, last, end);
}

static ffl_features_op features_op(const run *own, const real *bins, real *to)
{
    const ffl_frames_op *op = own->op;

    return (ffl_features_op){{bins, to, 1, 1, own->self->bins},
                             op->join->spec.values,
                             op->join->spec.band_count,
                             op->bands,
                             op->weights,
                             op->floor_db};
}

static void use_bins(const run *own, place at, real *bins)
{
    const ffl_join_spec *spec = &own->op->join->spec;

    if (spec->kind == FFL_JOIN_ROUND_TRIP && spec->has_gains) {
        apply_gains(own, at, bins);
    } else if (own->self->keeps_bins && spec->kind == FFL_JOIN_FEATURES) {
        const ffl_features_op features = features_op(own, bins, spectrum_at(own, at));

        features_of(&features, 0);
    }
}

/* Checks what a batch has written to the caller's memory, in as few stretches as it can. */
static void pack_batch(run *own, place at, int64_t count)
{
    const int64_t values = own->self->values;
    const bool is_whole = own->input.channels == own->op->join->spec.channels;

    for (; count > 0; at = (place){at.frame + 1}) {
        const int64_t some = is_whole ? count : ffl_min(count, own->input.channels - at.channel);

        saturate(spectrum_at(own, at), some * values, &own->counted);
        count -= some;
    }
}

/* Points the batch at its frames in `signal`, and at their bins. */
static void aim_batch(const run *own, const tile *signal, place at, frame_batch *batch)
{
    const short_time *self = own->self;

    for (int64_t slot = 0; slot < own->fft->slots; slot++) {
        batch->samples[slot] = tile_channel(signal, at.channel, at.frame * self->cut.advance);
        batch->bins[slot] =
            self->keeps_bins ? own->bins + slot * self->bins_pitch : spectrum_at(own, at);
        if (slot + 1 < batch->count)
            at = place_after(own, at);
    }
}

static void analyse_batch(run *own, place first)
{
    const ffl_join_kind kind = own->op->join->spec.kind;
    frame_batch *batch = &own->batch;

    aim_batch(own, &own->input, first, batch);
    batch->window = own->op->window;
    if (kind == FFL_JOIN_SPECTRA)
        own->ahead.output = prefetch_spectra(own, first, batch->count);
    if (kind == FFL_JOIN_FEATURES && !own->self->keeps_bins) {
        const ffl_features_op features = features_op(own, NULL, NULL);

        bands_in_lanes(&features, own->fft->forward_in_lanes(own->fft, batch), batch->count,
                       batch->bins);
    } else {
        own->fft->forward(own->fft, batch);
    }
}

/* Gives the place after the last. */
static place do_batch(run *own, place first, int64_t count)
{
    const short_time *self = own->self;
    frame_batch *batch = &own->batch;
    place at = first;

    batch->count = count;
    if (self->analyses)
        analyse_batch(own, first);
    for (int64_t slot = 0; slot < count; slot++, at = place_after(own, at))
        use_bins(own, at, batch->bins[slot]);
    if (self->analyses && own->op->packs)
        pack_batch(own, first, count);
    if (self->synthesises) {
        aim_batch(own, &own->sums, first, batch);
        batch->window = own->op->inverse_window;
        own->fft->inverse(own->fft, batch);
    }
    return at;
}

/* Zeroes the sums of `frames`, but for what earlier frames of the task or the stream left. */
static void start_sums(const run *own, int64_t frames, int64_t frames_before, bool is_carried)
{
    const tiling *cut = &own->self->cut;
    const tile *sums = &own->sums;
    const int64_t position = sums->position;
    const int64_t span = span_of(cut, frames);

    if (frames_before == 0) {
        const ffl_input carried = {
            {own->op->to.ring, position, position + (is_carried ? own->op->carried : 0)}};

        (void)read_tile(sums, &carried, span, 0);
        return;
    }
    for (int64_t row = 0; row < sums->channels << cut->iq; row++) {
        real *values = sums->rows + row * cut->pitch;
        const int64_t kept = cut->length - cut->advance;

        memmove(values, values + frames_before * cut->advance, (size_t)kept * sizeof(real));
        memset(values + kept, 0, (size_t)(span - kept) * sizeof(real));
    }
}

/* The frames before one that overlap it. */
static int64_t overlapping(const short_time *self)
{
    return ffl_ceil_div(self->cut.length, self->cut.advance) - 1;
}

/* What is read after these `frames`, as far as it is new. */
static prefetch_rows prefetch_input(const run *own, int64_t frames)
{
    const tiling *cut = &own->self->cut;
    const ffl_samples *samples = &own->op->from.samples;
    const int64_t span = span_of(cut, frames);
    const int64_t end = own->input.position + span;

    if (cut->goes_across)
        return prefetch_tile(&own->next, samples, own->next.position, own->next.position + span);
    return prefetch_tile(&own->input, samples, end, end + frames * cut->advance);
}

static void do_frames(run *own, int64_t first, int64_t end)
{
    const short_time *self = own->self;
    const ffl_frames_op *op = own->op;
    const tiling *cut = &self->cut;
    const int64_t overhang = cut->length - cut->advance;
    const int64_t slots = own->fft->slots;
    const int64_t own_start = op->position + first * cut->advance;
    int64_t frames = 0;

    own->first_frame = self->synthesises ? ffl_max(0, first - overlapping(self)) : first;
    for (; own->first_frame < end; own->first_frame += frames) {
        const int64_t position = op->position + own->first_frame * cut->advance;
        const int64_t frames_before = frames;
        const bool opens = first == 0 && own->first_frame == 0;
        place at = {0};

        frames = ffl_min(cut->windows, end - own->first_frame);

        const int64_t next = position + frames * cut->advance;
        own->input.position = own->sums.position = position;
        if (self->analyses)
            own->counted.non_finite +=
                read_tile(&own->input, &op->from, span_of(cut, frames),
                          opens ? position : ffl_max(position, own_start) + overhang);
        if (self->synthesises)
            start_sums(own, frames, frames_before, opens);
        own->ahead = (prefetcher){prefetch_input(own, frames),
                                  prefetch_tile(&own->sums, &op->to.samples, position, next)};
        for (int64_t left = frames * own->input.channels; left > 0; left -= slots)
            at = do_batch(own, at, ffl_min(left, slots));
        if (self->synthesises)
            write_tile(&own->sums, &op->to, ffl_max(position, own_start),
                       next + (own->first_frame + frames == op->frames ? overhang : 0),
                       &own->counted);
    }
}

static void frames_range(const void *data, int64_t first, int64_t end, int worker)
{
    const job *shared = data;
    const ffl_frames_op *op = shared->op;
    const short_time *self = (const short_time *)op->join;
    const int64_t channels = op->join->spec.channels;
    const int64_t tasks = ffl_ceil_div(op->frames, shared->task_frames); /* to a tile */
    char *scratch = (char *)op->scratch + worker * self->worker_bytes;
    run own = {self, op, self->join.tables, (real *)(scratch + self->bins_offset),
               .batch = {.scratch = scratch + self->fft_offset, &own.ahead}};

    for (int64_t item = first; item < end; item++) {
        const task_place task = place_of_task(&self->cut, item, channels, tasks);
        const task_place next = place_of_task(&self->cut, item + 1, channels, tasks);
        const int64_t frame = task.run * shared->task_frames;

        own.input = tile_of(&self->cut, scratch, task.tile, channels, 0);
        own.sums = tile_of(&self->cut, scratch + self->sums_offset, task.tile, channels, 0);
        own.next = tile_of(&self->cut, NULL, next.tile, channels,
                           op->position + next.run * shared->task_frames * self->cut.advance);
        do_frames(&own, frame, ffl_min(op->frames, frame + shared->task_frames));
    }
    add_counters(op->counters, &own.counted);
}

/* As few as share out evenly, or so many that it does not matter. */
static int64_t frames_a_stretch(const short_time *self, int64_t tiles, int64_t frames,
                                const ffl_workers *workers)
{
    const int64_t sharers = ffl_workers_size(workers);
    const int64_t repeated = overlapping(self);
    int64_t best = frames;
    double least = INFINITY;

    for (int64_t cuts = 1; cuts <= 4 * sharers; cuts++) {
        const int64_t each = ffl_ceil_div(frames, cuts);
        /* Half a task more stands for the worker that is the last to finish. */
        const double time = ((double)ffl_ceil_div(tiles * cuts, sharers) + 0.25 * (sharers > 1)) *
                            (double)(each + (cuts > 1 ? repeated : 0));

        if (time < least && (cuts == 1 || each >= LEAST_STRETCH * repeated)) {
            least = time;
            best = each;
        }
    }
    return best;
}

static void run_frames(const ffl_op *whole, ffl_workers *workers)
{
    const ffl_frames_op *op = &whole->frames;
    const short_time *self = (const short_time *)op->join;
    const tiling *cut = &self->cut;
    const int64_t channels = op->join->spec.channels;
    const int64_t tiles = ffl_ceil_div(channels, cut->channels);
    const job shared = {op, self->synthesises ? frames_a_stretch(self, tiles, op->frames, workers)
                                              : windows_a_task(cut, channels, op->frames, workers)};

    ffl_cpu_share(workers, tiles * ffl_ceil_div(op->frames, shared.task_frames),
                  cut->channels * shared.task_frames * cut->length, frames_range, &shared);
}

fftflow_status VARIANT(short_time_new)(ffl_context *context, const ffl_join_spec *spec, int threads,
                                       ffl_cpu_join **join)
{
    if (!sorted_fft_has_size(spec->size))
        return FFTFLOW_OK;

    short_time *self = ffl_cpu_allocate(sizeof *self);
    if (!self)
        return FFTFLOW_ERROR_MEMORY;
    *self = (short_time){
        .join = {{context, *spec, "our own vector FFT, from input to output in one cache"},
                 run_frames},
        .bins = ffl_bin_count(spec->size, spec->iq),
        .analyses = spec->kind != FFL_JOIN_SIGNAL,
        .synthesises = spec->kind == FFL_JOIN_SIGNAL || spec->kind == FFL_JOIN_ROUND_TRIP,
    };
    self->values = spec->kind != FFL_JOIN_FEATURES ? 2 * self->bins
                   : spec->band_count              ? spec->band_count
                                                   : self->bins;
    *join = &self->join;

    ffl_join *base = &self->join.base;
    const sorted_fft *fft = self->join.tables =
        sorted_fft_new(spec->size, spec->iq, &base->device_bytes);
    if (!fft)
        return FFTFLOW_ERROR_MEMORY;
    self->cut = tiling_of(spec, spec->size, spec->hop, fft->slots > 1 ? WANTED_CHANNELS : 1);
    /* Sums are carried along a tile. */
    self->cut.goes_across &= !self->synthesises;
    self->sums_offset = self->analyses ? self->cut.bytes : 0;
    self->bins_offset = self->sums_offset + (self->synthesises ? self->cut.bytes : 0);
    self->keeps_bins = spec->kind == FFL_JOIN_FEATURES
                           ? !fft->forward_in_lanes || !can_sum_in_lanes(spec)
                           : spec->kind == FFL_JOIN_ROUND_TRIP;
    self->bins_pitch = self->keeps_bins ? row_pitch(2 * self->bins) : 0;
    self->fft_offset = self->bins_offset + fft->slots * self->bins_pitch * (int64_t)sizeof(real);
    self->worker_bytes = ffl_round_up(self->fft_offset + fft->scratch_bytes, CACHE_LINE);
    base->scratch_bytes = threads * self->worker_bytes;
    base->reads_in_place = self->cut.is_in_place;
    base->writes_in_place = self->cut.is_in_place || !self->synthesises;
    return FFTFLOW_OK;
}
