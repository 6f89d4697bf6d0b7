/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The parameters of the convolve stage, and what follows from them alone. */
#ifndef FFL_CONVOLVE_PARAMS_H
#define FFL_CONVOLVE_PARAMS_H

#include "stages/node.h"

#define FFL_MAX_TAPS (1 << 24)
#define FFL_SHORTEST_BLOCK 32

enum {
    CONVOLVE_IR,
    CONVOLVE_TAPS,
    CONVOLVE_OUTPUTS,
    CONVOLVE_TAIL,
    CONVOLVE_REMOVE_DELAY,
    CONVOLVE_GAIN,
    CONVOLVE_MIX,
    CONVOLVE_NORMALIZE,
    CONVOLVE_BLOCK_SIZE,
    CONVOLVE_MAX_TAPS,
    CONVOLVE_CROSSFADE,
    CONVOLVE_BYPASS,
    CONVOLVE_IR_EACH,
    CONVOLVE_ROUTES,
    CONVOLVE_PARAM_COUNT,
};

enum {
    TAIL_KEEP,
    TAIL_CUT
};

enum {
    NORMALIZE_NONE,
    NORMALIZE_PEAK,
    NORMALIZE_ENERGY
};

extern const char *const ffl_tail_names[];
extern const fftflow_param ffl_convolve_params[CONVOLVE_PARAM_COUNT];

/* Which channel of the filter takes which input to which output. */
typedef struct ffl_routing {
    fftflow_array *array; /* NULL where there are only single paths, or no filter at all */
    bool is_identity;     /* a bypassed stage has no filter, and an impulse stands in */
    int64_t inputs;
    int64_t outputs;
    bool is_matrix; /* else each input goes to the output of its own number */
    bool gives_iq;  /* the input is IQ, or some taps are complex */
    int64_t taps;   /* of the longest, at the stream's rate */
    int64_t paths;  /* at most */
    /* Single paths, which replace those of `array`: by output, then by input. */
    const ffl_path_setting *singles;
    int64_t single_count;
} ffl_routing;

static inline bool ffl_convolve_has_filter(const fftflow_stage *stage)
{
    return stage->arrays[CONVOLVE_IR] || stage->arrays[CONVOLVE_TAPS] ||
           stage->arrays[CONVOLVE_IR_EACH] || stage->arrays[CONVOLVE_ROUTES] ||
           stage->path_count > 0;
}

/* How many taps there are at `rate`, after `delay`. Refuses none, and too many. */
fftflow_status ffl_count_taps(const fftflow_array_info *taps, double rate, int64_t delay,
                              int64_t *count);

/* Refuses a filter that is missing or does not fit the stream. Reads no taps. */
fftflow_status ffl_routing_find(const fftflow_stage *stage, const fftflow_stream *in,
                                ffl_routing *routing);

/* The channel of routing->array, or -1. */
int64_t ffl_routing_channel(const ffl_routing *routing, int64_t input, int64_t output);

ffl_demand ffl_routing_demand(const ffl_routing *routing);

fftflow_status ffl_check_block_size(double block);

/* Refuses settings that are each in range but do not go together. */
fftflow_status ffl_convolve_check(const fftflow_stage *stage, const fftflow_stream *in,
                                  const fftflow_stream *out);

#endif
