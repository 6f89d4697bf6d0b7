/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "file_types.h"

#include <string.h>
#include <unistd.h>

#include "text.h"

static const char compressed[] =
    ".aac .ac3 .amr .ape .avi .dts .eac3 .flac .m4a .m4b .mka .mkv .mov .mp1 .mp2 "
    ".mp3 .mp4 .oga .ogg .opus .spx .tta .webm .wma .wv";
static const char uncompressed[] = ".aif .aifc .aiff .amb .au .bwf .caf .htk .iff .nist .rf64 "
                                   ".snd .sph .voc .w64 .wav .wave .csv .lvm .npy .tsv "
                                   ".sigmf-data";
static const char raw_formats[] = ".u8 .s8 .s16 .s24 .s32 .f32 .f64 .dbl .s16le .s24le .s32le "
                                  ".f32le .f64le .s16be .s24be .s32be .f32be .f64be .cu8 .cs8 "
                                  ".cs16 .cs32 .cf32 .cf64 .sc16 .fc32 .cfile";

file_role file_role_of(const char *path)
{
    if (path_has_extension(path, compressed) || path_has_extension(path, uncompressed) ||
        path_has_extension(path, raw_formats))
        return FILE_SIGNAL;
    if (path_has_extension(path, ".bin .iq .pcm .raw"))
        return FILE_HEADERLESS;
    if (path_has_extension(path, ".dat .txt"))
        return FILE_GENERIC;
    return path_has_extension(path, ".json .sigmf-meta") ? FILE_SIDECAR : FILE_OTHER;
}

bool file_is_compressed(const char *path)
{
    return path_has_extension(path, compressed);
}

bool file_is_table(const char *path)
{
    return path_has_extension(path, ".csv .tsv .txt");
}

bool file_is_picture(const char *path)
{
    return path_has_extension(path, ".png .svg");
}

bool file_has_units(const char *path)
{
    return file_is_table(path) || path_has_extension(path, ".npy");
}

bool file_is_stream(const char *path)
{
    struct stat status;

    return path_is_standard(path) || (stat(path, &status) == 0 && !S_ISREG(status.st_mode));
}

bool is_same_inode(const struct stat *a, const struct stat *b)
{
    return a->st_dev == b->st_dev && a->st_ino == b->st_ino;
}

bool file_replaces(const char *output, const char *input)
{
    struct stat from, to;

    return !path_is_standard(output) && stat(output, &to) == 0 && S_ISREG(to.st_mode) &&
           (path_is_standard(input) ? fstat(STDIN_FILENO, &from) : stat(input, &from)) == 0 &&
           is_same_inode(&from, &to);
}
