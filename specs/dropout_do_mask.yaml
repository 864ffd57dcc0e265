version: 1
aclnn: aclnnDropoutDoMask
header: aclnn_dropout_do_mask.h
vendor: true
summary: Applies a dropout mask, and scales what is kept.
description: |
  With q = 1 - `prob`, rounded to float32 and then to the tensor's dtype, a kept element becomes `self` * (1 / q). A dropped
  one becomes +0, even if it was NaN.

  - `prob` 0 copies and `prob` 1 zeroes, whatever the mask holds.
  - `out` may be `self`.
  - On A2, CANN's own operator forms the float16 product in float16, so it can differ from ours in the last bit.

dtypes: [float32, float16, bfloat16]
parameters:
  - {name: self, python: x, type: tensor, dtype: T, sample: {normal: 1}, doc: The input.}
  - {name: mask, type: tensor, dtype: uint8, mask_of: self, sample: {uniform: [0, 256]}, doc: "1 keeps, lowest bit first."}
  - {name: prob, type: double, range: [0, 1], sample: 0.3, doc: The chance of dropping that the mask was made with.}
  - {name: out, type: tensor, access: write, dtype: T, like: self, doc: The result.}
# CANN hands tiling a float attribute in single precision, so the wrapper derives the scale from the double.
attributes:
  - {name: scale, type: double, value: "KeepScale(prob, DtypeOf(self))"}
  - {name: keepAll, type: bool, value: "DropsNothing(prob)"}
  - {name: dropAll, type: bool, value: "DropsEverything(prob)"}

tiling: {fields: [WorkSplit split]}
functions:
  dropout_do_mask: {handwritten: true}
tolerance: {float32: 0, float16: 0, bfloat16: 0}
cases:
  - {name: scalar, shape: []}
  - {name: empty, shape: [0, 5]}
  - {name: partial_block, shape: [3, 43]}
  - {name: keep_all, shape: [300], set: {prob: 0}}
  - {name: drop_all, shape: [300], set: {prob: 1}}
  - {name: scale_needs_double, shape: [4099], set: {prob: 0.9}}
  - {name: every_core, shape: [701, 1003]}
  - {name: transposed, shape: [5, 67], layout: transposed}
  - {name: special_values, shape: [4099], special: true}
  - {name: several_steps, shape: [5, 67], calls: 3}
verify:
  vendor: {float16: 2}
  random:
    set:
      prob: {one_of: [0, 1, 1.0e-9, 0.1, 0.5, 0.999, {uniform: [0, 1]}, {uniform: [0, 1]}]}
