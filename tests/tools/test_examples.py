# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs docs/examples.md, and checks what it says of the results."""

import os
import re
from pathlib import Path

import numpy as np
from picture import Picture
from support import FFTFLOW, SOURCE, assert_close, main, run


def run_section(title):
    section = (SOURCE / "docs/examples.md").read_text().split(f"## {title}\n")[1].split("\n## ")[0]
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```", section, re.MULTILINE | re.DOTALL))
    exec(blocks["python"], {})
    environment = {**os.environ, "PATH": f"{Path(FFTFLOW).parent}:{os.environ['PATH']}"}
    assert "warning" not in run("bash", "-eo", "pipefail", "-c", blocks["sh"], env=environment).messages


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


main(globals())
