/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats/bitrate.h"

#include <math.h>
#include <string.h>

#include "base/util.h"
#include "io/bytes/endian.h"

#define OPUS_LEAST 6000.0 /* for each channel */
#define OPUS_MOST 256000.0
#define VORBIS_NOMINAL 20 /* in its first header */
#define VORBIS_STEPS 7

static sf_count_t io_zero(void *user)
{
    (void)user;
    return 0;
}

static sf_count_t io_seek(sf_count_t offset, int whence, void *user)
{
    (void)whence, (void)user;
    return offset;
}

static sf_count_t catch_nominal_bitrate(const void *data, sf_count_t size, void *user)
{
    if (size >= VORBIS_NOMINAL + 4 && memcmp(data, "\1vorbis", 7) == 0)
        *(double *)user = (int32_t)ffl_get_le32((const uint8_t *)data + VORBIS_NOMINAL);
    return size;
}

/* Vorbis goes by quality. Its header has the bit rate that it expects of one, or 0. */
static double vorbis_bitrate(SF_INFO info, double level)
{
    SF_VIRTUAL_IO io = {io_zero, io_seek, NULL, catch_nominal_bitrate, io_zero};
    double bitrate = 0;
    SNDFILE *file = ffl_sound_open(&io, SFM_WRITE, &info, &bitrate);

    if (file) {
        sf_command(file, SFC_SET_COMPRESSION_LEVEL, &level, sizeof level);
        sf_close(file);
    }
    return bitrate;
}

static double vorbis_level(const SF_INFO *info, double bitrate)
{
    double level = 0.5;

    for (int step = 0; step < VORBIS_STEPS; step++)
        level += ldexp(vorbis_bitrate(*info, level) > bitrate ? 1 : -1, -2 - step);
    return level;
}

/* Other rates of MP3 can be had on average. */
static bool is_constant_mp3_rate(uint64_t bitrate, int rate)
{
    static const uint64_t high[] = {32, 40, 48, 56, 64, 80, 96, 112, 128, 160, 192, 224, 256, 320};
    static const uint64_t low[] = {8, 16, 24, 32, 40, 48, 56, 64, 80, 96, 112, 128, 144, 160};

    for (size_t i = 0; i < FFL_COUNT(high); i++) {
        if (bitrate == 1000 * (rate >= 32000 ? high[i] : low[i]))
            return true;
    }
    return false;
}

fftflow_status ffl_sound_set_bitrate(const fftflow_writer *writer, SNDFILE *file,
                                     const SF_INFO *info, uint64_t bitrate)
{
    const int codec = info->format & SF_FORMAT_SUBMASK;
    double wanted = (double)bitrate;
    double least = OPUS_LEAST * info->channels;
    double most = OPUS_MOST * info->channels;

    if (codec == SF_FORMAT_VORBIS) {
        least = vorbis_bitrate(*info, 1);
        most = vorbis_bitrate(*info, 0);
    } else if (codec == SF_FORMAT_MPEG_LAYER_III) {
        least = info->samplerate >= 32000 ? 32000 : 8000;
        most = info->samplerate >= 32000 ? 320000 : info->samplerate >= 16000 ? 160000 : 64000;
    }
    if (most <= least)
        return FFL_REFUSE_OUTPUT(writer, "Vorbis takes no bit rate for %d channels at %d Hz",
                                 info->channels, info->samplerate);
    if (wanted < least || wanted > most)
        return FFL_REFUSE_OUTPUT(writer,
                                 "for %d channels at %d Hz, this kind of file takes a bit rate "
                                 "from %g to %g kbit/s, not %g",
                                 info->channels, info->samplerate, least / 1000, most / 1000,
                                 wanted / 1000);

    int mode = is_constant_mp3_rate(bitrate, info->samplerate) ? SF_BITRATE_MODE_CONSTANT
                                                               : SF_BITRATE_MODE_AVERAGE;
    if (codec == SF_FORMAT_MPEG_LAYER_III) {
        /* libsndfile rounds down to whole kilobits, and refuses a level of 1. */
        wanted = fmin(wanted + 1, most);
        sf_command(file, SFC_SET_BITRATE_MODE, &mode, sizeof mode);
    }

    /* For MP3 and Opus, levels from 0 to 1 run evenly from the most to the least. */
    double level =
        codec == SF_FORMAT_VORBIS ? vorbis_level(info, wanted) : (most - wanted) / (most - least);
    sf_command(file, SFC_SET_COMPRESSION_LEVEL, &level, sizeof level);
    return FFTFLOW_OK;
}
