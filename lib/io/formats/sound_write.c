/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include <inttypes.h>
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include "base/stream.h"
#include "io/ascii.h"
#include "io/bytes/endian.h"
#include "io/bytes/system.h"
#include "io/encoder.h"
#include "io/formats/bitrate.h"
#include "io/formats/flac.h"
#include "io/formats/id3.h"
#include "io/formats/losses.h"
#include "io/formats/sound.h"
#include "io/formats/speakers.h"
#include "io/formats/wav.h"
#include "io/formats/wav_chunks.h"

/* Vorbis puts a whole call's samples on the stack, so calls stay small. */
#define PIECE_SAMPLES (16 * FFL_SOUND_MAX_CHANNELS)

#define LOSSY_LIMIT 256.0F
/* With much more, libsndfile cannot read back AIFF or CAF, and drops the tags of Opus. */
#define MAX_HEADER_TAGS 8000
#define MAX_OPUS_TAGS 32000
#define HTK_TICKS 10000000 /* a second */

typedef struct container {
    const char *extension;
    int format;       /* with the codec, where the extension implies one */
    int64_t max_size; /* where its header counts in 32 bits, else 0 */
} container;

static const container containers[] = {
    {"w64", SF_FORMAT_W64},
    {"flac", SF_FORMAT_FLAC},
    {"aiff", SF_FORMAT_AIFF, UINT32_MAX},
    {"aif", SF_FORMAT_AIFF, UINT32_MAX},
    {"aifc", SF_FORMAT_AIFF, UINT32_MAX},
    {"caf", SF_FORMAT_CAF},
    {"au", SF_FORMAT_AU},
    {"snd", SF_FORMAT_AU},
    {"ogg", SF_FORMAT_OGG | SF_FORMAT_VORBIS},
    {"oga", SF_FORMAT_OGG | SF_FORMAT_VORBIS},
    {"opus", SF_FORMAT_OGG | SF_FORMAT_OPUS},
    {"mp3", SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III},
    {"sph", SF_FORMAT_NIST},
    {"nist", SF_FORMAT_NIST},
    {"sf", SF_FORMAT_IRCAM},
    {"mat", SF_FORMAT_MAT5, INT32_MAX},
    {"paf", SF_FORMAT_PAF},
    {"pvf", SF_FORMAT_PVF},
    {"voc", SF_FORMAT_VOC, 1 << 24},
    {"avr", SF_FORMAT_AVR, INT32_MAX},
    {"htk", SF_FORMAT_HTK, INT32_MAX},
    {"iff", SF_FORMAT_SVX, INT32_MAX},
};

typedef struct sound_state {
    SNDFILE *file;
    ffl_output *output; /* NULL once the file is given up */
    int64_t position;
    int64_t max_size;
    /*
     * Our own header, which goes in at `splice_at`: before MP3, or in place of FLAC's comments.
     * What libsndfile writes from there on lands `shift` bytes later.
     */
    ffl_buffer splice;
    int64_t splice_at, shift;
    int cause; /* errno, once a write has failed, which libsndfile does not always pass on */
    ffl_speakers speakers;
    union {
        int32_t ints[PIECE_SAMPLES];
        float floats[PIECE_SAMPLES];
        double doubles[PIECE_SAMPLES];
    } piece;
} sound_state;

static sf_count_t io_size(void *user)
{
    const sound_state *state = user;

    return state->output ? state->output->size - state->shift : 0;
}

static sf_count_t io_tell(void *user)
{
    return ((sound_state *)user)->position;
}

static sf_count_t io_seek(sf_count_t offset, int whence, void *user)
{
    sound_state *state = user;
    const int64_t target = ffl_seek_target(offset, whence, state->position, io_size(user));

    if (target >= 0)
        state->position = target;
    return target;
}

static void put(sound_state *state, int64_t position, const void *data, size_t size)
{
    if (state->max_size && position + (int64_t)size > state->max_size)
        state->cause = EFBIG;
    if (state->output && !state->cause &&
        ffl_output_write_at(state->output, position, data, size) != FFTFLOW_OK)
        state->cause = errno;
}

static sf_count_t io_write(const void *data, sf_count_t size, void *user)
{
    sound_state *state = user;
    const int64_t position = state->position;

    state->position += size;
    if (state->splice.size > 0 && position == state->splice_at) {
        /* libFLAC writes a block at a time, and its comments are its last. */
        const bool replaces = state->splice_at > 0;

        if (replaces &&
            (size < FFL_FLAC_BLOCK_HEADER_SIZE ||
             ffl_get_be(data, 4) != ((uint64_t)(FFL_FLAC_LAST_BLOCK | FFL_FLAC_COMMENTS) << 24 |
                                     (uint64_t)(size - FFL_FLAC_BLOCK_HEADER_SIZE))))
            state->cause = ENOTSUP;
        put(state, position, state->splice.data, state->splice.size);
        state->shift = (int64_t)state->splice.size - (replaces ? size : 0);
        ffl_buffer_clear(&state->splice);
        if (replaces)
            return size;
    }
    put(state, position + (position >= state->splice_at ? state->shift : 0), data, (size_t)size);
    return size;
}

static fftflow_status check_writes(const fftflow_writer *writer)
{
    errno = ((const sound_state *)writer->state)->cause;
    return errno ? FFL_FAIL_SYSTEM(writer->output->name, "write") : FFTFLOW_OK;
}

/* At the top of an int, samples pass through libsndfile unchanged. */
static void fill_piece(sound_state *state, fftflow_format format, const uint8_t *data, size_t count)
{
    const size_t width = (size_t)ffl_format_size(format);

    if (width >= sizeof(int32_t)) {
        memcpy(&state->piece, data, count * width);
        return;
    }
    for (size_t i = 0; i < count; i++) {
        uint32_t sample = 0;
        memcpy((uint8_t *)&sample + (FFL_HOST_IS_BIG_ENDIAN ? 0 : sizeof sample - width),
               data + i * width, width);
        state->piece.ints[i] = (int32_t)(format == FFTFLOW_U8 ? sample ^ 0x80000000U : sample);
    }
}

/* LAME aborts on NaN and on huge values. */
static void tame_piece(sound_state *state, int64_t count)
{
    for (int64_t i = 0; i < count; i++) {
        const float value = state->piece.floats[i];
        state->piece.floats[i] = isnan(value) ? 0 : fminf(fmaxf(value, -LOSSY_LIMIT), LOSSY_LIMIT);
    }
}

static int64_t write_piece(sound_state *state, fftflow_format format, int64_t frames)
{
    ffl_speakers_reorder(&state->speakers, true, &state->piece, frames,
                         format == FFTFLOW_F64 ? sizeof(double) : sizeof(float));
    if (format == FFTFLOW_F64)
        return sf_writef_double(state->file, state->piece.doubles, frames);
    if (format == FFTFLOW_F32)
        return sf_writef_float(state->file, state->piece.floats, frames);
    return sf_writef_int(state->file, state->piece.ints, frames);
}

static fftflow_status write_sound(fftflow_writer *writer, const void *data, int64_t frames)
{
    sound_state *state = writer->state;
    const fftflow_format format = writer->stream.format;
    const int64_t values = ffl_stream_frame_values(&writer->stream);

    for (int64_t done = 0; done < frames;) {
        const int64_t count = ffl_min(frames - done, PIECE_SAMPLES / values);

        fill_piece(state, format, (const uint8_t *)data + done * values * ffl_format_size(format),
                   (size_t)(count * values));
        if (writer->is_lossy)
            tame_piece(state, count * values);
        if (write_piece(state, format, count) != count)
            return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: cannot encode: %s", writer->output->name,
                            sf_strerror(state->file));
        FFL_TRY(check_writes(writer));
        done += count;
    }
    return FFTFLOW_OK;
}

static fftflow_status finish_sound(fftflow_writer *writer)
{
    sound_state *state = writer->state;

    /* Encoders write their header with the first samples. */
    if (writer->frames == 0)
        sf_command(state->file, SFC_UPDATE_HEADER_NOW, NULL, 0);

    const int error = sf_close(state->file);
    state->file = NULL;
    FFL_TRY(check_writes(writer));
    if (error)
        return FFL_FAIL(FFTFLOW_ERROR_DATA, "%s: cannot encode: %s", writer->output->name,
                        sf_error_number(error));
    return FFTFLOW_OK;
}

static void free_sound(void *opaque)
{
    sound_state *state = opaque;

    state->output = NULL;
    if (state->file)
        sf_close(state->file);
    ffl_buffer_clear(&state->splice);
    free(state);
}

static const ffl_encoder sound_encoder = {write_sound, finish_sound, free_sound};

/* The wish, or else the most precise that the container takes. */
static bool choose_samples(SF_INFO *info, fftflow_format wish)
{
    static const int codes[] = {
        [FFTFLOW_U8] = SF_FORMAT_PCM_U8,  [FFTFLOW_S8] = SF_FORMAT_PCM_S8,
        [FFTFLOW_S16] = SF_FORMAT_PCM_16, [FFTFLOW_S24] = SF_FORMAT_PCM_24,
        [FFTFLOW_S32] = SF_FORMAT_PCM_32, [FFTFLOW_F32] = SF_FORMAT_FLOAT,
        [FFTFLOW_F64] = SF_FORMAT_DOUBLE,
    };
    const fftflow_format choices[] = {wish, FFTFLOW_F32, FFTFLOW_S32, FFTFLOW_S24, FFTFLOW_S16};
    const int major = info->format;

    if (major & SF_FORMAT_SUBMASK)
        return sf_format_check(info);
    for (size_t i = 0; i < FFL_COUNT(choices); i++) {
        info->format = major | codes[choices[i]];
        if (sf_format_check(info))
            return true;
    }
    return false;
}

/* The tags that libsndfile has a place for in a container, as a bit for each of ffl_tag_names. */
static unsigned tags_of(int major)
{
    unsigned tags = 0;

    for (int tag = 0; tag < FFL_TAG_COUNT; tag++) {
        const int id = ffl_tag_names[tag].sndfile;
        const bool is_kept = major == SF_FORMAT_AIFF ? id <= SF_STR_COMMENT
                             : major == SF_FORMAT_MPEG
                                 ? id != SF_STR_COPYRIGHT && id != SF_STR_LICENSE
                                 : major == SF_FORMAT_CAF || major == SF_FORMAT_OGG;
        tags |= (unsigned)is_kept << tag;
    }
    return tags;
}

static unsigned set_tags(const fftflow_writer *writer, const ffl_metadata *metadata, int format)
{
    const int major = format & SF_FORMAT_TYPEMASK;
    const sound_state *state = writer->state;
    const unsigned tags = tags_of(major);
    const size_t most = major == SF_FORMAT_AIFF || major == SF_FORMAT_CAF ? MAX_HEADER_TAGS
                        : (format & SF_FORMAT_SUBMASK) == SF_FORMAT_OPUS  ? MAX_OPUS_TAGS
                                                                          : SIZE_MAX;
    size_t room = most;

    for (int tag = 0; tag < FFL_TAG_COUNT; tag++) {
        const char *text = metadata->tags[tag];

        if (!text || !(tags >> tag & 1))
            continue;
        if (strlen(text) > room) {
            FFL_WRITER_NOTIFY(
                writer, FFTFLOW_WARNING,
                "the tag %s is left out: this kind of file has room for %zu bytes of tags",
                ffl_tag_names[tag].vorbis, most);
            continue;
        }
        room -= strlen(text);
        sf_set_string(state->file, ffl_tag_names[tag].sndfile, text);
    }
    return tags;
}

/* Says whether the file will tell the mask. */
static bool set_speakers(const fftflow_writer *writer, const SF_INFO *info, uint64_t mask)
{
    sound_state *state = writer->state;
    int map[FFL_MAX_SPEAKERS];

    state->speakers = ffl_speakers_implied(info->format, info->channels);
    if (writer->is_lossy && !mask && state->speakers.mask & FFL_SPEAKER_LFE)
        FFL_WRITER_NOTIFY(writer, FFTFLOW_WARNING,
                          "this kind of file takes %d channels for surround sound, and may keep "
                          "only the bass of channel 4: use .flac or .wav for others",
                          info->channels);
    return mask == state->speakers.mask || (ffl_speakers_to_map(mask, info->channels, map) &&
                                            sf_command(state->file, SFC_SET_CHANNEL_MAP_INFO, map,
                                                       info->channels * (int)sizeof *map));
}

static fftflow_status splice_id3(sound_state *state, const ffl_metadata *metadata)
{
    for (const uint8_t *chunk = NULL; (chunk = ffl_wav_chunk_next(&metadata->wav_chunks, chunk));) {
        const uint8_t *tag = chunk + FFL_CHUNK_HEADER_SIZE;
        const int64_t size = ffl_id3_size(tag, ffl_get_le32(chunk + 4));

        if (size > 0 && size <= ffl_get_le32(chunk + 4)) {
            FFL_TRY(ffl_buffer_append(&state->splice, tag, (size_t)size));
            ffl_id3_drop_outdated(state->splice.data, state->splice.size);
            break;
        }
    }
    return FFTFLOW_OK;
}

static fftflow_status describe(fftflow_writer *writer, const SF_INFO *info,
                               const fftflow_write_settings *settings)
{
    sound_state *state = writer->state;
    const ffl_metadata *metadata = ffl_metadata_to_keep(settings);
    const int major = info->format & SF_FORMAT_TYPEMASK;
    const bool has_speakers =
        !writer->stream.iq && __builtin_popcountll(settings->channel_mask) <= info->channels;
    const uint64_t mask = has_speakers ? settings->channel_mask : 0;
    unsigned keeps = set_speakers(writer, info, mask) ? FFL_KEEPS_SPEAKERS : 0;
    unsigned tags = UINT_MAX;

    if (major == SF_FORMAT_MPEG)
        FFL_TRY(splice_id3(state, metadata));
    if (major == SF_FORMAT_FLAC) {
        const bool is_implied = keeps || mask == (info->channels == 1   ? FFL_SPEAKER_CENTRE
                                                  : info->channels == 2 ? FFL_SPEAKERS_STEREO
                                                                        : 0);

        state->splice_at = FFL_FLAC_HEAD_SIZE;
        FFL_TRY(ffl_flac_make_blocks(writer, metadata, is_implied ? 0 : mask, &state->splice));
        keeps = FFL_KEEPS_FLAC_BLOCKS | FFL_KEEPS_IQ | FFL_KEEPS_SPEAKERS;
    } else if (state->splice.size > 0) {
        keeps |= FFL_KEEPS_ID3;
    } else {
        tags = set_tags(writer, metadata, info->format);
    }
    ffl_report_losses(writer, settings, keeps, tags);
    return FFTFLOW_OK;
}

/* The rate that is nearest above among those that a format has, or else its highest. */
static int64_t usable_rate(int format, int64_t rate)
{
    static const int mp3[] = {8000, 11025, 12000, 16000, 22050, 24000, 32000, 44100, 48000};

    if (format == (SF_FORMAT_OGG | SF_FORMAT_OPUS))
        return rate == 8000 || rate == 12000 || rate == 16000 || rate == 24000 ? rate : 48000;
    if (format == (SF_FORMAT_MPEG | SF_FORMAT_MPEG_LAYER_III)) {
        size_t i = 0;
        while (i + 1 < FFL_COUNT(mp3) && mp3[i] < rate)
            i++;
        return mp3[i];
    }
    return (format == SF_FORMAT_SVX && rate > UINT16_MAX) ||
                   (format == (SF_FORMAT_OGG | SF_FORMAT_VORBIS) && rate > 200000)
               ? 48000
               : rate;
}

static fftflow_status choose_rate(const fftflow_writer *writer, const container *kind, int *chosen)
{
    int64_t rate = 0;

    FFL_TRY(
        ffl_writer_whole_rate(writer, kind->format == SF_FORMAT_HTK ? HTK_TICKS : INT_MAX, &rate));
    if (usable_rate(kind->format, rate) != rate)
        return FFL_REFUSE_OUTPUT(writer,
                                 "a .%s file cannot hold a rate of %" PRId64 " Hz: write .wav, or "
                                 "change the rate with `fftflow run \"resample to=%" PRId64
                                 "\" IN OUT`",
                                 kind->extension, rate, usable_rate(kind->format, rate));

    /* HTK holds the period, in whole ticks, and IRCAM holds a float. */
    const int64_t stored = kind->format == SF_FORMAT_HTK     ? HTK_TICKS / (HTK_TICKS / rate)
                           : kind->format == SF_FORMAT_IRCAM ? (int64_t)(float)rate
                                                             : rate;
    if (stored != rate)
        FFL_WRITER_NOTIFY(writer, FFTFLOW_WARNING,
                          "a .%s file cannot hold a rate of %" PRId64
                          " Hz, and will read as %" PRId64 " Hz",
                          kind->extension, rate, stored);
    *chosen = (int)rate;
    return FFTFLOW_OK;
}

static fftflow_status open_container(fftflow_writer *writer, const container *kind,
                                     const fftflow_write_settings *settings)
{
    SF_VIRTUAL_IO io = {io_size, io_seek, NULL, io_write, io_tell};
    SF_INFO info = {.channels = (int)ffl_stream_frame_values(&writer->stream),
                    .format = kind->format};
    sound_state *state = ffl_writer_attach(writer, &sound_encoder, sizeof *state);

    if (!state)
        return FFL_OUT_OF_MEMORY();
    FFL_TRY(choose_rate(writer, kind, &info.samplerate));
    /* With 8 bits, VOC holds the period, in whole microseconds up to 256. */
    const bool needs_more_bits =
        kind->format == SF_FORMAT_VOC && (info.samplerate < 4000 || 1000000 % info.samplerate != 0);
    if (!choose_samples(&info, needs_more_bits ? FFTFLOW_S16 : writer->stream.format))
        return FFL_REFUSE_OUTPUT(writer, "a .%s file cannot hold %d channels: use .wav or .npy",
                                 kind->extension, info.channels);
    FFL_TRY(ffl_writer_grant(writer, settings, ffl_sound_sample_format(info.format),
                             "this kind of file"));
    FFL_TRY(ffl_output_spool(writer->output));
    state->output = writer->output;
    state->max_size = kind->max_size;
    writer->is_lossy = kind->format & SF_FORMAT_SUBMASK;

    const SF_INFO asked = info;
    state->file = ffl_sound_open(&io, SFM_WRITE, &info, state);
    if (!state->file)
        return FFL_REFUSE_OUTPUT(writer, "cannot hold %d channels at %d Hz: %s", asked.channels,
                                 asked.samplerate, fftflow_last_error());
    if (kind->format == SF_FORMAT_AIFF) {
        /* This chunk holds the time of writing. What the shorter header leaves is not samples. */
        sf_command(state->file, SFC_SET_ADD_PEAK_CHUNK, NULL, SF_FALSE);
        FFL_TRY(ffl_output_truncate(writer->output, state->position));
    }
    if (writer->is_lossy && settings->bitrate)
        FFL_TRY(ffl_sound_set_bitrate(writer, state->file, &asked, settings->bitrate));
    FFL_TRY(describe(writer, &asked, settings));
    return check_writes(writer);
}

static const container *find_container(const char *extension)
{
    for (size_t i = 0; i < FFL_COUNT(containers); i++) {
        if (ffl_is_word(extension, containers[i].extension))
            return &containers[i];
    }
    return NULL;
}

bool ffl_sound_has_extension(const char *extension)
{
    return find_container(extension) != NULL;
}

fftflow_status ffl_sound_open_encoder(fftflow_writer *writer, const char *extension,
                                      const fftflow_write_settings *settings)
{
    const container *kind = find_container(extension);

    if (!kind)
        return FFL_REFUSE_OUTPUT(writer,
                                 "the name does not say what kind of file to write: end it in "
                                 ".wav, .flac, .npy or .csv, for example, or give --out-raw");
    return open_container(writer, kind, settings);
}
