/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "verbs/registry.h"

#include <string.h>

extern const struct verb convolve_verb, stft_verb, istft_verb, denoise_verb, spectrogram_verb,
    fft_verb, deconvolve_verb, info_verb, devices_verb;

const struct verb *const *registry_list(void)
{
    static const struct verb *const verbs[] = {
        &convolve_verb, &stft_verb,       &istft_verb, &denoise_verb, &spectrogram_verb,
        &fft_verb,      &deconvolve_verb, &info_verb,  &devices_verb, NULL, /* the end */
    };

    return verbs;
}

const struct verb *registry_find(const char *name)
{
    for (const struct verb *const *each = registry_list(); *each; each++)
        if (strcmp((*each)->name, name) == 0)
            return *each;
    return NULL;
}
