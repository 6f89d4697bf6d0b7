/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "verbs/registry.h"

#include <stdlib.h>
#include <string.h>

#include "jobs/streaming.h"
#include "report.h"

#define EXAMPLE_SIZE 256

extern const struct verb run_verb, convolve_verb, stft_verb, istft_verb, denoise_verb,
    resample_verb, spectrogram_verb, fft_verb, sweep_verb, deconvolve_verb, design_verb,
    response_verb, info_verb, devices_verb;

/*
 * The verbs of the other stages stand between these two lists. One of the first list that has no
 * summary gets its stage's, and its description.
 */
static const struct verb *const streaming_verbs[] = {&run_verb,   &convolve_verb, &stft_verb,
                                                     &istft_verb, &denoise_verb,  &resample_verb};
static const struct verb *const other_verbs[] = {&spectrogram_verb, &fft_verb,    &sweep_verb,
                                                 &deconvolve_verb,  &design_verb, &response_verb,
                                                 &info_verb,        &devices_verb};

#define COUNT(array) (sizeof(array) / sizeof((array)[0]))

struct stage_verb {
    struct verb verb;
    char example[EXAMPLE_SIZE];
};

/* Turns settings such as "to=16000 mono=true" into flags. */
static void write_example(const fftflow_stage_info *type, char text[EXAMPLE_SIZE])
{
    const unsigned signals = 1U << FFTFLOW_SIGNAL;

    text_append(text, EXAMPLE_SIZE, "fftflow %s", type->name);
    for (const char *at = type->example; *at; at += strspn(at, " ")) {
        const int name = (int)strcspn(at, "="), length = (int)strcspn(at, " ");

        text_append(text, EXAMPLE_SIZE, " --%.*s", name, at);
        if (strncmp(at + name, "=true", (size_t)(length - name)) != 0)
            text_append(text, EXAMPLE_SIZE, " %.*s", length - name - 1, at + name + 1);
        at += length;
    }
    text_append(text, EXAMPLE_SIZE, " %s %s", type->takes & signals ? "in.wav" : "s.npy",
                type->gives & signals ? "out.wav" : "out.npy");
}

static const struct verb *make_verb(const fftflow_stage_info *type, struct stage_verb *made)
{
    write_example(type, made->example);
    made->verb = (struct verb){
        .name = type->name,
        .summary = type->summary,
        .description = type->description,
        .operands = OPERANDS_IN_OUT,
        .stages = {type->name},
        .groups = {STREAM_FLAGS},
        .examples = {{type->summary, made->example}},
        .run = run_streaming,
    };
    return &made->verb;
}

static const struct verb *complete_verb(const struct verb *verb, const fftflow_stage_info *type,
                                        struct stage_verb *made)
{
    if (verb->summary)
        return verb;
    made->verb = *verb;
    made->verb.summary = type->summary;
    made->verb.description = type->description;
    return &made->verb;
}

/* Gives the verb's place, or that of the NULL at the end. */
static size_t find_in(const struct verb *const *list, const char *name)
{
    size_t at = 0;

    while (list[at] && strcmp(list[at]->name, name) != 0)
        at++;
    return at;
}

const struct verb *const *registry_list(void)
{
    static const struct verb **list;
    static struct stage_verb *made;
    size_t types = 0, count = COUNT(streaming_verbs);

    if (list)
        return list;
    while (fftflow_stage_type(types))
        types++;
    list = calloc(count + types + COUNT(other_verbs) + 1, sizeof(const struct verb *));
    made = calloc(types + 1, sizeof *made);
    if (!list || !made) {
        report_error("out of memory");
        exit(EXIT_FAILED);
    }
    memcpy(list, streaming_verbs, sizeof streaming_verbs);
    for (size_t i = 0; i < types; i++) {
        const fftflow_stage_info *type = fftflow_stage_type(i);
        const size_t at = find_in(list, type->name);

        count += at == count;
        list[at] = list[at] ? complete_verb(list[at], type, &made[i]) : make_verb(type, &made[i]);
    }
    memcpy(list + count, other_verbs, sizeof other_verbs);
    return list;
}

const struct verb *registry_find(const char *name)
{
    return registry_list()[find_in(registry_list(), name)];
}
