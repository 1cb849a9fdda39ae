"""The optimizers' algorithms and settings in JavaScript."""

import js_operators
from js_text import bracketed, camel, documentation, pascal
from optimizer_table import Optimizers, Setting, read_optimizers
from table import Family
from text import NOTICE, blocks


def files(_: list[Family]) -> dict[str, str]:
    table = read_optimizers()
    return {"bindings/js/src/generated/optimizers.ts": _source(table)}


def _source(table: Optimizers) -> str:
    def member(setting: Setting) -> js_operators.Setting:
        kind = js_operators.PLAIN_TYPES.get(setting.kind, pascal(setting.kind))
        doc = table.describe(setting)
        return js_operators.Setting(camel(setting.name), kind, f"{doc[0].upper()}{doc[1:]}.")

    numbers = [f"{at.word}: {number}" for number, at in enumerate(table.algorithms, 1)]
    meanings = "".join(f'\n\n`"{at.word}"`: {at.doc}' for at in table.algorithms)
    readers = {"float": '"real"', "bool": '"flag"'}
    fields = [f"{camel(at.name)}: {readers.get(at.kind, at.kind.upper())}" for at in table.settings]
    return blocks(
        f"// The optimizers' algorithms and settings.\n// {NOTICE}",
        bracketed("export const ALGORITHM = {", numbers, "};")
        + "\n"
        + documentation(f"An optimizer's formula.{meanings}")
        + "\nexport type Algorithm = keyof typeof ALGORITHM;",
        js_operators.enum_type(table.sparse_rule),
        "/** The settings of a group of parameters, with PyTorch's defaults. */\n"
        + js_operators.interface("OptimizerOptions", [member(at) for at in table.settings]),
        bracketed("export const FIELDS = {", ["algorithm: ALGORITHM", *fields], "} as const;"),
    )
