# Written by tools/consumers/make_onnxruntime.py.
release: ONNX Runtime 1.19.2, CPU
checked: Generated from the wheel's table of kernels, and from models of one node that it loaded or
      refused, on Linux x86_64. It leaves out most limits on attributes and shapes, and what later
      releases added to a contrib operator.
extends: onnxruntime-1.18
opsets: {ai.onnx: [1, 21], ai.onnx.ml: [1, 5]}
ir_version: 10
operators:
  - {op: DequantizeLinear, since: 10, until: 18, types: [int32, int8, uint8]}
  - op: DequantizeLinear
    since: 19
    until: 20
    types: [float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, int32, int8, uint8]
    type_variables: {T2: [float32, float16]}
  - op: DequantizeLinear
    since: 21
    types: [float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz, int32, int16, int8, int4,
      uint16, uint8, uint4]
    type_variables: {T2: [float32, float16]}
  - {op: QuantizeLinear, since: 10, until: 18, types: [float32]}
  - {op: QuantizeLinear, since: 19, types: [float32, float16]}
  - op: Transpose
    until: 12
    types: [float64, float32, float16, int64, int32, int16, int8, uint64, uint32, uint16, uint8,
      bool, string]
  - op: Transpose
    since: 13
    until: 20
    types: [float64, float32, float16, bfloat16, int64, int32, int16, int8, uint64, uint32, uint16,
      uint8, bool, string]
  - op: Transpose
    since: 21
    types: [float64, float32, float16, float8e4m3fn, float8e4m3fnuz, float8e5m2, float8e5m2fnuz,
      bfloat16, int64, int32, int16, int8, int4, uint64, uint32, uint16, uint8, uint4, bool, string]
  - {op: Trilu, since: 14, types: [float64, float32, float16, int64, bool]}
  - {op: com.microsoft::DequantizeLinear, types: [int32, int16, int8, int4, uint16, uint8, uint4]}
  - {op: com.microsoft::SparseAttention, types: [float32, float16]}
