/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/array_job.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "jobs/array_axes.h"
#include "jobs/array_output.h"
#include "jobs/destination.h"
#include "jobs/summary.h"
#include "jobs/task_list.h"
#include "report.h"

static void on_notice(void *user, fftflow_level level, const char *message)
{
    struct array_job *job = user;

    job->warnings += level == FFTFLOW_WARNING;
    report_notice(level, message);
}

static bool open_named_device(struct array_job *job)
{
    const fftflow_device_settings settings = args_device_settings(job->args, job->listener);
    const char *backend = settings.backend ? settings.backend : getenv("FFTFLOW_BACKEND");

    if (!verb_find_flag(job->args->verb, "backend", &(struct flag){0}) || !backend || !backend[0] ||
        strcmp(backend, "auto") == 0)
        return true;
    return failure_check(&job->failure, fftflow_device_open(&settings, &job->device), NULL);
}

static bool load_operand(struct array_job *job)
{
    const fftflow_read_settings settings = {.listener = job->listener};

    job->input = job->work->operand;
    return !job->input ||
           (failure_check(&job->failure, fftflow_array_load(job->input, &settings, &job->operand),
                          NULL) &&
            array_check_strict(job));
}

static const fftflow_device_info *used_device(const struct array_job *job)
{
    static const fftflow_device_info host = {.backend = "cpu"};

    return job->used_device ? fftflow_device_get_info(job->used_device) : &host;
}

static json_t *describe(const struct array_job *job, const fftflow_array_info *result,
                        double seconds)
{
    const fftflow_device_info *device = used_device(job);
    json_t *shape = json_array();

    for (size_t i = 0; i < 3 && result->shape[i]; i++)
        json_array_append_new(shape, json_integer((json_int_t)result->shape[i]));
    return json_pack("{ss so* so ss sI ss ss sf so sb sf sI sI sf}", "status", "done", "input",
                     job->input ? report_json_text(job->input) : NULL, "output",
                     report_json_text(job->output), "backend", device->backend, "device",
                     (json_int_t)device->index, "precision", fftflow_format_name(result->format),
                     "format", fftflow_format_name(job->format), "rate", result->rate, "shape",
                     shape, "complex", result->is_complex, "peak", array_peak(result), "clipped",
                     (json_int_t)job->clipped, "warnings", (json_int_t)job->warnings, "seconds",
                     seconds);
}

static void report_success(const struct array_job *job, const fftflow_array_info *result,
                           double seconds)
{
    char shape[96] = "";

    if (args_has(job->args, "json"))
        report_json(describe(job, result, seconds));
    if (args_has(job->args, "out-dir") || job->work->save)
        return;
    for (size_t i = 0; i < 3 && result->shape[i]; i++)
        text_append(shape, sizeof shape, "%s%" PRIu64, i ? " x " : "", result->shape[i]);
    report_note("%s: %s %s values in %s: %.3f s on %s", path_output_name(job->output), shape,
                result->is_complex ? "complex" : "real", fftflow_format_name(job->format), seconds,
                used_device(job)->backend);
}

/* An array does not say what its file held besides, so any warning may stand for a loss. */
static const char *find_unused_input(const struct array_job *job)
{
    if (args_has(job->args, "columns") || args_has(job->args, "skip-rows"))
        return "the columns or rows that are left out";
    return job->warnings > 0 ? "what the warning tells of" : NULL;
}

static bool load_input(struct array_job *job, fftflow_array **input)
{
    const fftflow_read_settings settings = args_read_settings(job->args, job->listener);

    return failure_refuse_terminal(&job->failure, job->input, STDIN_FILENO) &&
           failure_check(&job->failure,
                         (job->work->takes_taps ? fftflow_filter_load
                                                : fftflow_array_load)(job->input, &settings, input),
                         NULL) &&
           destination_spares_input(job->output, job->input, find_unused_input(job), &job->failure);
}

/* An array with no rate is written with no description, and so is whole without one. */
static bool has_whole_output(const struct array_job *job, const fftflow_array *input)
{
    return task_has_output(job->args, job->output) && fftflow_array_get_info(input)->rate == 0 &&
           (!job->operand || fftflow_array_get_info(job->operand)->rate == 0);
}

static bool has_axes(const struct array_job *job)
{
    return args_has(job->args, "hz") || args_has_picture(job->args, job->output);
}

static bool compute_and_save(struct array_job *job, fftflow_array **input, double start)
{
    const struct array_work *work = job->work;
    const fftflow_array_info *info = fftflow_array_get_info(*input);
    fftflow_array *result = work->compute ? NULL : fftflow_array_ref(*input);

    job->input_rows = info ? info->shape[0] : 0;
    job->is_input_complex = info && info->is_complex;
    bool ok =
        !work->compute || failure_check(&job->failure, work->compute(job, *input, &result), NULL);

    /* Saving may take as much memory again. */
    fftflow_array_unref(*input);
    *input = NULL;
    ok = ok && array_check_strict(job) &&
         (work->save      ? work->save
          : has_axes(job) ? array_save_with_axes
                          : array_save)(job, result);
    if (ok)
        report_success(job, fftflow_array_get_info(result), report_seconds() - start);
    fftflow_array_unref(result);
    return ok;
}

static void run_task(struct array_job *job, const char *input, const char *output,
                     struct totals *totals)
{
    const double start = report_seconds();
    fftflow_array *array = NULL;

    job->input = input;
    job->output = output;
    job->warnings = 0;
    job->failure = (struct failure){0};

    const bool is_skipped = task_is_skipped(job->args, output);
    const bool is_loaded = !is_skipped &&
                           (job->work->save || has_axes(job) || array_check_output(job)) &&
                           load_input(job, &array);
    if (is_skipped || (is_loaded && has_whole_output(job, array)))
        summary_add_skipped(totals, job->args, input, output);
    else if (is_loaded && compute_and_save(job, &array, start))
        totals->done++;
    else
        summary_add_failed(totals, job->args, input, output, &job->failure);
    fftflow_array_unref(array);
    fftflow_device_unref(job->used_device);
    job->used_device = NULL;
}

static void run_without_input(struct array_job *job, struct totals *totals)
{
    job->output = args_output_path(job->args);
    if (has_axes(job))
        failure_set(&job->failure, FFTFLOW_ERROR_INVALID,
                    "%s: %s draws nothing: write a sound file, and give that to response",
                    path_output_name(job->output), job->args->verb->name);
    else if (array_check_output(job) &&
             compute_and_save(job, &(fftflow_array *){NULL}, report_seconds()))
        totals->done++;
    if (totals->done == 0)
        summary_add_failure(totals, job->args, &job->failure);
}

static void run_tasks(struct array_job *job, struct totals *totals)
{
    struct task_list list;

    if (task_list_init(&list, job->args, job->args->verb->extension, &job->failure)) {
        for (size_t i = 0; i < list.count; i++) {
            run_task(job, list.tasks[i].input, list.tasks[i].output, totals);
            report_progress((double)i + 1, (double)list.count, "files");
        }
        report_note("%" PRIu64 " done, %" PRIu64 " skipped, %" PRIu64 " failed", totals->done,
                    totals->skipped, totals->failed);
    } else {
        summary_add_failure(totals, job->args, &job->failure);
    }
    task_list_clear(&list);
}

exit_status run_arrays(const struct args *args, const struct array_work *work)
{
    struct array_job job = {args, work, .listener = {on_notice, &job}};
    struct totals totals = {0};

    if (!load_operand(&job) || !open_named_device(&job)) {
        summary_add_failure(&totals, args, &job.failure);
    } else if (args->verb->operands == OPERANDS_OUT) {
        run_without_input(&job, &totals);
    } else if (args_has(args, "out-dir")) {
        run_tasks(&job, &totals);
    } else {
        run_task(&job, args->paths[0], args->paths[1], &totals);
        if (totals.skipped)
            report_note("%s: skipped, since it is there already", args->paths[1]);
    }
    fftflow_array_unref(job.operand);
    fftflow_device_unref(job.device);
    return summary_exit_status(&totals);
}
