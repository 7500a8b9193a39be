# Written by tools/consumers/make_onnxruntime.py.
release: ONNX Runtime 1.13.1, CPU
checked: Generated from the kernels of 1.16, less those that this release's wheel said it lacks, and
      from models of one node that it loaded or refused, on Linux x86_64. It leaves out most limits
      on attributes and shapes, and what later releases added to a contrib operator.
extends: onnxruntime-1.12
opsets: {ai.onnx: [1, 17], ai.onnx.ml: [1, 3]}
ir_version: 8
operators:
  - {op: com.microsoft::GreedySearch}
  - {op: com.microsoft::QLinearSoftmax, types: [int8, uint8]}
