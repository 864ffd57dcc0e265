# A whole optimizer step on many tensors, as op_kernel/step/optimizer_step.h takes it. It goes with the group `controls`.
dtypes: [float32, float16, bfloat16]
parameters:
  - {name: weightsRef, type: tensors, access: update, dtype: T, sample: {normal: 1}, doc: The weights.}
  - {name: grads, type: tensors, dtype: T, or_float32: true, like: weightsRef, sample: {normal: 1}, doc: The gradients.}
  - name: stepsRef
    type: tensors
    access: update
    dtype: float32
    elements: 1
    one_per: weightsRef
    sample: {one_of: [0, 1, 7, 1000]}
    doc: The steps that each weight has taken. Whole numbers, from 0.
  - name: mastersRefOptional
    type: tensors
    access: update
    dtype: float32
    like: weightsRef
    master: true
    sample: {copy_of: weights}
    doc: The master weights.
  - {name: lr, type: tensor, dtype: float32, elements: 1, sample: 0.1, doc: The learning rate.}
cores: synchronized
tiling: {fields: [ListSplit split]}
optimizer: true
tolerance: {float32: 8, float16: 0.5, bfloat16: 0.5}
cases:
  - {name: scalar, shapes: [[]]}
  - {name: empty, shapes: [[0], [3, 0]]}
  - {name: odd_sizes, shapes: [[1], [7], [0], [15], [17], [3, 43], [257]]}
  - {name: no_controls, shapes: [[33], [4099]], set: {sums: null, maximize: true}}
  - {name: unscaled_and_clipped, shapes: [[33], [4099]], set: {grad_scale: 4, found_inf: 0, max_grad_norm: 0.5}}
  - {name: under_the_clip, shapes: [[33]], set: {grad_scale: 4, max_grad_norm: 2}}
  - {name: skipped_by_flag, shapes: [[33], [4099]], set: {found_inf: 1}}
  - {name: skipped_by_norm, shapes: [[33], [4099]], set: {sums: [0, .nan]}}
  - {name: skipped_by_infinite_norm, shapes: [[33]], set: {sums: [0, .inf]}}
  - {name: skipped_by_plain_sum, shapes: [[33]], set: {sums: [.inf, 0], max_grad_norm: 1}}
  - {name: skipped_by_negative_sum, shapes: [[33]], set: {sums: [-.inf, 0], max_grad_norm: 1}}
  - {name: skipped_by_any_flag, shapes: [[33]], set: {found_inf: -0.5, sums: null}}
  - {name: huge_norm, shapes: [[33]], set: {grads: {normal: 1.0e+4}, sums: [1.0e+30, 1.0e-20], max_grad_norm: 1.0e+11}}
  - {name: tiny_norm, shapes: [[33]], set: {sums: [1.0e-12, 0], max_grad_norm: 1.5e-6}}
  - {name: unscaled_without_norm, shapes: [[33]], set: {grad_scale: 4, sums: null}}
  - {name: float32_gradients, shapes: [[33], [40003]], set: {grads: {normal: 1, dtype: float32}}}
  - {name: masters_kept, shapes: [[33], [4099]], set: {masters: {normal: 1}, weights: {copy_of: masters}}}
  - {name: masters_outdated, shapes: [[33], [4099]], set: {masters: {normal: 1}}}
  - {name: every_core, shapes: [[5], [301, 1003], [77], [50003], [64, 64]]}
  - {name: strided, shapes: [[5, 67], [9]], layout: strided}
  - name: several_steps
    shapes: [[33], [5, 67]]
    calls: 4
    set: {steps: 0, lr: {uniform: [0.01, 0.1]}, grad_scale: {uniform: [1, 16]}, max_grad_norm: 1}
  - {name: special_values, shapes: [[33], [4099]], special: true}
verify:
  random:
    set:
      lr: {one_of: [0, 1.0e-3, {uniform: [0, 0.2]}]}
