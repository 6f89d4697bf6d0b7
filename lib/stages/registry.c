/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The types of stage that meson.build lists. */
#include <string.h>

#include "stages/list.h"
#include "stages/node.h"

#define DECLARE(name) extern const ffl_stage_type ffl_##name##_type;
#define POINT_TO(name) &ffl_##name##_type,

FFL_STAGES(DECLARE)

static const ffl_stage_type *const types[] = {FFL_STAGES(POINT_TO)};

const ffl_stage_type *ffl_find_stage_type(const char *name)
{
    for (size_t i = 0; name && i < FFL_COUNT(types); i++) {
        if (strcmp(types[i]->info.name, name) == 0)
            return types[i];
    }
    return NULL;
}

const fftflow_stage_info *fftflow_stage_type(uint64_t index)
{
    return index < FFL_COUNT(types) ? &types[index]->info : NULL;
}
