/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* measure PROGRAM [ARGUMENT]...
 *
 * Prints a program's wall time and the peak resident memory of its largest process, as JSON.
 * Python cannot measure this itself: a child's peak starts at that of its parent. */
#include <stdio.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec * 1e-9;
}

static int fail(const char *what)
{
    perror(what);
    return 1;
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        fputs("usage: measure PROGRAM [ARGUMENT]...\n", stderr);
        return 2;
    }
    /* BruteFIR does not wait for its workers, which would then go uncounted. */
    if (prctl(PR_SET_CHILD_SUBREAPER, 1) != 0)
        return fail("prctl");

    double start = now();
    pid_t child = fork();
    if (child < 0)
        return fail("fork");
    if (child == 0) {
        if (dup2(STDERR_FILENO, STDOUT_FILENO) >= 0)
            execvp(argv[1], argv + 1);
        _exit(fail(argv[1]));
    }
    int status;
    if (waitpid(child, &status, 0) < 0)
        return fail("waitpid");
    double seconds = now() - start;

    while (wait(NULL) > 0)
        continue;
    struct rusage usage;
    if (getrusage(RUSAGE_CHILDREN, &usage) != 0)
        return fail("getrusage");
    printf("{\"seconds\": %.6f, \"peak_bytes\": %lld}\n", seconds, usage.ru_maxrss * 1024LL);
    return WIFEXITED(status) ? WEXITSTATUS(status) : 128 + WTERMSIG(status);
}
