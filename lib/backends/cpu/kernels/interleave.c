/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/cpu/kernels/interleave.h"

#include "backends/cpu/kernels/terms.h"

/* Frames that go together, so that each row is touched a whole cache line at a time. */
#define RUN (CACHE_LINE / (int64_t)sizeof(real))

typedef real quad __attribute__((vector_size(4 * sizeof(real)), aligned(sizeof(real)), may_alias));
typedef real_bits quad_indices __attribute__((vector_size(sizeof(quad))));

/* The column that one instruction takes along with the first: they zip 128 bits at a time. */
#define PARTNER (FFL_BITS / 32)

/* Either side may lack its last row. */
FFL_INLINE void transpose_4x4(real *to, int64_t to_pitch, int to_rows, const real *from,
                              int64_t from_pitch, int from_rows)
{
    quad rows[4];

    UNROLLED
    for (int i = 0; i < 4; i++)
        rows[i] = *(const quad *)(from + ffl_min(i, from_rows - 1) * from_pitch);

    const quad low_01 = SHUFFLE(quad_indices, rows[0], rows[1], 0, 4, PARTNER, PARTNER + 4);
    const quad high_01 = SHUFFLE(quad_indices, rows[0], rows[1], 3 - PARTNER, 7 - PARTNER, 3, 7);
    const quad low_23 = SHUFFLE(quad_indices, rows[2], rows[3], 0, 4, PARTNER, PARTNER + 4);
    const quad high_23 = SHUFFLE(quad_indices, rows[2], rows[3], 3 - PARTNER, 7 - PARTNER, 3, 7);
    rows[0] = SHUFFLE(quad_indices, low_01, low_23, 0, 1, 4, 5);
    rows[PARTNER] = SHUFFLE(quad_indices, low_01, low_23, 2, 3, 6, 7);
    rows[3 - PARTNER] = SHUFFLE(quad_indices, high_01, high_23, 0, 1, 4, 5);
    rows[3] = SHUFFLE(quad_indices, high_01, high_23, 2, 3, 6, 7);
    UNROLLED
    for (int i = 0; i < to_rows; i++)
        *(quad *)(to + i * to_pitch) = rows[i];
}

/* The processor does not see the next frames coming when it is given only a part of each. */
FFL_INLINE void prefetch_frames(interleaving move, int64_t first, int64_t end)
{
    for (int64_t frame = first; frame < ffl_min(end, move.count); frame++) {
        const real *values = move.frames + frame * move.frame_pitch;

        for (int64_t i = 0; i < move.width; i += RUN)
            __builtin_prefetch(values + i, 0, 3);
        __builtin_prefetch(values + move.width - 1, 0, 3);
    }
}

/* These two give the frames that they have moved. */

/* Whole frames of three `rows` reach into the next, which is written later: so not the last one. */
FFL_INLINE int64_t move_quads(interleaving move, int rows, bool into_rows)
{
    int64_t frame = 0;

    for (; frame + RUN + (rows < 4) <= move.count; frame += RUN) {
        if (move.frame_pitch > move.width)
            prefetch_frames(move, frame + 2 * RUN, frame + 3 * RUN);
        for (int64_t next = 0; next < move.width; next += 4) {
            const int64_t row = ffl_min(next, move.width - rows);
            real *in_rows = move.rows + row * move.row_pitch + frame;
            real *in_frames = move.frames + frame * move.frame_pitch + row;

            UNROLLED
            for (int64_t i = 0; i < RUN; i += 4) {
                real *four = in_frames + i * move.frame_pitch;

                if (into_rows)
                    transpose_4x4(in_rows + i, move.row_pitch, rows, four, move.frame_pitch, 4);
                else
                    transpose_4x4(four, move.frame_pitch, 4, in_rows + i, move.row_pitch, rows);
            }
        }
    }
    return frame;
}

FFL_INLINE int64_t move_pairs(interleaving move, bool into_rows)
{
    const parts rows = {move.rows, move.rows + move.row_pitch};
    int64_t frame = 0;

    for (; frame + LANES <= move.count; frame += LANES) {
        if (into_rows)
            store(rows, frame, load_pairs(move.frames, frame));
        else
            store_pairs(move.frames, frame, load(rows, frame));
    }
    return frame;
}

FFL_INLINE void move_all(interleaving move, bool into_rows)
{
    int64_t done = 0;

    if (move.frame_pitch == 1) {
        memcpy(into_rows ? move.rows : move.frames, into_rows ? move.frames : move.rows,
               (size_t)move.count * sizeof(real));
        return;
    }
    if (move.width == 2 && move.frame_pitch == 2)
        done = move_pairs(move, into_rows);
    else if (move.width == 3 && move.frame_pitch == 3)
        done = move_quads(move, 3, into_rows);
    else if (move.width >= 4)
        done = move_quads(move, 4, into_rows);
    for (int64_t row = 0; row < move.width; row++) {
        for (int64_t frame = done; frame < move.count; frame++) {
            real *in_rows = move.rows + row * move.row_pitch + frame;
            real *in_frames = move.frames + frame * move.frame_pitch + row;

            *(into_rows ? in_rows : in_frames) = *(into_rows ? in_frames : in_rows);
        }
    }
}

void deinterleave(const interleaving *move)
{
    move_all(*move, true);
}

void interleave(const interleaving *move)
{
    move_all(*move, false);
}
