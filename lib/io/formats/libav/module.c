/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats/libav/module.h"

#include <inttypes.h>
#include <libavcodec/avcodec.h>
#include <libavformat/avformat.h>
#include <pthread.h>
#include <stdio.h>
#include <unistd.h>

#include "base/stream.h"
#include "io/encoding.h"

#define IO_BUFFER_SIZE 65536
#define WAV_SPEAKERS 0x3ffff /* FFmpeg numbers these as WAV does */
/* Containers round their times, and codecs pad their ends. */
#define TIME_SLACK (AV_TIME_BASE / 15)
#define LENGTH_SLACK (AV_TIME_BASE / 4) /* for a length that is that of all streams */
#define MOST_INDEX 10                   /* an index is less than this percentage of a file */

struct ffl_libav_track {
    ffl_libav_file *file;
    ffl_libav_info info;
    int64_t offset;
    int cause; /* errno, once a read has failed, which a demuxer may take for the end */

    AVIOContext *io;
    AVFormatContext *demuxer;
    const AVStream *stream;
    AVCodecContext *decoder;
    AVPacket *packet;
    AVFrame *frame;
    int given; /* of the frame's samples */
    bool has_ended;
    bool is_estimated; /* its length */

    /* In AV_TIME_BASE: where the packets so far end, those of the track and those of any stream. */
    int64_t track_end, file_end;
    bool has_duration; /* the track's last packet does */
    double decoded;    /* seconds */
    bool is_damaged;
};

#define FAIL(track, status, ...)                                                                   \
    (snprintf((track)->file->error, sizeof(track)->file->error, __VA_ARGS__), (status))

static fftflow_status fail_with(ffl_libav_track *track, int error)
{
    if (track->cause)
        return FAIL(track, FFTFLOW_ERROR_IO, "%s", av_err2str(AVERROR(track->cause)));
    return FAIL(track, error == AVERROR(ENOMEM) ? FFTFLOW_ERROR_MEMORY : FFTFLOW_ERROR_DATA, "%s",
                av_err2str(error));
}

FFL_PRINTF(2) static void warn(const ffl_libav_track *track, const char *format, ...)
{
    const fftflow_listener *listener = &track->file->listener;
    char message[FFL_ERROR_SIZE];
    va_list arguments;

    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    listener->notify(listener->user, FFTFLOW_WARNING, message);
}

static void warn_of_damage(ffl_libav_track *track)
{
    if (!track->is_damaged)
        warn(track, "the file is damaged or cut short near %.3f s, and sound is missing there",
             track->decoded);
    track->is_damaged = true;
}

static int io_read(void *user, uint8_t *data, int size)
{
    ffl_libav_track *track = user;
    const ffl_libav_file *file = track->file;
    const size_t wanted = (size_t)ffl_clamp(file->size - track->offset, 0, size);
    const ssize_t got = wanted ? pread(file->fd, data, wanted, file->origin + track->offset) : 0;

    if (got < 0)
        return AVERROR(track->cause = errno);
    track->offset += got;
    return got > 0 ? (int)got : AVERROR_EOF;
}

static int64_t io_seek(void *user, int64_t offset, int whence)
{
    ffl_libav_track *track = user;

    if (whence == AVSEEK_SIZE)
        return track->file->size;
    return whence == SEEK_SET && offset >= 0 ? track->offset = offset : AVERROR(EINVAL);
}

/* A file may refer to others, by path or by URL. */
static int refuse_to_open(AVFormatContext *demuxer, AVIOContext **io, const char *url, int flags,
                          AVDictionary **options)
{
    (void)demuxer, (void)io, (void)url, (void)flags, (void)options;
    return AVERROR(EPERM);
}

/* FFmpeg prints by default, and has one level for a process. One that the host has set stays. */
static void silence_log(void)
{
    if (av_log_get_level() == AV_LOG_INFO)
        av_log_set_level(AV_LOG_QUIET);
}

static int open_demuxer(ffl_libav_track *track)
{
    const AVInputFormat *format = av_find_input_format(track->file->demuxer);
    uint8_t *buffer = format ? av_malloc(IO_BUFFER_SIZE) : NULL;

    if (!format)
        return AVERROR_DEMUXER_NOT_FOUND;
    if (buffer)
        track->io = avio_alloc_context(buffer, IO_BUFFER_SIZE, 0, track, io_read, NULL, io_seek);
    if (!track->io)
        av_free(buffer);
    if (!track->io || !(track->demuxer = avformat_alloc_context()) ||
        !(track->demuxer->protocol_whitelist = av_strdup("none")))
        return AVERROR(ENOMEM);
    track->demuxer->pb = track->io;
    track->demuxer->io_open = refuse_to_open;

    const int error = avformat_open_input(&track->demuxer, "", format, NULL);
    if (error < 0 || !(track->demuxer->ctx_flags & AVFMTCTX_NOHEADER))
        return error;
    /* Broadcast formats need their packets searched for streams. Their length is an estimate. */
    track->is_estimated = true;
    return avformat_find_stream_info(track->demuxer, NULL);
}

static fftflow_status open_decoder(ffl_libav_track *track)
{
    int sounds = 0;

    for (unsigned i = 0; i < track->demuxer->nb_streams; i++) {
        const AVStream *stream = track->demuxer->streams[i];

        track->info.has_picture |= (stream->disposition & AV_DISPOSITION_ATTACHED_PIC) != 0;
        if (stream->codecpar->codec_type == AVMEDIA_TYPE_AUDIO && sounds++ == 0)
            track->stream = stream;
    }
    if (!track->stream)
        return FAIL(track, FFTFLOW_ERROR_DATA, "it has no sound");
    if (sounds > 1)
        warn(track, "the file has %d sound tracks, and only the first is read", sounds);

    const AVCodec *codec = avcodec_find_decoder(track->stream->codecpar->codec_id);
    if (!codec)
        return FAIL(track, FFTFLOW_ERROR_DATA, "FFmpeg has no decoder for its codec, %s",
                    avcodec_get_name(track->stream->codecpar->codec_id));
    track->decoder = avcodec_alloc_context3(codec);
    track->packet = av_packet_alloc();
    track->frame = av_frame_alloc();
    if (!track->decoder || !track->packet || !track->frame)
        return fail_with(track, AVERROR(ENOMEM));

    int error = avcodec_parameters_to_context(track->decoder, track->stream->codecpar);
    track->decoder->pkt_timebase = track->stream->time_base;
    track->decoder->err_recognition = AV_EF_CRCCHECK | AV_EF_EXPLODE;
    if (error >= 0)
        error = avcodec_open2(track->decoder, codec, NULL);
    return error < 0 ? fail_with(track, error) : FFTFLOW_OK;
}

/* A demuxer that loses its way skips ahead in silence, which leaves a gap in the times. */
static void follow_times(ffl_libav_track *track, const AVPacket *packet)
{
    const AVStream *stream = track->demuxer->streams[packet->stream_index];

    if (packet->pts == AV_NOPTS_VALUE) {
        track->has_duration &= stream != track->stream;
        return;
    }

    const int64_t start = av_rescale_q(packet->pts, stream->time_base, AV_TIME_BASE_Q);
    const int64_t end =
        av_sat_add64(start, av_rescale_q(packet->duration, stream->time_base, AV_TIME_BASE_Q));
    track->file_end = ffl_max(track->file_end, end);
    if (stream != track->stream)
        return;
    if (track->track_end != AV_NOPTS_VALUE && av_sat_sub64(start, track->track_end) > TIME_SLACK)
        warn_of_damage(track);
    track->track_end = end;
    track->has_duration = packet->duration > 0;
}

static void count_frame(ffl_libav_track *track)
{
    const AVFrame *frame = track->frame;
    const double seconds = frame->nb_samples / (double)ffl_max(frame->sample_rate, 1);

    track->decoded += seconds;
    if (!track->has_duration && track->track_end != AV_NOPTS_VALUE) {
        track->track_end = av_sat_add64(track->track_end, (int64_t)(seconds * AV_TIME_BASE));
        track->file_end = ffl_max(track->file_end, track->track_end);
    }
    if (frame->decode_error_flags)
        warn_of_damage(track);
}

static void check_end(ffl_libav_track *track)
{
    const AVStream *stream = track->stream;
    /* ASF gives each stream the length of the file. */
    const bool is_own = stream->duration > 0 && strcmp(track->file->demuxer, "asf") != 0;
    const int64_t promised = stream->duration > 0
                                 ? av_rescale_q(stream->duration, stream->time_base, AV_TIME_BASE_Q)
                                 : track->demuxer->duration;
    const int64_t found = is_own ? track->track_end : track->file_end;
    const int64_t unread = track->file->sound_end - avio_tell(track->io);
    /* True Audio has its index in front. */
    const int64_t index_size =
        strcmp(track->file->demuxer, "tta") == 0 ? 0 : track->file->size / 100 * MOST_INDEX;

    if (track->is_damaged)
        return;
    if (!track->is_estimated && !track->file->is_unfinished && track->track_end != AV_NOPTS_VALUE &&
        av_sat_sub64(promised, found) > (is_own ? TIME_SLACK : LENGTH_SLACK))
        warn(track, "the file is damaged or cut short: its header gives %.3f s, but it holds %.3f",
             (double)promised / AV_TIME_BASE, (double)found / AV_TIME_BASE);
    else if (unread > index_size)
        warn(track, "%" PRId64 " bytes after the end of its sound were not read", unread);
}

/* Sends the decoder the track's next packet, or the end. */
static int send_packet(ffl_libav_track *track)
{
    AVPacket *packet = track->packet;
    int error = 0;

    do {
        av_packet_unref(packet);
        error = av_read_frame(track->demuxer, packet);
        if (error >= 0)
            follow_times(track, packet);
    } while (error == AVERROR(EAGAIN) ||
             (error >= 0 && packet->stream_index != track->stream->index));
    if (error == AVERROR(ENOMEM))
        return error;
    if (error < 0) {
        /* Some demuxers give an error at a proper end. */
        if (error != AVERROR_EOF && avio_tell(track->io) < track->file->size)
            warn_of_damage(track);
        return avcodec_send_packet(track->decoder, NULL);
    }
    /* PCM comes in packets of a set size, and the last is flagged for being short. */
    if (packet->flags & AV_PKT_FLAG_CORRUPT &&
        !av_get_exact_bits_per_sample(track->decoder->codec_id))
        warn_of_damage(track);
    return packet->size > 0 ? avcodec_send_packet(track->decoder, packet) : 0;
}

static fftflow_status decode_frame(ffl_libav_track *track)
{
    track->given = 0;
    for (;;) {
        int error = avcodec_receive_frame(track->decoder, track->frame);

        if (error >= 0) {
            count_frame(track);
            return FFTFLOW_OK;
        }
        if (error == AVERROR(EAGAIN))
            error = send_packet(track);
        if (track->cause || error == AVERROR(ENOMEM))
            return fail_with(track, error);
        track->has_ended = error == AVERROR_EOF;
        if (track->has_ended) {
            check_end(track);
            return FFTFLOW_OK;
        }
        if (error < 0)
            warn_of_damage(track);
    }
}

static fftflow_format format_of(const ffl_libav_track *track)
{
    switch (av_get_packed_sample_fmt(track->frame->format)) {
    case AV_SAMPLE_FMT_U8:
        return FFTFLOW_U8;
    case AV_SAMPLE_FMT_S16:
        return FFTFLOW_S16;
    case AV_SAMPLE_FMT_S32:
        return track->decoder->bits_per_raw_sample == 24 ? FFTFLOW_S24 : FFTFLOW_S32;
    case AV_SAMPLE_FMT_FLT:
        return FFTFLOW_F32;
    case AV_SAMPLE_FMT_DBL:
        return FFTFLOW_F64;
    default:
        return FFTFLOW_FORMAT_DEFAULT;
    }
}

static fftflow_status open_track(ffl_libav_file *file, ffl_libav_track **opened,
                                 ffl_libav_info *info)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    ffl_libav_track *track = *opened = av_mallocz(sizeof *track);

    if (!track)
        return FFTFLOW_ERROR_MEMORY;
    pthread_once(&once, silence_log);
    track->file = file;
    track->track_end = AV_NOPTS_VALUE;

    const int error = open_demuxer(track);
    if (error < 0)
        return fail_with(track, error);
    FFL_TRY(open_decoder(track));
    /* Headers can be wrong about the rate and the channels, as those of HE-AAC are. */
    FFL_TRY(decode_frame(track));
    if (track->has_ended || format_of(track) == FFTFLOW_FORMAT_DEFAULT)
        return FAIL(track, FFTFLOW_ERROR_DATA, "none of its sound can be decoded");

    const AVChannelLayout *layout = &track->frame->ch_layout;
    track->info.format = format_of(track);
    track->info.channels = layout->nb_channels;
    track->info.rate = track->frame->sample_rate;
    if (layout->order == AV_CHANNEL_ORDER_NATIVE && layout->nb_channels > 2 &&
        layout->u.mask <= WAV_SPEAKERS)
        track->info.channel_mask = layout->u.mask;
    *info = track->info;
    return FFTFLOW_OK;
}

static bool get_tag(const ffl_libav_track *track, int index, const char **key, const char **value)
{
    /* Ogg has its tags on the stream. */
    const AVDictionary *tags =
        track->demuxer->metadata ? track->demuxer->metadata : track->stream->metadata;
    const AVDictionaryEntry *tag = NULL;

    do
        tag = av_dict_get(tags, "", tag, AV_DICT_IGNORE_SUFFIX);
    while (tag && index-- > 0);
    if (tag) {
        *key = tag->key;
        *value = tag->value;
    }
    return tag != NULL;
}

/* Interleaves the frame's next samples. 24 bits come at the top of 32. */
static void copy_samples(const ffl_libav_track *track, uint8_t *to, int64_t count)
{
    const AVFrame *frame = track->frame;
    const int64_t channels = track->info.channels;
    const int64_t width = ffl_format_size(track->info.format);
    const int64_t stored = av_get_bytes_per_sample(frame->format);
    const bool is_planar = av_sample_fmt_is_planar(frame->format);
    const int64_t step = is_planar ? stored : stored * channels;

    for (int64_t channel = 0; channel < channels; channel++) {
        const uint8_t *from = (is_planar ? frame->extended_data[channel]
                                         : frame->extended_data[0] + channel * stored) +
                              track->given * step + (FFL_HOST_IS_BIG_ENDIAN ? 0 : stored - width);

        for (int64_t i = 0; i < count; i++)
            memcpy(to + (i * channels + channel) * width, from + i * step, (size_t)width);
    }
}

static fftflow_status read_track(ffl_libav_track *track, void *data, int64_t room, int64_t *frames)
{
    const ffl_libav_info *info = &track->info;
    const AVFrame *frame = track->frame;

    for (*frames = 0; *frames < room && !track->has_ended;) {
        const int64_t count = ffl_min(room - *frames, frame->nb_samples - track->given);

        if (count == 0) {
            FFL_TRY(decode_frame(track));
            continue;
        }
        if (frame->ch_layout.nb_channels != info->channels || frame->sample_rate != info->rate ||
            format_of(track) != info->format)
            return FAIL(track, FFTFLOW_ERROR_DATA,
                        "it changes from %d channels at %d Hz to %d at %d Hz. Convert it with "
                        "ffmpeg first",
                        info->channels, info->rate, frame->ch_layout.nb_channels,
                        frame->sample_rate);
        if (data)
            copy_samples(track,
                         (uint8_t *)data + *frames * info->channels * ffl_format_size(info->format),
                         count);
        track->given += (int)count;
        *frames += count;
    }
    return FFTFLOW_OK;
}

static void close_track(ffl_libav_track *track)
{
    if (!track)
        return;
    av_frame_free(&track->frame);
    av_packet_free(&track->packet);
    avcodec_free_context(&track->decoder);
    avformat_close_input(&track->demuxer);
    if (track->io)
        av_free(track->io->buffer);
    avio_context_free(&track->io);
    av_free(track);
}

__attribute__((visibility("default")))
const ffl_libav fftflow_libav_1 = {open_track, get_tag, read_track, close_track};
