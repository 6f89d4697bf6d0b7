/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Output never harms what was there, and goes where users expect. */
#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/mount.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "files.h"
#include "io/bytes/mapped_write.h"
#include "io/bytes/output.h"

#define FRAMES (1 << 20)
#define NOBODY 65534

static const char *const names[] = {"a.wav", "a.npy", "a.csv",       "a.aiff",
                                    "a.ogg", "a.f32", "a.sigmf-data"};
static const fftflow_write_settings mono = {{.format = FFTFLOW_F32, .channels = 1, .rate = 8000}};

static fftflow_status try_writing(const char *path, const fftflow_write_settings *settings,
                                  const void *data, uint64_t frames)
{
    fftflow_writer *writer = NULL;
    fftflow_status status = fftflow_writer_open(path, settings, &writer);

    if (status == FFTFLOW_OK)
        status = fftflow_writer_write(writer, data, frames);
    if (status == FFTFLOW_OK)
        status = fftflow_writer_commit(writer, 0);
    fftflow_writer_close(writer);
    return status;
}

START_TEST(a_full_disk_leaves_the_old_file)
{
    const char *path = make_text(names[_i], "old");
    const void *data = noise(FFTFLOW_F32, FRAMES);

    ck_assert_int_eq(setrlimit(RLIMIT_FSIZE, &(struct rlimit){30000, RLIM_INFINITY}), 0);

    const fftflow_status status = try_writing(path, &mono, data, FRAMES);
    const int cause = errno;
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){RLIM_INFINITY, RLIM_INFINITY});
    ck_assert_fails(status, FFTFLOW_ERROR_IO, names[_i]);
    ck_assert_int_eq(cause, EFBIG);
    ck_assert_str_eq(file_bytes(path, NULL), "old");
    ck_assert_int_eq(count_files(), 1);
}
END_TEST

START_TEST(a_failed_write_cannot_be_committed)
{
    fftflow_writer *writer = NULL;

    ck_assert_ok(fftflow_writer_open(
        "/dev/full", &(fftflow_write_settings){mono.stream, .raw = "f32"}, &writer));
    ck_assert_fails(fftflow_writer_write(writer, "abcd", 1), FFTFLOW_ERROR_IO, "No space");
    ck_assert_fails(fftflow_writer_commit(writer, 0), FFTFLOW_ERROR_INVALID, "failed");
    fftflow_writer_close(writer);
}
END_TEST

static void assert_mapped_write(int fd, size_t size, bool fits)
{
    const char *data = noise(FFTFLOW_S32, size / 4);
    char *back = lasting(size);
    ffl_workers *workers = NULL;

    ck_assert_ok(ffl_workers_new(4, &workers));
    ck_assert(ffl_mapped_write(workers, fd, data, 700001, 45, false));

    const bool is_written =
        ffl_mapped_write(workers, fd, data + 700001, size - 700001, 700046, false);
    const int cause = errno;
    ffl_workers_free(workers);
    ck_assert(fits ? is_written : !is_written && cause == ENOSPC);
    if (fits) {
        ck_assert_int_eq(lseek(fd, 0, SEEK_END), size + 45);
        ck_assert_int_eq(pread(fd, back, size, 45), size);
        ck_assert(memcmp(back, data, size) == 0);
    }
    close(fd);
}

START_TEST(threads_write_through_a_mapping)
{
    assert_mapped_write(memfd_create("output", 0), 5000004, true);
}
END_TEST

START_TEST(a_prefill_never_overwrites_the_data)
{
    const size_t piece = 1000004;
    const size_t size = 12 * piece;
    const char *data = noise(FFTFLOW_S32, size / 4);
    char *back = lasting(size);
    ffl_output *output = NULL;

    ck_assert_ok(ffl_output_open(test_temp_path("a.f32"), &output));
    /* It expects too little, or too much; a real one begins only in memory and on many cores. */
    output->prefill = ffl_prefill_begin(output->fd, 0, (int64_t)(_i ? 3 * size : size / 2));
    for (size_t done = 0; done < size; done += piece)
        ck_assert_ok(ffl_output_write(output, data + done, piece));
    ck_assert_ok(ffl_output_commit(output));
    ffl_output_close(output);

    const int fd = open(test_temp_path("a.f32"), O_RDONLY);
    ck_assert_int_eq(lseek(fd, 0, SEEK_END), size);
    ck_assert_int_eq(pread(fd, back, size, 0), size);
    ck_assert(memcmp(back, data, size) == 0);
    close(fd);
}
END_TEST

START_TEST(a_full_disk_is_no_signal_to_a_mapping)
{
    const char *folder = test_temp_path("");

    /* A small file system that only this process sees. */
    if (unshare(CLONE_NEWNS) != 0 || mount(NULL, "/", NULL, MS_REC | MS_PRIVATE, NULL) != 0 ||
        mount("small", folder, "tmpfs", 0, "size=2m") != 0)
        test_skip("a private file system cannot be mounted");
    assert_mapped_write(open(folder, O_TMPFILE | O_RDWR, 0600), 5000004, false);
    ck_assert_fails(
        try_writing(test_temp_path("a.wav"), &mono, lasting(sizeof(float[FRAMES])), FRAMES),
        FFTFLOW_ERROR_IO, "No space");
    ck_assert_int_eq(count_files(), 0);
}
END_TEST

START_TEST(what_may_not_be_written_is_refused)
{
    const char *locked = make_text("locked.wav", "old");
    const bool is_root = geteuid() == 0;

    ck_assert_int_eq(chmod(locked, 0444) | chdir(test_temp_path("")) | mkdir("shut", 0555) |
                         chmod(".", 0777),
                     0);
    if (is_root && seteuid(NOBODY) != 0)
        test_skip("root may write anywhere");
    ck_assert_fails(try_writing("shut/a.wav", &mono, "", 0), FFTFLOW_ERROR_IO,
                    "shut/a.wav: cannot create: Permission");
    ck_assert_fails(try_writing("locked.wav", &mono, "", 0), FFTFLOW_ERROR_IO, "cannot replace");
    ck_assert_fails(try_writing("none/a.wav", &mono, "", 0), FFTFLOW_ERROR_IO, "No such file");
    ck_assert_int_eq(try_writing("shut", &mono, "", 0), FFTFLOW_ERROR_IO);
    ck_assert(!is_root || seteuid(0) == 0);
    ck_assert_str_eq(file_bytes(locked, NULL), "old");
}
END_TEST

START_TEST(a_kill_leaves_nothing_behind)
{
    const char *path = make_text(names[_i], "old");
    const void *data = noise(FFTFLOW_F32, 9999);
    const int probe = open(test_temp_path(""), O_TMPFILE | O_RDWR, 0600);
    fftflow_writer *writer = NULL;
    int status = 0;

    if (fork() == 0) {
        if (fftflow_writer_open(path, &mono, &writer) == FFTFLOW_OK &&
            fftflow_writer_write(writer, data, 9999) == FFTFLOW_OK)
            raise(SIGKILL);
        _exit(1);
    }
    ck_assert(wait(&status) > 0 && WIFSIGNALED(status));
    ck_assert_str_eq(file_bytes(path, NULL), "old");
    ck_assert(probe < 0 || count_files() == 1);
}
END_TEST

/* Jobs differ only in their rate, which every sample repeats. */
START_TEST(a_pair_never_mixes_two_jobs)
{
    const char *path = test_temp_path(_i % 2 ? "a.npy" : "a.sigmf-data");
    const int signal_number = _i / 2 ? SIGKILL : SIGTERM;
    fftflow_write_settings settings = mono;

    signal(SIGTERM, SIG_DFL); /* Check passes it on to the whole group */
    for (int trial = 0; trial < 40; trial++) {
        ck_assert_ok(try_writing(path, &mono, &(float){8000}, 1));

        const pid_t child = fork();
        if (child == 0) {

            for (int job = 1;; job++) {
                settings.stream.rate = job;
                try_writing(path, &settings, &(float){(float)job}, 1);
            }
        }
        usleep(2000 + 37 * (unsigned)trial);
        kill(child, SIGSTOP);
        waitpid(child, NULL, WUNTRACED);
        kill(child, signal_number);
        kill(child, SIGCONT);
        waitpid(child, NULL, 0);
        if (signal_number == SIGKILL && try_reading(path, NULL) != FFTFLOW_OK)
            continue;

        const contents file = read_file(path, NULL);
        ck_assert(file.frames == 1 && sample(&file, 0) == file.info.stream.rate);
    }
}
END_TEST

START_TEST(a_link_and_permissions_stay)
{
    const char *real = make_text("real.wav", "old");
    struct stat status;

    ck_assert_int_eq(chmod(real, 0640) | symlink("real.wav", test_temp_path("link.wav")) |
                         symlink("new.wav", test_temp_path("dangling.wav")),
                     0);
    ck_assert_int_eq(lstat(write_frames("link.wav", &mono, "abcd", 1), &status), 0);
    ck_assert(S_ISLNK(status.st_mode));
    ck_assert(stat(real, &status) == 0 && (status.st_mode & 0777) == 0640);
    ck_assert_uint_eq(read_file(real, NULL).frames, 1);
    umask(027);
    write_frames("dangling.wav", &mono, "abcd", 1);
    ck_assert(lstat(test_temp_path("new.wav"), &status) == 0 && status.st_mode == (S_IFREG | 0640));
    ck_assert_int_eq(count_files(), 4);
}
END_TEST

START_TEST(the_output_may_be_the_input)
{
    const float *data = noise(FFTFLOW_F32, FRAMES + 1);
    const char *path = write_frames("a.wav", &mono, data, FRAMES);
    float *old = lasting(sizeof(float[FRAMES]));
    fftflow_reader *reader = NULL;
    uint64_t got = 0;

    ck_assert_ok(fftflow_reader_open(path, NULL, &reader));
    write_frames("a.wav", &mono, data + 1, 9);
    ck_assert_ok(fftflow_reader_read(reader, old, FRAMES, &got));
    ck_assert(got == FRAMES && memcmp((void *)old, (const void *)data, sizeof(float[FRAMES])) == 0);
    ck_assert_uint_eq(read_file(path, NULL).frames, 9);
    fftflow_reader_close(reader);
}
END_TEST

START_TEST(a_fifo_gets_the_file_and_stays_a_fifo)
{
    const char *path = test_temp_path(names[_i]);
    const void *data = noise(FFTFLOW_F32, 99999);
    struct stat status;

    ck_assert_int_eq(mkfifo(path, 0600), 0);
    if (fork() == 0)
        _exit(try_writing(path, &mono, data, 99999));
    ck_assert_uint_eq(read_file(path, &(fftflow_read_settings){.rate = 8000}).frames, 99999);
    ck_assert_str_eq(warnings, "");
    ck_assert(stat(path, &status) == 0 && S_ISFIFO(status.st_mode));
    ck_assert_int_eq(count_files(), 1);
}
END_TEST

START_TEST(standard_output_is_a_file_or_a_pipe)
{
    const char *path = test_temp_path("out");
    const int kept = dup(STDOUT_FILENO);
    int ends[2];

    ck_assert_ok(try_writing("/dev/null", &mono, "abcd", 1));
    ck_assert_int_eq(dup2(creat(path, 0600), STDOUT_FILENO), STDOUT_FILENO);
    ck_assert_ok(try_writing("-", &mono, "abcd", 1));
    ck_assert_uint_eq(read_file(through_pipe(path, 99), NULL).info.frames, 1);
    ck_assert(pipe(ends) == 0 && dup2(ends[1], STDOUT_FILENO) >= 0 && close(ends[0]) == 0);

    const fftflow_status status = try_writing("-", &mono, "abcd", 1);
    const int cause = errno;
    dup2(kept, STDOUT_FILENO);
    ck_assert(status == FFTFLOW_ERROR_IO && cause == EPIPE);
}
END_TEST

Suite *test_suite(void)
{
    Suite *suite = suite_create("output");

    add_test(suite, a_full_disk_leaves_the_old_file, COUNT(names));
    add_test(suite, a_failed_write_cannot_be_committed, 1);
    add_test(suite, threads_write_through_a_mapping, 1);
    add_test(suite, a_prefill_never_overwrites_the_data, 2);
    add_test(suite, a_full_disk_is_no_signal_to_a_mapping, 1);
    add_test(suite, what_may_not_be_written_is_refused, 1);
    add_test(suite, a_kill_leaves_nothing_behind, COUNT(names));
    add_test(suite, a_pair_never_mixes_two_jobs, 4);
    add_test(suite, a_link_and_permissions_stay, 1);
    add_test(suite, the_output_may_be_the_input, 1);
    add_test(suite, a_fifo_gets_the_file_and_stays_a_fifo, COUNT(names) - 1);
    add_test(suite, standard_output_is_a_file_or_a_pipe, 1);
    return suite;
}
