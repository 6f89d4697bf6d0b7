# SPDX-License-Identifier: LGPL-2.1-or-later
"""Resampling: on the device against torchaudio, and on one core against libsoxr."""

import contextlib
import json
import os
import sys
from collections.abc import Iterator
from ctypes.util import find_library
from dataclasses import asdict, dataclass
from importlib.util import find_spec
from pathlib import Path

import ours
from results import Measurement, Ratio, Table, quotient
from setting import Setting
from timing import NoResult, run

PEERS = ("libsoxr", "torchaudio")
# torchaudio's default filter is short, and this far from flat.
PEER_TOLERANCE = 1e-2


@dataclass(frozen=True)
class Change:
    old: int
    new: int
    channels: int


NAMED = (Change(48000, 16000, 64), Change(44100, 48000, 64), Change(10000, 1000, 1024))
OTHERS = (
    Change(48000, 16000, 1),
    Change(48000, 44100, 2),
    Change(44100, 16000, 1),
    Change(96000, 48000, 2),
    Change(16000, 48000, 1),
)
# torchaudio would need a table of 44,100 by 48,001 taps.
AWKWARD = Change(44100, 48001, 2)


def measure_peer(setting: Setting, name: str, change: Change, frames: int) -> Measurement:
    measurement = Measurement(name)
    script = Path(__file__).resolve().with_name("resample_peers.py")
    shape = [change.old, change.new, change.channels, frames, setting.repeats]
    try:
        if not (find_library("soxr") if name == "libsoxr" else find_spec(name)):
            raise NoResult("absent")
        ours.need_backend(setting, "cpu" if name == "libsoxr" else "cuda")
        found = json.loads(run([sys.executable, "-B", script, name, *shape], setting.limit))
    except NoResult as reason:
        reason.record(measurement)
    else:
        measurement.summarise(found["speeds"])
        measurement.judge(found["error"], PEER_TOLERANCE)
    return measurement


def race(
    setting: Setting, backend: str, peer: str, change: Change, samples: int, target: float | None
) -> Table:
    frames = (samples // 1000 if setting.quick else samples) // change.channels
    shape = ["--rate", change.old, "--to", change.new, "--channels", change.channels]
    options = [str(word) for word in (*shape, "--frames", frames)]
    us = ours.bench(setting, backend, "resample-custom", options)
    title = f"{change.old} to {change.new} Hz, {change.channels} channels"
    name = f"resample-{backend}-{change.old}-{change.new}-{change.channels}"
    table = Table(name, title, "Gsample/s", [us], shape=asdict(change))
    if peer not in setting.skipped:
        them = measure_peer(setting, peer, change, frames)
        table.measurements.append(them)
        ratio = quotient(us.value, them.value)
        table.ratios.append(Ratio(f"{us.name}, times as fast as {peer}", ratio, target))
    return table


def on_the_device(setting: Setting) -> Iterator[Table]:
    for change in NAMED + OTHERS:
        target = 1.5 if change in NAMED else None
        yield race(setting, "cuda", "torchaudio", change, 200_000_000, target)


@contextlib.contextmanager
def one_core() -> Iterator[None]:
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def on_one_core(setting: Setting) -> Iterator[Table]:
    for change in (*NAMED, *OTHERS, AWKWARD):
        with one_core():
            table = race(setting, "cpu", "libsoxr", change, 16_000_000, 1)
        yield table
