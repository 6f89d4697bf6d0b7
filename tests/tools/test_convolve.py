# SPDX-License-Identifier: LGPL-2.1-or-later
"""fftflow convolve on files, on each back end."""

import re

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


def test_gives_the_plain_sum_and_a_closing_line():
    x = write_wav("in.wav", noise(3000, 2), kind="s16", rate=44100)
    h = write_wav("ir.wav", noise(33, 2, 1), rate=44100)
    result = fftflow("convolve --ir ir.wav in.wav out.wav")
    out = Wav("out.wav")
    assert (out.kind, out.rate, result.stdout) == ("f32", 44100, b"")
    assert_close(out.samples, convolved(x, h))
    peak = 20 * np.log10(np.abs(out.samples).max())
    assert_says(result, "3032 frames", f"on {BACKEND}", "x real time", f"peak {peak:+.1f} dBFS")


def test_a_file_of_many_slots_over_its_own_path():
    x = write_wav("in.wav", noise(1_500_001, 3), kind="s24")
    h = write_wav("ir.wav", noise(31, 1, 1))
    fftflow("convolve --ir ir.wav in.wav in.wav")
    assert_close(Wav("in.wav").samples, convolved(x, h))


def test_a_matrix_in_f64_with_every_setting():
    x = write_wav("in.wav", noise(2000, 2), kind="s32")
    h = write_wav("ir.wav", noise(100, 4, 1), kind="f64")
    fftflow(
        "convolve --ir ir.wav --outputs=2 --gain -6 --mix 0.25 --remove-delay 10 --tail cut",
        "--precision f64 in.wav out.wav",
    )
    wet = convolved(x[:, :1], h[:, :2]) + convolved(x[:, 1:], h[:, 2:])
    out = Wav("out.wav")
    assert out.kind == "f64"
    assert_close(out.samples, 0.75 * x + 0.25 * 10 ** (-6 / 20) * wet[10:2010], 1e-13)


def test_integers_round_and_saturate_and_the_advised_gain_cures_it():
    write_wav("in.wav", np.array([[1.5], [-1.5], [30000 / 32768], [124.96 / 32768]]))
    result = fftflow("convolve --taps 2 --gain -6.0206 --format s16 in.wav out.wav")
    assert list(Wav("out.wav").samples[:, 0] * 32768) == [32767, -32768, 30000, 125]
    assert_says(result, "warning", "2 samples were clipped", "3.5 dB over full scale")
    gain = re.search(r"--gain (\S+)", result.messages)[1]
    [cured] = fftflow_json("convolve --taps 2 --format s16 --strict in.wav out.wav --gain", gain)
    assert cured["clipped"] == 0 and 0.97 < cured["peak"] < 1


def test_non_finite_input_is_zero_and_counted():
    x = noise(500, 2)
    bad = x.copy()
    bad[7, 0], bad[300, 1] = np.nan, -np.inf
    x[7, 0] = x[300, 1] = 0
    write_wav("in.wav", bad)
    result = fftflow("convolve --taps 0.5,0.25 in.wav out.wav")
    assert_says(result, "in.wav: 2 non-finite samples")
    assert_close(Wav("out.wav").samples, convolved(x, np.array([[0.5], [0.25]])))


def test_empty_input_gives_empty_output():
    write_wav("in.wav", noise(0, 2))
    fftflow("convolve --taps 1,2,3 in.wav out.wav")
    assert Wav("out.wav").samples.shape == (0, 2)


def test_many_files_of_different_shapes_share_a_device():
    shapes = [(700, 2), (9000, 2), (1, 2), (4000, 1), (650, 2), (20_000, 2), (300, 5), (5000, 2)]
    inputs = [write_wav(f"in/{i}.wav", noise(*shape, i)) for i, shape in enumerate(shapes)]
    h = write_wav("ir.wav", noise(300, 1, 99))
    paths = " ".join(f"in/{i}.wav" for i in range(len(shapes)))
    results = fftflow_json("convolve --ir ir.wav --jobs 3 --out-dir a/b", paths)
    assert [(each["status"], each["backend"]) for each in results] == [("done", BACKEND)] * 8
    for i, x in enumerate(inputs):
        assert_close(Wav(f"a/b/{i}.wav").samples, convolved(x, h))


def test_music_through_a_cabinet():
    ir, music = data_path("ir/cab_dual_mono.wav"), data_path("audio/music_vibe_ace.ogg")
    fftflow("convolve --ir", ir, "--gain -40", music, "out.wav")
    fftflow("convolve --backend cpu --taps 1 --precision f64", music, "dry.wav")
    dry = Wav("dry.wav").samples
    assert dry.shape == (2_710_336, 2)
    assert_close(Wav("out.wav").samples, 0.01 * convolved(dry, Wav(ir).samples))


main(globals())
