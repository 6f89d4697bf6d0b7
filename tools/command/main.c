/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "arguments/args.h"
#include "file_types.h"
#include "help.h"
#include "jobs/output.h"
#include "report.h"
#include "verbs/registry.h"

static bool writes_standard_output(const struct args *args)
{
    const char *output = args_output_path(args);
    struct stat named, standard;

    if (!output)
        return false;
    return path_is_standard(output) ||
           (stat(output, &named) == 0 && fstat(STDOUT_FILENO, &standard) == 0 &&
            is_same_inode(&named, &standard));
}

/* An output file that took the number of a closed standard stream would get the messages too. */
static bool reserve_standard_streams(void)
{
    for (int number = STDIN_FILENO; number <= STDERR_FILENO; number++)
        if (fcntl(number, F_GETFD) < 0 && open("/dev/null", O_PATH) != number)
            return false;
    return true;
}

static exit_status dispatch(const struct verb *verb, int count, char *const *words)
{
    struct args args;
    exit_status status = args_parse(&args, verb, count, words);

    if (status == EXIT_DONE && args_has(&args, "help")) {
        help_print_verb(verb);
    } else if (status == EXIT_DONE) {
        FILE *results = writes_standard_output(&args) ? stderr : stdout;

        report_set_up(args_has(&args, "quiet"), results,
                      args_has(&args, "json") ? stderr : results);
        output_catch_signals();
        /* Files are too slow to need transfers overlapped, and each connection slows the start. */
        setenv("CUDA_DEVICE_MAX_CONNECTIONS", "1", 0);
        status = verb->run(&args);
    }
    args_clear(&args);
    return status;
}

static exit_status run(int argc, char *const *argv)
{
    if (argc < 2) {
        help_print_overview(stderr);
        return EXIT_USAGE;
    }
    if (strcmp(argv[1], "--help") == 0 || strcmp(argv[1], "-h") == 0) {
        help_print_overview(stdout);
        return EXIT_DONE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        printf("fftflow %s\n", fftflow_version());
        return EXIT_DONE;
    }
    const struct verb *verb = registry_find(argv[1]);
    if (!verb) {
        report_error("the first word must be a verb, and '%s' is none", argv[1]);
        report_note("see 'fftflow --help'");
        return EXIT_USAGE;
    }
    return dispatch(verb, argc - 2, argv + 2);
}

int main(int argc, char **argv)
{
    if (!reserve_standard_streams())
        return EXIT_FAILED;
    /* A closed pipe and a limit on a file's size then come back as errors from write(). */
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN);

    const exit_status status = run(argc, argv);
    return report_finish() ? (int)status : EXIT_FAILED;
}
