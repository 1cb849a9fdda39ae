"""The optimizers' algorithms and settings in Julia."""

import julia_operators
from julia_text import INDENT, bracketed, docstring, in_julia_terms, statements
from optimizer_table import Algorithm, Optimizers, Setting, read_optimizers
from table import Family
from text import NOTICE, blocks


def files(_: list[Family]) -> dict[str, str]:
    table = read_optimizers()
    return {"bindings/julia/src/algorithms.jl": _source(table)}


def _source(table: Optimizers) -> str:
    def symbols(names: list[str]) -> list[str]:
        return [f":{name}" for name in names]

    def constant(algorithm: Algorithm) -> str:
        taken = [at for at in table.settings if algorithm in table.takers(at)]
        docs = [f"`{at.name}`: {at.doc} (default `{_default(at, algorithm)}`)." for at in taken]
        doc = docstring(
            f"{INDENT}{algorithm.name}(model; settings...)",
            f"{in_julia_terms(algorithm.doc)} It is an [`Optimizer`](@ref).",
            [text.replace("rows", "columns") for text in docs],
        )
        return f"{doc}\nconst {algorithm.name} = Optimizer{{:{algorithm.word}}}"

    own = [f"{at.word}=Symbol[{', '.join(symbols(at.settings))}]" for at in table.algorithms]
    return blocks(
        f"# The optimizers' algorithms and settings.\n# {NOTICE}",
        statements("export", [algorithm.name for algorithm in table.algorithms]),
        *map(constant, table.algorithms),
        "# Each one's own settings, in the order of their numbers in C, from 1.\n"
        + bracketed("const ALGORITHMS = (", own, ")"),
        bracketed("const SHARED_SETTINGS = [", symbols(table.shared), "]"),
        bracketed("const SPARSE_RULES = (", symbols(table.sparse_rule.words), ")"),
    )


def _default(setting: Setting, algorithm: Algorithm) -> str:
    usual = julia_operators.keyword(setting).default
    return algorithm.defaults.get(setting.name, usual)
