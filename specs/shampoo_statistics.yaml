version: 1
aclnn: aclnnShampooStatistics
header: aclnn_shampoo_statistics.h
summary: Adds many gradients to Shampoo's statistics.
description: |
  With each gradient G seen as first dimension x rest:

      left  = decay * left  + G G^T
      right = decay * right + G^T G

  A side's shape says what it keeps. For a side of length n, [n, n] is the full matrix and [n] its diagonal.

  With a `blockSize`, G is cut into blocks of at most that many rows and columns, and each block has sides of its own. If
  `count` blocks lie across a side, it is [count, n, min(n, blockSize)]: for each of them, the matrices of the blocks along
  the side, one below the other. A shorter last block leaves its last columns unused. The diagonals are [count * n].

groups: [skip]
dtypes: [float32]
matrix_unit: true
parameters:
  - {name: grads, type: tensors, dtype: T, sample: {normal: 1}, doc: The gradients.}
  - name: leftsRef
    type: tensors
    access: update
    dtype: float32
    one_per: grads
    sample: {normal: 1, shape: [rows, rows]}
    doc: The statistics of their rows.
  - name: rightsRef
    type: tensors
    access: update
    dtype: float32
    one_per: grads
    sample: {normal: 1, shape: [columns, columns]}
    doc: The statistics of their columns.
  - {name: decay, type: tensor, dtype: float32, elements: 1, range: [0, 1], default: 1.0, sample: 1, doc: The share of the statistics that stays.}
  - skipOptional
  - {name: blockSize, type: int, range: [0, 1073741824], default: 0, sample: 0, doc: The longest side of a block. 0 for no blocks.}
constraints:
  - rule: The sides have the shapes above. A full matrix has at most 8192 rows, and a gradient at most 2^30 columns.
    check: CheckSides(check, gradsOperand, leftsRefOperand, rightsRefOperand, blockSize)
    header: shampoo_sides.h

cores: matmul
tiling: {header: matrix/shampoo_tiling.h, fields: [MatrixTiling matrix, ShampooShapes shapes]}
functions:
  shampoo_statistics: {positional: [decay, blockSize], returns: [leftsRef, rightsRef]}
tolerance: {float32: 16}
cases:
  - {name: scalar, shapes: [[]]}
  - {name: odd_sizes, shapes: [[1, 9], [7], [0, 3], [17, 15], [2, 3, 11]]}
  - {name: decayed, shapes: [[33, 65], [16, 16]], set: {decay: 0.9, skip: 0}}
  - {name: skipped, shapes: [[33, 65], [16]], set: {decay: 0.9, skip: 1}}
  - {name: left_diagonal, shapes: [[601, 13], [300], [9, 131]], set: {lefts: {normal: 1, shape: [rows]}, decay: 0.9}}
  - {name: right_diagonal, shapes: [[13, 1101], [1, 300], [131, 9]], set: {rights: {normal: 1, shape: [columns]}}}
  - name: blocks
    shapes: [[37, 20], [33]]
    set:
      block_size: 16
      decay: 0.9
      lefts: [{normal: 1, shape: [2, 37, 16]}, {normal: 1, shape: [1, 33, 16]}]
      rights: [{normal: 1, shape: [60]}, {normal: 1, shape: [3, 1, 1]}]
  - {name: rows_far_apart, shapes: [[3, 65541]], set: {rights: {normal: 1, shape: [columns]}}}
  - {name: many_cores, shapes: [[530, 270], [64, 64], [129, 257]]}
  - {name: strided, shapes: [[5, 67], [9]], layout: strided}
  - {name: one_column_past_a_repeat, shapes: [[5, 65]], set: {lefts: {normal: 1, shape: [rows]}}}
  - name: training
    shapes: [[48, 96], [96]]
    set:
      grads: {normal: 1.0e-4, decades: 3}
      lefts: {normal: 1.0e-6, decades: 3, shape: [rows, rows]}
      rights: {uniform: [0, 1.0e-6], decades: 3, shape: [columns]}
      decay: 0.999
  - {name: several_steps, shapes: [[17, 15], [33]], calls: 3, set: {decay: {uniform: [0.5, 1]}}}
verify:
  scale: tensor
  update: 0.001
  random:
    largest_side: 300
    special: false
    set: {decay: {uniform: [0, 1]}, lefts: {normal: 1, shape: [rows]}, rights: {normal: 1, shape: [columns]}}
