# SPDX-License-Identifier: LGPL-2.1-or-later
"""The Python package, as this interpreter has it installed, against what its users would call."""

import json
import sys
from collections.abc import Iterator
from importlib.util import find_spec
from pathlib import Path

from results import Measurement, Ratio, Table, quotient
from setting import Setting
from timing import Command, NoResult, run

# By job: its title, and how many times as fast as the best peer it should be.
JOBS: dict[str, dict[str, tuple[str, float]]] = {
    "cuda": {
        "reverb": ("64 clips of 4 s, each with a new 1 s filter", 1),
        "log-mel": ("Log-mel of 32 clips of 30 s", 3),
        "large-convolve": ("64 channels of 3M frames, 4,096 taps", 0.95),
        "large-stft": ("STFT at 1024/256 of 64 channels of 1M frames", 0.95),
    },
    "cpu": {
        "convolve": ("One second at 44.1 kHz, 1,025 taps", 1),
        "new-filter": ("The same, with a new filter at each call", 1),
        "stft": ("STFT at 2048/512 of one second", 1),
        "mel": ("Log-mel at 2048/512 of one second", 1),
        "resample": ("One second from 44.1 to 16 kHz", 1),
    },
}


def measure(setting: Setting, backend: str, job: str) -> list[Measurement]:
    script = Path(__file__).resolve().with_name("package_calls.py")
    library = setting.build / "lib/libfftflow.so"
    command: Command = [sys.executable, "-B", script, job, library, setting.repeats]
    try:
        if not find_spec("fftflow") or (backend == "cuda" and not setting.gpu):
            raise NoResult("absent")
        found = json.loads(run([*command, *["--quick"] * setting.quick], setting.limit))
    except NoResult as reason:
        failed = Measurement("fftflow", ours=True)
        reason.record(failed)
        return [failed]
    return [Measurement(**each) for each in found]


def against_peers(backend: str, setting: Setting) -> Iterator[Table]:
    for job, (title, target) in JOBS[backend].items():
        us, *peers = measurements = measure(setting, backend, job)
        best = min((each.value for each in peers if each.value), default=None)
        ratio = Ratio("fftflow, times as fast as the best peer", quotient(best, us.value), target)
        yield Table(f"python-{job}", title, "ms", measurements, [ratio])
