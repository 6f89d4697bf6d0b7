/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Up to three threads share a stream. The caller's drives the chain. One writes the results. One
 * reads ahead where the caller cannot read for itself: on the CPU it is busy computing, and on a
 * pipe it must stay free to pass results on.
 */
#include "jobs/stream_loop.h"

#include <pthread.h>
#include <stdlib.h>
#include <time.h>

/* Input and results are double-buffered. A chain has at least as many slots. */
#define PIECES 2
#define RESULTS 2

/* How long input from a pipe waits for the rest of its piece. */
#define PIPE_TIMEOUT_NS 20000000L
#define SECOND_NS 1000000000L

struct stream_loop {
    struct stream_loop_settings settings;
    const fftflow_chain_info *info;
    bool is_pipe;
    bool reads_ahead;
    bool writes_behind;
    pthread_t reader_thread;
    pthread_t writer_thread;
    fftflow_buffer *pieces[PIECES]; /* a ring: frame n lies in piece n / slot_frames */
    uint64_t output_frames;

    /* The lock guards all below it. */
    pthread_mutex_t lock;
    pthread_cond_t changed;
    struct failure failure;
    uint64_t frames_read;
    uint64_t frames_sent;
    bool input_ended;
    fftflow_buffer *results[RESULTS];
    uint64_t results_received;
    uint64_t results_written;
    bool output_ended;
};

static bool has_failed(const struct stream_loop *loop)
{
    return loop->failure.status != FFTFLOW_OK;
}

static void broadcast_and_unlock(struct stream_loop *loop)
{
    pthread_cond_broadcast(&loop->changed);
    pthread_mutex_unlock(&loop->lock);
}

static bool fail(struct stream_loop *loop, const struct failure *cause)
{
    pthread_mutex_lock(&loop->lock);
    if (!has_failed(loop))
        loop->failure = *cause;
    broadcast_and_unlock(loop);
    return false;
}

static bool check(struct stream_loop *loop, fftflow_status status, const char *subject)
{
    if (status >= FFTFLOW_OK)
        return true;
    struct failure cause = {0};
    failure_check(&cause, status, subject);
    return fail(loop, &cause);
}

static bool check_chain(struct stream_loop *loop, fftflow_status status)
{
    return check(loop, status, loop->settings.name);
}

static bool write_result(struct stream_loop *loop, fftflow_buffer *result)
{
    const uint64_t frames = fftflow_buffer_get_frames(result);
    const void *data = NULL;
    const bool ok = check_chain(loop, fftflow_buffer_map(result, &data)) &&
                    check(loop, loop->settings.write(loop->settings.user, data, frames), NULL);

    loop->output_frames += ok ? frames : 0;
    fftflow_buffer_unref(result);
    return ok;
}

static void *write_behind(void *context)
{
    struct stream_loop *loop = context;

    pthread_mutex_lock(&loop->lock);
    while (loop->results_written < loop->results_received || !loop->output_ended) {
        if (loop->results_written == loop->results_received) {
            pthread_cond_wait(&loop->changed, &loop->lock);
            continue;
        }
        fftflow_buffer *result = loop->results[loop->results_written % RESULTS];
        const bool is_wanted = !has_failed(loop);

        pthread_mutex_unlock(&loop->lock);
        if (is_wanted)
            write_result(loop, result);
        else
            fftflow_buffer_unref(result);
        pthread_mutex_lock(&loop->lock);
        loop->results_written++;
        pthread_cond_broadcast(&loop->changed);
    }
    pthread_mutex_unlock(&loop->lock);
    return NULL;
}

/* Waits until the writer holds at most that many results. */
static bool wait_for_writer(struct stream_loop *loop, uint64_t most)
{
    pthread_mutex_lock(&loop->lock);
    while (loop->results_received - loop->results_written > most && !has_failed(loop))
        pthread_cond_wait(&loop->changed, &loop->lock);
    const bool ok = !has_failed(loop);
    pthread_mutex_unlock(&loop->lock);
    return ok;
}

/* Passes on every result that the chain will give for now. */
static bool drain(struct stream_loop *loop)
{
    while (wait_for_writer(loop, RESULTS - 1)) {
        fftflow_buffer *result = NULL;
        const fftflow_status status = fftflow_chain_receive(loop->settings.chain, &result);

        if (status != FFTFLOW_OK)
            return check_chain(loop, status);
        if (loop->writes_behind) {
            pthread_mutex_lock(&loop->lock);
            loop->results[loop->results_received++ % RESULTS] = result;
            broadcast_and_unlock(loop);
        } else {
            write_result(loop, result);
        }
    }
    return false;
}

static bool on_progress(struct stream_loop *loop)
{
    struct failure cause = {0};

    return loop->settings.on_progress(loop->settings.user, loop->frames_sent, &cause) ||
           fail(loop, &cause);
}

static bool count_sent(struct stream_loop *loop, uint64_t frames)
{
    pthread_mutex_lock(&loop->lock);
    loop->frames_sent += frames;
    broadcast_and_unlock(loop);
    return on_progress(loop);
}

static bool feed_in_place(struct stream_loop *loop)
{
    fftflow_chain *chain = loop->settings.chain;

    while (drain(loop)) {
        void *data = NULL;
        uint64_t room = 0, frames = 0;
        fftflow_status status = fftflow_chain_acquire(chain, &data, &room);

        if (status == FFTFLOW_AGAIN)
            continue;
        if (!check_chain(loop, status))
            return false;
        status = fftflow_reader_read(loop->settings.reader, data, room, &frames);
        if (status != FFTFLOW_OK)
            return check(loop, status, NULL) && check_chain(loop, fftflow_chain_commit(chain, 0));
        if (!check_chain(loop, fftflow_chain_commit(chain, frames)) || !count_sent(loop, frames))
            return false;
    }
    return false;
}

/* Gives whether there is more to read. */
static bool fill_piece(struct stream_loop *loop, fftflow_buffer **piece)
{
    const uint64_t size = loop->info->slot_frames;
    const size_t frame_size = fftflow_stream_frame_size(&loop->info->input);
    void *data = NULL;
    bool ok = (*piece || check_chain(loop, fftflow_buffer_new(loop->info->device,
                                                              &loop->info->input, size, piece))) &&
              check_chain(loop, fftflow_buffer_map_writable(*piece, &data));

    for (uint64_t filled = 0, frames = 0; ok && filled < size; filled += frames) {
        const fftflow_status status = fftflow_reader_read(
            loop->settings.reader, (char *)data + filled * frame_size, size - filled, &frames);

        if (!check(loop, status, NULL) || status == FFTFLOW_END)
            return false;
        pthread_mutex_lock(&loop->lock);
        if (loop->frames_read == loop->frames_sent || filled + frames == size)
            pthread_cond_broadcast(&loop->changed);
        loop->frames_read += frames;
        ok = !has_failed(loop);
        pthread_mutex_unlock(&loop->lock);
    }
    return ok;
}

static void *read_ahead(void *context)
{
    struct stream_loop *loop = context;
    bool goes_on = true;

    pthread_mutex_lock(&loop->lock);
    for (uint64_t piece = 0; goes_on; piece++) {
        while (piece >= loop->frames_sent / loop->info->slot_frames + PIECES && !has_failed(loop))
            pthread_cond_wait(&loop->changed, &loop->lock);
        goes_on = !has_failed(loop);
        pthread_mutex_unlock(&loop->lock);
        goes_on = goes_on && fill_piece(loop, &loop->pieces[piece % PIECES]);
        pthread_mutex_lock(&loop->lock);
    }
    loop->input_ended = true;
    broadcast_and_unlock(loop);
    return NULL;
}

static struct timespec pipe_deadline(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    time.tv_sec += (time.tv_nsec + PIPE_TIMEOUT_NS) / SECOND_NS;
    time.tv_nsec = (time.tv_nsec + PIPE_TIMEOUT_NS) % SECOND_NS;
    return time;
}

/*
 * Gives how many of the `wanted` frames have been read: all, unless the stream is over or a pipe
 * is slow. Where the chain is `idle`, holding nothing back, there is no hurry until input comes.
 */
static uint64_t wait_for_input(struct stream_loop *loop, uint64_t wanted, bool idle, bool *is_over)
{
    pthread_mutex_lock(&loop->lock);
    while (idle && loop->frames_read == loop->frames_sent && !loop->input_ended &&
           !has_failed(loop))
        pthread_cond_wait(&loop->changed, &loop->lock);

    const struct timespec deadline = pipe_deadline();
    while (loop->frames_read - loop->frames_sent < wanted && !loop->input_ended &&
           !has_failed(loop)) {
        if (!loop->is_pipe)
            pthread_cond_wait(&loop->changed, &loop->lock);
        else if (pthread_cond_clockwait(&loop->changed, &loop->lock, CLOCK_MONOTONIC, &deadline))
            break;
    }
    const uint64_t ready = loop->frames_read - loop->frames_sent;
    *is_over = has_failed(loop) || (loop->input_ended && ready == 0);
    pthread_mutex_unlock(&loop->lock);
    return ready < wanted ? ready : wanted;
}

static bool send_frames(struct stream_loop *loop, uint64_t frames)
{
    const uint64_t size = loop->info->slot_frames;

    for (uint64_t taken = 0; frames > 0; frames -= taken) {
        const fftflow_status status = fftflow_chain_send_buffer(
            loop->settings.chain, loop->pieces[loop->frames_sent / size % PIECES],
            loop->frames_sent % size, frames, &taken);

        if (!check_chain(loop, status) || !count_sent(loop, taken) || !drain(loop))
            return false;
    }
    return true;
}

/* Leaves nothing in flight, since the next input may be long in coming. */
static bool flush(struct stream_loop *loop)
{
    return check_chain(loop, fftflow_chain_collect(loop->settings.chain)) && drain(loop) &&
           wait_for_writer(loop, 0) && on_progress(loop);
}

static bool feed_from_ring(struct stream_loop *loop)
{
    const uint64_t size = loop->info->slot_frames;

    for (bool is_slow = true, is_over = false;;) {
        const uint64_t wanted = size - loop->frames_sent % size;
        const uint64_t frames = wait_for_input(loop, wanted, is_slow, &is_over);

        if (is_over)
            return drain(loop);
        if (!send_frames(loop, frames))
            return false;
        is_slow = loop->is_pipe && frames < wanted;
        if (is_slow && !flush(loop))
            return false;
    }
}

/* Where a thread cannot be started, the caller's does its work. */
static void start_threads(struct stream_loop *loop)
{
    const fftflow_file_info *input = fftflow_reader_get_info(loop->settings.reader);
    const bool computes_here = fftflow_device_get_info(loop->info->device)->shares_host_memory;

    loop->is_pipe = !input->is_seekable;
    if (!loop->settings.may_use_threads ||
        (!loop->is_pipe && input->frames <= loop->info->slot_frames))
        return;
    loop->writes_behind = pthread_create(&loop->writer_thread, NULL, write_behind, loop) == 0;
    loop->reads_ahead = (loop->is_pipe || computes_here) &&
                        pthread_create(&loop->reader_thread, NULL, read_ahead, loop) == 0;
}

/* Gives false where the reading thread had to be left behind. */
static bool stop_threads(struct stream_loop *loop)
{
    pthread_mutex_lock(&loop->lock);
    loop->output_ended = true;
    const bool is_stuck = loop->reads_ahead && loop->is_pipe && !loop->input_ended;
    broadcast_and_unlock(loop);

    if (loop->writes_behind)
        pthread_join(loop->writer_thread, NULL);
    if (is_stuck)
        pthread_detach(loop->reader_thread);
    else if (loop->reads_ahead)
        pthread_join(loop->reader_thread, NULL);
    return !is_stuck;
}

bool stream_loop_run(const struct stream_loop_settings *settings, struct stream_loop_result *result,
                     struct failure *failure)
{
    struct stream_loop *loop = malloc(sizeof *loop);

    if (!loop)
        return failure_out_of_memory(failure);
    *loop = (struct stream_loop){
        .settings = *settings,
        .info = fftflow_chain_get_info(settings->chain),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    start_threads(loop);
    if ((loop->reads_ahead ? feed_from_ring(loop) : feed_in_place(loop)) &&
        check_chain(loop, fftflow_chain_finish(settings->chain)))
        drain(loop);

    result->is_still_reading = !stop_threads(loop);
    result->input_frames = loop->frames_sent;
    result->output_frames = loop->output_frames;
    *failure = loop->failure;
    if (!result->is_still_reading) {
        for (size_t i = 0; i < PIECES; i++)
            fftflow_buffer_unref(loop->pieces[i]);
        free(loop);
    }
    return failure->status == FFTFLOW_OK;
}
