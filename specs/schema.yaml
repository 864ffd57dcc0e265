# The JSON Schema of an operator's spec. Every other file in this folder is a spec, named after its operator.
$schema: https://json-schema.org/draft/2020-12/schema
type: object
additionalProperties: false
required: [version, aclnn, header, summary, description, dtypes, parameters, functions, tolerance, cases]
properties:
  version: {const: 1}
  aclnn: {description: The public C name., type: string, pattern: "^aclnn([A-Z][a-z0-9]*)+$"}
  header: {description: Its header under aclnnop/., type: string, pattern: "^aclnn_[a-z0-9_]+\\.h$"}
  vendor: {description: CANN has an operator of the same name and signature., type: boolean}
  summary: {type: string}
  description: {description: Markdown for the reference page., type: string}
  dtypes:
    description: What the dtype T may be. The first parameter of dtype T decides it for a call.
    type: array
    minItems: 1
    items: {$ref: "#/$defs/dtype"}
  parameters: {description: In the C signature's order., type: array, minItems: 1, items: {$ref: "#/$defs/parameter"}}
  attributes:
    description: What tiling receives, if that is not simply the parameters that are not tensors.
    type: array
    items:
      type: object
      additionalProperties: false
      required: [name, type]
      properties:
        name: {$ref: "#/$defs/name"}
        type: {enum: [bool, int, double, ints, floats]}
        value: {description: C++ over the parameters and op_api/derived.h. The default is the name., type: string}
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
  functions:
    description: The functions of `ops` and `golden`. They take the parameters by their Python names.
    type: object
    minProperties: 1
    additionalProperties:
      type: object
      additionalProperties: false
      properties:
        without: {description: Parameters that this function does not take., $ref: "#/$defs/names"}
        interleave:
          description: An argument that holds several lists, one item of each in turn.
          type: object
          additionalProperties: {$ref: "#/$defs/names"}
  optimizer: {description: The change in each updated tensor is judged as well as its value., type: boolean}
  tolerance:
    description: By an output's dtype, in epsilons of the larger of old and new value. 0 means bit for bit.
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
        set: {description: Replaces samples. The keys are Python names., type: object}

$defs:
  name: {type: string, pattern: "^[a-z][A-Za-z0-9]*$"}
  names: {type: array, items: {$ref: "#/$defs/name"}}
  dtype: {enum: [float32, float16, bfloat16, uint8, int32, int64]}
  shape: {type: array, maxItems: 8, items: {type: integer, minimum: 0}}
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
      range: {description: Inclusive bounds., type: array, minItems: 2, maxItems: 2, items: {type: number}}
      finite: {description: Is finite in float32., const: true}
      choices: {type: array, items: {$ref: "#/$defs/dtype"}}
      sample:
        description: >-
          What test cases pass: a value, or a distribution to draw each element from. T is the case's dtype.
          A parameter of type shape gets the case's shape.
        anyOf:
          - {type: [number, boolean]}
          - {const: T}
          - type: object
            additionalProperties: false
            minProperties: 1
            maxProperties: 1
            properties:
              normal: {description: The standard deviation., type: number}
              uniform: {type: array, minItems: 2, maxItems: 2, items: {type: number}}
