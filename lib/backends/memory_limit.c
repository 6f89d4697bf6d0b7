/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "backends/memory_limit.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/util.h"

/* Copies what follows `key` on the first line of root/folder/name that has it. */
static bool find_value(const char *root, const char *folder, const char *name, const char *key,
                       char value[PATH_MAX])
{
    const bool fits = snprintf(value, PATH_MAX, "%s%s/%s", root, folder, name) < PATH_MAX;
    FILE *file = fits ? fopen(value, "re") : NULL;
    const char *found = NULL;

    if (!file)
        return false;
    while (!found && fgets(value, PATH_MAX, file))
        found = strstr(value, key);
    fclose(file);
    if (!found)
        return false;
    found += strlen(key);
    memmove(value, found, strlen(found) + 1);
    value[strcspn(value, "\n")] = '\0';
    return true;
}

/* The least limit of the process's control group and of those above it. "max" is none. */
static int64_t group_limit(const char *root, const char *key, const char *mount, const char *name)
{
    char value[PATH_MAX];
    char folder[PATH_MAX];
    int64_t least = INT64_MAX;

    if (!find_value(root, "/proc/self", "cgroup", key, value) ||
        snprintf(folder, sizeof folder, "%s%s/", mount, value) >= PATH_MAX)
        return least;
    for (char *end; (end = strrchr(folder + strlen(mount), '/'));) {
        *end = '\0';

        const int64_t limit =
            find_value(root, folder, name, "", value) ? strtoll(value, NULL, 10) : 0;
        least = limit > 0 ? ffl_min(least, limit) : least;
    }
    return least;
}

int64_t ffl_memory_limit(const char *root)
{
    const int64_t in_version_1 =
        group_limit(root, ":memory:", "/sys/fs/cgroup/memory", "memory.limit_in_bytes");
    const int64_t in_version_2 = group_limit(root, "0::", "/sys/fs/cgroup", "memory.max");

    return ffl_min((int64_t)sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE),
                   ffl_min(in_version_1, in_version_2));
}

int64_t ffl_memory_available(const char *root)
{
    const int64_t limit = ffl_memory_limit(root);
    char value[PATH_MAX];

    /* Only this file counts the cache that the kernel would give up. */
    if (!find_value(root, "/proc", "meminfo", "MemAvailable:", value))
        return limit;
    return ffl_min(limit, strtoll(value, NULL, 10) * FFL_KIB);
}
