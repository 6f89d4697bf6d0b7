/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/workers.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>
#ifdef __x86_64__
#include <emmintrin.h>
#endif

#include "base/error.h"
#include "base/util.h"

/* Runs come in bursts, and waking a thread costs more than a short task. */
#define YIELDS_BEFORE_SLEEP 50
#define PAGE 4096
#define STRIDE ((size_t)4 * PAGE)
#define CACHE_LINE 64
#define COPY_PIECE (128 * FFL_KIB)

typedef struct worker {
    ffl_workers *pool;
    pthread_t thread;
} worker;

struct ffl_workers {
    int size;
    atomic_flag in_use;

    ffl_task *task;
    void *context;
    int64_t tasks;
    /* Counts down to claim a task. A claim keeps the run, and so the fields above, alive. */
    _Atomic int64_t unclaimed;
    _Atomic int64_t unfinished;

    pthread_mutex_t lock;
    pthread_cond_t has_work;
    pthread_cond_t is_done;
    bool stopping;
    worker workers[];
};

bool ffl_thread_start(pthread_t *thread, void *(*run)(void *), void *argument)
{
    sigset_t all;
    sigset_t before;

    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &before);

    const bool has_started = pthread_create(thread, NULL, run, argument) == 0;
    pthread_sigmask(SIG_SETMASK, &before, NULL);
    return has_started;
}

int ffl_core_count(void)
{
    cpu_set_t cores;

    if (sched_getaffinity(0, sizeof cores, &cores) != 0)
        return 1;
    return (int)ffl_clamp(CPU_COUNT(&cores), 1, FFL_MAX_WORKERS);
}

static void do_tasks(ffl_workers *pool, int index)
{
    int64_t left = atomic_load(&pool->unclaimed);

    while (left > 0) {
        if (!atomic_compare_exchange_weak(&pool->unclaimed, &left, left - 1))
            continue;
        pool->task(pool->context, pool->tasks - left, index);
        if (atomic_fetch_sub(&pool->unfinished, 1) == 1 && index > 0) {
            pthread_mutex_lock(&pool->lock);
            pthread_cond_signal(&pool->is_done);
            pthread_mutex_unlock(&pool->lock);
        }
        left = atomic_load(&pool->unclaimed);
    }
}

static bool wait_for_work(ffl_workers *pool)
{
    for (int i = 0; i < YIELDS_BEFORE_SLEEP; i++) {
        if (atomic_load(&pool->unclaimed) > 0)
            return true;
        sched_yield();
    }
    pthread_mutex_lock(&pool->lock);
    while (!pool->stopping && atomic_load(&pool->unclaimed) == 0)
        pthread_cond_wait(&pool->has_work, &pool->lock);
    const bool stopping = pool->stopping;
    pthread_mutex_unlock(&pool->lock);
    return !stopping;
}

static void wait_until_done(ffl_workers *pool)
{
    for (int i = 0; i < YIELDS_BEFORE_SLEEP; i++) {
        if (atomic_load(&pool->unfinished) == 0)
            return;
        sched_yield();
    }
    pthread_mutex_lock(&pool->lock);
    while (atomic_load(&pool->unfinished) > 0)
        pthread_cond_wait(&pool->is_done, &pool->lock);
    pthread_mutex_unlock(&pool->lock);
}

static void *worker_main(void *argument)
{
    worker *self = argument;

    while (wait_for_work(self->pool))
        do_tasks(self->pool, (int)(self - self->pool->workers));
    return NULL;
}

fftflow_status ffl_workers_new(int size, ffl_workers **workers)
{
    ffl_workers *pool = calloc(1, sizeof *pool + (size_t)size * sizeof(worker));

    *workers = pool;
    if (!pool)
        return FFL_OUT_OF_MEMORY();
    atomic_flag_clear(&pool->in_use);
    pthread_mutex_init(&pool->lock, NULL);
    pthread_cond_init(&pool->has_work, NULL);
    pthread_cond_init(&pool->is_done, NULL);

    /* Where the system grants fewer threads, the pool is only slower. */
    for (pool->size = 1; pool->size < size; pool->size++) {
        worker *next = &pool->workers[pool->size];
        next->pool = pool;
        if (!ffl_thread_start(&next->thread, worker_main, next))
            break;
    }
    return FFTFLOW_OK;
}

void ffl_workers_free(ffl_workers *workers)
{
    if (!workers)
        return;
    pthread_mutex_lock(&workers->lock);
    workers->stopping = true;
    pthread_cond_broadcast(&workers->has_work);
    pthread_mutex_unlock(&workers->lock);
    for (int i = 1; i < workers->size; i++)
        pthread_join(workers->workers[i].thread, NULL);
    pthread_cond_destroy(&workers->is_done);
    pthread_cond_destroy(&workers->has_work);
    pthread_mutex_destroy(&workers->lock);
    free(workers);
}

int ffl_workers_size(const ffl_workers *workers)
{
    return workers ? workers->size : 1;
}

void ffl_workers_run(ffl_workers *workers, int64_t tasks, ffl_task *task, void *context)
{
    if (tasks < 2 || ffl_workers_size(workers) < 2 || atomic_flag_test_and_set(&workers->in_use)) {
        for (int64_t i = 0; i < tasks; i++)
            task(context, i, 0);
        return;
    }
    workers->task = task;
    workers->context = context;
    workers->tasks = tasks;
    atomic_store(&workers->unfinished, tasks);
    atomic_store(&workers->unclaimed, tasks);
    pthread_mutex_lock(&workers->lock);
    pthread_cond_broadcast(&workers->has_work);
    pthread_mutex_unlock(&workers->lock);

    do_tasks(workers, 0);
    wait_until_done(workers);
    atomic_flag_clear(&workers->in_use);
}

typedef struct copy_job {
    char *to;
    const char *from;
    int64_t size;
} copy_job;

/* Non-temporal stores: a DMA engine reads this next, so filling the cache would be waste. */
static void copy_uncached(char *to, const char *from, size_t size)
{
    size_t done = 0;

#ifdef __x86_64__
    done = -(uintptr_t)to % CACHE_LINE < size ? -(uintptr_t)to % CACHE_LINE : 0;
    memcpy(to, from, done);
    /* Several pages at once, because the processor looks ahead only within each. */
    for (; done + STRIDE <= size; done += STRIDE) {
        for (size_t line = done; line < done + PAGE; line += CACHE_LINE) {
            for (size_t at = line; at < line + STRIDE; at += PAGE) {
                for (size_t i = at; i < at + CACHE_LINE; i += sizeof(__m128i))
                    _mm_stream_si128((__m128i *)(to + i),
                                     _mm_loadu_si128((const __m128i *)(from + i)));
            }
        }
    }
    _mm_sfence();
#endif
    memcpy(to + done, from + done, size - done);
}

static void copy_piece(void *context, int64_t piece, int worker_index)
{
    const copy_job *job = context;
    const int64_t offset = piece * COPY_PIECE;

    (void)worker_index;
    copy_uncached(job->to + offset, job->from + offset,
                  (size_t)ffl_min(COPY_PIECE, job->size - offset));
}

void ffl_workers_copy(ffl_workers *workers, void *to, const void *from, size_t size)
{
    copy_job job = {to, from, (int64_t)size};

    if (job.size < 4 * COPY_PIECE)
        memcpy(to, from, size);
    else
        ffl_workers_run(workers, ffl_ceil_div(job.size, COPY_PIECE), copy_piece, &job);
}
