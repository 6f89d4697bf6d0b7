/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What a scenario is run with: first a stock element, as the control, and then each of ours. All
 * are set to give back their input, so that one assertion serves for every one.
 */
#ifndef TESTS_PLUGINS_SUBJECTS_H
#define TESTS_PLUGINS_SUBJECTS_H

#include "rig.h"

typedef struct {
    const char *line; /* its first element is called "first", and its last "last", if another */
    guint held;       /* the most frames that it may hold while the input pauses */
    /* An element, a live property, and a value that takes 40 dB off the output; or NULL. */
    const char *fader[3];
} Subject;

#define SUBJECT_COUNT 8

/* Skips the test if the control is missing. */
const Subject *subject_get(int index);

/* The subject's line, with its files written. The caller frees it. */
gchar *subject_line(int index);

/* Borrowed. */
GstElement *subject_last(Rig *rig);

/* Skips the test, by the name of the first that is missing. The names have spaces between. */
void require_elements(const char *names);

#endif
