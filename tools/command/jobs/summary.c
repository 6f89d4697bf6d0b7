/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/summary.h"

#include "jobs/level.h"
#include "report.h"

static json_t *describe_paths(const char *status, const char *input, const char *output)
{
    return json_pack("{ss so so}", "status", status, "input", report_json_text(input), "output",
                     report_json_text(output));
}

static json_t *describe_success(const struct job_result *job)
{
    json_t *object = describe_paths("done", job->input, job->output);
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"backend", json_string(job->device->backend)},
        {"device", json_integer((json_int_t)job->device->index)},
        {"precision", json_string(fftflow_format_name(job->precision))},
        {"format", json_string(fftflow_format_name(job->format))},
        {"rate", json_real(job->rate)},
        {"input_channels", json_integer((json_int_t)job->input_channels)},
        {"output_channels", json_integer((json_int_t)job->output_channels)},
        {"input_frames", json_integer((json_int_t)job->input_frames)},
        {"output_frames", json_integer((json_int_t)job->output_frames)},
        {"peak", json_real(job->level.peak)},
        {"clipped", json_integer((json_int_t)job->clipped)},
        {"non_finite", json_integer((json_int_t)job->non_finite)},
        {"bytes_up", json_integer((json_int_t)job->bytes_up)},
        {"bytes_down", json_integer((json_int_t)job->bytes_down)},
        {"warnings", json_integer(job->warnings)},
        {"seconds", json_real(job->seconds)},
    };

    /* JSON has no number for a peak that overflowed. */
    for (size_t i = 0; i < sizeof fields / sizeof fields[0]; i++)
        json_object_set_new(object, fields[i].key, fields[i].value ? fields[i].value : json_null());
    return object;
}

static void add_success(struct totals *totals, const struct args *args,
                        const struct job_result *job)
{
    totals->done++;
    totals->samples += job->signal_samples;
    totals->signal_seconds += job->signal_seconds;
    totals->backend = job->device->backend;
    if (job->level.peak > totals->level.peak)
        totals->level.peak = job->level.peak;
    totals->level.has_units |= job->level.has_units;
    totals->level.is_over_scale |= job->level.is_over_scale;
    if (args_has(args, "json"))
        report_json(describe_success(job));
}

static void add_failure(struct totals *totals, const struct args *args,
                        const struct failure *failure, json_t *object)
{
    totals->failed++;
    totals->usage_errors += failure_exit_status(failure) == EXIT_USAGE;
    report_error("%s", failure->message);
    json_object_set_new(object, "error", report_json_text(failure->message));
    if (args_has(args, "json"))
        report_json(object);
    else
        json_decref(object);
}

void summary_add_job(struct totals *totals, const struct args *args,
                     const struct job_result *result)
{
    if (result->failure.status == FFTFLOW_OK)
        add_success(totals, args, result);
    else
        summary_add_failed(totals, args, result->input, result->output, &result->failure);
}

void summary_add_failed(struct totals *totals, const struct args *args, const char *input,
                        const char *output, const struct failure *failure)
{
    if (!failure->is_closed_pipe)
        add_failure(totals, args, failure, describe_paths("failed", input, output));
}

exit_status summary_exit_status(const struct totals *totals)
{
    if (totals->failed > 0 &&
        totals->usage_errors == totals->failed + totals->done + totals->skipped)
        return EXIT_USAGE;
    return totals->failed ? EXIT_FAILED : EXIT_DONE;
}

void summary_add_skipped(struct totals *totals, const struct args *args, const char *input,
                         const char *output)
{
    totals->skipped++;
    if (args_has(args, "json"))
        report_json(describe_paths("skipped", input, output));
}

void summary_add_failure(struct totals *totals, const struct args *args,
                         const struct failure *failure)
{
    add_failure(totals, args, failure, json_pack("{ss}", "status", "failed"));
}

void summary_print_closing_line(const struct totals *totals, const struct args *args,
                                const char *subject, double seconds)
{
    if (totals->done == 0) {
        report_note("%s", subject);
        return;
    }
    if (totals->level.is_over_scale && !totals->level.has_units)
        report_note("float output is not clipped, but %s",
                    level_advice(args, totals->level.peak).text);
    report_note("%s: %.3f s on %s, %.1f Msample/s, %.1fx real time, %s", subject, seconds,
                totals->backend, totals->samples / seconds / 1e6, totals->signal_seconds / seconds,
                level_describe(totals->level.peak, totals->level.has_units).text);
}
