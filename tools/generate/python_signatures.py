"""Each operator's parameters in Python."""

from typing import NamedTuple

from table import Argument, Field, Function, Operator, TableError, enum_word

PLAIN_TYPES = {
    "axis": "int",
    "index": "int",
    "int": "int",
    "float": "float",
    "bool": "bool",
    "dtype": "DtypeLike",
    "shape": "Integers",
    "axes": "Integers",
}


class Parameter(NamedTuple):
    name: str
    type: str
    default: str | None = None

    def written(self) -> str:
        return f"{self.name}: {self.type}" + (f" = {self.default}" if self.default else "")


def asked_output(operator: Operator) -> str | None:
    """The output that a flag of its name asks for, where the results have no class."""
    outputs = operator.forms[0].outputs
    return outputs[1].name if len(outputs) > 1 and "result" not in operator.python else None


def plain_parameter(name: str, kind: str, default: str | None) -> Parameter:
    """A count or an index whose default is -1 has None for it."""
    if kind == "axes" or (kind in ("int", "index") and default == "-1"):
        return Parameter(name, f"{PLAIN_TYPES[kind]} | None", "None")
    if default and kind == "bool":
        default = str(default != "0")
    elif default and (kind == "dtype" or kind not in PLAIN_TYPES):
        default = f'"{enum_word(default) if default.startswith("STW_") else default}"'
    return Parameter(name, PLAIN_TYPES.get(kind, "str"), default)


def field_parameter(field: Field) -> Parameter:
    return plain_parameter(field.name, field.kind, field.default)


def _argument_parameter(argument: Argument) -> Parameter:
    if argument.is_list:
        return Parameter(
            argument.name, f"Iterable[{'TensorLike' if argument.is_tensor else 'int'}]"
        )
    if argument.optional:
        return Parameter(argument.name, "TensorLike | None", "None")
    if argument.is_tensor:
        return Parameter(argument.name, "TensorLike")
    return plain_parameter(argument.name, argument.kind, argument.default)


def _keywords(operator: Operator) -> list[Parameter]:
    forms = [function.form for function in operator.forms]
    flags = [
        "inplace" in forms and "inplace",
        "parameter" in operator.forms[0].traits and "requires_grad",
        asked_output(operator),
    ]
    out = [Parameter("out", "TensorLike | None", "None")] if "into" in forms else []
    return [*out, *(Parameter(flag, "bool", "False") for flag in flags if flag)]


def _positional(function: Function) -> list[Parameter]:
    """The required arguments, and then the others, each in the table's order but the type last."""
    listed = [_argument_parameter(argument) for argument in function.arguments]
    listed += map(field_parameter, function.options.fields if function.options else ())
    return sorted(listed, key=lambda at: (at.default is not None, at.name == "dtype"))


def parameters(operator: Operator) -> dict[str, Parameter | None]:
    """In their order, by their names in the table. Those after "*" are keywords."""
    function = operator.forms[0]
    usual: dict[str, Parameter | None] = {at.name: at for at in _positional(function)}
    if keywords := _keywords(operator):
        usual |= {"*": None, **{at.name: at for at in keywords}}
    if "parameters" not in operator.python:
        return usual
    usual["*"] = None
    if function.options:
        usual["options"] = Parameter("options", function.options.class_name.removesuffix("Options"))
    listed: dict[str, Parameter | None] = {}
    for item in operator.python["parameters"].split(", "):
        name, _, alias = item.partition(" as ")
        if name not in usual:
            raise TableError(f"{function.name} has no {name!r} for python.parameters")
        parameter = usual[name]
        listed[name] = parameter and parameter._replace(name=alias or name)
    return listed
