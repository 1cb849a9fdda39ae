"""The C entry points, which turn handles into tensors and failures into statuses."""

from c_types import init_signature, parameters, signature
from table import Argument, Family, Function, Options, Output
from text import NOTICE, blocks

# Views that never read an element, and so take no lock.
UNLOCKED = ("transpose", "slice", "expand", "split", "detach")
# What an entry point calls in place of an operator. It takes its own locks.
DEFERRED = {"cast": "cast_when_needed"}


def files(families: list[Family]) -> dict[str, str]:
    parts = [
        f"// The C entry points of the operators.\n// {NOTICE}",
        '#include "ops/operators.hpp"',
        '#include "api/call.hpp"\n#include "ops/deferred_cast.hpp"',
        "namespace api = stw::api;\nnamespace ops = stw::ops;",
    ]
    for family in families:
        parts += [*map(_init, family.options), *map(_function, family.functions)]
    return {"lib/api/operators.cpp": blocks(*parts)}


def _init(options: Options) -> str:
    call = f"api::init_options(options, struct_size, ops::{options.class_name}{{}});"
    return f"{init_signature(options)} {{\n{call}\n}}"


def _reading(argument: Argument) -> str | None:
    """The expression that checks and converts an argument, if it is no plain value."""
    name = argument.name
    if argument.is_array:
        return f'read.integers({name}, {argument.count_name}, "{name}")'
    if not argument.is_tensor:
        return f'read.integer_list({name}, count, "{name}")' if argument.is_list else None
    prefix = "optional_" if argument.optional else ""
    decoded = argument.kind == "tensor" and not argument.quantized
    reader = prefix + ("values" if decoded else argument.kind)
    if argument.is_list:
        return f'read.{prefix}list({name}, count, "{name}", &api::Arguments::{reader})'
    return f'read.{reader}({name}, "{name}")'


def _output(output: Output) -> str:
    return f'{{{output.name}, "{output.name}"{", api::kOptional" if output.optional else ""}}}'


def _claims(function: Function) -> list[str]:
    """The locks that a call takes on its tensors."""
    if function.name in (*UNLOCKED, *DEFERRED):
        return []
    claims = [
        f".{'write' if argument.kind == 'destination' else 'read'}({argument.name}_in)"
        for argument in function.arguments
        if argument.is_tensor
    ]
    return [*claims, ".write(out_in)"] if function.form == "into" else claims


def _locals(function: Function, readings: dict[str, str | None]) -> list[str]:
    values = {f"{name}_in": reading for name, reading in readings.items() if reading}
    if "lookup" in function.traits:
        table = f"{function.arguments[0].name}_in"
        values = {("whole" if name == table else name): value for name, value in values.items()}
        values[table] = f"read.rows_of(whole, indices_in{', axis' if 'axis' in readings else ''})"
    return [f"const auto {name} = {value};" for name, value in values.items()]


def _function(function: Function) -> str:
    readings = {argument.name: _reading(argument) for argument in function.arguments}
    if function.options:
        readings["options"] = f"read.options<ops::{function.options.class_name}>(options)"
    if function.form == "into":
        readings["out"] = 'read.destination(out, "out")'
    passed = ["read.context()"]
    passed += [f"{name}_in" if reading else name for name, reading in readings.items()]
    passed += [f"{output.name} != nullptr" for output in function.outputs if output.optional]
    outputs = f"{{{', '.join(map(_output, function.outputs))}}}, " if function.outputs else ""
    if function.gives_list:
        place = function.outputs[0].name
        outputs = f'api::OutputList{{{place}, count, "{place}"}}, '
    claims = "".join(_claims(function))
    callee = DEFERRED.get(function.name, function.name)
    words = ", ".join(parameter.name for parameter in parameters(function)[1:])
    return "\n".join(
        [
            f"{signature(function)} {{",
            "if (!api::is_eager(context)) {",
            f'return api::capture(context, "{function.name}", {words});',
            "}",
            f'return api::run_operator<api::kKnownEager>(context, "{function.name}", {outputs}',
            "[&](api::Arguments read) {",
            *_locals(function, readings),
            *(["stw::Access access(read.context());", f"access{claims}.lock();"] if claims else []),
            f"{'return ' if outputs else ''}ops::{callee}({', '.join(passed)});",
            "});",
            "}",
        ]
    )
