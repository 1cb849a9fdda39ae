"""Each operator's arguments in R, which its function, its routine and its manual page share."""

from typing import NamedTuple

from table import Argument, Family, Field, Function

# By "operator.argument", or else by argument. None makes an argument required.
DEFAULTS: dict[str, str | None] = {
    "axis": "1L",
    "axes": "NULL",
    "dtype": '"f32"',
    "reduce": '"sum"',
    "cast.dtype": None,
    "take_along_axis.axis": None,
    "scatter_along_axis.axis": None,
    "scatter_along_axis.reduce": '"none"',
    "scatter_nd.reduce": '"none"',
    "bincount.bins": "-1L",
    "clip.low": "-Inf",
    "clip.high": "Inf",
    "dropout.rate": "0.5",
    "leaky_relu.slope": "0.01",
    "quantize_rows.bits": "8L",
    "random_integers.dtype": '"i64"',
    "random_normal.mean": "0",
    "random_normal.deviation": "1",
    "random_permutation.dtype": '"i64"',
    "random_uniform.low": "0",
    "random_uniform.high": "1",
    "range.step": "1",
}
ALONG_LAST_AXIS = (
    *("argmax", "argmin", "argsort", "cumsum", "l2_normalize"),
    *("log_softmax", "rank", "softmax", "sort", "top_k"),
)
MAKE_PARAMETERS = ("full", "hash_grid_table", "random_normal", "random_uniform")


class Formal(NamedTuple):
    name: str
    kind: str  # one of the table's, or "output" for a flag that asks for one
    default: str | None
    is_list: bool = False
    doc: str = ""


def enum_word(constant: str) -> str:
    """`INDEX_CLIP` and `STW_INDEX_CLIP` are "clip"."""
    return constant.removeprefix("STW_").partition("_")[2].lower()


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
    operator = function.name.removesuffix(f"_{function.form}")
    listed = [
        Formal(item.name, item.kind, _default(operator, item), item.is_list)
        for item in function.arguments
    ]
    if function.form == "into":
        listed.append(Formal("out", "destination", None))
    fields = function.options.fields if function.options else []
    listed += [Formal(at.name, at.kind, _field_default(at), doc=at.doc) for at in fields]
    listed += [Formal(name, "output", "FALSE") for name in asked_outputs(function)]
    if operator in MAKE_PARAMETERS:
        listed.append(Formal("requires_grad", "bool", "FALSE", doc="make the result a parameter"))
    last = ("dtype", "requires_grad")
    return sorted(listed, key=lambda formal: (formal.default is not None, formal.name in last))


def _default(operator: str, argument: Argument) -> str | None:
    if argument.optional:
        return "NULL"
    if argument.kind == "axis" and operator in ALONG_LAST_AXIS:
        return "-1L"
    return DEFAULTS.get(f"{operator}.{argument.name}", DEFAULTS.get(argument.name))


def _field_default(field: Field) -> str:
    plain = {
        "index": "NULL",
        "int": f"{field.default}L",
        "float": field.default,
        "bool": "FALSE" if field.default == "0" else "TRUE",
    }
    return plain.get(field.kind) or f'"{enum_word(field.default)}"'
