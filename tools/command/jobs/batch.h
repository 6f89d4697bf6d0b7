/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Many files at once, each on a thread with a chain of its own, and all on one device. */
#ifndef COMMAND_BATCH_H
#define COMMAND_BATCH_H

#include "jobs/summary.h"
#include "jobs/task_list.h"

/* A bad file is counted in the totals, and the rest go on. `failure` is what stopped them all. */
bool batch_run(struct job_context *context, struct task_list *list, struct totals *totals,
               struct failure *failure);

#endif
