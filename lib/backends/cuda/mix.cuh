/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef FFL_CUDA_MIX_CUH
#define FFL_CUDA_MIX_CUH

#include "backends/cuda/device.cuh"

template <typename real>
static __device__ void mix_sample(const ffl_mix_op &op, unsigned row, int64_t frame)
{
    real &to = ring_row<real>(op.to, row, op.position + frame)[0];
    real value = 0;
    if (!ffl_ramp_is_zero(op.keep))
        value = to * (real)(op.keep.start + op.keep.slope * (double)frame);
    if (!ffl_ramp_is_zero(op.add))
        value += (real)(op.add.start + op.add.slope * (double)frame) *
                 source_sample<real>(op.from, row % (unsigned)op.from.ring.rows,
                                     op.from_position + frame);
    to = value;
}

#endif
