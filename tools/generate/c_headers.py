"""The public C headers: one for each family, and one that includes them all."""

from c_types import init_signature, plain_type, signature
from rules import RULES
from table import Family, Field, Function, Options
from text import NOTICE, block_comment, blocks, bullets, comment, enum_declaration

FOLDER = "include/strewn/operators"


def files(families: list[Family]) -> dict[str, str]:
    includes = "\n".join(f'#include "operators/{family.name}.h"' for family in families)
    headers = {f"{FOLDER}/{family.name}.h": _family(family) for family in families}
    rules = "\n\n".join(f"{title}:\n{bullets(items)}" for title, items in RULES.items())
    whole = _header("Every operator", "OPERATORS", comment(rules.splitlines()), includes)
    return headers | {f"{FOLDER}.h": whole}


def _header(title: str, guard: str, *parts: str) -> str:
    top = f"/* {title}. {NOTICE} */\n#ifndef STREWN_{guard}_H\n#define STREWN_{guard}_H"
    return blocks(top, *parts, "#endif")


def _family(family: Family) -> str:
    return _header(
        family.title,
        f"OPERATORS_{family.name.upper()}",
        '#include "../base.h"' if family.name == "common" else '#include "common.h"',
        *(enum_declaration(enum.name, enum.doc, enum.values) for enum in family.enums),
        *map(_options, family.options),
        *map(_function, family.functions),
    )


def _field(field: Field) -> str:
    default = field.default
    if field.kind == "bool":
        default = "false" if default == "0" else "true"
    comment = block_comment(f"{field.doc} (default {default})")
    return f"{comment}\n{plain_type(field.kind)} {field.name};"


def _options(options: Options) -> str:
    return "\n".join(
        [
            f"typedef struct {options.c_name} {{",
            "int64_t struct_size;",
            *map(_field, options.fields),
            f"}} {options.c_name};",
            f"STW_API {init_signature(options)};",
        ]
    )


def _function(function: Function) -> str:
    doc = function.doc
    if skippable := [f"`{output.name}`" for output in function.outputs if output.optional]:
        doc += f" Pass null for {' or '.join(skippable)} to skip it."
    return f"{block_comment(doc)}\nSTW_API {signature(function)};"
