/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/array_output.h"

#include <float.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "file_types.h"
#include "jobs/destination.h"
#include "jobs/level.h"
#include "jobs/output.h"
#include "report.h"

static uint64_t array_columns(const fftflow_array_info *info)
{
    return (info->shape[1] ? info->shape[1] : 1) * (info->shape[2] ? info->shape[2] : 1);
}

static size_t count_values(const fftflow_array_info *info)
{
    return info->shape[0] * array_columns(info) * (info->is_complex ? 2 : 1);
}

static double value_at(const fftflow_array_info *info, size_t index)
{
    return info->format == FFTFLOW_F32 ? ((const float *)info->data)[index]
                                       : ((const double *)info->data)[index];
}

double array_peak(const fftflow_array_info *info)
{
    double peak = 0;

    for (size_t i = 0, count = count_values(info); i < count; i++)
        if (fabs(value_at(info, i)) > peak)
            peak = fabs(value_at(info, i));
    return peak;
}

bool array_check_strict(struct array_job *job)
{
    if (job->warnings == 0 || !args_has(job->args, "strict"))
        return true;
    return failure_set(&job->failure, FFTFLOW_ERROR_DATA, "%s: --strict allows no warning",
                       job->input ? path_input_name(job->input) : path_output_name(job->output));
}

static bool asks_for_samples(const struct array_job *job)
{
    return args_has(job->args, "out-raw") ||
           args_format(job->args, "format", FFTFLOW_F32) < FFTFLOW_F32 ||
           !(destination_has_units(job->args, job->output) ||
             (file_is_stream(job->output) && !args_has(job->args, "out-type")));
}

bool array_check_output(struct array_job *job)
{
    const char *type = args_output_extension(job->args);

    /* fftflow_array_save() goes by the name, and prints CSV where there is none. */
    if (type && file_has_units(type) && !path_has_extension(job->output, type) &&
        !(path_is_standard(job->output) && strcmp(type, ".csv") == 0))
        return failure_set(&job->failure, FFTFLOW_ERROR_INVALID,
                           "%s: %s writes this type only to a name that ends in %s",
                           path_output_name(job->output), job->args->verb->name, type);
    if (job->work->gives_signal || args_has(job->args, "out-raw") || !asks_for_samples(job))
        return true;
    return failure_set(&job->failure, FFTFLOW_ERROR_INVALID,
                       "%s: a spectrum needs f32 or f64, and a name that ends in .npy, .csv, .tsv, "
                       ".txt, .png or .svg",
                       path_output_name(job->output));
}

/* A lone row of text is loaded like a column, but cannot have a line for each of its values. */
static bool came_as_row(const char *path, const fftflow_array_info *info)
{
    if (info->shape[1] || info->rate > 0 || !file_has_units(path) ||
        path_has_extension(path, ".npy") || file_is_stream(path))
        return false;
    FILE *file = fopen(path, "re");
    uint64_t lines = 0;

    if (!file)
        return false;
    for (int last = '\n', byte = 0; lines < info->shape[0] && byte != EOF; last = byte) {
        byte = getc_unlocked(file);
        lines += byte != EOF && byte != '\r' && byte != '\n' && (last == '\r' || last == '\n');
    }
    fclose(file);
    return lines < info->shape[0];
}

static void *convert(const fftflow_array_info *info, fftflow_format format)
{
    const size_t count = count_values(info);
    void *data = calloc(count, format == FFTFLOW_F32 ? sizeof(float) : sizeof(double));

    for (size_t i = 0; data && i < count; i++) {
        if (format == FFTFLOW_F32)
            ((float *)data)[i] = (float)value_at(info, i);
        else
            ((double *)data)[i] = value_at(info, i);
    }
    return data;
}

static bool save_table(struct array_job *job, const fftflow_array *result)
{
    const fftflow_array_info *info = fftflow_array_get_info(result);
    fftflow_array_info wanted = *info;
    fftflow_array *changed = NULL;
    void *converted = NULL;

    job->format = wanted.format = args_format(job->args, "format", info->format);
    if (wanted.format < info->format && array_peak(info) > FLT_MAX)
        return failure_set(&job->failure, FFTFLOW_ERROR_DATA,
                           "%s: the values are too large for f32", path_output_name(job->output));
    if (wanted.format != info->format && !(wanted.data = converted = convert(info, wanted.format)))
        return failure_out_of_memory(&job->failure);
    if (!path_has_extension(job->output, ".npy") && came_as_row(job->input, info)) {
        wanted.shape[0] = 1;
        wanted.shape[1] = info->shape[0];
    }
    fftflow_status status = FFTFLOW_OK;
    if (converted || wanted.shape[1] != info->shape[1])
        status = fftflow_array_new(&wanted, &changed);
    if (status == FFTFLOW_OK)
        status = output_save_array(job->output, changed ? changed : result);
    const bool ok = failure_check(&job->failure, status, NULL);

    fftflow_array_unref(changed);
    free(converted);
    return ok;
}

/* A chain with no stages rounds, dithers and counts what clips. */
static bool write_samples(struct array_job *job, const fftflow_array_info *info,
                          struct output *output)
{
    fftflow_chain_settings settings = {
        .input = *output_stream(output),
        .precision = info->format,
        .output_format = output_stream(output)->format,
        .dither = args_has(job->args, "dither"),
        .device_settings = {.backend = "cpu"},
        .expected_frames = info->shape[0],
    };
    void *samples = calloc(info->shape[0], fftflow_stream_frame_size(output_stream(output)));
    const fftflow_span span = {info->data, info->shape[0], samples, info->shape[0], .last = true};
    fftflow_chain_stats stats = {0};
    fftflow_chain *chain = NULL;
    uint64_t frames = 0;

    if (!samples)
        return failure_out_of_memory(&job->failure);
    settings.input.format = info->format;
    const bool ok =
        failure_check(&job->failure, fftflow_chain_new(&settings, NULL, 0, &chain), NULL) &&
        failure_check(&job->failure, fftflow_chain_process(chain, &span, &frames), NULL) &&
        failure_check(&job->failure, output_write(output, samples, frames), NULL);

    if (ok)
        fftflow_chain_get_stats(chain, &stats);
    fftflow_chain_free(chain);
    free(samples);
    job->format = output_stream(output)->format;
    job->clipped = stats.clipped;
    if (stats.clipped > 0) {
        report_warning("%s: %" PRIu64 " sample%s clipped; %s", path_output_name(job->output),
                       stats.clipped, stats.clipped == 1 ? " was" : "s were",
                       level_advice(job->args, stats.peak).text);
        job->warnings++;
    } else if (stats.is_rounded_away) {
        report_warning("%s: %s", path_output_name(job->output),
                       level_rounding_advice(stats.peak, job->format).text);
        job->warnings++;
    } else if (stats.peak > FULL_SCALE && !job->work->gives_taps) {
        report_note("float output is not clipped, but %s",
                    level_advice(job->args, stats.peak).text);
    }
    return ok;
}

static bool save_samples(struct array_job *job, const fftflow_array_info *info)
{
    const struct args *args = job->args;
    const bool needs_rate = !args_has(args, "out-raw");
    const double rate = info->rate > 0 ? info->rate : args_number(args, "rate", needs_rate ? 0 : 1);
    const fftflow_format usual = job->work->sound_format ? job->work->sound_format : info->format;
    const fftflow_write_settings settings = {
        .stream = {FFTFLOW_SIGNAL, args_format(args, "format", usual), array_columns(info), rate,
                   info->is_complex},
        .format_is_required = args_has(args, "format"),
        .raw = args_text(args, "out-raw"),
        .expected_frames = info->shape[0],
        .listener = job->listener,
        .bitrate = args_bitrate(args),
        .type = args_output_type(args),
    };
    struct output *output = NULL;

    if (rate == 0)
        return failure_set(&job->failure, FFTFLOW_ERROR_DATA,
                           "%s gives no sample rate, which %s needs; use --rate",
                           path_input_name(job->input), path_output_name(job->output));
    if (info->is_complex && needs_rate)
        report_note("%s: the result is complex, so each channel is a pair, I then Q",
                    path_output_name(job->output));
    const bool ok = failure_refuse_terminal(&job->failure, job->output, STDOUT_FILENO) &&
                    output_open(job->output, &settings, &output, &job->failure) &&
                    write_samples(job, info, output) && array_check_strict(job) &&
                    failure_check(&job->failure, output_commit(output, info->shape[0]), NULL);

    output_close(output);
    return ok;
}

bool array_save(struct array_job *job, const fftflow_array *result)
{
    const fftflow_array_info *info = fftflow_array_get_info(result);

    if (asks_for_samples(job) || (job->work->pipes_sound && info->rate > 0 &&
                                  !destination_has_units(job->args, job->output)))
        return save_samples(job, info);
    return save_table(job, result);
}
