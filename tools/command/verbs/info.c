/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "arguments/args.h"
#include "failure.h"
#include "file_types.h"
#include "report.h"

#define READ_SIZE ((size_t)256 * 1024)

struct inspection {
    const char *path;
    fftflow_reader *reader;
    json_t *warnings; /* held back, since the file may have to be opened twice */
    bool has_rate;
    uint64_t frames;
    struct failure failure;
};

static void on_notice(void *user, fftflow_level level, const char *message)
{
    struct inspection *file = user;

    if (level == FFTFLOW_WARNING)
        json_array_append_new(file->warnings, report_json_text(message));
}

/* A reader refuses a file with no rate, and its layout is still worth showing. */
static bool open_file(struct inspection *file, const struct args *args)
{
    fftflow_read_settings settings = args_read_settings(args, (fftflow_listener){on_notice, file});
    struct failure first = {0};

    file->has_rate =
        failure_check(&first, fftflow_reader_open(file->path, &settings, &file->reader), NULL);
    if (file->has_rate)
        return true;
    if (settings.rate == 0 && !file_is_stream(file->path)) {
        settings.rate = 1;
        json_array_clear(file->warnings);
        if (fftflow_reader_open(file->path, &settings, &file->reader) == FFTFLOW_OK) {
            report_note("%s", first.message);
            return true;
        }
    }
    file->failure = first;
    return false;
}

/* Nothing can be wrong in the middle of samples that are stored as they are. */
static bool can_skip_to_end(const fftflow_file_info *info)
{
    const char *container = info->container ? info->container : "";

    return info->is_seekable && info->frames != FFTFLOW_UNKNOWN && info->frames > 0 &&
           (info->raw || strcmp(container, "WAV") == 0 || strcmp(container, "RF64") == 0 ||
            strcmp(container, "NumPy") == 0 || strcmp(container, "SigMF") == 0);
}

/* A header's length may be wrong or absent, and some warnings come only with the samples. */
static bool count_frames(struct inspection *file)
{
    const fftflow_file_info *info = fftflow_reader_get_info(file->reader);
    const size_t frame_size = fftflow_stream_frame_size(&info->stream);
    const uint64_t room = READ_SIZE / frame_size + 1;
    void *data = calloc(room, frame_size);
    fftflow_status status = FFTFLOW_OK;

    if (!data)
        return failure_out_of_memory(&file->failure);
    if (can_skip_to_end(info)) {
        file->frames = info->frames - 1;
        status = fftflow_reader_seek(file->reader, file->frames);
    }
    for (uint64_t got = 0; status == FFTFLOW_OK; file->frames += got)
        status = fftflow_reader_read(file->reader, data, room, &got);
    free(data);
    return failure_check(&file->failure, status, NULL);
}

static json_t *text_or_null(const char *text)
{
    return text ? report_json_text(text) : json_null();
}

static json_t *list_names(const fftflow_file_info *info)
{
    json_t *names = info->channel_names ? json_array() : json_null();

    for (uint64_t i = 0; info->channel_names && i < info->stream.channels; i++)
        json_array_append_new(names, text_or_null(info->channel_names[i]));
    return names;
}

/* Gives a negative number where it is not known. */
static double duration_of(const struct inspection *file)
{
    const fftflow_file_info *info = fftflow_reader_get_info(file->reader);
    const uint64_t frames =
        info->stream.kind == FFTFLOW_SIGNAL ? file->frames : info->signal_frames;

    return file->has_rate && frames != FFTFLOW_UNKNOWN ? (double)frames / info->stream.rate : -1;
}

static void print_json(const struct inspection *file)
{
    const fftflow_file_info *info = fftflow_reader_get_info(file->reader);
    const fftflow_stream *stream = &info->stream;
    const double duration = duration_of(file);
    json_t *object = json_pack(
        "{ss so so ss ss sb so sI so sI sI so so so sb sI}", "status", "done", "input",
        report_json_text(file->path), "container", text_or_null(info->container), "kind",
        stream->kind == FFTFLOW_SIGNAL ? "signal" : "spectrum", "format",
        fftflow_format_name(stream->format), "iq", stream->iq, "rate",
        file->has_rate ? json_real(stream->rate) : json_null(), "channels",
        (json_int_t)stream->channels, "names", list_names(info), "channel_mask",
        (json_int_t)info->channel_mask, "frames", (json_int_t)file->frames, "duration",
        duration >= 0 ? json_real(duration) : json_null(), "time_column",
        text_or_null(info->time_column), "left_out", text_or_null(info->left_out), "incomplete",
        info->is_incomplete, "warnings", (json_int_t)json_array_size(file->warnings));

    if (stream->kind == FFTFLOW_SPECTRUM)
        json_object_update_new(
            object, json_pack("{sI ss sb sI sI ss}", "bins", (json_int_t)stream->bins, "values",
                              fftflow_values_name(stream->values), "mel", stream->mel, "fft_size",
                              (json_int_t)stream->fft_size, "hop", (json_int_t)stream->hop,
                              "window", fftflow_window_name(stream->window)));
    if (stream->centre_frequency != 0)
        json_object_set_new(object, "centre_frequency", json_real(stream->centre_frequency));
    report_json(object);
}

static void print_channels(const fftflow_file_info *info)
{
    printf("  channels     %" PRIu64 "%s", info->stream.channels, info->stream.iq ? " (IQ)" : "");
    if (info->channel_mask)
        printf(", speaker mask 0x%" PRIx64, info->channel_mask);
    for (uint64_t i = 0; info->channel_names && i < info->stream.channels; i++)
        printf("%s%s", i ? ", " : "\n  names        ", info->channel_names[i]);
    putchar('\n');
}

static void print_text(const struct inspection *file)
{
    const fftflow_file_info *info = fftflow_reader_get_info(file->reader);
    const fftflow_stream *stream = &info->stream;

    printf("%s\n  type         %s, read as %s\n", path_input_name(file->path),
           info->container ? info->container : "unnamed", fftflow_format_name(stream->format));
    if (stream->kind == FFTFLOW_SPECTRUM)
        printf("  spectrum     %" PRIu64 " %s, %s, %s window of %" PRIu64 ", hop %" PRIu64 "\n",
               stream->bins, stream->mel ? "mel bands" : "bins",
               fftflow_values_name(stream->values), fftflow_window_name(stream->window),
               stream->fft_size, stream->hop);
    if (file->has_rate)
        printf("  rate         %.12g Hz\n", stream->rate);
    else
        puts("  rate         unknown; give it with --rate");
    if (stream->centre_frequency != 0)
        printf("  centre       %.12g Hz%s\n", stream->centre_frequency,
               info->centre_varies ? " at first; later captures differ" : "");
    print_channels(info);
    printf("  length       %" PRIu64 " frame%s", file->frames, file->frames == 1 ? "" : "s");
    if (duration_of(file) >= 0)
        printf(", %.9g s", duration_of(file));
    putchar('\n');
    if (info->time_column)
        printf("  time column  %s\n", info->time_column);
    printf("  left out     %s\n", info->left_out        ? info->left_out
                                  : info->is_incomplete ? "what the warning says"
                                                        : "nothing");
    /* Warnings about the next file then come after this one. */
    fflush(stdout);
}

static exit_status inspect(const struct args *args, const char *path)
{
    struct inspection file = {path, .warnings = json_array()};
    bool ok = failure_refuse_terminal(&file.failure, path, STDIN_FILENO) &&
              open_file(&file, args) && count_frames(&file);

    for (size_t i = 0; i < json_array_size(file.warnings); i++)
        report_warning("%s", json_string_value(json_array_get(file.warnings, i)));
    if (ok && json_array_size(file.warnings) > 0 && args_has(args, "strict"))
        ok = failure_set(&file.failure, FFTFLOW_ERROR_DATA, "%s: --strict allows no warning",
                         path_input_name(path));
    if (!ok)
        report_error("%s", file.failure.message);
    if (!ok && args_has(args, "json"))
        report_json(json_pack("{ss so so}", "status", "failed", "input", report_json_text(path),
                              "error", report_json_text(file.failure.message)));
    else if (ok)
        (args_has(args, "json") ? print_json : print_text)(&file);
    fftflow_reader_close(file.reader);
    json_decref(file.warnings);
    return failure_exit_status(&file.failure);
}

static exit_status run_info(const struct args *args)
{
    exit_status status = EXIT_DONE;

    for (size_t i = 0; i < args->path_count; i++) {
        const exit_status each = inspect(args, args->paths[i]);

        status = i == 0 || each == status ? each : EXIT_FAILED;
    }
    return status;
}

const struct verb info_verb = {
    .name = "info",
    .summary = "Say how a file is read",
    .description = "It gives the rate, the channels and their names, the length, and what is left "
                   "out, just as the other verbs would find them with the same options. It reads "
                   "to the end, so that every warning shows.",
    .operands = OPERANDS_FILES,
    .groups = {&input_flags, &message_flags},
    .examples =
        {
            {"See what a file holds", "fftflow info in.wav"},
            {"Try a choice of columns", "fftflow info --columns 2-3 --rate 100 matrix.csv"},
            {"List many files for a script", "fftflow info --json dry/*.wav"},
        },
    .run = run_info,
};
