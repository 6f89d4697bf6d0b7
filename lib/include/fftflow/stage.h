/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The settings of one step of a chain, addressed by name. */
#ifndef FFTFLOW_STAGE_H
#define FFTFLOW_STAGE_H

#include <fftflow/array.h>

FFTFLOW_BEGIN_DECLS

/* The number that the text "auto" stands for. */
#define FFTFLOW_AUTO (-1)

typedef enum fftflow_param_type {
    FFTFLOW_PARAM_INTEGER,
    FFTFLOW_PARAM_REAL,
    FFTFLOW_PARAM_CHOICE,   /* as a number, an index into `choices`, from `minimum` on */
    FFTFLOW_PARAM_FILE,     /* an array; as text, the file to load it from */
    FFTFLOW_PARAM_LIST,     /* an array; as text, its numbers with commas between */
    FFTFLOW_PARAM_BOOLEAN,  /* 0 or 1; as text, "false" or "true" */
    FFTFLOW_PARAM_CHANNELS, /* an array of channels, counting from 1; as text, such as "1,3-5" */
} fftflow_param_type;

typedef struct fftflow_param {
    const char *name;        /* as the flag and the property spell it */
    const char *placeholder; /* what a usage line calls its value */
    const char *help;
    fftflow_param_type type;
    bool allows_auto; /* FFTFLOW_AUTO is valid, beside the range */
    bool is_live;     /* fftflow_chain_update() can change it */
    double minimum;
    double maximum;
    double initial;
    const char *const *choices; /* ends with NULL */
    bool allows_device;         /* its array may be on the device */
} fftflow_param;

/* A type of stage. They are static. */
typedef struct fftflow_stage_info {
    const char *name;
    const char *summary;     /* a short line in the imperative */
    const char *description; /* a few sentences */
    const char *example;     /* typical settings, as a graph's text has them; may be "" */
    /* The kinds of stream that it can take and give in a graph, as bits: 1 << fftflow_kind. */
    unsigned takes;
    unsigned gives;
    bool changes_rate;
} fftflow_stage_info;

/* Lists the types of stage, and gives NULL past the last. */
FFTFLOW_API const fftflow_stage_info *fftflow_stage_type(uint64_t index);

/* Lists the parameters of a type of stage, and gives NULL past the last. They are static. */
FFTFLOW_API const fftflow_param *fftflow_stage_param(const char *type, uint64_t index);

/*
 * A stage holds settings and no stream, so one stage can make many chains, and be changed or freed
 * afterwards. Threads may share it while none of them changes it.
 */
typedef struct fftflow_stage fftflow_stage;

/* `type` is a name that fftflow_stage_type() lists, such as "convolve". */
FFTFLOW_API fftflow_status fftflow_stage_new(const char *type, fftflow_stage **stage);
FFTFLOW_API fftflow_status fftflow_stage_copy(const fftflow_stage *stage, fftflow_stage **copy);
FFTFLOW_API void fftflow_stage_free(fftflow_stage *stage);
FFTFLOW_API const fftflow_stage_info *fftflow_stage_get_info(const fftflow_stage *stage);

/*
 * Each setter checks its value, and leaves the stage as it was on failure. Text is read the same in
 * every locale. NULL, as text or as an array, restores the default. `listener` hears warnings about
 * a file, and may be NULL.
 */
FFTFLOW_API fftflow_status fftflow_stage_set_text(fftflow_stage *stage, const char *name,
                                                  const char *text,
                                                  const fftflow_listener *listener);
FFTFLOW_API fftflow_status fftflow_stage_set_number(fftflow_stage *stage, const char *name,
                                                    double value);
/* Takes its own reference. */
FFTFLOW_API fftflow_status fftflow_stage_set_array(fftflow_stage *stage, const char *name,
                                                   fftflow_array *array);

/* Reading a setting back. The array belongs to the stage, and is NULL where none is set. */
FFTFLOW_API fftflow_status fftflow_stage_get_number(const fftflow_stage *stage, const char *name,
                                                    double *value);
FFTFLOW_API fftflow_status fftflow_stage_get_array(const fftflow_stage *stage, const char *name,
                                                   fftflow_array **array);
/*
 * Any setting, as fftflow_stage_set_text() takes it: a file by its name, and "" for no array. As
 * snprintf() does, it writes what fits in `room`; `length`, which may be NULL, gets that of the
 * whole.
 */
FFTFLOW_API fftflow_status fftflow_stage_get_text(const fftflow_stage *stage, const char *name,
                                                  char *text, size_t room, size_t *length);

/*
 * Sets one path of a "convolve" stage's matrix to a one-channel filter, or to silence with NULL. It
 * replaces that path of `ir`. Without `ir`, set `outputs`; the paths not set are silent.
 */
FFTFLOW_API fftflow_status fftflow_stage_set_path(fftflow_stage *stage, uint64_t input,
                                                  uint64_t output, fftflow_array *taps);

/*
 * Says what the stage alone makes of `input`, or why it cannot take it, without touching a device.
 * `output` gets the format of `input`, or FFTFLOW_F32 where a spectrum is made from integers.
 */
FFTFLOW_API fftflow_status fftflow_stage_describe(const fftflow_stage *stage,
                                                  const fftflow_stream *input,
                                                  fftflow_stream *output);

FFTFLOW_END_DECLS

#endif
