# SPDX-License-Identifier: LGPL-2.1-or-later
"""Sensor jobs on the GPU: against the upload's rate, and on the device against torch."""

import json
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

import ours
from results import Measurement, Ratio, Table, quotient
from setting import Setting
from timing import NoResult, run

SHARE_TARGET = 0.8
PINNED = {
    "tune-cu8": "cu8 from pinned memory, shifted and decimated by 10",
    "bands-psd-cu8": "cu8 from pinned memory, in 64 bands to psd",
}
# The title, the target, and the bands, channels and frames that fftflow-bench has.
RESIDENT = {
    "bands-64-resident": ("64 bands of IQ, on the device", 2, (64, 1, 92_160_000)),
    "bands-1k-resident": ("1,024 bands of IQ, on the device", 2, (1024, 1, 92_160_000)),
    "pairs-resident": (
        "all pairs of 64 channels at 1024/512, on the device",
        3,
        (0, 64, 2_880_000),
    ),
}


def measure_torch(setting: Setting, bands: int, channels: int, frames: int) -> Measurement:
    measurement = Measurement("torch")
    script = Path(__file__).resolve().with_name("sensor_torch.py")
    shape = [bands, channels, 65536 if setting.quick else frames, setting.repeats]
    try:
        if "torch" in setting.skipped or not find_spec("torch"):
            raise NoResult("absent")
        ours.need_backend(setting, "cuda")
        found = json.loads(run([sys.executable, "-B", script, *shape], setting.limit))
    except NoResult as reason:
        reason.record(measurement)
    else:
        measurement.summarise(found["speeds"])
        measurement.judge(found["error"])
    return measurement


def on_the_gpu(setting: Setting) -> Iterator[Table]:
    options = ["--quick"] if setting.quick else []
    for case, title in PINNED.items():
        us = ours.bench(setting, "cuda", case, options, key="share_of_copy")
        us.note = ""
        ratio = Ratio(f"{us.name}, share of the upload's rate", us.value, SHARE_TARGET)
        yield Table(case, title, "of upload", [us], [ratio])
    for case, (title, target, shape) in RESIDENT.items():
        us, them = ours.bench(setting, "cuda", case, options), measure_torch(setting, *shape)
        ratio = Ratio(f"{us.name}, times as fast as torch", quotient(us.value, them.value), target)
        yield Table(case, title, "Gsample/s", [us, them], [ratio])
