/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An entry is its data, and then a checksum: the driver would trust whatever code it is given. */
#include "backends/cuda/joined/cache.h"

#include <fcntl.h>
#include <inttypes.h>
#include <limits.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* FNV-1a. */
static uint64_t hash_bytes(uint64_t hash, const char *data, size_t size)
{
    for (size_t i = 0; i < size; i++)
        hash = (hash ^ (unsigned char)data[i]) * 0x100000001b3U;
    return hash;
}

uint64_t ffl_cache_hash(uint64_t key, const char *text)
{
    return hash_bytes(key, text, strlen(text) + 1);
}

static bool find_entry(uint64_t key, char path[PATH_MAX])
{
    const char *cache = secure_getenv("XDG_CACHE_HOME");
    const bool is_set = cache && cache[0] == '/';
    const char *base = is_set ? cache : secure_getenv("HOME");

    return base && base[0] == '/' &&
           snprintf(path, PATH_MAX, "%s%s/fftflow/%016" PRIx64 ".kernel", base,
                    is_set ? "" : "/.cache", key) < PATH_MAX;
}

static char *read_entry(int file, uint64_t key)
{
    struct stat status;
    uint64_t checksum = 0;

    if (fstat(file, &status) != 0 || status.st_size <= (off_t)sizeof checksum)
        return NULL;

    const size_t size = (size_t)status.st_size - sizeof checksum;
    char *data = malloc(size);
    if (data && read(file, data, size) == (ssize_t)size &&
        read(file, &checksum, sizeof checksum) == sizeof checksum &&
        checksum == hash_bytes(key, data, size))
        return data;
    free(data);
    return NULL;
}

char *ffl_cache_read(uint64_t key)
{
    char path[PATH_MAX];
    const int file = find_entry(key, path) ? open(path, O_RDONLY | O_CLOEXEC) : -1;

    if (file < 0)
        return NULL;

    char *data = read_entry(file, key);
    close(file);
    return data;
}

static void make_folders(char *path)
{
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(path, 0700);
        *slash = '/';
    }
}

void ffl_cache_write(uint64_t key, const char *data, size_t size)
{
    const uint64_t checksum = hash_bytes(key, data, size);
    char path[PATH_MAX];
    char draft[PATH_MAX + sizeof ".XXXXXX"];

    if (!find_entry(key, path))
        return;
    make_folders(path);
    snprintf(draft, sizeof draft, "%s.XXXXXX", path);

    const int file = mkostemp(draft, O_CLOEXEC);
    if (file < 0)
        return;

    const bool is_whole = write(file, data, size) == (ssize_t)size &&
                          write(file, &checksum, sizeof checksum) == sizeof checksum;
    if (close(file) != 0 || !is_whole || rename(draft, path) != 0)
        unlink(draft);
}
