/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/summary.h"

#include "jobs/level.h"
#include "report.h"

static json_t *describe_paths(const char *status, const char *input, const char *output)
{
    return json_pack("{ss so so}", "status", status, "input", report_json_text(input), "output",
                     report_json_text(output));
}

static json_t *describe_success(const struct job *job)
{
    const fftflow_chain_info *chain = fftflow_chain_get_info(job->lane->chain);
    const fftflow_device_info *device = fftflow_device_get_info(chain->device);
    const fftflow_format precision = recipe_precision(job->lane->recipe, &chain->input);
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
        {"input_frames", json_integer((json_int_t)job->pumped.input_frames)},
        {"output_frames", json_integer((json_int_t)job->pumped.output_frames)},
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

static void add_success(struct tally *tally, const struct job *job)
{
    const fftflow_chain_info *chain = fftflow_chain_get_info(job->lane->chain);
    const double frames = (double)(chain->input.kind == FFTFLOW_SIGNAL ? job->pumped.input_frames
                                                                       : job->pumped.output_frames);
    const bool draws = job->lane->recipe->call->verb->draws;

    tally->done++;
    tally->samples += frames * (double)chain->input.channels;
    if (chain->input.rate > 0)
        tally->signal_seconds += frames / chain->input.rate;
    if (job->stats.peak > tally->peak)
        tally->peak = job->stats.peak;
    tally->has_units |= draws
                            ? path_has_units(job->input)
                            : chain->output.kind == FFTFLOW_SPECTRUM || path_has_units(job->output);
    tally->is_over_scale |=
        !draws && job->stats.peak > FULL_SCALE &&
        (chain->output.format == FFTFLOW_F32 || chain->output.format == FFTFLOW_F64);
    if (call_has(job->lane->recipe->call, "json"))
        report_json(describe_success(job));
}

static void add_failure(struct tally *tally, const struct call *call, const struct failure *failure,
                        json_t *object)
{
    tally->failed++;
    tally->wrongly_called += failure_exit_status(failure) == EXIT_WRONG_CALL;
    report_error("%s", failure->message);
    json_object_set_new(object, "error", report_json_text(failure->message));
    if (call_has(call, "json"))
        report_json(object);
    else
        json_decref(object);
}

void outcome_add_job(struct tally *tally, const struct job *job)
{
    if (job->failure.status == FFTFLOW_OK)
        add_success(tally, job);
    else
        outcome_add_failed(tally, job->lane->recipe->call, job->input, job->output, &job->failure);
}

void outcome_add_failed(struct tally *tally, const struct call *call, const char *input,
                        const char *output, const struct failure *failure)
{
    if (!failure->is_closed_pipe)
        add_failure(tally, call, failure, describe_paths("failed", input, output));
}

exit_status outcome_exit_status(const struct tally *tally)
{
    if (tally->failed > 0 && tally->wrongly_called == tally->failed + tally->done + tally->skipped)
        return EXIT_WRONG_CALL;
    return tally->failed ? EXIT_FAILED : EXIT_DONE;
}

void outcome_add_skipped(struct tally *tally, const struct call *call, const char *input,
                         const char *output)
{
    tally->skipped++;
    if (call_has(call, "json"))
        report_json(describe_paths("skipped", input, output));
}

void outcome_add_failure(struct tally *tally, const struct call *call,
                         const struct failure *failure)
{
    add_failure(tally, call, failure, json_pack("{ss}", "status", "failed"));
}

void outcome_print_closing_line(const struct tally *tally, const struct recipe *recipe,
                                const char *subject, double seconds)
{
    if (tally->done == 0) {
        report_note("%s", subject);
        return;
    }
    if (tally->is_over_scale && !tally->has_units)
        report_note("float output is not clipped, but %s",
                    level_advice(recipe->call, tally->peak).text);
    report_note("%s: %.3f s on %s, %.1f Msample/s, %.1fx real time, %s", subject, seconds,
                fftflow_device_get_info(recipe->device)->backend, tally->samples / seconds / 1e6,
                tally->signal_seconds / seconds,
                level_describe(tally->peak, tally->has_units).text);
}
