/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/summary.h"

#include "file_types.h"
#include "jobs/destination.h"
#include "jobs/level.h"
#include "report.h"

static json_t *describe_paths(const char *status, const char *input, const char *output)
{
    return json_pack("{ss so so}", "status", status, "input", report_json_text(input), "output",
                     report_json_text(output));
}

static json_t *describe_success(const struct job *job)
{
    const fftflow_chain_info *chain = fftflow_chain_get_info(job->worker->chain);
    const fftflow_device_info *device = fftflow_device_get_info(chain->device);
    const fftflow_format precision = job->worker->precision;
    json_t *object = describe_paths("done", job->input, job->output);
    const struct {
        const char *key;
        json_t *value;
    } fields[] = {
        {"backend", json_string(device->backend)},
        {"device", json_integer((json_int_t)device->index)},
        {"precision", json_string(fftflow_format_name(precision))},
        {"format", json_string(fftflow_format_name(chain->output.format))},
        {"rate", json_real(chain->output.rate)},
        {"input_channels", json_integer((json_int_t)chain->input.channels)},
        {"output_channels", json_integer((json_int_t)chain->output.channels)},
        {"input_frames", json_integer((json_int_t)job->streamed.input_frames)},
        {"output_frames", json_integer((json_int_t)job->streamed.output_frames)},
        {"peak", json_real(job->stats.peak)},
        {"clipped", json_integer((json_int_t)job->stats.clipped)},
        {"non_finite", json_integer((json_int_t)job->stats.non_finite)},
        {"warnings", json_integer(job->warnings)},
        {"seconds", json_real(report_seconds() - job->start)},
    };

    /* JSON has no number for a peak that overflowed. */
    for (size_t i = 0; i < sizeof fields / sizeof fields[0]; i++)
        json_object_set_new(object, fields[i].key, fields[i].value ? fields[i].value : json_null());
    return object;
}

static void add_success(struct totals *totals, const struct job *job)
{
    const fftflow_chain_info *chain = fftflow_chain_get_info(job->worker->chain);
    const double frames =
        (double)(chain->input.kind == FFTFLOW_SIGNAL ? job->streamed.input_frames
                                                     : job->streamed.output_frames);
    const bool draws = job->worker->context->args->verb->draws;

    totals->done++;
    totals->samples += frames * (double)chain->input.channels;
    if (chain->input.rate > 0)
        totals->signal_seconds += frames / chain->input.rate;
    if (job->stats.peak > totals->peak)
        totals->peak = job->stats.peak;
    totals->has_units |=
        draws ? file_has_units(job->input)
              : chain->output.kind == FFTFLOW_SPECTRUM || destination_has_units(job->worker->context->args, job->output);
    totals->is_over_scale |=
        !draws && job->stats.peak > FULL_SCALE &&
        (chain->output.format == FFTFLOW_F32 || chain->output.format == FFTFLOW_F64);
    if (args_has(job->worker->context->args, "json"))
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

void summary_add_job(struct totals *totals, const struct job *job)
{
    if (job->failure.status == FFTFLOW_OK)
        add_success(totals, job);
    else
        summary_add_failed(totals, job->worker->context->args, job->input, job->output,
                           &job->failure);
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

void summary_print_closing_line(const struct totals *totals, const struct job_context *context,
                                const char *subject, double seconds)
{
    if (totals->done == 0) {
        report_note("%s", subject);
        return;
    }
    if (totals->is_over_scale && !totals->has_units)
        report_note("float output is not clipped, but %s",
                    level_advice(context->args, totals->peak).text);
    report_note("%s: %.3f s on %s, %.1f Msample/s, %.1fx real time, %s", subject, seconds,
                fftflow_device_get_info(context->device)->backend, totals->samples / seconds / 1e6,
                totals->signal_seconds / seconds,
                level_describe(totals->peak, totals->has_units).text);
}
