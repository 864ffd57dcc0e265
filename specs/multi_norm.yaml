version: 1
aclnn: aclnnMultiNorm
header: aclnn_multi_norm.h
summary: The sum of squares of many tensors, which also tells whether all of them are finite.
description: |
  Squares overflow float32 long before the values do, so the result is two numbers:

      sum of squares = sums[0] + sums[1] * 2^168

  A sum below 2^100 is stored in the first, and any other in the second. So finite tensors always give finite `sums`, and a
  NaN or an infinity makes `sums[1]` one too.

  - The optimizers' operators read `sums` on the device. On the host, `ops.norm_of(sums)` gives the L2 norm.
  - The `sums` of different tensors add up: through `accumulate`, or an all-reduce among ranks.
  - The order of the additions depends on the shapes and the number of cores, and on nothing else.

dtypes: [float32, float16, bfloat16]
parameters:
  - {name: tensors, type: tensors, dtype: T, sample: {normal: 1}, doc: The tensors.}
  - {name: sumsRef, type: tensor, access: update, dtype: float32, elements: 2, sample: [40, 0], doc: The result.}
  - {name: accumulate, type: bool, sample: false, doc: Add to what `sumsRef` holds.}

cores: synchronized
tiling: {fields: [ListSplit split]}
functions:
  multi_norm: {handwritten: true, helpers: [norm_of]}
tolerance: {float32: 16}
cases:
  - {name: scalar, shapes: [[]]}
  - {name: empty, shapes: [[0], [3, 0]]}
  - {name: odd_sizes, shapes: [[1], [7], [0], [15], [17], [3, 43], [257]]}
  - {name: accumulated, shapes: [[33], [4099]], set: {accumulate: true}}
  - {name: squares_overflow, shapes: [[33], [4099]], set: {tensors: {normal: 1.0e+30}}}
  - {name: accumulated_on_large, shapes: [[33], [4099]], set: {accumulate: true, sums: [1.0e+29, 1.0e-20]}}
  - {name: every_core, shapes: [[5], [501, 1003], [77], [100003], [64, 64]]}
  - {name: strided, shapes: [[5, 67], [9]], layout: strided}
  - {name: special_values, shapes: [[33], [4099]], special: true}
  - {name: several_steps, shapes: [[33], [5, 67]], calls: 3}
  - {name: training, shapes: [[768], [33, 129]], set: {tensors: {normal: 1.0e-4, decades: 3}}}
  - {name: one_infinity, shapes: [[4099], [1]], set: {tensors: [{normal: 1}, -.inf]}}
