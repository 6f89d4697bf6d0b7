/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Streaming a table as a signal. */
#include <stdlib.h>
#include <string.h>

#include "io/table/layout.h"
#include "io/table/text.h"

typedef struct text_state {
    ffl_table table;
    bool is_finished;
    double row[]; /* the caller's memory need not be aligned */
} text_state;

static fftflow_status read_text(fftflow_reader *reader, void *data, int64_t room, int64_t *frames)
{
    text_state *state = reader->state;
    ffl_table *table = &state->table;
    const size_t frame_size = fftflow_stream_frame_size(&reader->info.stream);
    fftflow_status status = FFTFLOW_OK;
    const char *row = NULL;

    for (*frames = 0; *frames < room;) {
        status = ffl_table_next_row(table, *frames == 0 || reader->info.is_seekable, &row);
        if (status != FFTFLOW_OK)
            break;
        FFL_TRY(ffl_table_parse_row(table, row, state->row));
        memcpy((char *)data + (size_t)*frames * frame_size, state->row, frame_size);
        ++*frames;
        *frames += ffl_table_take_plain_rows(table, (char *)data + (size_t)*frames * frame_size,
                                             room - *frames);
    }
    if (status == FFTFLOW_END && !state->is_finished) {
        state->is_finished = true;
        return ffl_table_finish(table, reader->position + *frames, &(double){0});
    }
    return status < 0 ? status : FFTFLOW_OK;
}

static fftflow_status seek_text(fftflow_reader *reader, int64_t frame)
{
    ffl_table *table = &((text_state *)reader->state)->table;
    const char *row = NULL;
    int64_t at = reader->position;

    if (frame <= at) {
        FFL_TRY(ffl_table_rewind(table));
        at = 0;
    }
    for (; at < frame; at++) {
        const fftflow_status status = ffl_table_next_row(table, true, &row);
        if (status != FFTFLOW_OK)
            return status < 0 ? status : FFL_REFUSE(reader, "the file shrank while it was read");
    }
    return FFTFLOW_OK;
}

static void free_text(void *state)
{
    ffl_table_clear(&((text_state *)state)->table);
    free(state);
}

static const ffl_decoder text_decoder = {read_text, seek_text, free_text};

/* The rate needs the last time, so a first pass counts the rows and reads only their times. */
static fftflow_status measure(fftflow_reader *reader, text_state *state)
{
    ffl_table *table = &state->table;
    const char *row = NULL;
    fftflow_status status;

    reader->info.frames = 0;
    while ((status = ffl_table_next_row(table, true, &row)) == FFTFLOW_OK) {
        if (table->time_columns > 0)
            FFL_TRY(ffl_table_parse_row(table, row, NULL));
        reader->info.frames += 1 + (uint64_t)ffl_table_skip_plain_rows(table);
    }
    if (status != FFTFLOW_END)
        return status;
    state->is_finished = true;
    FFL_TRY(ffl_table_finish(table, (int64_t)reader->info.frames, &reader->info.stream.rate));
    reader->metadata.has_whole_times = table->time_columns > 0 && !table->timeline.has_fractions;
    if (!reader->metadata.column_names && table->time_columns == 0 && !reader->settings.transpose &&
        reader->settings.channels == 0 &&
        ffl_seems_transposed((int64_t)reader->info.frames, table->values))
        FFL_READER_NOTIFY(reader, FFTFLOW_WARNING,
                          "the table has more columns than rows, and is read as %" PRId64
                          " channels: if each row is a channel, give --transpose",
                          table->values);
    return ffl_table_rewind(table);
}

/* A damaged row can hide the time column, and is then the cause to name. */
static fftflow_status refuse_without_rate(text_state *state, const ffl_sample *sample)
{
    ffl_table *table = &state->table;

    for (int64_t line = table->first_line; line <= sample->count; line++) {
        table->lines.number = line;
        if (ffl_line_has_content(sample->lines[line - 1]))
            FFL_TRY(ffl_table_parse_row(table, sample->lines[line - 1], state->row));
    }
    return FFL_REFUSE(table->reader, "the table has no time column to give its sample rate: give "
                                     "it with --rate, or name the column with --time-column");
}

/* A table that is written from this one starts at the same time, and has a column to say so. */
static fftflow_status keep_start(ffl_table *table, const ffl_sample *sample)
{
    ffl_metadata *metadata = &table->reader->metadata;

    metadata->time_unit = table->time_unit;
    if (table->time_columns == 0) {
        if (table->reader->settings.rate > 0)
            return FFTFLOW_OK;
        metadata->start_rest = table->stated.start;
        metadata->time_name = strdup("Time (s)");
        return metadata->time_name ? FFTFLOW_OK : FFL_OUT_OF_MEMORY();
    }
    table->lines.number = table->first_line;
    FFL_TRY(ffl_table_parse_row(table, sample->lines[table->first_line - 1], NULL));
    metadata->start_whole = table->timeline.first.whole;
    metadata->start_rest = table->timeline.first.rest;
    /* A pipe is not measured, and this is then all there is to go by. */
    metadata->has_whole_times = metadata->start_rest == 0 && table->time_unit < 1;
    return FFTFLOW_OK;
}

static fftflow_status find_layout(text_state *state, ffl_sample *sample)
{
    ffl_table *table = &state->table;

    FFL_TRY(ffl_sample_take(&table->lines, sample));
    FFL_TRY(ffl_table_find_layout(table, sample));
    if (table->values > FFTFLOW_MAX_CHANNELS)
        return FFL_REFUSE_LINE(
            &table->lines, table->first_line,
            "it has %" PRId64
            " channels, and the limit is %d: if each row is a channel, give --transpose",
            table->values, FFTFLOW_MAX_CHANNELS);
    if (table->time_columns == 0 && table->reader->settings.rate == 0 && table->stated.rate == 0)
        return refuse_without_rate(state, sample);
    return keep_start(table, sample);
}

fftflow_status ffl_text_open_decoder(fftflow_reader *reader)
{
    text_state *state = ffl_reader_attach(reader, &text_decoder,
                                          sizeof *state + sizeof(double[2 * FFTFLOW_MAX_CHANNELS]));
    fftflow_file_info *info = &reader->info;
    ffl_sample sample;

    if (!state)
        return FFL_OUT_OF_MEMORY();

    ffl_table *table = &state->table;
    FFL_TRY(ffl_table_init(table, reader));

    const fftflow_status status = find_layout(state, &sample);
    ffl_sample_clear(&sample);
    FFL_TRY(status);
    info->stream.format = FFTFLOW_F64;
    info->stream.channels = (uint64_t)table->values;
    info->stream.iq = table->is_complex;
    info->channel_names = (const char *const *)reader->metadata.column_names;
    info->time_column = table->time_columns > 0 ? reader->metadata.time_name : NULL;
    info->left_out = *table->left_out ? table->left_out : NULL;
    if (reader->settings.rate == 0 && table->time_columns > 0)
        FFL_TRY(ffl_input_spool(reader->input));
    else if (reader->settings.rate == 0)
        info->stream.rate = table->stated.rate;
    FFL_TRY(ffl_table_rewind(table));
    return reader->input->is_seekable ? measure(reader, state) : FFTFLOW_OK;
}
