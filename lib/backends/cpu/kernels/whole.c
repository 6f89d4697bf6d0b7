/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Transforms of whole rows, the transposition that makes rows of columns, and imports. */
#include <string.h>

#include "backends/cpu/kernels/kernels.h"
#include "backends/cpu/plan.h"

/* What the FFT library asks of memory that it was not planned with. */
#define FFT_ALIGNMENT 16
#define TILE 32

static bool is_aligned(const void *row)
{
    return (uintptr_t)row % FFT_ALIGNMENT == 0;
}

/* An item is a lane: a share of the rows, with scratch of its own. */
static void whole_range(const void *job, int64_t first, int64_t end, int worker)
{
    const ffl_whole_op *op = job;
    const ffl_cpu_plan *plan = (const ffl_cpu_plan *)op->plan;
    const ffl_plan_spec *spec = &plan->base.spec;
    const int64_t samples = spec->size * (spec->iq ? 2 : 1);
    const int64_t bins = 2 * ffl_bin_count(spec->size, spec->iq);
    const int64_t from_values = plan->forward ? samples : bins;
    const int64_t to_values = plan->forward ? bins : samples;

    (void)worker;
    for (int64_t row = first * spec->batch / plan->lanes; row < end * spec->batch / plan->lanes;
         row++) {
        real *from = (real *)op->from + row * from_values;
        real *to = (real *)op->to + row * to_values;
        real *made = is_aligned(to) ? to : ffl_cpu_scratch(plan, (int)first, 1);

        if (!is_aligned(from))
            from = memcpy(ffl_cpu_scratch(plan, (int)first, 0), from,
                          (size_t)from_values * sizeof(real));
        ffl_fft_run(plan->forward ? plan->forward : plan->inverse, from, made);
        if (made != to)
            memcpy(to, made, (size_t)to_values * sizeof(real));
    }
}

void VARIANT(whole)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_cpu_plan *plan = (const ffl_cpu_plan *)op->whole.plan;

    ffl_cpu_share(workers, plan->lanes, plan->base.spec.size * plan->base.spec.batch / plan->lanes,
                  whole_range, &op->whole);
}

FFL_INLINE void transpose_tile(const ffl_transpose_op *op, int64_t item, int64_t parts)
{
    const int64_t across = ffl_ceil_div(op->columns, TILE);
    const int64_t down = ffl_ceil_div(op->rows, TILE);
    const int64_t first_column = item % across * TILE;
    const int64_t first_row = item / across % down * TILE;
    const int64_t offset = item / across / down * op->rows * op->columns * parts;
    const real *restrict from = (const real *)op->from + offset;
    real *restrict to = (real *)op->to + offset;

    for (int64_t c = first_column; c < ffl_min(first_column + TILE, op->columns); c++) {
        for (int64_t r = first_row; r < ffl_min(first_row + TILE, op->rows); r++)
            memcpy(to + (c * op->rows + r) * parts, from + (r * op->columns + c) * parts,
                   (size_t)parts * sizeof(real));
    }
}

static void transpose_range(const void *job, int64_t first, int64_t end, int worker)
{
    const ffl_transpose_op *op = job;

    (void)worker;
    for (int64_t item = first; item < end; item++) {
        if (op->is_complex)
            transpose_tile(op, item, 2);
        else
            transpose_tile(op, item, 1);
    }
}

void VARIANT(transpose)(const ffl_op *op, ffl_workers *workers)
{
    const ffl_transpose_op *own = &op->transpose;

    ffl_cpu_share(workers,
                  own->planes * ffl_ceil_div(own->rows, TILE) * ffl_ceil_div(own->columns, TILE),
                  ffl_min(own->rows, TILE) * ffl_min(own->columns, TILE), transpose_range, own);
}

static void import_range(const void *job, int64_t first, int64_t end, int worker)
{
    const ffl_import_op *op = job;

    (void)worker;
    for (int64_t index = first; index < end; index++)
        ((real *)op->to)[index] = (real)ffl_import_value(op, index);
}

void VARIANT(import)(const ffl_op *op, ffl_workers *workers)
{
    ffl_cpu_share(workers, ffl_import_count(&op->imported), 1, import_range, &op->imported);
}
