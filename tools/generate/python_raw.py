"""The ctypes layer of the Python binding, laid out as `ruff format` would."""

from c_types import parameters, plain_type
from optimizer_table import read_optimizers
from python_text import bracketed
from table import Enum, Family, Field, Function, Options
from text import NOTICE

TOP = f'''"""The C API's operators and the optimizers' settings, for ctypes.

{NOTICE}
"""

from ctypes import Structure

from ._library import FLOAT, INT, POINTER, STATUS, declare
'''


def files(families: list[Family]) -> dict[str, str]:
    optimizers = read_optimizers()
    enums = "".join(_enum(enum) for family in families for enum in family.enums)
    enums += _enum(optimizers.sparse_rule)
    structs = [_options(options) for family in families for options in family.options]
    algorithm = Field("algorithm", "int", "", "")
    structs.append(_options(Options("optimizer", [algorithm, *optimizers.settings])))
    functions = "".join(_function(function) for family in families for function in family.functions)
    return {"bindings/python/strewn/_raw.py": "\n\n".join([f"{TOP}\n{enums}", *structs, functions])}


def _ctype(c_type: str) -> str:
    if c_type.endswith("*"):
        return "POINTER"
    return "FLOAT" if c_type == "double" else "INT"


def _enum(enum: Enum) -> str:
    items = [f'"{word}": {number}' for number, word in enumerate(enum.words)]
    return bracketed(f"{enum.name.upper()} = {{", items, "}") + "\n"


def _options(options: Options) -> str:
    fields = ['("struct_size", INT)']
    fields += [f'("{field.name}", {_ctype(plain_type(field.kind))})' for field in options.fields]
    listed = bracketed("_fields_ = (", fields, ")", indent="    ")
    return f"class {options.class_name}(Structure):\n{listed}\n"


def _function(function: Function) -> str:
    name = f"stw_{function.name}"
    types = [_ctype(parameter.type) for parameter in parameters(function)]
    return bracketed(f"{name} = declare(", [f'"{name}"', "STATUS", *types], ")") + "\n"
