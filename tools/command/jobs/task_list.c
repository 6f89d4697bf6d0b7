/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/task_list.h"

#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

/* Names alone decide, so that every shard sees the same clashes without opening a file. */
static const char *const compressed_extensions[] = {".flac", ".mp1", ".mp2",  ".mp3",
                                                    ".oga",  ".ogg", ".opus", NULL};

struct shard {
    unsigned long index;
    unsigned long count;
};

static bool out_of_memory(struct failure *failure)
{
    return failure_set(failure, FFTFLOW_ERROR_MEMORY, "out of memory");
}

static bool parse_shard(const char *text, struct shard *shard, struct failure *failure)
{
    char *end = NULL;

    *shard = (struct shard){1, 1};
    if (!text)
        return true;
    errno = 0;
    shard->index = strtoul(text, &end, 10);
    if (isdigit((unsigned char)text[0]) && end[0] == '/' && isdigit((unsigned char)end[1])) {
        shard->count = strtoul(end + 1, &end, 10);
        if (*end == '\0' && errno == 0 && shard->count > 0 && shard->index <= shard->count)
            return true;
    }
    return failure_set(failure, FFTFLOW_ERROR_INVALID,
                       "--shard must be I/N, with I no more than N, such as 2/8, not '%s'", text);
}

static const char *output_extension(const struct args *args, const char *extension)
{
    if (args->verb->extension)
        return args->verb->extension;
    if (path_has_extension(extension, compressed_extensions))
        return ".wav";
    /* Either name of a SigMF pair writes both files. */
    return strcasecmp(extension, ".sigmf-meta") == 0 ? ".sigmf-data" : extension;
}

static char *name_output(const struct args *args, const char *input)
{
    const char *folder = args_text(args, "out-dir");
    const char *name = basename(input);
    const char *dot = strrchr(name, '.');
    const int stem = (int)(dot && dot != name ? (size_t)(dot - name) : strlen(name));
    char *path = NULL;

    if (asprintf(&path, "%s%s%.*s%s", folder, folder[strlen(folder) - 1] == '/' ? "" : "/", stem,
                 name, output_extension(args, name + stem)) < 0)
        return NULL;
    return path;
}

static int compare_outputs(const void *a, const void *b)
{
    return strcmp(((const struct task *)a)->output, ((const struct task *)b)->output);
}

static bool check_outputs_differ(const struct task_list *list, struct failure *failure)
{
    struct task *sorted = calloc(list->count, sizeof *sorted);

    if (!sorted)
        return out_of_memory(failure);
    memcpy(sorted, list->tasks, list->count * sizeof *sorted);
    qsort(sorted, list->count, sizeof *sorted, compare_outputs);
    for (size_t i = 1; i < list->count; i++)
        if (compare_outputs(&sorted[i - 1], &sorted[i]) == 0)
            failure_set(failure, FFTFLOW_ERROR_INVALID, "%s and %s would both be written to %s",
                        sorted[i - 1].input, sorted[i].input, sorted[i].output);
    free(sorted);
    return failure->status == FFTFLOW_OK;
}

bool task_is_skipped(const struct args *args, const char *output)
{
    struct stat status;

    return args_has(args, "skip-existing") && !path_is_standard(output) &&
           stat(output, &status) == 0 && S_ISREG(status.st_mode);
}

static void keep_shard(struct task_list *list, const struct args *args, struct shard shard)
{
    size_t kept = 0;

    for (size_t i = 0; i < list->count; i++) {
        struct task each = list->tasks[i];
        struct stat status;

        if ((i + 1) % shard.count != shard.index % shard.count) {
            free(each.output);
            continue;
        }
        each.is_skipped = task_is_skipped(args, each.output);
        each.size = stat(each.input, &status) == 0 ? (uint64_t)status.st_size : 0;
        list->tasks[kept++] = each;
    }
    list->count = kept;
}

static bool make_folder(const char *folder, struct failure *failure)
{
    char *path = strdup(folder);
    struct stat status;

    if (!path)
        return out_of_memory(failure);
    /* A parent that cannot be made shows in the folder's own error. */
    for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(path, 0777);
        *slash = '/';
    }
    free(path);
    const int error = mkdir(folder, 0777) == 0 ? 0 : errno;
    if (stat(folder, &status) == 0 && S_ISDIR(status.st_mode))
        return true;
    return failure_set(failure, FFTFLOW_ERROR_IO, "%s: cannot make this folder: %s", folder,
                       strerror(error));
}

bool task_list_init(struct task_list *list, const struct args *args, struct failure *failure)
{
    struct shard shard;

    *list = (struct task_list){.tasks = calloc(args->path_count, sizeof *list->tasks)};
    if (!list->tasks)
        return out_of_memory(failure);
    if (!parse_shard(args_text(args, "shard"), &shard, failure))
        return false;
    for (size_t i = 0; i < args->path_count; i++) {
        if (path_is_standard(args->paths[i]))
            return failure_set(failure, FFTFLOW_ERROR_INVALID,
                               "--out-dir cannot take standard input, which has no name");
        struct task *made = &list->tasks[list->count++];
        made->input = args->paths[i];
        made->output = name_output(args, made->input);
        if (!made->output)
            return out_of_memory(failure);
    }
    if (!check_outputs_differ(list, failure))
        return false;
    keep_shard(list, args, shard);
    return make_folder(args_text(args, "out-dir"), failure);
}

void task_list_clear(struct task_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->tasks[i].output);
    free(list->tasks);
}
