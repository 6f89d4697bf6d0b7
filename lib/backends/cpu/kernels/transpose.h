/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef FFL_CPU_TRANSPOSE_H
#define FFL_CPU_TRANSPOSE_H

#include <string.h>

#include "backends/cpu/kernels/kernels.h"

typedef real quad __attribute__((vector_size(4 * sizeof(real))));
typedef real_bits quad_indices __attribute__((vector_size(sizeof(quad))));

FFL_INLINE void transpose_4x4(real *to, int64_t to_stride, const real *from, int64_t from_stride)
{
    quad rows[4];

    for (int i = 0; i < 4; i++)
        memcpy(&rows[i], from + i * from_stride, sizeof(quad));

    const quad low_01 = SHUFFLE(quad_indices, rows[0], rows[1], 0, 4, 1, 5);
    const quad high_01 = SHUFFLE(quad_indices, rows[0], rows[1], 2, 6, 3, 7);
    const quad low_23 = SHUFFLE(quad_indices, rows[2], rows[3], 0, 4, 1, 5);
    const quad high_23 = SHUFFLE(quad_indices, rows[2], rows[3], 2, 6, 3, 7);
    rows[0] = SHUFFLE(quad_indices, low_01, low_23, 0, 1, 4, 5);
    rows[1] = SHUFFLE(quad_indices, low_01, low_23, 2, 3, 6, 7);
    rows[2] = SHUFFLE(quad_indices, high_01, high_23, 0, 1, 4, 5);
    rows[3] = SHUFFLE(quad_indices, high_01, high_23, 2, 3, 6, 7);
    for (int i = 0; i < 4; i++)
        memcpy(to + i * to_stride, &rows[i], sizeof(quad));
}

/*
 * Moves `channels` by `frames` samples between rows that lie `stride` apart and an interleaved
 * tile. It goes along the rows, which are the side that is not in the cache.
 */
FFL_INLINE void transpose(real *restrict rows, int64_t stride, real *restrict tile,
                          int64_t channels, int64_t frames, bool into_rows)
{
    const int64_t whole_channels = channels / 4 * 4;
    const int64_t whole_frames = frames / 4 * 4;

    if (channels <= 2) {
        for (int64_t frame = 0; frame < frames; frame++) {
            for (int64_t channel = 0; channel < channels; channel++) {
                if (into_rows)
                    rows[channel * stride + frame] = tile[frame * channels + channel];
                else
                    tile[frame * channels + channel] = rows[channel * stride + frame];
            }
        }
        return;
    }
    for (int64_t channel = 0; channel < whole_channels; channel += 4) {
        for (int64_t frame = 0; frame < whole_frames; frame += 4) {
            real *in_rows = rows + channel * stride + frame;
            real *in_tile = tile + frame * channels + channel;
            if (into_rows)
                transpose_4x4(in_rows, stride, in_tile, channels);
            else
                transpose_4x4(in_tile, channels, in_rows, stride);
        }
    }
    for (int64_t channel = 0; channel < channels; channel++) {
        for (int64_t frame = channel < whole_channels ? whole_frames : 0; frame < frames; frame++) {
            if (into_rows)
                rows[channel * stride + frame] = tile[frame * channels + channel];
            else
                tile[frame * channels + channel] = rows[channel * stride + frame];
        }
    }
}

#endif
