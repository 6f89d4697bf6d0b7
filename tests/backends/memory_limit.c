/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The memory that a process may take, from a folder laid out as the system's files are. */
#include <limits.h>
#include <stdio.h>
#include <sys/stat.h>

#include "backends/memory_limit.h"
#include "support/support.h"

static void put(const char *root, const char *name, const char *text)
{
    char path[PATH_MAX];

    snprintf(path, sizeof path, "%s/%s", root, name);
    for (char *slash = path; (slash = strchr(slash + 1, '/')); *slash = '/') {
        *slash = '\0';
        mkdir(path, 0700);
    }

    FILE *file = fopen(path, "w");
    ck_assert_ptr_nonnull(file);
    ck_assert_int_ge(fputs(text, file), 0);
    ck_assert_int_eq(fclose(file), 0);
}

static const struct {
    const char *groups;
    int64_t available;
} systems[] = {
    {"0::/\n", 9216000},
    {"0::/job/step\n", 5000000},
    {"0::/job/tight\n", 1000000},
    {"0::/job/gone\n", 5000000},
    {"5:cpu:/job/tight\n4:memory:/old/task\n0::/\n", 3000000},
    {"", 9216000},
};

START_TEST(keeps_to_the_least_limit_of_its_control_groups)
{
    const char *root = test_temp_path("root");

    put(root, "proc/meminfo", "MemFree: 10 kB\nMemAvailable:    9000 kB\n");
    put(root, "proc/self/cgroup", systems[_i].groups);
    put(root, "sys/fs/cgroup/job/memory.max", "5000000\n");
    put(root, "sys/fs/cgroup/job/step/memory.max", "max\n");
    put(root, "sys/fs/cgroup/job/tight/memory.max", "1000000\n");
    put(root, "sys/fs/cgroup/memory/old/memory.limit_in_bytes", "3000000\n");
    put(root, "sys/fs/cgroup/memory/old/task/memory.limit_in_bytes", "9223372036854771712\n");
    ck_assert_int_eq(ffl_memory_available(root), systems[_i].available);
}

Suite *test_suite(void)
{
    Suite *suite = suite_create("memory-limit");

    add_test(suite, keeps_to_the_least_limit_of_its_control_groups, COUNT(systems));
    return suite;
}
