/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/job.h"

#include <inttypes.h>
#include <math.h>
#include <unistd.h>

#include "jobs/destination.h"
#include "jobs/level.h"
#include "report.h"

bool workers_end_with_process(const struct job_context *context)
{
    return context->device && !fftflow_device_get_info(context->device)->shares_host_memory;
}

void worker_close(struct worker *worker)
{
    if (!workers_end_with_process(worker->context))
        fftflow_chain_free(worker->chain);
}

static const struct args *args_of(const struct job *job)
{
    return job->worker->context->args;
}

static void on_notice(void *user, fftflow_level level, const char *message)
{
    struct job *job = user;

    job->warnings += level == FFTFLOW_WARNING;
    report_notice(level, message);
}

static bool check_strict(const struct job *job, struct failure *failure)
{
    if (job->warnings == 0 || !args_has(args_of(job), "strict"))
        return true;
    return failure_set(failure, FFTFLOW_ERROR_DATA, "%s: --strict allows no warning",
                       path_input_name(job->input));
}

static bool open_reader(struct job *job)
{
    const fftflow_read_settings settings =
        args_read_settings(args_of(job), (fftflow_listener){on_notice, job});

    return failure_check(&job->failure, fftflow_reader_open(job->input, &settings, &job->reader),
                         NULL);
}

static bool select_channels(struct job *job)
{
    const struct args *args = args_of(job);
    const uint64_t channels = fftflow_reader_get_info(job->reader)->stream.channels;
    const char *name = path_input_name(job->input);
    const char *list = args_text(args, "select");
    char usual[16];

    if (args->verb->draws && !list && channels > PICTURE_USUAL_PANELS) {
        snprintf(usual, sizeof usual, "1-%d", PICTURE_USUAL_PANELS);
        list = usual;
        report_note("%s: drawing channels %s of %" PRIu64 "; --select chooses others", name, list,
                    channels);
    }
    job->picture = (struct picture){args, job->input, &job->selection};
    return selection_init(&job->selection, job->reader, list, name, &job->failure) &&
           (!args->verb->draws || picture_check(&job->picture, &job->failure));
}

/* The f64 that text is computed in does not double the size of a binary file. */
static fftflow_format choose_format(const struct job *job, const fftflow_file_info *input)
{
    const struct args *args = args_of(job);
    const bool is_narrowed = input->is_text && !args_has(args, "precision") &&
                             !destination_is_table(args, job->output);

    return args_format(args, "format",
                       is_narrowed ? FFTFLOW_F32 : context_precision(job->worker->context, input));
}

static bool make_plan(struct job *job)
{
    const struct job_context *context = job->worker->context;
    const fftflow_file_info *input = &job->selection.info;
    const fftflow_status status = context_plan(context, input, &job->plan, &job->result);

    job->result.format = choose_format(job, input);
    return failure_check(&job->failure, status, path_input_name(job->input));
}

/* Raw input stays raw where the output has no name of its own to say otherwise. */
static const char *choose_raw(const struct job *job, const fftflow_stream *output, char name[8])
{
    const struct args *args = args_of(job);
    const fftflow_file_info *input = fftflow_reader_get_info(job->reader);
    const bool keeps_form =
        path_is_standard(job->output) || (args_has(args, "out-dir") && args_has(args, "raw"));

    if (args_has(args, "out-raw"))
        return args_text(args, "out-raw");
    if (!keeps_form || args_has(args, "out-type") || !input->raw || output->kind != FFTFLOW_SIGNAL)
        return NULL;
    if (!args_has(args, "format") && output->iq == input->stream.iq)
        return input->raw;
    snprintf(name, 8, output->iq ? "c%s" : "%sle", fftflow_format_name(output->format));
    return name;
}

static bool open_writer(struct job *job)
{
    const struct args *args = args_of(job);
    const fftflow_file_info *input = fftflow_reader_get_info(job->reader);
    fftflow_write_settings settings = {
        .stream = job->result,
        .format_is_required = args_has(args, "format"),
        .metadata_from = job->reader,
        .listener = {on_notice, job},
        .bitrate = args_bitrate(args),
        .type = args_output_type(args),
    };
    fftflow_stream *output = &settings.stream;
    char raw_name[8];

    settings.raw = choose_raw(job, output, raw_name);
    if (output->channels == input->stream.channels)
        settings.channel_mask = input->channel_mask;
    if (output->kind == input->stream.kind && input->frames != FFTFLOW_UNKNOWN)
        settings.expected_frames = input->frames;
    if (!failure_check(&job->failure, output_open(&job->writer, job->output, &settings), NULL))
        return false;
    job->result.format = job->writer.stream.format;
    return true;
}

/* As raw bytes, a picture gets the care that every output has. */
static bool open_picture(struct job *job)
{
    const fftflow_write_settings settings = {
        .stream = {FFTFLOW_SIGNAL, FFTFLOW_U8, .channels = 1, .rate = 1},
        .raw = "u8",
    };

    return picture_open(&job->picture, job->plan.stages[0], &job->result, &job->failure) &&
           failure_check(&job->failure, output_open(&job->writer, job->output, &settings), NULL);
}

static bool is_same_stream(const fftflow_stream *a, const fftflow_stream *b)
{
    return a->kind == b->kind && a->format == b->format && a->channels == b->channels &&
           a->rate == b->rate && a->iq == b->iq && a->mel == b->mel && a->values == b->values &&
           a->window == b->window && a->bins == b->bins && a->fft_size == b->fft_size &&
           a->hop == b->hop && a->kaiser_beta == b->kaiser_beta;
}

static fftflow_status prepare_chain(struct job *job, const fftflow_file_info *input)
{
    struct worker *worker = job->worker;
    const fftflow_chain_info *old = worker->chain ? fftflow_chain_get_info(worker->chain) : NULL;
    const fftflow_format precision = context_precision(worker->context, input);

    /* A window that came with an input goes with it, and so cannot be compared. */
    if (old && worker->precision == precision && !input->stream.custom_window && is_same_stream(&old->input, &input->stream) &&
        is_same_stream(&old->output, &job->result) &&
        fftflow_chain_reset(worker->chain) == FFTFLOW_OK)
        return FFTFLOW_OK;
    fftflow_chain_free(worker->chain);
    worker->chain = NULL;
    worker->precision = precision;
    return context_make_chain(worker->context, &job->plan, input, job->result.format,
                              &worker->chain, &worker->chain_warnings);
}

static bool open_chain(struct job *job)
{
    const fftflow_file_info *input = &job->selection.info;
    fftflow_status status = prepare_chain(job, input);

    job->warnings += job->worker->chain_warnings;
    if (status == FFTFLOW_OK && input->stream.kind == FFTFLOW_SPECTRUM &&
        input->signal_frames != FFTFLOW_UNKNOWN)
        status = fftflow_chain_set_signal_frames(job->worker->chain, input->signal_frames);
    return failure_check(&job->failure, status, path_input_name(job->input));
}

static bool spares_input(struct job *job)
{
    const struct args *args = args_of(job);
    const fftflow_file_info *info = fftflow_reader_get_info(job->reader);
    const char *unused = NULL;

    if (info->is_incomplete)
        unused = "the part that could not be read";
    else if (args_has(args, "columns") || args_has(args, "skip-rows"))
        unused = info->left_out;
    return destination_spares_input(job->output, job->input, unused, &job->failure);
}

bool job_open(struct job *job)
{
    job->start = report_seconds();
    return failure_refuse_terminal(&job->failure, job->input, STDIN_FILENO) &&
           failure_refuse_terminal(&job->failure, job->output, STDOUT_FILENO) && open_reader(job) &&
           spares_input(job) && select_channels(job) && make_plan(job) &&
           (args_of(job)->verb->draws ? open_picture(job) : open_writer(job)) && open_chain(job) &&
           check_strict(job, &job->failure);
}

/* Warns once while the stream runs, and with the full counts at its end. */
static void warn_of_samples(struct job *job, bool is_end)
{
    const char *when = is_end ? "" : " so far";
    fftflow_chain_stats *stats = &job->stats;

    fftflow_chain_get_stats(job->worker->chain, stats);
    if (stats->non_finite > 0 && (is_end || !job->warned_of_non_finite)) {
        report_warning("%s: %" PRIu64 " non-finite sample%s taken as zero%s",
                       path_input_name(job->input), stats->non_finite,
                       stats->non_finite == 1 ? " was" : "s were", when);
        job->warned_of_non_finite = true;
        job->warnings++;
    }
    if (stats->clipped > 0 && (is_end || !job->warned_of_clipping)) {
        report_warning("%s: %" PRIu64 " sample%s clipped%s; %s", path_output_name(job->output),
                       stats->clipped, stats->clipped == 1 ? " was" : "s were", when,
                       level_advice(args_of(job), stats->peak).text);
        job->warned_of_clipping = true;
        job->warnings++;
    }
    if (is_end && stats->is_rounded_away) {
        report_warning("%s: %s", path_output_name(job->output),
                       level_rounding_advice(stats->peak, job->result.format).text);
        job->warnings++;
    }
}

static bool on_progress(void *user, uint64_t input_frames, struct failure *failure)
{
    struct job *job = user;
    const fftflow_file_info *input = fftflow_reader_get_info(job->reader);

    if (!args_has(args_of(job), "out-dir"))
        report_progress((double)input_frames, (double)job->worker->context->expected_frames,
                        "frames");
    /* A pipe may never end. */
    if (!input->is_seekable)
        warn_of_samples(job, false);
    return check_strict(job, failure);
}

static fftflow_status take_results(void *user, const void *data, uint64_t frames)
{
    struct job *job = user;

    if (!args_of(job)->verb->draws)
        return output_write(&job->writer, data, frames);
    grid_add(&job->picture.grid, data, frames);
    return FFTFLOW_OK;
}

static bool finish_picture(struct job *job)
{
    if (!args_of(job)->verb->draws)
        return true;
    const bool ok =
        picture_write(&job->picture, job->streamed.input_frames, &job->writer, &job->failure);

    job->stats.peak = pow(10, job->picture.peak_db / 20);
    return ok;
}

bool job_run(struct job *job)
{
    const fftflow_file_info *input = fftflow_reader_get_info(job->reader);
    const struct stream_loop_settings settings = {
        .input = &job->selection,
        .chain = job->worker->chain,
        .write = take_results,
        .name = path_input_name(job->input),
        .may_use_threads = job->may_use_threads,
        .on_progress = on_progress,
        .user = job,
    };

    if (!stream_loop_run(&settings, &job->streamed, &job->failure))
        return false;
    warn_of_samples(job, true);
    const uint64_t signal_frames =
        input->stream.kind == FFTFLOW_SIGNAL ? job->streamed.input_frames : input->signal_frames;
    return check_strict(job, &job->failure) && spares_input(job) && finish_picture(job) &&
           failure_check(&job->failure, output_commit(&job->writer, signal_frames), NULL) &&
           check_strict(job, &job->failure);
}

void job_close(struct job *job)
{
    output_close(&job->writer);
    plan_clear(&job->plan);
    picture_clear(&job->picture);
    if (!job->streamed.is_still_reading) {
        selection_clear(&job->selection);
        fftflow_reader_close(job->reader);
    }
    job->reader = NULL;
}
