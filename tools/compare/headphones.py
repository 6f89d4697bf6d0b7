# SPDX-License-Identifier: LGPL-2.1-or-later
"""7.1 to binaural from file to file, the whole process, against FFmpeg's sofalizer."""

import tempfile
from collections.abc import Iterator
from dataclasses import asdict
from functools import partial
from pathlib import Path

import ours
import sofa
import wav
from file_peers import program
from files import speed_up
from results import Measurement, Table
from setting import CORES, Setting
from timing import Call, Command, Contender, NoResult, Race
from workloads import PERIOD, Job, Workload, noise, repeated

SPEAKERS = [(30, 0), (-30, 0), (0, 0), None, (150, 0), (-150, 0), (90, 0), (-90, 0)]
SECONDS = 600
TWO_CORE_TARGET = 3.0


def fftflow(backend: str, setting: Setting, job: Job) -> Call:
    ours.need_backend(setting, backend)
    words: Command = [setting.command, "binaural", "--quiet", "--backend", backend]
    return Call([*words, "--hrtf", sofa.KEMAR, job.names[0], job.out / job.names[0]])


def sofalizer(_: Setting, job: Job) -> Call:
    # It takes 3 dB off for each channel. Long frames are the fastest.
    levels = f"normalize=0:gain={3 * len(SPEAKERS)}"
    graph = f"sofalizer=sofa={sofa.KEMAR}:radius={sofa.DISTANCE}:{levels}:framesize=3584"
    words: Command = [program("ffmpeg"), "-v", "error", "-max_size", 262144, "-i", job.names[0]]
    command: Command = [*words, "-af", graph, "-c:a", "pcm_f32le", job.out / job.names[0]]
    return Call(command, tail=False, note="computes no tail")


def against_sofalizer(setting: Setting) -> Iterator[Table]:
    """At the responses' own rate, since sofalizer would resample the signal to it."""
    frames = sofa.RATE // 2 if setting.quick else SECONDS * sofa.RATE
    title = f"7.1 to binaural, file to file, {frames / sofa.RATE:g} s"
    if not sofa.is_present():
        absent = Measurement("fftflow auto", ours=True)
        NoResult("absent", f"no {sofa.KEMAR}").record(absent)
        yield Table("binaural", title, "seconds", [absent])
        return

    taps = sofa.responses([*SPEAKERS])
    workload = Workload(len(SPEAKERS), frames, len(taps))
    backends = ["auto", "cpu", "cuda"] if setting.gpu else ["auto"]
    contenders = [Contender(f"fftflow {each}", partial(fftflow, each), True) for each in backends]
    if "ffmpeg" not in setting.skipped:
        contenders.append(Contender("sofalizer", sofalizer))
    with tempfile.TemporaryDirectory(dir=setting.scratch) as folder:
        job = Job(workload, Path(folder), taps)
        pieces = repeated(noise(PERIOD, workload.channels, seed=2, level=0.02), 0, frames)
        wav.write(job.folder / job.names[0], frames, workload.channels, pieces, sofa.RATE)
        found = Race(setting, job, budget=30).run(contenders)
    target = TWO_CORE_TARGET if CORES == 2 else None
    ratios = [speed_up(found[0], peer, target) for peer in found if not peer.ours]
    yield Table("binaural", title, "seconds", found, ratios, asdict(workload))
