"""The layout of generated Julia, and the table's documentation in Julia's terms."""

import re
import textwrap
from collections.abc import Sequence
from functools import partial

LINE_WIDTH = 100
INDENT = "    "

TYPE_NAMES = {
    "f32": "Float32",
    "f64": "Float64",
    "f16": "Float16",
    "bf16": "BFloat16",
    "u8": "UInt8",
    "i32": "Int32",
    "u32": "UInt32",
    "i64": "Int64",
    "bool": "Bool",
}

# Dimensions are reversed. Where two phrases start at one place, the earlier one wins.
PHRASES = {
    "row-sparse": "row-sparse",
    "row-major": "column-major",
    "an f64": "a Float64",
    "an f32": "a Float32",
    "first axis": "last dimension",
    "last axis": "first dimension",
    "an axis": "`dims`",
    "`axis`": "`dims`",
    "`axes`": "`dims`",
    "`shape`": "`size`",
    "broadcast as in NumPy": "broadcast",
    "the `_into` form": "the `!` form",
    "the context's seed": "the task's random numbers",
    "may be null, or hold nulls": "may be `nothing`, or hold it",
    "leading": "trailing",
    "axis": "dimension",
    "axes": "dimensions",
    "shape": "size",
    "rows": "columns",
    "row": "column",
    **TYPE_NAMES,
}
_PHRASE = re.compile(rf"(?<!\w)(?:{'|'.join(map(re.escape, PHRASES))})(?!\w)", re.I)
# A shape or a subscript, but no interval.
_LIST = re.compile(r"(?<!\bin )(?<!within )(?<!outside )([\w)]?)\[([^][()]*)\]")


def bracketed(
    opening: str, items: Sequence[str], closing: str, keywords: Sequence[str] = (), indent: str = ""
) -> str:
    """A call or a signature: on one line if it fits, and otherwise with its items filled in."""
    marked = [f"{item}," for item in (*items, *keywords)]
    if keywords:
        marked[len(items) - 1] = f"{items[-1]};"
    line = f"{indent}{opening}{' '.join(marked).removesuffix(',')}{closing}"
    if len(line) <= LINE_WIDTH:
        return line
    lines = [indent + opening]
    for item in marked:
        if len(lines) > 1 and len(f"{lines[-1]} {item}") <= LINE_WIDTH:
            lines[-1] += f" {item}"
        else:
            lines.append(indent + INDENT + item)
    return "\n".join([*lines, indent + closing])


def statements(keyword: str, names: Sequence[str]) -> str:
    """As many lines that start with `keyword` as the names fill."""
    lines = textwrap.wrap(", ".join(names), LINE_WIDTH - len(keyword) - 1)
    return "\n".join(f"{keyword} {line.removesuffix(',')}" for line in lines)


def _phrase(match: re.Match[str]) -> str:
    found = match[0]
    new = PHRASES.get(found[0].lower() + found[1:], found)
    return new[0].upper() + new[1:] if found[0].isupper() else new


def _reversed_list(match: re.Match[str]) -> str:
    items = match[2].split(", ")[::-1]
    if match[1]:
        return f"{match[1]}[{', '.join(items)}]"
    return f"`({', '.join(items)}{',' if len(items) == 1 and items != ['...'] else ''})`"


def in_julia_terms(doc: str) -> str:
    paragraphs = "\n\n".join(" ".join(part.split()) for part in doc.split("\n\n"))
    return _PHRASE.sub(_phrase, _LIST.sub(_reversed_list, paragraphs))


def docstring(signature: str, doc: str, bullets: Sequence[str] = ()) -> str:
    fill = partial(textwrap.fill, width=LINE_WIDTH, break_on_hyphens=False)
    parts = [signature, *map(fill, doc.split("\n\n"))]
    items = [fill(f"- {item}", subsequent_indent="  ") for item in bullets]
    return '"""\n' + "\n\n".join([*parts, "\n".join(items)]).rstrip() + '\n"""'
