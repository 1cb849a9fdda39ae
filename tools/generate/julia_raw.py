"""The whole C API for Julia's `@ccall`, under its C names."""

from c_api import Declaration, Header, read_headers
from c_types import Parameter
from julia_text import INDENT, bracketed
from table import Family
from text import NOTICE, blocks

TYPES = {
    "void": "Cvoid",
    "double": "Float64",
    "double*": "Ptr{Float64}",
    "char*": "Cstring",
    "int64_t*": "Ptr{Int64}",
    "stw_status": "Int32",
}


def files(families: list[Family]) -> dict[str, str]:
    headers = read_headers(families)
    parts = [part for header in headers for part in _header(header)]
    return {"bindings/julia/src/raw/api.jl": blocks(f"# {NOTICE}", *parts)}


def _type(c_type: str) -> str:
    bare = c_type.replace("const", "").replace(" ", "")
    if bare in TYPES:
        return TYPES[bare]
    if bare.endswith("_options*"):
        return f"Ptr{{{bare.removesuffix('*')}}}"
    return ("Int64", "Pointer", "Ptr{Pointer}")[bare.count("*")]


def _header(header: Header) -> list[str]:
    constants = [f"const {name} = {value}" for name, value in header.constants.items()]
    structs = [_struct(name, fields) for name, fields in header.structs.items()]
    functions = map(_function, header.functions)
    parts = [f"# {header.name}.h", "\n".join(constants), *structs, "\n".join(functions)]
    return [part for part in parts if part]


def _struct(name: str, fields: list[Parameter]) -> str:
    lines = [f"{INDENT}{field.name}::{_type(field.type)}" for field in fields]
    return "\n".join([f"struct {name}", *lines, "end"])


def _function(function: Declaration) -> str:
    parameters = [f"{item.name}::{_type(item.type)}" for item in function.parameters]
    return bracketed(f"@bind {function.name}(", parameters, f")::{_type(function.result)}")
