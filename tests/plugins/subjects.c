/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "subjects.h"

#include <stdio.h>

/* Long enough for the longest blocks. */
#define LONG_TAPS 70000

static const Subject subjects[] = {
    {"volume name=first", 0, {"first", "volume", "0.01"}},
    {"fftflowconvolve name=first ir=LONG tail=cut", 0, {"first", "gain", "-40"}},
    {"fftflowconvolve name=first taps=0,0,1,0,0 remove-delay=auto tail=cut",
     2,
     {"first", "taps", "0,0,0.01,0,0"}},
    {"fftflowdenoise name=first reduction=0", 2048},
    {"fftflowstft name=first ! fftflowistft name=last", 2048},
    {"fftflowstft name=first fft-size=512 ! fftflowmask name=mask points=0,0 ! "
     "fftflowmath operation=multiply real=1 ! fftflowistft name=last",
     512,
     {"mask", "points", "0,-40"}},
    {"fftflowspectrum name=first", 0},
    {"fftflowremix name=first ! fftflowchain name=last graph=\"resample ! convolve taps=1 ! mask "
     "points=0,0\"",
     2048,
     {"last", "graph", "resample ! convolve taps=1 gain=-40 ! mask points=0,0"}},
};

G_STATIC_ASSERT(G_N_ELEMENTS(subjects) == SUBJECT_COUNT);

void require_elements(const char *names)
{
    static char reason[64];
    char name[32];
    int length = 0;

    for (; sscanf(names, "%31s%n", name, &length) == 1; names += length) {
        GstElementFactory *factory = gst_element_factory_find(name);

        g_snprintf(reason, sizeof reason, "GStreamer has no %s", name);
        if (!factory)
            test_skip(reason);
        gst_object_unref(factory);
    }
}

const Subject *subject_get(int index)
{
    if (index == 0)
        require_elements("volume");
    return &subjects[index];
}

gchar *subject_line(int index)
{
    GString *line = g_string_new(subject_get(index)->line);

    if (strstr(line->str, "LONG")) {
        g_autofree double *impulse = g_new0(double, LONG_TAPS);

        impulse[0] = 1;
        g_string_replace(line, "LONG", write_signal("long.f32", impulse, LONG_TAPS, 1, RATE), 0);
    }
    return g_string_free(line, FALSE);
}

GstElement *subject_last(Rig *rig)
{
    g_autoptr(GstElement) last = gst_bin_get_by_name(GST_BIN(rig->top), "last");

    return rig_element(rig, last ? "last" : "first");
}
