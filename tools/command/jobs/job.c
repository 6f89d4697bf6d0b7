/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/job.h"

#include <float.h>
#include <inttypes.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <unistd.h>

#include "jobs/destination.h"
#include "jobs/floor_watch.h"
#include "jobs/level.h"
#include "jobs/stream_loop.h"
#include "report.h"

struct job {
    const struct args *args;
    struct job_result *result;
    struct failure *failure; /* the result's */
    const char *name;        /* of the input, for messages */
    double start;

    fftflow_reader *reader;
    const fftflow_file_info *info;
    fftflow_graph *fitted; /* NULL where the context's graph serves as it is */
    struct chain_request wanted;
    uint64_t *channel_origins;
    struct sink_request sink_request;
    const struct sink_type *sink;
    void *sink_state;
    fftflow_chain *chain;       /* the cache's */
    fftflow_chain_stats before; /* of earlier jobs on that chain */
    struct floor_watch floor;

    atomic_uint warnings;
    unsigned stage_warnings_seen;
    bool warned_of_clipping;
    bool warned_of_non_finite;
};

static void on_notice(void *user, fftflow_level level, const char *message)
{
    struct job *job = user;

    job->warnings += level == FFTFLOW_WARNING;
    report_notice(level, message);
}

static bool check_strict(const struct job *job, struct failure *failure)
{
    if (job->warnings == 0 || !args_has(job->args, "strict"))
        return true;
    return failure_set(failure, FFTFLOW_ERROR_DATA, "%s: --strict allows no warning", job->name);
}

static bool open_reader(struct job *job)
{
    const char *path = job->result->input;
    const fftflow_read_settings settings =
        args_read_settings(job->args, (fftflow_listener){on_notice, job});

    if (!failure_refuse_terminal(job->failure, path, STDIN_FILENO) ||
        !failure_check(job->failure, fftflow_reader_open(path, &settings, &job->reader), NULL))
        return false;
    job->info = fftflow_reader_get_info(job->reader);
    return true;
}

static bool fit_graph(struct job *job, const fftflow_graph *shared)
{
    const struct verb *verb = job->args->verb;
    fftflow_graph *stages = NULL;

    job->wanted.graph = shared;
    if (!verb->fit)
        return true;
    const bool ok = failure_check(job->failure, fftflow_graph_copy(shared, &stages), NULL) &&
                    failure_check(job->failure, fftflow_graph_new(NULL, 0, &job->fitted), NULL) &&
                    verb->fit(&(struct fitting){job->args, job->name, job->info, stages},
                              job->fitted, job->failure);

    fftflow_graph_free(stages);
    job->wanted.graph = job->fitted;
    return ok;
}

static void choose_formats(struct job *job)
{
    const fftflow_stream *input = &job->info->stream;
    const char *output = job->result->output;
    const fftflow_format asked = args_format(
        job->args, "precision", input->kind == FFTFLOW_SPECTRUM ? input->format : FFTFLOW_F32);

    /* Text has digits that f32 would lose, but that does not double the size of a binary file. */
    job->wanted.precision =
        job->info->is_text ? args_format(job->args, "precision", FFTFLOW_F64) : asked;
    job->wanted.output.format =
        args_format(job->args, "format",
                    output && destination_is_table(job->args, output, &job->wanted.output)
                        ? job->wanted.precision
                        : asked);
    if (args_has_picture(job->args, output))
        job->wanted.output.format = job->wanted.precision;
}

static bool describe_output(struct job *job)
{
    struct chain_request *wanted = &job->wanted;
    const fftflow_stream *input = &job->info->stream;

    wanted->input = job->info;
    if (!failure_check(job->failure, fftflow_graph_describe(wanted->graph, input, &wanted->output),
                       job->name))
        return false;
    choose_formats(job);
    job->channel_origins = calloc(wanted->output.channels, sizeof *job->channel_origins);
    if (!job->channel_origins)
        return failure_out_of_memory(job->failure);
    return failure_check(job->failure,
                         fftflow_graph_trace_channels(wanted->graph, input, job->channel_origins),
                         job->name);
}

static bool spares_input(const struct job *job)
{
    const char *unused = NULL;

    if (job->info->is_incomplete)
        unused = "the part that was not read";
    else if (args_has(job->args, "columns") || args_has(job->args, "skip-rows"))
        unused = "the columns or rows that are left out";
    return destination_spares_input(job->result->output, job->result->input, unused, job->failure);
}

static bool open_sink(struct job *job)
{
    const struct verb *verb = job->args->verb;

    if (!job->result->output)
        return true;
    if (!failure_refuse_terminal(job->failure, job->result->output, STDOUT_FILENO) ||
        !spares_input(job))
        return false;
    job->sink_request = (struct sink_request){
        .args = job->args,
        .input = job->result->input,
        .output = job->result->output,
        .reader = job->reader,
        .stream = job->wanted.output,
        .channel_origins = job->channel_origins,
        .listener = {on_notice, job},
    };
    job->sink = verb->sink                                         ? verb->sink
                : args_has_picture(job->args, job->result->output) ? &picture_sink
                                                                   : &file_sink;
    job->sink_state = calloc(1, job->sink->state_size);
    if (!job->sink_state)
        return failure_out_of_memory(job->failure);
    return job->sink->open(job->sink_state, &job->sink_request, &job->wanted.output.format,
                           job->failure);
}

static bool open_chain(struct job *job, struct chain_cache *cache)
{
    unsigned warnings = 0;
    fftflow_status status = chain_cache_get(cache, &job->wanted, &job->chain, &warnings);

    job->warnings += warnings;
    if (status == FFTFLOW_OK)
        fftflow_chain_get_stats(job->chain, &job->before);
    job->stage_warnings_seen = context_count_warnings();
    if (status == FFTFLOW_OK && job->info->stream.kind == FFTFLOW_SPECTRUM &&
        job->info->signal_frames != FFTFLOW_UNKNOWN)
        status = fftflow_chain_set_signal_frames(job->chain, job->info->signal_frames);
    return failure_check(job->failure, status, job->name);
}

struct job *job_open(struct job_context *context, struct chain_cache *cache,
                     struct job_result *result)
{
    struct job *job = cache ? malloc(sizeof *job) : NULL;

    if (!job) {
        failure_out_of_memory(&result->failure);
        return NULL;
    }
    *job = (struct job){context_args(context), result, &result->failure,
                        path_input_name(result->input), report_seconds()};
    if (open_reader(job) && fit_graph(job, context_graph(context)) && describe_output(job) &&
        open_sink(job) && open_chain(job, cache) && check_strict(job, job->failure))
        return job;
    job_close(job);
    return NULL;
}

bool job_has_seekable_input(const struct job *job)
{
    return job->info->is_seekable;
}

/* Only a signal has a full scale. Where overflow became zero, the peak does not show it. */
static bool has_overflowed(const struct job *job, double peak)
{
    return job->wanted.output.format == FFTFLOW_F32 &&
           (job->wanted.output.kind != FFTFLOW_SIGNAL || peak >= FLT_MAX);
}

/* Warns once while the stream runs, and with the full counts at its end. */
static fftflow_chain_stats warn_of_samples(struct job *job, bool is_end)
{
    const char *output = path_output_name(job->result->output);
    const char *when = is_end ? "" : " so far";
    fftflow_chain_stats stats;

    fftflow_chain_get_stats(job->chain, &stats);
    job->warnings += context_count_warnings() - job->stage_warnings_seen;
    job->stage_warnings_seen = context_count_warnings();
    if (stats.non_finite > 0 && (is_end || !job->warned_of_non_finite)) {
        report_warning("%s: %" PRIu64 " non-finite sample%s taken as zero%s", job->name,
                       stats.non_finite, stats.non_finite == 1 ? " was" : "s were", when);
        job->warned_of_non_finite = true;
        job->warnings++;
    }
    if (stats.clipped > 0 && (is_end || !job->warned_of_clipping)) {
        report_warning("%s: %" PRIu64 " sample%s clipped%s; %s", output, stats.clipped,
                       stats.clipped == 1 ? " was" : "s were", when,
                       has_overflowed(job, stats.peak)
                           ? "the values are too large for f32, which --precision f64 would cure"
                           : level_advice(job->args, stats.peak).text);
        job->warned_of_clipping = true;
        job->warnings++;
    }
    if (is_end && stats.is_rounded_away) {
        report_warning("%s: %s", output,
                       level_rounding_advice(stats.peak, job->wanted.output.format).text);
        job->warnings++;
    }
    if (is_end && stats.is_on_floor) {
        report_warning("%s: nearly all levels are on the dB floor; if the signal is faint, as in "
                       "physical units, set a lower db-floor, such as -300",
                       output);
        job->warnings++;
    } else if (is_end) {
        floor_watch_tell(&job->floor, output);
    }
    return stats;
}

static bool on_progress(void *user, uint64_t input_frames, struct failure *failure)
{
    struct job *job = user;
    const uint64_t total = job->result->input_frames;

    if (!args_has(job->args, "out-dir"))
        report_progress((double)input_frames, total == FFTFLOW_UNKNOWN ? 0 : (double)total,
                        "frames");
    /* A pipe may never end. */
    if (!job->info->is_seekable)
        warn_of_samples(job, false);
    return check_strict(job, failure);
}

static fftflow_status write_results(void *user, const void *data, uint64_t frames)
{
    struct job *job = user;

    floor_watch_add(&job->floor, data, frames);
    return job->sink->write(job->sink_state, data, frames);
}

static double measure_signal(const fftflow_file_info *input, uint64_t frames)
{
    fftflow_shape shape;

    if (input->stream.kind == FFTFLOW_SPECTRUM && input->signal_frames != FFTFLOW_UNKNOWN)
        return (double)input->signal_frames / input->stream.rate;
    if (fftflow_stream_get_shape(&input->stream, &shape) != FFTFLOW_OK)
        return 0;
    return (double)frames * (double)shape.period.num / (double)shape.period.den;
}

static void fill_result(const struct job *job)
{
    const fftflow_chain_info *chain = fftflow_chain_get_info(job->chain);
    struct job_result *result = job->result;

    result->device = fftflow_device_get_info(chain->device);
    result->precision = job->wanted.precision;
    result->format = chain->output.format;
    result->rate = chain->output.rate;
    result->input_channels = chain->input.channels;
    result->output_channels = chain->output.channels;
    result->signal_seconds = measure_signal(job->info, result->input_frames);
    result->signal_samples =
        result->signal_seconds * chain->input.rate * (double)chain->input.channels;
    result->warnings = job->warnings;
    result->seconds = report_seconds() - job->start;
}

static bool commit(struct job *job)
{
    struct job_result *result = job->result;
    const fftflow_chain_stats stats = warn_of_samples(job, true);

    result->level.peak = stats.peak;
    result->clipped = stats.clipped;
    result->non_finite = stats.non_finite;
    result->bytes_up = stats.bytes_up - job->before.bytes_up;
    result->bytes_down = stats.bytes_down - job->before.bytes_down;
    return check_strict(job, job->failure) && spares_input(job) &&
           job->sink->commit(job->sink_state,
                             fftflow_chain_count_signal(job->chain, result->input_frames),
                             &result->level, job->failure) &&
           check_strict(job, job->failure);
}

void job_run(struct job *job, bool may_use_threads)
{
    const struct stream_loop_settings settings = {
        .reader = job->reader,
        .chain = job->chain,
        .name = job->name,
        .may_use_threads = may_use_threads,
        .write = write_results,
        .on_progress = on_progress,
        .user = job,
    };
    struct stream_loop_result streamed = {0};

    floor_watch_init(&job->floor, job->wanted.graph, &fftflow_chain_get_info(job->chain)->output);
    /* The reading thread may revise the info, so progress goes by a copy. */
    job->result->input_frames = job->info->frames;
    const bool ok = stream_loop_run(&settings, &streamed, job->failure);

    job->result->is_still_reading = streamed.is_still_reading;
    job->result->input_frames = streamed.input_frames;
    job->result->output_frames = streamed.output_frames;
    if (ok && commit(job))
        fill_result(job);
}

void job_close(struct job *job)
{
    if (!job)
        return;
    if (job->sink_state)
        job->sink->close(job->sink_state);
    free(job->sink_state);
    free(job->channel_origins);
    fftflow_graph_free(job->fitted);
    /* That thread uses the reader, and the job as its listener. */
    if (job->result->is_still_reading)
        return;
    fftflow_reader_close(job->reader);
    free(job);
}
