/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats/wav_chunks.h"

#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "base/util.h"
#include "io/bytes/endian.h"
#include "io/formats/id3.h"
#include "io/formats/wav.h"

/* EBU Tech 3285. */
#define BEXT_TIME_REFERENCE 338
#define BEXT_VERSION 346
#define BEXT_LOUDNESS 412
#define BEXT_LOUDNESS_FIELDS 5
#define BEXT_NOT_MEASURED 0x7fff
/* As SpectraVue and SDR# write it. SDR Console has XML there. */
#define AUXI_FREQUENCY 32
/* AES46. */
#define CART_TIMERS 684
#define CART_TIMER_COUNT 8

static const char kept[][5] = {"bext", "iXML", "axml", "chna", "cart", "LIST",
                               "cue ", "plst", "smpl", "inst", "acid", "id3 ",
                               "ID3 ", "_PMX", "guan", "wamd", "auxi"};
static const char dropped[][5] = {"JUNK", "junk", "PAD ", "FLLR", "fact", "PEAK", "levl", "MD5 "};

static bool is_among(const uint8_t *id, size_t size, const char (*ids)[5], size_t count)
{
    for (size_t i = 0; i < count; i++) {
        if (id[0] == (uint8_t)ids[i][0] && memcmp(id, ids[i], size < 4 ? size : 4) == 0)
            return true;
    }
    return false;
}

bool ffl_wav_chunk_is_kept(const uint8_t *id)
{
    return is_among(id, 4, kept, FFL_COUNT(kept));
}

bool ffl_wav_chunk_is_known(const uint8_t *id, size_t size)
{
    return is_among(id, size, kept, FFL_COUNT(kept)) ||
           is_among(id, size, dropped, FFL_COUNT(dropped));
}

fftflow_status ffl_wav_chunk_append(ffl_buffer *chunks, const char *id, const void *body,
                                    size_t size)
{
    uint8_t header[FFL_CHUNK_HEADER_SIZE];

    ffl_put_le(mempcpy(header, id, 4), size, 4);
    FFL_TRY(ffl_buffer_append(chunks, header, sizeof header));
    FFL_TRY(ffl_buffer_append(chunks, body, size));
    return ffl_buffer_append(chunks, NULL, size % 2);
}

const uint8_t *ffl_wav_chunk_next(const ffl_buffer *chunks, const uint8_t *chunk)
{
    const size_t size = chunk ? ffl_get_le32(chunk + 4) : 0;
    const size_t at =
        chunk ? (size_t)(chunk - chunks->data) + FFL_CHUNK_HEADER_SIZE + size + size % 2 : 0;

    return at < chunks->size ? chunks->data + at : NULL;
}

typedef struct chunk_edit {
    const fftflow_writer *writer;
    const ffl_metadata *metadata;
    bool is_resampled;
    ffl_buffer body;
} chunk_edit;

static uint64_t moved(const chunk_edit *edit, uint64_t position)
{
    return ffl_metadata_move(edit->metadata, edit->writer->stream.rate, position);
}

/* A field of 32 bits, if the chunk has it. `beyond` is 1 where it names a span's last frame. */
static void move_field(const chunk_edit *edit, size_t at, uint64_t beyond)
{
    if (at + 4 > edit->body.size || ffl_get_le32(edit->body.data + at) == UINT32_MAX)
        return;

    const uint64_t end = moved(edit, ffl_get_le32(edit->body.data + at) + beyond);
    ffl_put_le(edit->body.data + at, (uint64_t)ffl_clamp((int64_t)(end - beyond), 0, UINT32_MAX),
               4);
}

static void update_bext(const chunk_edit *edit)
{
    uint8_t *body = edit->body.data;

    if (edit->body.size < BEXT_LOUDNESS + 2 * BEXT_LOUDNESS_FIELDS)
        return;
    ffl_put_le(body + BEXT_TIME_REFERENCE, moved(edit, ffl_get_le64(body + BEXT_TIME_REFERENCE)),
               8);
    for (size_t i = 0; i < BEXT_LOUDNESS_FIELDS && ffl_get_le16(body + BEXT_VERSION) >= 2; i++)
        ffl_put_le(body + BEXT_LOUDNESS + 2 * i, BEXT_NOT_MEASURED, 2);
}

/* After a count, each point has its place in play order at 4, and in the samples at 20. */
static void update_cues(const chunk_edit *edit)
{
    for (size_t at = 4; at < edit->body.size; at += 24) {
        move_field(edit, at + 4, 0);
        move_field(edit, at + 20, 0);
    }
}

/* The period in nanoseconds is at 8, the count of loops at 28, and each loop's span at 8 and 12. */
static void update_sampler(const chunk_edit *edit)
{
    if (edit->body.size < 36 || !edit->is_resampled)
        return;

    const size_t loops = ffl_get_le32(edit->body.data + 28);
    ffl_put_le(edit->body.data + 8,
               (uint64_t)fmin(round(1e9 / edit->writer->stream.rate), UINT32_MAX), 4);
    for (size_t i = 0, at = 36; i < loops && at < edit->body.size; i++, at += 24) {
        move_field(edit, at + 8, 0);
        move_field(edit, at + 12, 1);
    }
}

/* The length of a region follows the number of its cue point. */
static void update_regions(const chunk_edit *edit)
{
    const uint8_t *body = edit->body.data;

    for (uint64_t at = 4;
         at + FFL_CHUNK_HEADER_SIZE <= edit->body.size && ffl_has_id(body, "adtl");) {
        const uint64_t size = ffl_get_le32(body + at + 4);

        if (ffl_has_id(body + at, "ltxt"))
            move_field(edit, at + FFL_CHUNK_HEADER_SIZE + 4, 0);
        at += FFL_CHUNK_HEADER_SIZE + size + size % 2;
    }
}

static void update_auxi(const chunk_edit *edit)
{
    uint8_t *body = edit->body.data;

    if (edit->body.size < AUXI_FREQUENCY + 4 || body[0] == '<' || body[0] == 0xff)
        return;

    const double frequency = edit->writer->stream.is_detuned
                                 ? 0
                                 : ffl_get_le32(body + AUXI_FREQUENCY) +
                                       ffl_metadata_retuning(edit->metadata, &edit->writer->stream);
    ffl_put_le(body + AUXI_FREQUENCY, (uint64_t)fmin(fmax(round(frequency), 0), UINT32_MAX), 4);
}

/* Overwrites each stretch from `open` to `close` with spaces, and says whether there was one. */
static bool blank(const chunk_edit *edit, const char *open, const char *close)
{
    char *at = (char *)edit->body.data;
    char *end = NULL;
    bool has_found = false;

    while ((at = strstr(at, open)) && (end = strstr(at + strlen(open), close))) {
        memset(at, ' ', (size_t)(end - at) + strlen(close));
        has_found = true;
    }
    return has_found;
}

/* Moves the whole number that follows each `label`, in text. */
static fftflow_status move_numbers(chunk_edit *edit, const char *label)
{
    const char *from = (const char *)edit->body.data;
    const char *end = from + edit->body.size;
    ffl_buffer text = {0};
    fftflow_status status = FFTFLOW_OK;

    for (const char *at = from; status == FFTFLOW_OK && (at = strstr(at, label));) {
        char number[24];
        char *after = NULL;

        at += strlen(label);
        at += strspn(at, " ");
        if (*at < '0' || *at > '9')
            continue;
        snprintf(number, sizeof number, "%" PRIu64, moved(edit, strtoull(at, &after, 10)));
        status = ffl_buffer_append(&text, from, (size_t)(at - from));
        if (status == FFTFLOW_OK)
            status = ffl_buffer_append(&text, number, strlen(number));
        from = at = after;
    }
    if (status == FFTFLOW_OK)
        status = ffl_buffer_append(&text, from, (size_t)(end - from));
    ffl_buffer_clear(&edit->body);
    edit->body = text;
    return status;
}

static fftflow_status update_ixml(chunk_edit *edit)
{
    static const char *const levels[][2] = {
        {"<LOUDNESS>", "</LOUDNESS>"},
        {"<BWF_LOUDNESS_VALUE>", "</BWF_LOUDNESS_VALUE>"},
        {"<BWF_LOUDNESS_RANGE>", "</BWF_LOUDNESS_RANGE>"},
        {"<BWF_MAX_TRUE_PEAK_LEVEL>", "</BWF_MAX_TRUE_PEAK_LEVEL>"},
        {"<BWF_MAX_MOMENTARY_LOUDNESS>", "</BWF_MAX_MOMENTARY_LOUDNESS>"},
        {"<BWF_MAX_SHORT_TERM_LOUDNESS>", "</BWF_MAX_SHORT_TERM_LOUDNESS>"},
    };

    for (size_t i = 0; i < FFL_COUNT(levels); i++)
        blank(edit, levels[i][0], levels[i][1]);
    if (edit->metadata->is_remixed && blank(edit, "<TRACK_LIST>", "</TRACK_LIST>"))
        FFL_WRITER_NOTIFY(edit->writer, FFTFLOW_INFO,
                          "iXML's list of tracks is for other channels, and is left out");
    if (!edit->is_resampled)
        return FFTFLOW_OK;
    /* These two only repeat bext. iXML's own timestamp has its own rate. */
    blank(edit, "<BWF_TIME_REFERENCE_LOW>", "</BWF_TIME_REFERENCE_LOW>");
    blank(edit, "<BWF_TIME_REFERENCE_HIGH>", "</BWF_TIME_REFERENCE_HIGH>");
    FFL_TRY(move_numbers(edit, "<SYNC_POINT_LOW>"));
    FFL_TRY(move_numbers(edit, "<SYNC_POINT_EVENT_DURATION>"));
    return move_numbers(edit, "<FILE_SAMPLE_RATE>");
}

static fftflow_status update_body(chunk_edit *edit, const uint8_t *id)
{
    if (ffl_has_id(id, "bext")) {
        update_bext(edit);
    } else if (ffl_has_id(id, "cue ")) {
        update_cues(edit);
    } else if (ffl_has_id(id, "smpl")) {
        update_sampler(edit);
    } else if (ffl_has_id(id, "LIST")) {
        update_regions(edit);
    } else if (ffl_has_id(id, "auxi")) {
        update_auxi(edit);
    } else if (ffl_has_id(id, "cart")) {
        for (size_t i = 0; i < CART_TIMER_COUNT; i++)
            move_field(edit, CART_TIMERS + 8 * i + 4, 0);
    } else if (ffl_has_id(id, "id3 ") || ffl_has_id(id, "ID3 ")) {
        ffl_id3_drop_outdated(edit->body.data, edit->body.size);
    } else if (ffl_has_id(id, "iXML")) {
        return update_ixml(edit);
    } else if (ffl_has_id(id, "axml")) {
        blank(edit, "<loudnessMetadata", "</loudnessMetadata>");
        return edit->is_resampled ? move_numbers(edit, "sampleRate=\"") : FFTFLOW_OK;
    } else if (ffl_has_id(id, "guan") && edit->is_resampled) {
        return move_numbers(edit, "\nSamplerate:");
    }
    return FFTFLOW_OK;
}

fftflow_status ffl_wav_chunks_update(const fftflow_writer *writer, const ffl_metadata *metadata,
                                     ffl_buffer *chunks)
{
    const ffl_buffer *old = &metadata->wav_chunks;
    chunk_edit edit = {writer, metadata, metadata->rate != writer->stream.rate};
    fftflow_status status = FFTFLOW_OK;
    bool drops_adm = false;

    for (const uint8_t *chunk = NULL; (chunk = ffl_wav_chunk_next(old, chunk));)
        drops_adm |= metadata->is_remixed && ffl_has_id(chunk, "chna");
    if (drops_adm)
        FFL_WRITER_NOTIFY(writer, FFTFLOW_INFO,
                          "the chunks chna and axml are for other channels, and are left out");
    for (const uint8_t *chunk = NULL;
         status == FFTFLOW_OK && (chunk = ffl_wav_chunk_next(old, chunk));) {
        if (drops_adm && (ffl_has_id(chunk, "chna") || ffl_has_id(chunk, "axml")))
            continue;
        status =
            ffl_buffer_append(&edit.body, chunk + FFL_CHUNK_HEADER_SIZE, ffl_get_le32(chunk + 4));
        if (status == FFTFLOW_OK && edit.body.size > 0)
            status = update_body(&edit, chunk);
        if (status == FFTFLOW_OK)
            status =
                ffl_wav_chunk_append(chunks, (const char *)chunk, edit.body.data, edit.body.size);
        ffl_buffer_clear(&edit.body);
    }
    return status;
}
