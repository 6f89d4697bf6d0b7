/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Queues and events that put off all work until the host waits for something that needs it. */
#ifndef FFL_TEST_SCHEDULE_H
#define FFL_TEST_SCHEDULE_H

#include "backends/backend.h"

fftflow_status ffl_test_queue_new(ffl_context *context, ffl_workers *workers, ffl_queue **queue);
void ffl_test_queue_free(ffl_queue *queue);
fftflow_status ffl_test_queue_sync(ffl_queue *queue);
fftflow_status ffl_test_copy(ffl_queue *queue, void *to, const void *from, int64_t bytes);
fftflow_status ffl_test_copy_rows(ffl_queue *queue, const ffl_rows_copy *copy);
fftflow_status ffl_test_run(ffl_queue *queue, const ffl_op *op);
fftflow_status ffl_test_record(ffl_queue *queue, ffl_event *event);
fftflow_status ffl_test_await(ffl_queue *queue, ffl_event *event);
fftflow_status ffl_test_event_new(ffl_context *context, bool spins, ffl_event **event);
void ffl_test_event_free(ffl_event *event);
fftflow_status ffl_test_event_sync(ffl_event *event);
fftflow_status ffl_test_event_query(ffl_event *event);

#endif
