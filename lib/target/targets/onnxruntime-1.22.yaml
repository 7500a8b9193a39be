# Written by tools/consumers/make_onnxruntime.py.
release: ONNX Runtime 1.22.1, CPU
checked: Generated from the wheel's table of kernels, and from models of one node that it loaded or
      refused, on Linux x86_64. It leaves out most limits on attributes and shapes, and what later
      releases added to a contrib operator.
extends: onnxruntime-1.21
opsets: {ai.onnx: [1, 22], ai.onnx.ml: [1, 5]}
ir_version: 10
operators:
  - op: com.microsoft::GatherBlockQuantized
    types: [int4, uint8, uint4]
    inputs: [{}, {}, {types: [float32, float16]}]
