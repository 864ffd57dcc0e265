"""The C++ that CANN's build puts around a kernel: dtype macros, tiling structs and the entry."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from ascendstep.errors import ArgumentError, BuildError
from ascendstep.project.definition import Definition, Struct
from ascendstep.project.layout import KernelOptions, fold
from ascendstep.project.template_keys import TemplateKeys, Variant

_C_TYPES = {"float32": "float", "float16": "half", "float64": "double", "bool": "bool", "int4": "AscendC::int4b_t"}
_DT_NAMES = {"float32": "FLOAT", "float64": "DOUBLE", "bfloat16": "BF16"}
# With these in place, the preprocessor's output shows what the kernel declares.
_MARKERS = {
    "__global__": "ascendstep_entry",
    "TILING_KEY_VAR": "0",
    "TILING_KEY_IS(key)": "(ascendstep_key + (key) + ascendstep_end)",
    "REGISTER_TILING_DEFAULT(...)": 'ascendstep_struct "" __VA_ARGS__ ascendstep_end',
    "REGISTER_TILING_FOR_TILINGKEY(condition, ...)": "ascendstep_struct condition __VA_ARGS__ ascendstep_end",
}
_CONSTANT_TEST = "(TILING_KEY_VAR == (key))"
_CHECKED_TEST = f"(__builtin_is_constant_evaluated() ? {_CONSTANT_TEST} : ::ascendstep::aicore::TilingKeyIs(key))"


@dataclass(frozen=True)
class Declarations:
    """What a kernel's source declares for one combination of dtypes."""

    functions: list[str]
    keys: list[int] | None
    """Those of `TILING_KEY_IS`. None if one is not a number, so that only a run can tell which are handled."""
    templates: TemplateKeys | None
    structs: list[tuple[str, str]]
    """Each registered tiling struct, after its condition. The default one has none."""
    has_launch: bool

    @classmethod
    def parse(cls, preprocessed: str) -> Declarations:
        functions = re.findall(r"ascendstep_entry\b[^;{]*?\bvoid\s+(\w+)\s*\(", preprocessed)
        tested = re.findall(r"ascendstep_key \+ \(([^;]*?)\) \+ ascendstep_end", preprocessed)
        numbers = [re.fullmatch(r"[\s(]*(0[xX][\da-fA-F]+|0|[1-9]\d*)[uUlL]*[\s)]*", key) for key in tested]
        keys = [int(number[1], 0) for number in numbers if number]
        structs = re.findall(r'ascendstep_struct\s+((?:"[^"]*"\s*)+)([^;]*?)\s*ascendstep_end', preprocessed)
        return cls(
            list(dict.fromkeys(functions)),
            list(dict.fromkeys(keys)) if all(numbers) else None,
            TemplateKeys.parse(preprocessed),
            [(condition.replace('"', "").strip(), name) for condition, name in structs],
            bool(re.search(r"\w\s*<<<[^;]*>>>\s*\(", preprocessed)),
        )

    @property
    def first_key(self) -> int:
        return next(iter(self.templates or self.keys or ()), 0)

    def variant(self, key: int) -> Variant:
        """Returns what `key` selects. CANN compiles a kernel only for the keys that it names."""
        if self.templates:
            return self.templates.variant(key)
        if self.keys and key not in self.keys:
            named = ", ".join(map(str, self.keys))
            raise ArgumentError(f"tiling chose the key {key}, but the kernel has a TILING_KEY_IS only for {named}")
        return Variant((), None, None)


def probe_source(definition: Definition, combination: int, kernel: Path) -> str:
    """Returns the source whose preprocessed text `Declarations.parse` reads."""
    return "\n".join([*_define(_MARKERS), *_dtype_macros(definition, combination), f'#include "{kernel}"\n'])


def entry_source(
    definition: Definition, combination: int, key: int, options: KernelOptions, declared: Declarations
) -> str:
    kernel, variant = options.file, declared.variant(key)
    waivers = "".join(f"\\{byte:03o}" for byte in os.fsencode(options.waivers))
    function = _function(definition, kernel, declared)
    function += f"<{', '.join(variant.arguments)}>" if variant.arguments else ""
    shapes = ["their shapes"] if any(slot.shape_is_computed for slot in definition.outputs) else []
    names = [*(slot.name for slot in (*definition.inputs, *definition.outputs)), *shapes, "workspace", "tiling"]
    key_macros = {"TILING_KEY_VAR": f"{key}UL", "TILING_KEY_IS(key)": _CONSTANT_TEST}
    if declared.keys is None:
        key_macros["TILING_KEY_IS(key)"] = _CHECKED_TEST
    lines = [
        *_define(key_macros),
        *_dtype_macros(definition, combination),
        *_tiling_data(definition, key, declared, variant),
        f'#include "{kernel}"',
        f"static_assert(::ascendstep::CountParameters({function}) == {len(names)},",
        f'              "by its OpDef, the kernel must take {", ".join(names)}");',
        "static void AscendstepEntry(uint8_t* const* given) {",
        f"    uint8_t* arguments[{len(names)}];",
        "    std::memcpy(arguments, given, sizeof(arguments));",
        f"    arguments[{len(names) - 2}] = ::AscendC::GetUserWorkspace(given[{len(names) - 2}]);",
        *([f"    KERNEL_TASK_TYPE_DEFAULT({variant.kernel_type});"] if variant.kernel_type else []),
        f"    ::ascendstep::CallKernel({function}, arguments);",
        "}",
        'extern "C" __attribute__((visibility("default")))',
        "const ::ascendstep::Kernel ascendstepKernel =",
        f'    {{AscendstepEntry, {str(options.auto_sync).lower()}, false, "{waivers}"}};\n',
    ]
    return "\n".join(lines)


def _function(definition: Definition, kernel: Path, declared: Declarations) -> str:
    for wanted in (definition.kernel_function, definition.type, kernel.stem):
        for function in declared.functions:
            if fold(function) == fold(wanted):
                return function
    name = definition.kernel_function or definition.file_stem
    others = f", only {', '.join(declared.functions)}" if declared.functions else ""
    raise BuildError(f"{kernel} has no __global__ function {name}{others}")


def _define(macros: dict[str, str]) -> Iterator[str]:
    for name, value in macros.items():
        yield f"#undef {name.partition('(')[0]}\n#define {name} {value}"


def _dtype_macros(definition: Definition, combination: int) -> Iterator[str]:
    inputs = {slot.name.upper(): slot for slot in definition.inputs}
    outputs = {slot.name.upper() + "_REF" * (slot.name.upper() in inputs): slot for slot in definition.outputs}
    for name, slot in (inputs | outputs).items():
        dtype = slot.dtypes[combination]
        yield from _define(
            {
                f"DTYPE_{name}": _C_TYPES.get(dtype, dtype if "complex" in dtype else f"{dtype}_t"),
                f"ORIG_DTYPE_{name}": f"DT_{_DT_NAMES.get(dtype, dtype.upper())}",
                f"FORMAT_{name}": str(slot.formats[combination]),
            }
        )


def _tiling_data(definition: Definition, key: int, declared: Declarations, variant: Variant) -> Iterator[str]:
    """A kernel that registers a struct of its own gets none from the host's macros."""
    choices = sorted(declared.structs, key=lambda choice: bool(choice[0]))
    if not choices:
        written: set[str] = set()
        for _, struct in definition.tiling_data:
            yield from _struct(struct, written)
        by_key = dict(definition.tiling_data)
        choices = [("", by_key[each].name) for each in (None, key) if each in by_key]
    if variant.tiling_struct:
        choices.append(("", variant.tiling_struct))
    # The last that applies wins.
    for condition, name in choices:
        yield f"#if {condition or 1}"
        yield from _define({"GET_TILING_DATA(name, tiling)": f"GET_TILING_DATA_WITH_STRUCT({name}, name, tiling)"})
        yield "#endif"


def _struct(struct: Struct, written: set[str]) -> Iterator[str]:
    if struct.name in written:
        return
    written.add(struct.name)
    for field in struct.fields:
        if field.struct:
            yield from _struct(field.struct, written)
    yield f"struct alignas(8) {struct.name} {{"
    for field in struct.fields:
        c_type = field.struct.name if field.struct else field.type.removeprefix("optiling::")
        count = f"[{field.count}]" if field.count else ""
        yield f"    {'alignas(8) ' * field.is_struct}{c_type} {field.name}{count}{{}};"
    yield "};"
    for field in struct.fields:
        yield f"static_assert(__builtin_offsetof({struct.name}, {field.name}) == {field.offset});"
