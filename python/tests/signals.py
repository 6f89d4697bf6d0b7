# SPDX-License-Identifier: LGPL-2.1-or-later
"""Test signals, and results in float64 from NumPy and SciPy."""

import numpy as np
import scipy.signal


def noise(*shape, dtype=np.float32, seed=0):
    random = np.random.default_rng([seed, *shape])
    values = random.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        values = values + 1j * random.standard_normal(shape)
    return values.astype(dtype)


def wide(x):
    return np.asarray(x).astype(np.result_type(x, np.float64))


def convolved(x, h):
    """Along the last axis, broadcasting the others."""
    axes = max(x.ndim, h.ndim)
    x, h = (wide(each)[(None,) * (axes - each.ndim)] for each in (x, h))
    return scipy.signal.fftconvolve(x, h, axes=-1)


def spectrum(x, size, hop, window="hann", pad="constant"):
    padded = np.pad(wide(x), [(0, 0)] * (x.ndim - 1) + [(size // 2, size - size // 2)], pad)
    frames = np.lib.stride_tricks.sliding_window_view(padded, size, -1)[..., ::hop, :]
    transform = np.fft.fft if np.iscomplexobj(x) else np.fft.rfft
    return transform(frames * scipy.signal.get_window(window, size)).swapaxes(-1, -2)


def assert_close(actual, expected, limit=2e-6):
    assert actual.shape == expected.shape
    error = np.linalg.norm((actual - expected).ravel()) / np.linalg.norm(expected.ravel())
    assert error <= limit
