"""Installs the Python package with pip, and runs its README outside the checkout."""

import os
import shutil
import subprocess
import sys

import pytest
from installation import ROOT, run

PIP = (sys.executable, "-m", "pip", "--disable-pip-version-check")
OFFLINE = ("--no-index", "--no-build-isolation", "--no-cache-dir")


@pytest.fixture(scope="module")
def repository(tmp_path_factory):
    folder = tmp_path_factory.mktemp("repository")
    shutil.copytree(ROOT / "bindings/python", folder / "bindings/python")
    git = ("git", "-C", folder, "-c", "user.name=test", "-c", "user.email=test@localhost")
    for command in (["init"], ["add", "."], ["commit", "-m", "Add the package"]):
        run(*git, *command)
    return folder


@pytest.fixture(scope="module")
def wheel(repository, tmp_path_factory):
    folder = tmp_path_factory.mktemp("wheel")
    run(*PIP, "wheel", *OFFLINE, "--wheel-dir", folder, repository / "bindings/python")
    (built,) = folder.glob("*.whl")
    return built


@pytest.fixture(scope="module")
def git_url(repository):
    return f"git+{repository.as_uri()}#subdirectory=bindings/python"


def install(source, folder):
    run(*PIP, "install", *OFFLINE, "--target", folder, source)
    return folder


@pytest.fixture(scope="module")
def packages(wheel, tmp_path_factory):
    return install(wheel, tmp_path_factory.mktemp("packages"))


def python(packages, libraries, *arguments):
    settings = {"PYTHONPATH": packages, "LD_LIBRARY_PATH": libraries, "STREWN_LIBRARY": ""}
    return subprocess.run(
        [sys.executable, "-S", *arguments],
        cwd=packages.parent,
        env=os.environ | settings,
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("source", ["wheel", "git_url"])
def test_the_readme_runs_on_the_installed_library(source, installed, request, tmp_path):
    packages = install(request.getfixturevalue(source), tmp_path / "packages")
    readme = ROOT / "bindings/python/README.md"
    result = python(packages, installed.libraries, "-m", "doctest", "-v", readme)
    assert result.returncode == 0, result.stdout + result.stderr
    assert "[[6.0, 8.0], [5.0, 6.0]]\nok" in result.stdout
    assert (packages / "strewn/py.typed").exists()


def test_a_missing_library_is_named_with_the_remedy(packages, tmp_path):
    program = "import os; os.environ['STREWN_LIBRARY'] = 'libstrewn.so'; import strewn"
    message = python(packages, tmp_path, "-c", program).stderr.splitlines()[-1]
    assert message.startswith("ImportError: cannot load Strewn's library")
    assert "install Strewn, or set STREWN_LIBRARY" in message


@pytest.mark.parametrize(
    ("version", "cause"),
    [("0.0.10", "is Strewn 0.0.10, and this package needs 0.2.0"), ("0.2.0", "lacks stw_")],
)
def test_an_old_library_is_named_with_the_remedy(version, cause, packages, tmp_path):
    source = tmp_path / "old.c"
    source.write_text(f'const char* stw_version(void) {{ return "{version}"; }}')
    run("cc", "-shared", "-fPIC", source, "-o", tmp_path / "libstrewn.so")
    message = python(packages, tmp_path, "-c", "import strewn").stderr.splitlines()[-1]
    assert message.startswith(f"ImportError: libstrewn.so {cause}")
    assert "install Strewn, or set STREWN_LIBRARY" in message
