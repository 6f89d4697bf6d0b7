/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support.h"

/* Check knows no skipping, so a skip travels as a failure with this message. */
#define SKIP_MARK "SKIP "

typedef struct kept_path {
    struct kept_path *next;
    char text[];
} kept_path;

static kept_path *kept_paths;
static char temp_root[4096];

void add_test(Suite *suite, const TTest *test, int rounds)
{
    TCase *test_case = tcase_create(test->name);

    tcase_add_loop_test(test_case, test, 0, rounds);
    suite_add_tcase(suite, test_case);
}

void test_skip(const char *reason)
{
    ck_abort_msg(SKIP_MARK "%s", reason);
    abort();
}

const char *test_backend(void)
{
    const char *backend = getenv("FFTFLOW_BACKEND");
    return backend ? backend : "cpu";
}

void test_assert_contains(const char *text, const char *part, const char *file, int line)
{
    ck_assert_msg(text && strstr(text, part), "%s:%d: \"%.900s\" lacks \"%s\"", file, line,
                  text ? text : "(null)", part);
}

static const char *join_path(const char *folder, const char *name)
{
    const size_t size = strlen(folder) + strlen(name) + 2;
    kept_path *path = malloc(sizeof *path + size);

    ck_assert_ptr_nonnull(path);
    snprintf(path->text, size, "%s/%s", folder, name);
    path->next = kept_paths;
    kept_paths = path;
    return path->text;
}

const char *test_data_path(const char *name)
{
    const char *folder = getenv("FFTFLOW_TEST_DATA");
    const char *path = folder ? join_path(folder, name) : NULL;

    if (!path || access(path, R_OK) != 0)
        test_skip("the folder of real data, $FFTFLOW_TEST_DATA, is absent");
    return path;
}

const char *test_temp_path(const char *name)
{
    char own[32];

    snprintf(own, sizeof own, "%d", (int)getpid());
    const char *folder = join_path(temp_root, own);
    mkdir(folder, 0700);
    return join_path(folder, name);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
    (void)status, (void)type, (void)walk;
    return remove(path);
}

/* Asks in a child, because CUDA does not survive the fork that Check makes for each test. */
static bool gpu_is_usable(void)
{
    int status = 0;
    const pid_t child = fork();

    if (child == 0) {
        fftflow_device *device = NULL;
        _exit(fftflow_device_open(NULL, &device) == FFTFLOW_ERROR_NO_DEVICE);
    }
    return waitpid(child, &status, 0) != child || !WIFEXITED(status) || WEXITSTATUS(status) == 0;
}

static int report(SRunner *runner)
{
    TestResult **results = srunner_results(runner);
    const int count = srunner_ntests_run(runner);
    int failures = 0;

    printf("1..%d\n", count);
    for (int i = 0; i < count; i++) {
        const char *name = tr_tcname(results[i]);
        const char *message = tr_msg(results[i]);

        if (tr_rtype(results[i]) == CK_PASS) {
            printf("ok %d - %s\n", i + 1, name);
        } else if (strncmp(message, SKIP_MARK, strlen(SKIP_MARK)) == 0) {
            printf("ok %d - %s # %s\n", i + 1, name, message);
        } else {
            printf("not ok %d - %s\n", i + 1, name);
            fprintf(stderr, "%s:%d: %s, test %d: %s\n", tr_lfile(results[i]), tr_lno(results[i]),
                    name, i + 1, message);
            failures++;
        }
    }
    free(results);
    return failures;
}

int main(void)
{
    const char *temp = getenv("TMPDIR");

    setenv("FFTFLOW_BACKEND", test_backend(), 0);
    setenv("CK_DEFAULT_TIMEOUT", "120", 0);
    if (strcmp(test_backend(), "cuda") == 0 && !gpu_is_usable()) {
        puts("1..1\nok 1 - the whole suite # SKIP no usable GPU");
        return EXIT_SUCCESS;
    }
    snprintf(temp_root, sizeof temp_root, "%s/fftflow-test-XXXXXX", temp ? temp : "/tmp");
    if (!mkdtemp(temp_root)) {
        perror(temp_root);
        return EXIT_FAILURE;
    }

    SRunner *runner = srunner_create(test_suite());
    /* Starting CUDA anew for each test would take most of the run. */
    if (strcmp(test_backend(), "cuda") == 0 && !getenv("CK_FORK"))
        srunner_set_fork_status(runner, CK_NOFORK);
    srunner_run_all(runner, CK_SILENT);
    const int failures = report(runner);
    srunner_free(runner);
    nftw(temp_root, remove_entry, 16, FTW_DEPTH | FTW_PHYS);
    return failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
