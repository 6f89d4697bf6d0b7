# SPDX-License-Identifier: LGPL-2.1-or-later
"""Times one job of package.py, in a process of its own, and prints its measurements as JSON."""

import argparse
import contextlib
import ctypes
import importlib
import itertools
import json
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

import fftflow
import numpy as np
import scipy.signal

import binding
from package import JOBS
from results import Measurement

Call = Callable[[], Any]
RATE = 44100
WARM_UP_CALLS = 4
RUN_SECONDS = 0.05


@dataclass
class Job:
    """Each call gives the same result, of which `expected` is the first row in float64."""

    expected: Any
    calls: dict[str, Call]
    wait: Call = lambda: None
    tolerance: float | None = None
    edge: int = 0  # frames at each end that are not compared


def noise(*shape: int) -> Any:
    return np.random.default_rng(shape).standard_normal(shape, np.float32)


def spectrum(x: Any, size: int, hop: int, pad: Any = "constant") -> Any:
    padded = np.pad(x.astype(np.float64), size // 2, pad)
    frames = np.lib.stride_tricks.sliding_window_view(padded, size)[::hop]
    return np.fft.rfft(frames * scipy.signal.get_window("hann", size)).T


def log_mel(bins: Any, rate: int, bands: int) -> Any:
    """With the bands of HTK, each of a peak of 1."""
    corners = 700 * np.expm1(np.linspace(0, np.log1p(rate / 1400), bands + 2))
    hz = np.linspace(0, rate / 2, len(bins))
    weights = np.array([np.interp(hz, corners[i : i + 3], [0, 1, 0]) for i in range(bands)])
    return 10 * np.log10(weights @ abs(bins) ** 2)


def convolved(x: Any, h: Any) -> Any:
    return scipy.signal.fftconvolve(x.astype(np.float64), h.astype(np.float64))


def peer(module: str) -> Any:
    """One that is missing fails when it is called, and is then reported as absent."""
    return importlib.import_module(module)


def on_the_cpu(name: str) -> Job:
    x, h = noise(RATE), noise(1025)
    if name in ("convolve", "new-filter"):
        # The filter and the signal change sign together, so the result stays.
        turns = itertools.cycle([(x, h), (-x, -h)] if name == "new-filter" else [(x, h)])
        calls: dict[str, Callable[[Any, Any], Any]] = {
            "fftflow": lambda x, h: fftflow.convolve(x, ir=h, backend="cpu"),
            "scipy fftconvolve": scipy.signal.fftconvolve,
            "scipy oaconvolve": scipy.signal.oaconvolve,
        }
        return Job(convolved(x, h), {k: lambda f=f: f(*next(turns)) for k, f in calls.items()})  # type: ignore[misc]
    if name == "stft":
        return Job(
            spectrum(x, 2048, 512),
            {
                "fftflow": lambda: fftflow.stft(x, backend="cpu"),
                "librosa": lambda: peer("librosa").stft(x),
            },
        )
    if name == "mel":
        bands = {"mel_scale": "htk", "mel_norm": "none", "values": "db", "backend": "cpu"}
        return Job(
            log_mel(spectrum(x, 2048, 512), RATE, 128),
            {
                "fftflow": lambda: fftflow.mel(x, rate=RATE, **bands),
                "librosa": lambda: peer("librosa").power_to_db(
                    peer("librosa").feature.melspectrogram(y=x, sr=RATE, htk=True, norm=None)
                ),
            },
        )

    def tones(rate: int) -> Any:
        return np.sin(np.outer(np.geomspace(50, 6000, 20), 2 * np.pi * np.arange(rate) / rate)).sum(
            0
        )

    sound = tones(RATE).astype(np.float32)
    return Job(
        tones(16000),
        {
            "fftflow": lambda: fftflow.resample(sound, rate=RATE, to=16000, backend="cpu"),
            "soxr": lambda: peer("soxr").resample(sound, RATE, 16000),
        },
        tolerance=1.2e-3,  # flat to 0.01 dB
        edge=1000,
    )


@contextlib.contextmanager
def c_api(library: Path, stage: binding.Stage, x: Any, y: Any) -> Iterator[Call]:
    """Fills `y`, as a C program that keeps its chain and its output would."""
    device = binding.Device(library, "cuda")
    settings = binding.ChainSettings(
        binding.Stream(0, binding.F32, len(x), RATE),
        pace=binding.PACE_RESIDENT,
        expected_frames=x.shape[-1],
        planar_input=True,
        planar_output=y.ndim == 2,
    )
    span = binding.Span(x.data_ptr(), x.shape[-1], y.data_ptr(), y.shape[-1], True, True)
    with device.chain(settings, [stage]) as chain:

        def call(chain: ctypes.c_void_p = chain) -> Any:
            device.call("chain_restart", chain)
            device.process(chain, span)
            return y

        yield call


def on_the_gpu(name: str, library: Path, quick: bool, cleanup: contextlib.ExitStack) -> Job:
    torch = peer("torch")
    wait = torch.cuda.synchronize
    if name == "reverb":
        x, h = torch.randn(64, 64000, device="cuda"), torch.randn(64, 16000, device="cuda")
        turns = itertools.cycle([(x, h), (-x, -h)])

        def reverberate(x: Any, h: Any) -> Any:
            return fftflow.convolve(x, ir=h)

        calls: dict[str, Call] = {
            "fftflow": lambda: reverberate(*next(turns)),
            "torchaudio": lambda: peer("torchaudio").functional.fftconvolve(*next(turns)),
        }
        return Job(convolved(x[0].cpu().numpy(), h[0].cpu().numpy()), calls, wait)
    if name == "log-mel":
        x = torch.randn(32, 480000, device="cuda")
        graph = "stft fft-size=400 hop=160 pad=reflect ! mel mel=80 mel-scale=htk mel-norm=none"
        transforms = peer("torchaudio").transforms
        theirs = torch.nn.Sequential(
            transforms.MelSpectrogram(16000, 400, hop_length=160, n_mels=80),
            transforms.AmplitudeToDB(),
        ).cuda()
        calls = {
            "fftflow": lambda: fftflow.run(graph, x, rate=16000, values="db"),
            "torchaudio": lambda: theirs(x),
        }
        return Job(
            log_mel(spectrum(x[0].cpu().numpy(), 400, 160, "reflect"), 16000, 80), calls, wait
        )

    frames = (3_000_000 if name == "large-convolve" else 1_000_000) // (100 if quick else 1)
    x, taps = torch.randn(64, frames, device="cuda"), noise(4096)
    stage: binding.Stage
    if name == "large-convolve":
        stage, expected = ("convolve", {"ir": taps}), convolved(x[0].cpu().numpy(), taps)
        calls = {"fftflow": lambda: fftflow.convolve(x, ir=taps)}
    else:
        stage, expected = ("stft", {"fft-size": 1024}), spectrum(x[0].cpu().numpy(), 1024, 256)
        calls = {"fftflow": lambda: fftflow.stft(x, fft_size=1024)}
    room = torch.empty_like(calls["fftflow"]())
    calls["C API"] = cleanup.enter_context(c_api(library, stage, x, room))
    return Job(expected, calls, wait)


def check(job: Job, name: str) -> Measurement:
    measurement = Measurement(name, ours=name == "fftflow")
    try:
        for _ in range(WARM_UP_CALLS):
            result = job.calls[name]()
    except ImportError:
        return Measurement(name, status="absent")
    if result.ndim > job.expected.ndim:
        result = result[0].cpu().numpy()
    inner = slice(job.edge, -job.edge or None)
    error = np.linalg.norm((result - job.expected)[..., inner])
    measurement.judge(float(error / np.linalg.norm(job.expected[..., inner])), job.tolerance)
    return measurement


def milliseconds(job: Job, name: str, count: int) -> float:
    """The mean of calls in a row, with one wait at the end, as in a training loop."""
    job.wait()
    start = time.perf_counter()
    for _ in range(count):
        job.calls[name]()
    job.wait()
    return (time.perf_counter() - start) * 1000 / count


def race(job: Job, repeats: int, run_seconds: float) -> list[Measurement]:
    measurements = [check(job, name) for name in job.calls]
    present = [each for each in measurements if each.status != "absent"]
    counts = [1 + int(run_seconds * 1000 / milliseconds(job, each.name, 3)) for each in present]
    runs = [
        [milliseconds(job, each.name, count) for each, count in zip(present, counts, strict=True)]
        for _ in range(repeats)
    ]
    for each, times in zip(present, zip(*runs, strict=True), strict=True):
        each.summarise(times)
    return measurements


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("job")
    parser.add_argument("library", type=Path)
    parser.add_argument("repeats", type=int)
    parser.add_argument("--quick", action="store_true")
    arguments = parser.parse_args()

    with contextlib.ExitStack() as cleanup:
        try:
            if arguments.job in JOBS["cpu"]:
                job = on_the_cpu(arguments.job)
            else:
                job = on_the_gpu(arguments.job, arguments.library, arguments.quick, cleanup)
            found = race(job, arguments.repeats, 0 if arguments.quick else RUN_SECONDS)
        except ImportError as error:
            found = [Measurement("fftflow", True, "absent", note=f"no {error.name}")]
    print(json.dumps([asdict(each) for each in found]))


if __name__ == "__main__":
    main()
