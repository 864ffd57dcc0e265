version: 1
aclnn: aclnnMuonMomentum
header: aclnn_muon_momentum.h
summary: Muon's stage that takes many gradients into their float32 momenta, and counts the step.
description: |
  Skipping and the gradient g are as in `aclnnMultiAdamW`. Then:

      m = (1 - rate) * m + rate * g

  The rate is 1 - momentum. This stage is elementwise, so each rank can run it on its own shard.

groups: [controls]
dtypes: [float32, float16, bfloat16]
parameters:
  - {name: grads, type: tensors, dtype: T, sample: {normal: 1}, doc: The gradients.}
  - {name: momentaRef, type: tensors, access: update, dtype: float32, like: grads, sample: {normal: 1}, doc: "Their averages, m."}
  - name: stepsRef
    type: tensors
    access: update
    dtype: float32
    elements: 1
    one_per: grads
    sample: {one_of: [0, 1, 7, 1000]}
    doc: The steps that each weight has taken.
  - {name: rate, type: tensor, dtype: float32, elements: 1, finite: true, sample: 0.05, doc: The share of m that is replaced.}

cores: synchronized
tiling: {fields: [ListSplit split]}
functions:
  muon_momentum: {}
optimizer: true
tolerance: {float32: 8}
cases:
  - {name: scalar, shapes: [[]]}
  - {name: odd_sizes, shapes: [[1], [7], [0], [15], [17], [3, 43], [257]]}
  - {name: no_controls, shapes: [[33], [4099]], set: {sums: null, maximize: true}}
  - {name: unscaled_and_clipped, shapes: [[33], [4099]], set: {grad_scale: 4, found_inf: 0, max_grad_norm: 0.5}}
  - {name: under_the_clip, shapes: [[33]], set: {grad_scale: 4, max_grad_norm: 2}}
  - {name: unscaled_without_norm, shapes: [[33]], set: {grad_scale: 4, sums: null}}
  - {name: skipped_by_flag, shapes: [[33], [4099]], set: {found_inf: -0.5}}
  - {name: skipped_by_norm, shapes: [[33]], set: {sums: [0, .inf]}}
  - {name: skipped_by_plain_sum, shapes: [[33]], set: {sums: [.inf, 0], max_grad_norm: 1}}
  - {name: skipped_by_negative_sum, shapes: [[33]], set: {sums: [-.inf, 0], max_grad_norm: 1}}
  - {name: huge_norm, shapes: [[33]], set: {grads: {normal: 1.0e+4}, sums: [1.0e+30, 1.0e-20], max_grad_norm: 1.0e+11}}
  - {name: tiny_norm, shapes: [[33]], set: {sums: [1.0e-12, 0], max_grad_norm: 1.5e-6}}
  - {name: every_core, shapes: [[5], [301, 1003], [77], [64, 64]]}
  - {name: strided, shapes: [[5, 67], [9]], layout: strided}
  - {name: special_values, shapes: [[33], [4099]], special: true}
  - {name: training, shapes: [[48, 96]], set: {grads: {normal: 1.0e-3, decades: 3}, momenta: {normal: 1.0e-4, decades: 3}}}
  - {name: several_steps, shapes: [[33], [5, 67]], calls: 3, set: {rate: {uniform: [0.01, 0.5]}}}
