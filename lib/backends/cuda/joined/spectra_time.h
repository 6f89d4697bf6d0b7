/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How long a design of the STFT takes, by which the planner chooses among them. */
#ifndef FFL_CUDA_JOINED_SPECTRA_TIME_H
#define FFL_CUDA_JOINED_SPECTRA_TIME_H

#include "backends/cuda/joined/join.h"

/* In picoseconds for a frame of a channel, on an H200. */
double ffl_spectra_time(const ffl_cuda_join *join);

#endif
