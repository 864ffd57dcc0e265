version: 1
aclnn: aclnnApplyAdamW
header: aclnn_apply_adam_w.h
vendor: true
summary: One AdamW step on one tensor, in place.
description: |
  With g = grad, or -grad under `maximize`:

      m   = beta1 * m + (1 - beta1) * g
      v   = beta2 * v + (1 - beta2) * g * g
      u   = max(maxGradNorm, v) under amsgrad, else v
      var = var * (1 - lr * weightDecay)
            - lr * (m / (1 - beta1Power * beta1)) / (sqrt(u / (1 - beta2Power * beta2)) + eps)

  - At step t the powers are beta^(t-1), so 1 at the first step. They are not written.
  - CANN's documents say that `amsgrad` stores the maximum in `vRef`. Its code stores the plain average and only reads
    `maxGradNormOptional`, and so do we: keeping the maximum is the caller's job.
  - The scalars share the tensors' dtype. bfloat16 rounds 0.999 to 1, which turns every weight into NaN, and float16
    rounds 1e-8 to 0. `ops` raises `ArgumentError` if rounding changes a Python number by more than a quarter (for a beta or its power,
    its distance from 1). A tensor is taken as it is.

dtypes: [float32, float16, bfloat16]
parameters:
  - {name: varRef, type: tensor, access: update, dtype: T, sample: {normal: 1}, doc: The weights.}
  - {name: mRef, type: tensor, access: update, dtype: T, like: varRef, sample: {normal: 0.5}, doc: The first moment.}
  - {name: vRef, type: tensor, access: update, dtype: T, like: varRef, sample: {uniform: [0.01, 1]}, doc: The second moment.}
  - {name: beta1Power, type: tensor, dtype: T, elements: 1, sample: 0.729, doc: beta1^(t-1).}
  - {name: beta2Power, type: tensor, dtype: T, elements: 1, sample: 0.857, doc: beta2^(t-1).}
  - {name: lr, type: tensor, dtype: T, elements: 1, sample: 0.1, doc: The learning rate.}
  - {name: weightDecay, type: tensor, dtype: T, elements: 1, sample: 0.3, doc: Decoupled weight decay.}
  - {name: beta1, type: tensor, dtype: T, elements: 1, sample: 0.9, doc: The first moment's decay.}
  - {name: beta2, type: tensor, dtype: T, elements: 1, sample: 0.95, doc: The second moment's decay.}
  - {name: eps, type: tensor, dtype: T, elements: 1, sample: 1.0e-3, doc: Added after the square root.}
  - {name: grad, type: tensor, dtype: T, like: varRef, sample: {normal: 1}, doc: The gradient.}
  - name: maxGradNormOptional
    type: tensor
    dtype: T
    like: varRef
    optional: {unless: amsgrad}
    sample: {uniform: [0.01, 1]}
    doc: The largest second moment so far.
  - {name: amsgrad, type: bool, sample: false, doc: Divide by the larger of `vRef` and `maxGradNormOptional`.}
  - {name: maximize, type: bool, sample: false, doc: Climb the gradient.}

tiling: {fields: [WorkSplit split]}
functions:
  apply_adam_w: {handwritten: true}
optimizer: true
tolerance: {float32: 8, float16: 0.5, bfloat16: 0.5}
cases:
  - {name: scalar, shape: []}
  - {name: empty, shape: [3, 0]}
  - {name: partial_block, shape: [3, 11]}
  - {name: eight_dimensions, shape: [2, 1, 3, 2, 1, 2, 5, 3]}
  - {name: first_step, shape: [257], set: {beta1_power: 1, beta2_power: 1, m: 0, v: 0}}
  - {name: maximize, shape: [4099], set: {maximize: true}}
  - {name: amsgrad, shape: [4099], set: {amsgrad: true}}
  - {name: every_core, shape: [701, 1003]}
  - {name: strided, shape: [5, 67], layout: strided}
  - {name: special_values, shape: [4099], special: true, set: {amsgrad: true}}
  - {name: several_steps, shape: [257], calls: 3, set: {lr: {uniform: [0.01, 0.1]}}}
  - name: training
    shape: [4099]
    set:
      var: {normal: 0.02, decades: 2}
      grad: {normal: 1.0e-3, decades: 5}
      m: {normal: 3.0e-4, decades: 5}
      v: {uniform: [0, 1.0e-6], decades: 10}
      lr: 3.0e-4
      weight_decay: 0.1
      eps: 1.0e-8
  - {name: second_moment_of_either_sign, shape: [4099], set: {v: {uniform: [-0.1, 0.1]}}}
verify:
  vendor: {float16: 1, bfloat16: 1}
  random:
    set:
      beta1_power: {one_of: [0, 1, {uniform: [0, 1]}]}
      beta2_power: {one_of: [0, 1, {uniform: [0, 1]}]}
      lr: {one_of: [0, 1.0e-3, {uniform: [0, 0.2]}]}
      weight_decay: {one_of: [0, {uniform: [0, 0.5]}]}
      beta1: {one_of: [0, {uniform: [0.5, 0.99]}]}
      beta2: {one_of: [0, {uniform: [0.5, 0.99]}]}
      eps: {one_of: [1.0e-6, 0.1]}
