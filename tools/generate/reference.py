"""The operator reference, docs/operators.md."""

from pathlib import Path

from c_types import signature
from rules import RULES
from table import PEERS, Enum, Family, Operator, Options
from text import NOTICE, blocks, bullets, clang_format, markdown_table, wrap

LANGUAGES = """The signatures are C's. `strewn.hpp` has the same functions for C++, without
the prefix, and each binding's README gives its own names."""


def files(families: list[Family]) -> dict[str, str]:
    index = [
        (family.title, ", ".join(_link(operator.forms[0].name) for operator in family.operators))
        for family in families
        if family.operators
    ]
    parts = [f"<!-- {NOTICE} -->", "# Operators", markdown_table(("Family", "Operators"), index)]
    parts += [LANGUAGES, "## Rules"]
    parts += [f"### {title}\n\n{bullets(rules)}" for title, rules in RULES.items()]
    for family in families:
        parts += [f"## {family.title}", *map(_enum, family.enums)]
        parts += [*map(_operator, family.operators), *map(_options, family.options)]
    return {"docs/operators.md": blocks(*parts)}


def _link(heading: str) -> str:
    return f"[`{heading}`](#{heading})"


def _enum(enum: Enum) -> str:
    rows = [(f"`STW_{name}`", doc) for name, doc in enum.values.items()]
    return f"### stw_{enum.name}\n\n{enum.doc}\n\n{markdown_table(('Value', 'Meaning'), rows)}"


def _options(options: Options) -> str:
    rows = [(f"`{at.name}`", at.kind, f"`{at.default}`", at.doc) for at in options.fields]
    return (
        f"### {options.c_name}\n\n{markdown_table(('Field', 'Type', 'Default', 'Meaning'), rows)}"
    )


def _operator(operator: Operator) -> str:
    plain = operator.forms[0]
    declarations = "".join(f"{signature(function)};\n" for function in operator.forms)
    parts = [f"### {plain.name}", f"```c\n{clang_format(declarations, Path(__file__ + '.h'))}```"]
    parts.append("\n".join(wrap(plain.doc)))
    notes = [f"See [the `_{at.form}` forms](#the-_{at.form}-forms)." for at in operator.forms[1:]]
    nullable = [f"`{argument.name}`" for argument in plain.arguments if argument.optional]
    nullable += [f"`{output.name}`" for output in plain.outputs if output.optional]
    if nullable:
        notes.append(f"May be null: {', '.join(nullable)}.")
    if plain.options:
        notes.append(f"Options: {_link(plain.options.c_name)}.")
    if notes:
        parts.append("\n".join(notes))
    if any(operator.like.values()):
        parts.append(
            markdown_table(PEERS, [[f"`{at}`" if at else "" for at in operator.like.values()]])
        )
    return "\n\n".join(parts)
