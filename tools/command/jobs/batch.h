/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Many files at once, on workers that each have a thread and a chain, and all share one device. */
#ifndef COMMAND_BATCH_H
#define COMMAND_BATCH_H

#include "jobs/summary.h"
#include "jobs/task_list.h"

/*
 * It reorders the list. A bad file is counted in the totals, and the rest go on. `failure` is what
 * stopped them all, such as the loss of the device.
 */
bool batch_run(struct job_context *context, struct task_list *list, struct totals *totals,
               struct failure *failure);

#endif
