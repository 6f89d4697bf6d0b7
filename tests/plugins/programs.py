#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs gst-launch, the samples and the pipeline benchmark as users do, and reports TAP."""

import contextlib
import json
import math
import os
import pathlib
import re
import shutil
import signal
import socket
import struct
import subprocess
import sys
import tempfile
import threading
import traceback
import wave

SAMPLES, SWAP_FILTERS, BENCH = sys.argv[1:]
CLICK = [16000, 0] + [0, 0] * 99


class Skip(Exception):
    pass


def run(*command, check=True, **variables):
    if not shutil.which(command[0]):
        raise Skip(f"no {command[0]}")
    result = subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True, timeout=100
    )
    assert not check or result.returncode == 0, result.stdout + result.stderr
    return result


def launch(line, check=True):
    return run("gst-launch-1.0", *line.split(), check=check)


def write(name, channels, samples):
    with wave.open(name, "wb") as file:
        file.setparams((channels, 2, 48000, 0, "NONE", ""))
        file.writeframes(struct.pack(f"<{len(samples)}h", *samples))


def unpack(code, data):
    return list(struct.unpack(f"<{len(data) // struct.calcsize(code)}{code}", data))


def read(name):
    with wave.open(name) as file:
        return unpack("h", file.readframes(file.getnframes()))


def read_raw(code):
    return unpack(code, pathlib.Path("out.raw").read_bytes())


def sample(name, *arguments, **variables):
    if not shutil.which("gst-launch-1.0"):
        raise Skip("no gst-launch-1.0")
    run(f"{SAMPLES}/{name}", *arguments, SINK="filesink location=out.raw", **variables)


def test_convolving_a_wav_file():
    write("hall.wav", 1, [16384, 0, -8192])
    launch(
        "filesrc location=in.wav ! wavparse ! fftflowconvolve ir=hall.wav "
        "! wavenc ! filesink location=out.wav"
    )
    assert read("out.wav") == [8000, 0, 0, 0, -4000, 0] + [0, 0] * 99


def test_a_round_trip_of_a_wav_file():
    launch(
        "filesrc location=in.wav ! wavparse ! fftflowstft fft-size=1024 ! fftflowistft "
        "! audio/x-raw,format=S16LE ! wavenc ! filesink location=out.wav"
    )
    assert read("out.wav") == CLICK


def test_a_missing_filter_fails():
    result = launch("audiotestsrc num-buffers=1 ! fftflowconvolve ir=no.wav ! fakesink", False)
    assert result.returncode != 0
    assert "no.wav" in result.stderr


def test_gst_inspect_knows_the_type_of_every_property():
    elements = re.findall(r"^  (fftflow\w+):", run("gst-inspect-1.0", "fftflow").stdout, re.M)
    assert len(elements) >= 15
    for element in elements:
        assert "Unknown type" not in run("gst-inspect-1.0", element).stdout


def test_the_microphone_sample():
    write("ir.wav", 1, [0] * 9 + [16384])
    sample(
        "microphone.sh",
        "ir.wav",
        SOURCE="audiotestsrc is-live=true wave=square freq=1 num-buffers=2 "
        "! audio/x-raw,rate=48000",
    )
    heard = read_raw("f")
    assert len(heard) == 2048 + 9
    assert abs(heard[0] - 0.7 * 0.8) < 1e-3
    assert abs(heard[1000] - 0.8) < 1e-3


def test_the_playbin_sample():
    if run("gst-inspect-1.0", "--exists", "playbin", check=False).returncode != 0:
        raise Skip("no playbin")
    write("my room.wav", 1, [0, 0, 16384])
    sample("playbin.sh", pathlib.Path("in.wav").resolve().as_uri(), "my room.wav")
    assert read_raw("h") == [value // 2 for value in CLICK]


def test_the_headphones_sample():
    write("ir.wav", 4, [16384, 8192, 1000, 2000])
    sample("headphones.sh", "in.wav", "ir.wav")
    left, right, *rest = read_raw("h")
    assert left > 1000
    assert abs(left - 2 * right) <= 2
    assert rest == CLICK[2:]


@contextlib.contextmanager
def running(*command, **variables):
    """Gives the process, and a reader of the floats that it writes to the FIFO "rows"."""
    if not shutil.which("gst-launch-1.0"):
        raise Skip("no gst-launch-1.0")
    os.mkfifo("rows")
    opened = os.open("rows", os.O_RDONLY | os.O_NONBLOCK)
    # With a writer of our own, reading waits for the process and does not end at once.
    with open(opened, "rb") as rows, open("rows", "wb") as writer:
        os.set_blocking(opened, True)
        process = subprocess.Popen(command, env=os.environ | variables, stdout=subprocess.PIPE)
        watchdog = threading.Timer(60, process.kill)
        watchdog.start()
        threading.Thread(target=lambda: (process.wait(), writer.close())).start()
        try:
            yield process, lambda count: unpack("f", rows.read(4 * count))
        finally:
            watchdog.cancel()
            process.kill()
            os.remove("rows")


ROWS_SINK = "filesink location=rows buffer-mode=unbuffered async=false"


def live_rows(source, caps, graph, width):
    """The third row of a source that never ends."""
    line = f"audiotestsrc is-live=true {source} ! audio/x-raw,format=F32LE,{caps} ! fftflowchain"
    words = [*line.split(), f"graph={graph}", "!", *ROWS_SINK.split()]
    with running("gst-launch-1.0", *words) as (_, take):
        row = take(3 * width)[2 * width :]
    assert len(row) == width
    return row


def peak(values):
    return values.index(max(values))


def test_a_live_envelope_spectrum():
    graph = "filter highpass=2500 lowpass=4500 ! envelope ! resample to=2000 ! psd"
    # Each jump of a sawtooth rings in the band. The wave "ticks" leaves some samples unwritten.
    knocks = "wave=saw freq=125"
    row = live_rows(knocks, "channels=1,rate=20000", f"{graph} fft-size=128 average=2", 65)
    assert peak(row) * 2000 / 128 == 125


# The second channel is half the first, three frames later.
ECHO = "convolve outputs=2 ir=echo.wav ! "


def test_a_live_transfer_function():
    write("echo.wav", 2, [16384, 0, 0, 0, 0, 0, 0, 8192])
    graph = ECHO + "csd reference=1 values=transfer fft-size=256 average=16"
    row = live_rows("wave=white-noise", "channels=1,rate=48000", graph, 2 * 129 * 2)
    found = complex(*row[2 * (129 + 20) :][:2])
    assert abs(found - 0.5 * math.e ** (-2j * math.pi * 3 * 20 / 256)) < 0.02


def test_live_delays():
    write("echo.wav", 2, [16384, 0, 0, 0, 0, 0, 0, 8192])
    graph = ECHO + "correlate reference=1 max-lag=200 weighting=phat average=2400"
    row = live_rows("wave=white-noise", "channels=1,rate=48000", graph, 2 * 401)
    assert (peak(row[:401]), peak(row[401:])) == (200, 203)


# With the same sine as I and as Q, there is a tone of 0.8 / sqrt(2) on each side of the centre.
RADIO = "channels=2,rate=2000000,iq=true"


def test_a_live_station():
    graph = "shift by=-300e3 ! resample to=200e3"
    row = live_rows("freq=310000 samplesperbuffer=20000", RADIO, graph, 1000)
    first, second = complex(*row[:2]), complex(*row[2:4])
    assert abs(abs(first) - 0.8 / math.sqrt(2)) < 1e-3
    assert abs(second / first - math.e ** (2j * math.pi * 10e3 / 200e3)) < 1e-3


def test_live_bands():
    graph = "channelize bands=64 ! psd fft-size=256 average=10"
    row = live_rows("freq=316406.25 samplesperbuffer=20000", RADIO, graph, 64 * 256)
    assert divmod(peak(row[: 32 * 256]), 256) == (10, 32)


def packet(number):
    """Ten frames, in which the first channel is the packet's number and the last is 1024."""
    return struct.pack("<1024h", number, *range(2, 1025)) * 10


def free_port(kind):
    with socket.socket(type=kind) as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def wait_until_listening(process):
    if run("gst-inspect-1.0", "--exists", "udpsrc", check=False).returncode != 0:
        raise Skip("no udpsrc")
    assert any(b"PREROLL" in line for line in process.stdout)


def test_the_array_sample_on_tcp():
    port = free_port(socket.SOCK_STREAM)
    with running(f"{SAMPLES}/array-port.sh", "tcp", str(port), "my psd.npy") as (process, _):
        wait_until_listening(process)
        with socket.create_connection(("127.0.0.1", port)) as sender:
            sender.sendall(b"".join(map(packet, range(300))))
        assert process.wait() == 0
    assert b"(2, 1024, 33)" in pathlib.Path("my psd.npy").read_bytes()[:128]


def test_the_array_sample_closes_up_over_a_lost_packet():
    port = free_port(socket.SOCK_DGRAM)
    words = f"{SAMPLES}/array-port.sh", "udp", str(port)
    job = {"GRAPH": "remix select=1,1024", "SINK": f"audio/x-raw,format=F32LE ! {ROWS_SINK}"}
    with running(*words, **job) as (process, take), socket.socket(type=socket.SOCK_DGRAM) as sender:
        wait_until_listening(process)
        for number in (1, 2, 4):
            sender.sendto(packet(number), ("127.0.0.1", port))
            assert take(20) == [number / 32768, 1024 / 32768] * 10
        process.send_signal(signal.SIGINT)
        assert process.wait() == 0
        assert take(1) == []


def test_the_app_that_swaps_filters():
    lines = run(SWAP_FILTERS).stdout.splitlines()
    assert [line.split()[-1] for line in lines] == ["1.00", "0.50", "0.25"]


def test_the_benchmark():
    rows = [json.loads(line) for line in run(BENCH, "--quick").stdout.splitlines()]
    assert len(rows) == 5
    for row in rows:
        assert row["backend"] == os.environ["FFTFLOW_BACKEND"]
        assert 0 < row["slowest"] <= row["gsamples_per_s"] <= row["fastest"]
        assert row["error"] < 2e-6


def test_the_live_benchmark():
    row = json.loads(run(BENCH, "--quick", "--seconds", "1", "live").stdout)
    assert row["ready"]["buffers"] == row["sink"]["buffers"] >= 50
    assert row["latency_ms"] > row["buffer_ms"] + row["processing_deadline_ms"] + 1024 / 48
    for place in row["ready"], row["sink"]:
        assert place["worst_margin_ms"] < row["latency_ms"] - row["buffer_ms"]
        assert place["worst_margin_ms"] <= 0 if place["late"] else place["worst_margin_ms"] >= 0
    assert row["error"] < 2e-6


def preload_sanitizer():
    """GStreamer's own programs can load a sanitized plugin only after its runtime."""
    libraries = run("ldd", BENCH).stdout.splitlines()
    for line in libraries:
        if "libasan" in line or "libtsan" in line:
            os.environ["LD_PRELOAD"] = line.split()[2]
            os.environ["ASAN_OPTIONS"] = "detect_leaks=0"


def device_opens():
    """The benchmark opens its device before it finds that there is no such case."""
    return "usage" in run(BENCH, "none", check=False).stderr


def main():
    preload_sanitizer()
    if os.environ["FFTFLOW_BACKEND"] == "cuda" and not device_opens():
        print("1..1\nok 1 - the whole suite # SKIP no usable GPU")
        return 0

    tests = [test for name, test in globals().items() if name.startswith("test_")]
    failures = 0
    print(f"1..{len(tests)}")
    for number, test in enumerate(tests, 1):
        with tempfile.TemporaryDirectory() as folder:
            os.chdir(folder)
            write("in.wav", 2, CLICK)
            try:
                test()
                print(f"ok {number} - {test.__name__}")
            except Skip as reason:
                print(f"ok {number} - {test.__name__} # SKIP {reason}")
            except Exception:
                traceback.print_exc()
                print(f"not ok {number} - {test.__name__}")
                failures += 1
    return min(failures, 1)


if __name__ == "__main__":
    sys.exit(main())
