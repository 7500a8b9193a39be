# Written by tools/consumers/make_onnxruntime.py.
release: ONNX Runtime 1.18.1, CPU
checked: Generated from the wheel's table of kernels, and from models of one node that it loaded or
      refused, on Linux x86_64. It leaves out most limits on attributes and shapes, and what later
      releases added to a contrib operator.
extends: onnxruntime-1.17
opsets: {ai.onnx: [1, 21], ai.onnx.ml: [1, 5]}
ir_version: 10
operators:
  - op: Cast
    since: 6
    until: 8
    types: [float64, float32, float16, int64, int32, int16, int8, uint64, uint32, uint16, uint8,
      bool]
  - op: Cast
    since: 9
    until: 12
    types: &types1 [float64, float32, float16, int64, int32, int16, int8, uint64, uint32, uint16,
      uint8, bool, string]
  - op: Cast
    since: 13
    until: 18
    types: &types2 [float64, float32, float16, bfloat16, int64, int32, int16, int8, uint64, uint32,
      uint16, uint8, bool, string]
  - op: [Cast, CastLike]
    since: 19
    until: 20
    types: &types3 [float64, float32, float16, float8e4m3fn, float8e4m3fnuz, float8e5m2,
      float8e5m2fnuz, bfloat16, int64, int32, int16, int8, uint64, uint32, uint16, uint8, bool,
      string]
  - {op: [Cast, CastLike], since: 21, types: *types3, type_variables: {T2: *types3}}
  - {op: CastLike, since: 15, until: 18, types: *types2}
  - {op: ConstantOfShape, since: 9, until: 20}
  - op: ConstantOfShape
    since: 21
    type_variables: {T2: [float64, float32, float16, float8e4m3fn, float8e4m3fnuz, float8e5m2,
      float8e5m2fnuz, bfloat16, int64, int32, int16, int8, uint64, uint32, uint16, uint8, bool]}
  - {op: DequantizeLinear, since: 10, until: 18, types: [int32, int8, uint8]}
  - op: DequantizeLinear
    since: 19
    until: 20
    types: [float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, int32, int8, uint8]
    type_variables: {T2: [float32, float16]}
  - op: DequantizeLinear
    since: 21
    types: [float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, int32, int16, int8, uint16,
      uint8]
    type_variables: {T2: [float32, float16]}
  - {op: IsInf, since: 10, until: 19, types: [float64, float32]}
  - op: [IsInf, IsNaN]
    since: 20
    types: [float64, float32, float16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz,
      bfloat16]
  - {op: IsNaN, since: 9, until: 19, types: [float64, float32, float16]}
  - op: QLinearMatMul
    since: 10
    until: 20
    types: [int8]
    type_variables: {T2: [int8], T3: [int8]}
  - {op: QLinearMatMul, since: 10, until: 20, types: [uint8], type_variables: {T3: [uint8]}}
  - {op: QuantizeLinear, since: 10, until: 18, types: [float32]}
  - {op: QuantizeLinear, since: 19, until: 20, types: [float32, float16]}
  - op: QuantizeLinear
    since: 21
    types: [float32, float16]
    type_variables: {T2: [float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, int16, int8,
      uint16, uint8]}
  - {op: Reshape, until: 4, types: [float64, float32, float16]}
  - {op: Reshape, since: 5, until: 12, types: *types1}
  - {op: [Reshape, Shape], since: 13, until: 20, types: *types2}
  - {op: [Reshape, Shape], since: 21, types: *types3}
  - {op: Shape, until: 12, types: *types1}
  - {op: ai.onnx.ml::TreeEnsembleClassifier, until: 4, types: [float64, float32, int64, int32]}
  - {op: ai.onnx.ml::TreeEnsembleRegressor, until: 4, types: [float64, float32]}
  - {op: com.microsoft::GroupQueryAttention, types: [float32, float16]}
  - op: com.microsoft::MatMulNBits
    types: [float32, float16]
    inputs: [{}, {types: [uint8]}, {}, {types: [float32, float16, uint8]}]
