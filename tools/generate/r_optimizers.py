"""The optimizers' algorithms and settings in R."""

import textwrap

import r_functions
from optimizer_table import Optimizers, read_optimizers
from table import Family
from text import NOTICE, blocks


def files(_: list[Family]) -> dict[str, str]:
    table = read_optimizers()
    return {
        "bindings/r/R/algorithms.R": _source(table),
        "bindings/r/man/algorithms.Rd": _page(table),
    }


def _source(table: Optimizers) -> str:
    names = ", ".join(f'"{setting.name}"' for setting in table.settings[1:])
    return blocks(
        f"# {NOTICE}",
        "# The fields of `stw_optimizer_options` that follow the learning rate, in their order.\n"
        f"optimizer_settings <- c(\n{textwrap.indent(textwrap.fill(names, 96), '  ')}\n)",
    )


def _page(table: Optimizers) -> str:
    def section(title: str, items: dict[str, str]) -> list[str]:
        listed = (r_functions.item(f"\\code{{{name}}}", doc) for name, doc in items.items())
        return [f"\\section{{{title}}}{{", "\\describe{", *listed, "}", "}"]

    rule = table.sparse_rule
    settings = {
        at.name: table.describe(at, '`"{}"`').replace("false", "`FALSE`") for at in table.settings
    }
    rules = {f'"{word}"': doc for word, doc in zip(rule.words, rule.values.values(), strict=True)}
    lines = [
        f"% {NOTICE}",
        "\\name{algorithms}\n\\alias{algorithms}\n\\title{Optimizers' algorithms and settings}",
        "\\description{What \\code{\\link{stw_optimizer}} takes. An algorithm ignores the "
        "settings of the others.}",
        *section("Algorithms", {f'"{at.word}"': at.doc for at in table.algorithms}),
        *section("Settings", settings),
        *section("Sparse rules", rules),
    ]
    return "\n".join(lines) + "\n"
