/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A kind of plot. Its memory comes from the subject's pool; NULL or false means there is none. */
#ifndef PICTURE_CHART_H
#define PICTURE_CHART_H

#include "plot/subject.h"

/* With more series than this, they are rows of one image. */
#define CHART_MAX_PANELS 12

struct chart_size {
    size_t panels;
    bool are_images;
};

struct chart_type {
    struct chart_size (*measure)(const struct subject *subject);
    /* The figure comes with its size. Both outlive the chart. */
    void *(*open)(const struct subject *subject, const struct figure *figure);
    void (*add)(void *chart, const void *frame);
    bool (*finish)(void *chart, double seconds, struct scale *across, struct panel *panels);
};

extern const struct chart_type profile_chart;
extern const struct chart_type waterfall_chart;
extern const struct chart_type waveform_chart;

#endif
