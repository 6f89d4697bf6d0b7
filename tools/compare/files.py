# SPDX-License-Identifier: LGPL-2.1-or-later
"""File to file, the whole process: against the peers, and against ten times the length."""

from collections.abc import Iterator
from dataclasses import asdict, replace

import ours
from file_peers import PEERS
from results import Measurement, Ratio, Table, quotient, ranked
from setting import CORES, Setting
from timing import Race
from wav import RATE
from workloads import WORKLOADS, prepared

BACKENDS = ("auto", "cpu", "cuda")

# How many times as fast as the fastest peer, by workload and back end.
GPU_TARGETS = {
    ("array", "auto"): 5.0,
    ("array", "cuda"): 3.0,
    ("stereo", "auto"): 4.0,
    ("many", "auto"): 3.0,
}
TWO_CORE_TARGETS = {("array", "auto"): 2.5, ("stereo", "auto"): 1.7}
MATRIX_TARGET = 10.0  # cuda against fconvolver
AUTO_TARGET = 1.15
CPU_PEAK_MB = {"array": 400.0, "stereo": 100.0}
# afir's seconds beside an H200 with 16 cores, for a GPU host that has no FFmpeg.
RECORDED_AFIR = {"array": 3.5, "stereo": 1.0}

# The long runs are ten times these. A WAV file of array's shape ends before 350 s.
GROWTH = {"stereo": WORKLOADS["stereo"], "array": replace(WORKLOADS["array"], frames=30 * RATE)}
GROWTH_TIME_TARGET = 11.0
GROWTH_MEMORY_TARGET = 1.1


def speed_up(us: Measurement, peer: Measurement, target: float | None) -> Ratio:
    """A peer that was cut off gives a lower bound."""
    name = f"{us.name}, times as fast as {peer.name}"
    if peer.status == "cut off":
        return Ratio(f"{name} (at least)", quotient(peer.median, us.value), at_least=target)
    return Ratio(name, quotient(peer.value, us.value), at_least=target)


def ratios(
    setting: Setting, name: str, us: dict[str, Measurement], peers: dict[str, Measurement]
) -> Iterator[Ratio]:
    targets = GPU_TARGETS if setting.gpu else TWO_CORE_TARGETS if CORES == 2 else {}
    cut_off = [each for each in peers.values() if each.status == "cut off" and each.median]
    for fastest in (ranked(peers.values()) or cut_off)[:1]:
        for backend, each in us.items():
            if each.status != "absent":
                yield speed_up(each, fastest, targets.get((name, backend)))
    if setting.gpu:
        if name == "matrix" and "fconvolver" in peers:
            yield speed_up(us["cuda"], peers["fconvolver"], MATRIX_TARGET)
        if name in RECORDED_AFIR and "ffmpeg" in peers and peers["ffmpeg"].status == "absent":
            recorded = Measurement("afir in another run", median=RECORDED_AFIR[name])
            yield speed_up(us["auto"], recorded, targets[name, "auto"])
        for better in ranked([us["cpu"], us["cuda"]])[:1]:
            slowness = quotient(us["auto"].value, better.value)
            yield Ratio(f"time of auto over that of {better.name}", slowness, at_most=AUTO_TARGET)
    if name in CPU_PEAK_MB:
        yield Ratio("fftflow cpu, peak MB", us["cpu"].peak_mb, at_most=CPU_PEAK_MB[name])


def against_peers(name: str, setting: Setting) -> Iterator[Table]:
    workload = setting.sized(WORKLOADS[name])
    peers = [each for each in PEERS if each.name not in setting.skipped]
    with prepared(workload, setting.scratch) as job:
        found = Race(setting, job).run([*map(ours.command, BACKENDS), *peers])
    us = dict(zip(BACKENDS, found, strict=False))
    others = {each.name: each for each in found if not each.ours}
    held = list(ratios(setting, name, us, others))
    yield Table(name, f"file to file, {workload}", "seconds", found, held, asdict(workload))


def growth(name: str, setting: Setting) -> Iterator[Table]:
    short = setting.sized(GROWTH[name])
    contenders = [ours.command(each) for each in (["cpu", "cuda"] if setting.gpu else ["cpu"])]
    found = []
    for workload in (short, replace(short, frames=10 * short.frames)):
        with prepared(workload, setting.scratch) as job:
            found.append(Race(setting, job, budget=4).run(contenders))

    table = Table(f"growth-{name}", f"{short}, and ten times as long", "seconds", [])
    for before, after in zip(*found, strict=True):
        table.measurements += [before, replace(after, name=f"{after.name}, ten times")]
        time, memory = quotient(after.value, before.value), quotient(after.peak_mb, before.peak_mb)
        table.ratios += [
            Ratio(f"{after.name}, growth of time", time, at_most=GROWTH_TIME_TARGET),
            Ratio(f"{after.name}, growth of memory", memory, at_most=GROWTH_MEMORY_TARGET),
        ]
    yield table
