# SPDX-License-Identifier: LGPL-2.1-or-later
"""fftflow fft and deconvolve, on each back end."""

from pathlib import Path

import numpy as np
from support import (
    BACKEND,
    Wav,
    assert_close,
    assert_says,
    convolved,
    data_path,
    fftflow,
    fftflow_json,
    main,
    noise,
    write_wav,
)


def table(path):
    return np.loadtxt(path, complex, delimiter=",", ndmin=2)


def transformed(array, flags=""):
    np.save("in.npy", array)
    fftflow("fft in.npy out.npy", flags)
    return np.load("out.npy")


def test_a_hundred_complex_ones():
    assert_close(transformed(np.ones(100, np.complex64)), 100.0 * (np.arange(100) == 0))


def test_long_complex_transforms():
    for size in (2048, 4096, 16384):
        x = noise(size, 2).view(complex)[:, 0]
        assert_close(transformed(x.astype(np.complex64)), np.fft.fft(x))
        assert_close(transformed(x, "--inverse"), np.fft.ifft(x), 1e-13)


def test_two_to_the_24_points():
    """An outer product of tones has a spectrum that is known without a transform."""
    side, tone = 4096, 5_000_001
    turns = np.arange(side) * tone
    coarse, fine = (np.exp(2j * np.pi * (turns % n) / n) for n in (side, side**2))
    spectrum = transformed(np.outer(coarse.astype("c8"), fine.astype("c8")).ravel())
    assert (spectrum.dtype, spectrum.shape) == (np.complex64, (side**2,))
    spectrum[tone] -= side**2
    assert np.linalg.norm(spectrum) < 1e-6 * side**2


def test_the_counting_matrix():
    counting = np.arange(1, 17).reshape(4, 4)
    np.savetxt("in.csv", counting, "%d", ",")
    printed = table(fftflow("fft --2d in.csv -").stdout.decode().splitlines())
    assert_close(printed[0], np.array([136, -8 + 8j, -8, -8 - 8j]), 1e-15)
    assert_close(printed, np.fft.fft2(counting), 1e-15)


def test_the_published_table():
    fftflow("fft --2d", data_path("matrix/uneven_4x4.csv"), "out.csv")
    expected = [
        [64.6, -10.5 + 9.3j, 18, -10.5 - 9.3j],
        [3.4 - 9.4j, -3.1 + 8.1j, -2.4 - 0.6j, -19.5 + 5.9j],
        [2.2, -0.5 + 0.5j, 4.4, -0.5 - 0.5j],
        [3.4 + 9.4j, -19.5 - 5.9j, -2.4 + 0.6j, -3.1 - 8.1j],
    ]
    assert_close(table("out.csv"), np.array(expected), 1e-14)


def test_a_large_table_by_the_real_and_the_complex_route():
    digits = np.random.default_rng(0).integers(0, 10, (2000, 2000), np.uint8)
    text = np.full((2000, 2000, 4), np.frombuffer(b"0.0,", np.uint8))
    text[..., 2] += digits
    text[:, -1, 3] = ord("\n")
    text.tofile("in.csv")
    expected = np.fft.fft2(digits / 10)
    fftflow("fft --2d in.csv real.npy")
    assert_close(np.load("real.npy"), expected, 1e-13)
    assert_close(transformed(digits / 10 + 0j, "--2d"), expected, 1e-13)


def test_odd_prime_and_flat_shapes_there_and_back():
    for shape in ((7, 12), (131, 5), (1, 9), (9, 1)):
        x = noise(*shape)
        np.savetxt("in.csv", x, delimiter=",")
        for flags, expected in (
            ("--2d", np.fft.fft2(x)),
            ("", np.fft.fft(x, axis=int(len(x) == 1))),
        ):
            fftflow("fft in.csv s.csv", flags)
            assert_close(table("s.csv"), expected, 1e-13)
            fftflow("fft --inverse s.csv back.csv", flags)
            assert_close(table("back.csv"), x, 1e-13)


def test_a_rising_first_column_is_part_of_the_matrix():
    x = np.arange(1, 41).reshape(10, 4) / 10
    np.savetxt("in.csv", x, "%g", ",")
    fftflow("fft --2d in.csv out.npy")
    assert_close(np.load("out.npy"), np.fft.fft2(x), 1e-13)


def test_halves_and_batches():
    x = noise(3 * 6, 11).reshape(3, 6, 11)
    assert_close(transformed(x, "--2d --half"), np.fft.rfft2(x), 1e-13)
    assert_close(transformed(np.fft.rfft2(x), "--2d --half --inverse --length 11"), x, 1e-13)
    for flag in ("--precision f32", "--format f32"):
        assert transformed(x, flag).dtype == np.complex64
        assert_close(np.load("out.npy"), np.fft.fft(x, axis=0))


def test_a_sound_file_there_and_back():
    x = write_wav("in.wav", noise(1009, 2), kind="s16", rate=8000)
    [result] = fftflow_json("fft --half in.wav s.npy")
    assert (result["shape"], result["precision"], result["rate"]) == ([505, 2], "f32", 8000)
    assert_close(np.load("s.npy"), np.fft.rfft(x, axis=0))
    fftflow("fft --half --inverse --length 1009 --format s16 s.npy back.wav")
    assert Wav("back.wav").rate == 8000 and np.array_equal(Wav("back.wav").samples, x)


def test_says_which_back_end_auto_chose():
    write_wav("in.wav", noise(100, 1))
    for verb in ("fft", "deconvolve --reference in.wav"):
        [result] = fftflow_json(verb, "--backend auto in.wav out.npy")
        assert (result["backend"], result["device"]) == ("cpu", 0)
        assert fftflow_json(verb, "in.wav out.npy")[0]["backend"] == BACKEND


def test_many_files_go_on_past_a_ragged_one():
    Path("ragged.csv").write_text("1,2,3\n4,5,6\n7,8\n")
    x = write_wav("good.wav", noise(10, 2))
    assert_says(fftflow("fft --out-dir s ragged.csv good.wav", status=1), "ragged.csv", "line 3")
    assert_close(np.load("s/good.npy"), np.fft.fft(x, axis=0))
    assert fftflow_json("fft --skip-existing --out-dir s good.wav")[0]["status"] == "skipped"


def test_strict_refuses_values_that_are_not_finite():
    np.save("in.npy", [1, np.nan])
    assert_says(fftflow("fft --strict in.npy out.npy", status=1), "not finite")
    assert not Path("out.npy").exists()


def test_a_room_is_measured_and_then_used():
    rate, low, high = 16000, 50, 7000
    growth = np.log(high / low)
    sweep = 0.5 * np.sin(2 * np.pi * low / growth * np.expm1(growth * np.arange(rate) / rate))
    sweep = write_wav("sweep.wav", sweep[:, None], rate=rate)
    room = noise(2000, 2) * np.exp(-np.arange(2000) / 300)[:, None]
    recorded = write_wav("recorded.wav", convolved(sweep, room), rate=rate)
    fftflow("deconvolve --reference sweep.wav recorded.wav room.wav")
    found = Wav("room.wav")
    assert (found.rate, found.samples.shape) == (rate, room.shape)
    in_band = [np.fft.rfft(h, rate, axis=0)[low:high] for h in (found.samples, room)]
    assert_close(*in_band, 1e-3)
    fftflow("convolve --ir room.wav sweep.wav again.wav")
    assert_close(Wav("again.wav").samples, recorded, 1e-3)
    piped = fftflow("deconvolve --reference sweep.wav --length 100 recorded.wav -").stdout
    assert_close(Wav(piped).samples, found.samples[:100])


main(globals())
