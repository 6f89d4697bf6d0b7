/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * What a type of stage implements. A node is a stage at work in a chain: it reads one link and
 * writes the next, through the back-end table alone.
 */
#ifndef FFL_STAGES_NODE_H
#define FFL_STAGES_NODE_H

#include <fftflow/chain.h>

#include "backends/arena.h"
#include "base/array.h"
#include "base/text.h"

#define FFL_MAX_PARAMS 16
#define FFL_METHOD_SIZE 640

/* For `takes` and `gives` in fftflow_stage_info. */
#define FFL_SIGNALS (1U << FFTFLOW_SIGNAL)
#define FFL_SPECTRA (1U << FFTFLOW_SPECTRUM)

typedef struct ffl_node ffl_node;
typedef struct ffl_stage_type ffl_stage_type;

struct fftflow_stage {
    const ffl_stage_type *type;
    /* By the index of the parameter. They are within their ranges. */
    double numbers[FFL_MAX_PARAMS];
    fftflow_array *arrays[FFL_MAX_PARAMS];
    ffl_path_setting *paths; /* by output, then by input */
    int64_t path_count;
    int64_t path_room;
};

/*
 * The stream between two nodes. A signal's ring has a row for each channel and is addressed by
 * position in the stream. A spectrum's has one row, which holds this step's frames from its start.
 */
typedef struct ffl_link {
    fftflow_stream stream;
    ffl_ring ring;
    int64_t step_frames; /* the most that one step adds */
    int64_t lookahead;   /* how far past `written` the writer may write */
    int64_t history;     /* how far before `step_begin` the reader may read */

    int64_t most_frames; /* that the stream will have, or 0 */
    int64_t oldest;      /* what came before this was lost before `history` grew */
    int64_t step_begin;
    int64_t written;
    bool has_ended;
    int64_t signal_frames; /* the length of the signal behind a spectrum, or -1 */

    /* For joined operations; see joining.h. */
    struct ffl_analysis *analysis; /* the STFT that gives this spectrum, perhaps through a mask */
    bool is_joined;                /* its reader does its writer's work, so it has no ring */
    ffl_order order;
    bool is_read_in_place;    /* its reader's word, which only a poll may change */
    bool is_written_in_place; /* and its writer's, that it will put all of its frames there */
    int64_t span_frames;      /* if not 0, this takes the place of `step_frames` during a span */
    ffl_samples samples;      /* the caller's memory for the span, where it is lent */
    int64_t counted;          /* the non-finite values among them are counted up to here */
    int64_t placed_begin;     /* what the step has written among them */
    int64_t placed_end;
} ffl_link;

/* How much of a stream there is, in the terms of a link. */
typedef struct ffl_extent {
    int64_t frames;
    bool has_ended;
    int64_t signal_frames;
    bool is_draining; /* the input has paused, so a block that is part full counts too */
} ffl_extent;

/* The index of the counters that take what has been counted before. */
#define FFL_IGNORED_COUNTERS 1

/* What keeps a chain within its limit on a card. */
typedef struct ffl_budget {
    int64_t sharers;     /* the nodes that take a signal, among which scratch is divided */
    int64_t step_bytes;  /* for all that grows with the length of a step */
    double step_seconds; /* of the stream, which fill that where no link is joined away */
} ffl_budget;

/* What the nodes of a chain share. */
typedef struct ffl_runtime {
    ffl_context *context;
    ffl_workers *workers;
    ffl_queue *queue;
    ffl_arena arena;
    fftflow_format precision;
    fftflow_pace pace;
    fftflow_listener listener;
    int64_t expected_frames;  /* a hint, or 0 */
    int64_t expected_streams; /* likewise */
    int64_t most_frames;      /* a promise, or 0 */
    ffl_budget budget;
    ffl_order input_order;
    ffl_order output_order;
    void *counters;  /* two ffl_counters on the device */
    ffl_link second; /* the frames of the second input that go with this step's */
} ffl_runtime;

/* A type's own struct begins with this, and starts as zeros. */
struct ffl_node {
    const ffl_stage_type *type;
    ffl_runtime *runtime;
    ffl_link *in;
    ffl_link *out;

    int64_t block_frames;   /* input frames that give a result; 1 unless `create` sets it */
    int64_t preferred_step; /* input frames that make a step efficient, or 0 */
    int64_t step_bytes;     /* of its own, for each frame of input that a step may have */
    /*
     * As in fftflow_chain_stats, but in samples of the node's own input signal. `own_bytes` is
     * device memory outside the runtime's arena.
     */
    _Atomic int64_t latency;
    _Atomic int64_t tail;
    _Atomic int64_t ringing;
    _Atomic int64_t own_bytes;
    bool reads_second;            /* `create` sets it */
    char method[FFL_METHOD_SIZE]; /* see ffl_node_explain() */
};

/* What a stage will need, told from its settings before there is a device. */
typedef struct ffl_demand {
    double cpu_nanoseconds; /* of one core, for a frame of input */
    bool needs_f64;         /* f32 arithmetic would miss the accuracy of f32 results */
} ffl_demand;

/*
 * What runs in the place of one or more stages of a graph. What it starts as leaves the
 * stage as it is. The planner frees `stages` whatever the result, and may lower them no further.
 */
typedef struct ffl_lowering {
    const fftflow_listener *listener; /* given by the planner */
    int64_t taken;                    /* stages of the graph */
    fftflow_stage *stages[2];
    char note[FFL_METHOD_SIZE]; /* begins the method of the first */
} ffl_lowering;

/*
 * A function that a type has no use for is NULL, except describe and demand, and count and run
 * unless it is always lowered.
 */
struct ffl_stage_type {
    fftflow_stage_info info;
    const fftflow_param *params;
    int param_count;
    bool has_paths;
    size_t node_size;

    /* `out` starts as a copy of `in`, which is valid. */
    fftflow_status (*describe)(const fftflow_stage *stage, const fftflow_stream *in,
                               fftflow_stream *out);
    ffl_demand (*demand)(const fftflow_stage *stage, const fftflow_stream *in);
    /* For a type that describes only spectra: the size of the STFT that it wants for a signal. */
    int64_t (*fft_size_for)(const fftflow_stage *stage, const fftflow_stream *signal);
    /*
     * The input channel behind an output channel, both counting from 1, or 0 for a mix. Without it,
     * channels stay the same if their number does.
     */
    uint64_t (*origin)(const fftflow_stage *stage, const fftflow_stream *in, uint64_t channel);
    /*
     * Offers stages that do the work of this one, stages[0], and perhaps of those after it, among
     * `count` that all fit their inputs. An update of a stage that it takes goes to that stage's
     * own type, with the first node.
     */
    fftflow_status (*lower)(const fftflow_stage *const *stages, int64_t count,
                            const fftflow_stream *in, ffl_lowering *lowering);

    /*
     * Setting up, in three rounds over the chain. `create` knows the streams. `reserve` also knows
     * in->step_frames; it sets in->history, out->lookahead and out->step_frames, which starts as
     * the input's, and reserves memory. `start` has that memory, and plans and uploads.
     */
    fftflow_status (*create)(ffl_node *node, const fftflow_stage *stage);
    fftflow_status (*reserve)(ffl_node *node);
    fftflow_status (*start)(ffl_node *node);
    /* Called however far setting up came, and with the queue idle. */
    void (*destroy)(ffl_node *node);

    /* The output so far, for this much input. After a drain, more may have been written. */
    int64_t (*count)(const ffl_node *node, ffl_extent in);
    /*
     * Writes `frames` at out->written, and takes in the step's input even where that is 0. It may
     * lower `frames` once the input has ended.
     */
    fftflow_status (*run)(ffl_node *node, int64_t *frames);
    /* Queues work that no result is waiting for yet. */
    fftflow_status (*run_ahead)(ffl_node *node);
    fftflow_status (*reset)(ffl_node *node);

    /* `update` runs on any thread, and leaves the change for `poll` to take between steps. */
    fftflow_status (*update)(ffl_node *node, const fftflow_stage *stage);
    fftflow_status (*poll)(ffl_node *node);
};

/* NULL where there is none of that name. */
const ffl_stage_type *ffl_find_stage_type(const char *name);

/* A stage with its defaults, of a type that need not be listed. */
fftflow_status ffl_stage_new(const ffl_stage_type *type, fftflow_stage **stage);

/* Adds a phrase to what fftflow_chain_explain() says of a node's method. For setting up. */
void ffl_node_explain(ffl_node *node, const char *format, ...) FFL_PRINTF(2);

/* The `count` of a type that gives a frame for each that it takes. */
int64_t ffl_count_every_frame(const ffl_node *node, ffl_extent in);

/* The most frames that the next step may add. */
static inline int64_t ffl_link_room(const ffl_link *link)
{
    return link->span_frames ? link->span_frames : link->step_frames;
}

static inline ffl_ring_source ffl_link_source(const ffl_link *link)
{
    return (ffl_ring_source){link->ring, ffl_max(link->oldest, link->step_begin - link->history),
                             link->written};
}

/* Whether the stream is played as it is made, so that every step must be short. */
static inline bool ffl_runtime_is_live(const ffl_runtime *runtime)
{
    return runtime->pace == FFTFLOW_PACE_LIVE || runtime->pace == FFTFLOW_PACE_CALLBACK;
}

/* Queues an operation of the runtime's precision. */
#define FFL_RUN(runtime, op_kind, ...)                                                             \
    FFL_ON((runtime)->queue, run, &(ffl_op){op_kind, (runtime)->precision, __VA_ARGS__})

#endif
