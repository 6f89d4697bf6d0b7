/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/output.h"

#include <pthread.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/queue.h>
#include <time.h>

#include "text.h"

/* A call may be stuck on a FIFO or a lost server, and the user still wants an end. */
#define SHUTDOWN_TIMEOUT_SECONDS 2

struct output {
    fftflow_writer *writer;
    fftflow_stream stream;
    bool is_guarded; /* it is a file, which a signal must wait for and then close */
    LIST_ENTRY(output) link;
};

static sigset_t caught;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static pthread_cond_t changed = PTHREAD_COND_INITIALIZER;
static LIST_HEAD(, output) outputs;
static unsigned calls_under_way;
static bool is_ending;

static void *await_signal(void *unused)
{
    struct timespec deadline;
    int number = SIGTERM;

    sigwait(&caught, &number);
    clock_gettime(CLOCK_MONOTONIC, &deadline);
    deadline.tv_sec += SHUTDOWN_TIMEOUT_SECONDS;

    pthread_mutex_lock(&lock);
    is_ending = true;
    while (calls_under_way > 0)
        if (pthread_cond_clockwait(&changed, &lock, CLOCK_MONOTONIC, &deadline) != 0)
            break;
    if (calls_under_way == 0)
        for (struct output *each = LIST_FIRST(&outputs); each; each = LIST_NEXT(each, link))
            fftflow_writer_close(each->writer);
    pthread_sigmask(SIG_UNBLOCK, &caught, NULL);
    raise(number);
    return unused;
}

void output_catch_signals(void)
{
    static const int numbers[] = {SIGHUP, SIGINT, SIGTERM};
    pthread_t thread;
    sigset_t before;

    sigemptyset(&caught);
    for (size_t i = 0; i < sizeof numbers / sizeof numbers[0]; i++) {
        struct sigaction action;

        /* One that nohup ignores stays ignored. */
        if (sigaction(numbers[i], NULL, &action) == 0 && action.sa_handler == SIG_DFL)
            sigaddset(&caught, numbers[i]);
    }
    pthread_sigmask(SIG_BLOCK, &caught, &before);
    if (pthread_create(&thread, NULL, await_signal, NULL) == 0)
        pthread_detach(thread);
    else
        pthread_sigmask(SIG_SETMASK, &before, NULL);
}

/* Never returns once a signal has come. */
static void enter(const struct output *output)
{
    pthread_mutex_lock(&lock);
    while (is_ending)
        pthread_cond_wait(&changed, &lock);
    calls_under_way += output->is_guarded;
    pthread_mutex_unlock(&lock);
}

static fftflow_status leave(const struct output *output, fftflow_status status)
{
    pthread_mutex_lock(&lock);
    calls_under_way -= output->is_guarded;
    pthread_cond_broadcast(&changed);
    pthread_mutex_unlock(&lock);
    return status;
}

bool output_open(const char *path, const fftflow_write_settings *settings, struct output **made,
                 struct failure *failure)
{
    struct output *output = *made = calloc(1, sizeof *output);

    if (!output)
        return failure_out_of_memory(failure);
    output->is_guarded = !path_is_standard(path);
    enter(output);
    const fftflow_status status = fftflow_writer_open(path, settings, &output->writer);

    if (output->writer)
        output->stream = *fftflow_writer_get_stream(output->writer);
    pthread_mutex_lock(&lock);
    if (output->writer && output->is_guarded)
        LIST_INSERT_HEAD(&outputs, output, link);
    pthread_mutex_unlock(&lock);
    return failure_check(failure, leave(output, status), NULL);
}

bool output_open_bytes(const char *path, struct output **made, struct failure *failure)
{
    const fftflow_write_settings bytes = {
        .stream = {FFTFLOW_SIGNAL, FFTFLOW_U8, .channels = 1, .rate = 1},
        .raw = "u8",
    };

    return output_open(path, &bytes, made, failure);
}

const fftflow_stream *output_stream(const struct output *output)
{
    return &output->stream;
}

fftflow_status output_write(struct output *output, const void *data, uint64_t frames)
{
    enter(output);
    return leave(output, fftflow_writer_write(output->writer, data, frames));
}

fftflow_status output_commit(struct output *output, uint64_t signal_frames)
{
    enter(output);
    return leave(output, fftflow_writer_commit(output->writer, signal_frames));
}

void output_close(struct output *output)
{
    if (!output)
        return;
    enter(output);
    pthread_mutex_lock(&lock);
    if (output->writer && output->is_guarded)
        LIST_REMOVE(output, link);
    pthread_mutex_unlock(&lock);
    fftflow_writer_close(output->writer);
    leave(output, FFTFLOW_OK);
    free(output);
}

fftflow_status output_save_array(const char *path, const fftflow_array *array)
{
    const struct output output = {.is_guarded = !path_is_standard(path)};

    enter(&output);
    return leave(&output, fftflow_array_save(path, array));
}
