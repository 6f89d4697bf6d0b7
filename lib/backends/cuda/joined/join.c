/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/cuda/joined/join.h"

#include <math.h>
#include <stdlib.h>

static void set_phasor(const ffl_join *join, void *table, int64_t index, double turns)
{
    const double angle = 2 * M_PI * (turns - round(turns));

    if (join->spec.precision == FFTFLOW_F32)
        ((cufftComplex *)table)[index] = (cufftComplex){(float)cos(angle), (float)sin(angle)};
    else
        ((cufftDoubleComplex *)table)[index] = (cufftDoubleComplex){cos(angle), sin(angle)};
}

static int64_t table_bytes(const ffl_join *join, int64_t count)
{
    return 2 * count * ffl_format_size(join->spec.precision);
}

/* Frees `table`. */
static fftflow_status upload(ffl_join *join, void *table, int64_t count, void **memory)
{
    const fftflow_status status =
        ffl_cuda_upload_table(join->context, table, table_bytes(join, count), memory);

    join->device_bytes += table_bytes(join, count);
    free(table);
    return status;
}

fftflow_status ffl_make_table(ffl_cuda_join *join, const ffl_phase *phase, int64_t rows,
                              int64_t columns, ffl_turns *turns, void **table)
{
    void *values = malloc((size_t)table_bytes(&join->base, rows * columns));

    if (!values)
        return FFL_OUT_OF_MEMORY();
    for (int64_t i = 0; i < rows * columns; i++)
        set_phasor(&join->base, values, i, turns(join, phase, i / columns, i % columns));
    return upload(&join->base, values, rows * columns, table);
}

fftflow_status ffl_make_twiddles(ffl_cuda_join *join, ffl_phase *phase)
{
    const ffl_fft_layout *layout = &phase->layout;
    void *values = malloc((size_t)table_bytes(&join->base, (int64_t)2 * layout->points));
    int span = layout->points;
    int64_t count = 0;

    if (!values)
        return FFL_OUT_OF_MEMORY();
    for (int pass = 0; pass < layout->passes; span /= layout->radices[pass++]) {
        const int rest = span / layout->radices[pass];

        for (int i = 0; i < span; i++) {
            const int exponent = i / rest * (i % rest);
            set_phasor(&join->base, values, count++, -(double)exponent / span);
        }
    }
    return upload(&join->base, values, count, &phase->twiddles);
}

static int64_t sample_bytes(const ffl_join *join)
{
    return ffl_format_size(join->spec.precision) << join->spec.iq;
}

ffl_layout_request ffl_request_layout(const ffl_cuda_join *join, int64_t points, int64_t channels,
                                      ffl_order order)
{
    return (ffl_layout_request){
        .precision = join->base.spec.precision,
        .points = points,
        .channels = channels,
        .interleaved_bytes = order == FFL_INTERLEAVED ? (int)sample_bytes(&join->base) : 0,
        .is_estimate = join->is_estimate,
        .most_shared_bytes = ((const ffl_cuda_context *)join->base.context)->most_shared_bytes};
}

int64_t ffl_stride_in_place(const ffl_fft_layout *layout, int64_t channels, ffl_order order)
{
    return order == FFL_INTERLEAVED && layout->suits_interleaved ? channels : order == FFL_PLANAR;
}

/* A kernel's pointer may lie outside the memory that it reaches, which C has no pointers for. */
static void *offset(const void *memory, int64_t bytes)
{
    return (void *)((uintptr_t)memory + (uintptr_t)bytes); /* NOLINT(performance-no-int-to-ptr) */
}

ffl_kernel_signal ffl_signal_argument(const ffl_join *join, const ffl_ring_source *ring,
                                      const ffl_samples *samples, int64_t position, int64_t channel)
{
    const int64_t capacity = ring->ring.capacity;
    const int64_t turn_start = ring->begin - ffl_modulo(ring->begin, capacity);
    const int64_t sample =
        channel * samples->channel_stride + (position - samples->begin) * samples->frame_stride;
    const int64_t index = (channel << join->spec.iq) * capacity + position - turn_start;

    return (ffl_kernel_signal){
        .samples = offset(samples->data, sample * sample_bytes(join)),
        .channel_stride = samples->channel_stride,
        .samples_begin = ffl_narrow(
            (samples->data ? ffl_max(samples->begin, ring->begin) : ring->end) - position),
        .samples_end = ffl_narrow((samples->data ? samples->end : ring->end) - position),
        .ring = offset(ring->ring.data, index * ffl_format_size(join->spec.precision)),
        .capacity = capacity,
        .begin = ffl_narrow(ring->begin - position),
        .end = ffl_narrow(ring->end - position),
        .wrap = ffl_narrow(turn_start + capacity - position)};
}

fftflow_status ffl_phase_launch(const ffl_phase *phase, ffl_grid grid,
                                ffl_kernel_arguments arguments, cudaStream_t stream)
{
    arguments.twiddles = phase->twiddles;
    arguments.twists = phase->twists;
    return ffl_kernel_launch(phase->kernel, grid, &arguments, stream);
}
