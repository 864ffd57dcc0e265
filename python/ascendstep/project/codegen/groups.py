"""Merges the groups that a spec names into it."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any

from ascendstep.errors import ArgumentError


def with_groups(document: Mapping[str, Any], groups: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
    shared: dict[str, Any] = {}
    for name in document.get("groups", ()):
        if name not in groups:
            raise ArgumentError(f"there is no group {name}")
        shared = _merged(shared, groups[name])
    unwanted = [{"name": name} for name in document.get("without", ())]
    shared |= {key: _not_among(shared[key], unwanted) for key in ("parameters", "cases") if unwanted and key in shared}
    parameters = _placed(document.get("parameters", ()), shared.pop("parameters", ()))
    return {**_merged(shared, document), "parameters": parameters}


def _merged(shared: Mapping[str, Any], own: Mapping[str, Any]) -> dict[str, Any]:
    """Joins mappings by key, and lists of mappings by name. Any other value of `own` replaces the shared one."""
    result = dict(shared)
    for key, value in own.items():
        before = result.get(key)
        if isinstance(before, dict) and isinstance(value, dict) and key != "set":
            value = _merged(before, value)
        elif isinstance(before, dict) and isinstance(value, dict):
            # A sample is replaced whole.
            value = before | value
        elif isinstance(before, list) and isinstance(value, list) and all(isinstance(item, dict) for item in value):
            value = [*_not_among(before, value), *value]
        result[key] = value
    return result


def _placed(own: Sequence[Any], shared: Sequence[Mapping[str, Any]]) -> list[Any]:
    by_name = {parameter["name"]: parameter for parameter in shared}
    for item in own:
        if isinstance(item, str) and item not in by_name:
            raise ArgumentError(f"none of its groups has a parameter {item}")
    placed = [by_name[item] if isinstance(item, str) else item for item in own]
    return [*placed, *_not_among(shared, placed)]


def _not_among(items: Sequence[Any], others: Sequence[Any]) -> list[Any]:
    names = [other["name"] for other in others if isinstance(other, dict) and "name" in other]
    return [item for item in items if item.get("name") not in names]
