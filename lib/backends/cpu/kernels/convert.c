/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Between samples and rings, a tile at a time. */
#include "backends/cpu/kernels/counting.h"
#include "backends/cpu/kernels/interleave.h"

#define TILE_VALUES 16384
#define TILE_CHANNELS 64

/* Inlines `call` for each format, so that each gets a loop that vectorises. */
#define FOR_FORMAT(format, call)                                                                   \
    switch (format) {                                                                              \
    case FFTFLOW_U8:                                                                               \
        call(FFTFLOW_U8);                                                                          \
        break;                                                                                     \
    case FFTFLOW_S8:                                                                               \
        call(FFTFLOW_S8);                                                                          \
        break;                                                                                     \
    case FFTFLOW_S16:                                                                              \
        call(FFTFLOW_S16);                                                                         \
        break;                                                                                     \
    case FFTFLOW_S24:                                                                              \
        call(FFTFLOW_S24);                                                                         \
        break;                                                                                     \
    case FFTFLOW_S32:                                                                              \
        call(FFTFLOW_S32);                                                                         \
        break;                                                                                     \
    case FFTFLOW_F32:                                                                              \
        call(FFTFLOW_F32);                                                                         \
        break;                                                                                     \
    default:                                                                                       \
        call(FFTFLOW_F64);                                                                         \
    }

typedef struct tile {
    real values[TILE_VALUES];
    int64_t first_frame;
    int64_t first_channel;
    int64_t frames;
    int64_t channels;
    ffl_counters counted;
} tile;

static void load(const ffl_convert_op *op, int64_t index, real *restrict to, int64_t count)
{
    const void *restrict samples = op->samples;

#define LOAD(format)                                                                               \
    for (int64_t i = 0; i < count; i++)                                                            \
    ffl_load_sample(samples, format, index + i, &to[i])
    FOR_FORMAT(op->format, LOAD)
#undef LOAD
}

FFL_INLINE void store_unchecked(void *samples, fftflow_format format, int64_t index, real value)
{
    if (format == FFTFLOW_F32)
        ((float *)samples)[index] = (float)value;
    else if (format == FFTFLOW_F64)
        ((double *)samples)[index] = value;
    else
        ffl_store_integer(samples, format, index,
                          (int32_t)rint(value * (real)ffl_full_scale(format)));
}

static void store_fitting(const ffl_convert_op *op, int64_t index, const real *restrict from,
                          int64_t count)
{
    void *restrict samples = op->samples;

#define STORE(format)                                                                              \
    for (int64_t i = 0; i < count; i++)                                                            \
    store_unchecked(samples, format, index + i, from[i])
    FOR_FORMAT(op->format, STORE)
#undef STORE
}

/* Dither goes by a value's place in the interleaved stream, whatever the layout. */
static float dither_at(const ffl_convert_op *op, const tile *piece, int value)
{
    const int64_t frame = op->position + piece->first_frame + value / (int)piece->channels;

    return ffl_dither(
        (uint64_t)(frame * op->ring.rows + piece->first_channel + value % (int)piece->channels));
}

static void store_with_care(const ffl_convert_op *op, int64_t index, tile *piece, int64_t first,
                            int64_t count)
{
    const real *from = piece->values + first;
    ffl_counters *counted = &piece->counted;
    real peak = 0;

    for (int64_t i = 0; i < count; i++) {
        const float dither = op->dither ? dither_at(op, piece, (int)(first + i)) : 0;
        counted->clipped += ffl_store_sample(op->samples, op->format, index + i, from[i], dither);
        peak = fabs(from[i]) > peak ? fabs(from[i]) : peak;
    }
    note_peak(counted, peak);
}

static interleaving move_of(const ffl_convert_op *op, tile *piece)
{
    const ring_run rows =
        ring_run_at(&op->ring, piece->first_channel, op->position + piece->first_frame, 1);

    return (interleaving){rows.samples,    op->ring.capacity, piece->values,
                          piece->channels, piece->channels,   piece->frames};
}

/* The rows of the ring that are interleaved with each other among the samples. */
static int64_t plane_rows(const ffl_convert_op *op)
{
    return op->ring.rows / ffl_max(1, op->planes);
}

/* The values of a tile that lie in one piece among the samples: all, or a frame's. */
static int64_t stretch_length(const ffl_convert_op *op, const tile *piece)
{
    return piece->channels == plane_rows(op) ? piece->channels * piece->frames : piece->channels;
}

static int64_t sample_index(const ffl_convert_op *op, const tile *piece, int64_t value)
{
    if (op->planes > 1)
        return piece->first_channel * op->stride + piece->first_frame * piece->channels + value;
    return (piece->first_frame + value / piece->channels) * op->ring.rows + piece->first_channel;
}

static void unpack_tile(const ffl_convert_op *op, tile *piece)
{
    const int64_t count = piece->channels * piece->frames;
    const int64_t stretch = stretch_length(op, piece);

    for (int64_t i = 0; i < count; i += stretch)
        load(op, sample_index(op, piece, i), piece->values + i, stretch);
    if (ffl_format_is_float(op->format))
        piece->counted.non_finite += admit(piece->values, count, 0);

    const interleaving move = move_of(op, piece);
    deinterleave(&move);
}

static void pack_tile(const ffl_convert_op *op, tile *piece)
{
    const int64_t count = piece->channels * piece->frames;
    const int64_t stretch = stretch_length(op, piece);
    const double limit =
        ffl_format_is_float(op->format) ? FLT_MAX : 1 - 1 / (double)ffl_full_scale(op->format);
    const interleaving move = move_of(op, piece);

    interleave(&move);

    const double peak = largest(piece->values, count);
    const bool fits = peak <= limit && !op->dither;
    if (fits)
        note_peak(&piece->counted, peak);
    for (int64_t i = 0; i < count; i += stretch) {
        if (fits)
            store_fitting(op, sample_index(op, piece, i), piece->values + i, stretch);
        else
            store_with_care(op, sample_index(op, piece, i), piece, i, stretch);
    }
}

static int64_t tile_frames(const ffl_convert_op *op)
{
    return TILE_VALUES / ffl_min(plane_rows(op), TILE_CHANNELS);
}

/* Converts the frames of a plane from `frame` up to `last`, which are no more than a tile's. */
static void convert_frames(const ffl_op *whole, int64_t plane, int64_t frame, int64_t last,
                           tile *piece)
{
    const ffl_convert_op *op = &whole->convert;
    const int64_t rows = plane_rows(op);

    for (; frame < last; frame += piece->frames) {
        piece->first_frame = frame;
        piece->frames = ring_run_at(&op->ring, 0, op->position + frame, last - frame).count;
        for (int64_t row = 0; row < rows; row += TILE_CHANNELS) {
            piece->first_channel = plane * rows + row;
            piece->channels = ffl_min(TILE_CHANNELS, rows - row);
            if (whole->kind == FFL_OP_UNPACK)
                unpack_tile(op, piece);
            else
                pack_tile(op, piece);
        }
    }
}

static void convert_range(const void *job, int64_t first, int64_t end, int worker)
{
    const ffl_op *whole = job;
    const ffl_convert_op *op = &whole->convert;
    const int64_t frames = tile_frames(op);
    const int64_t tiles = ffl_ceil_div(op->frames, frames);
    tile piece;

    (void)worker;
    piece.counted = (ffl_counters){0};
    for (int64_t item = first; item < end; item++)
        convert_frames(whole, item / tiles, item % tiles * frames,
                       ffl_min(op->frames, (item % tiles + 1) * frames), &piece);
    add_counters(op->counters, &piece.counted);
}

void VARIANT(convert)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_convert_op *convert = &op->convert;
    const int64_t frames = tile_frames(convert);

    ffl_cpu_share(workers, ffl_max(1, convert->planes) * ffl_ceil_div(convert->frames, frames),
                  ffl_min(frames, convert->frames) * plane_rows(convert), convert_range, op);
}

void VARIANT(publish)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_counters *from = op->publish.from;
    ffl_counters *to = op->publish.to;

    (void)workers;
    __atomic_store_n(&to->clipped, from->clipped, __ATOMIC_RELAXED);
    __atomic_store_n(&to->non_finite, from->non_finite, __ATOMIC_RELAXED);
    __atomic_store_n(&to->peak_bits, from->peak_bits, __ATOMIC_RELAXED);
    __atomic_store_n(&to->tallied, from->tallied, __ATOMIC_RELAXED);
    __atomic_store_n(&to->floored, from->floored, __ATOMIC_RELAXED);
}

void VARIANT(tally)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_tally_op *own = &op->tally;
    const int samples = (int)ffl_min(own->count, FFL_TALLY_SAMPLES);

    (void)workers;
    own->counters->tallied += (uint64_t)samples;
    for (int i = 0; i < samples; i++)
        own->counters->floored +=
            ((const real *)own->levels)[ffl_tally_index(own, i)] <= (real)own->floor_db;
}
