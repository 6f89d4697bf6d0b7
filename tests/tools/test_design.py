# SPDX-License-Identifier: LGPL-2.1-or-later
"""Curves, correction, sweeps and responses, against NumPy and SciPy."""

import os
import re
from pathlib import Path

import numpy as np
from scipy import signal
from support import (
    FFTFLOW,
    SOURCE,
    Skip,
    Wav,
    assert_close,
    assert_says,
    convolved,
    data_path,
    fftflow,
    fftflow_json,
    main,
    need_program,
    noise,
    run,
    write_wav,
)
from vectors import Plot

POINTS = np.array([[20, -1], [100, -3.5], [1000, 0], [5000, -6], [19871, -9]])
THIRDS = 1000 * 2.0 ** (np.arange(-10, 5) / 3)


def need_pictures():
    if not (Path(FFTFLOW).parent / "../lib/picture/fftflow-figure.so").exists():
        raise Skip("pictures were not built")


def designed(*options):
    fftflow("design --strict", *options, "taps.npy")
    return np.load("taps.npy")


def decibels(taps, rate=48000):
    """From 20 Hz up, on a grid that shares few frequencies with the design's."""
    size = 15 * 2 ** max(15, int(np.log2(len(taps))))
    hz = np.fft.rfftfreq(size, 1 / rate)
    levels = 20 * np.log10(abs(np.fft.rfft(taps, size, axis=0)) + 1e-30)
    return hz[hz >= 20], levels[hz >= 20]


def assert_follows(taps, points, rate=48000):
    hz, levels = decibels(taps, rate)
    error = levels - np.interp(np.log(hz), np.log(points[:, 0]), points[:, 1])
    assert abs(error).max() <= 0.1, (abs(error).max(), hz[abs(error).argmax()])


def band_levels(ir, centres=THIRDS):
    hz, levels = decibels(ir)
    bands = (abs(np.log2(hz / centre)) < 1 / 6 for centre in centres)
    return 10 * np.log10([(10 ** (levels[band] / 10)).mean(axis=0) for band in bands])


def room(channels=1, seed=0):
    """A direct sound and a decay, with a boom at 120 Hz, a dip at 1 kHz and no treble."""
    ir = np.random.default_rng(seed).normal(0, 0.015, (9600, channels))
    ir *= np.exp(-np.arange(9600) / 900)[:, None]
    ir[0] = 1
    sections = [cookbook("PK", 120, 9, 2), cookbook("PK", 1000, -5, 1)]
    return signal.sosfilt([*sections, *signal.butter(4, 5000, fs=48000, output="sos")], ir, axis=0)


def cookbook(kind, hz, gain=0, q=0.5**0.5, rate=48000, octaves=None, slope=None):
    """Bristow-Johnson's coefficients, as a second-order section."""
    a, w = 10 ** (gain / 40), 2 * np.pi * hz / rate
    c, alpha = np.cos(w), np.sin(w) / (2 * q)
    if octaves:
        alpha = np.sin(w) * np.sinh(np.log(2) / 2 * octaves * w / np.sin(w))
    if slope:
        alpha = np.sin(w) / 2 * np.sqrt((a + 1 / a) * (1 / slope - 1) + 2)
    poles, r, s = [1 + alpha, -2 * c, 1 - alpha], 2 * np.sqrt(a) * alpha, 1 if kind == "LS" else -1
    shelf = [a * (a + 1 - s * (a - 1) * c + r), 2 * a * s * (a - 1 - s * (a + 1) * c)]
    shelf += [a * (a + 1 - s * (a - 1) * c - r), a + 1 + s * (a - 1) * c + r]
    shelf += [-2 * s * (a - 1 + s * (a + 1) * c), a + 1 + s * (a - 1) * c - r]
    row = {
        "PK": [1 + alpha * a, -2 * c, 1 - alpha * a, 1 + alpha / a, -2 * c, 1 - alpha / a],
        "LP": [(1 - c) / 2, 1 - c, (1 - c) / 2, *poles],
        "HP": [(1 + c) / 2, -1 - c, (1 + c) / 2, *poles],
        "BP": [alpha, 0, -alpha, *poles],
        "NO": [1, -2 * c, 1, *poles],
    }.get(kind, shelf)
    return np.array(row) / row[3]


def test_a_curve_is_followed_in_either_phase():
    steep = np.array([[800, -60], [1200, 0]])
    for points, rate in ((POINTS, 48000), (POINTS, 16000), (steep, 44100)):
        np.savetxt("curve.txt", points)
        linear = designed("--curve curve.txt --rate", rate)
        minimum = designed("--curve curve.txt --phase minimum --rate", rate)
        assert_follows(linear, points, rate)
        assert_follows(minimum, points, rate)
        assert len(linear) % 2 == 1 and np.array_equal(linear, linear[::-1])
        # A zero outside the unit circle would turn the phase by a whole cycle.
        assert abs(np.unwrap(np.angle(np.fft.rfft(minimum, 16 * len(minimum))))[-1]) < 1e-6
        assert max(len(linear), len(minimum)) <= 32768


def test_each_layout_of_a_curve_gives_the_same_taps():
    def rows(form, points=POINTS):
        return "".join(form.format(*point) for point in points)

    np.savetxt("plain.txt", POINTS)
    expected = designed("--rate 48000 --curve plain.txt")
    layouts = [
        "frequency,raw\n" + rows("{},{}\n"),
        "frequency,raw,error,equalization,target\n" + rows("{},7,8,{},9\n"),
        '"Sens Factor =-1.2dB, SERNO: 0000000"\r\n' + rows("{}\t{}\r\n"),
        "*1000Hz\t-38.5\n\n" + rows("{}\t{}\t0\n"),
        "* Measurement data\n* Freq(Hz) SPL(dB) Phase(degrees)\n" + rows("{} {} 45.0\n"),
        "Gain (dB);Frequency (kHz)\n"
        + rows("{1};{0}\n", POINTS[::-1] / [1000, 1]).replace(".", ","),
        "GraphicEQ: " + rows("{} {}; ")[:-2],
        ("Preamp : 0 dB\nGraphicEQ: " + rows("{} {}; ")).replace(" ", "\u00a0"),
        "Preamp: -2 dB\n# a remark\nGraphicEQ: " + rows("{} {};\n", POINTS + np.array([0, 2])),
    ]
    for text in layouts:
        Path("curve.txt").write_bytes(text.encode())
        assert_close(designed("--rate 48000 --curve curve.txt"), expected, 1e-12)
    piped = fftflow("design --rate 48000 --curve - --out-type csv -", input=layouts[-1].encode())
    assert_close(np.loadtxt(piped.stdout.splitlines()), expected, 1e-12)


def test_sound_pressure_is_no_gain():
    Path("rew.txt").write_text("* Freq(Hz) SPL(dB)\n100 72\n1000 78\n")
    assert_says(fftflow("design --strict --rate 48000 --curve rew.txt taps.npy"), "75.00 dB")
    assert_follows(np.load("taps.npy"), np.array([[100, -3], [1000, 3]]))


def test_parametric_filters_are_the_cookbooks_at_each_rate():
    corner = 10 ** (6 / 80 / 0.5)
    cases = [
        ("PK Fc 6000 Hz Gain -8.5 dB Q 3", "PK", dict(hz=6000, gain=-8.5, q=3)),
        ("PK Fc 12,000 Hz Gain 4.0 dB BW Oct 0.5", "PK", dict(hz=12000, gain=4, octaves=0.5)),
        (
            "Modal Fc 1.500 Hz Gain 3,0 dB Q 5,4 T60 target 100 ms",
            "PK",
            dict(hz=1500, gain=3, q=5.4),
        ),
        ("LSC Fc 105Hz Gain 5.5dB Q 0.70", "LS", dict(hz=105, gain=5.5, q=0.7)),
        ("HSC 10.8 dB Fc 10 kHz Gain -7 dB", "HS", dict(hz=1e4, gain=-7, slope=0.9)),
        ("HS Fc 1000 Hz Gain 6 dB", "HS", dict(hz=1000, gain=6, slope=0.9)),
        ("LS 6dB Fc 300 Hz Gain 6 dB", "LS", dict(hz=300 * corner, gain=6, slope=0.5)),
        ("LPQ Fc 8000 Hz Q 2", "LP", dict(hz=8000, q=2)),
        ("HP Fc 80 Hz", "HP", dict(hz=80)),
        ("BP Fc 1000 Hz Q 2", "BP", dict(hz=1000, q=2)),
        ("NO Fc 4000 Hz Q 2", "NO", dict(hz=4000, q=2)),
    ]
    for index, (line, kind, values) in enumerate(cases):
        rate, phase = (44100, 96000)[index % 2], ("minimum", "minimum", "linear")[index % 3]
        header = "Filter Settings file\n\nEqualiser: Generic\nPreamp: -6 dB\n"
        Path("eq.txt").write_text(f"{header}Filter  1: ON  {line}\nFilter  2: OFF None\n")
        hz, levels = decibels(designed("--curve eq.txt --phase", phase, "--rate", rate), rate)
        gains = abs(signal.sosfreqz([cookbook(kind, rate=rate, **values)], hz, fs=rate)[1])
        held = gains > (0.1 if kind == "NO" else 1e-3 if kind == "BP" else 1e-4)
        assert abs(levels[held] + 6 - 20 * np.log10(gains[held])).max() <= 0.1, line


def test_a_wrong_curve_is_refused_with_its_cause():
    write_wav("ir.wav", noise(100, 2))
    cases = [
        ("Preamp: 0 dB\nFilter 1: ON XY Fc 1 Hz", "line 2", '"XY"'),
        ("Filter 1: ON PK Fc 100 Hz Gain 3 dB", "line 1", "needs a Q"),
        ("Filter 1: ON PK Fc 100 Hz Q 1", "needs a Gain"),
        ("Filter 1: ON PK Fc 1O0 Hz Gain 3 dB Q 1", '"1O0"'),
        ("Filter 1: ON PK Fc 1,000 Hz Gain 3 dB Q 1", '"1,000"', "thousands"),
        ("Preamp: -3 dB\nFiltr 1: ON PK Fc 100 Hz Gain 3 dB Q 1", "line 2", "must start"),
        ("Channel: L\nPreamp: -3 dB", "line 1", "every channel"),
        ("GraphicEQ: 20 0; 100", "line 1", "gain"),
        ("GraphicEQ: 200 0; 100 1", "100 Hz follows 200 Hz"),
        ("20 0\n200 1\n100 2\n300 3", "row 3", "out of order"),
        ("20 0\n200 nan\n300 1", "row 2"),
        ("0.5\n0.25\n0.125", "column of Hz"),
    ]
    for text, *parts in cases:
        Path("bad.txt").write_text(text + "\n")
        assert_says(
            fftflow("design --rate 48000 --curve bad.txt o.wav", status=1), "bad.txt", *parts
        )
    assert_says(fftflow("design --rate 48000 --curve ir.wav o.wav", status=1), "convolve")
    calls = [
        ("design --lowpass 100 o.wav", "--rate"),
        ("design --rate 8000 o.wav", "curve"),
        ("design --invert bad.txt o.wav", "--rate"),
        ("resample --to 0 ir.wav o.wav", "above 0"),
        ("design --rate 8000 --lowpass 100 --boost 3 o.wav", "boost needs invert"),
        ("design --rate 8000 --lowpass 100 --taps 99 o.wav", "taps cannot"),
        ("design --invert ir.wav --band 500,20 o.wav", "band"),
        ("design --invert ir.wav o.png", "response"),
        ("design --invert ir.wav", "OUT"),
        ("design --invert ir.wav ir.wav", "would replace"),
        ("sweep --to 24000 o.wav", "24000 Hz"),
        ("response --values gain ir.wav o.csv", "magnitude"),
        ("response --values phase,decay ir.wav o.csv", "by frequency or by time"),
        ("response ir.wav o.wav", ".png"),
    ]
    for call, part in calls:
        assert_says(fftflow(call, status=2), part)
    assert sorted(os.listdir()) == ["bad.txt", "ir.wav"]


def test_a_length_that_is_too_short_gets_a_warning():
    np.savetxt("curve.txt", [[80, -20], [120, 0]])
    result = fftflow("design --rate 48000 --curve curve.txt --taps 1000 taps.npy")
    taps = np.load("taps.npy")
    hz, levels = decibels(taps)
    error = abs(levels - np.interp(np.log(hz), np.log([80, 120]), [-20, 0])).max()
    assert abs(float(re.search(r"([\d.]+) dB off", result.messages)[1]) - error) < 0.1
    assert len(taps) == 1000 and taps.argmax() == 500


def test_filter_uses_the_taps_that_design_writes():
    x = write_wav("in.wav", noise(3000, 2))
    write_wav("room.wav", room(2))
    np.savetxt("curve.txt", POINTS[2:])
    cases = [
        ("--lowpass 4000 --gain -3", True),
        ("--curve curve.txt --highpass 2000 --gain 2", True),
        ("--curve curve.txt --phase minimum", False),
        ("--invert room.wav --band 200,8000", False),
        ("--invert room.wav --band 200,8000 --phase linear", True),
    ]
    for options, is_linear in cases:
        taps = designed("--rate 48000", options)
        fftflow("filter", options, "in.wav out.wav")
        expected = signal.oaconvolve(x, taps.reshape(len(taps), -1), axes=0)
        assert_close(Wav("out.wav").samples, expected[is_linear * (len(taps) // 2) :][:3000], 3e-6)
    assert abs(designed("--rate 48000", cases[0][0]).sum() - 10 ** (-3 / 20)) < 1e-5
    graph = "filter lowpass=9000 ! filter curve=curve.txt ! resample to=16000"
    run(FFTFLOW, "run", graph, "in.wav", "joined.wav")
    run(FFTFLOW, "run", graph, "in.wav", "apart.wav", env={**os.environ, "FFTFLOW_JOIN": "0"})
    assert_close(Wav("joined.wav").samples, Wav("apart.wav").samples)
    write_wav("three.wav", noise(10, 3))
    assert_says(fftflow("filter --invert room.wav three.wav out.wav", status=1), "2 channels")


def assert_flat(ir, fix, target=0):
    levels = band_levels(signal.fftconvolve(ir, fix, axes=0)) - target
    assert abs(levels - np.median(levels, axis=0)).max() <= 1.5, levels


def test_a_correction_is_flat_within_its_limit():
    ir = write_wav("room.wav", room(2))
    assert np.ptp(band_levels(ir)) > 10
    for boost in (10, 20):
        fix = designed("--invert room.wav --boost", boost)
        assert_flat(ir, fix)
        assert boost - 0.2 < decibels(fix)[1].max() <= boost
    hz, levels = decibels(designed("--invert room.wav --rate 44100 --band 100,400"), 44100)
    assert abs(levels[(hz < 70) | (hz > 570)]).max() <= 0.1 and levels.min() < -3


def test_a_correction_has_a_target_and_takes_a_measured_curve():
    ir = write_wav("room.wav", room())
    np.savetxt("house.txt", [[100, 2], [3200, -8]])
    fix = designed("--invert room.wav --curve house.txt")
    assert_flat(ir, fix[:, None], -2 * np.log2(THIRDS)[:, None])
    fftflow("response --values magnitude --smoothing 24 room.wav room.csv")
    assert_flat(ir, designed("--invert room.csv --rate 48000")[:, None])


def gains_at(taps, hz):
    return 20 * np.log10(abs(signal.freqz(taps, worN=np.array(hz, float), fs=48000)[1]))


def impulse_response(*sections):
    return signal.sosfilt(sections, signal.unit_impulse(16384))


def test_a_corrected_band_meets_the_level_of_the_midrange():
    np.savetxt("boomy.txt", [[250, 8], [500, 0]])
    np.savetxt("house.txt", [[30, 5], [150, 0]])
    fix = designed("--rate 48000 --invert boomy.txt --band 25,400 --boost 6 --curve house.txt")
    hz = [30, 200, 400, 1000]
    heard = gains_at(fix, hz) + np.interp(np.log(hz), np.log([250, 500]), [8, 0])
    assert abs(heard - [5, 0, 0, 0]).max() < 0.3, heard
    dull = signal.butter(4, 4000, fs=48000, output="sos")
    for fault, band, hz in (
        (cookbook("PK", 55, 12, 2), "40,70", [45, 55, 65]),
        (cookbook("PK", 55, 24, 2), "40,70", [45, 55, 65]),
        (cookbook("LS", 250, 8), "25,400", [30, 200, 380]),
    ):
        ir = impulse_response(fault, *dull)
        write_wav("room.wav", ir[:, None] / 10)
        fix = designed("--invert room.wav --smoothing 24 --band", band)
        heard = gains_at(fix, [*hz, 1000]) + gains_at(ir, [*hz, 1000])
        assert abs(heard).max() < 0.5, heard


def test_a_subwoofer_keeps_its_own_level():
    low = signal.butter(4, 120, fs=48000, output="sos")
    ir = impulse_response(cookbook("PK", 55, 9, 5), *low)
    write_wav("sub.wav", ir[:, None])
    measured = np.geomspace(15, 190, 100)
    np.savetxt("sub.txt", np.c_[measured, gains_at(ir, measured)])
    for name in ("sub.wav", "sub.txt"):
        for band in ("--band 40,70", ""):
            fix = designed("--rate 48000 --smoothing 24 --invert", name, band)
            heard = gains_at(fix, [45, 55, 65]) + gains_at(ir, [45, 55, 65])
            assert abs(heard).max() < 0.5, heard


def test_a_real_basement_is_corrected():
    path = data_path("ir/basement_stereo.wav")
    fix = designed("--invert", path)
    assert_flat(Wav(path).samples, fix)
    assert decibels(fix)[1].max() <= 10


def test_a_sweep_rises_by_octaves():
    [job] = fftflow_json("sweep --rate 8000 --seconds 4 --from 50 --to 3200 --level -20 s.wav")
    wav = Wav("s.wav")
    assert (wav.rate, wav.kind, wav.samples.shape, "input" in job) == (
        8000,
        "f32",
        (32000, 1),
        False,
    )
    first, last = 50 * 2**-0.5, 3200 * 2**0.125
    time = np.arange(32000) / 8000
    expected = 0.1 * signal.chirp(time, first, time[-1], last, "logarithmic", phi=-90)
    hz = first * (last / first) ** (time / time[-1])
    within = (hz >= 50) & (hz <= 3200)
    assert_close(wav.samples[within, 0], expected[within])
    assert abs(wav.samples[[0, 1, -2, -1]]).max() < 1e-5


def test_deconvolve_trims_to_the_response():
    fftflow("sweep --seconds 0.5 sweep.wav")
    ir = room(2)
    ir[:, 1] = np.roll(ir[:, 1], 30)
    heard = np.pad(convolved(Wav("sweep.wav").samples, ir), ((7000, 15000), (0, 0)))
    write_wav("heard.wav", heard + 1e-3 * noise(len(heard), 2))
    result = fftflow("deconvolve --reference sweep.wav --trim heard.wav room.wav")
    found = Wav("room.wav").samples
    begin = int(re.search(r"trimming (\d+)", result.messages)[1])
    assert 6750 <= begin <= 6770 and 2000 < len(found) < 10_000, (begin, len(found))
    fftflow("deconvolve --reference sweep.wav heard.wav whole.wav")
    assert_close(found[120:-240], Wav("whole.wav").samples[begin:][120 : len(found) - 240])
    assert abs(band_levels(found) - band_levels(ir)).max() < 0.1
    fftflow("deconvolve --reference sweep.wav --trim --length 4096 heard.wav short.wav")
    assert len(Wav("short.wav").samples) == 4096
    assert_close(Wav("short.wav").samples[:2000], found[:2000])


def test_deconvolve_tells_of_a_recording_that_lacks_an_end():
    fftflow("sweep --seconds 0.5 sweep.wav")
    heard = np.pad(convolved(Wav("sweep.wav").samples, room()), ((4800, 0), (0, 0)))
    call = "deconvolve --strict --reference sweep.wav heard.wav room.wav"
    for part, flags, cause, seconds in (
        (heard[:19200], "--trim", "cut short", 0.2),
        (heard[:24000], "--epsilon 1e-6", "cut short", 0.1),
        (heard[:26400], "", "cut short", 0.05),
        (heard[9600:], "", "started late", 0.1),
    ):
        write_wav("heard.wav", part)
        told = re.search(cause + r", (\S+) s ", fftflow(call, flags, status=1).messages)
        assert abs(float(told[1]) - seconds) < 1e-3
    write_wav("heard.wav", noise(24_010, 1))
    assert_says(fftflow(call, status=1), ": 100% of the energy", "started late")


def test_trimming_starts_at_the_response_and_not_at_a_harmonic():
    fftflow("sweep --seconds 1 sweep.wav")
    clipped = np.clip(8 * Wav("sweep.wav").samples, -1, 1)
    # The direct sound is weaker than its echo, 20 ms later.
    heard = 0.3 * np.pad(clipped, ((24000, 5760), (0, 0))) + np.pad(
        clipped, ((24960, 4800), (0, 0))
    )
    write_wav("heard.wav", heard)
    result = fftflow("deconvolve --reference sweep.wav --trim heard.wav room.wav")
    assert_says(result, "harmonic", "distorted")
    assert 240 + 960 <= abs(Wav("room.wav").samples).argmax() <= 250 + 960


def test_a_response_as_tables():
    ir = write_wav("ir.wav", np.pad(noise(40, 2), ((10, 0), (0, 0))))
    names, *lines = fftflow("response ir.wav -").stdout.decode().splitlines()
    assert names.startswith("Frequency (Hz),Magnitude 1 (dB),Magnitude 2 (dB),Phase 1 (deg),")
    table = np.loadtxt(lines, delimiter=",")
    hz = table[:, 0]
    assert hz[0] < 10 and hz[-1] == 24000
    for channel in range(2):
        level, phase, delay = table[:, 1 + channel :: 2].T
        expected = signal.freqz(ir[:, channel], worN=hz, fs=48000)[1]
        assert_close(10 ** (level / 20) * np.exp(1j * np.radians(phase)), expected, 1e-9)
        assert_close(delay * 48000, signal.group_delay((ir[:, channel], 1), hz, fs=48000)[1])
    fftflow("response --values phase --remove-delay 10 ir.wav phase.tsv")
    phase = np.loadtxt("phase.tsv", skiprows=1)[:, 1]
    expected = signal.freqz(ir[10:, 0], worN=hz, fs=48000)[1]
    assert_close(np.exp(1j * np.radians(phase)), expected / abs(expected), 1e-9)
    fftflow("response --values impulse,decay --out-type csv --out-dir tables ir.wav")
    table = np.loadtxt("tables/ir.csv", delimiter=",", skiprows=1)
    energy = np.cumsum(ir[::-1] ** 2, axis=0)[::-1]
    assert_close(table, np.c_[np.arange(50) / 48000, ir, 10 * np.log10(energy / energy[0])], 1e-10)


def test_smoothing_is_a_hann_window_over_octaves():
    ir = write_wav("ir.wav", room())
    fftflow("response --values magnitude --smoothing 3 ir.wav smooth.csv")
    table = np.loadtxt("smooth.csv", delimiter=",", skiprows=1)
    hz, levels = decibels(ir[:, 0])
    for centre, level in table[(table[:, 0] > 40) & (table[:, 0] < 10_000)][::100]:
        weights = np.cos(np.pi / 2 * np.clip(3 * np.log2(hz / centre), -1, 1)) ** 2 / hz
        assert abs(10 * np.log10(np.average(10 ** (levels / 10), weights=weights)) - level) < 0.05


def test_a_response_as_a_picture():
    need_pictures()
    ir = write_wav("ir.wav", 0.99 ** np.arange(2000)[:, None])
    fftflow("response ir.wav all.svg")
    labels = {"Magnitude (dB)", "Phase (deg)", "Impulse", "Decay (dB)", "Time (ms)", "ir.wav"}
    assert labels <= set(Plot("all.svg").texts) and len(Plot("all.svg").paths) == 4
    fftflow("response --values magnitude --axis linear --fmax 900 ir.wav level.svg")
    [line] = Plot("level.svg").lines
    expected = abs(signal.freqz(ir[:, 0], worN=[100, 800], fs=48000)[1])
    assert abs(np.interp([100, 800], *line.T) - 20 * np.log10(expected)).max() < 0.2
    fftflow("response --values decay ir.wav decay.svg")
    [line] = Plot("decay.svg").lines
    assert abs(np.interp(10, *line.T) - 480 * 20 * np.log10(0.99)) < 0.3


def test_the_manual_from_sweep_to_playback():
    need_pictures()
    need_program("gst-launch-1.0")
    if "GST_PLUGIN_PATH_1_0" not in os.environ:
        raise Skip("there is no plugin that gst-launch can load")
    ir = write_wav("true-room.wav", room(2) / 4)
    write_wav("music.wav", np.pad([[0.5, 0.5]], ((0, 40_000), (0, 0))))
    # The room is a convolution, and the loudspeakers are a file.
    stand_ins = """arecord() { :; }
    aplay() { fftflow convolve --ir true-room.wav "$1" recorded.wav; }
    """
    page = (SOURCE / "docs/rooms.md").read_text().replace("sweep sweep", "sweep --seconds 1 sweep")
    sink = "audio-sink='audioconvert ! audio/x-raw,format=F32LE ! filesink location=played.raw'"
    environment = {**os.environ, "PATH": f"{Path(FFTFLOW).parent}:{os.environ['PATH']}"}
    plays = 0
    for block in re.findall(r"^```sh\n(.*?)^```", page, re.MULTILINE | re.DOTALL):
        script = stand_ins + block.replace("playbin ", f"playbin {sink} ")
        assert "warning" not in run("bash", "-e", "-c", script, env=environment).messages.lower()
        if "playbin" in block:
            assert_flat(ir, np.fromfile("played.raw", "<f4").reshape(-1, 2))
            os.remove("played.raw")
            plays += 1
    assert plays == 2


main(globals())
