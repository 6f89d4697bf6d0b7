# SPDX-License-Identifier: LGPL-2.1-or-later
"""What the command's suites share: a TAP runner, WAV files, and references."""

import json
import os
import shutil
import struct
import subprocess
import sys
import tempfile
import traceback
from pathlib import Path

import numpy as np

FFTFLOW = os.path.abspath(os.environ["FFTFLOW_COMMAND"])
BACKEND = os.environ.setdefault("FFTFLOW_BACKEND", "cpu")
SOURCE = Path(__file__).resolve().parents[2]
DATA = Path(os.environ.get("FFTFLOW_TEST_DATA", "absent")).resolve()
SOFA = "/usr/share/libmysofa/default.sofa"
TIMEOUT = 60
WAV_TYPES = {"s16": (1, 16), "s24": (1, 24), "s32": (1, 32), "f32": (3, 32), "f64": (3, 64)}


class Skip(Exception):
    pass


def need_program(name):
    if not shutil.which(name):
        raise Skip(f"{name} is absent")


def data_path(name):
    if not (DATA / name).exists():
        raise Skip("the folder of real data, $FFTFLOW_TEST_DATA, is absent")
    return DATA / name


def run(*words, status=0, **options):
    """Runs a program, and checks its exit status. `messages` is its standard error as text."""
    if "input" not in options:
        options.setdefault("stdin", subprocess.DEVNULL)
    options.setdefault("stdout", subprocess.PIPE)
    options.setdefault("timeout", TIMEOUT)
    words = [str(word) for word in words]
    result = subprocess.run(words, stderr=subprocess.PIPE, **options)
    result.messages = result.stderr.decode(errors="replace")
    assert result.returncode == status, (words, result.returncode, result.messages, result.stdout)
    return result


def split_words(parts):
    """Strings are split at spaces; paths and numbers stay whole."""
    return [word for part in parts for word in (part.split() if type(part) is str else [str(part)])]


def fftflow(*parts, **options):
    return run(FFTFLOW, *split_words(parts), **options)


def reads_sofa():
    refusal = fftflow("binaural --hrtf absent.sofa in.wav out.wav", status=1)
    return Path(SOFA).exists() and "without libmysofa" not in refusal.messages


def fftflow_json(*parts, **options):
    return [json.loads(line) for line in fftflow(*parts, "--json", **options).stdout.splitlines()]


def start(*parts, **options):
    pipes = {name: subprocess.PIPE for name in ("stdin", "stdout", "stderr")}
    return subprocess.Popen([FFTFLOW, *split_words(parts)], bufsize=0, **{**pipes, **options})


def assert_says(result, *parts):
    for part in parts:
        assert part in result.messages, (part, result.messages)


def noise(frames, channels, seed=0):
    """White noise on a grid that every sample format holds exactly."""
    return np.random.default_rng(seed).integers(-8192, 8192, (frames, channels)) / 32768


def wav_bytes(samples, kind="f32", rate=48000, mask=None):
    samples = np.asarray(samples, dtype=float)
    channels = samples.shape[1]
    tag, bits = WAV_TYPES[kind]
    if tag == 3:
        body = samples.astype(f"<f{bits // 8}").tobytes()
    else:
        wide = np.round(samples * 2.0**31).astype("<i4").reshape(-1, 1).view("u1")
        body = wide[:, 4 - bits // 8 :].tobytes()
    size = channels * bits // 8
    header = struct.pack(
        "<HHIIHH", 0xFFFE if mask else tag, channels, rate, rate * size, size, bits
    )
    if mask:
        header += struct.pack("<HHIH", 22, bits, mask, tag)
        header += bytes.fromhex("000000001000800000aa00389b71")
    chunks = b"fmt " + struct.pack("<I", len(header)) + header
    chunks += b"data" + struct.pack("<I", len(body)) + body + bytes(len(body) % 2)
    return b"RIFF" + struct.pack("<I", 4 + len(chunks)) + b"WAVE" + chunks


def write_wav(path, samples, **options):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(wav_bytes(samples, **options))
    return samples


class Wav:
    """A WAV file or its bytes, read without the code under test."""

    def __init__(self, source):
        data = source if isinstance(source, bytes) else Path(source).read_bytes()
        assert data[:4] == b"RIFF" and data[8:12] == b"WAVE", data[:12]
        self.chunks, at = {}, 12
        while at + 8 <= len(data):
            name, size = struct.unpack_from("<4sI", data, at)
            self.chunks[name] = data[at + 8 : at + 8 + size]
            at += 8 + size + size % 2
        header, body = self.chunks[b"fmt "], self.chunks[b"data"]
        tag, channels, self.rate, _, _, bits = struct.unpack_from("<HHIIHH", header)
        self.mask = 0
        if tag == 0xFFFE:
            self.mask, tag = struct.unpack_from("<IH", header, 20)
        self.kind = next(name for name, pair in WAV_TYPES.items() if pair == (tag, bits))
        if tag == 3:
            values = np.frombuffer(body, f"<f{bits // 8}").astype(float)
        else:
            narrow = np.frombuffer(body, "u1").reshape(-1, bits // 8)
            values = np.pad(narrow, ((0, 0), (4 - bits // 8, 0))).view("<i4") / 2.0**31
        self.samples = values.reshape(-1, channels)


def convolved(signal, taps):
    """Each column with its own, in float64: by direct sums where that is quick."""
    channels = max(signal.shape[1], taps.shape[1])
    signal = np.broadcast_to(signal, (len(signal), channels))
    taps = np.broadcast_to(taps, (len(taps), channels))
    if len(signal) * len(taps) < 1e8:
        return np.stack([np.convolve(x, h) for x, h in zip(signal.T, taps.T, strict=True)], axis=1)
    from scipy.signal import oaconvolve  # slow to import

    return oaconvolve(signal, taps, axes=0)


def assert_close(actual, expected, tolerance=1e-6):
    assert actual.shape == expected.shape, (actual.shape, expected.shape)
    error = np.linalg.norm(actual - expected) / np.linalg.norm(expected)
    assert error <= tolerance, error


def run_test(test):
    with tempfile.TemporaryDirectory(prefix="fftflow-test-") as folder:
        os.chdir(folder)
        try:
            test()
        except Skip as reason:
            return "ok", f" # SKIP {reason}"
        except Exception:
            traceback.print_exc()
            return "not ok", ""
        finally:
            os.chdir("/")
    return "ok", ""


def main(namespace):
    """Runs each test_* function, or those named as arguments, in an empty folder."""
    if BACKEND == "cuda":
        probe = subprocess.run([FFTFLOW, "devices", "--backend", "cuda"], capture_output=True)
        if probe.returncode == 1:
            print("1..1\nok 1 - the whole suite # SKIP no usable GPU")
            return
    names = sys.argv[1:] or [name for name in namespace if name.startswith("test_")]
    print(f"1..{len(names)}")
    failed = False
    for number, name in enumerate(names, 1):
        outcome, remark = run_test(namespace[name])
        print(f"{outcome} {number} - {name[5:].replace('_', ' ')}{remark}", flush=True)
        failed |= outcome != "ok"
    sys.exit(failed)
