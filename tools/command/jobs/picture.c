/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/picture.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "file_types.h"
#include "report.h"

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

struct view picture_view(const struct args *args, const fftflow_file_info *input)
{
    const struct view_request request = read_request(args);

    return view_choose(&request, &input->stream, input->frames);
}

bool picture_check(const struct picture *picture, struct failure *failure)
{
    const fftflow_stream *signal = &picture->selection->info.stream;
    const char *name = path_input_name(picture->input);

    if (signal->kind != FFTFLOW_SIGNAL)
        return failure_set(failure, FFTFLOW_ERROR_DATA,
                           "%s: spectrogram takes a signal, not a spectrum", name);

    const struct view view = picture_view(picture->args, &picture->selection->info);
    const struct axis *axis = &view.frequency;
    const double highest = signal->rate / 2, lowest = signal->iq ? -highest : 0;

    if (signal->iq && axis->kind != AXIS_LINEAR)
        return failure_set(failure, FFTFLOW_ERROR_DATA,
                           "%s: IQ has negative frequencies, and so needs --axis linear", name);
    if (axis->low < lowest || axis->high > highest || axis->high - axis->low < 1e-9 * highest)
        return failure_set(failure, FFTFLOW_ERROR_DATA,
                           "%s: --fmin and --fmax must span a part of its %.10g to %.10g Hz", name,
                           lowest, highest);
    if (signal->channels * (uint64_t)view.height > FIGURE_MAX_ROWS)
        return failure_set(failure, FFTFLOW_ERROR_INVALID,
                           "%s: %" PRIu64 " panels of %d rows are over the limit of %d rows", name,
                           signal->channels, view.height, FIGURE_MAX_ROWS);
    return true;
}

/* The first bin of a constant signal is the sum of the window, whichever that is. */
static fftflow_status sum_window(fftflow_stage *stft, uint64_t size, float *values, double *sum)
{
    const fftflow_chain_settings settings = {
        .input = {FFTFLOW_SIGNAL, FFTFLOW_F32, .channels = 1, .rate = 1},
        .device_settings = {.backend = "cpu", .threads = 1},
        .expected_frames = size,
    };
    const fftflow_span span = {values, size, values + size, .output_room = 2};
    fftflow_chain *chain = NULL;
    uint64_t frames = 0;
    fftflow_status status = fftflow_stage_set_number(stft, "hop", (double)size);

    for (uint64_t i = 0; i < size; i++)
        values[i] = 1;
    if (status == FFTFLOW_OK)
        status = fftflow_chain_new(&settings, &stft, 1, &chain);
    if (status == FFTFLOW_OK)
        status = fftflow_chain_process(chain, &span, &frames);
    fftflow_chain_free(chain);
    *sum = values[size];
    return status;
}

static bool find_reference(struct picture *picture, const fftflow_stage *stft,
                           const fftflow_stream *spectrum, struct failure *failure)
{
    /* The signal, and then two frames of its spectrum. */
    float *values = calloc(3 * spectrum->fft_size + 4, sizeof *values);
    fftflow_stage *copy = NULL;
    double sum = 0;

    if (!values)
        return failure_out_of_memory(failure);
    const bool ok =
        failure_check(failure, fftflow_stage_copy(stft, &copy), NULL) &&
        failure_check(failure, sum_window(copy, spectrum->fft_size, values, &sum), NULL);

    fftflow_stage_free(copy);
    free(values);
    /* Half of a real tone lies at the negative frequency. */
    picture->reference = sum * sum / (spectrum->iq ? 1 : 4);
    return ok;
}

bool picture_open(struct picture *picture, const fftflow_stage *stft,
                  const fftflow_stream *spectrum, struct failure *failure)
{
    const struct view view = picture_view(picture->args, &picture->selection->info);

    if (!loader_start(&picture->loader, failure) ||
        !find_reference(picture, stft, spectrum, failure))
        return false;
    return grid_init(&picture->grid, &view, spectrum) || failure_out_of_memory(failure);
}

void picture_clear(struct picture *picture)
{
    loader_wait(&picture->loader);
    grid_clear(&picture->grid);
    picture->grid = (struct grid){0};
}

static const char *draw(const struct picture *picture, uint64_t signal_frames, const float *levels,
                        char **png, size_t *size)
{
    const struct grid *grid = &picture->grid;
    const fftflow_stream *spectrum = &grid->spectrum;
    const fftflow_stream *whole = &fftflow_reader_get_info(picture->selection->reader)->stream;
    const char *given = args_text(picture->args, "title");
    /* JSON's text is sure to be UTF-8. */
    json_t *title = report_json_text(given ? given : basename(path_input_name(picture->input)));
    const struct view_request request = read_request(picture->args);
    char details[128];

    snprintf(details, sizeof details, "%s, %s window of %" PRIu64, spectrum->iq ? " IQ" : "",
             fftflow_window_name(spectrum->window), spectrum->fft_size);
    const struct figure figure = {
        .title = title ? json_string_value(title) : "",
        .details = details,
        .level_unit = file_has_units(picture->input) ? "dB" : "dBFS",
        .width = grid->view.width,
        .height = grid->view.height,
        .panel_count = (int)spectrum->channels,
        .channels = whole->channels > 1 ? picture->selection->channels : NULL,
        .levels = levels,
        .rate = spectrum->rate,
        .seconds = signal_frames ? (double)signal_frames / spectrum->rate : 1,
        .frequency = grid->view.frequency,
        .level = view_choose_scale(&request, picture->peak_db, levels,
                                   (size_t)grid->view.width * grid->rows),
    };
    const char *error = picture->loader.module->draw(&figure, png, size);

    json_decref(title);
    return error;
}

bool picture_write(struct picture *picture, uint64_t signal_frames, struct output *output,
                   struct failure *failure)
{
    float *levels = grid_finish(&picture->grid, signal_frames, picture->reference);
    char *png = NULL;
    size_t size = 0;

    if (!levels)
        return failure_out_of_memory(failure);
    picture->peak_db =
        view_find_peak(levels, (size_t)picture->grid.view.width * picture->grid.rows);

    loader_wait(&picture->loader);
    const char *error = picture->loader.module ? draw(picture, signal_frames, levels, &png, &size)
                                               : picture->loader.error;
    const bool ok = error ? failure_set(failure, FFTFLOW_ERROR_DATA, "%s: cannot draw it: %s",
                                        path_input_name(picture->input), error)
                          : failure_check(failure, output_write(output, png, size), NULL);

    free(png);
    free(levels);
    return ok;
}
