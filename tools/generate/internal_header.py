"""The C++ declarations that lib/ops implements and the rest of the library calls."""

from c_types import plain_type
from table import Argument, Family, Function, Options
from text import NOTICE, blocks

INCLUDES = """#include <strewn/operators.h>

#include <array>
#include <span>

#include "core/context.hpp"
#include "core/memory.hpp"
#include "core/tensor.hpp"
"""


def files(families: list[Family]) -> dict[str, str]:
    text = blocks(
        f"// The operators, as the library calls them. <strewn/operators.h> has their rules.\n"
        f"// {NOTICE}\n#pragma once",
        INCLUDES,
        "namespace stw::ops {",
        *(_family(family) for family in families if family.operators),
        "}  // namespace stw::ops",
    )
    return {"lib/ops/operators.hpp": text}


def _family(family: Family) -> str:
    functions = "\n".join(map(_function, family.functions))
    return blocks(f"// {family.title}", *map(_options, family.options), functions)


def _options(options: Options) -> str:
    fields = "".join(
        f"{plain_type(field.kind)} {field.name} = {field.default};\n" for field in options.fields
    )
    return f"struct {options.class_name} {{\n{fields}}};"


def _argument_type(argument: Argument) -> str:
    if argument.is_list:
        return f"std::span<const {'Tensor' if argument.is_tensor else 'int64_t'}>"
    if argument.is_tensor:
        return "const Tensor&"
    return f"const {argument.kind.title()}&" if argument.is_array else plain_type(argument.kind)


def _function(function: Function) -> str:
    trailing = [f"bool want_{output.name}" for output in function.outputs if output.optional]
    if function.form == "into":
        trailing.append("const Tensor& out")
    parameters = ["Context& context"]
    parameters += [f"{_argument_type(argument)} {argument.name}" for argument in function.arguments]
    if function.options:
        default = "" if trailing else " = {}"
        parameters.append(f"const {function.options.class_name}& options{default}")
    count = len(function.outputs)
    result = {0: "void", 1: "Tensor"}.get(count, f"std::array<Tensor, {count}>")
    if function.gives_list:
        result = "Vector<Tensor>"
    return f"{result} {function.name}({', '.join(parameters + trailing)});"
