/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A pool of threads that share out numbered tasks. */
#ifndef FFL_BASE_WORKERS_H
#define FFL_BASE_WORKERS_H

#include <fftflow/common.h>
#include <pthread.h>

FFTFLOW_BEGIN_DECLS

#define FFL_MAX_WORKERS 64

typedef struct ffl_workers ffl_workers;

/* `worker` is below the pool's size, and no two tasks of one run use it at once. */
typedef void ffl_task(void *context, int64_t task, int worker);

/* Starts a thread that takes none of the application's signals, and says whether it could. */
bool ffl_thread_start(pthread_t *thread, void *(*run)(void *), void *argument);

/* The cores that this process may use, up to FFL_MAX_WORKERS. */
int ffl_core_count(void);

/* `size` counts the calling thread, so a pool of 1 starts none. */
fftflow_status ffl_workers_new(int size, ffl_workers **workers);
void ffl_workers_free(ffl_workers *workers);

/* NULL is a pool of 1, here and below. */
int ffl_workers_size(const ffl_workers *workers);

/* Returns when all are done. Where another thread has the pool, the caller does them alone. */
void ffl_workers_run(ffl_workers *workers, int64_t tasks, ffl_task *task, void *context);

/* memcpy(), shared out where that pays. */
void ffl_workers_copy(ffl_workers *workers, void *to, const void *from, size_t size);

FFTFLOW_END_DECLS

#endif
