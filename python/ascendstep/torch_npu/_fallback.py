"""Gives every torch_npu operator that needs a kernel of CANN's another way to run, or a clear error."""

from __future__ import annotations

import functools
import re
from collections.abc import Callable
from typing import Any

import torch

from ascendstep.errors import ArgumentError
from ascendstep.launch.torch_npu_operand import PLAIN_FORMATS
from ascendstep.torch_npu._formats import simulate_cast_to_plain
from ascendstep.torch_npu._on_cpu import OnCpu
from ascendstep.torch_npu._overrides import override
from ascendstep.torch_npu.definitions import DEFINITIONS
from ascendstep.torch_npu.definitions.recurrent import gru_cell, lstm_cell

# These need no more than the simulator has: memory, copies, and our dropout kernels.
_NATIVE = re.compile(
    r"""aten::(
        (new_)?empty.* | copy_ | _copy_from_and_resize | _to_copy | clone | contiguous | resize_ | resize_as_ | set_
        | as_strided_ | is_set_to | record_stream | _local_scalar_dense | _pin_memory | is_pinned
        | native_dropout(_backward)?
    ) | npu::(
        _npu_dropout | npu_dropout_backward | _npu_dropout_gen_mask | _?npu_dtype_cast(_backward)? | copy_memory_
        | get_npu_format | get_storage_size | npu_change_data_ptr | _?npu_format_cast_?
    )""",
    re.VERBOSE,
)


def install() -> None:
    registered = torch._C._dispatch_get_registrations_for_dispatch_key
    kernels, derivatives = set(registered("PrivateUse1")), set(registered("AutogradPrivateUse1"))
    for name in kernels | derivatives:
        operator = _find(name)
        # torch_npu also has kernels for operators that do not exist.
        if operator is None or operator.is_view or _NATIVE.fullmatch(name.partition(".")[0]):
            continue
        if operator.namespace == "aten":
            _use_torchs_own(operator, name in kernels, name in derivatives)
        elif operator.namespace == "npu" and name in kernels:
            override(
                name, OnCpu(operator, DEFINITIONS[name]) if name in DEFINITIONS else functools.partial(_refuse, name)
            )
    for key in ("PrivateUse1", "AutogradPrivateUse1"):
        override("aten::_thnn_fused_lstm_cell", lstm_cell, key)
        override("aten::_thnn_fused_gru_cell", gru_cell, key)
        override("aten::one_hot", _one_hot, key)
    override("npu::npu_format_cast", _format_cast)
    override("npu::npu_format_cast_.acl_format", _format_cast)


def define(name: str, definition: Callable[..., Any]) -> None:
    operator = _find(name)
    if operator is None:
        raise ArgumentError(f"register: there is no operator {name}. Import the module that declares it first.")
    override(name, OnCpu(operator, definition))


def _one_hot(labels: torch.Tensor, classes: int = -1) -> Any:
    widened = labels.long() if labels.dtype == torch.int32 else labels
    return torch.ops.aten.one_hot.default._op_dk(torch._C.DispatchKey.CompositeImplicitAutograd, widened, classes)


def _format_cast(tensor: torch.Tensor, acl_format: int, **dtypes: int | None) -> Any:
    """Tensors stay plain, as on an NPU with `allow_internal_format` off. `Module.npu()` asks for private formats."""
    if any(dtype is not None for dtype in dtypes.values()):
        raise NotImplementedError("the simulator cannot run npu::npu_format_cast to another dtype")
    if acl_format in PLAIN_FORMATS and torch.ops.npu.get_npu_format(tensor) not in PLAIN_FORMATS:
        tensor = simulate_cast_to_plain(tensor)
    return torch.ops.npu._npu_format_cast(tensor, acl_format) if acl_format in PLAIN_FORMATS else tensor


def _use_torchs_own(operator: Any, replace_kernel: bool, replace_derivative: bool) -> None:
    name, keys = operator.name(), torch._C.DispatchKey
    # The operator's own method also counts Python decompositions, which the dispatcher cannot call.
    has_kernel = functools.partial(torch._C._dispatch_has_kernel_for_dispatch_key, name)
    composite = has_kernel(keys.CompositeImplicitAutograd)
    definition = functools.partial(operator._op_dk, keys.CompositeImplicitAutograd if composite else keys.Autograd)
    if replace_kernel:
        override(name, definition if composite else OnCpu(operator, DEFINITIONS.get(name)))
    # torch_npu's derivatives call operators that only CANN has.
    if composite or (replace_derivative and has_kernel(keys.Autograd)):
        override(name, definition, "AutogradPrivateUse1")


def _find(name: str) -> Any:
    namespace, _, rest = name.partition("::")
    packet, _, overload = rest.partition(".")
    found = getattr(getattr(getattr(torch.ops, namespace), packet, None), overload or "default", None)
    # torch_npu 2.10.0 puts a plain function in the place of one of FSDP's operators.
    return found if isinstance(found, torch._ops.OpOverload) else None


def _refuse(name: str, /, *arguments: object, **keywords: object) -> None:
    raise NotImplementedError(
        f"the simulator has no definition of {name}, which runs only on an NPU. "
        f'Add one with ascendstep.torch_npu.register("{name}", function).'
    )
