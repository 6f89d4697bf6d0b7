/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fails each allocation, and each call of the back end, in turn. */
#include <stdio.h>

#include "base/error.h"
#include "safety/allocator.h"
#include "safety/controls.h"
#include "safety/jobs.h"

/* Each passed assertion costs Check a write, and some allocations. */
#define REQUIRE(condition)                                                                         \
    do {                                                                                           \
        if (!(condition))                                                                          \
            fail_turn(#condition);                                                                 \
    } while (0)

typedef struct saboteur {
    _Atomic int64_t *fail_in;
    const char *cause;
} saboteur;

static ffl_test_controls *controls;
static saboteur active;
static int64_t turn;
static int retry_count;

static void fail_turn(const char *condition)
{
    *active.fail_in = 0;
    ck_abort_msg("with call %d failed, not %s: %s", (int)turn, condition, fftflow_last_error());
}

static saboteur failing_allocator(void)
{
    return (saboteur){&allocator_fail_in, "out of memory"};
}

static saboteur failing_backend(void)
{
    return (saboteur){&controls->fail_in, "injected failure"};
}

static int64_t live_things(void)
{
    return allocator_live_blocks() + controls->objects;
}

static bool is_told_clearly(fftflow_status status)
{
    const bool is_memory =
        active.fail_in == &allocator_fail_in || strstr(fftflow_last_error(), "allocation") != NULL;

    return strstr(fftflow_last_error(), active.cause) &&
           status == (is_memory ? FFTFLOW_ERROR_MEMORY : FFTFLOW_ERROR_DEVICE);
}

static bool retry_once(fftflow_status status)
{
    REQUIRE(is_told_clearly(status) && ++retry_count == 1);
    return true;
}

static bool fails_again(fftflow_status status, fftflow_status first, const char *cause)
{
    const bool is_same = status == first && strcmp(fftflow_last_error(), cause) == 0;

    if (is_same)
        ffl_set_error("a stale message");
    return is_same;
}

static void require_stopped(const job_run *run, fftflow_status first)
{
    fftflow_chain *chain = run->chain;
    fftflow_buffer *result = NULL;
    char cause[FFL_ERROR_SIZE];
    uint64_t frames = 0;
    void *slot = NULL;

    snprintf(cause, sizeof cause, "%s", fftflow_last_error());
    REQUIRE(fails_again(fftflow_chain_send(chain, NULL, 1, &frames), first, cause));
    REQUIRE(fails_again(fftflow_chain_acquire(chain, &slot, &frames), first, cause));
    REQUIRE(fails_again(fftflow_chain_commit(chain, 0), first, cause));
    REQUIRE(fails_again(fftflow_chain_receive(chain, &result), first, cause));
    REQUIRE(fails_again(fftflow_chain_process(chain, &(fftflow_span){0}, &frames), first, cause));
    REQUIRE(fails_again(fftflow_chain_process_block(chain, NULL, NULL), first, cause));
    REQUIRE(fails_again(fftflow_chain_set_signal_frames(chain, 1), first, cause));
    REQUIRE(!run->change ||
            fails_again(fftflow_chain_update(chain, run->job->changed, run->change), first, cause));
    REQUIRE(fails_again(fftflow_chain_collect(chain), first, cause));
    REQUIRE(fails_again(fftflow_chain_finish(chain), first, cause));
    REQUIRE(fails_again(fftflow_chain_reset(chain), first, cause));
}

static void start_like(job_run *run, const job_run *model)
{
    memset(run, 0, offsetof(job_run, output));
    memcpy(run, model, offsetof(job_run, chain));
}

static bool has_output(const job_run *run, const job_run *clean, size_t count)
{
    return memcmp(run->output, clean->output, count * sizeof(double)) == 0;
}

/* Says whether the job made as many calls as `turn`. */
static bool take_turn(const job_run *clean)
{
    static job_run run;
    const int64_t things = live_things();

    start_like(&run, clean);
    retry_count = 0;
    *active.fail_in = turn;

    const fftflow_status status = job_do(&run);
    if (status < 0)
        REQUIRE(*active.fail_in == 0 && retry_count == 0 && is_told_clearly(status));
    else
        REQUIRE(run.output_count == clean->output_count);
    /* Only freeing, which has no status to give, may pass over a failure. */
    if (status >= 0 && *active.fail_in == 0 && retry_count == 0)
        REQUIRE(strstr(fftflow_last_error(), "waiting for an event"));
    if (run.chain_has_failed)
        require_stopped(&run, status);
    job_close(&run);
    REQUIRE(has_output(&run, clean, run.output_count));
    REQUIRE(live_things() == things);

    const bool has_failed = *active.fail_in == 0;
    *active.fail_in = 0;
    return has_failed;
}

/* Each turn is the later chain of the one before, on the same device, and the last is whole. */
static void fail_each_call(const job *work, const char *backend, saboteur (*choose)(void))
{
    static job_run clean;
    const values in = noise(JOB_INPUT_VALUES, 1, 1);
    const fftflow_device_settings settings = {backend, .threads = 1};

    controls = find_controls();
    active = choose();
    clean = (job_run){work, .input = in.data, .retries = retry_once};
    ck_assert_ok(fftflow_device_open(&settings, &clean.device));
    ck_assert_ok(job_do(&clean));
    job_close(&clean);
    ck_assert_uint_gt(clean.output_count, 0);
    for (turn = 1; take_turn(&clean); turn++)
        ffl_set_error("a stale message");
    ck_assert_int_gt(turn, 10);
    fftflow_device_unref(clean.device);
    free(in.data);
}

START_TEST(survives_each_failed_call_of_the_back_end)
{
    fail_each_call(&jobs[_i], "test", failing_backend);
}
END_TEST

START_TEST(survives_each_failed_allocation_on_the_cpu)
{
    fail_each_call(&jobs[_i], "cpu", failing_allocator);
}
END_TEST

START_TEST(survives_each_failed_allocation_with_work_in_flight)
{
    fail_each_call(&jobs[_i], "test", failing_allocator);
}
END_TEST

START_TEST(survives_each_failure_in_opening_its_own_device)
{
    fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    fftflow_chain *chain = NULL;

    controls = find_controls();
    active = _i == 2 ? failing_backend() : failing_allocator();
    settings.device_settings.backend = _i == 0 ? "cpu" : "test";

    const int64_t things = live_things();
    for (turn = 1; !chain; turn++) {
        *active.fail_in = turn;
        if (fftflow_chain_new(&settings, NULL, 0, &chain) != FFTFLOW_OK)
            REQUIRE(strstr(fftflow_last_error(), active.cause) && live_things() == things);
    }
    REQUIRE(*active.fail_in > 0 && turn > 5);
    *active.fail_in = 0;
    fftflow_chain_free(chain);
    REQUIRE(live_things() == things);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("faults");

    add_test(suite, survives_each_failed_call_of_the_back_end, job_count);
    add_test(suite, survives_each_failed_allocation_on_the_cpu, job_count);
    add_test(suite, survives_each_failed_allocation_with_work_in_flight, job_count);
    add_test(suite, survives_each_failure_in_opening_its_own_device, 3);
    return suite;
}
