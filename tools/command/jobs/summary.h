/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells how jobs went, in words and as JSON. */
#ifndef COMMAND_SUMMARY_H
#define COMMAND_SUMMARY_H

#include "jobs/job.h"

/* What the closing line sums up. It starts as zero, and one thread at a time may use it. */
struct totals {
    uint64_t done;
    uint64_t skipped;
    uint64_t failed;
    uint64_t usage_errors; /* among the failed */
    double samples;        /* of the signal, over all channels */
    double signal_seconds;
    struct sink_level level;
    const char *backend;
};

/* Each counts an outcome, prints its error if it has one, and prints its JSON under --json. */
void summary_add_job(struct totals *totals, const struct args *args,
                     const struct job_result *result);
void summary_add_skipped(struct totals *totals, const struct args *args, const char *input,
                         const char *output);
void summary_add_failed(struct totals *totals, const struct args *args, const char *input,
                        const char *output, const struct failure *failure);
/* For a failure that belongs to no one input. */
void summary_add_failure(struct totals *totals, const struct args *args,
                         const struct failure *failure);

/* It is a wrong call only where every job failed as one. */
exit_status summary_exit_status(const struct totals *totals);

void summary_print_closing_line(const struct totals *totals, const struct args *args,
                                const char *subject, double seconds);

#endif
