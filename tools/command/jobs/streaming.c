/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/streaming.h"

#include <inttypes.h>
#include <unistd.h>

#include "jobs/batch.h"
#include "jobs/destination.h"
#include "report.h"

#define SUBJECT_SIZE 4096

_Noreturn static void exit_at_once(exit_status status)
{
    _exit(report_finish() ? (int)status : EXIT_FAILED);
}

/* Opening a job is enough for --explain. */
static exit_status explain_only(struct job_context *context, struct chain_cache *cache)
{
    const struct args *args = context_args(context);
    struct job_result result = {args->paths[0]};

    job_close(job_open(context, cache, &result));
    if (result.failure.status != FFTFLOW_OK)
        summary_add_failure(&(struct totals){0}, args, &result.failure);
    return failure_exit_status(&result.failure);
}

static exit_status run_one(struct job_context *context, struct chain_cache *cache, double start)
{
    const struct args *args = context_args(context);
    struct job_result result = {args->paths[0], args->paths[1]};
    struct totals totals = {0};

    if (task_is_skipped(args, result.output)) {
        summary_add_skipped(&totals, args, result.input, result.output);
        report_note("%s: skipped, since it is there already", result.output);
        return EXIT_DONE;
    }
    struct job *job = job_open(context, cache, &result);
    if (job)
        job_run(job, true);
    job_close(job);
    summary_add_job(&totals, args, &result);
    if (totals.done > 0) {
        char subject[SUBJECT_SIZE];

        snprintf(subject, sizeof subject, "%s: %" PRIu64 " frame%s",
                 path_output_name(result.output), result.output_frames,
                 result.output_frames == 1 ? "" : "s");
        summary_print_closing_line(&totals, args, subject, report_seconds() - start);
    }
    if (result.is_still_reading)
        exit_at_once(failure_exit_status(&result.failure));
    return failure_exit_status(&result.failure);
}

static exit_status run_many(struct job_context *context, double start)
{
    const struct args *args = context_args(context);
    const char *extension = args->verb->extension ? args->verb->extension
                                                  : destination_extension(context_graph(context));
    struct failure failure = {0};
    struct totals totals = {0};
    struct task_list list;
    const bool ok = task_list_init(&list, args, extension, &failure) &&
                    batch_run(context, &list, &totals, &failure);
    char subject[SUBJECT_SIZE];

    task_list_clear(&list);
    if (!ok) {
        summary_add_failure(&totals, args, &failure);
        return failure_exit_status(&failure);
    }
    snprintf(subject, sizeof subject, "%" PRIu64 " done, %" PRIu64 " skipped, %" PRIu64 " failed",
             totals.done, totals.skipped, totals.failed);
    summary_print_closing_line(&totals, args, subject, report_seconds() - start);
    return summary_exit_status(&totals);
}

exit_status run_streaming(const struct args *args)
{
    const double start = report_seconds();
    struct failure failure = {0};
    struct job_context *context = context_new(args, &failure);
    exit_status status = EXIT_DONE;

    if (!context) {
        summary_add_failure(&(struct totals){0}, args, &failure);
        return failure_exit_status(&failure);
    }
    if (args_has(args, "out-dir")) {
        status = run_many(context, start);
    } else {
        struct chain_cache *cache = chain_cache_new(context);

        status = args->paths[1] ? run_one(context, cache, start) : explain_only(context, cache);
        chain_cache_free(cache);
    }
    if (context_ends_with_process(context))
        exit_at_once(status);
    context_free(context);
    return status;
}
