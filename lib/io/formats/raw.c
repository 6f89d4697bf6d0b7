/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats/raw.h"

#include <stdlib.h>

#include "base/stream.h"
#include "io/ascii.h"
#include "io/encoder.h"
#include "io/formats/plain.h"
#include "io/formats/signature.h"

static const ffl_raw_format formats[] = {
    {"u8", {FFTFLOW_U8}},
    {"s8", {FFTFLOW_S8}},
    {"s16le", {FFTFLOW_S16}},
    {"s24le", {FFTFLOW_S24}},
    {"s32le", {FFTFLOW_S32}},
    {"f32le", {FFTFLOW_F32}},
    {"f64le", {FFTFLOW_F64}},
    {"s16be", {FFTFLOW_S16, .is_big_endian = true}},
    {"s24be", {FFTFLOW_S24, .is_big_endian = true}},
    {"s32be", {FFTFLOW_S32, .is_big_endian = true}},
    {"f32be", {FFTFLOW_F32, .is_big_endian = true}},
    {"f64be", {FFTFLOW_F64, .is_big_endian = true}},
    {"cu8", {FFTFLOW_U8, .is_complex = true}},
    {"cs8", {FFTFLOW_S8, .is_complex = true}},
    {"cs16", {FFTFLOW_S16, .is_complex = true}},
    {"cs32", {FFTFLOW_S32, .is_complex = true}},
    {"cf32", {FFTFLOW_F32, .is_complex = true}},
    {"cf64", {FFTFLOW_F64, .is_complex = true}},
};

static const char *const synonyms[][2] = {
    {"s16", "s16le"}, {"s24", "s24le"}, {"s32", "s32le"},  {"f32", "f32le"}, {"f64", "f64le"},
    {"dbl", "f64le"}, {"sc16", "cs16"}, {"cfile", "cf32"}, {"fc32", "cf32"},
};

const ffl_raw_format *ffl_raw_find(const char *name)
{
    for (size_t i = 0; i < FFL_COUNT(synonyms); i++) {
        if (ffl_is_word(name, synonyms[i][0]))
            name = synonyms[i][1];
    }
    for (size_t i = 0; i < FFL_COUNT(formats); i++) {
        if (ffl_is_word(name, formats[i].name))
            return &formats[i];
    }
    return NULL;
}

fftflow_status ffl_raw_parse(const char *name, const ffl_raw_format **format)
{
    *format = ffl_raw_find(name);
    if (!*format)
        return FFL_FAIL(FFTFLOW_ERROR_INVALID,
                        "\"%.40s\" is not a raw format: use u8, s8, s16le, s24le, s32le, f32le, "
                        "f64le, those with be for le, cu8, cs8, cs16, cs32, cf32 or cf64",
                        name);
    return FFTFLOW_OK;
}

static void warn_of_header(fftflow_reader *reader)
{
    const ffl_signature *kind = ffl_find_signature(reader->input, NULL);

    if (kind)
        FFL_READER_NOTIFY(reader, FFTFLOW_WARNING,
                          "the file has a header, that of %s, which is read as raw samples: %s",
                          kind->name, kind->advice ? kind->advice : "leave out --raw");
}

fftflow_status ffl_raw_open_decoder(fftflow_reader *reader, const ffl_raw_format *format)
{
    const ffl_plain_layout layout = {
        .encoding = format->encoding, .frames = FFL_TO_THE_END, .check_start = warn_of_header};

    reader->info.container = "raw";
    reader->info.raw = format->name;
    reader->info.stream.iq = format->encoding.is_complex;
    reader->info.stream.channels = reader->settings.channels ? reader->settings.channels
                                   : reader->settings.iq && !format->encoding.is_complex ? 2
                                                                                         : 1;
    return ffl_plain_open_decoder(reader, &layout);
}

static fftflow_status write_raw(fftflow_writer *writer, const void *data, int64_t frames)
{
    const ffl_encoding *encoding = writer->state;

    return ffl_write_samples(writer->output, data,
                             frames * ffl_stream_frame_values(&writer->stream), encoding->format,
                             encoding->is_big_endian);
}

static const ffl_encoder raw_encoder = {write_raw, NULL, free};

fftflow_status ffl_raw_open_encoder(fftflow_writer *writer, const ffl_raw_format *format,
                                    const fftflow_write_settings *settings)
{
    const fftflow_stream *stream = &writer->stream;
    ffl_encoding *encoding = ffl_writer_attach(writer, &raw_encoder, sizeof *encoding);

    if (!encoding)
        return FFL_OUT_OF_MEMORY();
    *encoding = format->encoding;
    if (stream->kind == FFTFLOW_SPECTRUM) {
        /* The format may be the input's, which says nothing about the values of its spectrum. */
        if (!ffl_format_is_float(encoding->format))
            *encoding = (ffl_encoding){.format = stream->format};
    } else if (encoding->is_complex && !stream->iq && stream->channels % 2 != 0) {
        return FFL_REFUSE_OUTPUT(writer, "%s holds complex samples, but these are real",
                                 format->name);
    }
    return ffl_writer_grant(writer, settings, encoding->format, format->name);
}
