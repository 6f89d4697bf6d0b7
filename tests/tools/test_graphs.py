# SPDX-License-Identifier: LGPL-2.1-or-later
"""fftflow run, and the verbs that stages get by being registered, on each back end."""

import json
import os
from pathlib import Path

import numpy as np
from support import (
    BACKEND,
    FFTFLOW,
    Wav,
    assert_close,
    assert_says,
    fftflow,
    fftflow_json,
    main,
    noise,
    run,
    wav_bytes,
    write_wav,
)


def run_graph(graph, call, **options):
    return run(FFTFLOW, "run", graph, *call.split(), **options)


def tone(hz, frames, rate):
    return np.sin(2 * np.pi * np.arange(frames)[:, None] * np.atleast_1d(hz) / rate)


def welch(x, rate, size):
    window = np.hanning(size + 1)[:-1]
    segments = np.lib.stride_tricks.sliding_window_view(x, size, axis=0)[:: size // 2]
    spectra = np.fft.rfft((segments - segments.mean(axis=2, keepdims=True)) * window)
    power = np.mean(np.abs(spectra) ** 2, axis=0) / (rate * np.sum(window**2))
    power[:, 1:-1] *= 2
    return power


def test_a_graph_gives_what_its_stages_give_one_by_one():
    write_wav("corpus/a/clip.wav", noise(9000, 2), rate=44100)
    write_wav("corpus/b/clip.wav", noise(7000, 1, 1))
    graph = (
        "remix mono=true ! resample to=16000 ! stft fft-size=400 hop=160 pad=reflect ! "
        "mel mel=80 values=db"
    )
    run_graph(graph, "--out-dir features corpus/")
    for name, length in (("a", 3266), ("b", 2334)):
        fftflow(f"remix --mono corpus/{name}/clip.wav mono.wav")
        fftflow("resample --to 16000 mono.wav slow.wav")
        fftflow("stft --fft-size 400 --hop 160 --pad reflect --mel 80 --values db slow.wav s.npy")
        assert len(Wav("slow.wav").samples) == length
        assert_close(np.load(f"features/{name}/clip.npy"), np.load("s.npy"), 1e-5)
        assert Path(f"features/{name}/clip.npy.json").read_text() == Path("s.npy.json").read_text()


def test_a_spectrum_keeps_the_length_of_the_signal_before_it():
    x = write_wav("in.wav", noise(1000, 1))
    run_graph("convolve taps=0,0,1 ! stft fft-size=64", "in.wav s.npy")
    run_graph("istft ! convolve taps=2", "s.npy back.wav")
    assert_close(Wav("back.wav").samples, 2 * np.pad(x, ((2, 0), (0, 0))))


def test_a_graph_runs_in_a_pipe():
    x = tone([100, 300], 4801, 48000) / 2
    made = Wav(run_graph("resample down=6 ! remix select=2", "- -", input=wav_bytes(x)).stdout)
    assert (made.rate, made.samples.shape) == (8000, (801, 1))
    assert_close(made.samples[200:-200], x[::6, 1:][200:-200], 1e-4)


def test_psd_writes_a_table_with_hz_and_names():
    x = noise(1000, 2)
    table = np.column_stack([np.arange(1000) / 100, x])
    np.savetxt("log.csv", table, delimiter=",", header="Time (s),X (g),Y (g)", comments="")
    fftflow("psd --fft-size 128 log.csv psd.csv")
    assert Path("psd.csv").read_text().startswith("Frequency (Hz),X (g^2/Hz),Y (g^2/Hz)\n")
    expected = np.column_stack([np.fft.rfftfreq(128, 0.01), welch(x, 100, 128).T])
    assert_close(np.loadtxt("psd.csv", delimiter=",", skiprows=1), expected, 1e-12)
    assert fftflow("psd --fft-size 128 log.csv -").stdout == Path("psd.csv").read_bytes()
    run_graph("remix select=2 ! psd fft-size=128", "log.csv y.csv")
    assert Path("y.csv").read_text().startswith("Frequency (Hz),Y (g^2/Hz)\n")


def test_a_power_that_f32_cannot_hold_is_reported():
    x = noise(1000, 2)
    for scale in (1e-18, 1e25):
        np.save("x.npy", x * scale)
        call = "psd --fft-size 128 --rate 100 x.npy psd.npy"
        assert "--precision f64" in fftflow(call).messages
        fftflow(call, "--precision f64 --strict")
        assert_close(np.load("psd.npy")[0] / scale**2, welch(x, 100, 128), 1e-12)


def test_only_the_reduced_result_comes_down():
    for name in ("a", "b"):
        write_wav(f"in/{name}.wav", noise(40_000, 8), kind="s16")
    call = "--json --jobs 1 --out-dir out in"
    lines = run_graph("resample down=10 ! psd fft-size=256", call).stdout.splitlines()
    expected = (0, 0) if BACKEND == "cpu" else (40_000 * 8 * 2, 8 * 129 * 4)
    assert [(job["bytes_up"], job["bytes_down"]) for job in map(json.loads, lines)] == [
        expected
    ] * 2


def test_sigmf_follows_the_rate():
    noise(10_000, 2).astype("<f4").tofile("in.sigmf-data")
    meta = {
        "global": {"core:datatype": "cf32_le", "core:sample_rate": 1e6, "core:version": "1.2.0"},
        "captures": [{"core:sample_start": 0, "core:frequency": 433.92e6}],
        "annotations": [{"core:sample_start": 2000, "core:sample_count": 500, "core:label": "key"}],
    }
    Path("in.sigmf-meta").write_text(json.dumps(meta))
    run_graph("resample to=250e3 ! convolve taps=2 ! resample down=5", "in.sigmf-data o.sigmf-data")
    made = json.loads(Path("o.sigmf-meta").read_text())
    assert made["global"]["core:sample_rate"] == 50e3 and made["captures"] == meta["captures"]
    assert made["annotations"] == [
        {"core:sample_start": 100, "core:sample_count": 25, "core:label": "key"}
    ]
    assert len(np.fromfile("o.sigmf-data", "<c8")) == 500
    assert fftflow_json("info o.sigmf-data")[0]["centre_frequency"] == 433.92e6


def write_captures(*frequencies):
    noise(4000, 2).astype("<f4").tofile("in.sigmf-data")
    meta = {
        "global": {"core:datatype": "cf32_le", "core:sample_rate": 1e4},
        "captures": [
            {"core:sample_start": 1000 * i, "core:frequency": hz}
            for i, hz in enumerate(frequencies)
        ],
    }
    Path("in.sigmf-meta").write_text(json.dumps(meta))


def test_sigmf_states_no_frequency_that_is_untrue():
    write_captures(4000)
    for graph, frequency in (
        ("shift by=1000 ! remix select=1,1", 3000),
        ("shift by=4000", None),
        ("channelize bands=8 ! remix select=2", None),
        ("channelize bands=2 ! remix select=2 ! shift by=100", None),
        ("envelope ! shift by=1000 ! stft ! istft", None),
    ):
        run_graph(graph, "in.sigmf-data o.sigmf-data")
        [capture] = json.loads(Path("o.sigmf-meta").read_text())["captures"]
        assert capture.get("core:frequency") == frequency, graph


def test_a_spectrum_of_several_tunings_gets_a_warning():
    write_captures(1e8, 2e8)
    for call in ("psd in.sigmf-data o.csv", "psd in.sigmf-data o.svg", "fft in.sigmf-data o.svg"):
        assert_says(fftflow(call), "different frequencies")
    fftflow("shift --by 10 --strict in.sigmf-data o.sigmf-data")
    write_captures(1e8, 1e8)
    fftflow("psd --strict in.sigmf-data o.csv")


def test_selected_channels_keep_their_speakers():
    x = write_wav("in.wav", noise(100, 6), mask=0x60F)
    for select, columns, mask in (("3,5-6", [2, 4, 5], 0x604), ("3-1", [2, 1, 0], 0)):
        fftflow("remix in.wav out.wav --select", select)
        assert Wav("out.wav").mask == mask
        assert_close(Wav("out.wav").samples, x[:, columns])


def test_names_go_only_with_their_channels():
    Path("in.csv").write_text("time,force (N),swing (g)\n0,1,2\n1,3,5\n2,4,1\n")
    Path("one.txt").write_text("1\n")
    Path("swap.txt").write_text("1 2 one.txt\n2 1 one.txt\n")
    Path("sum.txt").write_text("1 1 one.txt\n2 1 one.txt\n2 2 one.txt\n")
    np.save("swap.npy", np.array([[[0.0, 1], [1, 0]]]))
    for graph, names in (
        ("convolve routes=swap.txt", "time,swing (g),force (N)"),
        ("convolve ir=swap.npy", "time,swing (g),force (N)"),
        ("convolve routes=sum.txt", "time,force (N),swing (g)"),
        ("remix select=2 ! channelize bands=2", None),
        ("remix mono=true ! remix select=1,1", None),
    ):
        run_graph(graph, "in.csv out.csv")
        header = Path("out.csv").read_text().splitlines()[0]
        assert header == names if names else "force" not in header, (graph, header)


def test_explain_gives_the_links_and_needs_no_output():
    write_wav("in.wav", noise(30_000, 2))
    text = run_graph("resample to=16000 ! denoise ! psd", "--explain in.wav").stdout.decode()
    assert all(word in text for word in ("48000", "16000", "resample", "istft", "1025")), text
    assert os.listdir() == ["in.wav"]
    result = fftflow("resample --down 2 --explain in.wav -")
    assert Wav(result.stdout).rate == 24000
    assert_says(result, "resample", "24000")
    [job] = fftflow_json("psd --explain in.wav out.npy")
    assert job["output_frames"] == 1


def test_a_fault_in_the_text_is_pointed_at():
    write_wav("in.wav", noise(100, 1))
    for graph, word, hint in (
        ("remix ! resampel to=8000", "resampel", "resample"),
        ("psd fft-sise=64", "fft-sise", "fft-size"),
        ("psd window=han", "han", "hann"),
    ):
        message, text, mark = run_graph(graph, "in.wav o.npy", status=2).messages.splitlines()[:3]
        assert hint in message and text.strip() == graph
        assert mark.index("^") == text.index(word), (text, mark)
    assert_says(fftflow("run resample to=8000 in.wav out.wav", status=2), "in quotes")
    assert_says(fftflow("run in.wav out.wav", status=2), "a graph and then two paths")
    assert os.listdir() == ["in.wav"]


main(globals())
