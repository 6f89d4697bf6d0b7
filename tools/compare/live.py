# SPDX-License-Identifier: LGPL-2.1-or-later
"""Total CPU time over paced input, against zita-convolver."""

from collections.abc import Iterator

import ours
import wav
from reference import Convolution
from results import Measurement, Ratio, Table, quotient, ranked
from setting import Setting
from timing import NoResult, run
from wav import RATE
from workloads import Workload, make_filter, noise

PEER = "zita"
BLOCK = 128
TAPS = 3 * RATE
TOTAL_SECONDS = 30  # for each contender, shared among the repeats
# FFTW's measured plans are not always the faster, so zita runs with each kind.
PLANNERS = ("estimate", "measure")


def zita(setting: Setting, workload: Workload, planner: str) -> Measurement:
    measurement = Measurement(f"zita-convolver, {planner}")
    signal, taps = noise(workload.frames, 2, seed=2), make_filter(workload)
    paths = [setting.scratch / name for name in ("live-ir", "live-in", "live-out")]
    taps.tofile(paths[0])
    signal.tofile(paths[1])
    try:
        limit = setting.limit + workload.frames / RATE
        measurement.median = float(run([setting.helper("zita-live"), *paths, planner], limit))
        measurement.judge(Convolution(signal, taps).error(wav.mapped(paths[2], 2), tail=False))
    except NoResult as reason:
        reason.record(measurement)
    return measurement


def merged(runs: list[Measurement]) -> Measurement:
    if faulty := [each for each in runs if each.status != "ok"]:
        return faulty[0]
    worst = max(runs, key=lambda each: each.error or 0)
    worst.summarise([each.median or 0 for each in runs])
    return worst


def against_zita(setting: Setting) -> Iterator[Table]:
    seconds = 1 if setting.quick else max(TOTAL_SECONDS // setting.repeats, 2 * TAPS // RATE)
    workload = Workload(2, seconds * RATE, TAPS, matrix=True)
    options = ["--seconds", str(seconds)]
    planners = () if PEER in setting.skipped else PLANNERS
    rounds = [
        [ours.bench(setting, "cpu", "live-true-stereo", options, "cpu_seconds", seconds)]
        + [zita(setting, workload, planner) for planner in planners]
        for _ in range(setting.repeats)
    ]
    us, *peers = (merged(list(runs)) for runs in zip(*rounds, strict=True))
    ratios = [
        Ratio(f"our CPU time over that of {best.name}", quotient(us.value, best.value), at_most=1)
        for best in ranked(peers)[:1]
    ]
    yield Table("live", f"paced, {workload}, block {BLOCK}", "CPU seconds", [us, *peers], ratios)
