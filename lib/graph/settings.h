/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A stage's settings, checked against the parameters that its type declares. */
#ifndef FFL_GRAPH_SETTINGS_H
#define FFL_GRAPH_SETTINGS_H

#include "stages/node.h"

/* Gives the parameter and its index, or refuses the name and suggests another. */
fftflow_status ffl_find_param(const fftflow_stage *stage, const char *name,
                              const fftflow_param **param, int *index);

static inline bool ffl_param_is_array(const fftflow_param *param)
{
    return param->type == FFTFLOW_PARAM_FILE || param->type == FFTFLOW_PARAM_LIST ||
           param->type == FFTFLOW_PARAM_CHANNELS;
}

#endif
