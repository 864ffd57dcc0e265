version: 1
aclnn: aclnnMultiMpSgdUpdate
header: aclnn_multi_mp_sgd_update.h
summary: One SGD step on many low-precision weights, through their float32 master copies.
description: |
  MXNet's `multi_mp_sgd_update` and `multi_mp_sgd_mom_update`, bit for bit. In float32 with no fused multiply-add, for each
  master weight w, with m = 0 if there are no momenta:

      t = lr * clamp(rescaleGrad * grad, -clipGradient, clipGradient)   if clipGradient > 0
      t = (lr * rescaleGrad) * grad                                     otherwise
      m = (momentum * m - (lr * wd) * w) - t
      w = w + m

  The weight becomes w, rounded; what it held before is ignored. A float32 weight is its own master.

  - `clipGradient` 0 turns clipping off, as MXNet documents. Its code zeroes the gradient instead.
  - The decay enters the momentum, as in MXNet's code and unlike its documented formula.
  - In `ops`, `data` repeats weight, grad, [mom,] weight32, and may hold any number of tensors of mixed dtypes. Without `out`
    the weights are updated in place. A float32 weight's weight32 is not touched, and may be `None`.

dtypes: [float32, float16, bfloat16]
parameters:
  - {name: weightsRef, type: tensors, access: update, dtype: T, sample: {normal: 1}, doc: The weights.}
  - {name: grads, type: tensors, dtype: T, like: weightsRef, sample: {normal: 1}, doc: The gradients.}
  - name: momsRefOptional
    type: tensors
    access: update
    dtype: float32
    like: weightsRef
    optional: true
    sample: {normal: 0.1}
    doc: The momenta. Null for plain SGD.
  - name: weights32RefOptional
    type: tensors
    access: update
    dtype: float32
    like: weightsRef
    master: true
    sample: {normal: 1}
    doc: The master weights.
  - {name: lrs, type: floats, one_per: weightsRef, finite: true, sample: {uniform: [0.01, 0.2]}, doc: The learning rates.}
  - {name: wds, type: floats, one_per: weightsRef, finite: true, sample: {uniform: [0, 0.1]}, doc: The weight decays.}
  - {name: momentum, type: double, finite: true, sample: 0.9, doc: The momenta's decay.}
  - {name: rescaleGrad, type: double, finite: true, sample: 0.37, doc: Multiplies the gradient.}
  - {name: clipGradient, type: double, range: [-.inf, .inf], sample: -1, doc: Bounds each element of the rescaled gradient.}

tiling: {fields: [ListSplit split]}
functions:
  multi_mp_sgd_update:
    handwritten: true
    without: [momsRefOptional, momentum]
    interleave: {data: [weightsRef, grads, weights32RefOptional]}
  multi_mp_sgd_mom_update:
    handwritten: true
    interleave: {data: [weightsRef, grads, momsRefOptional, weights32RefOptional]}
optimizer: true
tolerance: {float32: 0, float16: 0, bfloat16: 0}
cases:
  - {name: scalar, shapes: [[]]}
  - {name: odd_sizes, shapes: [[1], [7], [0], [15], [17], [3, 43], [257]]}
  - {name: clipped, shapes: [[33], [4099]], set: {clip_gradient: 0.25}}
  - {name: clip_zero_is_off, shapes: [[33]], set: {clip_gradient: 0}}
  - {name: every_core, shapes: [[5], [501, 1003], [77], [100003], [64, 64]]}
  - {name: strided, shapes: [[5, 67], [9]], layout: strided}
  - {name: special_values, shapes: [[33], [4099]], special: true, set: {clip_gradient: 0.25}}
  - {name: every_element_clipped, shapes: [[33], [7]], set: {grads: [3, -3], clip_gradient: 0.25}}
  - {name: negative_zeros, shapes: [[33]], set: {weights: -0.0, weights32: -0.0, grads: 0, wds: -0.5}}
  - {name: several_steps, shapes: [[33], [5, 67]], calls: 3}
  - name: training
    shapes: [[768], [33, 129]]
    set:
      weights32: {normal: 0.02, decades: 2}
      weights: {copy_of: weights32}
      grads: {normal: 60, decades: 5}
      moms: {normal: 3.0e-5, decades: 5}
      lrs: 0.01
      wds: 1.0e-4
      rescale_grad: 1.52587890625e-5
verify:
  random:
    set:
      wds: 0
      momentum: {one_of: [0, {uniform: [0, 1]}]}
      rescale_grad: {one_of: [1, {uniform: [0, 2]}]}
      clip_gradient: {one_of: [0, {uniform: [0, 2]}]}
