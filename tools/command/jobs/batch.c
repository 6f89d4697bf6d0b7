/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/batch.h"

#include <stdlib.h>

#include "report.h"

/* The chains together take no more than this part of the device's memory. */
#define MEMORY_SHARE 4

struct batch {
    struct job_context *context;
    const struct task_list *list;
    bool has_one_worker;

    /* The lock guards all below it. */
    pthread_mutex_t lock;
    size_t next;
    struct totals *totals;
    struct failure *failure;
};

/* The chains are sized for the first input, and `auto` weighs the rest in multiples of it. */
static void put_largest_first(struct task_list *list, struct job_context *context)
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
    context->expected_streams = largest ? (total + largest / 2) / largest : list->count;
}

static bool take_job(struct batch *batch, struct worker *worker, struct job *job)
{
    const struct task *found = NULL;

    pthread_mutex_lock(&batch->lock);
    while (!found && batch->next < batch->list->count && batch->failure->status == FFTFLOW_OK) {
        const struct task *each = &batch->list->tasks[batch->next++];

        if (each->is_skipped)
            summary_add_skipped(batch->totals, batch->context->args, each->input, each->output);
        else
            found = each;
    }
    pthread_mutex_unlock(&batch->lock);
    if (found)
        *job = (struct job){.worker = worker, .input = found->input, .output = found->output};
    return found;
}

static void end_job(struct batch *batch, struct job *job)
{
    const fftflow_status status = job->failure.status;
    const struct totals *totals = batch->totals;

    job_close(job);
    pthread_mutex_lock(&batch->lock);
    if (status == FFTFLOW_ERROR_NO_DEVICE || status == FFTFLOW_ERROR_DEVICE)
        *batch->failure = job->failure;
    else
        summary_add_job(batch->totals, job);
    report_progress((double)(totals->done + totals->failed),
                    (double)(batch->list->count - totals->skipped), "files");
    pthread_mutex_unlock(&batch->lock);
}

static void run_job(const struct batch *batch, struct job *job)
{
    /* A thread that was stuck on a pipe would outlive its job. */
    job->may_use_threads =
        batch->has_one_worker && fftflow_reader_get_info(job->reader)->is_seekable;
    job_run(job);
}

static void run_jobs(struct batch *batch, struct worker *worker)
{
    struct job job;

    while (take_job(batch, worker, &job)) {
        if (job_open(&job))
            run_job(batch, &job);
        end_job(batch, &job);
    }
}

static void *run_worker(void *context)
{
    struct batch *batch = context;
    struct worker worker = {.context = batch->context};

    run_jobs(batch, &worker);
    worker_close(&worker);
    return NULL;
}

static uint64_t count_workers(const struct batch *batch, const fftflow_chain *chain)
{
    const fftflow_device_info *device = fftflow_device_get_info(batch->context->device);
    uint64_t workers = device->threads, files = 1;
    fftflow_chain_stats stats;

    fftflow_chain_get_stats(chain, &stats);
    const uint64_t affordable =
        device->memory_bytes / MEMORY_SHARE / (stats.device_bytes + stats.pinned_bytes + 1);
    if (workers > affordable)
        workers = affordable ? affordable : 1;
    workers = (uint64_t)args_number(batch->context->args, "jobs", (double)workers);
    for (size_t i = batch->next; i < batch->list->count; i++)
        files += !batch->list->tasks[i].is_skipped;
    return workers < files ? workers : files;
}

/* Fewer workers do the same work where a thread cannot be had. */
static void run_workers(struct batch *batch, struct job *first)
{
    const uint64_t others = count_workers(batch, first->worker->chain) - 1;
    pthread_t *threads = others ? calloc(others, sizeof *threads) : NULL;
    uint64_t started = 0;

    batch->has_one_worker = others == 0;
    while (threads && started < others &&
           pthread_create(&threads[started], NULL, run_worker, batch) == 0)
        started++;
    run_job(batch, first);
    end_job(batch, first);
    run_jobs(batch, first->worker);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    free(threads);
}

bool batch_run(struct job_context *context, struct task_list *list, struct totals *totals,
               struct failure *failure)
{
    struct batch batch = {context, list, .lock = PTHREAD_MUTEX_INITIALIZER, .totals = totals,
                          .failure = failure};
    struct worker worker = {.context = context};
    struct job job;

    put_largest_first(list, context);
    /* The first job that opens chooses the device for all. */
    while (take_job(&batch, &worker, &job)) {
        if (job_open(&job))
            run_workers(&batch, &job);
        else
            end_job(&batch, &job);
    }
    worker_close(&worker);
    return failure->status == FFTFLOW_OK;
}
