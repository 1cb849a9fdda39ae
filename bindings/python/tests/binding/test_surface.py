"""The binding keeps up with the headers and the docs."""

import ctypes
import doctest
import re
import tomllib
from pathlib import Path

import strewn as sw
from strewn import _api, _raw

ROOT = Path(__file__).resolve().parents[4]
HEADERS = re.sub(
    r"/\*.*?\*/",
    "",
    "".join(path.read_text("utf-8") for path in (ROOT / "include/strewn").rglob("*.h")),
    flags=re.DOTALL,
)
PROTOTYPES = {
    name: (result, [] if parameters == "void" else parameters.split(","))
    for result, name, parameters in re.findall(r"STW_API ([\w *]+) (stw_\w+)\(([^)]*)\);", HEADERS)
}
DECLARED = {name: at for name, at in (vars(_api) | vars(_raw)).items() if name.startswith("stw_")}


def in_c(declaration):
    if "*" in declaration:
        return "pointer"
    kinds = {"void": None, "double": ctypes.c_double, "stw_status": ctypes.c_int32}
    return kinds.get(declaration.split()[0], ctypes.c_int64)


def in_python(kind):
    return kind if kind in (None, ctypes.c_double, ctypes.c_int32, ctypes.c_int64) else "pointer"


def test_declarations_match_the_headers():
    for name, function in DECLARED.items():
        result, parameters = PROTOTYPES[name]
        declared = [in_python(kind) for kind in (function.restype, *function.argtypes)]
        assert declared == [in_c(at) for at in (result, *parameters)], name


def test_structs_match_the_headers():
    structs = {
        name: at for name, at in (vars(_api) | vars(_raw)).items() if name.endswith("Options")
    }
    bodies = dict(re.findall(r"typedef struct stw_(\w+) \{([^}]*)\}", HEADERS))
    del bodies["borrow_options"]
    for name, body in bodies.items():
        fields = tuple((field.split()[1], in_c(field)) for field in body.split(";")[:-1])
        assert structs.pop(name.title().replace("_", ""))._fields_ == fields
    assert not structs


def test_every_function_that_python_has_a_use_for_is_declared():
    unused = {
        name for name in PROTOTYPES.keys() - DECLARED if not name.endswith(("retain", "init"))
    }
    assert unused == {
        "stw_archive_metadata_count",  # names are read up to the null
        "stw_archive_tensor_count",
        "stw_backend_register",  # for backends that are linked in
        "stw_dtype_name",
        "stw_dtype_size",
        "stw_embedder_load_files",  # for where there is no file system
        "stw_embedder_save_files",
        "stw_status_name",
        "stw_tensor_data",
    }


def test_every_operator_has_a_function_and_a_differential_test():
    reference = (ROOT / "docs/operators.md").read_text("utf-8")
    names = re.findall(r"^### (?!stw_)([a-z0-9_]+)$", reference, flags=re.MULTILINE)
    tests = "".join(at.read_text("utf-8") for at in Path(__file__).parent.glob("../operators/*.py"))
    assert {"take", "index_copy", "unsorted_segment_softmax"} < set(names)
    assert [name for name in names if not callable(getattr(sw, name, None))] == []
    assert [name for name in names if not re.search(rf"\bsw\.{name}\b", tests)] == []


def test_the_version_is_the_librarys():
    project = tomllib.loads((ROOT / "bindings/python/pyproject.toml").read_text("utf-8"))
    assert sw.__version__ == project["project"]["version"]


def test_the_manuals_examples_run_as_shown(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    manual = ROOT / "bindings/python/README.md"
    failed, attempted = doctest.testfile(str(manual), module_relative=False)
    assert (failed, attempted > 0) == (0, True)
