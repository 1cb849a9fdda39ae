"""Each operator's arguments in R, which its function, its routine and its manual page share."""

from typing import NamedTuple

from table import Argument, Family, Field, Function, enum_word


class Formal(NamedTuple):
    name: str
    kind: str  # one of the table's, or "output" for a flag that asks for one
    default: str | None
    is_list: bool = False
    doc: str = ""


def functions(families: list[Family]) -> list[Function]:
    return [function for family in families for function in family.functions]


def asked_outputs(function: Function) -> list[str]:
    """Optional outputs are made on request, unless the operator has no others."""
    optional = [output.name for output in function.outputs if output.optional]
    return optional if len(optional) < len(function.outputs) else []


def written(function: Function) -> str | None:
    """The argument that the call changes, which R then returns."""
    names = [item.name for item in function.arguments if item.kind == "destination"]
    return "out" if function.form == "into" else next(iter(names), None)


def formals(function: Function) -> list[Formal]:
    """The required arguments, and then the others, each in the table's order but the type last."""
    listed = [
        Formal(item.name, item.kind, _default(item), item.is_list) for item in function.arguments
    ]
    if function.form == "into":
        listed.append(Formal("out", "destination", None))
    fields = function.options.fields if function.options else []
    listed += [Formal(at.name, at.kind, _field_default(at), doc=at.doc) for at in fields]
    listed += [Formal(name, "output", "FALSE") for name in asked_outputs(function)]
    if "parameter" in function.traits:
        listed.append(Formal("requires_grad", "bool", "FALSE", doc="make the result a parameter"))
    last = ("dtype", "requires_grad")
    return sorted(listed, key=lambda formal: (formal.default is not None, formal.name in last))


def _default(argument: Argument) -> str | None:
    if argument.optional or argument.kind == "axes":
        return "NULL"
    if (default := argument.default) is None:
        return None
    if argument.kind == "axis":
        return f"{int(default) + (int(default) >= 0)}L"
    plain = {"int": f"{default}L", "float": default.replace("inf", "Inf")}
    return plain.get(argument.kind, f'"{default}"')


def _field_default(field: Field) -> str:
    plain = {
        "index": "NULL",
        "int": f"{field.default}L",
        "float": field.default,
        "bool": "FALSE" if field.default == "0" else "TRUE",
    }
    return plain.get(field.kind) or f'"{enum_word(field.default)}"'
