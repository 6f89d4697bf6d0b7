/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which input a filter's output stands for, so that names and speakers follow their channels. */
#ifndef FFL_CONVOLVE_ORIGIN_H
#define FFL_CONVOLVE_ORIGIN_H

#include "stages/node.h"

/*
 * The stage's `origin`. A mix that includes the input of its own number counts as that input: true
 * stereo still gives left and right.
 */
uint64_t ffl_convolve_origin(const fftflow_stage *stage, const fftflow_stream *in,
                             uint64_t channel);

#endif
