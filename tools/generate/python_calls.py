"""The body of each operator's function in Python: it converts the arguments, and calls C."""

from python_signatures import PLAIN_TYPES, Parameter, asked_output, parameters
from python_text import INDENT, LINE_WIDTH, bracketed
from table import Argument, Field, Function, Operator

# They become elements, so they must reach an integer type exactly.
ELEMENTS = ("value", "fill_value")
# How Python's numbers are read for a tensor with a type of its own.
OWN_TYPES = {"bool": "operand({}, empty=BOOL)", "i64": "index_operand({})", "u8": "operand({}, U8)"}


def plain_value(source: str, name: str, kind: str) -> str:
    """The expression that checks `source` and gives what C takes."""
    if kind in ("bool", "dtype"):
        return f"{'bool' if kind == 'bool' else 'dtype_code'}({source})"
    if kind not in PLAIN_TYPES:
        return f'choice({source}, "{name}", _raw.{kind.upper()})'
    return f'{"real" if kind == "float" else "integer"}({source}, "{name}")'


class Body:
    """The handle of an operand that is needed twice is a local: `data_in` for `data`."""

    def __init__(self, operator: Operator) -> None:
        self.operator = operator
        self.plain = operator.forms[0]
        self.given = {name: at for name, at in parameters(operator).items() if at}
        self.floating = "floating" in self.plain.traits

    def lines(self) -> list[str]:
        lines = []
        if self.operator.forms[-1].form == "inplace":
            function = self.operator.forms[-1]
            inner = [
                *self._operands(function, INDENT * 2),
                self._call("call(", function, self._arguments(function), INDENT * 2),
                f"{INDENT * 2}return data if isinstance(data, Tensor) else Tensor(data_in)",
            ]
            lines += [*self._settings(), f"{INDENT}if inplace:", *inner]
            lines += self._operands(self.plain, INDENT)
        else:
            lines += [*self._operands(self.plain, INDENT), *self._settings()]
        return [*lines, *self._ending(self._arguments(self.plain))]

    def _named(self, argument: Argument) -> str:
        name = self.given[argument.name].name
        return f'{name}, "{name}"'

    def _locals(self, function: Function) -> list[Argument]:
        """The operands that the others, or the options, take their type or size from."""
        partners = [at for at in function.partners if not at.is_list]
        fields = function.options.fields if function.options else []
        names = {at.name for at in fields} | {
            at.name for at in function.arguments if not at.is_tensor
        }
        if partners and partners[0].kind == "destination":
            return partners[:1]
        if len(partners) > 1 or names & {*ELEMENTS, "padding_index"}:
            return [at for at in partners[:2] if not at.optional]
        return []

    def _operands(self, function: Function, indent: str) -> list[str]:
        if lists := [at for at in function.arguments if at.is_list and at.is_tensor]:
            return [f"{indent}handles = handle_array(operands_alike({self._named(lists[0])}))"]
        if not (held := self._locals(function)):
            return []
        if len(held) == 1:
            return [f"{indent}{held[0].name}_in = {self._alone(held[0])}"]
        reader = "float_pair" if self.floating else "operand_pair"
        opening = f"{held[0].name}_in, {held[1].name}_in = {reader}("
        items = [item for at in held for item in self._named(at).split(", ")]
        return [bracketed(opening, items, ")", indent)]

    def _alone(self, argument: Argument) -> str:
        named = self._named(argument)
        if argument.kind == "indices":
            return f"{'optional_indices' if argument.optional else 'index_operand'}({named})"
        if argument.kind == "destination":
            return f"destination({named})"
        reading = f"{'float_operand' if self.floating else 'operand'}({named})"
        if argument.dtype:
            reading = OWN_TYPES[argument.dtype].format(named)
        return f"None if {argument.name} is None else {reading}" if argument.optional else reading

    def _tensor(self, argument: Argument, function: Function) -> str:
        held = self._locals(function)
        if argument.is_list:
            return "handles, len(handles)"
        if argument in held:
            return f"{argument.name}_in"
        if held and argument in function.partners:
            reader = "optional_like" if argument.optional else "operand_like"
            return f"{reader}({self._named(argument)}, {held[-1].name}_in)"
        return self._alone(argument)

    def _value(self, item: Argument | Field) -> str:
        if item.name not in self.given:
            return str(item.default)
        name, _, default = self.given[item.name]
        first = f"{self.plain.arguments[0].name}_in"
        if item.kind in ("shape", "axes"):
            return f'*integers({f"() if {name} is None else " * bool(default)}{name}, "{name}")'
        if item.name == "padding_index":
            return f"padding_row({name}, [{first}])"
        if item.name in ELEMENTS:
            dtype = (
                "dtype_code(dtype)" if "dtype" in self.given else f"_api.stw_tensor_dtype({first})"
            )
            return f'exact_real({name}, "{name}", {dtype})'
        value = plain_value(name, name, item.kind)
        return f"{item.default} if {name} is None else {value}" if default == "None" else value

    def _settings(self) -> list[str]:
        """Null stands for the defaults, which saves making a struct."""
        if not (options := self.plain.options):
            return []
        if "options" in self.given:
            return [f"{INDENT}settings = {options.name}_options({self.given['options'].name})"]
        tests = [_differs(self.given[at.name]) for at in options.fields if at.name in self.given]
        values = [f"_raw.{options.class_name}", *map(self._value, options.fields)]
        return [
            f"{INDENT}settings = None",
            f"{INDENT}if {' or '.join(tests)}:",
            bracketed("settings = options(", values, ")", INDENT * 2),
        ]

    def _arguments(self, function: Function) -> list[str]:
        values = [
            self._tensor(at, function) if at.is_tensor else self._value(at)
            for at in function.arguments
        ]
        return [*values, "settings"] if function.options else values

    def _call(self, opening: str, function: Function, values: list[str], indent: str) -> str:
        return bracketed(opening, [f"_raw.stw_{function.name}", *values], ")", indent)

    def _ending(self, values: list[str]) -> list[str]:
        function, names = self.plain, [output.name for output in self.plain.outputs]
        if not names:
            return [self._call("call(", function, values, INDENT)]
        if len(names) > 1:
            return self._several(values, names)
        if "out" in self.given:
            return [
                bracketed("arguments = (", values, ")", INDENT),
                f"{INDENT}if out is None:",
                f"{INDENT * 2}return Tensor(produce(_raw.stw_{function.name}, *arguments))",
                f"{INDENT}return write_into(_raw.stw_{function.name}_into, out, *arguments)",
            ]
        result = "new_tensor({}, requires_grad)" if "requires_grad" in self.given else "Tensor({})"
        call = f"produce({', '.join([f'_raw.stw_{function.name}', *values])})"
        if len(line := f"{INDENT}return {result.format(call)}") <= LINE_WIDTH:
            return [line]
        call = self._call("handle = produce(", function, values, INDENT)
        return [call, f"{INDENT}return {result.format('handle')}"]

    def _several(self, values: list[str], names: list[str]) -> list[str]:
        handles = [f"{name}_handle" for name in names]
        tensors = [f"Tensor({handle})" for handle in handles]
        places = [f"byref({handle})" for handle in handles]
        if asked := asked_output(self.operator):
            places[1] += f" if {asked} else None"
            result = f"({', '.join(tensors)}) if {asked} else {tensors[0]}"
        else:
            result = f"{self.operator.python['result']}({', '.join(tensors)})"
        return [
            *(f"{INDENT}{handle} = TensorHandle()" for handle in handles),
            self._call("call(", self.plain, [*values, *places], INDENT),
            f"{INDENT}return {result}",
        ]


def _differs(parameter: Parameter) -> str:
    name, _, default = parameter
    tests = {"None": f"{name} is not None", "False": name, "True": f"not {name}"}
    return tests.get(str(default), f"{name} != {default}")
