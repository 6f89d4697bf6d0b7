/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/streaming.h"

#include <inttypes.h>
#include <unistd.h>

#include "jobs/batch.h"
#include "report.h"

#define SUBJECT_SIZE 4096

_Noreturn static void exit_at_once(exit_status status)
{
    _exit(report_finish() ? (int)status : EXIT_FAILED);
}

static exit_status run_one(struct job_context *context, double start)
{
    const char *const *paths = context->args->paths;
    struct worker worker = {.context = context};
    struct job job = {
        .worker = &worker, .input = paths[0], .output = paths[1], .may_use_threads = true};
    struct totals totals = {0};
    const bool ok = job_open(&job) && job_run(&job);

    job_close(&job);
    summary_add_job(&totals, &job);
    if (ok) {
        char subject[SUBJECT_SIZE];

        snprintf(subject, sizeof subject, "%s: %" PRIu64 " frames", path_output_name(job.output),
                 job.streamed.output_frames);
        summary_print_closing_line(&totals, context, subject, report_seconds() - start);
    }
    if (job.streamed.is_still_reading)
        exit_at_once(failure_exit_status(&job.failure));
    worker_close(&worker);
    return failure_exit_status(&job.failure);
}

static exit_status run_many(struct job_context *context, double start)
{
    struct failure failure = {0};
    struct totals totals = {0};
    struct task_list list;
    const bool ok =
        task_list_init(&list, context->args, context->args->verb->extension, &failure) &&
        batch_run(context, &list, &totals, &failure);
    char subject[SUBJECT_SIZE];

    task_list_clear(&list);
    if (!ok) {
        summary_add_failure(&totals, context->args, &failure);
        return failure_exit_status(&failure);
    }
    snprintf(subject, sizeof subject, "%" PRIu64 " done, %" PRIu64 " skipped, %" PRIu64 " failed",
             totals.done, totals.skipped, totals.failed);
    summary_print_closing_line(&totals, context, subject, report_seconds() - start);
    return summary_exit_status(&totals);
}

exit_status run_streaming(const struct args *args)
{
    const double start = report_seconds();
    const bool is_many = args_has(args, "out-dir");
    exit_status status = EXIT_DONE;
    struct failure failure = {0};
    struct totals totals = {0};
    struct job_context context;

    if (!context_init(&context, args, &failure)) {
        summary_add_failure(&totals, args, &failure);
        status = failure_exit_status(&failure);
    } else if (is_many) {
        status = run_many(&context, start);
    } else if (task_is_skipped(args, args->paths[1])) {
        summary_add_skipped(&totals, args, args->paths[0], args->paths[1]);
        report_note("%s: skipped, since it is there already", args->paths[1]);
    } else {
        status = run_one(&context, start);
    }
    if (workers_end_with_process(&context))
        exit_at_once(status);
    context_clear(&context);
    return status;
}
