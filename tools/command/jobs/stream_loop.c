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

/* One of each is in use while the other waits. A chain has at least as many slots. */
#define PIECES 2
#define RESULTS 2

/* How long input from a pipe waits for the rest of its piece. */
#define PATIENCE_NS 20000000L
#define SECOND_NS 1000000000L

struct pump {
    struct pump_settings settings;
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

static bool has_failed(const struct pump *pump)
{
    return pump->failure.status != FFTFLOW_OK;
}

static void announce_and_unlock(struct pump *pump)
{
    pthread_cond_broadcast(&pump->changed);
    pthread_mutex_unlock(&pump->lock);
}

static bool fail(struct pump *pump, const struct failure *cause)
{
    pthread_mutex_lock(&pump->lock);
    if (!has_failed(pump))
        pump->failure = *cause;
    announce_and_unlock(pump);
    return false;
}

static bool check(struct pump *pump, fftflow_status status, const char *subject)
{
    if (status >= FFTFLOW_OK)
        return true;
    struct failure cause = {0};
    failure_check(&cause, status, subject);
    return fail(pump, &cause);
}

static bool check_chain(struct pump *pump, fftflow_status status)
{
    return check(pump, status, pump->settings.name);
}

static bool write_result(struct pump *pump, fftflow_buffer *result)
{
    const uint64_t frames = fftflow_buffer_get_frames(result);
    const void *data = NULL;
    const bool ok = check_chain(pump, fftflow_buffer_map(result, &data)) &&
                    check(pump, pump->settings.write(pump->settings.user, data, frames), NULL);

    pump->output_frames += ok ? frames : 0;
    fftflow_buffer_unref(result);
    return ok;
}

static void *write_behind(void *context)
{
    struct pump *pump = context;

    pthread_mutex_lock(&pump->lock);
    while (pump->results_written < pump->results_received || !pump->output_ended) {
        if (pump->results_written == pump->results_received) {
            pthread_cond_wait(&pump->changed, &pump->lock);
            continue;
        }
        fftflow_buffer *result = pump->results[pump->results_written % RESULTS];
        const bool is_wanted = !has_failed(pump);

        pthread_mutex_unlock(&pump->lock);
        if (is_wanted)
            write_result(pump, result);
        else
            fftflow_buffer_unref(result);
        pthread_mutex_lock(&pump->lock);
        pump->results_written++;
        pthread_cond_broadcast(&pump->changed);
    }
    pthread_mutex_unlock(&pump->lock);
    return NULL;
}

/* Waits until the writer holds at most that many results. */
static bool wait_for_writer(struct pump *pump, uint64_t most)
{
    pthread_mutex_lock(&pump->lock);
    while (pump->results_received - pump->results_written > most && !has_failed(pump))
        pthread_cond_wait(&pump->changed, &pump->lock);
    const bool ok = !has_failed(pump);
    pthread_mutex_unlock(&pump->lock);
    return ok;
}

/* Passes on every result that the chain will give for now. */
static bool drain(struct pump *pump)
{
    while (wait_for_writer(pump, RESULTS - 1)) {
        fftflow_buffer *result = NULL;
        const fftflow_status status = fftflow_chain_receive(pump->settings.chain, &result);

        if (status != FFTFLOW_OK)
            return check_chain(pump, status);
        if (pump->writes_behind) {
            pthread_mutex_lock(&pump->lock);
            pump->results[pump->results_received++ % RESULTS] = result;
            announce_and_unlock(pump);
        } else {
            write_result(pump, result);
        }
    }
    return false;
}

static bool watch(struct pump *pump)
{
    struct failure cause = {0};

    return pump->settings.watch(pump->settings.user, pump->frames_sent, &cause) ||
           fail(pump, &cause);
}

static bool count_sent(struct pump *pump, uint64_t frames)
{
    pthread_mutex_lock(&pump->lock);
    pump->frames_sent += frames;
    announce_and_unlock(pump);
    return watch(pump);
}

static bool feed_in_place(struct pump *pump)
{
    fftflow_chain *chain = pump->settings.chain;

    while (drain(pump)) {
        void *data = NULL;
        uint64_t room = 0, frames = 0;
        fftflow_status status = fftflow_chain_acquire(chain, &data, &room);

        if (status == FFTFLOW_AGAIN)
            continue;
        if (!check_chain(pump, status))
            return false;
        status = selection_read(pump->settings.input, data, room, &frames);
        if (status != FFTFLOW_OK)
            return check(pump, status, NULL) && check_chain(pump, fftflow_chain_commit(chain, 0));
        if (!check_chain(pump, fftflow_chain_commit(chain, frames)) || !count_sent(pump, frames))
            return false;
    }
    return false;
}

/* Gives whether there is more to read. */
static bool fill_piece(struct pump *pump, fftflow_buffer **piece)
{
    const uint64_t size = pump->info->slot_frames;
    const size_t frame_size = fftflow_stream_frame_size(&pump->info->input);
    void *data = NULL;
    bool ok = (*piece || check_chain(pump, fftflow_buffer_new(pump->info->device,
                                                              &pump->info->input, size, piece))) &&
              check_chain(pump, fftflow_buffer_map_writable(*piece, &data));

    for (uint64_t filled = 0, frames = 0; ok && filled < size; filled += frames) {
        const fftflow_status status = selection_read(
            pump->settings.input, (char *)data + filled * frame_size, size - filled, &frames);

        if (!check(pump, status, NULL) || status == FFTFLOW_END)
            return false;
        pthread_mutex_lock(&pump->lock);
        if (pump->frames_read == pump->frames_sent || filled + frames == size)
            pthread_cond_broadcast(&pump->changed);
        pump->frames_read += frames;
        ok = !has_failed(pump);
        pthread_mutex_unlock(&pump->lock);
    }
    return ok;
}

static void *read_ahead(void *context)
{
    struct pump *pump = context;
    bool goes_on = true;

    pthread_mutex_lock(&pump->lock);
    for (uint64_t piece = 0; goes_on; piece++) {
        while (piece >= pump->frames_sent / pump->info->slot_frames + PIECES && !has_failed(pump))
            pthread_cond_wait(&pump->changed, &pump->lock);
        goes_on = !has_failed(pump);
        pthread_mutex_unlock(&pump->lock);
        goes_on = goes_on && fill_piece(pump, &pump->pieces[piece % PIECES]);
        pthread_mutex_lock(&pump->lock);
    }
    pump->input_ended = true;
    announce_and_unlock(pump);
    return NULL;
}

static struct timespec end_of_patience(void)
{
    struct timespec time;

    clock_gettime(CLOCK_MONOTONIC, &time);
    time.tv_sec += (time.tv_nsec + PATIENCE_NS) / SECOND_NS;
    time.tv_nsec = (time.tv_nsec + PATIENCE_NS) % SECOND_NS;
    return time;
}

/*
 * Gives how many of the `wanted` frames have been read: all, unless the stream is over or a pipe
 * is slow. Where the chain is `idle`, holding nothing back, there is no hurry until input comes.
 */
static uint64_t wait_for_input(struct pump *pump, uint64_t wanted, bool idle, bool *is_over)
{
    pthread_mutex_lock(&pump->lock);
    while (idle && pump->frames_read == pump->frames_sent && !pump->input_ended &&
           !has_failed(pump))
        pthread_cond_wait(&pump->changed, &pump->lock);

    const struct timespec deadline = end_of_patience();
    while (pump->frames_read - pump->frames_sent < wanted && !pump->input_ended &&
           !has_failed(pump)) {
        if (!pump->is_pipe)
            pthread_cond_wait(&pump->changed, &pump->lock);
        else if (pthread_cond_clockwait(&pump->changed, &pump->lock, CLOCK_MONOTONIC, &deadline))
            break;
    }
    const uint64_t ready = pump->frames_read - pump->frames_sent;
    *is_over = has_failed(pump) || (pump->input_ended && ready == 0);
    pthread_mutex_unlock(&pump->lock);
    return ready < wanted ? ready : wanted;
}

static bool send_frames(struct pump *pump, uint64_t frames)
{
    const uint64_t size = pump->info->slot_frames;

    for (uint64_t taken = 0; frames > 0; frames -= taken) {
        const fftflow_status status = fftflow_chain_send_buffer(
            pump->settings.chain, pump->pieces[pump->frames_sent / size % PIECES],
            pump->frames_sent % size, frames, &taken);

        if (!check_chain(pump, status) || !count_sent(pump, taken) || !drain(pump))
            return false;
    }
    return true;
}

/* Leaves nothing in flight, since the next input may be long in coming. */
static bool catch_up(struct pump *pump)
{
    return check_chain(pump, fftflow_chain_collect(pump->settings.chain)) && drain(pump) &&
           wait_for_writer(pump, 0) && watch(pump);
}

static bool feed_from_ring(struct pump *pump)
{
    const uint64_t size = pump->info->slot_frames;

    for (bool is_slow = true, is_over = false;;) {
        const uint64_t wanted = size - pump->frames_sent % size;
        const uint64_t frames = wait_for_input(pump, wanted, is_slow, &is_over);

        if (is_over)
            return drain(pump);
        if (!send_frames(pump, frames))
            return false;
        is_slow = pump->is_pipe && frames < wanted;
        if (is_slow && !catch_up(pump))
            return false;
    }
}

/* The work is done without a thread that cannot be started. */
static void start_threads(struct pump *pump)
{
    const fftflow_file_info *input = &pump->settings.input->info;
    const bool computes_here = fftflow_device_get_info(pump->info->device)->shares_host_memory;

    pump->is_pipe = !input->is_seekable;
    if (!pump->settings.may_use_threads ||
        (!pump->is_pipe && input->frames <= pump->info->slot_frames))
        return;
    pump->writes_behind = pthread_create(&pump->writer_thread, NULL, write_behind, pump) == 0;
    pump->reads_ahead = (pump->is_pipe || computes_here) &&
                        pthread_create(&pump->reader_thread, NULL, read_ahead, pump) == 0;
}

/* Gives false where the reading thread had to be left behind. */
static bool stop_threads(struct pump *pump)
{
    pthread_mutex_lock(&pump->lock);
    pump->output_ended = true;
    const bool is_stuck = pump->reads_ahead && pump->is_pipe && !pump->input_ended;
    announce_and_unlock(pump);

    if (pump->writes_behind)
        pthread_join(pump->writer_thread, NULL);
    if (is_stuck)
        pthread_detach(pump->reader_thread);
    else if (pump->reads_ahead)
        pthread_join(pump->reader_thread, NULL);
    return !is_stuck;
}

bool pump_run(const struct pump_settings *settings, struct pump_result *result,
              struct failure *failure)
{
    struct pump *pump = malloc(sizeof *pump);

    if (!pump)
        return failure_set(failure, FFTFLOW_ERROR_MEMORY, "out of memory");
    *pump = (struct pump){
        .settings = *settings,
        .info = fftflow_chain_get_info(settings->chain),
        .lock = PTHREAD_MUTEX_INITIALIZER,
        .changed = PTHREAD_COND_INITIALIZER,
    };
    start_threads(pump);
    if ((pump->reads_ahead ? feed_from_ring(pump) : feed_in_place(pump)) &&
        check_chain(pump, fftflow_chain_finish(settings->chain)))
        drain(pump);

    result->is_still_reading = !stop_threads(pump);
    result->input_frames = pump->frames_sent;
    result->output_frames = pump->output_frames;
    *failure = pump->failure;
    if (!result->is_still_reading) {
        for (size_t i = 0; i < PIECES; i++)
            fftflow_buffer_unref(pump->pieces[i]);
        free(pump);
    }
    return failure->status == FFTFLOW_OK;
}
