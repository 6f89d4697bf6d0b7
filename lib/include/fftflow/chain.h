/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A graph at work on one device, and the calls that stream through it. */
#ifndef FFTFLOW_CHAIN_H
#define FFTFLOW_CHAIN_H

#include <fftflow/buffer.h>
#include <fftflow/graph.h>

FFTFLOW_BEGIN_DECLS

/* What block and slot sizes are chosen for. */
typedef enum fftflow_pace {
    FFTFLOW_PACE_BULK,     /* throughput */
    FFTFLOW_PACE_LIVE,     /* a short delay */
    FFTFLOW_PACE_CALLBACK, /* fftflow_chain_process_block() */
    FFTFLOW_PACE_RESIDENT, /* throughput, for spans that are on the device */
} fftflow_pace;

typedef struct fftflow_chain_settings {
    fftflow_stream input;
    fftflow_format precision;     /* of the arithmetic: FFTFLOW_F32, the default, or FFTFLOW_F64 */
    fftflow_format output_format; /* by default that of the arithmetic */
    fftflow_pace pace;
    bool dither; /* add TPDF dither to integer output */
    /*
     * Results are handed over as soon as their work is queued, and come down only when they are
     * prefetched or mapped. Slots and results get their host memory on first use.
     */
    bool keep_on_device;

    /* With no device the chain opens its own, and "auto" weighs `expected_frames` if it is set. */
    fftflow_device *device;
    fftflow_device_settings device_settings;

    uint64_t expected_frames;  /* a hint: the length of a stream, or 0 */
    uint64_t expected_streams; /* a hint: how many such streams the device will serve */
    uint64_t slots;            /* pieces in flight, from 2; by default 3 */
    uint64_t slot_frames;      /* input frames in a piece; by default chosen from the job */
    fftflow_listener listener; /* hears the stages, for as long as the chain lives */
    /* A spectrum for "math" to take its operand from, or NULL. See fftflow_chain_send_pair(). */
    const fftflow_stream *second_input;
    /*
     * The signal is planar: a row of samples for each channel, where an IQ sample is a pair. A
     * stride counts frames from one row to the next; in a buffer it is the buffer's frames.
     */
    bool planar_input;
    bool planar_output;
    /* A promise that no stream is longer, which can save work, or 0. One that is may be refused. */
    uint64_t most_frames;
    uint64_t reserved[14];
} fftflow_chain_settings;

typedef struct fftflow_chain_info {
    fftflow_stream input;
    fftflow_stream output;
    fftflow_device *device; /* borrowed */
    uint64_t slots;
    uint64_t slot_frames;
    uint64_t block_frames; /* input frames that make the first stage with blocks give a result */
} fftflow_chain_info;

typedef struct fftflow_chain_stats {
    /* These count from fftflow_chain_new(). */
    uint64_t bytes_up;
    uint64_t bytes_down;
    /* These count from the last reset, over the work that is complete. */
    uint64_t clipped;    /* output values that did not fit their format */
    uint64_t non_finite; /* input values taken as zero */
    double peak;         /* the largest output value, before clipping */
    /* These are in samples of the input's signal, rounded up, and a filter change can move them. */
    uint64_t latency; /* the longest that a sample waits for its result */
    uint64_t tail;    /* how much longer the output is than the input */
    uint64_t ringing; /* how long after a sample the output still depends on it */
    /* What the chain holds now. */
    uint64_t device_bytes;
    uint64_t pinned_bytes;
    /* The peak is so low that integers hold little but rounding, or that f32 loses digits. */
    bool is_rounded_away;
    /* The output is features in dB, and nearly all of them are at their db-floor. */
    bool is_on_floor;
    uint64_t reserved[7];
} fftflow_chain_stats;

/*
 * One thread at a time may use a chain, except where a function says otherwise. It allocates and
 * plans only when it is made or updated, or when the caller holds more results than it has slots.
 * Once the device or an allocation has failed in mid-stream, every call fails the same way, and the
 * chain can only be freed. Where a stage refuses the stream, as FFTFLOW_ERROR_DATA, that lasts only
 * until a reset.
 */
typedef struct fftflow_chain fftflow_chain;

/* With no stages, the chain only converts the format and the layout. */
FFTFLOW_API fftflow_status fftflow_chain_new_from_graph(const fftflow_chain_settings *settings,
                                                        const fftflow_graph *graph,
                                                        fftflow_chain **chain);
/* The same for exactly these stages: no STFT or inverse is added. */
FFTFLOW_API fftflow_status fftflow_chain_new(const fftflow_chain_settings *settings,
                                             fftflow_stage *const *stages, uint64_t stage_count,
                                             fftflow_chain **chain);
FFTFLOW_API void fftflow_chain_free(fftflow_chain *chain);

/* Any thread may call these two. The info belongs to the chain, and never changes. */
FFTFLOW_API const fftflow_chain_info *fftflow_chain_get_info(const fftflow_chain *chain);
FFTFLOW_API void fftflow_chain_get_stats(const fftflow_chain *chain, fftflow_chain_stats *stats);

/*
 * Writes lines for people to read: each link's shape and rate, and how each stage is computed. As
 * snprintf() does, it returns the length of the whole and writes what fits in `room`.
 */
FFTFLOW_API size_t fftflow_chain_explain(const fftflow_chain *chain, char *text, size_t room);

/* The length of the output of a whole stream of `input_frames`. */
FFTFLOW_API uint64_t fftflow_chain_count_output(const fftflow_chain *chain, uint64_t input_frames);

/*
 * The same in samples of the output's signal: for a spectrum, the length of the signal behind it.
 * FFTFLOW_UNKNOWN where the input is a spectrum too, and the chain has not been told that length.
 */
FFTFLOW_API uint64_t fftflow_chain_count_signal(const fftflow_chain *chain, uint64_t input_frames);

/*
 * Tells a chain that takes a spectrum how long its signal was, at any time before the last frame
 * is sent. The inverse needs it to end on the right sample, and other stages to know the extra
 * frame. Without it the signal ends at the last frame's centre. A reset forgets it.
 */
FFTFLOW_API fftflow_status fftflow_chain_set_signal_frames(fftflow_chain *chain, uint64_t frames);

/*
 * Gives the graph's stage `index` the live parameters of `stage`, from the next piece that is
 * started. A new filter is prepared inside this call, which may run on another thread while the
 * stream goes on, one update at a time. On failure the chain goes on as it was.
 */
FFTFLOW_API fftflow_status fftflow_chain_update(fftflow_chain *chain, uint64_t index,
                                                const fftflow_stage *stage);

/*
 * Send and receive. Input gathers in a slot, which starts when it is full. The three ways to send
 * can be mixed, and each returns FFTFLOW_AGAIN when results must be received before it can go on.
 */

/* Copies frames in; NULL is silence. `taken` is set in every case, and is `frames` on success. */
FFTFLOW_API fftflow_status fftflow_chain_send(fftflow_chain *chain, const void *data,
                                              uint64_t frames, uint64_t *taken);

/* The same for a chain with `planar_input`, whose fftflow_chain_send() takes only silence. */
FFTFLOW_API fftflow_status fftflow_chain_send_planar(fftflow_chain *chain, const void *data,
                                                     uint64_t stride, uint64_t frames,
                                                     uint64_t *taken);

/*
 * Starts frames of a buffer at once, from where they are: a result of another chain on the same
 * device does not leave it. Any other device's buffer is copied through the host.
 */
FFTFLOW_API fftflow_status fftflow_chain_send_buffer(fftflow_chain *chain, fftflow_buffer *buffer,
                                                     uint64_t offset, uint64_t frames,
                                                     uint64_t *taken);

/* Frames from `offset` on, either in a buffer or in host memory. */
typedef struct fftflow_source {
    fftflow_buffer *buffer;
    const void *data;
    uint64_t offset;
    uint64_t reserved[4];
} fftflow_source;

/*
 * The one way into a chain that has a second input: starts as many frames of each at once. Results
 * of other chains on the same device do not leave it, and `data` is copied.
 */
FFTFLOW_API fftflow_status fftflow_chain_send_pair(fftflow_chain *chain,
                                                   const fftflow_source *first,
                                                   const fftflow_source *second, uint64_t frames,
                                                   uint64_t *taken);

/*
 * Lends the free part of a slot to be filled in place; commit then says how much of it was. A
 * planar slot's stride is `slot_frames`.
 */
FFTFLOW_API fftflow_status fftflow_chain_acquire(fftflow_chain *chain, void **data,
                                                 uint64_t *frames);
FFTFLOW_API fftflow_status fftflow_chain_commit(fftflow_chain *chain, uint64_t frames);

/*
 * Gives the next result, which the caller unrefs. It never waits; fftflow_buffer_map() does. So
 * that transfers overlap, a result still in flight is held back until every slot is busy or the
 * chain is collected or finished. FFTFLOW_AGAIN asks for input; FFTFLOW_END follows the tail.
 */
FFTFLOW_API fftflow_status fftflow_chain_receive(fftflow_chain *chain, fftflow_buffer **buffer);

/* Makes receive give all that the input so far completes. Pads nothing; the stream goes on. */
FFTFLOW_API fftflow_status fftflow_chain_collect(fftflow_chain *chain);

/*
 * The same, and also computes the blocks that are only part full, so that receive gives all that
 * the input so far determines. The stream goes on. Such a block is computed again once it is full,
 * and its frames may differ in rounding from those of an undrained stream. So this is for a pause
 * in the input, not for every send.
 */
FFTFLOW_API fftflow_status fftflow_chain_drain(fftflow_chain *chain);

/* Ends the input, and makes receive give the rest, tail included. */
FFTFLOW_API fftflow_status fftflow_chain_finish(fftflow_chain *chain);

/* Lets transfers end, discards what was not received, and makes ready for a new stream. */
FFTFLOW_API fftflow_status fftflow_chain_reset(fftflow_chain *chain);

/*
 * The same, but it does not wait for spans that are still at work on the device. Until they are
 * done, the stats may count them.
 */
FFTFLOW_API fftflow_status fftflow_chain_restart(fftflow_chain *chain);

/* Or, in place of send and receive: from the caller's memory to the caller's memory. */

typedef struct fftflow_span {
    const void *input;
    uint64_t input_frames;
    void *output;         /* must not overlap the input */
    uint64_t output_room; /* in frames; too little is refused before any work */
    bool last;            /* finish the stream, tail included */
    /*
     * Both pointers are device memory. The work is ordered on `cuda_stream`, a cudaStream_t, and
     * the call does not wait for it. A stream that is being captured into a CUDA graph is refused.
     */
    bool on_device;
    void *cuda_stream;
    /* For a side that is planar; by default `input_frames` and `output_room`. */
    uint64_t input_stride;
    uint64_t output_stride;
    uint64_t reserved[6];
} fftflow_span;

/* Writes all that the input so far completes. Pinned memory is transferred with no copy. */
FFTFLOW_API fftflow_status fftflow_chain_process(fftflow_chain *chain, const fftflow_span *span,
                                                 uint64_t *output_frames);

/*
 * Says how many frames the span would write now, going by its `input_frames` and `last` alone. An
 * update that comes between the two calls may change that.
 */
FFTFLOW_API fftflow_status fftflow_chain_count_span(fftflow_chain *chain, const fftflow_span *span,
                                                    uint64_t *output_frames);

/*
 * For audio callbacks, at FFTFLOW_PACE_CALLBACK: takes `block_frames` and gives the same block,
 * with no allocation, lock or planning. `output` may be `input`. A delay that other calls would
 * remove comes out as leading silence. On the CPU, FFTW allocates for a block size with a large
 * prime factor. A planar block's stride is `block_frames`.
 */
FFTFLOW_API fftflow_status fftflow_chain_process_block(fftflow_chain *chain, const void *input,
                                                       void *output);

FFTFLOW_END_DECLS

#endif
