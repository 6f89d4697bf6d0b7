/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * The operations that stages are written in. Each back end carries out all but the joined ones.
 * Pointers are device memory, and hold numbers of the operation's precision unless a format is
 * given.
 */
#ifndef FFL_BACKENDS_OPS_H
#define FFL_BACKENDS_OPS_H

#include "backends/band_ops.h"
#include "backends/import.h"
#include "backends/joined.h"
#include "backends/pair_ops.h"

typedef struct ffl_plan ffl_plan;

/* Rows of spectra of blocks. Block j of a row is at j modulo `capacity`. */
typedef struct ffl_blocks {
    void *data;
    int64_t capacity;
    int64_t stride; /* complex values from one block to the next */
} ffl_blocks;

/* Strides and ranges of bins are multiples of this, so that vector code has no remainder. */
#define FFL_BIN_GROUP 16
#define FFL_MAX_PARTITIONS 128

/* A factor that is `start` at the first frame and grows by `slope` a frame. */
typedef struct ffl_ramp {
    double start;
    double slope;
} ffl_ramp;

/*
 * Between samples of any format and a ring. With several `planes`, each holds the rows of one
 * channel, interleaved, and starts `stride` frames after the one before.
 */
typedef struct ffl_convert_op {
    void *samples;
    fftflow_format format;
    bool dither;
    ffl_ring ring;
    int64_t position;
    int64_t frames;
    ffl_counters *counters;
    int64_t planes;
    int64_t stride;
} ffl_convert_op;

typedef struct ffl_publish_op {
    const ffl_counters *from;
    ffl_counters *to; /* pinned host memory, which another thread may be reading */
} ffl_publish_op;

/*
 * to = keep * to + add * from. A term whose ramp is all zero is not read. `from` may have fewer
 * rows, which then repeat.
 */
typedef struct ffl_mix_op {
    ffl_ring to;
    int64_t position;
    int64_t frames;
    ffl_ramp keep;
    ffl_ring_source from;
    int64_t from_position;
    ffl_ramp add;
} ffl_mix_op;

/* Row r of `to` is the mean of the `terms` rows of `from` listed from rows[r * terms] on. */
typedef struct ffl_remix_op {
    ffl_ring from;
    ffl_ring to;
    int64_t position;
    int64_t frames;
    const int32_t *rows;
    int64_t terms;
} ffl_remix_op;

/*
 * Transforms each block of B samples together with the one before it. The 2B real samples go in
 * as B complex ones, which is their polynomial modulo X^B - i. Products of such spectra are
 * negacyclic convolutions: they wrap only into the half that overlap-save drops, and need none of
 * the untangling that a real transform does. The order of the bins is the back end's own.
 */
typedef struct ffl_block_forward_op {
    ffl_plan *plan;
    ffl_ring_source from;
    int64_t first_block;
    int64_t blocks;
    bool is_filter; /* take the block itself and then B zeros */
    ffl_blocks to;
} ffl_block_forward_op;

typedef struct ffl_path {
    int32_t input;  /* a row of `history` */
    int32_t kernel; /* a row of `kernels` */
    int32_t partitions;
} ffl_path;

/*
 * sum[o][t] is the total of kernel[p] * history[first_block + t - p] over the paths to o.
 * All three have the same stride.
 */
typedef struct ffl_multiply_op {
    ffl_blocks history;
    int64_t oldest_block; /* earlier ones are zero, and are not read */
    ffl_blocks kernels;
    const ffl_path *paths;
    const int32_t *path_starts; /* output o has those from [o] up to [o + 1] */
    int64_t most_paths;         /* to any one output */
    int64_t outputs;
    int64_t first_block;
    int64_t blocks;
    int64_t first_bin;
    int64_t bins;
    ffl_blocks sum;
} ffl_multiply_op;

/* Turns blocks 0 onward of `from` into B samples each. The round trip has a gain of B. */
typedef struct ffl_block_inverse_op {
    ffl_plan *plan;
    ffl_blocks from;
    int64_t blocks;
    double scale;
    bool accumulate;
    ffl_ring to;
    int64_t position;
    int64_t begin; /* earlier positions are left alone */
} ffl_block_inverse_op;

/*
 * The one and then the other, on every bin of the same sums. Those are only scratch, so a back end
 * may keep each row's in its cache.
 */
typedef struct ffl_multiply_inverse_op {
    ffl_multiply_op multiply;
    ffl_block_inverse_op inverse;
} ffl_multiply_inverse_op;

/* Windows and transforms frames that start `hop` apart, into (frames, channels, bins). */
typedef struct ffl_analyse_op {
    ffl_plan *plan;
    ffl_ring_source from;
    int64_t position;
    int64_t hop;
    int64_t frames;
    const void *window;
    void *spectra;
} ffl_analyse_op;

/* The reverse, unscaled: transforms, windows and adds up the frames, in order. */
typedef struct ffl_synthesise_op {
    ffl_plan *plan;
    const void *spectra;
    int64_t frames;
    int64_t hop;
    const void *window;
    ffl_ring to;
    int64_t position;
    int64_t carried; /* this many samples at `position` hold sums to add to; the rest are new */
} ffl_synthesise_op;

/*
 * Windows and transforms segments that start `hop` apart and lie wholly within `from`, and adds up
 * the squared magnitudes of each `group` of them, into (groups, channels, bins). The last group may
 * be short. A group's sum depends on its own segments alone, and not on its place in the operation.
 */
typedef struct ffl_periodogram_op {
    ffl_plan *plan;
    ffl_ring_source from;
    int64_t position;
    int64_t hop;
    int64_t segments;
    int64_t group;
    const void *window;
    bool detrends; /* each segment first loses its mean */
    void *powers;
    /* Where set, it gets the complex (segments, channels, bins), and there are no powers. */
    void *spectra;
} ffl_periodogram_op;

/*
 * Restores the level where overlap-add lacks frames: divides by 1 less the missing shares. These
 * are doubles, `length` each: start[p] at position p, and end[p] at end_position + p.
 */
typedef struct ffl_edges_op {
    ffl_ring ring;
    int64_t position;
    int64_t frames;
    const double *start;
    const double *end;
    int64_t length;
    int64_t end_position;
} ffl_edges_op;

#define FFL_PHASE_GROUP 16
#define FFL_MAX_FILTER_WIDTH 1024
/* Back ends are quick to decimate by whole factors up to this. */
#define FFL_MAX_DECIMATION 7
#define FFL_MAX_TUNE_PERIOD 64

/*
 * A filter for each of `period` outputs, which take the time of `advance` inputs. The taps are
 * (groups, width, FFL_PHASE_GROUP): a group of outputs shares `width` inputs, from
 * ffl_polyphase_start() on. An output at input time t has zeros for all but the 2 * reach inputs
 * from floor(t) - reach + 1.
 */
typedef struct ffl_polyphase {
    int64_t period;
    int64_t advance;
    int64_t reach;
    int64_t width;
} ffl_polyphase;

#define FFL_FARROW_TERMS 4
#define FFL_FARROW_UNIT 8 /* 2 * reach is a multiple of it */

/*
 * A filter for any time between inputs. That interval has 2^segment_bits segments, and in each a
 * tap is a polynomial, constant first. The taps are (segments, 2 * reach / FFL_FARROW_UNIT,
 * FFL_FARROW_TERMS, FFL_FARROW_UNIT).
 */
typedef struct ffl_farrow {
    int64_t whole;        /* inputs from one output to the next */
    uint64_t fraction[2]; /* and the rest of that in 128 bits, high half first */
    int64_t reach;        /* at least `whole` times 4 */
    int segment_bits;
} ffl_farrow;

/*
 * Filters each row onto other times, with output 0 at input 0. Positions may be negative. The bits
 * of an output do not depend on its place in the operation. resampling.h has the arithmetic.
 */
typedef struct ffl_resample_op {
    ffl_ring_source from;
    ffl_ring to;
    int64_t position;
    int64_t frames;
    const void *taps;
    ffl_polyphase polyphase; /* the operation's kind says which of these two it uses */
    ffl_farrow farrow;
    /*
     * FFL_OP_TUNE shifts the input on its way in, as ffl_shift_op does. Its polyphase bank
     * decimates by a whole factor, up to FFL_MAX_DECIMATION, and has a period of up to
     * FFL_MAX_TUNE_PERIOD.
     */
    ffl_oscillator oscillator;
} ffl_resample_op;

typedef enum ffl_op_kind {
    FFL_OP_UNPACK, /* counts non-finite samples, and takes them as zero */
    FFL_OP_PACK,   /* rounds, saturates, and counts clipping and the peak */
    FFL_OP_PUBLISH,
    FFL_OP_MIX,
    FFL_OP_REMIX,
    FFL_OP_IMPORT,
    FFL_OP_BLOCK_FORWARD,
    FFL_OP_MULTIPLY,
    FFL_OP_BLOCK_INVERSE,
    FFL_OP_MULTIPLY_INVERSE,
    FFL_OP_ANALYSE,
    FFL_OP_SYNTHESISE,
    FFL_OP_EDGES,
    FFL_OP_PERIODOGRAM,
    FFL_OP_AVERAGE,
    FFL_OP_SEGMENTS,
    FFL_OP_CROSS,
    FFL_OP_RELATE,
    FFL_OP_POLYPHASE,
    FFL_OP_FARROW,
    FFL_OP_TUNE,
    FFL_OP_SHIFT,
    FFL_OP_MAGNITUDE,
    FFL_OP_FOLD,
    FFL_OP_FEATURES,
    FFL_OP_TALLY,
    FFL_OP_MATH,
    FFL_OP_DENOISE,
    FFL_OP_WHOLE,
    FFL_OP_TRANSPOSE,
    FFL_OP_LOAD_FILTERS,
    FFL_OP_OVERLAP_SAVE,
    FFL_OP_FRAMES,
    FFL_OP_COUNT,
} ffl_op_kind;

/* An operation is never empty, and is plain data that a back end may copy and run later. */
typedef struct ffl_op {
    ffl_op_kind kind;
    fftflow_format precision;
    union {
        ffl_convert_op convert;
        ffl_publish_op publish;
        ffl_mix_op mix;
        ffl_remix_op remix;
        ffl_import_op imported;
        ffl_block_forward_op block_forward;
        ffl_multiply_op multiply;
        ffl_block_inverse_op block_inverse;
        ffl_multiply_inverse_op multiply_inverse;
        ffl_analyse_op analyse;
        ffl_synthesise_op synthesise;
        ffl_edges_op edges;
        ffl_periodogram_op periodogram;
        ffl_average_op average;
        ffl_segments_op segments;
        ffl_cross_op cross;
        ffl_relate_op relate;
        ffl_resample_op resample;
        ffl_shift_op shift;
        ffl_magnitude_op magnitude;
        ffl_fold_op fold;
        ffl_features_op features;
        ffl_tally_op tally;
        ffl_math_op math;
        ffl_denoise_op denoise;
        ffl_whole_op whole;
        ffl_transpose_op transpose;
        ffl_load_filters_op load_filters;
        ffl_overlap_save_op overlap_save;
        ffl_frames_op frames;
    };
} ffl_op;

FFL_INLINE ffl_op ffl_multiply_part(const ffl_op *op)
{
    ffl_op part = {FFL_OP_MULTIPLY, op->precision};

    part.multiply = op->multiply_inverse.multiply;
    return part;
}

FFL_INLINE ffl_op ffl_inverse_part(const ffl_op *op)
{
    ffl_op part = {FFL_OP_BLOCK_INVERSE, op->precision};

    part.block_inverse = op->multiply_inverse.inverse;
    return part;
}

FFL_INLINE bool ffl_ramp_is_zero(ffl_ramp ramp)
{
    return ramp.start == 0 && ramp.slope == 0;
}

/* In complex values from the start of `blocks`. */
FFL_INLINE int64_t ffl_block_offset(const ffl_blocks *blocks, int64_t row, int64_t block)
{
    return (row * blocks->capacity + ffl_modulo(block, blocks->capacity)) * blocks->stride;
}

/* The rows from `first` on. */

FFL_INLINE ffl_ring ffl_ring_rows(ffl_ring ring, int64_t first, int64_t count,
                                  fftflow_format precision)
{
    ring.data = (char *)ring.data + first * ring.capacity * ffl_format_size(precision);
    ring.rows = count;
    return ring;
}

FFL_INLINE ffl_blocks ffl_blocks_rows(ffl_blocks blocks, int64_t first, fftflow_format precision)
{
    blocks.data =
        (char *)blocks.data + ffl_block_offset(&blocks, first, 0) * 2 * ffl_format_size(precision);
    return blocks;
}

FFL_INLINE double ffl_edge_gain(const ffl_edges_op *op, int64_t position)
{
    const int64_t into_end = position - op->end_position;
    const double start = position < op->length ? op->start[position] : 0;
    const double end = into_end >= 0 && into_end < op->length ? op->end[into_end] : 0;
    const double share = 1 - start - end;

    /* Where no window reaches a sample, nothing of it is left to restore. */
    return share > 1e-14 ? 1 / share : 0;
}

#endif
