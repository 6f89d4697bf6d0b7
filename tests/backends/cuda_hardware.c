/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CUDA back end's choices for cards that the tests may never run on. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "backends/cuda/hardware.h"
#include "support/support.h"

START_TEST(the_default_block_fits_in_shared_memory)
{
    ck_assert_int_eq(ffl_cuda_best_block(64 * 1024), 4096);  /* Turing */
    ck_assert_int_eq(ffl_cuda_best_block(99 * 1024), 8192);  /* Ada */
    ck_assert_int_eq(ffl_cuda_best_block(227 * 1024), 8192); /* Hopper */
}

START_TEST(unified_memory_counts_the_page_cache_as_free)
{
    ck_assert_int_eq(mkdir(test_temp_path("proc"), 0700), 0);

    FILE *file = fopen(test_temp_path("proc/meminfo"), "w");
    ck_assert_ptr_nonnull(file);
    ck_assert_int_ge(fputs("MemFree: 10 kB\nMemAvailable: 9000 kB\n", file), 0);
    ck_assert_int_eq(fclose(file), 0);
    ck_assert_int_eq(ffl_cuda_free_memory(true, 10240, test_temp_path("")), 9216000);
    ck_assert_int_eq(ffl_cuda_free_memory(false, 10240, test_temp_path("")), 10240);
}

/* The toolkit's own header says which errors end a process's use of CUDA. */
START_TEST(knows_each_error_that_the_toolkit_calls_fatal)
{
    FILE *header = fopen(DRIVER_TYPES, "r");
    char line[1024];
    bool is_fatal = false;
    int found = 0;

    if (!header)
        test_skip("driver_types.h is not beside nvcc");
    while (fgets(line, sizeof line, header)) {
        const char *value = strchr(line, '=');

        is_fatal = strstr(line, "relaunched") || (is_fatal && !strstr(line, "/**"));
        if (is_fatal && value && strstr(line, "cudaError")) {
            ck_assert_msg(ffl_cuda_is_fatal((cudaError_t)strtol(value + 1, NULL, 10)), "%s", line);
            found++;
        }
    }
    fclose(header);
    ck_assert_int_ge(found, 8);
    ck_assert(!ffl_cuda_is_fatal(cudaErrorMemoryAllocation));
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("cuda-hardware");

    add_test(suite, the_default_block_fits_in_shared_memory, 1);
    add_test(suite, unified_memory_counts_the_page_cache_as_free, 1);
    add_test(suite, knows_each_error_that_the_toolkit_calls_fatal, 1);
    return suite;
}
