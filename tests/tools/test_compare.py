# SPDX-License-Identifier: LGPL-2.1-or-later
"""The comparison with peers, on tiny jobs: it runs, and it believes no wrong result."""

import json
import os
import sys
from importlib.util import find_spec
from pathlib import Path

import numpy as np
from support import FFTFLOW, SOURCE, Skip, assert_says, convolved, main, reads_sofa, run

TOOLS = SOURCE / "tools/compare"
BUILD = Path(FFTFLOW).parents[1]
sys.path.insert(0, str(TOOLS))

import files  # noqa: E402
import gpu_peers  # noqa: E402
import reference  # noqa: E402
import shapes  # noqa: E402
from gpu_libraries import Peer  # noqa: E402
from results import Measurement  # noqa: E402
from setting import Setting  # noqa: E402
from timing import Call, Contender, Race  # noqa: E402
from workloads import Workload, prepared  # noqa: E402

SMALL = Workload(3, 3000, 200)
# Meson sets this, and FFmpeg 5.1's result then depends on its value.
os.environ.pop("MALLOC_PERTURB_", None)


def compare(*words, **options):
    call = [sys.executable, "-B", TOOLS / "compare.py", "--build", BUILD, "--scratch", "."]
    return run(*call, "--quick", "--repeats", 1, "--json", "found.json", *words, **options)


def found_statuses():
    tables = json.loads(Path("found.json").read_text())["tables"]
    return {(t["name"], m["name"]): m["status"] for t in tables for m in t["measurements"]}


def setting(limit=30):
    return Setting(BUILD, Path.cwd(), quick=True, repeats=2, limit=limit, skipped=frozenset())


def test_every_program_present_gives_a_right_result():
    compare("matrix", "many", "growth-stereo", "live")
    statuses = found_statuses()
    assert set(statuses.values()) <= {"ok", "absent", "unable"}, statuses
    for name in ("fftflow auto", "fftflow cpu", "scipy"):
        assert statuses["matrix", name] == statuses["many", name] == "ok"
    assert statuses["live", "fftflow cpu"] == "ok"
    assert statuses["growth-stereo", "fftflow cpu, ten times"] == "ok"
    assert os.listdir() == ["found.json"]


def test_resampling_and_its_peer_are_right():
    compare("resample-cpu")
    assert set(found_statuses().values()) == {"ok"}


def test_the_sensor_jobs_agree_with_scipy():
    compare("sensor-files")
    assert set(found_statuses().values()) == {"ok"}


def test_binaural_and_its_peer_are_right():
    if not reads_sofa():
        raise Skip("libmysofa is absent")
    compare("binaural")
    assert set(found_statuses().values()) <= {"ok", "absent"}


def test_drawn_shapes_are_right_and_follow_their_seed():
    compare("drawn-cpu", "--seed", 5, "--shapes", 12, "--skip", "torch")
    *tables, summary = json.loads(Path("found.json").read_text())["tables"]
    assert [each["title"] for each in tables] == list(map(str, shapes.draw(5, 12, 1_000_000)))
    assert {m["status"] for each in tables for m in each["measurements"]} == {"ok"}
    assert summary["ratios"][0]["value"] == min(each["ratios"][0]["value"] for each in tables)


def test_one_kind_can_be_drawn_alone():
    compare("drawn-cpu", "--kind", "stft", "--shapes", 2, "--skip", "torch")
    *tables, _ = json.loads(Path("found.json").read_text())["tables"]
    assert [each["shape"]["kind"] for each in tables] == ["stft", "stft"]


def test_a_build_can_be_its_own_baseline():
    compare("baseline-other", "--baseline", BUILD)
    statuses = found_statuses()
    assert (
        statuses["baseline-fft-2d", "baseline"] == statuses["baseline-csv-one", "baseline"] == "ok"
    )


def test_missing_peers_are_absent():
    compare("clip", "--skip", "scipy", env={**os.environ, "PATH": "."})
    peers = {name: s for (_, name), s in found_statuses().items() if "fftflow" not in name}
    assert peers == dict.fromkeys(["brutefir", "fconvolver", "ffmpeg"], "absent")


def test_wrong_calls_are_refused():
    assert_says(compare("arrey", status=2), "'arrey'")
    assert_says(compare("--build", "nowhere", status=2), "nowhere")
    assert_says(compare("--scratch", "nowhere", status=1), "nowhere")


def test_faulty_contenders_have_no_figure():
    convolve = [FFTFLOW, "convolve", "--backend", "cpu", "--ir", "ir.wav", "0.wav", "out/0.wav"]
    commands = [
        ("ok", convolve),
        ("wrong", [*convolve, "--gain", "0.01"]),
        ("wrong", [*convolve, "--tail", "cut"]),
        ("wrong", ["true"]),
        ("failed", ["false"]),
    ]
    with prepared(SMALL, Path.cwd()) as job:
        contenders = [Contender("", lambda *_, words=words: Call(words)) for _, words in commands]
        found = Race(setting(), job).run(contenders)
        sleeper = Contender("", lambda *_: Call(["sleep", 100]))
        found += Race(setting(limit=0.1), job).run([sleeper])
    assert [each.status for each in found] == [status for status, _ in commands] + ["cut off"]
    assert found[0].value > 0 and found[0].runs == 2
    assert not any(each.value for each in found[1:])


def test_ratios_use_the_fastest_right_peer():
    machine = setting()
    vars(machine)["gpu"] = "some GPU"
    seconds = {"auto": 0.5, "cpu": 0.4, "cuda": 1.0}
    us = {name: Measurement(name, median=value, peak_mb=50) for name, value in seconds.items()}
    peers = {
        "slow": Measurement("slow", median=9),
        "fast": Measurement("fast", median=2.5),
        "wrong": Measurement("wrong", status="wrong", median=0.1),
        "ffmpeg": Measurement("ffmpeg", status="absent"),
    }
    found = [(each.value, each.met) for each in files.ratios(machine, "array", us, peers)]
    assert found == [(5, True), (6.25, None), (2.5, False), (7, True), (1.25, False), (50, True)]


def test_log_mel_reference_finds_a_tone():
    tone = np.sin(2 * np.pi * 6000 / 48000 * np.arange(400))
    power = np.abs(np.fft.rfft(tone * np.hanning(401)[:-1])) ** 2
    # 6 kHz is 41.06 mel of 61.23, so nearest to the centre 54 of 81, which is band 53's.
    assert np.argmax(reference.mel_bank(400, 80) @ power) == 53
    areas = reference.mel_bank(48000, 80).sum(axis=1)
    assert np.allclose(areas, 1, atol=1e-3)


class HostLibrary:
    """A GPU library's interface on NumPy. Copies happen as late as they may."""

    def __init__(self):
        self.downloads = []

    def peers(self):
        def convolver(taps, _):
            return lambda signal, rows: convolved(signal.T, taps[rows].T).T

        return [
            Peer("right", "array", convolver),
            Peer("raises", "log-mel", lambda *_: 1 / 0),
            Peer("loud", "stft", lambda *_: lambda signal, _: 2 * signal),
        ]

    def pinned(self, shape):
        return np.empty(shape, np.float32)

    to_device = to_host = staticmethod(np.array)

    def upload(self, source, target):
        return target, source

    def wait(self, event):
        np.copyto(*event)

    def download(self, source, target):
        self.downloads.append((target, source))

    def synchronize(self):
        while self.downloads:
            np.copyto(*self.downloads.pop())


def test_gpu_peers_are_checked_and_isolated():
    found = gpu_peers.Trial(HostLibrary(), SMALL, repeats=2).measure_all()
    assert {case: each.status for case, each in found} == {
        "array-resident": "ok",
        "array": "ok",
        "log-mel": "failed",
        "stft-resident": "wrong",
        "stft": "wrong",
    }


def test_crossover_is_plotted():
    if not find_spec("matplotlib"):
        raise Skip("matplotlib is absent")
    compare("crossover")
    document = json.loads(Path("found.json").read_text())
    assert len(document["tables"]) == 8
    for table in document["tables"]:
        table["ratios"][0]["value"] = 4.0 if table["shape"]["channels"] > 1 else 0.5
    Path("found.json").write_text(json.dumps(document))
    run(sys.executable, "-B", TOOLS / "plot.py", "found.json", "plot.svg")
    picture = Path("plot.svg").read_text()
    assert picture.count("GPU 4.0x") == picture.count("CPU 2.0x") == 4


main(globals())
