# Written by tools/consumers/make_onnxruntime.py.
release: ONNX Runtime 1.20.1, CPU
checked: Generated from the wheel's table of kernels, and from models of one node that it loaded or
      refused, on Linux x86_64. It leaves out most limits on attributes and shapes, and what later
      releases added to a contrib operator.
extends: onnxruntime-1.19
opsets: {ai.onnx: [1, 21], ai.onnx.ml: [1, 5]}
ir_version: 10
operators:
  - {op: [ArgMax, ArgMin], types: [float64, float32, float16, int64, int32, int8, uint8]}
  - op: QLinearMatMul
    since: 10
    until: 20
    types: [int8]
    type_variables: {T2: [int8], T3: [int8]}
  - {op: QLinearMatMul, since: 10, until: 20, types: [uint8], type_variables: {T3: [uint8]}}
  - op: QLinearMatMul
    since: 21
    types: [int8]
    type_variables: {TS: [float32, float16], T2: [int8], T3: [int8]}
  - op: QLinearMatMul
    since: 21
    types: [uint8]
    type_variables: {TS: [float32, float16], T2: [int8, uint8], T3: [uint8]}
  - op: [ReduceL1, ReduceL2, ReduceLogSum, ReduceMean, ReduceProd]
    types: [float64, float32, float16, int64, int32]
  - {op: com.microsoft::DecoderMaskedMultiHeadAttention, types: [float32, float16]}
  - {op: com.microsoft::DynamicTimeWarping}
  - op: com.microsoft::GatherBlockQuantized
    types: [int4, uint4]
    inputs: [{}, {}, {types: [float32, float16]}]
  - op: com.microsoft::UnfoldTensor
    types: [float64, float32, float16, bfloat16, int64, int32, int16, int8, uint64, uint32, uint16,
      uint8, bool, string]
