/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/batch.h"

#include <pthread.h>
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
    context_expect_streams(context, largest ? (total + largest / 2) / largest : list->count);
}

/* Sets the paths of the next job, and gives false where there is none. */
static bool take_task(struct batch *batch, struct job_result *result)
{
    const struct task *found = NULL;

    pthread_mutex_lock(&batch->lock);
    while (!found && batch->next < batch->list->count && batch->failure->status == FFTFLOW_OK) {
        const struct task *each = &batch->list->tasks[batch->next++];

        if (each->is_skipped)
            summary_add_skipped(batch->totals, context_args(batch->context), each->input,
                                each->output);
        else
            found = each;
    }
    pthread_mutex_unlock(&batch->lock);
    if (found)
        *result = (struct job_result){found->input, found->output};
    return found;
}

/* `job` is NULL where it did not open. */
static void finish_job(struct batch *batch, struct job *job, const struct job_result *result)
{
    const struct totals *totals = batch->totals;

    /* A thread that was stuck on a pipe would outlive its job. */
    if (job)
        job_run(job, batch->has_one_worker && job_has_seekable_input(job));
    job_close(job);

    const fftflow_status status = result->failure.status;
    pthread_mutex_lock(&batch->lock);
    if (status == FFTFLOW_ERROR_NO_DEVICE || status == FFTFLOW_ERROR_DEVICE)
        *batch->failure = result->failure;
    else
        summary_add_job(batch->totals, context_args(batch->context), result);
    report_progress((double)(totals->done + totals->failed),
                    (double)(batch->list->count - totals->skipped), "files");
    pthread_mutex_unlock(&batch->lock);
}

static void run_jobs(struct batch *batch, struct chain_cache *cache)
{
    struct job_result result;

    while (take_task(batch, &result))
        finish_job(batch, job_open(batch->context, cache, &result), &result);
}

static void *run_worker(void *user)
{
    struct batch *batch = user;
    struct chain_cache *cache = chain_cache_new(batch->context);

    run_jobs(batch, cache);
    chain_cache_free(cache);
    return NULL;
}

static uint64_t count_workers(const struct batch *batch, uint64_t chain_bytes)
{
    const fftflow_device_info *device = context_device(batch->context);
    const uint64_t affordable = device->memory_bytes / MEMORY_SHARE / (chain_bytes + 1);
    uint64_t workers = device->threads, files = 1;

    if (workers > affordable)
        workers = affordable ? affordable : 1;
    workers = (uint64_t)args_number(context_args(batch->context), "jobs", (double)workers);
    for (size_t i = batch->next; i < batch->list->count; i++)
        files += !batch->list->tasks[i].is_skipped;
    return workers < files ? workers : files;
}

/* The caller's thread is a worker too, so the work is done even where no thread can be started. */
static void run_workers(struct batch *batch, struct chain_cache *cache, struct job *first,
                        const struct job_result *result)
{
    const uint64_t others = count_workers(batch, chain_cache_bytes(cache)) - 1;
    pthread_t *threads = others ? calloc(others, sizeof *threads) : NULL;
    uint64_t started = 0;

    batch->has_one_worker = others == 0;
    while (threads && started < others &&
           pthread_create(&threads[started], NULL, run_worker, batch) == 0)
        started++;
    finish_job(batch, first, result);
    run_jobs(batch, cache);
    while (started > 0)
        pthread_join(threads[--started], NULL);
    free(threads);
}

bool batch_run(struct job_context *context, struct task_list *list, struct totals *totals,
               struct failure *failure)
{
    struct batch batch = {context, list, .lock = PTHREAD_MUTEX_INITIALIZER, .totals = totals,
                          .failure = failure};
    struct chain_cache *cache = chain_cache_new(context);
    struct job_result result;

    put_largest_first(list, context);
    /* The first job that opens chooses the device for all. */
    while (take_task(&batch, &result)) {
        struct job *job = job_open(context, cache, &result);

        if (job)
            run_workers(&batch, cache, job, &result);
        else
            finish_job(&batch, NULL, &result);
    }
    chain_cache_free(cache);
    return failure->status == FFTFLOW_OK;
}
