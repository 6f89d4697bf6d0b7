# SPDX-License-Identifier: LGPL-2.1-or-later
"""The functions: their keywords, their messages, and the cache behind them."""

import inspect
import multiprocessing
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import fftflow
import numpy as np
import pytest
import scipy.signal
from fftflow import _cache
from fftflow._tables import STAGES
from signals import assert_close, convolved, noise, wide


@pytest.mark.parametrize("name", STAGES)
def test_every_stage_is_a_documented_function(name):
    function = getattr(fftflow, name)
    arguments = inspect.signature(function).parameters
    assert function.__doc__.startswith(STAGES[name].summary)
    for keyword, param in STAGES[name].params.items():
        assert arguments[keyword].default == param.default
        assert f"{keyword}: " in function.__doc__
        assert keyword not in fftflow._run.OPTIONS | {"rate", "axis", "channels", "live"}


def test_importing_needs_only_numpy():
    code = "import fftflow, sys; sys.exit(bool({'torch', 'cupy', 'jax', 'scipy'} & {*sys.modules}))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0


def test_the_rate_is_asked_for_only_where_it_matters(tmp_path):
    x = noise(3000)
    fftflow.write(tmp_path / "room.wav", noise(10), 8000)
    for graph in ("resample down=2", "mel mel=0", "psd scaling=spectrum", "stft ! math ! istft"):
        assert np.array_equal(fftflow.run(graph, x), fftflow.run(graph, x, rate=123))
    room = f"convolve ir='{tmp_path}/room.wav'"
    for graph in ("resample to=8000", "mel", "psd", "denoise", "mask points=1,0", room):
        with pytest.raises(TypeError, match=f"{graph.split()[0]} needs .* rate="):
            fftflow.run(graph, x)


def test_points_are_rows():
    tone = np.sin(2 * np.pi * 1000 * np.arange(20000) / 8000)
    y = fftflow.mask(tone, points=[(100, 0), (500, -20)], rate=8000)
    assert_close(y[5000:-5000], tone[5000:-5000] / 10)


def test_pairs_of_channels_get_an_axis():
    x = wide(noise(2, 3, 4000))
    expected = scipy.signal.csd(x[:, :, None], x[:, None], 100, nperseg=64)[1]
    assert_close(fftflow.csd(x, fft_size=64, rate=100), expected)
    assert_close(fftflow.csd(x, fft_size=64, rate=100, reference=2), expected[:, 1])


@pytest.mark.parametrize(
    ("error", "words", "graph", "params"),
    [
        (ValueError, 'did you mean "stft"', "stfft", {}),
        (ValueError, "hop must be from", "stft", {"hop": -3}),
        (ValueError, "whole number", "stft", {"hop": 1.5}),
        (ValueError, "window must be hann", "stft", {"window": "round"}),
        (TypeError, "window must be one of", "stft", {"window": 2}),
        (TypeError, "no stage .* 'n_fft'", "stft", {"n_fft": 64}),
        (TypeError, "several stages", "convolve ! convolve", {"taps": [1]}),
        (ValueError, "no axis 2", "stft", {"axis": 2}),
        (ValueError, "tap 2 of channel 1", "convolve", {"ir": [1, np.nan]}),
        (ValueError, "ir is empty", "convolve", {"ir": np.zeros((0, 5))}),
        (ValueError, "flat list", "convolve", {"taps": np.ones((2, 5))}),
        (ValueError, "last axis is taken for time", "convolve", {"ir": np.ones((9, 2))}),
        (ValueError, "give arrays as ir", "convolve", {"ir_each": [np.ones(3), np.ones(4)]}),
        (ValueError, "rows of ir differ", "convolve", {"ir": [np.ones(3), np.ones(4)]}),
        (TypeError, "must be complex", "stft", {"iq": True}),
        (TypeError, "int16", "convolve", {"ir": np.ones(5, "i2")}),
        (FileNotFoundError, "absent.wav", "convolve", {"ir": "absent.wav"}),
        (ValueError, "must be complex", "istft", {}),
        (ValueError, "backend must be", "stft", {"backend": "abacus"}),
        (RuntimeError, "cuda back end cannot be used", "stft", {"backend": "cuda", "device": 99}),
    ],
)
def test_failures_say_why(error, words, graph, params):
    with pytest.raises(error, match=words):
        fftflow.run(graph, noise(2, 300), **params)


def test_unclear_input_is_refused():
    with pytest.raises(TypeError, match="spectrum=True"):
        fftflow.math(noise(33, 9, dtype="c8"))
    with pytest.raises(ValueError, match="33 bins"):
        fftflow.istft(noise(33, 9, dtype="c8"), fft_size=128)
    with pytest.raises(ValueError, match="masked"):
        fftflow.stft(np.ma.masked_less(noise(99), 0))
    with pytest.raises(TypeError, match="'n_fft'"):
        fftflow.stft(noise(99), n_fft=64)


def test_warnings_come_with_each_call_and_name_the_caller():
    for _ in range(2):
        with pytest.warns(fftflow.FftflowWarning, match="band") as caught:
            fftflow.mel(noise(500), fft_size=64, rate=8000)
        assert caught[0].filename == __file__
    with pytest.warns(fftflow.FftflowWarning, match="2 input values were not finite"):
        y = fftflow.convolve([1, np.inf, np.nan], taps=[2])
    assert_close(y, np.array([2, 0, 0]))


HOSTILE = [
    *(None, True, -1, 0, 3, 2**70, -(2**70), 1e300, np.nan, 1j, "", "\0", "\udcff", b"x", object()),
    *([], [[]], [[1], [1, 2]], ["a"], {}, np.zeros((2, 0)), np.ones((1,) * 5), np.array(2.0)),
    *(np.ones(3, "M8[s]"), np.ones(3, "g"), np.ones((2, 2, 2), "G")),
]
EXPECTED = (TypeError, ValueError, OverflowError, OSError, RuntimeError, MemoryError)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", STAGES)
def test_no_argument_does_worse_than_raise(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    function = getattr(fftflow, name)
    x = noise(2, 9, 8, dtype="c8") if name == "istft" else noise(2, 64)
    keywords = [*inspect.signature(function).parameters, "device", "threads", "precision"]
    base = {"rate": 8000, "backend": "cpu"} | ({"taps": [1]} if name == "convolve" else {})
    refused = 0
    for keyword in keywords:
        for value in HOSTILE:
            try:
                function(value, **base) if keyword == "x" else function(
                    x, **base | {keyword: value}
                )
            except EXPECTED:
                refused += 1
    assert refused > len(keywords) * len(HOSTILE) / 2


def test_changed_arrays_and_files_are_seen(tmp_path):
    x, h, path = noise(100), np.ones(3), tmp_path / "taps.txt"
    for last in (1, 5):
        h[-1] = last
        np.savetxt(path, h)
        assert_close(fftflow.convolve(x, ir=h), convolved(x, h))
        assert_close(fftflow.convolve(x, ir=path), convolved(x, h))
        window = fftflow.stft(np.ones(9), fft_size=3, hop=3, custom_window=h)
        assert window[0, 1] == pytest.approx(h.sum())


def test_the_cache_is_bounded(chains_made, monkeypatch):
    sizes = [*range(8, 9 + _cache.MOST_CHAINS)]
    for size in [*sizes, sizes[-1], sizes[1]]:
        fftflow.stft(noise(99), fft_size=size)
    assert len(chains_made) == len(sizes)
    fftflow.stft(noise(99), fft_size=sizes[0])
    assert len(chains_made) == len(sizes) + 1

    monkeypatch.setattr(_cache, "MOST_BYTES", 3 * max(size for _, size in _cache._idle.values()))
    fftflow.stft(noise(99), fft_size=sizes[0])
    assert 0 < sum(size for _, size in _cache._idle.values()) <= _cache.MOST_BYTES


def test_threads_do_not_disturb_each_other():
    x = noise(2, 5000)
    filters = [noise(300, seed=seed) for seed in range(40)]
    with ThreadPoolExecutor(4) as pool:
        results = pool.map(lambda h: fftflow.convolve(x, ir=h), filters)
    for y, h in zip(results, filters, strict=True):
        assert_close(y, convolved(x, h))


def test_other_threads_run_while_it_works(monkeypatch):
    """With so long an interval, only a call that lets go of the GIL lets the other thread in."""
    process, x = fftflow._core.process, noise(1 << 21)
    started, seen, heard = threading.Event(), [], []
    other = threading.Thread(target=lambda: (started.wait(), heard.append(True)))

    def watched(*arguments):
        started.set()
        process(*arguments)
        seen.extend(heard)

    monkeypatch.setattr(fftflow._core, "process", watched)
    interval = sys.getswitchinterval()
    sys.setswitchinterval(100)
    try:
        other.start()
        fftflow.stft(x, backend="cpu", threads=1, hop=256)
    finally:
        sys.setswitchinterval(interval)
    assert seen


def in_the_child(chain, x, h, results):
    with pytest.raises(RuntimeError, match="fork"):
        chain.send(x)
    chain.close()
    results.put(fftflow.convolve(x, ir=h)[:, :100])


@pytest.mark.filterwarnings("ignore:.*fork")
def test_a_forked_worker_can_work():
    x, h = noise(8, 100000), noise(500)
    fftflow.convolve(x, ir=h)
    chain = fftflow.Chain("convolve", ir=h)
    chain.send(x)
    fork = multiprocessing.get_context("fork")
    results = fork.Queue()
    child = fork.Process(target=in_the_child, args=(chain, x, h, results), daemon=True)
    child.start()
    assert_close(results.get(timeout=60), convolved(x, h)[:, :100])
    child.join()
