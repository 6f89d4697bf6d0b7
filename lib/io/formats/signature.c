/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats/signature.h"

#include "base/util.h"
#include "io/ascii.h"
#include "io/table/lines.h"

#define MAGIC(offset, bytes) offset, sizeof(bytes) - 1, bytes
#define NO_MAGIC 0, 0, ""
#define LEAST_SURE_SIZE 3

#define UNPACK(command) "unpack it first, or pipe it in with `" command " FILE | fftflow ... -`"
#define TO_NPY(how) "save its samples as .npy, with " how " and numpy.save"

static const struct {
    ffl_signature kind;
    size_t offset, size;
    const char *magic;
    const char *extensions; /* each between spaces */
} signatures[] = {
    {{"gzip", NULL, UNPACK("zcat")}, MAGIC(0, "\x1f\x8b\x08"), " gz "},
    {{"bzip2", NULL, UNPACK("bzcat")}, MAGIC(4, "1AY&SY"), " bz2 "},
    {{"xz", NULL, UNPACK("xzcat")}, MAGIC(0, "\xfd\x37zXZ"), " xz "},
    {{"Zstandard", NULL, UNPACK("zstdcat")}, MAGIC(0, "\x28\xb5\x2f\xfd"), " zst "},
    {{"SigMF archive", NULL, "unpack it first, with tar"}, NO_MAGIC, " sigmf "},
    {{"tar", NULL, "unpack it first, with tar"}, MAGIC(257, "ustar"), " tar "},
    {{"spreadsheet", NULL, "it must be saved as CSV first"}, NO_MAGIC, " xlsx xls ods "},
    {{"zip or .npz", NULL, "unpack it first, with unzip"}, MAGIC(0, "PK\3\4"), " zip npz "},
    {{"SOFA", NULL, "save its Data.IR as .npy, with h5py and numpy.save"}, NO_MAGIC, " sofa "},
    {{"HDF5", NULL, TO_NPY("h5py")}, MAGIC(0, "\x89HDF\r\n"), " h5 hdf5 "},
    {{"netCDF", NULL, TO_NPY("netCDF4")}, MAGIC(0, "CDF\1"), " nc "},
    {{"MATLAB MAT", NULL, TO_NPY("h5py")}, MAGIC(0, "MATLAB 7.3"), " mat "},
    {{"MATLAB MAT", NULL, TO_NPY("scipy.io.loadmat")}, MAGIC(0, "MATLAB 5.0"), " mat "},
    {{"LabVIEW TDMS", NULL, TO_NPY("npTDMS")}, MAGIC(0, "TDSm"), " tdms "},
    {{"Parquet", NULL, TO_NPY("pandas.read_parquet")}, MAGIC(0, "PAR1"), " parquet "},
    {{"miniSEED", NULL, TO_NPY("obspy.read")}, MAGIC(0, "MS\3"), " mseed3 ms3 "},
    {{"miniSEED", NULL, TO_NPY("obspy.read")}, MAGIC(0, "000001D"), " "},
    {{"miniSEED", NULL, TO_NPY("obspy.read")}, MAGIC(0, "000001M"), " "},
    {{"miniSEED", NULL, TO_NPY("obspy.read")}, MAGIC(0, "000001Q"), " "},
    {{"miniSEED", NULL, TO_NPY("obspy.read")}, NO_MAGIC, " mseed miniseed msd seed "},
    {{"SEG-Y", NULL, TO_NPY("segyio")}, MAGIC(0, "\xc3\x40\xf1\x40"), " "}, /* "C 1 " in EBCDIC */
    {{"SEG-Y", NULL, TO_NPY("segyio")}, MAGIC(0, "\xc3\xf0\xf1\x40"), " "},
    {{"SEG-Y", NULL, TO_NPY("segyio")}, NO_MAGIC, " sgy segy "},
    {{"playlist", NULL, "name the files that it lists"}, MAGIC(0, "#EXTM3U"), " m3u m3u8 "},

    {{"WAV"}, MAGIC(8, "WAVE"), " "},
    {{"NumPy"}, MAGIC(0, "\x93NUMPY"), " "},
    {{"FLAC", "flac"}, MAGIC(0, "fLaC"), " flac "},
    {{"Ogg", "ogg"}, MAGIC(0, "OggS"), " "},
    {{"AIFF", "aiff"}, MAGIC(8, "AIFF"), " "},
    {{"AIFF", "aiff"}, MAGIC(8, "AIFC"), " "},
    {{"CAF", "caf"}, MAGIC(0, "caff"), " "},
    {{"AU", "au"}, MAGIC(0, ".snd"), " "},
    {{"VOC", "voc"}, MAGIC(0, "Creative Voice"), " "},
    {{"IFF", "iff"}, MAGIC(8, "8SVX"), " "},
    {{"IFF", "iff"}, MAGIC(8, "16SV"), " "},
    {{"MP4", "mov"}, MAGIC(4, "ftyp"), " "},
    {{"QuickTime", "mov"}, NO_MAGIC, " mov "},
    {{"Matroska or WebM", "matroska"}, MAGIC(0, "\x1a\x45\xdf\xa3"), " "},
    {{"AVI", "avi"}, MAGIC(8, "AVI "), " "},
    {{"Windows Media", "asf"}, MAGIC(0, "\x30\x26\xb2\x75\x8e\x66"), " "},
    {{"Flash Video", "flv"}, MAGIC(0, "FLV\1"), " "},
    {{"MXF", "mxf"}, MAGIC(0, "\x06\x0e\x2b\x34\x02\x05"), " "},
    {{"MPEG-TS", "mpegts"}, MAGIC(0, "\x47\x40"), " ts "},
    {{"MPEG-TS", "mpegts"}, NO_MAGIC, " ts mts m2ts "},
    {{"MPEG-PS", "mpeg"}, MAGIC(0, "\0\0\1\xba"), " "},
    {{"AAC", "aac"}, MAGIC(0, "\xff\xf1"), " aac adts "},
    {{"AAC", "aac"}, MAGIC(0, "\xff\xf9"), " aac adts "},
    {{"AAC", "aac"}, NO_MAGIC, " aac "},
    {{"AC-3", "ac3"}, MAGIC(0, "\x0b\x77"), " ac3 "},
    {{"E-AC-3", "eac3"}, MAGIC(0, "\x0b\x77"), " eac3 ec3 "},
    {{"DTS", "dts"}, MAGIC(0, "\x7f\xfe\x80\x01"), " "},
    {{"AMR", "amr"}, MAGIC(0, "#!AMR"), " amr awb "},
    {{"WavPack", "wv"}, MAGIC(0, "wvpk"), " "},
    {{"Monkey's Audio", "ape"}, MAGIC(0, "MAC "), " "},
    {{"True Audio", "tta"}, MAGIC(0, "TTA1"), " "},
    {{"Musepack", "mpc8"}, MAGIC(0, "MPCK"), " "},
    {{"Shorten", "shn"}, MAGIC(0, "ajkg"), " "},
    {{"DSF", "dsf"}, MAGIC(0, "DSD \x1c"), " "},
};

static bool is_listed(const char *extension, const char *list)
{
    const size_t length = strlen(extension);

    for (const char *word = list + 1; *word; word = strchr(word, ' ') + 1) {
        size_t same = 0;

        while (same < length && ffl_to_lower(extension[same]) == word[same] && word[same] != ' ')
            same++;
        if (same == length && word[same] == ' ')
            return true;
    }
    return false;
}

const ffl_signature *ffl_find_signature(const ffl_input *input, const char *extension)
{
    const bool is_text = ffl_is_text(input->ahead, input->ahead_size);

    for (size_t i = 0; i < FFL_COUNT(signatures); i++) {
        const size_t size = signatures[i].size;
        const bool is_unnamed = extension && !*extension && size > 0;

        if (signatures[i].offset + size > input->ahead_size ||
            memcmp(input->ahead + signatures[i].offset, signatures[i].magic, size) != 0)
            continue;
        if ((extension && is_listed(extension, signatures[i].extensions)) ||
            (!is_text && (size >= LEAST_SURE_SIZE || is_unnamed)))
            return &signatures[i].kind;
    }
    return NULL;
}

bool ffl_is_mat_sound(const ffl_input *input)
{
    const uint8_t *dimensions = input->ahead + FFL_MAT_HEAD_SIZE - 8;

    return input->ahead_size >= FFL_MAT_HEAD_SIZE && memcmp(input->ahead, "MATLAB 5.0", 10) == 0 &&
           (memcmp(dimensions, "\1\0\0\0\1\0\0\0", 8) == 0 ||
            memcmp(dimensions, "\0\0\0\1\0\0\0\1", 8) == 0);
}
