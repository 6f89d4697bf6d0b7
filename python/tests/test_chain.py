# SPDX-License-Identifier: LGPL-2.1-or-later
"""Streams that come block by block."""

import fftflow
import numpy as np
import pytest
from signals import assert_close, convolved, noise, spectrum

CUTS = [0, 1, 1, 700, 3000, 3001]


def stream(kind, chain, x, axis=-1, **ending):
    parts = [chain.send(kind.put(block)) for block in np.split(x, CUTS, axis)]
    parts.append(chain.finish(**ending))
    assert {type(part) for part in parts} == {type(kind.put(x))}
    return np.concatenate([kind.get(part) for part in parts], axis)


def test_blocks_add_up_to_the_whole(kind):
    x, h = noise(3, 5000), noise(3, 300)
    with fftflow.Chain("convolve", ir=kind.put(h), channels=3) as chain:
        assert chain.stats.tail == 299
        assert_close(stream(kind, chain, x), convolved(x, h))
        with pytest.raises(ValueError, match="reset"):
            chain.send(kind.put(x))
        chain.reset()
        chain.send(kind.put(x))
        chain.reset()
        assert_close(stream(kind, chain, x.astype("f8")), convolved(x, h), 1e-13)
    with pytest.raises(ValueError, match="closed"):
        chain.send(x)


def test_time_may_come_first(kind):
    times = np.arange(5000)[:, None] / 10000
    x = np.sin(2 * np.pi * times * [50, 120]).astype("f4")
    chain = fftflow.Chain("resample down=10", rate=10000, channels=2, axis=0)
    assert chain.output_rate == 1000
    y = stream(kind, chain, x, axis=0)
    assert y.shape == (500, 2)
    assert_close(y[150:350], x[1500:3500:10], 1e-3)


def test_spectra_go_out_and_in(kind):
    x = noise(5119)
    bins = stream(kind, fftflow.Chain("stft fft-size=400 hop=160"), x)
    assert_close(bins, spectrum(x, 400, 160))
    bins = spectrum(x, 8, 1)
    assert_close(stream(kind, fftflow.Chain("istft", hop=1), bins, length=5119), x)


def test_updates_fade_in_and_keep_the_rest(kind):
    x = noise(2, 9000)
    chain = fftflow.Chain("convolve crossfade=1 gain=6", ir=kind.put(noise(2, 99)), live=True)
    given = 0
    for seed in range(1, 6):
        h = noise(2, 99, seed=seed)
        chain.update(ir=kind.put(h))
        y = kind.get(chain.send(kind.put(x[:, seed * 1500 - 1500 : seed * 1500])))
        expected = convolved(x, h)[:, given : given + y.shape[-1]] * 10 ** (6 / 20)
        assert y.shape[-1] > 1000
        assert_close(y[:, 100:], expected[:, 100:])
        given += y.shape[-1]


def test_a_gain_keeps_the_filter(kind):
    x, h = noise(2, 4000), noise(2, 99)
    chain = fftflow.Chain("convolve", ir=kind.put(h), channels=2)
    for gain in (0, -20, 20):
        chain.update(gain=gain)
        assert_close(stream(kind, chain, x), convolved(x, h) * 10 ** (gain / 20))
        chain.reset()


def test_a_refused_update_changes_nothing():
    x, h = noise(2, 100), np.array([1.0, 2])
    chain = fftflow.Chain("convolve taps=1 ! convolve taps=1")
    chain.update(0, taps=h)
    h[1] = 7
    first = chain.send(x)
    with pytest.raises(TypeError, match="several"):
        chain.update(gain=3)
    with pytest.raises(ValueError, match="tail cannot be changed"):
        chain.update(1, gain=3, tail="cut")
    with pytest.raises(ValueError, match="not a finite"):
        chain.update(0, gain=3, taps=[np.nan])
    chain.update(0, mix=1)
    assert_close(np.hstack([first, chain.finish()]), convolved(x, np.array([1, 2])))


def test_faults_are_found_when_it_is_made():
    with pytest.raises(ValueError, match="do not fit"):
        fftflow.Chain("convolve", ir=noise(3, 9), channels=2)
    with pytest.raises(TypeError, match="rate="):
        fftflow.Chain("mel", channels=2)
    assert fftflow.Chain("convolve taps=1", channels=2).finish().shape == (2, 0)


def test_blocks_must_match():
    chain = fftflow.Chain("convolve taps=2", channels=2)
    with pytest.raises(ValueError, match="2 channels"):
        chain.send(noise(3, 9))
    x = noise(2, 9)
    first = chain.send(x)
    for wrong in (noise(9), noise(3, 9), noise(2, 9, dtype="f8")):
        with pytest.raises(ValueError, match="float32 of shape"):
            chain.send(wrong)
    parts = [first, chain.send(np.asfortranarray(x)), chain.finish()]
    assert_close(np.hstack(parts), 2 * np.hstack([x, x]))


def test_stats_count_from_the_reset():
    chain = fftflow.Chain("", backend="cpu")
    with pytest.warns(fftflow.FftflowWarning, match="not finite"):
        chain.send([np.nan, -3.0])
    assert (chain.stats.backend, chain.stats.non_finite, chain.stats.peak) == ("cpu", 1, 3)
    chain.reset()
    assert chain.stats.non_finite == 0
