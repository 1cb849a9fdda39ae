"""The operators of the Python package, with their types and documentation."""

import re

from python_calls import Body, plain_value
from python_signatures import Parameter, asked_output, field_parameter, parameters
from python_text import INDENT, bracketed, docstring, import_from, imports, sorted_names
from table import Enum, Family, Field, Operator, Options, enum_word
from text import NOTICE

FOLDER = "bindings/python/strewn/_operators"
# They follow Python's habits further than the table can say, so by_hand.py has them.
BY_HAND = ("copy", "hash_grid", "multi_embedding_bag", "range", "slice", "split")
OFFERED = {
    "collections.abc": "Iterable",
    "ctypes": "byref",
    "dataclasses": "dataclass",
    "math": "inf",
    "typing": "Any Literal NamedTuple overload",
    "..": "_api _raw",
    ".._context": "call produce",
    ".._errors": "ArgumentError refusal",
    ".._handles": "TensorHandle handle_array",
    ".._operands": "TensorLike destination float_operand float_pair index_operand operand "
    "operand_like operand_pair operands_alike optional_indices optional_like",
    ".._padding": "padding_row",
    ".._tensor": "Tensor new_tensor write_into",
    ".._values": "BOOL U8 DtypeLike Integers choice dtype_code exact_real integer integers options "
    "real",
}
# Where the table's text speaks of C.
REWORDINGS = {
    "-1 for none": "a negative one counts from the table's end",
    "With `bins` -1": "With no `bins`",
}
KEYWORD_DOCS = {
    "out": "a tensor or array to write the result to, in a call that is never recorded",
    "inplace": "change and return `data`, at the cost of the rows written",
    "requires_grad": "make the result a parameter",
}


def files(families: list[Family]) -> dict[str, str]:
    enums = {enum.name: enum for family in families for enum in family.enums}
    modules = {
        family.name: (family, definitions)
        for family in families
        if (definitions := _definitions(family, enums))
    }
    texts = {f"{FOLDER}/{name}.py": _module(*module) for name, module in modules.items()}
    public = {name: list(definitions) for name, (_, definitions) in modules.items()}
    return texts | {f"{FOLDER}/__init__.py": _index(public | {"by_hand": list(BY_HAND)})}


def _index(public: dict[str, list[str]]) -> str:
    names = sorted_names(name for names in public.values() for name in names)
    parts = [
        _heading("The operators, one module for each family of the table"),
        "\n".join(import_from(f".{module}", public[module]) for module in sorted(public)),
        bracketed("__all__ = [", [f'"{name}"' for name in names], "]"),
    ]
    return "\n\n".join(parts) + "\n"


def _heading(title: str) -> str:
    return f'"""{title}.\n\n{NOTICE}\n"""'


def _module(family: Family, definitions: dict[str, str]) -> str:
    code = "\n\n\n".join(definitions.values())
    return f"{_heading(family.title)}\n\n{imports(code, OFFERED)}\n\n\n{code}\n"


def _definitions(family: Family, enums: dict[str, Enum]) -> dict[str, str]:
    """The code of each public name."""
    classes, functions = {}, {}
    for operator in family.operators:
        function = operator.forms[0]
        if result := operator.python.get("result"):
            members = [f"{INDENT}{output.name}: Tensor" for output in function.outputs]
            classes[result] = "\n".join([f"class {result}(NamedTuple):", *members])
        if function.options and (whole := parameters(operator).get("options")):
            classes[whole.type] = _options_class(function.options, whole, enums)
        if function.name not in BY_HAND:
            functions[function.name] = _function(operator, enums)
    return classes | functions


def _options_class(options: Options, parameter: Parameter, enums: dict[str, Enum]) -> str:
    """Options that several calls must share are one object, with a function that reads it."""
    name, kind, _ = parameter
    bullets = [_bullet(field.name, field, enums) for field in options.fields]
    values = [plain_value(f"{name}.{at.name}", at.name, at.kind) for at in options.fields]
    problem = f'f"is a {{type({name}).__name__}}, not a {kind}"'
    lines = [
        f"@dataclass(frozen=True, kw_only=True)\nclass {kind}:",
        docstring(f"The options of `{options.name}`.", bullets) + "\n",
        *(INDENT + field_parameter(field).written() for field in options.fields),
        f"\n\ndef {options.name}_options({name}: {kind}) -> Any:",
        f"{INDENT}if not isinstance({name}, {kind}):",
        f'{INDENT * 2}raise refusal(ArgumentError, "{name}", {problem})',
        bracketed("return options(", [f"_raw.{options.class_name}", *values], ")", INDENT),
    ]
    return "\n".join(lines)


def _reworded(doc: str) -> str:
    for in_c, in_python in REWORDINGS.items():
        doc = doc.replace(in_c, in_python)
    return re.sub(r"STW_\w+", lambda found: f'"{enum_word(found[0])}"', doc)


def _bullet(name: str, field: Field, enums: dict[str, Enum]) -> str:
    enum = enums.get(field.kind) if field.kind != "reduce" else None
    words = f": {', '.join(enum.words[:-1])} or {enum.words[-1]}" if enum else ""
    return f"`{name}`: {_reworded(field.doc)}{words}."


def _doc(operator: Operator, enums: dict[str, Enum]) -> str:
    function = operator.forms[0]
    names = {name: at.name for name, at in parameters(operator).items() if at}
    doc = re.sub(r"`(\w+)`", lambda found: f"`{names.get(found[1], found[1])}`", function.doc)
    bullets = [
        f"`{names[at.name]}`: how values are combined, such as sum, mean or max."
        for at in function.arguments
        if at.kind == "reduce"
    ]
    fields = function.options.fields if function.options else []
    bullets += [_bullet(names[at.name], at, enums) for at in fields if at.name in names]
    bullets += [f"`{name}`: {text}." for name, text in KEYWORD_DOCS.items() if name in names]
    if asked := asked_output(operator):
        bullets.append(f"`{asked}`: give them as a second result.")
    return docstring(_reworded(doc), bullets)


def _function(operator: Operator, enums: dict[str, Enum]) -> str:
    function, listed = operator.forms[0], parameters(operator)

    def head(result: str, *changed: Parameter) -> str:
        items = (listed | {at.name: at for at in changed}).values()
        written = [at.written() if at else "*" for at in items]
        return bracketed(f"def {function.name}(", written, f") -> {result}")

    lines = []
    result = operator.python.get("result", "Tensor" if function.outputs else "None")
    if asked := asked_output(operator):
        lines += ["@overload", head("Tensor: ...", Parameter(asked, "Literal[False]", "False"))]
        lines += [
            "@overload",
            head("tuple[Tensor, Tensor]: ...", Parameter(asked, "Literal[True]")),
        ]
        result = "Tensor | tuple[Tensor, Tensor]"
    return "\n".join([*lines, head(f"{result}:"), _doc(operator, enums), *Body(operator).lines()])
