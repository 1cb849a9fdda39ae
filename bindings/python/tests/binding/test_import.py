import os
import shutil
import subprocess
import sys
from pathlib import Path

import strewn as sw
from strewn import _library

PACKAGE = Path(sw.__file__).parent


def run(program, folder, **environment):
    """Runs a Python that has no packages."""
    variables = {"PYTHONPATH": str(PACKAGE.parent), "STREWN_LIBRARY": _library._path} | environment
    command = [sys.executable, "-S", "-B", "-W", "error", "-c", program]
    return subprocess.run(
        command, cwd=folder, env=os.environ | variables, capture_output=True, text=True, timeout=60
    )


def test_training_needs_no_package_and_exits_quietly(tmp_path):
    program = """
import importlib.util, strewn as sw
table = sw.tensor([[1.0], [2.0]], requires_grad=True)
optimizer = sw.optim.SGD([table], 0.5)
sw.embedding(table, [1, 1]).backward()
optimizer.step()
sw.save("model.safetensors", {"table": table})
capsule, shared = table.__dlpack__(), sw.from_dlpack(table)
print(sw.load("model.safetensors")["table"].tolist(), importlib.util.find_spec("numpy"))
"""
    result = run(program, tmp_path)
    assert (result.stdout, result.stderr, result.returncode) == ("[[1.0], [1.0]] None\n", "", 0)


def test_a_checkout_finds_its_build_folder(tmp_path):
    shutil.copytree(PACKAGE, tmp_path / "bindings/python/strewn")
    built = tmp_path / "build" / _library._FILE_NAME
    built.parent.mkdir()
    built.symlink_to(_library._path)
    variables = {"PYTHONPATH": "bindings/python", "STREWN_LIBRARY": ""}
    result = run("import strewn; print(strewn._library._path)", tmp_path, **variables)
    assert result.stdout == f"{built}\n"


def test_a_missing_library_says_how_to_get_one(tmp_path):
    result = run("import strewn", tmp_path, STREWN_LIBRARY="absent.so")
    message = result.stderr.splitlines()[-1]
    assert message.startswith("ImportError: cannot load Strewn's library")
    assert str(tmp_path / "absent.so") in message
    assert "./dev build" in message
