/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A chain in an audio callback, which takes a block and gives a block at once. */
#ifndef FFL_ENGINE_CALLBACK_H
#define FFL_ENGINE_CALLBACK_H

#include "engine/scheduler.h"

/* Refuses a program that does not give a frame for each that it takes, naming the stage. */
fftflow_status ffl_callback_check(const ffl_program *program);

/* The most that the output ever trails the input by, where that comes in whole blocks. */
int64_t ffl_callback_lag(const ffl_scheduler *scheduler, int64_t block);

/* A GPU loads each kernel when it first runs, which a callback has no time for. */
fftflow_status ffl_callback_warm_up(fftflow_chain *chain);

#endif
