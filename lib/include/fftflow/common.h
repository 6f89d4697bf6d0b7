/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Status codes and messages, and the rules that hold across the API:
 *
 * - Zero is the default of every field in a settings struct, so start from {0} and name what you
 *   need. Later releases take new fields from `reserved`, so one that is not zero is refused.
 * - A struct that only the library makes, such as fftflow_chain_info, may grow at its end.
 * - Enums only grow. Counts are in frames or elements.
 * - Every *_free, *_unref and *_close function accepts NULL. Any other function that is given NULL
 *   for something that it needs returns FFTFLOW_ERROR_INVALID, or else NULL, 0 or false.
 */
#ifndef FFTFLOW_COMMON_H
#define FFTFLOW_COMMON_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
#define FFTFLOW_BEGIN_DECLS extern "C" {
#define FFTFLOW_END_DECLS }
#else
#define FFTFLOW_BEGIN_DECLS
#define FFTFLOW_END_DECLS
#endif

#define FFTFLOW_API __attribute__((visibility("default")))

/* A length that is not known. */
#define FFTFLOW_UNKNOWN UINT64_MAX

FFTFLOW_BEGIN_DECLS

/* Failures are negative, and leave their cause in fftflow_last_error(). */
typedef enum fftflow_status {
    FFTFLOW_OK = 0,
    FFTFLOW_AGAIN = 1,            /* nothing can be done until the other side moves */
    FFTFLOW_END = 2,              /* the stream is over */
    FFTFLOW_ERROR_INVALID = -1,   /* a wrong call, or a value out of range */
    FFTFLOW_ERROR_DATA = -2,      /* a file, filter or stream that cannot be used */
    FFTFLOW_ERROR_IO = -3,        /* the system refused a file operation; errno says why */
    FFTFLOW_ERROR_MEMORY = -4,    /* on the host or on the device */
    FFTFLOW_ERROR_NO_DEVICE = -5, /* the back end that was asked for cannot be used */
    FFTFLOW_ERROR_DEVICE = -6,    /* the device failed at its work */
} fftflow_status;

/* The cause of the calling thread's latest failure, valid until its next one. Never NULL. */
FFTFLOW_API const char *fftflow_last_error(void);

/* The library's version, as "MAJOR.MINOR.PATCH". */
FFTFLOW_API const char *fftflow_version(void);

typedef enum fftflow_level {
    FFTFLOW_INFO,    /* a choice that the library made */
    FFTFLOW_WARNING, /* the result may not be what the user meant */
} fftflow_level;

/* Hears what is worth telling but is no failure, on the thread of the call that found it. */
typedef struct fftflow_listener {
    void (*notify)(void *user, fftflow_level level, const char *message);
    void *user;
} fftflow_listener;

FFTFLOW_END_DECLS

#endif
