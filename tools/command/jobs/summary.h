/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tells how jobs went, in words and as JSON. */
#ifndef COMMAND_SUMMARY_H
#define COMMAND_SUMMARY_H

#include "jobs/job.h"

/* What the closing line sums up. */
struct tally {
    uint64_t done;
    uint64_t skipped;
    uint64_t failed;
    uint64_t wrongly_called; /* among the failed */
    double samples;          /* of the signal, over all channels */
    double signal_seconds;
    double peak;
    bool has_units;     /* the values have no full scale */
    bool is_over_scale; /* in float output, which keeps such a peak */
};

/* One thread at a time may use a tally. */
void outcome_add_job(struct tally *tally, const struct job *job);
void outcome_add_skipped(struct tally *tally, const struct call *call, const char *input,
                         const char *output);
void outcome_add_failed(struct tally *tally, const struct call *call, const char *input,
                        const char *output, const struct failure *failure);
/* For a failure that belongs to no one input. */
void outcome_add_failure(struct tally *tally, const struct call *call,
                         const struct failure *failure);

exit_status outcome_exit_status(const struct tally *tally);

void outcome_print_closing_line(const struct tally *tally, const struct recipe *recipe,
                                const char *subject, double seconds);

#endif
