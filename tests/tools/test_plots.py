# SPDX-License-Identifier: LGPL-2.1-or-later
"""Pictures of any result: lines, waterfalls and images of channels; and fft's column of Hz."""

import json
import os
from pathlib import Path

import numpy as np
from pixels import Picture
from support import assert_close, assert_says, fftflow, main, noise, write_wav
from vectors import Plot


def tone(hz, frames, rate=1000):
    return np.sin(2 * np.pi * np.arange(frames)[:, None] * np.atleast_1d(hz) / rate)


def write_log(names, x, rate=1000):
    table = np.column_stack([np.arange(len(x)) / rate, x])
    np.savetxt("log.csv", table, "%.12g", ",", header="Time (s)," + names, comments="")


def write_capture():
    x = 0.5 * np.exp(-2j * np.pi * 0.25 * np.arange(20_000)) + noise(20_000, 1)[:, 0] / 100
    x.astype("<c8").tofile("in.sigmf-data")
    meta = {
        "global": {"core:datatype": "cf32_le", "core:sample_rate": 2e6, "core:version": "1.2.0"},
        "captures": [{"core:sample_start": 0, "core:frequency": 433.92e6}],
    }
    Path("in.sigmf-meta").write_text(json.dumps(meta))


def assert_top(line, x, y, x_error, y_error):
    top = line[line[:, 1].argmax()]
    assert abs(top[0] - x) <= x_error and abs(top[1] - y) <= y_error, top


def test_a_spectrum_has_its_units_a_legend_and_its_peaks():
    x = tone([125, 61.7, 250], 4000) * [2, 0.1, 30] + noise(4000, 3) / 100
    write_log("X (g),Y (g),Turn [deg/s]", x)
    for values in ("power", "db"):
        fftflow("psd --fft-size 1000 --scaling spectrum log.csv out.svg --values", values)
        plot = Plot("out.svg")
        labels = {"Frequency (Hz)", "Power (dB re 1 g²)", "Power (dB re 1 (deg/s)²)"}
        assert labels | {"X", "Y", "Turn", "log.csv"} <= set(plot.texts), plot.texts
        assert plot.peaks == ["125 Hz", "61.7 Hz", "250 Hz"]
        assert_top(plot.lines[0], 125, 10 * np.log10(2), 0.6, 0.4)
        assert_top(plot.lines[2], 250, 10 * np.log10(450), 0.6, 0.4)
    fftflow("psd log.csv out.png")
    assert Path("out.png").read_bytes().startswith(b"\x89PNG")


def test_noise_and_silence_have_no_peaks():
    write_wav("in.wav", noise(5000, 2) * [1, 0])
    for call in ("psd", "psd --fft-size 4096 --axis log", "fft"):
        assert Plot(fftflow(call, "--out-type svg in.wav -").stdout).peaks == []


def test_fft_draws_each_tone_at_its_amplitude():
    write_log("Force (N)", 0.1 * tone(100.2, 5000) + 3 + noise(5000, 1) / 100)
    for flags in ("", "--half"):
        fftflow("fft log.csv out.svg", flags)
        plot = Plot("out.svg")
        [line] = plot.lines
        assert plot.peaks == ["100.2 Hz"] and {"Force", "Level (dB re 1 N)"} <= set(plot.texts)
        assert_top(line, 0, 20 * np.log10(3), 0.6, 0.4)
        assert_top(line[line[:, 0] > 5], 100.2, -20, 0.6, 0.4)
    np.save("bare.npy", tone(125, 64)[:, 0])
    fftflow("fft bare.npy out.svg")
    assert "Frequency (cycles per sample)" in Plot("out.svg").texts


def test_frequencies_count_from_the_centre_frequency():
    write_capture()
    for call in ("psd", "fft", "psd --fmin 433.4e6 --fmax 433.5e6", "psd --fmin -6e5 --fmax -4e5"):
        fftflow(call, "in.sigmf-data out.svg")
        plot = Plot("out.svg")
        assert plot.peaks == ["433.42 MHz"] and "Frequency (MHz)" in plot.texts
        assert abs(plot.lines[0][plot.lines[0][:, 1].argmax(), 0] - 433.42) < 0.003
    fftflow("spectrogram in.sigmf-data out.svg")
    assert np.all(np.abs(Plot("out.svg").ticks("end")[:, 2] - 433.92) <= 1)


def test_a_peak_at_zero_is_in_hz():
    x = 1 + 1e-8 * noise(4096, 2) @ [1, 1j]
    x.astype("<c16").tofile("in.cf64")
    fftflow("psd --rate 1e5 --fft-size 256 --detrend none --precision f64 in.cf64 out.svg")
    assert Plot("out.svg").peaks == ["0 Hz"]


def test_levels_on_the_floor_are_dark():
    write_log("Strain (m/m)", noise(2000, 1) * 1e-8)
    fftflow("stft --fft-size 64 --values db log.csv out.png")
    assert Picture("out.png").panels[0].max() < 0.2


def test_fft_gives_a_table_a_column_of_hz():
    x = noise(9, 2)
    write_log("a,b", x)
    fftflow("fft --half --hz log.csv out.csv")
    assert Path("out.csv").read_text().startswith("Frequency (Hz),a,b\n")
    expected = np.column_stack([np.fft.rfftfreq(9, 1e-3), np.fft.rfft(x, axis=0)])
    assert_close(np.loadtxt("out.csv", complex, delimiter=",", skiprows=1), expected, 1e-10)
    write_capture()
    lines = fftflow("fft --hz in.sigmf-data -").stdout.decode().splitlines()
    hz, values = np.loadtxt(lines[1:], complex, delimiter=",").T
    assert_close(hz, 433.92e6 + np.arange(-1e6, 1e6, 100), 1e-15)
    assert_close(values, np.fft.fftshift(np.fft.fft(np.fromfile("in.sigmf-data", "<c8"))))


def test_rows_make_a_waterfall():
    write_wav("in.wav", np.vstack([tone(125, 6400), 0.1 * tone(375, 6400)]), rate=1000)
    flags = "--fft-size 64 --hop 64 --top 0 --range 100 --width 200 --height 100 in.wav out.png"
    fftflow("psd --average 20 --scaling spectrum", flags)
    [panel] = Picture("out.png").panels
    for column, row, level in ((0, 24.5, -3), (98, 24.5, -3), (101, 74.5, -23), (199, 74.5, -23)):
        assert abs(panel[:, column].argmax() - row) <= 1
        assert abs(100 * panel[:, column].max() - 100 - level) < 0.7


def test_many_channels_make_an_image_however_weak_they_are():
    np.save("in.npy", 1e-8 * tone(20 + 10 * np.arange(40), 3000))
    for flags in ("", "--average 2"):
        fftflow("psd --rate 1000 --fft-size 500 --width 500 --height 80 in.npy out.png", flags)
        [panel] = Picture("out.png").panels
        assert np.abs(panel[::2].argmax(axis=1) - (20 + 10 * np.arange(40))).max() <= 1


def test_each_pair_is_drawn_once_with_its_delay():
    x = noise(3000, 1)[:, 0]
    write_log("a,b,c", np.column_stack([x, np.roll(x, 7), -np.roll(x, -12)]))
    fftflow("correlate --max-lag 30 log.csv out.svg")
    plot = Plot("out.svg")
    assert [text for text in plot.texts if " to " in text] == ["a to b", "a to c", "b to c"]
    assert plot.peaks == ["7 ms", "-12 ms", "-19 ms"]
    assert_top(plot.lines[0], 7, x @ x, 0.1, 1)
    assert_top(plot.lines[1] * [1, -1], -12, x @ x, 0.1, 1)


def test_many_correlations_are_an_image_of_channel_against_lag():
    x = noise(2000, 1)[:, 0]
    np.save("in.npy", np.column_stack([np.roll(x, delay) for delay in range(24)]))
    call = "correlate --rate 1 --max-lag 32 --width 64 in.npy out.png"
    fftflow(call, "--reference 1 --height 48")
    assert np.abs(Picture("out.png").panels[0][::2].argmax(axis=1) - np.arange(32, 56)).max() <= 1
    fftflow(call, "--height 276")
    delays = np.array([b - a for a in range(24) for b in range(a + 1, 24)])
    assert np.abs(Picture("out.png").panels[0].argmax(axis=1) - 32 - delays).max() <= 1


def test_each_unit_has_its_own_colour_scale():
    write_log("X (g),Y (g),P (Pa)", tone([100] * 3, 2000) * [1, 0.1, 1e4] + noise(2000, 3) / 1e4)
    fftflow("spectrogram log.csv out.svg")
    plot = Plot("out.svg")
    assert {"X", "Y", "P", "Level (dB re 1 g)", "Level (dB re 1 Pa)"} <= set(plot.texts)
    assert plot.image_count == 5 and {0, 80} <= set(plot.ticks("start")[:, 2])


def test_a_signal_is_a_waveform_that_misses_no_click():
    x = np.zeros((50_000, 1))
    x[12_345], x[40_000] = 0.5, -0.25
    write_wav("in.wav", x, rate=10_000)
    raw = "--raw f32le --rate 10000 -"
    for source, options in (("in.wav", {}), (raw, {"input": x.astype("<f4").tobytes()})):
        fftflow("remix", source, "out.svg", **options)
        [line] = Plot("out.svg").lines
        assert_top(line, 1.2345, 0.5, 0.006, 0.003)
        assert_top(line * [1, -1], 4, 0.25, 0.006, 0.003)
    np.save("many.npy", np.eye(100)[:, ::5])
    fftflow("remix --rate 1 --width 100 --height 40 many.npy out.png")
    assert list(Picture("out.png").panels[0][::2].argmax(axis=1)) == list(range(0, 100, 5))


def test_users_text_stays_text():
    write_log("</text><script>&é" + "ü" * 200 + ",b", noise(100, 2))
    fftflow("psd --fft-size 16 log.csv out.svg --title", Path(os.fsdecode(b"<a>\x01]]>&amp;\xff")))
    texts = Plot("out.svg").texts
    assert "<a> ]]>&amp;?" in texts
    assert any(text.startswith("</text><script>&éü") and text.endswith("...") for text in texts)


def test_streams_of_no_or_few_frames_are_drawn():
    for frames in (0, 1, 2):
        write_wav("in.wav", np.full((frames, 2), 0.5))
        write_wav("wide.wav", np.zeros((frames, 20)))
        for call in ("remix in.wav", "remix wide.wav", "stft in.wav", "mel wide.wav"):
            assert Plot(fftflow(call, "--width 64 --height 32 --out-type svg -").stdout).texts
    assert Plot(fftflow("fft in.wav --out-type svg -").stdout).texts


def test_what_cannot_be_drawn_is_refused():
    write_wav("in.wav", noise(3000, 1))
    for call, status, cause in (
        ("psd --fmax 100 in.wav out.csv", 2, "--fmax is for a picture"),
        ("psd --out-type svg in.wav out.png", 2, "another type"),
        ("psd --fmax 30000 in.wav out.png", 1, "0 to 24000 Hz"),
        ("remix --axis log in.wav out.png", 1, "no axis of frequency"),
        ("fft --2d in.wav out.png", 2, "1-D"),
        ("fft --hz in.wav out.npy", 2, "needs a table"),
    ):
        assert_says(fftflow(call, status=status), cause)
    assert os.listdir() == ["in.wav"]


main(globals())
