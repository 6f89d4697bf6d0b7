# SPDX-License-Identifier: LGPL-2.1-or-later
"""Reading and writing, against SciPy and NumPy."""

import json

import fftflow
import numpy as np
import pytest
from scipy.io import wavfile
from signals import assert_close, noise


@pytest.mark.parametrize(("dtype", "result"), [("i2", "f4"), ("i4", "f8"), ("f4", "f4")])
def test_wav_is_read_with_time_last(tmp_path, dtype, result):
    scale = 1 if dtype == "f4" else -np.iinfo(dtype).min
    frames = (noise(700000, 2).clip(-3, 3) / 4 * scale).astype(dtype)
    wavfile.write(tmp_path / "é.wav", 8000, frames)
    x, rate = fftflow.read(tmp_path / "é.wav")
    assert (rate, x.dtype) == (8000, result)
    assert np.array_equal(x, frames.T / scale)


def test_any_kind_of_array_is_written(tmp_path, kind):
    x = noise(2, 300)
    fftflow.write(tmp_path / "out.wav", kind.put(x), 44100)
    rate, frames = wavfile.read(tmp_path / "out.wav")
    assert rate == 44100
    assert np.array_equal(frames.T, x)


def test_integer_formats_round_and_tell_of_clipping(tmp_path):
    with pytest.warns(fftflow.FftflowWarning, match="1 values were clipped"):
        fftflow.write(tmp_path / "out.wav", [0.25, -0.5, 2], 8000, format="s16")
    assert wavfile.read(tmp_path / "out.wav")[1].tolist() == [8192, -16384, 32767]
    x = noise(900) / 8
    fftflow.write(tmp_path / "out.flac", x, 8000)
    assert_close(fftflow.read(tmp_path / "out.flac")[0], x, 1e-6)


def test_sigmf_is_complex(tmp_path):
    z = noise(500, dtype="c8")
    fftflow.write(tmp_path / "capture.sigmf-data", z, 2.4e6)
    assert np.array_equal(np.fromfile(tmp_path / "capture.sigmf-data", "<c8"), z)
    meta = json.loads((tmp_path / "capture.sigmf-meta").read_text())
    assert meta["global"]["core:datatype"] == "cf32_le"
    x, rate = fftflow.read(tmp_path / "capture.sigmf-data")
    assert rate == 2.4e6
    assert np.array_equal(x, z)


def test_tables_and_raw_files_take_keywords(tmp_path):
    (tmp_path / "log.csv").write_text("time,a,b\n0,1,4\n0.5,2,5\n1,3,6\n")
    x, rate = fftflow.read(tmp_path / "log.csv", columns="b")
    assert (x.tolist(), rate) == ([4, 5, 6], 2)
    np.array([16384, -8192], "<i2").tofile(tmp_path / "dump")
    x, _ = fftflow.read(tmp_path / "dump", raw="s16le", rate=10, channels=2)
    assert x.tolist() == [[0.5], [-0.25]]


def test_no_frames(tmp_path):
    fftflow.write(tmp_path / "out.wav", np.zeros((2, 0)), 8000, format="s16")
    assert fftflow.read(tmp_path / "out.wav")[0].shape == (2, 0)


def test_a_failure_leaves_the_old_file(tmp_path):
    path = tmp_path / "out.wav"
    path.write_bytes(b"old")
    with pytest.raises(ValueError, match="rate"):
        fftflow.write(path, noise(9), -1)
    with pytest.raises(ValueError, match="channels"):
        fftflow.write(path, noise(9000, 2), 8000, axis=1)
    assert path.read_bytes() == b"old"
    with pytest.raises(ValueError, match=r"out\.wav"):
        fftflow.read(path)
    with pytest.raises(FileNotFoundError, match="absent"):
        fftflow.read(tmp_path / "absent.wav")


def test_columns_may_be_a_list(tmp_path):
    (tmp_path / "in.csv").write_text("at,a,b\n0,1,2\n0.5,3,4\n")
    for columns in ([3, 2], ("b", "a"), np.array([3, 2])):
        x, rate = fftflow.read(tmp_path / "in.csv", columns=columns, time_column=1)
        assert (x.tolist(), rate) == ([[2, 4], [1, 3]], 2)
    with pytest.raises(TypeError, match="columns takes names"):
        fftflow.read(tmp_path / "in.csv", columns=[1.5])


def test_messages_name_keywords_and_not_flags(tmp_path):
    (tmp_path / "in.csv").write_text("1\n5\n2\n")
    with pytest.raises(ValueError, match=r"in\.csv: .* `rate`"):
        fftflow.read(tmp_path / "in.csv")
    fftflow.write(tmp_path / "in.wav", noise(9), 8000)
    with pytest.warns(fftflow.FftflowWarning, match="`time_column` and `skip_rows`") as caught:
        fftflow.read(tmp_path / "in.wav", skip_rows=1)
    assert caught[0].filename == __file__


def test_routes_of_any_shape_follow_each_other(tmp_path):
    x, taps = noise(2, 300), noise(2, 20)
    files = [tmp_path / "left.wav", tmp_path / "right.wav"]
    for path, row in zip(files, taps, strict=True):
        wavfile.write(path, 8000, row)
    expected = np.array([np.convolve(a, b) for a, b in zip(x, taps, strict=True)])
    assert_close(fftflow.convolve(x, ir_each=files, rate=8000), expected)
    for text, rows in (("2 1 right.wav", [1]), ("2 1 right.wav\n1 2 left.wav", [1, 0])):
        (tmp_path / "routes.txt").write_text(text)
        assert_close(fftflow.convolve(x, routes=tmp_path / "routes.txt", rate=8000), expected[rows])


def test_binaural_takes_hesuvi_as_an_array():
    x, responses = noise(200), noise(14, 30)
    for yaw, ears in ((0, [6, 13]), (90, [10, 9])):
        expected = np.array([np.convolve(x, responses[ear]) for ear in ears])
        assert_close(fftflow.binaural(x, hrtf=responses, yaw=yaw, rate=8000), expected)
