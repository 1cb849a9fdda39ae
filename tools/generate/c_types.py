"""The C signature of each function, which the headers, entry points and bindings share."""

from typing import NamedTuple

from table import Argument, Function, Options


class Parameter(NamedTuple):
    type: str
    name: str


def plain_type(kind: str) -> str:
    if kind in ("axis", "index", "int"):
        return "int64_t"
    return "double" if kind == "float" else f"stw_{kind}"


def _argument_type(argument: Argument) -> str:
    if argument.is_list:
        return "stw_tensor* const*" if argument.is_tensor else "const int64_t*"
    if argument.is_tensor:
        return "stw_tensor*" if argument.kind == "destination" else "const stw_tensor*"
    return "const int64_t*" if argument.is_array else plain_type(argument.kind)


def parameters(function: Function) -> list[Parameter]:
    result = [Parameter("stw_context*", "context")]
    for argument in function.arguments:
        result.append(Parameter(_argument_type(argument), argument.name))
        if argument.is_array or argument.ends_lists:
            result.append(Parameter("int64_t", argument.count_name))
    if function.options:
        result.append(Parameter(f"const {function.options.c_name}*", "options"))
    if function.form == "into":
        result.append(Parameter("stw_tensor*", "out"))
    return result + [Parameter("stw_tensor**", output.name) for output in function.outputs]


def signature(function: Function) -> str:
    listed = ", ".join(f"{item.type} {item.name}" for item in parameters(function))
    return f"stw_status stw_{function.name}({listed})"


def init_signature(options: Options) -> str:
    return f"void {options.c_name}_init({options.c_name}* options, int64_t struct_size)"
