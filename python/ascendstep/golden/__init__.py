# Generated from specs/ by scripts/generate. Do not edit.
"""What each operator must compute, in NumPy.

Each function takes the arguments of its namesake in `ascendstep.ops`. It returns its outputs, of the same kind as its
first tensor, and changes nothing: `out` and `device` are accepted, so that one call fits both, and ignored.
"""

from ascendstep.golden.apply_adam_w import apply_adam_w
from ascendstep.golden.dropout_do_mask import dropout_do_mask
from ascendstep.golden.dropout_gen_mask_v2 import dropout_gen_mask_v2
from ascendstep.golden.inverse_fourth_root import inverse_fourth_root
from ascendstep.golden.multi_adam_w import multi_adam_w
from ascendstep.golden.multi_compact_adam_w import multi_compact_adam_w
from ascendstep.golden.multi_mp_sgd_update import multi_mp_sgd_mom_update, multi_mp_sgd_update
from ascendstep.golden.multi_norm import multi_norm, norm_of
from ascendstep.golden.multi_sgd import multi_sgd
from ascendstep.golden.muon_momentum import muon_momentum
from ascendstep.golden.muon_update import muon_update
from ascendstep.golden.shampoo_prepare import shampoo_prepare
from ascendstep.golden.shampoo_smooth import shampoo_smooth
from ascendstep.golden.shampoo_statistics import shampoo_statistics
from ascendstep.golden.shampoo_update import shampoo_update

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
