"""Builds the last commit from a tarball and from a git URL, and uses it outside the checkout."""

import shutil
from pathlib import Path

import pytest
from installation import BUILD, ROOT, STRICT, run

# Unoptimised, since the time of these tests is the compiler's.
OPTIONS = ["--buildtype=plain", "-Dunity=on", "-Dunity_size=100"]
LEAN = [
    "simd=one",
    "cuda=disabled",
    "mpi=disabled",
    "tests=false",
    "examples=false",
    "command=false",
]


def unpack_tarball(source):
    run("meson", "dist", "-C", BUILD, "--no-tests", "--allow-dirty", "--formats", "gztar")
    (tarball,) = BUILD.glob("meson-dist/strewn-*.tar.gz")
    source.mkdir()
    run("tar", "-xf", tarball, "-C", source, "--strip-components=1")


def clone(source):
    run("git", "clone", ROOT.as_uri(), source)


@pytest.fixture(scope="module", params=[unpack_tarball, clone])
def work(request, tmp_path_factory):
    """Both ways use one folder in turn, so that ccache compiles the library once."""
    folder = tmp_path_factory.getbasetemp() / "sources"
    shutil.copytree(Path(__file__).with_name("consumer"), folder)
    shutil.copy(ROOT / "examples/hello/hello.c", folder)
    request.param(folder / "strewn")
    yield folder
    shutil.rmtree(folder)


@pytest.fixture(scope="module")
def prefix(work):
    options = [*OPTIONS, *(f"-D{option}" for option in LEAN), "--libdir=lib"]
    run("meson", "setup", work / "built", work / "strewn", "--prefix", work / "prefix", *options)
    run("meson", "install", "-C", work / "built")
    shutil.rmtree(work / "built")
    return work / "prefix"


def assert_it_loads_its_backends_and_trains(folder):
    products = run(folder / "providers").splitlines()[1:]
    assert sorted(products) == [f"{name} 7 10 15 22" for name in ("cpu", "onednn", "openblas")]
    loss = [
        float(run(path).split()[0]) for path in (folder / "hello", BUILD / "examples/hello/hello")
    ]
    assert loss[0] == pytest.approx(loss[1], abs=1e-4)


def test_pkg_config_finds_it(work, prefix, tmp_path):
    flags = run(
        "pkg-config", "--cflags", "--libs", "strewn", PKG_CONFIG_PATH=prefix / "lib/pkgconfig"
    )
    for name in ("hello", "providers"):
        link = [*flags.split(), f"-Wl,-rpath,{prefix}/lib"]
        run("cc", "-std=c99", *STRICT, work / f"{name}.c", "-o", tmp_path / name, *link)
    assert_it_loads_its_backends_and_trains(tmp_path)


def test_cmake_finds_it(work, prefix, tmp_path):
    run("cmake", "-G", "Ninja", "-S", work, "-B", tmp_path, f"-DCMAKE_PREFIX_PATH={prefix}")
    run("cmake", "--build", tmp_path)
    assert_it_loads_its_backends_and_trains(tmp_path)


def test_it_is_a_meson_subproject(work):
    shutil.copytree(work / "strewn", work / "subprojects/strewn")
    options = [*OPTIONS, *(f"-Dstrewn:{option}" for option in LEAN[:3])]
    run("meson", "setup", work / "whole", work, "--force-fallback-for=strewn", *options)
    run("meson", "compile", "-C", work / "whole")
    assert_it_loads_its_backends_and_trains(work / "whole")
