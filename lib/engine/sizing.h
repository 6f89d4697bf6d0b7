/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How much input a chain takes at a time. */
#ifndef FFL_ENGINE_SIZING_H
#define FFL_ENGINE_SIZING_H

#include "engine/scheduler.h"

/* Sets `block_frames` and `slot_frames` in `info`, whose streams are set. */
void ffl_choose_sizes(const ffl_scheduler *scheduler, const ffl_runtime *runtime,
                      const fftflow_chain_settings *settings, fftflow_chain_info *info);

#endif
