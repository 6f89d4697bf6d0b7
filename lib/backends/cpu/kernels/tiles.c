/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/cpu/kernels/tiles.h"

#include "backends/cpu/kernels/counting.h"
#include "backends/cpu/kernels/interleave.h"

/* A tile leaves room in the second cache for the transforms, if it can. */
#define USUAL_BYTES (256 * FFL_KIB)
#define MOST_BYTES FFL_MIB
/* A convolution reads its tile only once or twice, so the third cache still beats the rings. */
#define MOST_CONVOLVED_BYTES (2 * FFL_MIB)
/* Longer rows gain nothing. */
#define USUAL_SPAN 8192
/* Of each interleaved frame: memory is slow to give single lines. */
#define WANTED_LINES 4
#define TASKS_A_WORKER 4

static bool is_interleaved(const ffl_join_spec *spec)
{
    const bool gives_signal = spec->kind != FFL_JOIN_SPECTRA && spec->kind != FFL_JOIN_FEATURES;

    return spec->input == FFL_INTERLEAVED || (gives_signal && spec->output == FFL_INTERLEAVED);
}

tiling tiling_of(const ffl_join_spec *spec, int64_t length, int64_t advance,
                 int64_t wanted_channels)
{
    const int64_t sample_bytes = (int64_t)sizeof(real) << spec->iq;
    const int64_t all = ffl_max(spec->channels, spec->outputs);
    const int64_t a_line = is_interleaved(spec) ? ffl_min(all, CACHE_LINE / sample_bytes) : 1;
    const int64_t most_bytes = spec->taps ? MOST_CONVOLVED_BYTES : MOST_BYTES;
    const bool is_in_place = a_line == 1 || a_line * length * sample_bytes <= most_bytes;
    const int64_t step = is_in_place ? a_line : 1;
    /* A line's worth of a frame seldom starts on a line, so twice as much costs three, not four. */
    const bool takes_two = step > 1 && 2 * step * length * sample_bytes <= MOST_BYTES / 2;
    const int64_t least = step << takes_two;
    const int64_t most = ffl_max(wanted_channels, step > 1 ? WANTED_LINES * step : 1);
    const int64_t fitting = USUAL_BYTES / (2 * length * sample_bytes) / step * step;
    const int64_t channels = ffl_min(all, ffl_clamp(fitting, least, most));
    /* What one tile shares with the next is read twice, so it should be the lesser part. */
    const int64_t spare = ffl_max(
        length - advance, ffl_min(USUAL_SPAN, USUAL_BYTES / (channels * sample_bytes) - length));
    tiling cut = {spec->iq, is_in_place, step > 1 && channels < all, length,
                  advance,  channels,    spare / advance + 1};

    cut.pitch = row_pitch(span_of(&cut, cut.windows));
    cut.bytes = channels * cut.pitch * sample_bytes;
    return cut;
}

int64_t windows_a_task(const tiling *cut, int64_t channels, int64_t windows,
                       const ffl_workers *workers)
{
    const int64_t wanted = ffl_ceil_div((int64_t)TASKS_A_WORKER * ffl_workers_size(workers),
                                        ffl_ceil_div(channels, cut->channels));

    return ffl_ceil_div(windows, ffl_max(wanted, ffl_ceil_div(windows, cut->windows)));
}

static int64_t row_count(const tile *piece)
{
    return piece->channels << piece->cut->iq;
}

static int64_t ring_row(const tile *piece, int64_t row)
{
    return (piece->first_channel << piece->cut->iq) + row;
}

static real *tile_at(const tile *piece, int64_t row, int64_t position)
{
    return piece->rows + row * piece->cut->pitch + (position - piece->position);
}

static real *samples_at(const tile *piece, const ffl_samples *samples, int64_t row,
                        int64_t position)
{
    const int iq = piece->cut->iq;
    const int64_t sample = (piece->first_channel + (row >> iq)) * samples->channel_stride +
                           (position - samples->begin) * samples->frame_stride;

    return (real *)samples->data + (sample << iq) + (row & iq);
}

/* The tile's rows from `row` on, as many as are interleaved with each other in the samples. */
static interleaving plane_at(const tile *piece, const ffl_samples *samples, int64_t row,
                             int64_t begin, int64_t end)
{
    return (interleaving){tile_at(piece, row, begin),
                          piece->cut->pitch,
                          samples_at(piece, samples, row, begin),
                          samples->frame_stride << piece->cut->iq,
                          samples->frame_stride > 1 ? row_count(piece) : 1 << piece->cut->iq,
                          end - begin};
}

prefetch_rows prefetch_tile(const tile *piece, const ffl_samples *samples, int64_t begin,
                            int64_t end)
{
    const int iq = piece->cut->iq;
    const int64_t first = ffl_max(begin, samples->begin);
    const int64_t count = ffl_min(end, samples->end) - first;

    /* Beside a large tile, it would be out of the cache again before its turn. */
    if (!samples->data || count <= 0 || piece->cut->bytes > 3 * USUAL_BYTES / 2)
        return (prefetch_rows){0};

    const real *start = samples_at(piece, samples, 0, first);
    if (samples->frame_stride > 1)
        return rows_to_prefetch(start, row_count(piece), samples->frame_stride << iq, count);
    return rows_to_prefetch(start, count << iq, samples->channel_stride << iq, piece->channels);
}

static uint64_t read_samples(const tile *piece, const ffl_samples *from, int64_t begin, int64_t end,
                             int64_t first_counted)
{
    uint64_t non_finite = 0;

    for (int64_t row = 0; begin < end && row < row_count(piece);) {
        const interleaving move = plane_at(piece, from, row, begin, end);

        deinterleave(&move);
        for (int64_t i = 0; i < move.width; i++)
            non_finite += admit(tile_at(piece, row++, begin), end - begin, first_counted - begin);
    }
    return non_finite;
}

static void read_ring(const tile *piece, const ffl_ring *from, int64_t begin, int64_t end)
{
    while (begin < end) {
        const ring_run run = ring_run_at(from, ring_row(piece, 0), begin, end - begin);

        for (int64_t row = 0; row < row_count(piece); row++)
            memcpy(tile_at(piece, row, begin), run.samples + row * from->capacity,
                   (size_t)run.count * sizeof(real));
        begin += run.count;
    }
}

static void read_outside(const tile *piece, const ffl_input *from, int64_t begin, int64_t end)
{
    for (int64_t row = 0; begin < end && row < row_count(piece); row++)
        memset(tile_at(piece, row, begin), 0, (size_t)(end - begin) * sizeof(real));
    for (int64_t at = begin; from->source.reflect && at < end; at++) {
        const int64_t shown = ffl_ring_source_locate(&from->source, at);
        const real *in_ring = ring_run_at(&from->source.ring, ring_row(piece, 0), shown, 1).samples;

        for (int64_t row = 0; row < row_count(piece); row++) {
            const real value = from->samples.data && shown >= from->samples.begin
                                   ? *samples_at(piece, &from->samples, row, shown)
                                   : in_ring[row * from->source.ring.capacity];
            *tile_at(piece, row, at) = isfinite(value) ? value : 0;
        }
    }
}

uint64_t read_tile(const tile *piece, const ffl_input *from, int64_t count, int64_t first_counted)
{
    const int64_t tile_end = piece->position + count;
    const int64_t begin = ffl_clamp(from->source.begin, piece->position, tile_end);
    const int64_t end = ffl_clamp(from->source.end, begin, tile_end);
    const int64_t split = from->samples.data ? ffl_clamp(from->samples.begin, begin, end) : end;

    read_outside(piece, from, piece->position, begin);
    read_ring(piece, &from->source.ring, begin, split);
    read_outside(piece, from, end, tile_end);
    return read_samples(piece, &from->samples, split, end, ffl_max(first_counted, from->counted));
}

void write_tile(const tile *piece, const ffl_output *to, int64_t begin, int64_t end,
                ffl_counters *counted)
{
    if (begin >= end)
        return;

    const int64_t first = to->samples.data ? ffl_clamp(to->samples.begin, begin, end) : end;
    const int64_t last = to->samples.data ? ffl_clamp(to->samples.end, first, end) : end;

    for (int64_t row = 0; row < row_count(piece); row++) {
        ring_store(&to->ring, ring_row(piece, row), begin, tile_at(piece, row, begin),
                   first - begin);
        ring_store(&to->ring, ring_row(piece, row), last, tile_at(piece, row, last), end - last);
    }
    for (int64_t row = 0; first < last && row < row_count(piece);) {
        const interleaving move = plane_at(piece, &to->samples, row, first, last);

        for (int64_t i = 0; i < move.width; i++)
            saturate(tile_at(piece, row++, first), last - first, counted);
        interleave(&move);
    }
}
