# SPDX-License-Identifier: LGPL-2.1-or-later
"""The manual's five sensor jobs from file to file, against SciPy scripts that do the same."""

import json
import shlex
import sys
import tempfile
import wave
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from results import Measurement, Ratio, Table, quotient
from setting import CORES, Setting
from timing import Command, NoResult, run
from workloads import noise

TARGET = 3.0
MEMORY_TARGET = 1.1
# The two have different filters, so each is held only to the other's result.
TOLERANCE = 2e-2


def write_table(path: Path, frames: int, channels: int) -> None:
    time = np.arange(frames) / 25600
    values = noise(frames, channels, seed=3, level=0.01).astype(float)
    values[:, 0] += (1 + np.sin(2 * np.pi * 107 * time) / 2) * np.sin(2 * np.pi * 3500 * time)
    values[:, 1:] += values[:, :1] / 2
    header = ",".join(["Time (s)", *(f"Sensor {i + 1} (g)" for i in range(channels))])
    formats = ["%.10f", *["%.6f"] * channels]
    np.savetxt(path, np.column_stack([time, values]), formats, ",", header=header, comments="")


def write_capture(path: Path, frames: int) -> None:
    carrier = np.exp(2j * np.pi * 0.155 * np.arange(200)).astype(np.complex64)
    pairs = noise(frames, 2, seed=3, level=0.01).view(np.complex64).ravel()
    (pairs + np.resize(carrier, frames)).tofile(path)
    fields = {"core:datatype": "cf32_le", "core:sample_rate": 2e6, "core:version": "1.0.0"}
    captures = [{"core:sample_start": 0, "core:frequency": 100e6}]
    meta = {"global": fields, "captures": captures, "annotations": []}
    path.with_suffix(".sigmf-meta").write_text(json.dumps(meta))


def write_bytes(path: Path, frames: int) -> None:
    np.random.default_rng(3).integers(64, 192, 2 * frames, np.uint8).tofile(path)


def write_microphones(path: Path, frames: int) -> None:
    source = noise(frames, 1, seed=3)[:, 0]
    heard = np.stack([np.roll(source, 17 * i) for i in range(8)], 1) + noise(frames, 8, seed=4) / 4
    with wave.open(str(path), "wb") as file:
        file.setparams((8, 2, 48000, 0, "NONE", ""))
        file.writeframes((heard * 20000).astype("<i2").tobytes())


@dataclass(frozen=True)
class SensorJob:
    words: str
    source: str
    result: str
    write: Callable[[Path, int], None]
    frames: int
    quick_frames: int


JOBS = {
    "bearing": SensorJob(
        "run 'filter highpass=2500 lowpass=4500 ! envelope ! resample to=2000 ! psd'",
        "bearing.csv",
        "envelope.png",
        lambda path, frames: write_table(path, frames, 1),
        3_072_000,
        30_000,
    ),
    "hammer": SensorJob(
        "csd --reference 1 --values transfer",
        "hammer-test.csv",
        "h1.png",
        lambda path, frames: write_table(path, frames, 4),
        1_536_000,
        20_000,
    ),
    "station": SensorJob(
        "run 'shift by=-300e3 ! resample to=200e3'",
        "capture.sigmf-data",
        "station.sigmf-data",
        write_capture,
        40_960_000,
        200_000,
    ),
    "bands": SensorJob(
        "run 'channelize bands=64 ! psd fft-size=256 average=100' --rate 2e6",
        "capture.cu8",
        "bands.npy",
        write_bytes,
        40_960_000,
        832_000,
    ),
    "delays": SensorJob(
        "correlate --reference 1 --max-lag 200 --weighting phat",
        "microphones.wav",
        "delays.csv",
        write_microphones,
        5_760_000,
        100_000,
    ),
}


def time_turns(setting: Setting, folder: Path, calls: list[tuple[Measurement, Command]]) -> None:
    """They take turns. The first only fills the caches, unless it is the only one."""
    seconds: list[list[float]] = [[] for _ in calls]
    for _turn in range(1 if setting.quick else setting.repeats + 1):
        for times, (each, call) in zip(seconds, calls, strict=True):
            if each.status != "ok":
                continue
            try:
                usage = json.loads(run([setting.helper("measure"), *call], setting.limit, folder))
            except NoResult as reason:
                reason.record(each)
            else:
                times.append(usage["seconds"])
                each.peak_mb = max(each.peak_mb or 0, usage["peak_bytes"] / 1e6)
    for times, (each, _) in zip(seconds, calls, strict=True):
        if each.status == "ok":
            each.summarise(times[1:] or times)


def race(setting: Setting, name: str, folder: Path) -> Table:
    job = JOBS[name]
    frames = job.quick_frames if setting.quick else job.frames
    command: Command = [setting.command, *shlex.split(job.words), "--quiet", "--backend", "cpu"]
    script = Path(__file__).resolve().with_name("sensor_scipy.py")
    us, them = Measurement("fftflow cpu", ours=True), Measurement("scipy")
    short = Measurement("fftflow cpu, a quarter as long", ours=True)
    if "scipy" in setting.skipped or not find_spec("scipy"):
        them.status = "absent"
    pictures = ["theirs.png"] if job.result.endswith(".png") else []
    if pictures and not find_spec("matplotlib"):
        pictures, them.note = [], "no Matplotlib, so it draws nothing"

    job.write(folder / job.source, frames)
    job.write(folder / f"short-{job.source}", frames // (1 if setting.quick else 4))
    calls: list[tuple[Measurement, Command]] = [
        (us, [*command, job.source, job.result]),
        (short, [*command, f"short-{job.source}", job.result]),
        (them, [sys.executable, "-B", script, name, job.source, "theirs.npy", *pictures]),
    ]
    time_turns(setting, folder, calls)
    if us.status == them.status == "ok":
        run([*command, job.source, "ours.npy"], setting.limit, folder)
        ours, theirs = (np.load(folder / each).ravel() for each in ("ours.npy", "theirs.npy"))
        us.judge(float(np.linalg.norm(ours - theirs) / np.linalg.norm(theirs)), TOLERANCE)

    speed_up, growth = quotient(them.value, us.value), quotient(us.peak_mb, short.peak_mb)
    ratios = [
        Ratio(f"{us.name}, times as fast as scipy", speed_up, TARGET if CORES == 2 else None),
        Ratio(f"{us.name}, growth of memory", growth, at_most=MEMORY_TARGET),
    ]
    title = f"{job.source} of {frames:,} frames to {job.result}"
    return Table(f"sensor-{name}", title, "seconds", [us, short, them], ratios, {"frames": frames})


def against_scipy(setting: Setting) -> Iterator[Table]:
    for name in JOBS:
        with tempfile.TemporaryDirectory(dir=setting.scratch) as folder:
            yield race(setting, name, Path(folder))
