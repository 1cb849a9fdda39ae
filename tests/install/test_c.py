"""Uses the installed library from C, through pkg-config alone."""

from pathlib import Path

import pytest
from installation import BUILD, ROOT, STRICT, run

HELLO = ROOT / "examples/hello/hello.c"


@pytest.fixture(scope="module")
def greeting():
    return run(BUILD / "examples/hello/hello")


def test_c_links_the_shared_library(installed, greeting, tmp_path):
    program = installed.link_shared(tmp_path / "hello", "cc", "-std=c99", HELLO)
    assert f"=> {installed.libraries}/libstrewn.so" in run("ldd", program)
    assert run(program) == greeting


def test_c_links_the_static_library(installed, greeting, tmp_path):
    flags = installed.pkg_config("--cflags", "--libs", "--static")
    flags[flags.index("-lstrewn")] = "-l:libstrewn.a"
    run("cc", "-std=c99", *STRICT, HELLO, "-o", tmp_path / "hello", *flags)
    assert "libstrewn" not in run("ldd", tmp_path / "hello")
    assert run(tmp_path / "hello") == greeting


def test_c_finds_the_version_and_the_modules_beside_the_library(installed, tmp_path):
    source = Path(__file__).parent / "consumer/providers.c"
    program = installed.link_shared(tmp_path / "providers", "cc", "-std=c99", source)
    built = {path.stem.removeprefix("libstrewn-") for path in BUILD.glob("libstrewn-*.so")}
    modules = built - {"cuda"}  # a device, which provides no products on the CPU
    version, *products = run(program).splitlines()
    assert [version] == installed.pkg_config("--modversion")
    assert sorted(products) == sorted(f"{name} 7 10 15 22" for name in ["cpu", *modules])


def test_the_command_finds_the_library_and_the_modules_installed_with_it(installed):
    (program,) = installed.folder.rglob("bin/strewn")
    assert f"=> {program.parent}/../" in run("ldd", program)
    assert run(program, "info") == run(BUILD / "tools/command/strewn", "info")


def test_every_public_header_is_installed(installed):
    (umbrella,) = installed.folder.rglob("strewn.h")
    source, copy = (
        {path.relative_to(top) for path in top.rglob("*.h*")}
        for top in (ROOT / "include/strewn", umbrella.parent)
    )
    assert source - copy == set()
