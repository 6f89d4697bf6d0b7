/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Devices that are absent, broken, full or inherited. Each test has a process of its own. */
#include <signal.h>
#include <stdio.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/chains.h"

#define CHILD_SECONDS 20

static void assert_filters(const fftflow_chain_settings *settings)
{
    const values in = noise(20000, settings->input.channels, 1);
    const values taps = noise(3, 1, 2);
    const values expected = convolved(in, taps, 0);
    const values out = run_once(chain_of(settings, convolve_stage(taps, ""), NULL), in);

    ck_assert_close(out, expected, tolerance(FFTFLOW_F32));
    free(in.data), free(taps.data), free(expected.data), free(out.data);
}

/* "cuda" says why it fails, and "auto" goes on, having said the same if it got as far. */
static void assert_falls_back(uint64_t index, const char *cause)
{
    fftflow_chain_settings settings = settings_for(1, FFTFLOW_F32);
    fftflow_device *device = NULL;
    heard log;

    settings.device_settings = (fftflow_device_settings){"cuda", index, 0, listener_for(&log)};
    ck_assert_fails(fftflow_device_open(&settings.device_settings, &device),
                    FFTFLOW_ERROR_NO_DEVICE, cause);
    ck_assert_ptr_null(device);
    settings.device_settings.backend = "auto";
    assert_filters(&settings);
    ck_assert_contains(log.message, "using the CPU");
    if (!strstr(log.message, "there is no NVIDIA driver"))
        ck_assert_contains(log.message, cause);
}

static const char *move_cuda_module(void)
{
    ck_assert_int_eq(setenv("FFTFLOW_MODULE_DIR", test_temp_path(""), 1), 0);
    return test_temp_path("fftflow-cuda.so");
}

START_TEST(names_a_missing_module)
{
    move_cuda_module();
    assert_falls_back(0, "fftflow-cuda.so is not in");
}
END_TEST

START_TEST(names_a_module_that_does_not_load)
{
    FILE *file = fopen(move_cuda_module(), "w");

    ck_assert(file && fputs("not a library", file) >= 0 && fclose(file) == 0);
    assert_falls_back(0, "fftflow-cuda.so does not load");
}
END_TEST

START_TEST(names_a_module_of_another_release)
{
    const char *stale = getenv("STALE_MODULE");

    ck_assert(stale && symlink(stale, move_cuda_module()) == 0);
    assert_falls_back(0, "fftflow-cuda.so is not from this build");
}
END_TEST

static bool has_threads_of_its_own(void)
{
    FILE *file = fopen("/proc/self/status", "r");
    char line[256];
    long threads = 0;

    while (file && fgets(line, sizeof line, file)) {
        if (strncmp(line, "Threads:", 8) == 0)
            threads = strtol(line + 8, NULL, 10);
    }
    return file && fclose(file) == 0 && threads > 1;
}

/* The parent's pool has no threads here, and waiting for them could hang. */
START_TEST(a_forked_child_starts_a_pool_of_its_own)
{
    fftflow_chain_settings settings = settings_for(16, FFTFLOW_F32);
    fftflow_device *inherited = NULL;
    int status = 0;

    ck_assert_ok(fftflow_device_open(NULL, &inherited));
    if (fftflow_device_get_info(inherited)->threads == 1) {
        fftflow_device_unref(inherited);
        test_skip("one core needs no pool");
    }
    assert_filters(&settings);

    const pid_t child = fork();
    if (child == 0) {
        signal(SIGALRM, SIG_DFL);
        alarm(CHILD_SECONDS);
        ck_assert_ok(fftflow_device_open(NULL, &settings.device));
        assert_filters(&settings);

        const bool has_pool = has_threads_of_its_own();
        fftflow_device_unref(inherited);
        assert_filters(&settings);
        fftflow_device_unref(settings.device);
        _exit(!has_pool);
    }
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(status, 0);
    assert_filters(&settings);
    fftflow_device_unref(inherited);
}
END_TEST

START_TEST(names_a_wrong_gpu_number)
{
    assert_falls_back(999, "there is no GPU 999");
}
END_TEST

START_TEST(does_without_gpus_that_are_hidden)
{
    ck_assert_int_eq(setenv("CUDA_VISIBLE_DEVICES", "", 1), 0);
    assert_falls_back(0, "no CUDA-capable device");
}
END_TEST

/* Each of these chains has a ring of `mebibytes`, and pins nothing. */
static fftflow_status make_large_chain(fftflow_device *device, uint64_t mebibytes,
                                       fftflow_chain **chain)
{
    const values tap = noise(1, 1, 1);
    fftflow_chain_settings settings = settings_for(mebibytes, FFTFLOW_F32);
    fftflow_stage *stage = convolve_stage(tap, "max-taps 262144 block-size 32");

    settings.device = device;
    settings.pace = FFTFLOW_PACE_RESIDENT;
    settings.slot_frames = 32;

    const fftflow_status status = fftflow_chain_new(&settings, &stage, 1, chain);
    fftflow_stage_free(stage);
    free(tap.data);
    return status;
}

/* A large job is refused beforehand, and a small one when its allocation fails. */
START_TEST(survives_a_full_gpu)
{
    static const uint64_t sizes[] = {4096, 256, 64};
    static const char *const causes[] = {"MiB free", "memory", "memory"};
    fftflow_chain_settings settings = settings_for(2, FFTFLOW_F32);
    fftflow_chain *chains[512];
    int count = 0;

    if (!getenv("FFTFLOW_TEST_FILL_GPU"))
        test_skip("it starves the GPU's other users: set FFTFLOW_TEST_FILL_GPU");
    ck_assert_ok(fftflow_device_open(NULL, &settings.device));
    for (int i = 0; i < COUNT(sizes); i++) {
        fftflow_status status = FFTFLOW_OK;

        while ((status = make_large_chain(settings.device, sizes[i], &chains[count])) == FFTFLOW_OK)
            ck_assert_int_lt(++count, COUNT(chains));
        ck_assert_fails(status, FFTFLOW_ERROR_MEMORY, causes[i]);
    }
    while (count > 0)
        fftflow_chain_free(chains[--count]);
    assert_filters(&settings);
    fftflow_device_unref(settings.device);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("devices");

    if (strcmp(test_backend(), "cuda") == 0) {
        add_test(suite, names_a_wrong_gpu_number, 1);
        add_test(suite, does_without_gpus_that_are_hidden, 1);
        add_test(suite, survives_a_full_gpu, 1);
        return suite;
    }
    add_test(suite, names_a_missing_module, 1);
    add_test(suite, names_a_module_that_does_not_load, 1);
    add_test(suite, names_a_module_of_another_release, 1);
    add_test(suite, a_forked_child_starts_a_pool_of_its_own, 1);
    return suite;
}
