/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writing signals, averages and arrays as tables. */
#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/array.h"
#include "base/stream.h"
#include "io/ascii.h"
#include "io/encoder.h"
#include "io/table/headings.h"
#include "io/table/text.h"
#include "io/table/times.h"

#define BUFFER_SIZE (256 * FFL_KIB)
#define MAX_CELL_SIZE (2 * FFL_HEADING_SIZE + 8) /* a name with every quote doubled */

typedef struct table_writer {
    ffl_output *output;
    char separator;
    bool is_single, is_complex;
    int64_t columns;

    bool has_time;
    ffl_time_printer times;
    fftflow_axis lines; /* where a frame has a line for each bin or lag; else its length is 0 */

    char *at;
    char buffer[BUFFER_SIZE];
} table_writer;

char ffl_text_separator(const char *extension)
{
    if (ffl_is_word(extension, "csv"))
        return ',';
    return ffl_is_word(extension, "tsv") || ffl_is_word(extension, "txt") ? '\t' : '\0';
}

static fftflow_status flush(table_writer *table)
{
    const size_t size = (size_t)(table->at - table->buffer);

    table->at = table->buffer;
    return ffl_output_write(table->output, table->buffer, size);
}

static fftflow_status end_cell(table_writer *table, bool is_last)
{
    *table->at++ = (char)(is_last ? '\n' : table->separator);
    return table->at - table->buffer > BUFFER_SIZE - MAX_CELL_SIZE ? flush(table) : FFTFLOW_OK;
}

static fftflow_status put_time(table_writer *table, int64_t frame)
{
    if (!table->has_time)
        return FFTFLOW_OK;
    table->at = ffl_time_print(&table->times, table->at, frame);
    return end_cell(table, false);
}

static const char *put_number(table_writer *table, const char *data, bool is_imaginary)
{
    float single = 0;
    double value = 0;

    if (table->is_single)
        value = *(float *)memcpy(&single, data, sizeof single);
    else
        memcpy(&value, data, sizeof value);
    if (is_imaginary && (!signbit(value) || isnan(value)))
        *table->at++ = '+';
    table->at = ffl_format_number(table->at, value, table->is_single);
    if (is_imaginary)
        *table->at++ = 'j';
    return data + (table->is_single ? sizeof single : sizeof value);
}

static const char *put_value(table_writer *table, const char *data)
{
    data = put_number(table, data, false);
    return table->is_complex ? put_number(table, data, true) : data;
}

static fftflow_status put_rows(table_writer *table, const char *data, int64_t first, int64_t rows)
{
    for (int64_t row = first; row < first + rows; row++) {
        FFL_TRY(put_time(table, row));
        for (int64_t left = table->columns; left > 0; left--) {
            data = put_value(table, data);
            FFL_TRY(end_cell(table, left == 1));
        }
    }
    return flush(table);
}

/* A line for each index of the last axis, from the lowest coordinate up. */
static fftflow_status put_frame(table_writer *table, const char *data, int64_t frame)
{
    const uint64_t count = table->lines.length;
    const size_t size = (table->is_single ? sizeof(float) : sizeof(double)) << table->is_complex;

    for (uint64_t i = 0; i < count; i++) {
        const uint64_t index = table->lines.wraps ? (i + (count + 1) / 2) % count : i;

        FFL_TRY(put_time(table, frame));
        table->at = ffl_format_number(table->at, fftflow_axis_at(&table->lines, index), false);
        for (int64_t column = 0; column < table->columns; column++) {
            FFL_TRY(end_cell(table, false));
            put_value(table, data + ((uint64_t)column * count + index) * size);
        }
        FFL_TRY(end_cell(table, true));
    }
    return FFTFLOW_OK;
}

/* A spreadsheet would run =A1 as a formula, and turn 1-2 into a date. */
static bool needs_text_mark(const char *name)
{
    return *name && (strchr("=+-@\t", *name) || !name[strspn(name, FFL_DIGITS "+-./:eE ")]) &&
           strpbrk(name, FFL_DIGITS "=+-@\t");
}

static void put_name(table_writer *table, const char *name)
{
    const bool is_quoted = strpbrk(name, ",;|\t\"") || (*name && strchr("#%*/`", *name));

    if (is_quoted)
        *table->at++ = '"';
    if (needs_text_mark(name))
        *table->at++ = '\'';
    for (; *name; name++) {
        if (*name == '"')
            *table->at++ = '"';
        *table->at++ = *name;
    }
    if (is_quoted)
        *table->at++ = '"';
}

static bool has_utf8(const char *name)
{
    for (; name && *name; name++) {
        if ((name[0] & 0xc0) == 0xc0 && (name[1] & 0xc0) == 0x80)
            return true;
    }
    return false;
}

static void put_axis_name(table_writer *table, const fftflow_axis *axis)
{
    *table->at++ = (char)(axis->name[0] - 'a' + 'A');
    table->at = stpcpy(table->at, axis->name + 1);
    if (*axis->unit)
        table->at += snprintf(table->at, FFL_HEADING_SIZE, " (%s)", axis->unit);
}

static fftflow_status put_names(table_writer *table, const ffl_metadata *metadata,
                                const fftflow_stream *stream)
{
    char *const *names = ffl_metadata_channel_names(metadata, stream->channels);
    const char *time_name = metadata->time_name ? metadata->time_name : "Time (s)";
    bool needs_mark = table->has_time && has_utf8(time_name);

    for (uint64_t i = 0; names && i < stream->channels; i++)
        needs_mark |= has_utf8(names[i]);
    if (!metadata->column_names && !table->has_time && table->lines.length == 0)
        return FFTFLOW_OK;
    /* Without a byte-order mark, Excel takes the file to be in the local code page. */
    if (needs_mark)
        table->at = stpcpy(table->at, "\xef\xbb\xbf");
    if (table->has_time) {
        put_name(table, time_name);
        FFL_TRY(end_cell(table, false));
    }
    if (table->lines.length > 0) {
        put_axis_name(table, &table->lines);
        FFL_TRY(end_cell(table, false));
    }
    for (int64_t i = 0; i < table->columns; i++) {
        char heading[FFL_HEADING_SIZE];

        ffl_print_heading(stream, names, i, heading);
        put_name(table, heading);
        FFL_TRY(end_cell(table, i + 1 == table->columns));
    }
    return flush(table);
}

static fftflow_status write_text(fftflow_writer *writer, const void *data, int64_t frames)
{
    const size_t frame_size = fftflow_stream_frame_size(&writer->stream);
    table_writer *table = writer->state;

    if (table->lines.length == 0)
        return put_rows(table, data, writer->frames, frames);
    for (int64_t i = 0; i < frames; i++)
        FFL_TRY(put_frame(table, (const char *)data + (size_t)i * frame_size, writer->frames + i));
    return flush(table);
}

static const ffl_encoder text_encoder = {write_text, NULL, free};

static void start_table(table_writer *table, ffl_output *output, char separator,
                        fftflow_format format)
{
    table->output = output;
    table->separator = separator;
    table->is_single = format == FFTFLOW_F32;
    table->at = table->buffer;
}

fftflow_status ffl_text_open_encoder(fftflow_writer *writer, char separator,
                                     const fftflow_write_settings *settings)
{
    const ffl_metadata *metadata = ffl_metadata_to_keep(settings);
    table_writer *table = ffl_writer_attach(writer, &text_encoder, sizeof *table);
    fftflow_shape shape;

    if (!table)
        return FFL_OUT_OF_MEMORY();
    if (!ffl_format_is_float(writer->stream.format))
        FFL_TRY(ffl_writer_grant(writer, settings, FFTFLOW_F32, "text"));
    start_table(table, writer->output, separator, writer->stream.format);
    FFL_TRY(fftflow_stream_get_shape(&writer->stream, &shape));
    table->is_complex = shape.is_complex;
    table->columns = (int64_t)shape.axes[0].length;
    for (uint64_t i = 1; i + 1 < shape.axis_count; i++)
        table->columns *= (int64_t)shape.axes[i].length;
    table->has_time = metadata->time_name != NULL;
    if (shape.axis_count > 1) {
        table->lines = shape.axes[shape.axis_count - 1];
        table->has_time = shape.period.num > 0;
    }
    FFL_TRY(ffl_time_printer_init(&table->times, metadata, &writer->stream));
    return put_names(table, metadata, &writer->stream);
}

fftflow_status ffl_text_save_array(ffl_output *output, char separator,
                                   const fftflow_array_info *array)
{
    table_writer *table = calloc(1, sizeof *table);

    if (!table)
        return FFL_OUT_OF_MEMORY();
    start_table(table, output, separator, array->format);
    table->is_complex = array->is_complex;
    table->columns = ffl_array_columns(array);

    const fftflow_status status = put_rows(table, array->data, 0, (int64_t)array->shape[0]);
    free(table);
    return status;
}
