# Generated from specs/ by scripts/generate. Do not edit.
"""One function for each operator, on NumPy arrays, torch tensors or device tensors.

Each takes `device=`. Without it, that is the device its tensors are on; else $ASCENDSTEP_DEVICE; else `npu` if there is
one; else `cpu`. Host arrays are used in place on `cpu`, and copied there and back on the others. Work on device tensors
is enqueued on `stream=`, or on the device's default stream. A refused call leaves every tensor as it was.

A number may stand for an input tensor of one element.

On `npu`, AdamW and the dropout operators take `implementation="vendor"` to call CANN's own in place of ours.
"""

from __future__ import annotations

import math
from collections.abc import Sequence
from typing import Any

from ascendstep.ops._plain import call
from ascendstep.ops.apply_adam_w import apply_adam_w
from ascendstep.ops.dropout_do_mask import dropout_do_mask
from ascendstep.ops.dropout_gen_mask_v2 import dropout_gen_mask_v2
from ascendstep.ops.multi_mp_sgd_update import multi_mp_sgd_mom_update, multi_mp_sgd_update
from ascendstep.ops.multi_norm import multi_norm, norm_of
from ascendstep.ops.shampoo_smooth import shampoo_smooth
from ascendstep.runtime.device import Device
from ascendstep.runtime.streams import Stream

__all__ = [
    "apply_adam_w",
    "dropout_do_mask",
    "dropout_gen_mask_v2",
    "inverse_fourth_root",
    "multi_adam_w",
    "multi_compact_adam_w",
    "multi_mp_sgd_mom_update",
    "multi_mp_sgd_update",
    "multi_norm",
    "multi_sgd",
    "muon_momentum",
    "muon_update",
    "norm_of",
    "shampoo_prepare",
    "shampoo_smooth",
    "shampoo_statistics",
    "shampoo_update",
]


def inverse_fourth_root(
    statistics: Sequence[Any],
    roots: Sequence[Any],
    ridges: Sequence[Any],
    eps: float = 0.0,
    scales: Sequence[Any] | None = None,
    *,
    due: Sequence[Any] | None = None,
    skip: Any = None,
    device: Device | str | None = None,
    stream: Stream | None = None,
) -> tuple[Sequence[Any], Sequence[Any]]:
    """The inverse fourth roots of many symmetric positive definite matrices, from matrix products alone.

    Returns `roots` and `ridges`. `golden.inverse_fourth_root` has the equations.

    Args:
        statistics: The matrices.
        roots: Their roots. In float32. Updated in place.
        ridges: The ridge of each matrix. Start with zeros. In float32. Updated in place.
        eps: Is added to their diagonals.
        scales: Multiply the matrices. Numbers or float32 tensors of one element. None stands for 1.0 each.
        due: Anything but 0 asks for new roots. Without the list, all are due. Numbers or float32 tensors of one
            element.
        skip: Anything but 0 leaves every tensor as it is. A number or a float32 tensor of one element.
    """
    values = {
        "statistics": statistics,
        "roots": roots,
        "ridges": ridges,
        "scales": scales,
        "due": due,
        "skip": skip,
        "eps": eps,
    }
    call("inverse_fourth_root", values, device, stream)
    return roots, ridges


def multi_adam_w(
    weights: Sequence[Any],
    grads: Sequence[Any],
    exp_avgs: Sequence[Any],
    exp_avg_sqs: Sequence[Any],
    steps: Sequence[Any],
    lr: Any,
    beta1: float = 0.9,
    beta2: float = 0.999,
    eps: float = 1e-08,
    weight_decay: float = 0.01,
    *,
    max_exp_avg_sqs: Sequence[Any] | None = None,
    masters: Sequence[Any] | None = None,
    sums: Any = None,
    grad_scale: Any = None,
    found_inf: Any = None,
    options: Any = None,
    amsgrad: bool = False,
    maximize: bool = False,
    max_grad_norm: float = math.inf,
    device: Device | str | None = None,
    stream: Stream | None = None,
) -> Sequence[Any]:
    """A whole AdamW step on many tensors, with unscaling, clipping and skipping decided on the device.

    Returns `weights`. `golden.multi_adam_w` has the equations.

    Args:
        weights: The weights. Updated in place.
        grads: The gradients.
        exp_avgs: The first moments, m. In float32. Updated in place.
        exp_avg_sqs: The second moments, v. In float32. Updated in place.
        steps: The steps that each weight has taken. Whole numbers, from 0. In float32. Updated in place.
        lr: The learning rate. A number or a float32 tensor of one element.
        beta1: The first moment's decay.
        beta2: The second moment's decay.
        eps: Added after the square root.
        weight_decay: Decoupled weight decay.
        max_exp_avg_sqs: The largest second moments so far, vMax. In float32. Updated in place. Required with
            `amsgrad`.
        masters: The master weights. In float32. Updated in place. That of a float32 weight is not touched, and may
            be None.
        sums: `aclnnMultiNorm` of all gradients. In float32.
        grad_scale: The loss scale. A number or a float32 tensor of one element.
        found_inf: Anything but 0 skips the step. A number or a float32 tensor of one element.
        options: beta1, beta2, 1 - beta1, 1 - beta2, eps and weightDecay, which then replace those parameters. In
            float32.
        amsgrad: Divide by the largest second moment so far.
        maximize: Climb the gradient.
        max_grad_norm: The norm to clip to. Infinity for none.
    """
    values = {
        "weights": weights,
        "grads": grads,
        "exp_avgs": exp_avgs,
        "exp_avg_sqs": exp_avg_sqs,
        "steps": steps,
        "max_exp_avg_sqs": max_exp_avg_sqs,
        "masters": masters,
        "lr": lr,
        "sums": sums,
        "grad_scale": grad_scale,
        "found_inf": found_inf,
        "options": options,
        "beta1": beta1,
        "beta2": beta2,
        "eps": eps,
        "weight_decay": weight_decay,
        "amsgrad": amsgrad,
        "maximize": maximize,
        "max_grad_norm": max_grad_norm,
    }
    call("multi_adam_w", values, device, stream)
    return weights


def multi_compact_adam_w(
    weights: Sequence[Any],
    grads: Sequence[Any],
    ratios: Sequence[Any],
    roots: Sequence[Any],
    ratio_units: Sequence[Any],
    root_lows: Sequence[Any],
    root_units: Sequence[Any],
    steps: Sequence[Any],
    lr: Any,
    beta1: float = 0.9,
    beta2: float = 0.999,
    eps: float = 1e-08,
    weight_decay: float = 0.01,
    *,
    residuals: Sequence[Any] | None = None,
    sums: Any = None,
    grad_scale: Any = None,
    found_inf: Any = None,
    options: Any = None,
    maximize: bool = False,
    max_grad_norm: float = math.inf,
    first_element: int = 0,
    device: Device | str | None = None,
    stream: Stream | None = None,
) -> Sequence[Any]:
    """A whole AdamW step on many tensors, whose state takes a byte for each moment and one for the master.

    Returns `weights`. `golden.multi_compact_adam_w` has the equations.

    Args:
        weights: The weights. Updated in place.
        grads: The gradients.
        ratios: m / sqrt(v), in the group's unit. In int8. Updated in place.
        roots: How far sqrt(v) lies above the group's lowest, in the group's unit. In uint8. Updated in place.
        ratio_units: Each group's unit of m / sqrt(v). In float32. Updated in place.
        root_lows: Each group's lowest sqrt(v). In float32. Updated in place.
        root_units: Each group's unit of bits(sqrt(v)). In int32. Updated in place.
        steps: The steps that each weight has taken. Whole numbers, from 0. In float32. Updated in place.
        lr: The learning rate. A number or a float32 tensor of one element.
        beta1: The first moment's decay.
        beta2: The second moment's decay.
        eps: Added after the square root.
        weight_decay: Decoupled weight decay.
        residuals: What each master has beyond its weight. In int8. Updated in place. That of a float32 weight is
            not touched, and may be None.
        sums: `aclnnMultiNorm` of all gradients. In float32.
        grad_scale: The loss scale. A number or a float32 tensor of one element.
        found_inf: Anything but 0 skips the step. A number or a float32 tensor of one element.
        options: beta1, beta2, 1 - beta1, 1 - beta2, eps and weightDecay, which then replace those parameters. In
            float32.
        maximize: Climb the gradient.
        max_grad_norm: The norm to clip to. Infinity for none.
        first_element: Where the tensors begin in their parameters, if they are pieces that must round as the whole
            would.
    """
    values = {
        "weights": weights,
        "grads": grads,
        "ratios": ratios,
        "roots": roots,
        "ratio_units": ratio_units,
        "root_lows": root_lows,
        "root_units": root_units,
        "steps": steps,
        "residuals": residuals,
        "lr": lr,
        "sums": sums,
        "grad_scale": grad_scale,
        "found_inf": found_inf,
        "options": options,
        "beta1": beta1,
        "beta2": beta2,
        "eps": eps,
        "weight_decay": weight_decay,
        "maximize": maximize,
        "max_grad_norm": max_grad_norm,
        "first_element": first_element,
    }
    call("multi_compact_adam_w", values, device, stream)
    return weights


def multi_sgd(
    weights: Sequence[Any],
    grads: Sequence[Any],
    steps: Sequence[Any],
    lr: Any,
    momentum: float = 0.0,
    dampening: float = 0.0,
    weight_decay: float = 0.0,
    nesterov: bool = False,
    *,
    momenta: Sequence[Any] | None = None,
    masters: Sequence[Any] | None = None,
    sums: Any = None,
    grad_scale: Any = None,
    found_inf: Any = None,
    options: Any = None,
    maximize: bool = False,
    max_grad_norm: float = math.inf,
    device: Device | str | None = None,
    stream: Stream | None = None,
) -> Sequence[Any]:
    """A whole SGD step on many tensors, with unscaling, clipping and skipping decided on the device.

    Returns `weights`. `golden.multi_sgd` has the equations.

    Args:
        weights: The weights. Updated in place.
        grads: The gradients.
        steps: The steps that each weight has taken. Whole numbers, from 0. In float32. Updated in place.
        lr: The learning rate. A number or a float32 tensor of one element.
        momentum: The momenta's decay.
        dampening: The share of the gradient that the momenta leave out.
        weight_decay: The L2 penalty.
        nesterov: Look ahead along the momenta.
        momenta: The momenta, m. In float32. Updated in place.
        masters: The master weights. In float32. Updated in place. That of a float32 weight is not touched, and may
            be None.
        sums: `aclnnMultiNorm` of all gradients. In float32.
        grad_scale: The loss scale. A number or a float32 tensor of one element.
        found_inf: Anything but 0 skips the step. A number or a float32 tensor of one element.
        options: momentum, 1 - dampening and weightDecay, which then replace those parameters. In float32.
        maximize: Climb the gradient.
        max_grad_norm: The norm to clip to. Infinity for none.
    """
    values = {
        "weights": weights,
        "grads": grads,
        "steps": steps,
        "momenta": momenta,
        "masters": masters,
        "lr": lr,
        "sums": sums,
        "grad_scale": grad_scale,
        "found_inf": found_inf,
        "options": options,
        "momentum": momentum,
        "dampening": dampening,
        "weight_decay": weight_decay,
        "nesterov": nesterov,
        "maximize": maximize,
        "max_grad_norm": max_grad_norm,
    }
    call("multi_sgd", values, device, stream)
    return weights


def muon_momentum(
    grads: Sequence[Any],
    momenta: Sequence[Any],
    steps: Sequence[Any],
    rate: Any,
    *,
    sums: Any = None,
    grad_scale: Any = None,
    found_inf: Any = None,
    maximize: bool = False,
    max_grad_norm: float = math.inf,
    device: Device | str | None = None,
    stream: Stream | None = None,
) -> Sequence[Any]:
    """Muon's stage that takes many gradients into their float32 momenta, and counts the step.

    Returns `momenta`. `golden.muon_momentum` has the equations.

    Args:
        grads: The gradients.
        momenta: Their averages, m. In float32. Updated in place.
        steps: The steps that each weight has taken. In float32. Updated in place.
        rate: The share of m that is replaced. A number or a float32 tensor of one element.
        sums: `aclnnMultiNorm` of all gradients. In float32.
        grad_scale: The loss scale. A number or a float32 tensor of one element.
        found_inf: Anything but 0 skips the step. A number or a float32 tensor of one element.
        maximize: Climb the gradient.
        max_grad_norm: The norm to clip to. Infinity for none.
    """
    values = {
        "grads": grads,
        "momenta": momenta,
        "steps": steps,
        "rate": rate,
        "sums": sums,
        "grad_scale": grad_scale,
        "found_inf": found_inf,
        "maximize": maximize,
        "max_grad_norm": max_grad_norm,
    }
    call("muon_momentum", values, device, stream)
    return momenta


def muon_update(
    weights: Sequence[Any],
    grads: Sequence[Any],
    momenta: Sequence[Any],
    lr: Any,
    weight_decay: Any,
    grad_share: Any,
    coefficients: Sequence[float],
    *,
    masters: Sequence[Any] | None = None,
    ns_steps: int = 5,
    eps: float = 1e-07,
    match_rms: bool = False,
    stacked: bool = False,
    sums: Any = None,
    grad_scale: Any = None,
    found_inf: Any = None,
    maximize: bool = False,
    max_grad_norm: float = math.inf,
    device: Device | str | None = None,
    stream: Stream | None = None,
) -> tuple[Sequence[Any], Sequence[Any] | None]:
    """Muon's stage that orthogonalizes many momenta, and updates their weights.

    Returns `weights` and `masters`. `golden.muon_update` has the equations.

    Args:
        weights: The weights. Updated in place.
        grads: The gradients.
        momenta: m, from `aclnnMuonMomentum`. In float32.
        lr: The learning rate. A number or a float32 tensor of one element.
        weight_decay: The weight decay. A number or a float32 tensor of one element.
        grad_share: 1 - momentum for Nesterov's momentum, and otherwise 0. A number or a float32 tensor of one
            element.
        coefficients: a, b and c for each step in turn. The last three serve all further steps.
        masters: The master weights. In float32. Updated in place. That of a float32 weight is not touched, and may
            be None.
        ns_steps: The number of Newton-Schulz steps.
        eps: The least norm to divide by.
        match_rms: Give the update about the size of AdamW's.
        stacked: The tensors are stacks of matrices, such as experts.
        sums: `aclnnMultiNorm` of all gradients. In float32.
        grad_scale: The loss scale. A number or a float32 tensor of one element.
        found_inf: Anything but 0 skips the step. A number or a float32 tensor of one element.
        maximize: Climb the gradient.
        max_grad_norm: The norm to clip to. Infinity for none.
    """
    values = {
        "weights": weights,
        "grads": grads,
        "momenta": momenta,
        "masters": masters,
        "lr": lr,
        "weight_decay": weight_decay,
        "grad_share": grad_share,
        "coefficients": coefficients,
        "ns_steps": ns_steps,
        "eps": eps,
        "match_rms": match_rms,
        "stacked": stacked,
        "sums": sums,
        "grad_scale": grad_scale,
        "found_inf": found_inf,
        "maximize": maximize,
        "max_grad_norm": max_grad_norm,
    }
    call("muon_update", values, device, stream)
    return weights, masters


def shampoo_prepare(
    step_sizes: Sequence[Any],
    decays: Sequence[Any],
    square_rates: Sequence[Any],
    statistic_scales: Sequence[Any],
    due: Sequence[Any],
    steps: Sequence[Any],
    scale: Any,
    skip: Any,
    lrs: Sequence[Any],
    momenta: Sequence[Any],
    weight_decays: Sequence[Any],
    graft_beta2: Any = 0.999,
    statistics_decay: Any = 1.0,
    *,
    sums: Any = None,
    grad_scale: Any = None,
    found_inf: Any = None,
    adam: bool = False,
    initial_refreshes: int = 100,
    refresh_every: int = 100,
    maximize: bool = False,
    max_grad_norm: float = math.inf,
    norm_eps: float = 1e-06,
    largest_norm: float = math.inf,
    device: Device | str | None = None,
    stream: Stream | None = None,
) -> Any:
    """Starts a Shampoo step on the device. It decides on the skip, counts the step, and writes the numbers that the
    other stages read.

    Returns `skip`. `golden.shampoo_prepare` has the equations.

    Args:
        step_sizes: The `lrs` of `aclnnShampooUpdate`. Updated in place.
        decays: Its `decays`. In float32. Updated in place.
        square_rates: The `squareRates` of `aclnnShampooSmooth`. In float32. Updated in place.
        statistic_scales: The `scales` of `aclnnInverseFourthRoot`. In float32. Updated in place.
        due: Its `due`. In float32. Updated in place.
        steps: The steps that each parameter has taken. In int64. Updated in place.
        scale: The `scale` of `aclnnShampooSmooth`. In float32. Updated in place.
        skip: The `skip` of all other stages. In float32. Updated in place.
        lrs: The learning rates. Numbers or float32 tensors of one element.
        momenta: The momenta. Numbers or float32 tensors of one element.
        weight_decays: The decoupled weight decays. Numbers or float32 tensors of one element.
        graft_beta2: The decay of Adam's second moment. A number or a float32 tensor of one element.
        statistics_decay: The share of the statistics that stays. A number or a float32 tensor of one element.
        sums: `aclnnMultiNorm` of all gradients. In float32.
        grad_scale: The loss scale. A number or a float32 tensor of one element.
        found_inf: Anything but 0 skips the step. A number or a float32 tensor of one element.
        adam: The step is grafted from Adam.
        initial_refreshes: The roots are due on this many first steps.
        refresh_every: They are due on each multiple of this step.
        maximize: Climb the gradient.
        max_grad_norm: The norm to clip to. Infinity for none.
        norm_eps: Is added to the norm for clipping. PyTorch adds 1e-6.
        largest_norm: A larger norm skips the step.
    """
    values = {
        "step_sizes": step_sizes,
        "decays": decays,
        "square_rates": square_rates,
        "statistic_scales": statistic_scales,
        "due": due,
        "steps": steps,
        "scale": scale,
        "skip": skip,
        "lrs": lrs,
        "momenta": momenta,
        "weight_decays": weight_decays,
        "graft_beta2": graft_beta2,
        "statistics_decay": statistics_decay,
        "sums": sums,
        "grad_scale": grad_scale,
        "found_inf": found_inf,
        "adam": adam,
        "initial_refreshes": initial_refreshes,
        "refresh_every": refresh_every,
        "maximize": maximize,
        "max_grad_norm": max_grad_norm,
        "norm_eps": norm_eps,
        "largest_norm": largest_norm,
    }
    call("shampoo_prepare", values, device, stream)
    return skip


def shampoo_statistics(
    grads: Sequence[Any],
    lefts: Sequence[Any],
    rights: Sequence[Any],
    decay: Any = 1.0,
    block_size: int = 0,
    *,
    skip: Any = None,
    device: Device | str | None = None,
    stream: Stream | None = None,
) -> tuple[Sequence[Any], Sequence[Any]]:
    """Adds many gradients to Shampoo's statistics.

    Returns `lefts` and `rights`. `golden.shampoo_statistics` has the equations.

    Args:
        grads: The gradients.
        lefts: The statistics of their rows. In float32. Updated in place.
        rights: The statistics of their columns. In float32. Updated in place.
        decay: The share of the statistics that stays. A number or a float32 tensor of one element.
        block_size: The longest side of a block. 0 for no blocks.
        skip: Anything but 0 leaves every tensor as it is. A number or a float32 tensor of one element.
    """
    values = {
        "grads": grads,
        "lefts": lefts,
        "rights": rights,
        "decay": decay,
        "skip": skip,
        "block_size": block_size,
    }
    call("shampoo_statistics", values, device, stream)
    return lefts, rights


def shampoo_update(
    weights: Sequence[Any],
    grads: Sequence[Any],
    left_roots: Sequence[Any],
    right_roots: Sequence[Any],
    lrs: Sequence[Any],
    decays: Sequence[Any] | None = None,
    masters: Sequence[Any] | None = None,
    graft: bool = False,
    squares: Sequence[Any] | None = None,
    graft_eps: float = 1e-08,
    block_size: int = 0,
    *,
    skip: Any = None,
    device: Device | str | None = None,
    stream: Stream | None = None,
) -> tuple[Sequence[Any], Sequence[Any] | None]:
    """Applies Shampoo's preconditioned update to many weights.

    Returns `weights` and `masters`. `golden.shampoo_update` has the equations.

    Args:
        weights: The weights. Updated in place.
        grads: The smoothed gradients. In float32.
        left_roots: The roots of the rows' statistics. In float32.
        right_roots: The roots of the columns' statistics. In float32.
        lrs: The learning rates. Numbers or float32 tensors of one element.
        decays: The weight decays, times the learning rates. Numbers or float32 tensors of one element. None stands
            for 0.0 each.
        masters: The master weights. In float32. Updated in place. That of a float32 weight is not touched, and may
            be None.
        graft: Take the size of the step from SGD or Adam.
        squares: Adam's second moments. Only grafting reads them. In float32.
        graft_eps: Adam's epsilon.
        block_size: The longest side of a block. 0 for no blocks.
        skip: Anything but 0 leaves every tensor as it is. A number or a float32 tensor of one element.
    """
    values = {
        "weights": weights,
        "masters": masters,
        "grads": grads,
        "left_roots": left_roots,
        "right_roots": right_roots,
        "squares": squares,
        "lrs": lrs,
        "decays": decays,
        "skip": skip,
        "graft": graft,
        "graft_eps": graft_eps,
        "block_size": block_size,
    }
    call("shampoo_update", values, device, stream)
    return weights, masters
