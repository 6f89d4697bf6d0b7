/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A chain's second input, whose frames come in step with those of the first. */
#ifndef FFL_ENGINE_SECOND_INPUT_H
#define FFL_ENGINE_SECOND_INPUT_H

#include "engine/scheduler.h"

/* Checks a second input, or NULL, against the nodes, and reserves the runtime's link for it. */
fftflow_status ffl_reserve_second_input(const ffl_scheduler *scheduler, ffl_runtime *runtime,
                                        const fftflow_stream *stream);

#endif
