version: 1
aclnn: aclnnShampooUpdate
header: aclnn_shampoo_update.h
summary: Applies Shampoo's preconditioned update to many weights.
description: |
  For each block G of each gradient, with the roots shaped like the sides of `aclnnShampooStatistics`:

      D = leftRoot G rightRoot
      D = D * |S| / |D|             with graft, where S = G / (sqrt(squares) + graftEps), or G if there are no squares
      w = (1 - decay) * w - lr * D

  The norms are Frobenius norms, and a zero D stays zero. A 16-bit weight is its master w, rounded. Wherever the master does
  not round to the weight beforehand, it first takes the weight's value.

groups: [skip]
dtypes: [float32, float16, bfloat16]
matrix_unit: true
parameters:
  - {name: weightsRef, type: tensors, access: update, dtype: T, sample: {normal: 1}, doc: The weights.}
  - name: mastersRefOptional
    type: tensors
    access: update
    dtype: float32
    like: weightsRef
    master: true
    sample: {copy_of: weights}
    doc: The master weights.
  - {name: grads, type: tensors, dtype: float32, like: weightsRef, sample: {normal: 1}, doc: The smoothed gradients.}
  - name: leftRoots
    type: tensors
    dtype: float32
    one_per: weightsRef
    sample: {normal: 0.3, shape: [rows, rows]}
    doc: The roots of the rows' statistics.
  - name: rightRoots
    type: tensors
    dtype: float32
    one_per: weightsRef
    sample: {normal: 0.3, shape: [columns, columns]}
    doc: The roots of the columns' statistics.
  - name: squaresOptional
    type: tensors
    dtype: float32
    like: weightsRef
    optional: true
    sample: {uniform: [0.1, 2]}
    doc: Adam's second moments. Only grafting reads them.
  - {name: lrs, type: tensors, dtype: float32, elements: 1, one_per: weightsRef, sample: {uniform: [0.05, 0.2]}, doc: The learning rates.}
  - name: decays
    type: tensors
    dtype: float32
    elements: 1
    one_per: weightsRef
    default: 0.0
    sample: {uniform: [0, 0.1]}
    doc: The weight decays, times the learning rates.
  - skipOptional
  - {name: graft, type: bool, default: false, sample: false, doc: Take the size of the step from SGD or Adam.}
  - {name: graftEps, type: double, range: [1.0e-30, 1], default: 1.0e-8, sample: 1.0e-8, doc: Adam's epsilon.}
  - {name: blockSize, type: int, range: [0, 1073741824], default: 0, sample: 0, doc: The longest side of a block. 0 for no blocks.}
constraints:
  - rule: The roots have the shapes and limits of the sides of `aclnnShampooStatistics`.
    check: CheckSides(check, weightsRefOperand, leftRootsOperand, rightRootsOperand, blockSize)
    header: shampoo_sides.h

cores: matmul
# Each of a worker's two intermediate products has `productFloats` floats.
tiling: {header: matrix/shampoo_tiling.h, fields: [MatrixTiling matrix, ShampooShapes shapes, int64_t waveFloats]}
functions:
  shampoo_update:
    positional: [decays, mastersRefOptional, graft, squaresOptional, graftEps, blockSize]
    returns: [weightsRef, mastersRefOptional]
optimizer: true
tolerance: {float32: 16, float16: 0.5, bfloat16: 0.5}
cases:
  - {name: scalar, shapes: [[]]}
  - {name: odd_sizes, shapes: [[1, 9], [7], [0, 3], [17, 15], [2, 3, 11]]}
  - {name: left_diagonal, shapes: [[601, 13], [1300], [9, 131]], set: {left_roots: {normal: 1, shape: [rows]}}}
  - {name: right_diagonal, shapes: [[13, 1101], [300], [131, 9]], set: {right_roots: {normal: 1, shape: [columns]}}}
  - name: grafted_from_sgd
    shapes: [[270, 1030], [33, 17]]
    set: {graft: true, squares: null, left_roots: {normal: 1, shape: [rows]}, right_roots: {normal: 1, shape: [columns]}}
  - {name: grafted_from_adam, shapes: [[33, 17], [530, 70], [300]], set: {graft: true}}
  - {name: grafted_zero, shapes: [[5, 7]], set: {graft: true, grads: 0, skip: 0}}
  - {name: skipped, shapes: [[33, 17], [300, 70]], set: {graft: true, skip: 1}}
  - name: blocks
    shapes: [[37, 20], [33]]
    set:
      block_size: 16
      graft: true
      left_roots: [{normal: 1, shape: [2, 37, 16]}, {normal: 1, shape: [1, 33, 16]}]
      right_roots: [{normal: 1, shape: [60]}, {normal: 1, shape: [3, 1, 1]}]
  - {name: rows_far_apart, shapes: [[3, 65541]], set: {right_roots: {normal: 1, shape: [columns]}}}
  - {name: strided, shapes: [[5, 67], [9]], layout: strided}
  - {name: masters_outdated, shapes: [[17, 15]], set: {masters: {normal: 1}}}
  - {name: ties, shapes: [[4]], set: {masters: [[1.00390625, 1.00048828125, 1.01171875, 1]], weights: {copy_of: masters}, lrs: 0, decays: 0}}
  - name: grafted_across_tasks
    shapes: [[257, 3], [300, 2]]
    set: {graft: true, grads: [{normal: 1}, {normal: 100}], left_roots: {normal: 1, shape: [rows]}}
  - {name: two_wide_roots, shapes: [[70, 530], [9, 9]]}
  - {name: two_wide_roots_grafted, shapes: [[9, 9], [260, 520]], set: {graft: true}}
  - {name: wide_right_root, shapes: [[2, 1030]]}
  - name: training
    shapes: [[48, 96], [96]]
    set:
      masters: {normal: 0.02, decades: 2}
      weights: {copy_of: masters}
      grads: {normal: 1.0e-4, decades: 3}
      left_roots: {normal: 30, decades: 2, shape: [rows, rows]}
      right_roots: {normal: 30, decades: 2, shape: [columns, columns]}
      squares: {uniform: [1.0e-9, 1.0e-8], decades: 8}
      graft: true
      lrs: 1.0e-4
      decays: 1.0e-5
  - {name: several_steps, shapes: [[17, 15], [33]], calls: 3, set: {graft: true}}
verify:
  scale: tensor
  update: 0.001
  random:
    largest_side: 300
    special: false
    set: {squares: null, decays: 0, left_roots: {normal: 1, shape: [rows]}, right_roots: {normal: 1, shape: [columns]}}
