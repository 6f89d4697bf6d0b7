/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "jobs/task_list.h"

#include <ctype.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "file_types.h"
#include "jobs/file_list.h"
#include "jobs/folder.h"

struct builder {
    const struct args *args;
    const char *extension;
    struct task_list *list;
    size_t capacity;
};

struct shard {
    unsigned long index;
    unsigned long count;
};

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

/* Names alone decide, so that every shard sees the same clashes without opening a file. */
static const char *output_extension(const struct builder *builder, const char *own)
{
    if (builder->extension)
        return builder->extension;
    if (file_is_compressed(own))
        return ".wav";
    if (path_has_extension(own, ".dat .lvm") && !args_has(builder->args, "raw") &&
        !args_has(builder->args, "out-raw"))
        return ".csv";
    /* Either name of a SigMF pair writes both files. */
    return path_has_extension(own, ".sigmf-meta") ? ".sigmf-data" : own;
}

static bool grow(struct builder *builder)
{
    const size_t capacity = 2 * builder->capacity + 64;
    struct task *tasks = reallocarray(builder->list->tasks, capacity, sizeof *tasks);

    if (tasks) {
        builder->list->tasks = tasks;
        builder->capacity = capacity;
    }
    return tasks;
}

static bool add_task(void *user, const char *input, const char *name, struct failure *failure)
{
    struct builder *builder = user;
    struct task_list *list = builder->list;
    const char *folder = args_text(builder->args, "out-dir");
    const char *dot = strrchr(basename(name), '.');
    const int stem = (int)(dot && dot != basename(name) ? (size_t)(dot - name) : strlen(name));
    char *both = NULL;

    if (path_is_standard(input))
        return failure_set(failure, FFTFLOW_ERROR_INVALID,
                           "--out-dir cannot take standard input, which has no name");
    if ((list->count == builder->capacity && !grow(builder)) ||
        asprintf(&both, "%s%c%s%s%.*s%s", input, '\0', folder,
                 folder[strlen(folder) - 1] == '/' ? "" : "/", stem, name,
                 output_extension(builder, name + stem)) < 0)
        return failure_out_of_memory(failure);
    list->tasks[list->count++] = (struct task){both, both + strlen(input) + 1};
    return true;
}

static bool add_tasks(struct builder *builder, struct failure *failure)
{
    const struct args *args = builder->args;
    const struct input_visitor visitor = {add_task, builder};
    const char *listed = args_text(args, "files-from");

    for (size_t i = 0; i < args->path_count; i++) {
        const char *path = args->paths[i];
        struct stat status;
        const bool is_folder = stat(path, &status) == 0 && S_ISDIR(status.st_mode);

        if (is_folder ? !folder_visit(args, path, &visitor, failure)
                      : !add_task(builder, path, basename(path), failure))
            return false;
    }
    return !listed || file_list_visit(listed, &visitor, failure);
}

static int compare_outputs(const void *a, const void *b)
{
    return strcmp(((const struct task *)a)->output, ((const struct task *)b)->output);
}

static bool check_outputs_differ(const struct task_list *list, struct failure *failure)
{
    struct task *sorted = calloc(list->count + 1, sizeof *sorted);

    if (!sorted)
        return failure_out_of_memory(failure);
    for (size_t i = 0; i < list->count; i++)
        sorted[i] = list->tasks[i];
    qsort(sorted, list->count, sizeof *sorted, compare_outputs);
    for (size_t i = 1; i < list->count; i++)
        if (compare_outputs(&sorted[i - 1], &sorted[i]) == 0)
            failure_set(failure, FFTFLOW_ERROR_INVALID, "%s and %s would both be written to %s",
                        sorted[i - 1].input, sorted[i].input, sorted[i].output);
    free(sorted);
    return failure->status == FFTFLOW_OK;
}

static bool is_regular(const char *path)
{
    struct stat status;

    return stat(path, &status) == 0 && S_ISREG(status.st_mode);
}

bool task_has_output(const struct args *args, const char *output)
{
    return args_has(args, "skip-existing") && !path_is_standard(output) && is_regular(output);
}

bool task_is_skipped(const struct args *args, const char *output)
{
    char description[PATH_MAX + sizeof ".json"];

    if (!task_has_output(args, output))
        return false;
    if (args_has(args, "out-raw"))
        return true;
    /* A kill between the renames of the two files leaves the samples alone. */
    if (path_has_extension(output, ".npy"))
        snprintf(description, sizeof description, "%s.json", output);
    else if (path_has_extension(output, ".sigmf-data"))
        snprintf(description, sizeof description, "%.*smeta",
                 (int)(strlen(output) - strlen("data")), output);
    else
        return true;
    return is_regular(description);
}

static void keep_shard(struct task_list *list, const struct args *args, struct shard shard)
{
    size_t kept = 0;

    for (size_t i = 0; i < list->count; i++) {
        struct task each = list->tasks[i];
        struct stat status;

        if ((i + 1) % shard.count != shard.index % shard.count) {
            free(each.input);
            continue;
        }
        each.is_skipped = task_is_skipped(args, each.output);
        each.size = stat(each.input, &status) == 0 ? (uint64_t)status.st_size : 0;
        list->tasks[kept++] = each;
    }
    list->count = kept;
}

/* Makes the first `length` bytes of `path` a folder, with its parents. */
static bool make_folder(const char *path, size_t length, struct failure *failure)
{
    char *folder = strndup(path, length);
    struct stat status;

    if (!folder)
        return failure_out_of_memory(failure);
    /* A parent that cannot be made shows in the folder's own error. */
    for (char *slash = strchr(folder + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
        *slash = '\0';
        (void)mkdir(folder, 0777);
        *slash = '/';
    }
    const int error = mkdir(folder, 0777) == 0 ? 0 : errno;
    const bool ok = (stat(folder, &status) == 0 && S_ISDIR(status.st_mode)) ||
                    failure_set(failure, FFTFLOW_ERROR_IO, "%s: cannot make this folder: %s",
                                folder, strerror(error));

    free(folder);
    return ok;
}

static bool make_folders(const struct task_list *list, const char *top, struct failure *failure)
{
    const char *made = top;
    size_t made_length = strlen(top);
    bool ok = make_folder(made, made_length, failure);

    for (size_t i = 0; ok && i < list->count; i++) {
        const char *output = list->tasks[i].output;
        const size_t length = (size_t)(basename(output) - output);

        if (length != made_length || memcmp(output, made, length) != 0)
            ok = make_folder(output, length, failure);
        made = output;
        made_length = length;
    }
    return ok;
}

bool task_list_init(struct task_list *list, const struct args *args, const char *extension,
                    struct failure *failure)
{
    const char *type = args_output_extension(args);
    struct builder builder = {args, type ? type : extension, list};
    struct shard shard;

    *list = (struct task_list){0};
    if (!parse_shard(args_text(args, "shard"), &shard, failure) || !add_tasks(&builder, failure) ||
        !check_outputs_differ(list, failure))
        return false;
    keep_shard(list, args, shard);
    return make_folders(list, args_text(args, "out-dir"), failure);
}

void task_list_clear(struct task_list *list)
{
    for (size_t i = 0; i < list->count; i++)
        free(list->tasks[i].input);
    free(list->tasks);
}
