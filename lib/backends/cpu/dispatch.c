/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/cpu/dispatch.h"

#ifdef __x86_64__
#include <xmmintrin.h>
#endif

#define TASK_VALUES 32768
/* More would only keep a worker from going on through memory where it left off. */
#define MOST_TASKS_A_WORKER 16

typedef struct shared_job {
    ffl_cpu_range *range;
    const void *job;
    int64_t items;
    int64_t items_per_task;
} shared_job;

static void run_task(void *context, int64_t task, int worker)
{
    const shared_job *shared = context;
    const int64_t first = task * shared->items_per_task;

#ifdef __x86_64__
    /* Denormals are a hundred times slower here. The thread may be the application's. */
    enum {
        FLUSH_DENORMALS = 0x8040
    };
    const unsigned int modes = _mm_getcsr();
    _mm_setcsr(modes | FLUSH_DENORMALS);
#endif
    shared->range(shared->job, first, ffl_min(first + shared->items_per_task, shared->items),
                  worker);
#ifdef __x86_64__
    _mm_setcsr(modes);
#endif
}

void ffl_cpu_share(ffl_workers *workers, int64_t items, int64_t values, ffl_cpu_range *range,
                   const void *job)
{
    shared_job shared = {range, job, items, ffl_ceil_div(TASK_VALUES, ffl_max(1, values))};

    shared.items_per_task =
        ffl_max(shared.items_per_task, items / ffl_workers_size(workers) / MOST_TASKS_A_WORKER);
    ffl_workers_run(workers, ffl_ceil_div(items, shared.items_per_task), run_task, &shared);
}
