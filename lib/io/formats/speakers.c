/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats/speakers.h"

#include <sndfile.h>
#include <string.h>

/* By bit of the mask. */
static const int map_values[FFL_MAX_SPEAKERS] = {
    SF_CHANNEL_MAP_LEFT,
    SF_CHANNEL_MAP_RIGHT,
    SF_CHANNEL_MAP_CENTER,
    SF_CHANNEL_MAP_LFE,
    SF_CHANNEL_MAP_REAR_LEFT,
    SF_CHANNEL_MAP_REAR_RIGHT,
    SF_CHANNEL_MAP_FRONT_LEFT_OF_CENTER,
    SF_CHANNEL_MAP_FRONT_RIGHT_OF_CENTER,
    SF_CHANNEL_MAP_REAR_CENTER,
    SF_CHANNEL_MAP_SIDE_LEFT,
    SF_CHANNEL_MAP_SIDE_RIGHT,
    SF_CHANNEL_MAP_TOP_CENTER,
    SF_CHANNEL_MAP_TOP_FRONT_LEFT,
    SF_CHANNEL_MAP_TOP_FRONT_CENTER,
    SF_CHANNEL_MAP_TOP_FRONT_RIGHT,
    SF_CHANNEL_MAP_TOP_REAR_LEFT,
    SF_CHANNEL_MAP_TOP_REAR_CENTER,
    SF_CHANNEL_MAP_TOP_REAR_RIGHT,
};

/* Vorbis and Opus, by channel count. FLAC has the same speakers, in the mask's order. */
static const ffl_speakers ogg_layouts[] = {
    [3] = {0x007, 3, {0, 2, 1}},
    [4] = {0x033},
    [5] = {0x037, 5, {0, 2, 1, 3, 4}},
    [6] = {0x03f, 6, {0, 2, 1, 5, 3, 4}},
    [7] = {0x70f, 7, {0, 2, 1, 6, 5, 3, 4}},
    [8] = {0x63f, 8, {0, 2, 1, 7, 5, 6, 3, 4}},
};

ffl_speakers ffl_speakers_implied(int sndfile_format, int channels)
{
    const int container = sndfile_format & SF_FORMAT_TYPEMASK;

    if (channels > 8 || (container != SF_FORMAT_OGG && container != SF_FORMAT_FLAC))
        return (ffl_speakers){0};
    return container == SF_FORMAT_OGG ? ogg_layouts[channels]
                                      : (ffl_speakers){.mask = ogg_layouts[channels].mask};
}

static int without_synonyms(int value)
{
    switch (value) {
    case SF_CHANNEL_MAP_FRONT_LEFT:
        return SF_CHANNEL_MAP_LEFT;
    case SF_CHANNEL_MAP_FRONT_RIGHT:
        return SF_CHANNEL_MAP_RIGHT;
    case SF_CHANNEL_MAP_FRONT_CENTER:
        return SF_CHANNEL_MAP_CENTER;
    default:
        return value;
    }
}

ffl_speakers ffl_speakers_from_map(const int map[], int channels)
{
    ffl_speakers speakers = {0};

    for (int bit = 0; bit < FFL_MAX_SPEAKERS; bit++) {
        for (int place = 0; place < channels; place++) {
            if (without_synonyms(map[place]) == map_values[bit]) {
                speakers.mask |= UINT64_C(1) << bit;
                speakers.place_in_file[speakers.count++] = (uint8_t)place;
                break;
            }
        }
    }
    return speakers.count == channels ? speakers : (ffl_speakers){0};
}

bool ffl_speakers_to_map(uint64_t mask, int channels, int map[FFL_MAX_SPEAKERS])
{
    int count = 0;

    for (int bit = 0; bit < FFL_MAX_SPEAKERS; bit++) {
        if (mask >> bit & 1)
            map[count++] = map_values[bit];
    }
    return count == channels;
}

void ffl_speakers_reorder(const ffl_speakers *speakers, bool to_file, void *data, int64_t frames,
                          size_t width)
{
    const size_t frame_size = (size_t)speakers->count * width;
    uint8_t copy[FFL_MAX_SPEAKERS * sizeof(double)];

    for (uint8_t *frame = data; frame_size > 0 && frames-- > 0; frame += frame_size) {
        memcpy(copy, frame, frame_size);
        for (size_t channel = 0; channel < (size_t)speakers->count; channel++) {
            const size_t place = speakers->place_in_file[channel];
            memcpy(frame + (to_file ? place : channel) * width,
                   copy + (to_file ? channel : place) * width, width);
        }
    }
}
