/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An oscillator's phasors, for the kernels that shift. */
#ifndef FFL_CUDA_SHIFT_CUH
#define FFL_CUDA_SHIFT_CUH

#include "backends/cuda/device.cuh"

template <typename real>
static __device__ __forceinline__ cplx<real> phasor_at(const ffl_oscillator &oscillator,
                                                       int64_t position)
{
    const uint64_t phase = ffl_oscillator_phase(&oscillator, position);
    cplx<real> phasor;

    if constexpr (std::is_same_v<real, float>)
        sincospif((float)(int32_t)(phase >> 32) * 0x1p-31F, &phasor.y, &phasor.x);
    else
        sincospi((double)(int64_t)phase * 0x1p-63, &phasor.y, &phasor.x);
    return phasor;
}

#endif
