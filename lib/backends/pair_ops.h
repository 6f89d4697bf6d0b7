/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The operations that relate channels to one another. They follow the rules of ops.h. */
#ifndef FFL_BACKENDS_PAIR_OPS_H
#define FFL_BACKENDS_PAIR_OPS_H

#include "backends/rings.h"

/* Every so many frames are shared out evenly among so many segments. Both are below 2^32. */
typedef struct ffl_spacing {
    int64_t frames;
    int64_t segments;
} ffl_spacing;

/* The first frame of a segment's share. */
FFL_INLINE int64_t ffl_spacing_start(ffl_spacing spacing, int64_t segment)
{
    return segment / spacing.segments * spacing.frames +
           segment % spacing.segments * spacing.frames / spacing.segments;
}

/*
 * Lays segments end to end from position 0 of `to`, within one turn. Each is the `length` samples
 * from `lead` before its share, or with no length that share alone, and then zeros up to `size`.
 */
typedef struct ffl_segments_op {
    ffl_ring_source from;
    ffl_ring to;
    ffl_spacing spacing;
    int64_t first;
    int64_t segments;
    int64_t lead;
    int64_t length;
    int64_t size;
} ffl_segments_op;

#define FFL_ALL_PAIRS (-1)

/* Which products of a reference and a channel are kept, each in a slot of bins. */
typedef struct ffl_pairs {
    int64_t channels;
    int64_t reference; /* from 0, or FFL_ALL_PAIRS */
    bool is_hermitian; /* references and channels are the same spectra, so of all pairs half are
                          kept */
    bool has_powers;   /* with one reference, each channel times itself follows */
} ffl_pairs;

FFL_INLINE int64_t ffl_pairs_references(const ffl_pairs *pairs)
{
    return pairs->reference == FFL_ALL_PAIRS ? pairs->channels : 1;
}

/* Whether a pair is kept only as its conjugate, in the slot of the two the other way round. */
FFL_INLINE bool ffl_pair_is_mirrored(const ffl_pairs *pairs, int64_t reference, int64_t channel)
{
    return pairs->is_hermitian && pairs->reference == FFL_ALL_PAIRS && channel < reference;
}

/* Here and above, `reference` counts among the references, so it is 0 where there is one. */
FFL_INLINE int64_t ffl_pair_slot(const ffl_pairs *pairs, int64_t reference, int64_t channel)
{
    return reference * pairs->channels + channel -
           (pairs->is_hermitian ? reference * (reference + 1) / 2 : 0);
}

FFL_INLINE int64_t ffl_pairs_slots(const ffl_pairs *pairs)
{
    return ffl_pair_slot(pairs, ffl_pairs_references(pairs) - 1, pairs->channels) +
           (pairs->has_powers ? pairs->channels : 0);
}

/*
 * Adds up conj(reference) * channel over each `group` of segments, into (groups, slots, bins). The
 * last group may be short. Both are complex: the channels (segments, channels, bins), and the
 * references likewise, but `reference_stride` from one segment to the next.
 */
typedef struct ffl_cross_op {
    const void *references;
    int64_t reference_stride;
    const void *spectra;
    ffl_pairs pairs;
    int64_t bins;
    int64_t segments;
    int64_t group;
    void *products;
} ffl_cross_op;

typedef enum ffl_relation {
    FFL_CROSS_POWER,
    FFL_COHERENCE, /* real; of one reference, it needs the powers */
    FFL_TRANSFER,
    FFL_PHASE_TRANSFORM, /* a magnitude of 1, with the odd bins negated to put lag 0 in the middle
                          */
} ffl_relation;

/* From Hermitian products, (rows, slots, bins), to (rows, references, channels, bins). */
typedef struct ffl_relate_op {
    const void *from;
    void *to;
    ffl_pairs pairs;
    ffl_relation relation;
    int64_t rows;
    int64_t bins;
    int64_t doubled_end; /* of cross power, the bins from 1 up to this count twice */
} ffl_relate_op;

#endif
