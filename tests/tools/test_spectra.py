# SPDX-License-Identifier: LGPL-2.1-or-later
"""fftflow stft, istft and denoise, on each back end."""

import re

import numpy as np
from support import (
    FFTFLOW,
    Wav,
    assert_close,
    assert_says,
    data_path,
    fftflow,
    main,
    noise,
    run,
    write_wav,
)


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
    fftflow("stft --rate 2e6 --fft-size 64 --mel 0 --values magnitude in.cf32 m.npy")
    assert_close(np.load("m.npy"), np.abs(spectra(pairs.view(complex), hann(64), 16)))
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


def mel_bank(rate, size, bands, low=0, high=None, htk=False, norm=True):
    """Triangles as (bins, bands), with the scale inverted by interpolation."""
    hz = np.linspace(low, high or rate / 2, 2_000_001)
    slaney = np.where(hz < 1000, hz * 0.015, 15 + 27 * np.log(hz / 1000 + 1e-99) / np.log(6.4))
    mels = np.log1p(hz / 700) if htk else slaney
    corners = np.interp(np.linspace(mels[0], mels[-1], bands + 2), mels, hz)
    threes = np.lib.stride_tricks.sliding_window_view(corners, 3)
    bins = np.fft.rfftfreq(size, 1 / rate)
    return np.stack(
        [np.interp(bins, c, [0, 2 / (c[2] - c[0]) if norm else 1, 0]) for c in threes], axis=1
    )


def test_each_kind_of_value_and_no_extra_frame():
    x = write_wav("in.wav", noise(5119, 2))
    power = np.abs(spectra(x, hann(256), 128)) ** 2
    for kind, expected in (("magnitude", power**0.5), ("power", power), ("db", np.log10(power))):
        fftflow("stft --fft-size 256 --hop 128 in.wav s.npy --precision f64 --values", kind)
        assert_close(np.load("s.npy"), expected * (10 if kind == "db" else 1), 1e-12)
    assert_says(fftflow("istft s.npy back.wav", status=1), "s.npy", "complex")
    piped = fftflow("stft --fft-size 256 --hop 128 --values power in.wav -").stdout
    assert_close(np.frombuffer(piped, "<f4").reshape(power.shape), power)


def test_a_strain_needs_a_lower_db_floor_and_is_told_so():
    x = write_wav("in.wav", 1e-8 * noise(5000, 1))
    assert_says(fftflow("stft --values db in.wav s.npy"), "on the dB floor", "db-floor")
    assert (np.load("s.npy") == -100).all()
    lowered = fftflow("stft --values db --db-floor -250 --pad none in.wav t.npy")
    assert "floor" not in lowered.messages
    assert_close(np.load("t.npy"), 20 * np.log10(np.abs(spectra(x, hann(2048), 512)[2:-2])))


def test_a_faint_channel_is_told_of_beside_ordinary_ones():
    x = noise(5000, 4) * [1, 1e-8, 1, 1e-8]
    x[:4000, 2] = 0
    write_wav("in.wav", x)
    for flags in ("", "--mel 20 --precision f64 --db-floor -99.9"):
        result = fftflow("stft --strict --values db in.wav s.npy", flags)
        assert_says(result, "dB floor in 2 of its 4 channels, first in channel 2")
    assert "floor" not in str(fftflow("stft --values db --db-floor -250 in.wav s.npy").stderr)


def test_mel_bands():
    x = write_wav("in.wav", noise(16_000, 2), rate=16000)
    power = np.abs(spectra(x, hann(400), 160, "reflect")) ** 2
    call = "stft --fft-size 400 --hop 160 --pad reflect in.wav s.npy"
    fftflow(call, "--mel 80 --values db")
    assert_close(np.load("s.npy"), 10 * np.log10(power @ mel_bank(16000, 400, 80)))
    fftflow(call, "--mel 20 --mel-scale htk --mel-norm none --fmin 300 --fmax 3400")
    assert_close(np.load("s.npy"), power @ mel_bank(16000, 400, 20, 300, 3400, True, False))
    assert_says(fftflow(call, "--mel 400 --strict", status=1), "no bin reaches")


def snr(clean, other):
    return 20 * np.log10(np.linalg.norm(clean) / np.linalg.norm(other - clean))


def assert_denoises(clean, rate):
    hiss = np.random.default_rng(1).normal(size=(len(clean) + rate, clean.shape[1]))
    hiss *= clean.std() * 10 ** (-5 / 20)
    write_wav("in.wav", clean + hiss[rate:], rate=rate)
    write_wav("noise.wav", hiss[:rate], rate=rate)
    for sample in ("--noise noise.wav", ""):
        fftflow("denoise in.wav out.wav", sample)
        assert snr(clean, Wav("out.wav").samples) >= 5 + 6


def test_denoise_gains_6_db_on_notes():
    time = np.arange(48_001)[:, None] / 16000
    notes = np.sin(2 * np.pi * time * [440, 700]) * np.maximum(-np.sin(4 * np.pi * time), 0)
    assert_denoises(0.3 * notes, 16000)


def test_denoise_gains_6_db_on_speech():
    fftflow("convolve --backend cpu --taps 1", data_path("audio/speech_libri_198.ogg"), "dry.wav")
    assert_denoises(Wav("dry.wav").samples, 22050)


def test_denoise_fits_each_rate_and_keeps_the_timing():
    sizes = {100: 256, 16000: 1024, 48000: 2048}
    names = [f"{rate}.wav" for rate in sizes]
    for rate in sizes:
        x = write_wav(f"{rate}.wav", noise(9001, 2), rate=rate)
    fftflow("denoise --jobs 1 --out-dir all", *names)
    for rate, size in sizes.items():
        fftflow(f"denoise --fft-size {size} {rate}.wav one.wav")
        assert_close(Wav(f"all/{rate}.wav").samples, Wav("one.wav").samples, 1e-5)
    fftflow("denoise --reduction 0 48000.wav same.wav")
    assert_close(Wav("same.wav").samples, x)


def test_points_finer_than_the_bins_get_a_warning():
    write_wav("in.wav", noise(5000, 1))
    assert_says(fftflow("mask --points 80,-60,120,0 in.wav o.wav"), "warning", "23.4 Hz", "filter")
    assert_says(fftflow("mask --points 49,0,50,-40,51,0 in.wav o.wav"), "warning")
    fftflow("mask --strict --points 800,-60,1200,0,4000,0,4000,-40 in.wav o.wav")
    graph = "stft fft-size=16384 ! mask points=80,-60,120,0 ! istft"
    run(FFTFLOW, "run", "--strict", graph, "in.wav", "o.wav")


def test_denoise_warns_where_it_takes_the_signal_for_noise():
    time = np.arange(16_000)[:, None] / 8000
    chord = sum(0.1 * np.sin(2 * np.pi * hz * time) for hz in (220, 277, 330))
    hiss = noise(len(time), 1)
    write_wav("hiss.wav", hiss / 20, rate=8000)
    write_wav("chord.wav", chord + hiss / 20, rate=8000)
    write_wav("long.wav", np.tile(chord, (12, 1)), rate=8000)
    write_wav("bursts.wav", chord * (time % 0.5 > 0.25) + hiss, rate=8000)
    for call in ("chord.wav", "--precision f64 long.wav"):
        result = fftflow("denoise", call, "out.wav")
        kept = (Wav("out.wav").samples ** 2).mean() / (chord**2).mean()
        assert result.messages.count("warning") == 1 and "noise sample" in result.messages
        assert abs(float(re.search(r"(\d+)%", result.messages)[1]) - 100 * (1 - kept)) < 2
    for call in ("--noise hiss.wav chord.wav", "--bypass chord.wav", "bursts.wav", "hiss.wav"):
        fftflow("denoise --strict", call, "out.wav")


def test_denoise_warns_of_music_and_not_of_coloured_noise():
    for name in ("music_trumpet", "music_vibe_ace"):
        result = fftflow("denoise", data_path(f"audio/{name}.ogg"), "out.wav")
        assert_says(result, "warning", "noise sample")
    fftflow("convolve --backend cpu --taps 1", data_path("audio/speech_libri_198.ogg"), "dry.wav")
    speech = Wav("dry.wav").samples
    hz = np.maximum(np.fft.rfftfreq(len(speech), 1 / 22050), 50)[:, None]
    for slope in (0, 0.5, 1):
        spectrum = np.fft.rfft(noise(len(speech), 1), axis=0) / hz**slope
        rumble = np.fft.irfft(spectrum, len(speech), axis=0)
        write_wav("in.wav", (speech + rumble * speech.std() / rumble.std()) / 2, rate=22050)
        fftflow("denoise --strict in.wav out.wav")


main(globals())
