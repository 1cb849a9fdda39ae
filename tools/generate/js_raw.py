"""The raw layer of the JavaScript package: each C function, numbered alike on both sides."""

from c_api import Declaration, Header, read_headers
from js_text import bracketed, camel
from table import Family
from text import NOTICE, blocks

ROOT = "bindings/js"
IMPORTS = """import { call, integer, putInteger, putReal, real, text } from "../frame.js";
import type { Integer, Pointer } from "../frame.js";"""
# By a C result's kind: its TypeScript type, and the function that takes it from the frame.
RESULTS = {
    "INTEGER": ("number", "integer"),
    "POINTER": ("Pointer", "integer"),
    "REAL": ("number", "real"),
    "TEXT": ("string | null", "text"),
}
PARAMETERS = {"INTEGER": "Integer", "POINTER": "Pointer", "REAL": "number"}


def files(families: list[Family]) -> dict[str, str]:
    headers = read_headers(families)
    declarations = [function for header in headers for function in header.functions]
    return {
        f"{ROOT}/native/functions.inc": blocks(
            f"/* FUNCTION(number, result, name, arguments). {NOTICE} */",
            "\n".join(_entry(*numbered) for numbered in enumerate(declarations)),
        ),
        f"{ROOT}/src/generated/constants.ts": blocks(
            f"// The constants and struct layouts of the C API.\n// {NOTICE}",
            *filter(None, map(_constants, headers)),
        ),
        f"{ROOT}/src/generated/functions.ts": blocks(
            f"// The functions of the C API.\n// {NOTICE}",
            IMPORTS,
            *(_function(*numbered) for numbered in enumerate(declarations)),
        ),
        f"{ROOT}/src/generated/numbers.ts": blocks(
            f"// The number of each C function, for calls on another thread.\n// {NOTICE}",
            bracketed(
                "export const NUMBERS = {",
                [f"{function.name}: {number}" for number, function in enumerate(declarations)],
                "} as const;",
            ),
        ),
    }


def _kind(c_type: str) -> str:
    if c_type.endswith("*"):
        return "POINTER"
    return {"void": "NOTHING", "double": "REAL"}.get(c_type, "INTEGER")


def _entry(number: int, function: Declaration) -> str:
    slots = ", ".join(f"{_kind(at.type)}({slot})" for slot, at in enumerate(function.parameters, 1))
    return f"FUNCTION({number}, GIVE_{_kind(function.result)}, {function.name}, ({slots}))"


def _constants(header: Header) -> str:
    lines = [f"export const {name} = {value};" for name, value in header.constants.items()]
    for name, fields in header.structs.items():
        offsets = [f"{field.name}: {8 * place}" for place, field in enumerate(fields)]
        items = [*offsets, f"sizeof: {8 * len(fields)}"]
        lines.append(bracketed(f"export const {name} = {{", items, "} as const;"))
    return "\n".join(lines)


def _function(number: int, function: Declaration) -> str:
    named = [(camel(at.name), _kind(at.type)) for at in function.parameters]
    body = [
        f"  put{'Real' if kind == 'REAL' else 'Integer'}({slot}, {name});"
        for slot, (name, kind) in enumerate(named, 1)
    ]
    body.append(f"  call({number});")
    result = "void"
    if function.result != "void":
        kind = "TEXT" if function.result == "const char*" else _kind(function.result)
        result, take = RESULTS[kind]
        body.append(f"  return {take}();")
    parameters = [f"{name}: {PARAMETERS[kind]}" for name, kind in named]
    head = bracketed(f"export function {function.name}(", parameters, f"): {result} {{")
    return "\n".join([head, *body, "}"])
