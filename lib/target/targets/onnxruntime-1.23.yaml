# Written by tools/consumers/make_onnxruntime.py.
release: ONNX Runtime 1.23.2, CPU
checked: Generated from the wheel's table of kernels, and from models of one node that it loaded or
      refused, on Linux x86_64. It leaves out most limits on attributes and shapes, and what later
      releases added to a contrib operator.
extends: onnxruntime-1.22
opsets: {ai.onnx: [1, 23], ai.onnx.ml: [1, 5]}
ir_version: 11
operators:
  - op: Attention
    since: 23
    types: [float32, float16]
    type_variables: {T2: [float32, float16], U: [float32, float16, bool]}
  - {op: Attention, since: 23, types: [float64], type_variables: {T2: [float64]}}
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
  - {op: [Cast, CastLike], since: 23, types: *types2, type_variables: {T2: *types2}}
  - {op: CastLike, since: 15, until: 18, types: *types1}
  - {op: QuantizeLinear, since: 10, until: 18, types: [float32]}
  - {op: QuantizeLinear, since: 19, until: 22, types: [float32, float16]}
  - op: RMSNormalization
    since: 23
    types: [float32, float16]
    type_variables: {V: [float32, float16]}
  - {op: RMSNormalization, since: 23, types: [float64], type_variables: {V: [float64]}}
  - {op: RotaryEmbedding, since: 23, types: [float32, float16]}
  - {op: SplitToSequence, since: 11, types: [float64, float32, float16, int64, int32, bool, string]}
  - op: com.microsoft::MatMulNBits
    types: [float32, float16]
    inputs: [{}, {}, {}, {types: [float32, float16, uint8]}]
  - {op: com.microsoft::MoE, types: [float32, float16]}
  - op: com.microsoft::QMoE
    types: [float32, float16]
    inputs: [{}, {}, {}, {types: [float32, float16]}]
