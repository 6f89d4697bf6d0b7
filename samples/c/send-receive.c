/* SPDX-License-Identifier: LGPL-2.1-or-later */
/*
 * Streams a file of any length through a filter, tail included:
 *
 *     send-receive hall.wav in.wav out.wav
 */
#include <fftflow/fftflow.h>
#include <stdio.h>
#include <stdlib.h>

static fftflow_status check(fftflow_status status)
{
    if (status < 0) {
        fprintf(stderr, "%s\n", fftflow_last_error());
        exit(EXIT_FAILURE);
    }
    return status;
}

/* Reads straight into a slot, which a GPU uploads with no further copy. */
static void send_some(fftflow_chain *chain, fftflow_reader *reader)
{
    void *slot = NULL;
    uint64_t room = 0;
    uint64_t frames = 0;

    check(fftflow_chain_acquire(chain, &slot, &room));
    if (check(fftflow_reader_read(reader, slot, room, &frames)) == FFTFLOW_END)
        check(fftflow_chain_finish(chain));
    else
        check(fftflow_chain_commit(chain, frames));
}

static void write_result(fftflow_writer *writer, fftflow_buffer *result)
{
    const void *data = NULL;

    check(fftflow_buffer_map(result, &data));
    check(fftflow_writer_write(writer, data, fftflow_buffer_get_frames(result)));
    fftflow_buffer_unref(result);
}

int main(int argc, char **argv)
{
    fftflow_stage *convolve = NULL;
    fftflow_reader *reader = NULL;
    fftflow_writer *writer = NULL;
    fftflow_chain *chain = NULL;
    fftflow_buffer *result = NULL;
    fftflow_status status = FFTFLOW_OK;

    if (argc != 4) {
        fprintf(stderr, "usage: send-receive FILTER IN OUT\n");
        return 2;
    }
    check(fftflow_stage_new("convolve", &convolve));
    check(fftflow_stage_set_text(convolve, "ir", argv[1], NULL));
    check(fftflow_reader_open(argv[2], NULL, &reader));

    /* Knowing the length lets the library choose between the GPU and the CPU. */
    const fftflow_file_info *file = fftflow_reader_get_info(reader);
    const fftflow_chain_settings settings = {.input = file->stream,
                                             .expected_frames = file->frames};
    check(fftflow_chain_new(&settings, &convolve, 1, &chain));

    const fftflow_write_settings writing = {.stream = fftflow_chain_get_info(chain)->output,
                                            .format_is_required = true};
    check(fftflow_writer_open(argv[3], &writing, &writer));

    while ((status = check(fftflow_chain_receive(chain, &result))) != FFTFLOW_END) {
        if (status == FFTFLOW_AGAIN)
            send_some(chain, reader);
        else
            write_result(writer, result);
    }
    check(fftflow_writer_commit(writer, 0));

    fftflow_writer_close(writer);
    fftflow_chain_free(chain);
    fftflow_reader_close(reader);
    fftflow_stage_free(convolve);
    return EXIT_SUCCESS;
}
