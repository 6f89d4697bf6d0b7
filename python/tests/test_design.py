# SPDX-License-Identifier: LGPL-2.1-or-later
import fftflow
import numpy as np
import pytest
import scipy.signal


def decibels(taps, hz):
    return 20 * np.log10(abs(scipy.signal.freqz(taps, worN=np.asarray(hz, float), fs=8000)[1]))


def test_a_curve_is_rows_or_a_file(tmp_path):
    taps = fftflow.design(rate=8000, curve=[[100, 6], [1600, -6]])
    assert np.allclose(decibels(taps, [20, 400, 3000]), [6, 0, -6], atol=0.1)
    (tmp_path / "eq.txt").write_text("GraphicEQ: 100 6; 1600 -6\n")
    assert np.array_equal(fftflow.design(rate=8000, curve=tmp_path / "eq.txt"), taps)
    x = np.random.default_rng(0).normal(size=5000)
    filtered = fftflow.filter(x, rate=8000, curve=tmp_path / "eq.txt")
    assert np.allclose(filtered, np.convolve(x, taps, "same"))
    with pytest.warns(fftflow.FftflowWarning, match="dB off"):
        assert fftflow.design(rate=8000, curve=[[100, 6], [110, -6]], taps=9).shape == (9,)


def test_from_a_sweep_to_a_correction():
    rooms = np.array([[1, 0.3, 0], [1, 0, -0.2]])
    sweep = fftflow.sweep(rate=8000, seconds=1)
    heard = np.array([np.pad(np.convolve(sweep, room), (700, 2000)) for room in rooms])
    assert np.allclose(fftflow.deconvolve(heard[0], sweep)[700:703], rooms[0], atol=0.02)
    found = fftflow.deconvolve(heard, sweep, rate=8000, trim=True, length=1000)
    assert found.shape == (2, 1000) and list(found.argmax(axis=1)) == [40, 40]
    for room, fix in zip(rooms, fftflow.design(rate=8000, invert=found), strict=True):
        assert np.ptp(decibels(np.convolve(room, fix), np.arange(300, 3000, 100))) < 0.5


def test_a_response_has_the_shape_of_its_taps():
    hz, levels = fftflow.response([1, 0.5], rate=8000)
    assert np.allclose(levels, decibels([1, 0.5], hz))
    hz, delays = fftflow.response(np.eye(3), rate=8000, values="group-delay")
    assert np.allclose(delays, np.broadcast_to([[0], [1], [2]], (3, len(hz))) / 8000)


def test_a_curve_is_not_taken_for_impulse_responses():
    for curve in ([[100, 6], [1600, -6]], np.ones((50, 2)), np.ones((50, 3))):
        with pytest.raises(ValueError, match="curve of Hz and dB as a file"):
            fftflow.design(rate=8000, invert=curve)
    with pytest.raises(ValueError, match="below the 200 Hz") as caught:
        fftflow.filter(np.ones(99), rate=8000, curve=[[200, 0], [100, 1]])
    assert not hasattr(caught.value, "__notes__")


def test_wrong_calls_are_named():
    with pytest.raises(ValueError, match=r"invert has no sample rate.* `rate`"):
        fftflow.design(invert=[1.0, 0.5, 0])
    with pytest.raises(ValueError, match="rate"):
        fftflow.design(lowpass=100)
    with pytest.raises(ValueError, match="pairs"):
        fftflow.design(rate=8000, curve=[1.0, 2, 3])
    with pytest.raises(ValueError, match="4000 Hz"):
        fftflow.sweep(rate=8000, to=5000)
    with pytest.raises(TypeError, match="rate="):
        fftflow.deconvolve([1.0], [1.0], trim=True)
    with pytest.raises(ValueError, match="group-delay"):
        fftflow.response([1.0], rate=8000, values="gain")
