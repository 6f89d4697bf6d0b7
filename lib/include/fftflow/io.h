/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Signals, spectra and arrays in files. The path "-" is standard input or output. */
#ifndef FFTFLOW_IO_H
#define FFTFLOW_IO_H

#include <fftflow/array.h>

FFTFLOW_BEGIN_DECLS

typedef struct fftflow_read_settings {
    const char *raw;   /* the sample format of a file with no header, such as "s16le" */
    double rate;       /* for a file that does not say */
    uint64_t channels; /* likewise */
    fftflow_listener listener;
    /* A table's channels, in order: names, or numbers from 1, as in "x,4-6". NULL for all. */
    const char *columns;
    const char *time_column; /* a name, a number or "none"; NULL to find it */
    uint64_t skip_rows;      /* lines to pass over before a table */
    bool transpose;          /* a table or .npy has a channel in each row */
    bool iq;                 /* each pair of channels is the I and Q of one */
    uint64_t reserved[4];
} fftflow_read_settings;

typedef struct fftflow_file_info {
    fftflow_stream stream;  /* as fftflow_reader_read() gives it */
    uint64_t frames;        /* or FFTFLOW_UNKNOWN */
    uint64_t signal_frames; /* the length of the signal behind a spectrum, or FFTFLOW_UNKNOWN */
    uint64_t channel_mask;  /* speakers, as in WAVE_FORMAT_EXTENSIBLE; 0 for none */
    const char *raw;        /* the sample format where the file has no header, else NULL */
    bool is_seekable;
    bool is_text;
    /* A warning has told of input that is cut short, damaged or unread. Final at FFTFLOW_END. */
    bool is_incomplete;
    const char *container;            /* "WAV", "FLAC", "raw", "NumPy", "table" and so on */
    const char *const *channel_names; /* one for each channel; or NULL */
    const char *time_column;          /* the name of a table's column of times, or NULL */
    const char *left_out;             /* a phrase for what is not read as samples, or NULL */
    bool centre_varies; /* the stream's centre frequency is only the first of several */
} fftflow_file_info;

/* One thread at a time may use a reader or a writer. */
typedef struct fftflow_reader fftflow_reader;
typedef struct fftflow_writer fftflow_writer;

/* `settings` may be NULL. */
FFTFLOW_API fftflow_status fftflow_reader_open(const char *path,
                                               const fftflow_read_settings *settings,
                                               fftflow_reader **reader);
FFTFLOW_API void fftflow_reader_close(fftflow_reader *reader);

/* The result belongs to the reader. */
FFTFLOW_API const fftflow_file_info *fftflow_reader_get_info(const fftflow_reader *reader);

/*
 * Reads from 1 to `room` frames, or returns FFTFLOW_END. It gives fewer than `room` only at the
 * end, or where a pipe has no more for now.
 */
FFTFLOW_API fftflow_status fftflow_reader_read(fftflow_reader *reader, void *data, uint64_t room,
                                               uint64_t *frames);
FFTFLOW_API fftflow_status fftflow_reader_seek(fftflow_reader *reader, uint64_t frame);

/*
 * What a file says beside its samples: tags, pictures, cue points, the names of columns, the time
 * column, SigMF's metadata. It never changes, outlives its reader, and may be used on any thread.
 */
typedef struct fftflow_metadata fftflow_metadata;

/* Gives a new reference. */
FFTFLOW_API fftflow_status fftflow_reader_get_metadata(const fftflow_reader *reader,
                                                       fftflow_metadata **metadata);

/* Both take NULL. The first returns its argument. */
FFTFLOW_API fftflow_metadata *fftflow_metadata_ref(fftflow_metadata *metadata);
FFTFLOW_API void fftflow_metadata_unref(fftflow_metadata *metadata);

/* Reads a whole file, such as a window or a matrix. `settings` may be NULL. */
FFTFLOW_API fftflow_status fftflow_array_load(const char *path,
                                              const fftflow_read_settings *settings,
                                              fftflow_array **array);

/*
 * The same for a filter's taps. It also refuses a table of frequencies and levels, and warns of
 * other things that pass for taps, such as IIR sections and integers that are read as floats.
 */
FFTFLOW_API fftflow_status fftflow_filter_load(const char *path,
                                               const fftflow_read_settings *settings,
                                               fftflow_array **array);

/* Writes a whole array as .npy, or as text with a line for each row: .csv, .tsv, .txt or "-". */
FFTFLOW_API fftflow_status fftflow_array_save(const char *path, const fftflow_array *array);

typedef struct fftflow_write_settings {
    /* Its format is a wish, which the container may not grant unless `format_is_required`. */
    fftflow_stream stream;
    bool format_is_required;
    const char *raw; /* write no header, in this sample format; else the path's extension decides */
    uint64_t expected_frames;            /* a hint, or 0 */
    uint64_t channel_mask;               /* to write; that of `stream` is not read */
    const fftflow_reader *metadata_from; /* tags and names to keep; read only while opening */
    fftflow_listener listener;
    uint64_t bitrate; /* of a lossy format, in bits a second; 0 for its default */
    const char *type; /* an extension, such as "flac", that stands in for the path's; or NULL */
    /*
     * In place of `metadata_from`, and likewise read only while opening. Positions in either are
     * moved to the stream's rate, and frequencies to its `centre_frequency` unless that is 0. What
     * the new samples make untrue is left out.
     */
    const fftflow_metadata *metadata;
    /*
     * For each channel, the channel of the metadata's file that it comes from, counting from 1, or
     * 0 for a mix. NULL means that the channels are the same, if their number is.
     */
    const uint64_t *channel_origins;
    uint64_t reserved[4];
} fftflow_write_settings;

/* A regular file is written beside its target, which stays as it was until the commit. */
FFTFLOW_API fftflow_status fftflow_writer_open(const char *path,
                                               const fftflow_write_settings *settings,
                                               fftflow_writer **writer);

/* What fftflow_writer_write() takes. The result belongs to the writer. */
FFTFLOW_API const fftflow_stream *fftflow_writer_get_stream(const fftflow_writer *writer);

FFTFLOW_API fftflow_status fftflow_writer_write(fftflow_writer *writer, const void *data,
                                                uint64_t frames);

/* Puts the whole file in place. `signal_frames` is used for a spectrum: its signal's length. */
FFTFLOW_API fftflow_status fftflow_writer_commit(fftflow_writer *writer, uint64_t signal_frames);

/* Discards what was not committed. */
FFTFLOW_API void fftflow_writer_close(fftflow_writer *writer);

FFTFLOW_END_DECLS

#endif
