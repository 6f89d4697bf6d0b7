/* SPDX-License-Identifier: LGPL-2.1-or-later */
#ifndef FFL_GRAPH_CHANNEL_LIST_H
#define FFL_GRAPH_CHANNEL_LIST_H

#include <fftflow/array.h>

/* Text such as "1,3-5", as a 1-D f64 array called `name`. A range may run backwards. */
fftflow_status ffl_parse_channel_list(const char *name, const char *text, fftflow_array **array);

#endif
