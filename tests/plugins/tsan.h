/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Shows ThreadSanitizer the locks and reference counts of GLib and GStreamer. Those libraries are
 * not instrumented, so it would take all that they guard for a race.
 */
#ifndef TESTS_PLUGINS_TSAN_H
#define TESTS_PLUGINS_TSAN_H

/* Call it straight after gst_init(). The rest takes effect by being linked. */
void tsan_watch_mini_objects(void);

#endif
