/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/encoder.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "base/stream.h"

void *ffl_writer_attach(fftflow_writer *writer, const ffl_encoder *encoder, size_t state_size)
{
    writer->encoder = encoder;
    writer->state = calloc(1, state_size);
    return writer->state;
}

fftflow_status ffl_writer_grant(fftflow_writer *writer, const fftflow_write_settings *settings,
                                fftflow_format format, const char *container)
{
    if (settings->format_is_required && format != writer->stream.format)
        return FFL_REFUSE_OUTPUT(writer, "%s cannot hold %s samples; the nearest is %s", container,
                                 fftflow_format_name(writer->stream.format),
                                 fftflow_format_name(format));
    writer->stream.format = format;
    return FFTFLOW_OK;
}

fftflow_status ffl_writer_whole_rate(const fftflow_writer *writer, int64_t most, int64_t *rate)
{
    const double exact = writer->stream.rate;

    if (round(exact) > (double)most)
        return FFL_REFUSE_OUTPUT(writer,
                                 "this kind of file cannot hold a rate of %.12g Hz: use .npy, "
                                 ".sigmf-data or raw output",
                                 exact);
    *rate = ffl_max(1, llround(exact));
    if (fabs((double)*rate - exact) > 1e-12 * exact)
        ffl_notify(&writer->listener, FFTFLOW_WARNING,
                   "%s: the rate of %.12g Hz is rounded to %" PRId64
                   " Hz, since this kind of file holds only whole rates",
                   writer->output->name, exact, *rate);
    return FFTFLOW_OK;
}

const ffl_metadata *ffl_metadata_to_keep(const fftflow_write_settings *settings)
{
    return ffl_metadata_of(settings->metadata);
}

fftflow_status ffl_write_samples(ffl_output *output, const void *data, int64_t count,
                                 fftflow_format format, bool is_big_endian)
{
    const int width = ffl_format_size(format);
    const int64_t size = count * width;
    uint8_t piece[24 * FFL_KIB]; /* every width divides it */

    if (is_big_endian == FFL_HOST_IS_BIG_ENDIAN || width <= 1)
        return ffl_output_write(output, data, (size_t)size);
    for (int64_t done = 0; done < size; done += (int64_t)sizeof piece) {
        const size_t part = (size_t)ffl_min(size - done, sizeof piece);
        ffl_swap_bytes(memcpy(piece, (const uint8_t *)data + done, part), part / (size_t)width,
                       width);
        FFL_TRY(ffl_output_write(output, piece, part));
    }
    return FFTFLOW_OK;
}

fftflow_status ffl_writer_put_little_endian(fftflow_writer *writer, const void *data,
                                            int64_t frames)
{
    return ffl_write_samples(writer->output, data,
                             frames * ffl_stream_frame_values(&writer->stream),
                             writer->stream.format, false);
}
