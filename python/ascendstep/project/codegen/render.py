"""Fills the templates."""

from __future__ import annotations

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import jinja2

from ascendstep.project.codegen import functions, kernels, signatures
from ascendstep.project.codegen.rules import rules
from ascendstep.spec import MAX_DIMENSIONS, MAX_LIST_LENGTH, parse_spec, snake_case

# op_api/, op_host/ and op_kernel/ are compiled for every device. sim/ stands in for what CANN would generate.
PER_OPERATOR = {
    "include/aclnnop/{spec.header}": "public.h.j2",
    "op_api/{spec.name}.cpp": "wrapper.cpp.j2",
    "op_host/{spec.name}_def.h": "def.h.j2",
    "op_host/{spec.name}_def.cpp": "def.cpp.j2",
    "op_kernel/{spec.kernel}.cpp": "entry.cpp.j2",
    "op_kernel/generated/{spec.name}_arguments.h": "arguments.h.j2",
    "op_kernel/generated/{spec.name}_tiling.h": "tiling.h.j2",
    "sim/aclnn_{spec.kernel}.h": "inner.h.j2",
    "sim/aclnn_{spec.kernel}.cpp": "inner.cpp.j2",
}
WHOLE = {
    "share/operators.h": "declarations.h.j2",
    "matrix_kernels.txt": "matrix_kernels.txt.j2",
}
# Readers, editors and mypy see these without a build. scripts/generate writes them, and a test compares them.
COMMITTED = {
    "docs/operators.md": "reference.md.j2",
    "python/ascendstep/golden/__init__.py": "golden.py.j2",
    "python/ascendstep/ops/__init__.py": "ops.py.j2",
}


def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).parent / "templates"),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals.update(c=signatures, k=kernels, py=functions, rules=rules)
    environment.globals.update(max_list=MAX_LIST_LENGTH, max_dimensions=MAX_DIMENSIONS)
    environment.filters["snake_case"] = snake_case
    return environment


def render_committed(documents: Mapping[str, Any]) -> dict[str, str]:
    """The text of each generated file that is committed, by its path in the repository."""
    environment = _environment()
    specs = [parse_spec(name, document) for name, document in documents.items()]
    return {path: environment.get_template(template).render(specs=specs) for path, template in COMMITTED.items()}


def render(documents: Mapping[str, Any]) -> dict[str, str]:
    """The text of each file that the build needs, by its path."""
    environment = _environment()
    specs = [parse_spec(name, document) for name, document in documents.items()]
    files = {path: environment.get_template(template).render(specs=specs) for path, template in WHOLE.items()}
    files["share/specs.json"] = json.dumps(documents)
    for spec in specs:
        banner = f"// Generated from specs/{spec.name}.yaml. Do not edit.\n"
        for path, template in PER_OPERATOR.items():
            files[path.format(spec=spec)] = banner + environment.get_template(template).render(spec=spec)
    return files
