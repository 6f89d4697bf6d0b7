/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats/sound.h"

#include <pthread.h>

#include "base/error.h"

SNDFILE *ffl_sound_open(SF_VIRTUAL_IO *io, int mode, SF_INFO *info, void *user)
{
    /* libsndfile keeps the reason for a failure to open in a global. */
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

    pthread_mutex_lock(&lock);
    SNDFILE *file = sf_open_virtual(io, mode, info, user);
    if (!file)
        ffl_set_error("%s", sf_strerror(NULL));
    pthread_mutex_unlock(&lock);
    return file;
}

fftflow_format ffl_sound_sample_format(int sndfile_format)
{
    switch (sndfile_format & SF_FORMAT_SUBMASK) {
    case SF_FORMAT_PCM_U8:
        return FFTFLOW_U8;
    case SF_FORMAT_PCM_S8:
    case SF_FORMAT_DPCM_8:
        return FFTFLOW_S8;
    case SF_FORMAT_PCM_24:
    case SF_FORMAT_DWVW_24:
    case SF_FORMAT_ALAC_20:
    case SF_FORMAT_ALAC_24:
        return FFTFLOW_S24;
    case SF_FORMAT_PCM_32:
    case SF_FORMAT_DWVW_N:
    case SF_FORMAT_ALAC_32:
        return FFTFLOW_S32;
    case SF_FORMAT_FLOAT:
    case SF_FORMAT_VORBIS:
    case SF_FORMAT_OPUS:
    case SF_FORMAT_MPEG_LAYER_I:
    case SF_FORMAT_MPEG_LAYER_II:
    case SF_FORMAT_MPEG_LAYER_III:
        return FFTFLOW_F32;
    case SF_FORMAT_DOUBLE:
        return FFTFLOW_F64;
    default:
        return FFTFLOW_S16;
    }
}
