/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a stream's loudspeakers stand, and where a head that has turned hears them from. */
#ifndef FFL_BINAURAL_SPEAKERS_H
#define FFL_BINAURAL_SPEAKERS_H

#include <fftflow/stream.h>

#define FFL_MOST_SPEAKERS 18

/* Angles are in degrees: an azimuth to the left, an elevation up. */
typedef struct ffl_speaker {
    const char *name;
    double azimuth;
    double elevation;
    bool is_lfe;
} ffl_speaker;

/* Taken in this order: the head turns left, looks up, and leans to the right. */
typedef struct ffl_pose {
    double yaw;
    double pitch;
    double roll;
} ffl_pose;

/* One for each channel: by the mask, or with none by their number. */
fftflow_status ffl_find_speakers(const fftflow_stream *stream, ffl_speaker *speakers);

/* Where the sides or the backs are the only surrounds, moves them to the place that 5.1 has. */
void ffl_place_lone_surrounds(ffl_speaker *speakers, int64_t count);

/* A unit vector, to the head's front, left and top. */
void ffl_speaker_direction(const ffl_speaker *speaker, ffl_pose pose, double direction[3]);

#endif
