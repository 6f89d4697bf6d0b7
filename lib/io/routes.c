/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/routes.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/text.h"
#include "base/util.h"
#include "io/ascii.h"
#include "io/table/lines.h"
#include "io/table/route_line.h"

/* Enough of a file to tell text by. */
#define START_SIZE 256

typedef struct collector {
    const fftflow_read_settings *settings;
    const char *folder; /* in which a relative name is found */
    size_t folder_size;
    ffl_buffer paths; /* of ffl_path_setting */
    double rate;      /* of any file that has one */
    /* Lines in a row often take the channels of one file. */
    char *latest_path;
    fftflow_array *latest;
} collector;

static ffl_path_setting *paths_of(const collector *self, int64_t *count)
{
    *count = (int64_t)(self->paths.size / sizeof(ffl_path_setting));
    return (ffl_path_setting *)(void *)self->paths.data;
}

static void collector_clear(collector *self)
{
    int64_t count = 0;
    const ffl_path_setting *paths = paths_of(self, &count);

    for (int64_t i = 0; i < count; i++)
        fftflow_array_unref(paths[i].taps);
    ffl_buffer_clear(&self->paths);
    fftflow_array_unref(self->latest);
    free(self->latest_path);
}

static fftflow_status load_file(collector *self, const ffl_route_line *route)
{
    char *path = NULL;

    if (route->file_size == 1 && *route->file == '-')
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "a path's filter must be a file, not standard input");
    if (asprintf(&path, "%.*s%.*s", *route->file == '/' ? 0 : (int)self->folder_size, self->folder,
                 (int)route->file_size, route->file) < 0)
        return FFL_OUT_OF_MEMORY();

    const bool is_loaded = self->latest_path && strcmp(path, self->latest_path) == 0;
    free(self->latest_path);
    self->latest_path = path;
    if (is_loaded)
        return FFTFLOW_OK;
    fftflow_array_unref(self->latest);
    FFL_TRY(fftflow_filter_load(path, self->settings, &self->latest));

    const fftflow_array_info *taps = fftflow_array_get_info(self->latest);
    if (taps->shape[0] == 0)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: the filter is empty", taps->name);
    self->rate = fmax(self->rate, taps->rate);
    return ffl_array_check_finite(taps, "tap");
}

static fftflow_status take_channel(const fftflow_array_info *file, const ffl_route_line *route,
                                   fftflow_array **taps)
{
    const int64_t channels = ffl_array_columns(file);
    const int64_t channel = ffl_max(0, (int64_t)route->channel - 1);
    const int64_t parts = file->is_complex ? 2 : 1;
    const int64_t count = (int64_t)file->shape[0] * parts;
    const double factor = pow(10, route->gain / 20);
    const fftflow_array_info info = {.format = FFTFLOW_F64,
                                     .is_complex = file->is_complex,
                                     .shape = {file->shape[0]},
                                     .rate = file->rate,
                                     .name = file->name};

    if (route->channel == 0 && channels > 1)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s has %" PRId64 " channels, and a path takes one: choose it with "
                        "channel=N in a file of routes",
                        file->name, channels);
    if (channel >= channels)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s has %" PRId64 " channel%s, so no channel %" PRId64,
                        file->name, channels, ffl_plural(channels), channel + 1);

    double *values = malloc((size_t)count * sizeof *values);
    if (!values)
        return FFL_OUT_OF_MEMORY();
    for (int64_t i = 0; i < count; i++)
        values[i] =
            factor * ffl_array_value(file, (i / parts * channels + channel) * parts + i % parts);
    return ffl_array_adopt(&info, values, taps);
}

static fftflow_status add_route(collector *self, const ffl_route_line *route, int64_t line)
{
    ffl_path_setting path = {(int32_t)route->output - 1, (int32_t)route->input - 1, NULL,
                             (int64_t)route->delay, line};

    FFL_TRY(load_file(self, route));
    FFL_TRY(take_channel(fftflow_array_get_info(self->latest), route, &path.taps));

    const fftflow_status status = ffl_buffer_append(&self->paths, &path, sizeof path);
    if (status != FFTFLOW_OK)
        fftflow_array_unref(path.taps);
    return status;
}

/* Of two for the same path, the later line is the one to blame. */
static int compare_lines(const void *first, const void *second)
{
    const ffl_path_setting *a = first;
    const ffl_path_setting *b = second;
    const int order = ffl_compare_paths(a, b);

    return order ? order : (a->line > b->line) - (a->line < b->line);
}

/* Hands the paths over to a new array. */
static fftflow_status make_array(collector *self, const char *name, fftflow_array **routes)
{
    const fftflow_array_info info = {.format = FFTFLOW_F64, .rate = self->rate, .name = name};
    int64_t count = 0;
    ffl_path_setting *paths = paths_of(self, &count);

    if (count == 0)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s: there are no routes: write a line such as \"1 1 left.wav\" for each",
                        name);
    qsort(paths, (size_t)count, sizeof *paths, compare_lines);
    for (const ffl_path_setting *path = paths + 1; path < paths + count; path++) {
        if (ffl_compare_paths(path, path - 1) == 0)
            return FFL_FAIL(FFTFLOW_ERROR_DATA,
                            "%s: line %" PRId64
                            ": input %d goes to output %d already, on line %" PRId64,
                            name, path->line, path->input + 1, path->output + 1, path[-1].line);
    }
    FFL_TRY(ffl_array_adopt(&info, NULL, routes));
    *ffl_array_get_extras(*routes) = (ffl_array_extras){paths, count};
    self->paths = (ffl_buffer){0};
    return FFTFLOW_OK;
}

static fftflow_status read_lines(collector *self, ffl_input *input, ffl_lines *lines)
{
    const char *text = NULL;
    fftflow_status status = FFTFLOW_OK;

    FFL_TRY(ffl_input_peek(input, START_SIZE));
    if (!ffl_is_text(input->ahead, input->ahead_size))
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s: this is not a text of routes; if it is a filter, give it as ir",
                        input->name);
    FFL_TRY(ffl_lines_init(lines, input, 0));
    FFL_TRY(ffl_lines_rewind(lines));
    while ((status = ffl_lines_next(lines, &text)) == FFTFLOW_OK) {
        ffl_route_line route;

        status = ffl_parse_route_line(text, &route);
        if (status == FFTFLOW_OK && route.file)
            status = add_route(self, &route, lines->number);
        if (status != FFTFLOW_OK)
            return FFL_FAIL(status, "%s: line %" PRId64 ": %s", input->name, lines->number,
                            fftflow_last_error());
    }
    return status == FFTFLOW_END ? FFTFLOW_OK : status;
}

fftflow_status ffl_routes_load(const char *path, const fftflow_read_settings *settings,
                               fftflow_array **routes)
{
    const char *slash = strrchr(path, '/');
    collector self = {settings, path, slash ? (size_t)(slash + 1 - path) : 0};
    ffl_input *input = NULL;
    ffl_lines lines = {0};

    FFL_TRY(ffl_input_open(path, &input));

    fftflow_status status = read_lines(&self, input, &lines);
    if (status == FFTFLOW_OK)
        status = make_array(&self, input->name, routes);
    ffl_lines_clear(&lines);
    ffl_input_close(input);
    collector_clear(&self);
    return status;
}

static fftflow_status read_list(collector *self, const char *list)
{
    for (int place = 1;; place++) {
        const char *file = list + strspn(list, FFL_SPACES);
        const ffl_route_line route = {place, place, file, strcspn(file, ",")};

        if (route.file_size == 0)
            return FFL_FAIL(FFTFLOW_ERROR_INVALID, "ir-each: file %d has no name", place);
        FFL_TRY(add_route(self, &route, 0));
        if (!file[route.file_size])
            return FFTFLOW_OK;
        list = file + route.file_size + 1;
    }
}

fftflow_status ffl_routes_load_each(const char *list, const fftflow_read_settings *settings,
                                    fftflow_array **routes)
{
    collector self = {settings, ""};
    fftflow_status status = read_list(&self, list);

    if (status == FFTFLOW_OK)
        status = make_array(&self, list, routes);
    collector_clear(&self);
    return status;
}
