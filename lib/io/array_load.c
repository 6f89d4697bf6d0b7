/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/array_load.h"

#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "base/array.h"
#include "base/stream.h"
#include "io/curve_table.h"
#include "io/encoding.h"
#include "io/filter_check.h"
#include "io/reader.h"

#define FIRST_SIZE FFL_MIB
#define HUGE_PAGES_FROM (8 * FFL_MIB)

typedef struct table {
    uint8_t *data;
    int64_t rows;
    int64_t capacity; /* in rows */
    int64_t row_size; /* once widened */
} table;

/* Faulting in small pages would take longer than the reading. */
static void ask_for_huge_pages(uint8_t *data, size_t size)
{
    const size_t page = (size_t)sysconf(_SC_PAGESIZE);
    const size_t lead = (page - (uintptr_t)data % page) % page;

    madvise(data + lead, (size - lead) / page * page, MADV_HUGEPAGE);
}

static fftflow_status reserve(const fftflow_reader *reader, table *rows, int64_t capacity)
{
    const double size = (double)capacity * (double)rows->row_size;
    uint8_t *data = size < (double)(SIZE_MAX / 2) ? realloc(rows->data, (size_t)size) : NULL;

    if (!data)
        return FFL_FAIL(FFTFLOW_ERROR_MEMORY, "%s: out of memory for %.0f MB", reader->input->name,
                        size / 1e6);
    if (!rows->data && size >= HUGE_PAGES_FROM)
        ask_for_huge_pages(data, (size_t)size);
    rows->data = data;
    rows->capacity = capacity;
    return FFTFLOW_OK;
}

/* A header is believed only as far as the file's size bears it out. */
static int64_t first_capacity(const fftflow_reader *reader, const table *rows)
{
    const int64_t plausible = ffl_max(FIRST_SIZE, 4 * reader->input->size) / rows->row_size;

    if (reader->info.frames <= (uint64_t)plausible)
        return (int64_t)reader->info.frames + 1;
    return FIRST_SIZE / rows->row_size + 1;
}

/* On a pipe, not even one huge row is allocated on a header's word. */
static fftflow_status await_first_row(fftflow_reader *reader, int64_t frame_size)
{
    const size_t least = (size_t)frame_size / sizeof(float); /* a value may be stored as a byte */

    if (reader->input->is_seekable || frame_size <= FIRST_SIZE)
        return FFTFLOW_OK;
    FFL_TRY(ffl_input_peek(reader->input, least));
    return reader->input->ahead_size < least
               ? FFL_REFUSE(reader, "the file ends within its first row")
               : FFTFLOW_OK;
}

static fftflow_status read_rows(fftflow_reader *reader, table *rows)
{
    const int64_t frame_size = (int64_t)fftflow_stream_frame_size(&reader->info.stream);
    fftflow_status status = FFTFLOW_OK;

    if (reader->info.frames == 0)
        return FFTFLOW_OK;
    FFL_TRY(await_first_row(reader, frame_size));
    FFL_TRY(reserve(reader, rows, first_capacity(reader, rows)));
    while (status == FFTFLOW_OK) {
        uint64_t got = 0;

        if (rows->rows == rows->capacity)
            FFL_TRY(reserve(reader, rows, 2 * rows->capacity));
        status = fftflow_reader_read(reader, rows->data + rows->rows * frame_size,
                                     (uint64_t)(rows->capacity - rows->rows), &got);
        rows->rows += (int64_t)got;
    }
    if (status != FFTFLOW_END)
        return status;
    return rows->capacity > rows->rows + 1 ? reserve(reader, rows, rows->rows + 1) : FFTFLOW_OK;
}

static fftflow_status load(fftflow_reader *reader, fftflow_array **array)
{
    const fftflow_stream *stream = &reader->info.stream;
    const bool needs_f64 = stream->format == FFTFLOW_S32 || stream->format == FFTFLOW_F64;
    fftflow_array_info info = {
        .format = needs_f64 ? FFTFLOW_F64 : FFTFLOW_F32,
        .is_complex = stream->iq,
        .shape = {0, reader->row_shape[0], reader->row_shape[1]},
        .rate = stream->rate,
        .name = reader->input->name,
    };
    const int64_t row_values = ffl_stream_frame_values(stream);
    table rows = {.row_size = row_values * ffl_format_size(info.format)};
    const fftflow_status status = read_rows(reader, &rows);

    if (status != FFTFLOW_OK) {
        free(rows.data);
        return status;
    }
    ffl_widen(rows.data, (size_t)(rows.rows * row_values), stream->format, info.format);
    info.shape[0] = (uint64_t)rows.rows;
    if (info.shape[1] == 0 && stream->channels > 1)
        info.shape[1] = stream->channels;
    return ffl_array_adopt(&info, rows.data, array);
}

static fftflow_status fit_to_purpose(const fftflow_reader *reader, ffl_purpose purpose,
                                     fftflow_array **array)
{
    const fftflow_array_info *info = fftflow_array_get_info(*array);

    if (purpose == FFL_FOR_CURVE ||
        (purpose == FFL_FOR_MEASUREMENT && ffl_is_frequency_response(reader, info)))
        return ffl_curve_from_table(reader, purpose == FFL_FOR_MEASUREMENT, array);
    return reader->is_for_filter ? ffl_check_filter(reader, info) : FFTFLOW_OK;
}

static fftflow_status open_and_load(const char *path, const fftflow_read_settings *settings,
                                    ffl_purpose purpose, fftflow_array **array)
{
    fftflow_reader *reader = NULL;

    FFL_REQUIRE(array);
    *array = NULL;
    FFL_TRY(ffl_reader_open(path, settings, purpose, &reader));

    *array = fftflow_array_ref(reader->whole);

    fftflow_status status = *array ? FFTFLOW_OK : load(reader, array);
    if (status == FFTFLOW_OK)
        status = fit_to_purpose(reader, purpose, array);
    if (status != FFTFLOW_OK) {
        fftflow_array_unref(*array);
        *array = NULL;
    }
    fftflow_reader_close(reader);
    return status;
}

fftflow_status fftflow_array_load(const char *path, const fftflow_read_settings *settings,
                                  fftflow_array **array)
{
    return open_and_load(path, settings, FFL_FOR_ARRAY, array);
}

fftflow_status fftflow_filter_load(const char *path, const fftflow_read_settings *settings,
                                   fftflow_array **array)
{
    return open_and_load(path, settings, FFL_FOR_FILTER, array);
}

fftflow_status ffl_curve_load(const char *path, const fftflow_read_settings *settings,
                              fftflow_array **array)
{
    return open_and_load(path, settings, FFL_FOR_CURVE, array);
}

fftflow_status ffl_measurement_load(const char *path, const fftflow_read_settings *settings,
                                    fftflow_array **array)
{
    return open_and_load(path, settings, FFL_FOR_MEASUREMENT, array);
}
