/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/picture_sink.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "file_types.h"
#include "grid.h"
#include "jobs/figure_loader.h"
#include "jobs/output.h"
#include "report.h"

struct picture {
    const struct sink_request *request;
    struct view view;
    struct figure_loader *loader;
    struct grid *grid;
    struct output *output;
};

static struct view_request read_request(const struct args *args)
{
    return (struct view_request){
        .axis = (axis_kind)args_choice(args, "axis", AXIS_LINEAR),
        .width = args_number(args, "width", NAN),
        .height = args_number(args, "height", NAN),
        .fmin = args_number(args, "fmin", NAN),
        .fmax = args_number(args, "fmax", NAN),
        .fft_size = args_number(args, "fft-size", NAN),
        .top = args_number(args, "top", NAN),
        .range = args_number(args, "range", NAN),
    };
}

struct view picture_view(const struct args *args, const fftflow_file_info *input, uint64_t panels)
{
    const struct view_request request = read_request(args);
    fftflow_stream signal = input->stream;

    signal.channels = panels;
    return view_choose(&request, &signal, input->frames);
}

static bool open_picture(void *state, const struct sink_request *request, fftflow_format *format,
                         struct failure *failure)
{
    /* Written as raw bytes, a picture too appears only when it is whole. */
    const fftflow_write_settings bytes = {
        .stream = {FFTFLOW_SIGNAL, FFTFLOW_U8, .channels = 1, .rate = 1},
        .raw = "u8",
    };
    struct picture *picture = state;

    *format = request->stream.format;
    picture->request = request;
    picture->view = picture_view(request->args, fftflow_reader_get_info(request->reader),
                                 request->stream.channels);
    picture->loader = figure_loader_start(failure);
    if (!picture->loader)
        return false;
    picture->grid = grid_new(&picture->view, &request->stream);
    if (!picture->grid)
        return failure_out_of_memory(failure);
    return output_open(request->output, &bytes, &picture->output, failure);
}

static fftflow_status add_to_picture(void *state, const void *data, uint64_t frames)
{
    grid_add(((struct picture *)state)->grid, data, frames);
    return FFTFLOW_OK;
}

/* Takes a figure with its levels, adds what is written around them, and draws it. */
static const char *draw(const struct picture *picture, struct figure figure, char **png,
                        size_t *size)
{
    const struct sink_request *request = picture->request;
    const fftflow_stream *spectrum = &request->stream;
    const char *given = args_text(request->args, "title");
    const char *error = NULL;
    const struct figure_module *module = figure_loader_wait(picture->loader, &error);
    uint32_t channels[FIGURE_MAX_PANELS];
    char details[128];

    if (!module)
        return error;
    for (uint64_t i = 0; i < spectrum->channels; i++)
        channels[i] = (uint32_t)request->channel_origins[i] - 1;
    snprintf(details, sizeof details, "%s, %s window of %" PRIu64, spectrum->iq ? " IQ" : "",
             fftflow_window_name(spectrum->window), spectrum->fft_size);

    /* JSON's text is sure to be UTF-8. */
    json_t *title = report_json_text(given ? given : basename(path_input_name(request->input)));
    figure.title = title ? json_string_value(title) : "";
    figure.details = details;
    figure.level_unit = file_has_units(request->input) ? "dB" : "dBFS";
    if (fftflow_reader_get_info(request->reader)->stream.channels > 1)
        figure.channels = channels;
    error = module->draw(&figure, png, size);
    json_decref(title);
    return error;
}

static bool commit_picture(void *state, uint64_t signal_frames, struct sink_level *level,
                           struct failure *failure)
{
    const struct picture *picture = state;
    const struct sink_request *request = picture->request;
    const struct view *view = &picture->view;
    const struct view_request wish = read_request(request->args);
    const size_t count = (size_t)view->width * (size_t)view->height * request->stream.channels;
    float *levels = grid_finish(picture->grid, signal_frames);
    char *png = NULL;
    size_t size = 0;

    if (!levels)
        return failure_out_of_memory(failure);
    const double peak_db = view_find_peak(levels, count);
    const struct figure figure = {
        .width = view->width,
        .height = view->height,
        .panel_count = (int)request->stream.channels,
        .levels = levels,
        .rate = request->stream.rate,
        .seconds = signal_frames ? (double)signal_frames / request->stream.rate : 1,
        .frequency = view->frequency,
        .level = view_choose_scale(&wish, peak_db, levels, count),
    };
    const char *error = draw(picture, figure, &png, &size);

    if (error)
        failure_set(failure, FFTFLOW_ERROR_DATA, "%s: cannot draw it: %s",
                    path_input_name(request->input), error);
    const bool ok = !error &&
                    failure_check(failure, output_write(picture->output, png, size), NULL) &&
                    failure_check(failure, output_commit(picture->output, size), NULL);

    *level = (struct sink_level){pow(10, peak_db / 20), file_has_units(request->input)};
    free(png);
    free(levels);
    return ok;
}

static void close_picture(void *state)
{
    struct picture *picture = state;

    output_close(picture->output);
    grid_free(picture->grid);
    figure_loader_free(picture->loader);
}

const struct sink_type picture_sink = {sizeof(struct picture), open_picture, add_to_picture,
                                       commit_picture, close_picture};
