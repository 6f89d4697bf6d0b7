/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/response_output.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "jobs/drawing.h"
#include "jobs/output.h"

#define PIECE_SIZE (1 << 16)
#define CELL_SIZE 64

static const char *const column_names[RESPONSE_KINDS][2] = {
    {"Magnitude", " (dB)"}, {"Phase", " (deg)"}, {"Group delay", " (s)"},
    {"Impulse", ""},        {"Decay", " (dB)"},
};

bool response_draw(struct array_job *job, struct response_request *request,
                   const fftflow_response_settings *settings, double rate)
{
    struct pool pool = {0};
    struct figure figure;
    char error[VIEW_ERROR_SIZE], details[128] = "";

    request->view = drawing_view(job->args);
    request->view.axis = (axis_kind)args_choice(job->args, "axis", AXIS_LOG);
    text_append(details, sizeof details, ", %" PRIu64 " taps", request->decay->shape[0]);
    if (settings->smoothing > 0)
        text_append(details, sizeof details, ", 1/%g octave", settings->smoothing);
    if (settings->delay != 0 && request->tables[FFTFLOW_RESPONSE_PHASE])
        text_append(details, sizeof details, ", phase less %.10g frames of delay", settings->delay);

    const fftflow_status status = response_plot(request, &pool, &figure, error);
    figure.rate = rate;
    figure.details = details;
    const bool ok =
        status == FFTFLOW_OK
            ? drawing_save_figure(job->args, job->input, job->output, &figure, &job->failure)
            : failure_set(&job->failure, status, "%s: %s", path_input_name(job->input), error);

    pool_clear(&pool);
    return ok;
}

struct table_text {
    struct output *output;
    char separator;
    fftflow_status status;
    size_t size;
    char piece[PIECE_SIZE + CELL_SIZE];
};

static void flush(struct table_text *text)
{
    if (text->status == FFTFLOW_OK && text->size > 0)
        text->status = output_write(text->output, text->piece, text->size);
    text->size = 0;
}

/* Row -1 has the names, and column 0 the frequency or the time. */
static void put_cell(struct table_text *text, const fftflow_array_info *table, int kind,
                     int64_t row, uint64_t column)
{
    char *at = text->piece + text->size;
    int size = 0;

    if (row >= 0)
        size = snprintf(at, CELL_SIZE, "%.12g",
                        ((const double *)table->data)[(uint64_t)row * table->shape[1] + column]);
    else if (column == 0)
        size = snprintf(at, CELL_SIZE, response_goes_by_hz(kind) ? "Frequency (Hz)" : "Time (s)");
    else if (table->shape[1] == 2)
        size = snprintf(at, CELL_SIZE, "%s%s", column_names[kind][0], column_names[kind][1]);
    else
        size = snprintf(at, CELL_SIZE, "%s %" PRIu64 "%s", column_names[kind][0], column,
                        column_names[kind][1]);
    at[size] = text->separator;
    text->size += (size_t)size + 1;
}

/* Gives false past the last. */
static bool put_row(struct table_text *text, const struct response_request *request, int64_t row)
{
    uint64_t first_column = 0;

    for (int kind = 0; kind < RESPONSE_KINDS; kind++) {
        const fftflow_array_info *table = request->tables[kind];

        if (!table || row == (int64_t)table->shape[0])
            continue;
        for (uint64_t column = first_column; column < table->shape[1]; column++) {
            if (text->size >= PIECE_SIZE)
                flush(text);
            put_cell(text, table, kind, row, column);
        }
        first_column = 1;
    }
    if (first_column > 0)
        text->piece[text->size - 1] = '\n';
    return first_column > 0;
}

bool response_tabulate(struct array_job *job, const struct response_request *request)
{
    const char *type = args_output_extension(job->args);
    struct table_text *text = calloc(1, sizeof *text);

    if (!text)
        return failure_out_of_memory(&job->failure);
    text->separator = path_has_extension(type ? type : job->output, ".tsv .txt") ? '\t' : ',';

    bool ok = output_open_bytes(job->output, &text->output, &job->failure);
    for (int64_t row = -1; ok && text->status == FFTFLOW_OK && put_row(text, request, row); row++)
        continue;
    flush(text);
    ok = ok && failure_check(&job->failure, text->status, NULL) &&
         failure_check(&job->failure, output_commit(text->output, 0), NULL);
    output_close(text->output);
    free(text);
    return ok;
}
