#!/usr/bin/env python3
# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs gst-launch, the samples and the pipeline benchmark as users do, and reports TAP."""

import json
import os
import pathlib
import re
import shutil
import struct
import subprocess
import sys
import tempfile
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
