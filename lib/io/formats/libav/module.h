/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What the library asks of fftflow-libav.so, which reads sound through FFmpeg's libavformat and
 * libavcodec. It is a module because those load about a hundred more libraries, and may be under
 * the GPL. It is given a descriptor and the name of a demuxer, and opens nothing itself.
 */
#ifndef FFL_IO_FORMATS_LIBAV_MODULE_H
#define FFL_IO_FORMATS_LIBAV_MODULE_H

#include "base/error.h"
#include <fftflow/stream.h>

/* Its name carries the version of this interface. */
#define FFL_LIBAV_SYMBOL "fftflow_libav_1"

typedef struct ffl_libav_track ffl_libav_track;

/* The caller's, for as long as the track is open. */
typedef struct ffl_libav_file {
    int fd;
    int64_t origin, size;
    int64_t sound_end; /* where reading it all should come near to, or 0 */
    const char *demuxer;
    fftflow_listener listener;  /* hears of sound that is not read */
    bool is_unfinished;         /* the lengths in its header are placeholders */
    char error[FFL_ERROR_SIZE]; /* the cause of the last failure */
} ffl_libav_file;

typedef struct ffl_libav_info {
    fftflow_format format;
    int channels, rate;
    uint64_t channel_mask;
    bool has_picture;
} ffl_libav_info;

typedef struct ffl_libav {
    /* Opens the first sound track. A track that is given must be closed, even after a failure. */
    fftflow_status (*open)(ffl_libav_file *file, ffl_libav_track **track, ffl_libav_info *info);
    /* Gives the tag at `index`, by FFmpeg's name for it, or false past the last. */
    bool (*get_tag)(const ffl_libav_track *track, int index, const char **key, const char **value);
    /* Gives fewer than `room` frames only at the end. With no `data`, it drops them. */
    fftflow_status (*read)(ffl_libav_track *track, void *data, int64_t room, int64_t *frames);
    void (*close)(ffl_libav_track *track); /* takes NULL */
} ffl_libav;

#endif
