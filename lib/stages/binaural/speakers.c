/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "stages/binaural/speakers.h"

#include <inttypes.h>
#include <math.h>

#include "base/error.h"
#include "base/util.h"

/* These lie within ITU-R BS.775's ranges. */
#define SIDE 90
#define BACK 150
#define LONE_SURROUND 110

/* By bit of the mask. */
static const ffl_speaker known[FFL_MOST_SPEAKERS] = {
    {"FL", 30},       {"FR", -30},        {"FC", 0},        {"LFE", .is_lfe = true},
    {"BL", BACK},     {"BR", -BACK},      {"FLC", 15},      {"FRC", -15},
    {"BC", 180},      {"SL", SIDE},       {"SR", -SIDE},    {"TC", 0, 90},
    {"TFL", 30, 45},  {"TFC", 0, 45},     {"TFR", -30, 45}, {"TBL", BACK, 45},
    {"TBC", 180, 45}, {"TBR", -BACK, 45},
};

/* By channel count, as in FLAC: mono, stereo, 3.0, quad, 5.0, 5.1, 6.1 and 7.1. */
static const uint64_t usual_masks[] = {0, 0x4, 0x3, 0x7, 0x33, 0x37, 0x3f, 0x70f, 0x63f};

fftflow_status ffl_find_speakers(const fftflow_stream *stream, ffl_speaker *speakers)
{
    uint64_t mask = stream->channel_mask;
    uint64_t count = 0;

    if (!mask && stream->channels >= FFL_COUNT(usual_masks))
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "binaural needs a channel mask to place %" PRIu64 " channels",
                        stream->channels);
    mask = mask ? mask : usual_masks[stream->channels];
    for (int bit = 0; bit < FFL_MOST_SPEAKERS && count < stream->channels; bit++) {
        if (mask >> bit & 1)
            speakers[count++] = known[bit];
    }
    if (count < stream->channels)
        return FFL_FAIL(FFTFLOW_ERROR_DATA,
                        "binaural cannot place all of the input's %" PRIu64
                        " channels: their mask names %" PRIu64 " speakers that it knows",
                        stream->channels, count);
    return FFTFLOW_OK;
}

static bool is_at(const ffl_speaker *speaker, double azimuth)
{
    return fabs(speaker->azimuth) == azimuth && speaker->elevation == 0;
}

void ffl_place_lone_surrounds(ffl_speaker *speakers, int64_t count)
{
    bool has_sides = false;
    bool has_backs = false;

    for (int64_t i = 0; i < count; i++) {
        has_sides |= is_at(&speakers[i], SIDE);
        has_backs |= is_at(&speakers[i], BACK);
    }
    for (int64_t i = 0; i < count && has_sides != has_backs; i++) {
        if (is_at(&speakers[i], has_sides ? SIDE : BACK))
            speakers[i].azimuth = copysign(LONE_SURROUND, speakers[i].azimuth);
    }
}

/* Gives a point's coordinates once the axis `from` has turned towards the axis `to`. */
static void turn_axes(double *from, double *to, double degrees)
{
    const double angle = degrees * M_PI / 180;
    const double along = *from * cos(angle) + *to * sin(angle);

    *to = *to * cos(angle) - *from * sin(angle);
    *from = along;
}

void ffl_speaker_direction(const ffl_speaker *speaker, ffl_pose pose, double direction[3])
{
    double front = 1;
    double left = 0;
    double up = 0;

    turn_axes(&front, &up, -speaker->elevation);
    turn_axes(&front, &left, pose.yaw - speaker->azimuth);
    turn_axes(&front, &up, pose.pitch);
    turn_axes(&left, &up, pose.roll);
    direction[0] = front;
    direction[1] = left;
    direction[2] = up;
}
