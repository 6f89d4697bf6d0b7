# SPDX-License-Identifier: LGPL-2.1-or-later
"""The installed files, and programs outside the checkout that use the library."""

import functools
import os
import re
import shutil
import tempfile
from pathlib import Path

import numpy as np
from support import (
    FFTFLOW,
    SOURCE,
    Skip,
    Wav,
    assert_close,
    convolved,
    main,
    need_program,
    noise,
    run,
    write_wav,
)

BUILD = Path(FFTFLOW).parents[1]
OUTSIDE = SOURCE / "tests/tools/outside"
STAGING = tempfile.TemporaryDirectory(prefix="fftflow-install-")


@functools.cache
def installed():
    """The tree lies under no prefix that the build knows."""
    for name in ("meson", "ninja"):
        need_program(name)
    run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", STAGING.name)
    return Path(STAGING.name)


def find(pattern):
    return next(installed().rglob(pattern))


def clean_environment(**more):
    kept = {k: v for k, v in os.environ.items() if not k.startswith(("FFTFLOW_", "GST_", "LD_"))}
    return {**kept, **more}


def test_the_installed_command_runs_from_anywhere():
    command, samples = find("bin/fftflow"), SOURCE / "samples/inputs"
    call = ["convolve", "--ir", samples / "hall.wav", samples / "in.wav", "out.wav"]
    run(command, *call, env=clean_environment())
    expected = convolved(Wav(samples / "in.wav").samples, Wav(samples / "hall.wav").samples)
    assert_close(Wav("out.wav").samples, expected)


def test_the_installed_command_draws():
    if not (BUILD / "lib/picture/fftflow-figure.so").exists():
        raise Skip("the module that draws is not built")
    call = ["spectrogram", SOURCE / "samples/inputs/in.wav", "-"]
    assert run(find("bin/fftflow"), *call, env=clean_environment()).stdout[:4] == b"\x89PNG"


def plugin_folder():
    need_program("gst-inspect-1.0")
    plugins = list(installed().rglob("libgstfftflow.so"))
    if not plugins:
        raise Skip("the plugin is not built")
    return str(plugins[0].parent)


def test_the_installed_plugin_loads_from_anywhere():
    environment = clean_environment(
        GST_PLUGIN_SYSTEM_PATH_1_0=plugin_folder(), GST_REGISTRY_1_0="registry.bin"
    )
    assert b"fftflowconvolve" in run("gst-inspect-1.0", "fftflow", env=environment).stdout


def test_the_examples_of_the_readme_and_of_the_elements_run():
    environment = clean_environment(
        GST_PLUGIN_PATH=plugin_folder(),
        GST_REGISTRY_1_0="registry.bin",
        PATH=f"{find('bin/fftflow').parent}:{os.environ['PATH']}",
    )
    for name in ("in.wav", "hall.wav"):
        shutil.copy(SOURCE / "samples/inputs" / name, name)
    for name in ("hiss.wav", "played.wav", "recorded.wav"):
        write_wav(name, noise(5000, 1))
    for name in ("array.bin", "capture.cu8"):
        Path(name).write_bytes(bytes(700 * 2048))
    np.save("bank.npy", noise(3, 1024))
    pages = "".join((SOURCE / page).read_text() for page in ("README.md", "docs/elements.md"))
    code = "".join(re.findall(r"^```sh\n(.*?)^```", pages, re.MULTILINE | re.DOTALL))
    lines = re.findall(r"^(?:fftflow|gst-launch-1.0) .*", code.replace("\\\n", ""), re.MULTILINE)
    assert len(lines) >= 10
    for line in lines:
        if "autoaudiosrc" not in line:
            run("bash", "-c", line, env=environment)


def test_no_installed_file_needs_the_build_tree():
    binaries = [path for path in installed().rglob("*") if path.is_file()]
    binaries = [path for path in binaries if path.read_bytes()[:4] == b"\x7fELF"]
    assert len(binaries) >= 2
    for path in binaries:
        libraries = run("ldd", path, env=clean_environment()).stdout.decode()
        for found in re.findall(r"libfftflow\S* => (\S+)", libraries):
            assert found.startswith(STAGING.name), (path, found)
        assert str(BUILD) not in libraries


def test_the_library_exports_its_headers_and_no_more():
    need_program("nm")
    library = find("libfftflow.so")
    listing = run("nm", "-D", "--defined-only", library).stdout.decode()
    headers = "".join(path.read_text() for path in find("include/fftflow").glob("*.h"))
    declared = set(re.findall(r"^FFTFLOW_API[^(;]*?(\w+)\(", headers, re.MULTILINE))
    exported = {line.split()[-1] for line in listing.splitlines()}
    assert exported == declared, exported ^ declared
    assert all(name.startswith("fftflow_") for name in exported)
    assert re.search(rb"soname: \[libfftflow\.so\.\d+\]", run("readelf", "-d", library).stdout)


def test_each_header_compiles_alone_as_c_and_as_cpp():
    folder = find("include/fftflow")
    for compiler, suffix, standard in (("cc", "c", "c11"), ("c++", "cpp", "c++11")):
        need_program(compiler)
        sources = [Path(f"{header.stem}.{suffix}") for header in folder.glob("*.h")]
        for source in sources:
            source.write_text(f"#include <fftflow/{source.stem}.h>\n" * 2)
        strictness = [f"-std={standard}", "-Wall", "-Wextra", "-Wpedantic", "-Werror"]
        run(compiler, *strictness, "-fsyntax-only", "-I", folder.parent, *sources)


def test_a_program_builds_through_pkg_config():
    for name in ("cc", "pkg-config"):
        need_program(name)
    folder = find("fftflow.pc").parent
    prefix = f"--define-variable=prefix={find('include/fftflow').parents[1]}"
    environment = clean_environment(PKG_CONFIG_PATH=str(folder))
    flags = run("pkg-config", prefix, "--cflags", "--libs", "fftflow", env=environment).stdout
    run("cc", OUTSIDE / "app.c", "-o", "app", *flags.decode().split())
    result = run("./app", env=clean_environment(LD_LIBRARY_PATH=str(folder.parent)))
    assert result.stdout == b"1.00 2.50 4.00 1.50\n"


def test_a_host_can_still_plan_with_fftw_after_unloading_the_library():
    need_program("cc")
    include = find("include/fftflow").parent
    run("cc", "-I", include, OUTSIDE / "unload.c", "-o", "host", "-lfftw3f", "-ldl")
    run("./host", find("libfftflow.so"), env=clean_environment())


def test_a_program_builds_with_a_subproject_from_git():
    for name in ("cc", "git", "meson", "ninja"):
        need_program(name)
    shutil.copytree(SOURCE, "upstream", ignore=shutil.ignore_patterns(".*", "build", "build-*"))
    git = ["git", "-C", "upstream", "-c", "user.name=test", "-c", "user.email=test@localhost"]
    for words in (["init"], ["add", "."], ["commit", "--no-gpg-sign", "-m", "All"]):
        run(*git, *words)
    shutil.copytree(OUTSIDE, "app")
    os.mkdir("app/subprojects")
    Path("app/subprojects/fftflow.wrap").write_text(
        f"[wrap-git]\nurl = {Path('upstream').resolve().as_uri()}\nrevision = head\n"
    )
    environment = clean_environment()
    options = ["--buildtype=plain", "--force-fallback-for=fftflow", "-Dfftflow:cuda=disabled"]
    run("meson", "setup", *options, "out", "app", env=environment)
    run("ninja", "-C", "out", "app", env=environment, timeout=None)
    assert run("out/app", env=environment).stdout == b"1.00 2.50 4.00 1.50\n"


main(globals())
