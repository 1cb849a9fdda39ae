"""Installs the build under a fresh folder."""

import os
import shlex
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
BUILD = Path(os.environ.get("STREWN_BUILD_DIR", ROOT / "build"))
STRICT = ("-pedantic", "-Wall", "-Wextra", "-Werror")


def run(*command, **environment):
    result = subprocess.run(command, env=os.environ | environment, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


class Installation:
    def __init__(self, folder):
        run("meson", "install", "-C", BUILD, "--no-rebuild", "--destdir", folder)
        self.folder = folder
        (self.package_file,) = folder.rglob("strewn.pc")
        self.libraries = self.package_file.parents[1]

    def pkg_config(self, *options):
        places = {
            "PKG_CONFIG_PATH": self.package_file.parent,
            "PKG_CONFIG_SYSROOT_DIR": self.folder,
        }
        return shlex.split(run("pkg-config", *options, "strewn", **places))

    def link_shared(self, program, *compile_command):
        flags = self.pkg_config("--cflags", "--libs")
        run(*compile_command, *STRICT, "-o", program, *flags, f"-Wl,-rpath,{self.libraries}")
        return program
