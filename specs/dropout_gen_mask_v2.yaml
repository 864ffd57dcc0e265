version: 1
aclnn: aclnnDropoutGenMaskV2
header: aclnn_dropout_gen_mask.h
vendor: true
summary: A dropout mask of one bit per element, from Philox4x32-10.
description: |
  Element j takes word j mod 4 of Philox4x32-10, with key `seed` and counter `offset` * 2^64 + j div 4, both read as
  unsigned. With x that word's low k bits, the element is kept if x / 2^k >= `prob`. Bit j mod 8 of byte j div 8 is 1 for
  keep, and the padding bits continue the stream.

  - k is 23, 10 or 7 for a `probDataType` of float32, float16 or bfloat16, and `prob` is rounded to that type. So with
    bfloat16 the rate moves in steps of 1/128: 0.1 drops 13/128.
  - Different offsets never overlap.
  - This is the stream that the vendor's acceptance test expects on A2 and A3. Whether the chip's own generator gives these
    bits is inferred, not seen. The Ascend 950 has another stream.

dtypes: [float32, float16, bfloat16]
parameters:
  - {name: shape, type: shape, doc: The shape of the tensor to be masked.}
  - {name: prob, type: double, range: [0, 1], sample: 0.3, doc: The chance of dropping an element.}
  - {name: seed, type: int, sample: 1234, doc: The key.}
  - {name: offset, type: int, sample: 12, doc: The high half of the counter.}
  - name: probDataType
    python: prob_dtype
    type: dtype
    choices: [float32, float16, bfloat16]
    sample: T
    doc: The precision of the comparison.
  - {name: out, type: tensor, access: write, dtype: uint8, mask_of: shape, doc: The mask.}
# CANN hands tiling a float attribute in single precision, so the wrapper derives exact values from the double.
attributes:
  - {name: randomBits, type: int, value: "MantissaBits(probDataType)"}
  - {name: keepFrom, type: int, value: "KeepThreshold(prob, probDataType)"}

tiling: {fields: [WorkSplit split]}
functions:
  dropout_gen_mask_v2: {handwritten: true}
tolerance: {uint8: 0}
cases:
  - {name: scalar, shape: []}
  - {name: empty, shape: [0, 5]}
  - {name: partial_block, shape: [3, 43]}
  - {name: keep_all, shape: [300], set: {prob: 0}}
  - {name: drop_all, shape: [300], set: {prob: 1}}
  - {name: negative_seed_and_offset, shape: [4099], set: {seed: -7, offset: -4}}
  - {name: every_core, shape: [701, 1003]}
  - {name: several_steps, shape: [5, 67], calls: 3}
verify:
  vendor: {uint8: statistics}
  random:
    set:
      prob: {one_of: [0, 1, 1.0e-9, 0.1, 0.5, 0.999, {uniform: [0, 1]}, {uniform: [0, 1]}]}
      seed: {one_of: [0, -1, 4294967296, {uniform: [-9.0e+18, 9.0e+18]}]}
      offset: {one_of: [0, -1, 4294967295, {uniform: [-9.0e+18, 9.0e+18]}]}
