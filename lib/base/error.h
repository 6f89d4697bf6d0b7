/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reporting failures and notices. */
#ifndef FFL_BASE_ERROR_H
#define FFL_BASE_ERROR_H

#include <fftflow/common.h>

FFTFLOW_BEGIN_DECLS

#define FFL_ERROR_SIZE 1024
#define FFL_PRINTF(at) __attribute__((format(printf, at, (at) + 1)))

/* Sets the thread's last error, and keeps errno. fftflow_last_error() may be an argument. */
void ffl_set_error(const char *format, ...) FFL_PRINTF(1);

/* A macro, so that compilers and analysers see which status comes back. */
#define FFL_FAIL(status, ...) (ffl_set_error(__VA_ARGS__), (status))
#define FFL_OUT_OF_MEMORY() FFL_FAIL(FFTFLOW_ERROR_MEMORY, "out of memory")

/* Returns from the calling function unless `call` gives FFTFLOW_OK. */
#define FFL_TRY(call)                                                                              \
    do {                                                                                           \
        const fftflow_status tried_ = (call);                                                      \
        if (tried_ != FFTFLOW_OK)                                                                  \
            return tried_;                                                                         \
    } while (0)

/* Returns from the calling function if a pointer that its caller must give is NULL. */
#define FFL_REQUIRE(pointer)                                                                       \
    do {                                                                                           \
        if (!(pointer))                                                                            \
            return FFL_FAIL(FFTFLOW_ERROR_INVALID, "%s is NULL", #pointer);                        \
    } while (0)

/* Stray bits in `reserved` would turn into settings once a later release gives them a meaning. */
#define FFL_CHECK_RESERVED(type, settings)                                                         \
    ffl_check_reserved(#type, (settings)->reserved, sizeof((type *)0)->reserved / sizeof(uint64_t))
fftflow_status ffl_check_reserved(const char *type, const uint64_t *reserved, size_t count);

/* `listener` may be NULL. */
void ffl_notify(const fftflow_listener *listener, fftflow_level level, const char *format, ...)
    FFL_PRINTF(3);

FFTFLOW_END_DECLS

#endif
