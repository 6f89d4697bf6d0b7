/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A chain that is running allocates nothing, and neither does a library below it. */
#include "safety/controls.h"
#include "safety/heap.h"
#include "safety/jobs.h"

/* A sanitizer allocates as each thread starts, which may be late. */
static const fftflow_device_settings one_thread = {.threads = 1};
static ffl_test_controls *controls;

/* The test back end queues its work on the heap, and what the GPU's driver does is its own. */
static int64_t allocations(const fftflow_chain *chain)
{
    fftflow_chain_stats stats;

    if (strcmp(test_backend(), "cpu") == 0)
        return heap_allocations();
    if (strcmp(test_backend(), "test") == 0)
        return controls->made;
    fftflow_chain_get_stats(chain, &stats);
    return (int64_t)stats.pinned_bytes;
}

static bool promises_to_be_steady(const job *work)
{
    return work->way < BY_TRANSFORM && work->way != BY_HOLDING && !work->settings.keep_on_device &&
           work->settings.pace != FFTFLOW_PACE_RESIDENT;
}

static void assert_steady(job_run *run, int half)
{
    const int64_t before = allocations(run->chain);
    const fftflow_status status = job_stream(run, half);
    const int64_t made = allocations(run->chain) - before;

    ck_assert_ok(status);
    ck_assert_msg(made == 0, "job %d made %d allocations", (int)(run->job - jobs), (int)made);
}

START_TEST(streams_fades_ends_and_resets_with_no_allocation)
{
    static job_run run;
    const values in = noise(JOB_INPUT_VALUES, 1, 1);
    fftflow_device *device = NULL;

    controls = find_controls();
    ck_assert_ok(fftflow_device_open(&one_thread, &device));
    for (const job *work = jobs; work < jobs + job_count; work++) {
        const int64_t before = heap_allocations();

        if (!promises_to_be_steady(work))
            continue;
        run = (job_run){work, device, _i ? FFTFLOW_F64 : FFTFLOW_F32, in.data};
        ck_assert_ok(job_open(&run));
        ck_assert_int_gt(heap_allocations(), before);
        assert_steady(&run, 0);
        ck_assert_ok(job_change(&run));
        assert_steady(&run, 1);
        job_close(&run);
    }
    fftflow_device_unref(device);
    free(in.data);
}
END_TEST

/* FFTW has plans that allocate each time that they run. */
START_TEST(a_callback_allocates_nothing_at_any_usual_size)
{
    static const int blocks[] = {32,  48,  64,  96,  100,  128,  160,  192,  240,  256,
                                 441, 480, 512, 960, 1000, 1024, 1920, 2048, 4096, 8192};
    const values taps = noise(100000, 1, 1);
    const values block = silence((size_t)blocks[_i], 1);
    fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    fftflow_stage *stages[] = {stage_of("stft", ""), stage_of("istft", ""),
                               convolve_stage(taps, "")};
    fftflow_status status = FFTFLOW_OK;
    fftflow_chain *chain = NULL;

    controls = find_controls();
    settings.pace = FFTFLOW_PACE_CALLBACK;
    settings.device_settings = one_thread;
    ck_assert_ok(fftflow_stage_set_number(stages[0], "fft-size", 4 * blocks[_i]));
    ck_assert_ok(fftflow_stage_set_number(stages[2], "block-size", blocks[_i]));
    ck_assert_ok(fftflow_chain_new(&settings, stages, COUNT(stages), &chain));

    const int64_t before = allocations(chain);
    for (size_t done = 0; done < taps.frames && status == FFTFLOW_OK; done += block.frames)
        status = fftflow_chain_process_block(chain, block.data, block.data);

    const int64_t made = allocations(chain) - before;
    ck_assert_ok(status);
    ck_assert_msg(made == 0, "blocks of %d made %d allocations", blocks[_i], (int)made);
    fftflow_chain_free(chain);
    for (int i = 0; i < COUNT(stages); i++)
        fftflow_stage_free(stages[i]);
    free(taps.data), free(block.data);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("steady");

    add_test(suite, streams_fades_ends_and_resets_with_no_allocation, 2);
    add_test(suite, a_callback_allocates_nothing_at_any_usual_size, 20);
    return suite;
}
