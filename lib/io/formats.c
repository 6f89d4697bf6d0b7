/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "io/formats.h"

#include "io/ascii.h"
#include "io/npy.h"
#include "io/reader.h"
#include "io/sound.h"
#include "io/system.h"
#include "io/writer.h"

fftflow_status ffl_open_decoder(fftflow_reader *reader, const char *path)
{
    FFL_TRY(ffl_source_open(path, &reader->source));
    FFL_TRY(ffl_source_peek(reader->source, 12));
    if (ffl_is_npy(reader->source->ahead, reader->source->ahead_size))
        return ffl_npy_open_decoder(reader, path);
    return ffl_sound_open_decoder(reader);
}

fftflow_status ffl_open_encoder(fftflow_writer *writer, const char *path,
                                const fftflow_write_settings *settings)
{
    const char *extension = ffl_path_extension(path);

    FFL_TRY(ffl_sink_open(path, &writer->sink));
    if (ffl_is_word(extension, "npy"))
        return ffl_npy_open_encoder(writer, path, settings);
    if (writer->stream.kind == FFTFLOW_SPECTRUM)
        return FFL_REFUSE_OUTPUT(writer, "a spectrum needs a file whose name ends in .npy");
    return ffl_sound_open_encoder(writer, writer->sink->target ? extension : "wav", settings);
}
