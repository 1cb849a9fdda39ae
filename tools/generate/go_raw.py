"""The Go binding's only cgo file: every function, struct and constant of the C API."""

import re

from c_api import Declaration, read_headers
from c_types import Parameter
from go_text import HEAD, aligned, constant, exported, local, parameter_list
from table import Family
from text import blocks

TOP = """// Package raw is Strewn's C API, one Go function for each C function. It checks nothing.
package raw

/*
#cgo pkg-config: strewn
#include <strewn/strewn.h>

#if STW_VERSION_MAJOR != @MAJOR || STW_VERSION_MINOR < @MINOR
#error "This module needs Strewn @MAJOR.@MINOR or a later @MAJOR.x. Install that with \
'meson install', and put the folder of its strewn.pc first on PKG_CONFIG_PATH."
#endif

static void release_tensors(stw_tensor* const* tensors, int64_t count) {
  for (int64_t i = 0; i < count; ++i) stw_tensor_release(tensors[i]);
}
*/
import "C"

import "unsafe"

// Status is what a call that can fail returns.
type Status int32

// Text is a C string. The zero value is null.
type Text struct{ start *C.char }

// NewText copies s into Go's memory.
func NewText(s string) Text {
	bytes := make([]byte, len(s)+1)
	copy(bytes, s)
	return Text{(*C.char)(unsafe.Pointer(&bytes[0]))}
}

// IsNull tells a null pointer from an empty string.
func (t Text) IsNull() bool { return t.start == nil }

func (t Text) String() string { return C.GoString(t.start) }

// Bool gives C's form of a truth value.
func Bool(value bool) int64 {
	if value {
		return 1
	}
	return 0
}

// First gives the address of the elements, or nil if there are none.
func First[T any](elements []T) unsafe.Pointer {
	if len(elements) == 0 {
		return nil
	}
	return unsafe.Pointer(&elements[0])
}

// cgo refuses a void* into an object that holds pointers anywhere, such as a struct with an array
// of numbers and a string. Given the address of a field, it checks that field alone.
type plainMemory struct{ start byte }

func plain(memory unsafe.Pointer) *plainMemory {
	if memory == nil {
		return new(plainMemory)
	}
	return (*plainMemory)(memory)
}

// ReleaseTensors crosses into C once for all of them.
func ReleaseTensors(tensors []Tensor) {
	C.release_tensors((**C.stw_tensor)(First(tensors)), C.int64_t(len(tensors)))
}"""

# For a C type: Go's type, how to pass such a value, and how to return one.
PLAIN = {
    "stw_status": ("Status", "C.stw_status({})", "Status({})"),
    "stw_bool": ("bool", "C.stw_bool(Bool({}))", "{} != 0"),
    "double": ("float64", "C.double({})", "float64({})"),
    "char*": ("Text", "{}.start", "Text{{{}}}"),
    "void*": ("unsafe.Pointer", "{}", "{}"),
    "int64_t*": ("[]int64", "(*C.int64_t)(First({}))", "(*int64)(unsafe.Pointer({}))"),
    "double*": ("[]float64", "(*C.double)(First({}))", "(*float64)(unsafe.Pointer({}))"),
}
# These take the memory of a Go slice as a void*, and are done with it when they return.
COPYING = re.compile(r"^stw_tensor_(create|read)$|_load_bytes$")


def files(families: list[Family]) -> dict[str, str]:
    headers = read_headers(families)
    constants = {name: value for header in headers for name, value in header.constants.items()}
    structs = {name: fields for header in headers for name, fields in header.structs.items()}
    functions = [function for header in headers for function in header.functions]
    pointers = {_bare(item.type) for function in functions for item in function.parameters}
    handles = {
        _pointee(pointer) for pointer in pointers if "*" in pointer and pointer not in PLAIN
    } - structs.keys()
    top = re.sub(r"@(\w+)", lambda found: str(constants[f"STW_VERSION_{found[1]}"]), TOP)
    numbers = aligned([(constant(name), f"= {value}") for name, value in constants.items()])
    opaque = aligned([(_type_name(name), "unsafe.Pointer") for name in sorted(handles)])
    return {
        "bindings/go/internal/raw/raw.go": blocks(
            HEAD,
            top,
            f"const (\n{numbers}\n)",
            f"type (\n{opaque}\n)",
            *(_struct(name, fields) for name, fields in structs.items()),
            *(_function(function, handles) for function in functions),
        )
    }


def _bare(c_type: str) -> str:
    return c_type.removeprefix("const ").replace("struct ", "struct_")


def _pointee(c_type: str) -> str:
    return c_type.partition("*")[0]


def _type_name(c_name: str) -> str:
    return c_name.removeprefix("struct_") if c_name.startswith("struct_") else exported(c_name)


def _translate(c_type: str, handles: set[str]) -> tuple[str, str, str]:
    c_type = _bare(c_type)
    c_name = _pointee(c_type)
    name = _type_name(c_name)
    if c_type in PLAIN:
        return PLAIN[c_type]
    if c_type.endswith("* const*"):
        return f"[]{name}", f"(**C.{c_name})(First({{}}))", ""
    if c_type.endswith("**"):
        return f"*{name}", f"(**C.{c_name})(unsafe.Pointer({{}}))", ""
    if c_name in handles:
        return name, f"(*C.{c_name})({{}})", ""
    if c_type.endswith("*"):
        return f"*{name}", f"(*C.{c_name})(unsafe.Pointer({{}}))", ""
    return "int64", f"C.{c_name}({{}})", "int64({})"


def _struct(name: str, fields: list[Parameter]) -> str:
    rows = [(exported(at.name), "float64" if at.type == "double" else "int64") for at in fields]
    return f"type {exported(name)} struct {{\n{aligned(rows)}\n}}"


def _function(function: Declaration, handles: set[str]) -> str:
    parameters, arguments = [], []
    for item in function.parameters:
        go_type, passed, _ = _translate(item.type, handles)
        if COPYING.search(function.name) and _bare(item.type) == "void*":
            passed = "unsafe.Pointer(&plain({}).start)"
        parameters.append((local(item.name), go_type))
        arguments.append(passed.format(local(item.name)))
    head = f"func {exported(function.name)}({parameter_list(parameters)})"
    call = f"C.{function.name}({', '.join(arguments)})"
    if function.result == "void":
        return f"{head} {{\n\t{call}\n}}"
    go_type, _, returned = _translate(function.result, handles)
    return f"{head} {go_type.replace('[]', '*')} {{\n\treturn {returned.format(call)}\n}}"
