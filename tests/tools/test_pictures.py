# SPDX-License-Identifier: LGPL-2.1-or-later
"""fftflow spectrogram, on each back end."""

import os
from pathlib import Path

import numpy as np
from pixels import Picture
from support import assert_says, fftflow, main, noise, wav_bytes, write_wav

SCALE = "--top 0 --range 100"


def tone(hz, frames, rate=8000):
    return np.sin(2 * np.pi * np.arange(frames)[:, None] * np.atleast_1d(hz) / rate)


def drawn(*call, **options):
    picture = Picture(fftflow("spectrogram", SCALE, *call, "-", **options).stdout)
    return picture, [100 * panel - 100 for panel in picture.panels]


def assert_peak(column, row, level):
    top = np.flatnonzero(column == column.max()).mean()
    assert abs(top - row) <= 1.5 and abs(column.max() - level) < 0.6, (top, column.max())


def test_tones_lie_at_their_frequency_and_level_on_each_axis():
    write_wav("in.wav", tone([500, 2000], 16000) * [0.5, 0.01], rate=8000)
    for axis, warp, ticks in (
        ("linear", lambda hz: hz, [500, 1000, 2000, 3500]),
        ("log", np.log, [200, 500, 1000, 2000]),
        ("mel", lambda hz: np.log(hz + 700), [500, 1000, 2000]),
    ):
        picture, (left, right) = drawn("--height 300 --fmin 100 --fmax 3900 in.wav --axis", axis)
        rows = (warp(np.array([500, 2000, *ticks])) - warp(100)) / (warp(3900) - warp(100)) * 300
        assert left.shape == (300, 1000)
        assert_peak(left[:, 500], rows[0], -6.02)
        assert_peak(right[:, 500], rows[1], -40)
        assert all(np.abs(picture.frequency_ticks() - row).min() <= 1 for row in rows[2:])


def test_levels_hold_for_any_window_and_precision():
    write_wav("in.wav", 0.1 * tone(1000, 16000), rate=8000)
    np.save("window.npy", 3 * np.bartlett(256))
    for flags in ("--window flat-top", "--precision f64", "--custom-window window.npy"):
        _, [panel] = drawn("--fft-size 256 --height 100 in.wav", flags)
        assert_peak(panel[:, 500], 24.5, -20)


def test_a_constant_is_at_its_own_level():
    write_wav("in.wav", np.full((4000, 1), 0.1), rate=8000)
    _, [panel] = drawn("--fft-size 256 --height 100 in.wav")
    assert abs(panel[:, 500].max() + 20) < 0.6


def test_iq_has_its_negative_frequencies_below():
    (0.1 * np.exp(-2j * np.pi * np.arange(20000) / 4)).astype("c8").tofile("in.cf32")
    _, [panel] = drawn("--rate 2e6 --height 401 in.cf32")
    assert_peak(panel[:, 500], 100, -20)


def test_iq_has_no_mirror_image_at_its_ends():
    x = (0.7 * np.exp(-2j * np.pi * np.arange(200_000) / 4)).astype("c8")
    x.tofile("in.cf32")
    flags = "--rate 2e6 --height 64 --fmin 490e3 --fmax 510e3"
    for _, [panel] in (drawn(flags, "in.cf32"), drawn(flags, "--raw cf32 -", input=x.tobytes())):
        assert panel.max() < -99


def test_a_burst_lies_at_its_time_in_a_file_and_a_pipe_of_any_length():
    for seconds in (1, 10, 100):
        frames = seconds * 8000
        x = (
            0.1
            * tone(1000, frames)
            * (abs(np.arange(frames) - 0.4 * frames) < 0.1 * frames)[:, None]
        )
        write_wav("in.wav", x, rate=8000)
        raw = x.astype("<f4").tobytes()
        flags = "--width 400 --height 64 --fft-size 64"
        for picture, [panel] in (
            drawn(flags, "in.wav"),
            drawn(flags, "--raw f32le --rate 8000 -", input=raw),
        ):
            loud = np.flatnonzero(panel[16] > -26)
            assert abs(loud[0] - 120) <= 1 and abs(loud[-1] - 199) <= 1, (seconds, loud)
            assert_peak(panel[:, 160], 15.5, -20)
            assert list(picture.time_ticks()) == [80, 160, 240, 320]


def test_one_click_in_a_long_signal_is_not_missed():
    x = np.zeros((1_000_000, 1))
    x[654_321] = 1
    _, [panel] = drawn("--width 100 --height 32", "-", input=wav_bytes(x))
    assert list(np.flatnonzero(panel[10] > -90)) == [65]


def test_chosen_channels_of_a_large_array():
    x = np.zeros((2000, 1024), "<i2")
    x[:, [1023, 4, 5]] = 3277 * tone([1000, 2000, 3000], 2000)
    x.tofile("in.s16")
    call = "--channels 1024 --rate 8000 --height 90 in.s16"
    _, panels = drawn(call, "--select 1024,5-6")
    for panel, row in zip(panels, (22, 44.5, 67), strict=True):
        assert_peak(panel[:, 500], row, -20)
    assert_says(fftflow("spectrogram", call, "out.png"), "1-12 of 1024")
    assert len(Picture("out.png").panels) == 12


def test_the_scale_follows_the_signal_and_rises_evenly():
    np.save("in.npy", 1e4 * tone(1000, 8000) + 300 * noise(8000, 1))
    fftflow("spectrogram --rate 8000 in.npy out.png")
    picture = Picture("out.png")
    assert picture.panels[0].max() > 0.9 and 0.02 < np.median(picture.panels[0]) < 0.3
    luminance = ((picture.colours / 255 + 0.055) / 1.055) ** 2.4 @ [0.2126, 0.7152, 0.0722]
    assert np.abs(np.cbrt(luminance) - np.linspace(0.1, 0.98, len(luminance))).max() < 0.04


def test_many_files_each_get_their_own_picture():
    names = [Path(os.fsdecode(b"%d\xff.wav" % frames)) for frames in (0, 1, 30_000, 31_000, 90_000)]
    for name in names:
        write_wav(name, noise(int(name.name[:-5]), 1))
    for jobs in (1, 3):
        fftflow("spectrogram --width 100 --height 40 --out-dir all --jobs", jobs, *names)
        for name in names:
            alone = Picture(fftflow("spectrogram --width 100 --height 40", name, "-").stdout)
            together = Picture("all" / name.with_suffix(".png"))
            assert np.abs(alone.panels[0] - together.panels[0]).max() < 0.005


main(globals())
