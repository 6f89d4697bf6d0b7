/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/node.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

fftflow_status ffl_stage_new(const ffl_stage_type *type, fftflow_stage **stage)
{
    *stage = calloc(1, sizeof **stage);
    if (!*stage)
        return FFL_OUT_OF_MEMORY();
    (*stage)->type = type;
    for (int i = 0; i < type->param_count; i++)
        (*stage)->numbers[i] = type->params[i].initial;
    return FFTFLOW_OK;
}

void ffl_node_explain(ffl_node *node, const char *format, ...)
{
    ffl_text method = {node->method, sizeof node->method, strlen(node->method)};
    char phrase[FFL_METHOD_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(phrase, sizeof phrase, format, arguments);
    va_end(arguments);
    ffl_text_add(&method, "%s%s", method.length > 0 ? "; " : "", phrase);
}

int64_t ffl_count_every_frame(const ffl_node *node, ffl_extent in)
{
    (void)node;
    return in.frames;
}
