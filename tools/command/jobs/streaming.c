/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The two forms of a streaming verb: IN OUT, and --out-dir. */
#include <inttypes.h>
#include <unistd.h>

#include "jobs/batch.h"
#include "report.h"

#define SUBJECT_SIZE 4096

_Noreturn static void exit_at_once(exit_status status)
{
    _exit(report_finish() ? (int)status : EXIT_FAILED);
}

static exit_status run_one(struct recipe *recipe, double start)
{
    const char *const *paths = recipe->call->paths;
    struct lane lane = {.recipe = recipe};
    struct job job = {
        .lane = &lane, .input = paths[0], .output = paths[1], .may_use_threads = true};
    struct tally tally = {0};
    const bool ok = job_open(&job) && job_run(&job);

    job_close(&job);
    outcome_add_job(&tally, &job);
    if (ok) {
        char subject[SUBJECT_SIZE];

        snprintf(subject, sizeof subject, "%s: %" PRIu64 " frames", path_output_name(job.output),
                 job.pumped.output_frames);
        outcome_print_closing_line(&tally, recipe, subject, report_seconds() - start);
    }
    if (job.pumped.is_still_reading)
        exit_at_once(failure_exit_status(&job.failure));
    lane_close(&lane);
    return failure_exit_status(&job.failure);
}

static exit_status run_many(struct recipe *recipe, double start)
{
    struct failure failure = {0};
    struct tally tally = {0};
    struct task_list list;
    const bool ok =
        task_list_init(&list, recipe->call, &failure) && batch_run(recipe, &list, &tally, &failure);
    char subject[SUBJECT_SIZE];

    task_list_clear(&list);
    if (!ok) {
        outcome_add_failure(&tally, recipe->call, &failure);
        return failure_exit_status(&failure);
    }
    snprintf(subject, sizeof subject, "%" PRIu64 " done, %" PRIu64 " skipped, %" PRIu64 " failed",
             tally.done, tally.skipped, tally.failed);
    outcome_print_closing_line(&tally, recipe, subject, report_seconds() - start);
    return outcome_exit_status(&tally);
}

exit_status run_files(const struct call *call)
{
    const double start = report_seconds();
    const bool is_many = call_has(call, "out-dir");
    exit_status status = EXIT_DONE;
    struct failure failure = {0};
    struct tally tally = {0};
    struct recipe recipe;

    if (!recipe_init(&recipe, call, &failure)) {
        outcome_add_failure(&tally, call, &failure);
        status = failure_exit_status(&failure);
    } else if (is_many) {
        status = run_many(&recipe, start);
    } else if (task_is_skipped(call, call->paths[1])) {
        outcome_add_skipped(&tally, call, call->paths[0], call->paths[1]);
        report_note("%s: skipped, since it is there already", call->paths[1]);
    } else {
        status = run_one(&recipe, start);
    }
    if (lanes_end_with_process(&recipe))
        exit_at_once(status);
    recipe_clear(&recipe);
    return status;
}
