# Written by tools/consumers/make_onnxruntime.py.
release: ONNX Runtime 1.27.0, CPU
checked: Generated from the wheel's table of kernels, and from models of one node that it loaded or
      refused, on Linux x86_64. It leaves out most limits on attributes and shapes, and what later
      releases added to a contrib operator.
extends: onnxruntime-1.26
opsets: {ai.onnx: [1, 26], ai.onnx.ml: [1, 5]}
ir_version: 13
operators:
  - op: Cast
    since: 6
    until: 8
    types: [float64, float32, float16, int64, int32, int16, int8, uint64, uint32, uint16, uint8,
      bool]
  - op: Cast
    since: 9
    until: 12
    types: [float64, float32, float16, int64, int32, int16, int8, uint64, uint32, uint16, uint8,
      bool, string]
  - op: Cast
    since: 13
    until: 18
    types: &types1 [float64, float32, float16, bfloat16, int64, int32, int16, int8, uint64, uint32,
      uint16, uint8, bool, string]
  - op: [Cast, CastLike]
    since: 19
    until: 20
    types: [float64, float32, float16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz,
      bfloat16, int64, int32, int16, int8, uint64, uint32, uint16, uint8, bool, string]
  - op: [Cast, CastLike]
    since: 21
    until: 22
    types: &types2 [float64, float32, float16, float8e4m3fn, float8e4m3fnuz, float8e5m2,
      float8e5m2fnuz, bfloat16, int64, int32, int16, int8, int4, uint64, uint32, uint16, uint8,
      uint4, bool, string]
  - {op: [Cast, CastLike], since: 23, until: 23, types: *types2, type_variables: {T2: *types2}}
  - op: [Cast, CastLike]
    since: 24
    until: 24
    types: &types3 [float64, float32, float16, float8e4m3fn, float8e4m3fnuz, float8e5m2,
      float8e5m2fnuz, float8e8m0, bfloat16, int64, int32, int16, int8, int4, uint64, uint32, uint16,
      uint8, uint4, bool, string]
    type_variables: {T2: *types3}
  - op: [Cast, CastLike]
    since: 25
    types: &types4 [float64, float32, float16, float8e4m3fn, float8e4m3fnuz, float8e5m2,
      float8e5m2fnuz, float8e8m0, bfloat16, int64, int32, int16, int8, int4, int2, uint64, uint32,
      uint16, uint8, uint4, uint2, bool, string]
    type_variables: {T2: *types4}
  - {op: CastLike, since: 15, until: 18, types: *types1}
  - op: com.microsoft::GroupQueryAttention
    types: [float32, float16]
    inputs: [{}, {}, {}, {types: [float32, float16, int8, uint8]}]
  - op: com.microsoft::QMoE
    types: [float32, float16]
    inputs: [{}, {}, {types: [uint8]}, {types: [float32, float16]}]
