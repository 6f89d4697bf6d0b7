/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/batch.h"

#include <stdlib.h>

#include "report.h"

/* The chains together take no more than this part of the device's memory. */
#define MEMORY_SHARE 4

struct batch {
    struct recipe *recipe;
    const struct task_list *list;
    bool has_one_lane;

    /* The lock guards all below it. */
    pthread_mutex_t lock;
    size_t next;
    struct tally *tally;
    struct failure *failure;
};

/* The chains are sized for the first input, and `auto` weighs the rest in multiples of it. */
static void put_largest_first(struct task_list *list, struct recipe *recipe)
{
    uint64_t largest = 0, total = 0;

    for (size_t i = 0; i < list->count; i++) {
        const struct task each = list->tasks[i];

        total += each.is_skipped ? 0 : each.size;
        if (!each.is_skipped && each.size > largest) {
            largest = each.size;
            list->tasks[i] = list->tasks[0];
            list->tasks[0] = each;
        }
    }
    recipe->expected_streams = largest ? (total + largest / 2) / largest : list->count;
}

static bool take_job(struct batch *batch, struct lane *lane, struct job *job)
{
    const struct task *found = NULL;

    pthread_mutex_lock(&batch->lock);
    while (!found && batch->next < batch->list->count && batch->failure->status == FFTFLOW_OK) {
        const struct task *each = &batch->list->tasks[batch->next++];

        if (each->is_skipped)
            outcome_add_skipped(batch->tally, batch->recipe->call, each->input, each->output);
        else
            found = each;
    }
    pthread_mutex_unlock(&batch->lock);
    if (found)
        *job = (struct job){.lane = lane, .input = found->input, .output = found->output};
    return found;
}

static void end_job(struct batch *batch, struct job *job)
{
    const fftflow_status status = job->failure.status;
    const struct tally *tally = batch->tally;

    job_close(job);
    pthread_mutex_lock(&batch->lock);
    if (status == FFTFLOW_ERROR_NO_DEVICE || status == FFTFLOW_ERROR_DEVICE)
        *batch->failure = job->failure;
    else
        outcome_add_job(batch->tally, job);
    report_progress((double)(tally->done + tally->failed),
                    (double)(batch->list->count - tally->skipped), "files");
    pthread_mutex_unlock(&batch->lock);
}

static void run_job(const struct batch *batch, struct job *job)
{
    /* A thread that was stuck on a pipe would outlive its job. */
    job->may_use_threads = batch->has_one_lane && fftflow_reader_get_info(job->reader)->is_seekable;
    job_run(job);
}

static void run_jobs(struct batch *batch, struct lane *lane)
{
    struct job job;

    while (take_job(batch, lane, &job)) {
        if (job_open(&job))
            run_job(batch, &job);
        end_job(batch, &job);
    }
}

static void *run_lane(void *context)
{
    struct batch *batch = context;
    struct lane lane = {.recipe = batch->recipe};

    run_jobs(batch, &lane);
    lane_close(&lane);
    return NULL;
}

static uint64_t count_lanes(const struct batch *batch, const fftflow_chain *chain)
{
    const fftflow_device_info *device = fftflow_device_get_info(batch->recipe->device);
    uint64_t lanes = device->threads, files = 1;
    fftflow_chain_stats stats;

    fftflow_chain_get_stats(chain, &stats);
    const uint64_t affordable =
        device->memory_bytes / MEMORY_SHARE / (stats.device_bytes + stats.pinned_bytes + 1);
    if (lanes > affordable)
        lanes = affordable ? affordable : 1;
    lanes = (uint64_t)call_number(batch->recipe->call, "jobs", (double)lanes);
    for (size_t i = batch->next; i < batch->list->count; i++)
        files += !batch->list->tasks[i].is_skipped;
    return lanes < files ? lanes : files;
}

/* Fewer lanes do the same work where a thread cannot be had. */
static void run_lanes(struct batch *batch, struct job *first)
{
    const uint64_t others = count_lanes(batch, first->lane->chain) - 1;
    pthread_t *threads = others ? calloc(others, sizeof *threads) : NULL;
    uint64_t started = 0;

    batch->has_one_lane = others == 0;
    while (threads && started < others &&
           pthread_create(&threads[started], NULL, run_lane, batch) == 0)
        started++;
    run_job(batch, first);
    end_job(batch, first);
    run_jobs(batch, first->lane);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    free(threads);
}

bool batch_run(struct recipe *recipe, struct task_list *list, struct tally *tally,
               struct failure *failure)
{
    struct batch batch = {recipe, list, .lock = PTHREAD_MUTEX_INITIALIZER, .tally = tally,
                          .failure = failure};
    struct lane lane = {.recipe = recipe};
    struct job job;

    put_largest_first(list, recipe);
    /* The first job that opens chooses the device for all. */
    while (take_job(&batch, &lane, &job)) {
        if (job_open(&job))
            run_lanes(&batch, &job);
        else
            end_job(&batch, &job);
    }
    lane_close(&lane);
    return failure->status == FFTFLOW_OK;
}
