version: 1
aclnn: aclnnShampooSmooth
header: aclnn_shampoo_smooth.h
summary: Shampoo's stage that scales many gradients and takes them into float32 moving averages.
description: |
  With g = scale * grad, for each tensor:

      smoothed = momentum * smoothed + (1 - momentum) * g
      squares  = (1 - squareRate) * squares + squareRate * g^2

  `smoothed` is the gradient that the other Shampoo operators take. `squares` serves grafting from Adam: at step t, a rate of
  (1 - beta2) / (1 - beta2^t) makes it Adam's second moment with the bias already corrected.

  In `ops`, a number may stand for any input tensor of one element, here and in the other Shampoo operators.

groups: [skip]
dtypes: [float32, float16, bfloat16]
parameters:
  - {name: grads, type: tensors, dtype: T, sample: {normal: 1}, doc: The gradients.}
  - {name: smoothedRef, type: tensors, access: update, dtype: float32, like: grads, sample: {normal: 1}, doc: Their averages.}
  - name: squaresRefOptional
    type: tensors
    access: update
    dtype: float32
    like: grads
    optional: true
    sample: {uniform: [0, 2]}
    doc: The averages of their squares.
  - name: momenta
    type: tensors
    dtype: float32
    elements: 1
    one_per: grads
    sample: {uniform: [0, 1]}
    doc: The share of `smoothedRef` that stays.
  - name: squareRates
    type: tensors
    dtype: float32
    elements: 1
    one_per: grads
    default: 0.0
    sample: {uniform: [0, 1]}
    doc: The share of `squaresRefOptional` that is replaced.
  - {name: scale, type: tensor, dtype: float32, elements: 1, finite: true, sample: 0.37, doc: Multiplies the gradients.}
  - skipOptional

tiling: {fields: [ListSplit split]}
functions:
  shampoo_smooth: {handwritten: true}
tolerance: {float32: 0}
cases:
  - {name: scalar, shapes: [[]]}
  - {name: odd_sizes, shapes: [[1], [7], [0], [15], [17], [3, 43], [257]]}
  - {name: no_squares, shapes: [[33], [4099]], set: {squares: null}}
  - {name: skipped, shapes: [[33], [4099]], set: {skip: 1}}
  - {name: not_skipped, shapes: [[33]], set: {skip: 0}}
  - {name: every_core, shapes: [[5], [301, 1003], [77], [64, 64]]}
  - {name: strided, shapes: [[5, 67], [9]], layout: strided}
  - {name: special_values, shapes: [[33], [4099]], special: true}
  - name: training
    shapes: [[768], [33, 129]]
    set:
      grads: {normal: 60, decades: 5}
      smoothed: {normal: 3.0e-4, decades: 5}
      squares: {uniform: [0, 1.0e-6], decades: 10}
      momenta: 0.9
      square_rates: 0.001
      scale: 1.52587890625e-5
  - {name: several_steps, shapes: [[33], [5, 67]], calls: 3}
verify:
  random:
    set: {squares: null, momenta: 0, scale: 1}
