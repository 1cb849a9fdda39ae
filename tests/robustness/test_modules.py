"""A module that is missing, damaged or from another release costs only its own work."""

import os
import re
import shutil
import subprocess
from pathlib import Path

import pytest

BUILD = Path(os.environ["STREWN_BUILD_DIR"])
HERE = BUILD / "tests/robustness"
CONTRACT = Path(__file__).parents[2] / "backends/contract/backend.h"
VERSION = int(re.search(r"#define STW_CONTRACT_VERSION (\d+)", CONTRACT.read_text())[1])


@pytest.mark.parametrize(
    ("contents", "cause"),
    [
        (None, "libstrewn-openblas.so is not beside the library"),
        (b"not a library" * 100, "invalid ELF header"),
        (
            HERE / "libbroken_module.so",
            f"built for contract version {VERSION + 1}, and this library has version {VERSION}",
        ),
        (BUILD / "libstrewn.so.0", "is no Strewn backend"),
    ],
    ids=["missing", "damaged", "mismatched", "foreign"],
)
def test_products_go_on_and_asking_for_the_module_gives_the_cause(contents, cause, tmp_path):
    shutil.copy(BUILD / "libstrewn.so.0", tmp_path)
    if contents:
        data = contents if isinstance(contents, bytes) else contents.read_bytes()
        (tmp_path / "libstrewn-openblas.so").write_bytes(data)
    environment = os.environ | {"LD_LIBRARY_PATH": str(tmp_path)}
    output = subprocess.check_output(HERE / "multiply", env=environment, text=True)
    before, refusal, after = output.splitlines()
    assert before == after == "cpu 256"
    assert cause in refusal
