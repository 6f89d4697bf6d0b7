/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a test can ask of the test back end's module, through dlsym(). */
#ifndef FFL_TEST_CONTROLS_H
#define FFL_TEST_CONTROLS_H

#include <fftflow/common.h>

typedef struct ffl_test_controls {
    /* Counts down at each call that can fail, and the call that takes it to 0 does. */
    _Atomic int64_t fail_in;
    _Atomic int64_t objects; /* allocations, queues, events and plans that are alive */
    _Atomic int64_t made;    /* the same, ever */
} ffl_test_controls;

FFTFLOW_API extern ffl_test_controls fftflow_test_controls;

/* For the module itself. The first fails where a test has asked for this call to. */
fftflow_status ffl_test_may_fail(fftflow_status status, const char *call);
void ffl_test_count_object(int change);

#endif
