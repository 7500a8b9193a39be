# Written by tools/consumers/make_onnxruntime.py.
release: ONNX Runtime 1.26.0, CPU
checked: Generated from the wheel's table of kernels, and from models of one node that it loaded or
      refused, on Linux x86_64. It leaves out most limits on attributes and shapes, and what later
      releases added to a contrib operator.
extends: onnxruntime-1.25
opsets: {ai.onnx: [1, 26], ai.onnx.ml: [1, 5]}
ir_version: 13
operators:
  - {op: TopK, until: 10, types: [float64, float32, float16]}
  - {op: TopK, since: 11, types: [float64, float32, float16, int64, int32, int16, int8, uint8]}
  - {op: com.microsoft::FusedMatMul, types: [float64, float32, float16]}
