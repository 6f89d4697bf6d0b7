# SPDX-License-Identifier: LGPL-2.1-or-later
"""How input is read: fftflow info, the flags that have the last word, and what must not be lost."""

from pathlib import Path

import numpy as np
from support import (
    Wav,
    assert_close,
    assert_says,
    fftflow,
    fftflow_json,
    main,
    noise,
    wav_bytes,
    write_wav,
)

LOG = "Time (s),Left (g),Right (g),Clock\n0,1,2,10\n0.5,3,4,10.1\n1,5,6,10.2\n"


def test_info_says_how_a_file_is_read():
    Path("log.csv").write_text(LOG)
    [info] = fftflow_json("info --columns 2-3 log.csv")
    expected = {"rate": 2, "frames": 3, "duration": 1.5, "names": ["Left (g)", "Right (g)"]}
    assert expected.items() <= info.items() and info["time_column"] == "Time (s)", info
    assert b"Left (g), Right (g)" in fftflow("info log.csv").stdout
    Path("cut.wav").write_bytes(wav_bytes(noise(1000, 1), "s16")[:-1000])
    [info] = fftflow_json("info cut.wav")
    assert (info["frames"], info["incomplete"], info["warnings"]) == (500, True, 1)
    np.save("rateless.npy", np.zeros((7, 2)))
    [info] = fftflow_json("info rateless.npy")
    assert (info["rate"], info["channels"], info["frames"]) == (None, 2, 7)


def test_flags_choose_columns_and_rows():
    Path("log.csv").write_text("9,9,9,9\n" + LOG)
    fftflow("remix --skip-rows 1 --time-column Clock --columns 3,2 log.csv out.wav")
    assert Wav("out.wav").rate == 10
    assert_close(Wav("out.wav").samples, np.array([[2, 1], [4, 3], [6, 5]]))
    x = noise(50, 2)
    np.save("rows.npy", x.T)
    fftflow("remix --transpose --rate 8 rows.npy out.wav")
    assert_close(Wav("out.wav").samples, x)


def test_iq_stays_iq_through_a_pipe():
    x = write_wav("in.wav", noise(100, 2))
    fftflow("remix - out.npy", input=fftflow("remix --iq in.wav -").stdout)
    assert_close(np.load("out.npy"), x.view(complex))


def test_text_keeps_its_digits_and_binary_its_size():
    x = 101325 + np.arange(1, 5) / 1000
    np.savetxt("in.csv", x, "%.3f")
    fftflow("convolve --taps 1 --rate 10 in.csv out.csv")
    assert np.array_equal(np.loadtxt("out.csv"), np.loadtxt("in.csv"))
    [job] = fftflow_json("convolve --taps 1 --rate 10 in.csv out.npy")
    assert (job["precision"], np.load("out.npy").dtype) == ("f64", np.float32)


def test_an_input_is_not_replaced_by_a_part_of_itself():
    Path("log.csv").write_text(LOG)
    cut = wav_bytes(noise(1000, 1), "s16")[:-1000]
    Path("cut.wav").write_bytes(cut)
    for call in ("denoise cut.wav cut.wav", "remix --columns 2 log.csv log.csv"):
        assert_says(fftflow(call, status=1), "would replace its input")
    assert Path("log.csv").read_text() == LOG and Path("cut.wav").read_bytes() == cut


def test_a_lossy_file_is_replaced_whole_and_at_its_bit_rate():
    write_wav("in.wav", noise(96_000, 1))
    for kilobits in (32, 96):
        fftflow(f"remix --bitrate {kilobits}k in.wav x.mp3")
        assert abs(Path("x.mp3").stat().st_size * 8 / 2000 / kilobits - 1) < 0.1
    [before] = fftflow_json("info x.mp3")
    fftflow("denoise --strict x.mp3 x.mp3")
    assert fftflow_json("info x.mp3")[0]["frames"] == before["frames"] >= 96_000


def test_a_result_that_integers_round_away_gets_a_warning():
    write_wav("in.wav", noise(1000, 1))
    call = "convolve --taps 1e-5 in.wav out.wav"
    assert_says(fftflow(call, "--format s16"), "warning", "rounding", "--format f32")
    fftflow(call, "--strict --format s32")
    fftflow("convolve --taps 0 --strict --format s16 in.wav out.wav")


main(globals())
