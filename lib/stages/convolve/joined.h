/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A whole filter as one joined operation, which keeps nothing from one block to the next. */
#ifndef FFL_CONVOLVE_JOINED_H
#define FFL_CONVOLVE_JOINED_H

#include "stages/convolve/staging.h"

/*
 * `*join` stays NULL where the routing or the back end has none. Tap 0 is `lead` before the
 * filter's time zero, and a `block` of 0 is the back end's to choose.
 */
fftflow_status ffl_join_filter(const ffl_filter *filter, int64_t lead, int64_t block,
                               const ffl_node *node, ffl_join **join);

/* `load` has all but its taps and its first filter. */
fftflow_status ffl_load_joined_filter(const ffl_filter *filter, int64_t lead,
                                      ffl_load_filters_op load, const ffl_runtime *runtime,
                                      ffl_loader *loader);

#endif
