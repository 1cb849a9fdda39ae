"""Reads and checks the table's optimizers, whose format lib/ops/table/README.md describes."""

import tomllib
from dataclasses import dataclass
from functools import cache
from typing import Any

from table import FOLDER, OPTIMIZERS, Enum, Field, TableError, enum_word


@dataclass(frozen=True)
class Setting(Field):
    fraction: bool  # it lies in [0, 1)
    needs: str | None  # a setting that must be above 0 when this one is
    python: str  # its keyword, which several may share as a tuple


@dataclass(frozen=True)
class Algorithm:
    word: str
    name: str
    doc: str
    extends: str | None  # the name of the one that it takes its settings, defaults and state from
    settings: list[str]  # beside those that all take
    defaults: dict[str, str]  # where they are not the setting's
    state: dict[str, Any]

    @property
    def constant(self) -> str:
        return f"STW_{self.word.upper()}"


@dataclass(frozen=True)
class Optimizers:
    sparse_rule: Enum
    settings: list[Setting]
    algorithms: list[Algorithm]

    @property
    def shared(self) -> list[str]:
        """The settings that no algorithm lists, which all take."""
        own = {name for algorithm in self.algorithms for name in algorithm.settings}
        return [setting.name for setting in self.settings if setting.name not in own]

    def takers(self, setting: Setting) -> list[Algorithm]:
        return [at for at in self.algorithms if setting.name in (*self.shared, *at.settings)]

    def describe(self, setting: Setting, word: str = '"{}"') -> str:
        """Who takes it, what it does and its defaults. `word` spells an enum's value."""
        takers = self.takers(setting)
        groups: dict[str, list[str]] = {}
        for algorithm in takers:
            if default := algorithm.defaults.get(setting.name):
                groups.setdefault(default, []).append(algorithm.name)
        usual = setting.default
        if setting.kind == "bool":
            usual = "false" if usual == "0" else "true"
        elif usual.startswith("STW_"):
            usual = word.format(enum_word(usual), constant=usual)
        defaults = [usual, *(f"{value} for {listed(names)}" for value, names in groups.items())]
        who = "" if takers == self.algorithms else f"for {listed([at.name for at in takers])}, "
        limits = ", in [0, 1)" if setting.fraction else ""
        return f"{who}{setting.doc}{limits} (default {'; '.join(defaults)})"


def listed(names: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))


@cache
def read_optimizers() -> Optimizers:
    try:
        return _optimizers(tomllib.loads((FOLDER / OPTIMIZERS).read_text("utf-8")))
    except KeyError as error:
        raise TableError(f"{OPTIMIZERS}: {error} is missing") from error
    except (TableError, tomllib.TOMLDecodeError) as error:
        raise TableError(f"{OPTIMIZERS}: {error}") from error


def _optimizers(table: dict[str, Any]) -> Optimizers:
    rule = table["enums"]["sparse_rule"]
    settings = [
        Setting(
            name,
            entry["type"],
            str(entry["default"]),
            entry["doc"],
            entry.get("fraction", False),
            entry.get("needs"),
            entry.get("python", name),
        )
        for name, entry in table["settings"].items()
    ]
    algorithms: dict[str, Algorithm] = {}
    for word, entry in table["algorithms"].items():
        base = algorithms[entry["extends"]] if "extends" in entry else None
        algorithm = algorithms[word] = _algorithm(word, entry, base)
        if unknown := {*algorithm.settings, *algorithm.defaults} - table["settings"].keys():
            raise TableError(f"{word} has unknown setting {min(unknown)!r}")
    sparse_rule = Enum("sparse_rule", rule["doc"], rule["values"])
    return Optimizers(sparse_rule, settings, list(algorithms.values()))


def _algorithm(word: str, entry: dict[str, Any], base: Algorithm | None) -> Algorithm:
    unknown = entry.keys() - {"name", "doc", "extends", "settings", "defaults", "state"}
    unknown |= entry.get("state", {}).keys() - {"first", "second", "by_row", "steps"}
    if unknown:
        raise TableError(f"{word} has unknown key {min(unknown)!r}")
    defaults = {name: str(value) for name, value in entry.get("defaults", {}).items()}
    return Algorithm(
        word,
        entry["name"],
        entry["doc"],
        base.name if base else None,
        (base.settings if base else []) + entry.get("settings", []),
        (base.defaults if base else {}) | defaults,
        (base.state if base else {}) | entry.get("state", {}),
    )
