"""The R function of each operator, and a manual page for each family."""

import re
import textwrap

from r_signatures import Formal, asked_outputs, formals, functions, written
from table import Enum, Family, Function, enum_word
from text import NOTICE, blocks

FOLDER = "bindings/r"
LINE_WIDTH = 100
USAGE_WIDTH = 88  # R CMD check takes no more than 90
# R/indexing.R gives it R's bounds.
BY_HAND = ("slice",)
KIND_DOCS = {
    "tensor": "a tensor, or R's values",
    "foreign": "a tensor on any device, or R's values",
    "indices": "indices from 1: a tensor, whole numbers or a factor",
    "destination": "the tensor that the call changes",
    "axis": "an axis from 1, or from -1 for the last",
    "axes": "axes from 1, or from -1 for the last",
    "shape": "extents, as `dim` gives them",
    "int": "a whole number",
    "float": "a number",
    "dtype": 'an element type, such as `"f32"`',
    "output": "whether to give this result too",
}
# Where the table's text counts from 0, or speaks of C.
REWORDINGS = {
    "; -1 for none": "; `NULL` for none",
    "may be null, or hold nulls": "may be `NULL`, or hold `NULL`s",
    "along axis 1,": "along axis 2,",
    "(1, 0), (2, 0), (2, 1), (3, 0)": "(2, 1), (3, 1), (3, 2), (4, 1)",
    "into `count` views": "into a list of views",
    "\n`parts` has room for `count` handles.": "",
    "start at the index base": "start at 1",
    "the context's seed": "R's random numbers",
}


def files(families: list[Family]) -> dict[str, str]:
    enums = {enum.name: enum for family in families for enum in family.enums}
    definitions = [_definition(at) for at in functions(families) if at.name not in BY_HAND]
    pages = {
        f"{FOLDER}/man/operators-{family.name}.Rd": _page(family, enums)
        for family in families
        if family.operators
    }
    return {f"{FOLDER}/R/operators.R": blocks(f"# The operators. {NOTICE}", *definitions), **pages}


def _filled(opening: str, items: list[str], closing: str, width: int) -> str:
    """`items` after `opening`, on lines that start below the first."""
    glued = ", ".join(item.replace(" ", "\0") for item in items) + closing.replace(" ", "\0")
    indent = " " * len(opening)
    text = textwrap.fill(
        glued, width, initial_indent=opening, subsequent_indent=indent, break_on_hyphens=False
    )
    return text.replace("\0", " ")


def _listed(function: Function) -> list[str]:
    return [f"{at.name} = {at.default}" if at.default else at.name for at in formals(function)]


def _definition(function: Function) -> str:
    head = _filled(f"stw_{function.name} <- function(", _listed(function), ") {", LINE_WIDTH)
    passed = [f"C_{function.name}", *(formal.name for formal in formals(function))]
    opening, closing = ("  invisible(.Call(", "))") if written(function) else ("  .Call(", ")")
    return f"{head}\n{_filled(opening, passed, closing, LINE_WIDTH)}\n}}"


def _marked_up(doc: str) -> str:
    doc = re.sub(r"STW_\w+", lambda found: f'`"{enum_word(found[0])}"`', doc)
    for in_c, in_r in REWORDINGS.items():
        doc = doc.replace(in_c, in_r)
    doc = re.sub(r"([%{}\\])", r"\\\1", doc)
    return re.sub(r"`([^`]+)`", r"\\code{\1}", doc)


def item(name: str, doc: str) -> str:
    paragraphs = _marked_up(doc).split("\n\n")
    paragraphs[0] = f"\\item{{{name}}}{{{paragraphs[0]}"
    filled = (textwrap.fill(at, LINE_WIDTH, break_on_hyphens=False) for at in paragraphs)
    return "\n\n".join(filled) + "}"


def _formal_doc(formal: Formal, enums: dict[str, Enum]) -> str:
    if enum := enums.get(formal.kind):
        words = "; ".join(f'`"{enum_word(name)}"`: {doc}' for name, doc in enum.values.items())
        return f"{enum.doc} {words}"
    if formal.is_list:
        return "whole numbers" if formal.kind == "int" else f"a list, each {KIND_DOCS[formal.kind]}"
    return formal.doc or KIND_DOCS[formal.kind]


def _operator_doc(function: Function) -> str:
    if function.form:
        plain = function.name.removesuffix(f"_{function.form}")
        return f"`stw_{plain}`, written to `{written(function)}`, which it returns invisibly."
    if len(function.outputs) < 2:
        return function.doc
    names = ", ".join(f"`{output.name}`" for output in function.outputs)
    alone = len(asked_outputs(function)) == len(function.outputs) - 1
    ending = ", or the first alone if no other is asked for" if alone else ""
    return f"{function.doc}\n\nThe result is a list of {names}{ending}."


def _page(family: Family, enums: dict[str, Enum]) -> str:
    listed = [function for function in family.functions if function.name not in BY_HAND]
    docs: dict[str, dict[str, None]] = {}
    for function in listed:
        for formal in formals(function):
            docs.setdefault(formal.name, {})[_formal_doc(formal, enums)] = None
    usage = (_filled(f"stw_{at.name}(", _listed(at), ")", USAGE_WIDTH) for at in listed)
    arguments = (item(name, "; or ".join(texts) + ".") for name, texts in docs.items())
    details = (item(f"\\code{{stw_{at.name}}}", _operator_doc(at)) for at in listed)
    lines = [
        f"% {NOTICE}",
        f"\\name{{operators-{family.name}}}",
        f"\\alias{{operators-{family.name}}}",
        *(f"\\alias{{stw_{function.name}}}" for function in listed),
        f"\\title{{{family.title}}}",
        "\\description{One family of operators. \\link{operators} has the rules that all share.}",
        *("\\usage{", *usage, "}"),
        *("\\arguments{", *arguments, "}"),
        *("\\details{", "\\describe{", *details, "}", "}"),
    ]
    return "\n".join(lines) + "\n"
