# Written by tools/consumers/make_onnxruntime.py.
release: ONNX Runtime 1.31.1, CPU
checked: Generated from the wheel's table of kernels, and from models of one node that it loaded or
      refused, on Linux x86_64. It leaves out most limits on attributes and shapes, and what later
      releases added to a contrib operator.
extends: onnxruntime-1.30
opsets: {ai.onnx: [1, 26], ai.onnx.ml: [1, 5]}
ir_version: 13
operators:
  - {op: DequantizeLinear, since: 10, until: 18, types: [int32, int8, uint8]}
  - op: DequantizeLinear
    since: 19
    until: 20
    types: [float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, int32, int8, uint8]
    type_variables: {T2: [float32, float16]}
  - op: DequantizeLinear
    since: 21
    until: 22
    types: &types1 [float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, int32, int16, int8,
      int4, uint16, uint8, uint4]
    type_variables: {T2: [float32, float16]}
  - op: DequantizeLinear
    since: 23
    until: 24
    types: *types1
    type_variables: {T2: [float32, float16], T3: [float32, float16]}
  - op: DequantizeLinear
    since: 25
    types: [float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, int32, int16, int8, int4,
      int2, uint16, uint8, uint4, uint2]
    type_variables: {T2: [float32, float16], T3: [float32, float16]}
  - {op: PRelu, since: 7, until: 15, types: [float32, float16]}
  - {op: PRelu, since: 16, until: 18, types: [float64, float32, float16, int64, int32, uint32]}
  - {op: PRelu, since: 19, types: [float32, float16]}
  - op: Where
    since: 9
    type_variables: {T: [float64, float32, float16, int64, int32, int8, uint32, uint8, string]}
  - op: [com.microsoft::BranchwiseRMSNorm, com.microsoft::HyperConnectionPostMix,
      com.microsoft::HyperConnectionPreMix, com.microsoft::ScaledSiLU]
    types: [float32, float16, bfloat16]
  - op: com.microsoft::GatherBlockQuantized
    types: [float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, float4e2m1, int4, uint8,
      uint4]
    inputs: [{}, {}, {types: [float32, float16]}]
  - {op: com.microsoft::VarlenNGramHashMapping, types: [int64, int32]}
