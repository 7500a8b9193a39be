# Written by tools/consumers/make_onnxruntime.py.
release: ONNX Runtime 1.21.1, CPU
checked: Generated from the wheel's table of kernels, and from models of one node that it loaded or
      refused, on Linux x86_64. It leaves out most limits on attributes and shapes, and what later
      releases added to a contrib operator.
extends: onnxruntime-1.20
opsets: {ai.onnx: [1, 22], ai.onnx.ml: [1, 5]}
ir_version: 10
operators:
  - op: [Add, Div, Mul, Sub]
    since: 7
    until: 13
    types: [float64, float32, float16, int64, int32, uint64, uint32]
  - op: [Add, Div, Mul, Sub]
    since: 14
    types: &types1 [float64, float32, float16, int64, int32, int16, int8, uint64, uint32, uint16,
      uint8]
  - {op: Bernoulli, since: 15, until: 21, types: [float64, float32, float16]}
  - {op: DepthToSpace, until: 10, types: [float64, float32, float16]}
  - {op: DepthToSpace, since: 11, types: [float64, float32, float16, uint8]}
  - {op: Dropout, since: 7, until: 21, types: [float64, float32, float16]}
  - op: Dropout
    since: 22
    types: [float64, float32, float16]
    type_variables: {T1: [float64, float32, float16]}
  - {op: Equal, since: 7, until: 10, types: [int64, int32, bool]}
  - op: Equal
    since: 11
    until: 18
    types: [float64, float32, float16, int64, int32, int16, int8, uint64, uint32, uint16, uint8,
      bool]
  - op: Equal
    since: 19
    types: [float64, float32, float16, int64, int32, int16, int8, uint64, uint32, uint16, uint8,
      bool, string]
  - {op: GlobalLpPool, since: 2, until: 21, types: [float32, float16]}
  - {op: [Greater, Less], since: 7, until: 8, types: [float64, float32, float16]}
  - {op: [Greater, Less], since: 9, types: *types1}
  - {op: [GreaterOrEqual, LessOrEqual], since: 12, types: *types1}
  - {op: LpNormalization, until: 21, types: [float64, float32, float16]}
  - {op: MaxRoiPool, until: 21, types: [float32, float16]}
  - {op: Multinomial, since: 7, until: 21, types: [float32, float16]}
  - {op: Neg, since: 6, types: [float64, float32, float16, int64, int32, int16, int8]}
  - {op: [RandomNormal, RandomUniform], until: 21, type_variables: {T: [float64, float32]}}
  - {op: [RandomNormalLike, RandomUniformLike], until: 21, types: [float16]}
  - op: [RandomNormalLike, RandomUniformLike]
    until: 21
    types: [float64, float32, int64, int32, int16, int8, uint64, uint32, uint16, uint8, bool,
      string]
    type_variables: {T2: [float64, float32]}
  - {op: RoiAlign, since: 10, until: 21, types: [float64, float32, float16]}
  - {op: ai.onnx.ml::TreeEnsemble, since: 5, types: [float64, float32, float16]}
