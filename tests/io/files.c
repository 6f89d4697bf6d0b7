/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "files.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

char warnings[8192];

static void hear(void *user, fftflow_level level, const char *message)
{
    const size_t used = strlen(warnings);

    (void)user;
    if (level == FFTFLOW_WARNING)
        snprintf(warnings + used, sizeof warnings - used, "%s\n", message);
}

const fftflow_listener listener = {hear, NULL};

/* Keeps `pointer` reachable, so that it is no leak. */
static void *keep(void *pointer)
{
    static void **kept;
    static size_t count;

    ck_assert_ptr_nonnull(pointer);
    void **grown = realloc(kept, (count + 1) * sizeof *kept);
    ck_assert_ptr_nonnull(grown);
    kept = grown;
    return kept[count++] = pointer;
}

void *lasting(size_t size)
{
    return keep(calloc(1, size + 1));
}

const char *make_file(const char *name, const void *bytes, size_t size)
{
    const char *path = test_temp_path(name);
    FILE *file = fopen(path, "wb");

    ck_assert_ptr_nonnull(file);
    ck_assert_uint_eq(fwrite(bytes, 1, size, file), size);
    ck_assert_int_eq(fclose(file), 0);
    return path;
}

const char *make_text(const char *name, const char *text)
{
    return make_file(name, text, strlen(text));
}

const char *write_frames(const char *name, const fftflow_write_settings *settings, const void *data,
                         uint64_t frames)
{
    const char *path = test_temp_path(name);
    fftflow_write_settings heard = *settings;
    fftflow_writer *writer = NULL;

    heard.listener = listener;
    ck_assert_ok(fftflow_writer_open(path, &heard, &writer));

    const size_t first = frames / 3 * fftflow_stream_frame_size(fftflow_writer_get_stream(writer));
    ck_assert_ok(fftflow_writer_write(writer, data, frames / 3));
    ck_assert_ok(fftflow_writer_write(writer, (const char *)data + first, frames - frames / 3));
    ck_assert_ok(fftflow_writer_commit(writer, FFTFLOW_UNKNOWN));
    fftflow_writer_close(writer);
    return path;
}

const char *file_bytes(const char *path, size_t *size)
{
    struct stat status;
    FILE *file = fopen(path, "rb");

    ck_assert_msg(file, "%s is missing", path);
    ck_assert_int_eq(fstat(fileno(file), &status), 0);

    char *bytes = lasting((size_t)status.st_size);
    ck_assert_uint_eq(fread(bytes, 1, (size_t)status.st_size, file), status.st_size);
    fclose(file);
    if (size)
        *size = (size_t)status.st_size;
    return bytes;
}

const char *through_pipe(const char *path, size_t piece)
{
    size_t size = 0;
    const char *bytes = file_bytes(path, &size);
    char *name = lasting(32);
    int ends[2];

    ck_assert_int_eq(pipe(ends), 0);
    if (fork() == 0) {
        close(ends[0]);
        for (size_t done = 0; done < size; done += piece) {
            if (write(ends[1], bytes + done, piece < size - done ? piece : size - done) < 0)
                break;
        }
        _exit(0);
    }
    close(ends[1]);
    snprintf(name, 32, "/dev/fd/%d", ends[0]);
    return name;
}

int count_files(void)
{
    DIR *folder = opendir(test_temp_path(""));
    int count = 0;

    ck_assert_ptr_nonnull(folder);
    while (readdir(folder))
        count++;
    closedir(folder);
    return count - 2;
}

void run_program(const char *format, ...)
{
    char command[4096];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(command, sizeof command, format, arguments);
    va_end(arguments);

    const int status = system(command); /* NOLINT(cert-env33-c) */
    if (WEXITSTATUS(status) == 127)
        test_skip("a program that it compares with is absent");
    ck_assert_msg(status == 0, "failed: %s", command);
}

void *noise(fftflow_format format, size_t count)
{
    uint8_t *bytes = lasting(count * sizeof(double));
    uint64_t state = 1;

    for (size_t i = 0; i < count; i++) {
        state = state * 6364136223846793005U + 1442695040888963407U;

        const double value = (double)(int64_t)state * 0x1p-63;
        const float single = (float)value;
        const uint32_t bits = (uint32_t)(state >> 32);
        if (format == FFTFLOW_F64)
            memcpy(bytes + 8 * i, &value, 8);
        else
            memcpy(bytes + 4 * i, format == FFTFLOW_F32 ? (const void *)&single : &bits, 4);
    }
    return bytes;
}

static fftflow_status read_through(const char *path, const fftflow_read_settings *settings,
                                   contents *file)
{
    fftflow_read_settings heard = settings ? *settings : (fftflow_read_settings){0};
    fftflow_reader *reader = NULL;
    char *data = NULL;

    heard.listener = listener;
    fftflow_status status = fftflow_reader_open(path, &heard, &reader);
    if (status != FFTFLOW_OK)
        return status;
    file->info = *fftflow_reader_get_info(reader);

    const size_t frame_size = fftflow_stream_frame_size(&file->info.stream);
    while (status == FFTFLOW_OK) {
        const uint64_t room = 2 * file->frames + 1;
        char *grown = realloc(data, (file->frames + room) * frame_size);
        uint64_t got = 0;

        if (!grown)
            abort();
        data = grown;
        status = fftflow_reader_read(reader, data + file->frames * frame_size, room, &got);
        file->frames += got;
    }
    file->data = keep(data);
    fftflow_reader_close(reader);
    return status == FFTFLOW_END ? FFTFLOW_OK : status;
}

contents read_file(const char *path, const fftflow_read_settings *settings)
{
    contents file = {0};

    ck_assert_ok(read_through(path, settings, &file));
    return file;
}

fftflow_status try_reading(const char *path, const fftflow_read_settings *settings)
{
    return read_through(path, settings, &(contents){0});
}

double sample(const contents *file, size_t index)
{
    const uint8_t *bytes = file->data;

    switch (file->info.stream.format) {
    case FFTFLOW_U8:
        return (bytes[index] - 128) / 128.0;
    case FFTFLOW_S8:
        return (int8_t)bytes[index] / 128.0;
    case FFTFLOW_S16:
        return ((const int16_t *)file->data)[index] / 32768.0;
    case FFTFLOW_S24:
        bytes += 3 * index;
        return ((int8_t)bytes[2] * 65536 + bytes[1] * 256 + bytes[0]) / 8388608.0;
    case FFTFLOW_S32:
        return ((const int32_t *)file->data)[index] / 2147483648.0;
    case FFTFLOW_F32:
        return ((const float *)file->data)[index];
    default:
        return ((const double *)file->data)[index];
    }
}

const fftflow_array_info *load_array(const char *path)
{
    fftflow_array *array = NULL;

    ck_assert_ok(fftflow_array_load(path, &(fftflow_read_settings){.listener = listener}, &array));
    return fftflow_array_get_info(keep(array));
}

double element(const fftflow_array_info *array, size_t index)
{
    return sample(&(contents){.info.stream.format = array->format, .data = array->data}, index);
}
