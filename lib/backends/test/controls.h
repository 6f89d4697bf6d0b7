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

#endif
