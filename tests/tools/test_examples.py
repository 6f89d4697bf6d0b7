# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs docs/examples.md, and checks what it says of the results; then real files."""

import os
import re
from pathlib import Path

import numpy as np
from pixels import Picture
from support import FFTFLOW, SOURCE, assert_close, assert_says, data_path, fftflow, main, run


def run_section(title):
    section = (SOURCE / "docs/examples.md").read_text().split(f"## {title}\n")[1].split("\n## ")[0]
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```", section, re.MULTILINE | re.DOTALL))
    exec(blocks["python"], {})
    environment = {**os.environ, "PATH": f"{Path(FFTFLOW).parent}:{os.environ['PATH']}"}
    assert (
        "warning"
        not in run("bash", "-eo", "pipefail", "-c", blocks["sh"], env=environment).messages
    )


def test_a_vibration_csv():
    run_section("A vibration CSV")
    assert Path("bearing.csv").read_text().startswith("Time (s),X (m/s2),Y (m/s2)\n")
    t, x, y = np.loadtxt("bearing.csv", delimiter=",", skiprows=1).T
    assert_close(t, np.arange(10_000) / 1000)
    assert_close(x[5200:-200], 0.1 * np.sin(2 * np.pi * 180 * t[5200:-200]), 1e-3)
    assert np.abs(x[200:4800]).max() < 1e-3 and np.abs(y[200:-200]).max() < 1e-3
    assert len(Picture("pump.png").panels) == 2


def test_an_iq_capture():
    run_section("An IQ capture")
    expected = 0.1 * np.exp(2j * np.pi * 0.15 * np.arange(200_000))
    assert_close(np.fromfile("station.sigmf-data", "<c8")[200:-200], expected[200:-200], 1e-2)
    assert np.all(np.load("waterfall.npy").argmax(axis=2) == 150)
    [panel] = Picture("capture.png").panels
    assert abs(panel[:, 500].argmax() - len(panel) / 4) <= 1


def test_a_1024_channel_array():
    run_section("A 1,024-channel array")
    aligned = np.load("aligned.npy")
    assert (aligned.shape, aligned.dtype) == ((2000, 1024), np.float32)
    wave = 3000 / 32768 * np.sin(2 * np.pi * 0.04 * np.arange(2000))
    assert_close(aligned.mean(axis=1)[200:-200], wave[200:-200], 1e-2)
    assert len(Picture("aligned.png").panels) == 3


def test_a_real_capture_through_real_complex_taps():
    capture, design = map(
        data_path, ("iq/adsb_1090M_2Msps.cu8", "taps/gnuradio_complex_bandpass.csv")
    )
    iq = (np.fromfile(capture, "u1") / 128 - 1).view(complex)
    [row] = [line for line in design.read_text().splitlines() if line.startswith("taps,")]
    taps = [complex(cell) for cell in row.split(",")[1:]]
    fftflow("convolve --rate 2e6 --ir", design, capture, "out.cf32")
    assert_close(np.fromfile("out.cf32", "<c8"), np.convolve(iq, taps), 3e-6)


def test_a_real_log_is_transformed_without_its_times():
    log = data_path("sensor/imu_100hz.csv")
    assert_says(fftflow("fft --half", log, "s.npy"), "uneven")
    channels = np.loadtxt(log, delimiter=",", skiprows=1)[:, 1:]
    assert_close(np.load("s.npy"), np.fft.rfft(channels, axis=0), 1e-13)


main(globals())
