/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "harness.h"

#include <ftw.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#define MAX_FRAME_SIZE (1 << 20)
#define MAX_READS 50
#define ROOM 7
#define PIPE_CAPACITY 65536

static char folder[PATH_MAX / 2];

void require(bool condition)
{
    if (!condition) {
        fprintf(stderr, "a promise is broken; the last error is: %s\n", fftflow_last_error());
        abort();
    }
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

static void remove_folder(void)
{
    nftw(folder, remove_entry, 4, FTW_DEPTH | FTW_PHYS);
}

static const char *path_of(const char *name, char path[PATH_MAX])
{
    if (!*folder) {
        const char *temp = getenv("TMPDIR");
        snprintf(folder, sizeof folder, "%s/fftflow-fuzz-XXXXXX", temp ? temp : "/tmp");
        require(mkdtemp(folder) && atexit(remove_folder) == 0);
    }
    snprintf(path, PATH_MAX, "%s/%s", folder, name);
    return path;
}

const char *put_file(const char *name, const void *data, size_t size)
{
    static char path[PATH_MAX];
    FILE *file = fopen(path_of(name, path), "wb");

    require(file && fwrite(data, 1, size, file) == size && fclose(file) == 0);
    return path;
}

/* Returns the frames that it read. */
static uint64_t copy(fftflow_reader *reader, fftflow_writer *writer)
{
    const fftflow_file_info *info = fftflow_reader_get_info(reader);
    const size_t frame_size = fftflow_stream_frame_size(&info->stream);
    void *frames = frame_size <= MAX_FRAME_SIZE ? malloc(ROOM * frame_size) : NULL;
    uint64_t total = 0;
    uint64_t got = 0;

    for (int i = 0; frames && i < MAX_READS; i++) {
        if (fftflow_reader_read(reader, frames, ROOM, &got) != FFTFLOW_OK)
            break;
        total += got;
        require(got >= 1 && got <= ROOM && total <= info->frames);
        require(!writer || fftflow_writer_write(writer, frames, got) == FFTFLOW_OK);
    }
    free(frames);
    return total;
}

static void rewrite(fftflow_reader *reader, const char *name)
{
    const fftflow_file_info *info = fftflow_reader_get_info(reader);
    const fftflow_write_settings settings = {
        .stream = info->stream,
        .format_is_required = true,
        .channel_mask = info->channel_mask,
        .metadata_from = reader,
    };
    fftflow_writer *writer = NULL;
    fftflow_reader *again = NULL;
    char path[PATH_MAX];

    fftflow_writer_open(path_of(name, path), &settings, &writer);

    const uint64_t frames = copy(reader, writer);
    require(!writer || fftflow_writer_commit(writer, info->signal_frames) == FFTFLOW_OK);
    if (writer && fftflow_reader_open(path, NULL, &again) == FFTFLOW_OK)
        require(fftflow_reader_get_info(again)->frames >= frames);
    fftflow_reader_close(again);
    fftflow_writer_close(writer);
}

void exercise_file(const char *path, fftflow_read_settings settings, const char *output)
{
    fftflow_array *array = NULL;
    fftflow_reader *reader = NULL;

    require(fftflow_array_load(path, &settings, &array) != FFTFLOW_ERROR_MEMORY);
    fftflow_array_unref(array);
    require(fftflow_filter_load(path, &settings, &array) != FFTFLOW_ERROR_MEMORY);
    fftflow_array_unref(array);
    if (fftflow_reader_open(path, &settings, &reader) != FFTFLOW_OK)
        return;
    rewrite(reader, output);
    if (fftflow_reader_seek(reader, fftflow_reader_get_info(reader)->frames / 2) == FFTFLOW_OK)
        copy(reader, NULL);
    fftflow_reader_close(reader);
}

void exercise_pipe(const void *data, size_t size, fftflow_read_settings settings)
{
    fftflow_reader *reader = NULL;
    fftflow_array *array = NULL;
    char path[32];
    int ends[2];

    for (int pass = 0; pass < 2 && size <= PIPE_CAPACITY; pass++) {
        require(pipe(ends) == 0 && write(ends[1], data, size) == (ssize_t)size);
        close(ends[1]);
        snprintf(path, sizeof path, "/dev/fd/%d", ends[0]);
        if (pass == 0)
            require(fftflow_array_load(path, &settings, &array) != FFTFLOW_ERROR_MEMORY);
        else if (fftflow_reader_open(path, &settings, &reader) == FFTFLOW_OK)
            copy(reader, NULL);
        close(ends[0]);
    }
    fftflow_array_unref(array);
    fftflow_reader_close(reader);
}
