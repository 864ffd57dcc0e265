"""Which instance of a kernel template a tiling key selects, by the kernel's own `ASCENDC_TPL_*` declaration."""

from __future__ import annotations

import itertools
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from ascendstep.errors import ArgumentError

# With these, the compiler prints the text that `TemplateKeys.parse` reads.
PREPROCESS_FLAGS = ("-E", "-P", "-DASCENDC_TPL_PRE")
# The kernel itself is compiled with these.
COMPILE_FLAGS = ("-DASCENDC_TPL_KERNEL",)

_TYPES = {
    0: "float",
    1: "half",
    2: "int8_t",
    3: "int32_t",
    4: "uint8_t",
    6: "int16_t",
    7: "uint16_t",
    8: "uint32_t",
    9: "int64_t",
    10: "uint64_t",
    11: "double",
    12: "bool",
    27: "bfloat16_t",
    29: "AscendC::int4b_t",
}
_KERNEL_TYPES = {0: "AIV_ONLY", 1: "AIC_ONLY", 4: "MIX_AIV_1_0", 5: "MIX_AIC_1_0", 6: "MIX_AIC_1_1", 7: "MIX_AIC_1_2"}
_LIST = 1
_MAX_RANGE = 1 << 20
_ENTRY = re.compile(r'@ascendstep_(declare|selection|select)\s*(?:(\w+)\s*"([^"]*)")?([^@]*)@')


@dataclass(frozen=True)
class Variant:
    """One instance of a kernel template."""

    arguments: tuple[str, ...]
    """The template's arguments, as C++."""
    kernel_type: str | None
    """What the selection gives in place of `KERNEL_TASK_TYPE_DEFAULT`, such as `KERNEL_TYPE_AIV_ONLY`."""
    tiling_struct: str | None
    """What the selection gives in place of `REGISTER_TILING_DEFAULT`."""


@dataclass(frozen=True)
class _Parameter:
    kind: str
    name: str
    bits: int
    values: list[int]

    def encode(self, value: int) -> int:
        return self.values.index(value) if self.kind == "kListed" else value

    def decode(self, code: int) -> int | None:
        if self.kind != "kListed":
            return code
        return self.values[code] if code < len(self.values) else None


@dataclass
class _Selection:
    values: dict[str, list[int]] = field(default_factory=dict)
    kernel_type: int | None = None
    tiling_struct: str | None = None


@dataclass(frozen=True)
class TemplateKeys:
    """A kernel's template parameters, and the combinations of them that it selects."""

    parameters: list[_Parameter]
    selections: list[_Selection]

    @classmethod
    def parse(cls, preprocessed: str) -> TemplateKeys | None:
        """Reads what the compiler printed under `PREPROCESS_FLAGS`. It returns None if nothing is declared."""
        keys = cls([], [])
        for entry, kind, name, text in _ENTRY.findall(preprocessed):
            numbers = _numbers(text)
            if entry == "declare":
                # A header with no include guard may declare a parameter twice.
                if any(parameter.name == name for parameter in keys.parameters):
                    continue
                keys.parameters.append(_Parameter(kind, name, numbers[0], _values(kind, name, numbers[1:])))
            elif entry == "selection":
                keys.selections.append(_Selection())
            elif kind == "kTilingStruct":
                keys.selections[-1].tiling_struct = name
            elif name:
                keys.selections[-1].values[name] = _values(kind, name, numbers)
            else:
                keys.selections[-1].kernel_type = numbers[0]
        for selection, parameter in itertools.product(keys.selections, keys.parameters):
            if parameter.name not in selection.values:
                raise ArgumentError(f"an ASCENDC_TPL_ARGS_SEL gives no value for {parameter.name}")
            if undeclared := set(selection.values[parameter.name]) - set(parameter.values):
                raise ArgumentError(f"{parameter.name} = {min(undeclared)} is selected, but not declared")
        return keys if keys.parameters else None

    def __iter__(self) -> Iterator[int]:
        """Yields the tiling key of every selected variant."""
        for selection in self.selections:
            for values in itertools.product(*(selection.values[each.name] for each in self.parameters)):
                key = 0
                for parameter, value in zip(reversed(self.parameters), reversed(values), strict=True):
                    key = key << parameter.bits | parameter.encode(value)
                yield key

    def variant(self, key: int) -> Variant:
        """Returns the variant that `key` selects, or raises `ArgumentError` if there is none."""
        values = {}
        rest = key
        for parameter in self.parameters:
            rest, code = divmod(rest, 1 << parameter.bits)
            values[parameter.name] = parameter.decode(code)
        for selection in self.selections:
            if rest == 0 and all(value in selection.values[name] for name, value in values.items()):
                return self._variant(selection, [value or 0 for value in values.values()])
        meaning = "" if rest else " (" + ", ".join(f"{name} = {value}" for name, value in values.items()) + ")"
        raise ArgumentError(f"no ASCENDC_TPL_ARGS_SEL of the kernel selects tiling key {key}{meaning}")

    def _variant(self, selection: _Selection, values: list[int]) -> Variant:
        kernel_type = selection.kernel_type
        arguments = []
        for parameter, value in zip(self.parameters, values, strict=True):
            arguments.append(_TYPES.get(value, "void") if parameter.kind == "kType" else str(value))
            if parameter.kind == "kKernelType":
                kernel_type = value
        name = None if kernel_type is None else f"KERNEL_TYPE_{_KERNEL_TYPES[kernel_type]}"
        return Variant(tuple(arguments), name, selection.tiling_struct)


def _numbers(text: str) -> list[int]:
    """Returns every run of digits, which is how CANN reads these lists."""
    return [int(digits) for digits in re.findall(r"\d+", text)]


def _values(kind: str, name: str, numbers: list[int]) -> list[int]:
    if kind != "kListed":
        return numbers
    if numbers[:1] == [_LIST]:
        return numbers[1:]
    if len(numbers) < 2 or len(numbers) < (end := 2 + 2 * numbers[1]):
        raise ArgumentError(f"the ranges of template parameter {name} are incomplete")
    ranges = [range(numbers[at], numbers[at + 1] + 1) for at in range(2, end, 2)]
    if any(each.stop - each.start > _MAX_RANGE for each in ranges):
        raise ArgumentError(f"a range of template parameter {name} has more than {_MAX_RANGE} values")
    return [*itertools.chain(*ranges), *numbers[end:]]
