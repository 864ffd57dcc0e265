"""One function for each operator, on NumPy arrays, torch tensors or device tensors.

Each takes `device=`. Without it, that is the device its tensors are on; else $ASCENDSTEP_DEVICE; else `npu` if there is
one; else `cpu`. Host arrays are used in place on `cpu`, and copied there and back on the others. Work on device tensors
is enqueued on `stream=`, or on the device's default stream. A refused call leaves every tensor as it was.

On `npu`, AdamW and the dropout operators take `implementation="vendor"` to call CANN's own in place of ours.
"""

from ascendstep.ops.adam_w import apply_adam_w
from ascendstep.ops.dropout import dropout_do_mask, dropout_gen_mask_v2
from ascendstep.ops.mp_sgd import multi_mp_sgd_mom_update, multi_mp_sgd_update
from ascendstep.ops.norm import multi_norm, norm_of
from ascendstep.ops.shampoo import (
    inverse_fourth_root,
    shampoo_prepare,
    shampoo_smooth,
    shampoo_statistics,
    shampoo_update,
)
from ascendstep.ops.steps import multi_adam_w, multi_sgd

__all__ = [
    "apply_adam_w",
    "dropout_do_mask",
    "dropout_gen_mask_v2",
    "inverse_fourth_root",
    "multi_adam_w",
    "multi_mp_sgd_mom_update",
    "multi_mp_sgd_update",
    "multi_norm",
    "multi_sgd",
    "norm_of",
    "shampoo_prepare",
    "shampoo_smooth",
    "shampoo_statistics",
    "shampoo_update",
]
