# The JSON Schema of an operator's spec. Every other file in this folder is a spec, named after its operator.
# A file in groups/ is a part of a spec that several operators share. The schema sees a spec with its groups merged in.
$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
required: [version, aclnn, header, summary, description, dtypes, parameters, tiling, functions, tolerance, cases]
properties:
  version: {const: 1}
  aclnn: {description: The public C name., type: string, pattern: "^aclnn([A-Z][a-z0-9]*)+$"}
  header: {description: Its header under aclnnop/., type: string, pattern: "^aclnn_[a-z0-9_]+\\.h$"}
  vendor: {description: CANN has an operator of the same name and signature., type: boolean}
  summary: {type: string}
  description: {description: Markdown for the reference page., type: string}
  groups:
    description: >-
      Files in groups/ whose fields this spec takes. A case or parameter of its own replaces the group's of that name.
      A bare name among the parameters places a group's parameter, and those that are not placed come last.
    type: array
    items: {type: string}
  without: {description: Parameters and cases of its groups that this spec leaves out., type: array, items: {type: string}}
  dtypes:
    description: What the dtype T may be. The first parameter of dtype T decides it for a call.
    type: array
    minItems: 1
    items: {$ref: "#/$defs/dtype"}
  parameters: {description: In the C signature's order., type: array, minItems: 1, items: {$ref: "#/$defs/parameter"}}
  attributes:
    description: >-
      Values that the wrapper derives for tiling and the kernel. Both also get each bool, int, double, ints and floats
      parameter, and `hasName` for each optional tensor. A double arrives as a float.
    type: array
    items:
      type: object
      additionalProperties: false
      required: [name, type, value]
      properties:
        name: {$ref: "#/$defs/name"}
        type: {enum: [bool, int, double, ints, floats]}
        value: {description: C++ over the parameters and op_api/derived.h., type: string}
  constraints:
    description: Rules that the parameters' own fields cannot state. They are checked last.
    type: array
    items:
      type: object
      additionalProperties: false
      required: [rule, check]
      properties:
        rule: {description: For the reference page., type: string}
        check: {description: A C++ statement. It reports through `check` (op_api/argument_check.h)., type: string}
        header: {description: The file in op_api/ that declares what the statement calls., type: string}
  cores:
    description: >-
      `vector`, the default, runs the kernel on vector cores that never meet. `synchronized` lets them call SyncAll.
      `matmul` adds the matrix cores, and passes the kernel a TPipe and a registered MatrixUnit, tiled by the field `matrix`.
    enum: [vector, synchronized, matmul]
  tiling:
    description: The part of the tiling data that op_host/NAME.cpp fills in. The attributes follow it.
    type: object
    additionalProperties: false
    required: [fields]
    properties:
      fields: {description: C++ declarations., type: array, items: {type: string}}
      header: {description: The file in op_kernel/ that declares types beyond elementwise/work_split.h., type: string}
  functions:
    description: The functions of `ops` and `golden`. They take the parameters by their Python names.
    type: object
    minProperties: 1
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        positional:
          description: The parameters with defaults that follow the required ones. All others are keyword-only.
          $ref: "#/$defs/names"
        returns: {description: The default is the first output., $ref: "#/$defs/names"}
        handwritten: {description: It is in ops/NAME.py and is not generated., const: true}
        helpers: {description: Further functions that ops/NAME.py and golden/NAME.py export., type: array, items: {type: string}}
        without: {description: Parameters that this function does not take., $ref: "#/$defs/names"}
        interleave:
          description: An argument that holds several lists, one item of each in turn.
          type: object
          additionalProperties: {$ref: "#/$defs/names"}
  matrix_unit:
    description: >-
      The kernel uses Matmul, or is otherwise not elementwise. Device `cpu` then runs it with its queues, and
      not on SIMD tiles.
    type: boolean
  optimizer: {description: The change in each updated tensor is judged as well as its value., type: boolean}
  tolerance:
    description: >-
      By an output's dtype, in epsilons, as docs/tolerances.md explains. 0 means bit for bit. For 16 bits, 0.5 means a
      float32 result that is rounded once.
    type: object
    propertyNames: {$ref: "#/$defs/dtype"}
    additionalProperties: {type: number, minimum: 0}
  cases:
    description: The standard cases. Each runs in every dtype.
    type: array
    minItems: 1
    items:
      type: object
      additionalProperties: false
      required: [name]
      properties:
        name: {type: string}
        shape: {description: Of every tensor whose shape is free., $ref: "#/$defs/shape"}
        shapes: {description: The same for tensor lists., type: array, items: {$ref: "#/$defs/shape"}}
        set: {$ref: "#/$defs/samples"}
        layout: {description: How the tensors lie in memory., enum: [dense, offset, strided, transposed, reversed]}
        calls:
          description: Calls the operator this often on the same state, with the other inputs drawn anew at new addresses.
          type: integer
          minimum: 1
        special: {description: Scatters NaN and infinities and extreme values over the inputs., type: boolean}
  verify:
    description: >-
      What else `ascendstep verify` needs. It passes every parameter by its Python name, outputs too, and reads the outputs
      back from them. The golden model returns the outputs in the parameters' order, with None for one that was null.
    type: object
    additionalProperties: false
    properties:
      scale:
        description: >-
          By default each element has its own tolerance. With `tensor`, all have the largest of these, for matrix
          products, where a small element carries the errors of large ones.
        enum: [element, tensor]
      nudge:
        description: The epsilons by which each input is moved to see how the outputs respond. The default is float32's tolerance.
        type: number
        minimum: 0
      outputs:
        description: Epsilons by an output's Python name, in place of those of its dtype.
        type: object
        additionalProperties: {type: number, minimum: 0}
      update:
        description: >-
          The share of its size by which the change in an updated tensor may be off, beyond rounding. The default is 0.01
          for an optimizer. Other operators' changes are judged only if this is given.
        type: number
        minimum: 0
      vendor:
        description: Epsilons by dtype for CANN's own operator, or `statistics` for a mask that may have other bits.
        type: object
        propertyNames: {$ref: "#/$defs/dtype"}
        additionalProperties: {anyOf: [{type: number, minimum: 0}, {const: statistics}]}
      random:
        description: What `--random` draws. It flips every bool and varies the shapes and layouts by itself.
        type: object
        additionalProperties: false
        properties:
          set: {description: Each is used in half of the cases., $ref: "#/$defs/samples"}
          special: {description: False keeps special values out., type: boolean}
          largest_side:
            description: Draws matrices whose sides lie around multiples of 16, instead of sizes for elementwise work.
            type: integer
            minimum: 1

$defs:
  name: {type: string, pattern: "^[a-z][A-Za-z0-9]*$"}
  names: {type: array, items: {$ref: "#/$defs/name"}}
  dtype: {enum: [float32, float16, bfloat16, int8, uint8, int32, int64]}
  shape: {type: array, maxItems: 8, items: {type: integer, minimum: 0}}
  samples: {description: Replaces samples. The keys are Python names., type: object, additionalProperties: {$ref: "#/$defs/sample"}}
  parameter:
    type: object
    additionalProperties: false
    required: [name, type, doc]
    if: {properties: {type: {enum: [tensor, tensors]}}}
    then: {required: [dtype]}
    properties:
      name: {$ref: "#/$defs/name"}
      python: {description: The default is the name in snake case without Ref and Optional., type: string}
      doc: {type: string}
      type: {enum: [tensor, tensors, shape, ints, floats, bool, int, double, dtype]}
      access: {description: The default is read., enum: [read, update, write]}
      dtype: {anyOf: [{const: T}, {$ref: "#/$defs/dtype"}]}
      or_float32:
        description: For dtype T. It may be float32 instead, a list as a whole, which `nameInFloat32` tells the kernel.
        const: true
      optional:
        description: May be null, always or unless a bool parameter is set.
        anyOf:
          - {const: true}
          - {type: object, additionalProperties: false, required: [unless], properties: {unless: {$ref: "#/$defs/name"}}}
      master: {description: Needed when T has 16 bits. Ignored when T is float32., const: true}
      like: {description: Has the shape (item by item for a list) of this parameter., $ref: "#/$defs/name"}
      elements: {description: Has this many elements in any shape., type: integer, minimum: 1}
      one_per: {description: Has one element or item for each tensor of this list., $ref: "#/$defs/name"}
      mask_of:
        description: Has a bit for each element of this parameter, padded to 128 bits. An input may be longer.
        $ref: "#/$defs/name"
      per_group_of:
        description: Has an element for each group of 64 of this parameter's (item by item for a list), in any shape.
        $ref: "#/$defs/name"
      default:
        description: In a generated `ops` function. For a list of tensors, the number that stands for each.
        type: [number, boolean]
      range: {description: Inclusive bounds. For a tensor they bound a number that stands for it., type: array, minItems: 2, maxItems: 2, items: {type: number}}
      finite: {description: Is finite in float32. For a tensor likewise., const: true}
      choices: {type: array, items: {$ref: "#/$defs/dtype"}}
      sample:
        description: >-
          What test cases pass. A parameter of type shape gets the case's shape, and an output that is only written
          needs no sample unless its shape does. An optional parameter with no sample is null.
        $ref: "#/$defs/sample"
  sample:
    anyOf:
      - {description: The value of the parameter or of its every element., type: [number, boolean, "null"]}
      - {description: The case's dtype., const: T}
      - {description: The elements or one sample for each tensor of a list., type: array}
      - type: object
        additionalProperties: false
        minProperties: 1
        properties:
          value: {description: As a bare value or array. For use beside `shape`.}
          normal: {description: The standard deviation., type: number}
          uniform:
            description: From the first number to below the second. Rounded down for an integer.
            type: array
            minItems: 2
            maxItems: 2
            items: {type: number}
          decades:
            description: Divides each drawn value by up to this many powers of ten, as real gradients differ in size.
            type: number
            minimum: 0
          one_of: {description: One of these samples., type: array, minItems: 1, items: {$ref: "#/$defs/sample"}}
          copy_of: {description: The values of the parameter with this Python name rounded to our dtype., type: string}
          positive_definite:
            description: >-
              A symmetric matrix with eigenvalues from 1 to this condition number. With one dimension, its diagonal.
            type: number
            minimum: 1
          lowest: {description: "Replaces that matrix's eigenvalue 1, to make it singular or indefinite.", type: number}
          dtype: {description: For a tensor that has a choice., $ref: "#/$defs/dtype"}
          shape:
            description: >-
              For a tensor whose shape is not the case's. `rows` is the first side of the case's shape (of the same item,
              for a list), `columns` the product of the others, and `count` the length of the list.
            type: array
            items: {anyOf: [{type: integer, minimum: 0}, {enum: [rows, columns, count]}]}
