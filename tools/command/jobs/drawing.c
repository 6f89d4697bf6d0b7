/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/drawing.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "file_types.h"
#include "jobs/destination.h"
#include "jobs/figure_loader.h"
#include "jobs/output.h"
#include "report.h"

struct drawing {
    struct drawing_request request;
    json_t *texts; /* holds the users' text, which JSON makes sure is UTF-8 */
    const char **names;
    uint64_t *numbers;
    struct figure_loader *loader;
    struct plot *plot;
    uint64_t frames;
    struct output *output;
};

/* A stage's parameter of the same name is not the picture's. */
static double read_number(const struct args *args, const char *name)
{
    struct flag flag;

    return verb_find_flag(args->verb, name, &flag) && !flag.param ? args_number(args, name, NAN)
                                                                  : NAN;
}

struct view_request drawing_view(const struct args *args)
{
    return (struct view_request){
        .axis = (axis_kind)args_choice(args, "axis", AXIS_LINEAR),
        .width = read_number(args, "width"),
        .height = read_number(args, "height"),
        .fmin = read_number(args, "fmin"),
        .fmax = read_number(args, "fmax"),
        .top = read_number(args, "top"),
        .range = read_number(args, "range"),
    };
}

static const char *keep_text(const struct drawing *drawing, const char *text)
{
    json_t *kept = text ? report_json_text(text) : NULL;

    return json_array_append_new(drawing->texts, kept) == 0 ? json_string_value(kept) : NULL;
}

/* Where a graph makes more channels than it takes, they are no longer the input's. */
static bool name_channels(struct drawing *drawing, struct plot_request *plot)
{
    const struct drawing_request *request = &drawing->request;
    const fftflow_file_info *info = request->info;
    const uint64_t count = plot->shape.axes[0].length;
    const bool can_trace = info && count <= info->stream.channels;

    drawing->names = calloc(count, sizeof *drawing->names);
    drawing->numbers = calloc(count, sizeof *drawing->numbers);
    if (!drawing->names || !drawing->numbers)
        return false;
    plot->is_named = count > 1;
    for (uint64_t i = 0; i < count; i++) {
        const uint64_t origin = !can_trace                 ? 0
                                : request->channel_origins ? request->channel_origins[i]
                                                           : i + 1;

        drawing->numbers[i] = origin ? origin : i + 1;
        if (origin && info->channel_names)
            drawing->names[i] = keep_text(drawing, info->channel_names[origin - 1]);
        plot->is_named |= origin && (info->channel_names || info->stream.channels > 1);
    }
    plot->names = drawing->names;
    plot->numbers = drawing->numbers;
    return true;
}

static void warn_of_tuning(const struct drawing_request *request)
{
    const fftflow_shape *shape = &request->plot.shape;
    const fftflow_axis *axis = &shape->axes[shape->axis_count - 1];
    char message[512] = "";

    if (!request->info || !request->info->centre_varies || strcmp(axis->name, "frequency") != 0 ||
        axis->first == 0)
        return;
    text_append(message, sizeof message,
                "%s: its captures have different frequencies, and all are drawn at that of the "
                "first",
                path_input_name(request->input));
    request->listener.notify(request->listener.user, FFTFLOW_WARNING, message);
}

bool drawing_open(const struct drawing_request *request, struct drawing **made,
                  struct failure *failure)
{
    struct drawing *drawing = *made = calloc(1, sizeof *drawing);
    struct plot_request plot = request->plot;
    char error[VIEW_ERROR_SIZE];

    if (!drawing)
        return failure_out_of_memory(failure);
    drawing->request = *request;
    drawing->texts = json_array();
    if (!drawing->texts || !name_channels(drawing, &plot))
        return failure_out_of_memory(failure);
    plot.view = drawing_view(request->args);
    plot.has_full_scale =
        !file_has_units(request->input) && !(request->info && request->info->is_text);

    const fftflow_status status = plot_new(&plot, &drawing->plot, error);
    if (status != FFTFLOW_OK)
        return failure_set(failure, status, "%s: %s", path_input_name(request->input), error);
    warn_of_tuning(request);
    drawing->loader = figure_loader_start(failure);
    return drawing->loader && output_open_bytes(request->output, &drawing->output, failure);
}

void drawing_add(struct drawing *drawing, const void *data, uint64_t frames)
{
    plot_add(drawing->plot, data, frames);
    drawing->frames += frames;
}

static double find_peak(const struct figure *figure)
{
    const size_t size = (size_t)figure->width * (size_t)figure->height;
    double peak = -INFINITY;

    for (int i = 0; i < figure->panel_count && figure->panels[i].values; i++)
        peak = fmax(peak, view_find_peak(figure->panels[i].values, size));
    return peak;
}

static bool save(struct drawing *drawing, struct figure *figure, struct failure *failure)
{
    const struct drawing_request *request = &drawing->request;
    const char *name = path_input_name(request->input);
    const char *title = args_text(request->args, "title");
    const char *error = NULL;
    char *bytes = NULL;
    size_t size = 0;

    figure->title = keep_text(drawing, title ? title : basename(name));
    if (!figure->title)
        return failure_out_of_memory(failure);
    figure->is_svg = destination_is_svg(request->args, request->output);

    const struct figure_module *module = figure_loader_wait(drawing->loader, &error);
    if (module)
        error = module->draw(figure, &bytes, &size);
    const bool ok =
        error ? failure_set(failure, FFTFLOW_ERROR_DATA, "%s: cannot draw it: %s", name, error)
              : failure_check(failure, output_write(drawing->output, bytes, size), NULL) &&
                    failure_check(failure, output_commit(drawing->output, size), NULL);

    free(bytes);
    return ok;
}

bool drawing_commit(struct drawing *drawing, double seconds, double *peak, struct failure *failure)
{
    struct drawing_request *request = &drawing->request;
    struct figure figure;

    if (!plot_finish(drawing->plot, seconds, &figure))
        return failure_out_of_memory(failure);
    if (plot_averages_frames(drawing->plot) && drawing->frames > 1)
        text_append(request->details, sizeof request->details, ", mean of %" PRIu64 " rows",
                    drawing->frames);
    figure.rate = request->rate;
    figure.details = request->details;
    if (peak)
        *peak = find_peak(&figure);
    return save(drawing, &figure, failure);
}

void drawing_close(struct drawing *drawing)
{
    if (!drawing)
        return;
    output_close(drawing->output);
    plot_free(drawing->plot);
    figure_loader_free(drawing->loader);
    free(drawing->names);
    free(drawing->numbers);
    json_decref(drawing->texts);
    free(drawing);
}

bool drawing_save_figure(const struct args *args, const char *input, const char *output,
                         struct figure *figure, struct failure *failure)
{
    struct drawing *drawing = calloc(1, sizeof *drawing);

    if (!drawing)
        return failure_out_of_memory(failure);
    drawing->request = (struct drawing_request){args, input, output};
    drawing->texts = json_array();
    drawing->loader = figure_loader_start(failure);

    const bool ok = drawing->loader && output_open_bytes(output, &drawing->output, failure) &&
                    save(drawing, figure, failure);
    drawing_close(drawing);
    return ok;
}
