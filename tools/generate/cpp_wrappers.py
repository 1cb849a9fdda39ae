"""The public C++ wrappers: one inline function for each C function."""

from c_types import plain_type
from table import Argument, Family, Field, Function, Options, Output
from text import NOTICE, blocks


def files(families: list[Family]) -> dict[str, str]:
    parts = [
        "// Every operator, for C++. The C headers in operators/ have their rules. A null Tensor\n"
        f"// or an empty list stands for a missing argument.\n// {NOTICE}\n#pragma once",
        '#include "cpp/tensor.hpp"\n#include "operators.h"',
        "namespace strewn {",
    ]
    for family in families:
        if family.operators:
            parts += [f"// {family.title}", *map(_options, family.options)]
            parts += map(_function, family.functions)
    return {"include/strewn/operators.hpp": blocks(*parts, "}  // namespace strewn")}


def _field(field: Field) -> str:
    if field.kind == "bool":
        return f"bool {field.name} = {'false' if field.default == '0' else 'true'};"
    return f"{plain_type(field.kind)} {field.name} = {field.default};"


def _options(options: Options) -> str:
    fields = "\n".join(map(_field, options.fields))
    return f"struct {options.class_name} {{\n{fields}\n}};"


def _parameter(argument: Argument) -> str:
    if argument.is_list:
        return (
            f"const std::vector<{'Tensor' if argument.is_tensor else 'int64_t'}>& {argument.name}"
        )
    if argument.is_tensor:
        return f"const Tensor& {argument.name}"
    if argument.is_array:
        return f"const {argument.kind.title()}& {argument.name}"
    return f"{'bool' if argument.kind == 'bool' else plain_type(argument.kind)} {argument.name}"


def _passed(argument: Argument) -> str:
    name = argument.name
    if argument.is_list:
        items = f"detail::Handles({name}).get()" if argument.is_tensor else f"{name}.data()"
        return f"{items}, std::ssize({name})" if argument.ends_lists else items
    if argument.is_tensor:
        return f"{name}.get()"
    return f"{name}.data(), std::ssize({name})" if argument.is_array else name


def _output_pointer(function: Function, output: Output) -> str:
    pointer = f"&{output.name}"
    if output.name == "positions" and any(item.kind == "reduce" for item in function.arguments):
        return f"reduce == STW_REDUCE_MIN || reduce == STW_REDUCE_MAX ? {pointer} : nullptr"
    return pointer


def _function(function: Function) -> str:
    parameters = ["const Context& context", *map(_parameter, function.arguments)]
    passed = ["context.get()", *map(_passed, function.arguments)]
    body = []
    if function.form == "into":
        parameters.append("const Tensor& out")
    lists = [argument for argument in function.arguments if argument.is_list]
    for other in lists[1:]:
        check = f'detail::check_count("{function.name}", "{other.name}", {other.name}, count);'
        body.append(f"if (!{other.name}.empty()) {check}" if other.optional else check)
    if len(lists) > 1:
        body.insert(0, f"const int64_t count = std::ssize({lists[0].name});")
        last = 1 + function.arguments.index(lists[-1])
        passed[last] = f"detail::Handles({lists[-1].name}).get(), count"
    if options := function.options:
        parameters.append(f"const {options.class_name}& options = {{}}")
        values = ", ".join(f"options.{field.name}" for field in options.fields)
        body.append(f"const {options.c_name} c_options{{sizeof c_options, {values}}};")
        passed.append("&c_options")
    if function.form == "into":
        passed.append("out.get()")

    struct, result, ending = (
        _list_call(function, passed) if function.gives_list else _call(function, passed)
    )
    head = f"{struct}inline {result} {function.name}({', '.join(parameters)}) {{"
    return "\n".join([head, *body, *ending, "}"])


def _checked(function: Function, passed: list[str]) -> str:
    return f"context.check(stw_{function.name}({', '.join(passed)}));"


def _call(function: Function, passed: list[str]) -> tuple[str, str, list[str]]:
    """The struct that the function returns if it needs one, its type, and its last statements."""
    names = [output.name for output in function.outputs]
    body = [f"stw_tensor* {name} = nullptr;" for name in names]
    pointers = [_output_pointer(function, output) for output in function.outputs]
    body.append(_checked(function, passed + pointers))
    adopted = ", ".join(f"Tensor::adopt({name})" for name in names)
    if len(names) <= 1:
        return ("", "Tensor", [*body, f"return {adopted};"]) if names else ("", "void", body)
    result = function.name.title().replace("_", "") + "Result"
    struct = f"struct {result} {{\n{''.join(f'Tensor {name};' for name in names)}}};\n\n"
    return struct, result, [*body, f"return {{{adopted}}};"]


def _list_call(function: Function, passed: list[str]) -> tuple[str, str, list[str]]:
    size = next(f"{argument.name}.size()" for argument in function.arguments if argument.is_list)
    body = [
        f"std::vector<stw_tensor*> handles({size});",
        f"std::vector<Tensor> tensors({size});",
        _checked(function, [*passed, "handles.data()"]),
        "for (size_t i = 0; i < handles.size(); ++i) tensors[i] = Tensor::adopt(handles[i]);",
        "return tensors;",
    ]
    return "", "std::vector<Tensor>", body
