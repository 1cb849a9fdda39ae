"""Julia's operators: reversed dimensions, `dims`, keywords for options, and `!` forms."""

import re
from typing import NamedTuple

from julia_text import INDENT, bracketed, docstring, in_julia_terms, statements
from table import Argument, Enum, Family, Field, Function, enum_word
from text import NOTICE, blocks

FOLDER = "bindings/julia/src/operators"

# Reversing the dimensions changes their arguments or results, so mirrored.jl has them.
BY_HAND = ("matmul", "nonzero", "slice")
TAKE_COORDINATES = ("gather_nd", "scatter_nd")
# Their results remember the tensor whose memory they share.
VIEWS = ("expand", "reshape", "transpose")
ELEMENTWISE_FAMILIES = ("activation", "arithmetic", "comparison", "functions")
# Julia spells these with dots, or has a function of that name.
NOT_EXPORTED_FAMILIES = ("arithmetic", "comparison", "functions", "reduction")
TAKEN_NAMES = (
    *("copy", "copy!", "cumsum", "detach", "fill!", "range", "rank", "repeat", "reshape"),
    *("searchsorted", "sort", "split", "stack", "take!", "tanh", "transpose", "unique"),
)
POSITIONAL_OPTIONALS = ("offsets", "scale", "bias")

# In place of the table's, where a change of words is not enough.
DOCS = {
    "attention": "Scaled dot-product attention of `query` `(width, queries, ...)`, `key` `(width, "
    "keys, ...)` and `value` `(outputs, keys, ...)`, as `(outputs, queries, ...)`. `mask` is "
    "Bool, and hides the keys where it is false. `bias` is added to the scaled dot products. Both "
    "broadcast to `(keys, queries, ...)`. A query that sees no key gives zeros.",
    "embedding": "The columns of `table` `(width, entries)` at `indices`, as `(width, "
    "size(indices)...)`. The padding id gives its column like any other. A quantised table gives "
    "Float32. The table's gradient is row-sparse.",
    "gather_nd": "Picks slices by coordinates, which are `CartesianIndex`es or lie along the first "
    "dimension of `indices`. They address the last dimensions of `data` before its batch "
    "dimensions, so `[i, j]` picks `data[:, i, j]` from three. The result has the dimensions of "
    "`data` that remain, then the others of `indices`. Without batch dimensions, the gradient of "
    "`data` is row-sparse.",
    "linear": "`weight' * data .+ bias`, for `data` `(inputs, ...)`, `weight` `(inputs, outputs)` "
    "and `bias` `(outputs,)`. That is how a weight from PyTorch loads.",
    "pairwise_dots": "The feature interaction of a DLRM: the dot products of all pairs of columns "
    "of floating-point `data` `(width, columns, ...)`, as `(pairs, ...)`, in the order (2, 1), "
    "(3, 1), (3, 2), (4, 1) and so on.",
    "reshape": "The same elements in another size, of which one extent may be `:` to take the "
    "rest. The result is a view where the strides allow it, and otherwise a read-only copy.",
    "split": "Cuts `data` along `dims` into views, whose extents `sizes` sum to its own.",
    "take_along_axis": "Picks one element for each index: along dimension 1, `out[i, j] = "
    "data[indices[i, j], j]`. Both have the same number of dimensions, and the others broadcast.",
    "scatter_along_axis": "`index_reduce` for single elements: along dimension 1, `source[i, j]` "
    "goes to `data[indices[i, j], j]`. `indices` broadcasts to `data` on the other dimensions, and "
    "`source` to `indices`.",
    "transpose": "A view whose dimension i is dimension `dims[i]` of `data`. With no `dims`, their "
    "order is reversed.",
}
MODE_DOCS = {
    "raise": "it fails the call, as one below 1 does in any mode",
    "clip": "it becomes the last",
    "wrap": "it is taken as by `mod1`",
    "fill": "a gather gives the fill value, and a scatter writes nothing",
}

PLAIN_TYPES = {"int": "Integer", "float": "Real", "bool": "Bool", "index": "Maybe{Integer}"}


class Parameter(NamedTuple):
    name: str
    type: str
    default: str = ""
    is_keyword: bool = False

    def written(self, typed: bool) -> str:
        head = f"{self.name}::{self.type}" if typed else self.name
        return f"{head}={self.default}" if self.default else head


def files(families: list[Family]) -> dict[str, str]:
    enums = {enum.name: enum for family in families for enum in family.enums}
    texts = {f"{FOLDER}/all.jl": _index(families), f"{FOLDER}/exports.jl": _exports(families)}
    for family in filter(lambda family: family.operators, families):
        parts = [
            _function(family, operator.forms[0], function, enums)
            for operator in family.operators
            for function in operator.forms
            if function.name not in BY_HAND
        ]
        texts[f"{FOLDER}/{family.name}.jl"] = blocks(f"# {family.title}. {NOTICE}", *parts)
    return texts


def _index(families: list[Family]) -> str:
    functions = [(family.name, item) for family in families for item in family.functions]
    enums = [
        bracketed(f"const {enum.name.upper()} = (", [f":{word}" for word in enum.words], ")")
        for family in families
        for enum in family.enums
    ]
    random = [f'"{item.name}"' for _, item in functions if "random" in item.traits]
    elementwise = [item.name for family, item in functions if family in ELEMENTWISE_FAMILIES]
    unary = [f":{item.name}" for family, item in functions if family == "functions"]
    return blocks(
        f"# {NOTICE}",
        "\n".join(enums),
        "\n".join(f'include("{family.name}.jl")' for family in families if family.operators),
        bracketed("const RANDOM = (", random, ")"),
        bracketed("const Elementwise = Union{", [f"typeof({name})" for name in elementwise], "}"),
        bracketed("const FUNCTIONS = (", unary, ")"),
        statements("public", [_name(item) for _, item in functions]),
    )


def _exports(families: list[Family]) -> str:
    names = [
        _name(function)
        for family in families
        for function in family.functions
        if not (family.name in NOT_EXPORTED_FAMILIES or _name(function) in TAKEN_NAMES)
    ]
    return blocks(
        f"# {NOTICE}", statements("using .Operators:", names), statements("export", names)
    )


def _destination(function: Function) -> str | None:
    written = (item.name for item in function.arguments if item.kind == "destination")
    return "out" if function.form == "into" else next(written, None)


def _name(function: Function) -> str:
    return function.name.removesuffix(f"_{function.form}") + ("!" if _destination(function) else "")


def _parameter(family: Family, function: Function, argument: Argument) -> Parameter:
    name, kind = argument.name, argument.kind
    default = (argument.default or "").replace("inf", "Inf")
    if argument.is_tensor or argument.is_list:
        plain = "Writable" if kind == "destination" else "TensorLike"
        type_name = "List" if argument.is_list else plain
        if argument.optional:
            is_keyword = name not in POSITIONAL_OPTIONALS or function.name == "search"
            return Parameter(name, f"Maybe{{{type_name}}}", "nothing", is_keyword)
        return Parameter(name, type_name)
    if kind == "axis":
        # Joins and splits go along dimension 1, as Julia's do.
        moves_slices = default == "0" and family.name != "layout"
        return Parameter("dims", "Integer", "ndims(data)" if moves_slices else "1", True)
    if kind == "axes":
        return Parameter("dims", "Union{Integer,List}", "()", True)
    if kind == "shape":
        return Parameter("size", "List")
    if kind == "dtype":
        return Parameter("T", "Type")
    if kind in PLAIN_TYPES:
        return Parameter(name, PLAIN_TYPES[kind], default)
    return Parameter(name, "Symbol", default and f":{default}", True)


def keyword(field: Field) -> Parameter:
    if field.kind not in PLAIN_TYPES:
        return Parameter(field.name, "Symbol", f":{enum_word(field.default)}", True)
    defaults = {"index": "nothing", "bool": str(field.default == "1").lower()}
    return Parameter(
        field.name, PLAIN_TYPES[field.kind], defaults.get(field.kind, field.default), True
    )


def _plain_value(name: str, kind: str) -> str:
    return name if kind in PLAIN_TYPES else f"choice({name}, {kind.upper()}, :{name})"


def _operand(operator: str, argument: Argument, function: Function) -> str:
    name = argument.name
    if argument.is_list:
        return f"Operands({name}, :{name})"
    if argument.kind == "destination":
        return f"Destination({name}, :{name})"
    if argument.kind == "indices" and operator in TAKE_COORDINATES:
        return f"Coordinates({name})"
    if operator == "transfer":  # it is never recorded
        return f"Operand(readable({name}), :{name})"
    values = [item.name for item in function.partners] + ["out"] * (function.name == "copy_into")
    partners = [other for other in values if other != name and name in values]
    return f"Operand({', '.join([name, f':{name}', *partners[:1]])})"


def _passed(operator: str, function: Function) -> list[str]:
    """What follows the context in the C call, but for the outputs."""
    passed = []
    for item in function.arguments:
        if item.is_tensor:
            passed.append(_operand(operator, item, function))
        elif item.is_list:
            passed.append(f"collect(Int64, {item.name})")
        else:
            special = {
                "axis": "axis(dims)",
                "axes": "axis_list(dims)...",
                "shape": "shape(size)...",
                "dtype": "type_code(T)",
            }
            passed.append(special.get(item.kind) or _plain_value(item.name, item.kind))
        if item.ends_lists:
            lists = ", ".join(other.name for other in function.arguments if other.is_list)
            passed.append(f"shared_length(; {lists})")
    passed += ["settings"] if function.options else []
    return passed + (["Destination(out, :out)"] if function.form == "into" else [])


def _setting(field: Field) -> str:
    if field.kind == "index":
        return f"something({field.name}, {field.default})"
    return _plain_value(field.name, field.kind)


def _asked_outputs(family: Family, function: Function) -> list[str]:
    """Only some reductions have positions, so the caller asks for them."""
    return [item.name for item in function.outputs if item.optional and family.name == "segment"]


def _body(family: Family, operator: str, function: Function) -> list[str]:
    def line(opening: str, items: list[str]) -> str:
        return bracketed(opening, items, ")", indent=INDENT)

    lines = [f"{INDENT}draw_seed()"] if "random" in function.traits else []
    if function.options:
        fields = map(_setting, function.options.fields)
        lines.append(line("settings = options(", [f"Raw.{function.options.c_name}", *fields]))
    passed = [f"Raw.stw_{function.name}", *_passed(operator, function)]
    if destination := _destination(function):
        return [*lines, line("call(", passed), f"{INDENT}return {destination}"]
    if function.gives_list:
        count = next(item.name for item in function.arguments if item.is_list)
        return [*lines, line("return produce_list(", [f"length({count})", *passed])]
    if len(function.outputs) == 1:
        producer = "produce_view" if operator in VIEWS else "produce"
        return [*lines, line(f"return {producer}(", passed)]
    names = ", ".join(f":{item.name}" for item in function.outputs)
    if asked := _asked_outputs(family, function):
        lines.append(line("arguments = (", passed))
        lines.append(f"{INDENT}{asked[0]} || return produce_first(arguments...)")
        passed = ["arguments..."]
    return [*lines, line("return produce_named(", [f"Val(({names}))", *passed])]


def _bullet(field: Field, enums: dict[str, Enum]) -> str:
    doc = in_julia_terms(field.doc).replace("-1 for none", "`nothing` for none")
    doc = re.sub(r"STW_[A-Z]+_(\w+)", lambda match: f"`:{match[1].lower()}`", doc)
    text = f"`{field.name}`: {doc}."
    if field.kind in enums and field.kind != "reduce":
        enum = enums[field.kind]
        docs = dict(zip(enum.words, enum.values.values(), strict=True))
        if field.kind == "index_mode":
            text, docs = f"`{field.name}`: for an index past the end.", MODE_DOCS
        text += "".join(f" `:{word}`: {doc}." for word, doc in docs.items())
    return text


def _doc(family: Family, plain: Function, function: Function) -> str:
    if function.form and plain.name != "copy":
        place = "into `out`, which is never recorded" if function.form == "into" else "in place"
        return f"[`{plain.name}`](@ref) {place}."
    doc = DOCS.get(plain.name) or in_julia_terms(plain.doc)
    if len(function.outputs) > 1:
        result = f"gives `(; {', '.join(item.name for item in function.outputs)})`."
        asked = _asked_outputs(family, function)
        doc += f"\n\nWith `{asked[0]}=true` it {result}" if asked else f"\n\nIt {result}"
    return doc


def _function(family: Family, plain: Function, function: Function, enums: dict[str, Enum]) -> str:
    fields = function.options.fields if function.options else []
    parameters = [Parameter("out", "Writable")] if function.form == "into" else []
    parameters += [_parameter(family, function, item) for item in function.arguments]
    parameters += map(keyword, fields)
    parameters += [Parameter(at, "Bool", "false", True) for at in _asked_outputs(family, function)]

    def signature(opening: str, typed: bool, indent: str = "") -> str:
        positional = [item.written(typed) for item in parameters if not item.is_keyword]
        keywords = [item.written(typed) for item in parameters if item.is_keyword]
        return bracketed(f"{opening}{_name(function)}(", positional, ")", keywords, indent)

    bullets = [] if function.form else [_bullet(field, enums) for field in fields]
    doc = docstring(signature("", False, INDENT), _doc(family, plain, function), bullets)
    return "\n".join(
        [doc, signature("function ", True), *_body(family, plain.name, function), "end"]
    )
