# Written by tools/consumers/make_onnxruntime.py.
release: ONNX Runtime 1.25.1, CPU
checked: Generated from the wheel's table of kernels, and from models of one node that it loaded or
      refused, on Linux x86_64. It leaves out most limits on attributes and shapes, and what later
      releases added to a contrib operator.
extends: onnxruntime-1.24
opsets: {ai.onnx: [1, 26], ai.onnx.ml: [1, 5]}
ir_version: 13
operators:
  - op: BitCast
    since: 26
    types: &types1 [float64, float32, float16, bfloat16, int64, int32, int16, int8, uint64, uint32,
      uint16, uint8]
    type_variables: {T2: *types1}
  - {op: CumProd, since: 26, types: [float64, float32, float16, int64, int32, uint64, uint32]}
  - {op: DeformConv, since: 19, types: [float64, float32, float16]}
  - {op: LpNormalization, types: [float64, float32, float16]}
  - op: TensorScatter
    since: 24
    types: [float64, float32, float16, bfloat16, int64, int32, int16, int8, uint64, uint32, uint16,
      uint8, bool, string]
  - op: [com.microsoft::CausalConvWithState, com.microsoft::LinearAttention]
    types: [float32, float16]
