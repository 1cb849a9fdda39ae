"""The operators as graphs know them: a description of each function's parameters."""

from table import Argument, Family, Function
from text import NOTICE, blocks

# In the order of graph::Operator's fields.
FLAGS = ("random", "view", "data_dependent")


def files(families: list[Family]) -> dict[str, str]:
    functions = [function for family in families for function in family.functions]
    functions.sort(key=lambda function: function.name)
    # Functions with the same parameters share one list, which has the name of the first.
    lists: dict[str, str] = {}
    entries = []
    for function in functions:
        own_name = "k" + function.name.title().replace("_", "")
        entries.append(_entry(function, lists.setdefault(_parameters(function), own_name)))
    text = blocks(
        f"// Strewn's operators as nodes of a graph, in the order of their names.\n// {NOTICE}",
        '#include "graph/invoke.hpp"\n#include "ops/operators.hpp"',
        "namespace stw::graph {\nnamespace {",
        "using enum Parameter::Kind;\nusing enum Parameter::Form;",
        "\n".join(f"constexpr Parameter {name}[] = {{{items}}};" for items, name in lists.items()),
        f"constexpr StrewnOperator kOperators[] = {{{''.join(entries)}}};",
        "}  // namespace",
        "std::span<const StrewnOperator> strewn_operators() { return kOperators; }",
        "}  // namespace stw::graph",
    )
    return {"lib/graph/operator_table.cpp": text}


def _plain_kind(kind: str) -> str:
    return "kFloat" if kind == "float" else "kInteger"


def _parameter(name: str, kind: str, optional: bool = False, is_list: bool = False) -> str:
    form = "k" + "Optional" * optional + "List" * is_list
    return f'{{"{name}", {kind}{"" if form == "k" else ", " + form}}}'


def _argument(argument: Argument) -> str:
    if argument.is_tensor:
        kind = "kTable" if argument.quantized else "k" + argument.kind.title()
    else:
        kind = "kShape" if argument.is_array else _plain_kind(argument.kind)
    return _parameter(argument.name, kind, argument.optional, argument.is_list)


def _parameters(function: Function) -> str:
    items = [_argument(argument) for argument in function.arguments]
    for field in function.options.fields if function.options else ():
        items.append(f'{{"{field.name}", {_plain_kind(field.kind)}, kOption, {field.default}}}')
    if function.form == "into":
        items.append(_parameter("out", "kDestination"))
    items += [_parameter(at.name, "kOutput", at.optional, at.is_list) for at in function.outputs]
    return ", ".join(items)


def _entry(function: Function, parameters: str) -> str:
    fields = ["Domain::kStrewn", f'"{function.name}"', "bind_strewn"]
    kinds = [argument.kind for argument in function.arguments]
    if function.form == "into":
        fields.append("kLastInput")
    elif "destination" in kinds:
        fields.append(str(kinds.index("destination")))
    elif set(FLAGS) & set(function.traits):
        fields += ["-1", *(str(trait in function.traits).lower() for trait in FLAGS)]
    return f"{{{{{', '.join(fields)}}}, {parameters}, invoke<ops::{function.name}>}},"
