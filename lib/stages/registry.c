/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <string.h>

#include "stages/node.h"

extern const ffl_stage_type ffl_convolve_type;
extern const ffl_stage_type ffl_denoise_type;
extern const ffl_stage_type ffl_istft_type;
extern const ffl_stage_type ffl_mask_type;
extern const ffl_stage_type ffl_math_type;
extern const ffl_stage_type ffl_mel_type;
extern const ffl_stage_type ffl_stft_type;

static const ffl_stage_type *const types[] = {
    &ffl_convolve_type, &ffl_denoise_type, &ffl_istft_type, &ffl_mask_type,
    &ffl_math_type,     &ffl_mel_type,     &ffl_stft_type,
};

const ffl_stage_type *ffl_find_stage_type(const char *name)
{
    for (size_t i = 0; name && i < FFL_COUNT(types); i++) {
        if (strcmp(types[i]->name, name) == 0)
            return types[i];
    }
    return NULL;
}
