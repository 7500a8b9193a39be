# Written by tools/consumers/make_onnxruntime.py.
release: ONNX Runtime 1.24.4, CPU
checked: Generated from the wheel's table of kernels, and from models of one node that it loaded or
      refused, on Linux x86_64. It leaves out most limits on attributes and shapes, and what later
      releases added to a contrib operator.
extends: onnxruntime-1.23
opsets: {ai.onnx: [1, 25], ai.onnx.ml: [1, 5]}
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
    types: [float64, float32, float16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz,
      bfloat16, int64, int32, int16, int8, uint64, uint32, uint16, uint8, bool, string]
  - op: [Cast, CastLike]
    since: 21
    until: 22
    types: &types3 [float64, float32, float16, float8e4m3fn, float8e4m3fnuz, float8e5m2,
      float8e5m2fnuz, bfloat16, int64, int32, int16, int8, int4, uint64, uint32, uint16, uint8,
      uint4, bool, string]
  - {op: [Cast, CastLike], since: 23, until: 24, types: *types3, type_variables: {T2: *types3}}
  - op: [Cast, CastLike]
    since: 25
    types: &types4 [float64, float32, float16, float8e4m3fn, float8e4m3fnuz, float8e5m2,
      float8e5m2fnuz, bfloat16, int64, int32, int16, int8, int4, int2, uint64, uint32, uint16,
      uint8, uint4, uint2, bool, string]
    type_variables: {T2: *types4}
  - {op: CastLike, since: 15, until: 18, types: *types2}
  - {op: [ConvInteger, MatMulInteger], since: 10, types: [int8, uint8]}
  - {op: DequantizeLinear, since: 10, until: 18, types: [int32, int8, uint8]}
  - op: DequantizeLinear
    since: 19
    until: 20
    types: [float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, int32, int8, uint8]
    type_variables: {T2: [float32, float16]}
  - op: DequantizeLinear
    since: 21
    until: 24
    types: [float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, int32, int16, int8, int4,
      uint16, uint8, uint4]
    type_variables: {T2: [float32, float16]}
  - op: DequantizeLinear
    since: 25
    types: [float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, int32, int16, int8, int4,
      int2, uint16, uint8, uint4, uint2]
    type_variables: {T2: [float32, float16]}
  - {op: [Max, Min], since: 6, until: 7, types: [float32, float16]}
  - {op: [Max, Min], since: 8, until: 11, types: [float64, float32, float16]}
  - op: [Max, Min]
    since: 12
    types: [float64, float32, float16, int64, int32, int8, uint64, uint32, uint8]
  - {op: QuantizeLinear, since: 10, until: 18, types: [float32]}
  - {op: QuantizeLinear, since: 19, until: 22, types: [float32, float16]}
  - op: QuantizeLinear
    since: 23
    until: 24
    types: [float32, float16]
    type_variables: {T2: [float32, float16], T3: [float8e4m3fn, float8e4m3fnuz, float8e5m2,
      float8e5m2fnuz, int16, int8, int4, uint16, uint8, uint4]}
  - op: QuantizeLinear
    since: 25
    types: [float32, float16]
    type_variables: {T2: [float32, float16], T3: [float8e4m3fn, float8e4m3fnuz, float8e5m2,
      float8e5m2fnuz, int16, int8, int4, int2, uint16, uint8, uint4, uint2]}
  - {op: Swish, since: 24, until: 24, types: [float64, float32, float16]}
  - {op: Transpose, until: 12, types: *types1}
  - {op: Transpose, since: 13, until: 20, types: *types2}
  - {op: Transpose, since: 21, until: 24, types: *types3}
  - {op: Transpose, since: 25, types: *types4}
