# SPDX-License-Identifier: LGPL-2.1-or-later
"""Runs docs/examples.md, and checks what it says of the results; then real files."""

import json
import os
import re
from pathlib import Path

import numpy as np
from pixels import Picture
from support import FFTFLOW, SOURCE, assert_close, assert_says, data_path, fftflow, main, run
from vectors import Plot


def run_section(title):
    section = (SOURCE / "docs/examples.md").read_text().split(f"## {title}\n")[1].split("\n## ")[0]
    blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```", section, re.MULTILINE | re.DOTALL))
    exec(blocks["python"], {})
    environment = {**os.environ, "PATH": f"{Path(FFTFLOW).parent}:{os.environ['PATH']}"}
    assert (
        "warning"
        not in run("bash", "-eo", "pipefail", "-c", blocks["sh"], env=environment).messages
    )


def redrawn(call):
    """The same job as an SVG, whose text can be read."""
    return Plot(run(FFTFLOW, *call, "--out-type", "svg", "-").stdout)


def test_a_bearings_fault():
    run_section("A bearing's fault")
    assert Path("envelope.png").read_bytes().startswith(b"\x89PNG")
    graph = "filter highpass=2500 lowpass=4500 ! envelope ! resample to=2000 ! psd"
    plot = redrawn(["run", graph, "bearing.csv"])
    assert plot.peaks[:3] == ["107 Hz", "214 Hz", "321 Hz"]
    assert {"Housing", "PSD (dB re 1 g²/Hz)"} <= set(plot.texts)


def test_a_hammer_test():
    run_section("A hammer test")
    plot = redrawn(["csd", "--reference", "1", "--values", "transfer", "hammer-test.csv"])
    assert {"Tip", "Gain (dB re 1 (m/s2)/N)", "Phase (deg)"} <= set(plot.texts), plot.texts
    assert sorted(round(float(peak.split()[0])) for peak in plot.peaks) == [120, 410]
    gain, phase = plot.lines
    for hz in (120, 410):
        assert abs(np.interp(hz, *gain.T) + 20) < 1
        assert np.interp(hz - 20, *phase.T) > 45 and np.interp(hz + 20, *phase.T) < -45
    assert np.loadtxt("coherence.csv", delimiter=",", skiprows=1)[[120, 410], 2].min() > 0.99


def test_one_station_of_a_capture():
    run_section("One station of a capture")
    expected = 0.1 * np.exp(2j * np.pi * 0.05 * np.arange(20_000))
    assert_close(np.fromfile("station.sigmf-data", "<c8")[200:-200], expected[200:-200], 1e-4)
    meta = json.loads(Path("station.sigmf-meta").read_text())
    assert meta["global"]["core:sample_rate"] == 200e3
    assert meta["captures"] == [{"core:sample_start": 0, "core:frequency": 100.3e6}]
    assert meta["annotations"] == [{"core:sample_start": 5000, "core:sample_count": 10_000}]
    assert Plot("station.svg").peaks == ["100.31 MHz"]
    [panel] = Picture("capture.png").panels
    assert abs(panel[:, 500].argmax() - len(panel) / 4) <= 1


def test_watching_64_bands():
    run_section("Watching 64 bands")
    bands = np.load("bands.npy")
    assert bands.shape == (2, 64, 256) and bands[0].max() < 1e-4 * bands.max()
    assert np.unravel_index(bands.argmax(), bands.shape) == (1, 8, 16)


def test_delays_between_microphones():
    run_section("Delays between microphones")
    table = np.loadtxt("delays.csv", delimiter=",", skiprows=1)
    assert_close(table[table[:, 1:].argmax(axis=0), 0], np.array([0, 12, 48, -30]) / 48_000)
    plot = Plot("delays.svg")
    assert plot.peaks == ["250 us", "1 ms", "-625 us"] and "Lag (ms)" in plot.texts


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
