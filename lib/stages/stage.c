/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Making, copying and freeing a stage's settings. graph/settings.c sets them. */
#include <stdlib.h>

#include "base/spelling.h"
#include "stages/node.h"

const fftflow_param *fftflow_stage_param(const char *type, uint64_t index)
{
    const ffl_stage_type *found = ffl_find_stage_type(type);

    return found && index < (uint64_t)found->param_count ? &found->params[index] : NULL;
}

static const char *type_name_at(const void *list, size_t index)
{
    const fftflow_stage_info *type = fftflow_stage_type(index);

    (void)list;
    return type ? type->name : NULL;
}

static fftflow_status refuse_type(const char *name)
{
    char advice[FFL_ERROR_SIZE / 2];
    ffl_text text = ffl_text_start(advice, sizeof advice);

    ffl_suggest(&text, name, type_name_at, NULL);
    return FFL_FAIL(FFTFLOW_ERROR_INVALID, "there is no stage \"%.100s\"%s", name, advice);
}

fftflow_status fftflow_stage_new(const char *type, fftflow_stage **stage)
{
    const ffl_stage_type *found = ffl_find_stage_type(type);

    FFL_REQUIRE(stage);
    *stage = NULL;
    return found ? ffl_stage_new(found, stage) : refuse_type(type ? type : "");
}

fftflow_status fftflow_stage_copy(const fftflow_stage *stage, fftflow_stage **copy)
{
    FFL_REQUIRE(copy);
    *copy = NULL;
    FFL_REQUIRE(stage);

    fftflow_stage *made = malloc(sizeof *made);
    ffl_path_setting *paths = calloc((size_t)stage->path_count + 1, sizeof *paths);
    if (!made || !paths) {
        free(made);
        free(paths);
        return FFL_OUT_OF_MEMORY();
    }
    *made = *stage;
    made->paths = paths;
    made->path_room = stage->path_count;
    for (int i = 0; i < FFL_MAX_PARAMS; i++)
        fftflow_array_ref(made->arrays[i]);
    for (int64_t i = 0; i < stage->path_count; i++) {
        paths[i] = stage->paths[i];
        fftflow_array_ref(paths[i].taps);
    }
    *copy = made;
    return FFTFLOW_OK;
}

void fftflow_stage_free(fftflow_stage *stage)
{
    if (!stage)
        return;
    for (int i = 0; i < FFL_MAX_PARAMS; i++)
        fftflow_array_unref(stage->arrays[i]);
    for (int64_t i = 0; i < stage->path_count; i++)
        fftflow_array_unref(stage->paths[i].taps);
    free(stage->paths);
    free(stage);
}

const fftflow_stage_info *fftflow_stage_get_info(const fftflow_stage *stage)
{
    return stage ? &stage->type->info : NULL;
}
