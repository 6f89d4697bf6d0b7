# SPDX-License-Identifier: LGPL-2.1-or-later
"""Shapes, layouts and dtypes, for every kind of array."""

import fftflow
import numpy as np
import pytest
import scipy.signal
from signals import assert_close, convolved, noise, spectrum, wide


def call(kind, function, x, **params):
    """Arrays among `params` go to the same place, and the result must come back from there."""
    given = kind.put(x)
    arrays = {k: kind.put(v) for k, v in params.items() if isinstance(v, np.ndarray)}
    result = function(given, **params | arrays)
    assert type(result) is type(given)
    assert getattr(result, "device", None) == getattr(given, "device", None)
    return kind.get(result)


def test_filters_broadcast_as_in_scipy(kind):
    for x_shape, h_shape in [
        ((), ()),
        ((3,), ()),
        ((3,), (3,)),
        ((), (2,)),
        ((2, 3), ()),
        ((2, 3), (3,)),
        ((2, 3), (2, 3)),
        ((2, 3), (2, 1)),
        ((2, 1), (2, 1)),
        ((3, 1), (3, 2)),
        ((2, 2, 2), (2, 1, 2)),
    ]:
        x, h = noise(*x_shape, 1500), noise(*h_shape, 200)
        assert_close(call(kind, fftflow.convolve, x, ir=h), convolved(x, h))


def test_a_matrix_is_inputs_outputs_taps(kind):
    x, h = noise(2, 3, 900), noise(3, 4, 50)
    expected = convolved(x[:, :, None], h).sum(1)
    assert_close(call(kind, fftflow.convolve, x[0], ir=h), expected[0])
    assert_close(call(kind, fftflow.convolve, x, ir=h), expected)


def test_a_filter_means_the_same_for_any_size_of_batch(kind):
    matrix = noise(2, 2, 9)
    for items in (1, 2, 3):
        x, own = noise(items, 2, 100), noise(items, 2, 9, seed=1)
        expected = convolved(x[:, :, None], matrix).sum(1)
        assert_close(call(kind, fftflow.convolve, x, ir=matrix[None]), expected)
        y = call(kind, fftflow.convolve, x[..., None, :], ir=own[..., None, :])
        assert_close(y[..., 0, :], convolved(x, own))
    x = noise(2, 2, 100)
    for h in (matrix, matrix[:, :1]):
        with pytest.warns(UserWarning, match=r"one matrix.* ir\[None\]"):
            assert_close(call(kind, fftflow.convolve, x, ir=h), convolved(x, h))
    x = noise(3, 2, 2, 100)
    y = call(kind, fftflow.convolve, x, ir=matrix[None, None])
    assert_close(y, convolved(x[..., None, :], matrix).sum(2))


def test_frames_by_channels_get_a_warning(tmp_path):
    x = noise(300, 2)
    for mistake, cure in [
        (lambda: fftflow.convolve(x, taps=[2]), r"x\.T or axis=0"),
        (lambda: fftflow.Chain("convolve taps=2").send(x), r"block\.T or axis=0"),
        (lambda: fftflow.write(tmp_path / "x.npy", x, 8000), r"x\.T or axis=0"),
        (lambda: fftflow.convolve(x[:, 0], ir=x), r"ir\.T$"),
        (lambda: fftflow.Chain("convolve", ir=x).send(x[:, 0]), r"ir\.T$"),
        (lambda: fftflow.response(x, rate=8000, values="impulse"), r"ir\.T$"),
    ]:
        with pytest.warns(fftflow.FftflowWarning, match=f"300 channels of 2 frames.*{cure}"):
            mistake()
    assert_close(fftflow.convolve(x, ir=x, axis=1), convolved(x, x))
    fftflow.Chain("convolve taps=2", channels=300).send(x)


def test_dtypes_are_kept(kind):
    for dtype, limit in [("f4", 2e-6), ("f8", 1e-13), ("c8", 2e-6), ("c16", 1e-13)]:
        x, h = noise(2, 700, dtype=dtype), noise(2, 33, dtype=dtype)
        y = call(kind, fftflow.convolve, x, ir=h)
        assert y.dtype == dtype
        assert_close(y, convolved(x, h), limit)


def test_other_dtypes_become_floats(kind):
    counts = np.arange(-100, 100)
    for dtype, scale in [("i1", 2**-7), ("i2", 2**-15), ("i4", 2**-31), ("i8", 1), ("f2", 1)]:
        assert_close(
            call(kind, fftflow.convolve, counts.astype(dtype), taps=[2]), 2 * scale * counts
        )


def test_any_strides_and_axis(kind):
    x, h = noise(6, 4, 800), noise(6, 4, 60)
    given, taps = kind.put(x), kind.put(h)
    for index in [np.s_[:, 1], np.s_[::2, :, ::3], np.s_[1, :, 5:], np.s_[:, :1], np.s_[2, 3, ::2]]:
        y = fftflow.convolve(given[index], ir=taps[index])
        assert_close(kind.get(y), convolved(x[index], h[index]))
    for axis in (0, 1, -2):
        y = call(kind, fftflow.convolve, np.moveaxis(x, -1, axis).copy(), ir=h[0, 0], axis=axis)
        assert_close(np.moveaxis(y, axis, -1), convolved(x, h[0, 0]))
    y = fftflow.convolve(kind.put(x[0].T.copy()).T, ir=kind.put(h[0].T.copy()).T)
    assert_close(kind.get(y), convolved(x[0], h[0]))


def test_numpys_odd_arrays():
    x = noise(3, 500)
    records = np.zeros(500, [("flag", "u1"), ("value", "f4")])
    pairs = np.zeros(500, [("flag", "f4"), ("value", "c8")])
    records["value"] = pairs["value"] = x[0]
    windows = np.lib.stride_tricks.sliding_window_view(x[0], 100)[::7]
    odd = [x[::-1], x[:, ::-1], x.astype(">f4"), np.broadcast_to(x[0], (4, 500)), windows]
    for each in [*odd, np.broadcast_to(x[:, :1], (3, 50)), records["value"], pairs["value"], x > 0]:
        assert_close(fftflow.convolve(each, taps=[1, 2]), convolved(each, np.array([1, 2])))
    assert_close(fftflow.convolve([1, 2, 3], ir=[1, 1]), np.array([1, 3, 5, 3]))


@pytest.mark.parametrize("layout", ["rows", "frames", "part"])
def test_input_is_read_where_it_lies(monkeypatch, layout):
    x = {"rows": noise(3, 500), "frames": noise(500, 3).T, "part": noise(3, 500)[:, 9:99]}[layout]
    seen = []
    process = fftflow._core.process
    monkeypatch.setattr(fftflow._core, "process", lambda *a: seen.extend(a[1:3]) or process(*a))
    y = fftflow.convolve(x, taps=[1, 2])
    assert np.shares_memory(seen[0], x)
    assert np.shares_memory(seen[1], y)


def test_items_of_a_batch_are_never_mixed(kind):
    x = noise(3, 2, 100)
    assert_close(call(kind, fftflow.remix, x, mono=True), x.mean(1, keepdims=True))
    assert_close(call(kind, fftflow.remix, x, select=[2, 1]), x[:, ::-1])
    assert_close(call(kind, fftflow.remix, x[:, :1], mono=True), x[:, :1])
    h = noise(3, 2, 9)
    expected = convolved(x, h / abs(h).max((1, 2), keepdims=True))
    assert_close(call(kind, fftflow.convolve, x, ir=h, normalize="peak"), expected)


def test_more_channels_than_a_chain_takes(kind):
    x, h = noise(4100, 20), noise(4100, 3)
    assert_close(call(kind, fftflow.convolve, x, ir=h, block_size=32), convolved(x, h))
    with pytest.raises(ValueError, match="4096"):
        fftflow.remix(kind.put(x), mono=True)


def test_no_frames_give_none(kind):
    assert call(kind, fftflow.convolve, noise(2, 0), taps=[1, 2]).shape == (2, 0)
    assert call(kind, fftflow.stft, noise(0), fft_size=64).shape == (33, 0)


def test_spectra_are_bins_by_frames(kind):
    for x in (noise(2239), noise(2, 3, 1600), noise(2, 1000, dtype="c8")):
        y = call(kind, fftflow.stft, x, fft_size=400, hop=160)
        assert_close(y, spectrum(x, 400, 160))
    x = noise(1000, 2)
    assert_close(call(kind, fftflow.stft, x, fft_size=64, axis=0), spectrum(x.T, 64, 16))


def test_the_inverse_takes_any_spectrum(kind):
    x, z = noise(2, 2, 1001), noise(1001, dtype="c8")
    bins = spectrum(x, 128, 32, "hamming").astype("c8")
    for layout in (bins, np.ascontiguousarray(bins)):
        assert_close(call(kind, fftflow.istft, layout, window="hamming", length=1001), x)
    assert_close(call(kind, fftflow.istft, bins, window="hamming"), x[..., :992])
    assert call(kind, fftflow.istft, bins, length=2000).shape == (2, 2, 2000)
    assert_close(call(kind, fftflow.istft, spectrum(z, 64, 16), iq=True, length=1001), z)


def test_the_extra_frame_makes_the_end_exact(kind):
    x = noise(2047)
    bins = fftflow.stft(kind.put(x), fft_size=512, hop=256, extra_frame=True)
    assert bins.shape == (257, 9)
    assert_close(kind.get(fftflow.istft(bins, hop=256, length=2047)), x)


def test_masks_have_the_spectrums_shape(kind):
    bins = noise(2, 3, 33, 20, dtype="c8")
    for seed in range(3):
        for shape, dtype in [((33, 20), "f4"), ((3, 33, 20), "c8"), (bins.shape, "f8")]:
            gains = noise(*shape, dtype=dtype, seed=seed)
            assert_close(call(kind, fftflow.mask, bins, mask=gains, spectrum=True), bins * gains)
    keep = noise(33) > 0
    assert_close(call(kind, fftflow.mask, bins, mask=keep, spectrum=True), bins * keep[:, None])


def test_a_mask_between_transforms(kind):
    x, gains = noise(2, 1024), noise(2, 33, 65)
    masked = spectrum(x, 64, 16) * gains / 32
    expected = scipy.signal.istft(masked, nperseg=64, noverlap=48)[1]
    assert_close(call(kind, fftflow.mask, x, mask=gains, fft_size=64), expected)
    y = fftflow.run("stft fft-size=64 ! mask ! istft", kind.put(x), mask=kind.put(gains))
    assert_close(kind.get(y), expected)


def test_one_row_for_the_whole_has_no_axis(kind):
    x = noise(2, 2, 5000)
    expected = scipy.signal.welch(wide(x), 1000, nperseg=256)[1]
    assert_close(call(kind, fftflow.psd, x, fft_size=256, rate=1000), expected)
    assert call(kind, fftflow.psd, x, fft_size=256, rate=1000, average=9).shape == (2, 2, 129, 4)


def test_settings_that_read_the_filter(kind):
    x = noise(2, 600)
    for peak in (5, 9, 2):
        h = noise(40, seed=peak) / 10
        h[peak] = 4
        y = call(kind, fftflow.convolve, x, ir=h, normalize="peak", remove_delay="auto")
        assert_close(y, convolved(x, h / 4)[:, peak:])


def test_parameters_may_be_elsewhere(kind):
    x, h = noise(500), noise(30)
    assert_close(kind.get(fftflow.convolve(kind.put(x), ir=h)), convolved(x, h))
    assert_close(fftflow.convolve(x, ir=kind.put(h)), convolved(x, h))
    window = scipy.signal.get_window("bartlett", 64)
    y = call(kind, fftflow.stft, x, fft_size=64, custom_window=window)
    assert_close(y, spectrum(x, 64, 16, "bartlett"))


def test_a_new_filter_needs_no_new_chain(kind, chains_made):
    x = noise(3, 3000)
    for seed in range(6):
        h, gain = noise(3, 700, seed=seed // 2 * seed), seed % 3
        h[:, 650 * (seed % 2)] = 50
        y = call(kind, fftflow.convolve, x[:, seed:], ir=h, gain=gain)
        assert_close(y, convolved(x[:, seed:], h) * 10 ** (gain / 20))
    assert len(chains_made) == 1
