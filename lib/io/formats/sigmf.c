/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats/sigmf.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>

#include "base/stream.h"
#include "io/bytes/system.h"
#include "io/encoder.h"
#include "io/formats/json.h"
#include "io/formats/losses.h"
#include "io/formats/plain.h"

#define MAX_META_SIZE (64 * FFL_MIB)
#define ENDING_SIZE 4 /* "data" or "meta" */

static const struct {
    const char *name;
    fftflow_format format;
    ffl_storage storage;
} types[] = {
    {"u8", FFTFLOW_U8},
    {"i8", FFTFLOW_S8},
    {"i16", FFTFLOW_S16},
    {"i32", FFTFLOW_S32},
    {"f32", FFTFLOW_F32},
    {"f64", FFTFLOW_F64},
    {"u16", FFTFLOW_S16, FFL_STORED_UNSIGNED},
    {"u32", FFTFLOW_S32, FFL_STORED_UNSIGNED},
};

bool ffl_is_sigmf(const char *path)
{
    const char *extension = ffl_path_extension(path);

    return strcmp(extension, "sigmf-data") == 0 || strcmp(extension, "sigmf-meta") == 0;
}

static bool parse_type(const char *name, ffl_encoding *encoding)
{
    if (!name || (name[0] != 'r' && name[0] != 'c'))
        return false;
    for (size_t i = 0; i < FFL_COUNT(types); i++) {
        const size_t length = strlen(types[i].name);
        if (strncmp(name + 1, types[i].name, length) != 0)
            continue;

        const char *order = name + 1 + length;
        *encoding = (ffl_encoding){types[i].format, name[0] == 'c', strcmp(order, "_be") == 0,
                                   types[i].storage};
        return encoding->is_big_endian || strcmp(order, "_le") == 0 ||
               (!*order && ffl_encoding_size(encoding) == 1);
    }
    return false;
}

/* Leaves `value` as it is where the key is absent. */
static fftflow_status get_count(const char *path, const json_t *object, const char *key,
                                int64_t least, int64_t most, int64_t *value)
{
    const json_t *field = json_object_get(object, key);
    const double number = json_number_value(field);

    if (!field)
        return FFTFLOW_OK;
    if (!json_is_number(field) || number < (double)least || number > (double)most ||
        number != (double)(int64_t)number)
        return FFL_JSON_REFUSE(path, key);
    *value = (int64_t)number;
    return FFTFLOW_OK;
}

static fftflow_status get_header_size(const char *path, const json_t *captures, int64_t *size)
{
    for (size_t i = json_array_size(captures); i-- > 0;) {
        FFL_TRY(
            get_count(path, json_array_get(captures, i), "core:header_bytes", 0, INT32_MAX, size));
        if (*size > 0 && i > 0)
            return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: headers between captures cannot be read",
                            path);
    }
    return FFTFLOW_OK;
}

static fftflow_status open_samples(fftflow_reader *reader, const char *path, const json_t *global)
{
    const char *dataset = json_string_value(json_object_get(global, "core:dataset"));
    const char *slash = strrchr(path, '/');

    if (dataset && (strchr(dataset, '/') || ffl_path_is_standard(dataset)))
        return FFL_JSON_REFUSE(path, "core:dataset");

    char *data_path = dataset
                          ? ffl_path_with_ending(path, strlen(slash ? slash + 1 : path), dataset)
                          : ffl_path_with_ending(path, ENDING_SIZE, "data");
    const fftflow_status status =
        data_path ? ffl_input_open(data_path, &reader->input) : FFL_OUT_OF_MEMORY();
    free(data_path);
    return status;
}

/* An extension that is not optional is needed to read the samples rightly, and we know none. */
static void warn_of_extensions(const fftflow_reader *reader, const json_t *global)
{
    const json_t *extensions = json_object_get(global, "core:extensions");

    for (size_t i = 0; i < json_array_size(extensions); i++) {
        const json_t *extension = json_array_get(extensions, i);
        const char *name = json_string_value(json_object_get(extension, "name"));

        if (json_is_false(json_object_get(extension, "optional")))
            FFL_READER_NOTIFY(reader, FFTFLOW_WARNING,
                              "the recording requires the SigMF extension \"%.80s\", which is not "
                              "known: the samples are read without it",
                              name ? name : "");
    }
}

static void read_tuning(fftflow_file_info *info, const json_t *captures)
{
    for (size_t i = 0; i < json_array_size(captures); i++) {
        const json_t *frequency = json_object_get(json_array_get(captures, i), "core:frequency");

        if (i == 0)
            info->stream.centre_frequency = json_number_value(frequency);
        else if (frequency && info->stream.centre_frequency != 0)
            info->centre_varies |= json_number_value(frequency) != info->stream.centre_frequency;
    }
}

/* Those bytes are declared. */
static fftflow_status ignore_rest(fftflow_reader *reader, const ffl_plain_layout *layout)
{
    (void)reader, (void)layout;
    return FFTFLOW_OK;
}

static fftflow_status open_described(fftflow_reader *reader, const char *path)
{
    ffl_plain_layout layout = {.frames = FFL_TO_THE_END, .report_rest = ignore_rest};
    int64_t channels = 1;
    int64_t header_size = 0;
    int64_t trailer_size = 0;

    FFL_TRY(ffl_json_load(path, MAX_META_SIZE, &reader->metadata.sigmf));

    const json_t *global = json_object_get(reader->metadata.sigmf, "global");
    const json_t *captures = json_object_get(reader->metadata.sigmf, "captures");
    const json_t *rate = json_object_get(global, "core:sample_rate");
    if (json_is_true(json_object_get(global, "core:metadata_only")))
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "%s: this SigMF file is metadata only (core:metadata_only), and comes "
                        "with no samples",
                        path);
    if (!parse_type(json_string_value(json_object_get(global, "core:datatype")), &layout.encoding))
        return FFL_JSON_REFUSE(path, "core:datatype");
    if (rate && json_number_value(rate) <= 0)
        return FFL_JSON_REFUSE(path, "core:sample_rate");
    FFL_TRY(get_count(path, global, "core:num_channels", 1, FFTFLOW_MAX_CHANNELS, &channels));
    FFL_TRY(get_count(path, global, "core:trailing_bytes", 0, INT32_MAX, &trailer_size));
    FFL_TRY(get_header_size(path, captures, &header_size));
    FFL_TRY(open_samples(reader, path, global));
    warn_of_extensions(reader, global);
    FFL_TRY(ffl_input_skip(reader->input, header_size));
    reader->info.container = "SigMF";
    reader->info.stream.channels = (uint64_t)channels;
    reader->info.stream.iq = layout.encoding.is_complex;
    reader->info.stream.rate = json_number_value(rate);
    read_tuning(&reader->info, captures);
    if (trailer_size > 0 && reader->input->is_seekable)
        layout.frames = ffl_max(0, reader->input->size - header_size - trailer_size) /
                        ffl_stream_frame_values(&reader->info.stream) /
                        ffl_encoding_size(&layout.encoding);
    return ffl_plain_open_decoder(reader, &layout);
}

fftflow_status ffl_sigmf_open_decoder(fftflow_reader *reader, const char *path)
{
    char *meta_path = ffl_path_with_ending(path, ENDING_SIZE, "meta");
    const fftflow_status status =
        meta_path ? open_described(reader, meta_path) : FFL_OUT_OF_MEMORY();

    free(meta_path);
    return status;
}

static bool set_default(json_t *object, const char *key, json_t *value)
{
    if (!json_object_get(object, key))
        return ffl_json_set(object, key, value);
    json_decref(value);
    return true;
}

/* Moves a position, if the object has it, and gives the old one. */
static uint64_t move_position(const ffl_metadata *metadata, double rate, json_t *object,
                              const char *key, bool *is_whole)
{
    const json_t *field = json_object_get(object, key);
    const double number = json_number_value(field);
    if (!json_is_number(field) || number < 0 || number >= 0x1p62)
        return 0;

    const uint64_t old =
        json_is_integer(field) ? (uint64_t)json_integer_value(field) : (uint64_t)number;
    *is_whole &=
        ffl_json_set(object, key, json_integer((json_int_t)ffl_metadata_move(metadata, rate, old)));
    return old;
}

/* A span keeps both its ends in time, and at least one sample. */
static bool move_span(const ffl_metadata *metadata, double rate, json_t *annotation)
{
    bool is_whole = true;
    const uint64_t start =
        move_position(metadata, rate, annotation, "core:sample_start", &is_whole);
    const uint64_t count =
        move_position(metadata, rate, annotation, "core:sample_count", &is_whole);
    const uint64_t moved =
        ffl_metadata_move(metadata, rate, start + count) - ffl_metadata_move(metadata, rate, start);

    return is_whole && (count == 0 || ffl_json_set(annotation, "core:sample_count",
                                                   json_integer(ffl_max(1, (int64_t)moved))));
}

static bool move_to_rate(json_t *root, const ffl_metadata *metadata, double rate)
{
    const json_t *captures = json_object_get(root, "captures");
    const json_t *annotations = json_object_get(root, "annotations");
    bool is_whole = true;

    if (metadata->rate == rate)
        return true;
    move_position(metadata, rate, json_object_get(root, "global"), "core:offset", &is_whole);
    for (size_t i = 0; i < json_array_size(captures); i++) {
        move_position(metadata, rate, json_array_get(captures, i), "core:sample_start", &is_whole);
        move_position(metadata, rate, json_array_get(captures, i), "core:global_index", &is_whole);
    }
    for (size_t i = 0; i < json_array_size(annotations); i++)
        is_whole &= move_span(metadata, rate, json_array_get(annotations, i));
    return is_whole;
}

static void forget_tuning(json_t *root)
{
    const json_t *captures = json_object_get(root, "captures");
    const json_t *annotations = json_object_get(root, "annotations");

    for (size_t i = 0; i < json_array_size(captures); i++)
        json_object_del(json_array_get(captures, i), "core:frequency");
    for (size_t i = 0; i < json_array_size(annotations); i++) {
        json_object_del(json_array_get(annotations, i), "core:freq_lower_edge");
        json_object_del(json_array_get(annotations, i), "core:freq_upper_edge");
    }
}

/* The edges of annotations stay: they are frequencies on the air, which a shift does not move. */
static bool retune(json_t *root, double change)
{
    const json_t *captures = json_object_get(root, "captures");
    bool is_whole = true;

    for (size_t i = 0; change != 0 && i < json_array_size(captures); i++) {
        json_t *capture = json_array_get(captures, i);
        const double frequency =
            json_number_value(json_object_get(capture, "core:frequency")) + change;

        if (json_is_object(capture) && isfinite(frequency))
            is_whole &= ffl_json_set(capture, "core:frequency", ffl_json_number(frequency));
    }
    return is_whole;
}

/* What described the old bytes goes; what describes the signal stays. */
static bool describe(json_t *root, const fftflow_stream *stream)
{
    static const char *const outdated[] = {"core:sha512",         "core:dataset",
                                           "core:trailing_bytes", "core:metadata_only",
                                           "core:data_doi",       "core:meta_doi"};
    char type[16];
    size_t index = 0;

    if (!set_default(root, "global", json_object()) ||
        !set_default(root, "captures", json_pack("[{si}]", "core:sample_start", 0)) ||
        !set_default(root, "annotations", json_array()))
        return false;

    json_t *global = json_object_get(root, "global");
    const json_t *captures = json_object_get(root, "captures");
    for (size_t i = 0; i < FFL_COUNT(outdated); i++)
        json_object_del(global, outdated[i]);
    json_object_del(json_array_get(captures, 0), "core:header_bytes");
    while (types[index].format != stream->format)
        index++;
    snprintf(type, sizeof type, "%c%s%s", stream->iq ? 'c' : 'r', types[index].name,
             ffl_format_size(stream->format) > 1 ? "_le" : "");
    return ffl_json_set(global, "core:datatype", json_string(type)) &&
           ffl_json_set(global, "core:sample_rate", ffl_json_number(stream->rate)) &&
           ffl_json_set(global, "core:num_channels", json_integer((json_int_t)stream->channels)) &&
           set_default(global, "core:version", json_string("1.2.0"));
}

static fftflow_status open_output(const char *path, const char *ending, ffl_output **output)
{
    char *own_path = ffl_path_with_ending(path, ENDING_SIZE, ending);
    const fftflow_status status =
        own_path ? ffl_output_open(own_path, output) : FFL_OUT_OF_MEMORY();

    free(own_path);
    return status;
}

static const ffl_encoder sigmf_encoder = {ffl_writer_put_little_endian};

fftflow_status ffl_sigmf_open_encoder(fftflow_writer *writer, const char *path,
                                      const fftflow_write_settings *settings)
{
    const ffl_metadata *metadata = ffl_metadata_to_keep(settings);

    writer->encoder = &sigmf_encoder;
    FFL_TRY(open_output(path, "data", &writer->output));
    FFL_TRY(open_output(path, "meta", &writer->description));
    if (writer->stream.format == FFTFLOW_S24)
        FFL_TRY(ffl_writer_grant(writer, settings, FFTFLOW_S32, "SigMF"));

    ffl_report_losses(writer, settings, FFL_KEEPS_SIGMF | FFL_KEEPS_IQ, 0);

    json_t *root = metadata->sigmf ? json_deep_copy(metadata->sigmf) : json_object();
    if (writer->stream.is_detuned)
        forget_tuning(root);

    const fftflow_status status =
        root && describe(root, &writer->stream) &&
                move_to_rate(root, metadata, writer->stream.rate) &&
                retune(root, ffl_metadata_retuning(metadata, &writer->stream))
            ? ffl_json_write(writer->description, root)
            : FFL_OUT_OF_MEMORY();
    json_decref(root);
    return status;
}
