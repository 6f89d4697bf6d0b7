# SPDX-License-Identifier: LGPL-2.1-or-later
"""SciPy as a peer on the sensor jobs: sensor_scipy.py JOB IN OUT.npy [PICTURE].

It keeps to float32 and gives the FFTs every core. It writes no text, and draws with Matplotlib.
"""

import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from scipy import fft, signal
from scipy.io import wavfile

TABLE_RATE = 25600
RADIO_RATE = 2_000_000
BANDS = 64
MAX_LAG = 200


def columns(path: Path) -> Any:
    return np.loadtxt(path, np.float32, delimiter=",", skiprows=1)[:, 1:].T


def bearing(path: Path) -> Any:
    count, beta = signal.kaiserord(100, 250 / (TABLE_RATE / 2))
    taps = signal.firwin(
        count | 1, [2375, 4625], window=("kaiser", beta), pass_zero=False, fs=TABLE_RATE
    )
    band = signal.oaconvolve(columns(path)[0], taps.astype(np.float32), "same")
    envelope = np.abs(signal.hilbert(band, fft.next_fast_len(len(band)))[: len(band)])
    return signal.welch(signal.resample_poly(envelope, 2000, TABLE_RATE), 2000, nperseg=2048)[1]


def hammer(path: Path) -> Any:
    x = columns(path)
    cross = signal.csd(x[0], x, TABLE_RATE, nperseg=2048)[1]
    return cross / cross[0].real


def station(path: Path) -> Any:
    x = np.fromfile(path, np.complex64)
    # The oscillator repeats every 20 samples.
    turn = np.exp(-2j * np.pi * 300e3 / RADIO_RATE * np.arange(20)).astype(np.complex64)
    return signal.resample_poly((x.reshape(-1, 20) * turn).ravel(), 1, 10)


def bands(path: Path) -> Any:
    x = ((np.fromfile(path, np.uint8).astype(np.float32) - 128) / 128).view(np.complex64)
    taps = signal.firwin(16 * BANDS + 1, 1 / BANDS, window=("kaiser", 10.5))[:-1]
    blocks = np.pad(x, (8 * BANDS, 7 * BANDS)).reshape(-1, BANDS)
    windows = np.lib.stride_tricks.sliding_window_view(blocks, 16, axis=0)
    sums = np.einsum("fmt,tm->fm", windows, taps.astype(np.float32).reshape(16, BANDS))
    rate = RADIO_RATE / BANDS
    power = signal.spectrogram(fft.fft(sums).T, rate, "hann", 256, 128, return_onesided=False)[2]
    rows = power.shape[2] // 100
    return power[..., : rows * 100].reshape(BANDS, 256, rows, 100).mean(3).transpose(2, 0, 1)


def delays(path: Path) -> Any:
    x = wavfile.read(path)[1].T.astype(np.float32)
    cross = signal.csd(x[0], x, nperseg=4096, detrend=False)[1]
    return np.roll(fft.irfft(cross / np.abs(cross)), MAX_LAG, axis=1)[:, : 2 * MAX_LAG + 1]


def draw(spectra: Any, path: Path) -> None:
    from matplotlib.figure import Figure

    figure = Figure()
    figure.subplots().semilogy(np.abs(spectra).T)
    figure.savefig(path)


JOBS: dict[str, Callable[[Path], Any]] = {
    job.__name__: job for job in (bearing, hammer, station, bands, delays)
}

if __name__ == "__main__":
    with fft.set_workers(-1):
        result = JOBS[sys.argv[1]](Path(sys.argv[2]))
    np.save(sys.argv[3], result)
    for picture in sys.argv[4:]:
        draw(result, Path(picture))
