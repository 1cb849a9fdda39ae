"""The optimizers' algorithms and settings in Go."""

import textwrap

import go_options
from go_text import HEAD, comment, prose
from optimizer_table import Optimizers, read_optimizers
from table import Family
from text import blocks


def files(families: list[Family]) -> dict[str, str]:
    table = read_optimizers()
    return {"bindings/go/optimizer_generated.go": _source(table, families)}


def _source(table: Optimizers, families: list[Family]) -> str:
    declared = {
        go_options.setting(field) for at in families for one in at.options for field in one.fields
    }
    algorithms = [
        comment(f"{at.name}: {at.doc}", "\t") + f"\n\t{at.name} Algorithm = raw.{at.word.upper()}"
        for at in table.algorithms
    ]
    docs, options = [], []
    for setting in table.settings:
        name = go_options.setting(setting)
        doc = prose(table.describe(setting, "{constant}"), {})
        docs.append(
            textwrap.fill(
                f"[{name}]: {doc}", 100, initial_indent="//   - ", subsequent_indent="//     "
            )
        )
        if setting.kind in go_options.GO_TYPES and name not in declared:
            kind = go_options.go_type(setting.kind)
            options.append(f"// {name} is an option: see [OptimizerOption].\ntype {name} {kind}")
        options.append(go_options.setter(setting, "Optimizer"))
    return blocks(
        HEAD,
        "package strewn",
        'import "strewn/internal/raw"',
        comment("An Algorithm is an optimizer's formula. Formulas and defaults are PyTorch's.")
        + "\ntype Algorithm int",
        "\n".join(["const (", *algorithms, ")"]),
        go_options.enum_type(table.sparse_rule),
        "// An OptimizerOption is one of these. An algorithm ignores those of the others.\n//\n"
        + "\n".join(docs)
        + "\ntype OptimizerOption interface{ setOptimizer(*raw.OptimizerOptions) }",
        *options,
    )
