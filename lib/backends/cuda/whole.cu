/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a whole transform needs beside cuFFT, and imports. */
#include "backends/cuda/device.cuh"

/* Writes are in order. Reads are not, which the cache and the transfers on each side both hide. */
template <typename element>
static __global__ void transpose(ffl_transpose_op op)
{
    const int64_t index = thread_index();
    const int64_t line = index / op.rows;
    const int64_t plane = line / op.columns;
    const int64_t row = index % op.rows;

    if (plane < op.planes)
        ((element *)op.to)[index] =
            ((const element *)op.from)[(plane * op.rows + row) * op.columns + line % op.columns];
}

cudaError_t ffl_launch_transpose(const ffl_op *op, cudaStream_t stream)
{
    const ffl_transpose_op &own = op->transpose;
    const unsigned blocks = blocks_for(own.planes * own.rows * own.columns);

    return with_precision(op, [&](auto zero) {
        using real = decltype(zero);

        if (own.is_complex)
            transpose<cplx<real>><<<blocks, THREADS, 0, stream>>>(own);
        else
            transpose<real><<<blocks, THREADS, 0, stream>>>(own);
    });
}

template <typename real>
static __global__ void clear_ends(cplx<real> *spectra, int64_t size, int64_t rows)
{
    if (thread_index() >= rows)
        return;

    cplx<real> *row = spectra + thread_index() * ffl_bin_count(size, false);
    row[0].y = 0;
    if (size % 2 == 0)
        row[size / 2].y = 0;
}

cudaError_t ffl_launch_clear_ends(const ffl_op *op, int64_t size, int64_t rows, cudaStream_t stream)
{
    return with_precision(op, [&](auto zero) {
        using real = decltype(zero);

        clear_ends<real>
            <<<blocks_for(rows), THREADS, 0, stream>>>((cplx<real> *)op->whole.from, size, rows);
    });
}

template <typename real>
static __global__ void import_values(ffl_import_op op)
{
    if (thread_index() < ffl_import_count(&op))
        ((real *)op.to)[thread_index()] = (real)ffl_import_value(&op, thread_index());
}

cudaError_t ffl_launch_import(const ffl_op *op, cudaStream_t stream)
{
    const unsigned blocks = blocks_for(ffl_import_count(&op->imported));

    return with_precision(op, [&](auto zero) {
        import_values<decltype(zero)><<<blocks, THREADS, 0, stream>>>(op->imported);
    });
}
