# SPDX-License-Identifier: LGPL-2.1-or-later
"""The examples, the manual's code and the benchmark, against librosa and SciPy."""

import json
import re
import runpy
import sys
from pathlib import Path

import fftflow
import numpy as np
import pytest
import scipy.signal
from scipy.io import wavfile
from signals import assert_close, convolved, noise, wide

EXAMPLES = Path(__file__).parents[1] / "examples"


@pytest.fixture
def librosa():
    return pytest.importorskip("librosa")


@pytest.fixture
def run_example(monkeypatch):
    def run(name, *arguments):
        monkeypatch.setattr(sys, "argv", [*map(str, (name, *arguments))])
        return runpy.run_path(str(EXAMPLES / name), run_name="__main__")

    return run


def chord(rate, seconds=1):
    """The same sound at any rate: 60 tones up to 7 kHz, faded in and out."""
    times = np.arange(rate * seconds) / rate
    tones = np.sin(2 * np.pi * np.geomspace(40, 7000, 60)[:, None] * times).mean(0)
    return tones * np.sin(np.pi * times / seconds) ** 2


def test_the_defaults_are_librosas(librosa):
    x = noise(2, 22050)
    bins = librosa.stft(wide(x))
    assert_close(fftflow.stft(x), bins)
    assert_close(fftflow.istft(bins), librosa.istft(bins))
    assert_close(fftflow.mel(x, rate=22050), librosa.feature.melspectrogram(y=wide(x)))
    assert_close(fftflow.mel(bins, rate=22050, spectrum=True), fftflow.mel(x, rate=22050))
    sound = chord(44100)
    expected = librosa.resample(sound, orig_sr=44100, target_sr=16000)
    assert_close(fftflow.resample(sound, rate=44100, to=16000), expected, 2e-3)


def test_whisper_features(librosa, run_example, tmp_path):
    wavfile.write(tmp_path / "a.wav", 16000, chord(16000).astype("f4"))
    wavfile.write(tmp_path / "b.WAV", 44100, (chord(44100)[:, None] * [0.5, 1.5]).astype("f4"))
    run_example("whisper_features.py", tmp_path, tmp_path / "out")

    power = librosa.feature.melspectrogram(
        y=chord(16000), sr=16000, n_fft=400, hop_length=160, n_mels=80, pad_mode="reflect"
    )
    expected = (librosa.power_to_db(power[:, :-1], top_db=80) / 10 + 4) / 4
    for name in ("a.wav.npy", "b.WAV.npy"):
        assert_close(np.load(tmp_path / "out" / name), expected, 1e-3)


def test_reverb_augmentation(kind, chains_made):
    example = runpy.run_path(EXAMPLES / "reverb_augmentation.py")
    clips = noise(3, 20000)
    for seed in range(4):
        rooms = example["make_rooms"](3, np.random.default_rng(seed))
        wet = convolved(clips, rooms)[:, :20000]
        wet *= np.linalg.norm(clips, axis=1)[:, None] / np.linalg.norm(wet, axis=1)[:, None]
        assert_close(kind.get(example["reverberate"](kind.put(clips), kind.put(rooms))), wet)
    assert len(chains_made) == 1


def test_reverb_augmentation_runs(run_example, capsys):
    run_example("reverb_augmentation.py")
    assert "step 2: (8, 64000)" in capsys.readouterr().out


def test_model_mask(librosa, run_example, tmp_path):
    sound = (chord(16000) + 0.01 * noise(16000)).astype("f4")
    wavfile.write(tmp_path / "in.wav", 16000, sound)
    example = run_example("model_mask.py", tmp_path / "in.wav", tmp_path / "out.wav")
    bins = librosa.stft(wide(sound), n_fft=512)
    expected = librosa.istft(bins * example["gate"](abs(bins)), length=16000)
    assert_close(wavfile.read(tmp_path / "out.wav")[1], expected)


def test_model_mask_on_any_array(kind):
    example = runpy.run_path(EXAMPLES / "model_mask.py")
    sound = noise(2, 4096)
    bins = scipy.signal.stft(wide(sound), nperseg=512, noverlap=384)[2]
    expected = scipy.signal.istft(bins * example["gate"](abs(bins)), noverlap=384)[1]
    assert_close(kind.get(example["enhance"](kind.put(sound), example["gate"])), expected)


def test_fibre_recording(run_example, tmp_path):
    h5py = pytest.importorskip("h5py")
    times = np.arange(20005)[:, None] / 10000
    strain = 9000 * np.sin(2 * np.pi * times * np.linspace(5, 400, 24))
    hiss = 9000 * np.sin(2 * np.pi * times * 1234)
    with h5py.File(tmp_path / "in.h5", "w") as file:
        file["Acquisition/Raw[0]/RawData"] = np.rint(strain + hiss).astype("i2")
    run_example("fibre_recording.py", tmp_path / "in.h5", tmp_path / "out.h5", "--rate", 10000)
    with h5py.File(tmp_path / "out.h5") as file:
        assert (file["data"].shape, file["data"].attrs["rate"]) == ((2001, 24), 1000)
        assert_close(file["data"][200:-200], strain[::10][200:-200], 1e-3)


def test_the_manuals_code_runs(tmp_path, monkeypatch):
    manual = (EXAMPLES.parents[1] / "docs/python.md").read_text()
    monkeypatch.chdir(tmp_path)
    fftflow.write("speech.flac", noise(2, 44100) / 8, 44100)
    used = []
    names = {"h": noise(99), "blocks": [noise(1024, 50)] * 2, "use": used.append}
    for code in re.findall(r"```python\n(.*?)```", manual, re.DOTALL):
        exec(code, names)
    assert names["mel"].shape == (2, 80, 101)
    assert_close(names["again"], names["x"])
    assert_close(wavfile.read("wet.wav")[1].T, convolved(names["x"], names["h"]))
    assert np.hstack(used).shape == (1024, 10)


@pytest.mark.parametrize("job", ["new-filter", "mel", "resample"])
def test_the_benchmarks_results_are_right(run_example, monkeypatch, capsys, job):
    tools = EXAMPLES.parents[1] / "tools/compare"
    monkeypatch.syspath_prepend(tools)
    run_example(tools / "package_calls.py", job, "no library", 1, "--quick")
    ours, *peers = json.loads(capsys.readouterr().out)
    assert ours["status"] == "ok"
    assert {peer["status"] for peer in peers} <= {"ok", "absent"}
