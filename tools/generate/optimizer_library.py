"""The optimizers' algorithms and settings in the C API, in the library and in the reference."""

from c_types import plain_type
from optimizer_table import Algorithm, Optimizers, Setting, read_optimizers
from table import Family
from text import NOTICE, block_comment, blocks, bullets, enum_declaration, markdown_table

HEADER = "include/strewn/optimizer_options.h"
INTRODUCTION = """\
A step merges each parameter's pending gradient by row, and updates the parameter and its state
in one pass. Formulas and defaults are PyTorch's. The [guide](guide.md) trains a model, and
[`optimizer.h`](../include/strewn/optimizer.h) has the rules of steps, groups and saved state."""


def files(_: list[Family]) -> dict[str, str]:
    table = read_optimizers()
    return {
        HEADER: header(),
        "lib/optim/table.hpp": _library(table),
        "docs/optimizers.md": _reference(table),
    }


def header() -> str:
    table = read_optimizers()
    algorithms = {at.constant.removeprefix("STW_"): at.doc for at in table.algorithms}
    rule = table.sparse_rule
    fields = "\n".join(
        f"{block_comment(table.describe(at, '{constant}'))}\n{plain_type(at.kind)} {at.name};"
        for at in table.settings
    )
    return blocks(
        f"/* The algorithms and settings of optimizer.h. {NOTICE} */\n"
        "#ifndef STREWN_OPTIMIZER_OPTIONS_H\n#define STREWN_OPTIMIZER_OPTIONS_H",
        '#include "base.h"',
        enum_declaration("algorithm", "An optimizer's formula.", algorithms, first=1),
        enum_declaration(rule.name, rule.doc, rule.values),
        "/* The settings of one group of parameters. An algorithm ignores those of the others. */\n"
        "typedef struct stw_optimizer_options {\nint64_t struct_size;\nstw_algorithm algorithm;\n"
        f"{fields}\n}} stw_optimizer_options;",
        "#endif",
    )


def _setting(setting: Setting, table: Optimizers) -> str:
    fields = [f'.name = "{setting.name}"']
    if setting.kind == "float":
        fields.append(f".real = &stw_optimizer_options::{setting.name}")
    else:
        fields.append(f".choice = &stw_optimizer_options::{setting.name}")
        fields += [f".choices = {len(table.sparse_rule.values)}"] * (setting.kind != "bool")
    if setting.fraction:
        fields.append(".is_fraction = true")
    if setting.needs:
        fields.append(f".needs = {[at.name for at in table.settings].index(setting.needs)}")
    takers = " | ".join(f"1 << {algorithm.constant}" for algorithm in table.takers(setting))
    return f"{{{', '.join(fields)}, .algorithms = {takers}}},"


def _state(algorithm: Algorithm) -> str:
    state = algorithm.state
    fields = [f'.{key} = "{state[key]}"' for key in ("first", "second") if key in state]
    fields += [f".{key} = true" for key in ("by_row", "steps") if state.get(key)]
    return f"{{{', '.join(fields)}}},"


def _defaults(table: Optimizers) -> str:
    lines = []
    for setting in table.settings:
        value = setting.default
        for algorithm in reversed(table.algorithms):
            if default := algorithm.defaults.get(setting.name):
                value = f"algorithm == {algorithm.constant} ? {default} : {value}"
        lines.append(f".{setting.name} = {value},")
    return (
        "constexpr stw_optimizer_options defaults_of(stw_algorithm algorithm) {\nreturn {\n"
        ".struct_size = sizeof(stw_optimizer_options), .algorithm = algorithm,\n"
        + "\n".join(lines)
        + "};\n}"
    )


def _library(table: Optimizers) -> str:
    settings = "\n".join(_setting(setting, table) for setting in table.settings)
    states = "\n".join(map(_state, table.algorithms))
    return blocks(
        f"// Each algorithm's settings, defaults and state.\n// {NOTICE}\n#pragma once",
        '#include "optim/algorithms.hpp"',
        "namespace stw::optim {",
        f"inline constexpr Setting kSettings[] = {{\n{settings}\n}};",
        f"// In the order of the algorithms' numbers.\n"
        f"inline constexpr StateLayout kStates[] = {{\n{states}\n}};",
        _defaults(table),
        "}  // namespace stw::optim",
    )


def _reference(table: Optimizers) -> str:
    def row(algorithm: Algorithm) -> list[str]:
        state = [algorithm.state[key] for key in ("first", "second") if key in algorithm.state]
        state += ["steps", "row_steps"] * algorithm.state.get("steps", False)
        names = (", ".join(f"`{name}`" for name in at) for at in (algorithm.settings, state))
        return [algorithm.name, f"`{algorithm.constant}`", algorithm.doc, *names]

    settings = [
        [f"`{at.name}`", f"`{at.python}`" * (at.python != at.name), table.describe(at, "`{}`")]
        for at in table.settings
    ]
    settings[0][1] = "`lr`"
    rule = table.sparse_rule
    rules = zip(rule.words, rule.values.values(), strict=True)
    return blocks(
        f"<!-- {NOTICE} -->",
        "# Optimizers",
        INTRODUCTION,
        markdown_table(
            ("Algorithm", "In C", "Rule", "Its own settings", "Saved state"),
            map(row, table.algorithms),
        ),
        "`momentum` is kept only when that setting is above 0, and `row_steps` only under that "
        "sparse rule.",
        "## Settings",
        "Numbers are finite and not negative.",
        markdown_table(("Setting", "In Python", "Meaning"), settings),
        "## Sparse rules",
        rule.doc,
        bullets(f"`{word}`: {doc}." for word, doc in rules),
    )
