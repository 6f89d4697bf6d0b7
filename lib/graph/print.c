/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "graph/print.h"

#include <math.h>
#include <string.h>

#include "base/array.h"
#include "graph/settings.h"
#include "graph/syntax.h"
#include "io/table/charconv.h"

void ffl_print_number(ffl_text *text, double value)
{
    char digits[FFL_MAX_NUMBER_SIZE];

    /* The shortest form of a round number would have an exponent. */
    if (value == floor(value) && fabs(value) < 0x1p53)
        ffl_text_add(text, "%lld", (long long)value);
    else
        ffl_text_add(text, "%.*s", (int)(ffl_format_number(digits, value, false) - digits), digits);
}

static void print_list(ffl_text *text, const fftflow_array_info *list, bool joins_runs)
{
    const int64_t count = ffl_array_values(list);

    for (int64_t i = 0; i < count; i++) {
        const int64_t first = i;

        ffl_text_add(text, "%s", i > 0 ? "," : "");
        ffl_print_number(text, ffl_array_value(list, i));
        while (joins_runs && i + 1 < count &&
               ffl_array_value(list, i + 1) == ffl_array_value(list, i) + 1)
            i++;
        if (i > first) {
            ffl_text_add(text, "-");
            ffl_print_number(text, ffl_array_value(list, i));
        }
    }
}

/* A name that has both kinds of quote is given in pieces. */
static void print_quoted(ffl_text *text, const char *name)
{
    if (*name && *name != '"' && *name != '\'' && !strpbrk(name, FFL_ENDS_VALUE)) {
        ffl_text_add(text, "%s", name);
        return;
    }
    do {
        const char *quote = *name == '"' ? "'" : "\"";
        const size_t length = strcspn(name, quote);

        ffl_text_add(text, "%s%.*s%s", quote, (int)length, name, quote);
        name += length;
    } while (*name);
}

static void print_array(ffl_text *text, const fftflow_param *param, const fftflow_array *array,
                        bool quotes)
{
    const fftflow_array_info *info = fftflow_array_get_info(array);

    if (param->type != FFTFLOW_PARAM_FILE && !info->on_device &&
        ffl_array_values(info) == (int64_t)info->shape[0])
        print_list(text, info, param->type == FFTFLOW_PARAM_CHANNELS);
    else if (quotes)
        print_quoted(text, info->name);
    else
        ffl_text_add(text, "%s", info->name);
}

static void print_setting(ffl_text *text, const fftflow_stage *stage, int index, bool quotes)
{
    const fftflow_param *param = &stage->type->params[index];
    const double value = stage->numbers[index];

    if (stage->arrays[index])
        print_array(text, param, stage->arrays[index], quotes);
    else if (param->type == FFTFLOW_PARAM_CHOICE)
        ffl_text_add(text, "%s", param->choices[(int)value]);
    else if (param->type == FFTFLOW_PARAM_BOOLEAN)
        ffl_text_add(text, "%s", value != 0 ? "true" : "false");
    else if (param->allows_auto && value == FFTFLOW_AUTO)
        ffl_text_add(text, "auto");
    else if (!ffl_param_is_array(param))
        ffl_print_number(text, value);
}

void ffl_print_stage(ffl_text *text, const fftflow_stage *stage)
{
    ffl_text_add(text, "%s", stage->type->info.name);
    for (int i = 0; i < stage->type->param_count; i++) {
        const fftflow_param *param = &stage->type->params[i];

        if (stage->arrays[i] || stage->numbers[i] != param->initial) {
            ffl_text_add(text, " %s=", param->name);
            print_setting(text, stage, i, true);
        }
    }
}

fftflow_status fftflow_stage_get_text(const fftflow_stage *stage, const char *name, char *text,
                                      size_t room, size_t *length)
{
    ffl_text printed = ffl_text_start(text, room);
    const fftflow_param *param = NULL;
    int index = 0;

    FFL_TRY(ffl_find_param(stage, name, &param, &index));
    print_setting(&printed, stage, index, false);
    if (length)
        *length = printed.length;
    return FFTFLOW_OK;
}

size_t fftflow_graph_print(const fftflow_graph *graph, char *text, size_t room)
{
    ffl_text printed = ffl_text_start(text, room);

    for (uint64_t i = 0; i < fftflow_graph_get_stage_count(graph); i++) {
        ffl_text_add(&printed, "%s", i > 0 ? " ! " : "");
        ffl_print_stage(&printed, fftflow_graph_get_stage(graph, i));
    }
    return printed.length;
}
