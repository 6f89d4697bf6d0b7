# SPDX-License-Identifier: LGPL-2.1-or-later
"""Standard input and output, on each back end."""

import contextlib
import os
import select
import threading

import numpy as np
from support import (
    TIMEOUT,
    Wav,
    assert_close,
    convolved,
    fftflow,
    main,
    noise,
    start,
    wav_bytes,
)

TAPS = np.array([[0.5], [-0.25], [0.125]])
CONVOLVE = "convolve --taps 0.5,-0.25,0.125"


def read_exactly(pipe, size):
    data = b""
    while len(data) < size:
        assert select.select([pipe], [], [], TIMEOUT)[0], f"only {len(data)} of {size} bytes came"
        more = os.read(pipe.fileno(), size - len(data))
        assert more, "the output ended early"
        data += more
    return data


def test_wav_in_and_wav_out():
    x = noise(1_200_000, 2)
    result = fftflow(CONVOLVE, "--json - -", input=wav_bytes(x, "s16"))
    assert_close(Wav(result.stdout).samples, convolved(x, TAPS))
    assert '"output_frames": 1200002' in result.messages


def test_raw_stays_in_its_format_with_1024_channels():
    x = noise(3000, 1024)
    raw = (x * 32768).astype(">i2").tobytes()
    result = fftflow(CONVOLVE, "--raw s16be --channels 1024 --rate 1000000 - -", input=raw)
    out = np.frombuffer(result.stdout, ">i2").reshape(-1, 1024)
    assert np.abs(out - 32768 * convolved(x, TAPS)).max() < 0.51


def test_slow_input_is_passed_on_while_the_pipe_is_open():
    x = noise(1280, 2)
    raw = x.astype("<f4").tobytes()
    with start(CONVOLVE, "--block-size 256 --raw f32le --channels 2 --rate 100 - -") as process:
        out = b""
        # The pieces end inside a frame, and each completes one more block.
        for first, last in ((0, 2051), (2051, 4099), (4099, 6150)):
            process.stdin.write(raw[first:last])
            out += read_exactly(process.stdout, 2048)
        rest, messages = process.communicate(raw[6150:], TIMEOUT)
    assert process.returncode == 0, messages
    assert_close(np.frombuffer(out + rest, "<f4").reshape(-1, 2), convolved(x, TAPS))


def test_a_closed_pipe_ends_an_endless_stream_quietly():
    def feed(pipe):
        with contextlib.suppress(BrokenPipeError):
            while True:
                pipe.write(bytes(1 << 16))

    with start(CONVOLVE, "--raw s16le --channels 4 --rate 1000 - -") as process:
        feeder = threading.Thread(target=feed, args=(process.stdin,), daemon=True)
        feeder.start()
        assert read_exactly(process.stdout, 1 << 20) == bytes(1 << 20)
        process.stdout.close()
        assert process.wait(TIMEOUT) == 0, process.stderr.read()
        feeder.join()
        assert process.stderr.read() == b""


def test_a_failure_does_not_wait_for_more_input():
    with start(CONVOLVE, "--strict --block-size 64 --raw f32le --channels 1 --rate 1 - o.wav") as p:
        p.stdin.write(np.full(1000, np.nan, "<f4").tobytes())
        assert p.wait(TIMEOUT) == 1
        assert b"non-finite" in p.stderr.read()
    assert os.listdir() == []


main(globals())
