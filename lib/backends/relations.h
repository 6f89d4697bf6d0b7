/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The arithmetic of FFL_OP_RELATE, shared by the back ends. `real` is as in samples.h. */
#ifndef FFL_BACKENDS_RELATIONS_H
#define FFL_BACKENDS_RELATIONS_H

#include "backends/pair_ops.h"
#include "backends/samples.h"

/* Where one pair of one row lies in `from`, in real numbers. */
typedef struct ffl_pair_places {
    int64_t product;
    int64_t reference_power;
    int64_t channel_power;
    double imaginary_sign; /* 0 for a channel with itself */
} ffl_pair_places;

/* `index` counts the pairs of all rows. */
FFL_INLINE ffl_pair_places ffl_find_pair(const ffl_relate_op *op, int64_t index)
{
    const ffl_pairs *pairs = &op->pairs;
    const bool has_all = pairs->reference == FFL_ALL_PAIRS;
    const int64_t channel = index % pairs->channels;
    const int64_t reference = index / pairs->channels % ffl_pairs_references(pairs);
    const int64_t first =
        index / pairs->channels / ffl_pairs_references(pairs) * ffl_pairs_slots(pairs);
    const int64_t own = has_all ? reference : pairs->reference;
    const bool is_mirrored = ffl_pair_is_mirrored(pairs, reference, channel);
    const int64_t product =
        is_mirrored ? ffl_pair_slot(pairs, ffl_min(reference, channel), ffl_max(reference, channel))
                    : ffl_pair_slot(pairs, reference, channel);
    const int64_t power =
        has_all ? ffl_pair_slot(pairs, channel, channel) : pairs->channels + channel;
    const ffl_pair_places places = {2 * op->bins * (first + product),
                                    2 * op->bins * (first + ffl_pair_slot(pairs, reference, own)),
                                    2 * op->bins * (first + power),
                                    channel == own ? 0.0
                                    : is_mirrored  ? -1.0
                                                   : 1.0};

    return places;
}

/* Writes a bin of the pair whose output starts at `to`. Whatever would be 0 / 0 is 0. */
FFL_GENERIC void ffl_relate_bin(const ffl_relate_op *op, const ffl_pair_places *places, int64_t bin,
                                real *to)
{
    const real *from = (const real *)op->from + 2 * bin;
    const double re = from[places->product];
    const double im = from[places->product + 1] * places->imaginary_sign;
    double divisor = bin > 0 && bin < op->doubled_end ? 0.5 : 1;

    if (op->relation == FFL_COHERENCE) {
        const double first = from[places->reference_power];
        const double second = from[places->channel_power];
        const double share = re / first * (re / second) + im / first * (im / second);

        /* After an overflow it stays NaN, so that it is counted as clipped. */
        to[bin] = (real)(first == 0 || second == 0 ? 0 : share > 1 ? 1 : share);
        return;
    }
    if (op->relation == FFL_TRANSFER)
        divisor = from[places->reference_power];
    else if (op->relation == FFL_PHASE_TRANSFORM)
        divisor = hypot(re, im) * (bin % 2 ? -1 : 1);
    to[2 * bin] = (real)(divisor != 0 ? re / divisor : 0);
    to[2 * bin + 1] = (real)(divisor != 0 ? im / divisor : 0);
}

/* Real numbers in a pair's output. */
FFL_INLINE int64_t ffl_relate_width(const ffl_relate_op *op)
{
    return op->bins * (op->relation == FFL_COHERENCE ? 1 : 2);
}

FFL_INLINE int64_t ffl_relate_pairs(const ffl_relate_op *op)
{
    return op->rows * ffl_pairs_references(&op->pairs) * op->pairs.channels;
}

#endif
