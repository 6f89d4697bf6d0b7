/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats.h"

#include "base/util.h"
#include "io/ascii.h"
#include "io/bytes/system.h"
#include "io/decoder.h"
#include "io/encoder.h"
#include "io/formats/id3.h"
#include "io/formats/libav/decoder.h"
#include "io/formats/mpeg.h"
#include "io/formats/npy.h"
#include "io/formats/raw.h"
#include "io/formats/sigmf.h"
#include "io/formats/signature.h"
#include "io/formats/sound.h"
#include "io/formats/wav.h"
#include "io/table/lines.h"
#include "io/table/text.h"

#define MAGIC_SIZE 12

static const char *const wav_extensions[] = {"wav", "wave", "bwf", "rf64", "amb", NULL};
static const char *const mpeg_extensions[] = {"mp3", "mp2", "mp1", "mpga", "mpa", NULL};
static const char *const headerless_extensions[] = {"raw", "pcm", "bin", "iq", NULL};

/* `words` ends with NULL. */
static bool is_one_of(const char *extension, const char *const words[])
{
    while (*words && !ffl_is_word(extension, *words))
        words++;
    return *words != NULL;
}

/* So can raw samples, and libsndfile goes by no more than this. */
static bool starts_like_mpeg(const ffl_input *input)
{
    return input->ahead_size >= 2 && input->ahead[0] == 0xff && input->ahead[1] >= 0xe0;
}

static bool is_table(const ffl_input *input, const char *extension)
{
    if (is_one_of(extension, wav_extensions) || is_one_of(extension, headerless_extensions) ||
        ffl_sound_has_extension(extension))
        return false;
    return ffl_text_separator(extension) || ffl_is_text(input->ahead, input->ahead_size);
}

static const char *raw_advice(const fftflow_reader *reader)
{
    return reader->is_for_array ? "end its name with its sample format, such as .f32le or .s32le"
                                : "give its sample format with --raw";
}

static fftflow_status refuse_kind(const fftflow_reader *reader, const ffl_signature *kind)
{
    return FFL_REFUSE(reader, "%s files are not read: %s", kind->name, kind->advice);
}

/* The module is tried last, so that it is loaded only where it is needed. `kind` may be NULL. */
static fftflow_status open_sound(fftflow_reader *reader, const ffl_signature *kind,
                                 bool may_be_mpeg)
{
    const bool is_only_mpeg = may_be_mpeg && starts_like_mpeg(reader->input);
    fftflow_status status = may_be_mpeg ? ffl_mpeg_open_decoder(reader, 0, INT64_MAX) : FFTFLOW_END;

    if (status == FFTFLOW_END && !is_only_mpeg)
        status = ffl_sound_open_decoder(reader);
    if (status != FFTFLOW_END)
        return status;
    if (kind && kind->demuxer)
        return ffl_libav_open_decoder(reader, kind);
    if (kind && kind->advice)
        return refuse_kind(reader, kind);
    return FFL_REFUSE(reader, "cannot be read as sound (if it has no header, %s): %s",
                      raw_advice(reader), fftflow_last_error());
}

static fftflow_status open_by_contents(fftflow_reader *reader, const char *extension)
{
    ffl_input *input = reader->input;

    if (input->ahead_size == 0)
        return FFL_REFUSE(reader, "the file is empty");
    if (ffl_input_has(input, 0, "MATLAB 5.0"))
        FFL_TRY(ffl_input_peek(input, FFL_MAT_HEAD_SIZE));

    const bool has_tag = ffl_id3_size(input->ahead, input->ahead_size) > 0;
    if (has_tag) {
        FFL_TRY(ffl_input_spool(input));
        FFL_TRY(ffl_id3_skip(input, &(int64_t){0}));
    }

    const ffl_signature *kind = ffl_find_signature(input, extension);
    if (kind && kind->advice && !ffl_is_mat_sound(input))
        return refuse_kind(reader, kind);
    if (ffl_is_word(extension, "npy"))
        return FFL_REFUSE(reader, "the file does not start as a NumPy array does");
    if (!kind && !has_tag && is_table(input, extension))
        return reader->is_for_array ? ffl_text_load_array(reader) : ffl_text_open_decoder(reader);

    bool may_be_mpeg = !kind && (has_tag || is_one_of(extension, mpeg_extensions));
    if (!may_be_mpeg && starts_like_mpeg(input))
        FFL_TRY(ffl_mpeg_detect(input, &may_be_mpeg));
    if (!kind &&
        (is_one_of(extension, headerless_extensions) || (starts_like_mpeg(input) && !may_be_mpeg)))
        return FFL_REFUSE(reader, "the file has no header: %s", raw_advice(reader));
    return open_sound(reader, kind, may_be_mpeg);
}

fftflow_status ffl_open_decoder(fftflow_reader *reader, const char *path)
{
    const char *extension = ffl_path_extension(path);
    const ffl_raw_format *raw = NULL;

    if (reader->settings.raw)
        FFL_TRY(ffl_raw_parse(reader->settings.raw, &raw));
    else if (ffl_is_sigmf(path))
        return ffl_sigmf_open_decoder(reader, path);
    FFL_TRY(ffl_input_open(path, &reader->input));
    if (raw)
        return ffl_raw_open_decoder(reader, raw);

    const ffl_input *input = reader->input;
    FFL_TRY(ffl_input_peek(reader->input, MAGIC_SIZE));
    if (ffl_is_wav(input->ahead, input->ahead_size))
        return ffl_wav_open_decoder(reader);
    if (ffl_is_npy(input->ahead, input->ahead_size))
        return ffl_npy_open_decoder(reader, path);
    /* Filter designers write floats as .pcm; a recording by that name could be anything. */
    raw = ffl_raw_find(reader->is_for_array && ffl_is_word(extension, "pcm") ? "f32le" : extension);
    return raw ? ffl_raw_open_decoder(reader, raw) : open_by_contents(reader, extension);
}

static fftflow_status open_for_spectrum(fftflow_writer *writer, const char *path,
                                        const ffl_raw_format *raw,
                                        const fftflow_write_settings *settings)
{
    const bool is_complex = writer->stream.values == FFTFLOW_VALUES_COMPLEX;

    if ((is_complex && ffl_path_is_standard(path)) || (writer->output->target && !raw))
        return FFL_REFUSE_OUTPUT(writer, "a %sspectrum needs a file whose name ends in .npy%s",
                                 is_complex ? "complex " : "",
                                 writer->stream.average ? ", .csv or .tsv" : "");
    return ffl_raw_open_encoder(
        writer, raw ? raw : ffl_raw_find(fftflow_format_name(writer->stream.format)), settings);
}

fftflow_status ffl_open_encoder(fftflow_writer *writer, const char *path,
                                const fftflow_write_settings *settings)
{
    const char *extension = settings->type ? settings->type : ffl_path_extension(path);
    const ffl_raw_format *raw = ffl_raw_find(extension);
    const bool is_signal = writer->stream.kind == FFTFLOW_SIGNAL;

    if (settings->raw)
        FFL_TRY(ffl_raw_parse(settings->raw, &raw));
    else if (ffl_is_sigmf(path) && ffl_starts_with(extension, "sigmf") && is_signal)
        return ffl_sigmf_open_encoder(writer, path, settings);
    FFL_TRY(ffl_output_open(path, &writer->output));
    if (!raw && ffl_is_word(extension, "npy"))
        return ffl_npy_open_encoder(writer, path, settings);
    if (!raw && ffl_text_separator(extension) && (is_signal || writer->stream.average))
        return ffl_text_open_encoder(writer, ffl_text_separator(extension), settings);
    if (!is_signal)
        return open_for_spectrum(writer, path, raw, settings);
    if (raw)
        return ffl_raw_open_encoder(writer, raw, settings);
    if (is_one_of(extension, wav_extensions) ||
        (!writer->output->target && !settings->type && !ffl_sound_has_extension(extension)))
        return ffl_wav_open_encoder(writer, extension, settings);
    return ffl_sound_open_encoder(writer, extension, settings);
}
