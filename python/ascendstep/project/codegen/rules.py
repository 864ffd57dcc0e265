"""A parameter's rules in words, for the reference page."""

from __future__ import annotations

from collections.abc import Iterator

from ascendstep.spec import Parameter


def rules(parameter: Parameter) -> Iterator[str]:
    if parameter.is_tensor:
        yield {"read": "input", "update": "updated in place", "write": "output"}[parameter.access]
        yield str(parameter.dtype) + " or float32" * parameter.or_float32
    if parameter.like:
        yield f"shaped like `{parameter.like}`"
    if parameter.elements:
        yield f"{parameter.elements} element{'s' * (parameter.elements > 1)}"
    if parameter.one_per:
        yield f"one for each of `{parameter.one_per}`"
    if parameter.per_group_of:
        yield f"ceil(n / 64) elements for the n of `{parameter.per_group_of}`"
    if parameter.mask_of:
        bound = "exactly" if parameter.is_output else "at least"
        yield f"{bound} ceil(n / 128) * 16 bytes for the n elements of `{parameter.mask_of}`"
    if parameter.range and not parameter.is_tensor:
        yield f"in [{parameter.range[0]}, {parameter.range[1]}]"
    if parameter.finite and not parameter.is_tensor:
        yield "finite"
    if parameter.choices:
        yield " or ".join(parameter.choices)
    if parameter.required_with:
        yield f"required with `{parameter.required_with}`"
    elif parameter.master:
        yield "ignored if T is float32"
    elif parameter.optional:
        yield "may be null"
