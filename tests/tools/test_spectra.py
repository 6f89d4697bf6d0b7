# SPDX-License-Identifier: LGPL-2.1-or-later
"""fftflow stft and istft, on each back end."""

import numpy as np
from support import Wav, assert_close, data_path, fftflow, main, noise, write_wav


def hann(size):
    return np.hanning(size + 1)[:-1]


def spectra(signal, window, hop, pad="constant"):
    """The frames that librosa gives, as (frames, channels, bins)."""
    size = len(window)
    padded = np.pad(signal, ((size // 2, size // 2), (0, 0)), pad)
    frames = np.lib.stride_tricks.sliding_window_view(padded, size, axis=0)[::hop] * window
    return np.fft.fft(frames) if np.iscomplexobj(signal) else np.fft.rfft(frames)


def test_defaults_there_and_back_over_many_slots():
    x = write_wav("in.wav", noise(600_001, 2), kind="s16", rate=22050)
    fftflow("stft in.wav s.npy")
    fftflow("istft s.npy back.wav")
    assert np.load("s.npy").dtype == np.complex64
    assert_close(np.load("s.npy"), spectra(x, hann(2048), 512))
    back = Wav("back.wav")
    assert (back.kind, back.rate) == ("f32", 22050)
    assert_close(back.samples, x)


def test_settings_and_f64_carry_over_to_the_inverse():
    x = write_wav("in.wav", noise(5119, 3))
    fftflow(
        "stft --fft-size 300 --hop 150 --window hamming --pad reflect --precision f64 in.wav s.npy"
    )
    expected = spectra(x, np.hamming(301)[:-1], 150, "reflect")
    assert_close(np.load("s.npy"), expected, 1e-13)
    np.save("s.npy", 0.5 * np.load("s.npy"))
    fftflow("istft s.npy back.wav")
    assert_close(Wav("back.wav").samples, 0.5 * x, 1e-13)


def test_iq_has_two_sides():
    pairs = noise(1000, 2)
    pairs.astype("<f4").tofile("in.cf32")
    fftflow("stft --rate 2e6 --fft-size 64 in.cf32 s.npy")
    assert_close(np.load("s.npy"), spectra(pairs.view(complex), hann(64), 16))
    fftflow("istft s.npy back.cf32")
    assert_close(np.fromfile("back.cf32", "<f4").reshape(-1, 2), pairs)


def test_a_reused_chain_gives_each_file_its_own_length():
    inputs = {n: write_wav(f"{n}.wav", noise(n, 1, n)) for n in (1, 4095, 5119, 5120)}
    fftflow("stft --fft-size 1024 --hop 512 --jobs 1 --out-dir s", *(f"{n}.wav" for n in inputs))
    fftflow("istft --jobs 1 --out-dir back", *(f"s/{n}.npy" for n in inputs))
    for n, x in inputs.items():
        assert_close(Wav(f"back/{n}.wav").samples, x)


def test_speech_there_and_back():
    speech = data_path("audio/speech_libri_198.ogg")
    fftflow("stft", speech, "s.npy")
    fftflow("istft s.npy back.wav")
    fftflow("convolve --backend cpu --taps 1 --precision f64", speech, "dry.wav")
    assert np.load("s.npy").shape == (1 + 306_717 // 512, 1, 1025)
    assert_close(Wav("back.wav").samples, Wav("dry.wav").samples)


main(globals())
